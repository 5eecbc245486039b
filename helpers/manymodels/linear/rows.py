"""The rows that a formula's models see, and which of its predictors are factors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from manymodels.core.errors import InputError
from manymodels.core.words import quote_all
from manymodels.linear.formulas import ParsedFormula
from manymodels.tables.columns import (
    as_numbers,
    check_spelling,
    codes_to_labels,
    fold,
    labels_to_codes,
    listed,
    offer_as_missing,
    sorted_values,
    suggest,
)
from manymodels.tables.levels import order_levels
from manymodels.tables.screening import categories
from manymodels.tables.screening.screen import Between, Participant, Screen

type Levels = Mapping[str, Sequence[object]] | None


@dataclass(frozen=True, eq=False)
class Rows:
    """Complete rows for a formula, each factor's levels in order, and who each row is from."""

    frame: pd.DataFrame
    levels: dict[str, list[object]]
    people: pd.Series | None
    notes: list[str]


def read_rows(
    formula: ParsedFormula,
    data: pd.DataFrame,
    is_anova: bool,
    factors: str | Iterable[str] = (),
    covariates: str | Iterable[str] = (),
    participant: Participant = None,
    levels: Levels = None,
    between: Between = None,
    continuous: bool = False,
    **screening: Any,
) -> Rows:
    """Screen the data for a formula. The arguments are those of `anova`.

    An ANOVA expects its numbered columns to be conditions, and can model people. A regression
    expects them to be ratings or counts, and needs a row a person.
    """
    if not isinstance(levels, Mapping | None):
        raise InputError(
            "Name the factor whose order you give, as in levels={'dose': ['low', 'high']}."
        )
    orders = {_find_predictor(x, formula, "factor"): order for x, order in (levels or {}).items()}
    declared = dict.fromkeys(orders, "factor")
    for kind, given in [("factor", factors), ("covariate", covariates)]:
        for name in (_find_predictor(x, formula, kind) for x in listed(given)):
            if declared.setdefault(name, kind) != kind:
                raise InputError(f"{name!r} cannot be both a factor and a covariate.")
    names = [formula.outcome, *formula.predictors]
    plain = [name for name in names if name not in formula.calculations]
    numbers = [name for name in plain if name == formula.outcome]
    numbers += [source for each in formula.calculations.values() for source in each]
    numbers = list(dict.fromkeys(numbers))
    others = [name for name in plain if name not in numbers]
    screen = Screen(data, numbers, others, listed(participant or None), **screening)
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
    chosen = {}
    for name in formula.predictors:
        labels = screen.value_labels.get(name, {})
        is_numeric = frame[name].dtype.kind in "iufmM" and not labels
        if declared.get(name, "covariate" if is_numeric else "factor") == "covariate":
            frame[name] = as_numbers(labels_to_codes(frame[name], labels))
            continue
        frame[name] = codes_to_labels(frame[name], labels)
        _check_factor(frame[name], name in declared or bool(labels))
        present = set(frame[name])
        by_code = [label for _, label in sorted(labels.items()) if label in present]
        chosen[name] = order_levels(frame[name], orders.get(name, by_code or None))
    index = data.index[frame.index]
    people = None if people is None else people.set_axis(index)
    return Rows(frame.set_axis(index), chosen, people, screen.notes)


def _find_predictor(name: str, formula: ParsedFormula, kind: str) -> str:
    names = formula.predictors
    matches = [name] if name in names else [each for each in names if fold(each) == fold(name)]
    if not matches:
        raise InputError(f"The {kind} {name!r} is not a predictor. {suggest(name, names)}")
    return matches[0]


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

    def is_unclear(column: pd.Series) -> bool:
        if column.name in value_labels:
            return column.nunique() > 2
        if column.dtype.kind not in "iuf":
            return False
        if is_anova and categories.could_be_codes(column):
            return True
        return categories.is_likely_codes(column, frame.iloc[:, 0])

    if unclear := [frame[name] for name in names if is_unclear(frame[name])]:
        raise categories.ask_about_predictors(unclear)


def _check_factor(column: pd.Series, is_declared: bool) -> None:
    """Catch numbers that a stray word turned into text, and one level typed in two ways."""
    levels = pd.Series(sorted_values(column))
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
                f"Column {column.name!r} mixes numbers with {quote_all(words, 3)}."
                f"{offer_as_missing(words)} Or, {if_categories}"
            )
        raise InputError(
            f"Column {column.name!r} has numbers stored as text. If they are amounts, say "
            f"covariates=[{column.name!r}]; {if_categories}"
        )
    check_spelling(column, f"Mend the data or, {if_categories}")
