"""A file's margins, weights, distances and odds, in lengths behind the winner, pounds, metres and decimal odds."""

import re

import numpy as np
import pandas as pd

from hodgerank.contests.formats import racing_spellings as spellings
from hodgerank.contests.formats.handicap import METRES_PER_FURLONG
from hodgerank.contests.reading.columns import Choice
from hodgerank.contests.reading.options import FIELD_OF
from hodgerank.io.tables import Table
from hodgerank.io.tables.cells import Cells

_READERS = {
    "beaten_lengths": (spellings.lengths, "a number, or a margin such as nk or 1¼"),
    "weight_lb": (spellings.pounds, "a number, or a weight such as 9-7"),
    "distance_m": (spellings.metres, "a number, or a distance such as 1m2f"),
    "odds": (spellings.decimal_odds, "a number, or odds such as 5/2"),
}
_UNITS = {
    "weight_kg": spellings.POUNDS_PER_KILOGRAM,
    "distance_yards": spellings.METRES_PER_YARD,
    "distance_furlongs": METRES_PER_FURLONG,
    "distance_miles": spellings.METRES_PER_MILE,
}
_DATE = re.compile(r"\d\d?[-. ]+[^\W\d]{3}(?:-\d+)?|[^\W\d]{3}[- ]\d\d|\d{4}-\d\d-\d\d.*|\d\d?[/.]\d\d?[/.]\d{4}")
_DAY_NUMBERS = (36_526, 55_153)  # a spreadsheet's, for the years 2000 to 2050
_MADE_A_DATE = "is a date, as a spreadsheet makes of 5/2 or 9-7: import the column as text, or use the original"


def read_measure(table: Table, choice: Choice) -> tuple[np.ndarray, np.ndarray]:
    """The values, NaN where missing, and which are plain numbers. A spelling has its own unit, whatever the role."""
    role, column = choice
    _, what = _READERS[FIELD_OF[role]]
    numbers, spelled = _numbers_and_words(table, choice)
    values = table.with_cells(column, numbers).numbers(column, required=False, what=what)
    table.refuse(values < 0, column, "is negative")
    table.refuse((values >= _DAY_NUMBERS[0]) & (values <= _DAY_NUMBERS[1]), column, _MADE_A_DATE)
    if role in _UNITS:
        values *= _UNITS[role]
    if role == "odds_to_one":
        values += 1
    if role == "probability":
        table.refuse(values > 1, column, "is not a probability from 0 to 1")
        values = 1 / np.where(values > 0, values, np.nan)
    is_number = ~np.isnan(values)
    return np.where(is_number, values, spelled), is_number


def _numbers_and_words(table: Table, choice: Choice) -> tuple[Cells, np.ndarray | float]:
    """The column with racing's own spellings left blank, and each row's value where it has one of those."""
    field, cells = FIELD_OF[choice.role], table[choice.column]
    if cells.are_plain_decimals():
        return cells, np.nan
    read, _ = _READERS[field]
    if field == "odds":
        cells = cells.respelled([spellings.without_favourite_mark(text) for text in cells.texts])
    words = ~np.array([text.replace(".", "", 1).isdigit() for text in cells.texts])
    spelled = np.full(len(words), None)
    spelled[words] = [read(text.lower()) for text in cells.texts[words]]
    plain = np.array([value is None for value in spelled])
    dated = np.zeros(len(words), dtype=bool)
    dated[words & plain] = [bool(_DATE.fullmatch(text)) for text in cells.texts[words & plain]]
    table.refuse(dated[cells.codes], choice.column, _MADE_A_DATE)
    if plain.all():  # as with decimal commas
        return cells, np.nan
    return cells.respelled(np.where(plain, cells.texts, "")), spelled.astype(float)[cells.codes]


def with_dead_heats(margins: np.ndarray, level: np.ndarray, race: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Give each horse that is `level` the margin of the horse that shares its place."""
    shared = pd.Series(np.where(level, np.nan, margins)).groupby([race, place]).transform("max")
    return np.where(level & (place != 1), shared, margins)


def behind_winner(gaps: np.ndarray, race: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Add up margins to the horse in front. The sum is unknown from the first missing margin or place on.

    >>> behind_winner(np.array([2, 3, 0, 1, 5]), np.zeros(5), np.array([2, 1, 2, 4, 6])).tolist()
    [2.0, 0.0, 2.0, 3.0, nan]
    """
    by_place = pd.Series(gaps, dtype=float).groupby([race, place])
    steps, level = by_place.max(), by_place.size()
    places = steps.index.get_level_values(1).to_numpy()
    steps[places == 1] = 0  # some files give the winner its winning margin
    steps[places > level.groupby(level=0).cumsum() - level + 1] = np.nan
    totals = steps.groupby(level=0).cumsum(skipna=False).round(9)
    return np.append(totals, np.nan)[by_place.ngroup().fillna(-1).to_numpy(int)]
