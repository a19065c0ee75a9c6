from itertools import permutations

import numpy as np
import pytest
from scipy.special import log_softmax

from hodgerank.contests.groups import Groups
from hodgerank.market.places import fit_discounts, place_calibration, place_chances, placed_shares

DISCOUNTS = [0.8, 0.65, 0.5]
POWERS = [1, *DISCOUNTS]


def by_enumeration(chance):
    found = np.zeros((4, len(chance)))
    for order in permutations(range(len(chance)), min(4, len(chance))):
        share = 1.0
        for place, entry in enumerate(order):
            weights = chance ** POWERS[place]
            share *= weights[entry] / np.delete(weights, list(order[:place])).sum()
        for place, entry in enumerate(order):
            found[place:, entry] += share
    return found[1:]


def test_the_chances_are_those_of_every_finishing_order():
    random = np.random.default_rng(0)
    sizes = np.array([7, 1, 2, 5, 3, 4, 7])
    chances = [random.dirichlet(np.ones(size)) for size in sizes]
    found = place_chances(np.hstack(chances), DISCOUNTS, Groups.of_sizes(sizes))
    assert found == pytest.approx(np.hstack([by_enumeration(chance) for chance in chances]))


def test_a_certainty_and_a_huge_field():
    chances = np.hstack([1, np.zeros(5), np.full(61, 1 / 61)])
    found = place_chances(chances, DISCOUNTS, Groups.of_sizes(np.array([6, 61])))
    assert found[:, 0] == pytest.approx([1, 1, 1])
    assert found[:, 1] == pytest.approx([0.2, 0.4, 0.6])
    assert np.isnan(found[:, 6:]).all()


def finishes(seed, count=3000, size=8):
    """Return log chances, contests, and places that follow `DISCOUNTS` for the first four."""
    random = np.random.default_rng(seed)
    log_chance = log_softmax(random.normal(size=(count, size)), 1)
    places = np.full((count, size), np.nan)
    for place, power in enumerate(POWERS, 1):
        luck = power * log_chance + random.gumbel(size=places.shape)
        luck[~np.isnan(places)] = -np.inf
        places[np.arange(count), luck.argmax(1)] = place
    return log_chance.ravel(), Groups.of_sizes(np.full(count, size)), places.ravel()


def test_the_discounts_are_recovered_and_mend_harvilles_bias():
    log_chance, contests, places = finishes(0)
    discounts = fit_discounts(log_chance, placed_shares(places, contests), contests)
    assert discounts == pytest.approx(DISCOUNTS, abs=0.06)

    log_chance, contests, places = finishes(1)
    shares = placed_shares(places, contests)
    fitted = place_calibration(np.exp(log_chance), discounts, shares, contests)
    plain = place_calibration(np.exp(log_chance), np.ones(3), shares, contests)
    assert fitted["outside"].sum() <= 4
    assert plain["outside"].sum() >= 15


def test_a_place_that_the_results_do_not_give_gets_no_chance():
    log_chance, contests, places = finishes(0, 200)
    shares = placed_shares(np.where(places < 4, places, np.nan), contests)
    discounts = fit_discounts(log_chance, shares, contests)
    chance = np.exp(log_chance)
    assert np.isnan(place_chances(chance, discounts, contests)).mean(axis=1).tolist() == [0, 0, 1]
    assert set(place_calibration(chance, discounts, shares, contests)["places"]) == {2, 3}
