from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import pytest

import manymodels as mm
from manymodels.sampling import fits as sampling

DATA = mm.detection.simulate(effect=(0.7, 0), people=(14, 11), trials=200, seed=4)


@pytest.fixture(scope="module")
def result():
    return mm.ensemble(DATA, classes=["sdt", "threshold"], seed=1)


def assert_routes_agree(data, **options):
    fast = mm.ensemble(data, seed=1, **options)
    slow = mm.ensemble(data, method="bridge", precision=0.01, seed=2, **options)
    assert len(slow.diagnostics) == len(slow.weights) * (
        1 + 3 * len(slow.table.loc[slow.weights.index[0]])
    )
    assert (abs(fast.table - slow.table) < 4 * np.hypot(fast.table_errors, slow.table_errors)).all(
        axis=None
    )


def assert_same_evidence(first, second):
    error = np.hypot(first.error, second.error)
    assert error < 0.04
    assert first.log_value == pytest.approx(second.log_value, abs=4 * error)


def test_the_routes_agree():
    assert_routes_agree(DATA)


def test_the_routes_agree_when_tight_priors_on_the_means_matter():
    tight = replace(
        mm.detection.SDT,
        discriminability_prior=pm.TruncatedNormal.dist(1, 0.1, lower=0.95),
        bias_prior=pm.Normal.dist(0.45, 0.05),
    )
    assert_routes_agree(DATA, classes=tight, scales=0.5)


def test_the_routes_agree_within_participants():
    data = mm.detection.simulate(effect=(0.5, 0), sd_difference=(0.4, 0.3), trials=200, seed=1)
    assert_routes_agree(data, condition="condition", scales=0.5)


@pytest.mark.parametrize(("effect", "truth"), [((1, 0), "discriminability"), ((0, 1), "bias")])
def test_one_kind_of_effect_within_participants_beats_both(effect, truth):
    data = mm.detection.simulate(
        effect=effect, sd_difference=(0.4, 0.3), people=30, trials=300, seed=2
    )
    within = mm.ensemble(data, condition="condition", classes="sdt", precision=0.01, seed=1)
    assert within.probabilities.idxmax() == truth
    lower, upper = within.effects(conditional=True).loc[("sdt", truth), ["lower", "upper"]]
    assert lower < 1 < upper
    people = within.participants().loc["sdt"].reset_index().set_index(["participant", "condition"])
    true = data.groupby(["participant", "condition"])[f"true_{truth}"].first()
    assert people[truth].corr(true) > 0.85


def written_out(data, scale):
    """The paper's signal detection model with no effect on bias, in its plain centred form."""
    counts = mm.detection.measures(data, by=["group", "participant"]).reset_index()
    group = (counts["group"] == "b").to_numpy(int)
    with pm.Model() as model:
        d_mean = pm.Truncated("d_mean", pm.Cauchy.dist(0.5, 5), lower=0, initval=1)
        c_mean = pm.Cauchy("c_mean", 0.5, 5)
        sd = pm.HalfCauchy("sd", 5, shape=(2, 2), initval=np.full((2, 2), 0.5))
        rho = pm.Uniform("rho", -1, 1)
        delta = pm.Cauchy("delta", 0, scale) if scale else 0
        shift = (1 - 2 * group) * delta * pm.math.sqrt((sd[:, 0] ** 2).mean() / 2)
        d = pm.Normal("d", d_mean + shift, sd[group, 0])
        d_score = (d - d_mean - shift) / sd[group, 0]
        c_centre = c_mean + rho * sd[group, 1] * d_score
        c = pm.Normal("c", c_centre, sd[group, 1] * pm.math.sqrt(1 - rho**2))
        for yes, trials, z in [("hits", "n_signal", d - c), ("false_alarms", "n_noise", -c)]:
            pm.Binomial(yes, counts[trials], pm.math.invprobit(z), observed=counts[yes])
    return model


def test_a_strongly_disfavoured_hypothesis_is_refitted_and_right():
    data = mm.detection.simulate(effect=(3, 0), people=25, trials=300, seed=1)
    options = {"classes": "sdt", "scales": 0.5, "precision": 0.02}
    fast = mm.ensemble(data, seed=1, **options)
    assert ("sdt", "none", 0) in fast.diagnostics.index
    slow = mm.ensemble(data, method="bridge", seed=2, **options)
    for hypothesis in fast.table:
        assert_same_evidence(fast.evidence("sdt", hypothesis), slow.evidence("sdt", hypothesis))

    # A t-test on people's d′ is no check: its null has one SD, and its log BF is 3.4 higher.
    plain = [mm.marginal_likelihood(written_out(data, scale), seed=1) for scale in (0, 0.5)]
    ours = [fast.evidence("sdt", hypothesis) for hypothesis in ("none", "discriminability")]
    error = np.linalg.norm([each.error for each in plain + ours])
    assert error < 0.06
    assert fast.log_bf["discriminability"].item() == pytest.approx(
        plain[1].log_value - plain[0].log_value, abs=4 * error
    )


def test_same_seed_same_numbers_whatever_the_row_order_or_other_classes(result):
    again = mm.ensemble(DATA.iloc[::-1], classes="threshold", seed=1)
    pd.testing.assert_frame_equal(again.table, result.table.loc[["threshold"]], check_exact=True)


def test_stated_errors_match_the_spread_over_seeds():
    runs = [
        mm.ensemble(DATA, classes="sdt", scales=0.5, precision=0.5, seed=seed) for seed in range(12)
    ]
    spread = np.std([run.probabilities for run in runs], axis=0, ddof=1)
    assert (
        0.5
        < np.linalg.norm(spread) / np.linalg.norm(np.mean([run.errors for run in runs], 0))
        < 1.7
    )


def test_pooling(result):
    pd.testing.assert_series_equal(result.probabilities, result.table.mean(), check_names=False)
    only_sdt = result.pooled({"sdt": 1, "threshold": 0})
    np.testing.assert_allclose(only_sdt.probabilities, result.table.loc["sdt"].mean())
    pd.testing.assert_frame_equal(only_sdt.inclusion(), result.inclusion("sdt"))
    tilted = result.table * [3, 1, 1, 1]
    np.testing.assert_allclose(
        result.pooled(prior=[3, 1, 1, 1]).table, tilted.div(tilted.sum(axis=1), axis=0)
    )
    differs = result.probabilities[["bias", "both"]].sum()
    assert result.inclusion().loc["bias", "log_bf"] == pytest.approx(
        np.log(differs / (1 - differs))
    )


def test_effects_are_cohens_d_of_the_first_level_minus_the_second(result):
    truth = DATA.groupby(["group", "participant"])["true_discriminability"].first()
    sample_d = mm.ttest(truth["a"], truth["b"]).d
    estimate = result.effects(conditional=True).loc[("sdt", "discriminability")]
    assert 0 < estimate["median"] == pytest.approx(sample_d, abs=0.15)
    spike = (result.effect_draws("sdt")["bias"] == 0).mean()
    assert spike == pytest.approx(1 - result.inclusion("sdt").loc["bias", "posterior"], abs=0.02)
    posterior = result.draws["sdt"]["posterior"]
    both = result.pooled(prior=[0, 0, 0, 1]).effects().loc[("sdt", "discriminability"), "mean"]
    assert both == pytest.approx(2**0.5 * float(posterior["delta"][..., 0].mean()), abs=0.06)


def test_people_are_recovered(result):
    people = result.participants()
    truth = DATA.groupby("participant")["true_discriminability"].first()
    assert (
        truth.between(
            people.loc["sdt", "discriminability_lower"], people.loc["sdt", "discriminability_upper"]
        ).mean()
        > 0.8
    )
    assert people.loc["threshold", ["discriminability", "bias"]].stack().between(0, 1).all()


def test_predicted_accuracy_follows_the_data(result):
    table = result.accuracy()
    correct = (DATA["signal"] == DATA["response"])[(DATA["group"] == "b") & (DATA["signal"] == 0)]
    assert table.loc[("sdt", "none", "b", "noise"), "observed"] == pytest.approx(correct.mean())
    np.testing.assert_allclose(table["predicted"], table["observed"], atol=0.015)
    assert (np.diff(table[["lower95", "lower80", "predicted", "upper80", "upper95"]]) > 0).all()


def test_plots_draw_the_results(result):
    bars = mm.plots.probabilities(result).patches
    assert [bar.get_height() for bar in bars] == pytest.approx(result.probabilities.tolist())
    assert [ax.get_title().split()[-1] for ax in mm.plots.accuracy(result).flat] == list(
        result.table
    )
    medians = mm.plots.effects(result).lines[0].get_xdata()
    assert list(medians) == result.effects(conditional=True).loc["sdt", "median"].tolist()


def test_the_model_is_an_ordinary_pymc_model(result):
    direct = mm.marginal_likelihood(result.model("sdt"), result.draws["sdt"], seed=1)
    models = {"direct": direct} | {name: result.evidence(name) for name in ("sdt", "threshold")}
    assert mm.compare(models).log_bf("sdt") == pytest.approx(0, abs=0.1)
    assert_same_evidence(direct, models["sdt"])


def test_the_figures_of_model_sets_take_an_ensemble(result):
    widths = [bar.get_width() for bar in mm.plots.inclusion(result).patches]
    assert widths == sorted(result.inclusion()["posterior"], reverse=True)
    assert [bar.get_width() for bar in mm.plots.models(result).patches] == list(
        result.probabilities
    )


def test_rescaling_leaves_the_evidence_as_it_was(result):
    plain = mm.marginal_likelihood(result.model("threshold", rescaled=False), seed=1)
    ours = result.evidence("threshold")
    assert plain.log_value == pytest.approx(
        ours.log_value, abs=4 * np.hypot(plain.error, ours.error)
    )


def test_ceiling_unequal_trials_and_odd_labels():
    counts = mm.detection.measures(DATA, by=["participant", "group"]).reset_index()
    columns = ["hits", "n_signal", "false_alarms", "n_noise"]
    counts.loc[:2, columns] = [[20, 20, 0, 20], [3, 4, 1, 3], [9, 10, 0, 0]]
    counts["group"] = counts["group"].map({"a": "<b>$5", "b": "$10_^"})
    odd = mm.ensemble(counts, precision=0.02, seed=1)
    assert np.isfinite(odd.participants().select_dtypes("number")).all(axis=None)
    assert "&lt;b&gt;$5" in odd._repr_html_()
    mm.plots.effects(odd).figure.canvas.draw()


def test_what_more_sampling_cannot_cure_marks_the_result(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_DRAWS", 40)
    with pytest.warns(mm.UnreliableWarning, match="effective draws"):
        short = mm.ensemble(DATA, classes="sdt", seed=1)
    assert not short.reliable
    assert not short.inclusion()["reliable"].any()
    assert "UNRELIABLE" in repr(short)
