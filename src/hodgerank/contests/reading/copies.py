"""Races that are in more than one file: finding them, and checking that the copies agree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.reading.columns import Source
from hodgerank.contests.reading.options import MEASURES
from hodgerank.contests.reading.positions import Outcome, places
from hodgerank.errors import InputError

# What rounding may do between two formats, as from 13/8 to 2.62, or from 1,044 metres to 5f.
ROUNDING = {"beaten_lengths": 0.011, "weight_lb": 0.6, "distance_m": 101, "odds": 0.011}


def first_rows(keys: np.ndarray) -> np.ndarray:
    """For each row, the first that has its key."""
    codes = pd.factorize(keys)[0]
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))[codes]


def _all_distinct(keys: np.ndarray) -> bool:
    """Most often they are, and a sort shows that soonest."""
    return bool(np.diff(np.sort(keys)).all())


def repeats(keys: np.ndarray) -> np.ndarray:
    """For each row, whether an earlier one has its key."""
    return np.zeros(len(keys), dtype=bool) if _all_distinct(keys) else pd.Index(keys).duplicated()


def shared_ids(rows: pd.DataFrame, sources: Sequence[Source]) -> pd.Categorical:
    """The race ids, where a race takes that of its copy in an earlier file: most of the same horses, on that day.

    Where both files give ids, the places must be the same too, since the two may be a heat and its final.
    """
    ids = rows["race_id"].array
    made = np.array(["race_id" not in source.fields for source in sources])
    if len(sources) == 1:
        return ids
    race, file = ids.codes.astype(np.int64), rows["_file"].to_numpy()
    days = rows["date"].to_numpy().astype("datetime64[D]").view(np.int64)
    outings = days * len(rows) + rows["horse"].array.codes
    if _all_distinct(outings):
        return ids
    first, position = first_rows(outings), rows["position"].array.codes
    alike = made[file] | made[file[first]] | (position == position[first])
    again = np.flatnonzero((race != race[first]) & (file != file[first]) & alike)
    if not len(again):
        return ids
    listing = first_rows(race * len(sources) + file)
    size = np.bincount(listing)
    (later, earlier), shared = np.unique([listing[again], listing[first[again]]], axis=1, return_counts=True)
    same = 2 * shared > np.minimum(size[later], size[earlier])
    renamed = np.arange(len(ids.categories))
    for copy, original in zip(race[later[same]], race[earlier[same]], strict=True):
        renamed[copy] = renamed[original]
    return pd.Categorical.from_codes(renamed[race], dtype=ids.dtype).remove_unused_categories()


def mark_copies(rows: pd.DataFrame, later: np.ndarray, sources: Sequence[Source]) -> np.ndarray:
    """Of the rows that are in a `later` file than their race's first, those that add nothing. Raises if they disagree.

    A copy with fewer runners than its `ran` may lack some, and the other copies supply them.
    """
    race = rows["race_id"].array.codes.astype(np.int64)
    chosen = np.flatnonzero(np.isin(race, race[later]))
    needed = ["race_id", "horse", "position", *MEASURES, "_outcome", "_file", "_line", "ran"]
    listed = rows.filter(needed).take(chosen).reset_index(drop=True)
    race, ran = race[chosen], listed["_outcome"].to_numpy() < Outcome.WITHDRAWN
    original = first_rows((race * len(rows) + listed["horse"].array.codes) * 2 + ran)
    new = ran & (original == np.arange(len(listed)))
    _compare_runners(listed, race, ran, new, sources)
    _compare_results(listed, original, ran, sources)
    copy = later.copy()
    copy[chosen[new]] = False
    return copy


def _disagreement(row: pd.Series, sides: list[tuple[int, str]], sources: Sequence[Source]) -> InputError:
    said = "; ".join(f"{sources[file].path}{says}" for file, says in sorted(sides))
    return InputError(f"two copies of race {row['race_id']!r} disagree on {row['horse']!r}: {said}")


def _compare_runners(
    listed: pd.DataFrame, race: np.ndarray, ran: np.ndarray, new: np.ndarray, sources: Sequence[Source]
) -> None:
    listing = first_rows(race * len(sources) + listed["_file"].to_numpy())
    runners = np.bincount(listing, ran)[listing]
    lacks_some = runners < np.bincount(race, new)[race]
    if "ran" in listed:
        lacks_some &= ~(runners < listed["ran"].groupby(listing).transform("max").to_numpy())
    for short in np.flatnonzero(lacks_some)[:1]:
        has = listed["horse"][(listing == listing[short]) & ran]
        row = listed[(race == race[short]) & ran & ~listed["horse"].isin(has)].iloc[0]
        sides = [
            (row["_file"], f", line {row['_line']} has it"),
            (listed["_file"][short], " does not have it as a runner"),
        ]
        raise _disagreement(row, sides, sources)


def _compare_results(listed: pd.DataFrame, original: np.ndarray, ran: np.ndarray, sources: Sequence[Source]) -> None:
    file, place = listed["_file"].to_numpy(), places(listed["position"].array)
    for name in ["position", *MEASURES]:
        if name == "position":  # P and PU say the same
            values = np.where(np.isnan(place), -listed["_outcome"], place)
        else:
            values = listed[name].to_numpy()
        if name == "beaten_lengths":  # a winner's may be left empty
            values = np.where((place == 1) & np.isnan(values), 0, values)
        column = pd.factorize(np.array([source.column(name) for source in sources]))[0][file]
        slack = np.where(column == column[original], 1e-9, ROUNDING.get(name, 0))
        differ = ran & ~np.isclose(values, values[original], rtol=0, atol=slack, equal_nan=True)
        for copy in np.flatnonzero(differ)[:1]:
            both = [listed.iloc[original[copy]], listed.iloc[copy]]
            sides = [(row["_file"], f", line {row['_line']} has {name} {row[name]}") for row in both]
            raise _disagreement(both[0], sides, sources)
