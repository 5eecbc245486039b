"""Both theories' classical measures, computed from each person's counts alone."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from scipy.special import ndtri

from manymodels.core.errors import InputError
from manymodels.detection.reading import COUNT_COLUMNS, read_trials
from manymodels.tables.columns import find_column, has_column, listed
from manymodels.tables.screening.names import is_named


def measures(
    data: pd.DataFrame,
    by: str | Sequence[str] = "participant",
    signal: str = "signal",
    response: str = "response",
    set_size: str | float | None = None,
    correction: float = 0.5,
    **settings: Any,
) -> pd.DataFrame:
    """Counts, rates, d′, both criteria, D, g and Cowan's K, with a row for each person.

    A rate of 0 or 1 would make d′ infinite and can leave g undefined. So d′, the criteria and g use
    (count + correction) / (trials + 2 × correction), for everyone alike (Hautus 1995). The rates,
    D and K are uncorrected. Someone with no signal or no noise trials has `complete` False and
    missing measures.

    Args:
        data: Trials or counts, as for `ensemble`. Rows with a gap in a needed column are dropped,
            and counted in the result's `attrs["notes"]`.
        by: The column or columns that pick out a row of the result.
        signal: The column that says whether the right answer was yes.
        response: The column that says whether the answer was yes.
        set_size: The number of items to remember, or the column that holds it, for K. A column
            is added to `by`.
        correction: 0 turns the correction off.
        **settings: `accuracy`, `signal_codes`, `response_codes`, `missing` and `duplicates`, as
            for `ensemble`.
    """
    if not correction >= 0:
        raise InputError(f"correction must be 0 or more; got {correction}.")
    keys = listed(by)
    if isinstance(set_size, str) and set_size not in keys:
        keys.append(set_size)
    roles = {f"key {at}" if at else "participant": key for at, key in enumerate(keys)}
    frame, screen, _ = read_trials(data, roles, signal=signal, response=response, **settings)
    if len(keys) == 1 and is_named("person", keys[0]) and has_column(data, "group"):
        _check_one_group_each(frame["participant"], find_column(data, "group"))
    table = frame.groupby(list(roles))[COUNT_COLUMNS].sum().astype(int).rename_axis(keys)

    hits, n_signal, false_alarms, n_noise = (table[name] for name in COUNT_COLUMNS)
    complete = (n_signal > 0) & (n_noise > 0)
    hit = ((hits + correction) / (n_signal + 2 * correction)).where(complete)
    false_alarm = ((false_alarms + correction) / (n_noise + 2 * correction)).where(complete)
    table = table.assign(
        hit_rate=hits / n_signal,
        false_alarm_rate=false_alarms / n_noise,
        d_prime=ndtri(hit) - ndtri(false_alarm),
        criterion=-ndtri(false_alarm),
        midpoint_criterion=-(ndtri(hit) + ndtri(false_alarm)) / 2,
        D=hits / n_signal - false_alarms / n_noise,
        g=false_alarm / (1 - hit + false_alarm),
    )
    if isinstance(set_size, str):
        table["K"] = table["D"] * table.index.get_level_values(set_size).astype(float)
    elif set_size is not None:
        table["K"] = table["D"] * set_size
    table["complete"] = complete
    table.attrs = {"notes": screen.notes}
    return table


def _check_one_group_each(people: pd.Series, groups: pd.Series) -> None:
    if people.nunique() > 1 and groups.groupby(people).nunique().max() > 1:
        raise InputError(
            'The same participant is in several groups. To keep them apart, say by=["group", '
            '"participant"]. To add up their trials, leave the column "group" out of the data.'
        )
