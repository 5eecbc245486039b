"""Last rows, such as a mean and an SD, whose values summarise the rows above them."""

import re
from decimal import Decimal
from itertools import takewhile

import numpy as np

LONGEST_SUMMARY = 12
POOLED = r"(pooled|overall|combined|summary|all studies|[fr]e model|(fixed|random)[- ]effects?)"
POOLED += "( effect| estimate| model)?"
TOTAL = re.compile(rf"((grand |sub)?totals?|sums?|means?|averages?|{POOLED})( ?\(.*\))?:?")
# These are often real labels: a sex, a country, a first name.
STATISTIC = re.compile(r"(m|n|sd|sem?|std|stdev|standard \w+|var\w*|median|min|max|count):?")


def count_summaries(numbers: np.ndarray, labels: list[str], apart: int = 0) -> tuple[int, bool]:
    """How many last rows are summaries, and whether that is beyond doubt.

    Each must match statistics of the rest. Data can do that by chance, so each must also show a
    sign of not being data, such as being among the `apart` rows that follow a blank line. A single
    sign in all leaves doubt. `labels` has each row's first cell, in lower case.
    """
    for size in range(min(LONGEST_SUMMARY, len(numbers) - 2), 0, -1):
        above, signs = numbers[:-size], []
        for at in range(-size, 0):
            count = count_label_signs(labels, at, size) + _count_exact_values(numbers[at], above)
            if at >= -apart:
                count += 1
            if not count or not _summarises(numbers[at], above, labels[at]):
                break
            signs.append(count)
        else:
            return size, sum(signs) > 1
    return 0, True


def count_suspects(labels: list[str]) -> int:
    """How many last rows are labelled like summaries, as "Mean a" and "SD a" are."""
    words = [
        label if TOTAL.fullmatch(label) else label.partition(" ")[0]
        for label in labels[-LONGEST_SUMMARY - 50 :]
    ]
    last = list(takewhile(lambda x: TOTAL.fullmatch(x) or STATISTIC.fullmatch(x), reversed(words)))
    if not (size := len(last)):
        return 0
    above, whole = words[:-size], labels[-size:]
    # A label that recurs, such as "combined" or "average", names a group.
    if len(above) < 2 or _are_measures(above) or len(set(whole)) < size:
        return 0
    has_total = any(map(TOTAL.fullmatch, whole))
    return size if has_total or (size > 1 and "sd" in last and "sd" not in above) else 0


def count_label_signs(labels: list[str], at: int, size: int) -> int:
    """How far the label at a position from the end marks it off from the data's labels."""
    label, above = labels[at], labels[-size - 50 : -size]
    if _are_measures(above):
        return 0
    if TOTAL.fullmatch(label):
        return 2
    is_before_sd = labels[at:][1:2] == ["sd"] and "sd" not in above
    is_statistic = bool(STATISTIC.fullmatch(label)) and (label not in above or is_before_sd)
    is_unnumbered = all(re.search(r"\d", each) for each in above) and not re.search(r"\d", label)
    is_odd = is_unnumbered or (label == "" and label not in above)
    return [is_statistic, is_odd].count(True)


def _are_measures(labels: list[str]) -> bool:
    """Beside "median" and "mode", a "mean" is just another label."""
    return any(TOTAL.fullmatch(label) or label in ("median", "mode") for label in labels)


def _last_digit(value: float) -> float:
    return 10.0 ** int(Decimal(f"{value:.12g}").as_tuple().exponent)


def _count_exact_values(row: np.ndarray, above: np.ndarray) -> int:
    """How many values have more decimals than their column, or too many to match by chance."""
    count = 0
    for value, column in zip(row, above[-50:].T, strict=True):
        if np.isfinite(value) and value % 1 and value not in column:
            finest = min(map(_last_digit, column[np.isfinite(column)]), default=0)
            if len(above) < 8:  # A few values can all end in 0 by chance.
                finest /= 20
            if _last_digit(value) < max(finest, np.ptp(np.nan_to_num(column)) / 1e5):
                count += 1
    return count


def _summarises(row: np.ndarray, above: np.ndarray, label: str) -> bool:
    low, high = np.fmin.reduce(above), np.fmax.reduce(above)
    # A pooled effect lies among those of the studies, and its error is smaller than theirs.
    is_among, is_smaller = (low <= row) & (row <= high), (row > 0) & (row < low)
    if TOTAL.fullmatch(label) and is_among.any() and is_smaller.any():
        return True
    filled = np.flatnonzero(np.isfinite(row))
    return len(filled) > 0 and all(_is_a_statistic(row[at], above[:, at]) for at in filled)


def _is_a_statistic(value: float, column: np.ndarray) -> bool:
    column = column[np.isfinite(column)]
    if len(column) < 2:
        return False
    n, sd = len(column), column.std(ddof=1)
    known = [column.mean(), *np.quantile(column, [0, 0.5, 1]), column.sum(), n]
    known += [sd, sd**2, sd / n**0.5, column.std()]
    return bool(np.abs(np.array(known) - value).min() <= 0.51 * _last_digit(value))
