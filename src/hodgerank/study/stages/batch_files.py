"""The HDF5 file in which a rating job leaves its days: one table of windows and one of runners."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hodgerank.io import hdf5
from hodgerank.ratings.interface import Columns

KIND = "batch"


class RatedBatch(NamedTuple):
    """Structured arrays, with text as UTF-8 bytes. If a job rated several variants, their rows follow one another."""

    windows: np.ndarray
    runners: np.ndarray

    def select(self, fingerprints: Iterable[str]) -> "RatedBatch":
        """Return the rows of the windows that have these fingerprints, which are one variant's."""
        chosen = np.isin(self.windows["fingerprint"], np.array(list(fingerprints), "S"))
        days = len(np.unique(self.windows["date"]))
        runners = self.runners.reshape(len(chosen) // days, -1)[chosen.argmax() // days]
        running = np.isin(runners["date"], self.windows["date"][chosen])
        return RatedBatch(self.windows[chosen], runners if running.all() else runners[running])


def write_batch(
    path: Path, parameters: Mapping[str, object], windows: Columns, runners: Columns
) -> None:
    with hdf5.create(path, KIND, parameters) as file:
        for name, columns in zip(RatedBatch._fields, (windows, runners), strict=True):
            arrays = [np.asarray(column) for column in columns.values()]
            stored = [
                np.strings.encode(array) if array.dtype.kind == "U" else array for array in arrays
            ]
            file.create_dataset(
                name, data=np.rec.fromarrays(stored, names=list(columns)), fletcher32=True
            )


def read_batch(path: Path) -> RatedBatch:
    with hdf5.read(path, KIND) as file:
        return RatedBatch(*(file[name][()] for name in RatedBatch._fields))


def file_stamp(path: Path) -> str:
    """Return the size and time of a window's complex, by which a batch recognises the file that it wrote."""
    if not path.exists():
        return ""
    status = path.stat()
    return f"{status.st_size}:{int(status.st_mtime)}"
