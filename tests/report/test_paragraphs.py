"""A paragraph gives the data, the priors, each effect, and whatever would change a verdict."""

import re

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import manymodels as mm
from manymodels.core.words import format_number, format_odds

HELP, TEETH, LABS = map(mm.datasets.load, ["help_prepost", "toothgrowth", "facial_feedback"])


def stated(log_bf):
    return f"BF{'₁₀' if log_bf >= 0 else '₀₁'} = {format_odds(abs(log_bf))}"


def numbers_after(start, text):
    rest = text[text.index(start) + len(start) :].replace("95%", "").replace("−", "-")
    return [float(each) for each in re.findall(r"-?\d+\.\d+", rest)[:3]]


def test_a_t_test_gives_n_exclusions_means_and_the_direction():
    adults = mm.keep_rows(HELP, "physical_pre > 25")
    test = mm.ttest(*mm.pick_samples(adults, "physical_post", group="sex"), equal_variances=True)
    women, men = (rows["physical_post"] for _, rows in adults.groupby("sex"))
    text = test.paragraph()
    for part in [
        "mean difference in physical_post (female minus male)",
        f"{len(women)} in female and {len(men)} in male",
        f"We excluded {len(HELP) - len(adults)} rows",
        f"{women.mean():.2f} (SD = {women.std():.2f}) for female",
        f"t({len(adults) - 2}) = −{-stats.ttest_ind(women, men).statistic:.2f}",
        "Cauchy(0, 0.7071)",
        stated(test.log_bf("effect")),
        f"female was {men.mean() - women.mean():.2f} below that for male",
    ]:
        assert part in text
    assert numbers_after("δ was", text.partition("Results")[2]) == pytest.approx(
        test.effect_size().tolist(), abs=0.005
    )


@given(st.floats(0, 4), st.integers(5, 300))
def test_a_prior_scale_that_changes_the_verdict_is_named_with_its_bayes_factor(t, n):
    def verdict(log_bf):
        return np.digitize(log_bf, np.log([0.1, 1 / 3, 1, 3, 10]))

    test = mm.ttest_from_stats(t, n)
    results = test.account.results()
    for name, scale in [("half", 2**0.5 / 4), ("double", 2**0.5)]:
        other = mm.ttest_from_stats(t, n, prior=stats.cauchy(0, scale)).log_bf("effect")
        mention = f"with {name} the prior scale ({stated(other)})"
        assert (mention in results) == (verdict(other) != verdict(test.log_bf("effect")))


def test_a_main_effect_that_only_its_interaction_supports_is_exposed():
    a, b = np.repeat([[-1, -1], [-1, 1], [1, -1], [1, 1]], 20, axis=0).T
    noise = np.tile(stats.norm.ppf((np.arange(20) + 0.5) / 20), 4)
    data = pd.DataFrame({"y": 0.6 * a * b + noise, "a": a > 0, "b": b > 0})
    result = mm.anova("y ~ a * b", data, seed=1)
    everything, matched = (result.inclusion(x)["log_bf"]["a"] for x in (False, True))
    assert everything > np.log(100) > -np.log(3) > matched
    finding = result.account.finding("a")
    assert f"strong evidence for an effect of a ({stated(everything)})" in finding
    assert f"moderate evidence against it across matched models ({stated(matched)})" in finding
    # The difference of the differences is 2.4, which the prior shrinks a little.
    size = result.account.size("a:b")
    assert "(a False minus a True) × (b False minus b True)" in size
    assert numbers_after(" was ", size)[0] == pytest.approx(2.25, abs=0.1)


def test_sizes_agree_with_least_squares_when_the_data_outweigh_the_prior():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"x": rng.normal(0, 3, 3000), "g": ["u", "v"] * 1500, "k": [*"abc"] * 1000})
    data["y"] = -0.5 * data["x"] + 2 * (data["g"] == "v") + data["k"].map({"a": 0, "b": 3, "c": -3})
    data["y"] += rng.normal(size=3000)
    text = mm.regression("y ~ x + g + k", data, seed=1).paragraph()
    assert "There were 3,000 observations" in text
    assert numbers_after("slope of y on x was", text)[0] == pytest.approx(-0.5, abs=0.02)
    middle, lower, upper = numbers_after("y was higher for v than for u by", text)
    assert middle == pytest.approx(2, abs=0.1)
    assert upper - lower == pytest.approx(2 * 1.96 * (4 / 3000) ** 0.5, abs=0.02)
    assert numbers_after("lowest for c", text)[0] == pytest.approx(-3, abs=0.08)
    assert numbers_after("highest for b", text)[0] == pytest.approx(3, abs=0.08)


def test_of_many_terms_the_rest_get_their_range():
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(200, 18))).add_prefix("x")
    result = mm.regression("y ~ .", data.assign(y=data["x17"] + rng.normal(size=200)), seed=1)
    *findings, rest = result.account.findings()
    assert len(findings) == 15
    assert "strong evidence for an effect of x17" in findings[-1]
    assert f"BF₁₀ was from {format_odds(result.inclusion()['log_bf'].min())} to" in rest


def test_a_meta_analysis_names_its_priors_as_papers_do_and_its_sensitivity_to_both():
    result = mm.meta_analysis(LABS, n=["n_smile", "n_pout"], alternative="greater")
    text = result.paragraph()
    narrow = mm.meta_analysis(
        LABS, heterogeneity=stats.invgamma(1, scale=0.075), alternative="greater"
    )
    assert f"17 estimates of d, from {LABS[['n_smile', 'n_pout']].sum().sum():,} people" in text
    assert "InvGamma(1, 0.15)" in text
    assert "against a positive effect" in text
    assert f"half the prior scale of τ ({stated(narrow.inclusion()['log_bf'].iloc[1])})" in text


def test_a_comparison_gives_inclusion_and_varies_a_scale_that_it_is_given():
    y = np.array([0.9, 0.1, 1.3, 0.4, 0.8, 0.7, 1.1, -0.2, 0.6, 1.4])

    def evidence(scale):
        null, effect = (
            stats.multivariate_normal(np.zeros(10), np.eye(10) + r**2) for r in (0, scale)
        )
        return {"null": null.logpdf(y), "effect": effect.logpdf(y)}

    result = mm.compare(evidence, scale=1, terms={"null": [], "effect": ["mean"]}, notes=["Mine."])
    half, whole = (np.diff(list(evidence(scale).values())).item() for scale in (0.5, 1))
    assert f"weak evidence for including mean ({stated(whole)};" in result.paragraph()
    assert f"with half the prior scale ({stated(half)})" in result.paragraph()
    assert "Mine." in result.paragraph()
    assert result.robustness([0.5])["mean"].item() == pytest.approx(half)


def test_a_comparison_of_models_estimates_their_parameters_and_cites_its_method():
    with pm.Model() as null:
        pm.Normal("y", 0, 1, observed=[1.0, 2, 1.5])
    with pm.Model() as effect:
        pm.Normal("y", pm.Normal("mean", 0, 1), 1, observed=[1.0, 2, 1.5])
    result = mm.compare({"null": null, "effect": effect}, seed=1)
    given_effect = result.estimates(conditional=True).loc["mean"]
    assert given_effect[["mean", "sd"]].tolist() == pytest.approx([4.5 / 4, 0.5], abs=0.04)
    share = result.table["posterior"]["effect"]
    assert result.estimates().loc["mean", "mean"] == pytest.approx(share * given_effect["mean"])
    assert "Meng, X.-L., & Schilling, S. (2002)" in result.paragraph()


@pytest.mark.parametrize(
    ("value", "spread", "text"),
    [(-0.004, 1, "0.00"), (-0.0123, 0.02, "−0.012"), (1234.56, 300, "1,235"), (23.46, 14, "23.5")],
)
def test_a_number_has_the_digits_that_its_spread_allows(value, spread, text):
    assert format_number(value, spread) == text


def test_residuals_of_repeated_measures_leave_out_the_people():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"id": np.repeat(range(40), 8), "a": ["x", "y"] * 160})
    noise = rng.normal(size=320)
    data["y"] = np.repeat(rng.normal(0, 10, 40), 8) + noise
    residuals = mm.anova("y ~ a", data, participant="id", slopes=False, seed=1).residuals()
    within = pd.Series(noise).groupby(data["id"]).transform(lambda x: x - x.mean())
    np.testing.assert_allclose(residuals["residual"], within, atol=0.15)


def test_a_prior_that_forces_the_sign_does_not_decide_the_stated_direction():
    before, after = HELP["depression_pre"], HELP["depression_post"]
    usual = mm.ttest(after, before, paired=True).effect_size().tolist()
    for settings, claim in [
        ({"alternative": "greater"}, "against a positive effect"),
        ({"null": (-1, 1)}, "against an effect outside -1 to 1"),
    ]:
        finding = mm.ttest(after, before, paired=True, **settings).account.finding("effect")
        assert claim in finding
        assert numbers_after("δ was", finding) == pytest.approx(usual, abs=0.005)
        assert f"depression_post was {(before - after).mean():.1f} below that for" in finding
    studies = LABS.assign(d=LABS["d"] + 0.3)
    against = mm.meta_analysis(studies, alternative="less").account.size("effect")
    assert numbers_after("δ was", against)[0] == pytest.approx(0.31, abs=0.01)


def test_ratios_are_reported_as_ratios_and_tau_as_in_the_table():
    result = mm.meta_analysis(LABS.assign(odds=np.exp(LABS["d"] + 0.3)), "odds", ratios=True)
    findings = result.account.findings()
    assert numbers_after("a ratio of", findings[0])[0] == pytest.approx(np.exp(0.31), abs=0.02)
    tau = result.account.evidence()[0].cells.iloc[1, 1]
    assert tau.replace(" [", ", 95% CrI [") in findings[1]


def test_models_without_terms_are_set_against_the_null_and_the_best_against_the_next():
    text = mm.compare({"null": 0, "line": 15, "curve": 14}).paragraph()
    assert f"strong evidence for the model “line” over “null” ({stated(15)})" in text
    assert f"weak evidence for the model “line” over “curve” ({stated(1)})" in text
