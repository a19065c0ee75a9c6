"""Read the sheet of a workbook that has the required columns."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import tidy
from hodgerank.io.tables.header import HEADER_WITHIN_LINES, Header, MissingColumns, Request
from hodgerank.io.tables.options import TableOptions, advise
from hodgerank.io.tables.table import Table
from hodgerank.io.tables.typed import Values, cell_text


def read_workbook(path: Path, request: Request) -> Table:
    try:
        with path.open("rb") as file, closing(CalamineWorkbook.from_filelike(file)) as book:
            sheet, header = _find_sheet(path, book, request)
            rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from None
    _fill_merged_cells(rows, sheet, header)
    body = rows[header.lines_above + 1 :]
    columns = []
    for index, name in request.wanted(header).items():
        values = [None if row[index] == "" else row[index] for row in body]
        columns.append((name, Values(pd.Series(values), request.options)))
    lines = np.arange(len(body)) + header.lines_above + 2
    return Table(path, request.options, columns, lines, header)


def _fill_merged_cells(rows: list[list[Any]], sheet: CalamineSheet, header: Header) -> None:
    """A value that is merged down over several rows, such as a date, belongs to each of them."""
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        if top > header.lines_above and left < len(header.names):
            for row in rows[top : bottom + 1]:
                row[left] = rows[top][left]


def _find_sheet(
    path: Path, book: CalamineWorkbook, request: Request
) -> tuple[CalamineSheet, Header]:
    found = {}
    misses = []
    for name in _sheet_names(path, book, request.options):
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        try:
            found[name] = sheet, request.find_header(path, _candidates(sheet, request.options))
        except MissingColumns as miss:
            misses.append(miss)
    if not found:
        raise max(misses, key=lambda miss: miss.found)
    if len(found) > 1:
        advice = advise("sheet", list(found))
        raise InputError(f"{path} has the columns on {len(found)} sheets: {advice}")
    return next(iter(found.values()))


def _sheet_names(path: Path, book: CalamineWorkbook, options: TableOptions) -> list[str]:
    """List the sheet that the options name, or else all that are visible."""
    if options.sheet and len(book.sheet_names) > 1:
        wanted = options.sheet.strip().casefold()
        names = [name for name in book.sheet_names if name.strip().casefold() == wanted]
    else:
        sheets = book.sheets_metadata
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if not names:
        advice = advise("sheet", book.sheet_names)
        raise InputError(f"{path} has no sheet to read by that name: {advice}")
    return names


def _candidates(sheet: CalamineSheet, options: TableOptions) -> Iterator[Header]:
    head = sheet.to_python(skip_empty_area=False, nrows=HEADER_WITHIN_LINES)
    for above, row in enumerate(head):
        yield Header([tidy(cell_text(value, options)) for value in row], above)
