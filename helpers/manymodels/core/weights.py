"""Weights that a user gives to named things: model priors and pooling weights."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from manymodels.core.words import quote_all

type Weights = Mapping[str, float] | Sequence[float] | pd.Series | np.ndarray | None


def normalise(weights: Weights, names: Sequence[str], what: str) -> np.ndarray:
    """Return a weight for each name, summing to 1. None means equal weights."""
    if weights is None:
        return np.full(len(names), 1 / len(names))
    if isinstance(weights, Mapping | pd.Series):
        weights = in_order(dict(weights), names, what)
    values = np.asarray(weights, dtype=float)
    if values.shape != (len(names),):
        raise ValueError(f"{what} needs {len(names)} numbers, for {quote_all(names)}.")
    if not (np.isfinite(values).all() and (values >= 0).all() and values.any()):
        raise ValueError(f"{what} must be finite, not negative and not all zero; got {values}.")
    return values / values.sum()


def in_order[T](by_name: Mapping[str, T], names: Sequence[str], what: str) -> list[T]:
    """The entry for each name. There must be no others."""
    if set(by_name) != set(names):
        raise ValueError(
            f"{what} must have an entry for each of {quote_all(names)}; "
            f"it has {quote_all(list(by_name))}."
        )
    return [by_name[name] for name in names]
