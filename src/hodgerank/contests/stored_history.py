"""A history that stays in its file until it is needed.

A job that solves one window reads only that window's slice of the file, and never imports pandas,
which would take it a third longer.
"""

from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hodgerank.contests import names
from hodgerank.contests.history import History, Span
from hodgerank.io import hdf5


class StoredHistory(History):
    """The history in a file that `store_results` wrote."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __getattr__(self, name: str) -> Any:
        """Load the three tables and the sport when one of them is first used."""
        if name not in ("contests", "entries", "outcomes", "sport"):
            raise AttributeError(name)
        return getattr(self._whole, name)

    @cached_property
    def _whole(self) -> History:
        from hodgerank.contests.results import load_results

        return load_results(self.path).history

    @property
    def competitors(self) -> np.ndarray:
        with hdf5.read(self.path, names.STORED_KIND) as file:
            return file[names.STORED_COMPETITORS]["values"].asstr()[:]

    def span(self, first: date, last: date) -> Span:
        with hdf5.read(self.path, names.STORED_KIND) as file:
            whole = Span(
                day=file[names.STORED_DAYS][:],
                start=file[names.STORED_STARTS][:],
                competitor=file[names.STORED_COMPETITORS]["codes"],
                performance=file["performance"],
            )
            return whole.between(first, last)


def stored_parameters(path: Path) -> dict[str, Any]:
    """Return the parameters with which the history was stored."""
    with hdf5.read(path, names.STORED_KIND) as file:
        return hdf5.parameters(file)
