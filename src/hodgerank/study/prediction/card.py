"""Read a card, and make it a history that can follow the study's."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from hodgerank.config import Config, load_config
from hodgerank.contests.building import build_history
from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.markets.interface import Market
from hodgerank.contests.names import TWO_SIDED, WIN, general_name, result_name
from hodgerank.contests.numbers import numbers
from hodgerank.contests.reading.options import POOL, ReadOptions, SettingNeeded
from hodgerank.contests.reading.pipeline import read_card
from hodgerank.contests.results import Results
from hodgerank.contests.sport import Sport
from hodgerank.errors import InputError
from hodgerank.io.tables.spellings import given_day
from hodgerank.market.names import ODDS
from hodgerank.ratings.interface import Rater
from hodgerank.ratings.registry import make_raters
from hodgerank.study.model_inputs import with_dates
from hodgerank.study.prediction.card_checks import (
    check_contests,
    refuse_hindsight,
    refuse_repeats,
    warn_of_assumed_grounds,
    warn_of_empty_cells,
    warn_of_new_levels,
)
from hodgerank.study.prediction.card_names import spelled_as_in, with_pools
from hodgerank.study.prediction.finished_study import FinishedStudy

log = logging.getLogger(__name__)


class Card(NamedTuple):
    """Contests still to come, with the names and the odds that the user gave.

    An array "for each outcome" is in the order of `outcomes`.
    """

    rows: pd.DataFrame  # one for each entry, as read
    history: History
    market: Market
    outcomes: pd.DataFrame  # those of that market, with their dates
    books: Groups
    priced: np.ndarray  # for each outcome: whether its book has all its odds, and is possible

    @classmethod
    def of(
        cls, rows: pd.DataFrame, history: History, market: Market, outcomes: pd.DataFrame
    ) -> Self:
        outcomes = with_dates(history, outcomes).reset_index(drop=True)
        books = Groups.of(outcomes["book"])
        offered = market.offered_odds(outcomes["odds"].to_numpy(float), books)
        priced = books.spread(~books.any(np.isnan(offered)))
        return cls(rows, history, market, outcomes, books, priced)

    def in_market(self, market: Market, only_priced: bool = False) -> Self:
        """Return the same contests with the outcomes of another market."""
        card = self.of(self.rows, self.history, market, self.history.market(market.NAME))
        if only_priced:
            return self.of(self.rows, self.history, market, card.outcomes[card.priced])
        return card

    def rows_for(self, other: Self) -> np.ndarray:
        """Give each outcome of the card in another market the first of its contest's here."""
        return self.outcomes["contest"].searchsorted(other.outcomes["contest"])

    def contest_ids(self, chosen: np.ndarray) -> list[str]:
        """List the contests that have any of some outcomes, given a mask of those."""
        return self.outcomes["contest_id"][chosen].unique().tolist()

    def whole_contests(self, chosen: np.ndarray) -> np.ndarray:
        """Widen a mask of outcomes to all the outcomes of their contests."""
        contests = Groups.of(self.outcomes["contest"])
        return contests.spread(contests.any(chosen))

    def by_outcome(self, values: pd.DataFrame) -> pd.DataFrame:
        """Give each outcome its entry's row of `values`. One with no entry gets an empty row."""
        entries = values.set_axis(self.history.entries.index)
        return entries.reindex(self.outcomes["entry"]).set_axis(self.outcomes.index)


class MisreadCard(InputError):
    """A card that needs `columns` or `trust` of its own.

    A change to the config would make the study stale, and misread its results.
    """

    def __str__(self) -> str:
        return self.advising("`columns` or `trust`")

    def advising(self, options: str) -> str:
        """Return the message, given what the caller's user knows those two settings as."""
        (problem,) = self.args
        return f"{problem}. For a card, pass {options} to predict, and leave the config"


def read_given(
    source: Path | pd.DataFrame, config: Config, reading: Mapping[str, Any], date: object
) -> Results:
    """Read a card's entries.

    Args:
        source: A file or a table.
        config: The study's settings.
        reading: Settings that override those, for the card alone.
        date: The day of a card that has no dates, or None.
    """
    day = None if date is None else given_day(date, "the date")
    unknown = sorted(reading.keys() - ReadOptions.model_fields.keys())
    if unknown:
        raise TypeError(f"unknown option {', '.join(unknown)}")
    settings = config.group(ReadOptions).overlaid(reading)
    options = load_config(settings).group(ReadOptions)
    try:
        return read_card(source, options, must_have=reading.get("columns") or (), day=day)
    except SettingNeeded as error:
        if error.settings.isdisjoint({"columns", "trust"}):
            raise
        raise MisreadCard(str(error)) from None


def make_card(study: FinishedStudy, given: Results) -> Card:
    """Check that the study can forecast the entries that were read, and list their outcomes."""
    sport = study.history.sport
    rows = _in_sport(given.rows, sport)
    if POOL in rows and POOL in study.history.columns:
        rows = with_pools(study.history.by_entry(["competitor", POOL]), rows)

    history = build_history(rows, sport)
    if study.config.baseline != ODDS:
        history = history.without_odds()
    refuse_hindsight(history, study.fit.tables["fits"]["before"].min())
    check_contests(history)
    warn_of_assumed_grounds(study.history, history, given.fields)
    return Card.of(rows, history, MARKETS[WIN], history.market(WIN))


def _in_sport(rows: pd.DataFrame, sport: Sport) -> pd.DataFrame:
    """Take the rows as the study's sport, though the card's layout may be that of another."""
    if sport.two_sided and (Groups.of(rows["contest_id"]).size != 2).any():
        template = (
            "the study is of {contests}, so the card needs a row for each, with both sides named"
        )
        raise InputError(sport.say(template))
    rows = rows.rename(columns=lambda column: general_name(result_name(column), sport))
    for column in rows.select_dtypes("category").columns.intersection(TWO_SIDED):
        rows[column] = numbers(rows[column])
    return rows


def has_columns_for(card: Card, study: FinishedStudy, rating: str) -> bool:
    """Say whether a card has all that one of the study's ratings reads."""
    raters = make_raters([rating], dict(study.config))
    return all(name in card.rows for name in _needed_columns(study.history, raters))


def as_in_results(card: Card, recent: History, raters: Sequence[Rater]) -> History:
    """Return the card as ratings and models may see it, and warn of values that they will miss.

    Its names are spelled as in the `recent` results. It has no column that the `raters` know only
    afterwards, and odds only in the books that are priced.
    """
    needed = _needed_columns(recent, raters)
    needed += _optional_columns(card, recent, raters, needed)
    afterwards = [name for rater in raters for name in rater.result_columns(recent)]
    named = ["competitor", *needed]
    known = recent.by_entry([name for name in (*named, POOL) if name in recent.columns])

    rows = card.rows.drop(columns=afterwards, errors="ignore")
    rows = spelled_as_in(known, rows, named, recent.sport)
    refuse_repeats(rows, recent.sport)
    warn_of_new_levels(known, rows, [name for name in needed if known[name].dtype == "category"])
    warn_of_empty_cells(known, rows, needed, recent.sport)

    history = build_history(rows, recent.sport)
    is_priced = [
        card.in_market(MARKETS[name]).priced for name in history.outcomes["market"].unique()
    ]
    odds = history.outcomes["odds"].where(np.concatenate(is_priced))
    outcomes = history.outcomes.assign(odds=odds)
    return History(history.contests, history.entries, outcomes, history.sport)


def _optional_columns(
    card: Card, recent: History, raters: Sequence[Rater], needed: Sequence[str]
) -> list[str]:
    """List the other columns that the raters may read and the card has, and warn of the rest."""
    read = dict.fromkeys(name for rater in raters for name in rater.optional_columns(recent))
    others = [name for name in read if name not in (*needed, POOL)]
    lacking = [result_name(name) for name in others if name not in card.rows]
    if lacking:
        log.warning("The card lacks columns that a function may read: %s.", ", ".join(lacking))
    return [name for name in others if name in card.rows]


def _needed_columns(recent: History, raters: Sequence[Rater]) -> list[str]:
    """List once each the further columns that the raters read from a card."""
    needed = []
    for rater in raters:
        for name in rater.card_columns(recent):
            if name != "competitor" and name not in needed:
                needed.append(name)
    return needed
