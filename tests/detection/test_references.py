"""Probabilities computed independently of this package, at r = 0.5 and then r = √2/2."""

import numpy as np
import pytest

import manymodels as mm

PAPER = ["sdt", "threshold"]


def assert_table(result, sdt, threshold):
    assert result.reliable
    assert result.table_errors.max(axis=None) <= 0.005
    np.testing.assert_allclose(result.table, np.reshape([sdt, threshold], (4, 4)) / 1000, atol=0.02)


@pytest.fixture(scope="module")
def answered(scap):
    trials = scap.dropna(subset="response")
    correct = (trials["signal"] == trials["response"]).groupby(trials["participant"])
    return trials[(correct.transform("size") >= 24) & (correct.transform("mean") >= 0.5)]


def test_simulated_sternberg():
    result = mm.ensemble(
        mm.datasets.load("simulated_sternberg"), item="item", classes=PAPER, seed=1
    )
    assert_table(
        result, [556, 212, 156, 77, 631, 183, 132, 54], [496, 222, 191, 91, 568, 199, 169, 64]
    )
    # The same from Stan and R's bridgesampling, with their log evidence.
    assert_table(
        result, [545, 211, 167, 76, 621, 183, 142, 53], [494, 222, 188, 96, 566, 200, 166, 68]
    )
    stan = {
        "sdt": [-1526.43, -1527.65, -1527.90, -1528.89],
        "threshold": [-1524.70, -1525.74, -1525.93, -1526.82],
    }
    for name, values in stan.items():
        ours = [result.evidence(name, hypothesis).log_value for hypothesis in result.table]
        assert ours == pytest.approx(values, abs=0.25)


def test_source_monitoring():
    result = mm.ensemble(mm.datasets.load("source_monitoring_recognition"), classes=PAPER, seed=1)
    assert_table(
        result, [471, 295, 68, 166, 553, 262, 57, 127], [345, 413, 99, 142, 410, 398, 88, 104]
    )


def test_scap_digit_span(answered):
    controls = answered.query("diagnosis == 'CONTROL' and (digit_span >= 34 or digit_span <= 27)")
    result = mm.ensemble(
        controls.assign(group=controls["digit_span"] < 30), item="trial", classes=PAPER, seed=1
    )
    assert "37 and 37 people in separate groups, 3,470 trials" in repr(result)
    assert_table(
        result, [297, 406, 135, 161, 348, 400, 126, 126], [274, 463, 86, 178, 322, 463, 76, 139]
    )


def test_scap_diagnosis(answered):
    result = mm.ensemble(
        answered, group="diagnosis", levels=["ADHD", "SCHZ"], item="trial", classes=PAPER, seed=1
    )
    assert "41 and 48 people in separate groups, 4,022 trials" in repr(result)
    assert_table(
        result, [274, 345, 58, 323, 327, 331, 51, 292], [37, 708, 12, 243, 41, 752, 10, 197]
    )
