"""The tables and figures of a report, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from manymodels.core.words import format_estimate, format_odds, format_probability, format_verdict

type Exhibit = Table | Figure


@dataclass(frozen=True, eq=False)
class Table:
    """Cells of text, with a title above and a note below. The index is the first column."""

    title: str
    cells: pd.DataFrame
    note: str = ""


@dataclass(frozen=True, eq=False)
class Figure:
    """A figure that the function named `plot`, in `manymodels.plots`, draws from the result."""

    plot: str
    title: str
    note: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)


def tabulate_models(table: pd.DataFrame, reference: str, title: str = "The models") -> Table:
    """Rows of a model set's `table`, with Bayes factors on their natural scale."""
    cells = _weighed(table, f"BF against {reference}", table["log_bf"].map(format_odds))
    note = (
        f"A Bayes factor (BF) above 1 favours the model over {reference}. The error is its "
        "numerical standard error."
    )
    return Table(title, cells.rename_axis("Model"), note)


def tabulate_inclusion(table: pd.DataFrame, title: str = "The evidence for each term") -> Table:
    """An inclusion table, with Bayes factors on their natural scale."""
    cells = _weighed(table, "Inclusion BF", table["log_bf"].map(format_verdict))
    note = (
        "The inclusion Bayes factor (BF) is the factor by which the data changed the odds that a "
        "term is needed."
    )
    return Table(title, cells.rename_axis("Term"), note)


def tabulate_estimates(title: str, columns: Mapping[str, pd.DataFrame], note: str = "") -> Table:
    """Some tables of estimates, side by side."""
    cells = {
        heading: pd.Series([format_estimate(row, " ") for _, row in table.iterrows()], table.index)
        for heading, table in columns.items()
    }
    note = f"Posterior medians, with 95% credible intervals. {note}".strip()
    return Table(title, pd.DataFrame(cells).fillna("–").rename_axis("Effect"), note)


def _weighed(table: pd.DataFrame, heading: str, bayes_factors: pd.Series) -> pd.DataFrame:
    columns = {
        "Prior": table["prior"].map(format_probability),
        "Posterior": table["posterior"].map(format_probability),
        heading: bayes_factors,
        "Error": table["error"].map("{:.1%}".format),
    }
    return pd.DataFrame(columns).replace("nan%", "–")
