"""Figures for an ensemble analysis."""

from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from manymodels.detection.hypotheses import HYPOTHESES, PROCESSES
from manymodels.plots.style import axes_for, legend_beside, plain, series_style

if TYPE_CHECKING:
    from manymodels.detection.result import Ensemble


def probabilities(result: "Ensemble | pd.DataFrame", ax: Axes | None = None) -> Axes:
    """Each class's probabilities and the ensemble's, as in Singmann et al.'s Figure 2.

    Args:
        result: An ensemble, or a table laid out like its `table`, whose rows are then averaged.
        ax: Where to draw.
    """
    ax = axes_for(result, ax)
    if isinstance(result, pd.DataFrame):
        table, pooled = result, result.mean()
    else:
        table, pooled = result.table, result.probabilities
    columns = np.arange(table.shape[1])
    ax.bar(columns, pooled, width=0.8, color="0.87", label="ensemble", zorder=0)
    classes, scales = (list(table.index.unique(level)) for level in (0, 1))
    offsets = _dodge(len(table), 0.52)
    for (name, scale), row, offset in zip(table.index, table.to_numpy(), offsets, strict=True):
        k = classes.index(name)
        label = f"{name}, {scale}" if isinstance(scale, str) else f"{name}, r = {scale:.2g}"
        ax.plot(
            columns + offset,
            row,
            **series_style(k),
            linestyle="",
            markerfacecolor=f"C{k}" if scale == scales[-1] else "white",
            clip_on=False,
            label=plain(label),
        )
    ax.set_xticks(columns, [f"{name}\n{value:.2f}" for name, value in pooled.items()], size=9)
    ax.set(ylim=(0, 1), ylabel="Posterior probability")
    ax.set_xlabel("What differs, with its ensemble probability")
    legend_beside(ax)
    return ax


def accuracy(result: "Ensemble", axes: np.ndarray | None = None) -> np.ndarray:
    """Observed accuracy and each model's predictions, as in Singmann et al.'s Figure 1.

    Thick and thin lines are the 80% and 95% intervals of `Ensemble.accuracy`. Crosses are the
    observed means, with their standard errors.

    Args:
        result: An ensemble.
        axes: Four axes, one for each hypothesis.
    """
    if axes is None:
        axes = plt.subplots(2, 2, sharex=True, sharey=True, figsize=(7, 4.8))[1]
    table = result.accuracy()
    classes = list(result.weights.index)
    *offsets, last = _dodge(len(classes) + 1, 0.4)
    for ax, hypothesis in zip(np.ravel(axes), HYPOTHESES, strict=True):
        for k, (name, offset) in enumerate(zip(classes, offsets, strict=True)):
            rows = table.xs(name).xs(hypothesis)
            x = np.arange(len(rows)) + offset
            ax.vlines(x, rows["lower95"], rows["upper95"], color=f"C{k}", linewidth=1)
            ax.vlines(x, rows["lower80"], rows["upper80"], color=f"C{k}", linewidth=2.5)
            ax.plot(x, rows["predicted"], **series_style(k), linestyle="", label=plain(name))
        x = np.arange(len(rows))
        ax.errorbar(
            x + last, rows["observed"], rows["observed_se"], fmt="kx", lw=1, label="observed"
        )
        ax.set_xticks(x, [f"{plain(level)}\n{kind}" for level, kind in rows.index])
        axes_for(result, ax).set_title(f"What differs: {hypothesis}")
        ax.set_ylabel("Proportion correct")
        ax.label_outer()
    ax.figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return axes


def effects(result: "Ensemble", conditional: bool = True, ax: Axes | None = None) -> Axes:
    """The median and 95% interval of each class's standardised effects (`Ensemble.effects`)."""
    ax = axes_for(result, ax)
    table = result.effects(conditional)
    classes = list(result.weights.index)
    for k, (name, offset) in enumerate(zip(classes, _dodge(len(classes), 0.3), strict=True)):
        rows = table.xs(name).reindex(PROCESSES)
        y = np.arange(len(PROCESSES)) + offset
        ax.hlines(y, rows["lower"], rows["upper"], color=f"C{k}")
        ax.plot(rows["median"], y, **series_style(k), linestyle="", label=plain(name))
    ax.axvline(0, color="0.6", linewidth=1, zorder=0)
    ax.set_yticks(range(len(PROCESSES)), PROCESSES)
    label = "Standardised effect, {} minus {}".format(*result.levels)
    ax.set(ylim=(len(PROCESSES) - 0.5, -0.5), xlabel=plain(label, 50))
    legend_beside(ax)
    return ax


def _dodge(count: int, width: float) -> np.ndarray:
    return np.linspace(-width / 2, width / 2, count) if count > 1 else np.zeros(1)
