"""Bet with every model and strategy, and tabulate the returns, their intervals and the closing-line value."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hodgerank.market.betting import Ledger, Market, drawdown, ledger_name
from hodgerank.market.bootstrap import estimate_ratios
from hodgerank.market.names import CLOSING, PAID
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.races import ROUNDING, impossible_books
from hodgerank.market.strategies import KELLY, STRATEGIES
from hodgerank.contests.usable import ENOUGH_DAYS

FEWEST_WINS = 10  # for an interval of the return; tests/market/test_betting.py checks its coverage


class Bets(NamedTuple):
    betting: pd.DataFrame  # one row per model and strategy
    bank: pd.DataFrame  # one row per race, one column per ledger
    stakes: pd.DataFrame  # Kelly stakes: one row per run, one column per model
    ledgers: dict[str, Ledger]  # by `ledger_name`


def no_bets(probabilities: pd.DataFrame) -> Bets:
    """Return the empty tables of a study without odds."""
    betting, bank = (
        pd.DataFrame(columns=["model", "strategy"]),
        pd.DataFrame(columns=["date", "race_id"]),
    )
    return Bets(betting.astype(str), bank.astype(str), probabilities * np.nan, {})


def simulate_bets(
    runs: pd.DataFrame,
    probabilities: pd.DataFrame,
    staking: StakingParameters,
    bootstrap: BootstrapParameters,
) -> Bets:
    """Bet with every model under every strategy.

    Args:
        runs: Usable races in the order run, with `date`, `race_id`, `won` and `odds`, and perhaps
            `paid_odds` and `closing_odds`.
        probabilities: The same rows, with a column of chances per model.
        staking: The staking settings.
        bootstrap: The settings of the returns' intervals.

    Returns:
        The tables of `betting.csv` and `bank.csv`, the Kelly stakes, and every ledger.

    Raises:
        InputError: If a bank grows beyond `LARGEST_BANK`.
    """
    market, models = Market(runs, staking), list(probabilities.columns)
    bettors = {
        ledger_name(name, model): (STRATEGIES[name], model)
        for name in STRATEGIES
        for model in models
    }
    ledgers = {
        name: market.bet(rule, probabilities[model].to_numpy())
        for name, (rule, model) in bettors.items()
    }

    races = runs[["date", "race_id"]].iloc[market.races.start].reset_index(drop=True)
    figures = returns(
        market, [(each.stakes, each.uncompounded) for each in ledgers.values()], bootstrap
    )
    figures = figures.drop(columns="bets").join(
        pd.DataFrame([summarise(market, each) for each in ledgers.values()])
    )
    figures.index = list(ledgers)
    ruins = races.astype({"race_id": str}).reindex([ledger.ruin for ledger in ledgers.values()])
    figures[["ruin_date", "ruin_race_id"]] = ruins.set_axis(figures.index)
    stakes = np.array([ledger.uncompounded for ledger in ledgers.values()])
    if PAID in runs:
        figures["paid_odds_bets"] = np.count_nonzero(stakes[:, runs[PAID].notna()], axis=1)
    if CLOSING in runs:
        figures = figures.assign(**closing_line_values(market, stakes, bootstrap))

    rows = pd.DataFrame(
        [(model, name) for model in models for name in STRATEGIES], columns=["model", "strategy"]
    )
    return Bets(
        rows.join(
            figures.loc[list(map(ledger_name, rows["strategy"], rows["model"]))].reset_index(
                drop=True
            )
        ),
        races.assign(**{name: ledger.bank for name, ledger in ledgers.items()}),
        pd.DataFrame({model: ledgers[ledger_name(KELLY, model)].stakes for model in models}),
        ledgers,
    )


def returns(
    market: Market, bets: Sequence[tuple[np.ndarray, np.ndarray]], bootstrap: BootstrapParameters
) -> pd.DataFrame:
    """Return a row of `bets`, `staked`, `profit`, `return` and its interval for each pair of a `Ledger`'s stakes.

    Compounded stakes depend on earlier results, so resampling them gives an interval that is too narrow and too low.
    The uncompounded stakes are resampled instead, and the interval is stretched to reach the return as placed.
    """
    rows = [
        (np.count_nonzero(stakes), stakes.sum(), market.profits(stakes).sum()) for stakes, _ in bets
    ]
    table = pd.DataFrame(rows, columns=["bets", "staked", "profit"])
    table["return"] = table["profit"] / table["staked"]
    staked = np.array(
        [market.races.sum(base) * supports_interval(market, base) for _, base in bets]
    )
    ratios = estimate_ratios(
        market.days, np.array([market.profits(base) for _, base in bets]), staked, bootstrap
    )
    return table.assign(
        return_low=np.minimum(ratios.low, table["return"]),
        return_high=np.maximum(ratios.high, table["return"]),
    )


def supports_interval(market: Market, stakes: np.ndarray) -> bool:
    """Return whether there are enough bets for a bootstrap, which cannot draw a result that the sample lacks."""
    wins = int(np.count_nonzero(stakes[market.runs["won"].to_numpy() > 0]))
    return (
        wins >= FEWEST_WINS
        and on_enough_days(market, stakes)
        and effective_wins(market, stakes) >= FEWEST_WINS
    )


def effective_wins(market: Market, stakes: np.ndarray) -> float:
    """Return how many equal wins the bets are worth to a bootstrap, judged by the odds and not by the results.

    This is (Σ E[profit²])² / Σ E[profit⁴] over races. For equal stakes on long shots it is the expected number of
    wins, and for odds-on favourites that of losses. It is small where a few large stakes or prices dominate.
    """
    stakes = stakes / stakes.max()
    profit = stakes * market.paid - market.races.spread(
        market.races.sum(stakes)
    )  # if that runner wins
    chance = 1 / (market.odds * market.races.spread(market.book))
    return float((chance @ profit**2) ** 2 / max(chance @ (profit**2) ** 2, ROUNDING))


def on_enough_days(market: Market, stakes: np.ndarray) -> bool:
    return len(np.unique(market.days[market.races.sum(stakes) > 0])) >= ENOUGH_DAYS


def closing_line_values(
    market: Market, stakes: np.ndarray, bootstrap: BootstrapParameters
) -> dict[str, np.ndarray]:
    """Return by how much the prices paid beat the closing ones, weighted by `stakes` of shape (ledgers, runners).

    `fair_clv` first takes the margin out of the closing book, so it needs every runner's closing price.
    """
    races, closing = market.races, market.runs[CLOSING].to_numpy(float)
    book = np.where(impossible_books(closing, races), np.nan, races.sum(1 / closing))
    columns = {}
    for name, price in {"clv": closing, "fair_clv": closing * races.spread(book)}.items():
        weights, value = stakes * ~np.isnan(price), np.nan_to_num(market.paid / price - 1)
        ratios = estimate_ratios(
            market.days, races.sum((weights * value).T).T, races.sum(weights.T).T, bootstrap
        )
        shown = np.where([on_enough_days(market, each) for each in weights], 1, np.nan)
        columns[f"{name}_bets"] = np.count_nonzero(weights, axis=1)
        columns |= {
            name: ratios.estimate,
            f"{name}_low": shown * ratios.low,
            f"{name}_high": shown * ratios.high,
        }
    return columns


def summarise(market: Market, ledger: Ledger) -> dict[str, Any]:
    """Return a ledger's drawdown and counts, for `betting.csv`."""
    stakes, bank = ledger.stakes, np.r_[market.terms.bank, ledger.bank]
    bets, bets_won = np.count_nonzero(stakes), np.count_nonzero(market.runs["won"][stakes > 0])
    return {
        "drawdown": (np.maximum.accumulate(bank) - bank).max(),
        "drawdown_share": drawdown(bank).max(),
        "races_bet": np.count_nonzero(market.races.sum(stakes)),
        "bets": bets,
        "bets_won": bets_won,
        "share_won": bets_won / bets if bets else np.nan,
        "final_bank": bank[-1],
    }
