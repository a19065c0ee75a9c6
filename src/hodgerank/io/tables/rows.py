"""Find the rows of delimited text, and refuse text that is not quoted as RFC 4180 asks."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import tidy
from hodgerank.io.tables.header import Header
from hodgerank.io.text import MAX_LINE

_UNCLOSED = "a double quote is opened and not closed"
_MISPLACED = (
    "a double quote is in the middle of a cell; put the whole cell in double quotes, "
    'with no space outside them, and write each of its own as ""'
)


class RowBlock(NamedTuple):
    """Some whole rows."""

    text: bytes
    lines: np.ndarray  # on which each starts
    widths: np.ndarray  # the number of cells in each, up to the last column that has a name


class _Text(NamedTuple):
    """Whole lines of a file, and the number of the first."""

    path: Path
    first_line: int
    content: bytes

    def positions(self, mark: str) -> np.ndarray:
        if ord(mark) not in self.content:  # which is far quicker to find out
            return np.empty(0, np.intp)
        return np.flatnonzero(np.frombuffer(self.content, dtype=np.uint8) == ord(mark))

    def error(self, position: int, problem: str) -> InputError:
        line = self.first_line + self.content.count(b"\n", 0, position)
        return InputError(f"{self.path}, line {line}: {problem}")


def row_blocks(path: Path, blocks: Iterable[str], header: Header) -> Iterator[RowBlock]:
    """Yield a file's rows, given its text in blocks of whole lines that start with the header."""
    waiting = _Text(path, header.lines_above + 1, b"")  # a row that a block left unfinished
    for block in blocks:
        text = waiting._replace(content=waiting.content + block.encode())
        quotes = text.positions('"')
        _refuse_misplaced_quotes(text, quotes, header.separator)
        end = _end_of_whole_rows(text.content, quotes)
        whole = text._replace(content=text.content[:end])
        breaks = whole.positions("\n")
        if end:
            yield _measure(whole, breaks, quotes[quotes < end], header)
        waiting = _Text(path, text.first_line + len(breaks), text.content[end:])
        if len(waiting.content.decode()) > MAX_LINE:
            break
    if waiting.content:
        raise waiting.error(0, _UNCLOSED)


def _refuse_misplaced_quotes(text: _Text, quotes: np.ndarray, separator: str) -> None:
    """Quotes open and close by turns, each at the edge of a cell or beside another quote."""
    characters = np.frombuffer(text.content, dtype=np.uint8)
    edges = list(f'{separator}\n"'.encode())
    opening = quotes[::2]
    closing = quotes[1::2]
    # A quote at the very start looks back at the last character, which is a line feed.
    is_sound = np.isin(characters[opening - 1], edges, kind="table")
    is_sound[: len(closing)] &= np.isin(characters[closing + 1], edges, kind="table")
    if not is_sound.all():
        raise text.error(opening[is_sound.argmin()], _MISPLACED)


def _end_of_whole_rows(content: bytes, quotes: np.ndarray) -> int:
    """Return where the last row starts if it ends inside a quoted cell, or else the text's end."""
    end = len(content)
    quotes_before = len(quotes)
    while quotes_before % 2:
        end = content.rfind(b"\n", 0, quotes[quotes_before - 1]) + 1
        quotes_before = int(quotes.searchsorted(end))
    return end


def _measure(text: _Text, breaks: np.ndarray, quotes: np.ndarray, header: Header) -> RowBlock:
    """Find each row's line and width, given the positions of the line feeds and the quotes."""
    separators = text.positions(header.separator)
    last_lines = np.arange(len(breaks))
    if len(quotes):
        # The quotes cut the text into stretches, of which every second one is quoted.
        breaks_in = _count_between(breaks, quotes)
        separators_in = _count_between(separators, quotes)
        is_quoted = np.arange(len(breaks_in)) % 2 == 1
        # Two stray quotes would make one cell of all the rows between them.
        holds_rows = (breaks_in > 0) & (separators_in >= breaks_in * max(len(header.names) - 1, 1))
        swallows = is_quoted & holds_rows
        if swallows.any():
            raise text.error(quotes[swallows.argmax() - 1], _UNCLOSED)
        last_lines = last_lines[np.repeat(~is_quoted, breaks_in)]
        separators = separators[np.repeat(~is_quoted, separators_in)]

    lines = text.first_line + np.append(0, last_lines[:-1] + 1)
    ends = breaks[last_lines]
    separators_before = np.append(0, separators.searchsorted(ends))
    widths = np.diff(separators_before) + 1

    named = max(index for index, name in enumerate(header.names) if name) + 1
    long = np.flatnonzero(widths > named)
    tails = separators[separators_before[long] + named - 1]  # where the cells with no name start
    has_more_than_separators = ends[long] - tails > widths[long] - named
    # Where the header and most rows end in cells with no name, a row as wide has none shifted.
    is_usual = (widths[long] == len(header.names)) & (widths[long] == np.median(widths))
    for index in np.flatnonzero(has_more_than_separators & ~is_usual):
        row = long[index]
        tail = text.content[tails[index] : ends[row]].decode()
        if tidy(tail).strip(f'{header.separator}" '):
            raise InputError(
                f"{text.path}, line {lines[row]} has more cells than the header has names; "
                f"a value that holds {header.separator!r} must be in double quotes"
            )
    return RowBlock(text.content, lines, np.minimum(widths, named).astype(np.int16))


def _count_between(marks: np.ndarray, quotes: np.ndarray) -> np.ndarray:
    """Count the marks before the first quote, between each two, and after the last."""
    return np.diff(marks.searchsorted(quotes), prepend=0, append=len(marks))
