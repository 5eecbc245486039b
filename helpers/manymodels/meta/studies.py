"""A table of studies: reading and checking it, and working out effect sizes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtri

from manymodels.columns import check_frame, find_column, has_column, listed
from manymodels.display import quote_all
from manymodels.errors import InputError
from manymodels.screening.missing import Missing
from manymodels.screening.names import is_named
from manymodels.screening.screen import Duplicates, Screen

type SampleDesign = Literal["one-sample", "two-sample"] | None

MOST_STUDIES = 10_000
ONE_STUDY = "One study cannot show heterogeneity, so anything about it here rests on the prior."


@dataclass(frozen=True)
class StudyColumns:
    """Where a table's estimates and their errors are, and what they mean. See `meta_analysis`."""

    effect: str
    se: str
    variance: str | Literal[False] | None
    ratios: bool | None
    study: str | None
    n: str | Sequence[str] | None
    design: SampleDesign


def read_studies(
    data: pd.DataFrame, columns: StudyColumns, missing: Missing, duplicates: Duplicates
) -> tuple[pd.DataFrame, list[str]]:
    """Complete rows of effect, se and any group sizes, labelled by study; and notes on them."""
    check_frame(data)
    error, counts = _choose_error(data, columns)
    names = [columns.effect, *listed(error), *counts]
    if len(set(names)) < len(names) or len(counts) > 2:
        raise InputError("effect, se and n (one or two columns) must all name different columns.")
    labels = _labels(data, columns.study)
    has_labels = columns.study is not None and has_column(data, columns.study)
    screen = Screen(
        data,
        names,
        identifiers=[columns.study] if has_labels else [],
        missing=missing,
        duplicates=duplicates,
    )
    screen.drop_gaps(screen.numbers[:2] if error else screen.numbers)
    if not 0 < len(screen.frame) <= MOST_STUDIES:
        raise InputError(
            f"There are {len(screen.frame):,} studies; 1 to {MOST_STUDIES:,} are allowed."
        )
    effect, *others = (
        screen.frame[name].set_axis(labels[screen.frame.index]) for name in screen.numbers
    )
    effect, notes = _on_an_additive_scale(effect, columns.ratios, screen.notes), screen.notes

    sizes = others[1:] if error else others
    design = columns.design or ("one-sample" if error and len(sizes) == 1 else None)
    if error:
        kind = "variance" if columns.variance else "standard error"
        _refuse(others[0] <= 0, f"The {kind} {error!r} must be above 0")
        se = others[0] ** 0.5 if columns.variance else others[0]
    else:
        se = _standard_error(effect, sizes, design)
        notes.append(f"Worked out the standard errors from {quote_all(counts)}, as for Cohen's d.")
    if error and sizes:
        implied = _standard_error(effect, sizes, design)
        rule = "n must fit se: one column for a one-sample study, or one for each of two groups"
        _refuse(np.abs(np.log(implied / se)) > np.log(1.6), rule)
    if design == "two-sample" and len(sizes) == 1:
        sizes = [sizes[0] / 2] * 2
    parts = {"effect": effect, "se": se} | {f"n{k}": size for k, size in enumerate(sizes, 1)}
    frame = pd.DataFrame({role: each.to_numpy() for role, each in parts.items()}, effect.index)
    if frame.index.has_duplicates:
        repeated = quote_all(frame.index[frame.index.duplicated()].unique().tolist(), 3)
        notes.append(f"Rows are treated as independent, though some share a label: {repeated}.")
    return frame, notes


def _choose_error(data: pd.DataFrame, columns: StudyColumns) -> tuple[str | None, list[str]]:
    """The column of standard errors or variances, if there is one, and those of sample sizes."""
    counts = listed(columns.n)
    if columns.variance:
        if columns.se != "se" or is_named("standard error", columns.variance):
            raise InputError(
                "Standard errors go in se=, and their squares in variance=. Give one of the two."
            )
        return columns.variance, counts
    if columns.variance is None and is_named("variance", columns.se):
        raise InputError(
            f"{columns.se!r} sounds like a variance, but se= is for standard errors. If it is a "
            f"variance, say variance={columns.se!r} in place of se=. If not, say variance=False."
        )
    if columns.se != "se" or has_column(data, "se"):
        return columns.se, counts
    # A standard error that is there under another name is better than one worked out from n.
    for name in data.columns:
        if is_named("variance", name) or is_named("standard error", name):
            argument = "variance" if is_named("variance", name) else "se"
            raise InputError(f"The data have no column 'se'. Did you mean {argument}={name!r}?")
    if is_named("correlation", columns.effect):
        raise InputError(
            f"{columns.effect!r} sounds like a correlation. Give Fisher's z, np.arctanh(r), as the "
            "effect, with 1 / np.sqrt(n - 3) in a column of standard errors."
        )
    if counts or has_column(data, "n"):
        return None, counts or ["n"]
    return columns.se, counts


def _on_an_additive_scale(effect: pd.Series, ratios: bool | None, notes: list[str]) -> pd.Series:
    if ratios is None and is_named("ratio", effect.name) and (effect > 0).all():
        raise InputError(
            f"{effect.name!r} sounds like a ratio, for which no effect is 1 and not 0. If it is "
            "one, and the errors are those of its log, say ratios=True. If it is a log already, "
            "say ratios=False."
        )
    if not ratios:
        return effect
    _refuse(effect <= 0, "A ratio must be above 0")
    notes.append(f"Took the natural log of {effect.name!r}.")
    return effect.transform(np.log)


def effect_sizes(
    data: pd.DataFrame,
    *,
    means: Sequence[str] | None = None,
    sds: Sequence[str] | None = None,
    n: str | Sequence[str] | None = None,
    effect: str | None = None,
    interval: Sequence[str] | None = None,
    design: SampleDesign = None,
    study: str | None = "study",
    missing: Missing = None,
) -> pd.DataFrame:
    """A copy of a table of studies with the columns `d` and `se`, ready for `meta_analysis`.

    Name the columns for one of three routes: `means`, `sds` and `n`; `effect` and `n`; or
    `effect` and `interval`.

    Args:
        data: A row a study.
        means: Of two independent groups. d is the first minus the second, over the pooled SD.
        sds: Of the same groups.
        n: The size of each group; or one column, with `design`.
        effect: An effect size that is already known.
        interval: The ends of its 95% confidence interval.
        design: What a single `n` counts: the people (or pairs) of a "one-sample" study, or
            everyone in a "two-sample" study with equal groups.
        study: The column that names the study in messages.
        missing: Codes for no value, such as [999]; or [] if there are none. See `screen`.

    Example:
        >>> table = pd.DataFrame({"d": [0.4], "n": [25]})
        >>> round(effect_sizes(table, effect="d", n="n", design="one-sample")["se"].item(), 3)
        0.208
    """
    labels = _labels(data, study)

    used = dict.fromkeys(
        name for each in (means, sds, effect, interval, n) for name in listed(each)
    )
    screen = Screen(data, list(used), missing=missing, duplicates="keep")

    def read(names: str | Sequence[str] | None) -> list[pd.Series]:
        return [find_column(screen.frame, name).set_axis(labels) for name in listed(names)]

    match read(means), read(sds), read(effect), read(interval), read(n):
        case [first, second], [sd1, sd2], [], [], [n1, n2]:
            _refuse((sd1 <= 0) | (sd2 <= 0), "A standard deviation must be above 0")
            d = (first - second) / (((n1 - 1) * sd1**2 + (n2 - 1) * sd2**2) / (n1 + n2 - 2)) ** 0.5
            se = _standard_error(d, [n1, n2], design)
        case [], [], [d], [], sizes if len(sizes) in (1, 2):
            se = _standard_error(d, sizes, design)
        case [], [], [d], [lower, upper], []:
            _refuse((d <= lower) | (d >= upper), "An estimate must lie inside its interval")
            is_lopsided = (d - (lower + upper) / 2).abs() > 0.08 * (upper - lower) + 0.01
            _refuse(is_lopsided, "An interval must be symmetric (take logs of odds or risk ratios)")
            se = (upper - lower) / (2 * ndtri(0.975))
        case _:
            raise InputError(
                "Name two columns each for means, sds and n; or effect and n; or effect and the "
                "two ends of its interval."
            )
    result = data.copy()
    for name, column in screen.frame.items():
        if column.hasnans:
            result[name] = column.array
    result["d"], result["se"] = d.to_numpy(), se.to_numpy()
    result.attrs["dropped"] = screen.notes
    return result


def _standard_error(d: pd.Series, sizes: list[pd.Series], design: str | None) -> pd.Series:
    for size in sizes:
        _check_sizes(size)
    if design not in (["one-sample", "two-sample"] if len(sizes) == 1 else [None, "two-sample"]):
        raise InputError(
            'With one column of n, say design="one-sample" (also for pairs) or '
            'design="two-sample": the standard error differs twofold. Two columns of n mean two '
            "samples."
        )
    if design == "two-sample" and len(sizes) == 1:
        sizes = [sizes[0] / 2] * 2
    return (d**2 / (2 * sum(sizes)) + sum(1 / size for size in sizes)) ** 0.5


def _labels(data: pd.DataFrame, study: str | None) -> pd.Index:
    numbered = pd.Series([f"Study {row + 1}" for row in range(len(data))])
    if study is None or (study == "study" and not has_column(data, study)):
        return pd.Index(numbered, name="study")
    return pd.Index(find_column(data, study).astype(object).fillna(numbered), name="study")


def _check_sizes(size: pd.Series) -> None:
    _refuse((size < 2) | (np.fmod(size, 1) > 0), f"{size.name!r} must be a whole number, 2 or more")


def _refuse(faulty: Any, rule: str) -> None:
    if faulty.any():
        raise InputError(f"{rule}. It is not so for {quote_all(faulty.index[faulty].tolist())}.")
