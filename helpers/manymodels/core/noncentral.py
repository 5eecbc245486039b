"""What a t statistic says about the effect size δ, in log space and for any t and n."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

# In units of the integrand's width. With few degrees of freedom its left tail is long.
NODES = np.arange(-24, 9.1, 0.5)
# Its squared width, as a share of the largest possible.
SPREADS = np.linspace(1e-12, 1, 257)


@dataclass
class TLikelihood:
    """A t statistic with its degrees of freedom, whose noncentrality is δ√size."""

    t: float
    df: float
    size: float

    def __post_init__(self) -> None:
        self.estimate = self.t / np.sqrt(self.size)  # Cohen's d
        self.width = np.hypot(1, self.t / np.sqrt(2 * self.df)) / np.sqrt(self.size)
        self.reach = 16 * self.width

    def log_ratio(self, delta: np.ndarray) -> np.ndarray:
        """The log of the noncentral t density at each δ, over the central one.

        Library densities underflow long before this does.
        """
        return log_t_ratio(np.asarray(delta), self.t, self.df, self.size)


def log_t_ratio(delta: np.ndarray, t: Any, df: float, size: Any) -> np.ndarray:
    """`TLikelihood.log_ratio`, for arrays of δ, t and size that broadcast together.

    With λ = δ√size and a = t/√(df + t²), the ratio is exp(−λ²/2) E[exp(λau)], where u has a chi
    distribution on df + 1 degrees of freedom.
    """
    noncentrality = delta * np.sqrt(size)
    hypotenuse = np.hypot(np.sqrt(df), t)
    tilted = _log_integral(df + 1, noncentrality * (t / hypotenuse))
    untilted = _log_integral(df + 1, np.zeros(()))
    return tilted - untilted - df * (noncentrality / hypotenuse) ** 2 / 2


def _log_integral(k: float, b: np.ndarray) -> np.ndarray:
    """The log of the integral of u^(k−1) exp(−(u − b)²/2): its peak, times its width and shape."""
    far = (np.abs(b) + np.sqrt(b**2 + 4 * k)) / 2
    peak = np.where(b > 0, far, k / far)
    spread = k / (peak**2 + k)
    shape = np.interp(spread, SPREADS, _log_shapes(k))
    # At the peak u − b = k/u. Writing it so avoids subtracting large numbers.
    return k * np.log(peak) - (k / peak) ** 2 / 2 + np.log(spread / k) / 2 + shape


@lru_cache
def _log_shapes(k: float) -> np.ndarray:
    """The area under the integrand, on an even grid in log u, once its height and width are 1.

    It depends on b only through the squared width, and changes little, so a table serves.
    """
    variance = SPREADS[:, None] / k
    x = np.sqrt(variance) * NODES
    growth = np.expm1(x)
    around = k * (x - growth) - (1 / variance - k) * growth**2 / 2
    return np.log(np.exp(around).sum(axis=-1))
