"""Other ratings of matches, for matches.py.

Each takes the table of `match_table`, and uses earlier days alone.
"""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise

import kickscore
import numpy as np
import pandas as pd
from penaltyblog.models import DixonColesGoalModel
from penaltyblog.ratings import PiRatingSystem

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.markets.interface import CLOSING
from hodgerank.contests.markets.win import entry_prices

YEARS_BACK = 3  # of the matches on which the slow peers are fitted
DIXON_COLES_DECAY = 0.002  # a day
AT_HOME = "at home"


def match_table(history: History) -> pd.DataFrame:
    """Return a row for each match, with `date`, and each side's columns as `first_…`, `second_…`.

    Those are `entry`, `competitor`, `won`, `score`, `home`, and `odds` at the close if known.
    """
    closing = entry_prices(history, CLOSING)
    sides = history.entries[["competitor", "won", "score"]].assign(
        entry=history.entries.index,
        home=history.entries.get("home", 0.0),
        odds=np.where(np.isnan(closing), entry_prices(history), closing),
    )
    start = Groups.of_sizes(history.sizes).start
    first = sides.iloc[start].set_axis(history.contests.index).add_prefix("first_")
    second = sides.iloc[start + 1].set_axis(history.contests.index).add_prefix("second_")
    return pd.concat([history.contests["date"], first, second], axis=1)


def days(matches: pd.DataFrame) -> Iterator[slice]:
    _, starts = np.unique(matches["date"], return_index=True)
    for start, stop in pairwise([*starts, len(matches)]):
        yield slice(start, stop)


def lead(matches: pd.DataFrame, name: str) -> np.ndarray:
    """Return the first side's value less the second's."""
    return (matches[f"first_{name}"] - matches[f"second_{name}"]).to_numpy()


def by_entry(matches: pd.DataFrame, first: np.ndarray, second: np.ndarray) -> pd.DataFrame:
    """Turn the two sides' ratings into a table on the index of the entries."""
    entries = np.append(matches["first_entry"], matches["second_entry"])
    return pd.DataFrame({"rating": np.append(first, second)}, entries).sort_index()


def elo_on_odds(matches: pd.DataFrame, k: float, score_weight: float) -> pd.DataFrame:
    """Move each rating a share `k` of the way to the match's log odds, and by its score.

    This is ELO-Odds (Wunderlich and Memmert, 2018) on the scale of log odds. A newcomer's first
    steps are larger.
    """
    score = lead(matches, "score")
    score = np.nan_to_num(score / np.sqrt(np.nanmean(score**2)))
    log_odds = np.log(matches["second_odds"] / matches["first_odds"]).to_numpy()
    target = log_odds + score_weight * score
    home = lead(matches, "home")
    sides = np.array([matches[f"{side}_competitor"].cat.codes for side in ("first", "second")])

    rating = np.zeros(sides.max() + 1)
    played = np.zeros_like(rating)
    advantage = 0.0
    before = np.empty(sides.shape)
    for today in days(matches):
        playing = sides[:, today]
        before[:, today] = rating[playing]
        expected = before[0, today] - before[1, today] + advantage * home[today]
        miss = np.nan_to_num(target[today] - expected)
        step = np.maximum(k, 0.8 / (1 + played[playing]))
        np.add.at(rating, playing, step * [miss, -miss])
        np.add.at(played, playing, 1)
        advantage += 0.004 * miss @ home[today]
    return by_entry(matches, *before)


def pi_ratings(matches: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Return the goal difference that penaltyblog's pi-ratings expect."""
    system = PiRatingSystem(alpha=alpha, beta=0.7 * alpha)
    pairs = matches[["first_competitor", "second_competitor"]].to_numpy(str).tolist()
    goals = lead(matches, "score")
    expected = []
    for today in days(matches):
        expected += [system.expected_goal_difference(*pair) for pair in pairs[today]]
        for pair, difference in zip(pairs[today], goals[today], strict=True):
            system.update_ratings(*pair, difference)
    return by_entry(matches, np.array(expected), np.zeros(len(matches)))


def stretches(
    matches: pd.DataFrame, first: date, every: int
) -> Iterator[tuple[pd.Timestamp, pd.DataFrame]]:
    """Yield the day of each refit from `first` on, with the matches until the next."""
    later = matches[matches["date"] >= pd.Timestamp(first)]
    days_since = (later["date"] - pd.Timestamp(first)).dt.days
    for _, coming in later.groupby(days_since // every):
        yield coming["date"].min(), coming


def dixon_coles(matches: pd.DataFrame, first: date, every: int) -> pd.Series:
    """Return the log chance given to each result. An unseen team takes its rival's place."""
    found = {}
    for day, coming in stretches(matches, first, every):
        oldest = day - pd.DateOffset(years=YEARS_BACK)
        past = matches[matches["date"].between(oldest, day, "left")]
        goals = past[["first_score", "second_score"]].to_numpy(int).T.copy()
        teams = past[["first_competitor", "second_competitor"]].to_numpy(str).T.copy()
        weights = np.exp(-DIXON_COLES_DECAY * (day - past["date"]).dt.days.to_numpy())
        model = DixonColesGoalModel(*goals, *teams, weights)
        model.fit()

        known = set(teams.ravel())
        for match in coming.itertuples():
            sides = match.first_competitor, match.second_competitor
            seen = [team for team in sides if team in known] or [teams[0, 0]]
            chances = model.predict(seen[0], seen[-1]).home_draw_away
            found[match.Index] = np.log(chances[int(2 * match.second_won)])
    return pd.Series(found)


def kick_score(matches: pd.DataFrame, first: date, every: int, draws: bool) -> pd.Series:
    """Return the log chance that kickscore gave each result. A refit is one step from the last."""
    model = kickscore.TernaryModel(margin=0.39) if draws else kickscore.BinaryModel()
    drift = kickscore.kernel.Exponential(0.1 if draws else 0.25, 3.0)
    kernel = kickscore.kernel.Constant(0.2) + drift
    for name in pd.unique(matches[["first_competitor", "second_competitor"]].to_numpy().ravel()):
        model.add_item(name, kernel)
    model.add_item(AT_HOME, kickscore.kernel.Constant(1.0))

    found = {}
    since = pd.Timestamp(first) - pd.DateOffset(years=YEARS_BACK)
    for day, coming in stretches(matches, first, every):
        played = matches[matches["date"].between(since, day, "left")]
        for _, time, side, other, won in kickscore_matches(played):
            winner, loser = (side, other) if won else (other, side)
            options = {"tie": True} if won == 0.5 else {}
            model.observe(winner, loser, t=time, **options)
        model.fit(max_iter=1 if found else 10)
        since = day
        for match, time, side, other, won in kickscore_matches(coming):
            chances = model.probabilities(side, other, t=time)
            found[match] = np.log(chances[int((len(chances) - 1) * (1 - won))])
    return pd.Series(found)


def kickscore_matches(
    matches: pd.DataFrame,
) -> Iterator[tuple[int, float, list[str], list[str], float]]:
    """Yield each match, its time in years, the items of its two sides, and the first's result."""
    for match in matches.itertuples():
        side = [match.first_competitor]
        if match.first_home:
            side.append(AT_HOME)
        time = match.date.toordinal() / 365.25
        yield match.Index, time, side, [match.second_competitor], match.first_won
