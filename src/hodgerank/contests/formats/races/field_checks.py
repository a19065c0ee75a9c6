"""Check each race's field: its size, its winners and its competitors' names."""

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import NOT_MODELLED, READ, Audit
from hodgerank.contests.formats.keys import day_numbers, repeats

# Over so many days and entries, most competitors should appear again.
RUN_AGAIN_DAYS = 180
MANY_ENTRIES = 1000


def check_sizes(audit: Audit, place: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the entries of incomplete races, and of places beyond the field's size."""
    entries = audit.entries
    size = audit.contests.spread(audit.contests.size)
    declared = size
    if "ran" in entries:
        declared = audit.in_contest(np.fmax, entries["ran"])
        entries["ran"] = declared
    incomplete = size < declared
    if "ran" in entries:
        audit.warn("incomplete {contests}, with fewer rows than `ran`", incomplete, NOT_MODELLED)
        audit.warn("{contests} with more rows than `ran`", size > declared)
        audit.count(READ, "in whole {contests}", ~incomplete)
    beyond = place > np.fmax(size, declared)
    treatment = "used as given; rows may be missing, or the place may be a code for a non-finisher"
    audit.warn("places beyond the number of {entrants}", beyond, treatment)
    return incomplete, beyond


def shares_of_win(audit: Audit, place: np.ndarray) -> np.ndarray:
    """Return each entry's share of first place."""
    is_first = place == 1
    winners = audit.in_contest(np.add, is_first)
    crowded = is_first & (winners > 1) & audit.any_in_contest(place == 2)
    treatment = "a dead heat, unless two {contests} share an id"
    audit.warn("{contests} with two winners and a second", crowded, treatment)
    return is_first / np.maximum(winners, 1)


def check_names(audit: Audit) -> None:
    """Warn of one competitor under several names, and of several under one."""
    entries = audit.entries
    codes = entries.codes("competitor")
    names = entries["competitor"].categories
    if "horse_id" in entries:
        ids = pd.Series(entries["horse_id"].codes)
        ids = ids.where(ids >= 0)
        audit.warn(
            "names with more than one horse_id",
            (ids > ids.groupby(codes).transform("min")).to_numpy(),
            "one {competitor}, unless `columns` gives horse_id",
        )

    days = day_numbers(entries["date"])
    is_long = np.ptp(days) > RUN_AGAIN_DAYS and len(codes) > MANY_ENTRIES
    if is_long and len(names) > 0.9 * len(codes):
        audit.warn(
            "{competitors} with one run, as nearly all have",
            np.bincount(codes)[codes] == 1,
            "used as given; "
            "a {competitor} needs the same name or id in every {contest} to be rated",
        )
    again = repeats(days * len(names) + codes)
    audit.warn("{competitors} in a second {contest} on one day", again)
