"""From a user's data frame to `Counts`, refusing whatever is unclear."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from manymodels.core.errors import InputError
from manymodels.core.words import quote_all
from manymodels.detection.coding import ANSWERS, OUTCOMES, Codes, check_responses, decode
from manymodels.detection.counts import Cells, Counts
from manymodels.tables.columns import check_frame, find_column, fold, has_column, listed
from manymodels.tables.screening.screen import Between, Screen

COUNT_COLUMNS = ["hits", "n_signal", "false_alarms", "n_noise"]
MOST_UNITS = 20_000
MOST_CELLS = 2_000_000


def read_counts(
    data: pd.DataFrame,
    *,
    participant: str = "participant",
    level: str = "group",
    item: str | None = None,
    levels: Sequence[object] | None = None,
    within: bool = False,
    between: Between = None,
    **settings: Any,
) -> Counts:
    """Read and check data as `ensemble` does, without fitting anything.

    `level` names the column of groups or, if `within`, of conditions. The other arguments,
    such as `response` and `missing`, are those of `ensemble`.
    """
    identifiers = {"participant": participant} | ({"item": item} if item else {})
    frame, screen, chosen = read_trials(data, identifiers, level, levels, **settings)
    frame["participant"] = screen.people(participant, screen.labels, between or ())
    screen.keep(frame["n_signal"] + frame["n_noise"] > 0, "with no trials")
    frame = frame.loc[screen.frame.index]
    _check_design(frame, chosen, level, within)
    _check_above_chance(frame)
    notes = [*screen.notes, *_note_odd_people(frame), *_note_missing_trials(frame, within)]

    person, participants = _number(frame["participant"])
    item_number, items = _number(frame["item"]) if item else (np.zeros_like(person), [])
    if item and len(items) < 2:
        raise InputError(f"Column {item!r} has a single item. Leave out item=.")
    second = (frame["level"] == chosen[1]).to_numpy(dtype=np.int64)

    def cells(yes: str, total: str) -> Cells:
        columns = person, second, item_number, frame[yes].to_numpy(), frame[total].to_numpy()
        return Cells(*(column[columns[-1] > 0] for column in columns)).merged()

    signal_cells, noise_cells = cells("hits", "n_signal"), cells("false_alarms", "n_noise")
    size = len(signal_cells.yes) + len(noise_cells.yes)
    if max(len(participants), len(items)) > MOST_UNITS or size > MOST_CELLS:
        raise InputError(
            f"There are {len(participants):,} people, {len(items):,} items and {size:,} "
            f"combinations of the two. The limits are {MOST_UNITS:,}, {MOST_UNITS:,} and "
            f"{MOST_CELLS:,}. Without item=, the number of trials does not matter."
        )
    labels = participants, chosen, items
    return Counts(signal_cells, noise_cells, *labels, within, tuple(notes), screen.labels[0])


def choose_level(data: pd.DataFrame, group: str | None, condition: str | None) -> str:
    """The one column whose two levels are compared."""
    if condition is None:
        return group or "group"
    check_frame(data)
    # "group" is the usual name, and may have been passed on without being meant.
    if group is None or (group == "group" and not has_column(data, group)):
        return condition
    if fold(group) == fold(condition) or find_column(data, group).nunique() == 1:
        return condition
    raise InputError(
        "An ensemble compares groups or conditions, not both at once. Leave out condition= to "
        "compare the groups, or group= to compare the conditions over everyone."
    )


def read_trials(
    data: pd.DataFrame,
    identifiers: dict[str, str],
    level: str | None = None,
    levels: Sequence[object] | None = None,
    *,
    signal: str = "signal",
    response: str = "response",
    accuracy: str | Literal[False] | None = None,
    signal_codes: Codes = None,
    response_codes: Codes = None,
    **screening: Any,
) -> tuple[pd.DataFrame, Screen, list[object]]:
    """Complete rows with the four count columns, in which a trial counts as 1.

    Each of the `identifiers` is renamed by its key. If `level` names a column, it becomes "level"
    and only two of its labels are kept. Returns the rows, their screen, and those labels.
    """
    check_frame(data)
    answers, counts = [signal, accuracy or response], []
    if not has_column(data, answers[1]) and any(has_column(data, x) for x in COUNT_COLUMNS):
        answers, counts = [], COUNT_COLUMNS
    screen = Screen(data, counts, listed(level), list(identifiers.values()), answers, **screening)
    chosen = screen.keep_two_levels(screen.labels[0], levels) if level else []
    if answers:
        _decode_answers(screen, bool(accuracy), signal_codes, response_codes)
    screen.drop_gaps()
    roles = [*identifiers, *counts]
    if level:
        roles.append("level")
    if answers:
        roles += ["signal", "response"]
    frame = screen.frame.set_axis(roles, axis=1)
    if counts:
        _check_counts(frame)
        return frame, screen, chosen
    if not accuracy:
        check_responses(frame, response, is_sure=accuracy is False)
    is_signal, said_yes = frame["signal"], frame["response"]
    frame["hits"], frame["n_signal"] = is_signal * said_yes, is_signal
    frame["false_alarms"], frame["n_noise"] = (1 - is_signal) * said_yes, 1 - is_signal
    return frame, screen, chosen


def _decode_answers(
    screen: Screen, is_accuracy: bool, signal_codes: Codes, response_codes: Codes
) -> None:
    """Turn the signals and responses into 1, 0 or a gap, and say first how they were read."""
    signal, response = screen.answers
    usual = OUTCOMES if is_accuracy else ANSWERS
    is_signal, first = decode(screen.frame[signal], "signal", signal_codes, ANSWERS)
    said_yes, second = decode(screen.frame[response], "response", response_codes, usual)
    if is_accuracy:
        said_yes = 1 - (is_signal - said_yes).abs()
        second += " Yes there means correct."
    screen.frame[signal], screen.frame[response] = is_signal, said_yes
    screen.notes = [first, second, *screen.notes]


def _number(labels: pd.Series) -> tuple[np.ndarray, list[object]]:
    # Sorted, so that the order of the rows cannot change a seeded result.
    numbers, uniques = pd.factorize(labels, sort=True)
    return numbers.astype(np.int64), uniques.tolist()


def _check_counts(frame: pd.DataFrame) -> None:
    counts = frame[COUNT_COLUMNS]
    faults = {
        f"{name!r} is not a count (a whole number, 0 or more)": ~((column >= 0) & (column % 1 == 0))
        for name, column in counts.items()
    }
    faults["'hits' exceeds 'n_signal'"] = counts["hits"] > counts["n_signal"]
    faults["'false_alarms' exceeds 'n_noise'"] = counts["false_alarms"] > counts["n_noise"]
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"{fault} for participant {_people(frame, rows)}.")


def _check_design(frame: pd.DataFrame, levels: list[object], name: str, within: bool) -> None:
    in_both = frame.groupby("participant")["level"].transform("nunique") > 1
    if not within and in_both.any():
        raise InputError(
            f"Participant {_people(frame, in_both)} is in both groups of {name!r}. If those are "
            f"different people, numbered afresh, say between={[name]}. If everyone did both, use "
            f"condition={name!r} in place of group=."
        )
    if within and frame.loc[in_both, "participant"].nunique() < 2:
        raise InputError(
            f"Fewer than two people have both conditions of {name!r}. If they are separate "
            f"groups of people, use group={name!r}."
        )
    for level in levels:
        rows = frame[frame["level"] == level]
        if rows["participant"].nunique() < 2:
            raise InputError(f"Level {level!r} of {name!r} has fewer than two people with answers.")
        for kind in ("signal", "noise"):
            if not rows[f"n_{kind}"].any():
                raise InputError(
                    f"Level {level!r} of {name!r} has no {kind} trials, so discriminability "
                    "cannot be told from bias."
                )


def _check_above_chance(frame: pd.DataFrame) -> None:
    for level, rows in frame.groupby("level"):
        hits, n_signal, false_alarms, n_noise = rows[COUNT_COLUMNS].sum()
        hit_rate, false_alarm_rate = hits / n_signal, false_alarms / n_noise
        largest_error = np.sqrt(0.25 / n_signal + 0.25 / n_noise)
        if false_alarm_rate - hit_rate > max(0.1, 4 * largest_error):
            raise InputError(
                f"Level {level!r} says yes more often to noise ({false_alarm_rate:.0%}) than to "
                f"signals ({hit_rate:.0%}), which no detection model allows. "
                "Are the codes reversed?"
            )


def _note_odd_people(frame: pd.DataFrame) -> list[str]:
    totals = frame.groupby("participant")[COUNT_COLUMNS].transform("sum")
    gap = totals["false_alarms"] / totals["n_noise"] - totals["hits"] / totals["n_signal"]
    backwards = gap > 3 * np.sqrt(0.25 / totals["n_signal"] + 0.25 / totals["n_noise"])
    if not backwards.any():
        return []
    note = f"Participant {_people(frame, backwards)} is far below chance. Were the keys swapped?"
    if frame.loc[backwards, "participant"].nunique() > max(2, frame["participant"].nunique() / 5):
        raise InputError(f"{note} If they were counterbalanced, recode them or use accuracy=.")
    return [note]


def _note_missing_trials(frame: pd.DataFrame, within: bool) -> list[str]:
    totals = frame.groupby(["participant", "level"])[["n_signal", "n_noise"]].sum()
    if within:
        totals = pd.DataFrame(totals.unstack(fill_value=0))
    lacking = totals.index.get_level_values("participant")[(totals == 0).any(axis=1)].tolist()
    lack = "signal or noise trials in a condition" if within else "signal or noise trials"
    note = f"Participant {quote_all(lacking)} lacks {lack}, so their estimates lean on the others'."
    return [note] if lacking else []


def _people(frame: pd.DataFrame, rows: pd.Series) -> str:
    return quote_all(frame.loc[rows, "participant"].unique().tolist())
