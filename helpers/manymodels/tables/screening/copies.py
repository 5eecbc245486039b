"""Rows that are in a table twice by mistake, as against rows that happen to be alike."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from manymodels.tables.screening.names import is_named

# Fewer different rows than this can all occur twice, or in the same order again, by chance.
FEWEST_ROWS = 10


def find_copies(
    data: pd.DataFrame, identifiers: Sequence[object], design: Sequence[object]
) -> np.ndarray:
    """Whether each row seems to be a copy of an earlier one. Every column counts.

    `identifiers` are known to name people, items or studies, and `design` groups and conditions.
    """
    # Rows may have been numbered after they were copied.
    data = data.loc[:, [not counts_the_rows(column) for _, column in data.items()]]
    kinds = _kinds(data)
    is_filled = data.notna().any(axis=1).to_numpy()
    counts = np.bincount(kinds[is_filled], minlength=kinds.max(initial=0) + 1)
    if counts.max() < 2:
        return np.zeros(len(data), dtype=bool)
    earlier = pd.Series(kinds).groupby(kinds).cumcount().to_numpy()
    is_repeat = (earlier > 0) & is_filled

    # The whole table is there several times. Rows that are alike within one copy stay.
    times = np.gcd.reduce(counts)
    if times > 1 and np.count_nonzero(counts) >= FEWEST_ROWS:
        return (earlier >= counts[kinds] // times) & is_filled
    if _is_keyed(data[~is_repeat & is_filled], identifiers, design):
        return is_repeat
    return _replayed(kinds, is_repeat)


def counts_the_rows(column: pd.Series) -> bool:
    """Whether a column goes up by 1 from each row to the next."""
    if column.dtype.kind not in "iuf" or len(column) < FEWEST_ROWS:
        return False
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return bool(np.isfinite(values).all() and (np.diff(values) == 1).all())


def _kinds(data: pd.DataFrame) -> np.ndarray:
    """A number for each row, which identical rows share."""
    kinds = np.zeros(len(data), dtype=np.int64)
    for _, column in data.items():
        # A cell may hold a list, which can only be compared as text.
        codes, values = pd.factorize(column.astype(str) if column.dtype == object else column)
        kinds, distinct = pd.factorize(kinds * (len(values) + 1) + codes + 1)
        if len(distinct) == len(data):
            break
    return kinds


def _is_keyed(
    distinct: pd.DataFrame, identifiers: Sequence[object], design: Sequence[object]
) -> bool:
    """Whether, repeats aside, there is one row for each person or study, cell and occasion."""
    names = distinct.columns
    is_unit = np.array([is_named("person", name) or name in identifiers for name in names])
    is_occasion = np.array([is_named("occasion", name) for name in names])
    is_key = is_unit | is_occasion | names.isin(design)
    if not is_unit.any() or is_key.all() or len(distinct) < 3:
        return False
    return bool(_kinds(distinct.loc[:, is_key]).max() + 1 == len(distinct))


def _replayed(kinds: np.ndarray, is_repeat: np.ndarray) -> np.ndarray:
    """Stretches of measurements that repeat an earlier stretch, row for row."""
    follows = is_repeat & np.append(False, is_repeat[:-1] & (np.diff(kinds) == 1))
    lengths = np.diff(np.flatnonzero(~follows), append=len(kinds))
    copies = np.repeat(lengths >= FEWEST_ROWS, lengths)
    # Where most rows are alike, as yes/no trials are, so are many stretches.
    is_chance = is_repeat.mean() > 0.5 or is_repeat[~copies].mean() >= 0.1
    return np.zeros_like(copies) if is_chance else copies
