"""Read CSV and other delimited text. Each block is put in standard form, checked, and then parsed by polars."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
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
from hodgerank.io.tables.size import check_rows
from hodgerank.io.tables.table import Table
from hodgerank.io.text import MAX_LINE, UNDECODED, text_blocks, wrong_encoding

SEPARATORS = ",;\t|"
# A quote opens a cell only at its start. The groups are the quoted part, its closing quote and the rest of the cell.
_CELL = r'(?<![^{0}\n])(?: *+"((?:[^"]++|"")*+)("?))?([^{0}\n]*+)'
_UNCLOSED = "a double quote is opened and not closed"


def read_delimited(path: Path, request: Request) -> Table:
    """Read the file in one pass, so that it may be a pipe."""
    blocks = text_blocks(path, request.options.encoding)
    *head, rest = next(blocks, "").split("\n", HEADER_WITHIN_LINES)
    header = _find_header(path, head, request)
    blocks = chain(["\n".join([*head[header.lines_above :], rest]).removeprefix("\ufeff")], blocks)

    wanted, lines, widths = request.wanted(header), [np.array([header.lines_above + 1])], []
    schema = {
        str(index): pl.String for index in range(len(header.names) + 1)
    }  # with one, polars skips empty lines
    parse = partial(
        pl.read_csv, separator=header.separator, schema=schema, truncate_ragged_lines=True
    )

    def frames() -> Iterator[pl.DataFrame]:
        for block in _standard_blocks(blocks, header.separator):
            if block is None:
                raise InputError(f"{path}, line {lines[-1][-1]}: {_UNCLOSED}")
            next_lines, cells = _measure_rows(path, block, header, lines[-1][-1])
            lines.append(next_lines)
            widths.append(cells)
            check_rows(sum(map(len, widths)) - 1, path, request.options.MAX_ROWS)
            rows = parse(f"{header.separator.join(schema)}\n".encode() + block, columns=[*wanted])
            yield rows[1:] if len(widths) == 1 else rows

    columns = list(zip(wanted.values(), to_cells(frames()), strict=True))
    return Table(
        path,
        request.options,
        columns,
        np.concatenate(lines)[1:-1],
        header,
        widths=np.concatenate(widths)[1:],
    )


def _find_header(path: Path, head: list[str], request: Request) -> Header:
    candidates = (
        Header(
            list(islice(_first_row("\n".join(head[above:]), separator), MAX_COLUMNS + 1)),
            above,
            separator,
        )
        for above in range(len(head))
        for separator in SEPARATORS
    )
    misread, top = (
        InputError(f"{path} {wrong_encoding(request.options.encoding)}"),
        "".join(head[:1]),
    )
    if "\0" in top or top == 2 * UNDECODED:  # as UTF-16 starts
        raise misread
    try:
        return request.find_header(path, candidates)
    except MissingColumns as error:
        raise misread if UNDECODED in top else error from None


def _first_row(text: str, separator: str) -> Iterator[str]:
    text = text.removeprefix("\ufeff")
    for cell in re.finditer(_CELL.format(separator), text):
        yield tidy(((cell[1] or "").replace('""', '"') + cell[3])[:1000])
        if not text.startswith(separator, cell.end()):
            return


def _standard_blocks(blocks: Iterable[str], separator: str) -> Iterator[bytes | None]:
    """Yield whole rows that are quoted as RFC 4180 asks, and then None if a quote is never closed."""
    open_row = b""
    for block in blocks:
        text, quotes = _requote(open_row + block.encode(), separator)
        end = len(text)
        while (
            quotes % 2
        ):  # the block ends inside a quoted cell, so its last row waits for the next block
            start = text.rfind(b"\n", 0, text.rfind(b'"', 0, end)) + 1
            end, quotes = start, quotes - text.count(b'"', start, end)
        if end:
            yield text[:end]
        if len((open_row := text[end:]).decode()) > MAX_LINE:
            break
    if open_row:
        yield None


def _requote(text: bytes, separator: str) -> tuple[bytes, int]:
    r"""Return the lines with quotes that people type put in the standard form, and the number of quotes.

    >>> _requote(b'5" nails, "Ayr"\n', ",")
    (b'"5"" nails","Ayr"\n', 6)
    """
    quotes, characters = _positions(text, '"'), np.frombuffer(text, dtype=np.uint8)
    outside = np.concatenate([characters[quotes[::2] - 1], characters[quotes[1::2] + 1]])
    if np.isin(outside, list(f'{separator}\n"'.encode()), kind="table").all():
        return text, len(quotes)

    def standard(cell: re.Match[bytes]) -> bytes:
        quoted, closing, rest = cell.groups()
        return (
            b'"'
            + (quoted or b"")
            + rest.replace(b'"', b'""')
            + (b'"' if closing is None else closing)
        )

    text = re.sub(
        rf'(?<![^{separator}\n])(?=[^{separator}\n"]*+"){_CELL.format(separator)}'.encode(),
        standard,
        text,
    )
    return text, text.count(b'"')


def _positions(block: bytes, mark: str) -> np.ndarray:
    return np.flatnonzero(
        np.frombuffer(block if ord(mark) in block else b"", dtype=np.uint8) == ord(mark)
    )


def _measure_rows(
    path: Path, block: bytes, header: Header, first_line: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the line that follows each row, and the number of cells in each row."""
    breaks, separators, quotes = (_positions(block, mark) for mark in ("\n", header.separator, '"'))
    last_lines = np.arange(len(breaks))
    if len(quotes):
        # The quotes cut the block into stretches, of which every second one is quoted.
        lines, cells = (
            np.diff(at.searchsorted(quotes), prepend=0, append=len(at))
            for at in (breaks, separators)
        )
        quoted = np.arange(len(lines)) & 1 == 1
        swallowed = quoted & (lines > 0) & (cells >= lines * max(len(header.names) - 1, 1))
        if swallowed.any():  # two stray quotes make one cell of the rows between them
            raise InputError(
                f"{path}, line {first_line + lines[: swallowed.argmax()].sum()}: {_UNCLOSED}"
            )
        last_lines, separators = (
            last_lines[np.repeat(~quoted, lines)],
            separators[np.repeat(~quoted, cells)],
        )
    starts, ends = np.append(0, last_lines + 1) + first_line, breaks[last_lines]
    before = np.append(0, separators.searchsorted(ends))
    widths = np.diff(before) + 1

    named = max(index for index, name in enumerate(header.names) if name) + 1
    long = np.flatnonzero(widths > named)
    tails = separators[before[long] + named - 1]
    filled = ends[long] - tails > widths[long] - named  # with more than separators
    for row, tail in zip(long[filled], tails[filled], strict=True):
        if tidy(block[tail : ends[row]].decode()).strip(f'{header.separator}" '):
            raise InputError(
                f"{path}, line {starts[row]} has more cells than the header has names; "
                f"a value that holds {header.separator!r} must be in double quotes"
            )
    return starts[1:], np.minimum(widths, named).astype(np.int16)
