"""The evidence for the four hypotheses within one model class, by either route.

Every model (a hypothesis at a prior scale) is served by some fit, whose draws are reweighted to
stand for it. On the fast route one fit serves all that it can. On the paper's route each model
has its own. Wherever there is more than one fit, bridge sampling puts them on a common scale.
"""

from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_softmax, logsumexp

from manymodels.core.evidence import Evidence
from manymodels.core.montecarlo import effective_draws, noise_of_mean, root_seed
from manymodels.core.progress import progress_bar
from manymodels.detection.classes import ModelClass
from manymodels.detection.counts import Counts
from manymodels.detection.hypotheses import DIFFERS, HYPOTHESES
from manymodels.detection.model import build_model
from manymodels.detection.reweighting import Prior, Reweighted, Source
from manymodels.sampling.density import Density
from manymodels.sampling.fits import Allowance, Fit

FIRST_DRAWS = 750
# A hypothesis whose weights are worth fewer draws than this gets a fit of its own.
FEWEST_WEIGHTED_DRAWS = 100
BATCHES_PER_CHAIN = 15


@dataclass(frozen=True, eq=False)
class LogEvidence:
    """Log evidence shaped (scale, hypothesis), up to a constant, with its Monte Carlo noise.

    `noise` has a row for each independent source of error, so that the variance of any linear
    function of the values is the sum over rows of its square.
    """

    values: np.ndarray
    noise: np.ndarray

    def log_posterior(self, plausibility: np.ndarray) -> np.ndarray:
        """The hypotheses' log posterior probabilities at each scale, given their prior ones."""
        with np.errstate(divide="ignore"):
            return log_softmax(self.values + np.log(plausibility), axis=-1)

    def posterior_noise(self, probabilities: np.ndarray) -> np.ndarray:
        """The noise, carried through to the logs of these posterior probabilities."""
        return self.noise - (probabilities * self.noise).sum(axis=-1, keepdims=True)


class ClassAnalysis:
    """Fits one model class until every probability has the wanted standard error."""

    def __init__(
        self,
        model_class: ModelClass,
        counts: Counts,
        scales: tuple[float, ...],
        seed: int,
        allowance: Allowance,
    ) -> None:
        self.model_class, self._allowance = model_class, allowance
        self.counts = counts.with_items_of(model_class.varies_by_item)
        self.scales, self.priors = scales, [_priors(scale) for scale in scales]
        self.widest = _priors(max(scales))
        self._rng = np.random.default_rng(seed)
        self._sources: dict[Prior, Source] = {}

    def run(
        self, fit_every_model: bool, plausibility: np.ndarray, precision: float, show: bool
    ) -> None:
        """Do the sampling. `plausibility` holds the prior probabilities of the hypotheses."""
        structure = self.model_class, self.counts.within, bool(self.counts.items)
        with progress_bar(f"{self.model_class.name}: compiling" if show else None):
            model = build_model(self.model_class, self.counts, self.widest[-1])
            density = Density(model, reuse=structure)
        every_model = list(dict.fromkeys(prior for row in self.priors for prior in row))
        for prior in every_model if fit_every_model else self.widest[-1:]:
            self._add_fit(density, prior, show)
        for hypothesis, prior in enumerate(self.widest):
            weights = [self.source(prior).under(row[hypothesis]).log_weights for row in self.priors]
            is_weak = min(map(effective_draws, weights)) < FEWEST_WEIGHTED_DRAWS
            if is_weak and prior not in self._sources:
                self._add_fit(density, prior, show)
        while self._sharpen(plausibility, precision):
            pass

    def with_scale(self, scale: float) -> Self:
        """The evidence at one other scale, from the same fits."""
        other = copy(self)
        other.scales, other.priors = (scale,), [_priors(scale)]
        other.log_evidence, _ = other._estimate()
        return other

    def source(self, prior: Prior) -> Source:
        """The fit that serves a model: its own, else its hypothesis's, else that of "both"."""
        same_hypothesis = self.widest[_hypothesis_of(prior)]
        candidates = (prior, same_hypothesis, self.widest[-1])
        return next(self._sources[each] for each in candidates if each in self._sources)

    def draws(self, prior: Prior) -> Reweighted:
        """A model's weighted draws, from the fit that serves it."""
        return self.source(prior).under(prior)

    def locate(self, scale: float | None, hypothesis: str) -> tuple[int, int]:
        """A model's place in `priors`. A scale needs three digits, and None is the widest."""
        distance = np.abs(np.subtract(self.scales, max(self.scales) if scale is None else scale))
        if distance.min() > 1e-3:
            raise ValueError(f"The analysis has no scale {scale}; it has {self.scales}.")
        if hypothesis not in HYPOTHESES:
            raise ValueError(f"There is no hypothesis {hypothesis!r}; choose from {HYPOTHESES}.")
        return int(distance.argmin()), HYPOTHESES.index(hypothesis)

    def evidence(self, scale: int, hypothesis: int) -> Evidence:
        """A model's own marginal likelihood: its source's, times the mean weight."""
        source = self.source(self.priors[scale][hypothesis])
        log_value = self.log_evidence.values[scale, hypothesis]
        error = np.linalg.norm(self.log_evidence.noise[:, scale, hypothesis])
        if not self._is_bridged:
            log_value += source.evidence.log_value
            error = np.hypot(error, source.evidence.error)
        problems = source.fit.diagnostics.problems + source.evidence.problems
        return replace(source.evidence, log_value=log_value, error=float(error), problems=problems)

    @property
    def fits(self) -> dict[tuple[str, float], Fit]:
        """Every fit, by hypothesis and prior scale."""
        return {(_name(prior), max(prior)): each.fit for prior, each in self._sources.items()}

    @property
    def problems(self) -> list[str]:
        """Reasons not to trust this class's numbers."""
        return [
            f"{self.model_class.name}, {_name(prior)}: {problem}"
            for prior, source in self._sources.items()
            for problem in source.fit.diagnostics.problems
            + (source.evidence.problems if self._is_bridged else ())
        ]

    @property
    def _is_bridged(self) -> bool:
        return len(self._sources) > 1

    def _add_fit(self, density: Density, prior: Prior, show: bool) -> None:
        label = f"{self.model_class.name}, {_name(prior)}: sampling" if show else None
        density = density.with_data(scale=np.array(prior))
        fit = Fit(density, FIRST_DRAWS, self._rng, label, self._allowance)
        self._sources[prior] = Source(
            fit, prior, self.model_class, self.counts, root_seed(self._rng)
        )

    def _sharpen(self, plausibility: np.ndarray, precision: float) -> bool:
        """Lengthen the fits that most need it. False once none does, or none can grow."""
        self.log_evidence, owners = self._estimate()
        probabilities = np.exp(self.log_evidence.log_posterior(plausibility))
        squares = (probabilities * self.log_evidence.posterior_noise(probabilities)) ** 2
        variance = squares.sum(axis=0)
        worst = np.unravel_index(variance.argmax(), variance.shape)
        grew = False
        for index, (prior, source) in enumerate(list(self._sources.items())):
            matters = squares[owners == index][:, *worst].sum() > 0.1 * variance[worst]
            needs = [np.sqrt(variance[worst]) / precision] if matters else []
            if self._is_bridged and not source.evidence.reliable:
                needs.append(1.5)
            if source.fit.sharpen(max(needs, default=0), 1):
                self._sources[prior] = replace(source)  # Forgets what the shorter fit said.
                grew = True
        return grew

    def _estimate(self) -> tuple[LogEvidence, np.ndarray]:
        """The evidence so far, and for each row of its noise the fit that it comes from."""
        values = np.zeros((len(self.scales), len(HYPOTHESES)))
        noise, owners = [], []
        for index, source in enumerate(self._sources.values()):
            batches = BATCHES_PER_CHAIN * len(source.fit.points)
            rows = np.zeros((batches + 1, *values.shape))
            for cell in np.ndindex(values.shape):
                prior = self.priors[cell[0]][cell[1]]
                if self.source(prior) is not source:
                    continue
                log_weights = source.under(prior).log_weights
                values[cell] = logsumexp(log_weights, b=1 / len(log_weights))
                parts = np.array_split(np.exp(log_weights - values[cell]), batches)
                rows[1:, *cell] = noise_of_mean(np.array([part.mean() for part in parts]))
                if self._is_bridged:
                    values[cell] += source.evidence.log_value
                    rows[0, *cell] = source.evidence.error
            noise.append(rows)
            owners += [index] * len(rows)
        return LogEvidence(values, np.concatenate(noise)), np.array(owners)


def _priors(scale: float) -> list[Prior]:
    return [(scale * first, scale * second) for first, second in DIFFERS.tolist()]


def _hypothesis_of(prior: Prior) -> int:
    return DIFFERS.tolist().index([scale > 0 for scale in prior])


def _name(prior: Prior) -> str:
    return HYPOTHESES[_hypothesis_of(prior)]
