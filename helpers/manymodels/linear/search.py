"""Gibbs sampling over regression models, for spaces too large to enumerate.

The correlation matrix is kept swept on the current model's columns. The fit of any neighbouring
model can then be read off it, and only an accepted move costs a new sweep.
"""

import numpy as np
from numba import njit
from scipy.special import logsumexp

from manymodels.core.inclusion import distinct_rows
from manymodels.linear.enumeration import BEST_LISTED, Survey
from manymodels.linear.gpriors import BayesFactorTable, look_up
from manymodels.linear.space import ModelSpace
from manymodels.sampling.chains import CHAINS, Chain, run_chains
from manymodels.sampling.sweeping import sweep

RECORDS_PER_ROUND = 500
SCANS_PER_RECORD = 4
MOST_ROUNDS = 100

_look_up = njit(look_up, cache=True)


def sample_models(
    correlation: np.ndarray,
    term_of: np.ndarray,
    space: ModelSpace,
    table: BayesFactorTable,
    precision: float,
    rng: np.random.Generator,
) -> Survey:
    """Visit models in proportion to their posterior probability."""
    bounds = np.searchsorted(term_of, np.arange(len(space.names) + 1))

    def chain(rng: np.random.Generator) -> Chain:
        start = (rng.random(len(space.names)) < rng.random()) | space.kept
        model = start & ~(space.needs & ~start).any(axis=1)  # Each round moves it in place.
        while True:
            yield _run_round(
                model, correlation, bounds, space.free, space.needs, space.log_prior, table, rng
            )

    chains = [chain(each) for each in rng.spawn(CHAINS)]
    found = run_chains(chains, precision, MOST_ROUNDS, show=True)
    sample, log_bf = found.draws

    first, which = distinct_rows(np.packbits(sample, axis=1))
    log_joint = log_bf[first] + space.log_prior[space.sizes(sample[first])]
    # Capture and recapture: the models that half the chains found have a known total evidence,
    # and the other half say what share of the posterior that is.
    captured, others = np.unique(which[: len(which) // 2]), which[len(which) // 2 :]
    recaptured = int(np.isin(others, captured).sum())
    log_total = logsumexp(log_joint[captured]) - np.log(max(recaptured, 1) / len(others))
    listed = first[np.argsort(-log_joint)[:BEST_LISTED]]

    log_sides, errors = space.log_inclusion_prior.copy(), np.zeros(len(space.names))
    log_sides[:, space.free] = found.log_probabilities
    errors[space.free] = found.log_odds_errors
    method = found.describe()
    if recaptured:
        method += (
            f" Single models' probabilities share an error of at least {recaptured**-0.5:.1%}."
        )
    else:
        method += " No model was visited twice, so single models' probabilities are upper bounds."
    sizes = np.bincount(space.sizes(sample), minlength=len(space.log_prior)) / len(sample)
    log_total = max(log_total, logsumexp(log_joint))
    best = sample[listed], log_bf[listed]
    return Survey(*best, log_total, log_sides, errors, sizes, sample, method, found.problems)


@njit(cache=True, nogil=True, error_model="numpy")
def _run_round(
    model: np.ndarray,
    correlation: np.ndarray,
    bounds: np.ndarray,
    free: np.ndarray,
    needs: np.ndarray,
    log_prior: np.ndarray,
    table: BayesFactorTable,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    swept, scratch = correlation.copy(), np.empty_like(correlation)
    columns, tied = np.empty(len(swept), np.int64), needs.any()
    width = size = 0
    for term in range(len(model)):
        if model[term]:
            width += sweep(swept, bounds[term], bounds[term + 1], 1)
    for term in free:
        size += model[term]
    log_bf = _look_up(table, swept[-1, -1], width)
    sides = np.zeros((2, len(free)))
    visits = np.empty((RECORDS_PER_ROUND, len(model)), np.bool_)
    scores = np.empty(RECORDS_PER_ROUND)

    for scan in range(RECORDS_PER_ROUND * SCANS_PER_RECORD):
        # Each term is offered a flip, and then a swap, which lets near-copies trade places.
        for step in range(2 * len(free)):
            first, second = free[step // 2], -1
            if step % 2:
                second = free[int(rng.random() * len(free))]
                if model[first] == model[second]:
                    continue
                if model[second]:
                    first, second = second, first
            count, new_width, new_size, log_odds, new_bf = 0, width, size, -np.inf, 0.0
            for term in (first, second):
                if term >= 0:
                    sign = -1 if model[term] else 1
                    new_size += sign
                    for column in range(bounds[term], bounds[term + 1]):
                        columns[count] = column
                        count += 1
                        new_width += sign
            if not tied or _respects_marginality(model, needs, first, second):
                new_bf = _look_up(table, _fit_after(swept, columns, count, scratch), new_width)
                log_odds = new_bf - log_bf + log_prior[new_size] - log_prior[size]
            odds = np.exp(min(log_odds, 700.0))
            if second < 0:
                sides[int(model[first]), step // 2] += odds / (1 + odds)
                sides[1 - int(model[first]), step // 2] += 1 / (1 + odds)
            if rng.random() * (1 + odds) < odds:
                for term in (first, second):
                    if term >= 0:
                        sweep(swept, bounds[term], bounds[term + 1], -1 if model[term] else 1)
                        model[term] = not model[term]
                width, size, log_bf = new_width, new_size, new_bf
        for term in range(len(model)):
            visits[scan // SCANS_PER_RECORD, term] = model[term]
        scores[scan // SCANS_PER_RECORD] = log_bf
    return sides / (RECORDS_PER_ROUND * SCANS_PER_RECORD), visits, scores


@njit(cache=True, error_model="numpy", inline="always")
def _fit_after(swept: np.ndarray, columns: np.ndarray, count: int, scratch: np.ndarray) -> float:
    """The unexplained share if the first `count` of these columns were swept."""
    columns[count] = len(swept) - 1
    for i in range(count + 1):
        for j in range(i + 1):
            scratch[i, j] = swept[columns[i], columns[j]]
    for k in range(count):
        for i in range(k + 1, count + 1):
            for j in range(k + 1, i + 1):
                scratch[i, j] -= scratch[i, k] * scratch[j, k] / scratch[k, k]
    return scratch[count, count]


@njit(cache=True)
def _respects_marginality(model: np.ndarray, needs: np.ndarray, first: int, second: int) -> bool:
    for term in (first, second):
        if term < 0:
            continue
        for other in range(len(model)):
            held = model[other] != (other in (first, second))
            if (needs[other, term] and held) if model[term] else (needs[term, other] and not held):
                return False
    return True
