"""Every model of a study beside OpenSkill and LightGBM, on the same races: the tables of docs/results.md.

    python benchmarks/forecasts.py [CONFIG ...] [--outdir FOLDER]

Each study is run with all the ratings and ablations, which redoes only what its outdir lacks. Needs the `bench` extra.
"""

import argparse
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from forecasts_boosted import boosted_strength, form_features
from forecasts_openskill import openskill_strength

from hodgerank.config import Config, load_config, read_settings
from hodgerank.market.gains import compare_models, race_logliks
from hodgerank.market.models import evaluate_models
from hodgerank.market.names import CORRECTION, ODDS, UNIFORM, beside_odds, model_features
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.races import Races, dated
from hodgerank.market.returns import simulate_bets
from hodgerank.market.strategies import KELLY
from hodgerank.contests.usable import usable_runs
from hodgerank.study.prediction.finished_study import finished_study
from hodgerank.ratings.form.model import training_target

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
    holdout: pd.DataFrame
    probabilities: pd.DataFrame  # a row a holdout run, a column a model
    models: pd.DataFrame  # as models.csv, by model


def run_study(path: Path, outdir: Path | None) -> Config:
    changes = ABLATIONS | ({"outdir": str(outdir / path.stem)} if outdir else {})
    options = ["--cores", "2", "--config", *(f"{key}={value}" for key, value in changes.items())]
    subprocess.run(
        [sys.executable, "-m", "hodgerank", "study", path, *options], check=True, stdout=sys.stderr
    )
    return load_config(read_settings(path) | changes)


def shuffled_in_races(runs: pd.DataFrame) -> pd.DataFrame:
    """Files list a race in finishing order, of which no peer may learn. Adds `place`, last for a non-finisher."""
    order = np.lexsort(
        (np.random.default_rng(0).random(len(runs)), pd.factorize(runs["race_id"])[0])
    )
    runs = runs.iloc[order].reset_index(drop=True)
    return runs.assign(
        place=pd.to_numeric(runs["position"].astype(str), errors="coerce").fillna(len(runs))
    )


def peer_strengths(
    runs: pd.DataFrame, train: pd.DataFrame, holdout: pd.DataFrame, config: Config
) -> pd.DataFrame:
    """Give the peers the columns that `form` has. Like it, LightGBM is fitted once alone and once beside the odds."""
    features = form_features(runs, config.factors, config.after_race)
    soft, near_misses = (
        training_target(train, Races.of(train), share) for share in (config.market_share, 0)
    )
    boosted, won = partial(boosted_strength, features, train, holdout), train["won"].to_numpy()
    peers = {
        "openskill": partial(openskill_strength, runs, train, holdout),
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


def forecasts_of(config: Config) -> Forecasts:
    """The peers pass through the study's own second stage, as `form` does."""
    study = finished_study(config)
    config, runs = study.config, shuffled_in_races(study.runs)
    train, holdout = (
        dated(runs[usable_runs(runs)], dates) for dates in (config.train, config.holdout)
    )
    strengths = peer_strengths(runs, train, holdout, config)
    peers = evaluate_models(
        train.join(strengths),
        holdout.join(strengths),
        model_features(PEERS),
        config.group(BootstrapParameters),
        forecasts=PEERS,
    )

    runner = ["race_id", "horse"]
    own = pd.read_csv(
        config.outdir / "predictions.csv", dtype=dict.fromkeys(runner, str), keep_default_na=False
    )
    own = own.pivot(index=runner, columns="model", values="probability")
    matched = own.loc[pd.MultiIndex.from_frame(holdout[runner].astype(str))].reset_index(drop=True)
    if len(own) != len(matched) or not np.allclose(matched[ODDS], peers.probabilities[ODDS]):
        raise SystemExit("the peers were not fitted and scored on the study's races")
    models = (
        pd.concat([study.tables["models"], peers.models])
        .drop_duplicates("model")
        .set_index("model")
    )
    return Forecasts(config, holdout, matched.join(peers.probabilities.drop(columns=ODDS)), models)


def gains(forecasts: Forecasts, pairs: Sequence[tuple[str, str]], digits: int) -> list[str]:
    """Each model's holdout R² less its baseline's, with the paired interval."""
    logliks = race_logliks(forecasts.holdout, forecasts.probabilities)
    table = compare_models(pairs, logliks, forecasts.config.group(BootstrapParameters))
    return intervals(table, "delta_r2", f".{digits}f")


def intervals(table: pd.DataFrame, name: str, style: str) -> list[str]:
    rows = table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
    bounds = [
        "" if np.isnan(low) else f" ({low:{style}} to {high:{style}})" for _, low, high in rows
    ]
    return [
        "" if np.isnan(mid) else f"{mid:{style}}{around}"
        for mid, around in zip(rows[:, 0], bounds, strict=True)
    ]


def print_table(columns: Mapping[str, Sequence[object]]) -> None:
    print("\n| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for row in zip(*columns.values(), strict=True):
        print("| " + " | ".join(map(str, row)) + " |")


def print_models(forecasts: Forecasts) -> None:
    alone, beside = [ODDS, *RATINGS], list(map(beside_odds, RATINGS))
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
    terms = forecasts.config.group(StakingParameters), forecasts.config.group(BootstrapParameters)
    betting = simulate_bets(forecasts.holdout, forecasts.probabilities[BETTORS], *terms).betting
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
        forecasts = forecasts_of(run_study(path, arguments.outdir))
        counts = forecasts.models.loc[
            ODDS, ["train_races", "validation_races", "holdout_races"]
        ].astype(int)
        print(
            "\n{}: {:,} training races, {:,} walked forward, {:,} in the holdout".format(
                path.stem, *counts
            )
        )
        print_models(forecasts)
        print_rivals(forecasts)
        print_bets(forecasts)


if __name__ == "__main__":
    main()
