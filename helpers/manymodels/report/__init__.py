"""Reports. `Report` is the whole document, and each function here gives a result's paragraph."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from manymodels.core.display import Summary, Text
from manymodels.core.result import Result
from manymodels.report.blocks import tabulate_columns


def table(data: pd.DataFrame) -> Summary:
    """What `read_table` found: the size of a table, and each column's type, gaps and values."""
    columns = tabulate_columns(data)
    cells, notes = columns.cells.rename_axis(None), data.attrs.get("notes", [])
    return Summary(str(columns.fields["size"]), [cells], notes)


def ttest(test: Any, names: Sequence[object] = (), mu: float = 0) -> Text:
    """A t-test's paragraph, with other names for its samples. `ttest_from_stats` needs `mu`."""
    account = type(test.account)(test)
    account.names, account.mu = list(names) or account.names, account.mu or mu
    return account.text()


anova = regression = meta_analysis = network = ensemble = comparison = Result.paragraph
