"""What two samples say about δ when their variances may differ (Maier et al. 2025).

The first group has a share ρ of the summed variances, and δ is the difference over the root of
their mean. Given ρ this is an ordinary t-test, so the likelihood of δ is a mixture over a grid.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaln, expit, logsumexp

from manymodels.core.montecarlo import in_batches, log_sum
from manymodels.core.noncentral import log_t_ratio

SHARE_PRIOR = 1.5  # ρ ~ Beta(1.5, 1.5)
MOST_NODES = 3000


@dataclass(frozen=True)
class TwoSamples:
    """Two groups' sizes, their variances, and the first mean minus the second."""

    sizes: tuple[int, int]
    variances: tuple[float, float]
    difference: float

    @property
    def welch(self) -> tuple[float, float]:
        """Welch's t and its degrees of freedom."""
        parts = np.divide(self.variances, self.sizes)
        df = parts.sum() ** 2 / (parts**2 / np.subtract(self.sizes, 1)).sum()
        return float(self.difference / np.sqrt(parts.sum())), float(df)

    @cached_property
    def either(self) -> "VarianceMixture":
        """The likelihood with equal and unequal variances at even odds."""
        logits, log_prior = self._grid()
        return VarianceMixture(self, np.append(0, logits), np.append(0, log_prior) - np.log(2))

    @cached_property
    def equal(self) -> "VarianceMixture":
        """The likelihood if the variances are equal."""
        return VarianceMixture(self, np.zeros(1), np.zeros(1))

    @cached_property
    def unequal(self) -> "VarianceMixture":
        """The likelihood if they are not."""
        return VarianceMixture(self, *self._grid())

    def _grid(self) -> tuple[np.ndarray, np.ndarray]:
        """Evenly spaced logits of ρ, and their log prior weights."""
        (first, second), gap = self.variances, self.difference**2
        width = np.sqrt(sum(2 / size for size in self.sizes))
        # The null can explain a difference by giving either group more variance. In small groups
        # the prior pulls ρ towards a half.
        pull = 6 / min(self.sizes)
        lowest = np.log(first / (second * (1 + pull) + gap + first * pull)) - 7 * width
        highest = np.log((first * (1 + pull) + gap + second * pull) / second) + 7 * width
        # A step in ρ must not move δ by more than its standard error.
        relative_error = np.hypot(1 / max(abs(self.welch[0]), 1), (2 * sum(self.sizes)) ** -0.5)
        step = max(min(width / 2, relative_error), (highest - lowest) / MOST_NODES)
        logits = np.arange(lowest, highest, step)
        log_density = -SHARE_PRIOR * (np.logaddexp(0, logits) + np.logaddexp(0, -logits))
        return logits, log_density - betaln(SHARE_PRIOR, SHARE_PRIOR) + np.log(step)


class VarianceMixture:
    """The likelihood of δ, averaged over some values of logit ρ with these log weights."""

    def __init__(self, data: TwoSamples, logits: np.ndarray, log_weights: np.ndarray) -> None:
        sizes = np.array(data.sizes, dtype=float)
        self._df = sizes.sum() - 2
        relative = 2 * expit(np.column_stack([logits, -logits]))  # Each variance, over their mean.
        self._size = 1 / (relative @ (1 / sizes))
        squares = (1 / relative) @ ((sizes - 1) * data.variances)
        self._t = data.difference * np.sqrt(self._size * self._df / squares)

        # How well each ρ explains the spreads, and then the difference too, if δ = 0.
        log_fit = log_weights - (np.log(relative) @ (sizes - 1) + self._df * np.log(squares)) / 2
        log_surprise = (self._df + 1) / 2 * np.log1p(self._t**2 / self._df)
        log_null = log_fit + np.log(self._size / squares) / 2 - log_surprise
        self.log_null = float(logsumexp(log_null))  # Up to a constant that ρ does not change.
        self._log_shares = log_null - self.log_null

        estimates = self._t / np.sqrt(self._size)
        widths = np.hypot(1, self._t / np.sqrt(2 * self._df)) / np.sqrt(self._size)
        matters = log_fit > log_fit.max() - 15
        self.estimate, self.width = estimates[log_fit.argmax()], widths[matters].min()
        self.reach = 16 * widths[matters].max() + np.ptp(estimates[matters])

    def log_ratio(self, delta: np.ndarray) -> np.ndarray:
        """The log likelihood of each δ, relative to that at 0."""
        parts = [
            log_sum(self._log_shares + log_t_ratio(batch[:, None], self._t, self._df, self._size))
            for batch in in_batches(np.ravel(delta), self._t.size, 200_000)
        ]
        return np.concatenate(parts).reshape(np.shape(delta))
