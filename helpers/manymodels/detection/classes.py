"""Model classes: theories of how discriminability and bias produce hits and false alarms."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.math import invprobit
from pytensor.graph.traversal import ancestors
from scipy.special import ndtr

from manymodels.core.words import quote_all
from manymodels.detection.hypotheses import PROCESSES
from manymodels.sampling.priors import describe_distribution


@dataclass(frozen=True, eq=False)
class ModelClass:
    """One theory of a yes/no task. Change a field of a built-in class with `dataclasses.replace`.

    Attributes:
        name: What results call it.
        rates: Maps discriminability and bias, each on an unbounded scale, to the probabilities
            of a hit and of a false alarm. Written with `pm.math`, for arrays of equal length.
        discriminability_prior: Prior of the population mean, such as `pm.Normal.dist(0, 1)`.
        bias_prior: Likewise, for bias.
        item_effects: The processes that vary from item to item.
        discriminability_means: What that parameter is, in words.
        bias_means: What that parameter is, in words.
        sd_scale: Scale of the half-Cauchy prior on every standard deviation.
        natural_scale: Maps the unbounded parameters to the scale on which people are reported.
    """

    name: str
    rates: Callable[[Any, Any], tuple[Any, Any]]
    discriminability_prior: Any
    bias_prior: Any
    item_effects: tuple[str, ...] = PROCESSES
    discriminability_means: str = "the first parameter"
    bias_means: str = "the second parameter"
    sd_scale: float = 5.0
    natural_scale: Callable[[np.ndarray], np.ndarray] = np.asarray

    def __post_init__(self) -> None:
        if not set(self.item_effects) <= set(PROCESSES):
            raise ValueError(f"item_effects must be a tuple drawn from {PROCESSES}.")
        if not self.sd_scale > 0:
            raise ValueError(f"sd_scale must be positive; got {self.sd_scale}.")
        for prior in self.priors:
            if not (isinstance(prior, pt.TensorVariable) and prior.owner and prior.ndim == 0):
                raise TypeError("A prior is one PyMC distribution, such as pm.Normal.dist(0, 1).")

    @property
    def priors(self) -> tuple[Any, Any]:
        """The priors of the two population means."""
        return self.discriminability_prior, self.bias_prior

    def predict(self, discriminability: Any, bias: Any) -> np.ndarray:
        """The probabilities of a hit and of a false alarm, stacked, for numbers or arrays."""
        first, second = np.broadcast_arrays(discriminability, bias)
        rates = self._numeric_rates(first.ravel().astype(float), second.ravel().astype(float))
        return np.reshape(rates, (2, *first.shape))

    def log_prior(self, means: np.ndarray) -> np.ndarray:
        """The log prior density of each population mean, for an array shaped (draw, process)."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.transpose(self._numeric_log_prior(*means.T))

    def describe(self) -> str:
        """Say what the two parameters mean, and state the priors."""
        first, second = map(describe_distribution, self.priors)
        return (
            f"In {self.name}, discriminability is {self.discriminability_means}, and bias is "
            f"{self.bias_means}. Their unbounded means had the priors {first} and {second}, and "
            f"each SD the prior HalfCauchy({self.sd_scale:g})."
        )

    @cached_property
    def varies_by_item(self) -> tuple[bool, ...]:
        """Whether item effects reach the hit rate, and whether they reach the false-alarm rate."""
        inputs = {process: pt.dvector() for process in PROCESSES}
        affected = {inputs[process] for process in self.item_effects}
        return tuple(bool(affected & set(ancestors([r]))) for r in self.rates(*inputs.values()))

    @cached_property
    def _numeric_log_prior(self) -> Callable[..., list[np.ndarray]]:
        inputs = [pt.dvector(), pt.dvector()]
        outputs = list(map(pm.logp, self.priors, inputs))
        return pytensor.function(inputs, outputs, mode="FAST_COMPILE")

    @cached_property
    def _numeric_rates(self) -> Callable[..., list[np.ndarray]]:
        inputs = [pt.dvector(), pt.dvector()]
        # This mode calls NumPy, so there is nothing to wait for.
        return pytensor.function(inputs, list(self.rates(*inputs)), mode="FAST_COMPILE")


def _criterion_from_lures(sensitivity: Any, criterion: Any) -> tuple[Any, Any]:
    return invprobit(sensitivity - criterion), invprobit(-criterion)


def _criterion_from_midpoint(sensitivity: Any, criterion: Any) -> tuple[Any, Any]:
    return invprobit(sensitivity / 2 - criterion), invprobit(-sensitivity / 2 - criterion)


def _two_high_thresholds(detection: Any, guessing: Any) -> tuple[Any, Any]:
    detect, guess = invprobit(detection), invprobit(guessing)
    return detect + (1 - detect) * guess, (1 - detect) * guess


SDT = ModelClass(
    "sdt",
    _criterion_from_lures,
    discriminability_prior=pm.Truncated.dist(pm.Cauchy.dist(0.5, 5), lower=0),
    bias_prior=pm.Cauchy.dist(0.5, 5),
    item_effects=("discriminability",),
    discriminability_means="d′, the distance between lures and targets",
    bias_means="the criterion measured from the lure mean (higher: fewer false alarms), "
    "which a pure change in sensitivity can also move",
)
MIDPOINT = ModelClass(
    "midpoint",
    _criterion_from_midpoint,
    discriminability_prior=SDT.discriminability_prior,
    bias_prior=pm.Cauchy.dist(0, 5),
    item_effects=("discriminability",),
    discriminability_means=SDT.discriminability_means,
    bias_means="the criterion measured from halfway between lures and targets (higher: more 'no')",
)
THRESHOLD = ModelClass(
    "threshold",
    _two_high_thresholds,
    discriminability_prior=pm.Normal.dist(0, 1),
    bias_prior=pm.Normal.dist(0, 1),
    discriminability_means="D, the probability of detecting the right answer",
    bias_means="g, the probability of guessing 'yes' when detection fails (higher: more 'yes')",
    natural_scale=ndtr,
)
BUILT_IN = {each.name: each for each in (SDT, THRESHOLD, MIDPOINT)}


def find_class(given: str | ModelClass) -> ModelClass:
    """Look up a built-in class by name, or pass a class through."""
    if isinstance(given, ModelClass):
        return given
    if given not in BUILT_IN:
        raise ValueError(
            f"There is no model class {given!r}. Use {quote_all(list(BUILT_IN))} or a ModelClass."
        )
    return BUILT_IN[given]


def find_classes(given: str | ModelClass | Iterable[str | ModelClass]) -> list[ModelClass]:
    """Look up one or more classes, which must have different names."""
    listed = [given] if isinstance(given, str | ModelClass) else given
    classes = [find_class(each) for each in listed]
    names = [each.name for each in classes]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"Give one or more classes, with different names; got {names}.")
    return classes
