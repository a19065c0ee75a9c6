"""The tables `past` and `card` that a function gets, from which it can learn nothing later."""

from collections.abc import Collection
from datetime import date

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.contests.markets.interface import CLOSING, ODDS
from hodgerank.contests.markets.win import DRAW_PRICES, draw_prices, entry_prices
from hodgerank.contests.names import OWN, STANDARD, result_name
from hodgerank.contests.numbers import numbers

TEXT = pd.StringDtype("python", na_value=np.nan)
RESULTS = ("place", "won", "score", "margin")
NO_NUMBER = r"(?i)\W*|nr|n/?a"  # how a column of numbers may spell an empty cell
LARGEST_EXACT = 1e15  # a longer number is an id, which a float would change


def frame_name(column: str) -> str:
    """Return the name by which a function knows a further column.

    >>> [frame_name(name) for name in ("weight", "own weight", "own score", "jockey")]
    ['weight_lb', 'weight', 'own_score', 'jockey']
    """
    name = result_name(column)
    return f"own_{name}" if column.startswith(OWN) and name in STANDARD else name


class Frames:
    """Gives the cards of a history, and its past as of days that never go back.

    Files list a contest in finishing order, so here its entries go by name, with a home side first.
    Text is not categorical, since categories would list those still to come.

    Args:
        history: The results, and any contests that are still to come.
        withheld: The further columns that are known only afterwards.
    """

    def __init__(self, history: History, withheld: Collection[str]) -> None:
        columns = _columns(history)
        after = {*RESULTS, "position", *_prices(history), *map(frame_name, withheld)}
        competitor = history.entries["competitor"].array
        by_name = np.argsort(np.argsort(history.competitors))[competitor.codes]
        order = np.lexsort((by_name, -columns["home"], history.entries["contest"]))

        self._columns = columns
        self._on_card = [name for name in columns if name not in after]
        self._order = order
        self._days = columns["date"].astype("datetime64[D]")
        self._decided = order[np.repeat(history.has_winner, history.sizes)]
        self._decided_days = self._days[self._decided]
        self._past = _GrowingTable(columns, len(self._decided))

    def rows_on(self, days: Collection[date]) -> np.ndarray:
        """Return the positions in the history of the entries of some days, in a card's order."""
        wanted = np.array(days, "datetime64[D]")
        starts = np.searchsorted(self._days, wanted)
        stops = np.searchsorted(self._days, wanted, "right")
        parts = [self._order[start:stop] for start, stop in zip(starts, stops, strict=True)]
        return np.concatenate(parts)

    def card(self, rows: np.ndarray) -> pd.DataFrame:
        """Return what is known beforehand of the entries at some positions, as a new table."""
        return pd.DataFrame({name: _series(self._columns[name][rows]) for name in self._on_card})

    def has_past(self, day: date) -> bool:
        """Say whether any contest before a day has a winner."""
        return bool((self._decided_days[:1] < np.datetime64(day)).any())

    def past(self, day: date) -> pd.DataFrame:
        """Return the contests before a day that have a winner."""
        count = int(np.searchsorted(self._decided_days, np.datetime64(day)))
        new_rows = self._decided[self._past.size : count]
        assert self._past.size <= count
        self._past.append({name: values[new_rows] for name, values in self._columns.items()})
        return self._past.view()


class _GrowingTable:
    """A table that is handed out without being copied, so a call's cost does not grow with it.

    Its memory holds no row until that is appended. pandas copies a column before it changes one of
    a view, and NumPy is told not to write there.
    """

    def __init__(self, like: dict[str, np.ndarray], capacity: int) -> None:
        self.size = 0
        self._memory = {}
        self._whole = {}
        for name, values in like.items():
            memory = np.full(capacity, "" if values.dtype == object else 0, values.dtype)
            memory.flags.writeable = False
            self._memory[name] = memory
            self._whole[name] = _series(memory)

    def append(self, rows: dict[str, np.ndarray]) -> None:
        end = self.size + len(rows["date"])
        for name, memory in self._memory.items():
            memory.flags.writeable = True
            memory[self.size : end] = rows[name]
            memory.flags.writeable = False
        self.size = end

    def view(self) -> pd.DataFrame:
        columns = {name: whole.iloc[: self.size] for name, whole in self._whole.items()}
        return pd.DataFrame(columns, copy=False)


def _series(values: np.ndarray) -> pd.Series:
    """Wrap an array without copying it."""
    if values.dtype == object:
        return pd.Series(pd.arrays.StringArray(values, dtype=TEXT), copy=False)
    return pd.Series(values, copy=False)


def _columns(history: History) -> dict[str, np.ndarray]:
    """Return each column of `past`, for all the entries."""
    entries = history.entries.reindex(columns=["home", *RESULTS])
    columns = {
        "date": history.column("date").to_numpy(),
        "contest": _texts(history.column("contest_id")),
        "competitor": _texts(history.column("competitor")),
        "home": entries["home"].fillna(0).to_numpy(float),
    }
    for column in history.further_columns:
        columns[frame_name(column)] = _numbers_or_texts(history.column(column))
    for name in RESULTS:
        columns[name] = entries[name].to_numpy(float)
    columns["position"] = _texts(history.column("position"))
    return columns | _prices(history)


def _prices(history: History) -> dict[str, np.ndarray]:
    prices = {}
    for kind in (ODDS, CLOSING):
        if kind in history.outcomes:
            prices[kind] = entry_prices(history, kind)
            if history.sport.draws:
                prices[DRAW_PRICES[kind]] = np.repeat(draw_prices(history, kind), history.sizes)
    return prices


def _texts(column: pd.Series) -> np.ndarray:
    texts = np.append(column.cat.categories.astype(str).to_numpy(object), np.nan)
    return texts[column.array.codes]


def _numbers_or_texts(column: pd.Series) -> np.ndarray:
    """Return a further column as numbers, unless it has a word in it."""
    if column.dtype != "category":
        return column.to_numpy(float)
    cells = column.cat.categories.astype(str).to_series()
    values = numbers(cells)
    is_number = np.abs(values) < LARGEST_EXACT
    if is_number.any() and (is_number | cells.str.fullmatch(NO_NUMBER)).all():
        return np.append(values, np.nan)[column.array.codes]
    return _texts(column)
