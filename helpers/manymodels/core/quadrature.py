"""The evidence for a model with one parameter and any SciPy prior, by quadrature."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from manymodels.core.draws import DataTree, as_arviz
from manymodels.core.priors import check_prior, describe_prior

type Interval = tuple[float, float]

NODES, WEIGHTS = np.polynomial.legendre.leggauss(7)


class Likelihood(Protocol):
    """A likelihood with a peak near `estimate`, about `width` wide, that matters up to `reach`."""

    estimate: float
    width: float
    reach: float

    def log_ratio(self, delta: np.ndarray) -> np.ndarray:
        """The log likelihood, relative to that at 0."""


class Posterior:
    """A prior, cut to some intervals and renormalised, updated by a likelihood.

    `log_evidence` is the log of the likelihood ratio averaged over that prior.
    """

    def __init__(self, likelihood: Likelihood, prior: Any, intervals: Sequence[Interval]) -> None:
        check_prior(prior)
        self._likelihood, self._prior = likelihood, prior
        self._support = lowest, highest = prior.support()
        clipped = [(max(lower, lowest), min(upper, highest)) for lower, upper in intervals]
        self._intervals = [(lower, upper) for lower, upper in clipped if lower < upper]
        self._quartiles = prior.ppf([0.25, 0.5, 0.75])
        mass = sum(self._prior_mass(*interval) for interval in self._intervals)
        if not mass > 0:
            raise ValueError(
                f"The prior {describe_prior(prior)} gives no probability to {list(intervals)}, "
                "which is where this hypothesis puts the effect."
            )
        self._log_mass = np.log(mass)
        self._edges = [self._panel_edges(*interval) for interval in self._intervals]
        self.log_evidence = float(np.logaddexp.reduce(np.hstack([*map(self._panels, self._edges)])))

    def prior_density(self, delta: np.ndarray) -> np.ndarray:
        """The density of the prior as cut."""
        return self._inside(delta) * self._prior.pdf(delta) / np.exp(self._log_mass)

    def density(self, delta: np.ndarray) -> np.ndarray:
        """The posterior density."""
        log_density = self._log_joint(np.asarray(delta, dtype=float)) - self.log_evidence
        return np.exp(np.where(self._inside(delta), log_density, -np.inf))

    def quantile(self, probability: Any) -> np.ndarray:
        """The posterior quantiles."""
        return np.interp(probability, *self._cumulative)

    def draws(self) -> DataTree:
        """Evenly spaced quantiles, shuffled, as draws of `delta`."""
        values = self.quantile((np.random.default_rng(0).permutation(20_000) + 0.5) / 20_000)
        return as_arviz({"delta": values})

    @cached_property
    def _cumulative(self) -> tuple[np.ndarray, np.ndarray]:
        fine = [
            np.append(np.linspace(e[:-1], e[1:], 60, False).T.ravel(), e[-1]) for e in self._edges
        ]
        masses = [np.append(0, np.exp(self._panels(edges) - self.log_evidence)) for edges in fine]
        cumulative = np.cumsum(np.concatenate(masses))
        return cumulative / cumulative[-1], np.concatenate(fine)

    def _inside(self, delta: np.ndarray) -> np.ndarray:
        return np.any([(lower <= delta) & (delta <= upper) for lower, upper in self._intervals], 0)

    def _prior_mass(self, lower: float, upper: float) -> float:
        if lower >= self._quartiles[1]:
            return -np.diff(self._prior.sf([lower, upper]))[0]
        return np.diff(self._prior.cdf([lower, upper]))[0]

    def _log_joint(self, delta: np.ndarray) -> np.ndarray:
        return self._likelihood.log_ratio(delta) + self._prior.logpdf(delta) - self._log_mass

    def _panels(self, edges: np.ndarray) -> np.ndarray:
        """The log of the integral between each pair of edges, by Gauss–Legendre."""
        half = np.abs(np.diff(edges))[:, None] / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            terms = self._log_joint(edges[:-1, None] + half * (NODES + 1)) + np.log(half * WEIGHTS)
        return np.logaddexp.reduce(np.where(terms < np.inf, terms, -np.inf), axis=1)

    def _panel_edges(self, lower: float, upper: float) -> np.ndarray:
        """Panels that are narrow at the peaks of prior, likelihood and posterior."""
        estimate, width = self._likelihood.estimate, self._likelihood.width
        first, centre, third = self._quartiles
        anchors = np.clip([estimate, centre], lower, upper)
        reach = self._likelihood.reach
        start, end = max(lower, anchors.min() - reach), min(upper, anchors.max() + reach)

        def ladder(middle: float, step: float) -> np.ndarray:
            step = max(step, abs(middle) * 1e-13)
            rungs = step * 2.0 ** np.arange(np.log2(max(1, (end - start) / step)) + 1)
            return np.concatenate([middle - rungs, [middle], middle + rungs]).clip(start, end)

        parts = [
            np.array([start, end]),
            ladder(estimate, width),
            ladder(centre, (third - first) / 4),
        ]
        # A density may be infinite where its support ends.
        ends = [
            each
            for each in self._support
            if start <= each <= end and self._prior.pdf(each) == np.inf
        ]
        parts += [ladder(each, (third - first) * 1e-14) for each in ends]
        edges = np.unique(np.concatenate(parts))
        return np.union1d(edges, ladder(*self._find_peak(edges)))

    def _find_peak(self, grid: np.ndarray) -> tuple[float, float]:
        """The posterior's peak and width. Where prior and data conflict it is far from both."""
        for _ in range(12):
            values = np.nan_to_num(self._log_joint(grid), posinf=-np.inf, neginf=-np.inf)
            best = int(values.argmax())
            near = slice(max(best - 1, 0), best + 2)
            peak, around = grid[best], grid[near]
            if values[near].min() > values[best] - 2:
                break
            grid = np.linspace(around[0], around[-1], 17)
        return peak, max((around[-1] - around[0]) / 2, np.finfo(float).tiny)
