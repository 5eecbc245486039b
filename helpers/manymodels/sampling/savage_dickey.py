"""The Savage–Dickey ratio, from the prior's exact density and a conditional posterior density."""

import uuid
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from arviz_stats.base import array_stats
from pytensor.graph.traversal import ancestors
from scipy.special import logsumexp, softmax

from manymodels.core.evidence import Evidence, warn_unreliable
from manymodels.core.model_set import ModelSet
from manymodels.core.montecarlo import Seed
from manymodels.core.words import quote_all
from manymodels.sampling.adapters import adapt
from manymodels.sampling.density import Density, without_c
from manymodels.sampling.marginal import read_draws, start_fit
from manymodels.sampling.priors import Potentials, is_restricted, to_unbounded

MOST_DRAWS = 2000
GRID = np.linspace(-7, 7, 71)


@without_c
def savage_dickey(
    model: Any,
    parameter: str,
    at: float = 0.0,
    posterior: xr.DataTree | None = None,
    seed: Seed = None,
    *,
    potentials: Potentials = None,
    trust_priors: bool = False,
    progress: bool = True,
) -> ModelSet:
    """Compare a model ("effect") with the same model with one parameter fixed ("null").

    The Bayes factor for the null is the parameter's posterior density at `at`, over its prior
    density there. That holds only if the null model gives the other parameters the priors that
    this model gives them when the parameter equals `at`.

    Args:
        model: A PyMC or Bambi model.
        parameter: The name of a single free parameter whose prior has fixed settings.
        at: Its value under the null.
        posterior: The model's draws. If None the model is sampled here.
        seed: The same seed gives the same estimate.
        potentials: "likelihood", if the model has Potentials that are part of the likelihood.
        trust_priors: As for `marginal_likelihood`.
        progress: Whether to show a progress line.
    """
    adapter, rng = adapt(model, potentials, trust_priors), np.random.default_rng(seed)
    if potentials == "prior":
        raise ValueError("A Potential hides the prior's exact density. Use marginal_likelihood.")
    null, log_prior = _prior_at(adapter.model, parameter, at)
    if posterior is None:
        fit = start_fit(adapter, 1000, rng, "Sampling" if progress else None)
        density, points, problems = fit.density, fit.points, fit.diagnostics.problems
        posterior = adapter.for_user(fit.to_arviz())
    else:
        density, points, problems = read_draws(adapter, posterior, rng)
    axis = density.position(parameter)
    thinned = points[:, :: max(1, points[..., 0].size // MOST_DRAWS)]
    log_heights = _conditional_density(density, np.concatenate(thinned), axis, null)

    log_height = logsumexp(log_heights, b=1 / len(log_heights))
    relative = np.exp(log_heights - log_height).reshape(thinned.shape[:2])
    error = float(array_stats.mcse(relative)) if np.ptp(relative) > 0 else 0.0
    notes = ["The null model keeps this model's priors on the other parameters."]
    outside = not points[..., axis].min() < null < points[..., axis].max()
    # With one parameter there is nothing to condition on, and the quadrature is exact anywhere.
    if (outside and points.shape[-1] > 1) or not error < 0.2:
        problems += (
            f"{parameter} = {at:g} lies outside the bulk of the draws, so its density rests on a "
            "few of them. Write the null as its own model and use bridge sampling.",
        )
    warn_unreliable(problems)

    def null_draws() -> xr.DataTree:
        """The same draws, weighted by their density at the null."""
        moved = rng.choice(np.concatenate(thinned), len(log_heights), p=softmax(log_heights))
        moved[:, axis] = null
        return adapter.for_user(
            xr.DataTree.from_dict({"posterior": density.variables(moved[None])})
        )

    # The evidence is relative to this model's own null, so it compares with nothing else.
    evidence = partial(Evidence, method="Savage–Dickey", data_id=uuid.uuid4().hex, relative=True)
    log_bf, fitted = float(log_prior - log_height), adapter.fitted(posterior.copy)
    models = {
        "null": evidence(0.0, fitted=adapter.fitted(null_draws)),
        "effect": evidence(log_bf, error, problems=problems, fitted=fitted),
    }
    return ModelSet(models, title=f"Savage–Dickey test of {parameter} = {at:g}", notes=notes)


def _prior_at(model: pm.Model, parameter: str, at: float) -> tuple[float, float]:
    """The null on the unbounded scale, and the log prior density there, Jacobian included."""
    free = {each.name: each for each in model.free_RVs}
    if parameter not in free:
        raise ValueError(f"{parameter!r} is not a free parameter, unlike {quote_all(list(free))}.")
    variable, value = free[parameter], model.rvs_to_values[free[parameter]]
    start = model.initial_point()[value.name]
    # A constraint on a variable that depends on this one would reweight this one's prior too.
    entangled = [
        each
        for each in free.values()
        if variable in ancestors([each]) and is_restricted(model, each)
    ]
    if start.size != 1 or entangled or len(set(ancestors([variable])) & set(free.values())) > 1:
        raise ValueError(
            f"{parameter!r} must be one number, with an unconstrained prior that "
            "depends on no other parameter. "
            "Otherwise write the null as its own model and use marginal_likelihood."
        )
    with np.errstate(all="ignore"):
        null = to_unbounded(model, variable, pt.constant(np.full(start.shape, float(at))))
        null = null.eval(mode="FAST_COMPILE")
        log_prior = float(model.logp([variable]).eval({value: null}, mode="FAST_COMPILE"))
    if not np.isfinite([null.item(), log_prior]).all():
        raise ValueError(
            f"{parameter} = {at:g} is at or beyond the edge of its prior. Write the null as its "
            "own model and use marginal_likelihood."
        )
    return null.item(), log_prior


def _conditional_density(
    density: Density, points: np.ndarray, axis: int, null: float
) -> np.ndarray:
    """For each draw, the log density at the null with the other parameters held at that draw."""

    def along(values: Any) -> np.ndarray:
        moved = points.copy()
        moved[:, axis] = values
        return np.nan_to_num(density(moved), nan=-np.inf, neginf=-np.inf)

    own = points[:, axis]
    step = own.std() / 1000
    width = 1 / np.median(np.abs(along(own + step) - along(own)) / step)
    # The grid is fine around the draw and coarse far out, to suit narrow peaks and heavy tails.
    heights = np.array([along(own + width * np.sinh(node)) for node in GRID])
    weights = width * np.cosh(GRID) * (GRID[1] - GRID[0])
    return along(null) - logsumexp(heights, b=weights[:, None], axis=0)
