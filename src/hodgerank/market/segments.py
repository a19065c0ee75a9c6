"""Tabulate each model's gain and return in parts of the holdout: by year, by odds, and so on."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.markets.interface import Market, standing_shares
from hodgerank.market.betting import Bookmaker, Ledger, ledger_name
from hodgerank.market.gains import LEAST_CHANCE, gain_table
from hodgerank.market.names import baseline_of
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.returns import FEWEST_WINS, returns
from hodgerank.market.strategies import KELLY, STRATEGIES

YEAR = "year"
BAND = "odds"
# The lowest odds of each band.
ODDS_BANDS = {
    "under 2": 1,
    "2 to 4": 2,
    "4 to 8": 4,
    "8 to 16": 8,
    "16 to 32": 16,
    "32 and over": 32,
}


def segment_table(
    outcomes: pd.DataFrame,
    probabilities: pd.DataFrame,
    ledgers: Mapping[str, Ledger],
    columns: Mapping[str, pd.Categorical],
    market: Market,
    staking: StakingParameters,
    bootstrap: BootstrapParameters,
) -> pd.DataFrame:
    """Return the table of `segments.csv`.

    Args:
        outcomes: The holdout's outcomes, as for `simulate_bets`.
        probabilities: The same rows, with a column of chances for each model.
        ledgers: The bets that `simulate_bets` placed, if any.
        columns: Each outcome's level in each of the user's segments.
        market: The market of the outcomes.
        staking: The staking settings.
        bootstrap: The settings of the intervals.
    """
    models = list(probabilities)
    baseline = models.index(baseline_of(models))
    contests = Groups.of(outcomes["contest"])
    won = outcomes["won"].to_numpy()
    standing = standing_shares(outcomes)
    is_scored = standing > 0
    gains = _outcome_gains(won, probabilities.to_numpy(), baseline) * standing[:, None]

    tables = []
    for segment, level, chosen in levels(outcomes, columns):
        if not is_scored[chosen].any():
            continue
        # A band of odds keeps every book, so that the bands' gains add up to the whole.
        rows = slice(None) if segment == BAND else np.flatnonzero(chosen)
        inside = chosen[rows]
        bookmaker = Bookmaker(outcomes.iloc[rows], market, staking)
        books = bookmaker.books

        by_book = books.sum(gains[rows] * inside[:, None]).T
        at_stake = np.log(books.size) * standing[rows][books.start]
        table = gain_table(bookmaker.days, by_book, at_stake, bootstrap)
        if won[chosen].sum() < FEWEST_WINS:
            table[table.columns.drop("delta_r2")] = np.nan
        table.loc[baseline, ["holdout_p", "detectable_gain"]] = np.nan
        if ledgers:
            table = table.join(_returns(bookmaker, ledgers, models, rows, inside, bootstrap))

        names = {
            "model": models,
            "segment": segment,
            "level": level,
            "contests": contests.any(chosen & is_scored).sum(),
            "entrants": (chosen & is_scored).sum(),
        }
        tables.append(pd.DataFrame(names).join(table))
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def _outcome_gains(won: np.ndarray, chances: np.ndarray, baseline: int) -> np.ndarray:
    """Divide each model's gain in log-likelihood among the outcomes, shape (outcomes, models)."""
    chances = chances.clip(LEAST_CHANCE)
    base = chances[:, [baseline]]
    # The last term sums to zero over a book. Without it, a model would gain in a band of odds just
    # by favouring that band.
    return won[:, None] * np.log(chances / base) - (chances - base)


def _returns(
    bookmaker: Bookmaker,
    ledgers: Mapping[str, Ledger],
    models: Sequence[str],
    rows: slice | np.ndarray,
    inside: np.ndarray,
    bootstrap: BootstrapParameters,
) -> pd.DataFrame:
    """Return a row for each model, with its returns on those of the `rows` that are `inside`."""
    strategies = [name for name, strategy in STRATEGIES.items() if strategy.uses_model]
    bettors = pd.MultiIndex.from_product([strategies, models])
    bets = []
    for strategy, model in bettors:
        ledger = ledgers[ledger_name(strategy, model)]
        bets.append((ledger.stakes[rows] * inside, ledger.uncompounded[rows] * inside))
    figures = returns(bookmaker, bets, bootstrap).set_axis(bettors)

    parts = []
    for strategy in strategies:
        prefix = "" if strategy == KELLY else f"{strategy}_"
        parts.append(figures.loc[strategy].add_prefix(prefix))
    return pd.concat(parts, axis=1).reset_index(drop=True)


def levels(
    outcomes: pd.DataFrame, columns: Mapping[str, pd.Categorical]
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Yield the name, the level and a mask of the outcomes, for each segment that has any."""
    edges = [*ODDS_BANDS.values(), np.inf]
    bands = pd.cut(outcomes["odds"].to_numpy(), edges, right=False, labels=list(ODDS_BANDS))
    years = pd.Categorical(outcomes["date"].dt.year)
    segments = {YEAR: years, BAND: bands, **columns}
    for segment, values in segments.items():
        for code in np.unique(values.codes[values.codes >= 0]):
            yield segment, str(values.categories[code]), values.codes == code
