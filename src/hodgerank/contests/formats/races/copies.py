"""Check that the copies of a race in several files agree."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.formats.entries import Copies, Entries, took_part
from hodgerank.contests.formats.fields import key_of
from hodgerank.contests.formats.keys import first_rows
from hodgerank.contests.formats.races.positions import places
from hodgerank.errors import InputError

EXACT = 1e-9


def refuse_different_entrants(entries: Entries, copies: Copies) -> None:
    """Refuse a copy that lacks an entrant, unless it has fewer rows than its own `ran` says."""
    rows = copies.rows
    race = entries["contest_id"].codes[rows].astype(np.int64)
    file = entries.file[rows]
    started = took_part(entries.status[rows])
    listing = first_rows(race * len(entries.sources) + file)
    is_new = started & (copies.original == np.arange(len(rows)))
    in_this_file = np.bincount(listing, started)[listing]
    in_any_file = np.bincount(race, is_new)[race]
    lacks_some = in_this_file < in_any_file
    if "ran" in entries:
        declared = pd.Series(entries["ran"][rows]).groupby(listing).transform("max").to_numpy()
        lacks_some &= ~(in_this_file < declared)
    if not lacks_some.any():
        return

    short = lacks_some.argmax()
    competitor = entries["competitor"].codes[rows]
    listed = competitor[(listing == listing[short]) & started]
    is_lacking = (race == race[short]) & started & ~np.isin(competitor, listed)
    row = rows[is_lacking.argmax()]
    claims = [(entries.file[row], f", line {entries.line[row]} has it"), (file[short], " does not")]
    raise _disagreement(entries, row, claims)


def refuse_different_results(
    entries: Entries, copies: Copies, measures: Sequence[str], rounding: Mapping[str, float]
) -> None:
    """Refuse copies that differ in a position or a measure, by more than another source rounds."""
    rows, original = copies
    status = entries.status[rows]
    place = places(entries["position"].take(rows))
    for field in ["position", *measures]:
        if field == "position":  # two codes may mean the same
            values = np.where(np.isnan(place), -status, place)
        else:
            values = entries[field][rows]
        if field == "margin":  # a winner's may be left empty
            values = np.where((place == 1) & np.isnan(values), 0, values)

        names = np.array([source.column(field) for source in entries.sources])
        column = pd.factorize(names)[0][entries.file[rows]]
        slack = np.where(column == column[original], EXACT, rounding.get(field, 0))
        agrees = np.isclose(values, values[original], rtol=0, atol=slack, equal_nan=True)
        differs = took_part(status) & ~agrees
        if not differs.any():
            continue
        copy = differs.argmax()
        claims = []
        for row in (rows[original[copy]], rows[copy]):
            claim = f", line {entries.line[row]} has {key_of(field)} {entries[field][row]}"
            claims.append((entries.file[row], claim))
        raise _disagreement(entries, rows[copy], claims)


def _disagreement(entries: Entries, row: int, claims: list[tuple[int, str]]) -> InputError:
    """Make the error about an entry, given the number of each file and what it says."""
    message = entries.sport.say(
        "two copies of {contest} {id!r} disagree on {name!r}: {claims}",
        id=entries["contest_id"][row],
        name=entries["competitor"][row],
        claims="; ".join(f"{entries.sources[file].path}{claim}" for file, claim in sorted(claims)),
    )
    return InputError(message)
