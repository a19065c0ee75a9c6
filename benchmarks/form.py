"""The walk-forward R² of `form` inside a study's training dates, and the time that it takes.

    python benchmarks/form.py examples/hong-kong.yaml [--parts] [--planted]

All that follows the training dates is cut off as soon as the results are read.
"""

import argparse
import re
import time
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.config import Config, load_config, read_settings
from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.names import WIN
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.usable import usable_outcomes
from hodgerank.market.gains import r2_of
from hodgerank.market.names import ODDS, beside_odds, model_features
from hodgerank.market.walk_forward import Sample, book_dates, fold_starts, validate, validation_cuts
from hodgerank.ratings.rated import SOLVER, Ratings, rate_here
from hodgerank.study.model_inputs import feature_table, walk_forward, with_dates
from hodgerank.study.planning.periods import study_periods

FORM = "form"
PLANTED = "planted"
# The names of each part's features. A feature belongs to the first part that matches it.
PARTS = {
    "scores from margins and places": r"(.+\.)?(margin|place)_long",
    "scores from past odds": r"(.+\.)?market_long",
    "weight carried, and scores from it": r"weight(_long|_change)?",
    "the short decay time": r"(.+\.)?(margin|place|market|weight)_short",
    "evidence, newcomers and rest": r"entries|evidence_\w+|newcomer|second_entry|\w*rest\w*",
    "last, recent and best runs": r"(last|recent|best|often)_(?!field|distance|after|excess)\w+",
    "field, distance, affinities and changes": r"(?!.*(after\.|excess_)).+",
    "results less the market's expectation": r".*excess_.+",
    "the after_race columns": r".*after\..+",
}


def training_days(history: History, config: Config) -> list[date]:
    return sorted(set(history.during(config.train).contests["date"].dt.date))


def rate(history: History, config: Config) -> Ratings:
    return rate_here(history, training_days(history, config), config.raters)


def validation_r2(history: History, rated: Ratings, config: Config) -> pd.Series:
    train = history.during(config.train)
    outcomes = with_dates(train, usable_outcomes(train))
    starts = fold_starts(book_dates(outcomes))
    forecasts, _ = walk_forward(config.forecasters(WIN), train, outcomes, rated, starts)
    features = feature_table(train, outcomes, rated, config.ratings, MARKETS[WIN], forecasts)
    sample = Sample(outcomes, features, [FORM])
    cuts = validation_cuts(sample, len(outcomes))
    return r2_of(validate(sample, cuts, model_features(config.ratings)))


def report(label: str, history: History, rated: Ratings, config: Config) -> float:
    r2 = validation_r2(history, rated, config)
    gain = r2[beside_odds(FORM)] - r2[ODDS]
    print(f"{label:42} R² {r2[FORM]:.4f}  odds {r2[ODDS]:.4f}  gain {gain:+.5f}", flush=True)
    return gain


def report_planted(history: History, config: Config, own_gain: float) -> None:
    """Add the column `N(0,1) + 0.35·won` as a factor, and as a rating of its own, and compare."""
    noise = np.random.default_rng(0).normal(size=len(history.entries))
    entries = history.entries.assign(**{PLANTED: noise + 0.35 * history.entries["won"]})
    history = History(history.contests, entries, history.outcomes, history.sport)
    changes = {"factors": (*config.factors, PLANTED), "ratings": (FORM, PLANTED)}
    config = config.model_copy(update=changes)
    r2 = validation_r2(history, rate(history, config), config)
    found = r2[beside_odds(FORM)] - r2[ODDS] - own_gain
    worth = r2[beside_odds(PLANTED)] - r2[ODDS]
    print(f"a planted edge worth {worth:.5f} adds {found:.5f} as a factor: {found / worth:.0%}")


def report_parts(history: History, rated: Ratings, config: Config) -> None:
    form = rated[FORM]
    unused: Sequence[str] = form.features.columns
    for label, pattern in PARTS.items():
        unused = [name for name in unused if not re.fullmatch(pattern, name)]
        fewer = form._replace(features=form.features.drop(columns=unused))
        report(f"+ {label}", history, {FORM: fewer}, config)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("config", type=Path)
    parser.add_argument("--parts", action="store_true", help="also add the features part by part")
    parser.add_argument("--planted", action="store_true", help="also plant an edge as a factor")
    arguments = parser.parse_args()
    config = load_config(read_settings(arguments.config))
    if not config.results:
        parser.error("the config names no `results`")

    history = read_results(config.results, config.group(ReadOptions)).history
    train, _ = study_periods(history, config.train, config.holdout)
    config = config.model_copy(update={"train": train, "ratings": (FORM,)})
    history = history.between(date.min, train[1])
    days = training_days(history, config)

    rate_here(history, days[:1], config.raters)  # compiles
    started = time.process_time()
    rated = rate(history, config)
    seconds = (time.process_time() - started) / len(days)
    print(f"{seconds:.3f} CPU seconds a day, over {len(days)} days, on {SOLVER}")

    started = time.process_time()
    gain = report(FORM, history, rated, config)
    print(f"{time.process_time() - started:.0f} CPU seconds for the walk-forward fits")
    if arguments.planted:
        report_planted(history, config, gain)
    if arguments.parts:
        report_parts(history, rated, config)


if __name__ == "__main__":
    main()
