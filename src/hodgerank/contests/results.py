"""Results as they were read and checked, and their HDF5 file, which docs/storage.md describes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests import names
from hodgerank.contests.building import build_history
from hodgerank.contests.history import History
from hodgerank.contests.sport import DEAD_HEAT, OUTCOME, RACING, SPORTS, Sport
from hodgerank.io import hdf5

# The stored names of the columns of `Results.counts` that are not their general ones.
COUNT_NAMES = {name: names.table_name(name, RACING) for name in ("contests", "entries")}


@dataclass(frozen=True)
class Results:
    """What reading gives.

    Attributes:
        rows: A row for each entry, as `build_history` takes them.
        counts: What was read, left out or is in doubt: `status`, `what`, `contests`, `entries`,
            `treatment` and `example`.
        sport: The sport of the results.
        fields: The fields, such as `neutral`, that every file had. They are not stored.
    """

    rows: pd.DataFrame
    counts: pd.DataFrame
    sport: Sport
    fields: frozenset[str] = frozenset()

    @cached_property
    def history(self) -> History:
        return build_history(self.rows, self.sport)


def store_results(results: Results, path: Path, parameters: Mapping[str, Any]) -> None:
    """Write the results to an HDF5 file, with `parameters` as a JSON attribute."""
    history = results.history
    rows = results.rows.assign(competitor=history.entries["competitor"].array)
    days = history.contests["date"].to_numpy("datetime64[D]").astype(np.int32)
    with hdf5.create(path, names.STORED_KIND, parameters) as file:
        file.attrs["sport"] = results.sport.model_dump_json()
        hdf5.write_array(file, names.STORED_DAYS, days)
        hdf5.write_array(file, names.STORED_STARTS, np.append(0, np.cumsum(history.sizes)))
        hdf5.write_array(file, "performance", history.entries["performance"].to_numpy())
        hdf5.write_frame(file.create_group("runs"), rows.rename(columns=names.result_name))
        hdf5.write_frame(file.create_group("counts"), results.counts.rename(columns=COUNT_NAMES))


def load_results(path: Path) -> Results:
    """Read the file that `store_results` wrote."""
    with hdf5.read(path, names.STORED_KIND) as file:
        stored = json.loads(file.attrs.get("sport", "{}"))
        rows = hdf5.read_frame(file["runs"])
        counts = hdf5.read_frame(file["counts"])
    sport = SPORTS[stored.get("name", RACING.name)]
    first_rule = OUTCOME if stored.get("draws") else DEAD_HEAT  # files of 0.3.0 have only a flag
    sport = sport.model_copy(update={"draw_rule": stored.get("draw_rule", first_rule)})
    rows = rows.rename(columns=partial(names.general_name, sport=sport))
    counts = counts.rename(columns={name: general for general, name in COUNT_NAMES.items()})
    return Results(rows, counts, sport)
