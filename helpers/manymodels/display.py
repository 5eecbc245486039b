"""How results show themselves, as text and in a notebook."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import pandas as pd


@dataclass(frozen=True, repr=False)
class Summary:
    """A title, tables of formatted values, notes, and any reasons for distrust."""

    title: str
    tables: Sequence[pd.DataFrame] = ()
    notes: Sequence[str] = ()
    problems: Sequence[str] = ()

    def __repr__(self) -> str:
        alerts = [f"UNRELIABLE: {problem}" for problem in self.problems]
        tables = [f"\n{table.to_string()}\n" for table in self.tables]
        return "\n".join([self.title, *alerts, *tables, *self.notes])

    def _repr_html_(self) -> str:
        alerts = "".join(
            f'<p style="color:#b3261e"><b>Unreliable:</b> {escape(problem)}</p>'
            for problem in self.problems
        )
        tables = "".join(table.to_html(border=0) for table in self.tables)
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        # The two ignore classes stop a dollar sign in a user's label from being read as maths.
        return (
            '<div class="manymodels-result tex2jax_ignore mathjax_ignore">'
            f"<p><b>{escape(self.title)}</b></p>{alerts}{tables}"
            f'<ul style="font-size:90%">{notes}</ul></div>'
        )


class Displayed(ABC):
    """A result whose text and HTML forms both come from one `Summary`."""

    @abstractmethod
    def _summary(self) -> Summary: ...

    def __repr__(self) -> str:
        return repr(self._summary())

    def _repr_html_(self) -> str:
        return self._summary()._repr_html_()


def format_odds(log_odds: float) -> str:
    """Write exp(log_odds) to three digits, even where it would overflow a float."""
    if not math.isfinite(log_odds):
        return f"{math.exp(log_odds):g}"
    if -7 < log_odds < 13.8:
        odds = math.exp(log_odds)
        return f"{odds:,.0f}" if odds >= 99.95 else f"{odds:#.3g}"
    exponent, fraction = divmod(log_odds / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.2e}".split("e")
    return f"{mantissa}e{int(exponent) + int(carry)}"


def format_verdict(log_bf: float, winner: str, loser: str) -> str:
    """State a Bayes factor as a number above 1 and the side that it favours."""
    return f"{format_odds(abs(log_bf))} {winner if log_bf >= 0 else loser}"


def format_probability(probability: float) -> str:
    """Write a probability to three decimals, without rounding it to certainty."""
    if 0 < probability < 0.0005:
        return "< 0.001"
    return "> 0.999" if 0.9995 <= probability <= 1 else f"{probability:.3f}"


def quote_all(labels: Sequence[object], most: int = 6) -> str:
    """List the first few labels for a message."""
    shown = ", ".join(repr(str(label)) for label in labels[:most])
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most} more"


def join_words(parts: Sequence[str]) -> str:
    """Write a list as in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def count_of(count: int, thing: str, plural: str | None = None) -> str:
    """Write "1 row" or "1,200 rows"."""
    return f"{count:,} {thing if count == 1 else plural or thing + 's'}"
