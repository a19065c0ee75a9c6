"""Tell ballots from pairs, and read whichever a source holds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables import TableOptions, read_table
from hodgerank.io.tables.header import MissingColumns
from hodgerank.pairwise.readers.ballots.columns import guess_header
from hodgerank.pairwise.readers.ballots.preflib import is_preflib, read_preflib
from hodgerank.pairwise.readers.ballots.rankings import Ballots, Unranked
from hodgerank.pairwise.readers.ballots.tables import LAYOUTS, table_ballots
from hodgerank.pairwise.readers.pairs import Pairs, PairsOptions, PairsSource, read_pairs

FORMATS = ("pairs", "preflib", *LAYOUTS)


class BallotOptions(TypedDict, total=False):
    """How to read ballots. `weight` and `table` of `PairsOptions` apply to them too."""

    format: str | None  # one of `FORMATS`. By default it is detected
    unranked: (
        Unranked | None
    )  # whether an item that a ballot leaves out comes `last`, or is `unseen`
    columns: Sequence[
        str
    ]  # the columns that hold the ranks, choices or scores. In a name, `*` stands for any text
    lower_is_better: Sequence[str]  # columns of a table of scores
    higher_is_better: Sequence[str]


class SourceOptions(PairsOptions, BallotOptions, total=False):
    """How to read a source of pairs or of ballots."""


_FOR_BALLOTS = BallotOptions.__annotations__.keys() - {"format"}


class _Unreadable(InputError):
    """A file is not a regular table, so it is not known whether it was meant to hold ballots."""


def read_pairs_or_ballots(
    source: PairsSource,
    pairs_reader: Callable[..., Pairs] = read_pairs,
    **options: Unpack[SourceOptions],
) -> Pairs | Ballots:
    """Read a source as pairs if it has their columns, and otherwise as ballots.

    Args:
        source: A DataFrame or a path.
        pairs_reader: Reads pairs, given the source and the options that are not for ballots.
        **options: See `PairsOptions` and `BallotOptions`.

    Raises:
        InputError: If the source is neither, its layout is unclear, or an option would have no effect.
    """
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    format = given.pop("format", None)
    if format not in (None, *FORMATS):
        raise InputError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    for_ballots = sorted(given.keys() & _FOR_BALLOTS)
    for_pairs = sorted(given.keys() - _FOR_BALLOTS - {"weight", "table"})
    encoding = given.get("table", TableOptions()).encoding
    if not format and not isinstance(source, pd.DataFrame) and is_preflib(Path(source), encoding):
        format = "preflib"
    if format in (None, "pairs"):
        try:
            pairs = pairs_reader(
                source, **{name: given[name] for name in given.keys() - _FOR_BALLOTS}
            )
        except MissingColumns as error:
            if format or for_pairs or error.found < 0:
                raise
            advice = "If a row is one voter's ballot, set `format` and `columns` instead"
            try:
                rereadable = (
                    isinstance(source, pd.DataFrame) or Path(source).is_file()
                )  # a pipe is not
                if rereadable and (ballots := find_ballots(source, **given)):
                    return ballots
            except _Unreadable as failure:
                advice = f"It cannot be read as ballots either: {failure}"
            raise InputError(f"{error}. {advice}") from None
        if for_ballots:
            raise InputError(f"{', '.join(for_ballots)} has no effect on pairs, only on ballots")
        return pairs
    if for_pairs:
        raise InputError(f"{', '.join(for_pairs)} has no effect on ballots, only on pairs")
    ballots = find_ballots(source, format=format, **given)
    assert ballots, "a table in a given layout is read or refused"
    return ballots


def find_ballots(
    source: PairsSource,
    *,
    format: str | None = None,
    unranked: Unranked | None = None,
    table: TableOptions | None = None,
    **columns: Any,
) -> Ballots | None:
    """Return the ballots that a source holds, or None for a table of something else, such as pairs.

    A table is read whole, so `read_pairs_or_ballots` tries the columns of pairs first. The options are the same.
    """
    table = table or TableOptions()
    ballots: Ballots | None
    if isinstance(source, pd.DataFrame):
        if format == "preflib":
            raise InputError("format='preflib' is for a file, not a DataFrame")
        named = (
            not pd.api.types.is_numeric_dtype(source.index)
            and source.index.name not in source.columns
        )
        frame = source.reset_index(allow_duplicates=True) if named else source
        ballots = table_ballots(
            read_table(frame, options=table, guess_header=guess_header), format, **columns
        )
    elif format == "preflib":
        if columns:
            raise InputError(
                f"{source} is a preflib file, which has no columns to pick with {', '.join(columns)}"
            )
        ballots = read_preflib(Path(source), table.encoding)
    else:
        try:
            cells = read_table(source, options=table, guess_header=guess_header)
        except InputError as error:
            raise _Unreadable(str(error)) from None
        ballots = table_ballots(cells, format, **columns)
    return replace(ballots, unranked=unranked) if ballots and unranked else ballots
