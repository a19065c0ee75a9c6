"""From a delimited text file to a `Table`."""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, NoReturn, TextIO

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.tables.options import TableOptions
from hodgerank.tables.table import Cells, Table, column_key, setting
from hodgerank.tables.writing import unguard

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 100
MAX_COLUMNS = 2_000
CELLS_AT_ONCE = 1_000_000
_LINE_BREAK = re.compile(r"\r\n?|\n")


class _Header(NamedTuple):
    lines_above: int
    separator: str
    names: list[str]
    width: int  # of the widest row near it, since exports pad rows with empty cells
    needed: int  # the cells that a row must have to reach the last required column


def read_table(path: Path, *layouts: Sequence[str], options: TableOptions | None = None) -> Table:
    """Read a file that has all the columns of one of `layouts`, and at least one row.

    Titles above the header, repeats of it, empty rows, unnamed columns and padding are dropped.
    """
    options = options or TableOptions()
    try:
        with _open_text(path, options.encoding) as stream:
            header = _find_header(path, stream, layouts)
            columns = _read_cells(path, stream, header)
            lines = _line_numbers(path, header, columns)
            columns = [_tidied(columns.pop(0)) for _ in range(len(columns))]
            _refuse_short_rows(path, stream, header, columns, lines)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except UnicodeError:
        raise InputError(
            f'{path} is not {options.encoding} text, plain or in a .gz file: save it as "CSV UTF-8", or '
            f"{setting('encoding', ['the one it has, such as cp1252', 'utf-16'])}"
        ) from None
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    table = _assemble(path, options, header, columns, lines)
    if not len(table):
        raise InputError(f"{path} has no rows under its header")
    return table


def _open_text(path: Path, encoding: str) -> TextIO:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding=encoding, newline="")
    binary = path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())  # a pipe cannot be rewound
    return io.TextIOWrapper(binary, encoding=encoding, newline="")


def _find_header(path: Path, stream: TextIO, layouts: Sequence[Sequence[str]]) -> _Header:
    """The first line that, split at one of the separators, names the columns of a layout."""
    head = [line.removeprefix("\ufeff") for line in islice(stream, HEADER_WITHIN_LINES)]
    if not "".join(head).strip():
        raise InputError(f"{path} is empty")
    near_misses = []
    for above in range(len(head)):
        for separator in SEPARATORS:
            names = [_tidy(name) for name in _first_row(head[above:], separator)]
            keys = list(map(column_key, names))
            for layout in layouts:
                missing = [name for name in layout if column_key(name) not in keys]
                if missing:
                    near_misses.append((len(missing) - len(layout), len(missing), above, -len(names), missing, names))
                    continue
                width = max(len(_first_row([line], separator)) for line in head[above:])
                needed = 1 + max(keys.index(column_key(name)) for name in layout)
                if width > MAX_COLUMNS:
                    raise InputError(f"{path} has {width:,} columns; the limit is {MAX_COLUMNS:,}")
                return _Header(above, separator, names, max(width, len(names)), needed)
    found, _, above, _, missing, names = min(near_misses)
    if found:
        raise InputError(f"{path}, line {above + 1}: no column {', '.join(missing)} among {', '.join(names)[:300]}")
    wanted = "; or ".join(", ".join(layout) for layout in layouts)
    raise InputError(f"{path} has no header that names the columns {wanted}. It begins {head[0].strip()[:100]!r}")


def _first_row(lines: Iterable[str], separator: str) -> list[str]:
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])


def _rewind(stream: TextIO, header: _Header) -> None:
    stream.seek(0)
    for _ in range(header.lines_above):
        stream.readline()


def _read_cells(path: Path, stream: TextIO, header: _Header) -> list[Cells]:
    """The header and every row under it, with one spare column to catch the cells of a row that is too long."""
    _rewind(stream, header)
    pieces: list[list[Cells]] = [[] for _ in range(header.width + 1)]
    try:
        for chunk in pd.read_csv(
            stream,
            sep=header.separator,
            names=range(len(pieces)),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=CELLS_AT_ONCE // len(pieces),
        ):
            for index, column in enumerate(pieces):
                codes, texts = pd.factorize(chunk[index].to_numpy())
                column.append(Cells(_narrow(codes, texts), texts))
                # Each piece holds its own copy of a name: join them before the copies outweigh the names.
                if sum(len(piece.texts) for piece in column) > 2 * len(column[0].texts) + CELLS_AT_ONCE:
                    column[:] = [_joined(column)]
    except pd.errors.ParserError:
        _fail_at_broken_row(path, stream, header)
    return [_joined(pieces.pop(0)) for _ in range(len(pieces))]


def _narrow(codes: np.ndarray, texts: np.ndarray) -> np.ndarray:
    return codes.astype(np.min_scalar_type(-len(texts) - 1))


def _joined(pieces: list[Cells]) -> Cells:
    if len(pieces) == 1:
        return pieces[0]
    merged, texts = pd.factorize(np.concatenate([piece.texts for piece in pieces]))
    renumberings = np.split(_narrow(merged, texts), np.cumsum([len(piece.texts) for piece in pieces[:-1]]))
    return Cells(np.concatenate([new[piece.codes] for new, piece in zip(renumberings, pieces, strict=True)]), texts)


def _fail_at_broken_row(path: Path, stream: TextIO, header: _Header) -> NoReturn:
    """Find the line at which pandas gave up: it counts rows, and a row may span lines."""
    _rewind(stream, header)
    rows = csv.reader(stream, delimiter=header.separator, skipinitialspace=True)
    start = end = header.lines_above
    try:
        for row in rows:
            start, end = end + 1, header.lines_above + rows.line_num
            if len(row) > header.width + 1:
                raise _too_long(path, start, header)
    except csv.Error:
        start = end + 1
    raise _unclosed(path, start)


def _too_long(path: Path, line: int, header: _Header) -> InputError:
    return InputError(
        f"{path}, line {line} has more cells than the header has names; "
        f"a value that holds {header.separator!r} must be in double quotes"
    )


def _unclosed(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: a double quote is opened and not closed")


def _line_numbers(path: Path, header: _Header, columns: list[Cells]) -> np.ndarray:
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


def _refuse_short_rows(path: Path, stream: TextIO, header: _Header, columns: list[Cells], lines: np.ndarray) -> None:
    """pandas pads a short row at its end, but the cell it lacks may be any, or the file may have been cut off."""
    filled = [(cells.texts != "")[cells.codes] for cells in columns]
    suspect = np.any(filled, axis=0) & ~np.any(filled[header.needed - 1 :], axis=0)
    suspect[:-1] &= np.diff(lines) == 1
    stream.seek(0)
    passed = 0
    for line in lines[suspect].tolist():
        row = _first_row(islice(stream, line - 1 - passed, None), header.separator)
        passed = line
        if len(row) < header.needed:
            raise InputError(
                f"{path}, line {line} has {len(row)} of the header's {len(header.names)} cells; "
                f"an empty cell still needs its {header.separator!r}"
            )


def _tidy(text: str) -> str:
    """The text as it looks: one space between words, none around them, and one spelling of each accent."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.replace("\ufeff", "").replace("\u200b", ""))
    text = " ".join(text.split())
    if not text.startswith(("=", "'")):
        return text
    if text.startswith('="') and text.endswith('"') and text[2:-1].isdigit():  # how exports keep leading zeros
        return text[2:-1]
    return unguard(text)


def _tidied(cells: Cells) -> Cells:
    tidy = np.array([_tidy(text) for text in cells.texts], dtype=object)
    if (tidy == cells.texts).all():
        return cells
    merged, texts = pd.factorize(tidy)
    return Cells(_narrow(merged, texts)[cells.codes], texts)


def _assemble(path: Path, options: TableOptions, header: _Header, columns: list[Cells], lines: np.ndarray) -> Table:
    named = {index: name for index, name in enumerate(header.names) if name}
    empty, is_header = np.ones(len(lines), dtype=bool), np.ones(len(lines), dtype=bool)
    cells_by_name: dict[str, Cells] = {}
    seen: dict[str, Cells] = {}
    for index, cells in enumerate(columns):
        blank = (cells.texts == "")[cells.codes]
        if index > max(named) and not blank.all():
            raise _too_long(path, lines[blank.argmin()], header)
        if index not in named:
            continue
        empty &= blank
        is_header &= cells.codes == cells.codes[0]
        twin = seen.setdefault(column_key(named[index]), cells)
        if twin is cells:
            cells_by_name[named[index]] = cells
        elif (twin.texts[twin.codes[1:]] != cells.texts[cells.codes[1:]]).any():
            raise InputError(f"{path}, line {lines[0]}: two different columns are named {named[index]}")
    return Table(path, options, header.separator, cells_by_name, lines).take(~(empty | is_header))
