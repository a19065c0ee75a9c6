"""From a file of any kind, or a DataFrame, to a `Table`."""

import logging
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import Cells
from hodgerank.io.tables.delimited import delimited_grid
from hodgerank.io.tables.header import Grid, Layout, column_key
from hodgerank.io.tables.kinds import FOREIGN, PARQUET, WORKBOOK, is_kind
from hodgerank.io.tables.non_data_rows import asides
from hodgerank.io.tables.options import TableOptions
from hodgerank.io.tables.size import check_files
from hodgerank.io.tables.table import Table
from hodgerank.io.tables.typed import frame_grid

log = logging.getLogger(__name__)

FRAME = Path("the table")


class NoRows(InputError):
    """A table has its header and nothing else."""


def read_table(
    source: Path | pd.DataFrame,
    *layouts: Layout,
    options: TableOptions | None = None,
    unwanted: Callable[[list[str]], Collection[str]] = lambda names: (),
) -> Table:
    """Read a table that has all the columns of one of `layouts`, and at least one row.

    Titles above the header, repeats of it, empty rows, unnamed columns and padding are dropped. So are the columns
    that `unwanted` picks from the header's names.
    """
    options = options or TableOptions()
    if isinstance(source, pd.DataFrame):
        path, grid = FRAME, frame_grid(source, FRAME, list(layouts), options)
    else:
        path, grid = source, _file_grid(source, list(layouts), options, unwanted)
    table = _assemble(path, options, grid, unwanted(grid.header.names))
    if not len(table):
        raise NoRows(f"{path} has no rows under its header")
    return table


def _file_grid(
    path: Path, layouts: list[Layout], options: TableOptions, unwanted: Callable[[list[str]], Collection[str]]
) -> Grid:
    try:
        check_files([path], options.MAX_ROWS)
        if is_kind(path, PARQUET):
            from hodgerank.io.tables.parquet import parquet_grid

            return parquet_grid(path, layouts, options, unwanted)
        if is_kind(path, WORKBOOK):
            from hodgerank.io.tables.workbook import workbook_grid

            return workbook_grid(path, layouts, options)
        if is_kind(path, FOREIGN) and path.exists():
            raise InputError(f"{path} is not CSV, Parquet or .xlsx: unpack it, or export its table as one of those")
        return delimited_grid(path, layouts, options, unwanted)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _assemble(path: Path, options: TableOptions, grid: Grid, skipped: Collection[str]) -> Table:
    header, columns, lines = grid
    empty, is_header = np.ones(len(lines), dtype=bool), np.ones(len(lines), dtype=bool)
    cells_by_name: dict[str, Cells] = {}
    seen: dict[str, Cells] = {}
    for name, cells in zip(header.names, columns, strict=False):
        if not name or name in skipped:
            continue
        empty &= cells.is_blank()
        is_header &= cells.codes == cells.codes[0]
        twin = seen.setdefault(column_key(name), cells)
        if twin is cells:
            cells_by_name[name] = cells
        elif (twin.texts[twin.codes[1:]] != cells.texts[cells.codes[1:]]).any():
            names = " and ".join(dict.fromkeys(each for each in header.names if column_key(each) == column_key(name)))
            raise InputError(f"{path}, line {header.lines_above + 1}: two different columns are named {names}")
    for row in asides(header, columns):
        log.warning(f"{path}, line {lines[row]} is left out, as a row of units, totals or notes.")
        empty[row] = True
    return Table(path, options, header.separator, cells_by_name, lines).take(~(empty | is_header))
