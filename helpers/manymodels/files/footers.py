"""The rows under the data: remarks, and rows whose values summarise those above."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal

import numpy as np
import pandas as pd

from manymodels.columns import fold
from manymodels.errors import InputError
from manymodels.files.headers import ROWS_SEARCHED, drop_rows
from manymodels.files.values import as_text, is_number, map_cells, read_number

LONGEST_FOOTER = 12
SMALL_TABLE = 20_000
# The chance that a row of data stands out in any one way.
RARE = 0.04
POOLED = r"(pooled|overall|[fr]e model|(fixed|random)[- ]effects?)( effect| estimate| model)?"
TOTAL = re.compile(rf"((grand |sub)?totals?|sums?|means?|averages?|{POOLED})( ?\(.*\))?:?")
# These are often real labels: a sex, a country, a first name.
STATISTIC = re.compile(r"(m|n|sd|sem?|std|stdev|standard \w+|median|min|max|count):?")


def cut_footer(body: pd.DataFrame, size: int | None, marks: str, notes: list[str]) -> pd.DataFrame:
    """Leave out the last `size` rows, or else those that are remarks or summaries."""
    if size is not None:
        return drop_rows(body, body.tail(size).index.tolist(), "at the end, as asked", notes)
    remarks = _remarks(body.tail(ROWS_SEARCHED))
    body = drop_rows(body, remarks, "of remarks", notes)
    size, is_sure = _count_summaries(body, marks)
    labels = body.iloc[: len(body) - size, 0]
    totals = [x for x in labels.unique() if isinstance(x, str) and TOTAL.fullmatch(x.lower())]
    is_total = labels.isin(totals)
    if totals and is_total.iloc[-1] and not _are_measures(labels.iloc[:-1].unique()):
        size, is_sure = size + 1, False
    elif totals and labels[~is_total].map(is_number).all():
        raise InputError(
            f"Row {is_total.idxmax()} may be a summary among the data. Delete such rows, or keep "
            f"them with footer={size + len(remarks)}."
        )
    elif totals:
        notes.append(f"Row {is_total.idxmax()} was kept, but may be a summary of other rows.")
    if not is_sure:
        raise InputError(
            f"Row {body.index[-size]} could be data or a summary. Say how many rows at the end are "
            f"not data: footer={size + len(remarks)} leaves it out, and footer=0 keeps them all."
        )
    return drop_rows(body, body.tail(size).index.tolist(), "summarising the data", notes)


def _remarks(tail: pd.DataFrame) -> list[int]:
    """Last rows with nothing but a Markdown fence, or text unlike the labels above it."""
    is_alone = (tail != "").sum(axis=1) == 1
    labels_have_spaces = any(" " in str(label) for label in tail[~is_alone].iloc[:, 0])
    rows: list[int] = []
    for number, is_apart in zip(tail.index[:0:-1], _is_apart(tail)[::-1], strict=False):
        text = "".join(map(as_text, tail.loc[number]))
        is_sentence = " " in text and (text[-1] == "." or ":" in text or not labels_have_spaces)
        is_remark = is_alone[number] and is_alone.mean() <= 0.5 and (is_apart or is_sentence)
        if text not in ("```", "~~~") and (not is_remark or is_number(text)):
            break
        rows.insert(0, number)
    return rows


def _is_apart(tail: pd.DataFrame) -> np.ndarray:
    """Which rows follow the last blank line, unless blank lines are common."""
    starts = tail.index[tail.index.diff() > 1]
    return tail.index >= (starts[-1] if 0 < len(starts) <= 2 else math.inf)


def _are_measures(labels: Iterable[object]) -> bool:
    """Whether words such as "mean" are ordinary labels here."""
    return any(TOTAL.fullmatch(x) or x in ("median", "mode") for x in map(fold, labels))


def _count_clues(tail: pd.DataFrame, labels: list[str]) -> np.ndarray:
    """In how many ways each row stands out: by a blank line, its first cell, or its label."""
    forms = [re.sub(r"[-\d.,]+", "0", as_text(cell)) for cell in tail.iloc[:, 0]]
    clues = _is_apart(tail).astype(int)
    for at in range(max(len(tail) - LONGEST_FOOTER, 1), len(tail)):
        label, form, usual = labels[at], forms[at], forms[:at]
        if form not in usual and (form == "" or len(set(usual)) < 0.6 * at):
            clues[at] += 1
        is_before_sd = labels[at + 1 : at + 2] == ["sd"] and "sd" not in labels[:at]
        if TOTAL.fullmatch(label) and not _are_measures(labels[:at]):
            clues[at] += 2
        elif STATISTIC.fullmatch(label) and (label not in labels[:at] or is_before_sd):
            clues[at] += 1
    return clues


def _count_summaries(body: pd.DataFrame, marks: str) -> tuple[int, bool]:
    """How many last rows match statistics of the rest, and whether that can be no accident."""
    tail = body.tail(ROWS_SEARCHED)
    labels = [fold(next(cell for cell in row if cell != "")) for row in tail.to_numpy()]
    clues = _count_clues(tail, labels)
    # In a large table, only rows that stand out are worth the time that testing takes.
    if body.size > SMALL_TABLE and not clues[-1]:
        return 0, True
    numbers = map_cells(body.to_numpy(), lambda cell: read_number(cell, marks)).astype(float)
    for size in range(min(LONGEST_FOOTER, len(body) - 2), 0, -1):
        above, together = numbers[:-size], 1.0
        is_whole = ~(above[-ROWS_SEARCHED:] % 1 > 0).any(axis=0)
        for at in range(-size, 0):
            is_pooled = re.match(POOLED, labels[at]) and _is_pooled(numbers[at], above)
            chance = 1 if is_pooled else _coincidence(numbers[at], above)
            is_first_fraction = (numbers[at, is_whole] % 1 > 0).any()
            oddity = RARE ** (clues[at] + is_first_fraction)
            if chance > (1 if oddity < 1 else RARE**3):
                break
            together *= chance * oddity
        else:
            return size, together <= RARE**2
    return 0, True


def _coincidence(row: np.ndarray, above: np.ndarray) -> float:
    """Roughly how often data would match statistics of the rows above so well; inf if no match."""
    chance = math.inf if np.isnan(row).all() else 1.0
    for value, column in zip(row, above.T, strict=True):
        if math.isnan(value):
            continue
        column = column[~np.isnan(column)]
        if len(column) < 2:
            return math.inf
        low, lower, median, upper, high = np.quantile(column, [0, 0.25, 0.5, 0.75, 1])
        sd, n = column.std(ddof=1), len(column)
        statistics = [column.mean(), median, column.sum(), n, low, high, sd, sd / math.sqrt(n)]
        last_digit = 10.0 ** int(Decimal(f"{value:.12g}").as_tuple().exponent)
        if np.abs(np.array(statistics) - value).min() > 0.51 * last_digit:
            return math.inf
        if value not in column:
            chance *= last_digit / max(last_digit, upper - lower, abs(value - median))
    return chance


def _is_pooled(row: np.ndarray, above: np.ndarray) -> bool:
    """A pooled effect lies among those of the studies, and its error is smaller than theirs."""
    low, high = np.fmin.reduce(above), np.fmax.reduce(above)
    return bool(((low <= row) & (row <= high)).any() and ((row > 0) & (row < low)).any())
