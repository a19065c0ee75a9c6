"""Finished studies for the tests of the report. Their ratings are noise, but their models and bets are real."""

from datetime import date
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from market_cases import store_ratings

from hodgerank.config import load_config
from hodgerank.contests.history import write_history
from hodgerank.contests.reading import read_results
from hodgerank.contests.simulator import simulate
from hodgerank.io.stored_tables import load_tables, store_tables
from hodgerank.io.tables import write_csv
from hodgerank.study.report.page import write_report
from hodgerank.study.stages.bet import place_bets
from hodgerank.study.stages.fit import fit_models

# The five best horses, in order.
NAMES = [
    "</script><b>&",
    "=1+1",
    "$x$",
    "金鎗六十",
    "_A_very_long_name_with_no_space_at_which_to_break_it_in_two",
]
TRAIN, HOLDOUT = (date(2020, 1, 1), date(2020, 6, 30)), (date(2020, 7, 1), date(2020, 12, 31))
CONFIG = {
    "results": ["<i>races.csv"],
    "decay_days": 180.0,
    "search": {"factors": [["<u>draw"], []]},
}


def stage_files(folder):
    files = {
        name: folder / f"{name}.h5"
        for name in ("history", "ratings", "standings", "fit", "bets", "search")
    }
    return files | {"search": files["search"] if files["search"].exists() else None}


def report_on(folder, ratings, *, simulated, train=TRAIN, holdout=HOLDOUT, **settings):
    races = simulate(first_day=TRAIN[0], years=1, horses=800)
    busiest = races.loc[races["date"] >= pd.Timestamp(HOLDOUT[0]), "horse"].value_counts().index
    names = dict(zip(busiest, NAMES, strict=False))
    write_csv(races, folder / "races.csv")
    results = read_results([folder / "races.csv"])
    results.runs["name"] = results.runs["horse"].astype(str).map(names).astype("category")
    files = stage_files(folder)
    write_history(results, files["history"], {"simulated": simulated})

    runs = results.runs[results.runs["date"] <= pd.Timestamp(holdout[1])]
    merit = (
        runs["horse"]
        .astype(str)
        .map(dict(zip(names, [50, 40, 30, 20, 10], strict=True)))
        .fillna(0)
        .to_numpy()
    )
    noise = np.random.default_rng(0).normal(size=(3, len(runs)))
    store_ratings(
        files["ratings"],
        runs,
        **dict(zip(("hodge", "local", "global"), noise + merit, strict=True)),
    )
    store_standings(files, names)
    ranked = [name.removesuffix("_rank") for name in ratings if name.endswith("_rank")]
    chosen = {"ratings": [name for name in ratings if not name.endswith("_rank")], "ranked": ranked}
    config = load_config(chosen | {"train": train, "holdout": holdout, "bootstrap": 200} | settings)
    fit_models(files["history"], files["ratings"], folder, config)
    place_bets(files["history"], files["fit"], folder, config)
    write_report(folder / "report.html", **files, config=CONFIG)
    return folder


def store_standings(files, names):
    """Each horse's last ratings."""
    by_horse = load_tables(files["ratings"], "ratings", "ratings")[1]["ratings"].groupby(
        "horse", observed=True
    )
    table = by_horse.last().assign(runs=by_horse.size()).rename(columns={"date": "last_run"})
    table = table.sort_values("hodge", ascending=False).reset_index(names="id").astype({"id": str})
    table = table.assign(kind="horse", name=table["id"].replace(names), rank=table.index + 1)
    store_tables(files["standings"], "standings", {"date": "2021-01-01"}, {"standings": table})


def store_search(folder):
    """Sixty candidates that hardly differ, of which the last is the best."""
    values = {
        "decay_days": [15.0, 30.0, 45.0, 60.0, 90.0, 120.0, 180.0, 240.0, 300.0, 365.0],
        "ridge": [0.25, 0.5, 2.0],
        "factors": ["[]", "[<u>draw, $x$, jockey, trainer]"],
    }
    table = pd.DataFrame(product(*values.values()), columns=list(values))
    r2 = 0.1 + table.index / 200_000
    table = table.assign(
        candidate=table.index + 1, validation_races=300, validation_r2=r2, behind=r2 - r2.max()
    )
    table = table.assign(
        behind_low=table["behind"] - 0.0000125,
        behind_high=table["behind"] + 0.0000125,
        chosen=r2 == r2.max(),
    )
    parameters = {
        "keys": list(values),
        "models": ["hodge"],
        "validation": ["2020-03-01", "2020-06-28"],
    }
    store_tables(folder / "search.h5", "search", parameters, {"search": table})


def lettering(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]
