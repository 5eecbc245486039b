import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

import manymodels as mm

TEETH, PUZZLES, HELP = map(mm.datasets.load, ["toothgrowth", "puzzles", "help_prepost"])


def factorial(rows, seed, **levels):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({k: rng.choice(list("uvwxyz")[:n], rows) for k, n in levels.items()})
    return data.assign(y=rng.normal(size=rows) + 0.6 * (data["a"] == "u"))


def repeated(people, seed, slope_sd=0.0, effect=0.0, repeats=1):
    rng = np.random.default_rng(seed)
    cells = [range(people), ["a1", "a2"], ["b1", "b2", "b3"], range(repeats)]
    data = pd.MultiIndex.from_product(cells, names=["id", "a", "b", "k"]).to_frame(index=False)
    slopes = rng.normal(0, slope_sd, people)
    slopes += effect - slopes.mean()
    mean = rng.normal(size=people)[data["id"]] + slopes[data["id"]] * (data["a"] == "a1")
    return data.assign(y=rng.normal(mean), group=np.where(data["id"] % 2, "odd", "even"))


def by_brute_force(y, covariances, scales):
    """The log evidence and its error from the full N x N covariance, with g's from their prior."""
    g = np.square(scales) / np.random.default_rng(0).chisquare(1, (40_000, len(scales)))
    contrasts = np.linalg.svd(np.ones((1, len(y))))[2][1:]
    parts = contrasts @ np.array(covariances) @ contrasts.T
    root = np.linalg.cholesky(np.eye(len(y) - 1) + np.tensordot(g, parts, 1))
    squares = (np.linalg.solve(root, contrasts @ y) ** 2).sum(axis=1)
    logs = -np.log(root.diagonal(0, 1, 2)).sum(axis=1) - (len(y) - 1) / 2 * np.log(squares)
    value = logsumexp(logs, b=1 / len(g))
    return value, np.exp(logs - value).std() / len(g) ** 0.5


def same(column, centred=False):
    column = column.to_numpy()
    return (column[:, None] == column) - centred / len(set(column))


@pytest.mark.parametrize(
    ("arguments", "expected", "starred"),
    [
        (("len ~ supp * dose", TEETH, ["dose"]), [0.1813, 29.2372, 33.292, 34.289], []),
        (("RT ~ shape * color", PUZZLES, (), (), "ID", False), [1.055, 1.044, 2.472], []),
        (("RT ~ shape * color", PUZZLES, (), (), "ID"), [0.516, 0.675, 1.305, 0.330], [2, 3]),
        (
            ("physical_post ~ physical_pre + group * sex", HELP),
            [44.150, -1.974, 1.388, 42.179, 43.747, -0.603, 41.790, -1.804, 40.270],
            [6, 7],
        ),
    ],
)
def test_agrees_with_r(arguments, expected, starred):
    table = mm.anova(*arguments, seed=1).table.head(1 + len(expected))
    tolerance = np.where(np.isin(range(len(expected)), starred), 0.08, 0.03)
    assert (np.abs(table["log_bf"].iloc[1:] - expected) <= tolerance).all()
    assert table["error"].max() <= 0.01


def test_a_balanced_design_agrees_with_quadrature():
    """R's figure for the last model, 1.457, is 0.033 low: its runs range from 1.46 to 1.51."""
    y, g = PUZZLES["RT"] - PUZZLES["RT"].mean(), np.exp(np.arange(-12, 30, 0.1))
    precision = np.exp(np.arange(-6, 4, 0.05))

    def block(squares, df, rows, scale):
        fit = np.outer(precision, squares * rows * g / (1 + rows * g)) - df * np.log1p(rows * g)
        return logsumexp(stats.invgamma(0.5, 0, scale**2 / 2).logpdf(g) + fit / 2, b=g / 10, axis=1)

    def squares(*factors):
        return (y.groupby([PUZZLES[each] for each in factors]).transform("mean") ** 2).sum()

    null = (47 * np.log(precision) - precision * (y @ y)) / 2 + block(squares("ID"), 11, 4, 1)
    shape, color = (block(squares(name), 1, 24, 0.5) for name in ("shape", "color"))
    both = block(squares("shape", "color") - squares("shape") - squares("color"), 1, 12, 0.5)
    exact = logsumexp(null + np.array([shape, color, shape + color, shape + color + both]), axis=1)
    ours = mm.anova("RT ~ shape * color", PUZZLES, participant="ID", slopes=False, seed=1).table
    np.testing.assert_allclose(ours["log_bf"].iloc[1:], exact - logsumexp(null), atol=0.001)


def test_unbalanced_mixed_design_agrees_with_the_full_covariance():
    data = repeated(4, 1, slope_sd=1).sample(17, random_state=2).assign(x=np.arange(17.0) % 7)
    result = mm.anova("y ~ a * group", data, participant="id", seed=1)
    person, a, group = same(data["id"]), same(data["a"], True), same(data["group"], True)
    random, y = [person, person * a], data["y"].to_numpy()
    null = by_brute_force(y, random, [1, 1])
    full = by_brute_force(y, [*random, a, group, a * group], [1, 1, 0.5, 0.5, 0.5])
    error = np.linalg.norm([null[1], full[1], result.table["error"].iloc[-1]])
    assert error < 0.02
    assert result.log_bf("a + group + a:group") == pytest.approx(full[0] - null[0], abs=4 * error)


def test_covariates_alone_are_a_regression():
    formula = "physical_post ~ depression_pre * depression_post"
    ours = mm.anova(formula, HELP, seed=1)
    exact = mm.regression(formula, HELP, model_prior="uniform", seed=1)
    np.testing.assert_allclose(ours.table["log_bf"], exact.table["log_bf"][ours.names], atol=0.002)
    first, second = ours.effects(), exact.effects()
    assert ((first["mean"] - second["mean"]).abs() < 0.06 * first["sd"]).all()
    np.testing.assert_allclose(first["sd"], second["sd"], rtol=0.06)


def test_two_levels_are_a_t_test_and_unused_levels_change_nothing():
    data = factorial(60, 1, a=3)
    data = data.assign(a=pd.Categorical(data["a"], ["w", "v", "u"])).query("a != 'v'")
    test = mm.ttest(data["y"][data["a"] == "u"], data["y"][data["a"] == "w"], equal_variances=True)
    result = mm.anova("y ~ a", data, seed=1)
    assert result.log_bf("a") == pytest.approx(test.log_bf("effect"), abs=0.001)
    draws = result.draws(model="a", size=20_000, seed=1)["posterior"]
    delta = 2 * draws["a"].sel(a_level="u") / draws["sigma"]
    np.testing.assert_allclose(delta.quantile([0.5, 0.025, 0.975]), test.effect_size(), atol=0.03)


@pytest.mark.parametrize(
    ("data", "formula", "participant"),
    [
        (factorial(70, 3, a=2, b=3, c=2), "y ~ a * b * c", None),
        (repeated(9, 4, 1, 1).sample(frac=0.85, random_state=1), "y ~ a * b", "id"),
    ],
)
def test_the_stated_error_is_the_spread_over_seeds(data, formula, participant):
    tables = [mm.anova(formula, data, participant=participant, seed=s).table for s in range(10)]
    assert tables[0].equals(mm.anova(formula, data, participant=participant, seed=0).table)
    real = np.var([each["log_bf"] for each in tables], axis=0, ddof=1).mean() ** 0.5
    stated = np.mean([each["error"] ** 2 for each in tables]) ** 0.5
    assert 0.6 < real / stated < 1.6


def test_the_second_proposal_agrees_with_the_first(monkeypatch):
    data, options = repeated(6, 1, 1).sample(28, random_state=1), {"participant": "id", "seed": 1}
    first = mm.anova("y ~ a", data, **options).table
    monkeypatch.setattr("manymodels.linear.importance.TARGET_ERROR", 0.0001)
    second = mm.anova("y ~ a", data, **options).table
    assert 0.001 < second["error"].max() < 0.01
    np.testing.assert_allclose(first["log_bf"], second["log_bf"], atol=0.015)


def test_random_slopes_stop_individual_differences_passing_for_an_effect():
    data = repeated(20, 5, slope_sd=3, effect=0.9)
    means = data.pivot_table("y", "id", "a")
    assert stats.ttest_rel(means["a1"], means["a2"]).pvalue > 0.1
    default = mm.anova("y ~ a * b", data, participant="id", seed=1)
    without = mm.anova("y ~ a * b", data, participant="id", slopes=False, seed=1)
    assert default.log_bf("a") < np.log(2) < without.log_bf("a")
    assert "random slopes for a and b (" in repr(default)
    with_repeats = mm.anova("y ~ a * b + group", repeated(6, 1, repeats=2), participant="id")
    assert "random slopes for a, b and a:b (" in repr(with_repeats)


@pytest.mark.parametrize("size", [1e-150, 1, 1e150])
def test_units_order_and_labels_do_not_matter(size):
    changed = HELP.assign(physical_post=size * (5 - HELP["physical_post"])).iloc[::-1]
    changed = changed.rename(columns={"sex": "Séx (self-report)"}).replace("male", "a man")
    result = mm.anova("Physical_Post ~ group * `séx (self-report)`", changed, seed=2)
    expected = mm.anova("physical_post ~ group * sex", HELP, seed=1).table["log_bf"]
    np.testing.assert_allclose(result.table["log_bf"], expected, atol=0.002)


def test_huge_effects_and_large_studies_stay_precise():
    data = repeated(300, 1, slope_sd=20, effect=500)
    table = mm.anova("y ~ a * b + group", data, participant="id", seed=1).table
    assert table["log_bf"].max() > 900
    assert table["error"].max() <= 0.01


def test_inclusion_matches_a_plain_model_set():
    result = mm.anova("y ~ a * b * c", factorial(70, 3, a=2, b=3, c=2), seed=1)
    plain = mm.compare(result.evidence, terms=result.terms)
    assert len(result.names) == 19
    for matched in (False, True):
        pd.testing.assert_frame_equal(result.inclusion(matched), plain.inclusion(matched))


def test_kept_terms_are_in_the_null():
    formula = "physical_post ~ physical_pre + group * sex"
    free, kept = (
        mm.anova(formula, HELP, seed=1),
        mm.anova(formula, HELP, seed=1, keep="physical_pre"),
    )
    expected = free.log_bf(["physical_pre", "sex"], "physical_pre")
    assert kept.log_bf("sex") == pytest.approx(expected, abs=0.002)
    assert np.isnan(kept.inclusion().loc["physical_pre", "log_bf"])
    with pytest.raises(ValueError, match="different data"):
        mm.compare({"free": free.evidence["sex"], "kept": kept.evidence["sex"]})


def test_cell_means_are_the_observed_ones_when_the_data_are_plentiful():
    data = factorial(6000, 1, a=2, b=3)
    data["y"] += (data["a"] == "u") & (data["b"] == "v")
    result = mm.anova("y ~ a * b", data, seed=1)
    cells = result.cell_means()
    np.testing.assert_allclose(cells["mean"], cells["observed"], atol=0.01)
    np.testing.assert_allclose(cells["sd"], cells["n"] ** -0.5, rtol=0.06)
    margins = cells["mean"].groupby("b").mean()
    np.testing.assert_allclose(result.cell_means("b")["mean"], margins)


def test_predictions_for_a_new_person_include_people_s_differences():
    data = repeated(200, 1, slope_sd=0.01)
    predicted = mm.anova("y ~ a", data, participant="id", seed=1).predictions(data.head(1))
    assert predicted["sd"].item() == pytest.approx(data["y"].std(), rel=0.045)


@pytest.mark.parametrize(
    ("formula", "data", "options", "message"),
    [
        ("len ~ dose", TEETH, {}, r"factors=\['dose'\]"),
        ("len ~ supp * dose", TEETH[10:], {"factors": "dose"}, "supp = 'VC' and dose = 0.5"),
        ("len ~ sup", TEETH, {}, "Did you mean 'supp'"),
        ("len ~ supp", TEETH, {"factors": "dose"}, "not a predictor"),
        ("len ~ supp", TEETH[:30], {}, "'supp' is constant"),
        ("len ~ supp:dose", TEETH, {}, r"Write supp \* dose"),
        ("len ~ supp + (1 | dose)", TEETH, {}, "participant="),
        ("supp ~ len", TEETH, {}, "'supp' must hold numbers"),
        (
            "len ~ supp + copy",
            TEETH.assign(copy=TEETH["supp"]),
            {},
            "'copy' is collinear with 'supp'",
        ),
        ("len ~ supp", TEETH.assign(supp=["vc", *TEETH["supp"][1:]]), {}, "differ only in case"),
        (
            "dose ~ len",
            TEETH.assign(len=["absent", *TEETH["len"][1:]]),
            {},
            "mixes numbers with 'absent'",
        ),
        ("len ~ supp", TEETH.assign(id=range(60)), {"participant": "id"}, "one row a person"),
        ("RT ~ shape * color", pd.concat([PUZZLES] * 2), {"participant": "ID"}, "duplicated"),
        (
            "y ~ a*b*c*d*e*f",
            factorial(900, 1, **dict.fromkeys("abcdef", 2)),
            {},
            "models, which is",
        ),
    ],
)
def test_bad_input_names_its_cause(formula, data, options, message):
    with pytest.raises(ValueError, match=message):
        mm.anova(formula, data, **options)


def test_the_result_says_how_columns_were_read():
    shown = repr(mm.anova("len ~ supp + dose", TEETH, covariates="dose"))
    assert "The factor was supp (OJ, VC).\nThe covariate was dose." in shown


def test_the_order_of_terms_does_not_matter_when_everyone_lacks_a_cell():
    data = repeated(24, 2, slope_sd=1, effect=1).query("b != 'b3'").reset_index(drop=True)
    data = data[data.index % 4 != data["id"] % 4]
    first, second = (
        mm.anova(formula, data, participant="id", seed=1) for formula in ("y ~ a * b", "y ~ b * a")
    )
    assert "random slopes for a and b (" in repr(first)
    for terms in (["a"], ["b"], ["a", "b"], ["a", "b", "a:b"]):
        assert first.log_bf(terms) == pytest.approx(second.log_bf(terms), abs=0.015)


def test_slopes_with_no_rows_to_spare_agree_with_the_full_covariance():
    data = repeated(6, 2, slope_sd=1, effect=1).query("b != 'b3'").reset_index(drop=True)
    data = data[data.index % 4 != data["id"] % 4]
    person, a, b = same(data["id"]), same(data["a"], True), same(data["b"], True)
    random, y = [person, person * a, person * b], data["y"].to_numpy()
    null = by_brute_force(y, random, [1, 1, 1])
    full = by_brute_force(y, [*random, a, b], [1, 1, 1, 0.5, 0.5])
    result = mm.anova("y ~ a + b", data, participant="id", seed=1)
    error = np.linalg.norm([null[1], full[1], result.table["error"].iloc[-1]])
    assert result.log_bf("a + b") == pytest.approx(full[0] - null[0], abs=4 * error)


def test_conditional_effects_of_one_model_are_those_of_its_terms():
    result = mm.anova("physical_post ~ group * sex", HELP, seed=1)
    alone = result.effects(conditional=True, model="group")
    pd.testing.assert_frame_equal(alone, result.effects(model="group").iloc[:3])


def test_a_term_with_a_plus_sign_can_be_named():
    result = mm.regression("physical_post ~ I(physical_pre + depression_pre) + sex", HELP)
    for name, log_bf in result.table["log_bf"].items():
        assert result.log_bf(name) == pytest.approx(log_bf)


@pytest.mark.parametrize(
    ("analysis", "formula", "columns", "message"),
    [
        (mm.regression, "x0 ~ .", 10_000, "limits are 300 columns"),
        (mm.regression, "x0 ~ (.)^3", 100, "limits are 300 columns"),
        (mm.anova, "x0 ~ " + " * ".join(f"x{k}" for k in range(1, 21)), 21, "10,000 models"),
        (mm.anova, "x0 ~ x1 * x2 * x3 * x4 * x5 * x6", 7, "more than 10,000 models"),
    ],
)
def test_a_formula_that_is_too_large_is_refused_before_it_is_expanded(
    analysis, formula, columns, message
):
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(20, columns))).add_prefix("x")
    with pytest.raises(ValueError, match=message):
        analysis(formula, data)


@pytest.mark.parametrize("name", ["Anxiety post", "anxiety (post)", "anxiety-post", "2 weeks"])
def test_an_odd_name_without_backticks_is_explained(name):
    data = HELP.rename(columns={"physical_post": name})
    for formula in (f"{name} ~ group", f"physical_pre ~ {name}"):
        with pytest.raises(ValueError, match="backticks"):
            mm.anova(formula, data)
