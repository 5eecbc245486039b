"""How things show themselves, as text and in a notebook."""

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


class Text(str):
    """Paragraphs, which a notebook shows without quotation marks."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        body = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in self.split("\n\n"))
        return f'<blockquote class="tex2jax_ignore mathjax_ignore">{body}</blockquote>'
