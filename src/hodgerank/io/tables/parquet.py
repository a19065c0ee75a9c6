"""The cells of a Parquet file."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import Cells, tidy
from hodgerank.io.tables.header import Grid, Header, Layout, find_header
from hodgerank.io.tables.numbering import Numbering
from hodgerank.io.tables.options import TableOptions
from hodgerank.io.tables.typed import under_name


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
    """Nested columns, durations and pandas' unnamed index are left out. Rows are numbered from 1."""
    rows = parquet_rows(path)
    with _scan(path) as file:
        flat = [
            name
            for name, kind in file.collect_schema().items()
            if not kind.is_nested() and kind != pl.Duration and not name.startswith("__index_level_")
        ]
        header, _ = find_header(path, [Header(list(map(tidy, flat)))], layouts)
        skipped = unwanted(header.names)
        columns = [
            Cells.blank(rows + 1) if name in skipped else _column(file, stored, name, options)
            for name, stored in zip(header.names, flat, strict=True)
        ]
    return Grid(header, columns, np.arange(rows + 1))


def _column(file: pl.LazyFrame, stored: str, name: str, options: TableOptions) -> Cells:
    frame = file.select(values=pl.selectors.by_name(stored)).collect()
    numbering = Numbering(frame.columns)
    numbering.add(frame)
    codes, texts = numbering.pop("values")
    values = texts.tolist()
    if frame["values"].dtype.is_float() or frame["values"].dtype.is_decimal():
        values = [float(text or "nan") for text in values]
    return under_name(name, codes, values, options)
