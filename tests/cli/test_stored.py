"""Reports and copies from earlier releases, which are their templates, still run."""

import subprocess

import nbformat
import papermill
import pytest

from book.layout import ROOT
from manymodels.cli.commands import TEMPLATES

RELEASES = {"0.2.0": "3db8d17"}
IN_EVERY_RUN = ["ttest", "meta-analysis"]


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(
    "template",
    [pytest.param(t, marks=[] if t in IN_EVERY_RUN else pytest.mark.edits) for t in TEMPLATES],
)
def test_an_old_template_runs(release, template, tmp_path):
    stored = f"{RELEASES[release]}:notebooks/your-data/{template}.ipynb"
    shown = subprocess.run(["git", "show", stored], cwd=ROOT, capture_output=True, check=False)
    if shown.returncode:
        pytest.skip(f"This checkout does not have release {release}.")
    notebook = nbformat.reads(shown.stdout.decode(), 4)
    executed = papermill.execute_notebook(notebook, None, cwd=tmp_path, progress_bar=False)
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    assert "Results. " in outputs[-1].data["text/plain"]
