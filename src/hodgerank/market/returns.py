"""Bet with every model and strategy, and tabulate the returns and the closing-line value."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.groups import ROUNDING
from hodgerank.contests.markets.interface import (
    CLOSING,
    CLOSING_LINE,
    PAID,
    Market,
    returned_shares,
)
from hodgerank.contests.usable import ENOUGH_DAYS
from hodgerank.market.betting import Backing, Bookmaker, Ledger, drawdown, ledger_name
from hodgerank.market.bootstrap import estimate_ratios
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.strategies import KELLY, STRATEGIES

FEWEST_WINS = 10  # for an interval of the return; tests/market/test_betting.py checks its coverage


class Bets(NamedTuple):
    """The bets of every model under every strategy."""

    betting: pd.DataFrame  # a row for each model and strategy
    bank: pd.DataFrame  # a row for each contest, and a column for each ledger
    stakes: pd.DataFrame  # Kelly's: a row for each outcome, and a column for each model
    ledgers: dict[str, Ledger]  # by `ledger_name`


def no_bets(probabilities: pd.DataFrame) -> Bets:
    """Return the empty tables of a study without odds."""
    betting = pd.DataFrame(columns=["model", "strategy"], dtype=str)
    bank = pd.DataFrame(columns=["date", "contest_id"], dtype=str)
    return Bets(betting, bank, probabilities * np.nan, {})


def simulate_bets(
    outcomes: pd.DataFrame,
    probabilities: pd.DataFrame,
    market: Market,
    staking: StakingParameters,
    bootstrap: BootstrapParameters,
    earlier: pd.DataFrame | None = None,
    elsewhere: Sequence[tuple[Bookmaker, pd.DataFrame]] = (),
) -> Bets:
    """Bet with every model under every strategy.

    Args:
        outcomes: Usable books in time order, with their contests' `date`, `contest_id` and `slate`.
        probabilities: The same rows, with a column of chances for each model.
        market: The market of the outcomes.
        staking: The staking settings.
        bootstrap: The settings of the returns' intervals.
        earlier: As in `Bookmaker`.
        elsewhere: Each other market's books, and its models' chances. A model's stakes share
            their limits with those that it places there.

    Raises:
        InputError: If a bank grows beyond `LARGEST_BANK`.
    """
    bookmaker = Bookmaker(outcomes, market, staking, earlier)
    models = list(probabilities.columns)
    ledgers = {}
    for strategy, rule in STRATEGIES.items():
        for model in models:
            name = ledger_name(strategy, model)
            if name not in ledgers:
                others = _backings(elsewhere, model) if rule.uses_model else []
                ledgers[name] = bookmaker.bet(rule, probabilities[model].to_numpy(), others)

    first_rows = bookmaker.contests.start
    contests = outcomes[["date", "contest_id"]].iloc[first_rows].reset_index(drop=True)
    figures = _ledger_figures(bookmaker, list(ledgers.values()), contests, bootstrap)
    figures.index = list(ledgers)
    bettors = pd.MultiIndex.from_product([models, STRATEGIES], names=["model", "strategy"])
    names = [ledger_name(strategy, model) for model, strategy in bettors]
    betting = figures.loc[names].set_axis(bettors).reset_index()

    banks = pd.DataFrame({name: ledger.bank for name, ledger in ledgers.items()})
    stakes = pd.DataFrame({model: ledgers[ledger_name(KELLY, model)].stakes for model in models})
    return Bets(betting, contests.join(banks), stakes, ledgers)


def _backings(markets: Sequence[tuple[Bookmaker, pd.DataFrame]], model: str) -> list[Backing]:
    with_model = [(bookmaker, chances) for bookmaker, chances in markets if model in chances]
    return [Backing(bookmaker, chances[model].to_numpy()) for bookmaker, chances in with_model]


def _ledger_figures(
    bookmaker: Bookmaker,
    ledgers: Sequence[Ledger],
    contests: pd.DataFrame,
    bootstrap: BootstrapParameters,
) -> pd.DataFrame:
    """Return the figures of `betting.csv`, with a row for each ledger."""
    bets = [(ledger.stakes, ledger.uncompounded) for ledger in ledgers]
    figures = returns(bookmaker, bets, bootstrap).drop(columns="bets")
    summaries = [summarise(bookmaker, ledger) for ledger in ledgers]
    figures = figures.join(pd.DataFrame(summaries))

    ruins = contests.astype({"contest_id": str}).reindex([ledger.ruin for ledger in ledgers])
    figures = figures.join(ruins.add_prefix("ruin_").reset_index(drop=True))

    stakes = np.array([ledger.uncompounded for ledger in ledgers])
    if PAID in bookmaker.outcomes:
        has_paid_odds = bookmaker.outcomes[PAID].notna().to_numpy()
        figures["paid_odds_bets"] = np.count_nonzero(stakes[:, has_paid_odds], axis=1)
    if CLOSING in bookmaker.outcomes:
        figures = figures.assign(**closing_line_values(bookmaker, stakes, bootstrap))
    if CLOSING_LINE in bookmaker.outcomes:
        ahead = bookmaker.market.ahead_of_close(bookmaker.outcomes)
        figures["better_line_bets"] = np.count_nonzero(stakes[:, ahead > 0], axis=1)
        figures["worse_line_bets"] = np.count_nonzero(stakes[:, ahead < 0], axis=1)
    return figures


def returns(
    bookmaker: Bookmaker,
    bets: Sequence[tuple[np.ndarray, np.ndarray]],
    bootstrap: BootstrapParameters,
) -> pd.DataFrame:
    """Return a row of `bets`, `staked`, `profit`, `return` and its interval for each of the bets.

    Each is a `Ledger`'s stakes, as placed and uncompounded. Compounded stakes depend on earlier
    results, so resampling them gives an interval that is too narrow and too low. The uncompounded
    stakes are resampled instead, and the interval is stretched to reach the return as placed.
    """
    rows = []
    profits = []
    staked = []
    for placed, uncompounded in bets:
        rows.append((np.count_nonzero(placed), placed.sum(), bookmaker.profits(placed).sum()))
        profits.append(bookmaker.profits(uncompounded))
        if supports_interval(bookmaker, uncompounded):
            staked.append(bookmaker.books.sum(uncompounded))
        else:
            staked.append(np.zeros(len(bookmaker.books)))
    ratios = estimate_ratios(bookmaker.days, np.array(profits), np.array(staked), bootstrap)

    table = pd.DataFrame(rows, columns=["bets", "staked", "profit"])
    table["return"] = table["profit"] / table["staked"]
    table["return_low"] = np.minimum(ratios.low, table["return"])
    table["return_high"] = np.maximum(ratios.high, table["return"])
    return table


def supports_interval(bookmaker: Bookmaker, stakes: np.ndarray) -> bool:
    """Say whether the bets suffice for a bootstrap, which cannot draw a result that they lack."""
    return (
        bets_won(bookmaker, stakes) >= FEWEST_WINS
        and on_enough_days(bookmaker, stakes)
        and effective_wins(bookmaker, stakes) >= FEWEST_WINS
    )


def bets_won(bookmaker: Bookmaker, stakes: np.ndarray) -> int:
    """Count the bets on outcomes that have a share of the win."""
    won = bookmaker.outcomes["won"].to_numpy() > 0
    return int(np.count_nonzero(stakes[won]))


def effective_wins(bookmaker: Bookmaker, stakes: np.ndarray) -> float:
    """Return how many equal wins the bets are worth to a bootstrap, judged by the odds alone.

    This is (Σ E[profit²])² / Σ E[profit⁴] over books. For equal stakes on long shots it is the
    expected number of wins, and for odds-on favourites that of losses. It is small where a few
    large stakes or prices dominate.
    """
    books = bookmaker.books
    stakes = stakes / stakes.max() * (1 - returned_shares(bookmaker.outcomes))
    profit_if_it_wins = stakes * bookmaker.paid - books.spread(books.sum(stakes))
    squares = profit_if_it_wins**2
    chance = 1 / (bookmaker.odds * books.spread(bookmaker.total))
    return float((chance @ squares) ** 2 / max(chance @ squares**2, ROUNDING))


def on_enough_days(bookmaker: Bookmaker, stakes: np.ndarray) -> bool:
    days_bet = bookmaker.days[bookmaker.books.sum(stakes) > 0]
    return len(np.unique(days_bet)) >= ENOUGH_DAYS


def closing_line_values(
    bookmaker: Bookmaker, stakes: np.ndarray, bootstrap: BootstrapParameters
) -> dict[str, np.ndarray]:
    """Return by how much the prices paid beat the closing ones, weighted by the stakes.

    `stakes` has shape (ledgers, outcomes). `fair_clv` first takes the margin out of the closing
    book, so it needs every outcome's closing price. One for another line counts as none.
    """
    books = bookmaker.books
    is_same_bet = bookmaker.market.ahead_of_close(bookmaker.outcomes) == 0
    closing = np.where(is_same_bet, bookmaker.outcomes[CLOSING], np.nan)
    total = books.sum(1 / bookmaker.market.offered_odds(closing, books))
    prices = {"clv": closing, "fair_clv": closing * books.spread(total)}

    columns = {}
    for name, price in prices.items():
        weights = stakes * ~np.isnan(price)
        value = np.nan_to_num(bookmaker.paid / price - 1)
        gained = books.sum((weights * value).T).T
        staked = books.sum(weights.T).T
        ratios = estimate_ratios(bookmaker.days, gained, staked, bootstrap)
        has_interval = [on_enough_days(bookmaker, each) for each in weights]
        columns[f"{name}_bets"] = np.count_nonzero(weights, axis=1)
        columns[name] = ratios.estimate
        columns[f"{name}_low"] = np.where(has_interval, ratios.low, np.nan)
        columns[f"{name}_high"] = np.where(has_interval, ratios.high, np.nan)
    return columns


def summarise(bookmaker: Bookmaker, ledger: Ledger) -> dict[str, Any]:
    """Return a ledger's drawdown and counts, for `betting.csv`."""
    bank = np.append(bookmaker.terms.bank, ledger.bank)
    bets = np.count_nonzero(ledger.stakes)
    won = bets_won(bookmaker, ledger.stakes)
    stood = np.count_nonzero(ledger.stakes[returned_shares(bookmaker.outcomes) < 1])
    return {
        "drawdown": (np.maximum.accumulate(bank) - bank).max(),
        "drawdown_share": drawdown(bank).max(),
        "contests_bet": np.count_nonzero(bookmaker.contests.sum(ledger.stakes)),
        "bets": bets,
        "bets_won": won,
        "share_won": won / stood if stood else np.nan,
        "final_bank": bank[-1],
    }
