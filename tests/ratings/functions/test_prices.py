"""A price stays off a function's card whatever its heading, and an honest column stays on it."""

import numpy as np
from function_cases import league, races

from hodgerank import rolling_ratings

ON_EVERY_CARD = {"date", "contest", "competitor", "home"}
SIDES = ["date", "home", "away", "home_score", "away_score"]


def on_card(results):
    seen = set()

    def look(past, card):
        seen.update(card.columns)
        return card["home"]

    rolling_ratings(results, functions={"look": look}, ratings=["look"])
    return seen - ON_EVERY_CARD


def test_a_bookmakers_codes_are_withheld_and_honest_numbers_are_not():
    rng = np.random.default_rng(0)
    games = league()
    count = len(games)
    chances = games[["home_mine", "draw_mine", "away_mine"]].to_numpy()
    table = games[SIDES].copy()
    table[["PSCH", "PSCD", "PSCA"]] = (1 / (1.03 * chances)).round(2)
    over = rng.uniform(0.4, 0.6, count)
    table["pco"] = (1 / (1.04 * over)).round(2)
    table["pcu"] = (1 / (1.04 * (1 - over))).round(2)
    # Read as odds, the heights add up to 1.08, and the usual goals complete the sides' book.
    table[["home_height", "away_height"]] = rng.normal(1.85, 0.05, (count, 2))
    table["usual_goals"] = rng.normal(3, 0.05, count)
    assert on_card(table) == {"height", "usual_goals"}


def test_an_exchanges_prices_are_withheld_from_races_with_no_other_odds():
    runs = races()
    runs["bf"] = runs.pop("odds")
    seen = on_card(runs)
    assert "bf" not in seen
    assert "weight_lb" in seen
