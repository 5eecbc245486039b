"""The rendered book, in Chromium."""

import re
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from playwright.sync_api import expect

from book.execute import read
from book.layout import SITE, chapters, page_name
from book.pages import CAPTION
from manymodels.classroom.copies import EXERCISE

pytestmark = pytest.mark.browser
every_page = pytest.mark.parametrize("path", chapters(), ids=lambda path: path.stem)
every_chapter = pytest.mark.parametrize(
    "path", [path for path in chapters() if path.stem[:2].isdigit()], ids=lambda path: path.stem
)


def visit(tab, site, path):
    tab.goto(f"{site}/{page_name(path)}.html")
    if tab.get_by_text("This chapter was not run").count():
        pytest.skip(f"{path.name} was rendered without its data.")


@every_page
def test_a_page_is_whole_and_needs_no_network(tab, site, path):
    faults = []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on(
        "response",
        lambda response: (
            response.status < 400 or "favicon" in response.url or faults.append(response.url)
        ),
    )
    visit(tab, site, path)
    assert (faults, tab.outside) == ([], [])
    assert (
        tab.evaluate(
            "performance.getEntries().reduce((sum, e) => sum + (e.decodedBodySize ?? 0), 0)"
        )
        < 5e6
    )
    # Each formula carries its own source, which is never shown.
    tab.evaluate("document.querySelectorAll('annotation').forEach(source => source.remove())")
    text = "\n".join(tab.locator("main :is(p, figcaption, li)").all_text_contents())
    assert re.findall(r"\$|\\[a-z]+|\*\*|:::|@[a-z]+|\w\?\)", text) == []
    assert re.findall(r"Checks the numbers|\d% \|", tab.content()) == []

    numbers = [m[1] for cell in read(path).cells if (m := CAPTION.fullmatch(cell.source))]
    assert [
        text.split()[1].rstrip(".") for text in tab.locator("figcaption").all_inner_texts()
    ] == numbers
    assert tab.locator("figure img[alt]").count() == len(numbers)

    for href in tab.evaluate("[...document.querySelectorAll('main a[href]')].map(a => a.href)"):
        if href.startswith(site):
            target = SITE / urlsplit(href).path.lstrip("/")
            target = target / "index.html" if target.is_dir() else target
            assert target.is_file()
            fragment = unquote(urlsplit(href).fragment)
            assert not fragment or f'id="{fragment}"' in target.read_text("utf-8")
    download = nbformat.read(SITE / "downloads" / path.name, 4)
    assert download.cells[0].source == read(path).cells[0].source.replace("(references.md#", "(#")

    tab.set_viewport_size({"width": 390, "height": 800})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390


@every_chapter
def test_every_slider_changes_its_figure_from_the_keyboard(tab, site, path):
    visit(tab, site, path)
    figures = tab.locator(".manymodels-figure").all()
    assert figures
    for figure in figures:
        for slider in figure.get_by_role("slider").all():
            before = figure.locator("img").screenshot(), slider.get_attribute("aria-valuetext")
            slider.press("ArrowRight")
            assert figure.locator("img").screenshot() != before[0]
            assert slider.get_attribute("aria-valuetext") != before[1]


def test_search_finds_a_section(tab, site):
    tab.goto(f"{site}/index.html")
    tab.locator("#quarto-search input").fill("Lindley")
    expect(tab.locator(".aa-Item").first).to_contain_text("Bayes factors")


@every_chapter
def test_a_solution_carries_its_exercises_number_and_opens_by_keyboard(tab, site, path):
    visit(tab, site, path)
    numbers = [m[1] for cell in read(path).cells if (m := EXERCISE.match(cell.source))]
    mentions = re.findall(r"Solution\D{0,13}(\d+\.\d+)", tab.locator("main").text_content())
    assert mentions == numbers
    for number, solution in zip(numbers, tab.locator("details.answer").all(), strict=True):
        asked = solution.locator("xpath=preceding::strong[starts-with(., 'Exercise ')][1]")
        expect(asked).to_contain_text(f"Exercise {number} ")
        explanation = solution.locator("> p").first
        expect(explanation).to_be_hidden()
        solution.locator("> summary").press("Enter")
        expect(explanation).to_be_visible()
