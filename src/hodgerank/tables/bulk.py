"""The quick way through a large delimited file that has a line for each row, and quotes only around whole cells."""

from collections.abc import Collection
from typing import TextIO

import numpy as np
import polars as pl

from hodgerank.tables.cells import Cells
from hodgerank.tables.numbering import Numbering
from hodgerank.tables.size import check_rows

CHARACTERS_AT_ONCE = 4 << 20


def read_regular(stream: TextIO, separator: str, width: int, skipped: Collection[int]) -> list[Cells] | None:
    """The rest of the stream as `width` columns, the `skipped` ones blank; None if it is not such a file."""
    schema = {str(index): pl.String for index in range(width)}
    numbering = Numbering(str(index) for index in range(width) if index not in skipped)
    rows = 0
    while text := stream.read(CHARACTERS_AT_ONCE).removeprefix("\ufeff"):
        block = "".join([separator.join(schema), "\n", text, stream.readline()]).encode()
        try:
            frame = pl.read_csv(block, separator=separator, schema=schema, truncate_ragged_lines=False)
        except pl.exceptions.PolarsError:
            return None
        stray_quotes = (frame[:, index].str.contains('"', literal=True).any() for index in skipped)
        if not _has_a_line_a_row(block, len(frame)) or any(stray_quotes):
            return None
        rows += len(frame)
        check_rows(rows - 1, stream.name)
        numbering.add(frame)
    columns = [numbering.pop(name) if name in numbering.kinds else Cells.blank(rows) for name in schema]
    return None if any('"' in "".join(cells.texts) for cells in columns) else columns


def _has_a_line_a_row(block: bytes, rows: int) -> bool:
    characters = np.frombuffer(block, dtype=np.uint8)
    line_ends = characters == ord("\n")
    if b"\0" in block or (b"\r" in block and ((characters[:-1] == ord("\r")) & ~line_ends[1:]).any()):
        return False
    return np.count_nonzero(line_ends[:-1]) == rows
