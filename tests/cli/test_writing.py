"""The command writes all of its files or none."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import manymodels as mm
from manymodels.cli import running
from manymodels.cli.commands import main
from manymodels.report.folders import claim

WORDS = ["run", "ttest", str(mm.datasets.path("toothgrowth")), "-p", "x", "len", "--overwrite"]
OLD = dict.fromkeys(running.OUTPUTS, "old")


@pytest.fixture
def report(tmp_path, monkeypatch):
    """A folder with an old report in it, and an analysis that takes no time."""
    files = {tmp_path / name: b"new" for name in OLD}
    monkeypatch.setattr(running, "run_template", lambda *_: files)
    for name, text in OLD.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def run(folder):
    return CliRunner().invoke(main, [*WORDS, "-o", str(folder)])


def contents(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("owner", "step", "failing_call"),
    [(os, "fsync", n) for n in range(4)] + [(Path, "replace", n) for n in range(8)],
)
def test_a_failure_at_any_step_leaves_the_old_report(
    report, monkeypatch, owner, step, failing_call
):
    real, calls = getattr(owner, step), iter(range(100))

    def flaky(*arguments):
        if next(calls) == failing_call:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(owner, step, flaky)
    outcome = run(report)
    assert f"Cannot write {report}" in outcome.output
    assert "No space left on device. Nothing was changed." in outcome.output
    assert contents(report) == OLD
    assert run(report).exit_code == 0
    assert contents(report) == dict.fromkeys(OLD, "new")


def test_a_file_that_cannot_be_replaced_stops_the_others(report):
    (report / "results.csv").unlink()
    (report / "results.csv").mkdir()
    assert "results.csv: it is read-only, or not a file" in run(report).output
    assert contents(report) == OLD | {"results.csv": False}


def test_a_second_run_into_one_folder_is_refused(report):
    with claim(report):
        assert "Another run is writing" in run(report).output
    assert contents(report) == OLD


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot ask a process to stop.")
@pytest.mark.parametrize("delay", [0, 3])
def test_a_terminated_run_leaves_nothing(tmp_path, delay):
    (temporary := tmp_path / "tmp").mkdir()
    folder = tmp_path / "new" / "report"
    program = [sys.executable, "-c", "from manymodels.cli.commands import main; main()"]
    slow = ["run", "ensemble", str(mm.datasets.path("simulated_sternberg")), "-o", str(folder)]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen([*program, *slow], env=environment, stderr=subprocess.PIPE) as process:
        while not list(folder.glob(".manymodels-*")):
            assert process.poll() is None
            time.sleep(0.01)
        time.sleep(delay)
        process.send_signal(signal.SIGTERM)
        complaints = process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert b"Traceback" not in complaints
    assert list(tmp_path.rglob("*")) == [temporary]
