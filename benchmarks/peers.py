"""Side by side with Debian's r-cran-bayesfactor, r-cran-bms and r-cran-bdgraph.

Both sides are timed in processor seconds, with one BLAS thread and start-up left out.
"""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import manymodels as mm
from benchmarks import inputs
from benchmarks.timing import timed


def ttest() -> None:
    """200 two-sample tests."""
    data = inputs.predictors(50, 1)
    ours, seconds = timed(
        lambda: [mm.ttest(data["y"], data["x0"], equal_variances=True) for _ in range(200)]
    )
    theirs, r_seconds = in_r("ttest", data)
    gap = abs(ours[0].log_bf("effect") - theirs["bf"].item())
    print(f"{seconds * 5:.2f} ms against {r_seconds * 5:.2f} ms; log BFs differ by {gap:.1g}")


def anova() -> None:
    """Four factors: 166 models and the null."""
    data = inputs.factorial(300)
    ours, seconds = timed(lambda: mm.anova("y ~ a * b * c * d", data, seed=1).table.iloc[1:])
    theirs, r_seconds = in_r("anova", data)
    for table in (ours, theirs):
        table.index = pd.Index([" ".join(sorted(name.split(" + "))) for name in table.index])
    for name, table, took in [("manymodels", ours, seconds), ("BayesFactor", theirs, r_seconds)]:
        errors = f"median {table['error'].median():.2%}, largest {table['error'].max():.2%}"
        print(f"{name}: {took:.2f} s; errors {errors}")
    gap = (ours["log_bf"] - theirs["bf"]).abs()
    print(f"ratio {r_seconds / seconds:.0f}; median gap in log BF {gap.median(skipna=False):.3f}")


def regression() -> None:
    """Enumeration under the g prior, and ours under the others."""
    for columns in (15, 18):
        data = inputs.predictors(200, columns)
        fit = partial(mm.regression, "y ~ .", data, model_prior="uniform")
        ours, seconds = timed(partial(fit, prior="g"))
        theirs, r_seconds = in_r("regression", data)
        gap = (ours.inclusion()["posterior"] - theirs["PIP"]).abs().max(skipna=False)
        print(f"2^{columns}: {seconds:.3f} s, BMS {r_seconds:.1f} s; they differ by {gap:.1g}")
    data = inputs.predictors(200, 20)
    for prior in ("jzs", "g", "hyper-g", "bic"):
        print(f"2^20, {prior}: {timed(partial(mm.regression, 'y ~ .', data, prior))[1]:.2f} s")


def network() -> None:
    """The time for one run, and the RMSE between the edge probabilities of two seeds."""
    data, upper = mm.datasets.load("bfi").dropna(), np.triu_indices(28, 1)

    def report(label: str, runs: list[tuple[pd.DataFrame, float]]) -> None:
        (first, second), seconds = (edges.to_numpy()[upper] for edges, _ in runs), runs[0][1]
        rmse, mean = np.sqrt(np.mean((first - second) ** 2)), first.mean()
        print(f"{label}: {seconds:.2f} s, RMSE {rmse:.4f}, mean probability {mean:.3f}", flush=True)

    for precision in (0.05, 0.01):
        fit = partial(mm.network, data, precision=precision, progress=False)
        runs = [timed(partial(fit, seed)) for seed in (1, 2)]
        report(f"precision {precision}", [(net.edges, seconds) for net, seconds in runs])
    for iterations in (20_000, 200_000):
        report(f"BDgraph, {iterations:,}", [in_r("network", data, iterations, s) for s in (1, 2)])


def in_r(job: str, data: pd.DataFrame, *settings: int) -> tuple[pd.DataFrame, float]:
    """A peer's estimates and processor time."""
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(source := Path(folder, "data.csv"), index=False)
        files = [Path(__file__).with_suffix(".R"), job, source, target := Path(folder, "out.csv")]
        threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        command = ["Rscript", *map(str, [*files, *settings])]
        seconds = subprocess.check_output(command, env=os.environ | threads, text=True).split()[-1]
        return pd.read_csv(target, index_col=0), float(seconds)
