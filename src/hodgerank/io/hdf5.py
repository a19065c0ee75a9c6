"""Write and read HDF5 files that record their kind, format version and parameters.

h5py is imported on first use, since its MPI build is slow to load.
"""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np

from hodgerank.errors import InputError
from hodgerank.io.atomic import written_aside

if TYPE_CHECKING:
    import h5py
    import pandas as pd

FORMAT_VERSION = 1
CHUNK_ROWS = 1 << 15


@contextmanager
def create(path: Path, kind: str, parameters: Mapping[str, Any]) -> "Iterator[h5py.File]":
    """Yield a new file, which appears at `path` only if the block succeeds."""
    import h5py

    # Built in memory: HDF5 cannot close a file after a failed write, whereas here a full disk is a
    # plain OSError.
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        file.attrs["kind"] = kind
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["hodgerank_version"] = version("hodgerank")
        file.attrs["parameters"] = json.dumps(dict(parameters), default=str)
        yield file
    with written_aside(path) as scratch:
        scratch.write_bytes(image.getbuffer())


@contextmanager
def read(path: Path, kind: str) -> "Iterator[h5py.File]":
    """Open a file of that kind, without locking.

    A read that fails inside the block raises `InputError`.
    """
    import h5py

    try:
        with h5py.File(path, "r", locking=False) as file:
            found = file.attrs.get("format_version")
            if str(file.attrs.get("kind")) != kind or not isinstance(found, np.integer):
                raise InputError(f"{path} is not a hodgerank {kind} file")
            if found > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {found}, "
                    f"newer than this hodgerank's {FORMAT_VERSION}"
                )
            yield file
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except (OSError, KeyError) as error:
        raise InputError(
            f"{path} cannot be read as a {kind} file; it may be truncated or damaged: {error}"
        ) from None


def parameters(file: "h5py.File") -> dict[str, Any]:
    """Return the parameters given to `create`.

    Tuples have become lists, and dates and paths text.
    """
    return json.loads(file.attrs["parameters"])


def write_array(group: "h5py.Group", name: str, values: np.ndarray) -> "h5py.Dataset":
    """Store a vector with checksums, so that damage raises when it is read."""
    if not len(values):
        return group.create_dataset(name, data=values)
    return group.create_dataset(
        name, data=values, chunks=(min(len(values), CHUNK_ROWS),), fletcher32=True
    )


def write_frame(group: "h5py.Group", frame: "pd.DataFrame") -> None:
    """Store numbers as they are, dates as days since 1970, and text as `codes` into `values`."""
    import h5py

    group.attrs["columns"] = json.dumps(list(frame.columns))
    for name, column in frame.items():
        member = quote(str(name), safe="")
        if column.dtype.kind in "biuf":
            write_array(group, member, column.to_numpy())
        elif column.dtype.kind == "M":
            days = column.to_numpy().astype("datetime64[D]").view(np.int64)
            write_array(group, member, days).attrs["unit"] = "days since 1970-01-01"
        else:
            coded = column.astype("category").cat
            text = group.create_group(member)
            text.attrs["categorical"] = column.dtype == "category"
            write_array(text, "codes", coded.codes.to_numpy())
            text.create_dataset(
                "values",
                data=coded.categories.astype(str).to_numpy(object),
                dtype=h5py.string_dtype(),
            )


def read_frame(group: "h5py.Group") -> "pd.DataFrame":
    """Return the frame that `write_frame` stored, with a new index."""
    import h5py
    import pandas as pd

    columns: dict[str, Any] = {}
    for name in json.loads(group.attrs["columns"]):
        member = group[quote(name, safe="")]
        if isinstance(member, h5py.Group):
            values = pd.Index(member["values"].asstr()[:], dtype=str)
            text = pd.Categorical.from_codes(member["codes"][:], values)
            is_categorical = member.attrs["categorical"]
            columns[name] = text if is_categorical else pd.Series(text).astype(values.dtype)
        elif "unit" in member.attrs:
            columns[name] = member[:].view("datetime64[D]").astype("datetime64[s]")
        else:
            columns[name] = member[:]
    return pd.DataFrame(columns, copy=False)
