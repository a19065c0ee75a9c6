"""Drop the lines that cannot be right, and refuse a column of them that was misread."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import Audit, Mistake
from hodgerank.contests.formats.later_prices import check_price
from hodgerank.contests.formats.matches.lines import line_fields
from hodgerank.contests.formats.matches.prices import quantile_so_far
from hodgerank.contests.markets import LINE_MARKETS
from hodgerank.contests.markets.handicap import HANDICAP
from hodgerank.contests.markets.interface import CLOSING, CLOSING_LINE, LINE, ODDS, OFFERED, PAID
from hodgerank.contests.markets.lines import QUARTER, LineMarket, line_column, of_opponent
from hodgerank.contests.markets.total import TOTAL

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
    _check_market(audit, LINE_MARKETS[HANDICAP], _wrong_handicaps)
    _check_market(audit, LINE_MARKETS[TOTAL], _wrong_totals)


def _check_market(
    audit: Audit, market: LineMarket, find_wrong: Callable[[Audit, str, str], np.ndarray]
) -> None:
    """`find_wrong` takes the line's column in the outcomes and its field, and flags lines."""
    entries = audit.entries
    for part, field in line_fields(market.NAME).items():
        column = line_column(market.NAME, part)
        if column in entries:
            _refuse_results_as_lines(audit, market, entries[column], field)
            entries[column] = np.where(find_wrong(audit, part, field), np.nan, entries[column])

    for owner in market.PRICED:
        odds = _values(audit, line_column(owner, ODDS))
        for kind in (OFFERED, PAID, CLOSING):
            if line_column(owner, kind) in entries:
                check_price(audit, kind, line_column(owner, kind), odds)


def _values(audit: Audit, column: str) -> np.ndarray:
    return audit.entries.columns.get(column, np.full(len(audit.entries), np.nan))


def _refuse_results_as_lines(
    audit: Audit, market: LineMarket, line: np.ndarray, field: str
) -> None:
    score = _values(audit, "score")
    result = market.results(pd.DataFrame({"score": score, "margin": np.nan}))
    is_result = np.abs(line) == np.abs(result)
    with_both = np.flatnonzero(~np.isnan(line + score) & _is_first(audit))
    suspects = with_both[is_result[with_both]]
    audit.refuse_if_common(IS_THE_RESULT._replace(field=field), suspects, with_both)


def _wrong_handicaps(audit: Audit, part: str, field: str) -> np.ndarray:
    line = audit.entries[line_column(HANDICAP, part)]
    usual = quantile_so_far(np.abs(line), audit.entries["date"], 0.9, FEWEST_LINES)
    is_far = np.abs(line) > MOST_TIMES_USUAL * np.maximum(usual, 1)
    is_wrong = _mistyped(audit, field, line % QUARTER > 0, is_far)
    if field in audit.trusted:
        return is_wrong

    contradicts = _contradicts_odds(audit, part, field)
    what = "{contests} whose {key} contradicts the odds to win"
    audit.warn(what, contradicts, NO_LINE, key=field)
    _refuse_by_results(audit, line, field)
    return is_wrong | contradicts


def _wrong_totals(audit: Audit, part: str, field: str) -> np.ndarray:
    line = audit.entries[line_column(TOTAL, part)]
    usual = quantile_so_far(line, audit.entries["date"], 0.5, FEWEST_LINES)
    is_far = (line > MOST_TIMES_USUAL * usual) | (line < usual / MOST_TIMES_USUAL)
    is_impossible = (line % QUARTER > 0) | (line <= 0)
    return _mistyped(audit, field, is_impossible, is_far)


def _mistyped(
    audit: Audit, field: str, is_impossible: np.ndarray, is_far: np.ndarray
) -> np.ndarray:
    """Warn of the lines that nobody offers, and of those far from the usual so far. Flag both."""
    what = "{contests} whose {key} is no whole, half or quarter line"
    audit.warn(what, is_impossible, NO_LINE, key=field)
    if field in audit.trusted or audit.entries.is_card:
        return is_impossible
    audit.warn("{contests} whose {key} looks mistyped", is_far, NO_LINE, key=field)
    return is_impossible | is_far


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
    if part == LINE and not audit.entries.is_card:  # a card may ask about any line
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
