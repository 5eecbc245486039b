"""Bayes factors of regression models under mixtures of g priors (Liang et al. 2008).

Each depends on a model only through its size and its unexplained share of variance, 1 − R². So
the integral over g is done once, on a grid of both, and every model looks its value up.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import expit, logsumexp

PRIORS = ("jzs", "g", "hyper-g", "bic")
EXACT_NODES = 128
TABLE_NODES = 4096


class BayesFactorTable(NamedTuple):
    """log BF = remainder − power × log(unexplained + offset), for each number of columns.

    The remainder is smooth, and stored flat, at even steps of log(1 − rows × log(unexplained)).
    """

    remainder: np.ndarray
    power: np.ndarray
    offset: float
    rows: float
    step: float


def look_up(table: BayesFactorTable, unexplained: Any, columns: Any) -> Any:
    """The log Bayes factor against the intercept alone. Takes arrays, or numbers under numba."""
    position = np.log(1 + table.rows * np.abs(np.log(unexplained))) / table.step
    node = np.int64(position)
    below = table.remainder[columns * TABLE_NODES + node]
    above = table.remainder[columns * TABLE_NODES + node + 1]
    remainder = below + (position - node) * (above - below)
    return remainder - table.power[columns] * np.log(unexplained + table.offset)


class CoefficientPrior:
    """One of `PRIORS`, for models with up to `columns` columns that leave `least` unexplained."""

    def __init__(self, name: str, scale: float, rows: int, columns: int, least: float) -> None:
        if name not in PRIORS:
            raise ValueError(f'prior must be "jzs", "g", "hyper-g" or "bic"; got {name!r}.')
        if not 0.001 <= scale <= 1000:
            raise ValueError(f"scale must be from 0.001 to 1000; got {scale}.")
        self.name, self.scale, self._rows = name, scale, rows
        size, reach = np.arange(columns + 1), np.log1p(-rows * np.log(least)) + 0.1
        remainder = np.zeros((columns + 1, TABLE_NODES))
        power, offset = (rows - 1 - size) / 2, 0.0
        if name == "bic":
            remainder -= size[:, None] / 2 * np.log(rows)
            power = np.full(columns + 1, rows / 2)
        elif name == "g":
            remainder += (power * np.log1p(rows) - (rows - 1) / 2 * np.log(rows))[:, None]
            power, offset = np.full(columns + 1, (rows - 1) / 2), 1 / rows
        else:
            self._make_grid(columns, least)
            nodes = np.linspace(0, reach, EXACT_NODES)
            log_unexplained = -np.expm1(nodes) / rows
            exact = [logsumexp(self._log_joint(np.exp(log_unexplained), k), axis=1) for k in size]
            spline = CubicSpline(nodes, exact + power[:, None] * log_unexplained, axis=1)
            remainder[1:] = spline(np.linspace(0, reach, TABLE_NODES))[1:]
        step = reach / (TABLE_NODES - 1)
        self.table = BayesFactorTable(remainder.ravel(), power, offset, float(rows), step)

    def draw_shrinkage(
        self, unexplained: np.ndarray, columns: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """For each model, a posterior draw of g/(1 + g), which shrinks its least-squares slopes."""
        if self.name in ("g", "bic"):
            return np.full(len(columns), 1 / (1 + self.table.offset))
        # A complex number holds each pair, so that one quick sort finds the distinct models.
        pairs, which = np.unique(unexplained + 1j * columns, return_inverse=True)
        log_joint = self._log_joint(pairs.real, pairs.imag[:, None])
        cumulative = np.exp(log_joint - log_joint.max(axis=1, keepdims=True)).cumsum(axis=1)[which]
        nodes = (cumulative < rng.random((len(which), 1)) * cumulative[:, -1:]).sum(axis=1)
        return expit(self._log_g[nodes])

    def _make_grid(self, columns: int, least: float) -> None:
        """An even grid in log g, on which the trapezoid rule is exact to many digits."""
        typical, step = np.log(self._rows * self.scale**2), min(0.4, 1 / np.sqrt(columns + 1))
        highest = max(typical, np.log(self._rows / least)) + 18
        lowest = typical - np.log(columns + 1) - 5 if self.name == "jzs" else -20
        self._log_g = log_g = np.arange(lowest, highest, step)
        if self.name == "jzs":
            density = (typical - log_g - np.exp(typical - log_g) - np.log(2 * np.pi)) / 2
        else:
            density = log_g - 1.5 * np.logaddexp(0, log_g) - np.log(2)
        self._log_weight = density + np.log(step)

    def _log_joint(self, unexplained: np.ndarray, columns: Any) -> np.ndarray:
        g, df = np.exp(self._log_g), self._rows - 1
        fit = (df - columns) * np.log1p(g) - df * np.log1p(g * unexplained[:, None])
        return self._log_weight + fit / 2
