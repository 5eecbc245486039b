"""The rows and columns that all the linear models of one analysis share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
import pandas as pd
from scipy.linalg import helmert

from manymodels.columns import (
    as_numbers,
    codes_to_labels,
    find_dependence,
    labels_to_codes,
    standardise,
    suggest,
)
from manymodels.display import quote_all
from manymodels.errors import InputError
from manymodels.linear.formulas import MOST_COLUMNS, ParsedFormula, Term
from manymodels.linear.rows import Rows

MOST_VALUES = 10**8


@dataclass(frozen=True)
class Covariate:
    """A column of numbers, which the models see standardised."""

    mean: float
    sd: float
    width = 1

    def encode(self, values: pd.Series) -> np.ndarray:
        """One column of z scores."""
        return ((as_numbers(values) - self.mean) / self.sd).to_numpy()[:, None]

    @property
    def to_effects(self) -> np.ndarray:
        """Turns its coefficient into a slope per unit."""
        return np.array([[1 / self.sd]])


@dataclass(frozen=True)
class Factor:
    """A column of categories, whose effects sum to zero (Rouder et al. 2012)."""

    levels: list[object]

    @property
    def width(self) -> int:
        """Its degrees of freedom."""
        return len(self.levels) - 1

    def encode(self, values: pd.Series) -> np.ndarray:
        """Orthonormal contrasts, which treat all the levels alike."""
        codes = pd.Index(self.levels).get_indexer(pd.Index(values))
        if (codes < 0).any():
            unknown = values[codes < 0].iloc[0]
            raise InputError(
                f"Column {values.name!r} has a new level, {unknown!r}. "
                + suggest(unknown, self.levels)
            )
        return self.to_effects[codes]

    @property
    def to_effects(self) -> np.ndarray:
        """Turns its coefficients into an effect for each level."""
        return helmert(len(self.levels)).T


class Design:
    """A formula applied to the complete rows of a data frame.

    Args:
        formula: The largest model.
        rows: Its data.

    Attributes:
        frame: The rows used, with a column for each name in the formula.
        term_of: The term that each column of the design matrix belongs to.
        matrix: A column of ones, the design matrix, and the standardised outcome.
        products: The cross-products of `matrix`; `centred` has them about the means.
    """

    def __init__(self, formula: ParsedFormula, rows: Rows) -> None:
        self.formula, self.outcome, self.terms = formula, formula.outcome, formula.terms
        self.term_names = [":".join(term) for term in self.terms]
        self.frame, self.people, self.notes = rows.frame, rows.people, rows.notes
        self.response = Covariate(*standardise(self.frame[self.outcome]))
        self.variables: dict[str, Covariate | Factor] = {
            name: Factor(pd.factorize(self.frame[name], sort=True)[1].tolist())
            if name in rows.factors
            else Covariate(*standardise(self.frame[name]))
            for name in formula.predictors
        }
        self._check_size()
        widths = [self.width(term) for term in self.terms]
        self.term_of = np.repeat(np.arange(len(widths)), widths)
        outcome = self.response.encode(self.frame[self.outcome])
        self.matrix = np.hstack([self.encode(self.frame), outcome])
        self.products = self.matrix.T @ self.matrix
        sums = self.products[0, 1:]
        self.centred = self.products[1:, 1:] - np.outer(sums, sums) / len(self.frame)
        self._check_rank()

    def width(self, term: Term) -> int:
        """How many columns a term has."""
        return int(np.prod([self.variables[name].width for name in term], dtype=float))

    def factors_of(self, term: Iterable[str]) -> dict[str, list[object]]:
        """The levels of each of these variables that is a factor."""
        chosen = {name: self.variables[name] for name in term}
        return {name: each.levels for name, each in chosen.items() if isinstance(each, Factor)}

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """A column of ones and every term's columns, for rows like those of `frame`."""
        parts = {name: each.encode(frame[name]) for name, each in self.variables.items()}
        blocks = [reduce(multiply_rows, map(parts.__getitem__, term)) for term in self.terms]
        return np.hstack([np.ones((len(frame), 1)), *blocks])

    def read_new(self, data: pd.DataFrame) -> pd.DataFrame:
        """The predictors of new rows, laid out like `frame`."""
        columns = {name: self.formula.column(name, data) for name in self.variables}
        for name, labels in data.attrs.get("value_labels", {}).items():
            if name in columns:
                is_factor = isinstance(self.variables[name], Factor)
                convert = codes_to_labels if is_factor else labels_to_codes
                columns[name] = convert(columns[name], labels)
        frame = pd.DataFrame(columns, range(len(data)))
        if frame.isna().any(axis=None):
            gaps = frame.columns[frame.isna().any()].tolist()
            raise InputError(f"The new rows have gaps in {quote_all(gaps)}.")
        return frame

    def to_effects(self, term: Term) -> np.ndarray:
        """Turns a term's coefficients into effects in the outcome's units, a row for each cell."""
        parts = [self.variables[name].to_effects for name in term]
        return self.response.sd * reduce(np.kron, parts)

    def describe(self) -> list[str]:
        """Say how many rows there are, and how each column was read."""
        factors = self.factors_of(self.variables)
        read = [f"{name} ({quote_all(levels)})" for name, levels in factors.items()]
        numeric = [name for name in self.variables if name not in factors]
        return [
            f"The models share {len(self.frame):,} rows."
            + f" Read as factors: {'; '.join(read)}." * bool(read)
            + f" Read as covariates: {', '.join(numeric)}." * bool(numeric),
            *self.notes,
        ]

    def _check_size(self) -> None:
        rows, columns = len(self.frame), sum(map(self.width, self.terms))
        if columns <= min(MOST_COLUMNS, rows - 2) and rows * columns <= MOST_VALUES:
            return self._check_cells()
        widest = max(self.terms, key=self.width)
        blame = f" {':'.join(widest)!r} alone has {self.width(widest):,}." * (
            self.width(widest) > 1
        )
        raise InputError(
            f"The largest model has {columns:,} predictor columns for {rows:,} rows.{blame} "
            + (
                "It needs at least two more rows than columns, so use fewer predictors."
                if columns > rows - 2
                else f"The limits are {MOST_COLUMNS} columns and {MOST_VALUES:,} values."
            )
        )

    def _check_cells(self) -> None:
        for term in self.terms:
            if len(factors := self.factors_of(term)) > 1:
                seen = set(self.frame[list(factors)].drop_duplicates().itertuples(index=False))
                for cell in product(*factors.values()):
                    if cell not in seen:
                        where = " and ".join(map("{} = {!r}".format, factors, cell))
                        raise InputError(
                            f"No row has {where}, so the interaction {':'.join(term)} cannot be "
                            "estimated. Leave it out, or merge or drop a level."
                        )

    def _check_rank(self) -> None:
        names = [*(self.term_names[at] for at in self.term_of), self.outcome]
        if not (culprits := find_dependence(self.centred, names)):
            return
        others = quote_all(culprits[1:], 12) or "the other terms"
        if culprits[0] == self.outcome:
            raise InputError(
                f"{self.outcome!r} is predicted exactly by {others}, so there is no error left to "
                "compare models on. Was it computed from them?"
            )
        raise InputError(
            f"{culprits[0]!r} is collinear with {others}: their effects cannot be told apart. "
            "Leave one out."
        )


def multiply_rows(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Every column of one times every column of the other: the columns of an interaction."""
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), left.shape[1] * right.shape[1])
