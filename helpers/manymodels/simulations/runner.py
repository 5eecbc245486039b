"""Runs the cases through joblib, saving each as it finishes."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import joblib
import pandas as pd

from manymodels.core.progress import track
from manymodels.simulations.cases import CASES, run_case


def run_all(folder: str | PathLike[str], cases: Mapping[str, int] = CASES) -> pd.DataFrame:
    """Every case of every study, as one table. Cases already saved in `folder` are not rerun.

    Wrap the call in `joblib.parallel_config` to use several cores or a Dask cluster. Only this
    process touches the folder.
    """
    Path(folder).mkdir(parents=True, exist_ok=True)
    files = {
        (study, case): Path(folder, f"{study}-{case}.csv")
        for study, count in cases.items()
        for case in range(count)
    }
    # By case number, so that an interrupted run has some of every study.
    wanted = sorted((key for key in files if not files[key].exists()), key=lambda key: key[1])
    jobs = joblib.Parallel(return_as="generator")(joblib.delayed(run_case)(*key) for key in wanted)
    for key, table in zip(track(wanted, "Simulating"), jobs, strict=True):
        # Renamed once whole, so that an interruption cannot leave half a case.
        table.to_csv(partial := files[key].with_suffix(".partial"), index=False)
        partial.replace(files[key])
    return pd.concat(
        [pd.read_csv(file, keep_default_na=False) for file in files.values()], ignore_index=True
    )
