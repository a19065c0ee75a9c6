"""The bet stage: simulate bets on the fitted models' holdout forecasts."""

from pathlib import Path

import pandas as pd

from hodgerank.io.stored_tables import load_tables, store_tables
from hodgerank.market.betting import simulate_bets
from hodgerank.market.models import stacked
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.study.stages.outputs import write_table


def place_bets(fit: Path, folder: Path, *, staking: StakingParameters, bootstrap: BootstrapParameters) -> None:
    """Read the file `fit`, and write `bets.h5`, `predictions.csv`, `betting.csv` and `bank.csv` into `folder`."""
    fitted, tables = load_tables(fit, "fit", "holdout", "probabilities")
    runs, probabilities = tables["holdout"], tables["probabilities"]
    bets = simulate_bets(runs, probabilities, staking, bootstrap)

    results = {"betting": bets.betting, "bank": bets.bank}
    store_tables(folder / "bets.h5", "bets", fitted | staking.model_dump() | bootstrap.model_dump(), results)
    for name, table in (results | {"predictions": predictions(runs, probabilities, bets.stakes)}).items():
        write_table(table, folder / f"{name}.csv", fitted["simulated"])


def predictions(runs: pd.DataFrame, probabilities: pd.DataFrame, stakes: pd.DataFrame) -> pd.DataFrame:
    runners = runs[["race_id", "horse"]]
    probabilities, stakes = probabilities.round(12), stakes.round(12)  # the last digits are noise, and slow to write
    return stacked({model: runners.assign(probability=probabilities[model], stake=stakes[model]) for model in stakes})
