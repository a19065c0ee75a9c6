"""Read a matrix of wins in the format of LOLIB, the library of linear ordering problems."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.text import Lines, read_lines, start_of
from hodgerank.pairwise.consensus.tally import Tally, check_size
from hodgerank.pairwise.readers.ballots.preflib import is_preflib

_SIZE = re.compile(r"\d{1,9}")


def is_lolib(path: Path, encoding: str) -> bool:
    """Return whether the file starts with a size, and goes on with numbers."""
    head = start_of(path, encoding)
    start = _size_line(head)
    if start is None or is_preflib(path, encoding):
        return False
    return all(re.match(r"[-+.\d]\S*(\s|$)", line) for _, line in head[start + 1 : start + 2])


def _size_line(lines: Lines) -> int | None:
    """Return which of the first two lines holds the number of items, if either does."""
    return next((index for index, (_, line) in enumerate(lines[:2]) if _SIZE.fullmatch(line)), None)


def read_lolib(path: Path, encoding: str) -> Tally:
    """Read an optional title, the size, then the matrix by rows, wrapped anywhere.

    Items are numbered from 1.
    """
    lines = read_lines(path, encoding)
    start = _size_line(lines)
    size = 0 if start is None else int(lines[start][1])
    if start is None or not size:
        raise InputError(
            f"{path}, line {lines[0][0]}: a LOLIB file starts with the number of items"
        )
    check_size(size, f"{path}: a matrix")
    rows, count = [np.empty(0)], 0
    for number, line in lines[start + 1 :]:
        cells = line.split()
        try:
            values = np.array(cells, np.float64)
        except ValueError:
            values = pd.to_numeric(cells, errors="coerce")
        off_diagonal = np.arange(count, count + len(cells)) % (size + 1) > 0
        count += len(cells)
        is_bad = ~np.isfinite(values) | ((values < 0) & off_diagonal)
        if is_bad.any():
            column = is_bad.argmax()
            raise InputError(
                f"{path}, line {number}, column {column + 1}: {cells[column][:60]!r} is not a count"
            )
        rows.append(values)
    matrix = np.concatenate(rows)
    if len(matrix) != size**2:
        raise InputError(
            f"{path} has {len(matrix):,} entries, where a matrix of {size:,} items has {size**2:,}"
        )
    labels = pd.RangeIndex(1, size + 1)
    return Tally.from_matrix(pd.DataFrame(matrix.reshape(size, size), index=labels, columns=labels))
