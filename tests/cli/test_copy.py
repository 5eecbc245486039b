from pathlib import Path

import nbformat
import papermill
import pytest
from click.testing import CliRunner

import manymodels as mm
from book.pages import CITATION
from manymodels.classroom.copies import EXERCISE, NOTEBOOKS, copy_files, has_tag
from manymodels.classroom.kernel import use_own_kernel
from manymodels.cli.commands import main


def copy(*words):
    return CliRunner().invoke(main, ["copy", *map(str, words)])


def test_a_second_copy_keeps_edits_unless_asked(tmp_path):
    assert copy(tmp_path).exit_code == copy(tmp_path).exit_code == 0
    assert len(list(tmp_path.rglob("*.ipynb"))) == len(list(NOTEBOOKS.glob("**/[!.]*.ipynb")))
    (edited := tmp_path / "your-data" / "ttest.ipynb").write_text("mine")
    assert "already exists" in copy(tmp_path).output
    assert edited.read_text() == "mine"
    assert copy(tmp_path, "--overwrite").exit_code == 0
    assert edited.read_text() != "mine"


def test_student_copies_have_answer_cells_and_no_solutions(tmp_path):
    assert copy(tmp_path, "--student").exit_code == 0
    for path in tmp_path.glob("[01]*.ipynb"):
        cells, master = (nbformat.read(each, 4).cells for each in (path, NOTEBOOKS / path.name))
        assert "Solution</summary>" not in path.read_text("utf-8")
        assert not any("answer" in cell.metadata for cell in cells)
        first = next(at for at, cell in enumerate(cells) if EXERCISE.match(cell.source))
        # Up to the exercises it is the chapter itself, which the build runs.
        assert cells[:first] == [cell for cell in master if not has_tag(cell, "check")][:first]
        added = [cell.source for cell in cells[first:] if "check_answer" in cell.source]
        assert len(added) >= 3
        for source in added:
            *setup, last = source.splitlines()
            exec("\n".join(setup), names := {"mm": mm})
            assert "Not answered yet" in repr(eval(last, names))


@pytest.mark.parametrize("student", [False, True])
def test_every_citation_in_a_copy_has_an_entry_to_open(student):
    files = {path: content.decode() for path, content in copy_files(student).items()}
    cited = {key for text in files.values() for _text, key in CITATION.findall(text)}
    assert len(cited) > 50
    assert all(f'<p id="{key}">' in files[Path("references.md")] for key in cited)
    assert not any("mm.checking" in text for text in files.values())


def test_a_student_copy_runs_untouched(tmp_path):
    copy(tmp_path, "--student")
    use_own_kernel()
    notebook = papermill.execute_notebook(
        tmp_path / "05-inclusion.ipynb", None, cwd=tmp_path, progress_bar=False
    )
    assert nbformat.writes(notebook).count("Not answered yet") >= 5
