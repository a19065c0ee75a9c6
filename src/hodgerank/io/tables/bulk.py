"""The quick way through a large delimited file that keeps to the letter of the CSV standard."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import TextIO

import numpy as np
import polars as pl

from hodgerank.io.tables.cells import Cells
from hodgerank.io.tables.numbering import Numbering
from hodgerank.io.tables.size import check_rows

CHARACTERS_AT_ONCE = 4 << 20
MOST_LINES_IN_A_CELL = 1_000


def read_regular(
    stream: TextIO, separator: str, width: int, skipped: Collection[int], limit: int
) -> list[Cells] | None:
    """The rest of the stream as `width` columns, the `skipped` ones blank; None if it is not such a file."""
    schema = {str(index): pl.String for index in range(width)}
    numbering = Numbering(str(index) for index in range(width) if index not in skipped)
    rows = 0
    while text := stream.read(CHARACTERS_AT_ONCE):
        lines = [separator.join(schema), "\n", text if rows else text.removeprefix("\ufeff")]
        block = "".join([*lines, *_rest_of_row(stream, text)]).encode()
        if not _is_regular(block, separator):
            return None
        try:
            frame = pl.read_csv(block, separator=separator, schema=schema, truncate_ragged_lines=False)
        except pl.exceptions.PolarsError:
            return None
        if any(frame[:, index].str.contains("\n", literal=True).any() for index in skipped):
            return None  # lines are counted from the cells
        rows += len(frame)
        check_rows(rows - 1, stream.name, limit)
        numbering.add(frame)
    return [numbering.pop(name) if name in numbering.kinds else Cells.blank(rows) for name in schema]


def _rest_of_row(stream: TextIO, text: str) -> Iterator[str]:
    """The lines that end the last row of `text`, which may stop inside a quoted cell."""
    quotes = text.count('"') if '"' in text else 0
    for line in islice(iter(stream.readline, ""), MOST_LINES_IN_A_CELL):
        yield line
        quotes += line.count('"')
        if quotes % 2 == 0:
            return


def _is_regular(block: bytes, separator: str) -> bool:
    """Whether it is CSV to the letter of RFC 4180, on which all readers agree."""
    if b"\0" in block or (b"\r" in block and block.count(b"\r") != block.count(b"\r\n")):
        return False
    if b'"' not in block:
        return True
    characters = np.frombuffer(block + b"\n", dtype=np.uint8)
    quotes = np.flatnonzero(characters == ord('"'))
    outside = np.concatenate([characters[quotes[::2] - 1], characters[quotes[1::2] + 1]])
    return len(quotes) % 2 == 0 and bool(np.isin(outside, list(f'{separator}\r\n"'.encode()), kind="table").all())
