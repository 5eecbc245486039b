"""Finding and tidying the columns of a user's data frame, the same way in every analysis."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import compress
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from manymodels.core.errors import InputError
from manymodels.core.words import format_label, quote_all


def fold(text: object) -> str:
    """Text without the differences that a reader would overlook: case, spacing, composition."""
    return " ".join(normalize("NFKC", str(text)).casefold().replace("_", " ").split())


def label_key(label: object) -> str:
    """A label folded so that 2, 2.0 and "2" match, as do "Old" and "old"."""
    return fold(label).removesuffix(".0")


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the near matches to a name, or else all that there are."""
    by_fold = {fold(each): each for each in known}
    near = [by_fold[each] for each in get_close_matches(fold(name), by_fold)]
    choices = quote_all(near or list(by_fold.values()), 20)
    return f"Did you mean {choices}?" if near else f"The choices are {choices}."


def listed(names: str | Iterable[str] | None) -> list[str]:
    """One name or several, as a list."""
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(names)


def check_frame(data: object) -> None:
    """Insist on a data frame."""
    if not isinstance(data, pd.DataFrame):
        raise TypeError(f"data must be a pandas DataFrame; got {type(data).__name__}.")


def has_column(data: pd.DataFrame, name: object) -> bool:
    """Whether `find_column` has any candidate."""
    return fold(name) in map(fold, data.columns)


def find_name(data: pd.DataFrame, name: object) -> Any:
    """A column's name as the table spells it, up to case and spacing. An index level serves too."""
    check_frame(data)
    matches = [each for each in data.columns if each == name]
    matches = matches or [each for each in data.columns if fold(each) == fold(name)]
    if len(matches) > 1:
        raise InputError(f"Column {name!r} occurs twice in the data.")
    if matches:
        return matches[0]
    if name is not None and name in data.index.names:
        return name
    raise InputError(f"The data have no column {name!r}. {suggest(name, data.columns)}")


def find_column(data: pd.DataFrame, name: Any) -> pd.Series:
    """That column, with its rows numbered from 0, its text stripped, and blank text missing."""
    name = find_name(data, name)
    source = data if name in data.columns else data.index.to_frame()
    column = source[name].reset_index(drop=True)
    if column.dtype.kind != "O":
        return column
    tidy = {x: (x.strip() or None) if isinstance(x, str) else x for x in column.unique()}
    cleaned = column.astype(object).map(tidy)
    if isinstance(column.dtype, pd.CategoricalDtype):
        order = pd.Index([tidy.get(each) for each in column.cat.categories]).dropna().unique()
        return cleaned.astype(pd.CategoricalDtype(order))
    return cleaned


def sorted_values(column: pd.Series) -> list[Any]:
    """Each value of a column once, sorted or in the order of its categories."""
    return pd.factorize(column, sort=True)[1].tolist()


def check_spelling(column: pd.Series, advice: str = "Spell each one way.") -> None:
    """Refuse labels that are probably one label typed in two ways."""
    labels = pd.Series(column.dropna().unique())
    if alike := labels[labels.map(label_key).duplicated(keep=False)].tolist():
        raise InputError(
            f"Column {column.name!r} has labels that differ only in case or spacing: "
            f"{quote_all(sorted(alike, key=label_key))}. {advice}"
        )


def find_labels(column: pd.Series, wanted: Iterable[object]) -> list[object]:
    """The values of a column that some labels mean, however those were typed."""
    found, labels = sorted_values(column), []
    for label in wanted:
        # Typed as text, a number has many spellings: ".3" and "0.30" are both 0.3.
        is_numeric = column.dtype.kind in "iuf"
        key = label_key(pd.to_numeric(str(label), errors="coerce") if is_numeric else label)
        matches = [each for each in found if label_key(each) == key]
        if not matches:
            raise InputError(f"Column {column.name!r} has no {label!r}. {suggest(label, found)}")
        if len(matches) > 1:
            check_spelling(column)
        labels.append(matches[0])
    return labels


def choose_two(column: pd.Series, levels: Sequence[object] | None) -> list[object]:
    """The two labels of a column to compare: those asked for, or else its only two, sorted."""
    check_spelling(column)
    name, found = column.name, sorted_values(column)
    if levels is not None:
        if isinstance(levels, str) or len(set(map(label_key, levels))) != 2 or len(levels) != 2:
            raise InputError(f"levels must list two different values of {name!r}; got {levels!r}.")
        return find_labels(column, levels)
    if len(found) != 2:
        advice = " Pick two with levels=[first, second]." if len(found) > 2 else ""
        raise InputError(
            f"Two levels are compared, but {name!r} has {len(found)}: {quote_all(found)}.{advice}"
        )
    return found


def leave_note(data: pd.DataFrame, note: str) -> pd.DataFrame:
    """A table that makes any analysis of it report what was done to its rows."""
    noted = data.copy(deep=False)
    noted.attrs["dropped"] = [*data.attrs.get("dropped", []), note]
    return noted


def split_rows(data: pd.DataFrame, by: str | None) -> dict[object, pd.DataFrame]:
    """The rows for each value of a column, up to 20 values; or, for None, all rows under None."""
    if by is None:
        return {None: data}
    check_spelling(labels := find_column(data, by))
    if labels.hasnans or labels.nunique() > 20:
        raise InputError(
            f"To split by {by!r} it needs up to 20 values and no gaps; it has "
            f"{labels.nunique():,} values and {labels.isna().sum():,} gaps."
        )
    return {
        label: leave_note(rows, f"Used the {len(rows):,} rows with {by} = {format_label(label)}.")
        for label, rows in data.groupby(labels.to_numpy())
    }


def labels_to_codes(column: pd.Series, labels: Mapping[float, str] | None = None) -> pd.Series:
    """The numbers behind a column's SPSS labels: those given, or any that it was read with."""
    labels = labels or column.attrs.get("value_labels", {}).get(column.name, {})
    codes = {label.strip(): code for code, label in labels.items()}
    if column.dtype.kind != "O" or not codes or not column.dropna().isin(codes).all():
        return column
    return column.astype(object).map(codes)


def codes_to_labels(column: pd.Series, labels: Mapping[float, str]) -> pd.Series:
    """A column with its SPSS labels, if it has any, in place of its codes."""
    return column.map(labels) if labels and column.dtype.kind in "iuf" else column


def as_numbers(column: pd.Series) -> pd.Series:
    """A column as floats. Gaps stay; anything else that is not a finite number is refused."""
    if column.dtype.kind in "mM":
        raise InputError(f"Column {column.name!r} holds dates or times. Turn them into numbers.")
    numbers = pd.to_numeric(labels_to_codes(column), errors="coerce").astype(float)
    if (bad := column.notna() & ~np.isfinite(numbers)).any():
        words = column[bad].unique().tolist()
        raise InputError(
            f"Column {column.name!r} must hold numbers, but it has {quote_all(words, 3)}, first "
            f"in data row {bad.argmax() + 1}.{offer_as_missing(words)}"
        )
    return numbers


def offer_as_missing(words: list[object]) -> str:
    """Advice on words among numbers. Text such as "(0.14)" or "<5" is a value, and gets none."""
    if len(words) > 3 or any(map(str.isdigit, "".join(map(str, words)))):
        return ""
    return f" If that stands for no value, say missing={words}."


def standardise(column: pd.Series) -> tuple[float, float]:
    """The mean and (population) SD of a column of numbers, which must vary."""
    # Dividing first keeps the squares of huge or tiny values within a float.
    unit = column.abs().max() or 1.0
    spread = (column / unit).std(ddof=0)
    if not spread > 1e-14:
        raise InputError(f"Column {column.name!r} is constant, so it can tell us nothing.")
    return float((column / unit).mean() * unit), float(spread * unit)


def find_dependence(products: np.ndarray, names: Sequence[str], slack: float = 1e-10) -> list[str]:
    """From centred cross-products: the first column that earlier ones determine, then those.

    `slack` is the share of a column's variance that may be left over.
    """
    spread = np.sqrt(np.diag(products))
    if (flat := spread <= 1e-9 * spread.max(initial=0)).any():
        return [names[int(flat.argmax())]]
    correlation = products / np.outer(spread, spread)
    left = correlation.copy()
    for at in range(len(left)):
        if left[at, at] < slack:
            weights = np.linalg.solve(correlation[:at, :at], correlation[:at, at])
            others = compress(names, np.abs(weights) > slack**0.5)
            return list(dict.fromkeys([names[at], *others]))
        left[at:, at:] -= np.outer(left[at:, at], left[at, at:] / left[at, at])
    return []
