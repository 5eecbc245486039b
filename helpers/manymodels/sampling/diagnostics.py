"""Whether a set of Markov chains can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import expit

LARGEST_RHAT = 1.01
FEWEST_EFFECTIVE_DRAWS = 400
LARGEST_DIVERGENT_SHARE = 0.001


@dataclass(frozen=True)
class Diagnostics:
    """The worst R-hat and bulk effective sample size (Vehtari et al. 2021), and the divergences."""

    draws: int
    rhat: float
    effective_draws: float
    divergences: int

    @property
    def diverged(self) -> bool:
        """Whether more than one draw in a thousand diverged."""
        return self.divergences > LARGEST_DIVERGENT_SHARE * self.draws

    @property
    def problems(self) -> tuple[str, ...]:
        """A sentence for each failed check."""
        found = []
        if self.diverged:
            found.append(f"{self.divergences} of {self.draws:,} draws diverged.")
        if not self.rhat <= LARGEST_RHAT:
            found.append(f"The chains disagree (R-hat {self.rhat:.3f}, limit {LARGEST_RHAT}).")
        if not self.effective_draws >= FEWEST_EFFECTIVE_DRAWS:
            found.append(
                f"There are only {self.effective_draws:.0f} effective draws "
                f"({FEWEST_EFFECTIVE_DRAWS} are needed)."
            )
        return tuple(found)


def diagnose(points: np.ndarray, divergences: int) -> Diagnostics:
    """Check draws shaped (chain, draw, parameter)."""
    chains, length, size = points.shape
    if chains == 1:
        points = points[0, : length // 2 * 2].reshape(2, -1, size)
    # Rank-based checks are slow, so a quick pass picks out the parameters that mix worst.
    batches = points[:, : points.shape[1] // 4 * 4].reshape(4 * len(points), -1, size)
    with np.errstate(invalid="ignore", divide="ignore"):
        drift = batches.mean(axis=1).var(axis=0) / points.var(axis=(0, 1))
        worst = np.moveaxis(points[..., np.argsort(drift)[-40:]], -1, 0)
        rhat, effective = array_stats.rhat(worst).max(), array_stats.ess(worst).min()
    return Diagnostics(chains * length, float(rhat), float(effective), divergences)


def check_draws_match(
    log_density: Callable[[np.ndarray], np.ndarray], points: np.ndarray, rng: np.random.Generator
) -> tuple[str, ...]:
    """Catch draws from another model, such as the same one with a prior since changed.

    At equilibrium a step and its reverse are accepted equally often (detailed balance). The steps
    tried shift and rescale one parameter at a time, for up to twelve parameters.
    """
    chains, length, size = points.shape
    thinned = points[:, :: max(1, chains * length // 400)]
    flat = thinned.reshape(-1, size)
    here, centre, step = log_density(flat), flat.mean(axis=0), flat.std(axis=0) / 4
    worst = 0.0
    for axis in rng.permutation(size)[:12]:
        shares = []
        for sign in (1, -1):
            shifted, scaled = flat.copy(), flat.copy()
            shifted[:, axis] += sign * step[axis]
            scaled[:, axis] = centre[axis] + (flat[:, axis] - centre[axis]) * np.exp(sign / 5)
            log_ratios = [log_density(shifted) - here, log_density(scaled) - here + sign / 5]
            shares.append(expit(np.nan_to_num(log_ratios, nan=-np.inf)))
        gaps = np.subtract(*shares).reshape(2, *thinned.shape[:2])
        with np.errstate(invalid="ignore", divide="ignore"):
            worst = max(worst, *np.abs(gaps.mean(axis=(1, 2))) / array_stats.mcse(gaps))
    problem = "The draws do not follow this model's posterior. Are they from another model?"
    return (problem,) if worst > 5 else ()
