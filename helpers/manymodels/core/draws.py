"""Independent posterior draws: as a table of summaries, and in ArviZ's format."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    import xarray as xr

# ArviZ's format. The alias is not evaluated, so naming it does not wait for xarray.
type DataTree = xr.DataTree

SUMMARIES = ["mean", "median", "sd", "lower", "upper"]


def tails(level: float) -> list[float]:
    """The probabilities at the ends of a central interval."""
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1; got {level}.")
    return [(1 - level) / 2, (1 + level) / 2]


def summarise_draws(
    draws: pd.DataFrame, level: float, weights: np.ndarray | None = None
) -> pd.DataFrame:
    """For each column, a row with its mean, median, SD and central interval."""
    values = draws.to_numpy(dtype=float) + 0.0  # Adding 0 turns −0 into 0.
    median, lower, upper = np.quantile(
        values, [0.5, *tails(level)], axis=0, weights=weights, method="inverted_cdf"
    )
    mean = np.average(values, 0, weights)
    sd = np.sqrt(np.average((values - mean) ** 2, 0, weights))
    return pd.DataFrame(np.transpose([mean, median, sd, lower, upper]), draws.columns, SUMMARIES)


def as_arviz(
    values: Mapping[str, np.ndarray],
    dims: Mapping[str, list[str]] | None = None,
    coords: Mapping[str, Any] | None = None,
    models: Sequence[str] | None = None,
    group: str = "posterior",
) -> DataTree:
    """One chain of draws. `dims` names any further axes, and `models` each draw's origin."""
    # Imported here because most analyses never ask for draws.
    import xarray as xr

    dataset = xr.Dataset(
        {
            name: (["chain", "draw", *(dims or {}).get(name, [])], each[None])
            for name, each in values.items()
        }
    )
    labels = {dim: list((coords or {}).get(str(dim), range(n))) for dim, n in dataset.sizes.items()}
    origin = {} if models is None else {"model": ("draw", np.array(models, dtype=object))}
    return xr.DataTree.from_dict({group: dataset.assign_coords(labels).assign_coords(origin)})
