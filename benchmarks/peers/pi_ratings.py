"""penaltyblog's pi-ratings, as a study's function."""

import pandas as pd
from penaltyblog.ratings import PiRatingSystem

# What earlier calls have learnt, so that a call reads only the new rows.
system = None
rows_learnt = 0


def rate(past: pd.DataFrame, card: pd.DataFrame, alpha: float) -> pd.Series:
    """Give each side half of the goal difference that it is expected to have."""
    global system, rows_learnt
    system = system or PiRatingSystem(alpha=alpha, beta=0.7 * alpha)
    new = past.iloc[rows_learnt:]
    rows_learnt = len(past)
    teams = new["competitor"].to_numpy().reshape(-1, 2)
    goals = new["score"].to_numpy().reshape(-1, 2)
    for (home, away), (scored, conceded) in zip(teams, goals, strict=True):
        system.update_ratings(home, away, scored - conceded)

    ratings = []
    for home, away in card["competitor"].to_numpy().reshape(-1, 2):
        difference = system.expected_goal_difference(home, away)
        ratings += [difference / 2, -difference / 2]
    return pd.Series(ratings, card.index)
