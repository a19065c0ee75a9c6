import numpy as np
import pandas as pd
import pytest
from market_cases import drawn_races, listed_races
from scipy.optimize import minimize

from hodgerank.errors import InputError
from hodgerank.market.betting import Market, return_intervals, simulate_bets
from hodgerank.market.logit import log_softmax
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.races import Races
from hodgerank.market.strategies import KELLY, STRATEGIES
from hodgerank.market.strategies.interface import Strategy
from hodgerank.market.strategies.kelly import kelly_shares

CHANCES, ODDS = [0.5, 0.3, 0.2], [2.4, 3.2, 3.0]


def bet(runs, chances, **terms):
    bets = simulate_bets(
        runs, pd.DataFrame({"m": chances}), StakingParameters(**terms), BootstrapParameters(bootstrap=200)
    )
    return bets._replace(betting=bets.betting.set_index("strategy"))


def one_race(chances, odds):
    return kelly_shares(np.array(chances), np.array(odds), Races.of_sizes(np.array([len(odds)])))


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
    prices = [1 / (random.dirichlet(np.full(size, 8)) * random.uniform(1.02, 1.2)) for size in sizes]
    found = np.split(kelly_shares(np.hstack(chances), np.hstack(prices), Races.of_sizes(sizes)), sizes.cumsum()[:-1])
    for p, odds, shares in zip(chances, prices, found, strict=True):

        def loss(stakes, p=p, odds=odds):
            return -p @ np.log(np.maximum(1 - stakes.sum() + stakes * odds, 1e-12))

        best = minimize(loss, np.zeros(len(p)), bounds=[(0, 1)] * len(p), method="SLSQP", tol=1e-14)
        assert shares == pytest.approx(best.x, abs=1e-4)
        assert loss(shares) <= best.fun + 1e-12


def test_a_dead_heat_divides_the_stake():
    market = Market(listed_races(([5, 2, 2], [0.5, 0.5, 0])), StakingParameters())
    assert market.profits(np.array([10.0, 0, 0])) == pytest.approx([25 - 10])


def test_commission_is_paid_on_a_races_net_winnings_only():
    market = Market(listed_races(([5, 2], [1, 0]), ([5, 2], [0, 1])), StakingParameters(commission=0.05))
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
    assert betting.loc["level", ["staked", "profit", "drawdown"]].tolist() == pytest.approx([6, -0.6, 0.6])
    assert betting.loc["proportional", ["staked", "profit"]].tolist() == pytest.approx([2.125, -0.125])


def test_no_strategy_bets_into_a_thin_book():
    runs = listed_races(([6.0] * 6, [1, 0, 0, 0, 0, 0]))
    chances = [0.5, *[0.1] * 5]
    closed = bet(runs, chances).betting
    assert closed[["staked", "profit", "races_bet"]].eq(0).all(axis=None)
    assert closed["return"].isna().all()
    assert bet(runs, chances, min_book=1.0).betting["races_bet"].tolist() == [1, 1, 1]


def test_an_impossible_bank_is_refused():
    runs = pd.concat([listed_races(([1000, 1.0], [1, 0])).assign(race_id=race) for race in range(150)])
    with pytest.raises(InputError, match="check the odds"):
        bet(runs, [0.9, 0.1] * 150, min_book=1.0)


@pytest.mark.parametrize("seed", range(5))
def test_the_books_balance(seed):
    runs = drawn_races(seed, effect=0.5)
    weight = np.exp(0.5 * runs["a"]) / runs["odds"]
    bets = bet(runs, weight / weight.groupby(runs["race_id"]).transform("sum"), kelly_fraction=1, bank=50)
    betting, stakes = bets.betting, bets.stakes["m"]
    assert betting["final_bank"].tolist() == pytest.approx((50 + betting["profit"]).tolist())
    assert betting.at["kelly", "profit"] == pytest.approx(stakes @ (runs["won"] * runs["odds"] - 1))
    assert (stakes.groupby(runs["race_id"]).sum() < bets.bank["kelly_m"].shift(fill_value=50)).all()
    assert not ((betting["return"] < betting["return_low"]) | (betting["return"] > betting["return_high"])).any()


def test_no_strategy_bets_into_an_impossible_book():
    assert bet(listed_races(([1.0, 1.0, 9], [0, 0, 1])), [0.1, 0.1, 0.8]).betting["bets"].tolist() == [0, 0, 0]


def test_betting_stops_at_ruin_and_dates_it():
    # Full Kelly loses four fifths of the bank a race, level stakes 0.3, and proportional stakes 0.09.
    runs = listed_races(*[([2, 1.7], [0, 1])] * 30)
    bets = bet(runs, [0.9, 0.1] * 30, kelly_fraction=1, bank=4)
    assert bets.betting["races_bet"].tolist() == [5, 7, 30]
    assert bets.betting["ruin_date"].tolist() == [pd.Timestamp(2020, 1, 5), pd.Timestamp(2020, 1, 7), pd.NaT]
    assert bets.betting["ruin_race_id"].fillna("").tolist() == ["4", "6", ""]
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
            np.exp(log_softmax(strength + error * runs["b"].to_numpy(), market.races)) for error in (0, noise)
        )
        ledger = market.bet(STRATEGIES[KELLY], forecast)
        ((low, high),) = return_intervals(market, [ledger], BootstrapParameters(bootstrap=200))
        if not np.isnan(low):
            covered.append(low <= np.average(truth * market.odds - 1, weights=ledger.uncompounded) <= high)
    assert given[0] <= len(covered) / 100 <= given[1]
    assert covered.count(False) <= 10


def test_a_strategy_needs_only_a_line_in_the_registry(monkeypatch):
    value = Strategy("Two units on value.", lambda offer: 2.0 * (offer.probability * offer.odds > 1), False, True)
    monkeypatch.setitem(STRATEGIES, "value", value)
    bets = bet(listed_races((ODDS, [1, 0, 0]), (ODDS, [0, 0, 1])), CHANCES * 2)
    assert bets.bank["value_m"].tolist() == pytest.approx([1002.8, 1000.8])
    assert bets.betting.at["value", "bets"] == 2
