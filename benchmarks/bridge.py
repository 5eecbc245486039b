"""Bridge sampling: beside R's bridgesampling, and its stated error against the real one."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm
from scipy import special, stats

import manymodels as mm
from manymodels.sampling.bridge import bridge_sample
from manymodels.sampling.density import Density, without_c
from manymodels.sampling.fits import Fit

EFFECTS = np.array([28, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15, 10, 16, 11, 9, 11, 10, 18])


def eight_schools() -> tuple[pm.Model, float]:
    """The model, and its log evidence by quadrature."""
    with pm.Model() as model:
        mean, spread = pm.Normal("mean", 0, 10), pm.HalfNormal("spread", 10)
        pm.Normal("y", mean + spread * pm.Normal("deviation", shape=8), ERRORS, observed=EFFECTS)
    spreads = stats.halfnorm(0, 10).ppf((np.arange(4000) + 0.5) / 4000)
    given = [stats.multivariate_normal(cov=100 + np.diag(ERRORS**2 + s**2)) for s in spreads]
    return model, special.logsumexp([each.logpdf(EFFECTS) for each in given], b=1 / 4000)


def beside_r() -> None:
    """Both libraries on the same 40,000 draws."""
    model, exact = eight_schools()
    draws = mm.marginal_likelihood(model, draws=10_000, seed=1, progress=False).posterior
    print(f"exact: {exact:.3f}")
    for warp in (False, False, True):  # The first call also compiles.
        start = time.perf_counter()
        evidence = mm.marginal_likelihood(model, draws, warp=warp, seed=1, progress=False)
        seconds = time.perf_counter() - start
        print(
            f"{evidence.method}: {evidence.log_value:.3f} ± {evidence.error:.3f}, {seconds:.2f} s"
        )
    if not shutil.which("Rscript"):
        print("No Rscript on PATH, so no comparison.")
        return
    columns = [draws["posterior"][each.name].to_numpy().swapaxes(0, 1) for each in model.free_RVs]
    table = pd.DataFrame(np.hstack([column.reshape(40_000, -1) for column in columns]))
    with tempfile.TemporaryDirectory() as folder:
        table.add_prefix("x").to_csv(Path(folder, "draws.csv"), index=False)
        subprocess.run(
            ["Rscript", Path(__file__).with_suffix(".R"), Path(folder, "draws.csv")], check=True
        )


@without_c
def calibration() -> None:
    """A new fit and estimate for each of 100 seeds."""
    model, exact = eight_schools()
    density, rngs = Density(model), list(map(np.random.default_rng, range(100)))
    fits = [Fit(density, 1000, rng).points for rng in rngs]
    for warp in (False, True):
        runs = [bridge_sample(density, x, rng, warp) for x, rng in zip(fits, rngs, strict=True)]
        real = np.sqrt(np.mean([(run.log_value - exact) ** 2 for run in runs]))
        stated = np.sqrt(np.mean([run.error**2 for run in runs]))
        print(f"{runs[0].method}: real {real:.4f}, stated {stated:.4f}", flush=True)
