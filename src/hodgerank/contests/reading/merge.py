"""One history from the rows of several files: consistent, in the order run, with repeated races marked."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.reading.columns import Source
from hodgerank.contests.reading.copies import first_rows, mark_copies, repeats, shared_ids
from hodgerank.contests.reading.options import SettingNeeded
from hodgerank.contests.reading.positions import Outcome
from hodgerank.errors import InputError
from hodgerank.io.tables.cells import categorical, sorting_order

MAX_RUNNERS = 500
MAX_DISTANCE_RATIO = 1.25  # within a race; some handicaps start horses from different marks
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)


def merge(frames: list[pd.DataFrame], sources: Sequence[Source]) -> pd.DataFrame:
    """Add `_file`, an index into `sources`, and `_copy`, true where an earlier file has the run. Empties `frames`."""
    file = np.repeat(np.arange(len(frames), dtype=np.int32), [len(frame) for frame in frames])
    rows = _stacked(frames)
    frames.clear()
    rows["_file"] = file
    rows["race_id"] = shared_ids(rows, sources)
    race = rows["race_id"].cat.codes.to_numpy(np.int64)
    first = first_rows(race)

    def place(row: int, field: str | None = None) -> str:
        source = sources[file[row]]
        return f"{source.path}, line {rows['_line'][row]}" + (f", column {source.column(field)}" if field else "")

    dates = rows["date"].to_numpy()
    for row in np.flatnonzero(dates != dates[first])[:1]:
        raise SettingNeeded(
            f"{place(row, 'date')}: race {rows['race_id'][row]!r} is on two dates, {rows['date'][row].date()} "
            f"here and {rows['date'][first[row]].date()} in {place(first[row])}; each race needs an id of its own. "
            "If it is the race's number on its day, give the column as race_number under `columns`"
        )

    distance = rows["distance_m"].where(rows["distance_m"] > 0)
    usual = distance.groupby(rows["race_id"], observed=False).first().to_numpy()[race]
    for row in np.flatnonzero(np.abs(np.log(distance / usual)) > np.log(MAX_DISTANCE_RATIO))[:1]:
        raise InputError(
            f"{place(row, 'distance_m')}: race {rows['race_id'][row]!r} is over {distance[row]:g} m here and "
            f"{usual[row]:g} m in an earlier row; a cell is missing or wrong, or two races share an id"
        )

    ran = np.flatnonzero(rows["_outcome"] < Outcome.WITHDRAWN)
    if not len(ran):
        raise InputError(f"{sources[0].path}: no horse ran; every row is withdrawn or void")
    listing = pd.factorize(race[ran] * len(sources) + file[ran])[0]  # one file's account of one race
    entries = listing * len(rows) + rows["horse"].cat.codes.to_numpy()[ran]
    for twice in np.flatnonzero(repeats(entries))[:1]:
        row, earlier = ran[twice], ran[np.argmax(entries == entries[twice])]
        raise InputError(
            f"{place(row, 'horse')}: {rows['horse'][row]!r} is in race {rows['race_id'][row]!r} twice, "
            f"here and on line {rows['_line'][earlier]}"
        )

    later = file != file[first]
    rows["_copy"] = mark_copies(rows, later, sources) if later.any() else later
    check_field_sizes(rows["race_id"].array, ran[~rows["_copy"].to_numpy()[ran]], lambda row: place(row, "race_id"))
    opening = np.empty(race.max() + 1, dtype=np.intp)
    opening[race] = first
    order = np.argsort(_running_order(rows.filter(["date", "race_id", "off"]).take(opening))[race], kind="stable")
    return rows if (np.diff(order) == 1).all() else take_rows(rows, order)


def check_field_sizes(race: pd.Categorical, runners: np.ndarray, where: Callable[[int], str]) -> None:
    """Refuse a race that has too many of the rows in `runners`."""
    codes = race.codes[runners]
    for row in runners[(np.bincount(codes) > MAX_RUNNERS)[codes]][:1]:
        raise InputError(
            f"{where(row)}: race {race[row]!r} has over {MAX_RUNNERS} runners, the limit; "
            "each race needs an id of its own"
        )


def take_rows(rows: pd.DataFrame, chosen: np.ndarray) -> pd.DataFrame:
    """The chosen rows, with a fresh index. It empties `rows` as it goes, so that memory holds one table, not two."""
    return pd.DataFrame({name: rows.pop(name).array.take(chosen) for name in list(rows)}, copy=False)


def _stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The frames end to end. A further column is missing where a file lacks it."""
    if len(frames) == 1:
        return frames[0]
    columns: dict[str, Any] = {}
    for name, dtype in {name: dtype for frame in frames for name, dtype in frame.dtypes.items()}.items():
        if dtype == "category":
            columns[name] = _stacked_text([frame[name].array if name in frame else len(frame) for frame in frames])
        else:
            columns[name] = np.concatenate([frame.get(name, np.full(len(frame), np.nan)) for frame in frames])
    return pd.DataFrame(columns, copy=False)


def _stacked_text(parts: list[pd.Categorical | int]) -> pd.Categorical:
    """A number stands for that many missing values. `union_categoricals` would hash every name twice."""
    given = [part for part in parts if not isinstance(part, int)]
    merged, texts = pd.factorize(np.concatenate([np.asarray(part.categories, dtype=object) for part in given]))
    order = sorting_order(texts)
    rank = np.argsort(order).astype(np.int32)[merged]
    renumberings = iter(np.split(rank, np.cumsum([len(part.categories) for part in given])))
    codes = [
        np.full(part, -1, np.int32)
        if isinstance(part, int)
        else np.append(next(renumberings), np.int32(-1))[part.codes]
        for part in parts
    ]
    return categorical(np.concatenate(codes), texts[order])


def _running_order(races: pd.DataFrame) -> np.ndarray:
    """Each race's rank by date, then `off` where given, then id with its digits read as numbers (R2 before R10)."""
    by_id = races["race_id"].array.codes  # in the order of their text, which is right if all have one pattern
    joined = "\n".join(races["race_id"].array.categories.tolist())
    if len(set(joined.translate(_DIGITS_TO_ZERO).split("\n"))) > 1:
        parts = re.split(r"([0-9]+)", joined)
        parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
        padded = "".join(parts).split("\n")
        by_id = np.argsort(sorting_order(padded))[by_id]
    off = [races["off"].cat.codes.to_numpy().astype(np.uint32)] if "off" in races else []  # unsigned: missing is last
    return np.argsort(np.lexsort([by_id, *off, races["date"].to_numpy()]))
