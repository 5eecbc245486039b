"""Runs Markov chains over models until their inclusion probabilities are precise enough."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from manymodels.core.inclusion import LONGEST_ODDS
from manymodels.core.montecarlo import noise_of_mean
from manymodels.core.progress import progress_bar

# A chain yields once a round: its mean of `Inclusion.probabilities`, then any arrays of draws.
type Chain = Iterator[tuple[np.ndarray, ...]]

CHAINS = 4
BATCHES = 5


@dataclass(frozen=True, eq=False)
class Inclusion:
    """Estimates for each thing that can be in or out of a model."""

    probabilities: np.ndarray  # Of being in (row 0) and out (row 1). Each is summed on its own.
    errors: np.ndarray  # Their Monte Carlo standard errors.
    draws: list[np.ndarray]  # Each kind of draw after the warm-up, with the chains end to end.
    problems: tuple[str, ...]

    @property
    def log_probabilities(self) -> np.ndarray:
        """The logs of `probabilities`, with the odds held within a million to one."""
        return np.log(np.maximum(self.probabilities, 1 / (1 + LONGEST_ODDS)))

    @property
    def log_odds_errors(self) -> np.ndarray:
        """The standard error of the difference between the rows of `log_probabilities`."""
        return self.errors / np.exp(self.log_probabilities.sum(axis=0))

    def describe(self) -> str:
        """State the precision."""
        return (
            "Four Markov chains sampled the models, and measured odds of up to a million to "
            f"one. No inclusion probability had an error above {max(self.errors.max(), 0.001):.3f}."
        )


def run_chains(
    chains: Sequence[Chain], precision: float, most_rounds: int, show: bool
) -> Inclusion:
    """Advance the chains together, after a batch of warm-up, until no error exceeds `precision`.

    The error is that of five long batches from each chain, so chains that disagree raise it.
    """
    if not 0 < precision < 1:
        raise ValueError(f"precision must be between 0 and 1; got {precision}.")
    rounds: list[list[tuple[np.ndarray, ...]]] = []
    wanted = BATCHES
    name = "Sampling models" if show else None
    with progress_bar(name, wanted, delay=1) as line, ThreadPoolExecutor() as pool:
        while True:
            line.total = wanted + wanted // BATCHES
            while len(rounds) < line.total:
                rounds.append(list(pool.map(next, chains)))
                line.update()
            means = np.array([[each[0] for each in row] for row in rounds[-wanted:]])
            batches = np.mean(np.split(means, BATCHES), axis=1)
            # Each error comes from the rarer side, which rounding has not touched.
            errors = np.linalg.norm(noise_of_mean(np.concatenate(batches)), axis=0).min(axis=0)
            worst = errors.max(initial=0)
            if worst <= precision or wanted >= most_rounds:
                break
            growth = np.clip((worst / precision) ** 2, 1.2, 3)
            wanted = min(BATCHES * int(np.ceil(wanted * growth / BATCHES)), most_rounds)
    problem = f"The chains have not settled: a probability's error is {worst:.3f}, not {precision}."
    problems = (problem,) if worst > 2 * precision else ()
    kept = [row[chain][1:] for chain in range(len(chains)) for row in rounds[-wanted:]]
    draws = [np.concatenate(kind) for kind in zip(*kept, strict=True)]
    return Inclusion(batches.mean(axis=(0, 1)), errors, draws, problems)
