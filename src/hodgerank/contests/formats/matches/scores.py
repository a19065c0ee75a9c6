"""Read the results of matches, and give each side its position, share of the win and margin.

Every column that tells the result is read, and they must agree on who won.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hodgerank.contests.formats.entries import Columns, Status
from hodgerank.contests.formats.fields import SettingNeeded, hint
from hodgerank.contests.formats.ids import read_ids
from hodgerank.contests.formats.matches.sides import Sides
from hodgerank.contests.formats.source import SourceFile
from hodgerank.errors import InputError
from hodgerank.io.tables import Cells, Table
from hodgerank.io.tables.endings import Ending, read_endings, read_scores, remark_columns
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.spellings import is_missing
from hodgerank.io.tables.winners import holds_flags, read_flags, read_winners

NARROW_MARGIN = 0.5  # of a winner who won more sets, but no more games
STATUS_OF = {
    Ending.PLAYED: Status.FINISHED,
    Ending.DRAWN: Status.FINISHED,
    Ending.CUT_SHORT: Status.CUT_SHORT,
    Ending.WALKOVER: Status.WALKOVER,
    Ending.NO_RESULT: Status.NO_RESULT,
}
_POSITIONS = np.array(["1", "2", "DNF"], dtype=object)
SWAPPED = [1, 0, 3, 2]  # the columns of `read_scores`, with the sides the other way round
_MOST_WORDS_SHOWN = 10


class MatchResults(NamedTuple):
    """How each match of a file ended."""

    lead: np.ndarray  # above 0 if the first side won, 0 for a draw, and NaN for no result
    margin: np.ndarray  # by which the winner won, or NaN
    status: np.ndarray
    columns: Columns  # any `score`, and other counts, of shape (matches, 2)


class Claim(NamedTuple):
    """Who won each match, according to some columns."""

    columns: Mapping[str, str]  # by their keys in the setting `columns`
    lead: np.ndarray  # 1, 0 or -1 as the first side won, drew or lost; NaN if they do not say


def read_results(table: Table, source: SourceFile, in_sets: bool) -> MatchResults:
    """Read how each match ended.

    Args:
        table: A row for each match.
        source: The table's fields.
        in_sets: Whether the winner may have the lower score, as in tennis.
    """
    sides = Sides.of(source.fields)
    ending = _endings(table, source, sides)
    stated = _stated_winners(table, source, sides, ending)
    scored, margin, counts = _scores(table, source, sides, stated, in_sets)
    if sides.says_first_won(source.column("winner")):  # which is false in a draw too
        is_level = np.any([claim.lead == 0 for claim in scored], axis=0)
        stated[-1].lead[is_level & (stated[-1].lead < 0)] = np.nan
    claims = list(stated)
    for claim in scored:  # a side may retire while it leads
        claims.append(claim._replace(lead=np.where(ending < Ending.CUT_SHORT, claim.lead, np.nan)))

    # In a sport of sets, the scores are not held against a stated winner.
    must_agree = stated if in_sets and stated else claims
    for number, claim in enumerate(must_agree):
        for earlier in must_agree[:number]:
            _refuse_contradiction(table, source, earlier, claim)

    lead = np.full(len(table), np.nan)
    for claim in claims:
        lead = np.where(np.isnan(lead), claim.lead, lead)
    for claim in claims:  # a score in sets that does not bear out the winner is not whole
        margin = np.where(np.abs(claim.lead - lead) > 0, np.nan, margin)
    lead[np.isnan(lead) & (ending == Ending.DRAWN)] = 0

    of_winner = _at_least_narrow(lead * margin) if "score" in counts else np.abs(margin)
    of_draw = 0 * margin  # which stays NaN where there is no score
    margin = np.where(lead == 0, of_draw, of_winner)
    status = np.array(list(STATUS_OF.values()))[ending]
    status[np.isnan(lead) & (status != Status.WALKOVER)] = Status.NO_RESULT
    return MatchResults(lead, margin, status, counts)


def has_result(source: SourceFile) -> bool:
    scores = set(Sides.of(source.fields).fields_of("score"))
    others = {"winner", "score", "margin"}
    return source.fields.keys() >= scores or not others.isdisjoint(source.fields)


def winning_margin(score: np.ndarray) -> np.ndarray:
    """Return the margin by which the first side won, given both scores."""
    return _at_least_narrow(score[:, 0] - score[:, 1])


def _at_least_narrow(margin: np.ndarray) -> np.ndarray:
    return np.where(margin <= 0, NARROW_MARGIN, margin)


def _endings(table: Table, source: SourceFile, sides: Sides) -> np.ndarray:
    """Read the remarks. A column of names has none, since a team may be called NC."""
    columns = remark_columns(table, [*sides.columns, source.column("winner")])
    if "score" in source.fields:
        columns.append(source.column("score"))
    return read_endings(table, set(columns))


def _stated_winners(
    table: Table, source: SourceFile, sides: Sides, ending: np.ndarray
) -> list[Claim]:
    """Read the column of winners, and any flag for a draw, which overrides it."""
    claims = []
    is_draw = np.zeros(len(table), dtype=bool)
    if "draw" in source.fields:
        is_draw = read_flags(table, source.column("draw"))
        claims.append(Claim({"draw": source.column("draw")}, np.where(is_draw, 0, np.nan)))
    if "winner" not in source.fields:
        return claims

    if sides.first_is_winner:
        lead = np.where(ending == Ending.DRAWN, 0.0, 1.0)
    else:
        lead = _named_winners(table, source, sides)
    return [*claims, Claim(dict([source.fields["winner"]]), np.where(is_draw, np.nan, lead))]


def _named_winners(table: Table, source: SourceFile, sides: Sides) -> np.ndarray:
    column = source.column("winner")
    for name in (column, *sides.columns):
        table = table.with_cells(name, read_ids(table, name, required=False))
    names = {text for side in sides.columns for text in table[side].texts}
    table = table.map(column, lambda text: "" if is_missing(text) and text not in names else text)

    flags = sides.says_first_won(column) and holds_flags(table, column)
    lead, unread = read_winners(table, column, sides.columns, flags=flags, home=sides.first_is_home)
    if not unread.any():
        return lead
    words = list(dict.fromkeys(table[column].spread()[unread]))[:_MOST_WORDS_SHOWN]
    meanings = "its winner's name" if names & set(table[column].texts) else "first, second"
    problem = (
        f"{table.where(unread.argmax())}, column {column}: {words[0][:60]!r} is neither side, "
        f"nor a draw. Under `values: {{winner: ...}}`, give each of "
        f"{', '.join(repr(word[:60]) for word in words)} as {meanings}, draw, or null for no result"
    )
    settings = ["values"]
    if not source.fields.keys().isdisjoint({"score", *sides.fields_of("score")}):
        problem += f". To go by the scores, set {hint({'winner': None})}"
        settings.append("columns")
    raise SettingNeeded(problem, settings)


def _scores(
    table: Table, source: SourceFile, sides: Sides, stated: list[Claim], in_sets: bool
) -> tuple[list[Claim], np.ndarray, Columns]:
    """Return what the scores or margins claim, the first side's lead, and each side's counts.

    In a sport of sets, a pair of scores does not say who won if that is `stated`.
    """
    claims = []
    counts: Columns = {}
    score_fields = sides.fields_of("score")
    if source.fields.keys() >= set(score_fields):
        score = np.column_stack([source.numbers(table, field) for field in score_fields])
        counts["score"] = np.where(np.isnan(score).any(axis=1, keepdims=True), np.nan, score)
        if not (in_sets and stated):
            columns = dict(source.fields[field] for field in score_fields)
            claims.append(Claim(columns, _signs(score)))
    if "score" in source.fields:
        claim, in_cell = _score_in_one_cell(table, source, sides, stated, is_needed=not counts)
        claims.append(claim)
        counts = in_cell | counts

    if "score" in counts:
        return claims, counts["score"][:, 0] - counts["score"][:, 1], counts
    if "margin" not in source.fields:
        return claims, np.full(len(table), np.nan), counts
    margin = source.numbers(table, "margin")
    is_signed = (margin < 0).any() or sides.first_is_winner or "winner" not in source.fields
    lead = np.sign(margin) if is_signed else np.where(margin == 0, 0, np.nan)
    return [*claims, Claim({"margin": source.column("margin")}, lead)], margin, counts


def _score_in_one_cell(
    table: Table, source: SourceFile, sides: Sides, stated: list[Claim], is_needed: bool
) -> tuple[Claim, Columns]:
    """Read `score`. Its odd cells count as unreadable only if nothing else tells the result."""
    column = source.column("score")
    values = read_scores(table, column)
    keys = [column_key(name) for name in table]
    first, second = (keys.index(column_key(name)) for name in sides.columns)
    if first > second:  # as in `visitor, home, score`, which follows the order of the columns
        values = values[:, SWAPPED]
    if stated:
        values = _in_order_of_sides(values, second_won=stated[-1].lead < 0)
    score, sets = values[:, :2], values[:, 2:]
    lead = _leads(values)
    counts = {"score": score} if np.isnan(sets).all() else {"score": score, "sets": sets}
    if np.isnan(lead).all():  # as in a second column of winners
        lead = read_winners(table, column, sides.columns, home=sides.first_is_home).lead
        counts = {}

    if is_needed and "winner" not in source.fields:
        is_remark = read_endings(table, [column]) != Ending.PLAYED
        odd = np.isnan(lead) & ~is_remark & ~table[column].where(is_missing)
        try:
            table.refuse(odd, column, "is not a score such as 2-1")
        except InputError as error:
            source.record_unreadable(table, "score", odd, str(error))
    return Claim({"score": column}, lead), counts


def _in_order_of_sides(values: np.ndarray, second_won: np.ndarray) -> np.ndarray:
    """Turn round the scores of the second side's wins, if most of them give the winner's first."""
    lead = _leads(values[second_won])
    if (lead > 0).sum() <= max(1, int((lead < 0).sum())):  # one such row may be a mistake
        return values
    return np.where(second_won[:, None], values[:, SWAPPED], values)


def _leads(values: np.ndarray) -> np.ndarray:
    """Say who won by some rows of `read_scores`, in which any sets decide."""
    score, sets = values[:, :2], values[:, 2:]
    return np.where(np.isnan(sets[:, 0]), _signs(score), _signs(sets))


def _signs(score: np.ndarray) -> np.ndarray:
    return np.sign(score[:, 0] - score[:, 1])


def _refuse_contradiction(table: Table, source: SourceFile, one: Claim, other: Claim) -> None:
    differs = np.abs(one.lead - other.lead) > 0
    if not differs.any():
        return
    row = int(differs.argmax())
    sides = Sides.of(source.fields)
    first, second = (table[column].at(row) for column in sides.columns)
    verdicts = {1: f"{first} won", 0: "it was a draw", -1: f"{second} won"}
    names = [" and ".join(claim.columns.values()) for claim in (one, other)]

    without_one: dict[str, str | None] = dict.fromkeys(one.columns)
    if sides.first_is_winner and "winner" in one.columns:
        without_one = sides.renamed(source.fields, ("first", "second"))
        if "margin" in other.columns:  # which alone is a result only if the user names it
            without_one |= other.columns
    hints = [f"To go by {names[1]}, set {hint(without_one)}"]
    if "winner" in source.fields or "draw" not in one.columns:  # a flag alone names no winner
        hints.insert(0, f"To go by {names[0]}, set {hint(dict.fromkeys(other.columns))}")
    are_scores = any(key.endswith("score") for key in other.columns)
    if "winner" in one.columns and are_scores and not sides.first_is_home:
        hints.append("If the scores are games of tennis, set `sport: tennis`")
    raise SettingNeeded(
        f"{table.where(row)}: by {names[0]}, {verdicts[one.lead[row]]}, but by {names[1]}, "
        f"{verdicts[other.lead[row]]} (they differ in {differs.sum():,} of {len(table):,} rows). "
        + ". ".join(hints)
    )


def by_side(results: MatchResults) -> Columns:
    """Return `position`, `won` and `margin`, of shape (matches, 2)."""
    lead = np.column_stack([results.lead, -results.lead])
    lost = lead < 0
    cut_short = (results.status == Status.CUT_SHORT)[:, None]
    position = np.select([lost & cut_short, lost], [2, 1], 0).astype(np.int8)
    margin = np.where(cut_short, np.nan, results.margin[:, None])
    return {
        "position": Cells(position, _POSITIONS),
        "won": (np.sign(lead) + 1) / 2,
        "margin": np.where(lost | np.isnan(margin), margin, 0.0),
    }


def still_to_play(matches: int) -> Columns:
    """Return the columns of `by_side` for a card."""
    return {
        "position": Cells.blank(matches),
        "won": np.zeros(matches),
        "margin": np.full(matches, np.nan),
    }
