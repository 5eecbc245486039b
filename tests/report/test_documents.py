"""Every result has the same members, and saves the same set of files."""

import io
import re
import zipfile
from functools import cache
from xml.etree import ElementTree

import docx
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup
from PIL import Image

import manymodels as mm
from book.layout import ROOT
from manymodels.core.account import SOURCES

HELP, TEETH, LABS = map(mm.datasets.load, ["help_prepost", "toothgrowth", "facial_feedback"])
NASTY = "=<b>$x^$ {0} *a* & \x0b"
ODD = TEETH.rename(columns={"len": NASTY}).replace({"OJ": "</td><script>", "VC": "@SUM(A1)"})
ANALYSES = {
    "paired": lambda: mm.ttest(HELP["depression_post"], HELP["depression_pre"], paired=True),
    "groups": lambda: mm.ttest(*mm.pick_samples(ODD, NASTY, group="supp"), null=(-0.1, 0.1)),
    "statistic": lambda: mm.ttest_from_stats(2.3, 30, 30),
    "anova": lambda: mm.anova(f"`{NASTY}` ~ supp * dose", ODD, factors="dose", seed=1),
    "kept": lambda: mm.regression("len ~ supp + dose", TEETH, "bic", keep="dose", seed=1),
    "meta": lambda: mm.meta_analysis(LABS.head(5)),
    "fixed": lambda: mm.meta_analysis(LABS.head(5), model_prior=[1, 1, 0, 0]),
    "network": lambda: mm.network(HELP.filter(like="_p"), seed=1),
    "numbers": lambda: mm.compare({"one": -3.0, "two": -1.0, "three": -np.inf}),
}


@cache
def report_of(name):
    result = ANALYSES[name]()
    return result, mm.Report(result).files()


@pytest.mark.parametrize("name", ANALYSES)
def test_every_result_has_the_same_members(name):
    result, _ = report_of(name)
    assert isinstance(result, mm.Result)
    assert result.reliable
    inclusion = result.inclusion()
    assert list(inclusion) == ["prior", "posterior", "log_bf", "error"]
    assert list(result.estimates(conditional=True)) == ["mean", "median", "sd", "lower", "upper"]
    if name != "kept":  # The BIC has no scale, so a JZS prior stands in for it.
        again = pd.DataFrame(result.robustness([result.scale])).iloc[0, 0]
        assert again == pytest.approx(inclusion["log_bf"].iloc[0], abs=1e-9)
    assert all(note[1:] in result.paragraph() for note in result.notes)


@pytest.mark.parametrize("name", ANALYSES)
def test_the_page_and_the_word_file_say_what_the_notebook_says(name):
    result, files = report_of(name)
    page = BeautifulSoup(files["report.html"], "html.parser")
    word = docx.Document(io.BytesIO(files["report.docx"]))
    text = result.account.results().replace("\x0b", "")
    assert page.select_one(".results p").text == text
    assert text in [paragraph.text for paragraph in word.paragraphs]
    on_page = [[[x.text for x in row(["th", "td"])] for row in t("tr")] for t in page("table")]
    in_word = [[[x.text for x in row.cells] for row in table.rows] for table in word.tables]
    assert str(on_page).replace("\\x0b", "") == str(in_word)
    assert all(cell in repr(result) for row in on_page[0][1:] for cell in row)
    assert len(word.inline_shapes) == len(page("img")) == sum(".png" in each for each in files)

    assert [each.text for each in page("h2")][:2] == ["The answer", "The evidence"]
    assert not page.select("script, link, a[href], td b")
    assert not re.search(
        r"\b(nan|NaN|None|inf|log_bf|dtype)\b|scale=|\de[-+]?\d", page.article.text
    )


@pytest.mark.parametrize("name", ANALYSES)
def test_every_citation_has_its_reference(name):
    result, files = report_of(name)
    years = re.findall(r", ((?:19|20)\d\d)[;)]", result.account.method())
    references = BeautifulSoup(files["report.html"], "html.parser").select(".reference")
    assert sorted(years) == sorted(re.search(r"\((\d{4})\)", x.text)[1] for x in references)
    assert all(source.startswith(citation[:4]) for citation, source in SOURCES.items())


def test_figures_are_vectors_and_300_dpi_pictures_and_text_stays_text():
    _, files = report_of("anova")
    figures = [name for name in files if name.endswith(".svg")]
    assert len(figures) == 3
    for name in figures:
        assert ElementTree.fromstring(files[name]).findall(".//{*}path")
        picture = Image.open(io.BytesIO(files[name[:-3] + "png"]))
        assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    xml = zipfile.ZipFile(io.BytesIO(files["report.docx"])).read("word/document.xml").decode()
    assert "&lt;/td&gt;&lt;script&gt;" in xml
    assert "=&lt;b&gt;$x^$ {0} *a* &amp;" in xml


def test_word_tables_have_three_rules_and_a_heading_that_repeats():
    word = docx.Document(io.BytesIO(report_of("meta")[1]["report.docx"]))
    xml = word.tables[0]._tbl.xml
    columns = len(word.tables[0].columns)
    assert (xml.count("<w:top "), xml.count("<w:bottom ")) == (columns, 2 * columns)
    assert xml.count("tblHeader") == 1
    assert "w:left " not in xml
    label = next(each for each in word.paragraphs if each.text == "Table 1")
    assert label.runs[0].bold


def test_save_writes_everything_and_replaces_nothing_unasked(tmp_path):
    result, files = report_of("statistic")
    style = dict(plt.rcParams)
    result.save(folder := tmp_path / "new" / "report")
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")} == set(files)
    assert dict(plt.rcParams) == style
    assert plt.get_fignums() == []
    for name in ["report.html", "results.csv"]:
        (folder / name).unlink()
    (folder / "report.docx").write_text("my edits")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        result.save(folder)
    assert (folder / "report.docx").read_text() == "my edits"
    assert not (folder / "report.html").exists()
    result.save(folder, overwrite=True)
    saved = pd.read_csv(folder / "results.csv", index_col=0, keep_default_na=False)
    np.testing.assert_allclose(saved, result.table)


def test_a_long_forest_plot_is_split_into_pages_and_labelled_by_author():
    studies = pd.DataFrame({"Authors": np.resize(LABS["study"], 40), "year": range(1980, 2020)})
    result = mm.meta_analysis(studies.assign(d=np.linspace(-0.2, 0.5, 40), se=0.2))
    assert result.data.index[0] == "Albohn (1980)"
    pages = [each.options["studies"] for each in result.account.evidence()[1:]]
    labels = [mm.plots.forest(result, studies=page).get_yticklabels()[:-3] for page in pages]
    assert list(map(len, labels)) == [36, 4]
    assert [label.get_text() for page in labels for label in page] == result.data.index.tolist()


@pytest.mark.parametrize("count", [3, 8])
def test_long_names_of_levels_do_not_overprint(count):
    names = [f"cognitive behavioural therapy, version {at}" for at in range(count)]
    data = pd.DataFrame({"y": np.random.default_rng(1).normal(size=10 * count), "arm": names * 10})
    ax = mm.plots.cell_means(mm.anova("y ~ arm", data, seed=1))
    ax.figure.draw_without_rendering()
    labels = ax.get_xticklabels()
    assert len({label.get_text() for label in labels}) == count
    boxes = [label.get_window_extent() for label in labels]
    assert labels[0].get_rotation() or not any(map(type(boxes[0]).overlaps, boxes, boxes[1:]))


def test_the_citation_file_has_the_package_s_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    assert f"manymodels {citation['version']}." in report_of("statistic")[0].paragraph()


def test_an_analysis_with_nothing_to_test_still_has_a_report():
    for result in [mm.anova("len ~ 1", TEETH), mm.meta_analysis(LABS, model_prior=[1, 0, 0, 0])]:
        assert b"The model with the highest posterior" in mm.Report(result).files()["report.html"]
