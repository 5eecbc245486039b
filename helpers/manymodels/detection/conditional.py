"""The fast route's mathematics: the effect δ, given one draw of everything else.

Given the participant effects, their SDs and their correlation, the likelihood of the pair δ is
Gaussian. Its integral against any prior gives that hypothesis's evidence for the draw: a
conditional Savage–Dickey ratio. A prior is a pair of Cauchy scales, where 0 fixes δ at 0.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, voigt_profile

GRID_STEP = 0.6
GIBBS_SWEEPS = 25


@dataclass(frozen=True, eq=False)
class EffectLikelihood:
    """exp(score·δ − δ'(information)δ/2), with a row for each posterior draw."""

    score: np.ndarray
    information: np.ndarray

    def log_evidence(self, scales: np.ndarray) -> np.ndarray:
        """For each draw, the log of the likelihood averaged over the prior; 0 at δ = (0, 0)."""
        free = np.flatnonzero(scales)
        if len(free) == 0:
            return np.zeros(len(self.score))
        score = self.score[:, free]
        covariance = np.linalg.inv(self.information[:, free][:, :, free])
        estimate = np.matvec(covariance, score)
        log_area = (np.vecdot(score, estimate) + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2
        if len(free) == 2:
            return log_area + _log_density_of_pair(estimate, covariance, scales)
        # The Voigt profile is the density of a normal plus a Cauchy variable.
        spread = np.sqrt(covariance[:, 0, 0])
        return log_area + np.log(voigt_profile(estimate[:, 0], spread, scales[free[0]]))

    def draw(self, scales: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One δ for each row, by Gibbs sampling with the Cauchy as a normal of unknown variance."""
        (b0, b1), (q00, q01, _, q11) = self.score.T, self.information.reshape(-1, 4).T
        delta = np.matvec(np.linalg.inv(self.information), self.score).T
        for _ in range(GIBBS_SWEEPS):
            variance = (delta**2 + scales[:, None] ** 2) / (2 * rng.exponential(size=delta.shape))
            s0, s1 = np.sqrt(variance) * (scales[:, None] > 0)
            # δ / s is bivariate normal: draw its first element, then the second given that.
            p00, p01, p11 = 1 + s0**2 * q00, s0 * s1 * q01, 1 + s1**2 * q11
            marginal = p00 - p01**2 / p11
            first = rng.normal((s0 * b0 - p01 * s1 * b1 / p11) / marginal, marginal**-0.5)
            second = rng.normal((s1 * b1 - p01 * first) / p11, p11**-0.5)
            delta = np.array([s0 * first, s1 * second])
        return delta.T


@dataclass(frozen=True, eq=False)
class NormalEffects:
    """Draws of bivariate normal effects whose means depend on δ and on the population means.

    All but `rho` are shaped (draw, person, process).
    """

    standardised: np.ndarray  # The effects minus the population means, over their SDs.
    delta_loading: np.ndarray  # How far a unit of δ moves their expected values.
    mean_loading: np.ndarray  # How far a unit of the population mean does.
    rho: np.ndarray  # Their correlation in each draw.

    def likelihood(
        self, delta: np.ndarray, movable: np.ndarray
    ) -> tuple[EffectLikelihood, np.ndarray]:
        """The likelihood of δ, when the `movable` population means follow it.

        With the means held still, a group whose SD is near 0 pins δ down, and a few draws carry
        all the weight. Here they slide so as to fit the effects equally well at every δ.

        Returns:
            The likelihood, and for each draw the matrix that turns a change from that draw's
            `delta` into the change in the means.
        """
        rho = self.rho[:, None, None]
        inverse = np.where(np.eye(2), 1.0, -rho) / (1 - rho**2)
        by_mean, by_delta = self.mean_loading * movable, self.delta_loading
        cross = by_mean.mT @ by_delta * inverse
        slide = -np.linalg.solve(by_mean.mT @ by_mean * inverse + np.diag(~movable), cross)
        residual = (self.standardised - by_delta * delta[:, None]) @ inverse
        through_means = np.matvec(slide.mT, (by_mean * residual).sum(axis=1))
        slope = (by_delta * residual).sum(axis=1) + through_means
        information = by_delta.mT @ by_delta * inverse + cross.mT @ slide
        return EffectLikelihood(slope + np.matvec(information, delta), information), slide


def _log_density_of_pair(
    estimate: np.ndarray, covariance: np.ndarray, scales: np.ndarray
) -> np.ndarray:
    """The density of two correlated normal variables, each plus a Cauchy variable.

    The first Cauchy is a normal whose variance g is inverse gamma. Given g the rest is a Voigt
    profile, and the integral over log g is smooth enough for an even grid to be exact to 1e-6.
    """
    first, second = estimate.T[:, :, None]
    v00, v01, _, v11 = covariance.reshape(-1, 4).T[:, :, None]
    widest = np.log(np.max(scales[0] ** 2 + v00 + first**2 + second**2))
    g = np.exp(np.arange(2 * np.log(scales[0]) - 4.5, widest + 14, GRID_STEP))
    log_weight = np.log(GRID_STEP * scales[0] / np.sqrt(2 * np.pi * g)) - scales[0] ** 2 / (2 * g)
    total = v00 + g
    log_first = -(np.log(2 * np.pi * total) + first**2 / total) / 2
    rest = voigt_profile(second - v01 / total * first, np.sqrt(v11 - v01**2 / total), scales[1])
    return logsumexp(log_weight + log_first, b=rest, axis=1)
