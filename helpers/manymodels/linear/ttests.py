"""Bayesian t-tests (Rouder et al. 2009; Morey & Rouder 2011; Gronau, Ly & Wagenmakers 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from scipy import stats

from manymodels.display import Summary, format_verdict
from manymodels.errors import InputError
from manymodels.evidence.distributions import describe_prior, prior_settings, rescale
from manymodels.evidence.draws import as_arviz, tails
from manymodels.evidence.estimate import Evidence
from manymodels.evidence.model_set import ModelSet
from manymodels.evidence.quadrature import (
    NO_PREDICTIONS,
    Interval,
    Posterior,
)
from manymodels.linear.noncentral import TLikelihood
from manymodels.linear.samples import Samples, read_samples
from manymodels.linear.variances import TwoSamples
from manymodels.screening.missing import Missing
from manymodels.screening.screen import Duplicates

if TYPE_CHECKING:
    import xarray as xr

type Alternative = Literal["two-sided", "greater", "less"]

DEFAULT_PRIOR = stats.cauchy(0, 2**0.5 / 2)
MOST_STEPS = 400


@dataclass(frozen=True)
class Hypotheses:
    """A prior on δ, the side that the effect is on, and a null that is 0 or an interval."""

    prior: Any
    alternative: Alternative
    null: Interval | None

    def __post_init__(self) -> None:
        if self.alternative not in ("two-sided", "greater", "less"):
            raise InputError(
                f'alternative must be "two-sided", "greater" or "less"; got {self.alternative!r}.'
            )
        if self.null is not None and not (
            np.shape(self.null) == (2,) and self.null[0] < self.null[1]
        ):
            raise InputError(f"null must be an interval such as (-0.1, 0.1); got {self.null!r}.")

    @property
    def effect(self) -> list[Interval]:
        """Where the effect model allows δ to be."""
        lower, upper = self.null or (0.0, 0.0)
        below, above = (-np.inf, lower), (upper, np.inf)
        both = [below, above] if self.null else [(-np.inf, np.inf)]
        return {"two-sided": both, "greater": [above], "less": [below]}[self.alternative]

    def describe(self) -> str:
        """State both models."""
        lower, upper = self.null or (0, 0)
        null = f"{lower:g} < δ < {upper:g}" if self.null else "δ = 0"
        outside = ", outside that interval" if self.null else ""
        side = {"two-sided": outside, "greater": f", above {upper:g}", "less": f", below {lower:g}"}
        return f"Null: {null}. Effect: δ ~ {describe_prior(self.prior)}{side[self.alternative]}."


class _PointNull:
    """The posterior of δ under the null, for averaging over both models."""

    inputs: frozenset[str] = frozenset()

    @property
    def draws(self) -> "xr.DataTree":
        return as_arviz({"delta": np.zeros(1)})

    def predict(self, data: Any, rng: np.random.Generator) -> "xr.Dataset":
        raise InputError(NO_PREDICTIONS)


class TTest(ModelSet):
    """The models "null" and "effect" for one or two samples.

    Attributes:
        t: Student's statistic, with the pooled variance if there are two groups.
        df: Its degrees of freedom.
        d: The observed effect size, Cohen's d (d_z for pairs).
        posterior: δ under the effect model: `density`, `prior_density` and `quantile`.
        spreads: Two groups' own variances, unless they are taken to be equal.
    """

    def __init__(
        self,
        statistic: TLikelihood,
        hypotheses: Hypotheses,
        design: str,
        samples: Samples | None,
        spreads: TwoSamples | None = None,
    ) -> None:
        self._statistic, self.hypotheses, self.spreads = statistic, hypotheses, spreads
        self.design, self._samples = design, samples
        self.t, self.df, self.d = statistic.t, statistic.df, float(statistic.estimate)
        likelihood = statistic if spreads is None else spreads.either
        self.posterior = Posterior(likelihood, hypotheses.prior, hypotheses.effect)
        null = Evidence(0.0, method="exact", fitted=_PointNull())
        if hypotheses.null:
            inside = Posterior(likelihood, hypotheses.prior, [hypotheses.null])
            null = Evidence(inside.log_evidence, method="quadrature", fitted=inside)
        effect = Evidence(self.posterior.log_evidence, method="quadrature", fitted=self.posterior)
        # Evidence is relative to δ = 0, so it compares only with tests of the same statistic.
        models, data_id = {"null": null, "effect": effect}, repr((statistic, spreads))
        super().__init__(
            {name: replace(each, data_id=data_id, relative=True) for name, each in models.items()}
        )

    @property
    def mu(self) -> float:
        """The mean, or difference in means, that counts as no effect."""
        return self._samples.mu if self._samples else 0.0

    @property
    def notes(self) -> list[str]:
        """What was dropped, with counts."""
        return list(self._samples.notes) if self._samples else []

    @cached_property
    def variances(self) -> ModelSet:
        """For two groups, the four models: null or effect, with equal or unequal variances."""
        if self.spreads is None:
            raise InputError("Only a test of two groups' data averages over their variances.")
        prior, null, effect = self.hypotheses.prior, self.hypotheses.null, self.hypotheses.effect
        models, terms = {}, {}
        for kind, likelihood, extra in [
            ("equal", self.spreads.equal, []),
            ("unequal", self.spreads.unequal, ["unequal variances"]),
        ]:
            log_ratios = {
                "null": Posterior(likelihood, prior, [null]).log_evidence if null else 0.0,
                "effect": Posterior(likelihood, prior, effect).log_evidence,
            }
            for name, log_ratio in log_ratios.items():
                log_value = likelihood.log_null - self.spreads.equal.log_null + log_ratio
                models[f"{name}, {kind}"] = Evidence(
                    log_value, method="quadrature", data_id=repr(self.spreads), relative=True
                )
                terms[f"{name}, {kind}"] = extra if name == "null" else ["effect", *extra]
        return ModelSet(models, terms=terms, title="Two means and two variances")

    def inclusion(self, matched: bool = False) -> pd.DataFrame:
        """A row for "effect" and, if the test averages over them, one for "unequal variances"."""
        if self.spreads is not None:
            return self.variances.inclusion(matched)
        return ModelSet(self.evidence, terms={"null": [], "effect": ["effect"]}).inclusion()

    def describe_statistic(self) -> str:
        """The classical statistic that goes with this test."""
        if self.spreads is None:
            return f"t({self.df:,.0f}) = {self.t:.2f}"
        t, df = self.spreads.welch
        return f"Welch's t({df:,.1f}) = {t:.2f}"

    def effect_size(self, level: float = 0.95) -> pd.Series:
        """The posterior median of δ and its central interval, given that there is an effect."""
        quantiles = self.posterior.quantile([0.5, *tails(level)])
        return pd.Series(quantiles, ["median", "lower", "upper"], name="delta")

    def with_prior(self, prior: Any) -> "TTest":
        """The same test under another prior on δ."""
        hypotheses = replace(self.hypotheses, prior=prior)
        return TTest(self._statistic, hypotheses, self.design, self._samples, self.spreads)

    def robustness(self, scales: Sequence[float] | np.ndarray | None = None) -> pd.Series:
        """The log Bayes factor for an effect as the prior's scale alone varies."""
        widths = np.geomspace(self.scale / 20, self.scale * 4, 60) if scales is None else scales
        tests = (self.with_prior(rescale(self.hypotheses.prior, r)) for r in widths)
        values = [test.log_bf("effect") for test in tests]
        return pd.Series(values, pd.Index(widths, name="scale"), name="log_bf")

    @property
    def scale(self) -> float:
        """The scale of the prior on δ."""
        return prior_settings(self.hypotheses.prior)[2]

    def sequential(self) -> pd.Series:
        """The log Bayes factor for an effect as the data came in, by number of observations.

        Two groups grow together, a value each at a time. The series starts when there is first
        any variance, and has at most 400 evenly spaced steps.
        """
        if self._samples is None:
            raise InputError("A sequential analysis needs the data, not only t and n.")
        sizes = [len(group) for group in self._samples.groups]
        steps = {}
        for limit in np.unique(np.linspace(2, max(sizes), MOST_STEPS).round().astype(int)):
            if statistic := self._samples.statistic(limit):
                spreads = self._samples.spreads(limit) if self.spreads else None
                test = TTest(statistic, self.hypotheses, self.design, None, spreads)
                steps[int(np.minimum(sizes, limit).sum())] = test.log_bf("effect")
        return pd.Series(steps, name="log_bf").rename_axis("n")

    def _summary(self) -> Summary:
        verdict = format_verdict(self.log_bf("effect"), "for an effect", "for the null")
        median, lower, upper = self.effect_size()
        notes = [
            f"{self.describe_statistic()}, d = {self.d:.3g}.",
            self.hypotheses.describe(),
            f"Given an effect: median δ {median:.3g}, 95% interval [{lower:.3g}, {upper:.3g}].",
        ]
        if self.mu:
            notes.append(f"No effect means a value of {self.mu:g}.")
        if self.spreads is not None:
            log_bf = self.inclusion()["log_bf"]["unequal variances"]
            spreads = format_verdict(log_bf, "for unequal", "for equal")
            notes.append(f"Averaged over equal and unequal variances (Bayes factor {spreads}).")
        notes += self.notes
        title = f"{self.design} t-test: Bayes factor {verdict}"
        return replace(super()._summary(), title=title, notes=notes)


def ttest(
    x: Any,
    y: Any = None,
    paired: bool = False,
    prior: Any = DEFAULT_PRIOR,
    alternative: Alternative = "two-sided",
    *,
    mu: float = 0.0,
    null: Interval | None = None,
    equal_variances: bool = False,
    missing: Missing = None,
    duplicates: Duplicates = None,
    continuous: bool = False,
) -> TTest:
    """Compare no effect with an effect, for one sample, pairs or two independent groups.

    Each value must be from a different person. `pick_samples` gets such samples from a table.

    Args:
        x: A column of numbers. Missing values are dropped and counted.
        y: A second column. The effect is x minus y.
        paired: Whether the values of x and y belong together, by position. Samples that
            `pick_samples` has paired always do.
        prior: A frozen SciPy distribution for the effect size δ. By default Cauchy(0, √2/2).
        alternative: "greater" or "less" cuts the prior to one side.
        mu: The mean, or difference in means, that counts as no effect.
        null: An interval of δ that counts as no effect. The null model then has the prior cut to
            the interval, and the effect model has the rest.
        equal_variances: Take two groups to have one variance, as JASP does. Otherwise both models
            average over equal and unequal variances, at even odds.
        missing: Codes for no value, such as [999]; or [] if there are none. See `screen`.
        duplicates: Whether to "drop" or "keep" rows that look like copies of earlier ones.
        continuous: Take the values as scores although they look like codes.

    Example:
        >>> round(ttest([1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4]).log_bf("effect"), 2)
        2.85
    """
    hypotheses = Hypotheses(prior, alternative, null)
    paired = paired or (y is not None and getattr(x, "attrs", {}).get("paired", False))
    samples = read_samples(x, y, paired, mu, missing, duplicates, continuous)
    if (statistic := samples.statistic()) is None:
        raise InputError(
            f"The {'differences' if paired else 'values'} have no variance, so there is no scale "
            "on which to measure an effect."
        )
    design = "Paired" if paired else "One-sample" if y is None else "Two-sample"
    spreads = samples.spreads() if design == "Two-sample" and not equal_variances else None
    return TTest(statistic, hypotheses, design, samples, spreads)


def ttest_from_stats(
    t: float,
    n1: int,
    n2: int | None = None,
    prior: Any = DEFAULT_PRIOR,
    alternative: Alternative = "two-sided",
    *,
    null: Interval | None = None,
) -> TTest:
    """The same test as `ttest`, from a reported t and the size of each group (or number of pairs).

    One statistic says nothing about two variances, so they are taken to be equal.

    Example:
        >>> round(ttest_from_stats(3, 60_000, 60_000).log_bf("effect"), 3)
        -0.534
    """
    sizes = [float(n) for n in (n1, n2) if n is not None]
    if not np.isfinite(t):
        raise InputError(f"t must be a finite number; got {t}.")
    if not all(n >= 2 and n.is_integer() for n in sizes):
        raise InputError(f"A sample size must be a whole number, 2 or more; got {n1} and {n2}.")
    statistic = TLikelihood(float(t), sum(sizes) - len(sizes), 1 / sum(1 / n for n in sizes))
    design = "One-sample" if n2 is None else "Two-sample"
    return TTest(statistic, Hypotheses(prior, alternative, null), design, None)
