"""Find the contests that are in several files, and check that their copies agree."""

import numpy as np
import pandas as pd

from hodgerank.contests.reading.interface import Outcome, SourceFile, places
from hodgerank.errors import InputError
from hodgerank.io.tables.cells import without_unused


def day_numbers(dates: np.ndarray) -> np.ndarray:
    """Return days since 1970. Dividing is several times quicker than a cast to datetime64[D]."""
    return dates.astype("datetime64[s]", copy=False).view(np.int64) // 86_400


def first_rows(keys: np.ndarray) -> np.ndarray:
    """Return the index of the first row that has each row's key."""
    codes = pd.factorize(keys)[0]
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))[codes]


def repeats(keys: np.ndarray) -> np.ndarray:
    """Return a mask of the rows whose key an earlier row has."""
    distinct = np.diff(
        np.sort(keys)
    ).all()  # the usual case, which a sort shows sooner than a hash table
    return np.zeros(len(keys), dtype=bool) if distinct else pd.Index(keys).duplicated()


def shared_ids(rows: pd.DataFrame, sources: list[SourceFile]) -> pd.Categorical:
    """Return the ids. A contest takes the id of one in an earlier file with the same day and most of its competitors.

    Where both files give ids, the places must be the same too, since the two may be a heat and its final.
    """
    ids = rows["race_id"].array
    made = np.array(["race_id" not in source.fields for source in sources])
    dates, file = rows["date"].to_numpy(), rows["_file"].to_numpy()
    starts = file.searchsorted(np.arange(len(sources), dtype=file.dtype))
    opening, closing = (
        np.sort(end.reduceat(dates.view(np.int64), starts)) for end in (np.minimum, np.maximum)
    )
    if (opening[1:] > closing[:-1]).all():  # no two files cover the same day
        return ids
    contest = ids.codes.astype(np.int64)
    appearances = day_numbers(dates) * len(rows) + rows["horse"].array.codes
    if not repeats(appearances).any():
        return ids
    first, position = first_rows(appearances), rows["position"].array.codes
    alike = made[file] | made[file[first]] | (position == position[first])
    again = np.flatnonzero((contest != contest[first]) & (file != file[first]) & alike)
    if not len(again):
        return ids
    listing = first_rows(contest * len(sources) + file)
    size = np.bincount(listing)
    (later, earlier), shared = np.unique(
        [listing[again], listing[first[again]]], axis=1, return_counts=True
    )
    same = 2 * shared > np.minimum(size[later], size[earlier])
    renamed = np.arange(len(ids.categories))
    for copy, original in zip(contest[later[same]], contest[earlier[same]], strict=True):
        renamed[copy] = renamed[original]
    return without_unused(pd.Categorical.from_codes(renamed[contest], dtype=ids.dtype))


def mark_copies(rows: pd.DataFrame, later: np.ndarray, sources: list[SourceFile]) -> np.ndarray:
    """Return a mask of the `later` rows that repeat an earlier file's, and refuse copies that disagree.

    A copy with fewer entrants than its `ran` may lack some, and the other copies supply them.
    """
    contest = rows["race_id"].array.codes.astype(np.int64)
    chosen = np.flatnonzero(np.isin(contest, contest[later]))
    needed = [
        "race_id",
        "horse",
        "position",
        *sources[0].format.measures,
        "_outcome",
        "_file",
        "_line",
        "ran",
    ]
    listed = rows.filter(needed).take(chosen).reset_index(drop=True)
    contest, ran = contest[chosen], listed["_outcome"].to_numpy() < Outcome.WITHDRAWN
    original = first_rows((contest * len(rows) + listed["horse"].array.codes) * 2 + ran)
    new = ran & (original == np.arange(len(listed)))
    listing = first_rows(contest * len(sources) + listed["_file"].to_numpy())
    entrants = np.bincount(listing, ran)[listing]
    lacks_some = entrants < np.bincount(contest, new)[contest]
    if "ran" in listed:
        lacks_some &= ~(entrants < listed["ran"].groupby(listing).transform("max").to_numpy())
    for short in np.flatnonzero(lacks_some)[:1]:
        has = listed["horse"][(listing == listing[short]) & ran]
        row = listed[(contest == contest[short]) & ran & ~listed["horse"].isin(has)].iloc[0]
        sides = [
            (row["_file"], f", line {row['_line']} has it"),
            (listed["_file"][short], " does not"),
        ]
        raise _disagreement(row, sides, sources)
    _compare_results(listed, original, ran, sources)
    copy = later.copy()
    copy[chosen[new]] = False
    return copy


def _disagreement(
    row: pd.Series, sides: list[tuple[int, str]], sources: list[SourceFile]
) -> InputError:
    say, said = (
        sources[0].format.say,
        "; ".join(f"{sources[file].path}{says}" for file, says in sorted(sides)),
    )
    return InputError(
        say("two copies of contest {!r} disagree on {!r}: {}", row["race_id"], row["horse"], said)
    )


def _compare_results(
    listed: pd.DataFrame, original: np.ndarray, ran: np.ndarray, sources: list[SourceFile]
) -> None:
    file, place = listed["_file"].to_numpy(), places(listed["position"].array)
    for name in ["position", *sources[0].format.measures]:
        if name == "position":  # two codes may mean the same
            values = np.where(np.isnan(place), -listed["_outcome"], place)
        else:
            values = listed[name].to_numpy()
        if name == "beaten_lengths":  # a winner's may be left empty
            values = np.where((place == 1) & np.isnan(values), 0, values)
        column = pd.factorize(np.array([source.column(name) for source in sources]))[0][file]
        slack = np.where(column == column[original], 1e-9, sources[0].format.rounding.get(name, 0))
        differ = ran & ~np.isclose(values, values[original], rtol=0, atol=slack, equal_nan=True)
        for copy in np.flatnonzero(differ)[:1]:
            both = [listed.iloc[original[copy]], listed.iloc[copy]]
            sides = [
                (row["_file"], f", line {row['_line']} has {name} {row[name]}") for row in both
            ]
            raise _disagreement(both[0], sides, sources)
