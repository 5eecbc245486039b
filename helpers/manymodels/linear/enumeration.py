"""Every subset of up to 25 terms, scored exactly and in bounded memory.

Models are made by doubling: each one so far either skips the next term or regresses it out of
the remaining columns. Most of the work is then on tiny matrices, a few operations a model.
"""

from dataclasses import dataclass

import numpy as np

from manymodels.core.progress import track
from manymodels.linear.gpriors import BayesFactorTable, look_up
from manymodels.linear.space import ModelSpace

MOST_TERMS = 25
MOST_LISTED = 2**20
BEST_LISTED = 10_000
CHUNK_TERMS = 16
SAMPLED_MODELS = 20_000


@dataclass(frozen=True, eq=False)
class Survey:
    """What is known of a model space. Evidence is relative to the intercept alone."""

    models: np.ndarray  # The models to list, as rows that flag their terms.
    log_bf: np.ndarray  # Their evidence.
    log_total: float  # The evidence averaged over the whole space.
    log_sides: np.ndarray  # The log posterior probability that each term is in (row 0) and out.
    errors: np.ndarray  # The standard error of the difference between those rows.
    sizes: np.ndarray  # The posterior probability of each number of free terms.
    sample: np.ndarray  # Models drawn from the posterior.
    method: str  # How all this was found, for the reader.
    problems: tuple[str, ...] = ()


def enumerate_models(
    correlation: np.ndarray,
    term_of: np.ndarray,
    space: ModelSpace,
    table: BayesFactorTable,
    rng: np.random.Generator,
) -> Survey:
    """Score every model. The outcome is the last row and column of `correlation`."""
    widths = np.bincount(term_of, minlength=len(space.names))
    # Wide terms go first, while there are few models to carry them.
    order = space.free[np.argsort(-widths[space.free], kind="stable")]
    terms = [*np.flatnonzero(space.kept), *order]
    columns = [*(int(at) for term in terms for at in np.flatnonzero(term_of == term)), -1]
    kept_width = int(widths[space.kept].sum())
    start = _regress_out(correlation[np.ix_(columns, columns)][..., None], kept_width)
    outer = max(len(order) - CHUNK_TERMS, 0)
    starts, start_width = _double(start, widths[order[:outer]])

    tally = _Tally(space, order, outer, rng)
    for chunk, width in enumerate(track(start_width, "Scoring models")):
        unexplained, own_width = _double(starts[..., [chunk]], widths[order[outer:]])
        tally.add(chunk, look_up(table, unexplained[0, 0], kept_width + width + own_width))
    return tally.survey()


def _regress_out(stack: np.ndarray, columns: int) -> np.ndarray:
    """Residual cross-products, for matrices stacked along the last axis."""
    for _ in range(columns):
        stack = stack[1:, 1:] - stack[1:, :1] * (stack[:1, 1:] / stack[0, 0])
    return stack


def _double(stack: np.ndarray, widths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All subsets of the leading terms, and their widths. Bit k of a position flags term k."""
    totals = np.zeros(1, dtype=np.int64)
    for width in widths:
        stack = np.concatenate([stack[width:, width:], _regress_out(stack, width)], axis=-1)
        totals = np.concatenate([totals, totals + width])
    return stack, totals


class _Tally:
    """Running sums over chunks of models. Bit k of a model's code flags the term `order[k]`."""

    def __init__(
        self, space: ModelSpace, order: np.ndarray, outer: int, rng: np.random.Generator
    ) -> None:
        self._space, self._order, self._outer, self._rng = space, order, outer, rng
        self._needs = space.needs[np.ix_(order, order)] @ (1 << np.arange(len(order)))
        self._log_total = -np.inf
        self._log_sides = np.full((2, len(order)), -np.inf)
        self._sizes = np.zeros(len(order) + 1)
        self._sample = np.zeros(SAMPLED_MODELS, dtype=np.int64)
        self._listed: list[np.ndarray] = []
        self._cut = -np.inf

    def add(self, chunk: int, log_bf: np.ndarray) -> None:
        codes = np.arange(len(log_bf)) << self._outer | chunk
        sizes = np.bitwise_count(codes)
        log_joint = log_bf + self._space.log_prior[sizes]
        for bit in np.flatnonzero(self._needs):
            log_joint[(codes >> bit & 1 == 1) & (~codes & self._needs[bit] != 0)] = -np.inf
        if (largest := log_joint.max()) == -np.inf:
            return
        weights = np.exp(log_joint - largest)
        log_mass = largest + np.log(weights.sum())
        self._log_total = np.logaddexp(self._log_total, log_mass)
        share, weights = np.exp(log_mass - self._log_total), weights / weights.sum()
        self._sizes += share * (np.bincount(sizes, weights, len(self._sizes)) - self._sizes)
        # Each draw moves to this chunk with the chunk's share of the probability so far.
        moved = self._rng.random(SAMPLED_MODELS) < share
        self._sample[moved] = self._rng.choice(codes, moved.sum(), p=weights)
        self._add_sides(chunk, log_joint, log_mass)
        self._list(codes, log_bf, log_joint)

    def survey(self) -> Survey:
        codes, log_bf, log_joint = np.hstack(self._listed)
        best = np.argsort(-log_joint)
        log_sides = self._space.log_inclusion_prior.copy()
        log_sides[:, self._order] = self._log_sides - self._log_total
        return Survey(
            self._flags(codes[best]),
            log_bf[best],
            self._log_total,
            log_sides,
            np.zeros(len(self._space.names)),
            self._sizes,
            self._flags(self._sample),
            "Every model was scored exactly.",
        )

    def _add_sides(self, chunk: int, log_joint: np.ndarray, log_mass: float) -> None:
        # Each side is summed on its own, in logs, since either may be vanishingly small.
        sides = np.full_like(self._log_sides, -np.inf)
        for bit in range(self._outer):
            sides[1 - (chunk >> bit & 1), bit] = log_mass
        for bit in reversed(range(self._outer, len(self._order))):
            halves = log_joint.reshape(2, -1)
            largest = np.nan_to_num(halves.max(axis=1, keepdims=True))
            with np.errstate(divide="ignore"):
                sides[::-1, bit] = largest[:, 0] + np.log(np.exp(halves - largest).sum(axis=1))
            log_joint = np.logaddexp(*halves)
        self._log_sides = np.logaddexp(self._log_sides, sides)

    def _list(self, codes: np.ndarray, log_bf: np.ndarray, log_joint: np.ndarray) -> None:
        good = log_joint > self._cut
        self._listed.append(np.stack([codes[good], log_bf[good], log_joint[good]]))
        if self._space.count <= MOST_LISTED:
            return
        if (pool := np.hstack(self._listed)).shape[1] > BEST_LISTED:
            best = np.argpartition(-pool[2], BEST_LISTED)[:BEST_LISTED]
            self._listed, self._cut = [pool[:, best]], pool[2, best].min()

    def _flags(self, codes: np.ndarray) -> np.ndarray:
        bits = np.unpackbits(codes.astype("<u4")[:, None].view(np.uint8), 1, bitorder="little")
        # The last bit is always 0, and stands in for the kept terms.
        position = np.full(len(self._space.names), 31)
        position[self._order] = np.arange(len(self._order))
        return bits.take(position, axis=1).view(bool) | self._space.kept
