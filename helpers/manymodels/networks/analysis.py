"""Gaussian graphical models, averaged over graphs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform
from scipy.special import logit

from manymodels.columns import suggest
from manymodels.display import Displayed, Summary, format_probability, format_verdict
from manymodels.evidence.chains import CHAINS, run_chains
from manymodels.evidence.draws import as_arviz, summarise_draws
from manymodels.evidence.estimate import warn_unreliable
from manymodels.evidence.model_set import Seed, mark_unreliable
from manymodels.networks.centrality import MEASURES
from manymodels.networks.gibbs import Chain
from manymodels.networks.reading import EdgePrior, Scatter, read_edge_prior, read_scatter
from manymodels.screening.missing import Missing
from manymodels.screening.screen import Duplicates, Participant

if TYPE_CHECKING:
    import xarray as xr

MOST_ROUNDS = 120
DECISIVE_BF = 10
CENTRALITY_DRAWS = 1000
EDGES_SHOWN = 10


class Network(Displayed):
    """The posterior over graphs and partial correlations. See `network`.

    Matrices are variables × variables, with 0 on the diagonal.

    Attributes:
        edge_prior: The prior probability of each edge.
        problems: Reasons not to trust the result; empty when there are none.
    """

    def __init__(
        self,
        scatter: Scatter,
        edge_prior: EdgePrior,
        precision: float,
        seed: int,
        progress: bool,
        graph: np.ndarray | None = None,
    ) -> None:
        self._priors = read_edge_prior(edge_prior, scatter.names)
        self._scatter, self.edge_prior, self._settings = (
            scatter,
            edge_prior,
            (precision, seed, progress),
        )
        self._is_fixed = graph is not None
        # Chains that start at opposite ends cannot agree by accident.
        full = ~np.eye(len(scatter.names), dtype=bool)
        starts = [full & bool(at % 2) if graph is None else graph for at in range(CHAINS)]
        chains = [
            Chain(
                scatter.products, scatter.df, start, None if self._is_fixed else self._priors, rng
            )
            for start, rng in zip(starts, np.random.default_rng(seed).spawn(CHAINS), strict=True)
        ]
        found = run_chains(chains, precision, MOST_ROUNDS, progress)
        if graph is not None:
            found = replace(
                found, probabilities=np.array([squareform(graph), ~squareform(graph)], float)
            )
        self._found, self.problems = found, found.problems
        self._partials = np.concatenate(
            [x for each in chains for x in each.partials[-found.rounds :]]
        )
        self._graphs = np.concatenate([x for each in chains for x in each.graphs[-found.rounds :]])

    @property
    def notes(self) -> list[str]:
        """How many rows were used and dropped, and any doubts about the columns."""
        return list(self._scatter.notes)

    @property
    def reliable(self) -> bool:
        """Whether the chains agreed to the precision asked for."""
        return not self.problems

    @property
    def edges(self) -> pd.DataFrame:
        """The posterior probability of each edge."""
        return self._matrix(self._found.probabilities[0].clip(0, 1))

    @property
    def errors(self) -> pd.DataFrame:
        """The Monte Carlo standard errors of `edges`."""
        return self._matrix(self._found.errors)

    @property
    def log_bf(self) -> pd.DataFrame:
        """Each edge's log inclusion Bayes factor. Posterior odds stop at a million to one."""
        prior = squareform(self._priors, checks=False)
        return self._matrix(np.subtract(*self._found.log_probabilities) - logit(prior))

    @property
    def partial_correlations(self) -> pd.DataFrame:
        """Posterior means, averaged over graphs; a graph without the edge contributes 0."""
        return self._matrix(self._partials.mean(axis=0, dtype=float))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a pair: its edge's probability, error, log_bf and verdict, and its averaged
        partial correlation with a 95% interval. A verdict needs a Bayes factor of 10."""
        log_bf, names = squareform(self.log_bf), self._scatter.names
        sure = [log_bf >= np.log(DECISIVE_BF), log_bf <= -np.log(DECISIVE_BF)]
        partials = summarise_draws(pd.DataFrame(self._partials), 0.95)
        columns = {
            "probability": squareform(self.edges),
            "error": self._found.errors,
            "log_bf": log_bf,
            "verdict": np.select(sure, ["present", "absent"], "undecided"),
            "partial_correlation": squareform(self.partial_correlations),
        }
        ends = [names[side] for side in np.triu_indices(len(names), 1)]
        table = pd.DataFrame(columns).join(partials[["lower", "upper"]].astype(float))
        pairs = pd.MultiIndex.from_arrays(ends, names=["first", "second"])
        return mark_unreliable(table.set_axis(pairs), self.reliable)

    @property
    def draws(self) -> "xr.DataTree":
        """Draws of `partial_correlation` for each pair of `table`, in ArviZ's format."""
        pairs = {"pair": [f"{first}–{second}" for first, second in self.table.index]}
        return as_arviz(
            {"partial_correlation": self._partials}, {"partial_correlation": ["pair"]}, pairs
        )

    def graphs(self, count: int = 10) -> pd.DataFrame:
        """The most visited graphs: their visits, share of all visits, and number of edges.

        With more than a few variables nearly every graph is visited once or never, and the list
        changes from run to run. Ties go to the graph nearest to `edges`.
        """
        packed, visits = (each[:count] for each in self._ranked)
        columns = {"visits": visits, "share": visits / len(self._graphs)}
        table = pd.DataFrame(columns | {"edges": np.bitwise_count(packed).sum(axis=1, dtype=int)})
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))

    def graph(self, rank: int = 1) -> pd.DataFrame:
        """Whether each edge is in one of `graphs`."""
        if not 1 <= rank <= len(self._ranked[0]):
            raise ValueError(f"rank must be from 1 to {len(self._ranked[0]):,}; got {rank}.")
        return self._matrix(self._unpack(self._ranked[0][rank - 1])).astype(bool)

    def given(self, graph: Any) -> "Network":
        """The posterior if one graph were known to be right, such as `graph()` or `edges > 0.5`."""
        names = self._scatter.names
        links = np.array(graph.loc[names, names] if isinstance(graph, pd.DataFrame) else graph)
        if (
            links.shape != (len(names),) * 2
            or (links != links.T).any()
            or not np.isin(links, (0, 1)).all()
        ):
            raise ValueError(
                f"A graph is a symmetric {len(names)} × {len(names)} matrix of 0 and 1."
            )
        fixed = np.ascontiguousarray(links.astype(bool) & ~np.eye(len(names), dtype=bool))
        return Network(self._scatter, self.edge_prior, *self._settings, fixed)

    def with_prior(self, edge_prior: EdgePrior) -> "Network":
        """The same analysis with another prior probability for each edge."""
        return Network(self._scatter, edge_prior, *self._settings)

    def describe_edge_prior(self) -> str:
        """State the prior probability of an edge."""
        priors = squareform(self._priors, checks=False)
        if np.ptp(priors) == 0:
            return f"{priors[0]:.3g} for each edge"
        return f"{priors.min():.3g} to {priors.max():.3g}, depending on the edge"

    def centrality_draws(self, measure: str = "strength") -> pd.DataFrame:
        """Up to 1,000 draws of each node's "strength", "closeness" or "betweenness"."""
        if measure not in MEASURES:
            raise ValueError(f"There is no measure {measure!r}. {suggest(measure, MEASURES)}")
        step = -(-len(self._partials) // CENTRALITY_DRAWS)
        values = [MEASURES[measure](squareform(each)) for each in self._partials[::step]]
        return pd.DataFrame(values, columns=self._scatter.names, dtype=float)

    def centrality(self, measure: str = "strength", level: float = 0.95) -> pd.DataFrame:
        """A row a node: its centrality, and the probability that it is the most central."""
        draws = self.centrality_draws(measure)
        highest = draws.eq(draws.max(axis=1), axis=0)
        table = summarise_draws(draws, level)
        return table.assign(most_central=highest.div(highest.sum(axis=1), axis=0).mean())

    @cached_property
    def _ranked(self) -> tuple[np.ndarray, np.ndarray]:
        keys = self._graphs.view(f"V{self._graphs.shape[1]}")[:, 0]
        _, first, visits = np.unique(keys, return_index=True, return_counts=True)
        leaning = 2 * self._found.probabilities[0] - 1
        nearness = np.array([self._unpack(self._graphs[row]) @ leaning for row in first])
        order = np.lexsort([-nearness, -visits])
        return self._graphs[first[order]], visits[order]

    def _unpack(self, packed: np.ndarray) -> np.ndarray:
        return np.unpackbits(packed, count=self._partials.shape[1])

    def _matrix(self, upper: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(squareform(upper), self._scatter.names, self._scatter.names)

    def _summary(self) -> Summary:
        table = self.table
        top = table.iloc[np.argsort(-table["partial_correlation"].abs())[:EDGES_SHOWN]]
        interval = "{partial_correlation:.2f} [{lower:.2f}, {upper:.2f}]".format_map
        shown = pd.DataFrame(
            {
                "probability": top["probability"].map(format_probability),
                "inclusion BF": [format_verdict(each, "for", "against") for each in top["log_bf"]],
                "partial correlation [95%]": top.apply(interval, axis=1),
            }
        ).set_axis([f"{first}–{second}" for first, second in top.index])
        counts = table["verdict"].value_counts()
        verdicts = [
            f"{counts.get(each, 0):,} {each}" for each in ("present", "undecided", "absent")
        ]
        notes = [
            f"Of {len(table):,} possible edges, {', '.join(verdicts)}, by a Bayes factor of "
            f"{DECISIVE_BF}. The {len(top)} strongest are shown; odds stop at a million to one.",
            *self._scatter.notes,
            f"Priors: G-Wishart(3, I), and {self.describe_edge_prior()}.",
            f"{CHAINS} chains, {len(self._graphs):,} scans in all. Largest Monte Carlo error of an "
            f"edge probability: {self._found.errors.max():.3f}.",
        ]
        title = f"Network of {len(self._scatter.names)} variables"
        if self._is_fixed:
            title, shown, notes = (
                f"{title}, given one graph",
                shown.iloc[:, -1:],
                self._scatter.notes,
            )
        return Summary(title, [shown], notes, self.problems)


def network(
    data: pd.DataFrame,
    seed: Seed = None,
    *,
    columns: Sequence[str] | None = None,
    edge_prior: EdgePrior = 0.5,
    precision: float = 0.01,
    prior_only: bool = False,
    progress: bool = True,
    participant: Participant = None,
    missing: Missing = None,
    duplicates: Duplicates = None,
) -> Network:
    """Ask which variables are related once all the others are allowed for, averaging over graphs.

    The columns are standardised and taken as jointly normal, with a G-Wishart(3, I) prior on
    their precision matrix.

    Args:
        data: A row a person and a column a variable, up to 150. Rows with a gap are dropped and
            counted. There may be fewer rows than columns.
        seed: The same seed gives the same numbers.
        columns: The variables to use. By default all.
        edge_prior: The prior probability of each edge. 0.5 makes all graphs equally likely. A
            symmetric matrix or data frame, variables × variables, gives each edge its own.
        precision: Sampling goes on until no edge probability has a larger Monte Carlo error.
        prior_only: Ignore the values in the data, to see what the prior expects.
        progress: Whether to show a progress line.
        participant: The column of people, whose rows are then averaged; or False if every row is
            a different person, though some column seems to say otherwise.
        missing: Codes for no value, such as [999]; or [] if there are none. See `screen`.
        duplicates: Whether to "drop" or "keep" rows that look like copies of earlier ones.
    """
    scatter = read_scatter(data, columns, missing, duplicates, participant)
    if prior_only:
        scatter = Scatter(scatter.names, 0 * scatter.products, 0, ["The prior alone: no data."])
    root = int(np.random.default_rng(seed).integers(2**62))
    result = Network(scatter, edge_prior, precision, root, progress)
    warn_unreliable(result.problems)
    return result
