"""The tables and figures of a report, as data. Their names look up their captions."""

from typing import Any

import pandas as pd

from manymodels.core.inclusion import is_bound
from manymodels.core.words import (
    format_estimate,
    format_number,
    format_odds,
    format_probability,
    format_verdict,
)

type Exhibit = Table | Figure

MOST_ROWS = 40  # A figure with more would not fit on a page.


class Table:
    """Cells of text, whose index is the first column, and the fields of their caption."""

    def __init__(self, name: str, cells: pd.DataFrame, **fields: object) -> None:
        self.name, self.cells, self.fields = name, cells, fields


class Figure:
    """What the function of this name, in `manymodels.plots`, draws with these options."""

    def __init__(self, name: str, **options: Any) -> None:
        self.name, self.options = name, options


def tabulate_models(table: pd.DataFrame, reference: str) -> Table:
    """Rows of a model set's `table`, with Bayes factors on their natural scale."""
    cells = _weighed(table, f"BF against {reference}", table["log_bf"].map(format_odds))
    return Table("models", cells.rename_axis("Model"), reference=reference)


def tabulate_inclusion(table: pd.DataFrame, name: str = "inclusion") -> Table:
    """An inclusion table, with Bayes factors on their natural scale."""
    verdicts = table["log_bf"].map(format_verdict).astype(str).replace("–", "not tested")
    verdicts = verdicts.mask(is_bound(table["posterior"]), "≥ " + verdicts)
    cells = _weighed(table, "Inclusion BF", verdicts)
    return Table(name, cells.rename_axis(str(table.index.name).capitalize()))


def with_intervals(estimates: pd.DataFrame, centre: str = "median") -> pd.Series:
    """Each row of a table of estimates as text, such as "0.42 [0.10, 0.75]"."""
    cells = [format_estimate(row, " ", centre) for _, row in estimates.iterrows()]
    return pd.Series(cells, estimates.index)


def _weighed(table: pd.DataFrame, heading: str, bayes_factors: pd.Series) -> pd.DataFrame:
    errors = table["error"].map("{:.1%}".format).replace("0.0%", "< 0.1%")
    columns = {
        "Prior": table["prior"].map(lambda prior: format_number(prior, spread=0)),
        "Posterior": table["posterior"].map(format_probability),
        heading: bayes_factors,
        "Error": errors.where(table["error"] > 0, "–"),
    }
    return pd.DataFrame(columns).drop(columns=[] if (table["error"] > 0).any() else "Error")
