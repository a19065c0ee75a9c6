"""The quick way through a large delimited file that has a line for each row, and quotes only around whole cells."""

from collections.abc import Collection
from typing import Any, TextIO

import numpy as np
import polars as pl

from hodgerank.tables.cells import Cells
from hodgerank.tables.size import check_rows

CHARACTERS_AT_ONCE = 16 << 20


def read_regular(stream: TextIO, separator: str, width: int, skipped: Collection[int]) -> list[Cells] | None:
    """The rest of the stream as `width` columns, the `skipped` ones blank; None if it is not such a file."""
    # All blocks share a column's numbering of its texts, which lasts only while a series holds it.
    known = {
        index: pl.Series(dtype=pl.Categorical(pl.Categories.random())) for index in range(width) if index not in skipped
    }
    schema: dict[str, Any] = {str(index): known[index].dtype if index in known else pl.String for index in range(width)}
    pieces: dict[int, list[np.ndarray]] = {index: [] for index in known}
    rows = 0
    while text := stream.read(CHARACTERS_AT_ONCE).removeprefix("\ufeff"):
        block = "".join([separator.join(schema), "\n", text, stream.readline()]).encode()
        try:
            frame = pl.read_csv(block, separator=separator, schema=schema, truncate_ragged_lines=False)
        except pl.exceptions.PolarsError:
            return None
        if not _has_a_line_a_row(block, len(frame)):
            return None
        if any(frame[:, index].str.contains('"', literal=True).any() for index in skipped):
            return None
        rows += len(frame)
        check_rows(rows - 1, stream.name)
        for index, column in pieces.items():
            codes = frame[:, index].fill_null("").to_physical().to_numpy()
            column.append(codes.astype(np.min_scalar_type(codes.max())))
    texts = {index: schema[str(index)].categories.to_series() for index in known}
    if any(column.str.contains('"', literal=True).any() for column in texts.values()):
        return None
    return [
        Cells.compact(np.concatenate(pieces.pop(index)), texts[index].to_numpy())
        if index in known
        else Cells.blank(rows)
        for index in range(width)
    ]


def _has_a_line_a_row(block: bytes, rows: int) -> bool:
    characters = np.frombuffer(block, dtype=np.uint8)
    line_ends = characters == ord("\n")
    if b"\0" in block or (b"\r" in block and ((characters[:-1] == ord("\r")) & ~line_ends[1:]).any()):
        return False
    return np.count_nonzero(line_ends[:-1]) == rows
