"""Read CSV and other delimited text, in blocks of whole rows, which polars parses.

polars does not say on which line a row is, or how many cells it had, so `rows` measures those.
"""

import csv
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import tidy
from hodgerank.io.tables.from_polars import to_cells
from hodgerank.io.tables.header import (
    HEADER_WITHIN_LINES,
    MAX_COLUMNS,
    Header,
    MissingColumns,
    Request,
)
from hodgerank.io.tables.rows import row_blocks
from hodgerank.io.tables.size import check_rows
from hodgerank.io.tables.table import Table
from hodgerank.io.text import BYTE_ORDER_MARK, UNDECODED, text_blocks, wrong_encoding

SEPARATORS = ",;\t|"
LONGEST_NAME = 1000


def read_delimited(path: Path, request: Request) -> Table:
    """Read the file in one pass, so that it may be a pipe."""
    blocks = text_blocks(path, request.options.encoding)
    *head, rest = next(blocks, "").split("\n", HEADER_WITHIN_LINES)
    header = _find_header(path, head, request)
    from_header = "\n".join([*head[header.lines_above :], rest]).removeprefix(BYTE_ORDER_MARK)
    wanted = request.wanted(header)
    lines: list[np.ndarray] = []
    widths: list[np.ndarray] = []

    def frames() -> Iterator[pl.DataFrame]:
        rows = 0
        for block in row_blocks(path, chain([from_header], blocks), header):
            starts_with_header = not lines
            lines.append(block.lines)
            widths.append(block.widths)
            rows += len(block.lines)
            check_rows(rows - 1, path, request.options.MAX_ROWS)
            frame = _parse(block.text, header, list(wanted))
            yield frame[1:] if starts_with_header else frame

    columns = list(zip(wanted.values(), to_cells(frames()), strict=True))
    return Table(
        path,
        request.options,
        columns,
        lines=np.concatenate(lines)[1:],
        header=header,
        widths=np.concatenate(widths)[1:],
    )


def _parse(text: bytes, header: Header, columns: list[int]) -> pl.DataFrame:
    # There is a spare column since, with only one, polars skips empty lines.
    names = [str(index) for index in range(len(header.names) + 1)]
    return pl.read_csv(
        f"{header.separator.join(names)}\n".encode() + text,
        separator=header.separator,
        schema=dict.fromkeys(names, pl.String),
        columns=columns,
        truncate_ragged_lines=True,
    )


def _find_header(path: Path, head: list[str], request: Request) -> Header:
    top = head[0] if head else ""
    misread = InputError(f"{path} {wrong_encoding(request.options.encoding)}")
    if "\0" in top or top == 2 * UNDECODED:  # as UTF-16 starts
        raise misread
    try:
        return request.find_header(path, _candidates(head))
    except MissingColumns:
        if UNDECODED in top:
            raise misread from None
        raise


def _candidates(head: list[str]) -> Iterator[Header]:
    """Yield the row that starts on each line, as each separator divides it."""
    lines = [line.removeprefix(BYTE_ORDER_MARK) + "\n" for line in head]
    for above in range(len(lines)):
        for separator in SEPARATORS:
            try:
                cells = next(csv.reader(lines[above:], delimiter=separator))
            except csv.Error:  # a cell too long to be a name
                cells = [lines[above]]
            names = [tidy(cell[:LONGEST_NAME]) for cell in cells[: MAX_COLUMNS + 1]]
            yield Header(names or [""], above, separator)
