"""Model-averaged linear regression (Liang et al. 2008)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from manymodels.core.evidence import warn_unreliable
from manymodels.core.inclusion import inclusion_table
from manymodels.core.montecarlo import Seed, in_batches, root_seed
from manymodels.linear.account import RegressionAccount
from manymodels.linear.components import draw_coefficients
from manymodels.linear.design import Design
from manymodels.linear.enumeration import MOST_TERMS, Survey, enumerate_models
from manymodels.linear.formulas import ParsedFormula
from manymodels.linear.gpriors import CoefficientPrior, look_up
from manymodels.linear.people import RandomEffects
from manymodels.linear.results import Draws, LinearModels, ModelName
from manymodels.linear.rows import Levels, read_rows
from manymodels.linear.space import ModelPrior, ModelSpace
from manymodels.tables.screening.screen import Participant


@dataclass(frozen=True)
class Settings:
    """The arguments of `regression` that are about neither the data nor the models."""

    prior: str
    scale: float
    sample: bool
    precision: float


class Regression(LinearModels):
    """Every subset of the predictors. See `regression`.

    `table` has the null and then the other models, best first: all of them up to 2^20, and
    otherwise the best 10,000. Everything else rests on the whole space.
    """

    _account_type = RegressionAccount

    def __init__(self, design: Design, space: ModelSpace, settings: Settings, seed: int) -> None:
        super().__init__(design, space, RandomEffects(design, slopes=False), settings, seed)
        self._spread = np.sqrt(np.diag(design.centred))
        self._correlation = design.centred / np.outer(self._spread, self._spread)
        least = np.linalg.cholesky(self._correlation)[-1, -1] ** 2
        self._slopes = CoefficientPrior(
            settings.prior, settings.scale, len(design.frame), len(design.term_of), min(least, 1)
        )
        self.survey = survey = self._explore()
        null_bf, others = self._log_evidence_of("null"), space.sizes(survey.models) > 0
        models = np.concatenate([space.kept[None], survey.models[others]])
        log_bf = np.append(0, survey.log_bf[others] - null_bf)
        self._weigh(models, space.log_prior[space.sizes(models)], log_bf, np.zeros(len(models)))
        self._log_total = max(self._log_total, survey.log_total - null_bf)
        self._size_posterior = survey.sizes
        self.is_listed = len(models) == space.count
        self.problems += survey.problems

    def inclusion(self, matched: bool = False) -> pd.DataFrame:
        """A row a term, as for any model set. Without interactions, all models are matched."""
        if matched and self.parts.any():
            if not self.is_listed:
                raise ValueError("Matched inclusion needs every model listed: 2^20 at most.")
            return super().inclusion(matched)
        terms, prior = pd.Index(self.term_names, name="term"), self.space.log_inclusion_prior
        return self._flagged(
            inclusion_table(terms, prior, self.survey.log_sides, self.survey.errors)
        )

    def with_scale(self, scale: float) -> "Regression":
        """The same analysis with a JZS prior of this scale. The other priors have none."""
        settings = replace(self.settings, prior="jzs", scale=scale)
        return Regression(self.design, self.space, settings, self._seed)

    def with_model_prior(self, model_prior: ModelPrior) -> "Regression":
        """The same analysis with another prior over the models."""
        keep = np.compress(self.space.kept, self.term_names).tolist()
        space = ModelSpace(self.design.terms, keep, model_prior)
        return Regression(self.design, space, self.settings, self._seed)

    def _explore(self) -> Survey:
        problem = self._correlation, self.design.term_of, self.space, self._slopes.table
        rng = np.random.default_rng(self._seed)
        if not self.settings.sample:
            return enumerate_models(*problem, rng)
        # Imported here so that enumeration does not wait for numba.
        from manymodels.linear.search import sample_models

        return sample_models(*problem, self.settings.precision, rng)

    def _roots(self, models: np.ndarray) -> np.ndarray:
        """Cholesky roots of the correlations, with columns outside each model made inert."""
        held = np.column_stack([models[:, self.design.term_of], np.ones(len(models), bool)])
        both = held[:, :, None] & held[:, None, :]
        return np.linalg.cholesky(np.where(both, self._correlation, np.eye(held.shape[1])))

    def _log_evidence_of(self, model: ModelName) -> float:
        flags = self._flags(model)
        unexplained = self._roots(flags[None])[0, -1, -1] ** 2
        return float(look_up(self._slopes.table, unexplained, flags[self.design.term_of].sum()))

    def _pick(self, size: int, rng: np.random.Generator, holding: int | None = None) -> np.ndarray:
        if self.is_listed:
            return super()._pick(size, rng, holding)
        sample = self.survey.sample
        sample = sample if holding is None else sample[sample[:, holding]]
        if holding is not None and len(sample) < 100:
            # So rare a term barely disturbs the others, so it is added to their models.
            sample = self.survey.sample | self.space.needs[holding]
            sample[:, holding] = True
        return rng.choice(sample, size, replace=size > len(sample))

    def _draw_given(self, models: np.ndarray, rng: np.random.Generator) -> Draws:
        design, rows, parts = self.design, len(self.design.frame), []
        for batch in in_batches(models, self._correlation.size):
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
    levels: Levels = None,
    **screening: Any,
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
        levels: As for `anova`, like `screening`.

    Example:
        >>> import manymodels as mm
        >>> crime = mm.datasets.load("uscrime")
        >>> mm.regression("log(y) ~ Po1 + Ineq + Time", crime).best
        'Po1 + Ineq'
    """
    parsed = ParsedFormula(formula, data, participant)
    rows = read_rows(parsed, data, False, factors, covariates, participant, levels, **screening)
    design = Design(parsed, rows)
    space = ModelSpace(design.terms, keep, model_prior)
    sample = len(space.free) > MOST_TERMS or (sample and len(space.free) > 0)
    result = Regression(design, space, Settings(prior, scale, sample, precision), root_seed(seed))
    warn_unreliable(result.problems)
    return result
