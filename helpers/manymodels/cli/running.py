"""Runs a template on a user's file, and turns the notebook into a report."""

import logging
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import jinja2
import nbformat
import papermill
from markdown_it import MarkdownIt
from nbformat import NotebookNode

from manymodels.classroom import without
from manymodels.cli.parameters import declared_parameters, read_parameters, template_path

OUTPUTS = ["report.html", "report.ipynb", "results.csv"]
INPUT_ERRORS = {"InputError", "ValueError", "TypeError", "FileNotFoundError", "PermissionError"}


def run_template(template: str, data: Path, given: Iterable[tuple[str, str]]) -> list[bytes]:
    """The contents of `OUTPUTS`. A template checks its input before it fits anything."""
    parameters = {"data": str(data.resolve())} | read_parameters(template, given)
    notebook = without(nbformat.read(template_path(template), as_version=4), "example")
    save = 'mm.write_table(results, "results.csv")'
    notebook.cells.append(nbformat.v4.new_code_cell(save, metadata={"tags": ["save"]}))
    logging.getLogger("papermill").setLevel(logging.ERROR)
    # The kernel must be this Python, even if the user has registered another as "python3".
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    with TemporaryDirectory() as folder:
        nbformat.write(notebook, source := Path(folder, "report.ipynb"))
        try:
            executed = papermill.execute_notebook(
                source,
                None,
                parameters,
                cwd=folder,
                progress_bar=sys.stderr.isatty(),
                extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            )
        except papermill.PapermillExecutionError as error:
            kind = "" if error.ename in INPUT_ERRORS else f"{error.ename}: "
            raise click.ClickException(f"{kind}{_for_a_terminal(error.evalue, template)}") from None
        results = Path(folder, "results.csv").read_bytes()
    executed = without(executed, "save")
    executed.metadata.pop("papermill")
    for cell in executed.cells:
        for output in cell.get("outputs", []):
            if "UnreliableWarning: " in (text := output.get("text", "")):
                problem = text.partition("UnreliableWarning: ")[2].splitlines()[0]
                click.echo(f"Warning: {problem}", err=True)
    return [to_html(executed, data.name).encode(), nbformat.writes(executed).encode(), results]


def _for_a_terminal(message: str, template: str) -> str:
    """The package's advice names Python arguments, so say how those are set here."""
    named = [
        name
        for name in declared_parameters(template)
        if re.search(rf"\b{name}(=|, mapping)", message)
    ]
    hints = " or ".join(f"-p {name} VALUE" for name in named)
    return message + f" (Here, that is {hints}.)" * bool(named)


def to_html(notebook: NotebookNode, source: str) -> str:
    """The prose, tables and figures as one page, with no code and nothing to fetch."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    pages.filters["markdown"] = MarkdownIt().render
    cells = without(notebook, "notebook-only").cells
    title = cells[0].source.splitlines()[0].lstrip("# ")
    return pages.get_template("report.html").render(cells=cells, title=title, source=source)
