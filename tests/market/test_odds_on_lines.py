"""On lines, the odds' coefficient is fitted wherever the odds vary enough to tell it."""

import numpy as np
import pandas as pd
from scipy.special import expit

from hodgerank.market.names import MARKET
from hodgerank.market.walk_forward import Sample

BOOKS = 3000
ROWS = 2 * BOOKS


def sample(rng, true, priced, rating):
    """Each argument is the log odds of each book's first outcome, in somebody's view."""

    def both(values):
        return np.column_stack([values, -values]).ravel()

    won = rng.random(BOOKS) < expit(true)
    outcomes = pd.DataFrame(
        {
            "book": np.arange(BOOKS).repeat(2),
            "won": np.column_stack([won, ~won]).ravel().astype(float),
            "odds": 1 / (1.04 * expit(both(priced))),
        }
    )
    features = pd.DataFrame({"mine": both(rating) / 2, "is over": both(np.ones(BOOKS)) / 2})
    return Sample(outcomes, features, on_lines=True)


def estimates(fit):
    return dict(zip(fit.features, fit.estimate, strict=True))


def test_odds_that_hardly_vary_keep_their_weight():
    rng = np.random.default_rng(0)
    priced = 0.1 + rng.normal(0, 0.02, BOOKS)
    books = sample(rng, priced, priced, rng.normal(size=BOOKS))
    for features in ([MARKET], [MARKET, "mine"]):
        assert estimates(books.fit(features, ROWS))[MARKET] == 1


def test_what_a_forecast_shares_with_the_odds_counts_once():
    rng = np.random.default_rng(0)
    priced = rng.normal(0, 0.5, BOOKS)
    true = priced + rng.normal(0, 0.3, BOOKS)
    found = estimates(sample(rng, true, priced, true).fit([MARKET, "mine"], ROWS))
    assert abs(found["mine"] - 1) < 0.3
    assert abs(found[MARKET]) < 0.3


def test_a_noisy_copy_of_timid_odds_gets_no_credit_for_mending_them():
    rng = np.random.default_rng(0)
    ratios = []
    for _ in range(60):
        priced = rng.normal(0, 0.3, BOOKS)
        books = sample(rng, 1.6 * priced, priced, priced + rng.normal(0, 0.1, BOOKS))
        gain = books.fit([MARKET, "mine"], ROWS).loglik - books.fit([MARKET], ROWS).loglik
        ratios.append(2 * gain)
    assert 0.5 < np.mean(ratios) < 1.6  # a chi-squared of one degree has a mean of 1
