"""Figures for networks."""

from typing import Literal

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap

from manymodels.networks.analysis import Network
from manymodels.plots.style import COLOURS, axes_for, label_rows, shorten

POSITIVE, NEGATIVE = COLOURS["blue"], COLOURS["orange"]


def network_matrix(
    result: Network,
    show: Literal["edges", "partial_correlations"] = "edges",
    ax: Axes | None = None,
) -> Axes:
    """The edge probabilities, or the averaged partial correlations, as a matrix."""
    if show not in ("edges", "partial_correlations"):
        raise ValueError(f'show must be "edges" or "partial_correlations"; got {show!r}.')
    ax = axes_for(result, ax, square=True)
    if show == "edges":
        matrix, label = result.edges, "Probability of an edge"
        image = ax.imshow(matrix, cmap="Greys", vmin=0, vmax=1)
    else:
        matrix, label = result.partial_correlations, "Partial correlation"
        colours = LinearSegmentedColormap.from_list("signed", [NEGATIVE, "white", POSITIVE])
        limit = np.ceil(10 * matrix.abs().to_numpy().max() + 0.01) / 10
        image = ax.imshow(matrix, cmap=colours, vmin=-limit, vmax=limit)
    names, size = [shorten(name, 24) for name in matrix], _font_size(ax, len(matrix))
    ax.set_xticks(range(len(names)), names, rotation=90, fontsize=size)
    ax.set_yticks(range(len(names)), names, fontsize=size)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(True)
    plt.colorbar(image, ax=ax, label=label, shrink=0.7)
    return ax


def network(result: Network, ax: Axes | None = None) -> Axes:
    """The variables round a circle. A line is as thick as its averaged partial correlation and as
    solid as its edge is probable; positive ones are blue, negative ones orange and dashed."""
    ax = axes_for(result, ax, square=True)
    names, table = result.edges.index, result.table
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(names)) / len(names)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    ends = points[np.transpose(np.triu_indices(len(names), 1))]
    weight, probability = table[["partial_correlation", "probability"]].to_numpy().T
    for rows, colour, style in [(weight > 0, POSITIVE, "-"), (weight < 0, NEGATIVE, (0, (3, 1)))]:
        # A hairline cannot be seen, and its thousands of dashes are slow to draw.
        if (rows := rows & (np.abs(weight) > 0.005)).any():
            widths, alpha = 9 * np.abs(weight[rows]), probability[rows]
            lines = LineCollection(list(ends[rows]), colors=colour, linewidths=widths, alpha=alpha)
            lines.set_linestyle(style)  # type: ignore[arg-type]
            ax.add_collection(lines)
    ax.plot(*points.T, "o", color="0.2", markersize=4)
    for name, (x, y) in zip(names, points, strict=True):
        side = "center" if abs(x) < 0.1 else "left" if x > 0 else "right"
        size = _font_size(ax, len(names) / 2)
        ax.text(1.05 * x, 1.1 * y, shorten(name, 18), ha=side, va="center", fontsize=size)
    ax.set(xlim=(-1.25, 1.25), ylim=(-1.2, 1.2), aspect="equal")
    ax.set_axis_off()
    return ax


def centrality(
    result: Network, measure: str = "strength", ax: Axes | None = None, count: int | None = None
) -> Axes:
    """The centrality of the `count` most central nodes, or of all, with 95% intervals."""
    table = result.centrality(measure).sort_values("mean", ascending=False).iloc[:count]
    ax = axes_for(result, ax, rows=len(table))
    ax.hlines(range(len(table)), table["lower"], table["upper"], color="C0", linewidth=1.3)
    ax.plot(table["mean"], range(len(table)), "o", color="C0", markersize=4.5)
    label_rows(ax, table.index)
    ax.set_xlabel(measure.capitalize())
    return ax


def _font_size(ax: Axes, labels: float) -> float:
    """The largest size, up to the usual one, at which this many labels fit along the axes."""
    return float(np.clip(ax.get_window_extent().width * 72 / ax.figure.dpi / labels * 0.7, 3, 9))
