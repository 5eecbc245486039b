"""The order in which a factor's levels are shown."""

import re
from collections.abc import Sequence

import pandas as pd

from manymodels.core.errors import InputError
from manymodels.core.words import quote_all
from manymodels.tables.columns import find_labels, sorted_values

USUAL_ORDERS = [
    "baseline before pre pretest during mid after post posttest fu fup followup",
    "none low small short easy young medium mid middle moderate high large long hard old",
]


def order_levels(column: pd.Series, stated: Sequence[object] | None = None) -> list[object]:
    """A column's levels as stated; or else as in its categories, a usual sequence, or sorted."""
    found = sorted_values(column)
    if stated is not None:
        levels = find_labels(column, stated)
        if len(levels) != len(found) or set(levels) != set(found):
            raise InputError(
                f"The order of {column.name!r} must list each of {quote_all(found, 20)} once. To "
                "leave a level out, filter the rows (keep_rows, or where= in a template)."
            )
        return levels
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return found
    words = {level: re.sub(r"[\W_]", "", str(level).lower()) for level in found}
    for sequence in map(str.split, USUAL_ORDERS):
        if set(words.values()) <= set(sequence):
            return sorted(found, key=lambda level: sequence.index(words[level]))
    # Padding the numbers puts "week 2" before "week 10".
    return sorted(found, key=lambda level: re.sub(r"\d+", lambda n: n[0].zfill(20), str(level)))
