"""The book's notebooks as readers and students get them."""

import copy
import re
from itertools import pairwise
from pathlib import Path

import nbformat
from nbformat import NotebookNode

# A wheel carries its own copy of the notebooks; a checkout has them at its top.
_PACKAGED = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "notebooks"
EXERCISE = re.compile(r"\*\*Exercise (\d+\.\d+)")


def has_tag(cell: NotebookNode, tag: str) -> bool:
    """Whether a cell carries a tag."""
    return tag in cell.metadata.get("tags", [])


def without(notebook: NotebookNode, *tags: str) -> NotebookNode:
    """A copy without the cells that carry any of these tags."""
    result = copy.deepcopy(notebook)
    result.cells = [cell for cell in result.cells if not any(has_tag(cell, tag) for tag in tags)]
    return result


def for_students(notebook: NotebookNode) -> NotebookNode:
    """A copy with no solutions, and with a cell for the answer after each exercise."""
    result, cells = without(notebook, "check", "solution"), []
    needs_code = {cell.id for cell, after in pairwise(notebook.cells) if after.cell_type == "code"}
    for cell in result.cells:
        cells.append(cell)
        if not (match := EXERCISE.match(cell.source)):
            continue
        if answer := cell.metadata.pop("answer", None):
            source = f"# Work here, then replace None by {answer['ask']}.\nanswer = None\n"
            blank = nbformat.v4.new_code_cell(f'{source}mm.check_answer("{match[1]}", answer)')
        elif cell.id in needs_code:
            blank = nbformat.v4.new_code_cell("# Work here. There is more than one right answer.")
        else:
            blank = nbformat.v4.new_markdown_cell("*Your answer:*")
        blank.id = f"answer-{match[1].replace('.', '-')}"
        cells.append(blank)
    result.cells = cells
    return result


def copy_files(student: bool = False) -> dict[Path, bytes]:
    """Everything that `manymodels copy` writes, by its path within the folder."""
    references = [Path("references.bib"), Path("references.md")]
    files = {name: (NOTEBOOKS / name).read_bytes() for name in references}
    for path in [*NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("your-data/*.ipynb")]:
        notebook = nbformat.read(path, as_version=4)
        notebook = for_students(notebook) if student else without(notebook, "check")
        files[path.relative_to(NOTEBOOKS)] = nbformat.writes(notebook).encode()
    return files
