"""Groups whose variances differ."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

import manymodels as mm

TEETH = mm.datasets.load("toothgrowth")
WIDE = [4.1, 9.8, -2.5, 7.7, 0.3, 11.2]
NARROW = [1.2, 0.4, 2.1, 1.7, 0.9, 1.4, 2.6, 0.1, 1.1, 1.9, 0.7, 1.5, 2.2, 1.0, 1.3, 1.8, 0.6, 1.6]


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        (mm.pick_samples(TEETH, "len", group="supp"), [0.167, -0.589, 0.181]),
        ([WIDE, NARROW], [0.440, 16.058, 1.919]),
    ],
)
def test_reference_values(samples, expected):
    test, pooled = mm.ttest(*samples), mm.ttest(*samples, equal_variances=True)
    inclusion = test.inclusion()["log_bf"]
    found = [test.log_bf("effect"), inclusion["unequal variances"], pooled.log_bf("effect")]
    assert found == pytest.approx(expected, abs=0.001)
    assert inclusion["effect"] == pytest.approx(found[0], abs=1e-6)
    assert test.table.index.tolist() == ["null", "effect"]
    assert test.spreads.welch[0] == pytest.approx(stats.ttest_ind(*samples, equal_var=False)[0])


def by_normal_mixture(x, y):
    """The Cauchy as a mixture of normals, which needs no noncentral t, on plain fine grids."""
    logit, g = np.arange(-30, 30.001, 0.02), np.exp(np.arange(-10, 40, 0.1))
    logit = np.append(0, logit)
    first, second = 2 * special.expit(logit), 2 * special.expit(-logit)
    log_prior = 1.5 * np.log(first * second / 4) - special.betaln(1.5, 1.5) + np.log(0.02)
    log_prior[0] = 0
    squares = len(x) * x.var() / first + len(y) * y.var() / second
    base = log_prior - (len(x) - 1) / 2 * np.log(first) - (len(y) - 1) / 2 * np.log(second)

    def log_density(extra):
        spread = first / len(x) + second / len(y) + extra
        misfit = squares + (x.mean() - y.mean()) ** 2 / spread
        return base - np.log(spread) / 2 - (len(x) + len(y) - 1) / 2 * np.log(misfit)

    log_g = stats.invgamma(0.5, scale=0.25).logpdf(g) + np.log(g * 0.1)
    effect = special.logsumexp(log_density(g[:, None]) + log_g[:, None])
    return effect - special.logsumexp(log_density(0))


@given(st.integers(2, 400), st.integers(2, 400), st.floats(-3, 3), st.sampled_from([0, 0.5, 3, 40]))
def test_any_sizes_and_spreads_against_another_route(n1, n2, log_ratio, effect):
    rng = np.random.default_rng(n1)
    x, y = rng.normal(effect, np.exp(log_ratio), n1), rng.normal(0, 1, n2)
    assert mm.ttest(x, y).log_bf("effect") == pytest.approx(by_normal_mixture(x, y), abs=1e-5)


def test_sides_quantiles_and_sequences_agree_with_the_test():
    test = mm.ttest(WIDE, NARROW)
    sides = [mm.ttest(WIDE, NARROW, alternative=s).log_bf("effect") for s in ("greater", "less")]
    assert special.logsumexp(sides, b=0.5) == pytest.approx(test.log_bf("effect"), abs=1e-5)
    assert mm.ttest(NARROW, WIDE, alternative="less").log_bf("effect") == pytest.approx(sides[0])
    areas = [integrate.quad(test.posterior.density, -6, q)[0] for q in test.effect_size()]
    assert areas == pytest.approx([0.5, 0.025, 0.975], abs=1e-4)
    assert test.sequential().iloc[-1] == pytest.approx(test.log_bf("effect"))
    assert test.robustness([test.scale]).item() == pytest.approx(test.log_bf("effect"))


def test_identical_values_vary_as_much_as_rounding_would_hide():
    other, hidden = np.array([0, 2, 5, 1, 3, 4, 2, 6, 3, 1]), stats.zscore(range(10), ddof=1)
    expected = by_normal_mixture(other, hidden / 12**0.5)
    assert mm.ttest(other, [0] * 10).log_bf("effect") == pytest.approx(expected, abs=1e-5)


def test_a_small_group_that_varies_more_is_seldom_taken_for_an_effect():
    rng = np.random.default_rng(1)
    studies = [(rng.normal(0, 3, 10), rng.normal(0, 1, 100)) for _ in range(100)]
    averaged, pooled = (
        sum(mm.ttest(x, y, equal_variances=equal).log_bf("effect") > np.log(10) for x, y in studies)
        for equal in (False, True)
    )
    assert averaged <= 3
    assert pooled >= 12


def groups(sizes, sds):
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {"g": np.repeat(["a", "b"], sizes), "y": rng.normal(0, np.repeat(sds, sizes))}
    )


@pytest.mark.parametrize("analysis", [mm.anova, mm.regression])
def test_unequal_cells_with_unequal_variances_are_unreliable(analysis):
    for sds in ([3, 1], [1, 4]):
        with pytest.warns(mm.UnreliableWarning, match=r"differ in size \(10 to 100\) and in SD"):
            result = analysis("y ~ g", groups([10, 100], sds))
        assert "Do not report" in repr(mm.report.anova(result))
    assert analysis("y ~ g", groups([50, 50], [3, 1])).reliable
    assert analysis("y ~ g", groups([10, 100], [1, 1])).reliable
