"""The native format of horse racing, with its codes and marks. Other horse formats extend it."""

import logging
import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from hodgerank.contests.formats import racing_spellings as spellings
from hodgerank.contests.formats.audit import Audit
from hodgerank.contests.formats.entries import Columns, Status, took_part
from hodgerank.contests.formats.fields import MEASURES, Choice
from hodgerank.contests.formats.interface import Aliases
from hodgerank.contests.formats.races import horse_checks, horse_measures
from hodgerank.contests.formats.races.positions import places
from hodgerank.contests.formats.races.race_format import Measure, RaceFormat
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.sport import RACING
from hodgerank.io.tables import Cells, Table
from hodgerank.io.tables.endings import WALKOVER_WORDS
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.spellings import is_missing

log = logging.getLogger(__name__)

HOUR = 3600
_CODES = {
    Status.FINISHED: WALKOVER_WORDS.upper(),
    Status.DISQUALIFIED: "D DQ DIS DSQ DISQ DISQUALIFIED",
    Status.DID_NOT_FINISH: (
        "B BD BROUGHTDOWN C CO CARRIEDOUT DNF DIDNOTFINISH F FE FELL LFT LR NF P PU PULLEDUP R REF "
        "REFUSED RO RANOUT RR RTR REFUSEDTORACE S SU SLIPPEDUP TNP U UR UNSEATED UNSEATEDRIDER"
    ),
    Status.WITHDRAWN: (
        "NR NONRUNNER NONSTARTER DNS NP SCR SCRATCHED LSCR W WD WDN WDR WITHDRAWN WR WV WVA WX WXA "
        "WXNR"
    ),
    Status.VOID: "V VOI VOID VOIDRACE ABD ABN ABANDONED",
}
_JAPANESE_MARGINS = frozenset(["ハナ", "アタマ", "クビ", "大差", "同着"])
_WORD = re.compile(r"non[- ]?(?:runner|starter)|scratched|withdrawn", re.I)
_MARK = re.compile(rf"n/?r|scr|{_WORD.pattern}", re.I)
_AFTER_A_NAME = re.compile(rf".+(?:[(\[](?:{_MARK.pattern})[)\]]| - (?:{_MARK.pattern}))", re.I)
# In other columns NR may mean "not rated", or be a trainer's initials.
_MARKED_IN = re.compile(
    r"(horse|runner|program|card|saddle|cloth|saddlecloth|tab)?(no|num|number)|#|draw|stall|barrier"
    r"|(jockey|rider)(name)?|status|notes?"
)


class Native(RaceFormat):
    sport = RACING
    aliases: Aliases = {"beaten_lengths": ["margin"]}
    lookalikes = {
        "margin": r".*(margin|btn|beaten|behind|lengths).*|lbw",
        "weight": r".*(weight|wgt).*|wt|lbs?|kgs?",
        "distance": r"dist.*|.*distance|trip|metres|meters|furlongs|yards",
        "odds": r".*(odds|price).*|b?sp|dec(imal)?",
    }
    measures = MEASURES
    codes = {code: status for status, codes in _CODES.items() for code in codes.split()}
    rounding = {"margin": 0.011, "weight": 0.6, "distance": 101, "odds": 0.011}

    def final_fields(
        self, table: Table, fields: dict[str, Choice], settled: Collection[str]
    ) -> dict[str, Choice]:
        """Recognise Japanese results, whose margin is to the horse in front."""
        if "margin" not in fields or "margin" in settled:
            return fields
        column = fields["margin"].column
        if column_key(column) != "margin" or _JAPANESE_MARGINS.isdisjoint(table[column].texts):
            return fields
        return fields | {"margin": Choice("lengths_behind_previous", column)}

    def translate(self, table: Table, fields: dict[str, Choice]) -> Table:
        """Move a non-finisher's code to the position from the margin, where greyhounds have it."""
        if "position" not in fields or "margin" not in fields:
            return table
        margins = table.unchecked(fields["margin"].column)
        if margins.are_plain_decimals:
            return table
        coded = margins.where(self._is_code)
        if not coded.any():
            return table

        positions = table[fields["position"].column]
        coded &= positions.where(lambda text: took_part(self.status_of(text)))
        moved = Cells.of(np.where(coded, margins.spread(), positions.spread()))
        without_codes = margins.map(lambda text: "" if self._is_code(text) else text)
        table = table.with_cells(fields["position"].column, moved)
        return table.with_cells(fields["margin"].column, without_codes)

    def _is_code(self, margin: str) -> bool:
        stopped = self.status_of(margin) in (Status.DID_NOT_FINISH, Status.DISQUALIFIED)
        return stopped and spellings.lengths(margin.lower()) is None  # DIS is a distance

    def withdrawn(self, table: Table, source: SourceFile) -> np.ndarray:
        """Find NR among the odds and, in a card, in the number, jockey, name or another column."""
        if source.is_card:
            unplaced = np.ones(len(table), dtype=bool)
        else:
            unplaced = table[source.column("position")].where(is_missing)
        marked = np.zeros(len(table), dtype=bool)
        if "odds" in source.fields and unplaced.any():
            odds = table[source.column("odds")]
            marked = unplaced & odds.where(lambda text: self.status_of(text) == Status.WITHDRAWN)
        if source.is_card:
            marked |= _marked_in_card(table, source.column("competitor"))
            _warn_of_other_marks(table, marked)
        return marked

    def read_measure(self, table: Table, choice: Choice) -> Measure:
        return horse_measures.read_measure(table, choice)

    def is_readable(self, field: str, text: str) -> bool:
        if field == "odds":
            plain = spellings.without_favourite_mark(text)
        else:
            plain = text.removeprefix("+")
        is_spelling = horse_measures.READERS[field](plain.lower()) is not None
        return is_spelling or super().is_readable(field, plain)

    def margins_to_winner(self, table: Table, choice: Choice, columns: Columns) -> np.ndarray:
        margins = columns["margin"]
        race = columns["contest_id"].codes
        if choice.key == "lengths_behind_previous":
            place = places(columns["position"].categorical())
            return horse_measures.cumulative_margins(margins, race, place)

        cells = table[choice.column]
        if "d" not in cells.joined.lower():  # a quick way to rule out dead heats
            return margins
        level = cells.where(spellings.is_dead_heat)
        if not level.any():
            return margins
        # A horse in a dead heat has the margin of the one that shares its place.
        place = places(columns["position"].categorical())
        others = pd.Series(np.where(level, np.nan, margins))
        shared = others.groupby([race, place]).transform("max")
        return np.where(level & (place != 1), shared, margins)

    def start_times(self, table: Table, column: str, dates: np.ndarray) -> np.ndarray:
        times = super().start_times(table, column, dates)
        if re.search(r"[ap]\.?m", table[column].joined.lower()):
            return times
        on_12_hour_clock = self.on_12_hour_clock(table, table[column], times, dates)
        return np.where(on_12_hour_clock & (times < 10 * HOUR), times + 12 * HOUR, times)

    def on_12_hour_clock(
        self, table: Table, cells: Cells, times: np.ndarray, dates: np.ndarray
    ) -> np.ndarray | bool:
        """Say whether 1:30 is in the afternoon. Nobody races before eight in the morning."""
        earliest = np.fmin.reduce(times)
        latest = np.fmax.reduce(times)
        return bool(HOUR <= earliest < 8 * HOUR and latest < 13 * HOUR)

    def screen_margins(self, audit: Audit, unplaced: np.ndarray) -> np.ndarray:
        return horse_checks.screen_margins(audit, unplaced)

    def check_measures(self, audit: Audit, place: np.ndarray, margin: np.ndarray) -> None:
        plain = audit.entries.evidence.get(horse_measures.PLAIN_ODDS)
        if plain is not None:
            audit.warn("plain numbers among fractional odds", plain == 1, "read as decimal odds")
        horse_checks.check_sense_of_margins(audit, place, margin)
        horse_checks.check_weights_and_distances(audit, margin)


def _marked_in_card(table: Table, names: str) -> np.ndarray:
    """Return a mask of a card's non-runners, given the column of the horses' names."""
    marked = table[names].where(_AFTER_A_NAME.fullmatch)
    for column, cells in table.cells.items():
        if column_key(column) != column_key(names):
            mark = _MARK if _MARKED_IN.fullmatch(column_key(column)) else _WORD
            marked |= cells.where(mark.fullmatch)
    return marked


def _warn_of_other_marks(table: Table, withdrawn: np.ndarray) -> None:
    for column, cells in table.cells.items():
        doubtful = cells.where(_MARK.fullmatch) & ~withdrawn
        if doubtful.any():
            row = doubtful.argmax()
            log.warning(
                f"{table.path}, line {table.lines[row]}, column {column}: the horse is taken to "
                f"run, though the cell is {cells.at(row)!r}. If it does not, remove its row."
            )
