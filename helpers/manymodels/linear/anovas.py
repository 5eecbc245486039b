"""Model-averaged ANOVA and ANCOVA with the default priors of Rouder et al. (2012)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from manymodels.core.draws import summarise_draws
from manymodels.core.errors import InputError
from manymodels.core.evidence import warn_unreliable
from manymodels.core.montecarlo import Seed, root_seed
from manymodels.core.progress import track
from manymodels.linear.account import AnovaAccount
from manymodels.linear.components import BlockModel, CrossProducts
from manymodels.linear.design import Design
from manymodels.linear.formulas import ParsedFormula
from manymodels.linear.importance import draw_log_g, log_evidence
from manymodels.linear.people import RandomEffects
from manymodels.linear.results import Draws, LinearModels
from manymodels.linear.rows import Levels, read_rows
from manymodels.linear.space import ModelPrior, ModelSpace
from manymodels.tables.columns import listed, suggest
from manymodels.tables.screening.screen import Participant

MOST_MODELS = 10_000
LARGEST_ERROR = 0.01


@dataclass(frozen=True)
class Scales:
    """The prior scales of fixed factors, random effects and covariates."""

    scale: float
    random: float
    covariate: float

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if not 0.001 <= value <= 1000:
                raise InputError(f"A prior scale must be from 0.001 to 1000; got {value}.")


class Anova(LinearModels):
    """Every model that respects marginality. See `anova`."""

    _account_type = AnovaAccount

    def __init__(
        self, design: Design, space: ModelSpace, random: RandomEffects, scales: Scales, seed: int
    ) -> None:
        super().__init__(design, space, random, scales, seed)
        self._data = CrossProducts.of(len(design.frame), design.products, random.own, random.mixed)
        is_numeric = [len(design.factors_of(term)) < len(term) for term in design.terms]
        self._is_numeric = np.array(is_numeric, dtype=bool)[design.term_of]
        models, rng = space.models(MOST_MODELS), np.random.default_rng(seed)
        # A small analysis can afford more precision than it is promised.
        pairs = 2 * 10**7 // (len(models) * (self._data.size + 1000))
        estimates = [
            log_evidence(self._model(flags)[0], pairs, rng)
            for flags in track(models, "Comparing models")
        ]
        values, errors = np.transpose(estimates)
        self._weigh(models, space.log_prior[space.sizes(models)], values - values[0], errors)
        posterior = np.exp(self._log_joint - self._log_total)
        self._size_posterior = np.bincount(space.sizes(models), posterior)
        if self.largest_error > LARGEST_ERROR:
            self.problems += (f"A Bayes factor has an error of {self.largest_error:.1%}.",)

    def with_scale(self, scale: float) -> "Anova":
        """The same analysis with this scale for factors, and the covariates' in proportion."""
        scales = Scales(scale, self.settings.random, self.settings.covariate * scale / self.scale)
        return Anova(self.design, self.space, self.random, scales, self._seed)

    def cell_means(self, factors: str | Iterable[str] = (), level: float = 0.95) -> pd.DataFrame:
        """Model-averaged means for each combination of some factors (by default all).

        Covariates are at their means, and other factors are averaged with equal weights. The
        columns `observed` and `n` are the plain mean and the count of the rows in each cell.
        """
        design = self.design
        levels = design.factors_of(design.variables)
        if not levels:
            raise InputError("There are no cells: name any numeric categories in factors=.")
        for name in (chosen := listed(factors) or list(levels)):
            if name not in levels:
                raise InputError(f"{name!r} is not a factor. {suggest(name, levels)}")
        cells = pd.MultiIndex.from_product([levels[name] for name in chosen], names=chosen)
        # With effects that sum to zero, averaging over a factor just removes its terms.
        frame = design.frame.iloc[[0] * len(cells)].reset_index(drop=True)
        frame[chosen] = cells.to_frame(index=False)
        stays = np.array([set(term) <= set(chosen) for term in design.terms])[design.term_of]
        columns = design.encode(frame) * np.append(True, stays)
        means = self._to_outcome(self._summary_draws.coefficients @ columns.T)
        observed = design.frame.groupby(chosen)[design.outcome].agg(observed="mean", n="size")
        index = cells if len(chosen) > 1 else cells.get_level_values(0)
        return summarise_draws(pd.DataFrame(means), level).set_axis(index).join(observed)

    def _model(self, flags: np.ndarray) -> tuple[BlockModel, np.ndarray]:
        """A model, and the matrix that turns the design's columns into its own."""
        design, scales = self.design, self.settings
        held = flags[design.term_of]
        factors = np.flatnonzero(held & ~self._is_numeric)
        numeric = np.flatnonzero(held & self._is_numeric)
        identity = np.eye(len(design.products))
        # Covariates share one g, with Zellner's prior. Whitening makes that a plain block.
        root = np.linalg.cholesky(design.centred[np.ix_(numeric, numeric)] / len(design.frame))
        whitened = identity[:, 1 + numeric] @ np.linalg.inv(root).T
        basis = np.hstack([identity[:, [0, *(1 + factors)]], whitened, identity[:, -1:]])

        terms, factor_block = np.unique(design.term_of[factors], return_inverse=True)
        fixed_scales = [scales.scale] * len(terms)
        if len(numeric):
            fixed_scales.append(scales.covariate)
        widths = [design.width(term) for term in self.random.terms]
        model = BlockModel(
            self._data.projected(basis),
            np.append(factor_block, np.full(len(numeric), len(terms))),
            len(fixed_scales) + np.repeat(np.arange(len(widths)), widths),
            np.array(fixed_scales + [scales.random] * len(widths)),
        )
        return model, basis

    def _draw_given(self, models: np.ndarray, rng: np.random.Generator) -> Draws:
        size, columns = len(models), len(self.design.products) - 1
        random_g = np.zeros((size, self.random.own.shape[-1]))
        drawn = Draws(models, np.zeros((size, columns)), np.zeros(size), random_g)
        distinct, which = np.unique(models, axis=0, return_inverse=True)
        for index, flags in enumerate(distinct):
            rows, (model, basis) = np.flatnonzero(which == index), self._model(flags)
            log_g = draw_log_g(model, len(rows), rng)
            coefficients, drawn.sigma[rows] = model.draw(log_g, rng)
            drawn.coefficients[rows] = coefficients @ basis[:-1, :-1].T
            random_g[rows] = np.exp(log_g[:, model.random_block])
        return drawn


def anova(
    formula: str,
    data: pd.DataFrame,
    factors: str | Iterable[str] = (),
    covariates: str | Iterable[str] = (),
    participant: Participant = None,
    slopes: bool = True,
    seed: Seed = None,
    *,
    keep: str | Iterable[str] = (),
    model_prior: ModelPrior = "uniform",
    scale: float = 0.5,
    random_scale: float = 1.0,
    covariate_scale: float = 2**0.5 / 4,
    levels: Levels = None,
    **screening: Any,
) -> Anova:
    """Compare and average all the models that a formula's terms make, up to 10,000.

    A model that holds an interaction holds its parts too. Every model sees the same rows: those
    with a gap in any column used are dropped and counted. Each Bayes factor has a numerical error
    of at most 1%.

    Args:
        formula: The largest model, as in "post ~ pre + group * sex". Backticks quote odd names.
        data: A row an observation.
        factors: Columns to read as categories. Text columns are anyway.
        covariates: Columns to read as amounts. Numeric columns are anyway, except that one that
            could well be codes (three to six values, or up to a dozen consecutive whole numbers)
            must be named here or in `factors`.
        participant: The column that names the person, if people have several rows; or False if
            every row is a different person, though some column seems to say otherwise.
        slopes: Whether people may differ in the effects that vary within them, and not only in
            their means.
        seed: The same seed gives the same numbers.
        keep: Terms that are in every model, the null included.
        model_prior: "uniform", "beta-binomial", the probability that a term is included, or the
            pair (a, b) of a beta-binomial prior. It is rescaled over the models that are allowed.
        scale: The prior scale of the factors' standardised effects. With two levels, 0.5 is the
            t-test's √2/2.
        random_scale: The same for random effects.
        covariate_scale: The same for covariates, and for interactions with one.
        levels: The order in which to show some factors' levels, as in {"dose": ["low", "high"]}.
        **screening: Needed only if you are asked. `missing` and `duplicates` are as for `screen`.
            `between` lists the factors in whose levels one label is different people, as when
            each group is numbered from 1. `continuous=True` takes a 0/1 outcome as normal.

    Example:
        >>> import manymodels as mm
        >>> teeth = mm.datasets.load("toothgrowth")
        >>> mm.anova("len ~ supp * dose", teeth, factors="dose", seed=1).best
        'supp + dose + supp:dose'
    """
    scales = Scales(scale, random_scale, covariate_scale)
    parsed = ParsedFormula(formula, data, participant)
    space = ModelSpace(parsed.terms, keep, model_prior, MOST_MODELS)
    rows = read_rows(parsed, data, True, factors, covariates, participant, levels, **screening)
    design = Design(parsed, rows)
    result = Anova(design, space, RandomEffects(design, slopes), scales, root_seed(seed))
    warn_unreliable(result.problems)
    return result
