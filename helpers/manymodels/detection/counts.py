"""Detection data as arrays: how often each person said yes, in each kind of trial."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from manymodels.core.display import Displayed, Summary

KINDS = ("signal", "noise")


def linear_predictor(effects: Mapping[str, Any], person: Any, half: Any, item: Any) -> Any:
    """A parameter in each cell: its person's, plus or minus half their difference, plus its item's.

    `effects` has "person", and may have "difference" and "item". They can be arrays or tensors.
    """
    value = effects["person"][person]
    if "difference" in effects:
        value = value + half * effects["difference"][person]
    return value + effects["item"][item] if "item" in effects else value


@dataclass(frozen=True, eq=False)
class Cells:
    """Counts for one kind of trial, a row for each person, level and item that occurs."""

    person: np.ndarray
    level: np.ndarray
    item: np.ndarray
    yes: np.ndarray
    total: np.ndarray

    def merged(self) -> Self:
        """Add up the rows that share a person, level and item."""
        key = (self.person * 2 + self.level) * (self.item.max(initial=0) + 1) + self.item
        _, first, row = np.unique(key, return_index=True, return_inverse=True)
        labels = self.person[first], self.level[first], self.item[first]
        return type(self)(*labels, np.bincount(row, self.yes), np.bincount(row, self.total))


@dataclass(frozen=True, eq=False, repr=False)
class Counts(Displayed):
    """A whole experiment, with two groups or (if `within`) two conditions.

    Attributes:
        signal: Cells for trials whose right answer is yes.
        noise: Cells for trials whose right answer is no.
        participants: The label of each person.
        levels: The two groups or conditions; effects are the first minus the second.
        items: The label of each item; empty if there are no item effects.
        within: Whether the levels are conditions that the same people went through.
        notes: How the data were read, and what was dropped.
        factor: The name of the column of levels.
    """

    signal: Cells
    noise: Cells
    participants: list[object]
    levels: list[object]
    items: list[object]
    within: bool
    notes: tuple[str, ...] = ()
    factor: str = "level"

    @property
    def group(self) -> np.ndarray:
        """Each person's level, 0 or 1. Everyone has 0 in a within-participant design."""
        group = np.zeros(len(self.participants), dtype=np.int64)
        if not self.within:
            for cells in (self.signal, self.noise):
                group[cells.person] = cells.level
        return group

    @property
    def effects(self) -> list[str]:
        """The kinds of random effect that these data have."""
        has = {"person": True, "difference": self.within, "item": bool(self.items)}
        return [name for name in has if has[name]]

    def rates(self, yes: Sequence[np.ndarray] | None = None) -> np.ndarray:
        """The share of yeses, shaped (kind of trial, person, level); NaN where there are no trials.

        `yes` gives other counts for the cells of each kind, with a row for each simulation.
        """
        rates, people = [], len(self.participants)
        for kind, cells in enumerate([self.signal, self.noise]):
            places = np.arange(len(cells.yes)), 2 * cells.person + cells.level
            add = sparse.csr_array((np.ones(len(cells.yes)), places), (len(cells.yes), 2 * people))
            with np.errstate(invalid="ignore"):
                shares = (cells.yes if yes is None else yes[kind]) @ add / (cells.total @ add)
            rates.append(shares.reshape(*shares.shape[:-1], people, 2))
        return np.array(rates)

    def with_items_of(self, matter: tuple[bool, ...]) -> Self:
        """Keep items only for the kinds of trial (signal, noise) in which they matter."""
        kinds = list(zip((self.signal, self.noise), matter, strict=True))
        used = np.unique([item for cells, kept in kinds if kept for item in np.unique(cells.item)])

        def renumbered(cells: Cells, kept: bool) -> Cells:
            item = np.searchsorted(used, cells.item) if kept else np.zeros_like(cells.item)
            return replace(cells, item=item).merged()

        signal, noise = (renumbered(cells, kept) for cells, kept in kinds)
        items = [self.items[index] for index in used] if self.items else []
        return replace(self, signal=signal, noise=noise, items=items)

    def describe(self) -> str:
        """Say how many people, trials and items there are."""
        sizes = np.isfinite(self.rates()).any(axis=0).sum(axis=0)
        people = f"{sizes[0]:,} and {sizes[1]:,} people in separate groups"
        if self.within:
            everyone = len(self.participants)
            people = f"{everyone:,} people ({sizes.sum() - everyone:,} in both conditions)"
        trials = self.signal.total.sum() + self.noise.total.sum()
        items = f"{len(self.items):,} items" if self.items else "no item effects"
        return f"{people}, {trials:,.0f} trials and {items}."

    def _summary(self) -> Summary:
        title = f"{self.levels[0]!r} against {self.levels[1]!r}"
        return Summary(title, notes=[self.describe(), *self.notes])

    @property
    def fingerprint(self) -> str:
        """Identifies the responses."""
        arrays = [array for c in (self.signal, self.noise) for array in (c.yes, c.total)]
        return hashlib.sha256(np.concatenate(arrays).tobytes()).hexdigest()
