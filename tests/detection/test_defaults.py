"""The default ensemble, and yes/no data that could be misread or never finished."""

import numpy as np
import pandas as pd
import pytest

import manymodels as mm
from manymodels.detection.reading import choose_level, read_counts

TRIALS = mm.datasets.load("simulated_sternberg")
FINGERPRINT = read_counts(TRIALS).fingerprint


def test_a_change_in_set_size_is_not_taken_for_one_in_bias(external):
    data = pd.read_csv(external("rouder2008_change_detection.csv"))
    result = mm.ensemble(data, condition="set_size", levels=[5, 8], precision=0.01, seed=1)
    assert result.weights.to_dict() == {"sdt": 0.25, "threshold": 0.5, "midpoint": 0.25}
    bias = [result.inclusion(name).loc["bias", "posterior"] for name in result.weights.index]
    assert bias == pytest.approx([1, 0.52, 0.37], abs=0.03)
    assert result.inclusion().loc["bias", "posterior"] == pytest.approx(result.weights @ bias)
    assert np.exp(result.inclusion().loc["bias", "log_bf"]) == pytest.approx(1.5, abs=0.15)
    assert "midpoint (weight 0.25)" in repr(mm.report.ensemble(result))


def test_groups_and_conditions_together_are_refused():
    both = TRIALS.assign(condition=TRIALS.index // 2 % 2)
    with pytest.raises(mm.InputError, match="not both"):
        mm.ensemble(both, group="group", condition="condition")
    assert choose_level(both, None, "condition") == "condition"
    assert choose_level(both.drop(columns="group"), "group", "condition") == "condition"


def test_accuracy_is_not_taken_for_the_response():
    scored = TRIALS.assign(response=(TRIALS["signal"] == TRIALS["response"]).astype(int))
    for read in (mm.ensemble, mm.detection.measures):
        with pytest.raises(mm.InputError, match=r"accuracy='response'.*accuracy=False"):
            read(scored)
    assert read_counts(scored, accuracy="response").fingerprint == FINGERPRINT
    assert read_counts(scored, accuracy=False).fingerprint != FINGERPRINT


@pytest.mark.parametrize("blank", [None, np.nan, "", "none", "blank"])
def test_a_blank_can_mean_no(blank):
    pressed = TRIALS.assign(response=TRIALS["response"].map({1: "space"}))
    with pytest.raises(mm.InputError, match=r"Every answer.*None: 'no'"):
        mm.ensemble(pressed, response_codes={"space": "yes"})
    counts = read_counts(pressed, response_codes={"space": "yes", blank: "no"})
    assert counts.fingerprint == FINGERPRINT


def test_a_code_for_no_answer_can_be_declared():
    coded = pd.concat([TRIALS, TRIALS.head(3).assign(response=99)])
    counts = read_counts(coded, missing=[99])
    assert counts.fingerprint == FINGERPRINT
    assert "Dropped 3 rows with no value for 'response'." in counts.notes


def test_a_group_that_never_errs_is_refused_before_any_fit():
    data = mm.detection.simulate(people=12, trials=40, seed=1)
    data["response"] = data["response"].where(data["group"] == "b", data["signal"])
    with pytest.raises(mm.InputError, match=r"Nobody in 'a' made an error.*persist=True"):
        mm.ensemble(data)


def test_chains_that_cannot_settle_on_a_few_trials_are_given_up():
    data = mm.detection.simulate(people=2, trials=4, seed=1)
    with pytest.raises(mm.InputError, match=r"say too little.*persist=True"):
        mm.ensemble(data, seed=1)
