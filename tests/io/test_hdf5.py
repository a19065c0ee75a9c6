from datetime import date

import h5py
import numpy as np
import pandas as pd
import pytest

from hodgerank.errors import InputError
from hodgerank.io import hdf5

FRAME = pd.DataFrame(
    {
        "day": np.array(["2021-01-02", "NaT", "1872-11-30"], dtype="datetime64[s]"),
        "name": ["Zoë", None, "NA"],
        "kind": pd.Categorical(["b", "a", None]),
        "a/b": [1.5, np.nan, 1234.5678],
        "count": [1, 2, 3],
        "flag": [True, False, True],
    }
)


@pytest.fixture
def stored(tmp_path):
    with hdf5.create(
        tmp_path / "f.h5", "sample", {"day": date(2021, 1, 2), "names": ("a",)}
    ) as file:
        hdf5.write_frame(file.create_group("full"), FRAME)
        hdf5.write_frame(file.create_group("empty"), FRAME[:0])
    return tmp_path / "f.h5"


def read(path, kind="sample", group="full"):
    with hdf5.read(path, kind) as file:
        return hdf5.read_frame(file[group])


def test_frames_and_parameters_come_back(stored):
    pd.testing.assert_frame_equal(read(stored), FRAME)
    pd.testing.assert_frame_equal(read(stored, group="empty"), FRAME[:0])
    with hdf5.read(stored, "sample") as file:
        assert hdf5.parameters(file) == {"day": "2021-01-02", "names": ["a"]}


def test_a_failed_write_leaves_the_earlier_file(stored):
    with pytest.raises(ZeroDivisionError), hdf5.create(stored, "sample", {}):
        raise ZeroDivisionError
    assert list(stored.parent.iterdir()) == [stored]
    pd.testing.assert_frame_equal(read(stored), FRAME)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:-1],
        lambda content: b"",
        lambda content: b"a,b\n1,2\n",
        lambda content: content.replace(np.float64(1234.5678).tobytes(), np.float64(1).tobytes()),
    ],
    ids=["truncated", "empty", "text", "a number changed"],
)
def test_a_damaged_file_is_named(stored, damage):
    stored.write_bytes(damage(stored.read_bytes()))
    with pytest.raises(InputError, match=r"f\.h5 cannot be read"):
        read(stored)


def test_missing_foreign_and_newer_files_are_named(stored):
    with pytest.raises(InputError, match=r"g\.h5: no such file"):
        read(stored.with_name("g.h5"))
    with pytest.raises(InputError, match=r"f\.h5 is not a hodgerank history file"):
        read(stored, "history")
    with h5py.File(stored, "r+") as file:
        file.attrs["format_version"] += 1
    with pytest.raises(InputError, match=r"f\.h5 has format version 2, newer"):
        read(stored)
