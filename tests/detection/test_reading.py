import numpy as np
import pandas as pd
import pytest

import manymodels as mm
from manymodels.detection.reading import read_counts

TRIALS = mm.datasets.load("simulated_sternberg")
COUNTS = mm.datasets.load("source_monitoring_recognition")


def changed(frame, column, rows, value):
    result = frame.astype({column: object})
    result.loc[rows, column] = value
    return result


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda d: d.sample(frac=1, random_state=1).set_axis([0] * len(d)),
        lambda d: d.astype({"signal": bool, "response": float, "group": "category"}),
        lambda d: d.assign(signal=d["signal"].map({1: "Target", 0: "lure "})),
        lambda d: d.assign(response=d["response"].map({1: "OLD", 0: "new"})),
        lambda d: d.assign(group=d["group"].where(d.index % 2 == 0, d["group"] + " ")),
        lambda d: d.convert_dtypes(),
        lambda d: pd.concat([d, d.head(5).assign(response=None)]),
    ],
)
def test_ordinary_variations_give_the_same_counts(rewrite):
    data = rewrite(TRIALS)
    untouched = data.copy()
    assert (
        read_counts(data, item="item").fingerprint == read_counts(TRIALS, item="item").fingerprint
    )
    pd.testing.assert_frame_equal(data, untouched)


def test_trials_and_their_counts_are_the_same_data():
    counts = mm.detection.measures(TRIALS, by=["participant", "group"]).reset_index()
    assert read_counts(counts).fingerprint == read_counts(TRIALS).fingerprint


def test_levels_pick_and_order_the_groups_and_dropped_rows_are_counted():
    data = changed(
        changed(TRIALS, "group", TRIALS["participant"] == "p00", "mid"), "response", [300], ""
    )
    counts = read_counts(data, levels=["low", "high"])
    assert counts.describe().startswith("19 and 20 people")
    assert "216 rows with another value" in repr(counts)
    assert "Dropped 1 row with no value for 'response'" in repr(counts)


def test_a_person_with_no_lures_is_flagged():
    data = TRIALS[(TRIALS["participant"] != "p03") | (TRIALS["signal"] == 1)]
    assert "'p03' lacks" in repr(read_counts(data))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (changed(TRIALS, "group", TRIALS["participant"] == "p00", "mid"), {}, "has 3.*levels="),
        (changed(TRIALS, "group", [0], "low"), {}, "'p00' is in both groups"),
        (TRIALS.assign(response=TRIALS["response"] + 1), {}, "yes from no.*'response'.*'2'"),
        (TRIALS.assign(response=1 - TRIALS["response"]), {}, "reversed"),
        (TRIALS.rename(columns={"response": "respons"}), {}, "Did you mean 'respons'"),
        (TRIALS.query("signal == 1"), {}, "no noise trials"),
        (TRIALS.head(0), {}, "has 0"),
        (TRIALS, {"levels": ["high", "lo"]}, "has no 'lo'"),
        (TRIALS, {"condition": "group"}, "use group="),
        (TRIALS, {"item": "participant"}, "occurs twice"),
        (TRIALS, {"classes": ["slots"]}, "no model class 'slots'"),
        (TRIALS, {"weights": [1, 2]}, "needs 3 numbers"),
        (TRIALS, {"scales": [0]}, "scales must"),
        (TRIALS, {"method": "slow"}, "method must"),
        (changed(COUNTS, "hits", [2], 31), {}, "'hits' exceeds 'n_signal' for participant '3'"),
        (changed(COUNTS, "hits", [2], 0.7), {}, "not a count"),
        (COUNTS.drop(columns="n_noise"), {}, "no column 'n_noise'"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(ValueError, match=message):
        mm.ensemble(data, **options)


def test_measures_at_ceiling_and_with_missing_trials():
    columns = ["participant", "hits", "n_signal", "false_alarms", "n_noise"]
    data = pd.DataFrame(
        [["a", 20, 20, 0, 20], ["b", 3, 4, 1, 3], ["c", 9, 10, 0, 0]], columns=columns
    )
    table = mm.detection.measures(data, set_size=4)
    assert table.loc["a", "d_prime"] == pytest.approx(3.96, abs=0.005)
    assert table.loc["a", ["g", "K", "midpoint_criterion"]].tolist() == pytest.approx([0.5, 4, 0])
    assert table["complete"].tolist() == [True, True, False]
    assert table.loc["c", ["d_prime", "D", "g"]].isna().all()


def test_uncorrected_measures_reproduce_the_rates_under_each_class():
    from scipy.special import ndtri

    table = mm.detection.measures(COUNTS.query("0 < false_alarms < hits < 30"), correction=0)
    rates = table[["hit_rate", "false_alarm_rate"]].T
    for theory, first, second in [
        (mm.detection.SDT, table["d_prime"], table["criterion"]),
        (mm.detection.MIDPOINT, table["d_prime"], table["midpoint_criterion"]),
        (mm.detection.THRESHOLD, ndtri(table["D"]), ndtri(table["g"])),
    ]:
        np.testing.assert_allclose(theory.predict(first, second), rates, atol=1e-7)


def test_a_threshold_roc_is_a_straight_line():
    false_alarm, hit = mm.plots.roc(curves={"threshold": 0.6}).lines[1].get_data()
    np.testing.assert_allclose(hit - false_alarm, 0.6, atol=1e-5)


def test_the_simulator_delivers_the_effect_asked_for():
    data = mm.detection.simulate(effect=(0.8, 0), people=3000, trials=2, seed=1)
    truth = data.groupby("group")["true_discriminability"]
    assert -truth.mean().diff().iloc[1] / truth.std().mean() == pytest.approx(0.8, abs=0.08)
    rates = mm.detection.SDT.predict(data["true_discriminability"], data["true_bias"]).mean(axis=1)
    assert data.groupby("signal")["response"].mean()[[1, 0]].tolist() == pytest.approx(
        rates, abs=0.02
    )


KEYS = TRIALS.assign(signal=2 - TRIALS["signal"], response=np.where(TRIALS["response"], "J", "f"))


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (KEYS, {"signal_codes": {1: "yes", 2: "no"}, "response_codes": {"j": 1, "F": False}}),
        (TRIALS.eval("right = signal == response").drop(columns="response"), {"accuracy": "right"}),
        (TRIALS.rename(columns=str.upper), {"levels": ["HIGH", "Low"]}),
        (pd.concat([TRIALS, TRIALS.head(3).assign(response=["None", "timeout", ""])]), {}),
    ],
)
def test_codes_accuracy_and_unanswered_trials_give_the_same_counts(data, options):
    assert read_counts(data, **options).fingerprint == read_counts(TRIALS).fingerprint


def test_a_mapping_must_cover_every_code_and_is_reported():
    with pytest.raises(ValueError, match="nothing says what 'f' means"):
        read_counts(KEYS, signal_codes={1: 1, 2: 0}, response_codes={"j": "yes"})
    counts = read_counts(KEYS, signal_codes={1: 1, 2: 0}, response_codes={"j": 1, "f": 0})
    assert "Read 'J' as yes and 'f' as no in 'response'." in repr(counts)


def test_one_person_spelled_two_ways_is_not_two_people():
    shouted = TRIALS["participant"].mask(TRIALS.index == 0, TRIALS["participant"].str.swapcase())
    with pytest.raises(ValueError, match="differ only in case"):
        read_counts(TRIALS.assign(participant=shouted))


def test_swapped_keys_are_noted_for_one_person_and_refused_for_many():
    def swapped(people):
        theirs = TRIALS["participant"].isin(TRIALS["participant"].unique()[people])
        return TRIALS.assign(response=TRIALS["response"] ^ theirs)

    assert "far below chance" in repr(read_counts(swapped(slice(1))))
    with pytest.raises(ValueError, match="counterbalanced"):
        read_counts(swapped(slice(None, None, 2)))


def test_numeric_levels_can_be_typed_as_text():
    data = TRIALS.assign(group=np.where(TRIALS["group"] == "high", 0.3, 2))
    assert read_counts(data, levels=["2", ".30"]).levels == [2, 0.3]


def test_codes_in_a_level_that_is_left_out_do_not_matter():
    practice = TRIALS.head(5).assign(group="practice", response="space")
    counts = read_counts(pd.concat([TRIALS, practice]), levels=["high", "low"])
    assert counts.fingerprint == read_counts(TRIALS).fingerprint
