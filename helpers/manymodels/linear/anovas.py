"""Model-averaged ANOVA and ANCOVA with the default priors of Rouder et al. (2012)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from manymodels.columns import listed, suggest
from manymodels.display import join_words
from manymodels.errors import InputError
from manymodels.evidence.draws import summarise_draws
from manymodels.evidence.estimate import warn_unreliable
from manymodels.evidence.model_set import Seed
from manymodels.linear.components import BlockModel, CrossProducts
from manymodels.linear.design import Design
from manymodels.linear.formulas import ParsedFormula
from manymodels.linear.importance import draw_log_g, log_evidence
from manymodels.linear.people import RandomEffects
from manymodels.linear.results import Draws, LinearModels
from manymodels.linear.rows import read_rows
from manymodels.linear.space import ModelPrior, ModelSpace
from manymodels.progress import Progress
from manymodels.screening.missing import Missing
from manymodels.screening.screen import Between, Duplicates, Participant

MOST_MODELS = 10_000
LARGEST_ERROR = 0.01


@dataclass(frozen=True)
class Scales:
    """The prior scales of fixed factors, random effects and covariates."""

    fixed: float
    random: float
    covariate: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0.001 <= value <= 1000:
                raise InputError(f"The {name} scale must be from 0.001 to 1000; got {value}.")


class Anova(LinearModels):
    """Every model that respects marginality. See `anova`."""

    def __init__(
        self, design: Design, space: ModelSpace, random: RandomEffects, scales: Scales, seed: int
    ) -> None:
        self.design, self._random, self._scales, self.scale = design, random, scales, scales.fixed
        self._data = CrossProducts.of(len(design.frame), design.products, random.own, random.mixed)
        is_numeric = [len(design.factors_of(term)) < len(term) for term in design.terms]
        self._is_numeric = np.array(is_numeric, dtype=bool)[design.term_of]
        models, rng, estimates = space.models(MOST_MODELS), np.random.default_rng(seed), []
        # A small analysis can afford more precision than it is promised.
        pairs = 2 * 10**7 // (len(models) * (self._data.size + 1000))
        with Progress(show=True, delay=2) as line:
            line.step("Comparing models")
            for flags in models:
                estimates.append(log_evidence(self._model(flags)[0], pairs, rng))
                line.update(len(estimates), len(models))
        values, errors = np.transpose(estimates)
        super().__init__(design, space, models, values - values[0], errors, seed)

    @property
    def problems(self) -> tuple[str, ...]:
        """Whether any Bayes factor missed the promised precision, or one variance will not do."""
        worst = np.hypot(self._errors[1:].max(initial=0), self._errors[0])
        if worst > LARGEST_ERROR:
            return (f"A Bayes factor has an error of {worst:.1%}.", *self._unequal_spreads)
        return self._unequal_spreads

    def with_scale(self, scale: float) -> "Anova":
        """The same analysis with this scale for factors, and the covariates' in proportion."""
        covariate = self._scales.covariate * scale / self.scale
        scales = replace(self._scales, fixed=scale, covariate=covariate)
        return Anova(self.design, self.space, self._random, scales, self._seed)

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
        table = summarise_draws(pd.DataFrame(means), level)
        return table.set_axis(cells if len(chosen) > 1 else cells.get_level_values(0)).join(
            observed
        )

    def _model(self, flags: np.ndarray) -> tuple[BlockModel, np.ndarray]:
        """A model, and the matrix that turns the design's columns into its own."""
        design, scales = self.design, self._scales
        held = flags[design.term_of]
        factors, numeric = (np.flatnonzero(held & (self._is_numeric == kind)) for kind in (0, 1))
        identity = np.eye(len(design.products))
        # Covariates share one g, with Zellner's prior. Whitening makes that a plain block.
        root = np.linalg.cholesky(design.centred[np.ix_(numeric, numeric)] / len(design.frame))
        whitened = identity[:, 1 + numeric] @ np.linalg.inv(root).T
        basis = np.hstack([identity[:, [0, *(1 + factors)]], whitened, identity[:, -1:]])

        terms, factor_block = np.unique(design.term_of[factors], return_inverse=True)
        fixed_scales = [scales.fixed] * len(terms) + [scales.covariate] * bool(len(numeric))
        widths = [design.width(term) for term in self._random.terms]
        model = BlockModel(
            self._data.projected(basis),
            np.append(factor_block, np.full(len(numeric), len(terms))),
            len(fixed_scales) + np.repeat(np.arange(len(widths)), widths),
            np.array(fixed_scales + [scales.random] * len(widths)),
        )
        return model, basis

    def _draw_given(self, models: np.ndarray, rng: np.random.Generator) -> Draws:
        size, columns = len(models), len(self.design.products) - 1
        random_g = np.zeros((size, self._random.own.shape[-1]))
        drawn = Draws(models, np.zeros((size, columns)), np.zeros(size), random_g)
        distinct, which = np.unique(models, axis=0, return_inverse=True)
        for index, flags in enumerate(distinct):
            rows, (model, basis) = np.flatnonzero(which == index), self._model(flags)
            log_g = draw_log_g(model, len(rows), rng)
            coefficients, drawn.sigma[rows] = model.draw(log_g, rng)
            drawn.coefficients[rows] = coefficients @ basis[:-1, :-1].T
            random_g[rows] = np.exp(log_g[:, model.random_block])
        return drawn

    def _random_columns(self, frame: pd.DataFrame) -> np.ndarray:
        return self._random.columns(frame)

    def _null_description(self) -> object:
        kept = super()._null_description()
        return (kept, self._random.terms, self._scales) if kept or self._random.terms else kept

    def describe(self) -> tuple[str, list[str]]:
        """A title, and notes on the priors and the random effects."""
        used = {
            f"{self._scales.fixed:.3g} for factors": not self._is_numeric.all(),
            f"{self._scales.covariate:.3g} for covariates": self._is_numeric.any(),
            f"{self._scales.random:.3g} for random effects": bool(self._random.terms),
        }
        priors = f"The prior scale is {join_words([text for text in used if used[text]])}."
        title = f"{'ANCOVA' if self._is_numeric.any() else 'ANOVA'} of {self.design.outcome}"
        return title, [priors, *self._random.describe()]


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
    between: Between = None,
    missing: Missing = None,
    duplicates: Duplicates = None,
    continuous: bool = False,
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
        between: Factors in whose levels the same label is different people, as when each group
            is numbered from 1; or [] if a label always means one person.
        missing: Codes for no value, such as [999]; or [] if there are none. See `screen`.
        duplicates: Whether to "drop" or "keep" rows that look like copies of earlier ones.
        continuous: Take an outcome with only two values as normal all the same.

    Example:
        >>> import manymodels as mm
        >>> teeth = mm.datasets.load("toothgrowth")
        >>> mm.anova("len ~ supp * dose", teeth, factors="dose", seed=1).best
        'supp + dose + supp:dose'
    """
    scales = Scales(scale, random_scale, covariate_scale)
    parsed = ParsedFormula(formula, data, participant)
    space = ModelSpace(parsed.terms, keep, model_prior, MOST_MODELS)
    rows = read_rows(
        parsed,
        data,
        is_anova=True,
        factors=factors,
        covariates=covariates,
        participant=participant,
        between=between,
        missing=missing,
        duplicates=duplicates,
        continuous=continuous,
    )
    design = Design(parsed, rows)
    random = RandomEffects(design, slopes)
    result = Anova(design, space, random, scales, int(np.random.default_rng(seed).integers(2**62)))
    warn_unreliable(result.problems)
    return result
