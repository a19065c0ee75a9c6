"""Histories whose strengths drift and are known, and how often the standings' intervals hold them.

Each has a main league, newcomers who join it late, absentees who left it long ago, and three
small leagues, each weaker than the last, that meet it in only a few contests.
"""

from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.reading.pipeline import read_results
from hodgerank.study.settings import RatingChoice
from hodgerank.study.stages.standings import standings

WEEKS = 156
KINDS = {"regular": 40, "newcomer": 12, "absent": 12, "thinly linked": 36}
SMALL_LEAGUES = 3
LINKS = 3  # of each
JOCKEYS = 30


class Simulated(NamedTuple):
    results: pd.DataFrame
    truth: pd.DataFrame  # `kind` and today's `strength`, by name


def simulate(seed, field, drift=0.4, heavy_tails=False, jockeys=False):
    """Weekly contests of `field` entrants. Strengths spread by 1, and a showing's noise is 1.5.

    With `jockeys`, each of 30 adds its own skill, and has half the rides of its own horses. The
    truth is then theirs.
    """
    rng = np.random.default_rng(seed)
    kind = np.repeat(list(KINDS), list(KINDS.values()))
    league = np.where(kind == "thinly linked", 1 + np.arange(len(kind)) % SMALL_LEAGUES, 0)
    steps = rng.normal(0, drift / np.sqrt(52), (WEEKS, len(kind)))
    strength = rng.normal(-0.75 * league, 1) + steps.cumsum(axis=0)
    first = np.where(kind == "newcomer", WEEKS - rng.integers(1, 10, len(kind)), 0)
    last = np.where(kind == "absent", WEEKS - rng.integers(30, 100, len(kind)), WEEKS)

    contests = []
    link_weeks = rng.choice(WEEKS, (SMALL_LEAGUES, LINKS), replace=False)
    for week in range(WEEKS):
        plays = (first <= week) & (week < last) & (rng.random(len(kind)) < 0.7 ** (field > 2))
        for number in range(1 + SMALL_LEAGUES):
            entrants = rng.permutation(np.flatnonzero(plays & (league == number)))
            whole = len(entrants) - len(entrants) % field
            contests += [(week, each) for each in entrants[:whole].reshape(-1, field)]
        for number in 1 + np.nonzero(link_weeks == week)[0]:
            hosts = rng.choice(KINDS["regular"], field - 1, replace=False)
            guest = rng.choice(np.flatnonzero(league == number))
            contests.append((week, np.append(hosts, guest)))

    week = np.array([week for week, _ in contests])
    entrants = np.array([each for _, each in contests])
    noise = rng.standard_normal(entrants.shape)
    if heavy_tails:
        noise = rng.standard_t(4, entrants.shape) / np.sqrt(2)
    shown = strength[week[:, None], entrants] + 1.5 * noise
    names = np.char.add("C", np.arange(len(kind)).astype(str))
    dates = pd.Timestamp(date(2020, 1, 4)) + pd.to_timedelta(week, "W")
    as_table = _matches if field == 2 else _races
    truth = pd.DataFrame({"kind": kind, "strength": strength[-1]}, names)
    if not jockeys:
        return Simulated(as_table(dates, names[entrants], shown), truth)

    skill = rng.normal(0, 0.5, JOCKEYS)
    others = rng.integers(0, JOCKEYS, entrants.shape)
    jockey = np.where(rng.random(entrants.shape) < 0.5, entrants % JOCKEYS, others)
    riders = np.char.add("J", np.arange(JOCKEYS).astype(str))
    results = as_table(dates, names[entrants], shown + skill[jockey])
    truth = pd.DataFrame({"kind": "regular", "strength": skill}, riders)
    return Simulated(results.assign(jockey=riders[jockey].ravel()), truth)


def _matches(dates, names, shown):
    lead = np.round(shown[:, 0] - shown[:, 1] + 0.4)
    scores = {"home_score": np.maximum(lead, 0), "away_score": np.maximum(-lead, 0)}
    return pd.DataFrame({"date": dates, "home": names[:, 0], "away": names[:, 1], **scores})


def _races(dates, names, shown):
    field = names.shape[1]
    margin = shown.max(axis=1, keepdims=True) - shown
    columns = {
        "date": dates.repeat(field),
        "race_id": np.arange(len(names)).repeat(field),
        "horse": names.ravel(),
        "position": 1 + margin.argsort().argsort().ravel(),
        "beaten_lengths": margin.round(2).ravel(),
    }
    return pd.DataFrame(columns)


def coverage(simulated, ratings):
    """Return a row for each rating and competitor: whether its `value` and `rank` were covered.

    HodgeRank has the unit of the strengths. For another rating, they are put on its scale by the
    regression among the regulars. Either way they are measured from the average of all.
    """
    history = read_results(simulated.results).history
    defaults = history.sport.defaults | {"factors": list(simulated.results.filter(["jockey"]))}
    tables = []
    for rating in ratings:
        settings = RatingChoice.taken_from(dict(RatingChoice()) | defaults | {"ratings": [rating]})
        table = standings(history, settings).tables["standings"].set_index("id")
        table = table.join(simulated.truth, how="inner", lsuffix="_of_row").query("group == 0")
        true = table["strength"] - table["strength"].mean()
        if rating in ("elo", "form"):
            regular = table["kind"] == "regular"
            slope = np.polyfit(true[regular], table[rating][regular], 1)[0]
            true = table[rating].mean() + slope * true
        true_rank = true[table["rank"].notna()].rank(ascending=False)
        ranked = table.loc[true_rank.index]
        covered = {
            "rating": rating,
            "kind": table["kind"],
            "value": true.between(table["rating_low"], table["rating_high"]).astype(float),
            "rank": true_rank.between(ranked["rank_low"], ranked["rank_high"]).astype(float),
        }
        tables.append(pd.DataFrame(covered))
    return pd.concat(tables)
