"""Read CSV and other delimited text. Each block is put in standard form, checked, and then parsed by polars."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import tidy
from hodgerank.io.tables.header import HEADER_WITHIN_LINES, MAX_COLUMNS, Header, MissingColumns, Request
from hodgerank.io.tables.numbering import Numbering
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

    wanted = request.wanted(header)
    schema = {str(index): pl.String for index in range(len(header.names) + 1)}  # with one, polars skips empty lines
    numbering = Numbering(map(str, wanted))
    lines, widths, line, undecoded = [], [], header.lines_above + 1, False
    for text in _standard_blocks(blocks, header.separator):
        if text is None:
            raise InputError(f"{path}, line {line}: {_UNCLOSED}")
        block, undecoded = text.encode(), undecoded or UNDECODED in text
        starts, counts = _measure_rows(path, block, header, line)
        lines.append(starts[:-1])
        widths.append(counts)
        line = starts[-1]
        check_rows(sum(map(len, lines)) - 1, path, request.options.MAX_ROWS)
        block = f"{header.separator.join(schema)}\n".encode() + block
        rows = pl.read_csv(block, separator=header.separator, schema=schema, truncate_ragged_lines=True)
        numbering.add(rows[1:] if len(lines) == 1 else rows)
    return Table(
        path,
        request.options,
        [(name, numbering.pop(str(index)).tidied()) for index, name in wanted.items()],
        np.concatenate(lines)[1:],
        header=header,
        widths=np.concatenate(widths)[1:],
        undecoded=undecoded,
    )


def _find_header(path: Path, head: list[str], request: Request) -> Header:
    candidates = (
        Header(list(islice(_first_row("\n".join(head[above:]), separator), MAX_COLUMNS + 1)), above, separator)
        for above in range(len(head))
        for separator in SEPARATORS
    )
    misread = InputError(f"{path} {wrong_encoding(request.options.encoding)}")
    if "\0" in "".join(head[:2]):  # as in UTF-16
        raise misread
    try:
        return request.find_header(path, candidates)
    except MissingColumns as error:
        raise misread if UNDECODED in "".join(head[:1]) else error from None


def _first_row(text: str, separator: str) -> Iterator[str]:
    text = text.removeprefix("\ufeff")
    for cell in re.finditer(_CELL.format(separator), text):
        yield tidy(((cell[1] or "").replace('""', '"') + cell[3])[:1000])
        if not text.startswith(separator, cell.end()):
            return


def _standard_blocks(blocks: Iterable[str], separator: str) -> Iterator[str | None]:
    """Yield whole rows that are quoted as RFC 4180 asks, and then None if a quote is never closed."""
    open_row = ""
    for block in blocks:
        text = _requote(open_row + block, separator)
        end, quotes = len(text), text.count('"') if '"' in text else 0
        while quotes % 2:  # the block ends inside a quoted cell, so its last row waits for the next block
            start = text.rfind("\n", 0, text.rfind('"', 0, end)) + 1
            end, quotes = start, quotes - text.count('"', start, end)
        if end:
            yield text[:end]
        if len(open_row := text[end:]) > MAX_LINE:
            break
    if open_row:
        yield None


def _requote(text: str, separator: str) -> str:
    r"""Put quotes that people type, as in `5" nails` or `, "Ayr"`, in the standard form.

    >>> _requote('5" nails, "Ayr"\n', ",")
    '"5"" nails","Ayr"\n'
    """
    if '"' not in text:
        return text
    characters = np.frombuffer(f"\n{text}".encode(), dtype=np.uint8)
    quotes = np.flatnonzero(characters == ord('"'))
    outside = np.concatenate([characters[quotes[::2] - 1], characters[quotes[1::2] + 1]])
    if np.isin(outside, list(f'{separator}\n"'.encode()), kind="table").all():
        return text

    def standard(cell: re.Match[str]) -> str:
        quoted, closing, rest = cell.groups()
        return '"' + (quoted or "") + rest.replace('"', '""') + ('"' if closing is None else closing)

    return re.sub(rf'(?<![^{separator}\n])(?=[^{separator}\n"]*+"){_CELL.format(separator)}', standard, text)


def _measure_rows(path: Path, block: bytes, header: Header, first_line: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the line on which each row and the next block start, and the number of cells in each row."""
    characters = np.frombuffer(block, dtype=np.uint8)
    breaks, separators = (np.flatnonzero(characters == ord(mark)) for mark in ("\n", header.separator))
    last_lines = np.arange(len(breaks))
    if b'"' in block:
        is_quote = characters == ord('"')
        quoted = np.logical_xor.accumulate(is_quote)
        last_lines = last_lines[~quoted[breaks]]
        if len(last_lines) < len(breaks):  # two stray quotes make one cell of the rows between them
            spans = np.flatnonzero(is_quote).reshape(-1, 2)
            lines, cells = (np.diff(marks.searchsorted(spans)).ravel() for marks in (breaks, separators))
            for start, _ in spans[(lines > 0) & (cells >= lines * max(len(header.names) - 1, 1))]:
                raise InputError(f"{path}, line {first_line + breaks.searchsorted(start)}: {_UNCLOSED}")
        separators = separators[~quoted[separators]]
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
    return starts, np.minimum(widths, named).astype(np.int16)
