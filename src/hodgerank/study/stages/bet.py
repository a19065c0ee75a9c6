"""The bet stage: simulate bets on the fitted models' holdout forecasts."""

from pathlib import Path

import pandas as pd

from hodgerank.config import Config
from hodgerank.contests.history import read_runs, read_sport
from hodgerank.contests.outcomes import outcome_table
from hodgerank.contests.tables import write_table
from hodgerank.io.stored_tables import load_tables, store_tables
from hodgerank.market.models import stacked
from hodgerank.market.names import CLOSING, DRAW, ODDS, PAID
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.returns import no_bets, simulate_bets
from hodgerank.market.segments import segment_table
from hodgerank.study.selection import race_levels

RUNNER = ["race_id", "horse"]
SHOWN = ["date", "odds", "position", "won", PAID, CLOSING]


def place_bets(history: Path, fit: Path, folder: Path, config: Config) -> None:
    """Write `bets.h5` and the tables of predictions, betting, the bank and segments into `folder`.

    Args:
        history: The stored results, which have the prices and the segments that the fit never sees.
        fit: The `fit.h5` of the stage before.
        folder: Where to write.
        config: The study's settings.
    """
    fitted, tables = load_tables(fit, "fit", "holdout", "probabilities")
    staking, bootstrap = config.group(StakingParameters), config.group(BootstrapParameters)
    runs, sport, probabilities = read_runs(history), read_sport(history), tables["probabilities"]
    runs = runs[runs["race_id"].isin(tables["holdout"]["race_id"].unique())].reset_index(drop=True)
    runs = outcome_table(runs, sport).assign(odds=tables["holdout"]["odds"])
    runs["position"] = runs["position"].mask(runs["horse"] == DRAW)
    columns = {name: race_levels(runs, name, "segments") for name in config.segments}
    runs = runs.filter([*RUNNER, *SHOWN])
    bets = (
        simulate_bets(runs, probabilities, staking, bootstrap)
        if ODDS in probabilities
        else no_bets(probabilities)
    )
    segments = segment_table(runs, probabilities, bets.ledgers, columns, staking, bootstrap)

    results = {"betting": bets.betting, "bank": bets.bank, "segments": segments}
    store_tables(
        folder / "bets.h5", "bets", fitted | staking.model_dump() | bootstrap.model_dump(), results
    )
    for name, table in (
        results | {"predictions": predictions(runs, probabilities, bets.stakes)}
    ).items():
        write_table(table, folder / f"{name}.csv", fitted["simulated"], sport)


def predictions(
    runs: pd.DataFrame, probabilities: pd.DataFrame, stakes: pd.DataFrame
) -> pd.DataFrame:
    probabilities, stakes = (
        probabilities.round(12),
        stakes.round(12),
    )  # the last digits are noise, and slow to write
    runners, known = runs[RUNNER], runs.filter(SHOWN)
    return stacked(
        {
            name: runners.assign(probability=probabilities[name], stake=stakes[name], **known)
            for name in stakes
        }
    )
