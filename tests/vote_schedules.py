"""Schedules of votes with known scores, for the tests and for benchmarks/schedules.py.

Each function takes a random generator. It returns the votes in the order of play, and the true
scores.
"""

from functools import cmp_to_key, partial

import numpy as np
import pandas as pd
from scipy.special import expit

import hodgerank


def play(random, truth, a, b):
    won = random.random(len(a)) < expit(truth[a] - truth[b])
    return pd.DataFrame({"a": a, "b": b, "outcome": won.astype(float)})


def random_pairs(random, items, games):
    a = random.integers(items, size=games)
    b = (a + random.integers(1, items, size=games)) % items
    return a, b


def at_random(random, items=100, games=600, spread=1.0):
    truth = random.normal(0, spread, items)
    return play(random, truth, *random_pairs(random, items, games)), truth


def swiss(random, items=150, rounds=12, spread=1.0):
    """Each round pairs those who are level on points and have not met."""
    truth = random.normal(0, spread, items)
    points = np.zeros(items)
    met = np.eye(items, dtype=bool)
    played = []
    for _ in range(rounds):
        waiting = list(np.argsort(-points + 0.1 * random.random(items)))
        pairs = []
        while waiting:
            first = waiting.pop(0)
            second = waiting.pop(np.argmin(met[first, waiting]))
            met[first, second] = met[second, first] = True
            pairs.append((first, second))
        games = play(random, truth, *np.transpose(pairs))
        points[games.a] += games.outcome
        points[games.b] += 1 - games.outcome
        played.append(games)
    return pd.concat(played, ignore_index=True), truth


def rated(random, items=100, rounds=12, unseen_rounds=0):
    """Neighbours by running Elo rating meet, as on a game server. The first rounds may be lost."""
    truth = random.normal(size=items)
    rating = np.zeros(items)
    played = []
    for _ in range(unseen_rounds + rounds):
        order = np.argsort(rating + 0.15 * random.normal(size=items))
        a, b = order.reshape(-1, 2).T
        games = play(random, truth, a, b)
        change = 0.2 * (games.outcome.to_numpy() - expit(rating[a] - rating[b]))
        rating[a] += change
        rating[b] -= change
        played.append(games)
    return pd.concat(played[unseen_rounds:], ignore_index=True), truth


def ladder(random, items=60, games=900, reach=3):
    """An item challenges one of the few above it, and takes that place if it wins."""
    truth = random.normal(size=items)
    rungs = random.permutation(items)
    rows = []
    for _ in range(games):
        lower = random.integers(1, items)
        upper = max(lower - random.integers(1, reach + 1), 0)
        a, b = rungs[lower], rungs[upper]
        won = random.random() < expit(truth[a] - truth[b])
        if won:
            rungs[lower], rungs[upper] = b, a
        rows.append((a, b, float(won)))
    return pd.DataFrame(rows, columns=["a", "b", "outcome"]), truth


def knockouts(random, items=128, events=6):
    truth = random.normal(size=items)
    played = []
    for _ in range(events):
        left = random.permutation(items)
        while len(left) > 1:
            games = play(random, truth, left[::2], left[1::2])
            left = np.where(games.outcome == 1, games.a, games.b)
            played.append(games)
    return pd.concat(played, ignore_index=True), truth


def winner_stays(random, items=40, games=500):
    """The winner stays on, and the loser goes to the back of the queue."""
    truth = random.normal(size=items)
    queue = list(random.permutation(items))
    rows = []
    for _ in range(games):
        a, b = queue[:2]
        won = random.random() < expit(truth[a] - truth[b])
        queue.append(queue.pop(1 if won else 0))
        rows.append((a, b, float(won)))
    return pd.DataFrame(rows, columns=["a", "b", "outcome"]), truth


def sorts(random, items=60, passes=3):
    """A sorting algorithm asks for each vote, and starts afresh in each pass."""
    truth = random.normal(size=items)
    rows = []

    def compare(a, b):
        won = random.random() < expit(truth[a] - truth[b])
        rows.append((a, b, float(won)))
        return 1 if won else -1

    for _ in range(passes):
        sorted(random.permutation(items), key=cmp_to_key(compare))
    return pd.DataFrame(rows, columns=["a", "b", "outcome"]), truth


def suggested(random, items=60, batches=12, batch=30):
    """After one random batch, `next_pairs` chooses each of the others."""
    votes, truth = at_random(random, items, 2 * batch)
    truth = truth[: votes[["a", "b"]].max(axis=None) + 1]
    for _ in range(batches):
        pairs = hodgerank.next_pairs(votes, batch)
        more = play(random, truth, pairs.a.to_numpy(), pairs.b.to_numpy())
        votes = pd.concat([votes, more], ignore_index=True)
    return votes, truth


def matchmaking(random, items=150, games=900, reach=24):
    """Items meet those within `reach` places in the true order."""
    truth = np.sort(random.normal(0, 1.5, items))
    a = random.integers(items, size=games)
    b = a + random.integers(1, reach + 1, games) * random.choice([-1, 1], games)
    exists = (b >= 0) & (b < items)
    return play(random, truth, a[exists], b[exists]), truth


def leagues(random, levels=(1.5, 0), teams=20, bridges=5):
    """Each league plays a double round robin, and a few games against the next league."""
    truth = random.normal(np.repeat(levels, teams), 0.5)
    within = np.argwhere(~np.eye(teams, dtype=bool))
    pairs = [within + teams * league for league in range(len(levels))]
    for league in range(len(levels) - 1):
        between = random.integers(teams, size=(bridges, 2))
        pairs.append(between + teams * np.array([league, league + 1]))
    a, b = random.permutation(np.concatenate(pairs)).T
    return play(random, truth, a, b), truth


def chain(random, items=50, votes=5, spread=1.0, step=0.0):
    """Each item meets only the next."""
    truth = random.normal(step * np.arange(items), spread)
    a = random.permutation(np.repeat(np.arange(items - 1), votes))
    return play(random, truth, a, a + 1), truth


def dated(random, items=60, games=6000, days=3650, drift=0.0):
    """Random pairs over the years. The truth is that of the last day.

    Each score wanders, with a variance of `drift` a year, and is drawn back so that the scores
    keep a spread of 1.
    """
    kept = np.exp(-drift / 365 / 2)
    truth = np.empty((days, items))
    truth[0] = random.normal(size=items)
    for day in range(1, days):
        truth[day] = random.normal(kept * truth[day - 1], np.sqrt(1 - kept**2))
    day = np.sort(random.integers(days, size=games))
    a, b = random_pairs(random, items, games)
    won = random.random(games) < expit(truth[day, a] - truth[day, b])
    date = np.datetime64("2010-01-01") + day
    return pd.DataFrame({"a": a, "b": b, "outcome": won.astype(float), "date": date}), truth[-1]


def races(random, regulars=25, events=30, field=15, guests=3):
    """Each race has some of the regulars, and guests who never start again."""
    truth = random.normal(size=regulars + events * guests)
    results = []
    for race in range(events):
        invited = regulars + race * guests + np.arange(guests)
        starters = np.append(random.choice(regulars, field, replace=False), invited)
        order = np.argsort(-truth[starters] - random.gumbel(size=len(starters)))
        places = np.arange(len(starters)) + 1
        results.append(pd.DataFrame({"race": race, "driver": starters[order], "place": places}))
    return pd.concat(results, ignore_index=True), truth


def tables(random, items=120, rounds=6, field=4, spread=1.0, promoted=1.0):
    """Each round seats those with like points together. The `promoted` share of them play on."""
    truth = random.normal(0, spread, items)
    points = np.zeros(items)
    playing = items
    results = []
    for _ in range(rounds):
        seats = np.argsort(-points + 0.1 * random.random(items))[:playing]
        for starters in seats.reshape(-1, field):
            finishers = starters[np.argsort(-truth[starters] - random.gumbel(size=field))]
            places = np.arange(field) + 1
            points[finishers] += field - places
            results.append(
                pd.DataFrame({"race": len(results), "driver": finishers, "place": places})
            )
        playing = int(playing * promoted)
    return pd.concat(results, ignore_index=True), truth


RACE_COLUMNS = {"voter": "race", "item": "driver", "place": "place"}
SCHEDULES = {
    "random": at_random,
    "random, 4 games each": partial(at_random, items=200, games=400),
    "random, 12 items": partial(at_random, items=12, games=60),
    "swiss": swiss,
    "swiss, all equal": partial(swiss, spread=0.0),
    "swiss, 500 by 9": partial(swiss, items=500, rounds=9),
    "swiss, 1,000 by 5": partial(swiss, items=1000, rounds=5, spread=0.7),
    "swiss, 32 by 6": partial(swiss, items=32, rounds=6),
    "rated": rated,
    "rated, 50 rounds": partial(rated, rounds=50),
    "rated, early rounds lost": partial(rated, rounds=20, unseen_rounds=100),
    "ladder": ladder,
    "ladder, 20 items": partial(ladder, items=20, games=200, reach=2),
    "knockouts": knockouts,
    "one knockout": partial(knockouts, events=1),
    "winner stays": winner_stays,
    "sorts": sorts,
    "next pairs": suggested,
    "matchmaking": matchmaking,
    "tight matchmaking": partial(matchmaking, reach=8),
    "two leagues": leagues,
    "four divisions": partial(leagues, levels=(3, 2, 1, 0), teams=12, bridges=6),
    "chain": chain,
    "chain with a trend": partial(chain, spread=0.2, step=0.4),
    "decay": dated,
    "decay, sparse": partial(dated, items=100, games=3000),
    "decay, drifting": partial(dated, drift=0.1),
    "races": races,
    "races of three": partial(races, regulars=100, events=200, field=2, guests=1),
    "races by points": tables,
    "races by points, all equal": partial(tables, spread=0.0),
    "races in heats": partial(tables, items=256, rounds=5, field=8, promoted=0.5),
    "races in heats, one final": partial(tables, items=256, rounds=2, field=8, promoted=0.5),
}


def options_for(name):
    """Return the keywords that `rank` needs for one of `SCHEDULES`."""
    if name.startswith("decay"):
        return {"decay_days": 365}
    return RACE_COLUMNS if name.startswith("races") else {}


def judge(table, truth):
    """Return the coverage, root mean squared error and mean width in the largest component."""
    table = table[table["component"] == 0]
    true = truth[table["item"]]
    true = true - true.mean()
    covered = (table["score_low"] <= true) & (true <= table["score_high"])
    error = np.sqrt(np.mean((table["score"] - true) ** 2))
    width = table["score_high"] - table["score_low"]
    return covered.mean(), error, width.mean()
