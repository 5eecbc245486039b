"""Model-averaged linear regression (Liang et al. 2008)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from manymodels.evidence.estimate import warn_unreliable
from manymodels.evidence.model_set import Seed, mark_unreliable
from manymodels.linear.components import LARGEST_BATCH, draw_coefficients
from manymodels.linear.design import Design
from manymodels.linear.enumeration import MOST_TERMS, Survey, enumerate_models
from manymodels.linear.formulas import ParsedFormula
from manymodels.linear.gpriors import CoefficientPrior, look_up
from manymodels.linear.results import Draws, LinearModels
from manymodels.linear.rows import read_rows
from manymodels.linear.space import ModelPrior, ModelSpace
from manymodels.screening.missing import Missing
from manymodels.screening.screen import Between, Duplicates, Participant


@dataclass(frozen=True)
class Settings:
    """The arguments of `regression` that are about neither the data nor the models."""

    prior: str
    scale: float
    sample: bool
    precision: float
    seed: int


class Regression(LinearModels):
    """Every subset of the predictors. See `regression`.

    `table` has the null and then the other models, best first: all of them up to 2^20, and
    otherwise the best 10,000. Everything else rests on the whole space.
    """

    def __init__(self, design: Design, space: ModelSpace, settings: Settings) -> None:
        self.design, self.space, self._settings, self.scale = (
            design,
            space,
            settings,
            settings.scale,
        )
        self._spread = np.sqrt(np.diag(design.centred))
        self._correlation = design.centred / np.outer(self._spread, self._spread)
        least = np.linalg.cholesky(self._correlation)[-1, -1] ** 2
        self._slopes = CoefficientPrior(
            settings.prior, settings.scale, len(design.frame), len(design.term_of), min(least, 1)
        )
        self._survey = survey = self._explore()
        null_bf, others = self._log_bf_of(space.kept), space.sizes(survey.models) > 0
        models = np.concatenate([space.kept[None], survey.models[others]])
        log_bf = np.append(0, survey.log_bf[others] - null_bf)
        super().__init__(design, space, models, log_bf, np.zeros(len(models)), settings.seed)
        self._log_total = max(self._log_total, survey.log_total - null_bf)

    @property
    def problems(self) -> tuple[str, ...]:
        """Whether the chains, if there were any, failed to settle, or one variance will not do."""
        return self._survey.problems + self._unequal_spreads

    def inclusion(self, matched: bool = False) -> pd.DataFrame:
        """A row a term: its prior and posterior probability, log Bayes factor and error.

        Args:
            matched: Compare only models that differ in the term alone. Without interactions,
                that is all of them.
        """
        if matched and self.space.needs.any():
            if len(self._models) < self.space.count:
                raise ValueError("Matched inclusion needs every model listed: 2^20 at most.")
            return super().inclusion(matched)
        prior, posterior = self.space.log_inclusion_prior, self._survey.log_sides
        with np.errstate(invalid="ignore"):
            columns = {
                "prior": np.exp(prior[0]),
                "posterior": np.exp(posterior[0] - np.logaddexp(*posterior)),
                "log_bf": np.subtract(*(posterior - prior)),
                "error": self._survey.errors,
            }
        table = pd.DataFrame(columns, pd.Index(self.space.names, name="term"))
        return mark_unreliable(table, self.reliable)

    def with_scale(self, scale: float) -> "Regression":
        """The same analysis with another scale for the JZS prior."""
        if self._settings.prior != "jzs":
            raise ValueError(f"The {self._settings.prior} prior has no scale; only jzs has one.")
        return Regression(self.design, self.space, replace(self._settings, scale=scale))

    def _explore(self) -> Survey:
        problem = self._correlation, self.design.term_of, self.space, self._slopes.table
        rng = np.random.default_rng(self._settings.seed)
        if not self._settings.sample:
            return enumerate_models(*problem, rng)
        # Imported here so that enumeration does not wait for numba.
        from manymodels.linear.search import sample_models

        return sample_models(*problem, self._settings.precision, rng)

    def _roots(self, models: np.ndarray) -> np.ndarray:
        """Cholesky roots of the correlations, with columns outside each model made inert."""
        held = np.column_stack([models[:, self.design.term_of], np.ones(len(models), bool)])
        both = held[:, :, None] & held[:, None, :]
        return np.linalg.cholesky(np.where(both, self._correlation, np.eye(held.shape[1])))

    def _log_bf_of(self, flags: np.ndarray) -> float:
        unexplained = self._roots(flags[None])[0, -1, -1] ** 2
        return float(look_up(self._slopes.table, unexplained, flags[self.design.term_of].sum()))

    def _size_posterior(self) -> np.ndarray:
        return self._survey.sizes

    def _pick(self, size: int, rng: np.random.Generator, holding: int | None = None) -> np.ndarray:
        if len(self._models) == self.space.count:
            return super()._pick(size, rng, holding)
        sample = self._survey.sample
        sample = sample if holding is None else sample[sample[:, holding]]
        if holding is not None and len(sample) < 100:
            # So rare a term barely disturbs the others, so it is added to their models.
            sample = self._survey.sample | self.space.needs[holding]
            sample[:, holding] = True
        return rng.choice(sample, size, replace=size > len(sample))

    def _draw_given(self, models: np.ndarray, rng: np.random.Generator) -> Draws:
        design, rows, parts = self.design, len(self.design.frame), []
        batches = 1 + len(models) * self._correlation.size // LARGEST_BATCH
        for batch in np.array_split(models, batches):
            held, root = batch[:, design.term_of], self._roots(batch)
            unexplained = root[:, -1, -1] ** 2
            shrinkage = self._slopes.draw_shrinkage(unexplained, held.sum(axis=1), rng)
            # The g prior adds X'X/g to the cross-products, which only rescales their root.
            root[:, :-1] /= np.sqrt(shrinkage)[:, None, None]
            root[:, -1] *= np.sqrt(shrinkage)[:, None]
            root[:, -1, -1] = np.sqrt(1 - shrinkage + shrinkage * unexplained)
            slopes, sigma = draw_coefficients(root, rows - 1, rng)
            parts.append(np.column_stack([slopes * held / self._spread[:-1], sigma]))
        scaled = np.concatenate(parts) * self._spread[-1]
        slopes, sigma = scaled[:, :-1], scaled[:, -1]
        intercept = rng.normal(-slopes @ design.products[0, 1:-1] / rows, sigma / np.sqrt(rows))
        return Draws(models, np.column_stack([intercept, slopes]), sigma, slopes[:, :0])

    def describe(self) -> tuple[str, list[str]]:
        """A title, and notes on the prior and the search."""
        return f"Regression of {self.design.outcome}", [
            self._slopes.describe(),
            self._survey.method,
        ]


def regression(
    formula: str,
    data: pd.DataFrame,
    prior: Literal["jzs", "g", "hyper-g", "bic"] = "jzs",
    scale: float = 2**0.5 / 4,
    model_prior: ModelPrior = "beta-binomial",
    seed: Seed = None,
    *,
    keep: str | Iterable[str] = (),
    factors: str | Iterable[str] = (),
    sample: bool = False,
    precision: float = 0.005,
    covariates: str | Iterable[str] = (),
    participant: Participant = None,
    between: Between = None,
    missing: Missing = None,
    duplicates: Duplicates = None,
    continuous: bool = False,
) -> Regression:
    """Compare and average linear regressions on every subset of the predictors.

    Up to 25 terms, every model is scored exactly. Beyond that, to 300 columns, models are sampled.
    A factor enters or leaves whole, and an interaction only with its parts. Every model sees the
    same rows: those with a gap in any column used are dropped and counted.

    Args:
        formula: The largest model. In "y ~ ." the dot is every other column.
        data: A row an observation.
        prior: For the slopes: "jzs", "g" (Zellner's, with g = n), "hyper-g" (a = 3), or the
            approximation "bic".
        scale: Of the JZS prior on standardised slopes. 1 gives the Zellner–Siow prior.
        model_prior: "beta-binomial" (every size is equally likely), "uniform" (every model is),
            the probability that a term is included, or the pair (a, b) of a beta-binomial prior.
        seed: The same seed gives the same numbers.
        keep: Terms that are in every model, the null included.
        factors: Numeric columns to read as categories. Text columns are anyway.
        sample: Sample the models even where they could be enumerated.
        precision: Sampling goes on until no inclusion probability has a larger standard error.
        covariates: Columns to read as amounts although they look like codes, by their name or
            because the outcome's means at their few values are far from a line.
        participant: The column of people, whose rows are then averaged; or False if every row is
            a different person, though some column seems to say otherwise.
        between: As for `anova`.
        missing: Codes for no value, such as [999]; or [] if there are none. See `screen`.
        duplicates: Whether to "drop" or "keep" rows that look like copies of earlier ones.
        continuous: Take an outcome with only two values as normal all the same.

    Example:
        >>> import manymodels as mm
        >>> crime = mm.datasets.load("uscrime")
        >>> mm.regression("log(y) ~ Po1 + Ineq + Time", crime).best
        'Po1 + Ineq'
    """
    parsed = ParsedFormula(formula, data, participant)
    rows = read_rows(
        parsed,
        data,
        is_anova=False,
        factors=factors,
        covariates=covariates,
        participant=participant,
        between=between,
        missing=missing,
        duplicates=duplicates,
        continuous=continuous,
    )
    design = Design(parsed, rows)
    space = ModelSpace(design.terms, keep, model_prior)
    sample = len(space.free) > (0 if sample else MOST_TERMS)
    root = int(np.random.default_rng(seed).integers(2**62))
    result = Regression(design, space, Settings(prior, scale, sample, precision, root))
    warn_unreliable(result.problems)
    return result
