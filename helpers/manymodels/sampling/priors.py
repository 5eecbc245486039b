"""The priors of PyMC models: what they are, and whether they integrate to 1.

Samplers ignore constants, so a model can sample well and still have the wrong marginal likelihood.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.custom import CustomDistRV
from pymc.distributions.shape_utils import change_dist_size
from pymc.distributions.transforms import Ordered, _default_transform
from pymc.logprob.transforms import ChainedTransform, CircularTransform
from pytensor.graph import graph_replace
from pytensor.graph.traversal import ancestors
from scipy.special import gammaln

from manymodels.core.montecarlo import log_mean

type Potentials = Literal["likelihood", "prior"] | None

UNNORMALISED = (pm.Flat, pm.HalfFlat, pm.ICAR, pm.CAR, pm.Simulator)
SIMULATED_DRAWS = 200_000


def check_model(model: pm.Model, potentials: Potentials, trust_priors: bool) -> None:
    """Refuse a model whose marginal likelihood would be meaningless, and say what to do."""
    if potentials not in (None, "likelihood", "prior"):
        raise ValueError(f'potentials must be "likelihood" or "prior"; got {potentials!r}.')
    if model.potentials and potentials is None:
        raise ValueError(
            f"The Potential {model.potentials[0].name!r} could be part of the prior or of the "
            'likelihood, and the answer depends on which. Pass potentials="likelihood" if it is a '
            'log likelihood with all its constants, or potentials="prior" to have the prior '
            "normalised. To cut a prior off at a bound, pm.Truncated is better still."
        )
    for variable in model.basic_RVs:
        ops = [each.owner.op for each in ancestors([variable]) if each.owner]
        for family in UNNORMALISED:
            if any(isinstance(op, family) for op in ops):
                raise ValueError(
                    f"{variable.name!r} uses pm.{family.__name__}, whose density does not "
                    "integrate to 1, so the model has no marginal likelihood. Use a proper "
                    "distribution, such as a normal that covers the plausible values."
                )
    for variable in model.free_RVs:
        if not variable.dtype.startswith("float"):
            raise ValueError(
                f"{variable.name!r} is discrete. Sum it out of the model (with pm.Mixture, say), "
                "or write one model for each of its values and compare those."
            )
        if any(isinstance(step, CircularTransform) for step in _steps(model, variable)):
            raise ValueError(
                f"{variable.name!r} is sampled on a line that goes round the circle for ever. Give "
                "it default_transform=pm.distributions.transforms.Interval(-np.pi, np.pi)."
            )
        if isinstance(variable.owner.op, CustomDistRV) and not trust_priors:
            raise ValueError(
                f"The prior of {variable.name!r} is a hand-written logp. If it integrates to 1, "
                "constants included, pass trust_priors=True."
            )


@dataclass(frozen=True)
class PriorDraws:
    """Draws of the free variables as if nothing constrained them, on the unbounded scale."""

    values: dict[str, np.ndarray]  # By name of value variable.
    allowed: np.ndarray  # Whether each draw is one that the model's transforms can reach.
    potential: np.ndarray  # The sum of the Potentials at each draw.


def simulate_prior(model: pm.Model, size: int, rng: np.random.Generator) -> PriorDraws:
    """Draw from the prior. Ordered variables that are exchangeable are sorted, not rejected."""
    unbounded, allowed = [], pt.constant(True)
    for variable in model.free_RVs:
        value = to_unbounded(model, variable, variable)
        if is_restricted(model, variable):
            back = model.rvs_to_transforms[variable].backward(value, *variable.owner.inputs)
            allowed &= pt.isfinite(value).all() & pt.isclose(back, variable).all()
        unbounded.append(value)
    outputs = [allowed, pt.sum([each.sum() for each in model.potentials]), *unbounded]
    for variable in reversed(model.free_RVs):
        if ordering := _exchangeable_ordering(model, variable):
            ordered = pt.sort(variable)[..., :: 1 if ordering.ascending else -1]
            outputs = graph_replace(outputs, {variable: ordered}, strict=False)
    allowed_draws, potential, *values = pm.draw(outputs, draws=size, random_seed=rng)
    names = [model.rvs_to_values[variable].name for variable in model.free_RVs]
    return PriorDraws(dict(zip(names, values, strict=True)), allowed_draws, potential)


def log_prior_mass(
    model: pm.Model, potentials: Potentials, rng: np.random.Generator
) -> tuple[float, float]:
    """The log of what the prior, as PyMC evaluates it, integrates to; and that log's error."""
    log_mass = log_sorted_share(model)
    weighted = potentials == "prior" and bool(model.potentials)
    if not weighted and all(
        _exchangeable_ordering(model, each) or not is_restricted(model, each)
        for each in model.free_RVs
    ):
        return log_mass, 0.0
    size = sum(value.size for value in model.initial_point().values())
    draws = simulate_prior(model, min(SIMULATED_DRAWS, 20_000_000 // size), rng)
    log_weights = np.where(draws.allowed, draws.potential if weighted else 0.0, -np.inf)
    log_share, error = log_mean(log_weights)
    if not error < 0.1:
        raise ValueError(
            "A transform or Potential rules out nearly all of the prior, so the rest cannot be "
            "normalised by simulation. Build the constraint in: pm.Truncated for a bound, "
            "pm.ZeroSumNormal or pm.Dirichlet for a sum, cumulated positive steps for an order."
        )
    return log_mass + log_share, error


def log_sorted_share(model: pm.Model) -> float:
    """The log probability that all the exchangeable ordered variables come out in order."""
    total = 0.0
    for variable in model.free_RVs:
        if _exchangeable_ordering(model, variable):
            *batch, length = model.initial_point()[model.rvs_to_values[variable].name].shape
            total -= np.prod(batch) * gammaln(length + 1)
    return float(total)


def to_unbounded(model: pm.Model, variable: Any, value: Any) -> Any:
    """Carry a value of a free variable to the scale on which it is sampled."""
    transform = model.rvs_to_transforms[variable]
    return value if transform is None else transform.forward(value, *variable.owner.inputs)


def _steps(model: pm.Model, variable: Any) -> list[Any]:
    transform = model.rvs_to_transforms[variable]
    if isinstance(transform, ChainedTransform):
        return list(transform.transform_list)
    return [] if transform is None else [transform]


def _added_steps(model: pm.Model, variable: Any) -> list[Any]:
    """The transforms other than the one that PyMC picks, which covers the whole support."""

    def kind(step: Any) -> tuple[type, object]:
        return type(step), getattr(getattr(step, "args_fn", None), "__code__", None)

    steps, default = _steps(model, variable), _default_transform(variable.owner.op, variable)
    return steps[1:] if steps and kind(steps[0]) == kind(default) else steps


def is_restricted(model: pm.Model, variable: Any) -> bool:
    """Whether a transform keeps a variable from some of its prior."""
    return bool(_added_steps(model, variable))


def _exchangeable_ordering(model: pm.Model, variable: Any) -> Ordered | None:
    """The variable's ordering, if that is its only constraint and its elements share one prior."""
    op, steps = variable.owner.op, _added_steps(model, variable)
    if len(steps) != 1 or not isinstance(steps[0], Ordered) or steps[0].positive:
        return None
    # A name in the signature, as in "(a)->(a)", marks a multivariate distribution.
    if not isinstance(op, pt.random.op.RandomVariable) or any(map(str.isalpha, op.signature)):
        return None
    settings = op.dist_params(variable.owner)
    return steps[0] if all(each.ndim == 0 or each.broadcastable[-1] for each in settings) else None


def add_variable(name: str, prior: Any) -> Any:
    """Put a copy of a distribution, such as `pm.Normal.dist(0, 1)`, into the current model."""
    return pm.modelcontext(None).register_rv(change_dist_size(prior, ()), name)


def describe_distribution(prior: Any) -> str:
    """Such a distribution as a paper would write it."""
    op, cut = prior.owner.op, ""
    if hasattr(op, "base_rv_op"):
        op, (*settings, lower, upper) = op.base_rv_op, prior.owner.inputs[2:]
        cut = f" cut to [{_value_of(lower)}, {_value_of(upper)}]"
    else:
        settings = op.dist_params(prior.owner) if hasattr(op, "dist_params") else []
    return f"{op._print_name[0]}({', '.join(map(_value_of, settings))}){cut}"


def _value_of(setting: Any) -> str:
    return f"{setting.eval(mode='FAST_COMPILE').item():g}".replace("inf", "∞")
