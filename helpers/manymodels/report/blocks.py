"""The pieces of a report, which the web page and the Word file both lay out."""

import re
from dataclasses import dataclass, field

import pandas as pd

from manymodels.core.exhibits import Table
from manymodels.core.words import count_of, format_label

MOST_COLUMNS = 60
# APA style puts statistics in italics.
STATISTIC = re.compile(r"\b(SD|[dnprt])(z?)(?= [=<>] |\(\d)|^(M|SD|n)$")
# No XML file can hold these.
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(eq=False)
class Block:
    """One piece: a paragraph of some kind, or a table or figure with its label."""

    kind: str  # "heading", "alert", "finding", "text", "note", "reference", "table" or "figure"
    text: str  # Of a table or figure, the title
    label: str = ""  # Such as "Table 2"
    note: str = ""
    rows: list[list[str]] = field(default_factory=list)  # The headings first
    images: dict[str, bytes] = field(default_factory=dict)  # By suffix


def styled(text: str, is_reference: bool = False) -> list[tuple[str, str]]:
    """Text as runs, each with its style: "", "i" for italics or "sub" for a subscript."""
    pieces = (re.compile(r"\*(.+?)\*") if is_reference else STATISTIC).split(CONTROL.sub("", text))
    styles = ["", "i"] if is_reference else ["", "i", "sub", "i"]
    return [(piece, styles[at % len(styles)]) for at, piece in enumerate(pieces) if piece]


def tabulate_columns(data: pd.DataFrame) -> Table:
    """Each column's type, gaps and values."""
    rows = []
    for _, column in data.iloc[:, :MOST_COLUMNS].items():
        is_number, values = column.dtype.kind in "iuf", column.dropna().unique()
        shown = ", ".join(format_label(value)[:60] for value in values[:5])
        if len(values) > 5:
            shown = f"{column.min():g} to {column.max():g}" if is_number else f"{shown}, …"
        kind = "numbers" if is_number else "text"
        rows.append([kind, f"{column.isna().sum():,}", f"{len(values):,}", shown])
    names = data.columns[:MOST_COLUMNS].rename("Column")
    size = f"{count_of(len(data), 'row')} and {count_of(data.shape[1], 'column')}"
    if data.shape[1] > MOST_COLUMNS:
        size += f", of which the first {MOST_COLUMNS} are shown"
    cells = pd.DataFrame(rows, names, ["Type", "Gaps", "Distinct", "Values"])
    return Table("columns", cells, size=size)
