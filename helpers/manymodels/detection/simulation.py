"""Simulated yes/no experiments, with the truth known."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from manymodels.core.montecarlo import Seed
from manymodels.detection.classes import ModelClass, find_class
from manymodels.detection.counts import linear_predictor
from manymodels.detection.hypotheses import PROCESSES


def simulate(
    model_class: str | ModelClass = "sdt",
    *,
    mean: tuple[float, float] = (1.0, 0.3),
    sd: tuple[float, float] = (0.4, 0.25),
    effect: tuple[float, float] = (0.0, 0.0),
    correlation: float = 0.0,
    people: int | tuple[int, int] = 20,
    trials: int = 100,
    items: int | Sequence[str] = 10,
    item_sd: tuple[float, float] = (0.0, 0.0),
    levels: tuple[str, str] = ("a", "b"),
    sd_difference: tuple[float, float] | None = None,
    seed: Seed = None,
) -> pd.DataFrame:
    """Simulate trials from a hierarchical model. Each pair is (discriminability, bias).

    Args:
        model_class: The theory that generates the responses.
        mean: Population means, on the class's unbounded scale (probits, for the threshold class).
        sd: Standard deviations between people.
        effect: The first level minus the second, as Cohen's d (or d_z within people).
        correlation: Between a person's two parameters.
        people: The size of each group, or of both; within people, how many there are.
        trials: Trials for each person at each level. Half are signal trials.
        items: The number of items, or their names. Each appears as signal and as noise in turn.
        item_sd: Standard deviations between items. One that the class does not have must be 0.
        levels: Names for the two groups or conditions.
        sd_difference: If given, everyone does both conditions, and these are the standard
            deviations of their differences.
        seed: The same seed gives the same data.

    Returns:
        A row a trial: participant, group (or condition), item, signal and response, then the
        person's `true_discriminability` and `true_bias`, on the unbounded scale.
    """
    theory, rng = find_class(model_class), np.random.default_rng(seed)
    names = [f"i{n + 1:02}" for n in range(items)] if isinstance(items, int) else list(items)
    if np.min(people) < 1 or trials < 2 or not names or not -1 <= correlation <= 1:
        raise ValueError("Need people, 2 or more trials, items, and a correlation from -1 to 1.")
    for process, spread in zip(PROCESSES, item_sd, strict=True):
        if spread and process not in theory.item_effects:
            raise ValueError(f"Class {theory.name!r} has no item effects on {process}.")
    if sd_difference is not None and np.ndim(people):
        raise ValueError("Within people there is one group, so people must be one number.")

    level = np.repeat([0, 1], people)
    person = np.arange(len(level)) if sd_difference is None else np.tile(np.arange(level.sum()), 2)
    covariance = [[1, correlation], [correlation, 1]]
    related = rng.multivariate_normal([0, 0], covariance, person.max() + 1)
    if sd_difference is None:
        difference = np.broadcast_to(np.multiply(effect, sd), related.shape)
    else:
        difference = rng.normal(effect, 1, related.shape) * sd_difference
    effects = {"person": mean + related * sd, "difference": difference}
    truth = linear_predictor(effects, person, 0.5 - level[:, None], None)

    row, trial = np.divmod(np.arange(len(level) * trials), trials)
    signal, item = trial % 2, trial // 2 % len(names)
    effects = {"person": truth, "item": rng.normal(0, item_sd, (len(names), 2))}
    parameters = linear_predictor(effects, row, None, item)
    rate = np.where(signal, *theory.predict(*parameters.T))
    return pd.DataFrame(
        {
            "participant": np.array([f"p{n + 1:03}" for n in person])[row],
            "group" if sd_difference is None else "condition": np.array(levels)[level[row]],
            "item": np.array(names)[item],
            "signal": signal,
            "response": (rng.random(len(rate)) < rate).astype(int),
            "true_discriminability": truth[row, 0],
            "true_bias": truth[row, 1],
        }
    )
