"""From a row a person, with the conditions spread over columns, to a row an observation."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import product

import pandas as pd

from manymodels.core.errors import InputError
from manymodels.core.words import count_of, join_words, quote_all
from manymodels.tables.columns import find_column, fold, has_column, leave_note, listed
from manymodels.tables.screening.screen import Duplicates, Screen

type Names = str | Sequence[str]

# The parts of "rt_low_red", "RoundRed" or "A1".
PARTS = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+")


def to_long(
    data: pd.DataFrame,
    columns: Names | Mapping[str, Names],
    within: Names | Mapping[str, Sequence[object]],
    participant: str = "participant",
    duplicates: Duplicates = None,
) -> pd.DataFrame:
    """Turn a wide table into a long one, whose levels keep the order of the columns.

    Args:
        data: A row a person.
        columns: The columns of scores, or a pattern such as "rt_*". The long table calls them by
            the part that their names share, or else "score". A mapping such as
            {"rt": "rt_*", "errors": "err_*"} names one or more outcomes itself.
        within: The factors that the columns stand for. Their levels are the parts of the names
            that differ, in order. A mapping such as {"load": [3, 5], "delay": ["short", "long"]}
            gives the levels instead; the last factor then changes fastest along the columns.
        participant: The column of people. If there is none, the rows are numbered.
        duplicates: Whether to "drop" or "keep" rows that look like copies of earlier ones.

    Example:
        >>> wide = pd.DataFrame({"mood_pre": [3, 5], "mood_post": [4, 7]})
        >>> to_long(wide, "mood_*", "time").iloc[1].to_dict()
        {'participant': 1, 'time': 'post', 'mood': 4}
    """
    asked = columns if isinstance(columns, Mapping) else {"": columns}
    outcomes = {name: _find_columns(data, patterns) for name, patterns in asked.items()}
    scores = [name for names in outcomes.values() for name in names]
    screen = Screen(data, answers=scores, duplicates=duplicates)
    others = screen.data.drop(columns=scores)
    if not has_column(others, participant):
        others.insert(0, participant, others.index + 1)

    factors, blocks = listed(within), {}
    for outcome, names in outcomes.items():
        shared, cells = _read_names(names, within)
        blocks[outcome or shared or "score"] = screen.frame[names].set_axis(cells, axis=1)
    if any(set(block) != set(cells) for block in blocks.values()):
        raise InputError(f"The columns of {quote_all(list(blocks))} must have the same levels.")
    for name in [*factors, *blocks]:
        if has_column(others, name):
            raise InputError(f"The table has a column {name!r} already. Choose another name.")
    stacked = pd.concat({name: block.stack(factors) for name, block in blocks.items()}, axis=1)
    long = others.join(stacked.reset_index(factors)).reset_index(drop=True)
    for name in factors:
        long[name] = pd.Categorical(long[name], cells.unique(name))
    long.attrs = data.attrs | {"dropped": screen.notes}
    return leave_note(
        long,
        f"Reshaped {count_of(len(others), 'row')}, taking the columns {quote_all(scores, 12)} as "
        f"the levels of {join_words(factors)}.",
    )


def _find_columns(data: pd.DataFrame, patterns: Names) -> list[str]:
    found: list = []
    for pattern in listed(patterns):
        matches = [name for name in data if fnmatchcase(fold(name), fold(pattern))]
        found += matches if matches and "*" in pattern else [find_column(data, pattern).name]
    if len(found) < 2:
        raise InputError(f"A wide table has two or more columns of scores; got {found}.")
    return found


def _read_names(
    names: list[str], within: Names | Mapping[str, Sequence[object]]
) -> tuple[str, pd.MultiIndex]:
    """The part that all the names share, and each column's level of each factor."""
    factors, shared = listed(within), []
    parts = [re.split(r"[_.\s]+", str(name)) for name in names]
    if len(parts[0]) < len(factors):
        parts = [PARTS.findall(str(name)) for name in names]
    for end in (0, -1):
        while min(map(len, parts)) > len(factors) and len({each[end] for each in parts}) == 1:
            shared.append(parts[0][end])
            for each in parts:
                del each[end]
    if isinstance(within, Mapping):
        cells = list(product(*within.values()))
    else:
        cells = [("_".join(each),) if len(factors) == 1 else tuple(each) for each in parts]
    if len(set(cells)) != len(names) or any(len(cell) != len(factors) for cell in cells):
        example = {name: ["first", "second"] for name in factors or ["time"]}
        raise InputError(
            f"Cannot tell which level of {quote_all(factors)} each of {quote_all(names)} is. List "
            f"a column for each cell, and give the levels in that order, as in within={example}."
        )
    return "_".join(shared), pd.MultiIndex.from_tuples(cells, names=factors)
