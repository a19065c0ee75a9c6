"""Read columns of margins, weights, distances and odds as horse racing spells them."""

import re

import numpy as np
import pandas as pd

from hodgerank.contests.formats import racing_spellings as spellings
from hodgerank.contests.formats.fields import FIELD_OF, Choice
from hodgerank.contests.formats.races.race_format import Measure, plain_numbers
from hodgerank.io.tables import Cells, Table
from hodgerank.io.tables.spellings import is_missing

PLAIN_ODDS = "plain odds"  # evidence: 1 for a plain number in a file that has fractional odds

READERS = {
    "margin": spellings.lengths,
    "weight": spellings.pounds,
    "distance": spellings.metres,
    "odds": spellings.decimal_odds,
}
_EXPECTED = {
    "margin": "a number, or a margin such as nk or 1¼",
    "weight": "a number, or a weight such as 9-7",
    "distance": "a number, or a distance such as 1m2f",
    "odds": "a number, or odds such as 5/2",
}
_DATE = re.compile(
    r"\d\d?[-. ]+[^\W\d]{3}(?:-\d+)?|[^\W\d]{3}[- ]\d\d|\d{4}-\d\d-\d\d.*|\d\d?[/.]\d\d?[/.]\d{4}"
)
_FIRST_DAY_NUMBER, _LAST_DAY_NUMBER = 36_526, 55_153  # a spreadsheet's, for the years 2000 to 2050
_MADE_A_DATE = (
    "is a date, as a spreadsheet makes of 5/2 or 9-7: "
    "import the column as text, or use the original"
)


def read_measure(table: Table, choice: Choice) -> Measure:
    """Read numbers and racing's spellings. A spelling has its own unit, whatever the column's."""
    field = FIELD_OF[choice.key]
    column = choice.column
    demoted = None
    if field == "margin" and "+" in table[column].joined:
        demoted = _demoted(table[column])
        table = table.map(column, lambda text: text.removeprefix("+"))

    cells, spelled = _split_spellings(table, choice)
    values = plain_numbers(table.with_cells(column, cells), choice, _EXPECTED[field])
    is_day_number = (values >= _FIRST_DAY_NUMBER) & (values <= _LAST_DAY_NUMBER)
    table.refuse(is_day_number, column, _MADE_A_DATE)
    if choice.key in spellings.UNITS:
        values = values * spellings.UNITS[choice.key]

    evidence = {}
    if spelled is not None:
        if choice.key == "odds" and (spelled > 0).any():
            evidence[PLAIN_ODDS] = ~np.isnan(values)
        values = np.fmax(values, spelled)
    if demoted is not None:
        values = np.where(demoted, -values, values)
    return Measure(values, evidence)


def _demoted(margins: Cells) -> np.ndarray:
    """A rare `+` marks a demoted horse, as in Hong Kong. A common one just means behind."""
    plus = margins.where(lambda text: text.startswith("+"))
    beaten = margins.where(lambda text: text.strip("+0.-") and not is_missing(text)).sum()
    is_rare = plus.sum() <= min(beaten / 2, max(2, beaten / 20))
    return plus & is_rare


def _split_spellings(table: Table, choice: Choice) -> tuple[Cells, np.ndarray | None]:
    """Return the column with racing's spellings made blank, and the values of any such."""
    field = FIELD_OF[choice.key]
    cells = table[choice.column]
    if cells.are_plain_decimals:
        return cells, None
    if field == "odds":
        cells = cells.map(spellings.without_favourite_mark)

    texts = cells.texts
    is_word = ~np.array([text.replace(".", "", 1).isdigit() for text in texts])
    spelled = np.full(len(texts), None)
    spelled[is_word] = [READERS[field](text.lower()) for text in texts[is_word]]
    is_plain = np.array([value is None for value in spelled])
    is_unknown = is_word & is_plain
    is_date = np.zeros(len(texts), dtype=bool)
    is_date[is_unknown] = [bool(_DATE.fullmatch(text)) for text in texts[is_unknown]]
    table.refuse(is_date[cells.codes], choice.column, _MADE_A_DATE)
    return cells.respelled(np.where(is_plain, texts, "")), spelled.astype(float)[cells.codes]


def cumulative_margins(gaps: np.ndarray, race: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Add up margins to the horse in front, as far as the first missing margin or place.

    >>> gaps, place = np.array([2, 3, 0, 1, 5]), np.array([2, 1, 2, 4, 6])
    >>> cumulative_margins(gaps, np.zeros(5), place).tolist()
    [2.0, 0.0, 2.0, 3.0, nan]
    """
    by_place = pd.Series(gaps, dtype=float).groupby([race, place])
    steps = by_place.max()
    sharing = by_place.size()
    position = steps.index.get_level_values(1).to_numpy()
    steps[position == 1] = 0  # some files give the winner its winning margin
    horses_in_front = sharing.groupby(level=0).cumsum() - sharing
    steps[position > horses_in_front + 1] = np.nan
    totals = steps.groupby(level=0).cumsum(skipna=False).round(9)
    group = by_place.ngroup().fillna(-1).to_numpy(int)
    return np.append(totals, np.nan)[group]
