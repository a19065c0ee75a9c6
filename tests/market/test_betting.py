import numpy as np
import pandas as pd
import pytest
from market_cases import drawn_races, listed_races
from scipy.optimize import minimize

from hodgerank.errors import InputError
from hodgerank.market.betting import Market
from hodgerank.market.logit import log_softmax
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.races import Races
from hodgerank.market.returns import returns, simulate_bets
from hodgerank.market.strategies import KELLY, STRATEGIES
from hodgerank.market.strategies.interface import Strategy
from hodgerank.market.strategies.kelly import kelly_shares

CHANCES, ODDS = [0.5, 0.3, 0.2], [2.4, 3.2, 3.0]


def bet(runs, chances, **terms):
    bets = simulate_bets(
        runs,
        pd.DataFrame({"m": chances}),
        StakingParameters(**terms),
        BootstrapParameters(bootstrap=200),
    )
    return bets._replace(betting=bets.betting.set_index("strategy"))


def one_race(chances, odds, commission=0):
    return kelly_shares(
        np.array(chances), np.array(odds), Races.of_sizes(np.array([len(odds)])), commission
    )


def test_kelly_backs_a_poor_price_as_a_hedge():
    assert one_race(CHANCES, ODDS) == pytest.approx([0.192308, 0.069231, 0], abs=1e-6)


def test_kelly_at_the_edges():
    assert one_race([0.99, 0.01], [1.0, 20]).tolist() == [0, 0]
    assert one_race([1 / 3] * 3, [3.0] * 3).tolist() == [0, 0, 0]
    assert one_race([0.6, 0.3, 0.1], [3.0] * 3) == pytest.approx([0.5, 0.2, 0])


def test_kelly_agrees_with_a_numerical_optimiser():
    random = np.random.default_rng(0)
    sizes = random.integers(2, 10, 25)
    chances = [random.dirichlet(np.full(size, 4)) for size in sizes]
    prices = [
        1 / (random.dirichlet(np.full(size, 8)) * random.uniform(1.02, 1.2)) for size in sizes
    ]
    found = np.split(
        kelly_shares(np.hstack(chances), np.hstack(prices), Races.of_sizes(sizes)),
        sizes.cumsum()[:-1],
    )
    for p, odds, shares in zip(chances, prices, found, strict=True):

        def loss(stakes, p=p, odds=odds):
            return -p @ np.log(np.maximum(1 - stakes.sum() + stakes * odds, 1e-12))

        best = minimize(loss, np.zeros(len(p)), bounds=[(0, 1)] * len(p), method="SLSQP", tol=1e-14)
        assert shares == pytest.approx(best.x, abs=1e-4)
        assert loss(shares) <= best.fun + 1e-12


@pytest.mark.parametrize("seed", range(12))
def test_kelly_net_of_commission_agrees_with_a_numerical_optimiser(seed):
    random = np.random.default_rng(seed)
    p, odds = random.dirichlet(np.full(5, 4)), 1 / (1.02 * random.dirichlet(np.full(5, 20)))
    commission, allowed = [0.02, 0.1, 0.4][seed % 3], np.arange(5) >= seed % 2

    def loss(stakes):
        net = stakes * odds - stakes.sum()
        return -p @ np.log(np.maximum(1 + net - commission * np.maximum(net, 0), 1e-12))

    shares = one_race(p * allowed, odds, commission)
    # The optimiser needs a smooth problem, so each outcome's profit is a variable, at most the net and the taxed one.
    limits = [
        {"type": "ineq", "fun": lambda x, kept=kept: kept * (x[:5] * odds - x[:5].sum()) - x[5:]}
        for kept in (1, 1 - commission)
    ]
    bounds = [(0, most) for most in 1.0 * allowed] + [(-0.999, None)] * 5
    best = minimize(
        lambda x: -p @ np.log1p(x[5:]), np.zeros(10), bounds=bounds, constraints=limits, tol=1e-14
    )
    assert shares == pytest.approx(best.x[:5], abs=1e-5)
    assert loss(shares) == pytest.approx(best.fun, abs=1e-9)


def test_commission_can_take_the_whole_edge():
    assert one_race([0.52, 0.48], [2, 1.9], 0.05) == pytest.approx([0.52 - 0.48 / 0.95, 0])
    assert one_race([0.51, 0.49], [2, 1.9], 0.05).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("terms", "kelly", "flat", "level"),
    [
        ({}, [1, 1, 1, 0], 2, 4),
        ({"min_edge": 0.01}, [1, 1, 0, 0], 2, 4),
        ({"min_edge": 0.25}, [0, 1, 0, 0], 1, 4),
        ({"min_edge": 0.15, "commission": 0.1}, [0, 1, 0, 0], 1, 4),
        ({"max_odds": 4}, [1, 0, 1, 0], 1, 3),
    ],
)
def test_the_limits_on_edge_and_odds(terms, kelly, flat, level):
    # The expected returns are 20%, 50%, -4% and -70%.
    bets = bet(listed_races(([3, 10, 3.2, 2], [1, 0, 0, 0])), [0.4, 0.15, 0.3, 0.15], **terms)
    assert (bets.stakes["m"] > 0).tolist() == kelly
    assert bets.betting.loc[["flat", "level"], "staked"].tolist() == [flat, level]


def test_a_bet_is_chosen_at_the_odds_paid_at_the_paid_odds_and_judged_by_the_closing_ones():
    runs = listed_races(*[(ODDS, [1, 0, 0])] * 3)
    prices = {
        "paid_odds": [1.5, 9, 9, np.nan, 9, 9, 3, 9, 9],
        "closing_odds": [2, 4, 2.5, 2, np.nan, 3, np.nan, 4, 3],
    }
    plain, priced = bet(runs, CHANCES * 3), bet(runs.assign(**prices), CHANCES * 3)
    for name, ledger in plain.ledgers.items():
        assert ledger.uncompounded.tolist() == priced.ledgers[name].uncompounded.tolist()
    flat = priced.betting.loc["flat"]
    assert flat[
        ["profit", "paid_odds_bets", "clv_bets", "fair_clv_bets"]
    ].tolist() == pytest.approx([3.9, 2, 2, 1])
    assert flat[["clv", "fair_clv"]].tolist() == pytest.approx([(-0.25 + 0.2) / 2, 0.75 / 1.15 - 1])
    assert np.isnan(flat["clv_low"])
    assert "clv" not in plain.betting


def test_a_dead_heat_divides_the_stake():
    market = Market(listed_races(([5, 2, 2], [0.5, 0.5, 0])), StakingParameters())
    assert market.profits(np.array([10.0, 0, 0])) == pytest.approx([25 - 10])


def test_commission_is_paid_on_a_races_net_winnings_only():
    market = Market(
        listed_races(([5, 2], [1, 0]), ([5, 2], [0, 1])), StakingParameters(commission=0.05)
    )
    assert market.profits(np.array([10.0, 4, 10, 4])) == pytest.approx([36 * 0.95, -6])


def test_the_bank_settles_after_each_race():
    bets = bet(listed_races((ODDS, [1, 0, 0]), (ODDS, [0, 0, 1])), CHANCES * 2)
    shares = np.array([5 / 26, 9 / 130, 0]) / 2
    assert bets.stakes["m"].tolist() == pytest.approx([*1000 * shares, *1100 * shares])
    assert bets.bank["kelly_m"].tolist() == pytest.approx([1100, 1100 * (1 - shares.sum())])
    kelly = bets.betting.loc["kelly"]
    assert kelly[["races_bet", "bets", "bets_won", "share_won"]].tolist() == [2, 4, 1, 0.25]
    assert kelly["drawdown"] == pytest.approx(1100 * shares.sum())
    assert kelly["drawdown_share"] == pytest.approx(shares.sum())
    assert kelly["return"] == pytest.approx((100 - 1100 * shares.sum()) / (2100 * shares.sum()))


def test_level_and_proportional_stakes():
    betting = bet(listed_races((ODDS, [1, 0, 0]), (ODDS, [0, 0, 1])), CHANCES * 2).betting
    assert betting.loc["level", ["staked", "profit", "drawdown"]].tolist() == pytest.approx(
        [6, -0.6, 0.6]
    )
    assert betting.loc["proportional", ["staked", "profit"]].tolist() == pytest.approx(
        [2.125, -0.125]
    )


def test_no_strategy_bets_into_a_thin_book():
    runs = listed_races(([6.0] * 6, [1, 0, 0, 0, 0, 0]))
    chances = [0.5, *[0.1] * 5]
    closed = bet(runs, chances).betting
    assert closed[["staked", "profit", "races_bet"]].eq(0).all(axis=None)
    assert closed["return"].isna().all()
    assert bet(runs, chances, min_book=1.0).betting["races_bet"].tolist() == [1, 1, 1, 1]


def test_an_impossible_bank_is_refused():
    runs = pd.concat(
        [listed_races(([1000, 1.0], [1, 0])).assign(race_id=race) for race in range(150)]
    )
    with pytest.raises(InputError, match="check the odds"):
        bet(runs, [0.9, 0.1] * 150, min_book=1.0)


@pytest.mark.parametrize("seed", range(5))
def test_the_books_balance(seed):
    runs = drawn_races(seed, effect=0.5)
    weight = np.exp(0.5 * runs["a"]) / runs["odds"]
    bets = bet(
        runs, weight / weight.groupby(runs["race_id"]).transform("sum"), kelly_fraction=1, bank=50
    )
    betting, stakes = bets.betting, bets.stakes["m"]
    assert betting["final_bank"].tolist() == pytest.approx((50 + betting["profit"]).tolist())
    assert betting.at["kelly", "profit"] == pytest.approx(stakes @ (runs["won"] * runs["odds"] - 1))
    assert (stakes.groupby(runs["race_id"]).sum() < bets.bank["kelly_m"].shift(fill_value=50)).all()
    assert not (
        (betting["return"] < betting["return_low"]) | (betting["return"] > betting["return_high"])
    ).any()


def test_no_strategy_bets_into_an_impossible_book():
    assert (
        bet(listed_races(([1.0, 1.0, 9], [0, 0, 1])), [0.1, 0.1, 0.8]).betting["bets"].tolist()
        == [0] * 4
    )


def test_betting_stops_at_ruin_and_dates_it():
    # Full Kelly loses four fifths of the bank a race, level stakes 0.3, and proportional stakes 0.09.
    runs = listed_races(*[([2, 1.7], [0, 1])] * 30)
    bets = bet(runs, [0.9, 0.1] * 30, kelly_fraction=1, bank=4)
    assert bets.betting["races_bet"].tolist() == [5, 7, 30, 4]
    assert bets.betting["ruin_date"].tolist() == [
        pd.Timestamp(2020, 1, 5),
        pd.Timestamp(2020, 1, 7),
        pd.NaT,
        pd.Timestamp(2020, 1, 4),
    ]
    assert bets.betting["ruin_race_id"].fillna("").tolist() == ["4", "6", "", "3"]
    assert bets.bank["kelly_m"][4:].tolist() == pytest.approx([4 * 0.2**5] * 26)
    assert not bets.stakes["m"][10:].any()


def test_two_winning_bets_get_no_interval():
    runs = listed_races(([2.3, 1.6], [1, 0]), ([2.9, 1.4], [1, 0]), *[([1.9, 1.9], [1, 0])] * 28)
    kelly = bet(runs, [0.5] * 60).betting.loc["kelly"]
    assert (kelly["bets"], kelly["bets_won"]) == (2, 2)
    assert kelly[["return_low", "return_high"]].isna().all()


@pytest.mark.parametrize(
    ("effect", "noise", "given"),
    [(0, 0.06, (0, 0.1)), (0, 0.2, (0.9, 1)), (0.4, 0, (0.9, 1))],
    ids=["few", "many", "edge"],
)
def test_the_interval_covers_the_expected_return_or_is_withheld(effect, noise, given):
    covered = []
    for seed in range(100):
        runs = drawn_races(seed, count=600, effect=effect)
        market = Market(runs, StakingParameters())
        strength = effect * runs["a"].to_numpy() - np.log(market.odds)
        truth, forecast = (
            np.exp(log_softmax(strength + error * runs["b"].to_numpy(), market.races))
            for error in (0, noise)
        )
        ledger = market.bet(STRATEGIES[KELLY], forecast)
        table = returns(
            market, [(ledger.stakes, ledger.uncompounded)], BootstrapParameters(bootstrap=200)
        )
        low, high = table.loc[0, ["return_low", "return_high"]]
        if not np.isnan(low):
            covered.append(
                low <= np.average(truth * market.odds - 1, weights=ledger.uncompounded) <= high
            )
    assert given[0] <= len(covered) / 100 <= given[1]
    assert covered.count(False) <= 10


def test_a_strategy_needs_only_a_line_in_the_registry(monkeypatch):
    value = Strategy(
        "Two units on value.", lambda offer: 2.0 * (offer.probability * offer.odds > 1), False, True
    )
    monkeypatch.setitem(STRATEGIES, "value", value)
    bets = bet(listed_races((ODDS, [1, 0, 0]), (ODDS, [0, 0, 1])), CHANCES * 2)
    assert bets.bank["value_m"].tolist() == pytest.approx([1002.8, 1000.8])
    assert bets.betting.at["value", "bets"] == 2
