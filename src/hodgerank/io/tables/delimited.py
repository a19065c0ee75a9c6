"""The cells of a delimited text file, with errors that name the line."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Collection, Iterable
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import Cells, tidy
from hodgerank.io.tables.header import HEADER_WITHIN_LINES, Grid, Header, Layout, find_header
from hodgerank.io.tables.non_data_rows import asides
from hodgerank.io.tables.options import TableOptions, setting
from hodgerank.io.tables.size import check_rows

SEPARATORS = ",;\t|"
CELLS_AT_ONCE = 100_000
BULK_BYTES = 1 << 19  # a smaller file is read before polars has loaded
GZIP_RATIO = 5
_LINE_BREAK = re.compile(r"\r\n?|\n")


def delimited_grid(
    path: Path, layouts: list[Layout], options: TableOptions, unwanted: Callable[[list[str]], Collection[str]]
) -> Grid:
    try:
        with _open_text(path, options.encoding) as stream:
            return _read_grid(path, stream, layouts, unwanted, options.MAX_ROWS)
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
    path: Path, stream: TextIO, layouts: list[Layout], unwanted: Callable[[list[str]], Collection[str]], limit: int
) -> Grid:
    head = [line.removeprefix("\ufeff") for line in islice(stream, HEADER_WITHIN_LINES)]
    headers = (
        Header(list(map(tidy, _first_row(head[above:], separator))), above, separator)
        for above in range(len(head))
        for separator in SEPARATORS
    )
    header, needed = find_header(path, headers, layouts)
    width = len(header.names) + 1  # the spare column catches the cells of a row that is too long

    skipped = [header.names.index(name) for name in unwanted(header.names)]
    columns = None
    if path.stat().st_size * (GZIP_RATIO if path.suffix.lower() == ".gz" else 1) > BULK_BYTES:
        from hodgerank.io.tables.bulk import read_regular

        _rewind(stream, header)
        columns = read_regular(stream, header.separator, width, skipped, limit)
    columns = columns or _read_cells(path, stream, header, width, limit)
    lines = _line_numbers(path, header, columns)
    for index in skipped:  # as the quick reader leaves them, so that a file's size changes nothing
        columns[index] = Cells.blank(len(lines))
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


def _read_cells(path: Path, stream: TextIO, header: Header, width: int, limit: int) -> list[Cells]:
    """The header and every row under it, as `width` columns."""
    _rewind(stream, header)
    # The empty line at the end comes out as an empty row, unless a quote is still open.
    lines = chain([stream.readline().removeprefix("\ufeff")], stream, ["\n"])
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
    pieces: list[list[Cells]] = [[] for _ in range(width)]
    unclosed = overflowed = False
    while not overflowed:
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, CELLS_AT_ONCE // width + 1))
        except csv.Error:  # a cell has grown past any real length
            overflowed = True
            rows.append(["…"])
        if not rows:
            break
        unclosed = bool(rows[-1])
        for column, texts in zip(pieces, _columns(rows, width), strict=True):
            column.append(Cells.of(texts))
            # Each piece holds its own copy of a name: join them before the copies outweigh the names.
            if sum(len(piece.texts) for piece in column) > 2 * len(column[0].texts) + 10 * CELLS_AT_ONCE:
                column[:] = [Cells.joined(column)]
        check_rows(reader.line_num - 2 - header.lines_above, path, limit)
    columns = [Cells.joined(pieces.pop(0)) for _ in range(width)]
    if unclosed:
        raise _unclosed(path, _line_numbers(path, header, columns)[-1])
    return [Cells(codes[:-1], texts) for codes, texts in columns]


def _columns(rows: list[list[str]], width: int) -> list[np.ndarray]:
    """Short rows are padded, and all that a long row has left over goes in the last column."""
    named = width - 1
    spare = np.full(len(rows), "", dtype=object)
    for index in np.flatnonzero(np.fromiter(map(len, rows), int) != named).tolist():
        row = rows[index]
        rows[index], spare[index] = row[:named] + [""] * (named - len(row)), "".join(row[named:])
    return [*np.fromiter(chain.from_iterable(rows), object, len(rows) * named).reshape(-1, named).T, spare]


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
        joined = "".join(cells.texts)
        if "\n" in joined or "\r" in joined:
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
    """A short row is padded at its end, but the cell it lacks may be any, or the file may have been cut off."""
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
