"""Means of simulated values, and their Monte Carlo errors."""

import numpy as np

type Seed = int | np.random.Generator | None


def root_seed(seed: Seed) -> int:
    """A number from which an analysis can repeat itself, even if it was given no seed."""
    return int(np.random.default_rng(seed).integers(2**62))


def log_sum(values: np.ndarray) -> np.ndarray:
    """log Σ exp along the last axis. On small arrays SciPy's logsumexp is many times slower."""
    largest = values.max(axis=-1)
    return largest + np.log(np.exp(values - largest[..., None]).sum(axis=-1))


def noise_of_mean(values: np.ndarray) -> np.ndarray:
    """Each independent value's part in the error of their mean. The parts' norm is that error.

    The draws of a Markov chain are not independent, but the means of long batches nearly are.
    """
    return (values - values.mean(axis=0)) / np.sqrt(len(values) * (len(values) - 1))


def log_mean(log_values: np.ndarray) -> tuple[float, float]:
    """From the logs of independent values: the log of their mean, and its standard error."""
    with np.errstate(invalid="ignore"):
        mean = log_sum(log_values) - np.log(len(log_values))
        return float(mean), float(np.linalg.norm(noise_of_mean(np.exp(log_values - mean))))


def effective_draws(log_weights: np.ndarray) -> float:
    """How many equally weighted draws some weighted ones are worth."""
    return float(np.exp(2 * log_sum(log_weights) - log_sum(2 * log_weights)))


def in_batches(values: np.ndarray, cost: int, most: int = 4_000_000) -> list[np.ndarray]:
    """Split values that each need `cost` numbers, so that a batch needs at most `most`."""
    return np.array_split(values, min(len(values), 1 + len(values) * cost // most) or 1)
