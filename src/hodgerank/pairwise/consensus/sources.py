"""Read a tally from pairs, ballots or a LOLIB matrix."""

from pathlib import Path
from typing import TypeAlias, Unpack

import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables import TableOptions
from hodgerank.pairwise.consensus.lolib import is_lolib, read_lolib
from hodgerank.pairwise.consensus.tally import Tally
from hodgerank.pairwise.readers.ballots import Ballots
from hodgerank.pairwise.readers.entries import Entries
from hodgerank.pairwise.readers.pairs import PairsSource
from hodgerank.pairwise.readers.sources import SourceOptions, read_source, refuse_unused

Source: TypeAlias = Tally | PairsSource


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
    elif format == "lolib" or (not format and is_lolib(Path(source), encoding)):
        refuse_unused(given - {"format", "table"}, f"{source}, a LOLIB matrix")
        return read_lolib(Path(source), encoding)
    found = read_source(source, options, with_reliability=True)
    if isinstance(found, Entries):
        found = found.to_ballots()
    return Tally.from_ballots(found) if isinstance(found, Ballots) else Tally.from_pairs(found)
