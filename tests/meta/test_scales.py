"""Estimates and errors that are not on the scale that the models assume."""

import numpy as np
import pytest
from scipy import stats

import manymodels as mm

LABS = mm.datasets.load("facial_feedback")
BARE = LABS[["study", "d"]]
EXPECTED = pytest.approx(mm.meta_analysis(LABS).table["log_bf"].tolist())


def log_bfs(data, **options):
    return mm.meta_analysis(data, **options).table["log_bf"].tolist()


@pytest.mark.parametrize("name", ["vi", "variance", "Var_d", "sampling.variance", "V_g", "SE2"])
def test_a_variance_is_not_taken_for_a_standard_error(name):
    data = BARE.assign(**{name: LABS["se"] ** 2})
    with pytest.raises(mm.InputError, match=f"variance='{name}'.*variance=False"):
        mm.meta_analysis(data, se=name)
    with pytest.raises(mm.InputError, match=f"Did you mean variance='{name}'"):
        mm.meta_analysis(data)
    assert log_bfs(data, variance=name) == EXPECTED
    assert log_bfs(BARE.assign(**{name: LABS["se"]}), se=name, variance=False) == EXPECTED


@pytest.mark.parametrize("name", ["odds_ratio", "OR", "RiskRatio", "hr"])
def test_a_ratio_needs_its_log(name):
    data = LABS.assign(**{name: np.exp(LABS["d"])})
    with pytest.raises(mm.InputError, match=r"ratios=True.*ratios=False"):
        mm.meta_analysis(data, effect=name)
    assert log_bfs(data, effect=name, ratios=True) == EXPECTED
    as_given = log_bfs(data.assign(log_or=data[name]), effect="log_or")
    assert log_bfs(data, effect=name, ratios=False) == as_given


@pytest.mark.parametrize("unit", [0.016, 16_000])
def test_raw_units_need_priors_in_those_units(unit):
    data = LABS.assign(d=LABS["d"] * unit, se=LABS["se"] * unit)
    with pytest.raises(mm.InputError, match=r"prior= and heterogeneity=.*standardised=True"):
        mm.meta_analysis(data)
    prior, heterogeneity = stats.cauchy(0, unit / 2**0.5), stats.invgamma(1, scale=0.15 * unit)
    assert log_bfs(data, prior=prior, heterogeneity=heterogeneity) == EXPECTED
    assert np.isfinite(log_bfs(data, standardised=True)).all()


def test_a_missing_standard_error_comes_from_n():
    assert log_bfs(LABS.drop(columns="se"), n=["n_smile", "n_pout"]) == EXPECTED
    data = BARE.assign(n=100)
    with pytest.raises(mm.InputError, match='design="one-sample"'):
        mm.meta_analysis(data)
    for design, size in [("one-sample", 100), ("two-sample", 25)]:
        se = mm.meta_analysis(data, design=design).data["se"]
        np.testing.assert_allclose(se, np.sqrt(1 / size + LABS["d"] ** 2 / 200))


def test_one_study_gives_no_verdict_on_heterogeneity():
    result = mm.meta_analysis(LABS.head(1))
    paragraph = repr(mm.report.meta_analysis(result))
    assert "of 1 study\n" in repr(result)
    assert "1 estimate of d" in paragraph
    assert "rests on the prior" in paragraph
    assert "rests on the prior" in repr(result)
    assert "against heterogeneity" not in paragraph
    assert "for heterogeneity" not in paragraph


def test_a_correlation_is_not_taken_for_d():
    with pytest.raises(mm.InputError, match="Fisher's z"):
        mm.meta_analysis(BARE.rename(columns={"d": "r"}).assign(n=100), effect="r")
