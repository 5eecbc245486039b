"""The files of SPSS and R, whose columns have types and labels already."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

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

    try:
        # It warns of every class that it does not know, such as a tibble.
        with warnings.catch_warnings(action="ignore"):
            stored = rdata.conversion.convert(
                rdata.parser.parse_file(file), default_encoding="utf8"
            )
    except Exception as error:  # A damaged file can fail in any way.
        raise InputError(f"It cannot be opened as a file of R's ({error!r}).") from None
    objects = stored if isinstance(stored, dict) else {file.stem: stored}
    frames = {str(key): each for key, each in objects.items() if isinstance(each, pd.DataFrame)}
    if not frames:
        raise InputError("It holds no data frame. In R, save the result of as.data.frame().")
    table = frames[choose_table(list(frames), name, "data frame")].rename(columns=str)
    check_size(*table.shape)
    if table.index.dtype.kind == "O" and not table.index.str.isdigit().all():
        table = table.reset_index(names="name", allow_duplicates=True)
    columns = [_as_plain(column) for _, column in table.reset_index(drop=True).items()]
    return Contents(pd.concat(columns, axis=1), [])


def _as_plain(column: pd.Series) -> pd.Series:
    """A column with the types that the other formats give. A factor keeps its levels' order."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.rename_categories(str)
    return pd.Series(column.to_numpy(object, na_value=float("nan")).tolist(), name=column.name)
