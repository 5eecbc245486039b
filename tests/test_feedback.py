import nbformat
import numpy as np
import pandas as pd
import pytest

import manymodels as mm
from manymodels.classroom import feedback
from manymodels.classroom.copies import EXERCISE, NOTEBOOKS

KEYS = {
    EXERCISE.match(cell.source)[1]: cell.metadata["answer"]
    for path in sorted(NOTEBOOKS.glob("*.ipynb"))
    for cell in nbformat.read(path, 4).cells
    if "answer" in cell.metadata
}


@pytest.mark.parametrize(
    ("exercise", "answer", "message"),
    [
        ("5.1", 3.3, "That is right"),
        ("5.1", pd.Series([3.3]), "That is right"),
        ("5.1", 0.306, "upside down"),
        ("5.1", 1.185, "logarithm"),
        ("5.1", 0.8, "too low"),
        ("5.1", 1e6, "too high"),
        ("5.1", 0, "above 0"),
        ("5.1", -3.27, "above 0"),
        ("5.1", np.inf, "infinite"),
        ("3.6", np.log(0.59), "logarithm"),
        # Both slips fit these two, and the nearer is named.
        ("3.4", 1 / 1.8, "upside down"),
        ("3.4", 0.574, "logarithm"),
        ("2.1", np.log(0.3185), "logarithm"),
        ("2.1", np.nan, "not a number"),
        ("2.1", 1 / 0.3185, "between 0 and 1"),
        ("4.2", -50, "too low"),
        ("4.2", 50, "too high"),
        ("4.4", -1, "That is right"),
        ("8.2", -1.83, "between −1 and 1"),
        ("8.3", 117.5, "whole number"),
        ("9.5", -0.03, "between 0 and 1"),
        ("9.6", -50, "between 0 and 1"),
        ("9.6", 0, "That is right"),
        ("11.6", 1.03, "between 0 and 1"),
        ("13.5", 0, "too low"),
        ("13.5", 1 + 1e-15, "That is right"),
        *[("13.5", odd, "one number") for odd in ("x", True, 1 + 0j, [1, 1], {}, 10**400)],
    ],
    ids=lambda value: str(value)[:20],
)
def test_feedback_says_only_what_is_true(exercise, answer, message):
    given = mm.check_answer(exercise, answer)
    assert message in given.message
    assert given.correct == (message == "That is right")


@pytest.mark.parametrize("exercise", KEYS)
def test_every_exercise_takes_its_answer_and_reads_nothing_into_a_wild_one(exercise):
    assert mm.check_answer(exercise, KEYS[exercise]["value"]).correct
    for wild in (np.nan, -np.inf, -50, -1e9, 1e9):
        given = mm.check_answer(exercise, wild)
        assert not given.correct
        assert "logarithm" not in given.message.removesuffix(KEYS[exercise]["hint"])
        assert "upside down" not in given.message


def test_an_answer_of_no_kind_is_only_right_high_or_low(monkeypatch):
    key = {"ask": "it", "hint": "Think.", "value": 4.0, "tolerance": 0.1}
    monkeypatch.setattr(feedback, "_answer_key", lambda exercise: key)
    assert mm.check_answer("1.1", 4).correct
    assert mm.check_answer("1.1", 0.25).message == "That is too low. Think."


def test_an_unknown_exercise_is_refused():
    with pytest.raises(mm.InputError, match="no exercise"):
        mm.check_answer("3.99", 1)
