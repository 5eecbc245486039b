"""The hierarchical model of Singmann et al. (2018) in PyMC, for any model class.

One model serves all four hypotheses: its data `scale` hold the Cauchy scale of each process's
effect, and a scale of 0 fixes that effect at 0.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr

from manymodels.detection.classes import ModelClass
from manymodels.detection.conditional import NormalEffects
from manymodels.detection.counts import KINDS, Cells, Counts, linear_predictor
from manymodels.detection.guide import make_guides
from manymodels.detection.hypotheses import PROCESSES
from manymodels.sampling.priors import add_variable

type Pair = list[Any]

# Keeps the log likelihood finite where a rate rounds to 0 or 1.
RATE_MARGIN = 1e-15


def build_model(
    model_class: ModelClass, counts: Counts, scale: tuple[float, float], rescaled: bool = True
) -> pm.Model:
    """The model for one class. Its likelihood is that of the trials: no binomial coefficients.

    `counts` must already be cut down to the items that matter to the class (`with_items_of`).
    Unless `rescaled`, the model has the textbook non-centred form, which samples more slowly.
    """
    guides = make_guides(model_class, counts)
    if not rescaled:
        guides = {name: np.zeros_like(guide) for name, guide in guides.items()}
    coords = {"process": PROCESSES, "group": counts.levels, "participant": counts.participants}
    if counts.items:
        coords["item"] = counts.items
    with pm.Model(coords=coords, check_bounds=False) as model:
        mean = [
            add_variable(f"mean_{process}", prior)
            for process, prior in zip(PROCESSES, model_class.priors, strict=True)
        ]
        if rescaled:
            # A Cauchy variable as a function of a normal one, whose tails a sampler can explore.
            cauchy = pt.tan(np.pi / 2 * pt.erf(pm.Normal("delta_z", shape=2) / np.sqrt(2)))
        else:
            cauchy = pm.Cauchy("delta_z", 0, 1, shape=2)
        delta = pm.Data("scale", np.array(scale), shape=(2,)) * cauchy
        pm.Deterministic("delta", delta, dims="process")

        if counts.within:
            effects = _two_conditions(mean, delta, model_class.sd_scale, guides)
        else:
            effects = _two_groups(mean, delta, model_class.sd_scale, guides, counts.group)
        items = {"item": _items(model_class, guides["item"])} if counts.items else {}

        for index, cells in enumerate([counts.signal, counts.noise]):
            kind = KINDS[index]
            used = effects | items if model_class.varies_by_item[index] else effects
            rate = model_class.rates(*_cell_parameters(kind, cells, used))
            total, yes = pm.Data(f"{kind}_total", cells.total), pm.Data(f"{kind}_yes", cells.yes)
            pm.CustomDist(kind, rate[index], total, logp=_trials_logp, random=_draw, observed=yes)
    return model


def normal_effects(posterior: xr.Dataset, counts: Counts) -> NormalEffects:
    """The participant effects whose distribution involves δ, for each draw."""
    if counts.within:
        standardised = pairs(posterior, "difference") / flatten(posterior["sd_difference"])[:, None]
        ones = np.ones_like(standardised)
        return NormalEffects(standardised, ones, 0 * ones, flatten(posterior["rho_difference"]))
    sd = flatten(posterior["sd_person"])
    own_sd = sd[:, counts.group]
    standardised = (pairs(posterior, "person") - pairs(posterior, "mean")[:, None]) / own_sd
    loading = side(counts.group)[:, None] * pooled_sd(sd[:, 0], sd[:, 1])[:, None] / own_sd
    return NormalEffects(standardised, loading, 1 / own_sd, flatten(posterior["rho_person"]))


def flatten(draws: xr.DataArray) -> np.ndarray:
    """Put the chains end to end."""
    return draws.to_numpy().reshape(-1, *draws.shape[2:])


def pairs(posterior: xr.Dataset, name: str) -> np.ndarray:
    """Draws of both processes of "mean", "person", "difference" or "item"; 0 for one not there."""
    found = {p: flatten(posterior[f"{name}_{p}"]) for p in PROCESSES if f"{name}_{p}" in posterior}
    return np.stack(np.broadcast_arrays(*(found.get(p, 0.0) for p in PROCESSES)), axis=-1)


def side(group: Any) -> Any:
    """How far a unit of δ moves the mean of group 0 or 1, in pooled SDs."""
    return (1 - 2 * group) * np.sqrt(0.5)


def pooled_sd(first: Any, second: Any) -> Any:
    """The root of the mean of two variances."""
    return ((first**2 + second**2) / 2) ** 0.5


def _two_groups(
    mean: Pair, delta: Any, sd_scale: float, guides: dict[str, np.ndarray], membership: np.ndarray
) -> dict[str, Pair]:
    group = pm.Data("person_group", membership)
    sd = pm.HalfCauchy(
        "sd_person", sd_scale, shape=(2, 2), dims=("group", "process"), initval=np.ones((2, 2))
    )
    shift = delta * pooled_sd(sd[0], sd[1])
    centre = [mean[k] + side(group) * shift[k] for k in (0, 1)]
    own_sd = [sd[:, k][group] for k in (0, 1)]
    return {"person": _effect_pairs("person", centre, own_sd, guides["person"])}


def _two_conditions(
    mean: Pair, delta: Any, sd_scale: float, guides: dict[str, np.ndarray]
) -> dict[str, Pair]:
    sd, sd_difference = (
        pm.HalfCauchy(name, sd_scale, shape=2, dims="process", initval=np.ones(2))
        for name in ("sd_person", "sd_difference")
    )
    centre = delta * sd_difference
    return {
        "person": _effect_pairs("person", mean, sd, guides["person"]),
        "difference": _effect_pairs("difference", centre, sd_difference, guides["difference"]),
    }


def _items(model_class: ModelClass, guide: np.ndarray) -> Pair:
    varying = [k for k in (0, 1) if PROCESSES[k] in model_class.item_effects]
    sd = [
        pm.HalfCauchy(f"sd_item_{PROCESSES[k]}", model_class.sd_scale, initval=1) for k in varying
    ]
    if len(varying) == 2:
        return _effect_pairs("item", [0, 0], sd, guide)
    (k,) = varying
    rows = pm.Data("item_guide", guide[[k, 2 + 2 * k]], shape=(2, None))
    z = _standard_normal("item_z", sd[0] * rows[0], 1 + sd[0] ** 2 * rows[1], guide.shape[1])
    return _record("item", [sd[0] * z, None] if k == 0 else [None, sd[0] * z])


def _effect_pairs(name: str, centre: Pair, sd: Pair, guide: np.ndarray) -> Pair:
    """Bivariate normal effects, written as centre + (Cholesky factor)(standard normal pair)."""
    rho = pm.Uniform(f"rho_{name}", -1, 1)  # LKJ(1) in two dimensions
    a00, a10, a11 = sd[0], sd[1] * rho, sd[1] * pt.sqrt(1 - rho**2)

    # The guide's pull and precision, carried over to the standard normal pair.
    rows = pm.Data(f"{name}_guide", guide, shape=(5, None))
    h0, h1, l00, l01, l11 = (rows[row] for row in range(5))
    h0, h1 = h0 - l00 * centre[0] - l01 * centre[1], h1 - l01 * centre[0] - l11 * centre[1]
    pull0, pull1 = a00 * h0 + a10 * h1, a11 * h1
    q00 = 1 + a00**2 * l00 + 2 * a00 * a10 * l01 + a10**2 * l11
    q01, q11 = a11 * (a00 * l01 + a10 * l11), 1 + a11**2 * l11

    size = guide.shape[1]
    first = _standard_normal(f"{name}_z0", pull0 - q01 * pull1 / q11, q00 - q01**2 / q11, size)
    second = _standard_normal(f"{name}_z1", pull1 - q01 * first, q11, size)
    return _record(name, [centre[0] + a00 * first, centre[1] + a10 * first + a11 * second])


def _record(name: str, effects: Pair) -> Pair:
    dim = "item" if name == "item" else "participant"
    for process, effect in zip(PROCESSES, effects, strict=True):
        if effect is not None:
            pm.Deterministic(f"{name}_{process}", effect, dims=dim)
    return effects


def _standard_normal(name: str, pull: Any, precision: Any, size: int) -> Any:
    """Variables with a Normal(0, 1) prior, sampled on a scale where the posterior is near that.

    This is the non-centred form when the data say little and the centred form when they say a
    lot, so neither form's funnel appears. Any pull and precision give the same model.
    """
    root = pt.sqrt(precision)
    shift = pull / root
    return (pm.Normal(name, -shift, root, initval=np.zeros(size)) + shift) / root


def _cell_parameters(kind: str, cells: Cells, effects: dict[str, Pair]) -> Pair:
    person = pm.Data(f"{kind}_person", cells.person)
    half = pm.Data(f"{kind}_half", 0.5 - cells.level) if "difference" in effects else None
    item = pm.Data(f"{kind}_item", cells.item) if "item" in effects else None
    by_process = [
        {x: pair[k] for x, pair in effects.items() if pair[k] is not None} for k in (0, 1)
    ]
    return [linear_predictor(each, person, half, item) for each in by_process]


def _trials_logp(yes: Any, rate: Any, total: Any) -> Any:
    shrunk = (1 - 2 * RATE_MARGIN) * rate
    # Written so that it does not become log1p, which is three times slower than log.
    return yes * pt.log(RATE_MARGIN + shrunk) + (total - yes) * pt.log(1 - RATE_MARGIN - shrunk)


def _draw(rate: np.ndarray, total: np.ndarray, rng: np.random.Generator, size: Any) -> np.ndarray:
    return rng.binomial(total.astype(int), rate, size)
