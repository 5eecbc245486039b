"""The spatial Sternberg task (SCAP) of OpenNeuro ds000030 (Poldrack et al. 2016; CC0)."""

import os
from pathlib import Path

import pandas as pd
import pooch

from manymodels.datasets.downloads import DataUnavailableError, download_files

COMMIT = "4070b6eea231517bfeff42527a46d9d166ac4e13"
URL = f"https://raw.githubusercontent.com/OpenNeuroDatasets/ds000030/{COMMIT}/"
CHECKSUMS = Path(__file__).with_name("scap_checksums.txt")


def scap_folder(download: bool = True) -> Path:
    """The folder with the 270 raw files, each checked against its checksum.

    They are downloaded to the user's cache on first use. The environment variable
    `MANYMODELS_DATA` can name a folder or URL that holds a `ds000030/` copy instead; a folder is
    read in place and never written to.

    Args:
        download: If False, fail instead of using the network.
    """
    source = os.environ.get("MANYMODELS_DATA", "")
    is_folder = bool(source) and not source.startswith(("http://", "https://"))
    folder = (Path(source).expanduser() if is_folder else pooch.os_cache("manymodels")) / "ds000030"
    store = pooch.Pooch(folder, f"{source.rstrip('/')}/ds000030/" if source else URL)
    store.load_registry(CHECKSUMS)
    wanting = [
        name
        for name, checksum in store.registry.items()
        if not ((folder / name).is_file() and pooch.file_hash(folder / name) == checksum)
    ]
    if wanting and (is_folder or not download):
        raise DataUnavailableError(
            f"{len(wanting)} of the {len(store.registry)} files of OpenNeuro ds000030 are missing "
            f"or altered in {folder}, starting with {wanting[0]}."
        )
    if wanting:
        download_files(store, wanting, "OpenNeuro ds000030")
    return folder


def read_scap(folder: Path) -> pd.DataFrame:
    """A row a trial. `response` and `rt` are missing unless an answer button was pressed."""
    files = sorted(folder.glob("sub-*/func/*_task-scap_events.tsv"))
    events = pd.concat({path.parts[-3]: pd.read_table(path) for path in files})
    response = events["ButtonPressCode"].map({5: 1.0, 28: 0.0})
    trials = pd.DataFrame(
        {
            "participant": events.index.get_level_values(0),
            "trial": events.index.get_level_values(1) + 1,
            "load": events["Load"],
            "delay": events["Delay"],
            "signal": (events["ExpectedResponse"] == 1).astype(int),
            "response": response,
            "rt": events["ReactionTime"].where(response.notna()),
        }
    ).reset_index(drop=True)
    diagnosis = pd.read_table(folder / "participants.tsv", index_col=0)["diagnosis"]
    span = pd.read_table(folder / "phenotype" / "wms.tsv", index_col=0)["ds_totalraw"]
    return trials.join(diagnosis, on="participant").join(
        span.rename("digit_span"), on="participant"
    )
