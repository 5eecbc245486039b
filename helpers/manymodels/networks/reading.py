"""From a user's data frame to the cross-products of standardised columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from manymodels.core.errors import InputError
from manymodels.core.words import quote_all
from manymodels.tables.columns import (
    check_frame,
    find_column,
    find_dependence,
    find_name,
    labels_to_codes,
    listed,
    standardise,
)
from manymodels.tables.screening.categories import is_likely_codes
from manymodels.tables.screening.copies import counts_the_rows
from manymodels.tables.screening.screen import Participant, screen

type EdgePrior = float | np.ndarray | pd.DataFrame

MOST_VARIABLES = 150


@dataclass(frozen=True, eq=False)
class Scatter:
    """The variables' names, their cross-products and degrees of freedom, skews, and notes."""

    names: pd.Index
    products: np.ndarray
    df: int
    skew: pd.Series
    notes: list[str]


def read_scatter(
    data: pd.DataFrame,
    columns: Sequence[str] | None,
    participant: Participant = None,
    **settings: Any,
) -> Scatter:
    """Keep the complete rows, and standardise each column by its sample SD."""
    check_frame(data)
    people = [find_name(data, participant)] if participant else []
    wanted = list(data.columns.drop(people)) if columns is None else listed(columns)
    if not 2 <= len(wanted) <= MOST_VARIABLES:
        raise InputError(f"A network takes 2 to {MOST_VARIABLES} variables; got {len(wanted):,}.")
    if columns is None:
        _check_all_are_variables(data, wanted)
    frame = screen(data, wanted, participant=participant, **settings)
    notes = frame.attrs.pop("notes")
    if len(frame) < 3:
        raise InputError(" ".join([f"There are {len(frame)} complete rows; 3 are needed.", *notes]))
    if frame.shape[0] == frame.shape[1] and np.allclose(frame, frame.T):
        raise InputError("This is a correlation or covariance matrix. Give a row for each person.")
    means, spreads = np.transpose([standardise(frame[name]) for name in frame.columns])
    scores = (frame.to_numpy() - means) / spreads
    correlation = scores.T @ scores / len(frame)
    _check_distinct(correlation, frame.columns.tolist(), len(frame))
    if lumpy := [name for name in frame if frame[name].value_counts().iloc[0] > 0.8 * len(frame)]:
        notes.append(f"Far from normal, with one value in over 80% of rows: {quote_all(lumpy)}.")
    notes.insert(0, f"Used {len(frame):,} rows, with each column standardised and taken as normal.")
    df, skew = len(frame) - 1, pd.DataFrame(scores, columns=frame.columns).skew()
    return Scatter(frame.columns, correlation * df, df, skew, notes)


def read_edge_prior(given: EdgePrior, names: pd.Index) -> np.ndarray:
    """The prior probability of each edge, as a matrix in the order of `names`."""
    size = len(names)
    if isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex):
        given = given.reindex(index=names, columns=names)
    matrix = np.full((size, size), given, float) if np.ndim(given) == 0 else np.array(given, float)
    if matrix.shape == (size, size):
        np.fill_diagonal(matrix, 0.5)
        if ((matrix > 0) & (matrix < 1)).all() and np.allclose(matrix, matrix.T):
            return np.ascontiguousarray(matrix)
    raise InputError(
        f"edge_prior must be between 0 and 1, or a symmetric {size} × {size} matrix of such "
        "numbers with a row and a column for each variable."
    )


def _check_all_are_variables(data: pd.DataFrame, names: list[str]) -> None:
    for name in names:
        column = labels_to_codes(find_column(data, name))
        numbers = pd.to_numeric(column, errors="coerce")
        if numbers.count() < column.count() / 2:
            cause = "must hold numbers, but it has text"
        elif counts_the_rows(numbers):
            cause = "just counts the rows"
        elif is_likely_codes(numbers.dropna().astype(float)):
            cause = "seems to hold codes, not amounts"
        else:
            continue
        raise InputError(f"Column {name!r} {cause}. List the variables to use in columns=.")


def _check_distinct(correlation: np.ndarray, names: list[str], rows: int) -> None:
    # With fewer rows than columns some dependence is inevitable, and only copies are a mistake.
    copies = np.argwhere(np.tril(np.abs(correlation) > 1 - 1e-10, -1))
    culprits = [names[at] for at in copies[:1].ravel()]
    if not culprits and rows > len(names):
        # With rows to spare, a near-perfect fit is no accident: it is a total that was rounded.
        culprits = find_dependence(correlation, names, 5e-4 if rows > len(names) + 10 else 1e-10)
    if culprits:
        raise InputError(
            f"Column {culprits[0]!r} can be computed from {quote_all(culprits[1:], 12)}, "
            "as a copy or a total can. Leave it out."
        )
