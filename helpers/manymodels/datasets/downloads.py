"""Fetches many small files: patient with a busy server, and quick to give up with no network."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pooch
import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from manymodels.core.progress import progress_bar

THREADS = 8
TIMEOUT_SECONDS = 5
RETRY = Retry(
    status=5,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=1,  # Waits of 0, 2, 4, 8 and 16 s, unless the server names its own.
    backoff_jitter=1,  # So that the threads do not all come back at once.
    retry_after_max=30,
    read=1,  # A server may drop a connection that we were reusing.
    connect=0,  # Waiting does not cure a missing network, a bad proxy or a bad certificate.
    other=0,
    raise_on_status=False,
)


class DataUnavailableError(OSError):
    """A data set is neither on this computer nor to be had from the network."""


def download_files(store: pooch.Pooch, names: list[str], title: str) -> None:
    """Fetch some of a store's files, with one progress line. Those that arrive are kept."""
    # pooch's own retries ignore Retry-After, and would also wait out a missing network.
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=RETRY, pool_maxsize=THREADS))

    def save(url: str, path: str, _store: pooch.Pooch) -> None:
        response = session.get(url, timeout=TIMEOUT_SECONDS)
        response.raise_for_status()
        Path(path).write_bytes(response.content)

    def fetch(name: str) -> None:
        (store.abspath / name).parent.mkdir(parents=True, exist_ok=True)
        store.fetch(name, downloader=save)

    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel("WARNING")  # One progress line, not a message for each file.
    try:
        line = progress_bar(f"Downloading {title}", len(names), initial=1)
        with session, line, ThreadPoolExecutor(THREADS) as pool:
            fetch(names[0])  # Alone, so that a server out of reach costs one timeout.
            for _ in pool.map(fetch, names[1:]):
                line.update()
    except (OSError, ValueError) as error:
        raise DataUnavailableError(
            f"Could not download {title} from {store.base_url}. Check the connection and try "
            f"again, or set MANYMODELS_DATA to a folder that holds a {store.abspath.name}/ copy. "
            f"The cause: {error}"
        ) from error
    finally:
        logger.setLevel(level)
