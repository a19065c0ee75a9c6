"""Named tables with the parameters that made them: what one stage of a study gives the next."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from hodgerank.io import hdf5


class Tables(NamedTuple):
    """A stage's result. It is the same in memory as after `store_tables` and `load_tables`."""

    parameters: dict[str, Any]  # only what JSON holds: lists for tuples, and text for dates
    tables: dict[str, pd.DataFrame]  # each with a plain index from 0, and columns named by text


def store_tables(path: Path, kind: str, stored: Tables) -> None:
    """Write the tables atomically to one HDF5 file, which records their `kind`."""
    with hdf5.create(path, kind, stored.parameters) as file:
        for name, table in stored.tables.items():
            hdf5.write_frame(file.create_group(name), table)


def load_tables(path: Path, kind: str, without: Collection[str] = ()) -> Tables:
    """Read a file of that kind: all its tables, but for those named in `without`."""
    with hdf5.read(path, kind) as file:
        wanted = [name for name in file if name not in without]
        tables = {name: hdf5.read_frame(file[name]) for name in wanted}
        return Tables(hdf5.parameters(file), tables)
