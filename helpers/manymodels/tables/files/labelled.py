"""The files of SPSS and R, whose columns have types and labels already."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from manymodels.core.errors import InputError
from manymodels.core.words import quote_all
from manymodels.tables.files.grids import check_size, choose_table
from manymodels.tables.files.values import left_out


@dataclass
class Contents:
    """What a file or folder holds, before its columns have types. SPSS alone gives labels."""

    cells: pd.DataFrame
    notes: list[str]
    delimiter: str = ""
    labels: dict[str, dict] = field(default_factory=dict)
    measures: dict[str, str] = field(default_factory=dict)


def read_spss(file: Path) -> Contents:
    """The table, with gaps for the values that the file declares missing."""
    try:
        about = pyreadstat.read_sav(file, metadataonly=True)[1]
        check_size(about.number_rows or 0, len(about.column_names))
        table, about = pyreadstat.read_sav(file, user_missing=True)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"It cannot be opened as an SPSS file ({error}).") from None
    before = table.count()
    declared: Mapping[str, list] = about.missing_ranges
    for name, spans in declared.items():
        for span in spans:
            table[name] = table[name].mask(table[name].between(span["lo"], span["hi"]))
    lost = before - table.count()
    detail = f"of {quote_all(lost.index[lost > 0].tolist())} that the file declares missing"
    notes = [left_out(lost.sum(), "value", detail)] if lost.any() else []
    return Contents(table, notes, "", about.variable_value_labels, dict(about.variable_measure))


def read_r(file: Path, name: str | None) -> Contents:
    """The data frame in an .rds file, or one of those in a workspace."""
    import rdata  # Imported here because it is slow to import.

    classes = dict(rdata.conversion.DEFAULT_CLASS_MAP) | R_CLASSES
    try:
        # It warns of every class that it does not know, such as a tibble.
        with warnings.catch_warnings(action="ignore"):
            frames = _find_frames(rdata.parser.parse_file(file).object, file.stem)
            chosen = frames[choose_table(list(frames), name, "data frame")]
            table = rdata.conversion.convert(chosen, classes, default_encoding="utf-8")
    except InputError:
        raise
    except Exception as error:  # A damaged file can fail in any way.
        raise InputError(f"It cannot be opened as a file of R's ({error!r}).") from None
    if table.empty:
        raise InputError("It has no rows of data.")
    check_size(*table.shape)
    return Contents(table, [])


def _entries(pairs: Any) -> Iterator[tuple[str, Any]]:
    """The names and values in one of R's linked lists."""
    while pairs is not None and pairs.info.type.name == "LIST":
        symbol = pairs.tag.referenced_object or pairs.tag
        value, pairs = pairs.value
        yield symbol.value.value.decode(), value


def _find_frames(stored: Any, name: str) -> dict[str, Any]:
    """The data frames, unconverted. A workspace also holds functions and models, which can't be."""
    objects = dict(_entries(stored)) or {name: stored}
    frames = {
        x: each for x, each in objects.items() if "row.names" in dict(_entries(each.attributes))
    }
    if not frames:
        raise InputError("It holds no data frame. In R, save the result of as.data.frame().")
    return frames


def _as_frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> pd.DataFrame:
    """Plain columns, in which a factor keeps the order of its levels. Lists become text."""
    names = attributes["row.names"]
    is_named = names.dtype.kind == "U" and not np.char.isdigit(names).all()
    table: dict[str, Any] = {"row name": names.tolist()} if is_named else {}
    for name, values in columns.items():
        if isinstance(values, list):
            values = [", ".join(map(str, np.ravel(each))) for each in values]
        elif np.ndim(values) == 2:  # As scale() leaves it.
            values = np.squeeze(np.asarray(values), axis=1)
        column = pd.Series(values)
        if isinstance(column.dtype, pd.CategoricalDtype):
            table[str(name)] = column.cat.rename_categories(str)
        else:
            table[str(name)] = column.to_numpy(object, na_value=np.nan).tolist()
    return pd.DataFrame(table)


R_CLASSES: dict[Any, Any] = {
    "data.frame": _as_frame,
    "Date": lambda days, _: pd.to_datetime(days, unit="D"),
    "POSIXct": lambda seconds, _: pd.to_datetime(seconds, unit="s"),
}
