"""Find the tennis matches that are dated when they cannot have been played."""

import numpy as np
import pandas as pd

from hodgerank.contests.formats.entries import Entries
from hodgerank.contests.formats.keys import day_numbers

# Evidence.
LOCATION = "location"
NUMBER = "number"  # of the tournament in its tour's year

FURTHEST_DAYS = 21  # of a match from the middle of its tournament
BETWEEN_EDITIONS_DAYS = 120
ENTRIES_OF_A_MATCH = 2
# The starts of the rounds' names, in order of play.
_ROUNDS = ["0th", "1st", "2nd", "3rd", "4th", "rou", "qua", "sem", "the"]
_FINAL = len(_ROUNDS) - 1


def misdated(entries: Entries) -> np.ndarray:
    """Return a mask of the entries far from their tournament, or before their earlier rounds.

    The entries are in time order.
    """
    day = pd.Series(day_numbers(entries["date"]))
    stage = stages(entries["round"])
    event = _events(entries)

    # Two tournaments may share a name, and a file may hold several years.
    has_several_finals = (stage == _FINAL).groupby(event).transform("sum") > ENTRIES_OF_A_MATCH
    if NUMBER in entries.evidence:
        number = np.where(has_several_finals, entries.evidence[NUMBER].codes, 0)
        event = event.groupby([event, number]).ngroup()
    starts_anew = has_several_finals & (day.groupby(event).diff() > BETWEEN_EDITIONS_DAYS)
    edition = [event, starts_anew.groupby(event).cumsum()]

    days = day.groupby(edition)
    stray = (day - days.transform("median")).abs() > FURTHEST_DAYS
    stray |= has_several_finals & (days.transform("size") == ENTRIES_OF_A_MATCH)

    by_round = day[stage[~stray].dropna().sort_values(kind="stable").index]
    player = pd.Series(entries["competitor"].codes)
    early = by_round < by_round.groupby([*edition, player]).cummax()
    return (stray | early.reindex(day.index, fill_value=False)).to_numpy()


def stages(rounds: pd.Categorical) -> pd.Series:
    """Return each round's place in the order of play, or NaN."""
    starts = [name.lower()[:3] for name in rounds.categories]
    stages = [_ROUNDS.index(start) if start in _ROUNDS else np.nan for start in starts]
    return pd.Series(np.append(stages, np.nan)[rounds.codes])


def _events(entries: Entries) -> pd.Series:
    """Number the tournaments, by file, name and any location."""
    keys = pd.DataFrame({"file": entries.file, "name": entries["tournament"].codes})
    if LOCATION in entries.evidence:
        keys["location"] = entries.evidence[LOCATION].codes
    return keys.groupby(list(keys)).ngroup()
