"""Books of outcomes, and ratings, for the tests of models and bets."""

from datetime import date

import numpy as np
import pandas as pd

from hodgerank.contests.building import build_history
from hodgerank.contests.groups import Groups
from hodgerank.contests.sport import RACING
from hodgerank.ratings.forecaster import Forecast, Forecaster
from hodgerank.ratings.rated import Rated
from hodgerank.study.model_inputs import walk_forward


def drawn_books(seed, count=300, effect=0.0, days=50, first="2020-01-01"):
    """Odds that are fair but for a 15% margin and `effect` times the rating `a`. `b` is noise."""
    random = np.random.default_rng(seed)
    books = Groups.of_sizes(random.integers(2, 12, count))
    known, a, b = random.normal(size=(3, books.size.sum()))
    luck = known + effect * a + random.gumbel(size=len(a))
    chance = np.exp(known) / books.spread(books.sum(np.exp(known)))
    outcomes = pd.DataFrame(
        {
            "date": np.datetime64(first) + books.spread(np.arange(count) * days // count),
            "won": (luck == books.spread(books.max(luck))).astype(float),
            "odds": np.maximum(1 / (1.15 * chance), 1),
            "a": a,
            "b": b,
        }
    )
    return numbered(outcomes, books.numbers())


def listed_books(*books):
    """Each book as (odds, shares of the win), one a day from 1 January 2020."""
    rows = []
    for number, (odds, won) in enumerate(books):
        day = pd.Timestamp(2020, 1, 1) + pd.Timedelta(days=number)
        for price, share in zip(odds, won, strict=True):
            rows.append((day, number, float(price), float(share)))
    outcomes = pd.DataFrame(rows, columns=["date", "book", "odds", "won"])
    return numbered(outcomes, outcomes["book"])


def numbered(outcomes, book):
    """Give the outcomes these books, each in a contest of its own."""
    return outcomes.assign(book=book, contest=book, contest_id=book)


def history_of(outcomes, sport=RACING):
    """A history with an entry for each row. Unless it has a `position`, all losers are second."""
    in_contest = outcomes.groupby("contest_id").cumcount()
    defaults = {
        "competitor": "C" + in_contest.astype(str),
        "position": np.where(outcomes["won"] > 0, "1", "2"),
        "margin": np.nan,
        "weight": np.nan,
        "distance": np.nan,
    }
    rows = pd.DataFrame(defaults).assign(**outcomes.drop(columns=["book", "contest"]))
    rows = rows.astype({"date": "datetime64[s]", "contest_id": str})
    texts = dict.fromkeys(["contest_id", "competitor", "position"], "category")
    return build_history(rows.astype(texts), sport)


def given_ratings(history, **columns):
    """What a rater would return, with these values for all the entries of a history."""
    entries = pd.DataFrame(columns, history.entries.index)
    return Rated(entries, entries[[]], entries.isna().all(axis=1))


class StandInForecaster(Forecaster):
    """Its fit is a number, as text. That is its forecast of each first side, less the mean."""

    RATING = "form"
    MARKET = "win"

    def __init__(self, fit_function):
        self.fit_function = fit_function

    def fit(self, data):
        return self.fit_function(data)

    def forecast(self, fitted, data):
        strengths = np.resize([2 * float(fitted), 0], len(data.outcomes))
        return Forecast(strengths, strengths)

    def explain(self, fitted, data, beside_odds):
        return pd.DataFrame({"fit": self.forecast(fitted, data).alone}, data.outcomes.index)


def walked_forward(forecaster, days, starts):
    """Walk through a contest of two a day, fitting again on some days of January 2020."""
    history = history_of(listed_books(*[([2, 2], [1, 0])] * days))
    rated = {"form": given_ratings(history, form=0.0)}
    start_days = [date(2020, 1, day) for day in starts]
    return walk_forward([forecaster], history, history.outcomes, rated, start_days)
