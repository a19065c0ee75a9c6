"""The market on who wins: an outcome for each entry, and one for the draw if the sport has draws.

With its two terms, the conditional logit of a match is Davidson's (1970) model of ties, with home
advantage.
"""

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.markets.interface import CLOSING, ODDS, OFFERED, PAID, RETURNED, Market
from hodgerank.contests.names import WIN
from hodgerank.contests.sport import VOID, Sport

DRAW = "(draw)"  # the draw's `selection`
AT_HOME, IS_DRAW = "at home", "is draw"
DRAW_PRICES = {
    ODDS: "draw_odds",
    PAID: "paid_draw_odds",
    CLOSING: "closing_draw_odds",
    OFFERED: "offered_draw_odds",
}


class Win(Market):
    NAME = WIN

    def price_columns(self, sport: Sport) -> list[str]:
        return [*DRAW_PRICES, *DRAW_PRICES.values()]

    def outcomes(self, rows: pd.DataFrame, sport: Sport) -> pd.DataFrame:
        prices = [name for name in DRAW_PRICES if name in rows]
        outcomes = rows[["contest"]].assign(
            book=rows["contest"],
            entry=rows.index,
            selection=rows["competitor"],
            line=np.nan,
            won=rows["won"],
        )
        outcomes = outcomes.join(rows[prices])
        # Odds with a price for the draw are for another bet than those without.
        prices_draw = rows.reindex(columns=[DRAW_PRICES[ODDS]]).notna().any(axis=1)
        outcomes[ODDS] = outcomes[ODDS].where(prices_draw == sport.draws)
        if sport.draws:
            return _with_draws(outcomes, rows, prices)
        if sport.draw_rule == VOID:
            is_level = _is_level(outcomes)
            outcomes["won"] = outcomes["won"].mask(is_level, 0)
            outcomes[RETURNED] = is_level.astype(float)
        return outcomes

    def terms(self, history: History, outcomes: pd.DataFrame) -> dict[str, np.ndarray]:
        terms = home_term(history, outcomes)
        if history.sport.draws:
            terms[IS_DRAW] = (outcomes["entry"].to_numpy() < 0).astype(float)
        return terms


def home_term(history: History, outcomes: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return the term that is 1 for a bet on a side at home, if the results have home sides."""
    if "home" not in history.entries:
        return {}
    at_home = history.entries["home"].reindex(outcomes["entry"])
    return {AT_HOME: at_home.fillna(0).to_numpy(float)}


def _is_level(sides: pd.DataFrame) -> pd.Series:
    return (sides["won"] > 0) & (sides["won"] < 1)


def _with_draws(sides: pd.DataFrame, rows: pd.DataFrame, prices: list[str]) -> pd.DataFrame:
    """Add each contest's draw after its sides, who lose if they share first place."""
    first_rows = Groups.of(rows["contest"]).start
    is_level = _is_level(sides)
    draws = sides.assign(entry=-1, selection=DRAW, won=is_level.astype(float))
    for name in prices:
        draws[name] = rows.get(DRAW_PRICES[name], np.nan)
    sides = sides.assign(
        selection=sides["selection"].astype(str), won=sides["won"].mask(is_level, 0)
    )
    outcomes = pd.concat([sides, draws.take(first_rows)])
    return outcomes.sort_values("contest", kind="stable", ignore_index=True)


def entry_prices(history: History, kind: str = ODDS) -> np.ndarray:
    """Return each entry's price to win, of a kind such as `closing_odds`. NaN stands for none."""
    outcomes = history.market(WIN)
    if kind not in outcomes:
        return np.full(len(history.entries), np.nan)
    return outcomes[kind].to_numpy(float)[outcomes["entry"].to_numpy() >= 0]


def draw_prices(history: History, kind: str = ODDS) -> np.ndarray:
    """Return each contest's price of a draw, of a kind such as `closing_odds`, or NaN."""
    outcomes = history.market(WIN)
    if kind not in outcomes or not history.sport.draws:
        return np.full(len(history.contests), np.nan)
    return outcomes[kind].to_numpy(float)[outcomes["entry"].to_numpy() < 0]
