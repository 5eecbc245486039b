import os
from pathlib import Path

# Tests run two at a time, and spinning BLAS threads would slow both.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

import manymodels as mm

matplotlib.use("Agg")
settings.register_profile("repeatable", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("repeatable")


def pytest_configure(config):
    config.addinivalue_line("markers", "edits: reruns a chapter with other priors and data")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def scap():
    try:
        mm.datasets.scap_folder(download=False)
    except mm.datasets.DataUnavailableError as error:
        pytest.skip(f"No copy of ds000030; set MANYMODELS_DATA. {error}")
    return mm.datasets.load("scap")


@pytest.fixture(scope="session")
def external():
    """Finds a table that may not be redistributed, in the folder above MANYMODELS_DATA."""

    def find(name):
        path = Path(os.environ.get("MANYMODELS_DATA", "absent")).parent / name
        if not path.is_file():
            pytest.skip(f"{name} is not in the folder above MANYMODELS_DATA.")
        return path

    return find
