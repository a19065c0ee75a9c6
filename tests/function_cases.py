"""Small results and functions for the tests of users' own ratings."""

from datetime import date

import numpy as np
import pandas as pd

from hodgerank.contests.simulator import simulate

RACING = {
    "train": ["2020-03-01", "2020-05-31"],
    "holdout": ["2020-06-01", "2020-07-31"],
    "bootstrap": 200,
}
LEAGUE = {
    "train": ["2020-06-01", "2021-12-31"],
    "holdout": ["2022-01-01", "2022-12-31"],
    "bootstrap": 200,
}
MEAN_PLACE = """
def rate(past, card, last=50, sign=-1):
    recent = past.groupby("competitor").tail(last)
    places = recent.groupby("competitor")["place"]
    table = card.assign(rating=sign * card["competitor"].map(places.mean()))
    return table.assign(sd=card["competitor"].map(places.std()), note="fine")
"""
ONLINE_WINS = """
wins, learnt = {}, set()

def rate(past, card):
    new = past[~past["contest"].isin(learnt)]
    learnt.update(new["contest"])
    for name, won in zip(new["competitor"], new["won"]):
        wins[name] = wins.get(name, 0) + won
    return card["competitor"].map(wins)
"""


def races():
    """Seven months of races, listed in finishing order."""
    runs = simulate(seed=3, first_day=date(2020, 1, 1), years=0.58, horses=300, runs_a_year=20)
    return runs.astype({"race_id": str, "horse": str, "position": str})


def true_chances(lead):
    """Return the chances of a home win, a draw and an away win. Level teams draw most often."""
    draw = np.exp(0.3 - lead**2)
    weights = np.column_stack([np.exp(lead + 0.2), draw, np.exp(-lead - 0.2)])
    return weights / weights.sum(axis=1, keepdims=True)


def skill_of(teams):
    return (teams.str[-2:].astype(int).to_numpy() - 10) / 15


def league(weeks=156):
    """Weekly rounds of twenty teams, with their true chances. The odds are blind to the draws."""
    rng = np.random.default_rng(0)
    sides = np.concatenate([rng.permutation(20).reshape(-1, 2) for _ in range(weeks)])
    table = pd.DataFrame(sides, columns=["home", "away"]).map("Team {:02}".format)
    table["date"] = pd.date_range("2020-01-04", periods=weeks, freq="7D").repeat(10)
    chances = true_chances(skill_of(table["home"]) - skill_of(table["away"]))
    result = (rng.random((len(table), 1)) > chances.cumsum(axis=1)).sum(axis=1)
    shared_goals = rng.poisson(0.9, len(table))
    table["home_score"] = shared_goals + (result == 0)
    table["away_score"] = shared_goals + (result == 2)
    table[["home_mine", "draw_mine", "away_mine"]] = chances

    priced = 0.7 * chances / (1 - chances[:, [1]])
    priced[:, 1] = 0.3
    table[["home_odds", "draw_odds", "away_odds"]] = (1 / (1.04 * priced)).round(2).clip(1.01)
    return table


def knockouts(weeks=6):
    """Each week, sixteen players meet in four rounds from Monday to Thursday."""
    rng = np.random.default_rng(0)
    matches = []
    for monday in pd.date_range("2024-01-01", periods=weeks, freq="7D"):
        players = [f"Player {number}" for number in rng.permutation(16)]
        for day in pd.date_range(monday, periods=4):
            pairs = zip(players[::2], players[1::2], strict=True)
            matches += [(day, *pair) for pair in pairs]
            players = players[::2]
    return pd.DataFrame(matches, columns=["date", "winner", "loser"])
