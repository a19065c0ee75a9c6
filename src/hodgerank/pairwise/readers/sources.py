"""Read any source of comparisons: pairs, a matrix, ballots, or a row for each voter and item."""

from functools import partial
from typing import Any

from hodgerank.errors import InputError
from hodgerank.pairwise.readers.ballots import BallotOptions, Ballots, read_pairs_or_ballots
from hodgerank.pairwise.readers.context import Context
from hodgerank.pairwise.readers.entries import Entries, EntryOptions, read_entries
from hodgerank.pairwise.readers.layouts import PairsOptions
from hodgerank.pairwise.readers.matrix import read_matrix
from hodgerank.pairwise.readers.pairs import Pairs, PairsSource, read_pairs


class SourceOptions(PairsOptions, BallotOptions, EntryOptions, total=False):
    """How to read a source."""


def read_source(
    source: PairsSource,
    options: SourceOptions,
    *,
    with_dates: bool = False,
    with_reliability: bool = False,
    context: Context | None = None,
) -> Pairs | Ballots | Entries:
    """Read a source in the layout that the options name, or else detect pairs or ballots.

    Args:
        source: A DataFrame or a path.
        options: The layout and its columns.
        with_dates: Whether to read the rows' dates.
        with_reliability: Whether to read the reliability of pairs, if they have one.
        context: Further columns to read.

    Raises:
        InputError: If the source cannot be read, or an option would have no effect on it.
    """
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    unknown = given.keys() - SourceOptions.__annotations__.keys()
    if unknown:
        raise TypeError(f"unknown option {', '.join(sorted(unknown))}")
    context = context or Context()
    further = {name for name, value in context._asdict().items() if value not in (None, False, ())}
    if with_dates:
        further.add("decay_days")

    columns: Any = {role: given[role] for role in EntryOptions.__annotations__ if role in given}
    if columns:
        allowed = {*columns, "unranked", "date", "table", "by", "decay_days"}
        refuse_unused({*given, *further} - allowed, "a table with a row for each voter and item")
        return read_entries(
            source,
            columns,
            unranked=given.get("unranked"),
            date=str(given.get("date", "date")) if with_dates else None,
            by=None if context.by is None else str(context.by),
            table=given.get("table"),
        )
    if given.get("format") == "matrix":
        refuse_unused({*given, *further} - {"format", "table"}, "a matrix")
        return read_matrix(source, given.get("table"))
    pairs_reader = partial(
        read_pairs, with_dates=with_dates, with_reliability=with_reliability, context=context
    )
    found = read_pairs_or_ballots(source, pairs_reader, **given)
    if isinstance(found, Ballots):
        refuse_unused(further, "ballots")
    return found


def refuse_unused(options: set[str], what: str) -> None:
    """Refuse any of `options`, since they have no effect on `what`."""
    if options:
        raise InputError(f"{', '.join(sorted(options))} has no effect on {what}")
