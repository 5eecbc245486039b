"""Experiments simulated from a fitted class, to set beside the real one."""

import numpy as np
import pandas as pd

from manymodels.core.montecarlo import in_batches
from manymodels.detection.analysis import ClassAnalysis
from manymodels.detection.counts import KINDS, Counts, linear_predictor
from manymodels.detection.hypotheses import HYPOTHESES
from manymodels.detection.model import flatten, pairs, pooled_sd, side
from manymodels.detection.reweighting import Reweighted

PREDICTIVE_DRAWS = 1000
QUANTILES = {"predicted": 0.5, "lower95": 0.025, "lower80": 0.1, "upper80": 0.9, "upper95": 0.975}


def check_fit(analysis: ClassAnalysis, rng: np.random.Generator) -> pd.DataFrame:
    """See `Ensemble.check_fit`."""
    observed, tables = _features(analysis.counts.rates()[:, None]).iloc[0], {}
    for hypothesis in HYPOTHESES:
        simulated = _features(_replicate(analysis, hypothesis, rng, are_new=True))
        # Counting the real experiment among the simulated ones keeps p above 0.
        tails = np.minimum((simulated <= observed).sum(), (simulated >= observed).sum()) + 1
        columns = {
            "observed": observed,
            "lower": simulated.quantile(0.025),
            "upper": simulated.quantile(0.975),
            "p": np.minimum(2 * tails / (len(simulated) + 1), 1),
        }
        tables[hypothesis] = pd.DataFrame(columns)
    return pd.concat(tables, names=["hypothesis", "feature"])


def accuracy(analysis: ClassAnalysis, rng: np.random.Generator) -> pd.DataFrame:
    """See `Ensemble.accuracy`."""
    observed, rows = analysis.counts.rates(), {}
    for hypothesis in HYPOTHESES:
        simulated = _replicate(analysis, hypothesis, rng, are_new=False)
        for kind, level in np.ndindex(2, 2):
            real, repeats = observed[kind, :, level], simulated[kind, :, :, level]
            if KINDS[kind] == "noise":
                real, repeats = 1 - real, 1 - repeats
            quantiles = np.quantile(repeats[:, ~np.isnan(real)], list(QUANTILES.values()), axis=0)
            key = hypothesis, analysis.counts.levels[level], KINDS[kind]
            rows[key] = [*quantiles.mean(axis=1), np.nanmean(real), pd.Series(real).sem()]
    index = pd.MultiIndex.from_tuples(rows, names=["hypothesis", "level", "trials"])
    return pd.DataFrame(list(rows.values()), index, [*QUANTILES, "observed", "observed_se"])


def _replicate(
    analysis: ClassAnalysis, hypothesis: str, rng: np.random.Generator, are_new: bool
) -> np.ndarray:
    """Rates of saying yes, shaped (kind, draw, person, level), at the widest prior scale."""
    counts, model = analysis.counts, analysis.draws(analysis.widest[HYPOTHESES.index(hypothesis)])
    fitted = {name: pairs(model.posterior, name) for name in counts.effects}
    size = len(counts.signal.yes) + len(counts.noise.yes)
    parts = []
    for rows in in_batches(model.pick(PREDICTIVE_DRAWS, rng), size):
        effects = {name: draws[rows] for name, draws in fitted.items()}
        if are_new:
            effects |= _new_people(model, counts, rows, rng)
        by_unit = {name: draws.swapaxes(0, 1) for name, draws in effects.items()}
        yes = []
        for kind, cells in enumerate([counts.signal, counts.noise]):
            half = (0.5 - cells.level)[:, None, None]
            parameters = linear_predictor(by_unit, cells.person, half, cells.item)
            rate = analysis.model_class.predict(*parameters.T)[kind]
            yes.append(rng.binomial(cells.total.astype(int), rate.clip(0, 1)))
        parts.append(counts.rates(yes))
    return np.concatenate(parts, axis=1)


def _new_people(
    model: Reweighted, counts: Counts, rows: np.ndarray, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """For some of a model's draws, the effects of as many people again, newly sampled."""
    mean, delta = model.means[rows], model.delta[rows]
    sd, standard = {}, {}
    for name in [name for name in counts.effects if name != "item"]:
        first, second = rng.normal(size=(2, len(rows), len(counts.participants)))
        rho = flatten(model.posterior[f"rho_{name}"])[rows, None]
        standard[name] = np.stack([first, rho * first + np.sqrt(1 - rho**2) * second], axis=-1)
        sd[name] = flatten(model.posterior[f"sd_{name}"])[rows]
    if counts.within:
        return {
            "person": mean[:, None] + sd["person"][:, None] * standard["person"],
            "difference": sd["difference"][:, None] * (delta[:, None] + standard["difference"]),
        }
    shift = delta * pooled_sd(sd["person"][:, 0], sd["person"][:, 1])
    centre = mean[:, None] + side(counts.group)[:, None] * shift[:, None]
    return {"person": centre + sd["person"][:, counts.group] * standard["person"]}


def _features(rates: np.ndarray) -> pd.DataFrame:
    """What a model can get wrong, for each experiment. People's own rates it could hardly miss."""
    means = np.nanmean(rates, axis=2, keepdims=True)
    spreads = np.nanstd(rates - means, axis=(2, 3))
    advantage = (rates[0] - rates[1]).reshape(rates.shape[1], -1)
    advantage = advantage[:, ~np.isnan(advantage[0])]
    features = {
        "the difference in hit rates": means[0, :, 0, 0] - means[0, :, 0, 1],
        "the difference in false-alarm rates": means[1, :, 0, 0] - means[1, :, 0, 1],
        "the spread of hit rates": spreads[0],
        "the spread of false-alarm rates": spreads[1],
        "the lowest accuracy": advantage.min(axis=1, initial=1),
        "the skew of the accuracies": advantage.mean(axis=1) - np.median(advantage, axis=1),
    }
    return pd.DataFrame(features)
