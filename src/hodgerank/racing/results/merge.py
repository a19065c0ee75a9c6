"""One history from the rows of several files: consistent, in the order run, with repeated races marked."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from hodgerank.errors import InputError
from hodgerank.racing.results.native import COLUMNS
from hodgerank.racing.results.positions import Outcome

MAX_RUNNERS = 500
MAX_DISTANCE_RATIO = 1.25  # within a race; some handicaps start horses from different marks


def merge(frames: Sequence[pd.DataFrame], files: Sequence[Path]) -> pd.DataFrame:
    """Add `_file`, an index into `files`, and `_copy`, true where an earlier file has the race."""
    rows = _stacked(frames)
    rows["_file"] = np.repeat(np.arange(len(frames), dtype=np.int32), [len(frame) for frame in frames])
    race = rows["race_id"].cat.codes.to_numpy(np.int64)
    first_rows = np.unique(race, return_index=True)[1]
    first = first_rows[race]

    def place(row: int) -> str:
        return f"{files[rows['_file'][row]]}, line {rows['_line'][row]}"

    dates = rows["date"].to_numpy()
    for row in np.flatnonzero(dates != dates[first])[:1]:
        raise InputError(
            f"{place(row)}, column date: race {rows['race_id'][row]!r} is on two dates, {rows['date'][row].date()} "
            f"here and {rows['date'][first[row]].date()} in {place(first[row])}; each race needs an id of its own"
        )

    distance = rows["distance_m"].where(rows["distance_m"] > 0)
    usual = distance.groupby(race).transform("first")
    for row in np.flatnonzero(np.abs(np.log(distance / usual)) > np.log(MAX_DISTANCE_RATIO))[:1]:
        raise InputError(
            f"{place(row)}, column distance_m: race {rows['race_id'][row]!r} is over {distance[row]:g} m here and "
            f"{usual[row]:g} m in an earlier row; a cell is missing or wrong, or two races share an id"
        )

    ran = np.flatnonzero(rows["_outcome"] < Outcome.WITHDRAWN)
    if not len(ran):
        raise InputError(f"{', '.join(map(str, files))}: no horse ran; every row is withdrawn or void")
    file = rows["_file"].to_numpy()
    listing = pd.factorize(race[ran] * len(files) + file[ran])[0]  # one file's account of one race
    entries = listing * len(rows) + rows["horse"].cat.codes.to_numpy()[ran]
    for twice in np.flatnonzero(pd.Index(entries).duplicated())[:1]:
        row, earlier = ran[twice], ran[np.argmax(entries == entries[twice])]
        raise InputError(
            f"{place(row)}, column horse: {rows['horse'][row]!r} is in race {rows['race_id'][row]!r} twice, "
            f"here and on line {rows['_line'][earlier]}"
        )
    for row in ran[np.bincount(listing)[listing] > MAX_RUNNERS][:1]:
        raise InputError(
            f"{place(row)}, column race_id: race {rows['race_id'][row]!r} has over {MAX_RUNNERS} runners, the limit; "
            "each race needs an id of its own"
        )

    rows["_copy"] = file != file[first]
    if rows["_copy"].any():
        _compare_copies(rows, file[first], files)
    order = np.argsort(_running_order(rows.iloc[first_rows])[race], kind="stable")
    return rows if (np.diff(order) == 1).all() else rows.take(order).reset_index(drop=True)


def _stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The frames end to end. A further column is missing where a file lacks it."""
    if len(frames) == 1:
        return frames[0]
    no_text = pd.Index([], dtype=str)
    columns = {}
    for name, dtype in {name: dtype for frame in frames for name, dtype in frame.dtypes.items()}.items():
        if dtype == "category":
            parts = [
                frame[name] if name in frame else pd.Categorical.from_codes(np.full(len(frame), -1), no_text)
                for frame in frames
            ]
            columns[name] = union_categoricals(parts, sort_categories=True)
        else:
            columns[name] = np.concatenate([frame[name] for frame in frames])
    return pd.DataFrame(columns, copy=False)


def _compare_copies(rows: pd.DataFrame, original_file: np.ndarray, files: Sequence[Path]) -> None:
    """Raise unless each copy of a race has the runners and results of its original."""
    repeated = rows["race_id"].isin(rows["race_id"][rows["_copy"]])
    listed = rows.loc[repeated, [*COLUMNS, "_outcome", "_file", "_line", "_copy"]].assign(
        _original=original_file[repeated]
    )
    copies = listed.loc[listed["_copy"], ["race_id", "_file"]].drop_duplicates()
    listed = listed[listed["_outcome"] < Outcome.WITHDRAWN]
    expected = listed[~listed["_copy"]].drop(columns="_file").merge(copies, on="race_id")
    both = expected.merge(listed[listed["_copy"]], "outer", ["race_id", "horse", "_file"], suffixes=("", "_again"))
    for name in ["_line", *COLUMNS[3:]]:
        ours, theirs = both[name], both[f"{name}_again"]
        differ = ours.isna() != theirs.isna()
        if name != "_line":
            differ |= ours.notna() & (ours != theirs)
        for row in both[differ].head(1).to_dict("records"):
            original = files[int(np.fmin(row["_original"], row["_original_again"]))]
            sides = [
                (original, row["_line"], row[name]),
                (files[row["_file"]], row["_line_again"], row[f"{name}_again"]),
            ]
            said = [
                f"{file} does not have it as a runner"
                if pd.isna(line)
                else f"{file}, line {line:.0f} has {'it' if name == '_line' else f'{name} {value}'}"
                for file, line, value in sides
            ]
            raise InputError(f"two copies of race {row['race_id']!r} disagree on {row['horse']!r}: {'; '.join(said)}")


def _running_order(races: pd.DataFrame) -> np.ndarray:
    """Each race's rank by date, then `off` where given, then id with its digits read as numbers (R2 before R10)."""
    parts = re.split(r"(\d+)", "\n".join(races["race_id"].tolist()))
    parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
    padded = "".join(parts).split("\n")
    by_id = np.argsort(sorted(range(len(padded)), key=padded.__getitem__))
    off = [races["off"].cat.codes.to_numpy().astype(np.uint32)] if "off" in races else []  # unsigned: missing is last
    return np.argsort(np.lexsort([by_id, *off, races["date"].to_numpy()]))
