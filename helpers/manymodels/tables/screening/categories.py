"""Numbers that may be codes for categories, and not amounts."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from manymodels.core.errors import InputError
from manymodels.core.words import quote_all
from manymodels.tables.columns import label_key, sorted_values
from manymodels.tables.screening.names import is_named

MOST_CODES = 12
FEWEST_OUTCOMES = 8


def could_be_codes(column: pd.Series) -> bool:
    """Whether a column has three to six values, or up to a dozen consecutive whole numbers."""
    values = np.sort(column.dropna().unique())
    is_consecutive = (values % 1 == 0).all() and (np.diff(values) == 1).all()
    return 3 <= len(values) <= (MOST_CODES if is_consecutive else 6)


def is_likely_codes(column: pd.Series, outcome: pd.Series | None = None) -> bool:
    """A stricter test, for analyses in which ratings and counts are the usual predictors.

    The name must suggest categories, or the outcome's means must be far from a line.
    """
    if is_named("person", column.name) and column.nunique() > MOST_CODES:
        return bool((column % 1 == 0).all())
    if not 3 <= column.nunique() <= MOST_CODES or (column % 1 != 0).any() or column.max() > 999:
        return False
    if is_named("category", column.name):
        return True
    is_numbered = column.min() <= 1 and column.max() - column.min() == column.nunique() - 1
    return outcome is not None and is_numbered and _is_far_from_a_line(column, outcome)


def ask_about_predictors(columns: list[pd.Series]) -> InputError:
    """The question about predictors that could be categories or amounts."""
    first, names = columns[0], [column.name for column in columns]
    if is_named("person", first.name):
        return InputError(
            f"Column {first.name!r} seems to name people. Leave it out of the formula, as in "
            f"y ~ . - {first.name}. If it holds amounts, say covariates={names[:1]}."
        )
    values = [label_key(x) if first.dtype.kind == "f" else x for x in sorted_values(first)]
    others = f" The same goes for {quote_all(names[1:])}." if names[1:] else ""
    return InputError(
        f"Column {first.name!r} has only the values {quote_all(values, 8)}.{others} Say whether "
        f"they are categories, with factors={names}, or amounts, with covariates={names}."
    )


def check_outcome(values: np.ndarray, name: object) -> None:
    """Ask before taking a yes/no outcome to be normally distributed."""
    values = values[~np.isnan(values)]
    if len(values) < FEWEST_OUTCOMES:
        return
    lowest, highest = values.min(), values.max()
    if (lowest, highest) in [(0, 1), (1, 2), (-1, 1)] and np.isin(values, [lowest, highest]).all():
        raise InputError(
            f"The outcome, {name}, is only ever {lowest:g} or {highest:g}, but this analysis "
            "assumes normal errors. For a yes/no outcome, give logistic models from Bambi to "
            "mm.compare (see chapter 6), or analyse each person's proportion. To go on anyway, "
            "say continuous=True."
        )


def check_samples_are_scores(first: pd.Series, second: pd.Series) -> None:
    """Ask if one of two columns to be compared looks like the groups that the other belongs to."""
    if len(first) != len(second) or len(first) < FEWEST_OUTCOMES:
        return
    for codes, scores in [(second, first), (first, second)]:
        column = codes.to_numpy(dtype=float)
        if (column[:20] % 1 > 0).any():  # Most scores show at once, which spares sorting them.
            continue
        values = np.unique(column[~np.isnan(column)])
        if not 2 <= len(values) <= 6 or (values % 1 != 0).any():
            continue
        is_named_so = is_named("category", codes.name) and not is_named("category", scores.name)
        is_numbered = len(values) <= 3 and values.min() in (-1, 0, 1) and values.max() <= 3
        is_other_scale = scores.dropna().isin(values).mean() < 0.5 and scores.nunique() > 4
        if [is_named_so, is_numbered, is_other_scale].count(True) >= 2:
            shown = quote_all([f"{value:g}" for value in values])
            raise InputError(
                f"{codes.name!r} has only the values {shown}, and would be taken as scores. If it "
                f"says which group each row is in, give it as group={codes.name!r} (in Python, to "
                "mm.pick_samples). If it does hold scores, say continuous=True."
            )


def _is_far_from_a_line(codes: pd.Series, outcome: pd.Series) -> bool:
    """Whether the level means explain clearly more than a slope does, and twice as much."""
    scores = (outcome - outcome.mean()) / outcome.std()
    by_levels = scores.groupby(codes.to_numpy()).transform("mean").var()
    by_line = np.corrcoef(codes, scores)[0, 1] ** 2
    extra_df, error_df = codes.nunique() - 2, len(codes) - codes.nunique()
    if error_df < 1 or by_levels - by_line < max(by_line, 0.05):
        return False
    ratio = (by_levels - by_line) / extra_df / (max(1 - by_levels, 1e-12) / error_df)
    return bool(fdtrc(extra_df, error_df, ratio) < 0.001)
