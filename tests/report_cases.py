"""Finished studies to report on. Their ratings are noise, but their models and bets are real."""

import re
from dataclasses import replace
from datetime import date
from itertools import product
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from hodgerank.config import load_config
from hodgerank.contests.history import History
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.simulator import simulate
from hodgerank.io.stored_tables import Tables
from hodgerank.ratings.rated import Rated
from hodgerank.ratings.windows import WindowRater
from hodgerank.study.intervals import intervals, stated_belief
from hodgerank.study.layout import Layout
from hodgerank.study.report.page import make_report
from hodgerank.study.report.template import fill_page
from hodgerank.study.settings import BetSettings, FitSettings
from hodgerank.study.stages.bet import place_bets
from hodgerank.study.stages.fit import fit_models
from hodgerank.study.stages.gather import StudyRatings

# The five best competitors, in order.
NAMES = [
    "</script><b>&",
    "=1+1",
    "$x$",
    "金鎗六十",
    "_A_very_long_name_with_no_space_at_which_to_break_it_in_two",
]
TRAIN = (date(2020, 1, 1), date(2020, 6, 30))
HOLDOUT = (date(2020, 7, 1), date(2020, 12, 31))
CONFIG = {
    "results": ["<i>races.csv"],
    "decay_days": 180.0,
    "search": {"factors": [["<u>draw"], []]},
}
WINDOW = {
    "vertices": 9,
    "edges": 20,
    "triangles": 14,
    "components": 1,
    "cyclicity": 0.5,
    "iterations": 3,
    "seconds": 0.1,
    "solver": "scipy",
}


class Stages(NamedTuple):
    """The arguments of `gather_contents`."""

    history: History
    counts: pd.DataFrame
    ratings: StudyRatings
    standings: Tables
    markets: dict[str, tuple[Tables, Tables]]
    search: Tables | None
    simulated: bool

    @property
    def fit(self):
        return self.markets["win"][0]

    @property
    def bets(self):
        return self.markets["win"][1]

    def report(self, **options):
        return make_report(**self._asdict(), config=CONFIG, **options)


def finished_stages(ratings, *, simulated, search=None, train=TRAIN, holdout=HOLDOUT, **settings):
    """Run the stages before the report, with noise for the HodgeRank `ratings`."""
    races = simulate(first_day=TRAIN[0], years=1, horses=800)
    late_races = races[races["date"] >= pd.Timestamp(HOLDOUT[0])]
    leaders = late_races["horse"].value_counts().index[: len(NAMES)].tolist()
    results = read_results(races)
    names = dict(zip(leaders, NAMES, strict=True))
    results.rows["name"] = results.rows["competitor"].astype(str).map(names).astype("category")
    history = results.history

    rated_part = history.during(train, holdout)
    rated = noisy_ratings(rated_part, ratings, leaders)
    settings |= {"ratings": ratings, "train": train, "holdout": holdout, "bootstrap": 200}
    config = load_config(settings)
    fit = fit_models(history, rated.rated, config.group(FitSettings), "win")
    bets = place_bets(history, fit, config.group(BetSettings), "win")
    standings = last_ratings(rated_part, rated, names)
    markets = {"win": (fit, bets)}
    return Stages(history, results.counts, rated, standings, markets, search, simulated)


def noisy_ratings(history, ratings, leaders):
    """Ratings that only set the leaders apart, and the same window for every day."""
    merits = dict(zip(leaders, [50, 40, 30, 20, 10], strict=True))
    merit = history.entries["competitor"].astype(str).map(merits).fillna(0)
    random = np.random.default_rng(0)
    entries = pd.DataFrame({name: merit + random.normal(size=len(merit)) for name in ratings})
    rated = Rated(entries.assign(component=0), entries[[]], pd.Series(False, entries.index))
    windows = history.contests[["date"]].drop_duplicates().assign(**WINDOW)
    return StudyRatings({WindowRater.KIND: rated}, windows, {name: [] for name in ratings})


def last_ratings(history, rated, names):
    """Standings with each competitor's last ratings, whose window is the holdout."""
    ratings = list(rated.card_columns)
    entries = rated.rated[WindowRater.KIND].entries.assign(last_run=history.column("date"))
    by_competitor = entries.groupby(history.entries["competitor"].astype(str))
    is_recent = entries["last_run"] >= pd.Timestamp(HOLDOUT[0])
    recent_entries = is_recent.groupby(history.entries["competitor"].astype(str)).sum()
    table = by_competitor.last().assign(entries=recent_entries, group=0)
    table = table.sort_values(ratings[0], ascending=False).reset_index(names="id")
    table = table.assign(kind="horse", name=table["id"].replace(names), rank=table.index + 1)
    parameters = {"date": "2021-01-01", "ranked_by": ratings[0], "by_component": ratings}
    belief = stated_belief(table[ratings[0]], pd.Series(1.0, table.index))
    table = table.join(intervals(table[ratings[0]], table, belief))
    return Tables(parameters, {"standings": table})


def close_search():
    """Sixty candidates that hardly differ, of which the last is the best."""
    values = {
        "decay_days": [15.0, 30.0, 45.0, 60.0, 90.0, 120.0, 180.0, 240.0, 300.0, 365.0],
        "ridge": [0.25, 0.5, 2.0],
        "factors": ["[]", "[<u>draw, $x$, jockey, trainer]"],
    }
    table = pd.DataFrame(product(*values.values()), columns=list(values))
    r2 = 0.1 + table.index / 200_000
    behind = r2 - r2.max()
    table = table.assign(
        candidate=table.index + 1,
        validation_contests=300,
        validation_r2=r2,
        behind=behind,
        behind_low=behind - 0.0000125,
        behind_high=behind + 0.0000125,
        chosen=r2 == r2.max(),
    )
    parameters = {
        "keys": list(values),
        "models": ["hodge"],
        "validation": ["2020-03-01", "2020-06-28"],
    }
    return Tables(parameters, {"search": table})


def with_win(contents, **changes):
    """The contents, with some of what they show of the market on who wins replaced."""
    return replace(contents, markets=[replace(contents.win, **changes)])


def page_without_pictures(contents):
    stems = [path.with_suffix("").as_posix() for path in Layout(Path()).figures(searched=True)]
    return fill_page(contents, dict.fromkeys(stems, b""), {})


def html_of(report):
    return report.files["report.html"].decode()


def words(page):
    """What a reader sees, with a bar between cells."""
    with_bars = page.replace("<td", " | <td")
    markup = r"<style>.*</style>|<script.*</script>|<[^>]*>"
    text = re.sub(markup, "", with_bars, flags=re.DOTALL)
    return " ".join(text.split())


def lettering(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]
