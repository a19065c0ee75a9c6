"""The stage that simulates bets on the fitted models' forecasts of the holdout."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.markets.interface import CLOSING, CLOSING_LINE, OFFERED, PAID, RETURNED
from hodgerank.contests.slates import with_slates
from hodgerank.io.stored_tables import Tables
from hodgerank.market.betting import Bookmaker
from hodgerank.market.models import stacked
from hodgerank.market.names import ODDS
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.returns import no_bets, simulate_bets
from hodgerank.market.segments import segment_table
from hodgerank.study.model_inputs import contests_of, earlier_outcomes, with_dates
from hodgerank.study.selection import contest_levels
from hodgerank.study.settings import BetSettings

DECIMALS = 12  # further digits are noise, and slow to write
OPTIONAL = (RETURNED, OFFERED, PAID, CLOSING)


def place_bets(
    history: History,
    fit: Tables,
    settings: BetSettings,
    market: str,
    fits: Mapping[str, Tables] | None = None,
) -> Tables:
    """Bet on the holdout with every model and strategy.

    Args:
        history: The results that were fitted. They have the prices and the segments.
        fit: The result of `fit_models`, of which the tables `holdout`, `probabilities`, `void`,
            `void_probabilities` and `may_stake` are read.
        settings: The settings of the bets.
        market: The market's name.
        fits: The fits of all the study's markets, whose stakes share limits with these.

    Returns:
        The tables `predictions`, `betting`, `bank` and `segments`, which docs/outputs.md describes.
        Without odds, `betting` and `bank` are empty. The parameters are those of the fit, and the
        settings of the stakes and of the bootstrap.
    """
    staking = StakingParameters.taken_from(dict(settings))
    bootstrap = BootstrapParameters.taken_from(dict(settings))
    outcomes, probabilities = _forecast_outcomes(history, fit)

    if ODDS in probabilities:
        others = {name: other for name, other in (fits or {}).items() if name != market}
        bets = simulate_bets(
            outcomes,
            _backed(probabilities, fit),
            MARKETS[market],
            staking,
            bootstrap,
            earlier=earlier_outcomes(history, market, outcomes),
            elsewhere=[_other_market(history, others[name], name, staking) for name in others],
        )
    else:
        bets = no_bets(probabilities)

    history = contests_of(history, outcomes)
    contest = history.contests.index.get_indexer(outcomes["contest"])
    levels = {}
    for name in settings.segments:
        levels[name] = contest_levels(history, name, "segments").take(contest)
    segments = segment_table(
        outcomes, probabilities, bets.ledgers, levels, MARKETS[market], staking, bootstrap
    )

    tables = {
        "predictions": _predictions(history, outcomes, probabilities, bets.stakes),
        "betting": bets.betting,
        "bank": bets.bank,
        "segments": segments,
    }
    used = staking.model_dump() | bootstrap.model_dump() | {"at_offered_odds": OFFERED in outcomes}
    return Tables(fit.parameters | used, tables)


def _forecast_outcomes(history: History, fit: Tables) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the holdout's outcomes in time order, void ones included, and the models' chances."""
    tables = fit.tables
    numbers = np.append(tables["holdout"]["outcome"], tables["void"]["outcome"])
    in_time = np.argsort(numbers)
    chances = pd.concat([tables["probabilities"], tables["void_probabilities"]])
    outcomes = with_slates(history, with_dates(history, history.outcomes.loc[numbers[in_time]]))
    if ODDS not in chances:
        outcomes = outcomes.assign(odds=np.nan)

    # Results of other dates or markets may have brought a column that says nothing of these.
    unused = [name for name in OPTIONAL if name in outcomes]
    unused = [name for name in unused if not (outcomes[name] > 0).any()]
    if CLOSING_LINE in outcomes and outcomes[CLOSING_LINE].isna().all():
        unused.append(CLOSING_LINE)
    return outcomes.drop(columns=unused), chances.take(in_time).reset_index(drop=True)


def _backed(probabilities: pd.DataFrame, fit: Tables) -> pd.DataFrame:
    """Give no chance to the outcomes that a model may not stake on, so that nothing backs them."""
    return probabilities * fit.tables["may_stake"][probabilities.columns].to_numpy()


def _other_market(
    history: History, fit: Tables, market: str, staking: StakingParameters
) -> tuple[Bookmaker, pd.DataFrame]:
    outcomes, probabilities = _forecast_outcomes(history, fit)
    earlier = earlier_outcomes(history, market, outcomes)
    bookmaker = Bookmaker(outcomes, MARKETS[market], staking, earlier)
    return bookmaker, _backed(probabilities, fit)


def _predictions(
    history: History, outcomes: pd.DataFrame, probabilities: pd.DataFrame, stakes: pd.DataFrame
) -> pd.DataFrame:
    """Return a row for each model and outcome. A market with lines gets a column for them."""
    rows = outcomes.reset_index(drop=True)
    rows["position"] = history.entries["position"].reindex(rows["entry"]).array
    names = rows[["contest_id", "selection"]].rename(columns={"selection": "competitor"})
    if rows["line"].notna().any():
        names["line"] = rows["line"]
    known = rows.filter(["date", "odds", "position", "won", *OPTIONAL, CLOSING_LINE])

    tables = {}
    for model in probabilities.columns:
        probability = probabilities[model].round(DECIMALS)
        stake = stakes[model].round(DECIMALS)
        tables[model] = names.assign(probability=probability, stake=stake, **known)
    return stacked(tables)
