"""Feedback on a student's answer to an exercise."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import nbformat
import numpy as np
from nbformat import NotebookNode

from manymodels.classroom.copies import NOTEBOOKS
from manymodels.core.display import Displayed, Summary
from manymodels.core.errors import InputError

# An exercise may name the kind of number that it asks for. Without one, any number is possible.
KINDS = ("probability", "likelihood", "ratio", "correlation", "count")
# A sum of probabilities can pass 1 by this much.
ROUNDING = 1e-9


@dataclass(frozen=True, repr=False)
class Feedback(Displayed):
    """Whether an answer is right, and what to try if it is not."""

    correct: bool
    message: str

    def _summary(self) -> Summary:
        return Summary(self.message)


def check_answer(exercise: str, answer: Any) -> Feedback:
    """Say whether a number answers an exercise such as "3.2", and give a hint if it does not."""
    key = _answer_key(exercise)
    if answer is None:
        return Feedback(False, f"Not answered yet. Set answer to {key['ask']}.")
    value = _one_number(answer)
    if value is None:
        return Feedback(False, f"The answer should be one number: {key['ask']}.")
    if math.isnan(value):
        return Feedback(False, f"That is NaN, not a number, so a step went wrong. {key['hint']}")
    if math.isinf(value):
        return Feedback(False, f"That is infinite, so a step went wrong. {key['hint']}")

    objection = _why_impossible(value, key.get("kind"))
    if objection is None and abs(value - key["value"]) <= key["tolerance"]:
        return Feedback(True, "That is right.")
    if slip := _slip(value, key):
        return Feedback(False, slip)
    direction = "high" if value > key["value"] else "low"
    verdict = objection or f"That is too {direction}."
    return Feedback(False, f"{verdict} {key['hint']}")


def _one_number(answer: Any) -> float | None:
    try:
        given = np.asarray(answer)
        # Booleans, complex numbers and dates would convert, and none of them is an answer.
        return None if given.dtype.kind in "bcmM" else given.astype(float).item()
    except (TypeError, ValueError, OverflowError):
        return None


def _why_impossible(value: float, kind: str | None) -> str | None:
    if kind in ("probability", "likelihood") and not -ROUNDING <= value <= 1 + ROUNDING:
        return "A probability or a proportion lies between 0 and 1."
    if kind == "ratio" and value <= 0:
        return "This is one positive number divided by another, so it is above 0."
    if kind == "correlation" and abs(value) > 1 + ROUNDING:
        return "A correlation lies between −1 and 1."
    if kind == "count" and (value < 0 or not value.is_integer()):
        return "A count is a whole number, 0 or more."
    return None


def _slip(value: float, key: NotebookNode) -> str | None:
    """The common slip, if any, that turns the right answer into this one."""
    undone = {}
    if key.get("kind") in ("ratio", "likelihood"):
        with np.errstate(over="ignore", under="ignore"):
            undone["That is its logarithm."] = np.exp(value)
    if key.get("kind") == "ratio" and value > 0:
        undone["You have it upside down. Which way round was asked for?"] = 1 / value
    misses = {message: abs(reading - key["value"]) for message, reading in undone.items()}
    fitting = [message for message, miss in misses.items() if miss <= key["tolerance"]]
    return min(fitting, key=lambda message: misses[message], default=None)


@cache
def _answer_key(exercise: str) -> NotebookNode:
    for path in NOTEBOOKS.glob(f"{str(exercise).partition('.')[0]:0>2}-*.ipynb"):
        for cell in nbformat.read(path, as_version=4).cells:
            if cell.source.startswith(f"**Exercise {exercise} ") and "answer" in cell.metadata:
                return cell.metadata["answer"]
    raise InputError(f"There is no exercise {exercise!r} with a number for its answer.")
