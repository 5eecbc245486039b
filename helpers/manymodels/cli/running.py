"""Runs a template on a user's file, and turns the notebook into a report."""

import logging
import sys
from collections.abc import Iterable
from pathlib import Path

import click
import jinja2
import nbformat
import papermill
from markdown_it import MarkdownIt
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from manymodels.classroom import without
from manymodels.cli.parameters import for_a_terminal, read_parameters, set_parameters, template_path
from manymodels.cli.writing import exit_on_termination
from manymodels.kernel import use_own_kernel

OUTPUTS = ["report.html", "report.ipynb", "results.csv"]
INPUT_ERRORS = {"InputError", "ValueError", "TypeError", "FileNotFoundError", "PermissionError"}


def run_template(
    template: str, data: Path, given: Iterable[tuple[str, str]], folder: Path, scratch: Path
) -> list[bytes]:
    """The contents of `OUTPUTS`, for a report in `folder`. A template checks its input first."""
    parameters = {"data": _path_from(folder, data)} | read_parameters(template, given)
    notebook = without(nbformat.read(template_path(template), as_version=4), "example")
    set_parameters(notebook, parameters)
    saved = scratch.absolute() / "results.csv"
    save = f"mm.write_table(results, {str(saved)!r})"
    notebook.cells.append(nbformat.v4.new_code_cell(save, metadata={"tags": ["save"]}))
    executed = _execute(notebook, template, folder)
    results = saved.read_bytes()
    executed = without(executed, "save")
    executed.metadata.pop("papermill")
    for cell in executed.cells:
        for output in cell.get("outputs", []):
            if "UnreliableWarning: " in (text := output.get("text", "")):
                problem = text.partition("UnreliableWarning: ")[2].splitlines()[0]
                click.echo(f"Warning: {problem}", err=True)
    return [to_html(executed, data.name).encode(), nbformat.writes(executed).encode(), results]


def _execute(notebook: NotebookNode, template: str, folder: Path) -> NotebookNode:
    logging.getLogger("papermill").setLevel(logging.ERROR)
    use_own_kernel()
    try:
        return papermill.execute_notebook(
            notebook,
            None,
            cwd=folder,
            progress_bar=sys.stderr.isatty(),
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        kind = "" if error.ename in INPUT_ERRORS else f"{error.ename}: "
        raise click.ClickException(f"{kind}{for_a_terminal(error.evalue, template)}") from None
    except DeadKernelError:
        raise click.ClickException("The analysis was stopped. Nothing was written.") from None
    finally:
        exit_on_termination()  # Running a notebook resets the signal handlers.


def _path_from(folder: Path, data: Path) -> str:
    """The way from the report to the data, which still holds when the project is moved."""
    start, end = folder.resolve(), data.resolve()
    return (end.relative_to(start, walk_up=True) if start.anchor == end.anchor else end).as_posix()


def to_html(notebook: NotebookNode, source: str) -> str:
    """The prose, tables and figures as one page, with no code and nothing to fetch."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    pages.filters["markdown"] = MarkdownIt().render
    cells = without(notebook, "notebook-only").cells
    title = cells[0].source.splitlines()[0].lstrip("# ")
    return pages.get_template("report.html").render(cells=cells, title=title, source=source)
