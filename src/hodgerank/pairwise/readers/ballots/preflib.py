"""Read PrefLib's ballots, in the format of 2022 and in the one before it."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse

from hodgerank.errors import InputError
from hodgerank.io.tables.kinds import is_kind
from hodgerank.io.text import Lines, read_lines, start_of
from hodgerank.pairwise.readers.ballots.rankings import Ballots, check_items
from hodgerank.words import counted

_SUFFIXES = tuple(
    f".{kind}{packing}" for kind in ("soc", "soi", "toc", "toi") for packing in ("", ".gz")
)
_FIELD = re.compile(r"#\s*([A-Z ]+?)\s*(\d{0,9})\s*:\s*(.*)")
_NUMBER = re.compile(r"\d{1,15}")
_OLD_NAME = re.compile(r"(\d{1,9})\s*,\s*(.*)")
_OLD_TOTALS = re.compile(r"\d+\s*,\s*(\d{1,15})\s*,\s*\d+")
_TIER = r"(?:\d{1,9}|\{(?:\d{1,9}(?:,\d{1,9})*)?\})"
_ORDER = re.compile(rf"((?:{_TIER}(?:,{_TIER})*)?),?")


def is_preflib(path: Path, encoding: str) -> bool:
    """Return whether the file's name, or else its start, is PrefLib's."""
    if is_kind(path, _SUFFIXES):
        return True
    head = [line for _, line in start_of(path, encoding)]
    is_old = len(head) > 1 and _NUMBER.fullmatch(head[0]) and _OLD_NAME.fullmatch(head[1])
    return bool(is_old) or any("NUMBER ALTERNATIVES" in line for line in head)


def read_preflib(path: Path, encoding: str) -> Ballots:
    """Read a header, then a line for each ballot: `12: 3,{1,4},2`, or formerly `12,3,{1,4},2`."""
    lines = read_lines(path, encoding)
    is_old = _NUMBER.fullmatch(lines[0][1])
    names, voters, lines = (_old_header if is_old else _header)(path, lines)
    separator = "," if is_old else ":"
    column = {key: index for index, key in enumerate(names)}
    columns = []
    places = []
    ends = [0]
    counts = []
    for number, line in lines:
        where = f"{path}, line {number}"
        count, found, order = re.sub(r"\s*([:,{}])\s*", r"\1", line).partition(separator)
        if not (found and _NUMBER.fullmatch(count) and _ORDER.fullmatch(order)):
            raise InputError(
                f"{where}: {line[:60]!r} is not a ballot such as '12{separator} 3,{{1,4}},2'"
            )
        for place, tier in enumerate(re.findall(r"(?<=\{)[\d,]+|\d+", order), 1):
            for key in map(int, tier.split(",")):
                if key not in column:
                    raise InputError(f"{where}: there is no alternative {key}")
                columns.append(column[key])
                places.append(place)
        if len(set(columns[ends[-1] :])) < len(columns) - ends[-1]:
            raise InputError(f"{where} ranks an item twice")
        ends.append(len(columns))
        counts.append(int(count))
    if not sum(counts):
        raise InputError(f"{path} has no ballots")
    if voters not in (None, sum(counts)):
        found = counted(sum(counts), "voter")
        raise InputError(f"{path} has {found}, but its header says {voters:,}")

    given = {key: name or str(key) for key, name in names.items()}
    uses = Counter(given.values())
    labels = [f"{name} ({key})" if uses[name] > 1 else name for key, name in given.items()]
    matrix = sparse.csr_array((places, columns, ends), shape=(len(counts), len(labels)))
    return Ballots.from_places(labels, matrix, np.array(counts))


def _header(path: Path, lines: Lines) -> tuple[dict[int, str], int | None, Lines]:
    """Read the `# FIELD: value` lines. Return the names, the number of voters and the rest."""
    matches = (_FIELD.fullmatch(line) for _, line in lines)
    fields = [found.groups() for found in matches if found]
    stated = {field: int(value) for field, _, value in fields if _NUMBER.fullmatch(value)}
    names = {int(key): name for field, key, name in fields if field == "ALTERNATIVE NAME" and key}
    size = stated.get("NUMBER ALTERNATIVES", len(names))
    if not size:
        raise InputError(
            f"{path} has no line '# NUMBER ALTERNATIVES: n', and does not start with that number"
        )
    check_items(size, path)
    if len(names) != size:
        names = {key: names.get(key, "") for key in range(1, size + 1)}
    ballots = [(number, line) for number, line in lines if not line.startswith("#")]
    return names, stated.get("NUMBER VOTERS"), ballots


def _old_header(path: Path, lines: Lines) -> tuple[dict[int, str], int | None, Lines]:
    """Read the number of items, a line `number,name` for each, and a line of totals."""
    size = int(lines[0][1])
    check_items(size, path)
    if len(lines) < size + 2:
        raise InputError(
            f"{path} ends before it has named {size:,} alternatives and counted the voters"
        )
    names = {}
    for number, line in lines[1 : size + 1]:
        found = _OLD_NAME.fullmatch(line)
        if not found or int(found[1]) in names:
            raise InputError(
                f"{path}, line {number}: {line[:60]!r} is not a new alternative such as '1,Ash'"
            )
        names[int(found[1])] = found[2]
    number, line = lines[size + 1]
    totals = _OLD_TOTALS.fullmatch(line)
    if not totals:
        raise InputError(
            f"{path}, line {number}: {line[:60]!r} is not 'voters,sum of counts,distinct ballots'"
        )
    return names, int(totals[1]), lines[size + 2 :]
