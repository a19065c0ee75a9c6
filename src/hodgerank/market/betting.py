"""Bet through the holdout's races, in the order run, by each model and strategy."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.market.bootstrap import ratio_intervals
from hodgerank.market.kelly import ROUNDING, kelly_shares
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.races import Races

KELLY = "kelly"
LARGEST_BANK = 1e250  # leaves room to sum stakes without overflow


class Bets(NamedTuple):
    betting: pd.DataFrame  # a row a model and strategy
    bank: pd.DataFrame  # a row a race, a column a way of betting
    stakes: pd.DataFrame  # Kelly's: a row a run, a column a model


class Market:
    """The prices and results of some races, and the terms on which bets are settled."""

    def __init__(self, runs: pd.DataFrame, terms: StakingParameters) -> None:
        self.races, self.terms = Races.of(runs), terms
        self.odds, self.won = runs["odds"].to_numpy(), runs["won"].to_numpy()
        # A thin book has usually lost a late withdrawal, so its listed odds are not what was paid.
        self.open = self.races.spread(self.races.sum(1 / self.odds) >= terms.min_book - ROUNDING)

    def profits(self, stakes: np.ndarray) -> np.ndarray:
        """The profit on each race. A dead heat divides the stake, and commission is due on a race's net winnings."""
        net = self.races.sum(stakes * (self.won * self.odds - 1))
        return net - self.terms.commission * np.maximum(net, 0)

    def kelly_shares(self, probability: np.ndarray) -> np.ndarray:
        """The share of the bank that is staked on each runner."""
        return self.open * self.terms.kelly_fraction * kelly_shares(probability, self.odds, self.races)

    def kelly_bets(self, probability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The stake on each runner, and the bank after each race."""
        shares = self.kelly_shares(probability)
        with np.errstate(over="ignore", invalid="ignore"):
            bank = np.cumprod(np.r_[self.terms.bank, np.maximum(1 + self.profits(shares), 0)])
        if not bank.max() < LARGEST_BANK:
            raise InputError(f"Kelly's bank passes {LARGEST_BANK:g}, which no market allows: check the odds")
        return shares * self.races.spread(bank[:-1]), bank[1:]

    def fixed_bets(self, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same for stakes that ignore the bank, which may therefore fall below zero."""
        stakes = self.open * units
        return stakes, self.terms.bank + np.cumsum(self.profits(stakes))


def simulate_bets(
    runs: pd.DataFrame, probabilities: pd.DataFrame, staking: StakingParameters, bootstrap: BootstrapParameters
) -> Bets:
    """`runs` has `date`, `race_id`, `won` and `odds`, and `probabilities` the same rows and a column a model."""
    market = Market(runs, staking)
    models = list(probabilities.columns)
    fixed = {"level": market.fixed_bets(np.ones(len(runs))), "proportional": market.fixed_bets(1 / market.odds)}
    kelly = {model: market.kelly_bets(probabilities[model].to_numpy()) for model in models}
    ledgers = {f"{KELLY}_{model}": bets for model, bets in kelly.items()} | fixed

    races = runs[["date", "race_id"]].iloc[market.races.start].reset_index(drop=True)
    figures = pd.DataFrame([summary(market, *bets) for bets in ledgers.values()], list(ledgers))
    figures[["return_low", "return_high"]] = ratio_intervals(
        races["date"].to_numpy(),
        np.array([market.profits(stakes) for stakes, _ in ledgers.values()]),
        np.array([market.races.sum(stakes) for stakes, _ in ledgers.values()]),
        bootstrap,
    )
    rows = pd.DataFrame(
        [
            (model, strategy, strategy if strategy in fixed else f"{KELLY}_{model}")
            for model in models
            for strategy in (KELLY, *fixed)
        ],
        columns=["model", "strategy", "ledger"],
    )
    return Bets(
        rows.join(figures, on="ledger").drop(columns="ledger"),
        races.assign(**{name: bank for name, (_, bank) in ledgers.items()}),
        pd.DataFrame({model: stakes for model, (stakes, _) in kelly.items()}),
    )


def summary(market: Market, stakes: np.ndarray, bank: np.ndarray) -> dict[str, float]:
    staked, profit = stakes.sum(), market.profits(stakes).sum()
    bets, bets_won = np.count_nonzero(stakes), np.count_nonzero(market.won[stakes > 0])
    peak = np.maximum(np.maximum.accumulate(bank), market.terms.bank)
    return {
        "staked": staked,
        "profit": profit,
        "return": profit / staked if bets else np.nan,
        "return_low": np.nan,
        "return_high": np.nan,
        "drawdown": (peak - bank).max(),
        "drawdown_share": (1 - bank / peak).max(),
        "races_bet": np.count_nonzero(market.races.sum(stakes)),
        "bets": bets,
        "bets_won": bets_won,
        "share_won": bets_won / bets if bets else np.nan,
        "final_bank": bank[-1],
    }
