"""Receiver operating characteristics."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from manymodels.plots.style import axes_for, plain

if TYPE_CHECKING:
    from manymodels.detection.classes import ModelClass


def roc(
    points: pd.DataFrame | None = None,
    curves: "Mapping[str | ModelClass, float] | None" = None,
    ax: Axes | None = None,
) -> Axes:
    """Hit rates against false-alarm rates.

    Args:
        points: A table with the columns `hit_rate` and `false_alarm_rate`, such as
            `detection.measures` returns.
        curves: For each model class, a discriminability on its natural scale, as in
            {"sdt": 1.5, "threshold": 0.55}. Its curve is traced by varying the bias.
        ax: Where to draw.
    """
    ax = axes_for(None, ax)
    ax.plot([0, 1], [0, 1], color="0.75", linewidth=1, zorder=0)
    for given, discriminability in (curves or {}).items():
        # Imported here so that drawing points does not wait for PyMC.
        from manymodels.detection.classes import find_class

        theory, unbounded = find_class(given), np.linspace(-10, 10, 4001)
        natural = theory.natural_scale(unbounded)
        if not natural[0] <= discriminability <= natural[-1]:
            raise ValueError(
                f"Class {theory.name!r} has no discriminability of {discriminability}."
            )
        parameter = np.interp(discriminability, natural, unbounded)
        hit, false_alarm = theory.predict(parameter, unbounded)
        ax.plot(false_alarm, hit, label=plain(theory.name), clip_on=False)
    if points is not None:
        rates = points["false_alarm_rate"], points["hit_rate"]
        ax.plot(*rates, "o", color="black", markersize=5, alpha=0.7, clip_on=False)
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", xlabel="False-alarm rate", ylabel="Hit rate")
    if curves:
        ax.legend(loc="lower right")
    return ax
