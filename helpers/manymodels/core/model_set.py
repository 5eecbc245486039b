"""A set of models: posterior probabilities, Bayes factors and inclusion, all in log space."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from manymodels.core import averaging
from manymodels.core.account import Account
from manymodels.core.comparison import MODELS_SHOWN, Comparison
from manymodels.core.draws import DataTree
from manymodels.core.evidence import Evidence, check_comparable
from manymodels.core.inclusion import find_parts, weigh_terms
from manymodels.core.montecarlo import Seed
from manymodels.core.result import Result
from manymodels.core.weights import Weights, in_order, normalise
from manymodels.core.words import quote_all

type Terms = Mapping[str, Collection[str]]


class ModelSet(Result):
    """Models of the same data, each with its evidence and prior probability. See `compare`.

    Attributes:
        names: The models' names.
        evidence: Each model's `Evidence`.
        terms: Each model's terms, if they were given.
    """

    _account_type: type[Account] = Comparison
    has_terms = True
    rebuild: Callable[[float], "ModelSet"] | None = None

    def __init__(
        self,
        evidence: Mapping[str, Evidence],
        prior: Weights = None,
        terms: Terms | None = None,
        title: str | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        check_comparable(evidence)
        self.title, self.reading = title or f"Comparison of {len(evidence)} models", notes
        self.evidence, self.names = dict(evidence), list(evidence)
        self.problems = tuple(
            f"{name}: {problem}" for name, each in evidence.items() for problem in each.problems
        )
        self.terms = None if terms is None else _read_terms(terms, self.names)
        self.has_terms = terms is not None
        held = self.terms or {name: () if name == "null" else (name,) for name in self.names}
        self.term_names = list(dict.fromkeys(term for each in held.values() for term in each))
        self.parts = find_parts([str(x).split(":") if terms else [x] for x in self.term_names])
        empty = [name for name in self.names if not held[name]]
        self._reference = self.names.index("null" if "null" in held else (empty or self.names)[0])
        models = np.array([[term in each for term in self.term_names] for each in held.values()])
        with np.errstate(divide="ignore"):
            log_prior = np.log(normalise(prior, self.names, "prior"))
        values, errors = np.transpose([(each.log_value, each.error) for each in evidence.values()])
        self._weigh(models, log_prior, values, errors)

    @property
    def reference(self) -> str:
        """The model that Bayes factors are stated against: the null, or else the first."""
        return self._names_of(np.array([self._reference]))[0]

    @property
    def largest_error(self) -> float:
        """The largest standard error of a `log_bf` in `table`."""
        others = np.delete(self._errors, self._reference)
        return float(np.hypot(others.max(initial=0), self._errors[self._reference]))

    @property
    def table(self) -> pd.DataFrame:  # type: ignore[override]
        """A row a model: prior, posterior, log_bf against `reference`, and its standard error."""
        return self._tabulate(np.arange(len(self._models)))

    def top(self, count: int = MODELS_SHOWN) -> pd.DataFrame:
        """The rows of `table` for the most probable models, best first."""
        return self._tabulate(self._best_rows(count))

    def log_bf(self, model: str, against: str | None = None) -> float:
        """The log Bayes factor for one model against another (by default `reference`)."""
        against = self.reference if against is None else against
        return self._log_evidence_of(model) - self._log_evidence_of(against)

    def inclusion(self, matched: bool = False) -> pd.DataFrame:
        """A row a term: its prior and posterior probability, log Bayes factor and error.

        A term that every model has gets a missing Bayes factor. If no terms were given, each
        model but "null" is set against all the others.

        Args:
            matched: Compare only pairs of models that differ in the term alone, leaving out
                models with an interaction that contains it. The probabilities are then those
                among the compared models.
        """
        terms, parts = pd.Index(self.term_names, name="term"), self.parts if matched else None
        weights = self._log_prior, self._log_joint, self._errors
        return self._flagged(weigh_terms(terms, self._models, *weights, parts))

    def estimates(
        self, conditional: bool = False, level: float = 0.95, model: str | None = None
    ) -> pd.DataFrame:
        """A row a parameter: its mean, median, SD and central interval, averaged over models.

        Vectors of over a dozen values are left out, and models given as numbers have no rows.

        Args:
            conditional: Leave out the null models, and those that lack the parameter. Otherwise
                it is 0 in them.
            level: The probability inside the interval.
            model: Use this model alone.
        """
        weights = dict(zip(self.names, self._log_joint, strict=True))
        if model is not None:
            weights = {model: self._log_evidence_of(model)}
        elif conditional:
            weights = {x: weights[x] for x in weights if not re.match(r"null\b", str(x))}
        return self._flagged(averaging.summarise(self.evidence, weights, conditional, level))

    def with_scale(self, scale: float) -> "ModelSet":
        """The same analysis at another prior scale.

        Models whose priors are fixed have none, so the prior odds of each term are multiplied
        by `scale` instead.
        """
        if self.rebuild:
            return self.rebuild(scale)
        prior = np.exp(self._log_prior) * scale ** self._models.sum(axis=1)
        return ModelSet(self.evidence, prior, self.terms, self.title, self.reading)

    def draws(
        self,
        names: str | Sequence[str] | None = None,
        absent: float | Mapping[str, float] | None = None,
        size: int = 4000,
        seed: Seed = None,
    ) -> DataTree:
        """Model-averaged posterior draws: each comes from one model, picked by its probability.

        Args:
            names: The variables to draw. By default all.
            absent: The value of a variable in a model that lacks it, such as 0 for a slope; one
                number, or one for each name. To average only over the models that have it, give
                the others a prior of 0.
            size: How many draws. Their coordinate `model` says where each came from.
            seed: The same seed gives the same draws.
        """
        return averaging.Mixture(self.evidence, self.table, size, seed).posterior(names, absent)

    def predict(self, data: Any = None, size: int = 4000, seed: Seed = None) -> DataTree:
        """Model-averaged posterior predictive draws, as the group `posterior_predictive`.

        Args:
            data: New predictor values: a data frame for Bambi models, or values for the `pm.Data`
                of PyMC models, by name. By default the fitted ones.
            size: How many draws. Their coordinate `model` says where each came from.
            seed: The same seed gives the same draws.
        """
        return averaging.Mixture(self.evidence, self.table, size, seed).predictions(data)

    def _weigh(
        self, models: np.ndarray, log_prior: np.ndarray, values: np.ndarray, errors: np.ndarray
    ) -> None:
        self._models, self._log_prior = models.astype(bool, copy=False), log_prior
        self._log_evidence, self._errors, self._log_joint = values, errors, log_prior + values
        if np.isneginf(self._log_joint).all():
            raise ValueError("No model with a prior probability above 0 can produce the data.")
        self._log_total = logsumexp(self._log_joint)

    def _names_of(self, rows: np.ndarray) -> list[str]:
        return [self.names[row] for row in rows]

    def _log_evidence_of(self, model: str) -> float:
        if model not in self.evidence:
            raise KeyError(f"No model {model!r}; the models are {quote_all(self.names)}.")
        return self.evidence[model].log_value

    def _best_rows(self, count: int) -> np.ndarray:
        # Ranked in logs, because the probabilities of poor models all round to 0.
        return np.argsort(-self._log_joint, kind="stable")[:count]

    def _tabulate(self, rows: np.ndarray) -> pd.DataFrame:
        base = self._reference
        with np.errstate(invalid="ignore"):
            log_bf = self._log_evidence[rows] - self._log_evidence[base]
        columns = {
            "prior": np.exp(self._log_prior[rows]),
            "posterior": np.exp(self._log_joint[rows] - self._log_total),
            "log_bf": np.where(rows == base, 0.0, log_bf),
            "error": np.where(rows == base, 0.0, np.hypot(self._errors[rows], self._errors[base])),
        }
        return self._flagged(pd.DataFrame(columns, pd.Index(self._names_of(rows), name="model")))


def _read_terms(terms: Terms, names: list[str]) -> dict[str, tuple[str, ...]]:
    # "b:a" is the same term as "a:b"; the first spelling seen names it.
    spelling: dict[frozenset[str], str] = {}
    read = {}
    for name, held in zip(names, in_order(terms, names, "terms"), strict=True):
        if isinstance(held, str):
            raise TypeError('Give each model\'s terms as a list, as in {"a": ["a"]}.')
        read[name] = tuple(spelling.setdefault(frozenset(x.split(":")), x) for x in held)
    return read
