"""The likelihood of Rouder et al.'s (2012) linear model, given the prior variance of each block.

Each block of coefficients is normal with variance gσ². Given the g's, the coefficients, the grand
mean and σ integrate out exactly. People's random effects are removed one person at a time, so the
cost grows with the number of different designs that people had, and not with the rows.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from manymodels.core.montecarlo import in_batches


@dataclass(frozen=True, eq=False)
class CrossProducts:
    """All that the data say. W is [1, fixed columns, outcome]; Z is a person's random columns."""

    rows: int  # The number of observations.
    fixed: np.ndarray  # W'W.
    patterns: np.ndarray  # The distinct values of Z'Z.
    pattern_of: np.ndarray  # Each person's pattern.
    mixed: np.ndarray  # Each person's Z'W.
    merged: np.ndarray  # Fewer matrices with the same sums of products, within each pattern.
    merged_pattern: np.ndarray  # The pattern of each of those.

    @classmethod
    def of(cls, rows: int, fixed: np.ndarray, random: np.ndarray, mixed: np.ndarray) -> Self:
        """From W'W, and each person's Z'Z and Z'W."""
        _, first, pattern_of = np.unique(
            random.round(9), axis=0, return_index=True, return_inverse=True
        )
        merged = []
        for pattern in range(len(first)):
            members = mixed[pattern_of == pattern]
            _, sizes, axes = np.linalg.svd(members.reshape(len(members), -1), full_matrices=False)
            needed = (sizes[:, None] * axes)[sizes > 1e-12 * sizes[0]]
            merged.append(needed.reshape(-1, *mixed.shape[1:]))
        owners = np.repeat(np.arange(len(first)), [len(each) for each in merged])
        stacked = np.concatenate([mixed[:0], *merged])
        return cls(rows, fixed, random[first], pattern_of, mixed, stacked, owners)

    @property
    def size(self) -> int:
        """How many numbers one evaluation of the likelihood works through."""
        return self.fixed.size + self.merged.size + self.patterns.size

    def projected(self, basis: np.ndarray) -> Self:
        """The cross-products for the columns W × basis."""
        fixed = basis.T @ self.fixed @ basis
        return replace(self, fixed=fixed, mixed=self.mixed @ basis, merged=self.merged @ basis)


class Coefficients(NamedTuple):
    """Each coefficient's block, posterior mean and variance (over σ²).

    A random effect's `variance` is given the fixed ones; `borrowed` is what doubt about them adds.
    """

    block: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    borrowed: np.ndarray


@dataclass(frozen=True, eq=False)
class BlockModel:
    """One model. Each block's g is inverse gamma(1/2, scale²/2)."""

    data: CrossProducts  # Of this model's columns.
    fixed_block: np.ndarray  # The block of each fixed column.
    random_block: np.ndarray  # The block of each of a person's random columns.
    scales: np.ndarray  # The prior scale of each block.

    def log_prior(self, log_g: np.ndarray) -> np.ndarray:
        """The prior density of each log g. The last axis runs over blocks."""
        ratio = self.scales**2 * np.exp(-log_g)
        return (np.log(ratio / (2 * np.pi)) - ratio) / 2

    def log_joint(self, log_g: np.ndarray) -> np.ndarray:
        """For each row of log g's, prior times evidence, up to a constant that models share."""
        values = []
        for batch in in_batches(log_g, self.data.size):
            root, log_volume = self._factorise(np.exp(batch))
            pivots = np.log(np.diagonal(root, axis1=1, axis2=2))
            log_misfit = (self.data.rows - 1) * pivots[:, -1]
            values.append(-log_volume - pivots[:, :-1].sum(axis=1) - log_misfit)
        return np.concatenate(values) + self.log_prior(log_g).sum(axis=1)

    def summarise(self, g: np.ndarray) -> tuple[Coefficients, float]:
        """The coefficients' posterior at one value of the g's, and the residual sum of squares."""
        root = self._factorise(g[None])[0][0]
        inverse = np.linalg.inv(root[:-1, :-1])
        fixed_mean, fixed_variance = root[-1, :-1] @ inverse, (inverse**2).sum(axis=0)
        own = np.linalg.inv(self._random_precision(g[None])[0])[self.data.pattern_of]
        pull = own @ self.data.mixed
        coefficients = Coefficients(
            np.append(self.fixed_block, np.tile(self.random_block, len(own))),
            np.append(fixed_mean[1:], pull @ np.append(-fixed_mean, 1)),
            np.append(fixed_variance[1:], np.diagonal(own, 0, 1, 2)),
            np.append(0 * fixed_mean[1:], ((pull[..., :-1] @ inverse.T) ** 2).sum(axis=-1)),
        )
        return coefficients, root[-1, -1] ** 2

    def draw(self, log_g: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """For each row of log g's, a draw of the grand mean and fixed coefficients, and of σ."""
        draws = [
            draw_coefficients(self._factorise(np.exp(batch))[0], self.data.rows - 1, rng)
            for batch in in_batches(log_g, self.data.size)
        ]
        coefficients, sigma = map(np.concatenate, zip(*draws, strict=True))
        return coefficients, sigma

    def _random_precision(self, g: np.ndarray) -> np.ndarray:
        prior = np.eye(len(self.random_block)) / g[:, None, None, self.random_block]
        return self.data.patterns + prior

    def _factorise(self, g: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The Cholesky root of what is left of W'W, and the rest of the log determinant."""
        data, own = self.data, 1 + np.arange(len(self.fixed_block))
        left = np.repeat(data.fixed[None], len(g), axis=0)
        left[:, own, own] += 1 / g[:, self.fixed_block]
        log_volume = np.log(g[:, self.fixed_block]).sum(axis=1) / 2
        if len(self.random_block):
            root = np.linalg.cholesky(self._random_precision(g))
            explained = np.linalg.inv(root)[:, data.merged_pattern] @ data.merged
            explained = explained.reshape(len(g), -1, len(data.fixed))
            left -= explained.mT @ explained
            pivots = np.diagonal(root, 0, 2, 3) * np.sqrt(g[:, None, self.random_block])
            log_volume += np.log(pivots).sum(axis=2) @ np.bincount(data.pattern_of)
        return np.linalg.cholesky(left), log_volume


def draw_coefficients(
    root: np.ndarray, df: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A draw of coefficients and σ for each Cholesky root of [X y]'[X y] plus prior precision."""
    sigma = root[:, -1, -1] / np.sqrt(rng.chisquare(df, len(root)))
    noisy = root[:, -1, :-1] + sigma[:, None] * rng.standard_normal(root[:, -1, :-1].shape)
    return np.linalg.solve(root[:, :-1, :-1].mT, noisy[..., None])[..., 0], sigma
