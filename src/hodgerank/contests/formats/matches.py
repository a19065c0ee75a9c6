"""Any table with a row for each match. The formats of tennis and football extend it.

A column is read into an array of shape (matches,), or (matches, 2) if each side has its own value.
"""

import re
from collections.abc import Collection
from enum import IntEnum

import numpy as np
import pandas as pd

from hodgerank.contests.formats import KINDS_OF_ODDS, SIDES, racing_spellings
from hodgerank.contests.reading.audit import Audit
from hodgerank.contests.reading.ids import read_ids
from hodgerank.contests.reading.interface import Choice, Format, SourceFile
from hodgerank.contests.reading.options import ReadOptions, SettingNeeded
from hodgerank.contests.sport import MATCHES
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import snake_case
from hodgerank.io.tables.spellings import FLAGS, is_missing

Columns = dict[str, np.ndarray]

NARROW_MARGIN = 0.5  # of a winner who scored no more than the loser
BOOK_TOLERANCE = 0.1  # a book this far from its file's median has a mistyped price
_LEADS = dict.fromkeys(["h", "home", "1"], 1) | dict.fromkeys(["a", "away", "2"], -1)
_LEADS |= dict.fromkeys(["d", "x", "draw", "tie"], 0)
_RESERVED = r"date|race_id|horse|position|won|beaten_lengths|home|score|completed|((paid|closing)_)?(draw_)?odds"
_SHARED = (
    "date",
    "winner",
    "neutral",
    "draw_",
)  # the starts of the fields that belong to neither side
# The words that mark a further column as one side's, as in `home_rank` or `rank_p1`.
_SIDE_MARKS = {"home": "home", "away": "away", "first": "first|p1|1", "second": "second|p2|2"}
_SIDE_MARKS |= {"winner": "winner|w", "loser": "loser|l"}


class Status(IntEnum):
    COMPLETED, UNFINISHED, NOT_PLAYED, NO_RESULT = range(4)


class Matches(Format):
    """Reads any table of matches. `_lead` is the first side's lead in the score, and `_status` a `Status`."""

    sport = MATCHES
    has_fixtures = False  # whether a file with no results is a list of fixtures, and not a mistake
    own_aliases = (
        "home=home_team away=away_team home_score=home_goals away_score=away_goals home_score=home_points "
        "away_score=away_points first=player1 second=player2 first=team1 second=team2 first_score=score1 "
        "second_score=score2 first_odds=odds1 second_odds=odds2 winner=winner_name loser=loser_name"
    )

    def fits(self, keys: Collection[str], fields: Collection[str]) -> bool:
        return "horse" not in fields and any(
            first in fields and second in fields for first, second in SIDES
        )

    def needs(self, card: bool) -> list[tuple[str, ...]]:
        return [("date", *sides) for sides in SIDES]

    def sides(self, source: SourceFile) -> tuple[str, str]:
        """Return the two fields that name a match's competitors."""
        return next(sides for sides in SIDES if source.fields.keys() >= {*sides})

    def name_keys(self, names: list[str]) -> list[str]:
        """Return keys that are equal for the spellings of one name. In an unknown table, A1 and a1 may be two ids."""
        return names

    def merge_names(self, rows: pd.DataFrame) -> pd.Categorical:
        """Return `horse`, with one name for any two that the source's other columns show to be one competitor's."""
        return rows["horse"].array

    def read(self, table: Table, source: SourceFile, options: ReadOptions, card: bool) -> Columns:
        """Return all columns but the date and the names."""
        columns = self.further_columns(table, source) | self.prices(table, source, options)
        if self.sides(source)[0] == "home":
            at_home, neutral = np.ones(len(table)), source.column("neutral")
            if "neutral" in source.fields:
                at_home -= table.parse(
                    neutral, lambda text: FLAGS.get(text.lower() or "no"), "true or false"
                )
            columns["home"] = np.c_[at_home, np.zeros(len(table))]
        return columns if card else columns | self.result(table, source)

    def result(self, table: Table, source: SourceFile) -> Columns:
        """Return `_lead`, which is NaN for no result, `_status`, and any `score` and `_margin`."""
        first, second = self.sides(source)
        columns, lead = {}, np.ones(len(table))
        if source.fields.keys() >= {f"{first}_score", f"{second}_score"}:
            score = np.c_[*(source.numbers(table, f"{side}_score") for side in (first, second))]
            columns["score"] = np.where(np.isnan(score.sum(axis=1, keepdims=True)), np.nan, score)
            lead = lead if first == "winner" else score[:, 0] - score[:, 1]
            columns["_margin"] = (
                np.abs(score[:, 0] - score[:, 1]) if first != "winner" else margin_of(score)
            )
        elif first != "winner":
            if "winner" not in source.fields and not self.has_fixtures:
                advice = f"Under `columns`, give {first}_score and {second}_score, or winner"
                raise SettingNeeded(f"{table.path} has no result. {advice}")
            lead = (
                _named_winner(table, source, first, second)
                if "winner" in source.fields
                else lead * np.nan
            )
        return columns | {
            "_lead": lead,
            "_status": np.where(np.isnan(lead), Status.NO_RESULT, Status.COMPLETED),
        }

    def prices(self, table: Table, source: SourceFile, options: ReadOptions) -> Columns:
        """Return each kind of odds that the table gives for both sides."""
        columns: Columns = {}
        for kind in KINDS_OF_ODDS:
            fields = [
                field
                for side in (*self.sides(source), "draw")
                if (field := f"{side}_{kind}") in source.fields
            ]
            if len(fields) - (f"draw_{kind}" in fields) == 2:
                given = np.c_[
                    *(
                        source.numbers(table, field, racing_spellings.decimal_odds)
                        for field in fields
                    )
                ]
                plausible = plausible_prices(given)
                columns |= price_columns(kind, plausible)
                if kind == "odds":
                    columns["_mistyped"] = np.isnan(plausible[:, 0]) & ~np.isnan(given).all(axis=1)
            elif fields:
                needed = " and ".join(f"{side}_{kind}" for side in self.sides(source))
                raise SettingNeeded(
                    f"{table.path} has {fields[0]}, so it needs both {needed} under `columns`"
                )
        return columns

    def further_columns(self, table: Table, source: SourceFile) -> Columns:
        """Return the other columns as text. Two such as `home_rank` and `away_rank` become each side's `rank`.

        The name of a side's own column marks it too. A column of only one side is dropped, since it could tell which
        side that is.
        """
        used = [choice.column for choice in self.fields_read(source)]
        texts = {
            name: np.asarray(text, dtype=object) for name, text in table.other_labels(used).items()
        }
        words = [
            f"{_SIDE_MARKS[side]}|{re.escape(snake_case(source.column(side)))}"
            for side in self.sides(source)
        ]
        marks = [re.compile(rf"(?:{word})_(.+)|(.+?)_(?:{word})") for word in words]
        first, second = (
            {
                found[1] or found[2]: texts.pop(name)
                for name in list(texts)
                if (found := mark.fullmatch(name))
            }
            for mark in marks
        )
        texts |= {name: np.c_[first[name], second[name]] for name in first if name in second}
        return {name: values for name, values in texts.items() if not re.fullmatch(_RESERVED, name)}

    def fields_read(self, source: SourceFile) -> list[Choice]:
        return [
            each
            for field, each in source.fields.items()
            if field.startswith((*self.sides(source), *_SHARED))
        ]

    def check_matches(self, audit: Audit, options: ReadOptions) -> None:
        """Run the source's own checks on all the files' rows, in which each match has two adjacent rows."""


def margin_of(score: np.ndarray) -> np.ndarray:
    """Return the margin by which the first side won, given both scores."""
    return np.maximum(score[:, 0] - score[:, 1], NARROW_MARGIN)


def plausible_prices(prices: np.ndarray) -> np.ndarray:
    """Return decimal odds of shape (matches, outcomes), all NaN in a match where one is missing or mistyped."""
    book = (1 / np.where(prices >= 1, prices, np.nan)).sum(axis=1)
    usual = np.clip(np.nanmedian(book), 1, 1.2) if not np.isnan(book).all() else np.nan
    return np.where((np.abs(book - usual) <= BOOK_TOLERANCE)[:, None], prices, np.nan)


def price_columns(kind: str, prices: np.ndarray) -> Columns:
    """Name the prices of the two sides, and those of the draw if there is a third column."""
    draw = {kind.replace("odds", "draw_odds"): prices[:, 2]} if prices.shape[1] > 2 else {}
    return {kind: prices[:, :2], **draw}


def _named_winner(table: Table, source: SourceFile, first: str, second: str) -> np.ndarray:
    """Return 1, -1 or 0 from a column that names the winner, or holds H, A or D."""
    column = source.column("winner")
    winner = read_ids(table, column, required=False).spread()
    lead = pd.Series(winner).str.lower().map(_LEADS).to_numpy(float, copy=True)
    for side, value in [(first, 1), (second, -1)]:
        lead[winner == read_ids(table, source.column(side), required=False).spread()] = value
    given = table[column].where(lambda text: not is_missing(text))
    table.refuse(given & np.isnan(lead), column, "is neither side's name, nor draw")
    return lead
