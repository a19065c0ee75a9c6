"""Tell from their names and cells what the columns of a survey or a table of scores hold."""

import re
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import median_low
from typing import TypeAlias

from hodgerank.errors import InputError
from hodgerank.io.labels import listed
from hodgerank.io.tables.cells import Cells
from hodgerank.io.tables.header import Header, MissingColumns, column_key, snake_case
from hodgerank.io.tables.spellings import is_missing

Columns: TypeAlias = Mapping[str, Cells]

_WORDS = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
]
_ORDINAL = rf"(\d{{1,4}}|{'|'.join(_WORDS)})(?:st|nd|rd|th)?"
_CHOICE = r"(?:rank(?:ed|ing)?|choice|pref(?:erence)?|pick|place)"
_RANK_CELL = re.compile(rf"(?:{_CHOICE}\W*|#)?{_ORDINAL}(?:[.,]0*)?(?: {_CHOICE})?", re.I)
_EXPONENT = re.compile(r"\d(\.\d*)?[eE]\+?0*\d")  # as NumPy saves whole numbers
_CHOICE_NAME = re.compile(
    rf"(?:^|_)(?:{_CHOICE}_?{_ORDINAL}|{_ORDINAL}_?{_CHOICE})(?:_|$)|^{_ORDINAL}$"
)
_QUESTION = re.compile(r"(.*)(?:\[(.+)\]| - (.+))")
# It may end with a percent sign, a footnote mark or a ± error.
NUMBER = re.compile(r"([-+−]?[\d.,' ]*\d(?:[eE][-+]?\d+)?) ?%?(?: ?(?:[*†]+|(?:±|\+/-).*))?")

METADATA = re.compile(
    r"(voter|respondent|response|participant|judge|ballot|user|subject)(_?(id|no|number))?|"
    r"(.*_)?id|#|no|index|unnamed_\d+|cast_vote_record|precinct|age|timestamp|status|progress|"
    r"finished|duration_in_seconds|location.*itude"
)
ITEM = re.compile(
    r"(model|item|method|algorithm|system|candidate|alternative|product|solver|llm)s?(_?(name|id))?"
)
SUMMARY = re.compile(
    r"(average|avg|mean|median|overall|total)(_score|_rank)?|rank(ing)?|param(eter)?s(_.)?|size|year"
)


def guess_header(path: Path, candidates: list[Header]) -> Header:
    """Return the first row that is as wide as most, with the separator that splits the most rows.

    Only a table of choices may have short rows. In any other, a missing cell would shift the rest.
    """
    rows: dict[str, list[Header]] = {}
    for row in candidates:
        if _count_filled(row.names) > 1:
            rows.setdefault(row.separator, []).append(row)
    if not rows:
        raise MissingColumns(f"{path} has no row of two or more cells")
    split = max(rows.values(), key=lambda split: (len(split), sum(len(row.names) for row in split)))
    width = median_low(len(row.names) for row in split)
    filled = median_low(_count_filled(row.names) for row in split)
    header = next(
        row for row in split if len(row.names) >= width and _count_filled(row.names) >= filled - 1
    )
    names = list(header.names)
    names[0] = names[0] or "index"  # pandas and R leave the column of row names unnamed
    named = [place for place, name in enumerate(names) if name]
    return header._replace(
        names=names, required=named[:1] if any(map(choice_number, names)) else named
    )


def _count_filled(names: Sequence[str]) -> int:
    return sum(map(bool, names))


def is_empty(text: str) -> bool:
    return is_missing(text) or text.lower() in (
        "undervote",
        "overvote",
        "skipped",
        "unranked",
        "not ranked",
    )


def rank_in(text: str) -> int | None:
    """Read a rank.

    >>> [rank_in(text) for text in ["2", "2.0e+00", "2nd", "Second choice", "Rank 2"]]
    [2, 2, 2, 2, 2]
    >>> rank_in("2.5"), rank_in("2 stars")
    (None, None)
    """
    return _number(_RANK_CELL.fullmatch(str(float(text)) if _EXPONENT.fullmatch(text) else text))


def choice_number(name: str) -> int | None:
    """Return which choice a column holds, if its name says.

    >>> [choice_number(name) for name in ["Rank2", "Your 2nd choice", "Best tree [2]"]]
    [2, 2, 2]
    >>> choice_number("Rank 3 trees [Ash]"), choice_number("Q2")
    (None, None)
    """
    bracketed = re.fullmatch(r".*\[(.+)\]", name)
    return _number(_CHOICE_NAME.search(snake_case(bracketed[1] if bracketed else name)))


def _number(found: re.Match[str] | None) -> int | None:
    if not found:
        return None
    text = found[found.lastindex or 0].lower()
    return _WORDS.index(text) + 1 if text in _WORDS else int(text)


def without_question(names: Sequence[str]) -> list[str]:
    """Drop a question that all the names start with.

    >>> without_question(["Rank the trees [Ash]", "Rank the trees [Birch]"])
    ['Ash', 'Birch']
    >>> without_question(["A - x", "B - y"])
    ['A - x', 'B - y']
    """
    parts = list(filter(None, map(_QUESTION.fullmatch, names)))
    if len(parts) == len(names) and len({found[1] for found in parts}) == 1:
        return [(found[2] or found[3]).strip() for found in parts]
    return list(names)


def select(names: Sequence[str], patterns: Sequence[str], keyword: str) -> list[str]:
    """Return the names that the patterns give, in the patterns' order."""
    if isinstance(patterns, str):
        patterns = [patterns]
    chosen = []
    for pattern in map(str, patterns):
        found = _matching(names, pattern)
        if not found:
            raise InputError(f"{keyword}: {pattern!r} is not among {listed(names)}")
        chosen += found
    return list(dict.fromkeys(chosen))


def _matching(names: Sequence[str], pattern: str) -> list[str]:
    """In a pattern, `*` stands for any text."""
    if pattern in names:
        return [pattern]
    if "*" not in pattern:
        return [name for name in names if column_key(name) == column_key(pattern)]
    glob = pattern.lower().replace("[", "[[]")
    return [name for name in names if fnmatchcase(name.lower(), glob)]


def is_named(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.fullmatch(snake_case(name)))


def mostly(cells: Cells, test: Callable[[str], object]) -> bool:
    """Return whether half of the filled cells pass, so that a typing error hides no column."""
    filled = ~cells.where(is_empty)
    return bool(filled.any() and cells.where(test)[filled].mean() >= 0.5)


def number_columns(cells: Columns, names: Sequence[str]) -> list[str]:
    return [name for name in names if mostly(cells[name], NUMBER.fullmatch)]


def rank_columns(cells: Columns, names: Sequence[str]) -> list[str]:
    """Return the largest set of k columns that mostly hold ranks up to k."""
    most = len(names)
    kept = [
        name for name in names if mostly(cells[name], lambda text: rank_in(text) in range(most + 1))
    ]
    return kept if len(kept) == most else rank_columns(cells, kept)


def share_names(cells: Columns, first: Sequence[str], second: Sequence[str]) -> bool:
    """Return whether a column of `first` has a name in common with another of `second`."""
    names = {column: set(filter(_is_name, cells[column].texts)) for column in {*first, *second}}
    named = [column for column in second if names[column]]
    return any(names[one] & names[other] for one in first for other in named if one != other)


def _is_name(text: str) -> bool:
    return not (is_empty(text) or NUMBER.fullmatch(text) or rank_in(text))
