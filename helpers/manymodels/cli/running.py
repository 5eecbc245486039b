"""Runs a template on a user's file, and collects the files of its report."""

import logging
import signal
import sys
from collections.abc import Iterable
from pathlib import Path

import click
import nbformat
import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from manymodels.classroom.copies import without
from manymodels.classroom.kernel import use_own_kernel
from manymodels.cli.parameters import for_a_terminal, read_parameters, set_parameters, template_path

OUTPUTS = ["report.docx", "report.html", "report.ipynb", "results.csv"]
INPUT_ERRORS = {"InputError", "ValueError", "TypeError", "FileNotFoundError", "PermissionError"}


def run_template(
    template: str, data: Path, given: Iterable[tuple[str, str]], folder: Path, scratch: Path
) -> dict[Path, bytes]:
    """The files of a report in `folder`: `OUTPUTS` and the figures. None is written there yet."""
    parameters = {"data": _path_from(folder, data)} | read_parameters(template, given)
    notebook = without(nbformat.read(template_path(template), as_version=4), "example")
    set_parameters(notebook, parameters)
    saved = scratch.absolute() / "report"
    save = nbformat.v4.new_code_cell(f"report.save({str(saved)!r})", metadata={"tags": ["save"]})
    notebook.cells.append(save)
    executed = without(_execute(notebook, template, folder), "save")
    executed.metadata.pop("papermill")
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    for output in outputs:
        if problem := output.get("text", "").partition("UnreliableWarning: ")[2]:
            click.echo(f"Warning: {problem.splitlines()[0]}", err=True)
    files = {folder / path.relative_to(saved): path.read_bytes() for path in saved.rglob("*.*")}
    return files | {folder / "report.ipynb": nbformat.writes(executed).encode()}


def exit_on_termination() -> None:
    """Make a request to stop unwind the program, as Ctrl-C does, so that it can clear up."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):  # Windows has no SIGHUP.
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))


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
