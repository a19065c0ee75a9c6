"""The text of typed values, so that workbooks, Parquet files and DataFrames are read by the same rules as CSV."""

from datetime import datetime, time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.io.tables.cells import Cells, tidy
from hodgerank.io.tables.header import Grid, Header, Layout, find_header
from hodgerank.io.tables.options import TableOptions


def cell_text(value: Any, options: TableOptions) -> str:
    """What a CSV file would hold for the value, spelled so that it can be read in one way only.

    >>> [cell_text(value, TableOptions()) for value in [3917.0, 1.125, float("nan"), datetime(2021, 4, 3)]]
    ['3917', '1.1250', '', '2021-04-03']
    """
    if isinstance(value, str):
        return value
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating):
        text = str(value).removesuffix(".0")
        if text[-4:-3] == ".":  # three decimals could be a thousands' group
            text += "0"
        return text.replace(".", ",") if options.decimal_mark == "comma" else text
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def under_name(name: str, codes: np.ndarray, values: list[Any], options: TableOptions) -> Cells:
    """A column of distinct `values`, with its name as the first row. A code of -1 is an empty cell."""
    texts = [value if type(value) is str else cell_text(value, options) for value in values]
    merged = Cells.of([*texts, name, ""])
    return merged.take(np.append(np.int32(len(texts)), codes)).tidied()


def frame_grid(frame: pd.DataFrame, name: Path, layouts: list[Layout], options: TableOptions) -> Grid:
    header, _ = find_header(name, [Header([tidy(str(label)) for label in frame.columns])], layouts)
    columns = []
    for label, (_, column) in zip(header.names, frame.items(), strict=True):
        codes, values = pd.factorize(column.to_numpy() if column.dtype.kind == "f" else column)
        columns.append(under_name(label, codes, list(values), options))
    return Grid(header, columns, np.arange(len(frame) + 1))
