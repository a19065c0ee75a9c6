"""The walk-forward R² of `form` inside a study's training dates, and the time that it takes.

    python benchmarks/form.py examples/hong-kong.yaml [--parts] [--planted]

All that follows the training dates is cut off as soon as the results are read.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.config import load_config, read_settings
from hodgerank.contests.reading import ReadOptions, read_results
from hodgerank.market.names import ODDS, UNIFORM, beside_odds, model_features
from hodgerank.market.races import dated
from hodgerank.contests.usable import usable_runs
from hodgerank.market.walk_forward import Sample, fold_starts, validate
from hodgerank.numerics.solvers import open_solver
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.ratings.form import FormRater
from hodgerank.ratings.form.daily import rate_form
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.study.model_inputs import walk_forward, with_columns
from hodgerank.study.planning.periods import study_periods

FORM = "form"
# Each part's features, by the ends of their names. A feature belongs to the first part that matches it.
PARTS = {
    "scores from margins and places": r"\.(margin|place)_long",
    "scores from past odds": r"\.market_long",
    "weight carried, and scores from it": r"form\.weight(_long|_change)?",
    "the short decay time": r"\.(margin|place|market|weight)_short",
    "evidence, newcomers and rest": r"form\.(runs|evidence_\w+|newcomer|second_run|\w*rest\w*)",
    "last, recent and best runs": r"form\.(last|recent|best|often)_(?!field|distance|after|excess)\w+",
    "field, distance, leanings and changes": r"^(?!.*(after\.|excess_)).+",
    "results less the market's expectation": r"excess_.+",
    "the after_race columns": r"after\..+",
}


def validation_r2(
    rows: pd.DataFrame, parameters: FormParameters, columns: Sequence[str] = ()
) -> pd.Series:
    rows = walk_forward(rows, [FormRater([FORM], parameters)], fold_starts(rows))[0]
    ratings = [FORM, *columns]
    logliks = validate(Sample([rows], ratings, [FORM]), rows, model_features(ratings)).drop(
        columns="date"
    )
    return 1 - logliks.sum() / logliks[UNIFORM].sum()


def report(label: str, rows: pd.DataFrame, parameters: FormParameters) -> float:
    r2 = validation_r2(rows, parameters)
    gain = r2[beside_odds(FORM)] - r2[ODDS]
    print(f"{label:42} R² {r2[FORM]:.4f}  odds {r2[ODDS]:.4f}  gain {gain:+.5f}", flush=True)
    return gain


def report_planted(
    runs: pd.DataFrame, rows: pd.DataFrame, parameters: FormParameters, own_gain: float
) -> None:
    """Add the column `N(0,1) + 0.35·won` to the factors, and set its gain there beside its gain in a two-term logit."""
    runs = runs.assign(planted=np.random.default_rng(0).normal(size=len(runs)) + 0.35 * runs["won"])
    parameters = parameters.model_copy(update={"factors": (*parameters.factors, "planted")})
    rated = rate_form(runs, rows["date"].unique(), parameters, ScipySolver())
    r2 = validation_r2(with_columns(runs.loc[rows.index], rated), parameters, ["planted"])
    found, worth = (
        r2[beside_odds(FORM)] - r2[ODDS] - own_gain,
        r2[beside_odds("planted")] - r2[ODDS],
    )
    print(f"a planted edge worth {worth:.5f} adds {found:.5f} as a factor: {found / worth:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("config", type=Path)
    parser.add_argument("--parts", action="store_true", help="also add the features part by part")
    parser.add_argument(
        "--planted", action="store_true", help="also plant an edge among the factors"
    )
    arguments = parser.parse_args()
    config = load_config(read_settings(arguments.config))
    if not config.results:
        parser.error("the config names no `results`")
    parameters, runs = (
        config.group(FormParameters),
        read_results(config.results, config.group(ReadOptions)).runs,
    )
    train, _ = study_periods(runs, config.train, config.holdout)
    runs = runs[runs["date"] <= np.datetime64(train[1])]
    days = dated(runs, train)["date"].unique()

    with open_solver(config.solver) as solver:
        rate_form(runs, days[:1], parameters, solver)  # compiles
        started = time.process_time()
        rated = rate_form(runs, days, parameters, solver)
    print(
        f"{(time.process_time() - started) / len(days):.3f} CPU seconds a day, over {len(days)} days, on {solver.name}"
    )
    rows = with_columns(runs.loc[rated.index], rated)
    rows = rows[usable_runs(rows)]

    started = time.process_time()
    gain = report("form", rows, parameters)
    print(f"{time.process_time() - started:.0f} CPU seconds for the walk-forward fits")
    if arguments.planted:
        report_planted(runs, rows, parameters, gain)
    if arguments.parts:
        unused = rated.columns.drop(FORM)
        for label, pattern in PARTS.items():
            unused = unused[unused.str.extract(f"({pattern})$", expand=True)[0].isna()]
            report(f"+ {label}", rows.drop(columns=unused), parameters)


if __name__ == "__main__":
    main()
