"""From a text file or a workbook to a grid of stripped cells, "" where blank, with rows from 1."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
from bs4.dammit import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from manymodels.core.errors import InputError
from manymodels.core.words import quote_all
from manymodels.tables.columns import fold, suggest
from manymodels.tables.files.values import is_number, map_cells

MOST_BYTES = 500_000_000
MOST_WORKBOOK_BYTES = 100_000_000
MOST_CELLS = 50_000_000
# Invisible marks, no-break spaces and full-width digits, as pasted from elsewhere.
TYPED = str.maketrans("\u00a0０１２３４５６７８９．", " 0123456789.", "\ufeff\u200b")


def read_text(path: Path, encoding: str | None) -> tuple[pd.DataFrame, str]:
    """The cells of a text file, and the delimiter that gives the most regular table."""
    raw = path.read_bytes()
    try:
        if encoding:
            text = raw.decode(encoding)
        else:
            text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    except (UnicodeError, LookupError) as error:
        raise InputError(f"It is not in {encoding!r} ({error}). Change encoding=.") from None
    text = text.removeprefix("\ufeff")
    if "\0" in text:
        raise InputError("It is not a text table. Save it as CSV, or with its proper suffix.")
    if text.startswith("*** Header Start ***"):
        raise InputError("It is a raw E-Prime log. Export it as text from E-DataAid.")
    csv.field_size_limit(MOST_BYTES)
    start = text[:500_000]
    delimiter = _find_delimiter(start, path.suffix.lower() in (".txt", ".dat"))
    lines = max(text.count("\n"), text.count("\r"))
    check_size(lines, max(map(len, islice(_rows(start, delimiter), 500)), default=0))
    rows = _split(text, delimiter)
    # Without R's quotation marks or tabs, the extra cell could come from a stray comma.
    if (text.startswith('"') or delimiter in "\t ") and _has_row_names(rows):
        rows[0].insert(0, "")
    return _tidy(rows), delimiter


def read_sheet(path: Path, sheet: str | None) -> pd.DataFrame:
    """The named sheet of a workbook, or else the only visible one that holds a table."""
    if path.stat().st_size > MOST_WORKBOOK_BYTES:
        raise InputError("The limit for a workbook is 100 MB. Save it as CSV.")
    try:
        book = CalamineWorkbook.from_path(path)
    except CalamineError as error:
        raise InputError(f"It cannot be opened as a workbook ({error}).") from None
    with book:
        visible = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
        names = visible if sheet is None else [choose_table(book.sheet_names, sheet, "sheet")]
        can_merge = path.suffix.lower() not in (".ods", ".xlsb")
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=can_merge) for name in names}
        names.sort(key=lambda name: -sheets[name].height)
        tables = [name for name in names if min(sheets[name].height, sheets[name].width) > 1]
        chosen = sheets[choose_table(tables or names[:1], None, "sheet")]
        check_size(chosen.total_height, chosen.total_width)
        found_rows = chosen.to_python(skip_empty_area=False, preserve_errors=True)
        rows = [[x.value if isinstance(x, CellError) else x for x in row] for row in found_rows]
        # A label merged down several rows belongs to them all.
        merged = chosen.merged_cell_ranges if can_merge else None
        for (top, column), (bottom, _) in merged or []:
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
    return _tidy(rows)


def choose_table(names: list[str], wanted: str | None, kind: str) -> str:
    """The sheet or data frame that was asked for, or else the only one."""
    matches = [name for name in names if wanted is None or fold(name) == fold(wanted)]
    if not matches:
        raise InputError(f"It has no {kind} {wanted!r}. {suggest(wanted, names)}")
    if len(matches) > 1:
        raise InputError(f"Several {kind}s hold tables: {quote_all(names)}. Pick one with sheet=.")
    return matches[0]


def _find_delimiter(text: str, may_be_spaces: bool) -> str:
    def regularity(delimiter: str) -> float:
        widths = Counter(len(row) for row in islice(_rows(text, delimiter), 500) if row)
        return max((n / widths.total() for width, n in widths.items() if width > 1), default=0)

    first, *rest = [line.strip() for line in text.splitlines()[:500] if line.strip()] or [""]
    if re.match(r'"[^"]*" "', first):
        return " "
    # In a single column of numbers, a comma in the name or in the values divides nothing.
    if all(map(is_number, rest)) and ("," not in first or "," not in "".join(rest)):
        return "\t" if "\t" in first or ";" not in first else ";"
    delimiter = max("\t;|,", key=regularity)
    return " " if may_be_spaces and not regularity(delimiter) else delimiter


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline=None)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _split(text: str, delimiter: str) -> list[list[str]]:
    """Valid CSV is always read, and a stray quotation mark is forgiven if it swallows no row."""
    try:
        return list(_rows(text, delimiter, strict=True))
    except csv.Error:
        rows = list(_rows(text, delimiter))
    for number, row in enumerate(rows, start=1):
        if "\n" in "".join(row):
            raise InputError(f"A quotation mark in row {number} is not closed, or one below it.")
    return rows


def _has_row_names(rows: list[list[str]]) -> bool:
    """Whether, as from R's write.table, each row starts with a name that has no heading."""
    body = [row for row in rows[1:] if row]
    if not body or any(len(row) != len(rows[0]) + 1 for row in body):
        return False
    # Under a title, the next row would hold names and no number.
    is_data = any(map(is_number, body[0]))
    return is_data and any(row[-1] for row in body) and len({row[0] for row in body}) == len(body)


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that is too large to hold."""
    if rows * columns > MOST_CELLS:
        raise InputError(f"It has {rows:,} × {columns:,} cells; the limit is {MOST_CELLS:,}.")


def _tidy(rows: list[list]) -> pd.DataFrame:
    width = max(map(len, rows), default=0)
    check_size(len(rows), width)
    rows = [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]
    cells = map_cells(np.array(rows, object).reshape(len(rows), width), _tidy_cell)
    return pd.DataFrame(cells, range(1, len(rows) + 1), dtype=object)


def _tidy_cell(cell: object) -> object:
    if isinstance(cell, str):
        return (cell if cell.isascii() else normalize("NFC", cell).translate(TYPED)).strip()
    return cell
