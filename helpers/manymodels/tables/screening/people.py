"""Which rows come from the same person."""

import re

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from manymodels.core.errors import InputError
from manymodels.tables.columns import label_key
from manymodels.tables.screening.names import is_named

PERSON_LABEL = re.compile(r"(s|p|pp|id|vp|sub|subj|subject|participant)[-_ ]?\d+", re.IGNORECASE)
FEWEST_PEOPLE = 6


def check_nobody_repeats(data: pd.DataFrame, outcomes: list[object], design: pd.DataFrame) -> None:
    """Ask about any column, outcomes aside, that seems to name people who have several rows."""
    for name, column in data.items():
        if name in outcomes or not _may_be_people(column, design):
            continue
        labels = column.dropna()
        # A factor for people, with a row a cell, is a sound way to allow for them.
        is_allowed_for = name in design and design[name].dtype.kind not in "iuf"
        if is_allowed_for and (design.shape[1] == 1 or not design.duplicated().any()):
            continue
        if not labels.is_unique:
            raise InputError(
                f"Column {name!r} seems to name {labels.nunique():,} people (or other units) in "
                f"{len(labels):,} rows, and one person's rows are not independent. If so, say "
                f"participant={name!r}. If the rows are independent, say participant=False."
            )


def may_be_renumbered(
    data: pd.DataFrame, people: pd.Series, levels: pd.Series, outcome: pd.Series | None = None
) -> bool:
    """Whether the levels of a factor may hold different people who share their labels."""
    if levels.nunique() > 20 or levels.groupby(people).nunique().max() < 2:
        return False
    if is_named("group", levels.name) or _sex_changes(data, people, levels):
        return True
    return outcome is not None and _are_strangers(people, levels, outcome)


def _may_be_people(column: pd.Series, design: pd.DataFrame) -> bool:
    if column.dtype.kind == "f" and (column % 1 > 0).any():
        return False
    is_named_so = is_named("person", column.name)
    if not is_named_so and (column.name in design or is_named("occasion", column.name)):
        return False
    sizes = column.dropna().astype(str if column.dtype == object else column.dtype).value_counts()
    sizes = sizes[sizes > 0]
    if is_named_so:
        # "student" and "patient" may be yes/no columns.
        is_plain = label_key(column.name).startswith(("participant", "subj"))
        return len(sizes) >= (2 if is_plain else FEWEST_PEOPLE)
    if len(sizes) < FEWEST_PEOPLE or sizes.max() < 2:
        return False
    if all(PERSON_LABEL.fullmatch(str(label)) for label in sizes.index):
        return True
    # Whatever its name: many sets of rows, each within one group, that are laid out like trials.
    is_regular = (sizes == sizes.median()).mean() >= 0.75
    is_in_blocks = sizes.median() >= 5 and (column != column.shift()).sum() == len(sizes)
    is_like_trials = is_regular or is_in_blocks or is_named("label", column.name)
    if len(sizes) < 2 * FEWEST_PEOPLE or sizes.median() < 2 or not is_like_trials:
        return False
    is_nested = design.groupby(column.astype(str)).nunique().max() == 1
    return bool((is_nested & (design.nunique() <= len(sizes) / 3)).any())


def _sex_changes(data: pd.DataFrame, people: pd.Series, levels: pd.Series) -> bool:
    """Whether a label keeps one sex within each level, but not across them."""
    for name, sex in data.items():
        if is_named("sex", name) and sex.groupby([people, levels]).nunique().max() == 1:
            return bool((sex.groupby(people).nunique() > 1).sum() > 1)
    return False


def _are_strangers(people: pd.Series, levels: pd.Series, outcome: pd.Series) -> bool:
    """Whether a label's rows lie apart, and its scores are consistent only within each level."""
    is_together = (np.diff(pd.factorize(people)[0]) >= 0).all()
    cells = outcome.groupby([people, levels])
    error_df = len(outcome) - cells.ngroups
    means = cells.mean().unstack().dropna().to_numpy()
    if is_together or error_df < 10 or len(means) < FEWEST_PEOPLE:
        return False
    # The mean squares of a two-way ANOVA of people by levels. Removing each position's mean
    # takes other effects, such as that of time, out of the error.
    position = cells.cumcount()
    residuals = outcome - cells.transform("mean")
    residuals -= residuals.groupby([levels, position]).transform("mean")
    error = (residuals**2).sum() / error_df / cells.size().mean()
    means = means - means.mean(axis=0)
    count, width = means.shape
    shared = width * means.mean(axis=1).var(ddof=1)
    unshared_df = (count - 1) * (width - 1)
    unshared = ((means - means.mean(axis=1, keepdims=True)) ** 2).sum() / unshared_df
    if not (unshared > 0 and error > 0):
        return False
    differs_by_level = fdtrc(unshared_df, error_df, unshared / error) < 0.001
    is_shared = fdtrc(count - 1, unshared_df, shared / unshared) < 0.05
    return bool(differs_by_level and not is_shared)
