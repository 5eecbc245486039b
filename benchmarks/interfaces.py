"""Every analysis through the Python call and the command line, each in a new process."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks import inputs
from benchmarks.timing import measure

SCRIPT = """
import time, manymodels as mm
d = mm.read_table("data.csv")
{call}
start = time.perf_counter()
{again}
print(time.perf_counter() - start)
"""
LINE = """
import pymc as pm
with pm.Model() as model:
    pm.Normal("y", pm.Normal("b") * d.x0.values, pm.HalfNormal("s"), observed=d.y.values)
mm.marginal_likelihood(model, seed=1, progress=False)
"""
PAPER = "mm.ensemble(d, classes=['sdt', 'threshold'], seed=1, progress=False)"
# For each template: its input at some multiple of the usual size, the call, and the parameters.
JOBS: dict[str, tuple[Callable[[int], pd.DataFrame], str, list[str]]] = {
    "ttest": (lambda k: inputs.predictors(50 * k, 1), "mm.ttest(d.y, d.x0)", ["x", "y", "y", "x0"]),
    "anova": (
        lambda k: inputs.factorial(200 * k),
        "mm.anova('y ~ a * b * c', d, seed=1)",
        ["formula", "y ~ a * b * c"],
    ),
    "regression": (
        lambda k: inputs.predictors(200 * k, 15),
        "mm.regression('y ~ .', d, seed=1)",
        ["formula", "y ~ ."],
    ),
    "meta-analysis": (lambda k: inputs.studies(20 * k), "mm.meta_analysis(d)", []),
    "network": (lambda k: inputs.network(500 * k, 20), "mm.network(d, 1, progress=False)", []),
    "compare": (lambda k: inputs.predictors(100 * k, 1), LINE, ["x", "x0", "y", "y"]),
    "ensemble": (lambda k: inputs.trials(40 * k), PAPER, []),
}


def every_analysis() -> None:
    """Print a row for each analysis and size. Cold means that nothing is compiled yet."""
    print("analysis, size: process cold | warm | repeat call | command cold | warm | peak GB")
    for name, (make, call, words) in JOBS.items():
        with tempfile.TemporaryDirectory() as folder:
            for multiple in (1, 10):
                make(multiple).to_csv(Path(folder, "data.csv"), index=False)
                cells = _row(name, call, words, Path(folder), cold=multiple == 1)
                print(f"{name}, ×{multiple}: {' | '.join(cells)}", flush=True)
    _, seconds, _ = measure([sys.executable, "-c", "import manymodels"], Path.cwd(), {})
    print(f"import manymodels, with Python's start: {seconds:.2f} s")


def largest_inputs() -> None:
    """Inputs at the sizes that the documentation promises, once compiled."""
    cases = {
        "2^20 regressions": (inputs.predictors(300, 20), "mm.regression('y ~ .', d)"),
        "2^25 regressions": (inputs.predictors(300, 25), "mm.regression('y ~ .', d)"),
        "60 predictors, sampled": (inputs.predictors(300, 60), "mm.regression('y ~ .', d, seed=1)"),
        "1,000 studies": (inputs.studies(1000), "mm.meta_analysis(d)"),
        "100 variables": (inputs.network(1000, 100), "mm.network(d, 1, progress=False)"),
        "a million trials": (inputs.trials(200, 5000), PAPER),
    }
    for label, (table, call) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(Path(folder, "data.csv"), index=False)
            script = SCRIPT.format(call=call.partition("(")[0], again=call)
            inner, seconds, peak = measure([sys.executable, "-c", script], Path(folder), {})
        print(
            f"{label}: call {float(inner):.2f} s, process {seconds:.1f} s, {peak:.2f} GB",
            flush=True,
        )


def _row(name: str, call: str, words: list[str], folder: Path, cold: bool) -> list[str]:
    def caches(label: str) -> dict[str, str]:
        place = folder / label
        return {"NUMBA_CACHE_DIR": f"{place}/n", "PYTENSOR_FLAGS": f"base_compiledir={place}"}

    once, twice = ([sys.executable, "-c", SCRIPT.format(call=call, again=x)] for x in ("", call))
    command = ["manymodels", "run", name, "data.csv", "-o", "out", "--overwrite"]
    command += [
        word for pair in zip(words[::2], words[1::2], strict=True) for word in ("-p", *pair)
    ]
    first = measure(once, folder, caches("python"))[1] if cold else None
    inner, both, peak = measure(twice, folder, caches("python"))
    first_command = measure(command, folder, caches("command"))[1] if cold else None
    _, warm_command, command_peak = measure(command, folder, caches("command"))
    times = [first, both - float(inner), float(inner), first_command, warm_command]
    return [*("" if x is None else f"{x:.3g} s" for x in times), f"{max(peak, command_peak):.2f}"]
