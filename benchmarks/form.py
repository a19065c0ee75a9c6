"""The walk-forward R² of `form` inside a study's training dates, and the time that it takes.

    python benchmarks/form.py examples/hong-kong.yaml [--parts]

All that follows the training dates is cut off as soon as the results are read.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.config import load_config, read_settings
from hodgerank.contests.reading import ReadOptions, read_results
from hodgerank.market.models import validate
from hodgerank.market.names import ODDS, UNIFORM, beside_odds, model_features
from hodgerank.market.races import dated, usable_runs
from hodgerank.market.walk_forward import Sample, fold_starts
from hodgerank.ratings.form import FormRater
from hodgerank.ratings.form.daily import rate_form
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.model_inputs import walk_forward, with_columns
from hodgerank.solvers import open_solver
from hodgerank.study.planning.periods import study_periods

FORM = "form"
# Each part's features, by the ends of their names. A feature belongs to the first part that matches it.
PARTS = {
    "scores from margins and places": r"\.(margin|place)_long",
    "scores from past odds": r"\.market_long",
    "weight carried, and scores from it": r"form\.weight(_long|_change)?",
    "the short decay time": r"\.(margin|place|market|weight)_short",
    "evidence, newcomers and rest": r"form\.(runs|evidence_\w+|newcomer|second_run|rest\w*)",
    "last, recent and best runs": r"form\.(last|recent|best|often)_(?!field|distance)\w+",
    "field, distance, leanings and changes": r"form\..+",
}


def report(label: str, rows: pd.DataFrame, parameters: FormParameters) -> None:
    rows = walk_forward(rows, [FormRater([FORM], parameters)], fold_starts(rows))[0]
    logliks = validate(Sample([rows], [FORM], [FORM]), rows, model_features([FORM])).drop(columns="date")
    r2 = 1 - logliks.sum() / logliks[UNIFORM].sum()
    gain = r2[beside_odds(FORM)] - r2[ODDS]
    print(f"{label:42} R² {r2[FORM]:.4f}  odds {r2[ODDS]:.4f}  gain {gain:+.5f}  {len(logliks)} races", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("config", type=Path)
    parser.add_argument("--parts", action="store_true", help="also add the features part by part")
    arguments = parser.parse_args()
    config = load_config(read_settings(arguments.config))
    if not config.results:
        parser.error("the config names no `results`")
    parameters, runs = config.group(FormParameters), read_results(config.results, config.group(ReadOptions)).runs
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
    report("form", rows, parameters)
    print(f"{time.process_time() - started:.0f} CPU seconds for the walk-forward fits")
    if arguments.parts:
        unused = rated.columns
        for label, pattern in PARTS.items():
            unused = unused[unused.str.extract(f"({pattern})$", expand=True)[0].isna()]
            report(f"+ {label}", rows.drop(columns=unused), parameters)
        report("market_share: 0", rows, parameters.model_copy(update={"market_share": 0.0}))


if __name__ == "__main__":
    main()
