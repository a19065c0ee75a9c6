"""Tabulate each model's gain and return in parts of the holdout: by year, band of odds and the user's columns."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from hodgerank.market.betting import Ledger, Market, ledger_name
from hodgerank.market.gains import LEAST_CHANCE, gain_table
from hodgerank.market.names import baseline_of
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.races import Races
from hodgerank.market.returns import FEWEST_WINS, returns
from hodgerank.market.strategies import KELLY, STRATEGIES

YEAR, BAND = "year", "odds"
ODDS_BANDS = {
    "under 2": 1,
    "2 to 4": 2,
    "4 to 8": 4,
    "8 to 16": 8,
    "16 to 32": 16,
    "32 and over": 32,
}  # lower bounds


def segment_table(
    runs: pd.DataFrame,
    probabilities: pd.DataFrame,
    ledgers: Mapping[str, Ledger],
    columns: Mapping[str, pd.Categorical],
    staking: StakingParameters,
    bootstrap: BootstrapParameters,
) -> pd.DataFrame:
    """Return the table of `segments.csv`.

    Args:
        runs: The holdout's runs, as for `simulate_bets`.
        probabilities: The same rows, with a column of chances per model.
        ledgers: The bets that `simulate_bets` placed, if any.
        columns: Each run's level in each of the user's segments.
        staking: The staking settings.
        bootstrap: The settings of the intervals.
    """
    models, all_races, won = list(probabilities), Races.of(runs), runs["won"].to_numpy()
    chance, baseline = (
        probabilities.to_numpy().clip(LEAST_CHANCE),
        models.index(baseline_of(models)),
    )
    base = chance[:, [baseline]]
    # The last term sums to zero over a race. Without it, a model would gain in a band just by favouring the band.
    gains = won[:, None] * np.log(chance / base) - (chance - base)
    bettors = [name for name, strategy in STRATEGIES.items() if strategy.uses_model and ledgers]
    tables = []
    for segment, level, chosen in levels(runs, columns):
        touched = all_races.sum(chosen) > 0
        # A band of odds keeps every race, so that the bands' gains add up to the whole.
        rows = slice(None) if segment == BAND else np.flatnonzero(all_races.spread(touched))
        market, inside = Market(runs.iloc[rows], staking), chosen[rows]
        by_race = market.races.sum(gains[rows] * inside[:, None]).T
        table = gain_table(market.days, by_race, np.log(market.races.size), bootstrap)
        if won[chosen].sum() < FEWEST_WINS:
            table.iloc[:, 1:] = np.nan
        table.loc[baseline, ["holdout_p", "detectable_gain"]] = np.nan
        if placed := [ledgers[ledger_name(name, model)] for name in bettors for model in models]:
            parts = [
                (each.stakes[rows] * inside, each.uncompounded[rows] * inside) for each in placed
            ]
            figures = returns(market, parts, bootstrap).set_axis(
                pd.MultiIndex.from_product([bettors, table.index])
            )
            for name in bettors:
                table = table.join(
                    figures.loc[name].add_prefix("" if name == KELLY else f"{name}_")
                )
        names = {
            "model": models,
            "segment": segment,
            "level": level,
            "races": touched.sum(),
            "runners": chosen.sum(),
        }
        tables.append(pd.DataFrame(names).join(table))
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def levels(
    runs: pd.DataFrame, columns: Mapping[str, pd.Categorical]
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Yield the name, the level and a mask of the runs, for each segment that has any."""
    bands = pd.cut(
        runs["odds"].to_numpy(),
        [*ODDS_BANDS.values(), np.inf],
        right=False,
        labels=list(ODDS_BANDS),
    )
    for segment, values in {
        YEAR: pd.Categorical(runs["date"].dt.year),
        BAND: bands,
        **columns,
    }.items():
        for code in np.unique(values.codes[values.codes >= 0]):
            yield segment, str(values.categories[code]), values.codes == code
