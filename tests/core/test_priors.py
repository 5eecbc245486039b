import pytest
from scipy import stats

import manymodels as mm
from manymodels.core.priors import describe_prior

QUANTILES = [0.1, 0.5, 0.9]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("cauchy(0.707)", stats.cauchy(0, 0.707)),
        ("Cauchy(0.35, 0.1)", stats.cauchy(0.35, 0.1)),
        ("InvGamma(1, 0.15)", stats.invgamma(1, 0, 0.15)),
        ("Inverse-Gamma(1, scale=0.15)", stats.invgamma(1, 0, 0.15)),
        ("HalfNormal(0.5)", stats.halfnorm(0, 0.5)),
        ("half-Cauchy(0, 0.3)", stats.halfcauchy(0, 0.3)),
        ("uniform(-1, 1)", stats.uniform(-1, 2)),
        ("Uniform(0.2, 0.5)", stats.uniform(0.2, 0.3)),
        ("Normal(−0.2, 0.5)", stats.norm(-0.2, 0.5)),
        ("t(3, 0.35, 0.102)", stats.t(3, 0.35, 0.102)),
        ("gamma(2, scale=0.1)", stats.gamma(2, 0, 0.1)),
        ("N(0.3, sd=0.1)", stats.norm(0.3, 0.1)),
        ("beta(2, 3)", stats.beta(2, 3)),
        ("expon(scale=0.5)", stats.expon(0, 0.5)),
    ],
)
def test_a_prior_is_read_as_papers_write_it_and_written_so_that_it_reads_back(text, meant):
    prior = mm.parse_prior(text)
    assert prior.ppf(QUANTILES) == pytest.approx(meant.ppf(QUANTILES))
    again = mm.parse_prior(describe_prior(meant))
    assert again.ppf(QUANTILES) == pytest.approx(meant.ppf(QUANTILES))


@pytest.mark.parametrize(
    "text", ["normal(0.5)", "gamma(2, 3)", "exponential(2)", "t(0.35, 0.102, 3)", "lognorm(0, 1)"]
)
def test_numbers_that_papers_use_in_different_ways_must_be_named(text):
    with pytest.raises(mm.InputError, match=r"Name them.*scale="):
        mm.parse_prior(text)


@pytest.mark.parametrize(
    "text", ["cauchy", "wide(1)", "cauchy(x)", "norm(0, -1)", "poisson(2)", ""]
)
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match=r"Cannot read|valid settings|Name them"):
        mm.parse_prior(text)


def test_a_decimal_comma_is_not_read_as_two_numbers():
    with pytest.raises(mm.InputError, match="decimal mark"):
        mm.parse_prior("Cauchy(0,707)")


def test_scipy_s_own_order_of_settings_is_asked_about():
    labs = mm.datasets.load("facial_feedback")
    with pytest.raises(mm.InputError, match=r"scale=0\.707 or loc=0\.707"):
        mm.ttest_from_stats(2, 30, prior=stats.cauchy(0.707))
    with pytest.raises(mm.InputError, match=r"scale=0\.15 or loc=0\.15"):
        mm.meta_analysis(labs, heterogeneity=stats.invgamma(1, 0.15))
    assert "Cauchy(0.707, 1)" in repr(mm.ttest_from_stats(2, 30, prior=stats.cauchy(loc=0.707)))
