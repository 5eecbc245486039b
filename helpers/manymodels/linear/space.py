"""Which subsets of a formula's terms count as models, and their prior probabilities."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import betaln, comb, logsumexp, xlog1py, xlogy

from manymodels.core.errors import InputError
from manymodels.core.inclusion import find_parts
from manymodels.linear.formulas import Term
from manymodels.tables.columns import fold, listed, suggest

type ModelPrior = str | float | tuple[float, float]

MOST_INTERACTION_MODELS = 200_000


class ModelSpace:
    """The subsets that hold the kept terms, and every part of each of their interactions.

    Interactions that make more than `limit` models are refused.
    """

    def __init__(
        self,
        terms: Sequence[Term],
        keep: str | Iterable[str],
        prior: ModelPrior,
        limit: int = MOST_INTERACTION_MODELS,
    ) -> None:
        self.terms, self.names = terms, [":".join(term) for term in terms]
        self.prior = prior
        self.needs = find_parts(terms)  # Whether each row's term needs each column's.
        asked = self.select(keep)
        self.kept = asked | self.needs[asked].any(axis=0)  # Whether each is in every model.
        self.free = np.flatnonzero(~self.kept)

        # Only terms tied together by interactions need listing. The rest are binomial.
        links = self.needs & ~self.kept
        tied = links.any(axis=0) | links.any(axis=1)
        subsets = self._grow(np.flatnonzero(tied), limit)
        loose, sizes = len(self.free) - int(tied.sum()), self.sizes(subsets)
        self.count = len(subsets) * 2**loose

        def by_size(chosen: np.ndarray, others: int) -> np.ndarray:
            tally = np.bincount(chosen, minlength=tied.sum() + 1)
            return np.convolve(tally, comb(others, np.arange(others + 1)))

        self._by_size = by_size(sizes, loose)
        weights = _log_weights(prior, len(self.free))
        self.log_prior = weights - logsumexp(weights, b=self._by_size)  # Of one model of each size.
        self.log_inclusion_prior = np.array([[0.0], [-np.inf]]).repeat(len(terms), axis=1)
        for term in self.free:
            if tied[term]:
                sides = [by_size(sizes[subsets[:, term] == side], loose) for side in (True, False)]
            else:
                others = by_size(sizes, loose - 1)
                sides = [np.append(0, others), np.append(others, 0)]
            self.log_inclusion_prior[:, term] = logsumexp(self.log_prior, b=sides, axis=1)

    def select(self, terms: str | Iterable[str]) -> np.ndarray:
        """Whether each term is among those named. "b:a" is the same as "a:b"."""
        spellings = [sorted(fold(name).split(":")) for name in self.names]
        chosen = np.zeros(len(self.names), dtype=bool)
        for name in listed(terms):
            if name in self.names:
                chosen[self.names.index(name)] = True
            elif (spelling := sorted(fold(name).split(":"))) in spellings:
                chosen[spellings.index(spelling)] = True
            else:
                raise InputError(f"The formula has no term {name!r}. {suggest(name, self.names)}")
        return chosen

    def sizes(self, models: np.ndarray) -> np.ndarray:
        """How many free terms each model has. A model is a row that flags its terms."""
        return np.count_nonzero(models, axis=-1) - int(self.kept.sum())

    def models(self, limit: int) -> np.ndarray:
        """Every model, smallest first, unless there are more than `limit`."""
        models = self._grow(self.free, limit)
        return models[np.argsort(self.sizes(models), kind="stable")]

    @property
    def size_prior(self) -> np.ndarray:
        """The prior probability of each number of free terms."""
        return np.exp(self.log_prior) * self._by_size

    def _grow(self, terms: np.ndarray, limit: int) -> np.ndarray:
        models = self.kept[None]
        for term in terms:
            larger = models[models[:, self.needs[term]].all(axis=1)]
            larger[:, term] = True
            models = np.concatenate([models, larger])
            if len(models) > limit:
                raise InputError(
                    f"These {len(self.free)} terms make more than {limit:,} models, which is the "
                    "limit. Leave out the highest interactions, or fix some terms with keep=. "
                    "For many predictors without interactions, use regression."
                )
        return models


def _log_weights(prior: ModelPrior, terms: int) -> np.ndarray:
    """The weight of one model of each size, before any are ruled out."""
    size = np.arange(terms + 1)
    match prior:
        case "uniform":
            return np.zeros(terms + 1)
        case "beta-binomial":
            return _log_weights((1, 1), terms)
        case float(chance) if 0 < chance < 1:
            return xlogy(size, chance) + xlog1py(terms - size, -chance)
        case [int() | float() as a, int() | float() as b] if a > 0 and b > 0:
            return betaln(size + a, terms - size + b)
    raise InputError(
        'model_prior must be "uniform", "beta-binomial", the probability that a term is included, '
        f"or the pair (a, b) of a beta-binomial prior; got {prior!r}."
    )
