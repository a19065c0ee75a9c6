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
from hodgerank.io.tables.table import Column, Table
from hodgerank.io.tables.typed import Values


@contextmanager
def _scan(path: Path) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(path.resolve(strict=True), glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(
            f"{path} cannot be read as Parquet: {str(error).splitlines()[0]}"
        ) from None


def parquet_rows(path: Path) -> int:
    with _scan(path) as file:
        return file.select(pl.len()).collect().item()


def read_parquet(path: Path, request: Request) -> Table:
    """Read all but nested columns, durations and pandas' unnamed index. Rows are numbered from 1."""

    def column(stored: str) -> Column:
        values = file.select(values=pl.selectors.by_name(stored)).collect().to_series()
        if values.dtype == pl.Binary:  # which need not be UTF-8
            return Values(pd.Series(values.to_list()), request.options)
        if values.dtype.is_float() or values.dtype.is_decimal():
            values = (
                values if values.dtype == pl.Float64 else values.cast(pl.String).cast(pl.Float64)
            )  # as printed
            return Values(pd.Series(values.to_numpy()), request.options)
        return to_cells([values.to_frame()])[0]

    with _scan(path) as file:
        flat = [
            name
            for name, kind in file.collect_schema().items()
            if not kind.is_nested()
            and kind != pl.Duration
            and not name.startswith("__index_level_")
        ]
        header = request.find_header(path, [Header(list(map(tidy, flat)))])
        columns = [(name, column(flat[index])) for index, name in request.wanted(header).items()]
    return Table(path, request.options, columns, np.arange(parquet_rows(path)) + 1, header)
