"""A table with a row for each side of a match, which is made into one with a row for each match."""

from collections.abc import Collection
from dataclasses import replace
from typing import NoReturn

import numpy as np
import pandas as pd

from hodgerank.contests.formats.entries import FileEntries
from hodgerank.contests.formats.fields import FIELD_OF, KINDS_OF_ODDS, Choice, SettingNeeded, hint
from hodgerank.contests.formats.ids import read_ids
from hodgerank.contests.formats.matches.grounds import (
    AT_HOME_COLUMNS,
    find_ground_column,
    read_grounds,
)
from hodgerank.contests.formats.matches.lines import doubtful_lines, is_of_a_line
from hodgerank.contests.formats.matches.match_format import MatchFormat
from hodgerank.contests.formats.matches.sides import Pair
from hodgerank.contests.formats.races.positions import POSITION_OF_FLAG
from hodgerank.contests.formats.source import SourceFile
from hodgerank.errors import InputError
from hodgerank.io.tables import Cells, Table
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.spellings import is_missing
from hodgerank.io.tables.winners import find_tie_column, is_tie_word

_PAIRED_BY = ("match_id", "opponent", "at_home")  # the best first
_TELL_MEETINGS_APART = {
    *("time", "off", "start", "starttime", "kickoff", "gametime"),
    *("game", "gamenumber", "gameno", "gamenum", "match", "matchnumber", "round", "leg"),
}
_OF_A_MATCH = ("date", "neutral", "draw", "margin")
_OF_A_SIDE = ("score", *KINDS_OF_ODDS, *(f"handicap_{kind}" for kind in KINDS_OF_ODDS))
_SHARES = {"1": 1.0, "2": 0.0}  # of the win, by position


class SideRows(MatchFormat):
    usual_names = {
        "date": MatchFormat.usual_names["date"],
        "team": ["team_name", "player"],
        "match_id": ["game_id"],
        "opponent": ["opp"],
        "at_home": AT_HOME_COLUMNS,
        "score": ["final", "points", "pts", "goals", "runs", "gf"],
        "odds": ["moneyline", "ml"],
        "won": ["win", "wl"],
    }

    def fits(self, keys: Collection[str], fields: Collection[str]) -> bool:
        can_pair = any(field in fields for field in _PAIRED_BY)
        has_sides = super().fits(keys, fields)
        return "team" in fields and can_pair and "competitor" not in fields and not has_sides

    def needs(self, is_card: bool) -> list[tuple[str, ...]]:
        return [("date", "team", field) for field in _PAIRED_BY]

    def fields_read(self, source: SourceFile) -> list[Choice]:
        fields = (*_OF_A_MATCH, "team", *_PAIRED_BY, "position", *_OF_A_SIDE)
        fields += tuple(filter(is_of_a_line, source.fields))
        return [source.fields[field] for field in fields if field in source.fields]

    def remarks(self, source: SourceFile) -> list[str]:
        if "at_home" in source.fields:
            return ["a row for each side"]
        return ["a row for each side; no home side is used, as no column gives at_home"]

    def with_distinct_names(self, table: Table, fields: dict[str, Choice]) -> Table:
        return table

    def final_fields(
        self, table: Table, fields: dict[str, Choice], settled: Collection[str]
    ) -> dict[str, Choice]:
        """Find a column such as `venue` for `at_home`, and refuse rival scores."""
        fields = dict(fields)
        if "at_home" not in {*fields, *settled}:
            column = find_ground_column(table, list(table))
            if column:
                fields["at_home"] = Choice("at_home", column)
        if "draw" not in settled:
            fields.pop("draw", None)
            column = find_tie_column(table)
            if column:
                fields["draw"] = Choice("draw", column)
        if "score" in fields and "margin" not in settled:
            fields.pop("margin", None)
        guesses = [name for name in table if column_key(name) in self.usual_names["score"]]
        if "score" not in settled and "score" not in table and len(guesses) > 1:
            hints = " or ".join(hint({"score": name}) for name in guesses)
            raise SettingNeeded(
                f"{table.path}: the columns {' and '.join(guesses)} could each be the score. "
                f"Set {hints}"
            )
        if "score" in fields or "position" in fields:  # a card's lines need no prices
            for field in doubtful_lines(fields, settled):
                del fields[field]
        return fields

    def read_entries(self, table: Table, source: SourceFile) -> FileEntries:
        has_result = "score" in source.fields or "position" in source.fields
        if not has_result and not source.is_card:
            raise SettingNeeded(
                f"{table.path} has a row for each side, but no result. Under `columns`, give "
                "score, or won"
            )
        ground = None
        if "at_home" in source.fields:
            ground = read_grounds(table, source.column("at_home"))
        rows = _paired_rows(table, source, ground)
        if ground is not None:
            home_is_second = ground[rows[:, 1]] > ground[rows[:, 0]]
            rows[home_is_second] = rows[home_is_second, ::-1]
        matches, of_matches = self._as_matches(table, source, rows, ground)
        entries = super().read_entries(matches, of_matches)
        for field, cells in of_matches.unreadable.items():
            own_field = FIELD_OF[of_matches.fields[field].key]
            other = source.unreadable.get(own_field)
            if other:
                lines = np.append(other.lines, cells.lines)
                cells = cells._replace(texts=other.texts + cells.texts, lines=lines)
            source.unreadable[own_field] = cells
        return entries

    def _as_matches(
        self, table: Table, source: SourceFile, rows: np.ndarray, ground: np.ndarray | None
    ) -> tuple[Table, SourceFile]:
        """Return a table with a row for each of the `rows`' pairs, and its fields."""
        sides: Pair = ("first", "second") if ground is None else ("home", "away")
        # The first side's row gives these, its handicap included.
        shared = [field for field in source.fields if field in _OF_A_MATCH or is_of_a_line(field)]
        fields = {field: source.fields[field] for field in shared}
        made = {choice.column: table[choice.column].take(rows[:, 0]) for choice in fields.values()}

        def add(field: str, key: str, name: str, cells: Cells) -> None:
            fields[field] = Choice(key, name)  # hints need the keys of a row for each side
            made[name] = cells

        for side, of_side in zip(sides, rows.T, strict=True):
            add(side, "team", side, table[source.column("team")].take(of_side))
            for field in filter(source.fields.__contains__, _OF_A_SIDE):
                column = source.column(field)
                add(f"{side}_{field}", field, f"{column} ({side})", table[column].take(of_side))
        if ground is not None and "neutral" not in fields:
            is_neutral = ground[rows[:, 0]] == ground[rows[:, 1]]
            add("neutral", "at_home", "neutral", Cells.of(is_neutral.astype(str)))
        if "position" in source.fields and not source.is_card:
            add("winner", "won", source.column("position"), _winners(table, source, rows))

        used = {column_key(choice.column) for choice in self.fields_read(source)}
        used.discard(column_key(source.column("match_id")))  # it tells two meetings apart
        for name, cells in table.cells.items():
            if column_key(name) in used:
                continue
            if (cells.codes[rows[:, 0]] == cells.codes[rows[:, 1]]).all():
                made[name] = cells.take(rows[:, 0])
                continue
            for side, of_side in zip(sides, rows.T, strict=True):
                made[f"{name} ({side})"] = cells.take(of_side)
        matches = replace(table, columns=list(made.items()), lines=table.lines[rows[:, 0]])
        return matches, source._replace(fields=fields, unreadable={})


def _paired_rows(table: Table, source: SourceFile, ground: np.ndarray | None) -> np.ndarray:
    """Return the two rows of each match, which share an id, name each other, or are adjacent."""
    keys = pd.DataFrame({"date": table[source.column("date")].codes})
    by = next(field for field in _PAIRED_BY if field in source.fields)
    if by == "match_id":
        keys["id"] = read_ids(table, source.column(by)).codes
    elif by == "opponent":
        keys["team"] = read_ids(table, source.column("team")).spread()
        keys["opponent"] = read_ids(table, source.column(by)).spread()
        in_order = keys.take(_order_of_meetings(table))
        keys["meeting"] = in_order.groupby(list(keys)).cumcount()
        keys[["team", "opponent"]] = np.sort(keys[["team", "opponent"]].to_numpy(), axis=1)
    else:
        keys["pair"] = np.arange(len(table)) // 2

    match = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    is_odd = np.bincount(match)[match] != 2
    if ground is not None:
        # Neutral ground counts a half. Two away sides pass only if something else pairs them.
        sides_at_home = np.bincount(match, ground)
        possible = [1] if by == "at_home" else [0, 1]
        is_odd |= ~np.isin(sides_at_home, possible)[match]
    if is_odd.any():
        _refuse_unpaired(table, source, by, is_odd)
    return np.argsort(match, kind="stable").reshape(-1, 2)


def _order_of_meetings(table: Table) -> np.ndarray:
    """Order the rows so that both sides list their meetings of one day alike."""
    columns = [table.unchecked(name) for name in table if column_key(name) in _TELL_MEETINGS_APART]
    return np.lexsort([np.arange(len(table)), *(cells.codes for cells in columns)])


def _refuse_unpaired(table: Table, source: SourceFile, by: str, is_odd: np.ndarray) -> NoReturn:
    team, column = source.column("team"), source.column(by)
    problem = (
        f"{table.where(is_odd.argmax())}: the table has a row for each side, but {is_odd.sum():,} "
        f"of its {len(table):,} rows, such as this, do not pair off by date and {column}. "
        "A match needs two rows, of which at most one is at home"
    )
    if by != "opponent":
        raise InputError(problem)
    as_sides = hint({"first": team, "second": column})
    raise SettingNeeded(f"{problem}. If each match has one row, set {as_sides}")


def _winners(table: Table, source: SourceFile, rows: np.ndarray) -> Cells:
    """Say which side won, from each side's W or L, flag or position."""

    def share(text: str) -> float | None:
        if is_tie_word(text) or text.lower() == "t":
            return 0.5
        return _SHARES.get(POSITION_OF_FLAG.get(text.lower(), text.removesuffix(".0")))

    column = source.column("position")
    shares = np.array([share(text) for text in table[column].texts], dtype=float)
    shares = shares[table[column].codes]
    problem = (
        "is not W, L or draw. Say what it stands for under `values: {won: ...}`, or give "
        "another column, or null, as won under `columns`"
    )
    table.refuse(np.isnan(shares) & ~table[column].where(is_missing), column, problem)
    lead = shares[rows[:, 0]] - shares[rows[:, 1]]
    return Cells.of(np.select([lead > 0, lead < 0, lead == 0], ["first", "second", "draw"], ""))
