"""From the text of `-p NAME VALUE` to the values that a template's annotations ask for."""

import ast
import json
import math
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import click
import papermill
import yaml
from nbformat import NotebookNode

from manymodels.classroom.copies import NOTEBOOKS, has_tag
from manymodels.tables.columns import suggest

DECLARATION = re.compile(r"^(?P<name>\w+): (?P<type>[^=]+) = .*?  # (?P<help>.*)$", re.MULTILINE)
# An argument in a message, and any value suggested for it.
ADVICE = re.compile(r"""\b(\w+)=(\{.*?\}|\[.*?\]|'.*?'|".*?"|\w*)""")


def template_path(template: str) -> Path:
    """Where a template is."""
    return NOTEBOOKS / "your-data" / f"{template}.ipynb"


def describe_parameters(template: str) -> str:
    """A line for each parameter: its name, default and meaning."""
    lines = []
    for name, about in declared_parameters(template).items():
        default = "" if about["default"] in ("None", "[]") else f" [default: {about['default']}]"
        lines.append(f"{name:<16} {about['help']}{default}")
    return "\n".join(lines)


def read_parameters(template: str, given: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Check each name, and convert each value. A list or mapping given twice grows."""
    declared, values = declared_parameters(template), dict[str, Any]()
    for typed, text in given:
        if (name := typed.replace("-", "_")) not in declared:
            raise click.ClickException(
                f"The {template} template has no parameter {typed!r}. {suggest(name, declared)}"
            )
        convert, expected = _READERS[declared[name]["inferred_type_name"]]
        try:
            value = convert(text)
        except (ValueError, TypeError, yaml.YAMLError, click.BadParameter):
            raise click.ClickException(f"{name} must be {expected}; got {text!r}.") from None
        match values.get(name), value:
            case None, _:
                values[name] = value
            case list(earlier), list():
                values[name] = earlier + value
            case dict(earlier), dict():
                values[name] = earlier | value
            case _:
                raise click.ClickException(f"The parameter {name!r} is given twice.")
    return values


def set_parameters(notebook: NotebookNode, values: Mapping[str, Any]) -> None:
    """Write values into the parameters cell itself, so that it is the one place to change them."""

    def with_value(line: re.Match[str]) -> str:
        if line["name"] not in values:
            return line[0]
        return f"{line['name']}: {line['type']} = {values[line['name']]!r}  # {line['help']}"

    cell = next(cell for cell in notebook.cells if has_tag(cell, "parameters"))
    cell.source = DECLARATION.sub(with_value, cell.source)


def for_a_terminal(message: str, template: str) -> str:
    """The package's advice names Python arguments, so say how those are set here."""
    declared = declared_parameters(template)
    hints = [
        f"-p {name} {_as_typed(value)}"
        for name, value in ADVICE.findall(message)
        if name in declared
    ]
    return f"{message} (Here, that is {' or '.join(dict.fromkeys(hints))}.)" if hints else message


def declared_parameters(template: str) -> dict[str, dict[str, str]]:
    """What papermill finds in the parameters cell, apart from the data."""
    declared = papermill.inspect_notebook(template_path(template))
    return {name: about for name, about in declared.items() if name != "data"}


def _as_typed(python: str) -> str:
    try:
        value = ast.literal_eval(python)
    except (SyntaxError, ValueError):
        return "VALUE"
    if isinstance(value, list) and value and not any("," in str(each) for each in value):
        value = ",".join(map(str, value))
    if isinstance(value, list | dict | bool):
        value = json.dumps(value, ensure_ascii=False)
    return shlex.quote(str(value))


def _name_or_false(text: str) -> str | bool:
    """Some columns, such as `participant`, can be declared not to exist."""
    return False if text.lower() == "false" else text


def _codes(text: str) -> list[object] | dict[str, object]:
    if text.startswith("{"):
        return dict(yaml.safe_load(text))
    return [int(code) if re.fullmatch(r"-?\d+", code) else code for code in _list(text)]


def _finite(text: str) -> float:
    # Infinity would be written into the notebook as a name that Python does not know.
    number = float(text)
    if math.isnan(number):
        raise ValueError(text)
    return max(-sys.float_info.max, min(number, sys.float_info.max))


def _number_or_text(text: str) -> float | str:
    try:
        return _finite(text)
    except ValueError:
        return text


def _list(text: str) -> list[str]:
    if text.startswith(("[", "(")) and text.endswith(("]", ")")):
        return yaml.load(f"[{text[1:-1]}]", yaml.BaseLoader)
    return [part.strip() for part in text.split(",") if part.strip()]


def _mapping(text: str) -> dict[str, str]:
    if text.startswith("{"):
        return dict(yaml.load(text, yaml.BaseLoader))
    return dict(part.replace(":", "=").rsplit("=", 1) for part in _list(text))


def _levels(text: str) -> list[str] | dict[str, list[str]]:
    """Factors with their levels, as in "time:pre,post;dose:low,high", or just their names."""
    if text.startswith("{"):
        return dict(yaml.load(text, yaml.BaseLoader))
    if not re.search("[:=]", text):
        return _list(text)
    pairs = [re.split("[:=]", part, maxsplit=1) for part in text.split(";")]
    return {name.strip(): _list(levels) for name, levels in pairs}


_READERS: dict[str, tuple[Callable[[str], Any], str]] = {
    "str": (_name_or_false, "text"),
    "list": (_codes, "codes such as 999,-99, or [] for none"),
    "int": (int, "a whole number"),
    "float": (_finite, "a number"),
    "object": (_number_or_text, "a number or a name"),
    "bool": (click.BOOL, "true or false"),
    "list[str]": (_list, "a list such as a,b"),
    "list[float]": (lambda text: [_finite(each) for each in _list(text)], "numbers such as 0.5,1"),
    "dict[str, list]": (_levels, "factors and levels, such as time:pre,post;dose:low,high"),
    "dict": (_mapping, "a mapping such as j:yes,f:no"),
}
