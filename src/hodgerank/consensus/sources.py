"""Read a tally from pairs, a LOLIB matrix or PrefLib ballots."""

import gzip
import re
import zlib
from collections import Counter
from pathlib import Path
from typing import Literal, TypeAlias, Unpack

import numpy as np
import pandas as pd

from hodgerank.consensus.tally import Tally, add_ballot, check_size
from hodgerank.errors import InputError
from hodgerank.io.pairs import PairsOptions, PairsSource, read_pairs
from hodgerank.io.tables import TableOptions
from hodgerank.io.tables.kinds import SUFFIXES, is_kind

Source: TypeAlias = Tally | PairsSource
Format = Literal["pairs", "lolib", "preflib"]

_PREFLIB_TYPES = {".soc", ".soi", ".toc", ".toi"}
_FIELD = re.compile(r"#\s*([A-Z ]+?)\s*(\d*)\s*:(.*)")
_TIER = r"(?:\d{1,9}|\{(?:\d{1,9}(?:,\d{1,9})*)?\})"
_BALLOT = re.compile(rf"(\d{{1,15}}):((?:{_TIER}(?:,{_TIER})*)?),?")
_SIZE = re.compile(r"\s*(\d{1,9})\s*")


def read_tally(source: Source, *, format: Format | None = None, **options: Unpack[PairsOptions]) -> Tally:
    """Count how often each item beat each other.

    Args:
        source: A DataFrame of pairs, a path, or a `Tally`, which is returned as it is.
        format: The file's format. By default it is detected from the file's name, or else from its first lines.
        **options: The columns of a table of pairs (see `PairsOptions`), and `table` for a file's encoding.

    Returns:
        The tally, which any rule takes in place of the source.

    Raises:
        InputError: If the source cannot be read, or an option would have no effect on it.

    >>> read_tally(pd.DataFrame({"winner": ["A", "B"], "loser": ["B", "A"], "weight": [7, 4]})).to_frame().loc["A", "B"]
    np.float64(7.0)
    """
    if format not in (None, "pairs", "lolib", "preflib"):
        raise InputError(f"format must be pairs, lolib or preflib, not {format!r}")
    if "date" in options:
        raise InputError("date has no effect on a voting rule: select the rows first")
    columns = sorted(options.keys() - {"table"})
    if isinstance(source, Tally):
        if unused := [*options, *(["format"] if format else [])]:
            raise InputError(f"{', '.join(unused)} has no effect on a tally: pass it to read_tally with the source")
        return source
    if isinstance(source, pd.DataFrame):
        if format not in (None, "pairs"):
            raise InputError(f"format={format!r} is for a file, not a DataFrame")
    else:
        path, encoding = Path(source), options.get("table", TableOptions()).encoding
        format = format or _detect_format(path, encoding)
        if format != "pairs":
            if columns:
                raise InputError(f"{path} is a {format} file, which has no columns to pick with {', '.join(columns)}")
            return (_read_lolib if format == "lolib" else _read_preflib)(path, _lines(path, encoding))
    return Tally.from_pairs(read_pairs(source, with_reliability=True, **options))


def _detect_format(path: Path, encoding: str) -> Format:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _PREFLIB_TYPES:
        return "preflib"
    if is_kind(path, SUFFIXES) or not path.is_file():  # a pipe cannot be read twice
        return "pairs"
    head = _lines(path, encoding, 100_000)
    start = _size_line(head)
    if start is not None and all(re.match(r"[-+.\d]\S*(\s|$)", line) for _, line in head[start + 1 : start + 2]):
        return "lolib"
    return "preflib" if any("NUMBER ALTERNATIVES" in line for _, line in head) else "pairs"


def _lines(path: Path, encoding: str, characters: int = -1) -> list[tuple[int, str]]:
    """Return the lines that are not blank, each with its number."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding=encoding) as file:
            text = file.read(characters).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"{path} is not {encoding} text: save it as UTF-8, or set encoding") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    if not text.strip():
        raise InputError(f"{path} is empty")
    return [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def _size_line(lines: list[tuple[int, str]]) -> int | None:
    return next((index for index, (_, line) in enumerate(lines[:2]) if _SIZE.fullmatch(line)), None)


def _read_lolib(path: Path, lines: list[tuple[int, str]]) -> Tally:
    """Read an optional title, the size, then the matrix by rows, wrapped anywhere. Items are numbered from 1."""
    start = _size_line(lines)
    if start is None or not (size := int(lines[start][1])):
        raise InputError(f"{path}, line {lines[0][0]}: a LOLIB file starts with the number of items")
    check_size(size, f"{path}: a matrix")
    rows, count = [np.empty(0)], 0
    for number, line in lines[start + 1 :]:
        cells = line.split()
        try:
            values = np.array(cells, np.float64)
        except ValueError:
            values = pd.to_numeric(cells, errors="coerce")
        off_diagonal = np.arange(count, count := count + len(cells)) % (size + 1) > 0
        for column in np.flatnonzero(~np.isfinite(values) | (values < 0) & off_diagonal)[:1]:
            raise InputError(f"{path}, line {number}, column {column + 1}: {cells[column][:60]!r} is not a count")
        rows.append(values)
    matrix = np.concatenate(rows)
    if len(matrix) != size**2:
        raise InputError(f"{path} has {len(matrix):,} entries, where a matrix of {size:,} items has {size**2:,}")
    labels = pd.RangeIndex(1, size + 1)
    return Tally.from_matrix(pd.DataFrame(matrix.reshape(size, size), index=labels, columns=labels))


def _read_preflib(path: Path, lines: list[tuple[int, str]]) -> Tally:
    """Read a header of `# FIELD: value` lines, then one line per ballot: `count: 3,{1,4},2`."""
    fields = [found.groups() for _, line in lines if (found := _FIELD.fullmatch(line))]
    stated = {field: int(value) for field, _, value in fields if _SIZE.fullmatch(value)}
    names = {int(key): name.strip() for field, key, name in fields if field == "ALTERNATIVE NAME" and key}
    size = stated.get("NUMBER ALTERNATIVES", len(names))
    if not size:
        raise InputError(f"{path} has no line '# NUMBER ALTERNATIVES: n', as PrefLib files have had since 2022")
    check_size(size, f"{path}: a set of ballots")
    keys = sorted(names) if len(names) == size else range(1, size + 1)
    place = {key: index for index, key in enumerate(keys)}

    wins, voters = np.zeros((size, size)), 0
    for number, line in lines:
        if line.startswith("#"):
            continue
        where = f"{path}, line {number}"
        ballot = _BALLOT.fullmatch(re.sub(r"\s*([:,{}])\s*", r"\1", line))
        if not ballot:
            raise InputError(f"{where}: {line[:60]!r} is not a ballot such as '12: 3,{{1,4}},2'")
        groups = re.findall(r"\{([\d,]+)\}|(\d+)", ballot[2])
        try:
            tiers = [[place[int(key)] for key in "".join(group).split(",")] for group in groups]
        except KeyError as error:
            raise InputError(f"{where}: there is no alternative {error}") from None
        add_ballot(wins, tiers, int(ballot[1]), where)
        voters += int(ballot[1])
    if not voters:
        raise InputError(f"{path} has no ballots")
    if voters != stated.get("NUMBER VOTERS", voters):
        raise InputError(f"{path} has {voters:,} voters, but its NUMBER VOTERS line says {stated['NUMBER VOTERS']:,}")

    given = [names.get(key) or str(key) for key in keys]
    uses = Counter(given)
    labels = [f"{name} ({key})" if uses[name] > 1 else name for key, name in zip(keys, given, strict=True)]
    return Tally.from_matrix(pd.DataFrame(wins, index=labels, columns=labels))
