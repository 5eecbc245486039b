"""What a set of studies says about their mean effect δ, with the heterogeneity τ averaged out."""

from typing import Any

import numpy as np
from scipy.special import logsumexp

from manymodels.core.montecarlo import in_batches, log_sum
from manymodels.core.priors import check_prior, describe_prior
from manymodels.core.quadrature import NODES, WEIGHTS

TAILS = np.array([1e-12, 1e-9, 1e-7, 1e-5, 1e-4, 1e-3, 0.01, 0.04, 0.12, 0.3])


class StudyLikelihood:
    """Given τ the likelihood of δ is normal, so over a grid of τ it is a mixture of normals.

    `heterogeneity` is a frozen SciPy distribution for τ, cut at 0; or None for τ = 0. `log_null` is
    the log density of the studies' estimates at δ = 0.
    """

    def __init__(self, effects: np.ndarray, errors: np.ndarray, heterogeneity: Any) -> None:
        tau, log_weight, self._tau_edges = np.zeros(1), np.zeros(1), np.zeros(2)
        if heterogeneity is not None:
            tau, log_weight, self._tau_edges = _tau_grid(heterogeneity, effects, errors)
        parts = []
        for batch in in_batches(tau, effects.size):
            weights = 1 / (errors**2 + batch[:, None] ** 2)
            mean = weights @ effects / weights.sum(axis=1)
            misfit = weights * (effects - mean[:, None]) ** 2 - np.log(weights / (2 * np.pi))
            parts.append([mean, weights.sum(axis=1), -misfit.sum(axis=1) / 2])
        self._mean, self._precision, log_peak = np.hstack(parts)
        self._log_peak = log_peak + log_weight
        self.log_null = float(logsumexp(self._log_joint(np.zeros(1))))

        # The narrowest part that matters sets the finest step, and the widest how far to go.
        log_area = self._log_peak - np.log(self._precision) / 2
        narrowest = np.argmax(log_area > log_area.max() - 14)
        widest = self._precision[log_area > log_area.max() - 25].min() ** -0.5
        self.estimate, self.width = self._mean[narrowest], self._precision[narrowest] ** -0.5
        self.reach = 16 * max(widest, self.width) + np.ptp(self._mean)

    def log_ratio(self, delta: np.ndarray) -> np.ndarray:
        """The log likelihood of each δ, relative to that at 0."""
        parts = [log_sum(self._log_joint(x)) for x in in_batches(np.ravel(delta), self._mean.size)]
        return np.concatenate(parts).reshape(np.shape(delta)) - self.log_null

    def tau_quantile(self, delta: np.ndarray, probability: np.ndarray) -> np.ndarray:
        """For each δ, a quantile of τ's posterior given that δ."""
        parts = []
        for pairs in in_batches(np.column_stack([delta, probability]), self._mean.size):
            batch, wanted = pairs.T
            joint = self._log_joint(batch)
            mass = np.exp(joint - joint.max(axis=1, keepdims=True))
            above = mass.cumsum(axis=1) - (wanted * mass.sum(axis=1))[:, None]
            rows, cell = np.arange(len(batch)), (above >= 0).argmax(axis=1)
            back = above[rows, cell] / mass[rows, cell] * np.diff(self._tau_edges)[cell]
            parts.append(self._tau_edges[cell + 1] - back)
        return np.concatenate(parts)

    def _log_joint(self, delta: np.ndarray) -> np.ndarray:
        return self._log_peak - self._precision / 2 * (delta[:, None] - self._mean) ** 2


def _tau_grid(
    prior: Any, effects: np.ndarray, errors: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gauss–Legendre nodes in τ, their log prior weights, and the edges of a cell round each."""
    check_prior(prior, "heterogeneity")
    if not (mass := prior.sf(0)) > 0:
        raise ValueError(f"τ is positive, but its prior {describe_prior(prior)} is not.")
    quantiles = prior.isf(mass * np.concatenate([TAILS, [0.5], 1 - TAILS]))
    # k studies cannot pin log τ down more closely than 1/√(2k).
    count, largest = len(effects), max(np.abs(effects).max(), errors.max())
    start, stop = np.log([errors.min() / 20, largest * (3 + 1000 / count**2)])
    even = np.exp(np.arange(start, stop, min(0.7, 3 / np.sqrt(2 * count))))
    lowest, highest = prior.support()
    edges = np.concatenate([[0], even, quantiles[np.isfinite(quantiles)], [min(highest, even[-1])]])
    edges = np.unique(edges.clip(max(lowest, 0), highest))
    half = np.diff(edges)[:, None] / 2
    tau, widths = (edges[:-1, None] + half * (NODES + 1)).ravel(), (half * WEIGHTS).ravel()
    log_weight = np.nan_to_num(prior.logpdf(tau), posinf=-np.inf, neginf=-np.inf)
    return tau, log_weight + np.log(widths / mass), edges[0] + np.append(0, widths.cumsum())
