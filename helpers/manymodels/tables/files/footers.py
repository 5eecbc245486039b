"""The rows under the data: remarks, and summaries."""

import pandas as pd

from manymodels.core.errors import InputError
from manymodels.tables.files.headers import ROWS_SEARCHED, drop_rows
from manymodels.tables.files.values import as_text, is_number, map_cells, read_number
from manymodels.tables.screening.summaries import (
    TOTAL,
    count_label_signs,
    count_summaries,
    count_suspects,
)

SMALL_TABLE = 20_000


def cut_footer(body: pd.DataFrame, size: int | None, marks: str, notes: list[str]) -> pd.DataFrame:
    """Leave out the last `size` rows, or else those that are remarks or summaries."""
    if size is not None:
        return drop_rows(body, body.tail(size).index.tolist(), "at the end, as asked", notes)
    remarks = _remarks(body.tail(ROWS_SEARCHED))
    body = drop_rows(body, remarks, "of remarks", notes)
    labels = [as_text(cell).lower() for cell in body.iloc[:, 0]]
    size, is_sure, apart = 0, True, _count_apart(body)
    # In a large table, only rows that stand out are worth the time that testing takes.
    if len(body) > 2 and (body.size <= SMALL_TABLE or apart or count_label_signs(labels, -1, 1)):
        numbers = map_cells(body.to_numpy(), lambda cell: read_number(cell, marks)).astype(float)
        size, is_sure = count_summaries(numbers, labels, apart)
    kept = labels[: len(body) - size]
    if suspects := count_suspects(kept):
        size, is_sure = size + suspects, False
    if not is_sure:
        raise InputError(
            f"Row {body.index[-size]} could be data or a summary. Say how many rows at the end are "
            f"not data: footer={size + len(remarks)} leaves it out, and footer=0 keeps them all."
        )
    totals = {label for label in set(kept) if TOTAL.fullmatch(label)}
    if totals and len(set(kept)) > 3 * len(totals):  # Among a few labels it is one more group.
        doubt = f"Row {body.index[min(map(kept.index, totals))]} may be a summary among the data"
        if all(map(is_number, set(kept) - totals)):
            raise InputError(f"{doubt}. Delete it, or keep it with footer={size + len(remarks)}.")
        notes.append(f"{doubt}, and was kept.")
    return drop_rows(body, body.tail(size).index.tolist(), "summarising the data", notes)


def _remarks(tail: pd.DataFrame) -> list[int]:
    """Last rows with nothing but a Markdown fence, or text unlike the labels above it."""
    is_alone = (tail != "").sum(axis=1) == 1
    labels_have_spaces = any(" " in str(label) for label in tail[~is_alone].iloc[:, 0])
    rows: list[int] = []
    for number in tail.index[:0:-1]:
        text = "".join(map(as_text, tail.loc[number]))
        is_sentence = " " in text and (text[-1] == "." or ":" in text or not labels_have_spaces)
        stands_out = is_sentence or len(rows) < _count_apart(tail)
        is_remark = is_alone[number] and is_alone.mean() <= 0.5 and stands_out
        if text not in ("```", "~~~") and (not is_remark or is_number(text)):
            break
        rows.insert(0, number)
    return rows


def _count_apart(body: pd.DataFrame) -> int:
    """How many rows follow the last blank line, unless blank lines are common."""
    numbers = body.index[-ROWS_SEARCHED:]
    starts = numbers[numbers.diff() > 1]
    return int((numbers >= starts[-1]).sum()) if 0 < len(starts) <= 2 else 0
