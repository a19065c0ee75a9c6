"""The HDF5 file in which a rating job leaves its batch; see docs/storage.md."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hodgerank.errors import InputError
from hodgerank.io import hdf5
from hodgerank.ratings.interface import Columns, RatedDays
from hodgerank.study.plan import Batch

KIND = "rated days"


def write_batch(path: Path, batch: Batch, variants: Sequence[RatedDays]) -> None:
    parameters = {"key": batch.key, **batch.model_dump(mode="json")}
    with hdf5.create(path, KIND, parameters) as file:
        for number, rated in enumerate(variants):
            for name, columns in rated._asdict().items():
                if len(columns):
                    hdf5.write_array(file, f"{number}/{name}", _as_records(columns))


def read_batch(path: Path, key: str, variant: int) -> RatedDays:
    """Read one variant of a batch, after checking that the file was made for that `Batch.key`."""
    with hdf5.read(path, KIND) as file:
        if hdf5.parameters(file).get("key") != key:
            raise InputError(
                f"{path} was rated from other results or settings, perhaps by a job of an earlier "
                "run: delete it, and run the study again"
            )
        group = file[str(variant)]
        return RatedDays(**{name: _as_columns(group[name][()]) for name in group})


def _as_records(columns: Columns) -> np.ndarray:
    """Make one compound array, with dates and text as UTF-8 bytes."""
    names = list(columns)
    arrays = [np.asarray(columns[name]) for name in names]
    arrays = [
        np.strings.encode(array.astype(str)) if array.dtype.kind in "MOU" else array
        for array in arrays
    ]
    return np.rec.fromarrays(arrays, names=names)


def _as_columns(records: np.ndarray) -> Columns:
    columns = {}
    for name in records.dtype.names or ():
        values = records[name]
        if values.dtype.kind == "S":
            values = values.astype("datetime64[s]") if name == "date" else np.strings.decode(values)
        columns[name] = values
    return columns
