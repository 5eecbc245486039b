"""Writing a table that a spreadsheet will not run."""

from os import PathLike

import pandas as pd


def write_table(table: pd.DataFrame, path: str | PathLike[str], overwrite: bool = False) -> None:
    """Save a table as CSV. Text that a spreadsheet would take for a formula gets a leading '."""
    with open(path, "wb" if overwrite else "xb") as file:
        file.write(as_csv(table))


def as_csv(table: pd.DataFrame) -> bytes:
    """The contents of that file."""
    flat = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    flat = flat.apply(lambda column: column.map(_shield) if column.dtype.kind == "O" else column)
    text = flat.rename(columns=_shield).to_csv(index=False)
    # Excel needs the byte-order mark to show accents.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _shield(cell: object) -> object:
    is_risky = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@"))
    return f"'{cell}" if is_risky else cell
