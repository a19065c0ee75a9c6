"""Every model of a study beside OpenSkill and LightGBM, on the same races: docs/results.md.

    python benchmarks/forecasts.py [CONFIG ...] [--outdir FOLDER]

Each study is run with all the ratings and ablations, which rates only what its outdir lacks. Needs
the `bench` extra.
"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from forecasts_boosted import boosted_strength, form_features
from forecasts_openskill import openskill_strength

from hodgerank import run_study
from hodgerank.config import Config, load_config, read_settings
from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.markets.win import entry_prices
from hodgerank.contests.names import WIN
from hodgerank.contests.usable import usable_contests
from hodgerank.market.gains import book_logliks, compare_models
from hodgerank.market.models import evaluate_models
from hodgerank.market.names import CORRECTION, ODDS, UNIFORM, beside_odds, model_features
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.returns import simulate_bets
from hodgerank.market.strategies import KELLY
from hodgerank.ratings.factors import factor_columns, find_columns
from hodgerank.ratings.forecaster import RatedOutcomes
from hodgerank.ratings.form.fit.model import books_of
from hodgerank.study.model_inputs import with_dates
from hodgerank.study.prediction.finished_study import FinishedStudy, finished_study

EXAMPLES = [Path("examples/hong-kong.yaml"), Path("examples/britain-ireland.yaml")]
ABLATIONS = {"ratings": ["hodge", "local", "global", "unweighted", "form"], "ranked": ["hodge"]}
PEERS = ["openskill", "boosted", "boosted_soft"]
RATINGS = ["hodge", "local", "global", "unweighted", "hodge_rank", *PEERS, "form"]
RIVALS = [
    *(("form", peer) for peer in PEERS),
    *((rating, "hodge") for rating in ("hodge_rank", "unweighted", "local", "global")),
    ("global", "local"),
]
BETTORS = [ODDS, *map(beside_odds, ["hodge", "local", "global", *PEERS, "form"]), "form"]


class Forecasts(NamedTuple):
    config: Config
    holdout: pd.DataFrame  # its outcomes
    probabilities: pd.DataFrame  # the same rows, with a column for each model
    models: pd.DataFrame  # as models.csv, by model


def study_of(path: Path, outdir: Path | None) -> FinishedStudy:
    settings = read_settings(path) | ABLATIONS
    settings["outdir"] = outdir / path.stem if outdir else load_config(settings).outdir
    study = run_study(**settings)
    return finished_study(load_config(study.settings))


def shuffled_runs(history: History) -> pd.DataFrame:
    """Return a row for each entry, which is also its outcome, in random order within its race.

    Files list a race in finishing order, of which no peer may learn. A non-finisher is placed last.
    """
    runs = history.by_entry().assign(odds=entry_prices(history))
    runs = runs.assign(book=runs["contest"], place=runs["place"].fillna(len(runs)))
    order = np.lexsort((np.random.default_rng(0).random(len(runs)), runs["contest"]))
    return runs.iloc[order].reset_index(names="entry")


def target(history: History, runs: pd.DataFrame, market_share: float) -> np.ndarray:
    """Return the chances that `form` would aim at."""
    return books_of(RatedOutcomes(history, runs, pd.DataFrame())).target(market_share)


def peer_strengths(
    study: FinishedStudy, runs: pd.DataFrame, train: pd.DataFrame, holdout: pd.DataFrame
) -> pd.DataFrame:
    """Give the peers the columns that `form` has. LightGBM too is fitted alone and beside odds."""
    history = study.history
    factors = list(factor_columns(history, study.config.factors).values())
    after_race = find_columns(history, study.config.after_race, "after_race")
    boosted = partial(boosted_strength, form_features(runs, factors, after_race), train, holdout)
    won = train["won"].to_numpy()
    soft = target(history, train, study.config.market_share)
    near_misses = target(history, train, 0)
    peers = {
        "openskill": partial(openskill_strength, history, train, holdout),
        "boosted": partial(boosted, won),
        "boosted_soft": partial(boosted, soft),
        "boosted" + CORRECTION: partial(boosted, won, beside_odds=True),
        "boosted_soft" + CORRECTION: partial(boosted, near_misses, beside_odds=True),
    }
    strengths = pd.DataFrame(index=train.index.append(holdout.index))
    for peer, fit in peers.items():
        strengths[peer], chosen = fit()
        print(f"{peer}: {chosen}", file=sys.stderr)
    return strengths


def usable_runs(runs: pd.DataFrame, period: History) -> pd.DataFrame:
    contests = period.contests.index[usable_contests(period)]
    return runs[runs["contest"].isin(contests)]


def forecasts_of(study: FinishedStudy) -> Forecasts:
    """The peers pass through the study's own second stage, as `form` does."""
    config = study.config
    runs = shuffled_runs(study.history)
    train = usable_runs(runs, study.history.during(config.train))
    holdout = usable_runs(runs, study.history.during(config.holdout))
    peers = evaluate_models(
        pd.concat([train, holdout]),
        peer_strengths(study, runs, train, holdout),
        train["date"].max().date() + timedelta(1),
        model_features(PEERS),
        config.group(BootstrapParameters),
        forecasts=PEERS,
    )

    own = study.fit.tables["probabilities"]
    outcomes = study.history.outcomes.loc[study.fit.tables["holdout"]["outcome"]]
    by_entry = peers.probabilities.set_axis(holdout["entry"])
    matched = by_entry.reindex(outcomes["entry"]).reset_index(drop=True)
    if len(own) != len(by_entry) or not np.allclose(own[ODDS], matched[ODDS]):
        raise SystemExit("the peers were not fitted and scored on the study's races")
    probabilities = own.join(matched.drop(columns=ODDS))
    models = pd.concat([study.fit.tables["models"], peers.models])
    models = models.drop_duplicates("model").set_index("model")
    return Forecasts(config, with_dates(study.history, outcomes), probabilities, models)


def gains(forecasts: Forecasts, pairs: Sequence[tuple[str, str]], digits: int) -> list[str]:
    """Each model's holdout R² less its baseline's, with the paired interval."""
    logliks = book_logliks(forecasts.holdout, forecasts.probabilities)
    table = compare_models(pairs, logliks, forecasts.config.group(BootstrapParameters))
    return intervals(table, "delta_r2", f".{digits}f")


def intervals(table: pd.DataFrame, name: str, style: str) -> list[str]:
    cells = []
    for value, low, high in table[[name, f"{name}_low", f"{name}_high"]].to_numpy():
        if np.isnan(value):
            cells.append("")
        elif np.isnan(low):
            cells.append(f"{value:{style}}")
        else:
            cells.append(f"{value:{style}} ({low:{style}} to {high:{style}})")
    return cells


def print_table(columns: Mapping[str, Sequence[object]]) -> None:
    print("\n| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for row in zip(*columns.values(), strict=True):
        print("| " + " | ".join(map(str, row)) + " |")


def print_models(forecasts: Forecasts) -> None:
    alone = [ODDS, *RATINGS]
    beside = list(map(beside_odds, RATINGS))
    validation = forecasts.models["validation_r2"]
    print_table(
        {
            "rating": [f"`{model}`" for model in alone],
            "alone: walk-forward R²": [f"{validation[model]:.4f}" for model in alone],
            "holdout R²": gains(forecasts, [(model, UNIFORM) for model in alone], 4),
            "beside the odds: walk-forward ΔR²": [
                "",
                *(f"{validation[m] - validation[ODDS]:.5f}" for m in beside),
            ],
            "holdout ΔR²": ["", *gains(forecasts, [(model, ODDS) for model in beside], 5)],
        }
    )


def print_rivals(forecasts: Forecasts) -> None:
    print_table(
        {
            "holdout R² of": [f"`{rating}` less `{rival}`" for rating, rival in RIVALS],
            "alone": gains(forecasts, RIVALS, 4),
            "beside the odds": gains(
                forecasts, [(beside_odds(a), beside_odds(b)) for a, b in RIVALS], 5
            ),
        }
    )


def print_bets(forecasts: Forecasts) -> None:
    betting = simulate_bets(
        forecasts.holdout,
        forecasts.probabilities[BETTORS],
        MARKETS[WIN],
        forecasts.config.group(StakingParameters),
        forecasts.config.group(BootstrapParameters),
    ).betting
    kelly = betting[betting["strategy"] == KELLY]
    print_table(
        {
            "model": [f"`{model}`" for model in kelly["model"]],
            "bets": [f"{bets:,}" for bets in kelly["bets"]],
            "return": intervals(kelly, "return", ".1%"),
            "final bank": [f"{bank:,.0f}" for bank in kelly["final_bank"]],
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("configs", nargs="*", type=Path, default=EXAMPLES, metavar="CONFIG")
    parser.add_argument(
        "--outdir", type=Path, help="holds a folder for each config; unset: the configs' own"
    )
    arguments = parser.parse_args()
    for path in arguments.configs:
        forecasts = forecasts_of(study_of(path, arguments.outdir))
        counts = forecasts.models.loc[ODDS]
        print(
            f"\n{path.stem}: {counts['train_contests']:,.0f} training races, "
            f"{counts['validation_contests']:,.0f} walked forward, "
            f"{counts['holdout_contests']:,.0f} in the holdout"
        )
        print_models(forecasts)
        print_rivals(forecasts)
        print_bets(forecasts)


if __name__ == "__main__":
    main()
