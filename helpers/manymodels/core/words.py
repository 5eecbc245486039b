"""Numbers and lists as they are written for a reader."""

import math
from collections.abc import Sequence

import pandas as pd

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def format_odds(log_odds: float) -> str:
    """Write exp(log_odds) to three digits, even where it would overflow a float."""
    if math.isnan(log_odds):
        return "–"
    if math.isinf(log_odds):
        return "∞" if log_odds > 0 else "0"
    if -7 < log_odds < 13.8:
        odds = math.exp(log_odds)
        return f"{odds:,.0f}" if odds >= 99.95 else f"{odds:#.3g}"
    exponent, fraction = divmod(log_odds / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.2e}".split("e")
    return f"{mantissa} × 10{str(int(exponent) + int(carry)).translate(SUPERSCRIPTS)}"


def format_verdict(log_bf: float, winner: str = "for", loser: str = "against") -> str:
    """State a Bayes factor as a number above 1 and the side that it favours."""
    if math.isnan(log_bf):
        return "–"
    return f"{format_odds(abs(log_bf))} {winner if log_bf >= 0 else loser}"


def describe_evidence(log_bf: float) -> str:
    """The usual words for a Bayes factor, such as "moderate evidence against"."""
    if abs(log_bf) < math.log(3):
        strength = "weak"
    else:
        strength = "moderate" if abs(log_bf) < math.log(10) else "strong"
    return f"{strength} evidence {'for' if log_bf >= 0 else 'against'}"


def format_probability(probability: float) -> str:
    """Write a probability to three decimals, without rounding it to certainty."""
    if 0 < probability < 0.0005:
        return "< 0.001"
    return "> 0.999" if probability >= 0.9995 else f"{probability:.3f}"


def format_number(value: float, spread: float = 1.0) -> str:
    """Write a number with enough decimals to show two or three digits of its spread.

    With an extreme spread, or none, the number has three digits of its own.
    """
    if math.isnan(value):
        return "–"
    if not 1e-5 < spread < 1e9:
        size = format_odds(math.log(abs(value))) if value else "0"
        return f"−{size}" if value < 0 else size
    magnitude = math.floor(math.log10(spread))
    decimals = max(1 - magnitude, 2) if spread < 10 else max(2 - magnitude, 0)
    return f"{value:z,.{decimals}f}".replace("-", "−")


def format_estimate(row: pd.Series, label: str = ", 95% CrI ", centre: str = "median") -> str:
    """Write a row of `estimates` as one value and its credible interval."""
    width = row["upper"] - row["lower"] or 1
    value, lower, upper = (format_number(row[name], width) for name in (centre, "lower", "upper"))
    return f"{value}{label}[{lower}, {upper}]"


def format_label(label: object) -> str:
    """A label as text, in which 3.0 is just 3."""
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def name_level(factor: object, level: object) -> str:
    """A level for a sentence. One such as 3 or "yes" means little without its factor."""
    text = format_label(level)
    is_bare = not text[:1].isalpha() or text.lower() in ("yes", "no", "true", "false")
    return f"{factor} {text}" if is_bare else text


def quote_all(labels: Sequence[object], most: int = 6) -> str:
    """List the first few labels for a message."""
    shown = ", ".join(repr(format_label(label)) for label in labels[:most])
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most} more"


def join_words(parts: Sequence[object], link: str = "and") -> str:
    """Write a list as in a sentence: "a, b and c"."""
    words = [str(part) for part in parts]
    return f"{', '.join(words[:-1])} {link} {words[-1]}" if len(words) > 1 else "".join(words)


def count_of(count: int, thing: str, plural: str | None = None) -> str:
    """Write "1 row" or "1,200 rows"."""
    return f"{count:,} {thing if count == 1 else plural or thing + 's'}"
