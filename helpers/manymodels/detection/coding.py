"""The ways in which people write yes and no."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from manymodels.columns import label_key
from manymodels.display import quote_all
from manymodels.errors import InputError
from manymodels.screening.names import is_named

type Codes = Mapping[Any, Any] | None

YES_NO = [("1", "0"), ("true", "false"), ("yes", "no"), ("y", "n")]
ANSWERS = [*YES_NO, ("old", "new"), ("target", "lure"), ("signal", "noise"), ("present", "absent")]
OUTCOMES = [*YES_NO, ("correct", "incorrect"), ("correct", "error"), ("correct", "wrong")]
NO_ANSWER = ["none", "na", "n/a", "nan", "null", "timeout", "no response", "no answer", "-", "."]

# How a mapping of codes can name an empty cell.
BLANK = ["", "none", "nan", "<na>", "blank"]


@dataclass(frozen=True)
class Coding:
    """Where the trials' truth and answers are, and what their codes mean. See `ensemble`."""

    signal: str = "signal"
    response: str = "response"
    accuracy: str | Literal[False] | None = None
    signal_codes: Codes = None
    response_codes: Codes = None

    @property
    def columns(self) -> dict[str, str]:
        """The user's column for each role."""
        return {"signal": self.signal, "response": self.accuracy or self.response}

    def decode(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """Turn both columns into 1, 0 or a gap, and say how the codes were understood."""
        if "response" not in frame:  # Counts have no codes.
            return frame, []
        signal, first = _decode(frame["signal"], self.signal, "signal", self.signal_codes, ANSWERS)
        usual = OUTCOMES if self.accuracy else ANSWERS
        name = self.columns["response"]
        answer, second = _decode(frame["response"], name, "response", self.response_codes, usual)
        if self.accuracy:
            answer, second = 1 - (signal - answer).abs(), f"{second} Yes there means correct."
        return frame.assign(signal=signal, response=answer), [first, second]


def _decode(
    column: pd.Series, name: str, role: str, stated: Codes, usual: list[tuple[str, str]]
) -> tuple[pd.Series, str]:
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
    return column.astype(object).map(meaning).astype(
        float
    ), f"In {name!r}, read {'; '.join(sides)}."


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
