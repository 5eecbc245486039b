"""Bridge sampling on arrays (Meng & Wong 1996; Meng & Schilling 2002)."""

from collections.abc import Callable

import numpy as np
from arviz_stats.base import array_stats
from scipy.optimize import isotonic_regression
from scipy.special import expit, logsumexp

from manymodels.core.evidence import Evidence
from manymodels.core.words import count_of

type LogDensity = Callable[[np.ndarray], np.ndarray]

# Past this the estimate rests on a handful of draws, and the error itself is too small.
LARGEST_TRUSTED_ERROR = 0.25
FEWEST_DRAWS = 40


def bridge_sample(
    log_density: LogDensity,
    draws: np.ndarray,
    rng: np.random.Generator,
    warp: bool = True,
    max_iterations: int = 1000,
) -> Evidence:
    """Estimate the log of the integral of exp(log_density).

    The first half of each chain shapes a normal proposal. The second half, and as many draws
    from the proposal, go into the estimate.

    Args:
        log_density: Maps an array of points, one a row, to their unnormalised log densities.
        draws: Draws from that density, shaped (chain, draw, parameter), on an unbounded scale.
        rng: The source of the proposal draws.
        warp: Remove skew by averaging the density with its mirror image (Warp-III).
        max_iterations: The limit for the fixed-point iteration.
    """
    chains, length, size = draws.shape
    if chains * length < FEWEST_DRAWS or length < 8:
        raise ValueError(
            f"Bridge sampling needs at least {FEWEST_DRAWS} draws, and thousands to be precise; "
            f"got {chains} chains of {length}."
        )
    shaping, kept = (half.reshape(-1, size) for half in np.split(draws, [length // 2], axis=1))
    centre, factor = _fit_normal(shaping)
    log_volume = np.linalg.slogdet(factor)[1] + size / 2 * np.log(2 * np.pi)
    undefined, signs = 0, [1, -1] if warp else [1]

    def log_ratio(standard: np.ndarray) -> np.ndarray:
        nonlocal undefined
        offsets = standard @ factor.T
        values = np.array([log_density(centre + sign * offsets) for sign in signs])
        is_undefined = ~(values < np.inf)
        undefined += int(is_undefined.sum())
        values[is_undefined] = -np.inf
        return logsumexp(values, axis=0, b=1 / len(values)) + (standard**2).sum(1) / 2 + log_volume

    at_posterior = log_ratio(np.linalg.solve(factor, (kept - centre).T).T).reshape(chains, -1)
    at_proposal = log_ratio(rng.standard_normal(kept.shape))
    if not np.isfinite(at_posterior).all():
        raise ValueError(
            "The model gives some of the posterior draws no density, so they are not its draws."
        )
    if np.isneginf(at_proposal).all():
        raise ValueError("The model's density is zero or undefined all around the posterior draws.")

    log_value, error, iterations = _solve(at_posterior, at_proposal, max_iterations)
    evaluations = 2 * len(kept) * len(signs)
    problems = []
    if iterations is None:
        problems.append(f"The bridge iteration had not settled after {max_iterations} steps.")
    if not error <= LARGEST_TRUSTED_ERROR:
        problems.append(
            f"The proposal barely overlaps the posterior (error {error:.2g}). "
            "Use more draws, or a non-centred parameterisation."
        )
    if undefined > 0.01 * evaluations:
        problems.append(f"The density was undefined at {undefined} of {evaluations} points.")
    note = (
        f"{chains * length:,} draws of {count_of(size, 'parameter')}; "
        f"{iterations or max_iterations} iterations; "
        f"{undefined} of {evaluations:,} densities undefined."
    )
    method = "Warp-III bridge sampling" if warp else "bridge sampling"
    return Evidence(log_value, error, method, tuple(problems), (note,))


def _fit_normal(points: np.ndarray, folds: int = 4) -> tuple[np.ndarray, np.ndarray]:
    """Return a mean and a square root of a covariance matrix that will also fit new draws.

    With many parameters the sample covariance is too narrow along some axes and too wide along
    others. Measuring each axis on held-out draws corrects that, and keeps real correlations.
    """
    centre, spread = points.mean(axis=0), points.std(axis=0)
    if not (spread > 0).all():
        raise ValueError("A parameter has the same value in every draw: the sampler was stuck.")
    standard = (points - centre) / spread
    scatter = standard.T @ standard
    variances = np.zeros(len(centre))
    for held_out in np.array_split(standard, folds):
        axes = np.linalg.eigh(scatter - held_out.T @ held_out).eigenvectors
        variances += ((held_out @ axes) ** 2).sum(axis=0) / len(points)
    widths = np.sqrt(isotonic_regression(variances).x)
    return centre, spread[:, None] * np.linalg.eigh(scatter).eigenvectors * widths


def _solve(
    at_posterior: np.ndarray, at_proposal: np.ndarray, max_iterations: int
) -> tuple[float, float, int | None]:
    """Iterate the optimal bridge. Returns the estimate, its error, and the steps if it settled."""
    # Autocorrelated posterior draws count for less than the independent proposal draws.
    log_share = np.log(min(1.0, _effective_size(at_posterior) / at_proposal.size))
    log_value = float(np.median(at_posterior))
    settled = None
    for iteration in range(1, max_iterations + 1):
        above = -np.logaddexp(log_share, log_value - at_proposal)
        below = -np.logaddexp(log_share + at_posterior - log_value, 0)
        step = logsumexp(above, b=1 / above.size) - logsumexp(below, b=1 / below.size)
        log_value += float(step)
        if abs(step) < 1e-9:
            settled = iteration
            break
    # The two means come from separate draws, so their relative variances add
    # (Frühwirth-Schnatter 2004).
    top = expit(at_proposal + log_share - log_value)
    bottom = expit(log_value - at_posterior - log_share)
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = top.var() / top.mean() ** 2 / top.size
        variance += bottom.var() / bottom.mean() ** 2 / _effective_size(bottom)
    return log_value, float(np.sqrt(variance)), settled


def _effective_size(chains: np.ndarray) -> float:
    return float(array_stats.ess(chains, method="mean"))
