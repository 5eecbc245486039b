"""The ensemble's check of fit can fail, and its paragraph shows where the classes disagree."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import manymodels as mm
from manymodels.core.words import format_odds

SETTINGS = {"classes": ["sdt", "midpoint"], "precision": 0.02, "seed": 1}


@pytest.fixture(scope="module")
def result():
    """Only sensitivity differs, by the midpoint's account. From the lures, bias moves too."""
    trials = mm.detection.simulate("midpoint", mean=(1.5, 0), sd=(0.3, 0.2), effect=(3, 0), seed=1)
    return mm.ensemble(trials, **SETTINGS)


def test_a_disagreement_between_classes_is_stated_with_both_numbers(result):
    text = result.paragraph()
    for name in ("sdt", "midpoint"):
        log_bf = result.inclusion(name).loc["bias", "log_bf"]
        assert (log_bf > 0) == (name == "sdt")
        assert f"= {format_odds(abs(log_bf))})" in text
        assert f"under {name} alone (BF" in text
    assert "depended on the class: it was “both”" in text
    assert "sdt (weight 0.5) and midpoint (weight 0.5)" in text


def test_the_check_of_fit_rejects_the_hypotheses_that_are_wrong(result):
    smallest = result.check_fit()["p"].groupby(level=["class", "hypothesis"]).min()
    assert (smallest.xs("none", level="hypothesis") < 0.01).all()
    assert (smallest.xs("both", level="hypothesis") > 0.05).all()
    assert smallest["midpoint", "discriminability"] > 0.05
    assert smallest["sdt", "discriminability"] < 0.01
    assert "showed no misfit" in result.paragraph()


def test_the_check_of_fit_notices_people_whom_the_model_cannot_describe():
    rng = np.random.default_rng(1)
    sensitivity = np.where(np.arange(80) % 5 == 0, 0, rng.normal(2.2, 0.1, 80))  # A fifth guess.
    counts = pd.DataFrame({"participant": range(80), "group": ["a", "b"] * 40})
    counts["n_signal"] = counts["n_noise"] = 150
    counts["hits"] = rng.binomial(150, ndtr(sensitivity / 2))
    counts["false_alarms"] = rng.binomial(150, ndtr(-sensitivity / 2))
    fit = mm.ensemble(counts, **SETTINGS | {"classes": "midpoint"})
    assert "failed to reproduce the skew of the accuracies under midpoint" in fit.paragraph()


def test_another_scale_by_reweighting_agrees_with_a_fit_at_that_scale():
    trials = mm.detection.simulate("sdt", effect=(0.3, 0), sd_difference=(0.3, 0.2), seed=2)
    settings = {"condition": "condition", "classes": "sdt", "precision": 0.005, "seed": 1}
    usual, direct = (mm.ensemble(trials, scales=r, **settings) for r in (0.7, 1.4))
    errors = np.hypot(usual.with_scale(1.4).inclusion()["error"], direct.inclusion()["error"])
    gaps = usual.robustness([1.4]).iloc[0] - direct.inclusion()["log_bf"]
    assert (gaps.abs() < 4 * errors).all()
    assert (errors < 0.05).all()
    assert usual.check_fit()["p"].xs("both", level="hypothesis").min() > 0.05


def test_an_ensemble_has_the_members_of_every_result(result, tmp_path):
    assert result.inclusion(matched=True).equals(result.inclusion())
    effects = result.draws()["posterior"]["effect"].sel({"class": "midpoint"}).mean("draw")
    np.testing.assert_allclose(effects[0], result.estimates().loc["midpoint", "mean"])
    assert result.draws("sdt")["posterior"].equals(result.draws["sdt"]["posterior"])
    result.save(tmp_path)
    assert "fails on the difference in" in (tmp_path / "report.html").read_text("utf-8")
