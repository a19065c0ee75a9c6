"""Drop the lines that cannot be right, and refuse a column of them that was misread."""

import numpy as np

from hodgerank.contests.formats.audit import Audit, Mistake
from hodgerank.contests.formats.later_prices import check_price
from hodgerank.contests.formats.matches.lines import line_fields
from hodgerank.contests.formats.matches.prices import quantile_so_far
from hodgerank.contests.markets.handicap import HANDICAP, Handicap
from hodgerank.contests.markets.interface import CLOSING, CLOSING_LINE, LINE, ODDS, OFFERED, PAID
from hodgerank.contests.markets.lines import QUARTER, line_column, of_opponent
from hodgerank.contests.markets.total import TOTAL, Total

LEAST_CONTRADICTION = 0.1  # in the chance of a side
LEAST_DEVIATIONS = 3  # by which the sides that give a start must lose too often, to prove the sign
MOST_TIMES_USUAL = 4
FEWEST_LINES = 40  # two for each match, before any is judged by the others
NO_LINE = "the line is dropped"

WRONG_SIGN = Mistake(
    HANDICAP,
    "handicaps that give the stronger side a start",
    "A handicap is added to the first side's score, so a favourite's is negative. If {column} is "
    "that side's expected lead, give it under `columns` as the other side's, such as "
    "away_handicap. If it is always the favourite's, change its sign where that is the other side",
    share=0.2,
    least=3,
)
IS_THE_RESULT = Mistake(
    "",
    "lines that equal the result",
    "Give the bookmaker's line under `columns`, in place of {column}",
    share=0.8,
    least=10,
)


def check_lines(audit: Audit) -> None:
    """Check the lines of the handicap and the total, and the prices that no model sees."""
    entries = audit.entries
    for market in (Handicap(), Total()):
        for part, field in line_fields(market.NAME).items():
            if line_column(market.NAME, part) in entries:
                _check_line(audit, market.NAME, part, field)
        for owner in market.PRICED:
            odds = _values(audit, line_column(owner, ODDS))
            for kind in (OFFERED, PAID, CLOSING):
                if line_column(owner, kind) in entries:
                    check_price(audit, kind, line_column(owner, kind), odds)


def _values(audit: Audit, column: str) -> np.ndarray:
    return audit.entries.columns.get(column, np.full(len(audit.entries), np.nan))


def _check_line(audit: Audit, market: str, part: str, field: str) -> None:
    column = line_column(market, part)
    line = audit.entries[column]
    score = _values(audit, "score")
    result = of_opponent(score) + (score if market == TOTAL else -score)
    is_result = np.abs(line) == np.abs(result)
    with_both = np.flatnonzero(~np.isnan(line + score) & _is_first(audit))
    suspects = with_both[is_result[with_both]]
    audit.refuse_if_common(IS_THE_RESULT._replace(field=field), suspects, with_both)

    is_odd = (line % QUARTER > 0) | ((line <= 0) & (market == TOTAL))
    what = "{contests} whose {key} is no whole, half or quarter line"
    audit.warn(what, is_odd, NO_LINE, key=field)
    if field not in audit.trusted and not audit.entries.sources[0].is_card:
        is_mistyped = _is_far_from_usual(line, audit.entries["date"], market)
        audit.warn("{contests} whose {key} looks mistyped", is_mistyped, NO_LINE, key=field)
        is_odd |= is_mistyped
    if market == HANDICAP and field not in audit.trusted:
        contradicts = _contradicts_odds(audit, part, field)
        what = "{contests} whose {key} contradicts the odds to win"
        audit.warn(what, contradicts, NO_LINE, key=field)
        _refuse_by_results(audit, line, field)
        is_odd |= contradicts
    audit.entries[column] = np.where(is_odd, np.nan, line)


def _is_far_from_usual(line: np.ndarray, dates: np.ndarray, market: str) -> np.ndarray:
    """Flag the lines whose decimal point seems out of place, by those up to the same day."""
    if market == HANDICAP:
        usual = quantile_so_far(np.abs(line), dates, 0.9, FEWEST_LINES)
        return np.abs(line) > MOST_TIMES_USUAL * np.maximum(usual, 1)
    usual = quantile_so_far(line, dates, 0.5, FEWEST_LINES)
    return (line > MOST_TIMES_USUAL * usual) | (line < usual / MOST_TIMES_USUAL)


def _is_first(audit: Audit) -> np.ndarray:
    return np.arange(len(audit.entries)) % 2 == 0


def _share(odds: np.ndarray) -> np.ndarray:
    """Return each side's chance by the odds, given that one of the two wins."""
    return of_opponent(odds) / (odds + of_opponent(odds))


def _contradicts_odds(audit: Audit, part: str, field: str) -> np.ndarray:
    """Flag the sides of a match in which a start is priced as making a side less likely to win."""
    line = audit.entries[line_column(HANDICAP, part)]
    kind = CLOSING if part == CLOSING_LINE else ODDS
    with_start = _share(_values(audit, line_column(HANDICAP, kind)))
    if part == LINE and not audit.entries.sources[0].is_card:  # a card may ask about any line
        with_start = np.nan_to_num(with_start, nan=0.5)
    gain = np.sign(line) * (with_start - _share(_values(audit, kind)))

    is_wrong = audit.any_in_contest(gain < -LEAST_CONTRADICTION)
    cases = np.flatnonzero((np.abs(gain) > LEAST_CONTRADICTION) & _is_first(audit))
    audit.refuse_if_common(WRONG_SIGN._replace(field=field), cases[is_wrong[cases]], cases)
    return is_wrong


def _refuse_by_results(audit: Audit, line: np.ndarray, field: str) -> None:
    """Refuse handicaps whose favourites lose far more often than they win."""
    won = audit.entries["won"]
    favourites = np.flatnonzero((line < 0) & (won != of_opponent(won)))
    losers = favourites[won[favourites] == 0]
    if 2 * len(losers) - len(favourites) > LEAST_DEVIATIONS * np.sqrt(len(favourites)):
        audit.refuse_if_common(WRONG_SIGN._replace(field=field), losers, favourites)
