import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

import manymodels as mm
from manymodels.core.priors import AS_PRINTED, describe_prior, prior_settings

QUANTILES = [0.1, 0.5, 0.9]
FAMILIES = [*AS_PRINTED, "expon", "gamma", "lognorm", "weibull_min"]
# Hundredths below 50, so that the four digits of a description lose nothing.
POSITIVE = st.integers(1, 4999).map(lambda hundredths: hundredths / 100)
LOCATIONS = st.just(0.0) | POSITIVE | POSITIVE.map(lambda value: -value)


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


@pytest.mark.parametrize("name", FAMILIES)
@given(st.tuples(POSITIVE, POSITIVE), LOCATIONS, st.just(1.0) | POSITIVE)
@example((0.5, 0.5), 0.0, 1.0)
def test_every_description_reads_back_as_the_same_prior(name, shapes, location, scale):
    family = getattr(stats, name)
    shapes = shapes[: family.numargs]
    again = mm.parse_prior(describe_prior(family(*shapes, loc=location, scale=scale)))
    read_shapes, *read_place = prior_settings(again)
    assert again.dist.name == name
    assert [*read_shapes, *read_place] == pytest.approx([*shapes, location, scale])


@pytest.mark.parametrize(
    "template",
    [
        "CODE",
        "cauchy(CODE)",
        "cauchy(0, scale=CODE)",
        "cauchy(*[CODE])",
        "cauchy(**{'scale': CODE})",
        "cauchy(f'{CODE}')",
        "cauchy((lambda: CODE)())",
        "cauchy(0, 1); CODE",
        "cauchy(0, 1)\nCODE",
        "cauchy(0, 1) or CODE",
        "cauchy(CODE)(1)",
        "cauchy(0, 1).pdf(CODE)",
    ],
)
def test_code_in_a_prior_is_refused_and_never_run(template, tmp_path):
    marker = tmp_path / "ran"
    with pytest.raises(mm.InputError):
        mm.parse_prior(template.replace("CODE", f"open({str(marker)!r}, 'w').write('x')"))
    assert not marker.exists()


@pytest.mark.parametrize(
    "text",
    [
        "cauchy(0, 1)(2)",
        "cauchy(0, 1).pdf(2)",
        "cauchy(0, 1e999)",
        "cauchy(1" + "0" * 400 + ")",
        "cauchy(" + "-" * 100_000 + "1)",
        "norm(0, sd=1, sigma=2)",
        "poisson(mu=2)",
        "multivariate_normal(0, 1)",
    ],
    ids=lambda text: text[:25],
)
def test_text_that_only_looks_like_a_prior_is_refused(text):
    with pytest.raises(ValueError, match=r"Cannot read|valid settings"):
        mm.parse_prior(text)


PIECES = ["0", "1", "2.5", "-", "−", ",", ", ", "(", ")", "[", "]", "*", ".", "x", "scale=", "1j"]


@settings(max_examples=300)
@given(
    st.sampled_from([*FAMILIES, "poisson", "describe", "distributions", ""]),
    st.lists(st.sampled_from(PIECES), max_size=7).map("".join) | st.text(max_size=10),
)
def test_any_text_is_a_usable_prior_or_is_refused(name, inside):
    try:
        prior = mm.parse_prior(f"{name}({inside})")
    except ValueError:
        return
    assert prior.cdf(prior.median()) == pytest.approx(0.5)
