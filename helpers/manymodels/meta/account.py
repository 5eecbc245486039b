"""The account of a meta-analysis."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from manymodels.core.averaging import summarise
from manymodels.core.comparison import Comparison
from manymodels.core.exhibits import Exhibit, Figure, Table
from manymodels.core.priors import describe_prior
from manymodels.core.words import count_of, format_estimate

STUDIES_A_PAGE = 36
MOST_LABELLED = 108
NAMES = {
    "delta": "Mean effect δ",
    "tau": "SD between studies τ",
    "new_study": "A new study's effect",
}


class MetaAccount(Comparison):
    """See `Account`."""

    def title(self) -> str:
        return f"Meta-analysis of {count_of(len(self.result.data), 'study', 'studies')}"

    def approach(self) -> str:
        return (
            "We averaged over fixed- and random-effects meta-analyses, each with and without a "
            "mean effect δ (Gronau et al., 2017)."
        )

    def sample(self) -> list[str]:
        studies = self.result.data
        sizes = studies.drop(columns=["effect", "se"]).sum(axis=1, skipna=False)
        people = f", from {sizes.sum():,.0f} people" if (sizes > 0).all() else ""
        estimates = count_of(len(studies), "estimate")
        notes = [f"We analysed {estimates} of {studies.attrs['effect']}{people}."]
        if len(studies) == 1:
            notes.append("One study cannot show heterogeneity, so that part rests on the prior.")
        return notes

    def assumptions(self) -> list[str]:
        return [
            self.result.hypotheses.describe(),
            f"The between-study SD τ had the prior {describe_prior(self.result.heterogeneity)}.",
            *super().assumptions(),
            "The estimates were treated as independent, with no correction for publication bias.",
        ]

    def overview(self) -> list[str]:
        return [self.best_models()]

    def highlights(self) -> list[str]:
        return [self.size("effect")] if "delta" in self.sizes.index else []

    def claim(self, term: str) -> str:
        return self.result.hypotheses.claim if term == "effect" else term

    def size(self, term: str) -> str:
        if term != "effect":
            return f"In the random-effects models, τ was {format_estimate(self.sizes.loc['tau'])}."
        delta = self.sizes.loc["delta"]
        ratio = (
            f", a ratio of {format_estimate(np.exp(delta))}"
            if self.result.data.attrs["is_logged"]
            else ""
        )
        return f"{self.result.hypotheses.estimated} δ was {format_estimate(delta)}{ratio}."

    @cached_property
    def sizes(self) -> Any:
        """Each estimate from the models that have it, with the prior on δ uncut."""
        either = self.result.with_prior(alternative="two-sided")
        sizes = either.estimates(conditional=True)
        prior = either.table["prior"].filter(like="random")
        weights = {name: np.log(p) + either.log_bf(name) for name, p in prior.items() if p}
        tau = summarise(either.evidence, weights, True, 0.95).filter(["tau"], axis=0)
        return pd.concat([sizes.drop("tau", errors="ignore"), tau])

    def findings(self) -> list[str]:
        terms = self.log_bfs.index if len(self.result.data) > 1 else self.log_bfs.index[:1]
        return [self.finding(term) for term in terms]

    def evidence(self) -> list[Exhibit]:
        count = len(self.result.data)
        step = STUDIES_A_PAGE if count <= MOST_LABELLED else count
        forests = [Figure("forest", studies=slice(at, at + step)) for at in range(0, count, step)]
        estimates = self.estimates("parameters").cells.rename(index=NAMES)
        return [Table("pooled", estimates), *(forests if "delta" in self.sizes.index else [])]

    def checks(self) -> list[Exhibit]:
        return [Figure("funnel"), Figure("cumulative"), Figure("robustness")]

    def alternatives(self) -> dict[str, pd.Series]:
        choices = self.at_other_scales("prior scale of δ")
        for name, factor in [("half", 0.5), ("double", 2)]:
            log_bfs = self.result.with_tau_scale(factor).inclusion()["log_bf"]
            choices[f"with {name} the prior scale of τ"] = log_bfs
        for kind in ("fixed", "random"):
            log_bf = self.result.log_bf(f"effect {kind}", f"null {kind}")
            choices[f"with {kind} effects only"] = pd.Series({"effect": log_bf})
        return choices
