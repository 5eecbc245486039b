"""One or two samples of numbers, checked and reduced to a t statistic."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from manymodels.core.errors import InputError
from manymodels.core.noncentral import TLikelihood
from manymodels.core.words import count_of, format_label
from manymodels.linear.variances import TwoSamples
from manymodels.tables.columns import listed
from manymodels.tables.screening.categories import check_outcome, check_samples_are_scores
from manymodels.tables.screening.missing import Missing
from manymodels.tables.screening.names import is_named
from manymodels.tables.screening.people import may_be_renumbered
from manymodels.tables.screening.screen import Duplicates, Participant, Screen, is_plainly_clean

RESOLUTION = 1e-15  # A smaller spread, as a share of the largest value, is only rounding error.


@dataclass(frozen=True, eq=False)
class Samples:
    """The data of a t-test."""

    groups: list[np.ndarray]  # One to test against 0, or two; in units of the largest value.
    columns: list[pd.Series]  # The one or two samples as they were given, without their gaps.
    notes: list[str]  # What was dropped.
    mu: float  # What was subtracted from the first group.

    def statistic(self, limit: int | None = None) -> TLikelihood | None:
        """The t statistic of each group's first `limit` values; None if they do not vary."""
        groups = [group[:limit] for group in self.groups]
        df = sum(len(group) - 1 for group in groups)
        spread = np.sqrt(sum(group.var() * len(group) for group in groups) / max(df, 1))
        if spread <= RESOLUTION:
            return None
        difference = groups[0].mean() - sum(group.mean() for group in groups[1:])
        size = 1 / sum(1 / len(group) for group in groups)
        return TLikelihood(float(difference / spread * np.sqrt(size)), df, size)

    def spreads(self, limit: int | None = None) -> TwoSamples:
        """Two groups' first `limit` values, with each group's own variance."""
        first, second = (group[:limit] for group in self.groups)
        variances = [first.var(ddof=1), second.var(ddof=1)]
        if min(variances) <= RESOLUTION**2:
            # Identical values were rounded to the scale's step, and vary as much as that hides.
            steps = np.diff(np.unique(np.concatenate([first, second])))
            rounding = steps[steps > RESOLUTION].min() ** 2 / 12
            variances = [each if each > RESOLUTION**2 else rounding for each in variances]
        difference = first.mean() - second.mean()
        return TwoSamples((len(first), len(second)), (variances[0], variances[1]), difference)


def read_samples(
    x: Any, y: Any, paired: bool, mu: float, continuous: bool, **screening: Any
) -> Samples:
    """Screen the values, keeping pairs together, and subtract `mu` from the first sample."""
    if not np.isfinite(mu):
        raise InputError(f"mu must be a finite number; got {mu}.")
    columns = [_as_column(x, "x")] if y is None else [_as_column(x, "x"), _as_column(y, "y")]
    if y is not None and columns[0].name == columns[1].name:
        columns = [columns[0].rename("x"), columns[1].rename("y")]
    if paired:
        _check_pairs(x, y)
    notes = list(dict.fromkeys(note for each in columns for note in each.attrs.get("dropped", [])))
    if not all(each.attrs.get("screened") for each in columns):
        columns = _screen(columns, paired, notes, **screening)
        if not continuous:
            _check_scores(columns)
    elif screening["missing"] is not None:
        columns = _screen(columns, paired, notes, screening["missing"], "keep")

    if paired:
        is_gap = columns[0].isna().to_numpy() | columns[1].isna().to_numpy()
        if is_gap.any():
            notes.append(f"Dropped {count_of(int(is_gap.sum()), 'missing pair')}.")
            columns = [column[~is_gap] for column in columns]
    for at, column in enumerate(columns):
        if gaps := int(np.isnan(column.to_numpy(dtype=float)).sum()):
            notes.append(f"Dropped {count_of(gaps, 'missing value')} of {column.name!r}.")
            columns[at] = column.dropna()
        if (size := len(columns[at])) < 2:
            raise InputError(f"A t-test needs at least two values, but {column.name!r} has {size}.")
    # t does not depend on the unit, and squares of huge or tiny values would not fit a float.
    arrays = [column.to_numpy(dtype=float) for column in columns]
    unit = max(np.abs(values).max(initial=abs(mu)) for values in arrays) or 1.0
    first, *others = (values / unit for values in arrays)
    groups = [first - others[0] - mu / unit] if paired else [first - mu / unit, *others]
    return Samples(groups, columns, notes, mu)


def pick_samples(
    data: pd.DataFrame,
    x: str,
    y: str | None = None,
    group: str | None = None,
    levels: Sequence[object] | None = None,
    participant: Participant = None,
    *,
    paired: bool | None = None,
    continuous: bool = False,
    **screening: Any,
) -> list[pd.Series]:
    """The one or two named samples for `ttest`, from a wide or a long table.

    They carry the notes on what was dropped, and `attrs["paired"]` says whether they are pairs.

    Args:
        data: The table.
        x: The column of scores.
        y: In a wide table, a second column of scores.
        group: In a long table, the column that says which sample a row is in.
        levels: Two values of `group`, in order. By default its only two, sorted.
        participant: The column that names the person. Each person's rows are averaged, and people
            who are in both samples make pairs. False if every row is a different person.
        paired: Whether a label that is in both samples is the same person.
        continuous: Take a column as scores although it looks like codes.
        **screening: `missing` and `duplicates`, as for `screen`.
    """
    if group is None and levels is not None:
        raise InputError("levels is for a long table, so it needs group.")
    if group is not None and y is not None:
        raise InputError("Give y (a second column) or group (a column of labels), not both.")
    if group is not None and paired and not participant:
        raise InputError("To pair the rows of a long table, name the people with participant=.")
    screen = Screen(data, [x, *listed(y)], listed(group), listed(participant or None), **screening)
    if group is None:
        if participant:
            screen.drop_gaps()
        if (people := screen.people(participant)) is not None:
            screen.average_people(people)
        samples = [screen.frame[name] for name in screen.numbers]
        paired = bool(participant and y) if paired is None else paired
    else:
        samples, paired = _split(screen, levels, participant, paired)
    if not continuous:
        _check_scores(samples, may_be_groups=group is None)
    for each in samples:
        each.attrs = {"dropped": screen.notes, "screened": True, "paired": bool(paired)}
        if group:
            each.attrs |= {"outcome": screen.numbers[0], "group": screen.labels[0]}
    return samples


def _split(
    screen: Screen, levels: Sequence[object] | None, participant: Participant, paired: bool | None
) -> tuple[list[pd.Series], bool]:
    """The two samples of a long table, and whether they are pairs."""
    (score,), (group,) = screen.numbers, screen.labels
    chosen = screen.keep_two_levels(group, levels)
    screen.drop_gaps()
    between = [group] if participant and paired is False else []
    if (people := screen.people(participant, [group], between)) is not None:
        in_both = screen.frame[group].groupby(people).nunique() > 1
        if paired is None and in_both.any():
            if in_both.mean() < 0.5 or may_be_renumbered(screen.data, people, screen.frame[group]):
                raise InputError(
                    f"{in_both.sum():,} of the {len(in_both):,} labels in {people.name!r} occur at "
                    f"both levels of {group!r}. If those are the same people, say paired=True. If "
                    "they are different people, numbered afresh, say paired=False."
                )
            paired = True
        screen.average_people(people, [group])
        screen.frame = screen.frame.set_axis(people[screen.frame.index])
    samples = [
        screen.frame[score][screen.frame[group] == each].rename(format_label(each))
        for each in chosen
    ]
    return (list(samples[0].align(samples[1])) if paired else samples), bool(paired)


def _as_column(values: Any, name: str) -> pd.Series:
    if np.ndim(values) != 1:
        raise InputError(f"{name} must be one column of numbers; its shape is {np.shape(values)}.")
    column = values if isinstance(values, pd.Series) else pd.Series(values, name=name)
    for at, level in enumerate(column.index.names):
        if is_named("person", level) and column.index.get_level_values(at).has_duplicates:
            raise InputError(
                f"People repeat in {level!r}, which labels the rows of {name}. Average each "
                "person's rows, as pick_samples does with participant=."
            )
    if column.dtype.kind == "f":
        is_infinite = np.isinf(column.to_numpy(dtype=float, na_value=np.nan))
        if is_infinite.any():
            raise InputError(f"{name} has an infinite value at position {is_infinite.argmax()}.")
    return column.rename(name) if column.name is None else column


def _screen(
    columns: list[pd.Series],
    paired: bool,
    notes: list[str],
    missing: Missing,
    duplicates: Duplicates,
) -> list[pd.Series]:
    """The columns as numbers, with gaps for missing-value codes. Adds to the notes."""
    if missing is None and duplicates is None and all(map(is_plainly_clean, columns)):
        return columns
    screened = []
    for together in [columns] if paired else [[column] for column in columns]:
        table = pd.DataFrame({column.name: column.array for column in together})
        labels = (each.attrs.get("value_labels", {}) for each in together)
        table.attrs["value_labels"] = dict(ChainMap(*labels))
        own = missing
        if isinstance(missing, Mapping):
            own = {name: codes for name, codes in missing.items() if name in table}
        screen = Screen(table, list(table), missing=own, duplicates=duplicates)
        screened += [screen.frame[name] for name in screen.numbers]
        notes += screen.notes
    for before, after in zip(columns, screened, strict=True):
        after.attrs = before.attrs
    return screened


def _check_scores(samples: list[pd.Series], may_be_groups: bool = True) -> None:
    if may_be_groups and len(samples) == 2:
        check_samples_are_scores(*samples)
    check_outcome(np.concatenate([each.to_numpy() for each in samples]), "the score")


def _check_pairs(x: Any, y: Any) -> None:
    if y is None:
        raise InputError("A paired test needs y as well as x.")
    if len(x) != len(y):
        raise InputError(
            f"Paired samples must be equally long, but x has {len(x)} values and y has "
            f"{len(y)}. Keep the gaps in; incomplete pairs are dropped here."
        )
    labelled = isinstance(x, pd.Series) and isinstance(y, pd.Series)
    if labelled and not x.index.equals(y.index) and x.index.isin(y.index).any():
        raise InputError(
            "x and y have different row labels, so it is unclear which values are pairs. Match "
            "them by label with x, y = x.align(y), or by position with .to_numpy()."
        )
