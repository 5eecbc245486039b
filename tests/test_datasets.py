import functools
import hashlib
import http.server
import socket
import threading
import time
from types import SimpleNamespace

import pandas as pd
import pooch
import pytest
import urllib3

import manymodels as mm
from manymodels.datasets import downloads
from manymodels.datasets import scap as scap_module

FILES = {"participants.tsv": b"people", "sub-1/func/events.tsv": b"trials"}


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """A two-file stand-in for the data set, and an empty cache."""
    for name, content in FILES.items():
        path = tmp_path / "source" / "ds000030" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    checksums = tmp_path / "checksums.txt"
    checksums.write_text(
        "".join(f"{n} {hashlib.sha256(c).hexdigest()}\n" for n, c in FILES.items())
    )
    monkeypatch.setattr(scap_module, "CHECKSUMS", checksums)
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    return tmp_path / "source"


class Handler(http.server.SimpleHTTPRequestHandler):
    """Works through its server's `faults` before it serves the events. None hangs up."""

    def do_GET(self):
        self.server.requests.append(self.path)
        if not self.server.faults or not self.path.endswith("events.tsv"):
            super().do_GET()
        elif status := self.server.faults.pop(0):
            self.send_response(status)
            if self.server.retry_after:
                self.send_header("Retry-After", self.server.retry_after)
            self.end_headers()


@pytest.fixture
def waits(monkeypatch):
    """The seconds that a download would have slept between its attempts."""
    slept = []
    clock = SimpleNamespace(sleep=slept.append, time=time.time)
    monkeypatch.setattr(urllib3.util.retry, "time", clock)
    return slept


@pytest.fixture
def server(copy, monkeypatch):
    handler = functools.partial(Handler, directory=copy)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        running.requests, running.faults, running.retry_after = [], [], None
        threading.Thread(target=running.serve_forever, daemon=True).start()
        monkeypatch.setenv("MANYMODELS_DATA", f"http://127.0.0.1:{running.server_port}")
        yield running
        running.shutdown()


def test_files_are_downloaded_once(server):
    with pytest.raises(mm.datasets.DataUnavailableError, match="2 of the 2 files"):
        mm.datasets.scap_folder(download=False)
    folder = mm.datasets.scap_folder()
    assert {name: (folder / name).read_bytes() for name in FILES} == FILES
    assert mm.datasets.scap_folder(download=False) == folder


def test_an_altered_download_is_refused(server, copy):
    (copy / "ds000030" / "participants.tsv").write_text("changed")
    with pytest.raises(mm.datasets.DataUnavailableError, match="hash"):
        mm.datasets.scap_folder()


@pytest.mark.parametrize("fault", [429, 500, 502, 503, 504, None])
def test_a_passing_fault_is_retried(server, fault):
    server.faults = [fault]
    folder = mm.datasets.scap_folder()
    assert {name: (folder / name).read_bytes() for name in FILES} == FILES
    assert len(server.requests) == len(FILES) + 1


@pytest.mark.parametrize(("asked", "waited"), [("7", 7), ("86400", 30)])
def test_retry_after_is_honoured_within_reason(server, waits, asked, waited):
    server.faults, server.retry_after = [429, 503], asked
    mm.datasets.scap_folder()
    assert waits == [waited, waited]


def test_a_server_that_stays_busy_is_given_up_and_the_next_try_resumes(server, waits):
    server.faults = [429] * 6
    with pytest.raises(mm.datasets.DataUnavailableError, match=r"try again.*429"):
        mm.datasets.scap_folder()
    assert waits == pytest.approx([2.5, 4.5, 8.5, 16.5], abs=0.5)
    server.requests.clear()
    mm.datasets.scap_folder()
    assert server.requests == ["/ds000030/sub-1/func/events.tsv"]


def test_a_missing_file_is_asked_for_once_and_stops_the_rest(server, copy):
    (copy / "ds000030" / "participants.tsv").unlink()
    with pytest.raises(mm.datasets.DataUnavailableError, match="404"):
        mm.datasets.scap_folder()
    assert server.requests == ["/ds000030/participants.tsv"]


def test_a_silent_server_is_given_up_without_backing_off(copy, waits, monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MANYMODELS_DATA", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(mm.datasets.DataUnavailableError, match="timed out"):
            mm.datasets.scap_folder()
    assert waits == []


def test_a_server_that_is_down_is_named_at_once_with_the_way_out(server, waits):
    server.shutdown()
    server.server_close()
    with pytest.raises(mm.datasets.DataUnavailableError, match=r"127\.0\.0\.1.*MANYMODELS_DATA"):
        mm.datasets.scap_folder()
    assert waits == []


def test_a_folder_is_read_in_place_and_never_repaired(copy, monkeypatch):
    monkeypatch.setenv("MANYMODELS_DATA", str(copy))
    assert mm.datasets.scap_folder() == copy / "ds000030"
    altered = copy / "ds000030" / "participants.tsv"
    altered.write_text("mine")
    with pytest.raises(mm.datasets.DataUnavailableError, match=r"participants\.tsv"):
        mm.datasets.scap_folder()
    assert altered.read_text() == "mine"


def test_scap_matches_an_independent_tidying(scap, external):
    expected = pd.read_csv(external("cnp_scap_trials.csv")).merge(
        pd.read_csv(external("cnp_scap_participants.csv"))
    )
    pd.testing.assert_frame_equal(scap, expected, check_dtype=False, atol=1e-4)


def test_every_table_is_credited():
    readme = (mm.datasets._TABLES / "README.md").read_text("utf-8")
    assert [name for name in mm.datasets.names() if f"`{name}`" not in readme] == []


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="'simulated_sternberg'"):
        mm.datasets.load("sternberg")
