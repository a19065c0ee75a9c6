"""Give each side one spelling and each match an id, across all the files.

Nothing in the results tells which side a file listed first, unless that side was at home.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from hodgerank.contests.formats.entries import Entries, Status
from hodgerank.contests.formats.fields import POOL
from hodgerank.contests.formats.ids import compact_dates, slug
from hodgerank.contests.formats.keys import first_rows
from hodgerank.io.tables import Cells

# Evidence.
MATCH = "match"  # a key that the two entries of a match share, and no others in their file
SIDE = "side"  # 0 for the side that the file lists first, and 1 for the other
TIME = "time"  # orders a day's matches: the seconds since midnight, or the round of a tournament
TURN = "turn"  # the match's rank by any time, by its sides' names, and among their day's meetings


def one_spelling(entries: Entries, name_keys: Callable[[list[str]], list[str]]) -> pd.Categorical:
    """Give each competitor its commonest spelling, among those that have the same key.

    A name that is in two countries or tours gets each as a suffix. A namesake who first appears
    after the known entries changes no earlier name.
    """
    uses = pd.DataFrame({"name": entries["competitor"], "pool": entries.columns.get(POOL, "")})
    groups = uses.groupby(["name", "pool"], observed=True, dropna=False)
    seen = groups.size().reset_index(name="uses")
    seen = seen.astype({"name": object, "pool": object}).fillna("")
    seen["key"] = name_keys(seen["name"].tolist())
    group = groups.ngroup().to_numpy()
    seen["precedence"] = entries.precedence(group, len(seen))
    seen["is_known"] = np.bincount(group, entries.is_known) > 0
    seen["given_pool"] = seen["pool"].where(seen["pool"] != "")

    by_key = seen.sort_values("precedence").groupby("key")
    names = by_key["name"].transform("first").sort_index()
    first_pool = by_key["given_pool"].transform("first").sort_index()
    is_elsewhere = seen["given_pool"].notna() & (seen["pool"] != first_pool)
    known_in_two = (is_elsewhere & seen["is_known"]).groupby(seen["key"]).transform("any")
    is_shared = (is_elsewhere | known_in_two) & (names != "")
    names = names.mask(is_shared, names + " (" + seen["pool"] + ")")
    spellings = pd.Categorical(names.where(names != "").astype("str"))
    return spellings.take(group)


def identify_matches(entries: Entries) -> np.ndarray:
    """Give each match its id and turn, and mark those that lack a date or two different names.

    A match that its file repeats exactly gets the id of the first, and any other meeting of the
    same sides on that day gets a number after its id.

    Returns:
        The order of the entries that puts the side at home first, or else the first by name.
    """
    key = entries.file.astype(np.int64) * len(entries) + entries.evidence.pop(MATCH)
    match, _ = pd.factorize(key)
    sides = _ordered_sides(entries, match, entries.evidence.pop(SIDE))
    names = entries["competitor"]
    first = names.codes[sides[:, 0]]
    second = names.codes[sides[:, 1]]
    dates = entries["date"][sides[:, 0]]

    fixtures = {
        "file": entries.file[sides[:, 0]],
        "day": dates.view(np.int64),
        "first": first,
        "second": second,
    }
    if TIME in entries.evidence:
        fixtures[TIME] = np.nan_to_num(entries.evidence[TIME][sides[:, 0]], nan=-1)
    meeting = _number_meetings(entries, sides, pd.DataFrame(fixtures))
    if TIME in fixtures:
        meeting = _in_order_of_time(pd.DataFrame(fixtures), meeting)
    slugs = _slugs(entries)
    ids = compact_dates(dates) + "-" + slugs[first] + "-v-" + slugs[second]
    is_rematch = meeting > 1
    ids[is_rematch] += [f"-{number}" for number in meeting[is_rematch]]
    entries["contest_id"] = Cells.of(ids).categorical().take(match)
    time = fixtures.get(TIME, np.zeros(len(meeting)))
    entries.evidence[TURN] = np.argsort(np.lexsort([meeting, second, first, time]))[match]

    nameless = (first < 0) | (second < 0) | (first == second)
    entries.status[nameless[match]] = Status.NAMELESS
    entries.status[np.isnat(entries["date"])] = Status.UNDATED
    return sides.ravel()


def _ordered_sides(entries: Entries, match: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Return the two rows of each match."""
    sides = np.empty((match.max() + 1, 2), dtype=np.intp)
    sides[match, side] = np.arange(len(entries))
    names = entries["competitor"].codes
    swap = names[sides[:, 0]] > names[sides[:, 1]]
    if "home" in entries:
        is_home = entries["home"][sides] == 1
        swap = (swap | is_home[:, 1]) & ~is_home[:, 0]
    sides[swap] = sides[swap, ::-1]
    return sides


def _number_meetings(entries: Entries, sides: np.ndarray, fixtures: pd.DataFrame) -> np.ndarray:
    """Number from 1 the different matches that have the same row of `fixtures`."""
    meeting = np.ones(len(fixtures), dtype=np.int64)
    shared = np.flatnonzero(fixtures.duplicated(keep=False))
    if not len(shared):
        return meeting

    contents = np.zeros(len(shared), dtype=np.int64)  # equal where two matches are in every way
    columns = [entries.file, entries.status, *entries.columns.values(), *entries.evidence.values()]
    for column in columns:
        for rows in sides[shared].T:
            codes, values = pd.factorize(column.take(rows), use_na_sentinel=False)
            contents, _ = pd.factorize(contents * len(values) + codes)
    original = first_rows(contents)
    meetings = fixtures.take(shared).assign(is_new=original == np.arange(len(shared)))
    so_far = meetings.groupby(list(fixtures))["is_new"].cumsum().to_numpy()
    meeting[shared] = so_far[original]
    return meeting


def _in_order_of_time(fixtures: pd.DataFrame, meeting: np.ndarray) -> np.ndarray:
    """Number a day's meetings that have times in their order, across all the files."""
    timed = fixtures.assign(turn=fixtures[TIME] * (meeting.max() + 1) + meeting)
    timed = timed[timed[TIME] >= 0]
    numbers = meeting.copy()
    numbers[timed.index] = timed.groupby(["day", "first", "second"])["turn"].rank("dense")
    return numbers


def _slugs(entries: Entries) -> np.ndarray:
    """Return each name's part in an id, and last the part of a missing name."""
    names = entries["competitor"]
    texts = np.asarray(names.categories, dtype=object)
    slugs = pd.Series([slug(name) for name in texts], dtype=object)
    precedence = pd.Series(entries.precedence(names.codes, len(texts)))
    is_taken = precedence > precedence.groupby(slugs).transform("min")
    is_known = np.isin(slugs.index, names.codes[entries.is_known])
    is_ambiguous = is_taken | (is_taken & is_known).groupby(slugs).transform("any")
    return np.append(slugs.mask(is_ambiguous, texts), "")
