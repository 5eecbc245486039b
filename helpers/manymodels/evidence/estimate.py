"""One estimate of a marginal likelihood."""

import hashlib
import warnings
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from manymodels.display import Displayed, Summary

if TYPE_CHECKING:
    import xarray as xr


class UnreliableWarning(UserWarning):
    """A result was computed, but its own diagnostics say not to trust it."""


def warn_unreliable(problems: Sequence[str]) -> None:
    """Warn the caller of a public function if there are any problems."""
    if problems:
        warnings.warn(" ".join(problems), UnreliableWarning, stacklevel=3)


class Fitted(Protocol):
    """A model with its posterior draws."""

    @property
    def draws(self) -> "xr.DataTree":
        """The posterior draws."""

    @property
    def inputs(self) -> Set[str]:
        """The names of the predictors that new data can replace."""

    def predict(self, data: Any, rng: np.random.Generator) -> "xr.Dataset":
        """A simulated outcome for each draw, at new predictor values or (None) the fitted ones."""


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
    def posterior(self) -> "xr.DataTree":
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
