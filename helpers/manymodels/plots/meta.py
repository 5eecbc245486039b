"""Figures for meta-analyses."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from manymodels.core.words import format_verdict
from manymodels.meta.account import MOST_LABELLED
from manymodels.meta.analysis import MetaAnalysis
from manymodels.plots.evidence import bayes_factor_axis, plot_columns
from manymodels.plots.style import axes_for, label_rows


def forest(result: MetaAnalysis, ax: Axes | None = None, studies: slice = slice(None)) -> Axes:
    """Each study's posterior and Bayes factor, then those of the two models and their average.

    Intervals assume an effect of either sign. Bayes factors are for the direction tested. With
    over 108 studies, they are not labelled. `studies` picks the rows to show.
    """
    either, pooled = result.with_prior(alternative="two-sided"), {}
    for name, kind in [("Fixed effect", "fixed"), ("Random effects", "random")]:
        log_bf = result.log_bf(f"effect {kind}", f"null {kind}")
        pooled[name] = either.estimates(model=f"effect {kind}").loc["delta"], log_bf
    pooled["Averaged"] = either.estimates(True).loc["delta"], result.inclusion()["log_bf"]["effect"]
    totals = pd.DataFrame({name: {**row, "log_bf": bf} for name, (row, bf) in pooled.items()}).T
    every = result.studies()
    shown = every[studies]
    table = pd.concat([shown, totals])
    squeezed = len(shown) > MOST_LABELLED
    height = 30 if squeezed else len(shown)
    y = np.append(np.linspace(0, height - 1, len(shown)), height + 0.5 + np.arange(3))
    ax = axes_for(result, ax, rows=height + 4)
    for rows, colour, marker in [(slice(-3), "C0", "o"), (slice(-3, None), "black", "D")]:
        part = table.iloc[rows]
        ax.hlines(y[rows], part["lower"], part["upper"], color=colour, linewidth=1.3)
        ax.plot(part["median"], y[rows], marker, color=colour, markersize=4.5)
    ax.axvline(0, color="0.6", linewidth=1, zorder=0)
    named = slice(-3 if squeezed else 0, None)
    label_rows(ax, table.index[named], y[named], most=26)
    # The same scale, whichever studies are shown.
    ax.update_datalim([(every["lower"].min(), 0), (every["upper"].max(), 0)])
    ax.autoscale_view()
    ax.set(xlabel="Effect size δ", ylim=(y[-1] + 0.7, -0.7))
    right = ax.secondary_yaxis("right")
    verdicts = [format_verdict(each) for each in table["log_bf"].iloc[named]]
    right.set_yticks(y[named], verdicts, size=8.5)
    ax.tick_params(axis="y", labelsize=8.5)
    right.set_ylabel("Bayes factor for an effect")
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)
    return ax


def funnel(result: MetaAnalysis, ax: Axes | None = None) -> Axes:
    """Each estimate against its standard error. Inside the shading, p > .05 (two-sided)."""
    ax, studies = axes_for(result, ax), result.data
    widest = 1.08 * studies["se"].max()
    ax.fill([0, -1.96 * widest, 1.96 * widest], [0, widest, widest], color="0.92", zorder=0)
    ax.plot(studies["effect"], studies["se"], "o", markersize=4.5, alpha=0.8)
    ax.set(xlabel="Estimated effect", ylabel="Standard error", ylim=(widest, 0))
    return ax


def cumulative(result: MetaAnalysis, ax: Axes | None = None) -> Axes:
    """Both inclusion Bayes factors as the studies came in."""
    ax = axes_for(result, ax)
    plot_columns(result.cumulative(), ax)
    ax.set_xlabel("Number of studies")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return bayes_factor_axis(ax, "Inclusion Bayes factor")
