import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from voting import FIGURE_1, all_orders, balanced_wins, tally

from hodgerank import InputError, kemeny, posterior
from hodgerank.pairwise.consensus.sampling import sample_first
from hodgerank.pairwise.consensus.subsets import exact_first

pytestmark = pytest.mark.xdist_group("consensus")


def chances(result):
    return result.table.sort_values("item")["probability"].to_numpy()


def by_listing(log_odds):
    orders, logs = all_orders(log_odds)
    return np.bincount(orders[:, 0], softmax(logs))


def test_figure_1():
    result = posterior(FIGURE_1, accuracy=0.6)
    assert chances(result) == pytest.approx([0.665240, 0.320185, 0.014575], abs=5e-7)
    assert result.exact and not result.table["standard_error"].any()


def test_it_tends_to_bordas_winner_and_to_kemenys():
    assert posterior(FIGURE_1, accuracy=0.51).ranking[0] == "B"
    assert chances(posterior(FIGURE_1, accuracy=1 - 1e-12)) == pytest.approx([1, 0, 0])


def test_the_accuracy_is_estimated_from_kemenys_ranking():
    result = posterior(FIGURE_1)
    assert result.accuracy == 24 / 35
    assert chances(result) == pytest.approx(chances(posterior(FIGURE_1, accuracy=24 / 35)))


@pytest.mark.parametrize(
    ("most", "accuracy"), [(2, 0.55), (6, 0.8), (10**6, 0.500001), (10**6, 0.99)]
)
def test_against_every_order(most, accuracy):
    random = np.random.default_rng(9)
    for size in range(1, 8):
        wins = random.integers(most, size=(size, size))
        expected = by_listing(wins * np.log(accuracy / (1 - accuracy)))
        assert chances(posterior(tally(wins), accuracy=accuracy)) == pytest.approx(
            expected, abs=1e-8
        )


def test_sources_of_differing_reliability():
    votes = FIGURE_1.assign(reliability=[0.55, 0.7, 0.6, 0.9, 0.6, 0.65])
    log_odds = np.zeros((3, 3))
    log_odds[[0, 1, 1, 2, 0, 2], [1, 0, 2, 1, 2, 0]] = votes.eval(
        "weight * log(reliability / (1 - reliability))"
    )
    result = posterior(votes)
    assert chances(result) == pytest.approx(by_listing(log_odds)) and result.accuracy is None
    assert kemeny(votes).agreements == pytest.approx(all_orders(log_odds)[1].max())
    with pytest.raises(InputError, match="reliabilities of their own"):
        posterior(votes, accuracy=0.6)


@pytest.mark.parametrize(("votes", "log_odds"), [(3, 0.3), (1, 3.0), (20, 0.5)])
def test_samples_match_the_exact_chances_within_their_errors(votes, log_odds):
    wins = balanced_wins(np.random.default_rng(10), 14, votes)
    evidence = log_odds * (wins - wins.T)
    sampled, errors = sample_first(evidence, 0, 600)
    assert (np.abs(sampled - exact_first(evidence)) <= 4 * errors + 1e-4).all()
    assert 0 < errors.max() < 0.02


def test_sampling_weighs_orders_that_no_single_move_connects():
    """Three chains beat each other in a cycle, so that whole chains must change places."""
    chain = np.arange(9) // 3
    wins = 20.0 * ((chain[:, None] + 1) % 3 == chain) + 200 * np.triu(chain[:, None] == chain, 1)
    wins[0, 3] += 1
    sampled, errors = sample_first(wins - wins.T, 0, 2000)
    assert sampled == pytest.approx(exact_first(wins - wins.T), abs=0.05) and errors.max() < 0.02


def test_it_is_exact_to_22_items_and_seeded_above():
    def star(size):
        return pd.DataFrame({"winner": 0, "loser": range(1, size)})

    def first_of_star(size):
        """The hub has k items before it in equally many orders for each k."""
        return 1 / (1.5 ** -np.arange(size)).sum()

    exact, sampled = (
        posterior(star(22), accuracy=0.6),
        posterior(star(23), accuracy=0.6, sweeps=100),
    )
    assert exact.exact and chances(exact)[0] == pytest.approx(first_of_star(22))
    assert exact.table["rank"].tolist() == [1] + [2] * 21
    assert not sampled.exact and chances(sampled)[0] == pytest.approx(first_of_star(23), abs=0.002)
    assert sampled.table.equals(posterior(star(23), accuracy=0.6, sweeps=100).table)
    assert not sampled.table.equals(posterior(star(23), accuracy=0.6, sweeps=100, seed=1).table)
    with pytest.raises(InputError, match="at most 500 items"):
        posterior(star(501))


@pytest.mark.parametrize(
    "setting",
    [{"accuracy": 0.5}, {"accuracy": 1}, {"accuracy": np.nan}, {"seed": -1}, {"sweeps": 1}],
)
def test_bad_settings_are_refused_by_name(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        posterior(FIGURE_1, **setting)
