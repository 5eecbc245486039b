"""Figures for model sets and t-tests."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from manymodels.core.model_set import ModelSet
from manymodels.core.result import Result
from manymodels.linear.ttests import TTest
from manymodels.plots.style import axes_for, label_rows, legend_beside, plain, series_style

if TYPE_CHECKING:
    from manymodels.detection.result import Ensemble

MOST_BARS = 12


def models(result: "ModelSet | Ensemble", ax: Axes | None = None) -> Axes:
    """Each model's posterior probability as a bar, and its prior probability as a tick.

    Of more than twelve models, the best twelve are shown.
    """
    if isinstance(result, ModelSet):
        best = result.top(MOST_BARS + 1)
        table = best.head(MOST_BARS) if len(best) > MOST_BARS else result.table
    else:
        table = pd.DataFrame({"prior": result.prior, "posterior": result.probabilities})
    return _bars(table, "Model probability", axes_for(result, ax))


def inclusion(
    result: Result, ax: Axes | None = None, *, matched: bool = False, count: int | None = None
) -> Axes:
    """The posterior probability of the best `count` terms as bars, and the prior ones as ticks."""
    table = result.inclusion(matched=matched)
    table = table.sort_values("posterior", ascending=False, kind="stable").iloc[:count]
    return _bars(table, "Inclusion probability", axes_for(result, ax, rows=len(table)))


def _bars(table: pd.DataFrame, label: str, ax: Axes) -> Axes:
    rows = np.arange(len(table))
    ax.barh(rows, table["posterior"], height=0.6, label="posterior")
    ax.vlines(table["prior"], rows - 0.4, rows + 0.4, color="black", linewidth=1.5, label="prior")
    label_rows(ax, table.index)
    ax.set(xlim=(0, 1), xlabel=label)
    legend_beside(ax)
    return ax


def effect_size(test: TTest, ax: Axes | None = None) -> Axes:
    """The prior and posterior of δ under the effect model. Dots mark their heights at δ = 0."""
    ax = axes_for(test, ax)
    lowest, highest = test.posterior.quantile([0.0005, 0.9995])
    margin = (max(highest, 0) - min(lowest, 0)) / 3
    overview = np.linspace(min(lowest, 0) - margin, max(highest, 0) + margin, 400)
    delta = np.union1d(overview, np.linspace(lowest, highest, 200))
    ax.plot(delta, test.posterior.prior_density(delta), "--", color="0.45", label="prior")
    ax.plot(delta, test.posterior.density(delta), color="C0", label="posterior")
    _, lower, upper = test.effect_size()
    interval = np.linspace(lower, upper, 200)
    ax.fill_between(interval, test.posterior.density(interval), alpha=0.2, label="95% interval")
    if test.hypotheses.null:
        ax.axvspan(*test.hypotheses.null, color="0.9", zorder=0, label="null")
    else:
        ax.plot(0, test.posterior.prior_density(np.zeros(1)), "o", color="0.45", clip_on=False)
        ax.plot(0, test.posterior.density(np.zeros(1)), "o", color="C0", clip_on=False)
    ax.set(xlabel="Effect size δ", ylabel="Density", ylim=(0, None))
    ax.legend()
    return ax


def samples(test: TTest, ax: Axes | None = None) -> Axes:
    """Histograms of the values that were tested. For pairs, those are the differences."""
    ax, columns = axes_for(test, ax), test.samples.columns if test.samples else []
    values = {column.name: column.to_numpy(dtype=float) for column in columns}
    if test.kind == "Paired":
        values = {"difference": np.subtract(*values.values())}
    edges = np.histogram_bin_edges(np.concatenate(list(values.values())), "sturges").tolist()
    for name, each in values.items():
        ax.hist(each, edges, alpha=0.6, label=plain(name, 25))
    ax.set(xlabel="Value", ylabel="Count")
    ax.legend()
    return ax


def robustness(
    test: Result,
    scales: np.ndarray | None = None,
    ax: Axes | None = None,
    terms: Sequence[str] | None = None,
) -> Axes:
    """The Bayes factor against the scale of the prior. A dot or a line marks the scale used.

    Where there are several terms each has a curve, unless `terms` picks some.
    """
    ax = axes_for(test, ax)
    curves = test.robustness(scales)
    if isinstance(test, TTest):
        (line,) = ax.plot(curves.index, curves)
        ax.plot(test.scale, test.log_bf("effect"), "o", color=line.get_color())
        ax.set_xlabel("Scale of the prior on δ")
        return bayes_factor_axis(ax)
    curves = curves if terms is None else curves[list(terms)]
    # One overwhelming term would flatten the rest, so it is named and not drawn.
    if not (beyond := curves.min() > np.log(1e6)).all():
        labels = {name: f"{name} (over a million)" for name in curves.columns[beyond]}
        curves = curves.mul(np.where(beyond, np.nan, 1)).rename(columns=labels)
    plot_columns(curves, ax)
    ax.axvline(test.scale, color="0.6", linewidth=1, linestyle=":")
    ax.set_xlabel("Scale of the prior")
    return bayes_factor_axis(ax, "Inclusion Bayes factor")


def plot_columns(table: pd.DataFrame, ax: Axes) -> None:
    """A curve for each column, told apart by marker as well as colour."""
    for index, (name, curve) in enumerate(table.items()):
        ax.plot(curve, **series_style(index), markersize=4, label=plain(name, 30))
    legend_beside(ax, ncols=1 + table.shape[1] // 16)


def sequential(test: TTest, ax: Axes | None = None) -> Axes:
    """The Bayes factor as the observations came in."""
    ax = axes_for(test, ax)
    curve = test.sequential()
    ax.plot(curve.index, curve, marker="o" if len(curve) < 40 else "", markersize=4)
    ax.set_xlabel("Number of observations")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return bayes_factor_axis(ax)


def bayes_factor_axis(ax: Axes, label: str = "Bayes factor for an effect") -> Axes:
    """Label a vertical axis of log Bayes factors on their natural scale, with a line at 1."""
    ax.axhline(0, color="0.6", linewidth=1, zorder=0)
    lower, upper = ax.get_ylim()
    lower, upper = min(lower, -1.2), max(upper, 1.2)
    if upper - lower < 12 and max(upper, -lower) < 12:
        above_one = np.log([3, 10, 30, 100, 300, 1e3, 3e3, 1e4, 3e4, 1e5])
        ticks = np.concatenate([-above_one, [0], above_one])
    else:
        powers = MaxNLocator(7, integer=True).tick_values(lower / np.log(10), upper / np.log(10))
        ticks = np.log(10) * np.array(powers)
    ax.set_yticks(ticks)
    ax.yaxis.set_major_formatter(FuncFormatter(_tick_text))
    ax.set(ylim=(lower, upper), ylabel=label)
    return ax


def _tick_text(log_bf: float, _position: int) -> str:
    power = f"$10^{{{abs(log_bf) / np.log(10):.0f}}}$"
    size = f"{np.exp(abs(log_bf)):,.0f}" if abs(log_bf) < 12 else power
    return f"1/{size}" if log_bf < -1e-9 else size
