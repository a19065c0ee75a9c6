"""Store named tables in one HDF5 file, for one stage to pass to the next."""

from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from hodgerank.io import hdf5


def store_tables(
    path: Path, kind: str, parameters: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]
) -> None:
    """Write the tables atomically, with the file's kind and the parameters that made it."""
    with hdf5.create(path, kind, parameters) as file:
        for name, table in tables.items():
            hdf5.write_frame(file.create_group(name), table)


def load_tables(
    path: Path, kind: str, *names: str, without: Container[str] = ()
) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """Return a file's parameters and the named tables, `without` some columns."""
    with hdf5.read(path, kind) as file:
        tables = {
            name: hdf5.read_frame(file[name], lambda column: column not in without)
            for name in names
        }
        return hdf5.parameters(file), tables
