"""The native format of horse racing: its codes, units and marks. The other racing formats extend it."""

import logging
import re
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.formats import FIELD_OF, MEASURES, horse_checks
from hodgerank.contests.formats import racing_spellings as spellings
from hodgerank.contests.reading.interface import Choice, Format, Outcome, SourceFile, places
from hodgerank.io.tables import Cells, Table
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.spellings import is_missing

log = logging.getLogger(__name__)

HOUR = 3600
_CODES = {
    Outcome.FINISHED: "WO WALKOVER WALKEDOVER",
    Outcome.DISQUALIFIED: "D DQ DIS DSQ DISQ DISQUALIFIED",
    Outcome.DID_NOT_FINISH: "B BD BROUGHTDOWN C CO CARRIEDOUT DNF DIDNOTFINISH F FE FELL LFT LR NF P PU PULLEDUP "
    "R REF REFUSED RO RANOUT RR RTR REFUSEDTORACE S SU SLIPPEDUP TNP U UR UNSEATED UNSEATEDRIDER",
    Outcome.WITHDRAWN: "NR NONRUNNER NONSTARTER DNS NP SCR SCRATCHED LSCR W WD WDN WDR WITHDRAWN WR WV WVA WX WXA WXNR",
    Outcome.VOID: "V VOI VOID VOIDRACE ABD ABN ABANDONED",
}
_READERS = {
    "beaten_lengths": (spellings.lengths, "a number, or a margin such as nk or 1¼"),
    "weight_lb": (spellings.pounds, "a number, or a weight such as 9-7"),
    "distance_m": (spellings.metres, "a number, or a distance such as 1m2f"),
    "odds": (spellings.decimal_odds, "a number, or odds such as 5/2"),
}
_JAPANESE_MARGINS = frozenset(["ハナ", "アタマ", "クビ", "大差", "同着"])
_DATE = re.compile(
    r"\d\d?[-. ]+[^\W\d]{3}(?:-\d+)?|[^\W\d]{3}[- ]\d\d|\d{4}-\d\d-\d\d.*|\d\d?[/.]\d\d?[/.]\d{4}"
)
_DAY_NUMBERS = (36_526, 55_153)  # a spreadsheet's, for the years 2000 to 2050
_MADE_A_DATE = "is a date, as a spreadsheet makes of 5/2 or 9-7: import the column as text, or use the original"
_WORD = re.compile(r"non[- ]?(?:runner|starter)|scratched|withdrawn", re.I)
_MARK = re.compile(rf"n/?r|scr|{_WORD.pattern}", re.I)
_AFTER_A_NAME = re.compile(rf".+(?:[(\[](?:{_MARK.pattern})[)\]]| - (?:{_MARK.pattern}))", re.I)
# In other columns NR may mean "not rated", or be a trainer's initials.
_MARKED_IN = re.compile(
    r"(horse|runner|program|card|saddle|cloth|saddlecloth|tab)?(no|num|number)|#|draw|stall|barrier"
    r"|(jockey|rider)(name)?|status|notes?"
)


class Native(Format):
    aliases = "beaten_lengths=margin"
    lookalikes = {
        "beaten_lengths": r".*(margin|btn|beaten|behind|lengths).*|lbw",
        "weight_lb": r".*(weight|wgt).*|wt|lbs?|kgs?",
        "distance_m": r"dist.*|.*distance|trip|metres|meters|furlongs|yards",
        "odds": r".*(odds|price).*|b?sp|dec(imal)?",
    }
    measures = tuple(MEASURES)
    codes = {code: outcome for outcome, codes in _CODES.items() for code in codes.split()}
    rounding = {"beaten_lengths": 0.011, "weight_lb": 0.6, "distance_m": 101, "odds": 0.011}
    screen_margins = staticmethod(horse_checks.screen_margins)
    check = staticmethod(horse_checks.check)

    def corrected_fields(self, table: Table, fields: dict[str, Choice]) -> dict[str, Choice]:
        """Recognise Japanese results, whose margin is to the horse in front."""
        column = fields["beaten_lengths"].column if "beaten_lengths" in fields else "beaten_lengths"
        if column_key(column) == "margin" and not _JAPANESE_MARGINS.isdisjoint(table[column].texts):
            return {"beaten_lengths": Choice("lengths_behind_previous", column)}
        return {}

    def translate(self, table: Table, fields: dict[str, Choice]) -> Table:
        """Move a non-finisher's code from the margin, where greyhound results give it, to the position."""

        def is_code(text: str) -> bool:  # DIS is a distance
            stopped = self.position(text)[1] in (Outcome.DID_NOT_FINISH, Outcome.DISQUALIFIED)
            return stopped and spellings.lengths(text.lower()) is None

        if not fields.keys() >= {"position", "beaten_lengths"}:
            return table
        place, margin = fields["position"].column, fields["beaten_lengths"].column
        if (margins := table.unchecked(margin)).are_plain_decimals or not (
            coded := margins.where(is_code)
        ).any():
            return table
        coded &= table[place].where(lambda text: self.position(text)[1] < Outcome.WITHDRAWN)
        table = table.with_cells(
            place, Cells.of(np.where(coded, margins.spread(), table[place].spread()))
        )
        return table.with_cells(margin, margins.map(lambda text: "" if is_code(text) else text))

    def withdrawn(self, table: Table, source: SourceFile, card: bool) -> np.ndarray:
        """Find NR among the odds and, in a card, in the number, the jockey, the name or a further column."""
        marked = np.zeros(len(table), dtype=bool)
        open_rows = ~marked if card else table[source.column("position")].where(is_missing)
        if "odds" in source.fields and open_rows.any():
            odds = table[source.column("odds")]
            marked = open_rows & odds.where(
                lambda text: self.position(text)[1] == Outcome.WITHDRAWN
            )
        if not card:
            return marked
        marked |= table[source.column("horse")].where(_AFTER_A_NAME.fullmatch)
        for name, cells in table.cells.items():
            if column_key(name) != column_key(source.column("horse")):
                marked |= cells.where(
                    (_MARK if _MARKED_IN.fullmatch(column_key(name)) else _WORD).fullmatch
                )
        for name, cells in table.cells.items():
            for row in np.flatnonzero(cells.where(_MARK.fullmatch) & ~marked)[:1]:
                log.warning(
                    f"{table.path}, line {table.lines[row]}, column {name}: the horse is taken to run, "
                    f"though the cell is {cells.texts[cells.codes[row]]!r}. If it does not, remove its row."
                )
        return marked

    def read_measure(self, table: Table, choice: Choice, what: str = "") -> dict[str, np.ndarray]:
        """Read racing's spellings too. A spelling has its own unit, whatever the column's."""
        field, column, sign = FIELD_OF[choice.key], choice.column, np.ones(1)
        if field == "beaten_lengths" and "+" in table[column].joined:
            sign = _signs(table[column])
            table = table.map(column, lambda text: text.removeprefix("+"))
        cells, spelled = _split_spellings(table, choice)
        values = super().read_measure(table.with_cells(column, cells), choice, _READERS[field][1])[
            field
        ]
        table.refuse(
            (values >= _DAY_NUMBERS[0]) & (values <= _DAY_NUMBERS[1]), column, _MADE_A_DATE
        )
        values = values * spellings.UNITS[choice.key] if choice.key in spellings.UNITS else values
        mixed = (
            {"_plain_odds": ~np.isnan(values)}
            if choice.key == "odds" and np.any(spelled > 0)
            else {}
        )
        values = np.fmax(values, spelled) if np.ndim(spelled) else values
        return {field: values * sign if sign.min() < 0 else values, **mixed}

    def is_readable(self, field: str, text: str) -> bool:
        plain = (
            spellings.without_favourite_mark(text) if field == "odds" else text.removeprefix("+")
        )
        return super().is_readable(field, plain) or _READERS[field][0](plain.lower()) is not None

    def margins_to_winner(self, table: Table, choice: Choice, rows: dict[str, Any]) -> np.ndarray:
        margins, race = rows["beaten_lengths"], rows["race_id"].codes
        if choice.key == "lengths_behind_previous":
            return _cumulative(margins, race, places(rows["position"].categorical()))
        cells = table[choice.column]
        if "d" in cells.joined.lower() and (level := cells.where(spellings.is_dead_heat)).any():
            place = places(rows["position"].categorical())
            shared = (
                pd.Series(np.where(level, np.nan, margins)).groupby([race, place]).transform("max")
            )
            return np.where(level & (place != 1), shared, margins)
        return margins

    def start_times(self, table: Table, column: str, day: np.ndarray) -> np.ndarray:
        times = super().start_times(table, column, day)
        if re.search(r"[ap]\.?m", table[column].joined.lower()):
            return times
        return times + 12 * HOUR * (
            (times < 10 * HOUR) & self.on_12_hour_clock(table, table[column], times, day)
        )

    def on_12_hour_clock(
        self, table: Table, cells: Cells, times: np.ndarray, day: np.ndarray
    ) -> np.ndarray | bool:
        """Tell whether 1:30 is in the afternoon, as on a race card. Nobody races before eight in the morning."""
        return bool(HOUR <= np.fmin.reduce(times) < 8 * HOUR and np.fmax.reduce(times) < 13 * HOUR)


def _signs(margins: Cells) -> np.ndarray:
    """Return each margin's sign. A rare `+` marks a demoted horse, as in Hong Kong; a common one means behind."""
    plus = margins.where(lambda text: text.startswith("+"))
    beaten = margins.where(lambda text: text.strip("+0.-") and not is_missing(text)).sum()
    return np.where(plus & (plus.sum() <= min(beaten / 2, max(2, beaten / 20))), -1.0, 1.0)


def _split_spellings(table: Table, choice: Choice) -> tuple[Cells, np.ndarray | float]:
    """Return the column with racing's spellings made blank, and the values of those spellings."""
    field, cells = FIELD_OF[choice.key], table[choice.column]
    if cells.are_plain_decimals:
        return cells, np.nan
    if field == "odds":
        cells = cells.map(spellings.without_favourite_mark)
    words = ~np.array([text.replace(".", "", 1).isdigit() for text in cells.texts])
    spelled = np.full(len(words), None)
    spelled[words] = [_READERS[field][0](text.lower()) for text in cells.texts[words]]
    plain = np.array([value is None for value in spelled])
    dated = np.zeros(len(words), dtype=bool)
    dated[words & plain] = [bool(_DATE.fullmatch(text)) for text in cells.texts[words & plain]]
    table.refuse(dated[cells.codes], choice.column, _MADE_A_DATE)
    return cells.respelled(np.where(plain, cells.texts, "")), spelled.astype(float)[cells.codes]


def _cumulative(gaps: np.ndarray, race: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Add up margins to the horse in front, as far as the first missing margin or place.

    >>> _cumulative(np.array([2, 3, 0, 1, 5]), np.zeros(5), np.array([2, 1, 2, 4, 6])).tolist()
    [2.0, 0.0, 2.0, 3.0, nan]
    """
    by_place = pd.Series(gaps, dtype=float).groupby([race, place])
    steps, level = by_place.max(), by_place.size()
    position = steps.index.get_level_values(1).to_numpy()
    steps[position == 1] = 0  # some files give the winner its winning margin
    steps[position > level.groupby(level=0).cumsum() - level + 1] = np.nan
    totals = steps.groupby(level=0).cumsum(skipna=False).round(9)
    return np.append(totals, np.nan)[by_place.ngroup().fillna(-1).to_numpy(int)]
