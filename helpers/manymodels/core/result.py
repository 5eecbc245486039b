"""What every analysis returns."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

import manymodels
from manymodels.core.account import Account
from manymodels.core.display import Displayed, Summary, Text


class Result(Displayed):
    """The members that every result has.

    Attributes:
        table: The main table, with a row for each thing that was compared.
        scale: The setting of the prior that `robustness` varies.
        problems: Reasons not to trust the result; empty when there are none.
        reading: The part of `notes` that says what was dropped from the data, or done to them.
    """

    table: pd.DataFrame
    scale: float = 1.0
    problems: tuple[str, ...] = ()
    reading: Sequence[str] = ()
    _account_type: type[Account]
    _scale_factors = 2.0 ** np.arange(-2, 3)

    @property
    def reliable(self) -> bool:
        """Whether every diagnostic passed. If not, tables gain a column `reliable`."""
        return not self.problems

    @property
    def notes(self) -> list[str]:
        """What was read, what was dropped, and what was assumed."""
        return [*self.account.sample(), *self.reading, *self.account.assumptions()]

    @abstractmethod
    def inclusion(self, *, matched: bool = False) -> pd.DataFrame:
        """A row a term: its prior and posterior probability, log Bayes factor and error."""

    @abstractmethod
    def estimates(self, conditional: bool = False, level: float = 0.95) -> pd.DataFrame:
        """A row an effect: its posterior mean, median, SD and central interval.

        A model that lacks an effect counts as 0 or, if `conditional`, is left out.
        """

    @abstractmethod
    def with_scale(self, scale: float) -> "Result":
        """The same analysis with another value of `scale`."""

    def robustness(self, scales: Sequence[float] | np.ndarray | None = None) -> Any:
        """Each term's log inclusion Bayes factor (columns) as `scale` varies (rows)."""
        values = self.scale * self._scale_factors if scales is None else np.asarray(scales, float)
        rows = [self.with_scale(scale).inclusion()["log_bf"] for scale in values]
        return pd.DataFrame(rows, pd.Index(values, name="scale")).dropna(axis=1, how="all")

    def paragraph(self) -> Text:
        """The method and results in words, with their references, to paste into a paper."""
        return self.account.text()

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        """Write report.html, report.docx, results.csv and the figures. See `Report`."""
        # The one call from a lower layer to a higher. The public name loads on first use.
        manymodels.Report(self).save(folder, overwrite)

    @cached_property
    def account(self) -> Account:
        """The sentences, tables and figures from which every view of this result is made."""
        return self._account_type(self)

    def _flagged(self, table: pd.DataFrame) -> pd.DataFrame:
        return table if self.reliable else table.assign(reliable=False)

    def _summary(self) -> Summary:
        return self.account.summary()
