from itertools import compress, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import invgamma

import manymodels as mm
from manymodels.linear import enumeration

RAW = mm.datasets.load("uscrime")
CRIME = np.log(RAW.drop(columns="So")).assign(So=RAW["So"])[RAW.columns]


def simulate(rows, columns, seed, noise=1.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    data = pd.DataFrame(x, columns=[f"x{n + 1}" for n in range(columns)])
    return data.assign(y=rng.normal(x[:, 0] / 2, noise))


def directly(x, y, prior):
    """One model's log Bayes factor, from least squares and a very fine grid in log g."""
    n, k = x.shape
    residual = y - (x := np.column_stack([np.ones(n), x])) @ np.linalg.lstsq(x, y)[0]
    left = residual.var() / y.var()
    if prior == "bic":
        return -n / 2 * np.log(left) - k / 2 * np.log(n)
    g = np.array([n]) if prior == "g" else np.exp(np.arange(-30, 60, 0.01))
    fit = ((n - 1 - k) * np.log1p(g) - (n - 1) * np.log1p(g * left)) / 2
    density = (
        invgamma(0.5, scale=n / 16).logpdf(g) if prior == "jzs" else np.log((1 + g) ** -1.5 / 2)
    )
    return fit.item() if prior == "g" else logsumexp(fit + density, b=0.01 * g)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"prior": "g"}, ".8504 .2307 .9776 .6655 .4216 .1567 .1603 .3302 .6793 .2083 .5996 .3125 .9975 .8963 .3333"),  # noqa: E501
        ({"scale": 1}, ".8498 .2704 .9735 .6643 .4477 .1988 .2016 .3653 .6882 .2485 .6089 .3546 .9964 .8955 .3657"),  # noqa: E501
        ({}, ".8440 .2929 .9679 .6627 .4637 .2234 .2253 .3831 .6869 .2702 .6081 .3751 .9949 .8900 .3803"),  # noqa: E501
    ],
)  # fmt: skip
def test_agrees_with_r(options, expected):
    result = mm.regression("y ~ .", CRIME, model_prior="uniform", **options)
    expected = np.array(expected.split(), float)
    np.testing.assert_allclose(result.inclusion()["posterior"], expected, atol=1e-4)
    assert len(result.table) == 2**15
    np.testing.assert_allclose(result.table[["prior", "posterior"]].sum(), 1)


@given(
    st.sampled_from(["jzs", "g", "hyper-g", "bic"]),
    st.sampled_from([6, 15, 200, 20_000]),
    st.sampled_from([0.001, 0.025, 1, 100]),
)
def test_every_model_agrees_with_direct_integration(prior, rows, noise):
    data = simulate(rows, 3, 1, noise)
    result = mm.regression("y ~ .", data, prior=prior)
    for name, terms in result.terms.items():
        expected = directly(data[list(terms)].to_numpy(), data["y"].to_numpy(), prior)
        assert result.table["log_bf"][name] == pytest.approx(expected, abs=5e-5)
    assert np.isfinite(result.inclusion()["log_bf"]).all()


@pytest.fixture(scope="module")
def mixed():
    data = simulate(80, 5, 2)
    data["f"] = np.random.default_rng(1).choice(list("abcd"), 80)
    data["y"] += 0.8 * (data["f"] == "b")
    return data, "y ~ x1 * f + x2 * x3 + x4 + x5", {"keep": "x4", "model_prior": 0.3, "seed": 1}


def test_factors_interactions_and_kept_terms_agree_with_a_plain_loop(mixed):
    data, formula, options = mixed
    f = pd.get_dummies(data["f"], drop_first=True).to_numpy(float)
    blocks = {name: data[[name]].to_numpy() for name in ("x1", "x2", "x3", "x5")} | {"f": f}
    blocks |= {"x1:f": blocks["x1"] * f, "x2:x3": blocks["x2"] * blocks["x3"]}
    subsets = [list(compress(blocks, flags)) for flags in product([0, 1], repeat=7)]
    terms = {str(s): s for s in subsets if all(p in s for term in s for p in term.split(":"))}
    evidence = {
        name: directly(np.hstack([data[["x4"]], *map(blocks.get, s)]), data["y"].to_numpy(), "jzs")
        for name, s in terms.items()
    }
    plain = mm.compare(evidence, [(3 / 7) ** len(s) for s in terms.values()], terms)
    result = mm.regression(formula, data, **options)
    assert len(result.table) == len(terms) == 50
    for matched in (False, True):
        expected = plain.inclusion(matched)
        np.testing.assert_allclose(
            result.inclusion(matched).loc[expected.index], expected, atol=1e-4
        )


def test_chunks_and_a_shortened_list_change_nothing(mixed, monkeypatch):
    data, formula, options = mixed
    whole = mm.regression(formula, data, **options)
    for name, value in {"CHUNK_TERMS": 3, "MOST_LISTED": 8, "BEST_LISTED": 6}.items():
        monkeypatch.setattr(enumeration, name, value)
    parts = mm.regression(formula, data, **options)
    assert len(parts.table) == 7
    pd.testing.assert_frame_equal(parts.inclusion(), whole.inclusion())
    pd.testing.assert_frame_equal(parts.top(6), whole.top(6))
    pd.testing.assert_frame_equal(parts.model_sizes(), whole.model_sizes())
    first, second = parts.effects(), whole.effects()
    assert ((first["mean"] - second["mean"]).abs() < 0.07 * second["sd"]).all()


@pytest.mark.parametrize("case", ["crime", "mixed"])
def test_sampling_agrees_with_enumeration(case, mixed):
    data, formula, options = mixed if case == "mixed" else (CRIME, "y ~ .", {"seed": 1})
    exact, sampled = (mm.regression(formula, data, sample=s, **options) for s in (False, True))
    gap = (sampled.inclusion() - exact.inclusion()).abs()
    assert gap["posterior"].max() < 0.015
    assert sampled.best == exact.best
    np.testing.assert_allclose(sampled.top(3)["posterior"], exact.top(3)["posterior"], rtol=0.02)
    np.testing.assert_allclose(sampled.model_sizes(), exact.model_sizes(), atol=0.015)


def test_41_predictors_repeat_within_their_error():
    growth = mm.datasets.load("fls_growth").drop(columns="country")
    first, second = (mm.regression("y ~ .", growth, seed=s).inclusion() for s in (1, 2))
    z = (first["log_bf"] - second["log_bf"]) / np.hypot(first["error"], second["error"])
    assert z.abs().max() < 5
    assert first.equals(mm.regression("y ~ .", growth, seed=1).inclusion())


def test_unsettled_chains_are_flagged(monkeypatch):
    monkeypatch.setattr("manymodels.linear.search.MOST_ROUNDS", 5)
    with pytest.warns(mm.UnreliableWarning, match="not settled"):
        result = mm.regression("y ~ .", CRIME, sample=True, precision=1e-5, seed=1)
    assert not result.inclusion()["reliable"].any()


def test_prior_inclusion_follows_the_models_really_used():
    data, options = simulate(30, 4, 1), {"keep": "x1", "model_prior": 0.3}
    prior = mm.regression("y ~ .", data, **options).inclusion()["prior"]
    np.testing.assert_allclose(prior, [1, 0.3, 0.3, 0.3])
    result = mm.regression("y ~ . + x2:x3", data, **options)
    assert result.table["prior"].sum() == pytest.approx(1)
    assert result.inclusion()["prior"]["x2:x3"] == pytest.approx(0.027 / (0.7 + 0.027))
    np.testing.assert_allclose(mm.regression("y ~ .", data).model_sizes()["prior"], 0.2)


def test_one_model_under_the_g_prior_has_the_textbook_posterior():
    data = simulate(25, 2, 3) + 100
    result = mm.regression("y ~ .", data, prior="g", seed=1)
    x, y = (data - data.mean())[["x1", "x2"]].to_numpy(), data["y"] - data["y"].mean()
    slopes = 25 / 26 * np.linalg.lstsq(x, y)[0]
    variance, spread = y @ (y - x @ slopes) / 22, 25 / 26 * np.linalg.inv(x.T @ x)
    effects = result.effects(model=["x1", "x2"]).iloc[1:]
    np.testing.assert_allclose(effects["mean"], slopes, atol=0.01)
    np.testing.assert_allclose(effects["sd"], np.sqrt(variance * np.diag(spread)), rtol=0.03)
    new = np.array([4.0, -3.0])
    rows = pd.DataFrame([new + data.mean()[:2]], index=["far out"])
    predicted = result.predictions(rows, model="x1 + x2").loc["far out"]
    sd = np.sqrt(variance * (1 + 1 / 25 + new @ spread @ new))
    assert predicted["mean"] == pytest.approx(data["y"].mean() + new @ slopes, abs=0.07)
    assert predicted["sd"] == pytest.approx(sd, rel=0.04)


def test_the_spike_at_zero_is_the_exclusion_probability():
    result = mm.regression("y ~ .", CRIME, seed=1)
    draws = result.draws(size=10_000, seed=1)["posterior"]
    included = result.inclusion()["posterior"]
    np.testing.assert_allclose(
        [(draws[n] != 0).mean() for n in included.index], included, atol=0.02
    )
    given_in, averaged = result.effects(conditional=True).iloc[1:], result.effects().iloc[1:]
    assert ((given_in["mean"] * included - averaged["mean"]).abs() < 0.06 * averaged["sd"]).all()
    assert result.median == " + ".join(included.index[included > 0.5])


def test_every_model_sees_the_same_rows():
    data = simulate(30, 2, 1)
    data.loc[:3, "x2"] = np.nan
    result = mm.regression("y ~ x1 + x2", data)
    assert result.log_bf("x1") == pytest.approx(
        mm.regression("y ~ x1", data[4:]).log_bf("x1"), abs=1e-4
    )
    assert "Dropped 4 rows with no value for 'x2'" in repr(result)
    with pytest.raises(ValueError, match="different data"):
        mm.compare({"a": result.evidence["x1"], "b": mm.regression("y ~ x1", data).evidence["x1"]})


def test_calculations_in_a_formula_apply_to_new_rows_too():
    inline = mm.regression("log(y) ~ log(Po1) + So", RAW, seed=1).predictions(RAW[:3])
    np.testing.assert_allclose(
        inline, mm.regression("y ~ Po1 + So", CRIME, seed=1).predictions(CRIME[:3])
    )


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (simulate(30, 2, 1).eval("x3 = x1 + x2"), {}, "'x3' is collinear with 'x1', 'x2'"),
        (simulate(30, 2, 1).assign(x3=7), {}, "'x3' is constant"),
        (simulate(6, 8, 1), {}, "8 predictor columns for 6 rows"),
        (simulate(400, 301, 1), {}, "limits are 300 columns"),
        (simulate(30, 2, 1).eval("y = x1 - x2"), {}, "predicted exactly"),
        (simulate(30, 2, 1).assign(x2=np.inf), {}, "'x2' must hold numbers"),
        (mm.datasets.load("fls_growth"), {}, "'country' alone has 71"),
        (CRIME, {"prior": "zellner"}, "prior must be"),
        (CRIME, {"model_prior": 1.5}, "model_prior must be"),
        (CRIME, {"keep": "Po3"}, "Did you mean .*'Po1'"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(ValueError, match=message):
        mm.regression("y ~ .", data, **options)


ODD = simulate(30, 3, 1).set_axis([1, "Id", "sigma", "key_resp.rt"], axis=1)


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("key_resp.rt ~ .", ["1", "Id", "sigma"]),
        ("sqrt(abs(key_resp.rt)) ~ . - ID", ["1", "sigma"]),
        ("I(`key_resp.rt` - Id) ~ `1` + I(sigma^2)", ["1", "I(sigma^2)"]),
    ],
)
def test_awkward_names_mean_what_they_say(formula, terms):
    assert mm.regression(formula, ODD).inclusion().index.tolist() == terms


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y - x1 ~ x2", r"one outcome.*I\(post - pre\)"),
        ("y ~ x1 + x1^2", r"needs I\(\)"),
        ("y ~ x1 - x2", "never added"),
        ("y ~ . - x11", "Did you mean 'x1'"),
        ("y ~ 0 + x1", "one intercept"),
        ("y ~ I(x1 - x1.mean())", "cannot use x1.mean"),
        ("log(y) ~ x1", "not a finite number in data row"),
    ],
)
def test_a_formula_never_silently_means_something_else(formula, message):
    with pytest.raises(ValueError, match=message):
        mm.regression(formula, simulate(30, 2, 1))


def test_fitted_rows_keep_their_labels_and_terms_their_draws():
    data = ODD.sort_values("Id")
    result = mm.regression("key_resp.rt ~ .", data, seed=1)
    pd.testing.assert_frame_equal(result.predictions(), result.predictions(data))
    assert result.residuals().index.equals(data.index)
    assert {"sigma", "sigma_effect"} <= set(result.draws()["posterior"])
