"""Gibbs sampling of a graph and its precision matrix K, under a G-Wishart(3, I) prior.

Given the rest of K, one variable's column is a linear regression: its edges pick the predictors,
and the entries integrate out exactly. So no draw from a G-Wishart distribution is ever needed.
The one approximation is the ratio of prior constants, in `log_constant_ratio`.
"""

import math

import numpy as np
from numba import njit
from scipy.special import logit

from manymodels.sampling.chains import Chain
from manymodels.sampling.sweeping import sweep

PRIOR_DF = 3.0
SCANS_PER_DRAW = 4


def sample_graphs(
    scatter: np.ndarray,
    df: int,
    start: np.ndarray,
    edge_prior: np.ndarray | None,
    rng: np.random.Generator,
) -> Chain:
    """One chain, given the data's cross-products. Without an `edge_prior` the graph stays as it is.

    Each round yields the probability of each edge and of its absence, draws of the partial
    correlations, and the graph after every scan as packed bits. All are of the upper triangle.
    """
    size, graph = len(start), start.copy()
    first, second = np.triu_indices(size, 1)
    scale, posterior_df = scatter + np.eye(size), PRIOR_DF + df
    is_full = graph.sum() == size * (size - 1)
    precision = posterior_df * np.linalg.inv(scale if is_full else np.diag(np.diag(scale)))
    log_odds = np.full((size, size), np.nan) if edge_prior is None else logit(edge_prior)
    draws = int(np.clip(15_000 // size**2, 25, 500))
    graphs = np.empty((draws, SCANS_PER_DRAW, size, size), dtype=bool)
    precisions = np.empty((draws, size, size))
    while True:
        sides = np.zeros((2, size, size))
        _run_round(precision, graph, scale, posterior_df, log_odds, rng, sides, graphs, precisions)
        probabilities = (sides + sides.mT)[:, first, second] / (2 * draws * SCANS_PER_DRAW)
        root = np.sqrt(np.diagonal(precisions, 0, 1, 2))
        partials = -precisions[:, first, second] / (root[:, first] * root[:, second])
        flags = graphs.reshape(-1, size**2).take(first * size + second, axis=1)
        yield probabilities, partials.astype(np.float32) + 0, np.packbits(flags, axis=1)


@njit(cache=True, error_model="numpy")
def log_constant_ratio(
    graph: np.ndarray, degree: np.ndarray, i: int, j: int, room: np.ndarray
) -> float:
    """The log of the prior's normalising constant with the edge i–j, over that without it.

    Mohammadi, Massam and Letac (2023) count the neighbours that i and j share. Here a path of
    three edges also counts, as the fraction of a neighbour that docs/methods.md derives.
    `room` is scratch space of two rows.
    """
    shared, left, right = 0.0, 0, 0
    for node in range(len(graph)):
        if node != i and node != j:
            near_i, near_j = graph[i, node], graph[j, node]
            room[0, left] = room[1, right] = node
            shared += near_i & near_j
            left += near_i > near_j
            right += near_j > near_i
    links = degrees = 0
    for u in room[0, :left]:
        for v in room[1, :right]:
            links += graph[u, v]
            degrees += graph[u, v] * (degree[u] + degree[v])
    if links:
        shared += links / (PRIOR_DF + degrees / (2 * links))
    half = (PRIOR_DF + shared) / 2
    return math.log(2 * math.sqrt(math.pi)) + math.lgamma(half + 0.5) - math.lgamma(half)


@njit(cache=True, nogil=True, error_model="numpy")
def _run_round(
    precision: np.ndarray,
    graph: np.ndarray,
    scale: np.ndarray,
    df: float,
    prior_log_odds: np.ndarray,
    rng: np.random.Generator,
    sides: np.ndarray,
    graphs: np.ndarray,
    precisions: np.ndarray,
) -> None:
    size = len(graph)
    swept, room = np.empty((size, size)), np.empty((2, size), np.int64)
    degree = graph.sum(axis=1)
    for draw in range(len(precisions)):
        # The inverse is updated a column at a time, and renewed here so that errors cannot grow.
        covariance = precision.copy()
        sweep(covariance, 0, size, 1)
        covariance *= -1
        for scan in range(SCANS_PER_DRAW):
            for j in range(size):
                _open_column(covariance, scale, graph, j, swept)
                if not np.isnan(prior_log_odds[0, 0]):
                    _update_edges(swept, graph, degree, j, prior_log_odds, rng, sides, room)
                gap = rng.gamma(df / 2, 2 / scale[j, j])
                _draw_column(precision, covariance, swept, np.flatnonzero(graph[j]), j, gap, rng)
            for i, j in np.ndindex(size, size):
                graphs[draw, scan, i, j], precisions[draw, i, j] = graph[i, j], precision[i, j]


@njit(cache=True, error_model="numpy")
def _open_column(
    covariance: np.ndarray, scale: np.ndarray, graph: np.ndarray, j: int, swept: np.ndarray
) -> None:
    """Make `covariance` the inverse of K without j, and `swept` the regression for column j."""
    own = covariance[j].copy()
    for i in range(len(own)):
        ratio = own[i] / own[j]
        for k in range(len(own)):
            covariance[i, k] -= ratio * own[k]
            swept[i, k] = scale[j, j] * covariance[i, k]
    for i in range(len(own)):
        swept[i, j] = swept[j, i] = scale[i, j]
    for i in range(len(own)):
        if graph[j, i]:
            sweep(swept, i, i + 1, 1)


@njit(cache=True, error_model="numpy")
def _update_edges(
    swept: np.ndarray,
    graph: np.ndarray,
    degree: np.ndarray,
    j: int,
    prior_log_odds: np.ndarray,
    rng: np.random.Generator,
    sides: np.ndarray,
    room: np.ndarray,
) -> None:
    for i in range(len(graph)):
        if i == j:
            continue
        sign, pivot = -1 if graph[j, i] else 1, abs(swept[i, i])
        log_odds = (math.log(2 * math.pi) - sign * math.log(pivot) + swept[i, j] ** 2 / pivot) / 2
        log_odds += prior_log_odds[j, i] - log_constant_ratio(graph, degree, i, j, room)
        odds = math.exp(min(log_odds, 700.0))
        sides[0, j, i] += odds / (1 + odds)
        sides[1, j, i] += 1 / (1 + odds)
        # A Metropolis flip moves more often than a fresh draw would. The 0.9 stops it cycling.
        if rng.random() < 0.9 * min(1.0, odds if sign > 0 else 1 / odds):
            sweep(swept, i, i + 1, sign)
            graph[i, j] = graph[j, i] = sign > 0
            degree[i] += sign
            degree[j] += sign


@njit(cache=True, error_model="numpy")
def _draw_column(
    precision: np.ndarray,
    covariance: np.ndarray,
    swept: np.ndarray,
    near: np.ndarray,
    j: int,
    gap: float,
    rng: np.random.Generator,
) -> None:
    """Draw the entries for j's neighbours. `gap` is the diagonal entry less what they explain."""
    size, column = len(precision), np.zeros(len(precision))
    # Each entry is drawn given those before it, which factorises the variance on the way.
    for a, i in enumerate(near):
        variance = -swept[i, i]
        noise = rng.standard_normal() * math.sqrt(variance)
        column[i] += noise - swept[i, j]
        for k in near[a + 1 :]:
            slope = swept[k, i] / swept[i, i]
            column[k] += slope * noise
            for m in near[a + 1 :]:
                swept[k, m] -= slope * swept[i, m]
    image = np.zeros(size)
    for i in near:
        for k in range(size):
            image[k] += column[i] * covariance[i, k]
    image[j], column[j] = -1.0, gap
    for i in near:
        column[j] += column[i] * image[i]
    for i in range(size):
        precision[i, j] = precision[j, i] = column[i]
        ratio = image[i] / gap
        for k in range(size):
            covariance[i, k] += ratio * image[k]
