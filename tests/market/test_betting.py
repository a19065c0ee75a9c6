import numpy as np
import pandas as pd
import pytest
from market_cases import drawn_books, listed_books
from scipy.optimize import minimize

from hodgerank.contests.groups import Groups
from hodgerank.contests.markets import MARKETS
from hodgerank.errors import InputError
from hodgerank.market.betting import Bookmaker
from hodgerank.market.logit import log_softmax
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.returns import returns, simulate_bets
from hodgerank.market.strategies import KELLY, STRATEGIES
from hodgerank.market.strategies.interface import Strategy
from hodgerank.market.strategies.kelly import kelly_shares

CHANCES = [0.5, 0.3, 0.2]
ODDS = [2.4, 3.2, 3.0]
WIN = MARKETS["win"]
BOOTSTRAP = BootstrapParameters(bootstrap=200)
A_WIN_AND_A_LOSS = listed_books((ODDS, [1, 0, 0]), (ODDS, [0, 0, 1]))


def bet(outcomes, chances, **terms):
    probabilities = pd.DataFrame({"m": chances})
    bets = simulate_bets(outcomes, probabilities, WIN, StakingParameters(**terms), BOOTSTRAP)
    return bets._replace(betting=bets.betting.set_index("strategy"))


def one_book(chances, odds, commission=0):
    books = Groups.of_sizes(np.array([len(odds)]))
    return kelly_shares(np.array(chances), np.array(odds), books, commission)


def expected_loss(stakes, chances, odds, commission=0):
    """Minus the expected log of the bank."""
    net = stakes * odds - stakes.sum()
    bank = 1 + net - commission * np.maximum(net, 0)
    return -chances @ np.log(np.maximum(bank, 1e-12))


def test_kelly_backs_a_poor_price_as_a_hedge():
    assert one_book(CHANCES, ODDS) == pytest.approx([0.192308, 0.069231, 0], abs=1e-6)


def test_kelly_at_the_edges():
    assert one_book([0.99, 0.01], [1.0, 20]).tolist() == [0, 0]
    assert one_book([1 / 3] * 3, [3.0] * 3).tolist() == [0, 0, 0]
    assert one_book([0.6, 0.3, 0.1], [3.0] * 3) == pytest.approx([0.5, 0.2, 0])


def test_kelly_agrees_with_a_numerical_optimiser():
    random = np.random.default_rng(0)
    sizes = random.integers(2, 10, 25)
    all_chances = [random.dirichlet(np.full(size, 4)) for size in sizes]
    all_odds = []
    for size in sizes:
        implied = random.dirichlet(np.full(size, 8)) * random.uniform(1.02, 1.2)
        all_odds.append(1 / implied)
    all_shares = kelly_shares(np.hstack(all_chances), np.hstack(all_odds), Groups.of_sizes(sizes))

    by_book = np.split(all_shares, sizes.cumsum()[:-1])
    for chances, odds, shares in zip(all_chances, all_odds, by_book, strict=True):
        start = np.zeros(len(odds))
        bounds = [(0, 1)] * len(odds)
        best = minimize(expected_loss, start, (chances, odds), "SLSQP", bounds=bounds, tol=1e-14)
        assert shares == pytest.approx(best.x, abs=1e-4)
        assert expected_loss(shares, chances, odds) <= best.fun + 1e-12


@pytest.mark.parametrize("seed", range(12))
def test_kelly_net_of_commission_agrees_with_a_numerical_optimiser(seed):
    random = np.random.default_rng(seed)
    chances = random.dirichlet(np.full(5, 4))
    odds = 1 / (1.02 * random.dirichlet(np.full(5, 20)))
    commission = [0.02, 0.1, 0.4][seed % 3]
    allowed = np.arange(5) >= seed % 2
    shares = one_book(chances * allowed, odds, commission)

    # The optimiser needs a smooth problem. So its variables are the stakes and each outcome's
    # profit, which is at most the net profit, both before and after commission.
    def slack(variables, kept):
        stakes, profits = np.split(variables, 2)
        return kept * (stakes * odds - stakes.sum()) - profits

    def loss(variables):
        return -chances @ np.log1p(variables[5:])

    limits = [{"type": "ineq", "fun": slack, "args": (kept,)} for kept in (1, 1 - commission)]
    bounds = [(0, float(most)) for most in allowed] + [(-0.999, None)] * 5
    best = minimize(loss, np.zeros(10), bounds=bounds, constraints=limits, tol=1e-14)
    assert shares == pytest.approx(best.x[:5], abs=1e-5)
    assert expected_loss(shares, chances, odds, commission) == pytest.approx(best.fun, abs=1e-9)


def test_commission_can_take_the_whole_edge():
    assert one_book([0.52, 0.48], [2, 1.9], 0.05) == pytest.approx([0.52 - 0.48 / 0.95, 0])
    assert one_book([0.51, 0.49], [2, 1.9], 0.05).tolist() == [0, 0]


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
    bets = bet(listed_books(([3, 10, 3.2, 2], [1, 0, 0, 0])), [0.4, 0.15, 0.3, 0.15], **terms)
    assert (bets.stakes["m"] > 0).tolist() == kelly
    assert bets.betting.loc[["flat", "level"], "staked"].tolist() == [flat, level]


def test_a_bet_is_chosen_at_the_odds_paid_at_the_paid_odds_and_judged_by_the_closing_ones():
    outcomes = listed_books(*[(ODDS, [1, 0, 0])] * 3)
    prices = {
        "paid_odds": [1.5, 9, 9, np.nan, 9, 9, 3, 9, 9],
        "closing_odds": [2, 4, 2.5, 2, np.nan, 3, np.nan, 4, 3],
    }
    plain = bet(outcomes, CHANCES * 3)
    priced = bet(outcomes.assign(**prices), CHANCES * 3)
    for name, ledger in plain.ledgers.items():
        assert ledger.uncompounded.tolist() == priced.ledgers[name].uncompounded.tolist()
    flat = priced.betting.loc["flat"]
    assert flat["profit"] == pytest.approx(3.9)
    assert flat[["paid_odds_bets", "clv_bets", "fair_clv_bets"]].tolist() == [2, 2, 1]
    assert flat["clv"] == pytest.approx((-0.25 + 0.2) / 2)
    assert flat["fair_clv"] == pytest.approx(0.75 / 1.15 - 1)
    assert np.isnan(flat["clv_low"])
    assert "clv" not in plain.betting


def test_a_dead_heat_divides_the_stake():
    bookmaker = Bookmaker(listed_books(([5, 2, 2], [0.5, 0.5, 0])), WIN, StakingParameters())
    assert bookmaker.profits(np.array([10.0, 0, 0])) == pytest.approx([25 - 10])


def test_commission_is_paid_on_a_books_net_winnings_only():
    outcomes = listed_books(([5, 2], [1, 0]), ([5, 2], [0, 1]))
    bookmaker = Bookmaker(outcomes, WIN, StakingParameters(commission=0.05))
    assert bookmaker.profits(np.array([10.0, 4, 10, 4])) == pytest.approx([36 * 0.95, -6])


def test_the_bank_settles_after_each_contest():
    bets = bet(A_WIN_AND_A_LOSS, CHANCES * 2)
    shares = np.array([5 / 26, 9 / 130, 0]) / 2
    lost = 1100 * shares.sum()
    assert bets.stakes["m"].tolist() == pytest.approx([*1000 * shares, *1100 * shares])
    assert bets.bank["kelly_m"].tolist() == pytest.approx([1100, 1100 - lost])
    kelly = bets.betting.loc["kelly"]
    assert kelly[["contests_bet", "bets", "bets_won", "share_won"]].tolist() == [2, 4, 1, 0.25]
    assert kelly["drawdown"] == pytest.approx(lost)
    assert kelly["drawdown_share"] == pytest.approx(shares.sum())
    assert kelly["return"] == pytest.approx((100 - lost) / (2100 * shares.sum()))


def test_the_books_of_a_contest_share_one_limit():
    # Alone, each book would get four fifths of the bank. So do both together.
    outcomes = listed_books(([2, 1.7], [1, 0]), ([2, 1.7], [0, 1])).assign(contest=0)
    bets = bet(outcomes, [0.9, 0.1] * 2, kelly_fraction=1)
    assert bets.stakes["m"].tolist() == pytest.approx([400, 0, 400, 0])
    assert bets.bank["kelly_m"].tolist() == pytest.approx([1000])
    assert bets.betting["ruin_date"].isna().all()


def test_a_slate_is_bet_from_one_bank_in_any_order():
    books = [(ODDS, [1, 0, 0]), (ODDS, [0, 0, 1]), (ODDS, [0, 1, 0])]
    shares = np.array([5 / 26, 9 / 130, 0]) / 2
    for order in ([0, 1, 2], [1, 0, 2]):
        outcomes = listed_books(*[books[at] for at in order]).assign(slate=[0] * 6 + [1] * 3)
        bets = bet(outcomes, CHANCES * 3)
        left = 1100 - 1000 * shares.sum()
        expected = [*1000 * shares, *1000 * shares, *left * shares]
        assert bets.stakes["m"].tolist() == pytest.approx(expected)
        assert bets.bank["kelly_m"][:2].tolist() == pytest.approx([left, left])


def test_a_crowded_slate_takes_only_the_kelly_fraction_and_closed_books_take_none_of_it():
    thin = ([2.4, 3.2, 4.0], [1, 0, 0])
    outcomes = listed_books(*[(ODDS, [0, 0, 1])] * 65, thin).assign(slate=0)
    bets = bet(outcomes, CHANCES * 66)
    assert bets.stakes["m"].sum() == pytest.approx(500)
    assert bets.betting.at["kelly", "final_bank"] == pytest.approx(500)


@pytest.mark.parametrize(
    ("won", "returned", "paid_back"), [(0, 1, 10), (0, 0.5, 5), (1, 0.5, 15), (1, 0, 20)]
)
def test_whole_and_quarter_lines_return_stakes(won, returned, paid_back):
    outcomes = listed_books(([2, 1.8], [won, 0])).assign(returned=returned)
    bookmaker = Bookmaker(outcomes, WIN, StakingParameters())
    assert bookmaker.profits(np.array([10.0, 0])) == pytest.approx([paid_back - 10])


@pytest.mark.parametrize("commission", [0, 0.05])
@pytest.mark.parametrize(("returned", "near_side"), [(1, 0), (0.5, 0), (0.5, 1)])
def test_kelly_allows_for_returned_stakes(returned, near_side, commission):
    """The first side wins, the result is on the line, or the second side wins."""
    results = np.array([0.5, 0.28, 0.22])
    odds = [2.05, 1.8]
    on_line = (1 - returned) * results[1] * (np.arange(2) == near_side)
    standing = results[[0, 2]] + on_line

    class Line(type(WIN)):
        def half_wins(self, outcomes, earlier):
            return on_line / standing

    terms = StakingParameters(kelly_fraction=1, min_book=1, bank=1, commission=commission)
    bookmaker = Bookmaker(listed_books((odds, [1, 0])), Line(), terms)
    found = bookmaker.stakes(STRATEGIES[KELLY], standing / standing.sum())

    winnings = (odds[0] - 1) * (1 - commission)
    profits = np.array([winnings, (1 - returned) * [winnings, -1][near_side], -1])
    stakes = np.linspace(0, 0.9, 90_001)
    best = stakes[(np.log1p(np.outer(stakes, profits)) @ results).argmax()]
    assert best > 0.1
    assert found == pytest.approx([best, 0], abs=1e-5)


def test_level_and_proportional_stakes():
    betting = bet(A_WIN_AND_A_LOSS, CHANCES * 2).betting
    level = betting.loc["level", ["staked", "profit", "drawdown"]]
    assert level.tolist() == pytest.approx([6, -0.6, 0.6])
    proportional = betting.loc["proportional", ["staked", "profit"]]
    assert proportional.tolist() == pytest.approx([2.125, -0.125])


def test_no_strategy_bets_into_a_thin_book():
    outcomes = listed_books(([6.0] * 6, [1, 0, 0, 0, 0, 0]))
    chances = [0.5, *[0.1] * 5]
    closed = bet(outcomes, chances).betting
    assert closed[["staked", "profit", "contests_bet"]].eq(0).all(axis=None)
    assert closed["return"].isna().all()
    assert bet(outcomes, chances, min_book=1.0).betting["contests_bet"].tolist() == [1, 1, 1, 1]


def test_an_impossible_bank_is_refused():
    outcomes = listed_books(*[([1000, 1.0], [1, 0])] * 150)
    with pytest.raises(InputError, match="check the odds"):
        bet(outcomes, [0.9, 0.1] * 150, min_book=1.0)


@pytest.mark.parametrize("seed", range(5))
def test_the_accounts_balance(seed):
    outcomes = drawn_books(seed, effect=0.5)
    weight = np.exp(0.5 * outcomes["a"]) / outcomes["odds"]
    chances = weight / weight.groupby(outcomes["book"]).transform("sum")
    bets = bet(outcomes, chances, kelly_fraction=1, bank=50)
    betting = bets.betting
    stakes = bets.stakes["m"]

    assert betting["final_bank"].tolist() == pytest.approx((50 + betting["profit"]).tolist())
    unit_profit = outcomes["won"] * outcomes["odds"] - 1
    assert betting.at["kelly", "profit"] == pytest.approx(stakes @ unit_profit)
    bank_before = bets.bank["kelly_m"].shift(fill_value=50)
    assert (stakes.groupby(outcomes["book"]).sum() < bank_before).all()
    assert not (betting["return"] < betting["return_low"]).any()
    assert not (betting["return"] > betting["return_high"]).any()


def test_no_strategy_bets_into_an_impossible_book():
    bets = bet(listed_books(([1.0, 1.0, 9], [0, 0, 1])), [0.1, 0.1, 0.8])
    assert bets.betting["bets"].tolist() == [0] * 4


def test_betting_stops_at_ruin_and_dates_it():
    # Full Kelly loses four fifths of the bank each time, level stakes 0.3, and proportional 0.09.
    outcomes = listed_books(*[([2, 1.7], [0, 1])] * 30)
    bets = bet(outcomes, [0.9, 0.1] * 30, kelly_fraction=1, bank=4)
    assert bets.betting["contests_bet"].tolist() == [5, 7, 30, 4]
    assert bets.betting["ruin_date"].tolist() == [
        pd.Timestamp(2020, 1, 5),
        pd.Timestamp(2020, 1, 7),
        pd.NaT,
        pd.Timestamp(2020, 1, 4),
    ]
    assert bets.betting["ruin_contest_id"].fillna("").tolist() == ["4", "6", "", "3"]
    assert bets.bank["kelly_m"][4:].tolist() == pytest.approx([4 * 0.2**5] * 26)
    assert not bets.stakes["m"][10:].any()


def test_two_winning_bets_get_no_interval():
    no_value = [([1.9, 1.9], [1, 0])] * 28
    outcomes = listed_books(([2.3, 1.6], [1, 0]), ([2.9, 1.4], [1, 0]), *no_value)
    kelly = bet(outcomes, [0.5] * 60).betting.loc["kelly"]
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
        outcomes = drawn_books(seed, count=600, effect=effect)
        bookmaker = Bookmaker(outcomes, WIN, StakingParameters())
        strength = effect * outcomes["a"].to_numpy() - np.log(bookmaker.odds)
        truth = np.exp(log_softmax(strength, bookmaker.books))
        forecast = np.exp(log_softmax(strength + noise * outcomes["b"].to_numpy(), bookmaker.books))
        ledger = bookmaker.bet(STRATEGIES[KELLY], forecast)
        table = returns(bookmaker, [(ledger.stakes, ledger.uncompounded)], BOOTSTRAP)
        low, high = table.loc[0, ["return_low", "return_high"]]
        if not np.isnan(low):
            expected = np.average(truth * bookmaker.odds - 1, weights=ledger.uncompounded)
            covered.append(low <= expected <= high)
    assert given[0] <= len(covered) / 100 <= given[1]
    assert covered.count(False) <= 10


def test_a_strategy_needs_only_a_line_in_the_registry(monkeypatch):
    def stakes(offer):
        return np.where(offer.probability * offer.odds > 1, 2.0, 0.0)

    value = Strategy("Two units on value.", stakes, compounds=False, uses_model=True)
    monkeypatch.setitem(STRATEGIES, "value", value)
    bets = bet(A_WIN_AND_A_LOSS, CHANCES * 2)
    assert bets.bank["value_m"].tolist() == pytest.approx([1002.8, 1000.8])
    assert bets.betting.at["value", "bets"] == 2
