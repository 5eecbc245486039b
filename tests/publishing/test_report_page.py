"""A saved report in Chromium, on a phone and on paper."""

import numpy as np
import pandas as pd
import pytest

import manymodels as mm

pytestmark = pytest.mark.browser
# A4 less the report's margins, in CSS pixels.
PAPER = {"width": 657, "height": 986}
OVERFLOWING = """() => [...document.querySelectorAll("article *")]
    .filter(each => each.getBoundingClientRect().right > innerWidth + 0.5
        || (each.matches("td, th, p") && each.scrollWidth > each.clientWidth + 1))
    .map(each => each.textContent.slice(0, 40))"""


@pytest.fixture(scope="module", params=["anova", "meta-analysis"])
def page(request, tmp_path_factory):
    rng = np.random.default_rng(1)
    arms = ["cognitive behavioural therapy", "acceptance_and_commitment_therapy", "waiting list"]
    data = pd.DataFrame({"treatment_arm_at_intake": arms * 30, "sex": ["f", "m"] * 45})
    data["d"], data["se"] = rng.normal(0.2, 0.3, 90), rng.uniform(0.1, 0.4, 90)
    data["score"] = 1e5 * (data["d"] + 20 * data["se"])
    if request.param == "anova":
        result = mm.anova("score ~ se + treatment_arm_at_intake * sex", data, seed=1)
    else:
        result = mm.meta_analysis(data)
    mm.Report(result, data).save(folder := tmp_path_factory.mktemp("report"))
    return (folder / "report.html").read_text("utf-8")


def test_on_a_phone_the_answer_comes_first_and_nothing_is_cut(tab, page):
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.set_content(page)
    assert tab.locator(".finding").first.bounding_box()["y"] < 400
    assert tab.evaluate(OVERFLOWING) == []
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert tab.outside == []


def test_on_paper_every_table_and_figure_fits_a_page(tab, page):
    tab.set_viewport_size(PAPER)
    tab.emulate_media(media="print")
    tab.set_content(page)
    assert tab.evaluate(OVERFLOWING) == []
    for figure in tab.locator("figure:not(.long)").all():
        assert figure.bounding_box()["height"] <= PAPER["height"]
    for image in tab.locator("img").all():
        assert image.bounding_box()["width"] > 450  # Not shrunk to fit.
