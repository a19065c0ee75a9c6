"""Read a file of any kind, or a DataFrame, as a `Table`."""

from collections.abc import Callable, Collection
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import tidy
from hodgerank.io.tables.header import FRAME, Header, Layout, Request
from hodgerank.io.tables.kinds import FOREIGN, JSON, PARQUET, WORKBOOK, is_kind
from hodgerank.io.tables.non_data_rows import without_non_data_rows
from hodgerank.io.tables.options import TableOptions
from hodgerank.io.tables.size import check_files
from hodgerank.io.tables.table import Table
from hodgerank.io.tables.typed import Values

# Each reader takes a path and a `Request`. It is imported on use, so that a file loads only the
# library that reads it. A file of any other name is delimited text.
READERS = {
    PARQUET: "parquet:read_parquet",
    WORKBOOK: "workbook:read_workbook",
    JSON: "json_records:read_json",
}


class NoRows(InputError):
    """A table has a header and no rows."""


def read_table(
    source: str | PathLike[str] | pd.DataFrame,
    *layouts: Layout,
    options: TableOptions | None = None,
    unwanted: Callable[[list[str]], Collection[str]] = lambda names: (),
    guess_header: Callable[[Path, list[Header]], Header] | None = None,
) -> Table:
    """Read a table. A column's name, values and bytes are checked only when the column is used.

    Args:
        source: A file or a DataFrame.
        *layouts: Sets of columns. The table must have all the columns of one of them.
        options: How to read an ambiguous file.
        unwanted: Given the header's names, returns those of the columns to skip.
        guess_header: Picks the header from the first rows, in place of `layouts`, if no column's
            name is known.

    Returns:
        The named columns, without titles, repeated headers, empty rows, units, totals and notes.

    Raises:
        MissingColumns: If no layout fits.
        NoRows: If no row is left.
        InputError: If the file cannot be read.
    """
    request = Request(layouts, options or TableOptions(), unwanted, guess_header)
    if isinstance(source, pd.DataFrame):
        table = _read_frame(source, request)
    else:
        table = _read_file(Path(source), request)
    table = without_non_data_rows(table)
    if not len(table):
        raise NoRows(f"{table.path} has no rows under its header")
    return table


def _read_frame(frame: pd.DataFrame, request: Request) -> Table:
    names = [tidy(str(label)) for label in frame.columns]
    header = request.find_header(FRAME, [Header(names)])
    series = [column for _, column in frame.items()]
    wanted = request.wanted(header)
    columns = [(name, Values(series[index], request.options)) for index, name in wanted.items()]
    lines = np.arange(1, len(frame) + 1, dtype=np.uint32)
    return Table(FRAME, request.options, columns, lines, header, frame.index)


def _read_file(path: Path, request: Request) -> Table:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if is_kind(path, FOREIGN):
        kind = next(suffix for suffix in FOREIGN if is_kind(path, (suffix,)))
        raise InputError(
            f"{path} is not CSV, JSON, Parquet or .xlsx, and the format {kind[1:].upper()} is not "
            "read: unpack it, or export its table as one of those"
        )
    try:
        check_files([path], request.options.MAX_ROWS)
        return _reader(path)(path, request)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _reader(path: Path) -> Callable[[Path, Request], Table]:
    for suffixes, name in READERS.items():
        if is_kind(path, suffixes):
            return resolve_name(f"{__package__}.{name}")
    return resolve_name(f"{__package__}.delimited:read_delimited")
