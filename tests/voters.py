"""Simulated voters, and how often the leader of `posterior` is truly the best."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from hodgerank import Tally, posterior
from hodgerank.pairwise.readers.ballots import Ballots


def mallows(random, voters, items, dispersion):
    """Insert each item in turn.

    The result has a row of utilities per voter, and item 0 is the best.
    """
    places = np.zeros((voters, items))
    for item in range(1, items):
        place = random.choice(item + 1, voters, p=softmax(dispersion * np.arange(item + 1)))
        places[:, :item] += places[:, :item] >= place[:, None]
        places[:, item] = place
    return -places


def plackett_luce(random, voters, items, spread):
    return spread * -np.sort(random.normal(size=items)) + random.gumbel(size=(voters, items))


def thurstone(random, voters, items, spread):
    return spread * -np.sort(random.normal(size=items)) + random.normal(size=(voters, items))


def election(random, model, voters, items, strength, form="complete"):
    """Return a tally and its best item.

    Ballots are complete, or hold the `top` three, or a random `subset` of four.
    """
    names = random.permutation(items)
    places = (-model(random, voters, items, strength)).argsort(axis=1).argsort(axis=1) + 1
    if form == "top":
        places[places > 3] = 0
    elif form == "subset":
        places[random.random(places.shape).argsort(axis=1) > 3] = 0
    ballots = Ballots.from_places(names, places, np.ones(voters))
    return Tally.from_ballots(
        replace(ballots, unranked="last" if form == "top" else "unseen")
    ), names[0]


def claim(tally, best, **options):
    """Return the leader's stated chance, and whether it is the best."""
    table = posterior(tally, **options).table
    return table["probability"][0], table["item"][0] == best
