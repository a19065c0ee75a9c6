"""Any table with a row for each match. The formats of tennis and football extend it."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import NOT_MODELLED, Audit
from hodgerank.contests.formats.entries import (
    Columns,
    Copies,
    Entries,
    FileEntries,
    Status,
    took_part,
)
from hodgerank.contests.formats.fields import POOL, SIDES, Choice, SettingNeeded
from hodgerank.contests.formats.ids import read_ids
from hodgerank.contests.formats.interface import Aliases, Format
from hodgerank.contests.formats.later_prices import check_later_prices
from hodgerank.contests.formats.matches import fixtures, scores
from hodgerank.contests.formats.matches.draw_checks import check_draw_prices
from hodgerank.contests.formats.matches.prices import (
    MISTYPED,
    MISTYPED_AT_CLOSE,
    MatchColumns,
    named_prices,
)
from hodgerank.contests.formats.matches.scores import MatchResults
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.names import TWO_SIDED, general_name
from hodgerank.contests.sport import MATCHES, Sport
from hodgerank.errors import InputError
from hodgerank.io.tables import Cells, Table
from hodgerank.io.tables.header import snake_case
from hodgerank.io.tables.spellings import FLAGS

MAX_LEFT_OUT = 0.1  # of a file's matches, for lack of a date or a name
# A side that wins more than this share, and more than so many matches, is the column of winners.
MAX_HOME_WINS = 0.97
ENOUGH_MATCHES = 50
RESPELLED = "respelled"  # evidence: whether the file has a side's name in another spelling

# The starts of the fields that belong to neither side.
_SHARED_FIELDS = ("date", "winner", "neutral", "draw_")
# The words that mark a further column as one side's, as in `home_rank` or `rank_p1`.
_SIDE_MARKS = {
    "home": "home",
    "away": "away",
    "first": "first|p1|1",
    "second": "second|p2|2",
    "winner": "winner|w",
    "loser": "loser|l",
}


class MatchFormat(Format):
    """A format with a row for each match.

    Attributes:
        has_fixtures: Whether a file with no results is a list of fixtures, and not a mistake.
    """

    sport = MATCHES
    has_fixtures = False
    own_aliases: Aliases = {
        "home": ["home_team"],
        "away": ["away_team"],
        "home_score": ["home_goals", "home_points"],
        "away_score": ["away_goals", "away_points"],
        "first": ["player1", "team1"],
        "second": ["player2", "team2"],
        "first_score": ["score1"],
        "second_score": ["score2"],
        "first_odds": ["odds1"],
        "second_odds": ["odds2"],
        "winner": ["winner_name"],
        "loser": ["loser_name"],
    }
    left_out = (
        Status.UNDATED,
        Status.NAMELESS,
        Status.REPEATED,
        Status.NO_RESULT,
        Status.WALKOVER,
        Status.COPY,
    )
    rows_read = "{contests} in the files"
    rows_kept = "{contests} kept"
    nothing_to_keep = "{path} has no {contest} with a date, two names and a result"

    # What a source may override.

    def name_keys(self, names: list[str]) -> list[str]:
        """Return keys that are equal for the spellings of one name.

        In an unknown table, A1 and a1 may be two ids.
        """
        return names

    def merge_names(self, entries: Entries) -> pd.Categorical:
        """Return the names, with one for any two that other columns show to be one competitor's."""
        return entries["competitor"]

    def results(self, table: Table, source: SourceFile) -> MatchResults:
        """Read how each match ended, from the scores or else from who is named as the winner."""
        sides = _sides(source)
        winner_first = sides[0] == "winner"
        score_fields = [f"{side}_score" for side in sides]
        if all(field in source.fields for field in score_fields):
            score = np.column_stack([source.numbers(table, field) for field in score_fields])
            return scores.from_scores(score, winner_first)
        if winner_first:
            return MatchResults.of_leads(np.ones(len(table)))
        if "winner" in source.fields:
            return scores.from_winners(table, source, sides)
        if self.has_fixtures:
            return MatchResults.of_leads(np.full(len(table), np.nan))
        advice = f"Under `columns`, give {' and '.join(score_fields)}, or winner"
        raise SettingNeeded(f"{table.path} has no result. {advice}")

    def prices(self, table: Table, source: SourceFile) -> MatchColumns:
        """Return each kind of odds that the table gives for both sides."""
        return named_prices(table, source, _sides(source))

    def further_columns(self, table: Table, source: SourceFile) -> MatchColumns:
        """Return the other columns as text. `home_rank` and `away_rank` become each side's `rank`.

        The name of a side's own column marks it too. A column of only one side is dropped, since
        it could tell which side that is.
        """
        texts: Columns = table.other_labels([choice.column for choice in self.fields_read(source)])
        first, second = [_pop_side(texts, side, source) for side in _sides(source)]
        for name in first:
            if name in second:
                pair = [np.asarray(side[name], dtype=object) for side in (first, second)]
                texts[name] = np.column_stack(pair)

        reserved = {*self.columns, *TWO_SIDED, "paid_odds", "closing_odds"}
        columns = {}
        for name, values in texts.items():
            column = general_name(name, self.sport)
            if column not in reserved:
                columns[column] = values
        return MatchColumns(columns, {})

    # The interface of a format.

    def fits(self, keys: Collection[str], fields: Collection[str]) -> bool:
        has_sides = any(first in fields and second in fields for first, second in SIDES)
        return has_sides and "competitor" not in fields

    def needs(self, is_card: bool) -> list[tuple[str, ...]]:
        return [("date", *sides) for sides in SIDES]

    def fields_read(self, source: SourceFile) -> list[Choice]:
        starts = (*_sides(source), *_SHARED_FIELDS)
        return [choice for field, choice in source.fields.items() if field.startswith(starts)]

    def read_entries(self, table: Table, source: SourceFile) -> FileEntries:
        dates = source.dates(table)
        names = _names(table, source, dates)
        matches = self.further_columns(table, source)
        matches.update(self.prices(table, source))
        columns = matches.columns
        if _sides(source)[0] == "home":
            columns["home"] = _at_home(table, source)

        if source.is_card:
            status = np.full(len(table), Status.NOT_GIVEN)
            columns |= scores.still_to_play(len(table))
        else:
            results = self.results(table, source)
            if "home" in columns:
                _refuse_winners_as_home_sides(source, results.lead)
            status = results.status
            columns |= results.columns | scores.by_side(results)
        columns |= {"date": dates, "competitor": names}
        matches.evidence[fixtures.MATCH] = np.arange(len(table))
        matches.evidence[fixtures.SIDE] = np.tile(np.array([0, 1], np.int8), (len(table), 1))

        return FileEntries(
            columns={name: _by_entry(values) for name, values in columns.items()},
            status=_by_entry(status),
            line=_by_entry(table.lines),
            evidence={name: _by_entry(values) for name, values in matches.evidence.items()},
        )

    def identify(self, entries: Entries) -> None:
        written = entries["competitor"]
        entries["competitor"] = fixtures.one_spelling(entries, self.name_keys)
        entries["competitor"] = self.merge_names(entries)
        names = entries["competitor"]
        as_written = names.categories.get_indexer(written.categories)
        order = fixtures.identify_matches(entries)
        entries.evidence[RESPELLED] = np.append(as_written, -1)[written.codes] != names.codes
        entries.keep(order)

    def refuse_different_copies(self, entries: Entries, copies: Copies) -> None:
        """Compare the winners, and any scores that both files give."""
        rows, original = copies
        was_played = took_part(entries.status[rows])
        for name in ("score", "won"):
            if name not in entries:
                continue
            values = entries[name][rows]
            differs = was_played & (np.abs(values - values[original]) > 0)
            if not differs.any():
                continue
            copy = differs.argmax()
            both = (rows[original[copy]], rows[copy])
            places = [f"{entries.source(row).path}, line {entries.line[row]}" for row in both]
            message = self.sport.say(
                "two copies of {contest} {id!r} differ in result: {places}",
                id=entries["contest_id"][rows[copy]],
                places="; ".join(places),
            )
            raise InputError(message)

    def order_in_day(self, entries: Entries, rows: np.ndarray) -> list[np.ndarray]:
        return [entries.evidence[fixtures.TURN][rows]]

    def check(self, audit: Audit) -> None:
        respelled = audit.entries.evidence[RESPELLED]
        audit.note("names in another spelling", respelled, "given the commonest spelling")

    def conclude(self, audit: Audit) -> Sport:
        entries = audit.entries
        _count_unfinished(audit)
        _count_unpriced(audit)
        check_later_prices(audit)
        check_draw_prices(audit)
        if POOL in entries:  # it goes last
            entries[POOL] = entries.columns.pop(POOL)
        return self.sport


def _sides(source: SourceFile) -> tuple[str, str]:
    """Return the two fields that name a match's competitors."""
    return next(sides for sides in SIDES if source.fields.keys() >= set(sides))


def _names(table: Table, source: SourceFile, dates: np.ndarray) -> np.ndarray:
    """Read the sides' names. Refuse a card that lacks one or a date, or a file that lacks many."""
    missing = {source.column("date"): np.isnat(dates)}
    names = []
    for side in _sides(source):
        cells = read_ids(table, source.column(side), required=False)
        missing[source.column(side)] = cells.is_blank()
        texts = np.array([text or None for text in cells.texts], dtype=object)
        names.append(texts[cells.codes])
    for column, lacking in missing.items():
        if source.is_card or lacking.sum() > max(2, MAX_LEFT_OUT * len(table)):
            table.refuse_missing(lacking, column)
    return np.column_stack(names)


def _pop_side(texts: Columns, side: str, source: SourceFile) -> Columns:
    """Remove the columns that are marked as one side's, and return them without the mark."""
    own_name = re.escape(snake_case(source.column(side)))
    mark = f"(?:{_SIDE_MARKS[side]}|{own_name})"
    pattern = re.compile(rf"{mark}_(.+)|(.+?)_{mark}")
    columns = {}
    for name in list(texts):
        found = pattern.fullmatch(name)
        if found:
            columns[found[1] or found[2]] = texts.pop(name)
    return columns


def _at_home(table: Table, source: SourceFile) -> np.ndarray:
    at_home = np.zeros((len(table), 2))
    at_home[:, 0] = 1
    if "neutral" in source.fields:
        column = source.column("neutral")
        at_home[:, 0] -= table.parse(column, _read_flag, "true or false")
    return at_home


def _read_flag(text: str) -> float | None:
    return FLAGS.get(text.lower() or "no")


def _refuse_winners_as_home_sides(source: SourceFile, lead: np.ndarray) -> None:
    wins = [(lead > 0).sum(), (lead < 0).sum()]
    if max(wins) > max(ENOUGH_MATCHES, MAX_HOME_WINS * sum(wins)):
        raise SettingNeeded(
            f"{source.path}: the same side wins nearly every match, so {source.column('home')} is "
            "not the side at home. Give the two columns as winner and loser under `columns`"
        )


def _by_entry(values: Any) -> Any:
    """Turn a value for each match, or for each side of each, into one for each entry."""
    if isinstance(values, Cells):
        return Cells(_by_entry(values.codes), values.texts)
    return values.ravel() if values.ndim > 1 else values.repeat(2)


def _count_unfinished(audit: Audit) -> None:
    """Count the matches that have no margin, and add `completed` if some match was not."""
    entries = audit.entries
    unfinished = entries.status == Status.CUT_SHORT
    treatment = "rated, with no margin, but not modelled or bet on"
    audit.note("retirements and other unfinished {contests}", unfinished, treatment)
    if audit.has("margin"):
        no_score = np.isnan(entries["margin"]) & ~unfinished
        audit.warn("completed {contests} without a whole score", no_score, "they have no margin")
    if unfinished.any():
        entries["completed"] = 1.0 - unfinished


def _count_unpriced(audit: Audit) -> None:
    """Count the matches that lack odds, and refuse odds of which many look mistyped."""
    entries = audit.entries
    if "odds" not in entries:
        entries["odds"] = np.full(len(entries), np.nan)
    mistyped = entries.evidence.get(MISTYPED, np.zeros(len(entries))) == 1
    matches = audit.contests.any(mistyped).sum()
    if matches > max(2, len(audit.contests) / 4):
        raise SettingNeeded(
            f"{entries.where(mistyped.argmax(), 'odds')}: {matches:,} matches have odds that make "
            "no book near 100%. They should be decimal odds, and those of any draw need draw_odds "
            "under `columns`"
        )
    audit.warn("{contests} with a mistyped price", mistyped, NOT_MODELLED)
    if MISTYPED_AT_CLOSE in entries.evidence:
        at_close = entries.evidence[MISTYPED_AT_CLOSE] == 1
        audit.warn("{contests} with a mistyped closing price", at_close, "they have none")
    if audit.has("odds"):
        unpriced = np.isnan(entries["odds"]) & ~mistyped
        audit.warn_of_missing("{contests} with no odds", unpriced, NOT_MODELLED)
        audit.count_modelled()
