"""Columns of typed values, from DataFrames, workbooks, Parquet and JSON.

As text they follow the rules of CSV.
"""

from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.io.tables.cells import Cells, tidy
from hodgerank.io.tables.options import TableOptions


@dataclass(frozen=True, eq=False)
class Values:
    """A column that is turned into text only when its text is needed."""

    series: pd.Series
    options: TableOptions

    @cached_property
    def distinct(self) -> tuple[np.ndarray, pd.Index]:
        """Each row's index into the distinct values, or -1, and those values, not all in use."""
        series = self.series
        if isinstance(series.dtype, pd.CategoricalDtype):
            return series.array.codes, series.array.categories
        # As a plain array, text is spared a pass for missing values.
        plain = isinstance(series.array, pd.arrays.NumpyExtensionArray)
        try:
            codes, values = pd.factorize(np.asarray(series) if plain else series)
        except TypeError:  # lists and dicts have no hash
            codes, values = pd.factorize(series.map(str, na_action="ignore"))
        return codes.astype(np.int32), pd.Index(values, dtype=values.dtype, tupleize_cols=False)

    @cached_property
    def cells(self) -> Cells:
        codes, values = self.distinct
        texts = values.to_numpy(object)
        if values.inferred_type != "string":
            # A float32 prints short only as itself.
            typed = values.to_numpy() if values.dtype.kind == "f" else texts
            spelled = [cell_text(value, self.options) for value in typed]
            return Cells.of([*spelled, ""]).tidied().take(codes)
        if codes.min(initial=0) < 0:
            return Cells.of(np.append(texts, "")).tidied().take(codes)
        cells = Cells(codes, texts).tidied()
        if isinstance(self.series.dtype, pd.CategoricalDtype):
            return cells.take(slice(None))  # without unused categories
        return cells

    def take(self, rows: np.ndarray) -> "Values":
        return replace(self, series=self.series.iloc[rows])

    def at(self, row: int) -> str:
        return tidy(cell_text(self.series.iloc[row], self.options))

    def equals(self, text: str) -> np.ndarray:
        """Return whether each row is this text, which must be empty or a column's name."""
        if self.series.dtype.kind == "O":
            return self.cells.equals(text)
        return np.zeros(len(self.series), dtype=bool) if text else self.series.isna().to_numpy()


def cell_text(value: Any, options: TableOptions) -> str:
    """Return the text that a CSV file would hold for a value, spelled to have only one reading.

    >>> values = [3917.0, 1.125, float("nan"), datetime(2021, 4, 3)]
    >>> [cell_text(value, TableOptions()) for value in values]
    ['3917', '1.1250', '', '2021-04-03']
    """
    if isinstance(value, str):
        return value
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating):
        text = str(value).removesuffix(".0")
        if text[-4:-3] == ".":  # three decimals could be a group of thousands
            text += "0"
        return text.replace(".", ",") if options.decimal_mark == "comma" else text
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, pd.Timedelta):  # a workbook's [h]:mm
        return str(value.to_pytimedelta())
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
