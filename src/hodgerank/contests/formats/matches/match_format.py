"""Any table with a row for each match. The publishers' formats extend it."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import Audit
from hodgerank.contests.formats.entries import (
    Columns,
    Copies,
    Entries,
    FileEntries,
    Status,
    took_part,
)
from hodgerank.contests.formats.fields import (
    POOL,
    PRICES,
    SIDES,
    Choice,
    SettingNeeded,
    hint,
)
from hodgerank.contests.formats.ids import read_ids
from hodgerank.contests.formats.interface import Aliases, Format
from hodgerank.contests.formats.later_prices import check_later_prices
from hodgerank.contests.formats.matches import checks, fixtures, grounds, scores
from hodgerank.contests.formats.matches.implied import SCORE_GUESSES, ImpliedFields
from hodgerank.contests.formats.matches.line_checks import check_lines
from hodgerank.contests.formats.matches.lines import is_of_a_line, named_lines
from hodgerank.contests.formats.matches.prices import (
    MatchColumns,
    named_prices,
)
from hodgerank.contests.formats.matches.scores import MatchResults
from hodgerank.contests.formats.matches.sides import Sides
from hodgerank.contests.formats.matches.usual_names import usual_names
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.names import TWO_SIDED, general_name
from hodgerank.contests.sport import MATCHES, Sport
from hodgerank.errors import InputError
from hodgerank.io.tables import Cells, Table

MAX_LEFT_OUT = 0.1  # of a file's matches, for lack of a date or a name
# A side that wins more than this share, and more than so many matches, is the column of winners.
MAX_HOME_WINS = 0.97
ENOUGH_MATCHES = 50
RESPELLED = "respelled"  # evidence: whether the file has a side's name in another spelling

# The fields of a match that belong to neither side.
_SHARED_FIELDS = ("date", "winner", "score", "margin", "draw", "neutral", "at_home")


class MatchFormat(Format):
    """A format with a row for each match.

    Attributes:
        has_fixtures: Whether a file with no results is a list of fixtures, and not a mistake.
        score_guesses: The names, such as `goals`, of a pair of columns that may hold the scores.
    """

    sport = MATCHES
    has_fixtures = False
    score_guesses: tuple[str, ...] = SCORE_GUESSES
    own_aliases: Aliases = {"total": ["total_line"]}  # beside which `total` is the result
    usual_names: Aliases = usual_names()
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
        """Read how each match ended."""
        if self.has_fixtures or scores.has_result(source):
            return scores.read_results(table, source, self.sport.in_sets)
        pair = " and ".join(Sides.of(source.fields).fields_of("score"))
        raise SettingNeeded(
            f"{table.path} has no result. Under `columns`, give {pair}, or winner, or "
            "score for a cell such as 2-1, or margin for the first side's lead"
        )

    def prices(self, table: Table, source: SourceFile) -> MatchColumns:
        """Return each kind of odds that the table gives for both sides."""
        return named_prices(table, source, Sides.of(source.fields).fields)

    def lines(self, table: Table, source: SourceFile) -> MatchColumns:
        """Return the lines of the handicap and the total, and their prices."""
        return MatchColumns(named_lines(table, source), {})

    def further_columns(self, table: Table, source: SourceFile) -> MatchColumns:
        """Return the other columns as text. `home_rank` and `away_rank` become each side's `rank`.

        A column of only one side is dropped, since it could tell which side that is.
        """
        sides = Sides.of(source.fields)
        labels = table.other_labels([choice.column for choice in _fields_of_match(source)])
        of_sides = {}
        for name, pair in sides.pairs(labels).items():
            both = [np.asarray(labels.pop(column), dtype=object) for column in pair]
            of_sides[name] = np.column_stack(both)
        shared: Columns = {name: text for name, text in labels.items() if not sides.is_marked(name)}
        shared.pop("winner", None)  # which tells the result, even if `columns` sets it aside
        if "name" in shared:  # which would be shown for each side's
            shared["match_name"] = shared.pop("name")

        reserved = {*self.columns, *TWO_SIDED, *PRICES}
        columns = {}
        for name, values in (shared | of_sides).items():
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
        return _fields_of_match(source)

    def remarks(self, source: SourceFile) -> list[str]:
        sides = Sides.of(source.fields)
        if grounds.has_home_side(source) or sides.first_is_winner:
            return []
        at_home = hint(dict(zip(("home", "away"), sides.columns, strict=True)))
        return [f"no home side is used (if {sides.columns[0]} is at home, set {at_home})"]

    def with_distinct_names(self, table: Table, fields: dict[str, Choice]) -> Table:
        return Sides.of(fields).with_twins_named(table)

    def final_fields(
        self, table: Table, fields: dict[str, Choice], settled: Collection[str]
    ) -> dict[str, Choice]:
        # In tennis, points are those of the world ranking.
        guesses = () if self.sport.in_sets else self.score_guesses
        return ImpliedFields(table, fields, settled).find(guesses)

    def read_entries(self, table: Table, source: SourceFile) -> FileEntries:
        numeric = [field for field in source.fields if field.endswith(("_score", "odds", "margin"))]
        table = table.with_number_columns(*table.number_columns, *map(source.column, numeric))
        dates = source.dates(table)
        names = _names(table, source, dates)
        matches = self.further_columns(table, source)
        matches.update(self.prices(table, source))
        matches.update(self.lines(table, source))
        columns = matches.columns
        if grounds.has_home_side(source):
            columns["home"] = grounds.at_home(table, source)

        if source.is_card:
            status = np.full(len(table), Status.NOT_GIVEN)
            columns |= scores.still_to_play(len(table))
        else:
            results = self.results(table, source)
            if "home" in source.fields:
                _refuse_winners_as_home_sides(source, results.lead)
            status = results.status
            columns |= results.columns | scores.by_side(results)
        columns |= {"date": dates, "competitor": names}
        times = table.times(source.column("date"))
        if times is not None:
            matches.evidence[fixtures.TIME] = times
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
        checks.check_twins(audit)
        respelled = audit.entries.evidence[RESPELLED]
        audit.note("names in another spelling", respelled, "given the commonest spelling")

    def conclude(self, audit: Audit) -> Sport:
        entries = audit.entries
        checks.count_unfinished(audit)
        checks.count_unpriced(audit)
        check_later_prices(audit)
        checks.check_draw_prices(audit)
        check_lines(audit)
        if POOL in entries:  # it goes last
            entries[POOL] = entries.columns.pop(POOL)
        return self.sport


class PublishedMatches(MatchFormat):
    """One publisher's files, whose columns are known."""

    score_guesses = ()

    def fits(self, keys: Collection[str], fields: Collection[str]) -> bool:
        """Go by `signatures` too."""
        return Format.fits(self, keys, fields) and super().fits(keys, fields)


def _fields_of_match(source: SourceFile) -> list[Choice]:
    starts = (*Sides.of(source.fields).fields, "draw_")
    fields = [each for each in source.fields if each.startswith(starts) or each in _SHARED_FIELDS]
    fields += filter(is_of_a_line, source.fields)
    return [source.fields[field] for field in fields]


def _names(table: Table, source: SourceFile, dates: np.ndarray) -> np.ndarray:
    """Read the sides' names. Refuse a card that lacks one or a date, or a file that lacks many."""
    missing = {source.column("date"): np.isnat(dates)}
    names = []
    for side in Sides.of(source.fields).fields:
        cells = read_ids(table, source.column(side), required=False)
        missing[source.column(side)] = cells.is_blank()
        texts = np.array([text or None for text in cells.texts], dtype=object)
        names.append(texts[cells.codes])
    for column, lacking in missing.items():
        if source.is_card or lacking.sum() > max(2, MAX_LEFT_OUT * len(table)):
            if column == source.column("date") and "date" in source.unreadable:
                raise InputError(source.unreadable["date"].error)
            table.refuse_missing(lacking, column)
    return np.column_stack(names)


def _refuse_winners_as_home_sides(source: SourceFile, lead: np.ndarray) -> None:
    wins = [(lead > 0).sum(), (lead < 0).sum()]
    if max(wins) > max(ENOUGH_MATCHES, MAX_HOME_WINS * sum(wins)):
        new_sides = ("winner", "loser") if wins[0] > wins[1] else ("loser", "winner")
        columns = Sides.of(source.fields).renamed(source.fields, new_sides)
        raise SettingNeeded(
            f"{source.path}: the same side wins nearly every match, so {source.column('home')} is "
            f"not the side at home. Set {hint(columns)}"
        )


def _by_entry(values: Any) -> Any:
    """Turn a value for each match, or for each side of each, into one for each entry."""
    if isinstance(values, Cells):
        return Cells(_by_entry(values.codes), values.texts)
    return values.ravel() if values.ndim > 1 else values.repeat(2)
