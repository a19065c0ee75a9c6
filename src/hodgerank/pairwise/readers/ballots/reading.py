"""Tell ballots from pairs, and read whichever a source holds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables import TableOptions, read_table
from hodgerank.io.tables.header import MissingColumns
from hodgerank.pairwise.readers.ballots.columns import guess_header
from hodgerank.pairwise.readers.ballots.preflib import is_preflib, read_preflib
from hodgerank.pairwise.readers.ballots.rankings import Ballots, Unranked
from hodgerank.pairwise.readers.ballots.tables import LAYOUTS, table_ballots
from hodgerank.pairwise.readers.pairs import Pairs, PairsSource, read_pairs

FORMATS = ("pairs", "matrix", "preflib", *LAYOUTS)
OTHER_LAYOUTS = (
    "For ballots, scores or a matrix of wins, set `format` and `columns`. For a row for each voter "
    "and item, set `voter` and `item`"
)


class BallotOptions(TypedDict, total=False):
    """How to read ballots. `weight` and `table` of `PairsOptions` apply to them too."""

    format: str | None
    """The layout, such as `ranks`, `choices`, `scores` or `matrix`. By default it is detected."""
    unranked: Unranked | None
    """Whether an item that a ballot leaves out comes `last`, or is `unseen`."""
    columns: Sequence[str]
    """The columns that hold the ranks, choices or scores. In a name, `*` stands for any text."""
    lower_is_better: Sequence[str]
    """The columns of a table of scores, such as errors, in which the lowest is best."""
    higher_is_better: Sequence[str]
    """Columns that look like errors, times or costs, but in which the highest is best."""


class _Unreadable(InputError):
    """A file is not a regular table, so it is not known whether it was meant to hold ballots."""


def read_pairs_or_ballots(
    source: PairsSource,
    pairs_reader: Callable[..., Pairs] = read_pairs,
    *,
    format: str | None = None,
    **options: Any,
) -> Pairs | Ballots:
    """Read a source as pairs if it has their columns, and otherwise as ballots.

    Args:
        source: A DataFrame or a path.
        pairs_reader: Reads pairs, given the source and the options that are not for ballots.
        format: What the source holds. By default it is detected.
        **options: See `PairsOptions` and `BallotOptions`.

    Raises:
        InputError: If the source is neither, its layout is unclear, or an option has no effect.
    """
    if format not in (None, *FORMATS):
        raise InputError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    only_for_ballots = sorted(options.keys() & BallotOptions.__annotations__.keys())
    for_pairs = {name: value for name, value in options.items() if name not in only_for_ballots}
    only_for_pairs = sorted(for_pairs.keys() - {"weight", "table"})
    encoding = options.get("table", TableOptions()).encoding
    if not format and not isinstance(source, pd.DataFrame) and is_preflib(Path(source), encoding):
        format = "preflib"

    if format not in (None, "pairs"):
        if only_for_pairs:
            raise InputError(f"{', '.join(only_for_pairs)} has no effect on ballots, only on pairs")
        ballots = find_ballots(source, format=format, **options)
        assert ballots, "a table in a given layout is read or refused"
        return ballots
    try:
        pairs = pairs_reader(source, **for_pairs)
    except MissingColumns as error:
        if format or only_for_pairs or error.found < 0:
            raise
        return _ballots_instead(source, options, str(error))
    if only_for_ballots:
        raise InputError(f"{', '.join(only_for_ballots)} has no effect on pairs, only on ballots")
    return pairs


def _ballots_instead(source: PairsSource, options: dict[str, Any], why_not_pairs: str) -> Ballots:
    can_read_again = isinstance(source, pd.DataFrame) or Path(source).is_file()  # not a pipe
    try:
        ballots = find_ballots(source, **options) if can_read_again else None
    except _Unreadable as error:
        raise InputError(f"{why_not_pairs}. It cannot be read as ballots either: {error}") from None
    if ballots is None:
        raise InputError(f"{why_not_pairs}. {OTHER_LAYOUTS}") from None
    return ballots


def find_ballots(
    source: PairsSource,
    *,
    format: str | None = None,
    unranked: Unranked | None = None,
    table: TableOptions | None = None,
    **columns: Any,
) -> Ballots | None:
    """Return the ballots that a source holds, or None for a table of something else."""
    table = table or TableOptions()
    ballots: Ballots | None
    if format == "preflib":
        if isinstance(source, pd.DataFrame):
            raise InputError("format='preflib' is for a file, not a DataFrame")
        if columns:
            raise InputError(f"{', '.join(columns)} has no effect on {source}, a PrefLib file")
        ballots = read_preflib(Path(source), table.encoding)
    else:
        try:
            cells = read_table(_with_index(source), options=table, guess_header=guess_header)
        except InputError as error:
            raise _Unreadable(str(error)) from None
        ballots = table_ballots(cells, format, **columns)
    return replace(ballots, unranked=unranked) if ballots and unranked else ballots


def _with_index(source: PairsSource) -> PairsSource:
    """Make a column of a DataFrame's index, if that holds names."""
    if not isinstance(source, pd.DataFrame):
        return source
    if pd.api.types.is_numeric_dtype(source.index) or source.index.name in source.columns:
        return source
    return source.reset_index(allow_duplicates=True)
