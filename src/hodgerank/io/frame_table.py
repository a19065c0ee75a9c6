"""A DataFrame read like a `tables.Table`: columns as names, numbers or dates, with errors that say where."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables.header import column_key


@dataclass(frozen=True)
class FrameTable:
    frame: pd.DataFrame

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, column: str) -> bool:
        return bool(self._places(column))

    def __getitem__(self, column: str) -> pd.Series:
        places = self._places(column)
        if len(places) != 1:
            raise InputError(f"the table has {len(places) or 'no'} columns named {column}: {self._listing()}")
        return self.frame.iloc[:, places[0]]

    def require(self, *layouts: Sequence[str]) -> None:
        """Raise unless there are rows, and all the columns of one of `layouts`."""
        if not any(all(column in self for column in layout) for layout in layouts):
            wanted = "; or ".join(", ".join(map(str, layout)) for layout in layouts)
            raise InputError(f"the table needs the columns {wanted}: {self._listing()}")
        if not len(self):
            raise InputError("the table is empty")

    def refuse(self, bad: np.ndarray, column: str, problem: str) -> None:
        """Raise at the first row where `bad` is true, if any. `problem` follows the cell's value: "is negative"."""
        if bad.any():
            row = bad.argmax()
            raise InputError(f"row {self.frame.index[row]}, column {column}: '{self[column].iloc[row]}' {problem}")

    def names(self, column: str) -> tuple[np.ndarray, pd.Index]:
        """Each row's index into the column's labels, and those labels. Some may be unused."""
        cells = self[column]
        if isinstance(cells.dtype, pd.CategoricalDtype):
            codes, labels = cells.array.codes, cells.array.categories
        elif cells.dtype.kind in "iu" and not cells.hasnans and cells.min() >= 0 and cells.max() < len(cells):
            codes, labels = cells.to_numpy(), pd.RangeIndex(int(cells.max()) + 1)  # small numbers need no hashing
        else:
            plain = isinstance(cells.array, pd.arrays.NumpyExtensionArray)  # spares text a pass for missing values
            codes, distinct = pd.factorize(np.asarray(cells) if plain else cells)
            codes, labels = codes.astype(np.int32), pd.Index(distinct, tupleize_cols=False)
        self.refuse(codes < 0, column, "is missing (to keep an item named NA, read with keep_default_na=False)")
        if labels.dtype.kind == "O" and (blank := labels == "").any():
            self.refuse(blank[codes], column, "is empty")
        return codes, labels

    def numbers(self, column: str, *, required: bool = True) -> np.ndarray:
        """Finite floats, NaN where missing. They may share the frame's memory."""
        cells = self[column]
        if cells.dtype.kind not in "biuf":
            given = (cells.notna() & (cells != "")).to_numpy(bool)
            cells = pd.to_numeric(cells.astype(str), errors="coerce")
            self.refuse(given & cells.isna().to_numpy(), column, "is not a number")
        values = cells.to_numpy(np.float64)
        self.refuse(~np.isfinite(values) if required else np.isinf(values), column, "is not a finite number")
        return values

    def dates(self, column: str) -> np.ndarray:
        """Days as written, whatever the time or zone, as datetime64[s]."""
        cells = self[column]
        if cells.dtype.kind == "M":
            days = cells.dt.tz_localize(None).to_numpy()
        else:
            codes, distinct = cells.factorize(use_na_sentinel=False)
            days = pd.to_datetime(distinct.astype(str).str[:10], format="%Y-%m-%d", errors="coerce").to_numpy()[codes]
        self.refuse(np.isnat(days), column, "is not a date: give datetimes, or text such as 2021-03-04")
        return days.astype("datetime64[D]").astype("datetime64[s]")

    def _places(self, column: Hashable) -> list[int]:
        names = list(enumerate(self.frame.columns))
        exact = [place for place, name in names if name == column]
        return exact or [place for place, name in names if column_key(str(name)) == column_key(str(column))]

    def _listing(self) -> str:
        return f"its columns are {', '.join(map(str, self.frame.columns))[:300] or 'none'}"
