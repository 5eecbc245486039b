"""From a grid of cells to a table: finding its header and naming its columns."""

import re

import pandas as pd

from manymodels.core.errors import InputError
from manymodels.core.words import quote_all
from manymodels.tables.columns import fold
from manymodels.tables.files.values import as_text, is_number, left_out

ROWS_SEARCHED = 50
UNITS = re.compile(r"""\(.*\)|\[(?![\d.]+\]|').+\]|:?-*:?""")
EPRIME_TYPES = ["STRING", "INTEGER", "FLOAT"]


def split_header(
    cells: pd.DataFrame, header: int | None, notes: list[str]
) -> tuple[pd.Series, pd.DataFrame]:
    """The column names, and the rows under them without blank rows or further headings."""
    filled = cells != ""
    cells, filled = (each.loc[filled.any(axis=1), filled.any()] for each in (cells, filled))
    if len(cells) < 2:
        raise InputError("It has no rows of data.")
    header = _find_header(cells.head(ROWS_SEARCHED), filled) if header is None else header
    if header not in cells.index[:-1]:
        raise InputError(f"Row {header} is empty, or the last. Name another with header=.")
    if header > cells.index[0]:
        notes.append(f"The column names are in row {header}.")
    names, body = cells.iloc[int(cells.index.searchsorted(header))], cells[cells.index > header]
    headings = sorted({*body.index[(body == names).all(axis=1)], *_subheadings(body)})
    return names, drop_rows(body, headings, "of questions, units or repeated names", notes)


def drop_rows(body: pd.DataFrame, rows: list[int], what: str, notes: list[str]) -> pd.DataFrame:
    """Leave rows out, and say so."""
    if not rows:
        return body
    numbers = quote_all(rows).replace("'", "")
    notes.append(left_out(len(rows), "row", f"{what} (row {numbers})"))
    return body.drop(index=rows)


def name_columns(body: pd.DataFrame, names: pd.Series, notes: list[str]) -> pd.DataFrame:
    """The rows under their names, without unnamed columns that are empty or number the rows."""
    if body.empty:
        raise InputError("It has no rows of data.")
    body = body.drop(columns=[at for at in names.index[names == ""] if (body[at] == "").all()])
    labels = [" ".join(as_text(name).split()) for name in names[body.columns]]
    if not labels[-1]:
        number = body.index[body.iloc[:, -1] != ""][0]
        raise InputError(
            f"Row {number} has a value, {body.iloc[:, -1][number]!r}, beyond the last column name. "
            "Name every column, or put quotation marks round any text that holds the delimiter."
        )
    body = body.set_axis([name or f"column {at}" for at, name in enumerate(labels, 1)], axis=1)
    first = body.iloc[:, 0]
    if not labels[0] and first.is_unique and all(as_text(cell).isdigit() for cell in first):
        notes.append(left_out(1, "unnamed column", "of row numbers"))
        return body.iloc[:, 1:]
    return body


def _subheadings(body: pd.DataFrame) -> list[int]:
    """A row of units, or the one or two rows that Qualtrics puts under the names."""
    first, last = body.iloc[0], body.head(2).iloc[-1]
    if "ImportId" in str(last.iloc[0]):
        return body.index[:2].tolist()
    are_questions = first.map(fold).isin(["responseid", "response id"]).any()
    are_units = all(UNITS.fullmatch(str(cell)) for cell in first)
    return [body.index[0]] if are_questions or are_units else []


def _find_header(top: pd.DataFrame, filled: pd.DataFrame) -> int:
    """The first full row before the data begin, or the first after a blank line there."""
    usual = filled.columns[filled.tail(1000).mean() > 0.5]
    # The first column may be unnamed row labels.
    full = filled.loc[top.index, usual[1:] if len(usual) > 1 else usual].all(axis=1)

    def recurring(number: int) -> float:
        row = top[usual].T[number]
        same = top.loc[number + 1 :, usual] == row
        return 0 if same.all(axis=1).any() else (same.any() & (row != "")).mean()

    # One name may well be a value too, as "color" is in a column of that name.
    data = (
        n for n in top.index[full] if any(map(is_number, top.loc[n, usual])) or recurring(n) > 0.5
    )
    first_data = next(data, top.index[-1])
    above = top.index[top.index < first_data]
    if len(candidates := above[full[above]]):
        after_blank = [n for n in candidates if n - 1 not in top.index and not recurring(n)]
        has_numbers = any(map(is_number, top.loc[first_data]))
        header = after_blank[-1] if after_blank and has_numbers else candidates[0]
        # E-DataAid puts three rows that describe the columns above their names.
        return header + 3 if top.T[header].isin(EPRIME_TYPES).mean() > 0.5 else header
    if len(above) and filled.loc[above[-1]].sum() > 1:
        return above[-1]
    names = quote_all(top.loc[first_data].tolist(), 4)
    raise InputError(
        f"Row {first_data} ({names}) looks like data, and no row of column names comes before it. "
        f"Add one, or say which row has the names, as in header={first_data}."
    )
