"""Merge the rows of several files into one consistent history, in time order."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.reading.copies import first_rows, mark_copies, repeats, shared_ids
from hodgerank.contests.reading.interface import Outcome, SourceFile
from hodgerank.contests.reading.options import SettingNeeded
from hodgerank.errors import InputError
from hodgerank.io.tables.cells import Cells, sorting_order

MAX_ENTRANTS = 500  # a contest of n gives n²/2 edges and n³/6 triangles
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)


def merge(frames: list[dict[str, Any]], sources: list[SourceFile]) -> pd.DataFrame:
    """Merge and empty the files' columns of races. Adds `_copy`, which is true for a row that an earlier file has."""
    rows, say = stack(frames), sources[0].format.say
    file = rows["_file"].to_numpy()
    ids = rows["race_id"] = shared_ids(rows, sources)
    contest = ids.codes.astype(np.int64)
    first = first_rows(contest)

    def where(row: int, field: str = "race_id") -> str:
        return sources[file[row]].where(rows["_line"][row], field)

    dates = rows["date"].to_numpy()
    for row in np.flatnonzero(dates != dates[first])[:1]:
        problem = (
            "{}: contest {!r} is on two dates, {:%Y-%m-%d} here and {:%Y-%m-%d} in {}; each contest needs an id of its "
            "own. If it is the contest's number on its day, give the column as race_number under `columns`"
        )
        here, there = rows["date"][[row, first[row]]]
        raise SettingNeeded(
            say(problem, where(row, "date"), ids[row], here, there, where(first[row], "date"))
        )

    started = rows["_outcome"].to_numpy() < Outcome.WITHDRAWN
    if not len(ran := np.flatnonzero(started)):
        raise InputError(
            say("{}: no competitor ran; every row is withdrawn or void", sources[0].path)
        )
    in_later_file = file != file[first]
    listing = (
        first_rows(contest * len(sources) + file) if in_later_file.any() else first
    )  # of a contest in one file
    entries = listing[ran] * len(rows) + rows["horse"].cat.codes.to_numpy()[ran]
    if (again := repeats(entries)).any():
        later, earlier = ran[again], ran[first_rows(entries)[again]]
        a, b = (
            rows.take(side).drop(columns="_line").reset_index(drop=True)
            for side in (later, earlier)
        )
        for twice in np.flatnonzero(((a != b) & ~(a.isna() & b.isna())).any(axis=1))[:1]:
            row, line = later[twice], rows["_line"][earlier[twice]]
            problem = "{}: {!r} is in contest {!r} twice, here and on line {}, and the rows differ"
            raise InputError(say(problem, where(row, "horse"), rows["horse"][row], ids[row], line))
        rows.loc[later, "_outcome"], started[later] = int(Outcome.REPEATED), False

    rows["_copy"] = in_later_file
    if in_later_file.any():
        rows["_copy"] = mark_copies(rows, in_later_file, sources)
        check_sizes(
            Cells(contest, np.asarray(ids.categories)),
            started & ~rows["_copy"].to_numpy(),
            sources[0],
            where,
        )
    opening = np.empty(contest.max() + 1, dtype=np.intp)
    opening[contest] = first
    order = np.argsort(
        _time_order(rows.filter(["date", "race_id", "off"]).take(opening))[contest], kind="stable"
    )
    return rows if (np.diff(order) == 1).all() else take_rows(rows, order)


def check_sizes(
    ids: Cells, counted: np.ndarray, source: SourceFile, where: Callable[[int], str]
) -> None:
    """Refuse a contest that has too many of the `counted` rows."""
    for row in np.flatnonzero((np.bincount(ids.codes, counted) > MAX_ENTRANTS)[ids.codes])[:1]:
        problem = (
            "{}: contest {!r} has over {} entrants, the limit; each contest needs an id of its own"
        )
        raise InputError(source.format.say(problem, where(row), ids.at(row), MAX_ENTRANTS))


def take_rows(rows: pd.DataFrame, chosen: np.ndarray) -> pd.DataFrame:
    """Return the chosen rows with a fresh index, emptying `rows` so that memory holds only one table."""
    return pd.DataFrame(
        {name: rows.pop(name).array.take(chosen) for name in list(rows)}, copy=False
    )


def stack(frames: list[dict[str, Any]]) -> pd.DataFrame:
    """Concatenate and empty the files' columns, and add each row's `_file`. A file that lacks a column gives NaN."""
    sizes = [len(frame["date"]) for frame in frames]
    columns: dict[str, Any] = {"_file": np.repeat(np.arange(len(frames), dtype=np.int32), sizes)}
    for name in dict.fromkeys([name for frame in frames for name in frame]):
        parts = [frame.pop(name, size) for frame, size in zip(frames, sizes, strict=True)]
        if len(parts) == 1:
            values = parts[0]
        elif any(isinstance(part, pd.Categorical | Cells) for part in parts):
            values = _stacked_text(parts)
        else:
            values = np.concatenate(
                [np.full(p, np.nan) if isinstance(p, int) else p for p in parts]
            )
        if isinstance(values, np.ndarray) and values.dtype == object:
            values = Cells.of(pd.Series(values, dtype="str"))
        columns[name] = values.categorical() if isinstance(values, Cells) else values
    return pd.DataFrame(columns, copy=False)


def _stacked_text(parts: list[pd.Categorical | Cells | int]) -> Cells:
    """Concatenate text, where a number stands for that many missing values. `union_categoricals` is slower."""
    given = [
        p.texts if isinstance(p, Cells) else p.categories for p in parts if not isinstance(p, int)
    ]
    merged, texts = pd.factorize(np.concatenate([np.asarray(part, dtype=object) for part in given]))
    renumberings = iter(np.split(merged.astype(np.int32), np.cumsum([len(part) for part in given])))
    missing = np.int32(-1)
    codes = [
        np.full(p, missing) if isinstance(p, int) else np.r_[next(renumberings), missing][p.codes]
        for p in parts
    ]
    return Cells(np.concatenate(codes), texts)


def _time_order(contests: pd.DataFrame) -> np.ndarray:
    """Rank the contests by date, then `off` where given, then id with its digits read as numbers (R2 before R10)."""
    by_id = contests[
        "race_id"
    ].array.codes  # in the order of their text, which is right if all have one pattern
    joined = "\n".join(contests["race_id"].array.categories.tolist())
    if len(set(joined.translate(_DIGITS_TO_ZERO).split("\n"))) > 1:
        parts = re.split(r"([0-9]+)", joined)
        parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
        padded = "".join(parts).split("\n")
        by_id = np.argsort(sorting_order(padded))[by_id]
    off = (
        [contests["off"].array.codes.astype(np.uint32)] if "off" in contests else []
    )  # unsigned: missing is last
    return np.argsort(np.lexsort([by_id, *off, contests["date"].to_numpy()]))
