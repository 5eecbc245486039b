"""The ways in which people write yes and no."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from manymodels.core.errors import InputError
from manymodels.core.words import join_words, quote_all
from manymodels.tables.columns import label_key
from manymodels.tables.screening.names import is_named

type Codes = Mapping[Any, Any] | None

YES_NO = [("1", "0"), ("true", "false"), ("yes", "no"), ("y", "n")]
ANSWERS = [*YES_NO, ("old", "new"), ("target", "lure"), ("signal", "noise"), ("present", "absent")]
OUTCOMES = [*YES_NO, ("correct", "incorrect"), ("correct", "error"), ("correct", "wrong")]
NO_ANSWER = ["none", "na", "n/a", "nan", "null", "timeout", "no response", "no answer", "-", "."]

# How a mapping of codes can name an empty cell.
BLANK = ["", "none", "nan", "<na>", "blank"]


def decode(
    column: pd.Series, role: str, stated: Codes, usual: list[tuple[str, str]]
) -> tuple[pd.Series, str]:
    """A column of signals or responses as 1, 0 or a gap, and a note on how its codes were read."""
    name = column.name
    known: dict[str, float | None] = dict.fromkeys(NO_ANSWER)
    known |= {yes: 1.0 for yes, _ in usual} | {no: 0.0 for _, no in usual}
    if stated:
        if odd := [each for each in stated.values() if label_key(each) not in known]:
            raise InputError(f"{role}_codes must map to yes, no or None; got {quote_all(odd)}.")
        own = {label_key(code): known[label_key(meaning)] for code, meaning in stated.items()}
        known = dict.fromkeys(NO_ANSWER) | own
        if blanks := [code for code in own if code in BLANK]:
            known["blank"] = own[blanks[0]]
            column = column.astype(object).fillna("blank")
    values = sorted(column.dropna().unique().tolist(), key=str)
    if unknown := [value for value in values if label_key(value) not in known]:
        raise InputError(
            f"Cannot tell yes from no in column {name!r}: nothing says what {quote_all(unknown)} "
            f"means. It holds {quote_all(values)}. Say what each means with {role}_codes=, mapping "
            "it to yes, no, or None for no answer. If a blank means no, add None: 'no'."
        )
    meaning = {value: known[label_key(value)] for value in values}
    sides = [
        f"{quote_all(codes)} as {word}"
        for word, number in [("yes", 1), ("no", 0), ("no answer", None)]
        if (codes := [value for value in values if meaning[value] == number])
    ]
    decoded = column.astype(object).map(meaning).astype(float)
    return decoded, f"Read {join_words(sides)} in {name!r}."


def check_responses(trials: pd.DataFrame, name: str, is_sure: bool) -> None:
    """Ask if decoded responses lack one answer, or (unless `is_sure`) look like accuracy."""
    if trials["response"].nunique() == 1:
        only, other = ("yes", "no") if trials["response"].any() else ("no", "yes")
        raise InputError(
            f"Every answer in {name!r} is {only}. If a blank means {other}, as in a go/no-go task, "
            f"add None: {other!r} to response_codes=, beside the code that means {only}."
        )
    rates = trials.groupby("signal")["response"].mean()
    # Being right on most trials of both kinds is usual. Saying yes on most of both is not.
    is_mostly_yes = rates.get(0, 0) > 0.55 and rates.get(1, 0) > 0.5
    if not is_sure and (is_mostly_yes or is_named("accuracy", name)):
        raise InputError(
            f"Column {name!r} looks like accuracy: it says yes on {rates.get(0, 0):.0%} of noise "
            f"trials. If it says whether the answer was correct, give it as accuracy={name!r}. If "
            "it is the answer itself, say accuracy=False."
        )
