"""Finds the few directions in which a posterior is far wider or narrower than its margins.

Crossed effects make such ridges: raise every item, lower every person, and no prediction changes.
A sampler that rescales one parameter at a time crosses them slowly. Stretching the space along
them first leaves the posterior as it is and makes the chains mix.
"""

import numpy as np

from manymodels.sampling.density import Density

MOST_RIDGES = 12
MOST_PARAMETERS = 3000
CURVATURE_POINTS = 8


def find_ridges(density: Density, pilot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From pilot draws (chain, draw, parameter), the arguments for `Density.stretched`."""
    size = pilot.shape[-1]
    points = pilot.reshape(-1, size)
    gradients = np.array([density.value_and_gradient(point)[1] for point in points])
    nothing = np.zeros((0, size)), np.zeros((0, size))
    if size > MOST_PARAMETERS or not (points.std(axis=0) * gradients.std(axis=0) > 0).all():
        return nothing

    # Curvature finds the directions, since a sample covariance of so few draws is mostly noise.
    unit = 1 / gradients.std(axis=0)
    curvature = np.zeros((size, size))
    # Many parameters mean many data, and then the curvature is much the same at every draw.
    visits = int(np.clip(MOST_PARAMETERS // size, 2, CURVATURE_POINTS))
    for row in np.linspace(0, len(points) - 1, visits, dtype=int):
        for axis in range(size):
            moved = points[row].copy()
            moved[axis] += 1e-4 * unit[axis]
            curvature[axis] += (gradients[row] - density.value_and_gradient(moved)[1]) * unit
    curvature += curvature.T
    if not (np.isfinite(curvature).all() and (np.diag(curvature) > 0).all()):
        return nothing
    root = np.sqrt(np.diag(curvature))
    unit /= root / root.mean()
    axes = np.linalg.eigh(curvature / np.outer(root, root)).eigenvectors.T

    # The draws measure the widths: for a normal density this ratio is the SD along an axis.
    width = np.sqrt((points / unit @ axes.T).std(axis=0) / (gradients * unit @ axes.T).std(axis=0))
    width /= np.median(width)
    oddness = np.abs(np.log(width))
    chosen = [row for row in np.argsort(-oddness)[:MOST_RIDGES] if oddness[row] > np.log(1.5)]
    return axes[chosen] * unit * (width[chosen, None] - 1), axes[chosen] / unit
