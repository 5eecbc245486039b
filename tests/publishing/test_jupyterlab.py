"""Notebooks in the JupyterLab that `make lab` starts, for a user with a kernel of their own."""

import os
import secrets
import socket
import subprocess
import sys

import matplotlib.pyplot as plt
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from playwright.sync_api import expect

import manymodels as mm
from book.layout import ROOT
from book.references import with_own_references
from manymodels.classroom.copies import copy_files

pytestmark = pytest.mark.browser

FIGURE = """
import matplotlib.pyplot as plt
import manymodels as mm
mm.interact(lambda n: plt.bar(range(n), range(n)), n=[2, 3, 4, 5, 6])
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def open_notebook(tab, tmp_path, folder, foreign_kernel):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    options = [
        "--no-browser",
        "--ip=127.0.0.1",
        f"--port={port}",
        f"--IdentityProvider.token={token}",
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        *["--allow-root"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]

    def visit(name):
        tab.goto(f"http://127.0.0.1:{port}/lab/tree/{name}?token={token}&reset")
        expect(tab.get_by_text("Python 3 (ipykernel) | Idle")).to_be_visible(timeout=60_000)

    with subprocess.Popen(
        [sys.executable, "-m", "book.lab", folder, *options],
        cwd=ROOT,
        env=os.environ | {"JUPYTER_CONFIG_DIR": str(tmp_path / "settings")},
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        assert any("is running at" in line for line in server.stderr)
        yield visit
        server.terminate()
        server.communicate()


def notebook(*cells):
    kernel = {"name": "python3", "display_name": "Python 3"}
    return new_notebook(cells=list(cells), metadata={"kernelspec": kernel})


def run_first_cell(tab):
    tab.locator(".jp-CodeCell .cm-content").first.click()
    tab.keyboard.press("Control+Enter")


def expect_a_live_slider(tab):
    picture, slider = tab.locator(".manymodels-figure img"), tab.locator(".manymodels-figure input")
    expect(slider).to_be_enabled(timeout=60_000)
    before = picture.screenshot()
    slider.press("ArrowRight")
    expect(tab.locator(".manymodels-figure output")).to_have_text("3")
    assert picture.screenshot() != before


def test_a_slider_works_when_run_and_when_reopened_with_a_new_kernel(tab, folder, open_notebook):
    nbformat.write(notebook(new_code_cell(FIGURE)), folder / "figure.ipynb")
    open_notebook("figure.ipynb")
    run_first_cell(tab)
    expect_a_live_slider(tab)

    tab.locator(".jp-CodeCell .cm-content").first.click()
    tab.keyboard.press("ControlOrMeta+s")
    expect(tab.get_by_text("Saving completed")).to_be_visible(timeout=30_000)
    # Under another name it gets a kernel that has run nothing.
    (folder / "saved.ipynb").write_bytes((folder / "figure.ipynb").read_bytes())
    open_notebook("saved.ipynb")
    expect_a_live_slider(tab)


def test_an_untrusted_notebook_shows_a_picture_until_it_is_run(tab, folder, open_notebook):
    figure = eval(FIGURE.splitlines()[-1], {"mm": mm, "plt": plt})
    output = new_output("display_data", figure._repr_mimebundle_())
    nbformat.write(notebook(new_code_cell(FIGURE, outputs=[output])), folder / "sent.ipynb")
    open_notebook("sent.ipynb")
    picture = tab.locator(".jp-OutputArea img")
    expect(picture).to_be_visible()
    assert picture.evaluate("image => image.naturalWidth") > 100
    expect(tab.locator(".manymodels-figure input")).to_be_disabled()
    run_first_cell(tab)
    expect_a_live_slider(tab)


def test_a_citation_opens_its_entry_in_a_copy_and_in_a_download(tab, folder, open_notebook):
    for name, content in copy_files(student=True).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    entry = tab.locator("p", has_text="The Probable Error of a Mean")
    open_notebook("03-bayes-factors.ipynb")
    tab.get_by_role("link", name="(Student 1908)").click()
    expect(entry).to_be_in_viewport(timeout=30_000)

    alone = with_own_references(nbformat.read(folder / "03-bayes-factors.ipynb", 4))
    nbformat.write(alone, folder / "download.ipynb")
    open_notebook("download.ipynb")
    # Where JupyterLab's own scrolling ends varies from run to run, so this checks the target.
    link = tab.get_by_role("link", name="(Student 1908)")
    expect(link).to_have_attribute("href", "#student1908")
    link.click()
    target = tab.locator(".jp-MarkdownCell", has=tab.locator("h4", has_text="student1908"))
    expect(target).to_contain_text("The Probable Error of a Mean", timeout=30_000)


def test_a_report_shows_its_figures_before_its_notebook_is_trusted(tab, folder, open_notebook):
    report = mm.Report(mm.ttest_from_stats(2.3, 30))
    output = new_output("display_data", {"text/html": report._repr_html_()})
    nbformat.write(notebook(new_code_cell("report", outputs=[output])), folder / "r.ipynb")
    open_notebook("r.ipynb")
    expect(tab.get_by_role("heading", name="The answer")).to_be_visible()
    widths = tab.locator(".jp-OutputArea img").evaluate_all("all => all.map(x => x.naturalWidth)")
    assert len(widths) == 2
    assert all(widths)
