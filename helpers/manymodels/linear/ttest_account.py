"""The account of a t-test."""

from dataclasses import replace

import numpy as np
import pandas as pd

from manymodels.core.comparison import Comparison
from manymodels.core.display import Summary
from manymodels.core.exhibits import Exhibit, Figure, Table
from manymodels.core.words import (
    format_estimate,
    format_number,
    format_verdict,
    join_words,
    name_level,
)


class TTestAccount(Comparison):
    """See `Account`. `names` are those of the samples, and `mu` the value that is no effect."""

    def __init__(self, result: object) -> None:
        super().__init__(result)
        samples = self.result.samples
        self.columns: list[pd.Series] = samples.columns if samples else []
        self.names = [column.name for column in self.columns]
        if self.columns and (group := self.columns[0].attrs.get("group")):
            self.names = [name_level(group, name) for name in self.names]
        self.mu = samples.mu if samples else 0

    def title(self) -> str:
        kind = f"{self.result.kind} t-test"
        return f"{kind} of {self._subject()}" if self.names else kind

    def approach(self) -> str:
        sources = ["Rouder et al., 2009"]
        if self.result.hypotheses.null:
            sources.insert(0, "Morey & Rouder, 2011")
        if self.result.hypotheses.prior.median() != 0:
            sources.insert(0, "Gronau et al., 2020")
        mean = "mean of" if self.result.kind == "One-sample" else "mean difference in"
        return (
            f"We compared the {mean} {self._subject()} with {self.mu:g} by a Bayesian "
            f"{self.result.kind.lower()} t-test ({'; '.join(sources)})."
        )

    def sample(self) -> list[str]:
        if self.result.kind == "Two-sample" and self.columns:
            sizes = [
                f"{len(x):,} in {name}" for x, name in zip(self.columns, self.names, strict=True)
            ]
            return [f"The groups had {self._count():,} observations: {join_words(sizes)}."]
        unit = "pairs" if self.result.kind == "Paired" else "observations"
        return [f"There were {self._count():,} {unit}."]

    def assumptions(self) -> list[str]:
        notes = [self.result.hypotheses.describe()]
        if self.result.spreads is not None:
            notes.append(
                "Both hypotheses averaged over equal and unequal variances, at even odds, with a "
                "Beta(1.5, 1.5) prior on the first group's share of their sum (Maier et al., 2025)."
            )
        elif self.result.kind == "Two-sample":
            notes.append("The variances were taken to be equal.")
        return notes

    def overview(self) -> list[str]:
        means = [f"{M} (SD = {SD}) for {name}" for name, _, M, SD in self._describe().itertuples()]
        if not means:
            return [f"The statistic was {self._statistic()}."]
        return [f"The mean was {join_words(means)}, {self._statistic()}."]

    def highlights(self) -> list[str]:
        notes = [f"{self._statistic()}.", self.size("effect")]
        if self.mu:
            notes.append(f"No effect means a value of {self.mu:g}.")
        if self.result.spreads is not None:
            verdict = format_verdict(self.log_bfs["unequal variances"], "for unequal", "for equal")
            notes.append(f"The Bayes factor was {verdict} variances.")
        return notes

    def claim(self, term: str) -> str:
        return self.result.hypotheses.claim if term == "effect" else "a difference in variance"

    def size(self, term: str) -> str:
        if term != "effect":
            return ""
        delta = format_estimate(self.result.two_sided().effect_size())
        sentence = f"{self.result.hypotheses.estimated} δ was {delta}."
        if not self.columns:
            return sentence
        means = [column.mean() for column in self.columns]
        gap = means[0] - (means[1] if means[1:] else self.mu)
        rival = f"that for {self.names[1]}" if means[1:] else f"{self.mu:g}"
        amount = format_number(abs(gap), self.columns[0].std() or 1)
        side = "below" if gap < 0 else "above"
        return f"{sentence} In the data, the mean for {self.names[0]} was {amount} {side} {rival}."

    def evidence(self) -> list[Exhibit]:
        table = [Table("samples", self._describe())] if self.columns else []
        return [*table, Figure("effect_size")]

    def checks(self) -> list[Exhibit]:
        curve = Figure("robustness", scales=self.result.scale * 2 ** np.arange(-3, 2.1, 0.25))
        return [Figure("samples"), curve] if self.columns else [curve]

    def alternatives(self) -> dict[str, pd.Series]:
        choices = self.at_other_scales("prior scale")
        if self.result.spreads is not None:
            for kind in ("equal", "unequal"):
                log_bf = self.result.variances.log_bf(f"effect, {kind}", f"null, {kind}")
                choices[f"with {kind} variances"] = pd.Series({"effect": log_bf})
        return choices

    def summary(self) -> Summary:
        verdict = format_verdict(self.result.log_bf("effect"), "for an effect", "for the null")
        return replace(super().summary(), title=f"{self.title()}: Bayes factor {verdict}")

    def _subject(self) -> str:
        difference = " minus ".join(map(str, self.names))
        outcome = self.columns[0].attrs.get("outcome") if self.columns else None
        if self.result.kind == "One-sample" or not difference:
            return difference or "the scores"
        return f"{outcome or 'scores'} ({difference})"

    def _count(self) -> int:
        return int(self.result.df) + (2 if self.result.kind == "Two-sample" else 1)

    def _statistic(self) -> str:
        name, t, df = "t", self.result.t, self.result.df
        if self.result.spreads is not None:
            name, (t, df) = "Welch's t", self.result.spreads.welch
        d = f"{'dz' if self.result.kind == 'Paired' else 'd'} = {format_number(self.result.d)}"
        return f"{name}({df:,.1f}) = {format_number(t)}, {d}".replace(".0)", ")")

    def _describe(self) -> pd.DataFrame:
        rows = [
            [
                f"{len(x):,}",
                format_number(x.mean(), x.std() or 1),
                format_number(x.std(), x.std() or 1),
            ]
            for x in self.columns
        ]
        names = pd.Index(self.names[: len(rows)], name="Sample")
        return pd.DataFrame(rows, names, ["n", "M", "SD"])
