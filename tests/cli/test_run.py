"""The templates, through the command line and as they stand."""

import io
import shlex

import docx
import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

import manymodels as mm
from manymodels.classroom.copies import has_tag
from manymodels.cli.commands import TEMPLATES, main
from manymodels.cli.parameters import (
    declared_parameters,
    for_a_terminal,
    read_parameters,
    set_parameters,
    template_path,
)
from manymodels.cli.running import OUTPUTS

NASTY = "=<script>$\\x^$"
RNG = np.random.default_rng(1)
OWN = pd.DataFrame(
    {
        "Größe (cm)": RNG.normal(size=30).round(3),
        NASTY: RNG.normal(size=30).round(3),
        "error": RNG.uniform(0.5, 1, 30).round(3),
        "kind": np.tile(["<b>one</b>", "@two"], 15),
    }
)
FORMULA = f"`Größe (cm)` ~ `{NASTY}` + kind"
RUNS = {
    "ttest": ({"x": NASTY, "group": "kind"}, lambda: mm.ttest(OWN[NASTY][::2], OWN[NASTY][1::2])),
    "anova": ({"formula": FORMULA}, lambda: mm.anova(FORMULA, OWN, seed=1)),
    "regression": (
        {"formula": FORMULA, "model_prior": "0.2"},
        lambda: mm.regression(FORMULA, OWN, model_prior=0.2),
    ),
    "meta-analysis": (
        {"effect": NASTY, "se": "error", "study": "kind", "alternative": "less"},
        lambda: mm.meta_analysis(OWN, NASTY, "error", alternative="less"),
    ),
    "network": (
        {"columns": f"größe (cm),{NASTY},error"},
        lambda: mm.network(OWN.iloc[:, :3], seed=1),
    ),
}


def run(template, data, output, parameters, *extra):
    pairs = [word for pair in parameters.items() for word in ("-p", *pair)]
    return CliRunner().invoke(main, ["run", template, str(data), "-o", str(output), *pairs, *extra])


@pytest.fixture
def own(tmp_path):
    text = "A title\n\n" + OWN.to_csv(index=False, sep=";", decimal=",")
    (tmp_path / "own.csv").write_text(text, "cp1252")
    return tmp_path / "own.csv"


@pytest.mark.parametrize("template", RUNS)
def test_a_messy_file_gives_the_package_s_answer_and_a_safe_report(template, own, tmp_path):
    parameters, direct = RUNS[template]
    outcome = run(template, own, tmp_path / "out", parameters)
    assert outcome.exit_code == 0, outcome.output
    saved = (tmp_path / "out" / "results.csv").read_text("utf-8-sig")
    results, expected = pd.read_csv(io.StringIO(saved), keep_default_na=False), direct().table
    assert list(results) == [*expected.index.names, *expected.columns]
    np.testing.assert_allclose(results["log_bf"], expected["log_bf"], atol=1e-9)
    assert not results.iloc[:, :2].astype(str).stack().str.startswith(("=", "@")).any()

    page = BeautifulSoup((tmp_path / "out" / "report.html").read_text("utf-8"), "html.parser")
    assert not page.select("script, link, a[href], td b")
    assert NASTY in page.get_text()
    assert page.h2.text == "The answer"
    word = docx.Document(str(tmp_path / "out" / "report.docx"))
    assert NASTY in " ".join(word.element.itertext())
    assert page.select_one(".results p").text in [each.text for each in word.paragraphs]
    assert all(image["src"].startswith("data:") and image["alt"] for image in page("img"))
    notebook = nbformat.read(tmp_path / "out" / "report.ipynb", 4)
    assert not any("datasets" in cell.source for cell in notebook.cells)
    assert not any(o.get("name") == "stderr" for c in notebook.cells for o in c.get("outputs", []))


def test_an_ensemble_from_a_folder_for_each_level_of_a_column(tmp_path):
    trials = mm.detection.simulate(people=10, trials=120, seed=3)
    trials = trials.assign(
        key=np.where(trials["response"], "J", "f"), load=trials.index // 2 % 2 + 3
    )
    (tmp_path / "in").mkdir()
    for name, rows in trials.groupby("participant"):
        rows[["group", "signal", "key", "load"]].to_csv(
            tmp_path / "in" / f"{name}.csv", index=False
        )
    parameters = {"response": "key", "response_codes": "j:yes,f:no", "by": "load"}
    parameters |= {"classes": "sdt", "precision": "0.05"}
    outcome = run("ensemble", tmp_path / "in", tmp_path / "out", parameters)
    assert outcome.exit_code == 0, outcome.output
    results = pd.read_csv(tmp_path / "out" / "results.csv", index_col=["load", "class", "scale"])
    direct = mm.ensemble(trials.query("load == 4"), classes="sdt", precision=0.05, seed=1)
    np.testing.assert_allclose(results.loc[4], direct.table)
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    headings = BeautifulSoup(report, "html.parser").select(".the-answer h3")
    assert [each.text for each in headings] == ["load: 3", "load: 4"]


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_template_runs_as_it_stands_from_any_folder(template, tmp_path):
    notebook = papermill.execute_notebook(
        template_path(template), None, cwd=tmp_path, progress_bar=False
    )
    assert sum(has_tag(cell, "parameters") for cell in notebook.cells) == 1
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert "Results. " in outputs[-1].data["text/plain"]
    assert not any(output.get("name") == "stderr" for output in outputs)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("template", "parameters", "message"),
    [
        ("anova", {"formla": "y ~ x"}, "no parameter 'formla'. Did you mean 'formula'"),
        ("anova", {"slopes": "maybe"}, "slopes must be true or false"),
        ("ttest", {"x": "eror"}, "no column 'eror'. Did you mean 'error'"),
        ("ensemble", {}, "no column 'participant'"),
        ("network", {}, "(Here, that is -p columns VALUE.)"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(template, parameters, message, own, tmp_path):
    outcome = run(template, own, tmp_path / "out", parameters)
    assert outcome.exit_code == 1
    assert message in outcome.output
    assert len(outcome.output.splitlines()) == 1
    assert not (tmp_path / "out").exists()


def test_nothing_of_the_user_s_is_overwritten(own, tmp_path):
    (tmp_path / "report.ipynb").write_text("mine")
    assert "already exists" in run("ttest", own, tmp_path, {"x": "error"}).output
    data = own.rename(tmp_path / "results.csv")
    assert "on your data" in run("ttest", data, tmp_path, {"x": "error"}, "--overwrite").output
    assert (tmp_path / "report.ipynb").read_text() == "mine"


def test_lists_and_mappings_can_be_typed_in_the_usual_ways():
    for text in ("2,no", "[2, no]", '["2", "no"]'):
        assert read_parameters("ensemble", [("levels", text)]) == {"levels": ["2", "no"]}
    for text in ("j=yes,f=no", "j:yes, f:no", '{"j": "yes", "f": "no"}'):
        codes = read_parameters("ensemble", [("response-codes", text)])["response_codes"]
        assert codes == {"j": "yes", "f": "no"}


def test_advice_is_put_as_it_would_be_typed():
    message = "Say missing=[999, -9] or missing=[], missing={'a b': [9]}, participant=False or x=."
    hints = for_a_terminal(message, "ttest").partition("(Here, that is ")[2].removesuffix(".)")
    given = [tuple(shlex.split(hint)[1:]) for hint in hints.split(" or ")]
    assert [read_parameters("ttest", [pair]) for pair in given] == [
        {"missing": [999, -9]},
        {"missing": []},
        {"missing": {"a b": [9]}},
        {"participant": False},
        {"x": "VALUE"},
    ]


def test_a_report_can_be_edited_moved_and_rerun(tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    trials = OWN.assign(kind=np.repeat(["$1", "$2"], 15), participant=np.arange(30) // 3)
    trials.to_csv(project / "trials.csv", index=False)
    parameters = {"x": "error", "group": "kind", "participant": "participant"}
    assert run("ttest", project / "trials.csv", project / "out", parameters).exit_code == 0
    folder = project.rename(tmp_path / "renamed") / "out"
    assert sorted(path.name for path in folder.iterdir()) == ["figures", *OUTPUTS]
    assert str(tmp_path) not in (folder / "report.ipynb").read_text("utf-8")

    notebook = nbformat.read(folder / "report.ipynb", 4)
    (cell,) = [each for each in notebook.cells if "'error'" in each.source]
    cell.source = cell.source.replace("'error'", "'Größe (cm)'")
    rerun = papermill.execute_notebook(notebook, None, cwd=folder, progress_bar=False)
    shown = [output["data"] for each in rerun.cells for output in each.get("outputs", [])]
    means = trials.groupby("participant")["Größe (cm)"].mean()
    assert mm.ttest(means[:5], means[5:]).account.highlights()[0][:-1] in shown[-1]["text/plain"]
    with_dollars = [each["text/html"] for each in shown if "$2" in each.get("text/html", "")]
    assert len(with_dollars) >= 3
    assert all("mathjax_ignore" in html for html in with_dollars)


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_template_s_example_never_replaces_a_setting(template):
    cells = nbformat.read(template_path(template), 4).cells
    (example,) = [c for c in cells if has_tag(c, "example") and c.cell_type == "code"]
    settings = dict.fromkeys(declared_parameters(template), "mine")
    exec(example.source, names := settings | {"data": None, "mm": mm})
    assert {name: names[name] for name in settings} == settings
    assert names["data"].is_file()


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_parameter_can_be_written_into_its_cell(template):
    notebook = nbformat.read(template_path(template), 4)
    values = dict.fromkeys(["data", *declared_parameters(template)], "a'b\\1  # \n")
    set_parameters(notebook, values)
    exec(next(c.source for c in notebook.cells if has_tag(c, "parameters")), {}, names := {})
    assert {name: names[name] for name in values} == values
