"""The random effects of a repeated-measures design (van den Bergh et al. 2023)."""

import numpy as np
import pandas as pd
from scipy import sparse

from manymodels.core.errors import InputError
from manymodels.linear.design import Design
from manymodels.linear.formulas import Term


class RandomEffects:
    """An intercept for each person, and a slope for each term that varies within people.

    A slope cannot be told from error, and is left out, if it and the slopes of its own parts would
    leave less than half a degree of freedom a person. So the order of the terms does not matter.
    """

    def __init__(self, design: Design, slopes: bool) -> None:
        self._design = design
        self.terms: list[Term] = []  # The intercept is the empty term.
        # Each person's Z'Z and Z'W, where Z is their random columns and W the design's `matrix`.
        self.own, self.mixed = np.zeros((0, 0, 0)), np.zeros((0, 0, len(design.products)))
        if design.people is None:
            return
        person, labels = pd.factorize(design.people, sort=True)
        self._rows = np.bincount(person)
        if len(labels) < 2 or self._rows.max() < 2:
            raise InputError(
                f"Repeated measures need two or more people, and several rows for each, but "
                f"{design.people.name!r} has {len(labels):,} values in {len(person):,} rows. "
                "With one row a person, leave out participant=."
            )
        self._members = sparse.csr_array((np.ones(len(person)), (person, np.arange(len(person)))))
        varies = design.frame[list(design.variables)].groupby(person).nunique().max() > 1
        self.within = varies.index[varies].tolist()  # The predictors that vary within people.
        self.terms = [()]
        for term in design.terms:
            if slopes and set(term) <= set(self.within) and self._leaves_error(term):
                self.terms.append(term)
        random = design.encode(design.frame, self.terms)
        self.own, self.mixed = self._sums(random, random), self._sums(random, design.matrix)
        self._check_error()

    def fit(self, residuals: np.ndarray, g: np.ndarray) -> np.ndarray:
        """The part of each row's residual that its person's effects explain, given their g's."""
        random = self._design.encode(self._design.frame, self.terms)
        pull = self._sums(random, residuals[:, None])
        effects = np.linalg.solve(self.own + np.diag(1 / g), pull)[..., 0]
        return np.vecdot(random, self._members.T @ effects)

    def _sums(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.stack([self._members.multiply(column) @ right for column in left.T], axis=1)

    def _leaves_error(self, term: Term) -> bool:
        parts = [part for part in self._design.terms if set(part) <= set(term)]
        random = self._design.encode(self._design.frame, [(), *parts])
        ranks = np.linalg.matrix_rank(self._sums(random, random), hermitian=True, rtol=1e-10)
        return bool(np.mean(self._rows - ranks) >= 0.5)

    def _check_error(self) -> None:
        # With no rows to spare, people's effects fit any data, and their prior finds the error.
        if (np.linalg.matrix_rank(self.own, hermitian=True, rtol=1e-10) == self._rows).all():
            return
        explained = self.mixed.mT @ np.linalg.pinv(self.own, 1e-10, hermitian=True) @ self.mixed
        left = (self._design.products - explained.sum(axis=0)) / self._rows.sum()
        sizes, axes = np.linalg.eigh(left[:-1, :-1])
        fitted = (left[-1, :-1] @ axes[:, sizes > 1e-10]) ** 2 / sizes[sizes > 1e-10]
        if left[-1, -1] - fitted.sum() < 1e-10:
            raise InputError(
                f"Once people and terms are allowed for, {self._design.outcome!r} does not vary, "
                "so there is no error to compare models on. Are rows duplicated?"
            )
