"""Collect what the stages gave, for the page and its figures."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hodgerank.contests.history import History
from hodgerank.contests.names import WIN
from hodgerank.contests.sport import Sport
from hodgerank.io.stored_tables import Tables
from hodgerank.study.report.competitors import Competitors, gather_competitors
from hodgerank.study.report.coverage import period_table
from hodgerank.study.report.markets import MarketContents, gather_market
from hodgerank.study.report.search import Search, gather_search
from hodgerank.study.stages.gather import StudyRatings

# What `fit_models` and `place_bets` gave, by the market's name.
MarketStages = Mapping[str, tuple[Tables, Tables]]


@dataclass(frozen=True)
class Contents:
    """All that the report shows. The templates know each field and property by its name."""

    sport: Sport
    simulated: bool
    counts: pd.DataFrame
    dates: pd.Series  # of each contest of the history
    coverage: pd.DataFrame  # the table of `periods.csv`
    markets: list[MarketContents]  # the one on who wins comes first
    windows: pd.DataFrame  # empty if no window was solved
    competitors: Competitors
    search: Search | None

    @property
    def win(self) -> MarketContents:
        return self.markets[0]

    @property
    def study(self) -> dict[str, Any]:
        """The parameters of the fit and of the bets."""
        return self.win.study


def gather_contents(
    history: History,
    counts: pd.DataFrame,
    ratings: StudyRatings,
    standings: Tables,
    markets: MarketStages,
    search: Tables | None,
    simulated: bool,
) -> Contents:
    """Arrange what the stages gave. `make_report` describes the arguments."""
    gathered = [
        gather_market(name, *markets[name], history, ratings)
        for name in dict.fromkeys([WIN, *markets])
    ]
    win = gathered[0]
    as_modelled = history if win.priced else history.without_odds()
    return Contents(
        sport=history.sport,
        simulated=simulated,
        counts=counts,
        dates=history.contests["date"],
        coverage=period_table(as_modelled, win.study, win.periods),
        markets=gathered,
        windows=ratings.windows,
        competitors=gather_competitors(history, ratings, standings),
        search=None if search is None else gather_search(search),
    )
