"""Methods and results in words, ready to adapt for a paper. Each function takes a result."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from manymodels.display import Summary, count_of, format_odds, format_probability, join_words
from manymodels.meta.studies import ONE_STUDY

if TYPE_CHECKING:
    from manymodels.detection.result import Ensemble
    from manymodels.evidence.model_set import ModelSet
    from manymodels.linear.anovas import Anova
    from manymodels.linear.regressions import Regression
    from manymodels.linear.results import LinearModels
    from manymodels.linear.ttests import TTest
    from manymodels.meta.analysis import MetaAnalysis
    from manymodels.networks.analysis import Network

SOURCES = json.loads(Path(__file__).with_name("sources.json").read_text("utf-8"))
MOST_TERMS = 12


@dataclass(frozen=True, repr=False)
class Report:
    """Two paragraphs, each a list of sentences, followed by the sources that they cite."""

    method: Sequence[str]
    results: Sequence[str]
    problems: Sequence[str] = ()

    @property
    def paragraphs(self) -> list[str]:
        """The text."""
        method = " ".join([*self.method, f"We used manymodels {version('manymodels')}."])
        alerts = [f"Do not report this yet. {problem}" for problem in self.problems]
        cited = [source for citation, source in SOURCES.items() if citation in method]
        return [*alerts, f"Method. {method}", f"Results. {' '.join(self.results)}", *cited]

    def __repr__(self) -> str:
        return "\n\n".join(self.paragraphs)

    def _repr_html_(self) -> str:
        body = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in self.paragraphs)
        return f'<blockquote class="tex2jax_ignore mathjax_ignore">{body}</blockquote>'


def table(data: pd.DataFrame) -> Summary:
    """What `read_table` found: the size of a table, and each column's type, gaps and values."""
    rows = []
    for _, column in data.iloc[:, :60].items():
        is_number, values = column.dtype.kind in "iuf", column.dropna().unique()
        shown = ", ".join(sorted(str(value)[:30] for value in values[:5])) + ", …" * (
            len(values) > 5
        )
        if is_number and len(values) > 5:
            shown = f"{column.min():g} to {column.max():g}"
        rows.append(["numbers" if is_number else "text", column.isna().sum(), len(values), shown])
    columns = pd.DataFrame(rows, data.columns[:60], ["type", "gaps", "distinct", "values"])
    title = f"{len(data):,} rows and {data.shape[1]:,} columns"
    title += ", of which the first 60 are shown" * (data.shape[1] > 60)
    return Summary(title, [columns], data.attrs.get("notes", []))


def ttest(test: "TTest", names: Sequence[object] = ("x", "y"), mu: float | None = None) -> Report:
    """A t-test. `names` are those of its samples. `mu` is needed only after `ttest_from_stats`."""
    mu = test.mu or mu or 0
    variances = []
    if test.spreads is not None:
        variances = [
            "Both models averaged over equal and unequal variances, at even odds, with a "
            "Beta(1.5, 1.5) prior on the first group's share (Maier et al., 2025)."
        ]
    elif test.design == "Two-sample":
        variances = ["The variances were taken to be equal."]
    what = names[0] if test.design == "One-sample" else f"{names[0]} minus {names[1]}"
    median, lower, upper = test.effect_size()
    return Report(
        [
            f"We compared the mean of {what} with {mu:g} by a Bayesian {test.design.lower()} "
            "t-test (Rouder et al., 2009), with a prior on the standardised effect δ.",
            test.hypotheses.describe(),
            *variances,
            *test.notes,
        ],
        [
            f"The data, {test.describe_statistic()}, gave "
            f"{_evidence(test.log_bf('effect'), 'the effect model')}.",
            _range(test.robustness(test.scale * np.geomspace(0.5, 2, 9))),
            f"Assuming an effect, the median δ was {median:.2f}, 95% interval "
            f"[{lower:.2f}, {upper:.2f}].",
        ],
    )


def anova(result: "Anova") -> Report:
    """An ANOVA or ANCOVA."""
    error = f"No Bayes factor had a numerical error above {result.table['error'].max():.2%}."
    return _linear(result, "default priors on effects (Rouder et al., 2012)", [error])


def regression(result: "Regression") -> Report:
    """A regression."""
    return _linear(result, "one prior on the slopes of each model (Liang et al., 2008)", [])


def meta_analysis(result: "MetaAnalysis") -> Report:
    """A meta-analysis."""
    log_bf, delta = result.inclusion()["log_bf"], result.estimates(conditional=True).loc["delta"]
    scales = result.scale * np.geomspace(0.5, 2, 9)
    heterogeneity = f"They gave {_evidence(log_bf['heterogeneity'], 'heterogeneity')}."
    is_alone = len(result.data) == 1
    return Report(
        [
            "We averaged over fixed- and random-effects models of "
            f"{count_of(len(result.data), 'estimate')}, each with and without "
            "an effect (Gronau et al., 2017).",
            *result.notes,
            result.describe(),
            f"The models' prior probabilities were {_priors(result)}.",
            "The estimates were treated as independent, with no correction for publication bias.",
        ],
        [
            f"The data gave {_evidence(log_bf['effect'], 'an effect')}.",
            _range(result.robustness(scales)["effect"]),
            ONE_STUDY if is_alone else heterogeneity,
            f"Assuming an effect, the median δ was {delta['median']:.3f}, 95% interval "
            f"[{delta['lower']:.3f}, {delta['upper']:.3f}].",
        ],
    )


def network(result: "Network") -> Report:
    """A network."""
    pairs, counts = result.table, result.table["verdict"].value_counts()
    present = pairs[pairs["verdict"] == "present"].sort_values("partial_correlation", key=abs)
    strongest = [
        f"{first} with {second} ({row['partial_correlation']:.2f}, 95% interval "
        f"[{row['lower']:.2f}, {row['upper']:.2f}])"
        for (first, second), row in zip(present.index, present.to_dict("records"), strict=True)
    ][:-4:-1]
    return Report(
        [
            f"We averaged over Gaussian graphical models of {len(result.edges)} variables (Hinne "
            "et al., 2020), with a G-Wishart(3, I) prior (Roverato, 2002) and a prior probability "
            f"of {result.describe_edge_prior()}.",
            *result.notes,
            f"No edge probability had a Monte Carlo error above {pairs['error'].max():.3f}.",
        ],
        [
            f"Of {len(pairs):,} possible edges, {counts.get('present', 0):,} had a Bayes factor of "
            f"at least 10 for their presence and {counts.get('absent', 0):,} for their absence, "
            f"leaving {counts.get('undecided', 0):,} undecided.",
            *[f"Strongest among the present, by partial correlation: {join_words(strongest)}."]
            * bool(strongest),
        ],
        result.problems,
    )


def ensemble(result: "Ensemble") -> Report:
    """An ensemble of detection models. Classes with a weight of 0 are not mentioned."""
    weights, counts = result.weights[result.weights > 0], result.counts
    scales = join_words([f"{scale:.3g}" for scale in result.table.index.unique("scale")])
    classes = join_words([f"{name} (weight {weight:.2g})" for name, weight in weights.items()])
    pooled = [f"{name} {format_probability(p)}" for name, p in result.probabilities.items()]
    favourites = result.table.groupby(level="class").mean().idxmax(axis=1)[weights.index]
    choices = join_words([f"{best!r} under {name!s}" for name, best in favourites.items()])
    inclusion = result.inclusion()
    return Report(
        [
            f"We asked whether {counts.levels[0]!r} and {counts.levels[1]!r} differ in "
            "discriminability, bias, both or neither, with an ensemble of hierarchical models "
            f"(Singmann et al., 2018). There were {counts.describe()}",
            *result.notes,
            f"The model classes were {classes}. Standardised effects had Cauchy priors with scale "
            f"{scales}. Each process had a prior probability of differing of "
            f"{join_words(list(dict.fromkeys(inclusion['prior'].map('{:.2g}'.format))))}.",
            f"No Monte Carlo error was above {result.table_errors.to_numpy().max():.3f}.",
        ],
        [
            f"The ensemble probabilities of what differs were: {join_words(pooled)}.",
            *(
                f"There was {_evidence(log_bf, f'a difference in {process}')}."
                for process, log_bf in inclusion["log_bf"].items()
            ),
            f"The most probable hypothesis was {choices}.",
        ],
        result.problems,
    )


def comparison(result: "ModelSet", notes: Sequence[str] = ()) -> Report:
    """Any set of models from `compare`. `notes` are sentences on the data, as `screen` gives."""
    ranked, methods = result.top(MOST_TERMS), {each.method for each in result.evidence.values()}
    bridged = " (Meng & Wong, 1996)" * any("bridge" in method for method in methods)
    shares = [f"{name} {format_probability(p)}" for name, p in ranked["posterior"].items()]
    results = [f"The posterior probabilities were: {join_words(shares)}."]
    if len(ranked) > 1:
        first, second = ranked.index[:2]
        preference = _evidence(result.log_bf(first, second), f"{first!r}, compared with {second!r}")
        results.append(f"There was {preference}.")
    method = (
        f"We compared {len(result.names)} models by their marginal likelihoods, computed by "
        f"{join_words(sorted(methods))}{bridged}, with prior probabilities of {_priors(result)}. "
        f"No Bayes factor had a numerical error above {result.table['error'].max():.1%}."
    )
    return Report([method, *notes], results, result.problems)


def _linear(result: "LinearModels", approach: str, extra: list[str]) -> Report:
    inclusion = result.inclusion().dropna(subset="log_bf")
    ranked = inclusion.sort_values("log_bf", ascending=False)["log_bf"]
    terms = [
        f"There was {_evidence(log_bf, f'including {term}')}."
        for term, log_bf in ranked.head(MOST_TERMS).items()
    ]
    if len(rest := ranked.iloc[MOST_TERMS:]):
        terms.append(
            f"No other term had an inclusion Bayes factor above {format_odds(rest.max())}."
        )
    best = format_probability(result.top(1)["posterior"].item())
    return Report(
        [
            f"We averaged over {result.space.count:,} linear models of {result.design.outcome} "
            f"(Hinne et al., 2020), using {approach}.",
            *result.design.describe(),
            result.space.describe(),
            *result.describe()[1],
            *extra,
        ],
        [f"The most probable model was {result.best!r}, with probability {best}.", *terms],
        result.problems,
    )


def _evidence(log_bf: float, claim: str) -> str:
    """Jeffreys's words for a Bayes factor, with its size and direction."""
    if np.isnan(log_bf):
        return f"no test of {claim}"
    strength = ["weak", "moderate", "strong"][np.searchsorted(np.log([3, 10]), abs(log_bf))]
    side = "for" if log_bf >= 0 else "against"
    return f"{strength} evidence {side} {claim} (Bayes factor {format_odds(abs(log_bf))} {side})"


def _range(log_bfs: pd.Series) -> str:
    ends = [
        f"{format_odds(abs(x))} {'for' if x >= 0 else 'against'}"
        for x in log_bfs.agg(["min", "max"])
    ]
    return f"With prior scales from half to double, it lay between {ends[0]} and {ends[1]}."


def _priors(result: "ModelSet") -> str:
    prior = result.table["prior"].map("{:.2g}".format)
    return f"{prior.iloc[0]} each" if prior.nunique() == 1 else join_words(prior.tolist())
