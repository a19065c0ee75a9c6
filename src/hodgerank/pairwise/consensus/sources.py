"""Read a tally from pairs, ballots or a LOLIB matrix."""

import re
from pathlib import Path
from typing import TypeAlias, Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables import TableOptions
from hodgerank.io.text import Lines, read_lines, start_of
from hodgerank.pairwise.consensus.tally import Tally, check_size
from hodgerank.pairwise.readers.ballots import Ballots
from hodgerank.pairwise.readers.ballots.preflib import is_preflib
from hodgerank.pairwise.readers.entries import Entries
from hodgerank.pairwise.readers.pairs import PairsSource
from hodgerank.pairwise.readers.sources import SourceOptions, read_source, refuse_unused

Source: TypeAlias = Tally | PairsSource

_SIZE = re.compile(r"\d{1,9}")


def read_tally(source: Source, **options: Unpack[SourceOptions]) -> Tally:
    """Count how often each item beat each other.

    Args:
        source: A DataFrame or a path that holds pairs, ballots or scores; a LOLIB file; or a
            `Tally`.
        **options: `format`, which is detected by default; `unranked`; the columns to use; and
            `table` for a file's encoding. See `BallotOptions` and `PairsOptions`.

    Returns:
        The tally, which any rule takes in place of the source.

    Raises:
        InputError: If the source cannot be read, or an option would have no effect on it.

    >>> votes = pd.DataFrame({"winner": ["A", "B"], "loser": ["B", "A"], "weight": [7, 4]})
    >>> read_tally(votes).to_frame().loc["A", "B"]
    np.float64(7.0)
    """
    given = {name for name, value in options.items() if value is not None}
    if "date" in given:
        raise InputError("date has no effect on a voting rule: select the rows first")
    if isinstance(source, Tally):
        refuse_unused(given - {"unranked"} if source.ballots else given, "this tally")
        if source.ballots and given:
            return Tally.from_ballots(source.ballots, unranked=options["unranked"])
        return source

    format = options.get("format")
    encoding = options.get("table", TableOptions()).encoding
    if isinstance(source, pd.DataFrame):
        if format == "lolib":
            raise InputError("format='lolib' is for a file: use Tally.from_matrix for a DataFrame")
    elif format == "lolib" or (not format and _is_lolib(Path(source), encoding)):
        refuse_unused(given - {"format", "table"}, f"{source}, a LOLIB matrix")
        return _read_lolib(Path(source), read_lines(Path(source), encoding))
    found = read_source(source, options, with_reliability=True)
    if isinstance(found, Entries):
        found = found.to_ballots()
    return Tally.from_ballots(found) if isinstance(found, Ballots) else Tally.from_pairs(found)


def _is_lolib(path: Path, encoding: str) -> bool:
    head = start_of(path, encoding)
    start = _size_line(head)
    if start is None or is_preflib(path, encoding):
        return False
    return all(re.match(r"[-+.\d]\S*(\s|$)", line) for _, line in head[start + 1 : start + 2])


def _size_line(lines: Lines) -> int | None:
    return next((index for index, (_, line) in enumerate(lines[:2]) if _SIZE.fullmatch(line)), None)


def _read_lolib(path: Path, lines: Lines) -> Tally:
    """Read an optional title, the size, then the matrix by rows, wrapped anywhere.

    Items are numbered from 1.
    """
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
