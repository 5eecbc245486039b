"""The rows that a formula's models see, and which of its predictors are factors."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from manymodels.columns import (
    as_numbers,
    check_spelling,
    codes_to_labels,
    fold,
    labels_to_codes,
    listed,
    suggest,
)
from manymodels.display import quote_all
from manymodels.errors import InputError
from manymodels.linear.formulas import ParsedFormula
from manymodels.screening import categories
from manymodels.screening.missing import Missing
from manymodels.screening.screen import Between, Duplicates, Participant, Screen


@dataclass(frozen=True, eq=False)
class Rows:
    """Complete rows with a column for each name in a formula, and who each row is from."""

    frame: pd.DataFrame
    factors: list[str]
    people: pd.Series | None
    notes: list[str]


def read_rows(
    formula: ParsedFormula,
    data: pd.DataFrame,
    *,
    is_anova: bool,
    factors: str | Iterable[str],
    covariates: str | Iterable[str],
    participant: Participant,
    between: Between,
    missing: Missing,
    duplicates: Duplicates,
    continuous: bool,
) -> Rows:
    """Screen the data for a formula. The arguments are those of `anova`.

    An ANOVA expects its numbered columns to be conditions, and can model people. A regression
    expects them to be ratings or counts, and needs a row a person.
    """
    declared = _declarations(formula.predictors, factors, covariates)
    names = [formula.outcome, *formula.predictors]
    plain = [name for name in names if name not in formula.calculations]
    numbers = [name for name in plain if name == formula.outcome]
    numbers += [source for each in formula.calculations.values() for source in each]
    numbers = list(dict.fromkeys(numbers))
    screen = Screen(
        data,
        numbers,
        [name for name in plain if name not in numbers],
        listed(participant or None),
        missing=missing,
        duplicates=duplicates,
    )
    columns = {name: formula.column(name, screen.frame) for name in names}
    for name, column in columns.items():
        screen.frame[name] = column.array
    screen.drop_gaps([*names, *screen.identifiers])
    screen.numbers = [formula.outcome]
    people = screen.people(participant, formula.predictors, between)
    if people is not None and not is_anova:
        _check_constant_within(screen.frame[formula.predictors], people)
        screen.average_people(people)
        people = None

    frame = screen.frame[names].copy()
    if len(frame) < 3:
        raise InputError(f"There are {len(frame)} complete rows; at least 3 are needed.")
    if not continuous:
        categories.check_outcome(frame[formula.outcome].to_numpy(), formula.outcome)
    undeclared = [name for name in formula.predictors if name in plain and name not in declared]
    _check_kinds_are_clear(frame, undeclared, screen.value_labels, is_anova)
    chosen = []
    for name in formula.predictors:
        labels = screen.value_labels.get(name, {})
        is_numeric = frame[name].dtype.kind in "iufmM" and not labels
        if declared.get(name, "covariate" if is_numeric else "factor") == "covariate":
            frame[name] = as_numbers(labels_to_codes(frame[name], labels))
            continue
        frame[name] = codes_to_labels(frame[name], labels)
        _check_factor(frame[name], name in declared or bool(labels))
        chosen.append(name)
    index = data.index[frame.index]
    people = None if people is None else people.set_axis(index)
    return Rows(frame.set_axis(index), chosen, people, screen.notes)


def _declarations(
    names: list[str], factors: str | Iterable[str], covariates: str | Iterable[str]
) -> dict[str, str]:
    declared: dict[str, str] = {}
    for kind, given in [("factor", factors), ("covariate", covariates)]:
        for each in listed(given):
            matches = [each] if each in names else [n for n in names if fold(n) == fold(each)]
            if not matches:
                raise InputError(f"The {kind} {each!r} is not a predictor. {suggest(each, names)}")
            if declared.setdefault(matches[0], kind) != kind:
                raise InputError(f"{each!r} cannot be both a factor and a covariate.")
    return declared


def _check_constant_within(predictors: pd.DataFrame, people: pd.Series) -> None:
    varies = predictors.groupby(people).nunique().max() > 1
    if varies.any():
        raise InputError(
            f"A regression takes one row a person, but {quote_all(varies.index[varies].tolist())} "
            "can vary within people. Use anova, which takes covariates and participant= too."
        )


def _check_kinds_are_clear(
    frame: pd.DataFrame, names: list[str], value_labels: Mapping[str, object], is_anova: bool
) -> None:
    """Ask about every predictor that could be a factor or a covariate. The outcome comes first."""
    unclear = []
    for name in names:
        column = frame[name]
        if name in value_labels:
            is_unclear = column.nunique() > 2
        elif column.dtype.kind not in "iuf":
            is_unclear = False
        else:
            is_unclear = is_anova and categories.could_be_codes(column)
            is_unclear = is_unclear or categories.is_likely_codes(column, frame.iloc[:, 0])
        if is_unclear:
            unclear.append(column)
    if unclear:
        raise categories.ask_about_predictors(unclear)


def _check_factor(column: pd.Series, is_declared: bool) -> None:
    """Catch numbers that a stray word turned into text, and one level typed in two ways."""
    levels = pd.Series(pd.factorize(column, sort=True)[1].tolist())
    if len(levels) < 2:
        raise InputError(f"Column {column.name!r} is constant, so it can tell us nothing.")
    if is_declared:
        return
    if_categories = f"if these are categories, say factors=[{column.name!r}]."
    is_number = pd.to_numeric(levels, errors="coerce").notna()
    is_stray = is_number.sum() > 6 or (is_number.sum() > 2 and not is_number.all())
    if is_stray and not isinstance(column.dtype, pd.CategoricalDtype):
        if words := levels[~is_number].tolist():
            raise InputError(
                f"Column {column.name!r} mixes numbers with {quote_all(words, 3)}. If that stands "
                f"for no value, say missing={words[:3]}; {if_categories}"
            )
        raise InputError(
            f"Column {column.name!r} has numbers stored as text. If they are amounts, say "
            f"covariates=[{column.name!r}]; {if_categories}"
        )
    check_spelling(column, f"Mend the data or, {if_categories}")
