"""A set of models: posterior probabilities, Bayes factors and inclusion, all in log space."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from manymodels.display import (
    Displayed,
    Summary,
    format_odds,
    format_probability,
    format_verdict,
    quote_all,
)
from manymodels.evidence.estimate import Evidence
from manymodels.evidence.weights import Weights, normalise

if TYPE_CHECKING:
    import xarray as xr

type Seed = int | np.random.Generator | None
# The models with a term, and those without it.
type Sides = tuple[np.ndarray, np.ndarray]
type Terms = Mapping[str, Collection[str]]

MODELS_SHOWN = 10


class ModelSet(Displayed):
    """Models of the same data, each with its evidence and prior probability. See `compare`."""

    def __init__(
        self,
        evidence: Mapping[str, Evidence],
        prior: Weights = None,
        terms: Terms | None = None,
        title: str | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self._title = title or f"Comparison of {len(evidence)} models"
        self._notes = notes
        self.evidence = dict(evidence)
        self.names = list(evidence)
        _check_comparable(self.evidence)
        self.terms = None if terms is None else _read_terms(terms, self.names)
        with np.errstate(divide="ignore"):
            log_prior = np.log(normalise(prior, self.names, "prior"))
        values = np.array([each.log_value for each in evidence.values()])
        self._weigh(log_prior, values, np.array([each.error for each in evidence.values()]))

    def _weigh(self, log_prior: np.ndarray, log_evidence: np.ndarray, errors: np.ndarray) -> None:
        self._log_prior, self._log_evidence, self._errors = log_prior, log_evidence, errors
        self._log_joint = log_prior + log_evidence
        if np.isneginf(self._log_joint).all():
            raise ValueError("No model with a prior probability above 0 can produce the data.")
        self._log_total = logsumexp(self._log_joint)

    @property
    def reference(self) -> str:
        """The model that Bayes factors are stated against: the null, or else the first."""
        empty = [name for name, terms in (self.terms or {}).items() if not terms]
        return "null" if "null" in self.names else (empty or self.names)[0]

    @property
    def problems(self) -> tuple[str, ...]:
        """What went wrong in any model's estimate."""
        return tuple(
            f"{name}: {problem}"
            for name, each in self.evidence.items()
            for problem in each.problems
        )

    @property
    def reliable(self) -> bool:
        """Whether every model's estimate can be trusted."""
        return not self.problems

    @property
    def table(self) -> pd.DataFrame:
        """A row a model: prior, posterior, log_bf against `reference`, and its standard error."""
        rows = np.arange(len(self.names))
        return self._tabulate(rows, self.names, self.names.index(self.reference))

    def top(self, count: int = MODELS_SHOWN) -> pd.DataFrame:
        """The rows of `table` for the most probable models, best first."""
        # Ranked in logs, because the probabilities of poor models all round to 0.
        return self.table.iloc[np.argsort(-self._log_joint, kind="stable")[:count]]

    def log_bf(self, model: str, against: str | None = None) -> float:
        """The log Bayes factor for `model` against another (by default `reference`)."""
        against = self.reference if against is None else against
        for name in (model, against):
            if name not in self.evidence:
                raise KeyError(f"No model {name!r}; the models are {quote_all(self.names)}.")
        return self.evidence[model].log_value - self.evidence[against].log_value

    def inclusion(self, matched: bool = False) -> pd.DataFrame:
        """A row a term: its prior and posterior probability, log Bayes factor and error.

        Args:
            matched: Compare only pairs of models that differ in the term alone, leaving out
                models with an interaction that contains it. The probabilities are then those
                among the compared models.

        A term with no models on one side, such as one that every model has, gets a missing
        Bayes factor.
        """
        rows = {term: self._contrast(*sides) for term, sides in self._sides(matched)}
        columns = ["prior", "posterior", "log_bf", "error"]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
        return mark_unreliable(table.rename_axis("term"), self.reliable)

    def draws(
        self,
        names: str | Sequence[str],
        absent: float | Mapping[str, float] | None = None,
        size: int = 4000,
        seed: Seed = None,
    ) -> "xr.DataTree":
        """Model-averaged posterior draws: each comes from one model, picked by its probability.

        Args:
            names: The variables to draw.
            absent: The value of a variable in a model that lacks it, such as 0 for a slope; one
                number, or one for each name. To average only over the models that have it, give
                the others a prior of 0.
            size: How many draws. Their coordinate `model` says where each came from.
            seed: The same seed gives the same draws.
        """
        from manymodels.evidence.averaging import mix_posteriors

        listed = [names] if isinstance(names, str) else list(names)
        return mix_posteriors(self, listed, absent, size, np.random.default_rng(seed))

    def predict(self, data: Any = None, size: int = 4000, seed: Seed = None) -> "xr.DataTree":
        """Model-averaged posterior predictive draws, as the group `posterior_predictive`.

        Args:
            data: New predictor values: a data frame for Bambi models, or values for the `pm.Data`
                of PyMC models, by name. By default the fitted ones.
            size: How many draws. Their coordinate `model` says where each came from.
            seed: The same seed gives the same draws.
        """
        from manymodels.evidence.averaging import mix_predictions

        return mix_predictions(self, data, size, np.random.default_rng(seed))

    def _tabulate(self, rows: np.ndarray, names: list[str], base: int) -> pd.DataFrame:
        with np.errstate(invalid="ignore"):
            log_bf = self._log_evidence[rows] - self._log_evidence[base]
        columns = {
            "prior": np.exp(self._log_prior[rows]),
            "posterior": np.exp(self._log_joint[rows] - self._log_total),
            "log_bf": np.where(rows == base, 0.0, log_bf),
            "error": np.where(rows == base, 0.0, np.hypot(self._errors[rows], self._errors[base])),
        }
        return mark_unreliable(pd.DataFrame(columns, pd.Index(names, name="model")), self.reliable)

    def _sides(self, matched: bool) -> Iterable[tuple[str, Sides]]:
        if self.terms is None:
            raise ValueError(
                "Inclusion needs to know each model's terms: "
                'compare(..., terms={"null": [], "a": ["a"]}).'
            )
        models = [frozenset(terms) for terms in self.terms.values()]
        for term in dict.fromkeys(term for terms in self.terms.values() for term in terms):
            included = np.array([term in model for model in models])
            yield term, _matched_sides(term, models) if matched else (included, ~included)

    def _contrast(self, included: np.ndarray, excluded: np.ndarray) -> list[float]:
        # Each side is summed on its own: 1 - p would lose everything when p is near 1.
        sides = (included, excluded)
        prior = np.array([logsumexp(self._log_prior[side]) for side in sides])
        joint = np.array([logsumexp(self._log_joint[side]) for side in sides])
        with np.errstate(invalid="ignore"):
            log_bf = (joint[0] - prior[0]) - (joint[1] - prior[1])
            variance = sum(
                np.sum((np.exp(self._log_joint[side] - total) * self._errors[side]) ** 2)
                for side, total in zip(sides, joint, strict=True)
            )
            return [softmax(prior)[0], softmax(joint)[0], log_bf, np.sqrt(variance)]

    def _summary(self) -> Summary:
        shown = format_models(self.table, self.reference)
        tables = [shown] if self.terms is None else [shown, format_inclusion(self.inclusion())]
        return Summary(self._title, tables, self._notes, self.problems)


def compare(
    models: Mapping[str, Any], prior: Weights = None, terms: Terms | None = None, seed: Seed = None
) -> ModelSet:
    """Turn marginal likelihoods into posterior model probabilities and Bayes factors.

    Args:
        models: For each model's name, its `Evidence`, its log marginal likelihood, a PyMC or Bambi
            model, or a pair of such a model and its draws.
        prior: Prior model probabilities, by name or in order; rescaled to sum to 1. Equal if None.
        terms: For each model, the terms that it contains, for `ModelSet.inclusion`.
            Interactions are named "a:b".
        seed: For the sampling of any models given.

    Example:
        >>> compare({"null": -10.0, "effect": -8.0}).table["posterior"].round(2).tolist()
        [0.12, 0.88]
    """
    if not isinstance(models, Mapping | pd.Series):
        raise TypeError('Give the models by name, as in compare({"null": ..., "effect": ...}).')
    given, rng = dict(models), np.random.default_rng(seed)
    if any(not isinstance(each, Evidence | Real) for each in given.values()):
        compare(
            dict.fromkeys(given, 0.0), prior, terms
        )  # Any mistake in these shows before sampling.
    evidence = {name: _as_evidence(name, each, rng) for name, each in given.items()}
    return ModelSet(evidence, prior, terms)


def mark_unreliable(table: pd.DataFrame, reliable: bool) -> pd.DataFrame:
    """Add a column `reliable`, all False, to a table that rests on a failed estimate."""
    return table if reliable else table.assign(reliable=False)


def format_models(table: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Write a table of models for reading, with Bayes factors on their natural scale."""
    return pd.DataFrame(
        {
            "prior": table["prior"].map("{:.3g}".format),
            "posterior": table["posterior"].map(format_probability),
            f"BF against {reference}": table["log_bf"].map(format_odds),
            "error": table["error"].map("{:.1%}".format),
        }
    ).rename_axis(None)


def format_inclusion(table: pd.DataFrame) -> pd.DataFrame:
    """Write an inclusion table for reading, with Bayes factors on their natural scale."""
    verdicts = [
        "not tested" if np.isnan(log_bf) else format_verdict(log_bf, "for", "against")
        for log_bf in table["log_bf"]
    ]
    return pd.DataFrame(
        {
            "prior": table["prior"].map("{:.3g}".format),
            "posterior": table["posterior"].map(format_probability),
            "inclusion BF": verdicts,
            "error": table["error"].map("{:.1%}".format),
        }
    ).rename_axis(None)


def _as_evidence(name: str, given: object, rng: np.random.Generator) -> Evidence:
    if isinstance(given, Evidence):
        return given
    if isinstance(given, Real):
        return Evidence(float(given))
    # Imported here so that comparing numbers does not wait for PyMC.
    from manymodels.evidence.marginal import marginal_likelihood

    model, posterior = given if isinstance(given, tuple) else (given, None)
    try:
        return marginal_likelihood(model, posterior, seed=rng)
    except (TypeError, ValueError) as error:
        error.add_note(f"This is about the model {name!r}.")
        raise


def _check_comparable(evidence: Mapping[str, Evidence]) -> None:
    if not evidence:
        raise ValueError("There are no models to compare.")
    for name, each in evidence.items():
        if not each.log_value < np.inf:
            raise ValueError(f"The log marginal likelihood of {name!r} is {each.log_value}.")
    kinds = {each.relative: name for name, each in evidence.items() if each.method != "given"}
    by_data = {each.data_id: name for name, each in evidence.items() if each.data_id}
    if len(kinds) > 1:
        raise ValueError(
            f"The evidence for {kinds[True]!r} is relative to its own analysis's null, and that "
            f"for {kinds[False]!r} is a whole marginal likelihood, so they are on different "
            "scales. Use marginal_likelihood for every model."
        )
    if len(by_data) > 1:
        raise ValueError(
            f"Models {quote_all(list(by_data.values()))} were fitted to different data, or are "
            "relative to different nulls, so their evidence cannot be compared. Fit every model "
            "to the same rows, with the outcome on the same scale."
        )


def _read_terms(terms: Terms, names: list[str]) -> dict[str, tuple[str, ...]]:
    if set(terms) != set(names):
        raise ValueError(
            f"terms must have an entry for each of {quote_all(names)}; "
            f"it has {quote_all(list(terms))}."
        )
    if any(isinstance(listed, str) for listed in terms.values()):
        raise TypeError('Give each model\'s terms as a list, as in {"a": ["a"]}.')
    # "b:a" is the same term as "a:b"; the first spelling seen names it.
    spelling: dict[frozenset[str], str] = {}
    return {
        name: tuple(spelling.setdefault(_factors(term), term) for term in terms[name])
        for name in names
    }


def _factors(term: str) -> frozenset[str]:
    return frozenset(term.split(":"))


def _matched_sides(term: str, models: list[frozenset[str]]) -> Sides:
    present = set(models)
    with_term = {
        model
        for model in models
        if term in model
        and model - {term} in present
        and not any(_factors(term) < _factors(other) for other in model)
    }
    return (
        np.array([model in with_term for model in models]),
        np.array([term not in model and model | {term} in with_term for model in models]),
    )
