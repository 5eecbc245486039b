import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

import manymodels as mm

SLEEP = np.array([1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4])
CAUCHY = stats.cauchy(0, 2**0.5 / 2)
any_t = st.floats(-1e6, 1e6) | st.floats(-6, 6)
any_n = st.integers(2, 10**8) | st.integers(2, 50)


def log_bf(*args, **options):
    return mm.ttest_from_stats(*args, **options).log_bf("effect")


def normal_prior_log_bf(t, n, variance):
    """The closed form for δ ~ Normal(0, variance)."""
    inflation = 1 + n * variance
    return -np.log(inflation) / 2 - n / 2 * (
        np.log1p(t**2 / inflation / (n - 1)) - np.log1p(t**2 / (n - 1))
    )


def by_scipy(t, n, prior, lower, upper):
    def joint(delta):
        return stats.nct.pdf(t, n - 1, delta * np.sqrt(n)) * prior.pdf(delta)

    area = integrate.quad(joint, max(lower, -3), min(upper, 3), epsabs=0, limit=200)[0]
    return np.log(area / stats.t.pdf(t, n - 1) / (prior.cdf(upper) - prior.cdf(lower)))


def test_reference_values():
    assert np.exp(log_bf(-4.0621, 10)) == pytest.approx(17.258, abs=0.001)
    assert log_bf(80, 500, 500) == pytest.approx(994.01, abs=0.005)
    assert log_bf(3, np.int32(60_000), np.int32(60_000)) == pytest.approx(-0.534, abs=0.0005)


@given(any_t, any_n)
def test_the_default_prior_against_its_normal_mixture(t, n):
    log_g = np.arange(-15, 80, 0.01)
    terms = normal_prior_log_bf(t, n, np.exp(log_g)) + stats.invgamma(0.5, scale=0.25).logpdf(
        np.exp(log_g)
    )
    assert log_bf(t, n) == pytest.approx(
        special.logsumexp(terms + log_g, b=0.01), abs=1e-5, rel=1e-8
    )


@given(any_t, any_n, st.floats(1e-4, 100))
def test_normal_priors_against_the_closed_form(t, n, sd):
    exact = normal_prior_log_bf(t, n, sd**2)
    assert log_bf(t, n, prior=stats.norm(0, sd)) == pytest.approx(exact, abs=1e-5, rel=1e-8)


@given(any_t, any_n)
def test_the_two_sides_average_to_the_two_sided_test(t, n):
    sides = [log_bf(t, n, alternative=side) for side in ("greater", "less")]
    assert np.isfinite(sides).all()
    assert special.logsumexp(sides, b=0.5) == pytest.approx(log_bf(t, n), abs=1e-5, rel=1e-8)


@pytest.mark.parametrize(
    ("t", "along", "against"), [(0.5, "greater", "less"), (-12, "less", "greater")]
)
def test_the_direction_against_the_data_loses(t, along, against):
    assert log_bf(t, 20, alternative=against) < min(0, log_bf(t, 20, alternative=along))


@pytest.mark.parametrize(
    "prior", [stats.t(3, 0.35, 0.102), stats.norm(0.5, 0.2), stats.gamma(0.5), stats.uniform(0, 1)]
)
def test_informed_priors_against_scipy(prior):
    exact = by_scipy(1.8, 30, prior, 0, min(prior.support()[1], np.inf))
    assert log_bf(1.8, 30, prior=prior, alternative="greater") == pytest.approx(exact, abs=1e-5)


def test_an_interval_null_against_scipy():
    inside = by_scipy(2, 30, CAUCHY, -0.1, 0.1)
    above, below = by_scipy(2, 30, CAUCHY, 0.1, np.inf), by_scipy(2, 30, CAUCHY, -np.inf, -0.1)
    assert log_bf(2, 30, null=(-0.1, 0.1)) == pytest.approx(
        special.logsumexp([above, below], b=0.5) - inside, abs=1e-5
    )
    assert log_bf(2, 30, null=(-0.1, 0.1), alternative="greater") == pytest.approx(
        above - inside, abs=1e-5
    )


def test_the_posterior_has_the_stated_quantiles_and_savage_dickey_ratio():
    test = mm.ttest(SLEEP)
    areas = [integrate.quad(test.posterior.density, -5, q)[0] for q in test.effect_size()]
    assert areas == pytest.approx([0.5, 0.025, 0.975], abs=1e-4)
    assert CAUCHY.pdf(0) / test.posterior.density(0) == pytest.approx(np.exp(test.log_bf("effect")))
    assert mm.ttest_from_stats(80, 500, 500).effect_size()["median"] == pytest.approx(
        5.06, abs=0.01
    )


def test_averaged_draws_have_a_spike_at_zero():
    test = mm.ttest_from_stats(2, 30)
    delta = test.draws("delta", size=20_000, seed=1)["posterior"]["delta"]
    assert float((delta == 0).mean()) == pytest.approx(
        test.table.loc["null", "posterior"], abs=0.015
    )


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_statistics_match_scipy_in_any_unit(unit):
    x, y = np.random.default_rng(1).normal(0.4, 1, (2, 15))
    assert mm.ttest(x * unit, mu=unit).t == pytest.approx(stats.ttest_1samp(x, 1).statistic)
    assert mm.ttest(x * unit, y * unit, paired=True).t == pytest.approx(
        stats.ttest_rel(x, y).statistic
    )
    t = stats.ttest_ind(x, y[:9]).statistic
    pooled = mm.ttest(x * unit, y[:9] * unit, equal_variances=True)
    assert pooled.log_bf("effect") == pytest.approx(log_bf(t, 15, 9))
    averaged = mm.ttest(x * unit, y[:9] * unit).log_bf("effect")
    assert averaged == pytest.approx(mm.ttest(x, y[:9]).log_bf("effect"))


def test_pairs_stay_aligned_around_gaps():
    test = mm.ttest([1, np.nan, 3, 7, 5], pd.array([0, 1, None, 2, 3], "Int64"), paired=True)
    assert test.t == pytest.approx(stats.ttest_1samp([1, 5, 2], 0).statistic)
    assert "Dropped 2 missing pairs" in repr(test)


def test_a_sequence_starts_at_the_first_usable_point():
    curve = mm.ttest([np.nan, 3, 3, 5, 4, 6]).sequential()
    assert curve.index.tolist() == [3, 4, 5]
    assert curve[4] == pytest.approx(mm.ttest([3, 3, 5, 4]).log_bf("effect"))
    groups = mm.ttest(SLEEP, SLEEP[:4] - 1)
    assert groups.sequential()[14] == pytest.approx(groups.log_bf("effect"))


def test_robustness_varies_only_the_scale():
    test = mm.ttest_from_stats(2, 30, prior=stats.t(df=3, loc=0.35, scale=0.1))
    assert test.robustness([0.4]).item() == pytest.approx(
        log_bf(2, 30, prior=stats.t(3, 0.35, 0.4))
    )


def test_plots_draw_the_results():
    test = mm.ttest(SLEEP)
    assert mm.plots.sequential(test).lines[0].get_ydata()[-1] == pytest.approx(
        test.log_bf("effect")
    )
    assert mm.plots.robustness(test).lines[1].get_xydata()[0] == pytest.approx(
        [2**0.5 / 2, test.log_bf("effect")]
    )
    x, y = mm.plots.effect_size(test).lines[1].get_data()
    assert np.trapezoid(y, x) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mm.ttest([4]), "at least two values"),
        (lambda: mm.ttest([]), "at least two values"),
        (lambda: mm.ttest([2, 2, 2]), "no variance"),
        (lambda: mm.ttest([0.3, 1.3, 2.3], [0.2, 1.2, 2.2], paired=True), "no variance"),
        (lambda: mm.ttest([1, 2, 3], [1, 2], paired=True), "equally long"),
        (
            lambda: mm.ttest(pd.Series([1, 2, 4]), pd.Series([1, 2, 3], [2, 1, 0]), paired=True),
            "row labels",
        ),
        (lambda: mm.ttest(["1", "two"]), "must hold numbers"),
        (lambda: mm.ttest([1, np.inf]), "infinite"),
        (lambda: mm.ttest(np.eye(2)), "one column"),
        (lambda: mm.ttest(SLEEP, alternative="up"), "two-sided"),
        (lambda: mm.ttest(SLEEP, prior=0.5), "frozen"),
        (lambda: mm.ttest(SLEEP, prior=stats.norm(0, -1)), "valid settings"),
        (lambda: mm.ttest(SLEEP, prior=stats.halfnorm(), alternative="less"), "no probability"),
        (lambda: mm.ttest(SLEEP, null=(1, 0)), "interval"),
        (lambda: mm.ttest_from_stats(2, 10.5), "whole number"),
        (lambda: mm.ttest_from_stats(np.nan, 10), "finite"),
        (lambda: mm.ttest_from_stats(2, 10).sequential(), "needs the data"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_the_paragraph_names_the_value_tested():
    assert "mean of x with 100 " in repr(mm.report.ttest(mm.ttest(SLEEP + 100, mu=100)))
