"""Read the sheet of a workbook that has the required columns."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import tidy
from hodgerank.io.tables.header import HEADER_WITHIN_LINES, Header, MissingColumns, Request
from hodgerank.io.tables.options import advise
from hodgerank.io.tables.table import Table
from hodgerank.io.tables.typed import Values, cell_text


def read_workbook(path: Path, request: Request) -> Table:
    try:
        with path.open("rb") as file, closing(CalamineWorkbook.from_filelike(file)) as book:
            sheet, header = _find_sheet(path, book, request)
            rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from None
    # A date or a race that is merged down over its runners belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        if top > header.lines_above and left < len(header.names):
            for row in rows[top : bottom + 1]:
                row[left] = rows[top][left]
    body = rows[header.lines_above + 1 :]
    columns = [
        (
            name,
            Values(
                pd.Series([None if row[index] == "" else row[index] for row in body]),
                request.options,
            ),
        )
        for index, name in request.wanted(header).items()
    ]
    return Table(
        path, request.options, columns, np.arange(len(body)) + header.lines_above + 2, header
    )


def _find_sheet(
    path: Path, book: CalamineWorkbook, request: Request
) -> tuple[CalamineSheet, Header]:
    options = request.options
    names = [
        sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
    ]
    if options.sheet and len(book.sheet_names) > 1:
        names = [
            name
            for name in book.sheet_names
            if name.strip().casefold() == options.sheet.strip().casefold()
        ]
    if not names:
        raise InputError(
            f"{path} has no sheet to read by that name: {advise('sheet', book.sheet_names)}"
        )
    found, misses = {}, []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        head = sheet.to_python(skip_empty_area=False, nrows=HEADER_WITHIN_LINES)
        headers = (
            Header([tidy(cell_text(value, options)) for value in row], above)
            for above, row in enumerate(head)
        )
        try:
            found[name] = sheet, request.find_header(path, headers)
        except MissingColumns as miss:
            misses.append(miss)
    if len(found) > 1:
        raise InputError(
            f"{path} has the columns on {len(found)} sheets: {advise('sheet', [*found])}"
        )
    if not found:
        raise max(misses, key=lambda miss: miss.found)
    return found.popitem()[1]
