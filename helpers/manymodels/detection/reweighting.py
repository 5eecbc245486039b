"""Makes the draws of one fitted model stand for a model with another prior on δ."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import xarray as xr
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
class Reweighted:
    """A fit's draws as they stand for one model, which has its own δ and population means."""

    posterior: xr.Dataset
    log_weights: np.ndarray  # The weights' mean is the Bayes factor against the fitted model.
    delta: np.ndarray
    means: np.ndarray

    def pick(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """Some draws' positions, each as often as its weight."""
        return rng.choice(len(self.delta), size, p=softmax(self.log_weights))


@dataclass(frozen=True, eq=False)
class Source:
    """One fit as it stands. Make a new source when the fit has grown."""

    fit: Fit
    prior: Prior
    model_class: ModelClass
    counts: Counts
    seed: int
    _done: dict[Prior, Reweighted] = field(default_factory=dict, init=False)

    @cached_property
    def evidence(self) -> Evidence:
        """The fitted model's marginal likelihood."""
        return bridge_sample(self.fit.density, self.fit.points, np.random.default_rng(self.seed))

    def under(self, prior: Prior) -> Reweighted:
        """The draws, weighted and moved so as to follow the posterior under this prior."""
        if prior == self.prior:
            return self._fitted
        if prior not in self._done:
            likelihood, slide, own_evidence = self._conditional
            delta, means, log_prior_change = self._redraw(likelihood, slide, prior)
            log_ratio = likelihood.log_evidence(np.array(prior)) - own_evidence
            log_weights = log_ratio + log_prior_change.sum(axis=1)
            self._done[prior] = Reweighted(self.fit.posterior, log_weights, delta, means)
        return self._done[prior]

    @cached_property
    def _fitted(self) -> Reweighted:
        posterior = self.fit.posterior
        delta = flatten(posterior["delta"])
        return Reweighted(posterior, np.zeros(len(delta)), delta, pairs(posterior, "mean"))

    @cached_property
    def _conditional(self) -> tuple[EffectLikelihood, np.ndarray, np.ndarray]:
        effects = normal_effects(self.fit.posterior, self.counts)
        movable = np.full(2, not self.counts.within)
        while True:
            likelihood, slide = effects.likelihood(self._fitted.delta, movable)
            # The weights would be biased if a mean could slide off the end of its prior.
            escapes = ~np.isfinite(self._redraw(likelihood, slide, self.prior)[-1]).all(axis=0)
            if not (escapes & movable).any():
                return likelihood, slide, likelihood.log_evidence(np.array(self.prior))
            movable = movable & ~escapes

    def _redraw(
        self, likelihood: EffectLikelihood, slide: np.ndarray, prior: Prior
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each draw: a new δ, the means that go with it, and the change in their log priors."""
        delta = likelihood.draw(np.array(prior), np.random.default_rng(self.seed))
        means = self._fitted.means + np.matvec(slide, delta - self._fitted.delta)
        log_prior = self.model_class.log_prior
        return delta, means, log_prior(means) - log_prior(self._fitted.means)
