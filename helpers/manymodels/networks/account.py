"""The account of a network."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from manymodels.core.account import Account
from manymodels.core.exhibits import (
    MOST_ROWS,
    Exhibit,
    Figure,
    Table,
    tabulate_inclusion,
    with_intervals,
)
from manymodels.core.words import format_estimate, format_number, join_words

DECISIVE_BF = 10
EDGES_SHOWN = 10
EDGES_DESCRIBED = 5


def verdicts(log_bfs: pd.Series) -> np.ndarray:
    """Whether each edge is "present", "absent" or "undecided"."""
    sure = [log_bfs >= np.log(DECISIVE_BF), log_bfs <= -np.log(DECISIVE_BF)]
    return np.select(sure, ["present", "absent"], "undecided")


class NetworkAccount(Account):
    """See `Account`."""

    def title(self) -> str:
        given = ", given one graph" if self.result.is_fixed else ""
        return f"Network of {len(self.result.edges)} variables{given}"

    def approach(self) -> str:
        return (
            f"We averaged over Gaussian graphical models of {len(self.result.edges)} variables "
            "(Hinne et al., 2020; Mohammadi et al., 2023)."
        )

    def sample(self) -> list[str]:
        names = list(self.result.edges.index)
        return [f"The variables were {join_words(names)}."] if len(names) <= MOST_ROWS else []

    def assumptions(self) -> list[str]:
        notes = ["The precision matrix had a G-Wishart(3, I) prior (Roverato, 2002)."]
        if self.result.is_fixed:
            return [*notes, "One graph was taken to be right, so no edge was tested."]
        lowest, highest = self.result.inclusion()["prior"].agg(["min", "max"]).map("{:.3g}".format)
        prior = lowest if lowest == highest else f"{lowest} to {highest}, depending on the edge"
        return [*notes, f"An edge's prior probability was {prior}.", self.result.found.describe()]

    def overview(self) -> list[str]:
        if self.result.is_fixed:
            return []
        changes = [
            f"{choice.capitalize()}, the counts were {_count(log_bfs)}."
            for choice, log_bfs in self.sensitivity.items()
            if (verdicts(log_bfs) != verdicts(self.log_bfs)).any()
        ]
        return [*self.highlights(), *changes]

    def highlights(self) -> list[str]:
        counts = f"we found {_count(self.log_bfs)} (Bayes factor below {DECISIVE_BF})"
        return (
            [] if self.result.is_fixed else [f"Of {len(self.log_bfs):,} possible edges, {counts}."]
        )

    def answer(self) -> list[str]:
        return [*self.overview(), *self.findings()]

    def findings(self) -> list[str]:
        strongest = self._by_strength.index[:EDGES_DESCRIBED]
        describe = self.size if self.result.is_fixed else self.finding
        return [describe(edge) for edge in strongest]

    def claim(self, term: str) -> str:
        return f"the edge {term}"

    def size(self, term: str) -> str:
        estimate = format_estimate(self._by_strength.loc[term])
        return f"Over all graphs, the partial correlation of {term} was {estimate}."

    def tables(self) -> list[Table]:
        top = self._by_strength.head(EDGES_SHOWN)
        cells = tabulate_inclusion(self.result.inclusion().loc[top.index]).cells
        cells = cells[[] if self.result.is_fixed else ["Posterior", "Inclusion BF"]]
        cells["Partial correlation"] = with_intervals(top)
        return [Table("edges", cells.rename_axis("Edge"))]

    def evidence(self) -> list[Exhibit]:
        return [Figure("network"), Figure("network_matrix"), Figure("centrality", count=MOST_ROWS)]

    def checks(self) -> list[Exhibit]:
        skew = self.result.scatter.skew.sort_values(key=abs, ascending=False).head()
        return [Table("skew", skew.map(format_number).to_frame("Skewness").rename_axis("Variable"))]

    def sensitivity_table(self) -> Table:
        analyses = {"as reported": self.log_bfs, **self.sensitivity}
        counts = {name: pd.Series(verdicts(x)).value_counts() for name, x in analyses.items()}
        cells = pd.DataFrame(counts, ["present", "undecided", "absent"]).fillna(0).T
        cells = cells.map("{:,.0f}".format).rename(index=str.capitalize, columns=str.capitalize)
        return Table("edge_counts", cells.rename_axis("Analysis"))

    def alternatives(self) -> dict[str, pd.Series]:
        return {} if self.result.is_fixed else self.at_other_scales("prior odds of an edge")

    @cached_property
    def _by_strength(self) -> Any:
        return self.result.estimates().sort_values("mean", key=abs, ascending=False)


def _count(log_bfs: pd.Series) -> str:
    found = verdicts(log_bfs)
    present, absent, undecided = (sum(found == x) for x in ("present", "absent", "undecided"))
    return f"{present:,} present and {absent:,} absent, with {undecided:,} undecided"
