"""SciPy priors as PyMC variables, so that one prior serves a grid and a sampler alike."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm

from manymodels.core.errors import InputError
from manymodels.core.priors import describe_prior, prior_settings

type Recipe = tuple[Any, dict[str, float]]

# From SciPy's shapes, location and scale to a PyMC distribution and its arguments.
WITH_LOCATION: dict[str, Callable[..., Recipe]] = {
    "cauchy": lambda loc, scale: (pm.Cauchy, {"alpha": loc, "beta": scale}),
    "laplace": lambda loc, scale: (pm.Laplace, {"mu": loc, "b": scale}),
    "logistic": lambda loc, scale: (pm.Logistic, {"mu": loc, "s": scale}),
    "norm": lambda loc, scale: (pm.Normal, {"mu": loc, "sigma": scale}),
    "t": lambda df, loc, scale: (pm.StudentT, {"nu": df, "mu": loc, "sigma": scale}),
    "triang": lambda c, loc, scale: (
        pm.Triangular,
        {"lower": loc, "c": loc + c * scale, "upper": loc + scale},
    ),
    "truncnorm": lambda a, b, loc, scale: (
        pm.TruncatedNormal,
        {"mu": loc, "sigma": scale, "lower": loc + a * scale, "upper": loc + b * scale},
    ),
    "uniform": lambda loc, scale: (pm.Uniform, {"lower": loc, "upper": loc + scale}),
}
# PyMC's versions of these start at 0, and its beta also ends at 1.
FROM_ZERO: dict[str, Callable[..., Recipe]] = {
    "beta": lambda a, b, _scale: (pm.Beta, {"alpha": a, "beta": b}),
    "expon": lambda scale: (pm.Exponential, {"lam": 1 / scale}),
    "gamma": lambda a, scale: (pm.Gamma, {"alpha": a, "beta": 1 / scale}),
    "halfcauchy": lambda scale: (pm.HalfCauchy, {"beta": scale}),
    "halfnorm": lambda scale: (pm.HalfNormal, {"sigma": scale}),
    "invgamma": lambda a, scale: (pm.InverseGamma, {"alpha": a, "beta": scale}),
    "lognorm": lambda s, scale: (pm.LogNormal, {"mu": np.log(scale), "sigma": s}),
}


def pymc_prior(name: str, prior: Any, lower: float = -np.inf, upper: float = np.inf) -> Any:
    """Add a variable to the current PyMC model, with a SciPy distribution as its prior.

    For `stats.uniform(0.5, 0.5)` this is `pm.Uniform(name, 0.5, 1)`.

    Args:
        name: The variable's name in the model.
        prior: A frozen SciPy distribution, from one of the common families.
        lower: Any part of the prior below this is cut off, and the rest is rescaled.
        upper: Likewise, above.
    """
    family = prior.dist.name
    if family not in WITH_LOCATION | FROM_ZERO:
        raise InputError(
            f"There is no PyMC form of {describe_prior(prior)}. Write the variable in PyMC "
            f"yourself, or use one of {', '.join(sorted(WITH_LOCATION | FROM_ZERO))}."
        )
    if not prior.cdf(upper) > prior.cdf(lower):
        raise InputError(
            f"The prior {describe_prior(prior)} gives no probability to values of {name} "
            f"from {lower:g} to {upper:g}."
        )
    shapes, location, scale = prior_settings(prior)
    if family in WITH_LOCATION:
        distribution, arguments = WITH_LOCATION[family](*shapes, location, scale)
    elif location == 0 and (family != "beta" or scale == 1):
        distribution, arguments = FROM_ZERO[family](*shapes, scale)
    else:
        bounds = (lower - location) / scale, (upper - location) / scale
        standard = pymc_prior(f"{name}_standard", prior.dist(*shapes), *bounds)
        return pm.Deterministic(name, location + scale * standard)

    start, end = prior.support()
    if lower <= start and end <= upper:
        return distribution(name, **arguments)
    # The prior's own ends are bounds too, or the sampler would be free to cross them.
    ends = {"lower": max(lower, start), "upper": min(upper, end)}
    finite = {side: value for side, value in ends.items() if np.isfinite(value)}
    if family == "truncnorm":
        return distribution(name, mu=location, sigma=scale, **finite)
    return pm.Truncated(name, distribution.dist(**arguments), **finite)
