"""From a formula and a data frame to named columns and terms. Formulaic does the parsing."""

import re
from itertools import combinations
from math import comb, prod
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.algos.tokenize import tokenize

from manymodels.core.errors import InputError
from manymodels.tables.columns import (
    as_numbers,
    check_frame,
    find_column,
    find_name,
    fold,
    has_column,
)

type Term = tuple[str, ...]

MOST_COLUMNS = 300
FUNCTIONS = ["I", "log", "log10", "log1p", "exp", "sqrt", "abs"]
NAME = re.compile(r"`([^`]+)`|(?<![\w.])([^\W\d][\w.]*)(\s*\()?")
TOO_LARGE = (
    f"The formula has too many terms. The limits are {MOST_COLUMNS} columns and, for an ANOVA, "
    "10,000 models. Use fewer predictors, or fewer interactions."
)
ADVICE = (
    'Write it as in "y ~ x + a * b". Put backticks round a name with spaces or symbols, and I() '
    "round arithmetic, as in I(post - pre) or I(x**2). Repeated measures take participant=."
)


class ParsedFormula:
    """An outcome and its terms, lowest order first. A term is the names that it multiplies.

    In a text such as "log(y) ~ x + a * b", a dot stands for every other column but `participant`.
    """

    def __init__(self, text: str, data: pd.DataFrame, participant: object = None) -> None:
        check_frame(data)
        reserved = [find_name(data, participant)] if participant else []
        self.calculations: dict[str, list[str]] = {}  # The columns behind a name such as log(x).
        try:
            self.outcome, self.terms = self._parse(text, data, reserved)
        except (FormulaicError, SyntaxError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"Cannot read the formula {text!r}. {cause} {ADVICE}") from None
        if len(self.terms) > MOST_COLUMNS:
            raise InputError(TOO_LARGE)
        self.predictors = list(dict.fromkeys(name for term in self.terms for name in term))
        _check_marginality(self.terms)

    def column(self, name: str, data: pd.DataFrame) -> pd.Series:
        """The values of a name in the formula: a column, or a calculation such as log(x)."""
        if name not in self.calculations:
            return find_column(data, name)
        expression, inputs = _prepare(name, data)
        complete = inputs.dropna()
        try:
            with np.errstate(all="ignore"):
                values = pd.Series(complete.eval(expression), complete.index, float, name)
        except (SyntaxError, TypeError, ValueError, NotImplementedError) as error:
            raise InputError(f"Cannot compute {name}: {error}") from None
        if not (finite := np.isfinite(values)).all():
            raise InputError(f"{name} is not a finite number in data row {finite.idxmin() + 1}.")
        return values.reindex(range(len(data)))

    def _parse(self, text: str, data: pd.DataFrame, reserved: list[Any]) -> tuple[str, list[Term]]:
        # Every name gets a plain alias, so that no spelling of a column can confuse the parser.
        aliases: dict[str, str] = {}
        words, used = [], list(reserved)
        tokens: list[Any] = list(tokenize(text))
        for at, token in enumerate(tokens):
            word, kind = token.token, token.kind.value
            if kind == "python":
                self.calculations[word] = _sources(word, data)
                if at == 0:
                    used += self.calculations[word]
            elif kind == "name" and word != ".":
                word = _column_name(word, text, data)
            is_name = kind in ("python", "name") and word != "."
            words.append(aliases.setdefault(word, f"v{len(aliases)}") if is_name else word)
        plain = " ".join(words)
        if not re.match(r"v0 ~ [^~]+$", plain):
            raise SyntaxError("It needs one outcome, a ~, and its terms.")
        if re.search(r"v\d+ (\^|\*\*)", plain):
            raise SyntaxError("A power of one variable needs I().")
        removed = re.findall(r"- (v\d+)", plain)
        if "." not in words and any(words.count(each) == 1 for each in removed):
            raise SyntaxError("It takes away a term that was never added.")
        others = [str(name) for name in data.columns if name not in used]
        available = [aliases.setdefault(name, f"v{len(aliases)}") for name in others]
        # Expanding a formula is slow, so one that is far too large is turned away first.
        tree = DefaultFormulaParser(include_intercept=False).get_ast(plain.replace(".", "dot"))
        if _most_terms(tree, len(available)) > 3 * MOST_COLUMNS:
            raise InputError(TOO_LARGE)
        parsed: Any = Formula.from_spec(
            plain, context={"__formulaic_variables_available__": available}
        )
        if not isinstance(parsed.rhs, SimpleFormula) or "1" not in map(str, parsed.rhs):
            raise SyntaxError("Every model has one intercept, and no | or 0 +.")
        names = {alias: name for name, alias in aliases.items()}
        terms = [[each.expr for each in term.factors] for term in parsed.rhs if str(term) != "1"]
        if any(each not in names for term in terms for each in term):
            raise SyntaxError("A column named by a number needs backticks.")
        return names["v0"], [tuple(names[alias] for alias in term) for term in terms]


def _column_name(word: str, formula: str, data: pd.DataFrame) -> str:
    """The column that a word of a formula names. The word may be only part of a name."""
    if not has_column(data, word):
        for name in map(str, data.columns):
            is_typed = fold(name) in fold(formula) and f"`{fold(name)}`" not in fold(formula)
            if is_typed and fold(word) in fold(name) and not name.isidentifier():
                raise InputError(
                    f"A name with spaces or symbols needs backticks in a formula: `{name}`. In a "
                    "terminal, put the whole formula in single quotes."
                )
    return str(find_name(data, word))


def _most_terms(node: Any, columns: int) -> int:
    """An upper bound on the terms that part of a formula makes, if the dot is so many columns."""
    if not hasattr(node, "operator"):
        return columns if node.token == "dot" else 1
    sizes = [_most_terms(part, columns) for part in node.args]
    match node.operator.symbol:
        case "*":
            return prod(size + 1 for size in sizes) - 1
        case ":":
            return prod(sizes)
        case "^" | "**" if str(node.args[1]).isdigit():
            highest = min(int(str(node.args[1])), sizes[0], 20)
            return sum(comb(sizes[0], order) for order in range(1, highest + 1))
        case "-":
            return sizes[0]
    return sum(sizes)


def _sources(calculation: str, data: pd.DataFrame) -> list[str]:
    names = [match[1] or match[2] for match in NAME.finditer(calculation) if not match[3]]
    return [_column_name(name, calculation, data) for name in names]


def _prepare(calculation: str, data: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """A calculation as pandas can evaluate it, and the columns that it needs."""
    columns: dict[str, pd.Series] = {}

    def replace(match: re.Match[str]) -> str:
        if not match[3]:
            alias = f"v{len(columns)}"
            columns[alias] = as_numbers(find_column(data, match[1] or match[2]))
            return alias
        if (function := match[2].removeprefix("np.")) not in FUNCTIONS:
            raise InputError(
                f"A formula cannot use {function}(); it can use {', '.join(FUNCTIONS)}. Covariates "
                "are standardised anyway, and categories are named in factors=."
            )
        return "(" if function == "I" else f"{function}("

    expression = NAME.sub(replace, calculation).replace("^", "**")
    return expression, pd.DataFrame(columns)


def _check_marginality(terms: list[Term]) -> None:
    present = set(map(frozenset, terms))
    for term in terms:
        for part in combinations(term, len(term) - 1):
            if part and frozenset(part) not in present:
                raise InputError(
                    f"The interaction {':'.join(term)} needs {':'.join(part)} in the formula too. "
                    f"Write {' * '.join(term)}."
                )
