"""Read a Parquet file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import tidy
from hodgerank.io.tables.from_polars import to_cells
from hodgerank.io.tables.header import Header, Request
from hodgerank.io.tables.named_columns import Column
from hodgerank.io.tables.options import TableOptions
from hodgerank.io.tables.table import Table
from hodgerank.io.tables.typed import Values


@contextmanager
def _scan(path: Path) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(path.resolve(strict=True), glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} cannot be read as Parquet: {reason}") from None


def parquet_rows(path: Path) -> int:
    with _scan(path) as file:
        return file.select(pl.len()).collect().item()


def read_parquet(path: Path, request: Request) -> Table:
    """Read all but nested columns, durations and pandas' unnamed index. Rows count from 1."""
    with _scan(path) as file:
        stored = [name for name, kind in file.collect_schema().items() if _is_read(name, kind)]
        header = request.find_header(path, [Header(list(map(tidy, stored)))])
        columns = []
        for index, name in request.wanted(header).items():
            values = file.select(values=pl.selectors.by_name(stored[index])).collect().to_series()
            columns.append((name, _column(values, request.options)))
    return Table(path, request.options, columns, np.arange(parquet_rows(path)) + 1, header)


def _is_read(name: str, kind: pl.DataType) -> bool:
    return not (kind.is_nested() or kind == pl.Duration or name.startswith("__index_level_"))


def _column(values: pl.Series, options: TableOptions) -> Column:
    if values.dtype == pl.Binary:  # which need not be UTF-8
        return Values(pd.Series(values.to_list()), options)
    if not (values.dtype.is_float() or values.dtype.is_decimal()):
        return to_cells([values.to_frame()])[0]
    if values.dtype != pl.Float64:
        values = values.cast(pl.String).cast(pl.Float64)  # the numbers as they are printed
    return Values(pd.Series(values.to_numpy()), options)
