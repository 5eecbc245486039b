"""A rough normal approximation to what the data say about each random effect.

The sampler uses it to rescale the effects (see `model.py`). It changes how fast the chains mix,
never the posterior, so it can afford to be rough.
"""

from dataclasses import dataclass

import numpy as np

from manymodels.detection.classes import ModelClass
from manymodels.detection.counts import Counts, linear_predictor
from manymodels.detection.hypotheses import PROCESSES

ROUNDS = 25


@dataclass(eq=False)
class _Block:
    """One family of effects (people, their differences, or items) and its current estimates."""

    unit: np.ndarray
    loading: np.ndarray
    effects: np.ndarray
    covariance: np.ndarray
    has_mean: bool = True

    def mean(self) -> np.ndarray:
        """The effects' population mean."""
        return self.effects.mean(axis=0) if self.has_mean else np.zeros(2)

    def update(self, slope: np.ndarray, residual: np.ndarray) -> np.ndarray:
        """Take half a Fisher-scoring step, and return the guide at the old estimates."""
        slope = slope * self.loading
        size = len(self.effects)
        terms = [slope[:, i] * slope[:, j] for i in (0, 1) for j in (0, 1)]
        terms += [slope[:, i] * residual for i in (0, 1)]
        sums = np.stack([np.bincount(self.unit, term, size) for term in terms], axis=1)
        precision = sums[:, :4].reshape(size, 2, 2)
        pull = sums[:, 4:] + np.matvec(precision, self.effects)

        prior_precision = np.linalg.inv(self.covariance)
        uncertainty = np.linalg.inv(precision + prior_precision)
        step = np.matvec(uncertainty, pull + prior_precision @ self.mean()) - self.effects
        self.effects = self.effects + np.clip(step / 2, -0.5, 0.5)
        spread = self.effects - self.mean()
        self.covariance = spread.T @ spread / size + uncertainty.mean(axis=0)
        return np.vstack([pull.T, sums[:, [0, 1, 3]].T])


def make_guides(model_class: ModelClass, counts: Counts) -> dict[str, np.ndarray]:
    """Approximate each effect pair's log likelihood by h·x − x'Lx/2.

    Returns, for "person" and if present "difference" and "item", an array with a column for each
    unit and the rows h0, h1, L00, L01, L11.
    """
    person, level, item, yes, total = (
        np.concatenate([getattr(counts.signal, name), getattr(counts.noise, name)])
        for name in ("person", "level", "item", "yes", "total")
    )
    is_signal = np.arange(len(yes)) < len(counts.signal.yes)
    people, start = len(counts.participants), np.eye(2) / 4
    blocks = {"person": _Block(person, np.ones(2), np.tile([1.0, 0.0], (people, 1)), start)}
    if counts.within:
        blocks["difference"] = _Block(person, 0.5 - level[:, None], np.zeros((people, 2)), start)
    if counts.items:
        loading = np.isin(PROCESSES, model_class.item_effects).astype(float)
        blocks["item"] = _Block(item, loading, np.zeros((len(counts.items), 2)), start, False)

    def yes_rate(parameters: np.ndarray) -> np.ndarray:
        return np.where(is_signal, *model_class.predict(*parameters.T))

    guides = {}
    for _ in range(ROUNDS):
        if counts.items:
            # Items and people take the same steps, but only people's mean is free to be nonzero.
            drift = blocks["item"].effects.mean(axis=0) * loading
            blocks["item"].effects -= drift
            blocks["person"].effects += drift
        effects = {name: block.effects for name, block in blocks.items()}
        parameters = linear_predictor(effects, person, 0.5 - level[:, None], item)
        rate = yes_rate(parameters)
        if not ((rate >= 0) & (rate <= 1)).all():
            raise ValueError(f"The rates of class {model_class.name!r} must lie between 0 and 1.")
        steps = [yes_rate(parameters + 1e-6 * axis) - rate for axis in np.eye(2)]
        slope = np.stack(steps, axis=1) / 1e-6
        error = np.sqrt((rate * (1 - rate) + 1e-6) / total)
        for name, block in blocks.items():
            guides[name] = block.update(slope / error[:, None], (yes / total - rate) / error)
    return guides
