"""The cells of a Parquet file."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import numpy as np
import polars as pl

from hodgerank.errors import InputError
from hodgerank.tables.cells import Cells, tidy
from hodgerank.tables.header import Grid, Header, Layout, find_header
from hodgerank.tables.options import TableOptions
from hodgerank.tables.typed import under_name


@contextmanager
def _scan(path: Path) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(path.resolve(strict=True), glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path} cannot be read as Parquet: {str(error).splitlines()[0]}") from None


def parquet_rows(path: Path) -> int:
    with _scan(path) as file:
        return file.select(pl.len()).collect().item()


def parquet_grid(
    path: Path, layouts: list[Layout], options: TableOptions, unwanted: Callable[[list[str]], Collection[str]]
) -> Grid:
    """Nested columns and pandas' unnamed index are left out. Rows are numbered from 1."""
    rows = parquet_rows(path)
    with _scan(path) as file:
        flat = [
            name
            for name, kind in file.collect_schema().items()
            if not kind.is_nested() and not name.startswith("__index_level_")
        ]
        header, _ = find_header(path, [Header(list(map(tidy, flat)))], layouts)
        skipped = unwanted(header.names)
        columns = [
            Cells.blank(rows + 1)
            if name in skipped
            else under_name(name, *_distinct(file.select(pl.selectors.by_name(stored)).collect().to_series()), options)
            for name, stored in zip(header.names, flat, strict=True)
        ]
    return Grid(header, columns, np.arange(rows + 1))


def _distinct(column: pl.Series) -> tuple[np.ndarray, list]:
    """Each row's index into the column's distinct values, and those values."""
    if column.dtype in (pl.Categorical, pl.Enum, pl.Null):
        column = column.cast(pl.String)
    values = column.unique().drop_nulls()
    codes = column.replace_strict(values, np.arange(len(values)), default=-1, return_dtype=pl.Int32).to_numpy()
    if values.dtype == pl.Float32:  # 2.3 as it was written, not 2.299999952
        values = values.cast(pl.String).cast(pl.Float64)
    return codes, [float(value) if isinstance(value, Decimal) else value for value in values.to_list()]
