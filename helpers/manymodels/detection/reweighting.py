"""Makes the draws of one fitted model stand for a model with another prior on δ."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import softmax

from manymodels.core.evidence import Evidence
from manymodels.detection.classes import ModelClass
from manymodels.detection.conditional import EffectLikelihood
from manymodels.detection.counts import Counts
from manymodels.detection.model import flatten, normal_effects, pairs
from manymodels.sampling.bridge import bridge_sample
from manymodels.sampling.fits import Fit

# The Cauchy scale of each process's effect; 0 where the hypothesis says that it does not differ.
type Prior = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Source:
    """One fit as it stands. Make a new source when the fit has grown."""

    fit: Fit
    prior: Prior
    model_class: ModelClass
    counts: Counts
    seed: int
    _done: dict[Prior, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, init=False)

    @cached_property
    def evidence(self) -> Evidence:
        """The fitted model's marginal likelihood."""
        return bridge_sample(self.fit.density, self.fit.points, np.random.default_rng(self.seed))

    def log_weights(self, prior: Prior) -> np.ndarray:
        """Each draw's log weight under a prior. The weights' mean is a Bayes factor."""
        return self._under(prior)[0]

    def delta(self, prior: Prior) -> np.ndarray:
        """For each draw, a δ to go with its weight."""
        return self._under(prior)[1]

    def means(self, prior: Prior) -> np.ndarray:
        """For each draw, the population means that go with that δ."""
        return self._moved(self._conditional[1], self.delta(prior))

    def pick(self, prior: Prior, size: int, rng: np.random.Generator) -> np.ndarray:
        """Some draws' positions, each as often as its weight."""
        return rng.choice(len(self._delta), size, p=softmax(self.log_weights(prior)))

    def _under(self, prior: Prior) -> tuple[np.ndarray, np.ndarray]:
        if prior == self.prior:
            return np.zeros(len(self._delta)), self._delta
        if prior not in self._done:
            likelihood, slide, own_evidence = self._conditional
            delta, log_prior_change = self._redraw(likelihood, slide, prior)
            log_ratio = likelihood.log_evidence(np.array(prior)) - own_evidence
            self._done[prior] = log_ratio + log_prior_change.sum(axis=1), delta
        return self._done[prior]

    @cached_property
    def _delta(self) -> np.ndarray:
        return flatten(self.fit.posterior["delta"])

    @cached_property
    def _conditional(self) -> tuple[EffectLikelihood, np.ndarray, np.ndarray]:
        effects = normal_effects(self.fit.posterior, self.counts)
        movable = np.full(2, not self.counts.within)
        while True:
            likelihood, slide = effects.likelihood(self._delta, movable)
            # The weights would be biased if a mean could slide off the end of its prior.
            escapes = ~np.isfinite(self._redraw(likelihood, slide, self.prior)[1]).all(axis=0)
            if not (escapes & movable).any():
                return likelihood, slide, likelihood.log_evidence(np.array(self.prior))
            movable = movable & ~escapes

    def _redraw(
        self, likelihood: EffectLikelihood, slide: np.ndarray, prior: Prior
    ) -> tuple[np.ndarray, np.ndarray]:
        """A new δ for each draw, and the change that it brings to each mean's log prior."""
        delta = likelihood.draw(np.array(prior), np.random.default_rng(self.seed))
        before = self.model_class.log_prior(pairs(self.fit.posterior, "mean"))
        return delta, self.model_class.log_prior(self._moved(slide, delta)) - before

    def _moved(self, slide: np.ndarray, delta: np.ndarray) -> np.ndarray:
        return pairs(self.fit.posterior, "mean") + np.matvec(slide, delta - self._delta)
