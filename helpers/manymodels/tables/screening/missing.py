"""Values, such as 999, that stand for no value."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from manymodels.core.errors import InputError
from manymodels.core.words import join_words
from manymodels.tables.columns import label_key

# Codes for every column, or for each column by name. None means that nobody has said.
type Missing = Iterable[Any] | Mapping[str, Any] | float | None

USUAL_NUMBERS = re.compile(r"-?(9+(\.9+)?|9+[678]|9{3,}(\.25|0)|77+|88+|666+)|-[1-8]")
USUAL_LABELS = re.compile(r"na|n/a|#n/a|nan|null|missing|\.|\?|-9+|99+")


def as_codes(given: Any) -> list[Any]:
    """One code or several, as a list."""
    return [given] if np.isscalar(given) else list(given)


def all_codes(by_column: Mapping[Any, list[Any]]) -> list[Any]:
    """The codes of all columns, each once."""
    return list(dict.fromkeys(code for codes in by_column.values() for code in codes))


def remove_codes(column: pd.Series, codes: list[Any], labels: Mapping[float, str]) -> pd.Series:
    """A column with gaps in place of some codes. An SPSS label and its number go together."""
    keys = set(map(label_key, codes))
    twins = [each for pair in labels.items() if keys & set(map(label_key, pair)) for each in pair]
    if not codes or not (is_missing := _is_code(column, codes + twins)).any():
        return column
    column = column.mask(is_missing)
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return column
    # A column that was text only because of its codes, such as "none", becomes numbers.
    numbers = pd.to_numeric(column, errors="coerce")
    return numbers if numbers.count() == column.count() else column


def _is_code(column: pd.Series, codes: list[Any]) -> pd.Series:
    """Which values are among the codes, however either is typed: 999, "999" and 999.0 match."""
    numbers = pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").dropna().tolist()
    if column.dtype.kind in "iuf":
        return column.isin(np.array(numbers, np.float32) if column.dtype == np.float32 else numbers)
    keys = {label_key(code) for code in [*codes, *numbers]}
    return column.isin([value for value in column.dropna().unique() if label_key(value) in keys])


def find_codes(column: pd.Series) -> list[Any]:
    """The values of a column that look like codes for "missing"."""
    if column.dtype.kind in "iuf":
        return _find_numbers(column.to_numpy(dtype=float, na_value=np.nan))
    labels = pd.Series(column.dropna().unique().tolist(), dtype=object)
    numbers = pd.to_numeric(labels, errors="coerce")
    if numbers.notna().all():
        return _find_numbers(pd.to_numeric(column.astype(object)).to_numpy(dtype=float))
    return [label for label in labels if USUAL_LABELS.fullmatch(label_key(label))]


def check_codes(frame: pd.DataFrame, doubted: list[Any], stated: dict[Any, list[Any]]) -> None:
    """Ask about any codes that the `doubted` columns still hold, besides those `stated`."""
    found = {name: codes for name in doubted if (codes := find_codes(frame[name]))}
    if not found:
        return
    stated = {name: codes for name, codes in stated.items() if codes}
    new = all_codes(found)
    places = [
        f"{name!r} has {join_words([repr(code) for code in each])}"
        for name, each in list(found.items())[:4]
    ]
    if len(found) > 4:
        places.append(f"so on, in {len(found)} columns")
    # One list would also remove a 99 from a column in which it is an ordinary score.
    is_real_elsewhere = any(
        _is_code(frame[name], [code for code in new if code not in found.get(name, [])]).any()
        for name in frame
    )
    if_missing: object = all_codes(stated) + new
    if is_real_elsewhere:
        if_missing = stated | {name: stated.get(name, []) + each for name, each in found.items()}
    if_real = {name: [] for name in found} | stated if stated else []
    raise InputError(
        f"Column {join_words(places)}, unlike the other values and like a code for a missing "
        f"value. If so, say missing={if_missing}. If the values are real, say missing={if_real}."
    )


def _find_numbers(column: np.ndarray) -> list[Any]:
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if len(values) and values[0] == -values[-1] and values[-1] < 9:
        return []  # A scale from -3 to 3, or a contrast of -1 and 1.
    # Beyond the ordinary values there is room for only a few codes at each end.
    ends = [at for at in range(len(values)) if at < 12 or at >= len(values) - 12]
    ordinary = np.delete(np.arange(len(values)), [at for at in ends if _is_usual(values[at])])
    if not len(ordinary):
        return []
    first, last = ordinary[0], ordinary[-1]
    # The range grows to take in each value that follows on from it, the nearest first.
    while first > 0 and values[first] - values[first - 1] == 1:
        first -= 1
    while last + 1 < len(values) and not _stands_apart(values, counts, first, last, last + 1):
        last += 1
    while first > 0 and not _stands_apart(values, counts, first, last, first - 1):
        first -= 1
    found = [*values[:first], *_spikes(values[first : last + 1], counts[first : last + 1])]
    return [int(x) if x.is_integer() else round(float(x), 4) for x in [*found, *values[last + 1 :]]]


def _is_usual(value: float) -> bool:
    return bool(USUAL_NUMBERS.fullmatch(f"{value:.7g}"))


def _stands_apart(values: np.ndarray, counts: np.ndarray, first: int, last: int, at: int) -> bool:
    """Whether one value is too far from those between `first` and `last` to be one of them."""
    rest, size = values[first : last + 1], counts[first : last + 1].sum()
    value, edge = values[at], last if at > last else first
    gap, span = abs(value - values[edge]), rest[-1] - rest[0]
    if len(rest) == 1:
        return abs(value) >= 9 and gap > 5 * abs(rest[0]) and size > 2
    step = np.diff(rest).min()
    if gap <= step * 1.001:
        return False
    if value < 0 <= rest[0] and size >= 8:
        lower_quartile = rest[np.searchsorted(counts[first : last + 1].cumsum(), size / 4)]
        # Changes that are mostly gains come close to 0, and now and then fall below it.
        is_clear_of_zero = rest[0] >= 5 * step or counts[at] >= 3
        if value <= -77 or (is_clear_of_zero and gap > max(2 * step, lower_quartile - rest[0])):
            return True
    # A few values say little about how far the next may be.
    is_far = gap > span * max(1, 25 / size)
    is_pile = counts[at] >= 2 and size >= 20 and gap > span / 2
    # Counts thin out towards their end and can skip a value. A rating scale stops short.
    is_scale = step == 1 and span == len(rest) - 1 <= 7 and size >= 20
    is_off_a_scale = is_scale and counts[edge] >= max(3, size / 50 if gap > 2 else size / 12)
    return bool(is_far or is_pile or is_off_a_scale)


def _spikes(values: np.ndarray, counts: np.ndarray) -> list[float]:
    """Codes hidden among real values, as 999 can be among times, show by how often they occur."""
    spikes = []
    for at in np.flatnonzero((counts >= 5) & (np.abs(values) >= 777)).tolist():
        neighbours = np.delete(counts[max(at - 10, 0) : at + 11], min(at, 10))
        if _is_usual(values[at]) and len(neighbours) >= 10 and counts[at] > 4 * neighbours.max():
            spikes.append(values[at])
    return spikes
