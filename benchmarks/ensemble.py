"""The ensemble's wall time and peak memory, each in a new Python process, imports included."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import manymodels as mm
from benchmarks.timing import measure, timed

SCRIPT = """
import manymodels as mm
result = mm.ensemble({data}, item="item", classes=["sdt", "threshold"],
                     seed={seed}, progress=False)
print(f"error {{result.table_errors.max(axis=None):.4f}},", end=" ")
print(f"{{result.diagnostics['draws'].sum()}} draws, reliable {{result.reliable}}")
"""


def cold_and_warm() -> None:
    """With an empty compile cache, and then with the cache that run left."""
    with tempfile.TemporaryDirectory() as cache:
        for seed, label in enumerate(["cold"] + ["warm"] * 5, start=1):
            flags = {"PYTENSOR_FLAGS": f"base_compiledir={cache}"}
            _time(label, 'mm.datasets.load("simulated_sternberg")', seed, flags)


def beside_stan() -> None:
    """Processor time without compiling. STAN_ENSEMBLE names an R script for the paper's route,
    which takes a file of trials and the draws a chain, and prints its own times."""
    trials = mm.datasets.load("simulated_sternberg")
    for seed in (1, 2, 3):
        result, seconds = timed(
            partial(mm.ensemble, trials, item="item", seed=seed, progress=False)
        )
        print(f"{seconds:.1f} s, error {result.table_errors.to_numpy().max():.4f}", flush=True)
    if script := os.environ.get("STAN_ENSEMBLE"):
        subprocess.run(
            ["Rscript", script, mm.datasets.path("simulated_sternberg"), "1000"], check=True
        )


def scaling() -> None:
    """Simulated studies in which each person sees every item once."""
    for people, trials in [(40, 50), (126, 158), (400, 500)]:
        data = (
            f"mm.detection.simulate(people={people // 2}, trials={2 * trials}, items={trials}, "
            "item_sd=(0.3, 0), seed=1).groupby(['participant', 'item']).sample(random_state=1)"
        )
        _time(f"{people} people, {trials} trials and items", data, 1, {})


def _time(label: str, data: str, seed: int, flags: dict[str, str]) -> None:
    command = [sys.executable, "-c", SCRIPT.format(data=data, seed=seed)]
    report, seconds, peak = measure(command, Path.cwd(), flags)
    print(f"{label}: {seconds:.1f} s, {peak:.2f} GB, {report}", flush=True)
