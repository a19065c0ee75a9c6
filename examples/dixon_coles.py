"""Chances in football by Dixon and Coles's (1997) model of goals: `pip install penaltyblog`."""

import numpy as np
import pandas as pd
from penaltyblog.models import DixonColesGoalModel


def rate(past, card, decay=0.002, years=5):
    """Fit the last `years` of matches, whose weights fall by `decay` a day."""
    age = (past["date"].max() - past["date"]).dt.days
    recent = past[age < 365 * years]
    goals = recent["score"].to_numpy(int).reshape(-1, 2).T.copy()  # the home side comes first
    teams = recent["competitor"].to_numpy(str).reshape(-1, 2).T.copy()
    weights = np.exp(-decay * age[recent.index].to_numpy()[::2])
    model = DixonColesGoalModel(*goals, *teams, weights)
    model.fit()

    rows = []
    for pair in card["competitor"].to_numpy().reshape(-1, 2):
        # A team with no recent match is taken to be as good as its rival.
        known = [team for team in pair if team in model.teams] or [model.teams[0]]
        forecast = model.predict(known[0], known[-1])
        rows.append((forecast.home_win, forecast.home_goal_expectation))
        rows.append((forecast.away_win, forecast.away_goal_expectation))
    return pd.DataFrame(rows, card.index, ["probability", "goals"])
