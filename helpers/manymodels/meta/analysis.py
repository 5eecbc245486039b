"""Model-averaged meta-analysis (Gronau et al. 2017), by quadrature."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import ndtri, softmax

from manymodels.display import Summary, count_of
from manymodels.errors import InputError
from manymodels.evidence.distributions import describe_prior, prior_settings, rescale
from manymodels.evidence.draws import as_arviz, summarise_draws, tails
from manymodels.evidence.estimate import Evidence, fingerprint
from manymodels.evidence.model_set import ModelSet
from manymodels.evidence.quadrature import Posterior
from manymodels.evidence.weights import Weights
from manymodels.linear.noncentral import TLikelihood
from manymodels.linear.ttests import DEFAULT_PRIOR, Alternative, Hypotheses
from manymodels.meta.likelihood import StudyLikelihood
from manymodels.meta.studies import ONE_STUDY, SampleDesign, StudyColumns, read_studies
from manymodels.screening.missing import Missing
from manymodels.screening.screen import Duplicates

if TYPE_CHECKING:
    import xarray as xr

DEFAULT_HETEROGENEITY = stats.invgamma(1, scale=0.15)
TERMS = {
    "null fixed": [],
    "effect fixed": ["effect"],
    "null random": ["heterogeneity"],
    "effect random": ["effect", "heterogeneity"],
}
POINTS = 8192
# Of a standardised effect: from about 18,000 people a study down to a handful.
USUAL_ERRORS = (0.015, 3)
MOST_STEPS = 60


class _Model:
    """One of the four models, with its posterior as evenly spread points, not random ones."""

    inputs = frozenset({"se"})

    def __init__(
        self, likelihood: StudyLikelihood, hypotheses: Hypotheses | None, errors: np.ndarray
    ) -> None:
        self._likelihood, self._errors = likelihood, errors
        self.posterior = hypotheses and Posterior(likelihood, hypotheses.prior, hypotheses.effect)
        self.log_evidence = likelihood.log_null + (
            self.posterior.log_evidence if self.posterior else 0
        )

    @cached_property
    def points(self) -> pd.DataFrame:
        # Multiples of irrational numbers fill the unit cube more evenly than random draws.
        middles = np.random.default_rng(0).permutation(POINTS) + 0.5
        first, second, third = np.outer([1 / POINTS, (5**0.5 - 1) / 2, 2**0.5], middles) % 1
        delta = self.posterior.quantile(first) if self.posterior else np.zeros(POINTS)
        tau = self._likelihood.tau_quantile(delta, second)
        return pd.DataFrame({"delta": delta, "tau": tau, "new_study": delta + tau * ndtri(third)})

    @cached_property
    def draws(self) -> "xr.DataTree":
        return as_arviz({name: self.points[name].to_numpy() for name in self.points.columns})

    def predict(self, data: Any, rng: np.random.Generator) -> "xr.Dataset":
        errors = self._errors if data is None else np.atleast_1d(data["se"]).astype(float)
        delta, tau = self.points[["delta", "tau"]].to_numpy().T[..., None]
        simulated = {"effect": rng.normal(delta, np.hypot(tau, errors))}
        return as_arviz(simulated, {"effect": ["study"]})["posterior"].to_dataset()


class MetaAnalysis(ModelSet):
    """The four models of a meta-analysis, with the terms "effect" and "heterogeneity".

    `draws` takes the names "delta" (the mean effect), "tau" (the SD between studies) and
    "new_study" (the true effect in a further study). `predict({"se": 0.1})` simulates what such a
    study would observe. The evidence is the density of the estimates, so `compare` can set it
    beside PyMC models of them.
    """

    def __init__(
        self,
        studies: pd.DataFrame,
        hypotheses: Hypotheses,
        heterogeneity: Any,
        model_prior: Weights,
        notes: Sequence[str] = (),
    ) -> None:
        self._studies, self.hypotheses, self.heterogeneity = studies, hypotheses, heterogeneity
        self._model_prior = model_prior
        effects, errors = studies[["effect", "se"]].to_numpy().T
        self._models = {}
        for kind, prior in [("fixed", None), ("random", heterogeneity)]:
            likelihood = StudyLikelihood(effects, errors, prior)
            self._models[f"null {kind}"] = _Model(likelihood, None, errors)
            self._models[f"effect {kind}"] = _Model(likelihood, hypotheses, errors)
        data_id = fingerprint([effects])
        evidence = {
            name: Evidence(each.log_evidence, method="quadrature", data_id=data_id, fitted=each)
            for name, each in self._models.items()
        }
        super().__init__(evidence, model_prior, TERMS, notes=notes)

    @property
    def data(self) -> pd.DataFrame:
        """The studies as they were read: `effect`, `se` and any group sizes."""
        return self._studies.copy()

    @property
    def notes(self) -> list[str]:
        """What was dropped, with counts, and how the rest was read."""
        return list(self._notes)

    @property
    def scale(self) -> float:
        """The scale of the prior on the effect."""
        return prior_settings(self.hypotheses.prior)[2]

    def estimates(
        self, conditional: bool = False, level: float = 0.95, model: str | None = None
    ) -> pd.DataFrame:
        """The posterior of delta, tau and new_study, averaged over the models.

        Args:
            conditional: Average only over the two models with an effect.
            level: The probability inside the central interval.
            model: Use this model alone.
        """
        counted = [name for name in TERMS if "effect" in TERMS[name] or not conditional]
        if model is not None:
            self.log_bf(model)
            return summarise_draws(self._models[model].points, level)
        weights = softmax(self._log_joint[np.isin(self.names, counted)])
        points = pd.concat([self._models[name].points for name in counted])
        return summarise_draws(points, level, np.repeat(weights, POINTS))

    def studies(self, level: float = 0.95) -> pd.DataFrame:
        """Each study on its own: its estimate, posterior median and interval, and log_bf.

        The Bayes factor is for an effect, in the direction tested. It is the exact t-test if `n`
        was given, and otherwise takes the estimate as normal. The interval is always two-sided.
        """
        prior, rows = self.hypotheses.prior, []
        for effect, se, *sizes in self._studies.to_numpy():
            likelihood: Any = StudyLikelihood(np.array([effect]), np.array([se]), None)
            if sizes and np.isfinite(sizes).all():
                size = 1 / np.reciprocal(sizes).sum()
                likelihood = TLikelihood(effect * size**0.5, sum(sizes) - len(sizes), size)
            interval = Posterior(likelihood, prior, [(-np.inf, np.inf)]).quantile(
                [0.5, *tails(level)]
            )
            log_bf = Posterior(likelihood, prior, self.hypotheses.effect).log_evidence
            rows.append([effect, se, *interval, log_bf])
        columns = ["effect", "se", "median", "lower", "upper", "log_bf"]
        return pd.DataFrame(rows, self._studies.index, columns)

    def with_prior(
        self, prior: Any = None, heterogeneity: Any = None, alternative: Alternative | None = None
    ) -> "MetaAnalysis":
        """The same studies under another prior on the effect or on τ, or in another direction."""
        old = self.hypotheses
        new = Hypotheses(
            old.prior if prior is None else prior, alternative or old.alternative, None
        )
        tau = self.heterogeneity if heterogeneity is None else heterogeneity
        return MetaAnalysis(self._studies, new, tau, self._model_prior, self._notes)

    def with_tau_scale(self, factor: float) -> "MetaAnalysis":
        """The same studies with the scale of the prior on τ multiplied by a factor."""
        scale = factor * prior_settings(self.heterogeneity)[2]
        return self.with_prior(heterogeneity=rescale(self.heterogeneity, scale))

    def robustness(self, scales: Sequence[float] | np.ndarray | None = None) -> pd.DataFrame:
        """Both log inclusion Bayes factors as the scale of the prior on the effect varies."""
        widths = np.geomspace(self.scale / 8, self.scale * 4, 21) if scales is None else scales
        rows = [self.with_prior(rescale(self.hypotheses.prior, r)).inclusion() for r in widths]
        return pd.DataFrame([row["log_bf"] for row in rows], pd.Index(widths, name="scale"))

    def cumulative(self) -> pd.DataFrame:
        """Both log inclusion Bayes factors after each study, in row order (at most 60 steps)."""
        counts = np.unique(np.linspace(1, len(self._studies), MOST_STEPS).round().astype(int))
        return self._of_subsets(
            [slice(count) for count in counts], pd.Index(counts, name="studies")
        )

    def leave_one_out(self) -> pd.DataFrame:
        """Both log inclusion Bayes factors without each study in turn."""
        if len(self._studies) < 2:
            raise InputError("Leaving one out needs at least two studies.")
        return self._of_subsets(list(~np.eye(len(self._studies), dtype=bool)), self._studies.index)

    def describe(self) -> str:
        """State the priors on δ and τ."""
        return f"{self.hypotheses.describe()} Random: τ ~ {describe_prior(self.heterogeneity)}."

    def _of_subsets(self, subsets: list[Any], labels: pd.Index) -> pd.DataFrame:
        settings = self.hypotheses, self.heterogeneity, self._model_prior
        parts = (MetaAnalysis(self._studies.iloc[rows], *settings) for rows in subsets)
        return pd.DataFrame([each.inclusion()["log_bf"] for each in parts], labels)

    def _summary(self) -> Summary:
        notes = [self.describe()]
        if self.inclusion()["prior"]["effect"]:
            delta = self.estimates(conditional=True).loc["delta"].map("{:.3f}".format)
            interval = f"95% interval [{delta['lower']}, {delta['upper']}]"
            notes.append(f"Given an effect: median δ {delta['median']}, {interval}.")
        notes += self.notes
        if len(self._studies) == 1:
            notes.append(ONE_STUDY)
        title = f"Meta-analysis of {count_of(len(self._studies), 'study', 'studies')}"
        return replace(super()._summary(), title=title, notes=notes)


def meta_analysis(
    data: pd.DataFrame,
    effect: str = "d",
    se: str = "se",
    study: str | None = "study",
    prior: Any = DEFAULT_PRIOR,
    heterogeneity: Any = DEFAULT_HETEROGENEITY,
    alternative: Alternative = "two-sided",
    *,
    n: str | Sequence[str] | None = None,
    model_prior: Weights = None,
    variance: str | Literal[False] | None = None,
    ratios: bool | None = None,
    design: SampleDesign = None,
    standardised: bool = False,
    missing: Missing = None,
    duplicates: Duplicates = None,
) -> MetaAnalysis:
    """Average over four models: with or without an effect, and with or without heterogeneity.

    The default priors suit standardised mean differences. There is no sampling noise.

    Args:
        data: A row a study, up to 10,000. Rows with a gap are dropped and counted.
        effect: The column of estimates. `effect_sizes` makes it from group summaries.
        se: The column of their standard errors. Without one they are worked out from `n`.
        study: The column of labels. Without one, the studies are numbered.
        prior: A frozen SciPy distribution for the mean effect δ. By default Cauchy(0, √2/2).
        heterogeneity: One for τ, the SD between studies, cut at 0. By default InvGamma(1, 0.15).
        alternative: "greater" or "less" cuts the prior on δ to one side.
        n: The column with each study's size (one sample), or the two with its groups' sizes.
            Then each study's own Bayes factor is its exact t-test. The four models do not change.
        model_prior: Prior probabilities of "null fixed", "effect fixed", "null random" and
            "effect random". Equal by default.
        variance: In place of `se`, the column of sampling variances. False says that `se` holds
            standard errors, whatever its name.
        ratios: True takes logs of odds or risk ratios; the errors must be those of the logs.
            False says that the effects are logs already, whatever their name.
        design: What a single `n` counts, as for `effect_sizes`.
        standardised: Use the default priors although the errors are too large or too small for
            the usual standardised effects.
        missing: Codes for no value, such as [999]; or [] if there are none. See `screen`.
        duplicates: Whether to "drop" or "keep" rows that look like copies of earlier ones.

    Example:
        >>> import manymodels as mm
        >>> labs = mm.datasets.load("facial_feedback")
        >>> mm.meta_analysis(labs, alternative="greater").table["posterior"].round(3).tolist()
        [0.802, 0.054, 0.135, 0.009]
    """
    columns = StudyColumns(effect, se, variance, ratios, study, n, design)
    studies, notes = read_studies(data, columns, missing, duplicates)
    if heterogeneity is None:
        raise TypeError(
            "heterogeneity needs a prior. To rule it out, use model_prior=[1, 1, 0, 0]."
        )
    is_default = prior is DEFAULT_PRIOR or heterogeneity is DEFAULT_HETEROGENEITY
    typical = studies["se"].median()
    if is_default and not standardised and not USUAL_ERRORS[0] <= typical <= USUAL_ERRORS[1]:
        raise InputError(
            f"A typical standard error of {typical:.3g} is not that of a standardised effect, "
            "which the default priors assume. Give prior= and heterogeneity= in your units or, if "
            "the effects are standardised, say standardised=True."
        )
    hypotheses = Hypotheses(prior, alternative, None)
    return MetaAnalysis(studies, hypotheses, heterogeneity, model_prior, notes)
