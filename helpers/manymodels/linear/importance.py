"""The integral over a model's g's, by importance sampling from a nearly exact proposal.

In a balanced design the g's are independent given σ, and each has a posterior that a table can
hold. The proposal treats every design that way, and the weights correct what that gets wrong.
"""

import numpy as np

from manymodels.core.montecarlo import effective_draws, log_mean, log_sum
from manymodels.linear.components import BlockModel

TARGET_ERROR = 0.003
FIRST_PAIRS = 128
MOST_PAIRS = 100_000
RIDGE_PAIRS = 500
# In standard deviations: close together in the middle, and reaching far into the tails.
CELL_EDGES = np.sinh(np.linspace(-3.5, 3.5, 65))
PRECISION_NODES = np.sinh(np.linspace(-2.6, 2.6, 33))


class Proposal:
    """A mixture, over the error precision, of independent histograms of each log g."""

    def __init__(self, model: BlockModel) -> None:
        self.model = model
        centre, width = 2 * np.log(model.scales) + 2, np.full(len(model.scales), 1.5)
        for _ in range(20):
            mean, spread = self._tabulate(centre, width)
            settled = (np.abs(mean - centre) < width / 3) & (spread > width * 0.6)
            if settled.all():
                break
            centre, width = mean, np.clip(spread, width / 3, 1.5)

    def draw(self, pairs: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Log g's shaped (2 × pairs, block), and their log weights.

        The second half mirrors the first within each cell, which cancels the histogram's steps.
        """
        blocks = np.arange(len(self._edges))
        cumulative = np.exp(self._log_cell).cumsum(axis=-1)
        nodes = rng.choice(len(self._log_node), pairs, p=np.exp(self._log_node))
        cells = (cumulative[nodes, :, :-1] < rng.random((pairs, len(blocks), 1))).sum(axis=-1)
        lower, upper = self._edges[blocks, cells], self._edges[blocks, cells + 1]
        log_mass = log_sum(self._log_cell[:, blocks, cells].sum(axis=-1).T + self._log_node)
        log_density = log_mass - np.log(upper - lower).sum(axis=1)
        step = (upper - lower) * rng.random(cells.shape)
        log_g = np.concatenate([lower + step, upper - step])
        return log_g, self.model.log_joint(log_g) - np.tile(log_density, 2)

    def _tabulate(self, centre: np.ndarray, width: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Build the tables around a guess at each log g. Returns their means and SDs."""
        model, df = self.model, self.model.data.rows - 1
        self._edges = centre[:, None] + width[:, None] * CELL_EDGES
        middles = (self._edges[:, 1:] + self._edges[:, :-1]) / 2

        # What the data say about each coefficient, once its own prior is taken away.
        (block, mean, variance, borrowed), residual = model.summarise(np.exp(centre))
        g = np.exp(np.column_stack([middles, centre]))[block]
        information = np.maximum(1 / variance - 1 / g[:, -1], 0)[:, None]
        members = (block == np.arange(len(centre))[:, None]).astype(float)
        # The fixed effects use up some of the random effects' degrees of freedom.
        share = 1 - borrowed / np.maximum(g[:, -1] - variance, 1e-300 + borrowed)
        cost = members * share @ np.log1p(g * information)[:, :-1] / 2
        gain = members @ (g * (mean / variance)[:, None] ** 2 / (1 + g * information)) / 2

        spare_df = max(df - np.sum(1 - (variance + borrowed) / g[:, -1]), 2)
        precision = df / residual * np.exp(np.sqrt(2 / spare_df) * PRECISION_NODES)
        base = model.log_prior(middles.T).T + np.log(np.diff(self._edges)) - cost
        table = base + precision[:, None, None] * (gain[:, :-1] - gain[:, -1:])
        totals = log_sum(table)
        self._log_cell = table - totals[..., None]
        log_node = totals.sum(axis=1) + (df * np.log(precision) - precision * residual) / 2
        log_node += np.log(np.gradient(PRECISION_NODES))
        self._log_node = log_node - log_sum(log_node)

        margins = np.tensordot(np.exp(self._log_node), np.exp(self._log_cell), 1)
        means = np.vecdot(margins, middles)
        return means, np.sqrt(np.vecdot(margins, (middles - means[:, None]) ** 2))


class RidgeProposal:
    """A multivariate t, refitted to weighted draws. It is slower than `Proposal`, but follows the
    ridge that appears when random effects are hard to tell from error."""

    def __init__(self, start: Proposal, rng: np.random.Generator) -> None:
        from scipy.stats import multivariate_t  # Slow to import, and seldom needed.

        self.model = start.model
        log_g, log_weights = start.draw(RIDGE_PAIRS, rng)
        for _ in range(6):
            # Capping the weights stops one lucky draw from setting the whole shape.
            weights = np.exp(np.minimum(log_weights - np.quantile(log_weights, 0.98), 0))
            shape = np.cov(log_g.T, aweights=weights)
            self._t = multivariate_t(np.average(log_g, 0, weights), shape, df=6)
            log_g, log_weights = self.draw(RIDGE_PAIRS, rng)

    def draw(self, pairs: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Log g's shaped (2 × pairs, block), and their log weights."""
        log_g = self._t.rvs(2 * pairs, rng).reshape(2 * pairs, -1)
        # Beyond these bounds the prior is negligible, and the algebra would fail.
        bounded = log_g.clip(-40, self._t.loc + 16)
        log_weights = self.model.log_joint(bounded) - self._t.logpdf(log_g)
        return bounded, np.where((bounded == log_g).all(axis=1), log_weights, -1e300)


def log_evidence(model: BlockModel, first: int, rng: np.random.Generator) -> tuple[float, float]:
    """A model's log evidence and its standard error, from `first` or more pairs of draws."""
    if not len(model.scales):
        return float(model.log_joint(np.zeros((1, 0)))[0]), 0.0
    tables = Proposal(model)
    value, error = _integrate(tables, max(first, FIRST_PAIRS), MOST_PAIRS // 10, rng)
    if error > 1.5 * TARGET_ERROR:
        return _integrate(RidgeProposal(tables, rng), 4 * RIDGE_PAIRS, MOST_PAIRS, rng)
    return value, error


def _integrate(
    proposal: Proposal | RidgeProposal, wanted: int, most: int, rng: np.random.Generator
) -> tuple[float, float]:
    log_weights = np.zeros(0)
    while True:
        pairs = proposal.draw(min(wanted, 20 * FIRST_PAIRS), rng)[1].reshape(2, -1)
        log_weights = np.append(log_weights, np.logaddexp(*pairs) - np.log(2))
        value, error = log_mean(log_weights)
        if error <= TARGET_ERROR or len(log_weights) >= most:
            return value, error
        wanted = int(len(log_weights) * (1.3 * (error / TARGET_ERROR) ** 2 - 1))


def draw_log_g(model: BlockModel, size: int, rng: np.random.Generator) -> np.ndarray:
    """Posterior draws of the log g's, by resampling."""
    if not len(model.scales):
        return np.zeros((size, 0))
    tables, pairs = Proposal(model), max(size, FIRST_PAIRS)
    log_g, log_weights = tables.draw(pairs, rng)
    if effective_draws(log_weights) < pairs / 2:
        log_g, log_weights = RidgeProposal(tables, rng).draw(pairs, rng)
    return rng.choice(log_g, size, p=np.exp(log_weights - log_sum(log_weights)))
