"""One estimate of a marginal likelihood."""

import hashlib
import warnings
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from manymodels.core.display import Displayed, Summary
from manymodels.core.draws import DataTree
from manymodels.core.words import quote_all


class UnreliableWarning(UserWarning):
    """A result was computed, but its own diagnostics say not to trust it."""


def warn_unreliable(problems: Sequence[str]) -> None:
    """Warn the caller of a public function if there are any problems."""
    if problems:
        warnings.warn(" ".join(problems), UnreliableWarning, stacklevel=3)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model's posterior.

    Attributes:
        make_draws: Makes its draws, when they are first wanted.
        simulate: Turns draws, new predictor values (or None) and a generator into outcomes.
        inputs: The names of the predictors that new data can replace.
    """

    make_draws: Callable[[], DataTree]
    simulate: Callable[[DataTree, Any, np.random.Generator], Any] | None = None
    inputs: Set[str] = frozenset()

    @cached_property
    def draws(self) -> DataTree:
        """The posterior draws."""
        return self.make_draws()

    def predict(self, data: Any, rng: np.random.Generator) -> Any:
        """A simulated outcome for each draw."""
        if self.simulate is None:
            raise ValueError('This test models only the effect size. Use draws("delta").')
        return self.simulate(self.draws, data, rng)


@dataclass(frozen=True, repr=False, eq=False)
class Evidence(Displayed):
    """A log marginal likelihood and how far it can be trusted.

    Attributes:
        log_value: Natural log of the probability (or density) of the data under the model.
        error: Monte Carlo standard error of `log_value`.
        method: How it was computed.
        problems: Reasons not to trust it; empty when there are none.
        notes: Details of the computation.
        data_id: A fingerprint of the observations, so that models of different data are never
            compared.
        fitted: The model and its draws, if there are any, for averaging over models.
        relative: Whether the value is only relative to that of a null model.
    """

    log_value: float
    error: float = 0.0
    method: str = "given"
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    data_id: str | None = None
    fitted: Fitted | None = None
    relative: bool = False

    @property
    def posterior(self) -> DataTree:
        """The draws behind the estimate, in ArviZ's format."""
        if self.fitted is None:
            raise ValueError("This evidence was not computed from posterior draws.")
        return self.fitted.draws

    @property
    def reliable(self) -> bool:
        """Whether every diagnostic passed."""
        return not self.problems

    def _summary(self) -> Summary:
        title = f"Log marginal likelihood {self.log_value:.3f} ± {self.error:.2g} ({self.method})"
        return Summary(title, notes=self.notes, problems=self.problems)


def fingerprint(arrays: Sequence[np.ndarray]) -> str:
    """An `Evidence.data_id` for some observations, whatever their order."""
    values = np.sort(np.concatenate([array.ravel() for array in arrays]).astype(float)) + 0.0
    return hashlib.sha256(values.tobytes()).hexdigest()


def check_comparable(evidence: Mapping[str, Evidence]) -> None:
    """Refuse models whose evidence is on different scales, or about different data."""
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
