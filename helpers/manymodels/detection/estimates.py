"""Effect sizes and people's parameters, from one class's reweighted draws."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from manymodels.detection.analysis import ClassAnalysis
from manymodels.detection.counts import linear_predictor
from manymodels.detection.hypotheses import PROCESSES
from manymodels.detection.model import pairs
from manymodels.detection.reweighting import Reweighted

AVERAGED_DRAWS = 8000


def effect_draws(
    analysis: ClassAnalysis, probabilities: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draws of both standardised effects, from a mixture over (scale, hypothesis)."""
    deltas = [model.delta[rows] for model, rows in _mixture(analysis, probabilities, rng)]
    # Between groups the means are √2·δ pooled SDs apart; within people δ is d_z already.
    return rng.permutation(np.concatenate(deltas)) * (1 if analysis.counts.within else np.sqrt(2))


def person_table(
    analysis: ClassAnalysis, probabilities: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Each person's parameters at each of their levels, averaged over hypotheses and scales."""
    counts = analysis.counts
    everyone = np.arange(len(counts.participants))
    person = np.repeat(everyone, 2) if counts.within else everyone
    level = np.tile([0, 1], len(everyone)) if counts.within else counts.group
    parts = []
    for model, rows in _mixture(analysis, probabilities, rng):
        names = [name for name in counts.effects if name != "item"]
        effects = {name: pairs(model.posterior, name)[rows].swapaxes(0, 1) for name in names}
        parts.append(linear_predictor(effects, person, 0.5 - level[:, None, None], None))
    draws = analysis.model_class.natural_scale(np.concatenate(parts, axis=1).swapaxes(0, 1))
    columns: dict[str, object] = {
        "participant": [counts.participants[index] for index in person],
        "condition" if counts.within else "group": [counts.levels[index] for index in level],
    }
    for k, process in enumerate(PROCESSES):
        lower, upper = np.quantile(draws[..., k], [0.025, 0.975], axis=0)
        mean = draws[..., k].mean(axis=0)
        columns |= {process: mean, f"{process}_lower": lower, f"{process}_upper": upper}
    return pd.DataFrame(columns).set_index("participant")


def _mixture(
    analysis: ClassAnalysis, probabilities: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[Reweighted, np.ndarray]]:
    """Share the draws among the models, and pick each model's from the fit that serves it."""
    shares = rng.multinomial(AVERAGED_DRAWS, probabilities.ravel() / probabilities.sum())
    for prior, share in zip((p for row in analysis.priors for p in row), shares, strict=True):
        if share:
            model = analysis.draws(prior)
            yield model, model.pick(share, rng)
