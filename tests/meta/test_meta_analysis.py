import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

import manymodels as mm

LABS = mm.datasets.load("facial_feedback")


def simulate(count, delta, tau, seed=1):
    rng = np.random.default_rng(seed)
    se = np.exp(rng.uniform(np.log(0.02), np.log(0.5), count))
    return pd.DataFrame({"d": rng.normal(delta, np.hypot(tau, se)), "se": se})


def on_a_grid(data, prior, heterogeneity, delta, tau):
    """The log joint mass of each cell of a plain grid, shaped (δ, τ)."""
    nodes, weights = np.polynomial.legendre.leggauss(3)
    (delta, delta_step), (tau, tau_step) = (
        ((e[:-1] + np.outer(nodes + 1, np.diff(e) / 2)).ravel(), np.kron(weights, np.diff(e) / 2))
        for e in (delta, tau)
    )
    joint = (prior.logpdf(delta) + np.log(delta_step))[:, None]
    joint = joint + heterogeneity.logpdf(tau) + np.log(tau_step / heterogeneity.sf(0))
    for d, se in data[["d", "se"]].to_numpy():
        variance = se**2 + tau**2
        joint -= ((d - delta[:, None]) ** 2 / variance + np.log(2 * np.pi * variance)) / 2
    return joint, delta, tau


@pytest.mark.parametrize(
    ("options", "expected", "against"),
    [
        ({"alternative": "greater"}, [0.8018, 0.0540, 0.1347, 0.0095], 14.77),
        (
            {"alternative": "greater", "prior": stats.t(3, 0.35, 0.102)},
            [0.8408, 0.0152, 0.1413, 0.0028],
            54.73,
        ),
        ({}, [0.8116, 0.0440, 0.1364, 0.0079], 18.23),
    ],
)
def test_facial_feedback(options, expected, against):
    result = mm.meta_analysis(LABS, **options)
    assert result.names == ["null fixed", "effect fixed", "null random", "effect random"]
    np.testing.assert_allclose(result.table["posterior"], expected, atol=1e-4)
    assert np.exp(-result.inclusion()["log_bf"]["effect"]) == pytest.approx(against, abs=0.006)


@pytest.mark.parametrize(
    ("name", "effect", "expected"),
    [
        ("power_pose.csv", "d", [0.0169, 0.7548, 0.0400, 0.1883]),
        ("towels.csv", "log_or", [0.0928, 0.4569, 0.2497, 0.2007]),
    ],
)
def test_other_published_sets(name, effect, expected, external):
    table = mm.meta_analysis(pd.read_csv(external(name)), effect).table
    np.testing.assert_allclose(table["posterior"], expected, atol=1e-4)


def test_a_single_study_s_bayes_factor():
    for n, expected in [(None, 1.299), (["n_smile", "n_pout"], 1.294)]:
        studies = mm.meta_analysis(LABS.tail(2), alternative="greater", n=n).studies()
        assert np.exp(-studies["log_bf"]["Zeelenberg"]) == pytest.approx(expected, abs=0.0006)


@given(
    st.sampled_from([1, 2, 5, 20]),
    st.sampled_from([(0, 0), (0.3, 0.02), (2, 0.6)]),
    st.sampled_from([stats.cauchy(0, 0.7), stats.norm(-0.3, 0.05)]),
    st.sampled_from([stats.invgamma(1, scale=0.15), stats.norm(0, 0.2), stats.uniform(0, 1)]),
)
def test_any_prior_agrees_with_a_plain_grid(count, truth, prior, heterogeneity):
    data = simulate(count, *truth)
    delta = truth[0] + 0.3 * np.sinh(np.linspace(-6, 6, 300))
    tau = np.append(0, 10 ** np.linspace(-2.5, 2.5, 151))
    expected = logsumexp(on_a_grid(data, prior, heterogeneity, delta, tau)[0])
    result = mm.meta_analysis(data, prior=prior, heterogeneity=heterogeneity)
    assert result.evidence["effect random"].log_value == pytest.approx(expected, abs=5e-4)


def test_a_thousand_studies_and_their_posterior():
    data, priors = simulate(1000, 0.2, 0.1), (stats.cauchy(0, 0.5**0.5), stats.invgamma(1, 0, 0.15))
    joint, delta, tau = on_a_grid(
        data, *priors, np.linspace(0.15, 0.25, 50), np.linspace(0.06, 0.15, 50)
    )
    result = mm.meta_analysis(data)
    assert result.evidence["effect random"].log_value == pytest.approx(logsumexp(joint), abs=1e-4)
    mass = np.exp(joint - logsumexp(joint))
    mean, estimates = mass.sum(axis=1) @ delta, result.estimates()
    np.testing.assert_allclose(estimates["mean"], [mean, mass.sum(axis=0) @ tau, mean], atol=2e-4)
    spread = np.sqrt(mass.sum(axis=1) @ (delta - mean) ** 2 + mass.sum(axis=0) @ tau**2)
    assert estimates["sd"]["new_study"] == pytest.approx(spread, rel=0.001)
    simulated = result.predict({"se": 0.1}, seed=1)["posterior_predictive"]["effect"]
    assert simulated.std() == pytest.approx(np.hypot(spread, 0.1), rel=0.04)


def test_averaged_and_conditional_estimates_differ_by_the_inclusion_probability():
    result = mm.meta_analysis(LABS, alternative="greater")
    averaged, conditional = (result.estimates(each)["mean"]["delta"] for each in (False, True))
    assert averaged == pytest.approx(conditional * result.inclusion()["posterior"]["effect"])
    mirrored = mm.meta_analysis(LABS.assign(d=-LABS["d"]), alternative="less")
    np.testing.assert_allclose(mirrored.table, result.table, atol=1e-7)


def test_cumulative_sensitivity_and_leave_one_out_are_reanalyses():
    result = mm.meta_analysis(LABS)

    def again(data, **options):
        return mm.meta_analysis(data, **options).inclusion()["log_bf"]

    np.testing.assert_allclose(result.cumulative().loc[5], again(LABS[:5]))
    np.testing.assert_allclose(result.leave_one_out().loc["Albohn"], again(LABS[1:]))
    np.testing.assert_allclose(
        result.robustness([0.2]).iloc[0], again(LABS, prior=stats.cauchy(0, 0.2))
    )


def test_effect_sizes_from_group_summaries():
    columns = {
        name: [f"{name.rstrip('s')}_{g}" for g in ("smile", "pout")]
        for name in ("means", "sds", "n")
    }
    made = mm.effect_sizes(LABS.drop(columns=["d", "se"]), **columns)
    np.testing.assert_allclose(made[["d", "se"]], LABS[["d", "se"]], atol=1e-6)


def test_routes_to_a_standard_error_agree_once_the_design_is_stated():
    se = (1 / 25 + 0.4**2 / 50) ** 0.5
    data = pd.DataFrame({"g": [0.4], "n": [25], "lo": [0.4 - 1.96 * se], "hi": [0.4 + 1.96 * se]})
    with pytest.raises(ValueError, match="say design="):
        mm.effect_sizes(data, effect="g", n="n")
    for route in ({"n": "n", "design": "one-sample"}, {"interval": ["lo", "hi"]}):
        assert mm.effect_sizes(data, effect="g", **route)["se"].item() == pytest.approx(se, 1e-4)
    with pytest.raises(ValueError, match=r"inside its interval.*'Study 1'"):
        mm.effect_sizes(data.assign(g=0.1, lo=0.3, hi=0.6), effect="g", interval=["lo", "hi"])


def test_impossible_rows_are_named_and_gaps_counted():
    with pytest.raises(ValueError, match=r"above 0.*'Albohn'"):
        mm.meta_analysis(LABS.assign(se=[0, *LABS["se"][1:]]))
    with pytest.raises(ValueError, match="not that of a standardised effect"):
        mm.meta_analysis(LABS.assign(se=LABS["se"] * 100))
    with pytest.raises(TypeError, match="heterogeneity must be a frozen"):
        mm.meta_analysis(LABS, heterogeneity=0.15)
    assert "Dropped 1 row " in repr(mm.meta_analysis(LABS.assign(d=[np.nan, *LABS["d"][1:]])))


def test_group_sizes_never_change_the_four_models_and_must_fit_the_errors():
    sizes = ["n_smile", "n_pout"]
    partly = mm.meta_analysis(LABS.assign(n_pout=[np.nan, *LABS["n_pout"][1:]]), n=sizes)
    pd.testing.assert_frame_equal(partly.table, mm.meta_analysis(LABS).table)
    with pytest.raises(ValueError, match="n must fit se"):
        mm.meta_analysis(LABS.assign(total=LABS[sizes].sum(axis=1)), n="total")


def test_odds_ratios_are_not_taken_for_differences():
    with pytest.raises(ValueError, match="take logs"):
        mm.effect_sizes(
            pd.DataFrame({"OR": [1], "a": 0.5, "b": 2}), effect="OR", interval=["a", "b"]
        )
