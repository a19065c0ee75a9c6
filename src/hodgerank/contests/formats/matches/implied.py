"""Find the fields of a table of matches that have neither their own names nor the user's.

An exact name, such as `score1` for a score, comes before a guess, such as `goals1`.
"""

from collections.abc import Collection, Sequence

import numpy as np

from hodgerank.contests.formats.fields import (
    FIELD_OF,
    KINDS_OF_ODDS,
    MONEYLINE,
    Choice,
    SettingNeeded,
    hint,
)
from hodgerank.contests.formats.matches.grounds import find_ground_column
from hodgerank.contests.formats.matches.lines import doubtful_lines
from hodgerank.contests.formats.matches.sides import Pair, Sides
from hodgerank.contests.markets.interface import ODDS
from hodgerank.io.tables import Table
from hodgerank.io.tables.endings import read_scores
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.neutral import find_neutral_column
from hodgerank.io.tables.spellings import is_missing, possible_numbers
from hodgerank.io.tables.winners import find_tie_column, holds_flags, read_winners

SCORE_GUESSES = ("goals", "goal", "points", "pts", "runs", "g", "final", "finalscore")

_RESULT_COLUMNS = ("result", "outcome", "ft", "full_time", "final_score")
_DRAW_MARKS = ("draw", "tie", "x", "d")


class ImpliedFields:
    """The fields of one table.

    Attributes:
        fields: Those that the header gave, with the changes made so far.
    """

    def __init__(self, table: Table, fields: dict[str, Choice], settled: Collection[str]) -> None:
        """`settled` lists the fields for which the user has given a column, or none."""
        self.table = table
        self.fields = dict(fields)
        self.settled = settled
        self.sides = Sides.of(fields)
        taken = [*self.sides.columns]
        taken += [fields[field].column for field in settled if field in fields]
        keys = set(map(column_key, taken))
        self.free = {column_key(name): name for name in table if column_key(name) not in keys}
        pairs = self.sides.pairs(self.free.values())
        self.pairs = {column_key(rest): pair for rest, pair in pairs.items()}

    def find(self, score_guesses: Sequence[str]) -> dict[str, Choice]:
        self._find_odds()
        self._find_at_home()
        self._find_neutral()
        self._give("draw", find_tie_column(self.table))
        if "score" in self.fields and not self._holds_scores(self.fields["score"].column):
            self._give("score", None)
        self._find_scores(score_guesses)
        for name in map(column_key, _RESULT_COLUMNS):
            if name in self.free:
                self._find_result(self.free[name])
        self._find_win_flag()
        self._check_margin()
        if self._has_result() or "margin" in self.fields:  # a card's lines need no prices
            for field in doubtful_lines(self.fields, self.settled):
                del self.fields[field]
        return self.fields

    def _give(self, key: str, column: str | None) -> None:
        field = FIELD_OF[key]
        if field in self.settled:
            return
        self.fields.pop(field, None)
        if column:
            self.fields[field] = Choice(key, column)

    def _give_pair(self, part: str, pair: Pair) -> None:
        for key, column in zip(self.sides.fields_of(part), pair, strict=True):
            self._give(key, column)

    def _has_pair(self, part: str) -> bool:
        return self.fields.keys() >= set(self.sides.fields_of(part))

    def _has_result(self) -> bool:
        """Say whether some column tells who won. The winner may be one of the sides' columns."""
        return self._has_pair("score") or not self.fields.keys().isdisjoint({"winner", "score"})

    def _holds_scores(self, column: str) -> bool:
        return not np.isnan(read_scores(self.table, column)).all()

    def _find_odds(self) -> None:
        for kind in KINDS_OF_ODDS:
            moneyline = kind.replace(ODDS, MONEYLINE)
            # What a pair of columns may be called, with the end of the keys that it then gives.
            parts = {kind: kind, moneyline: moneyline}
            if kind == ODDS:
                parts["ml"] = moneyline
            for name, part in parts.items():
                key = column_key(name)
                if key in self.pairs:
                    self._give_pair(part, self.pairs[key])
                    self._find_draw_odds(part, key)
                    break

    def _find_draw_odds(self, part: str, name: str) -> None:
        for mark in _DRAW_MARKS:
            column = self.free.get(mark + name) or self.free.get(name + mark)
            if column:
                self._give(f"draw_{part}", column)
                return

    def _find_at_home(self) -> None:
        """Find the column that says where the first side played, unless that is the home side."""
        if self.sides.first_is_home:
            self._give("at_home", None)
        elif "at_home" not in self.fields:
            self._give("at_home", find_ground_column(self.table, list(self.free.values())))

    def _find_neutral(self) -> None:
        if "neutral" in self.fields or "at_home" in self.fields:
            return
        self._give("neutral", find_neutral_column(self.table, self.free.values()))

    def _find_scores(self, guesses: Sequence[str]) -> None:
        if "score" in self.pairs:
            self._give_pair("score", self.pairs["score"])
        score_fields = self.sides.fields_of("score")
        is_settled = any(field in self.settled for field in score_fields)
        if is_settled or self._has_pair("score") or "score" in self.fields:
            return
        found = [self.pairs[guess] for guess in guesses if guess in self.pairs]
        for rival in found[1:]:
            self._refuse_if_different(found[0], rival)
        if found:
            self._give_pair("score", found[0])

    def _refuse_if_different(self, one: Pair, other: Pair) -> None:
        table = self.table
        for column, rival in zip(one, other, strict=True):
            differs = table[column].spread() != table[rival].spread()
            if not differs.any():
                continue
            fields = self.sides.fields_of("score")
            hints = [hint(dict(zip(fields, pair, strict=True))) for pair in (one, other)]
            raise SettingNeeded(
                f"{table.where(differs.argmax())}: the columns {column} and {rival} could both be "
                f"the score, and they differ. Set {' or '.join(hints)}"
            )

    def _find_result(self, column: str) -> None:
        """Take a column called like a result as the winner or the score, by what it holds."""
        sides = self.sides
        may_be_winner = "winner" not in {*self.fields, *self.settled}
        winners = read_winners(self.table, column, sides.columns, home=sides.first_is_home)
        holds_winners = not winners.unread.any() and not np.isnan(winners.lead).all()
        holds_scores = self._holds_scores(column)
        if may_be_winner and (holds_winners or not (holds_scores or self._has_result())):
            self._give("winner", column)
        elif "score" not in self.fields and (holds_scores or holds_winners):
            self._give("score", column)

    def _find_win_flag(self) -> None:
        """Hold the scores to a flag such as `radiant_win`, since they may be kills, say."""
        has_scores = self._has_pair("score") or self.sides.fields_of("score")[0] in self.settled
        if "winner" in self.fields or not has_scores:
            return
        for column in filter(self.sides.says_first_won, self.free.values()):
            if holds_flags(self.table, column):
                self._give("winner", column)

    def _check_margin(self) -> None:
        """Use a column of margins only if it holds numbers, and nothing else gives the scores."""
        if "margin" not in self.fields or "margin" in self.settled:
            return
        texts = self.table.unchecked(self.fields["margin"].column).texts
        given = [text for text in texts if not is_missing(text)]
        numbers = [text for text in given if possible_numbers(text)]
        has_scores = self._has_pair("score") or "score" in self.fields
        # Alone, it must show by its sign that it is the first side's lead.
        tells_winner = any(text.startswith(("-", "−")) for text in numbers)
        holds_numbers = 2 * len(numbers) > len(given)
        is_usable = holds_numbers and (self._has_result() or tells_winner)
        if has_scores or not is_usable:
            del self.fields["margin"]
