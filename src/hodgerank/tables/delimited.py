"""The cells of a delimited text file, with errors that name the line."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import NoReturn, TextIO

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.tables.asides import asides
from hodgerank.tables.cells import Cells, tidy
from hodgerank.tables.header import HEADER_WITHIN_LINES, Grid, Header, Layout, check_width, find_header
from hodgerank.tables.options import TableOptions, setting
from hodgerank.tables.size import check_rows

SEPARATORS = ",;\t|"
CELLS_AT_ONCE = 1_000_000
BULK_BYTES = 16 << 20  # a smaller file is read before polars has loaded
GZIP_RATIO = 5
_LINE_BREAK = re.compile(r"\r\n?|\n")


def delimited_grid(
    path: Path, layouts: list[Layout], options: TableOptions, unwanted: Callable[[list[str]], Collection[str]]
) -> Grid:
    try:
        with _open_text(path, options.encoding) as stream:
            return _read_grid(path, stream, layouts, unwanted)
    except UnicodeError:
        raise InputError(
            f'{path} is not {options.encoding} text, plain or in a .gz file: save it as "CSV UTF-8", or '
            f"{setting('encoding', ['the one it has, such as cp1252', 'utf-16'])}"
        ) from None
    except (EOFError, zlib.error, csv.Error) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _open_text(path: Path, encoding: str) -> TextIO:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding=encoding, newline="")
    binary = path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())  # a pipe cannot be rewound
    return io.TextIOWrapper(binary, encoding=encoding, newline="")


def _read_grid(
    path: Path, stream: TextIO, layouts: list[Layout], unwanted: Callable[[list[str]], Collection[str]]
) -> Grid:
    head = [line.removeprefix("\ufeff") for line in islice(stream, HEADER_WITHIN_LINES)]
    headers = (
        Header(list(map(tidy, _first_row(head[above:], separator))), above, separator)
        for above in range(len(head))
        for separator in SEPARATORS
    )
    header, needed = find_header(path, headers, layouts)
    # Exports pad rows with empty cells. One spare column catches the cells of a row that is too long.
    width = 1 + max(
        len(header.names), *(len(_first_row([line], header.separator)) for line in head[header.lines_above :])
    )
    check_width(path, width - 1)

    columns = None
    if path.stat().st_size * (GZIP_RATIO if path.suffix.lower() == ".gz" else 1) > BULK_BYTES:
        from hodgerank.tables.bulk import read_regular

        _rewind(stream, header)
        skipped = [header.names.index(name) for name in unwanted(header.names)]
        columns = read_regular(stream, header.separator, width, skipped)
    if columns:
        lines = header.lines_above + 1 + np.arange(len(columns[0].codes))
    else:
        columns = _read_cells(path, stream, header, width)
        lines = _line_numbers(path, header, columns)
    columns = [columns.pop(0).tidied() for _ in range(width)]
    _refuse_short_rows(path, stream, header, needed, columns, lines)
    last = max(index for index, name in enumerate(header.names) if name)
    for cells in columns[last + 1 :]:
        if not (blank := cells.is_blank()).all():
            raise _too_long(path, lines[blank.argmin()], header)
    return Grid(header, columns, lines)


def _first_row(lines: Iterable[str], separator: str) -> list[str]:
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])


def _rewind(stream: TextIO, header: Header) -> None:
    stream.seek(0)
    for _ in range(header.lines_above):
        stream.readline()


def _read_cells(path: Path, stream: TextIO, header: Header, width: int) -> list[Cells]:
    """The header and every row under it, as `width` columns."""
    _rewind(stream, header)
    pieces: list[list[Cells]] = [[] for _ in range(width)]
    try:
        for chunk in pd.read_csv(
            stream,
            sep=header.separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=CELLS_AT_ONCE // width,
        ):
            for index, column in enumerate(pieces):
                column.append(Cells.of(chunk[index].to_numpy()))
                # Each piece holds its own copy of a name: join them before the copies outweigh the names.
                if sum(len(piece.texts) for piece in column) > 2 * len(column[0].texts) + CELLS_AT_ONCE:
                    column[:] = [Cells.joined(column)]
            check_rows(sum(len(piece.codes) for piece in pieces[0]) - 1, path)
    except pd.errors.ParserError:
        _fail_at_broken_row(path, stream, header, width)
    return [Cells.joined(pieces.pop(0)) for _ in range(width)]


def _fail_at_broken_row(path: Path, stream: TextIO, header: Header, width: int) -> NoReturn:
    """Find the line at which pandas gave up: it counts rows, and a row may span lines."""
    _rewind(stream, header)
    rows = csv.reader(stream, delimiter=header.separator, skipinitialspace=True)
    start = end = header.lines_above
    try:
        for row in rows:
            start, end = end + 1, header.lines_above + rows.line_num
            if len(row) > width:
                raise _too_long(path, start, header)
    except csv.Error:
        start = end + 1
    raise _unclosed(path, start)


def _too_long(path: Path, line: int, header: Header) -> InputError:
    return InputError(
        f"{path}, line {line} has more cells than the header has names; "
        f"a value that holds {header.separator!r} must be in double quotes"
    )


def _unclosed(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: a double quote is opened and not closed")


def _line_numbers(path: Path, header: Header, columns: list[Cells]) -> np.ndarray:
    heights = np.ones(len(columns[0].codes), dtype=np.int64)
    swallowed = np.zeros(len(heights), dtype=bool)
    for cells in columns:
        if _LINE_BREAK.search("".join(cells.texts)):
            breaks = np.array([len(_LINE_BREAK.findall(text)) for text in cells.texts])
            separators = np.array([text.count(header.separator) for text in cells.texts])
            heights += breaks[cells.codes]
            # Two stray quotes make one cell of the rows between them.
            swallowed |= ((breaks > 0) & (separators >= breaks * max(len(header.names) - 1, 1)))[cells.codes]
    lines = header.lines_above + 1 + np.cumsum(heights) - heights
    if swallowed.any():
        raise _unclosed(path, lines[swallowed.argmax()])
    return lines


def _refuse_short_rows(
    path: Path, stream: TextIO, header: Header, needed: int, columns: list[Cells], lines: np.ndarray
) -> None:
    """pandas pads a short row at its end, but the cell it lacks may be any, or the file may have been cut off."""
    filled = [~cells.is_blank() for cells in columns]
    suspect = np.any(filled, axis=0) & ~np.any(filled[needed - 1 :], axis=0)
    suspect[asides(header, columns)] = False
    suspect[:-1] &= np.diff(lines) == 1
    stream.seek(0)
    passed = 0
    for line in lines[suspect].tolist():
        row = _first_row(islice(stream, line - 1 - passed, None), header.separator)
        passed = line
        if len(row) < needed:
            raise InputError(
                f"{path}, line {line} has {len(row)} of the header's {len(header.names)} cells; "
                f"an empty cell still needs its {header.separator!r}"
            )
