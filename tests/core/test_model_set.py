import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import manymodels as mm
from manymodels.core.words import format_odds

TERMS = {"null": [], "A": ["A"], "B": ["B"], "A + B": ["A", "B"]}


def test_probabilities_follow_bayes_rule():
    table = mm.compare({"a": np.log(0.2), "b": np.log(0.1)}, prior={"b": 3, "a": 1}).table
    assert table["prior"].tolist() == [0.25, 0.75]
    assert table["posterior"].tolist() == pytest.approx([0.4, 0.6])
    assert table["log_bf"].tolist() == pytest.approx([0, -np.log(2)])


def test_the_null_is_the_reference_wherever_it_stands():
    assert mm.compare({"a": 3.0, "null": 1.0}).table["log_bf"].tolist() == [2, 0]
    assert mm.compare({"a": 3, "b": 1}, terms={"a": ["x"], "b": []}).reference == "b"


def test_huge_evidence_does_not_overflow_inclusion():
    models = mm.compare(dict(zip(TERMS, [0, 900, 2, 903], strict=True)), terms=TERMS)
    assert models.inclusion()["log_bf"].tolist() == pytest.approx([900.92, 3.00], abs=0.005)
    assert "× 10³⁹¹" in repr(models)


def test_inclusion_from_the_published_ancova_table():
    # Hinne et al. (2020), Table 1: posterior model probabilities.
    published = {
        "pre gender group": 0.445,
        "pre group": 0.395,
        "pre gender group gender:group": 0.160,
        "group": 2.439e-7,
        "gender group": 1.201e-7,
        "gender group group:gender": 4.126e-8,
        "pre": 8.795e-17,
        "pre gender": 4.150e-17,
        "": 3.412e-17,
        "gender": 1.392e-17,
    }
    logs = {name: np.log(p) for name, p in published.items()}
    models = mm.compare(logs, terms={name: name.split() for name in published})
    assert models.inclusion()["prior"].tolist() == pytest.approx([0.5, 0.6, 0.6, 0.2])
    factors = np.exp(models.inclusion()["log_bf"]).tolist()
    assert factors == pytest.approx([2.47e6, 1.021, 3.76e15, 0.762], rel=0.002)
    matched = np.exp(models.inclusion(matched=True)["log_bf"])
    assert matched["gender:group"] == pytest.approx(0.360, abs=0.001)
    assert matched["gender"] == pytest.approx(0.445 / 0.395, rel=1e-4)


@given(st.lists(st.floats(-1e4, 1e4), min_size=4, max_size=4), st.floats(-1e5, 1e5))
def test_a_shared_constant_changes_nothing(logs, shift):
    first = mm.compare(dict(zip(TERMS, logs, strict=True)), terms=TERMS)
    second = mm.compare(dict(zip(TERMS, np.add(logs, shift), strict=True)), terms=TERMS)
    assert first.table["posterior"].sum() == pytest.approx(1)
    np.testing.assert_allclose(first.inclusion(), second.inclusion(), atol=1e-8)


def test_errors_match_simulated_noise():
    logs, errors = np.array([0, 1, 0.5, 2]), np.array([0.02, 0.05, 0.01, 0.04])
    models = mm.compare(dict(zip(TERMS, map(mm.Evidence, logs, errors), strict=True)), terms=TERMS)
    z = np.exp(np.random.default_rng(1).normal(logs, errors, (20_000, 4))).T
    spread = np.log((z[1] + z[3]) / (z[0] + z[2])).std()
    assert models.inclusion().loc["A", "error"] == pytest.approx(spread, rel=0.03)
    assert models.table.loc["A", "error"] == pytest.approx(np.log(z[1] / z[0]).std(), rel=0.03)


def test_an_unreliable_estimate_stays_marked():
    failed = mm.Evidence(1.0, 0.1, problems=("It did not settle.",))
    models = mm.compare({"null": 0.0, "a": failed}, terms={"null": [], "a": ["a"]})
    assert not models.reliable
    assert not models.table["reliable"].any()
    assert not models.inclusion()["reliable"].any()
    assert "It did not settle." in models._repr_html_()
    assert mm.plots.models(models).texts[0].get_text() == "unreliable"


def test_a_model_that_the_data_rule_out_gets_nothing():
    assert mm.compare({"a": -1.0, "b": -np.inf}).table["posterior"].tolist() == [1, 0]


def test_a_term_in_every_model_is_not_tested():
    models = mm.compare({"a": 0, "b": 1}, terms={"a": ["x"], "b": ["x", "y"]})
    assert models.inclusion().loc["x", "posterior"] == 1
    assert "not tested" in repr(models)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": {}}, "no models"),
        ({"models": {"a": np.nan}}, "'a' is nan"),
        ({"models": {"a": 0, "b": 0}, "prior": [1, -1]}, "not negative"),
        ({"models": {"a": 0, "b": 0}, "prior": {"a": 1}}, "entry for each"),
        ({"models": {"a": 0}, "terms": {"b": []}}, "entry for each"),
        (
            {"models": {"a": mm.Evidence(0, data_id="1"), "b": mm.Evidence(0, data_id="2")}},
            "different data",
        ),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        mm.compare(**arguments)


def test_names_stay_text():
    assert "<script>" not in mm.compare({"<script>": 0, "b": 1})._repr_html_()


@pytest.mark.parametrize(
    ("odds", "text"),
    [(1, "1.00"), (17.258, "17.3"), (99.97, "100"), (9.999e8, "1.00 × 10⁹"), (3e-5, "3.00 × 10⁻⁵")],
)
def test_odds_are_written_to_three_digits(odds, text):
    assert format_odds(np.log(odds)) == text


def test_comparing_numbers_and_t_tests_do_not_import_pymc():
    code = "import manymodels as mm, sys; mm.compare({'a': 0}); mm.ttest([1, 2]);"
    code += "print('pymc' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_hopeless_models_are_still_ranked():
    assert mm.compare({"a": 0, "b": -2000, "c": -800}).top(3).index.tolist() == ["a", "c", "b"]
