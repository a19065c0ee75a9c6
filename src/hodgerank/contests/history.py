"""The stored history: every run once, in time order, so that a window is one slice of the file."""

from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hodgerank.contests.performance import performances
from hodgerank.contests.sport import RACING, Sport
from hodgerank.io import hdf5

if TYPE_CHECKING:
    import pandas as pd

    from hodgerank.contests.reading import Results

KIND = "history"


class Span(NamedTuple):
    """The contests of consecutive days. Contest `r` has the runs `start[r]:start[r + 1]`."""

    day: np.ndarray  # of each contest, in days since 1970
    start: np.ndarray
    horse: np.ndarray  # each run's competitor, numbered in the sorted order of the names
    performance: np.ndarray  # NaN for a run that is not compared


def write_history(results: "Results", path: Path, parameters: Mapping[str, Any]) -> None:
    """Store the runs and the counts in an HDF5 file, with `parameters` as a JSON attribute."""
    horse = results.runs["horse"].astype("category").cat.remove_unused_categories()
    runs = results.runs.assign(
        horse=horse.cat.reorder_categories(horse.cat.categories.sort_values())
    )
    first_runs = np.flatnonzero(~runs["race_id"].duplicated())
    with hdf5.create(path, KIND, parameters) as file:
        file.attrs["sport"] = results.sport.model_dump_json()
        hdf5.write_array(
            file, "races/day", runs["date"].to_numpy()[first_runs].astype("M8[D]").astype(np.int32)
        )
        hdf5.write_array(file, "races/start", np.append(first_runs, len(runs)))
        hdf5.write_array(file, "performance", performances(runs))
        hdf5.write_frame(file.create_group("runs"), runs)
        hdf5.write_frame(file.create_group("counts"), results.counts)


def read_span(path: Path, first: date, last: date) -> Span:
    """Read only the contests from `first` to `last`, inclusive."""
    with hdf5.read(path, KIND) as file:
        day = file["races/day"][:]
        low, high = np.searchsorted(
            day, np.array([first, last], dtype="datetime64[D]").astype(int) + [0, 1]
        )  # noqa: RUF005
        start = file["races/start"][low : max(low, high) + 1]
        runs = slice(start[0], start[-1])
        horse = file["runs/horse/codes"][runs].astype(np.int32)
        return Span(day[low:high], start - start[0], horse, file["performance"][runs])


def read_horses(path: Path) -> np.ndarray:
    """Read the competitors' names, indexed by the numbers in `Span.horse`."""
    with hdf5.read(path, KIND) as file:
        return file["runs/horse/values"].asstr()[:]


def read_runs(path: Path, wanted: Callable[[str], bool] | None = None) -> "pd.DataFrame":
    """Read the stored `Results.runs`, or its `wanted` columns."""
    with hdf5.read(path, KIND) as file:
        return hdf5.read_frame(file["runs"], wanted)


def read_sport(path: Path) -> Sport:
    """Read the stored `Results.sport`. A history of version 0.2.0 has none, and is of horse racing."""
    with hdf5.read(path, KIND) as file:
        return Sport.model_validate_json(file.attrs["sport"]) if "sport" in file.attrs else RACING


def read_counts(path: Path) -> "pd.DataFrame":
    """Read the stored `Results.counts`."""
    with hdf5.read(path, KIND) as file:
        return hdf5.read_frame(file["counts"])
