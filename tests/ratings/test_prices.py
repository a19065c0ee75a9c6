"""Whatever its heading, a price is no rating or factor, and stays off a function's card."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from function_cases import LEAGUE, league, races
from histories import history_of

from hodgerank import InputError, rolling_ratings, run_study
from hodgerank.ratings.leaks import telling_columns
from hodgerank.ratings.leaks.prices import PriceFinder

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


def with_later_odds(spelt):
    """Return a league with its odds, and under `late` those after the market has moved."""
    games = league()
    early = games[["home_odds", "draw_odds", "away_odds"]].to_numpy()
    chances = np.exp(np.random.default_rng(0).normal(0, 0.1, early.shape)) / early
    later = np.maximum(chances.sum(axis=1, keepdims=True) / (1.03 * chances), 1.01)
    table = games[[*SIDES, "home_odds", "draw_odds", "away_odds"]].copy()
    table[["home_late", "draw_late", "away_late"]] = spelt(later)
    return table


def american(odds):
    return np.where(odds >= 2, 100 * (odds - 1), -100 / (odds - 1)).round()


def fractional(odds):
    return np.strings.add((100 * (odds - 1)).round().astype(int).astype(str), "/100")


@pytest.mark.parametrize(
    "settings", [{"ratings": ["late"]}, {"ratings": ["form"], "factors": ["late"]}], ids=str
)
@pytest.mark.parametrize("spelt", [np.positive, american])
@pytest.mark.parametrize("lacking", [[], ["draw_late"], ["home_odds", "draw_odds", "away_odds"]])
def test_later_odds_are_no_rating_or_factor(settings, spelt, lacking):
    table = with_later_odds(spelt).drop(columns=lacking)
    with pytest.raises(InputError, match="names `late`, which holds odds"):
        run_study(table, **settings, **LEAGUE)


@pytest.mark.parametrize("spelt", [np.positive, american, fractional])
def test_one_sides_price_is_withheld_though_it_makes_no_book(spelt):
    table = with_later_odds(spelt).drop(columns=["home_late", "draw_late"])
    assert on_card(table.rename(columns={"away_late": "x9"})) == set()


def test_odds_that_begin_after_the_training_are_found_too():
    table = with_later_odds(np.positive)
    table.loc[table["date"] <= LEAGUE["train"][1], ["home_late", "draw_late", "away_late"]] = np.nan
    with pytest.raises(InputError, match="names `late`, which holds odds"):
        run_study(table, ratings=["form"], factors=["late"], **LEAGUE)
    train = tuple(map(date.fromisoformat, LEAGUE["train"]))
    assert set(telling_columns(history_of(table), train)) == {"late", "draw_late"}


def test_a_price_of_your_own_may_be_given_as_its_logarithm():
    assert "late" in rolling_ratings(with_later_odds(np.log), ratings=["late"])


def test_a_count_that_is_mostly_two_is_no_book():
    table = league()[SIDES]
    counts = np.random.default_rng(0).choice([2, 3], (len(table), 2), p=[0.95, 0.05])
    table[["home_keepers", "away_keepers"]] = counts
    assert on_card(table) == {"keepers"}


def test_a_rating_of_entrants_who_always_meet_is_no_book():
    """Read as moneylines, twenty ratings near 1500 add up to 1.25 in every race."""
    rng = np.random.default_rng(0)
    strength = rng.normal(0, 1, 20) + rng.normal(0, 0.1, (60, 20))
    order = np.argsort(-strength - rng.gumbel(size=strength.shape), axis=1)
    strength = np.take_along_axis(strength, order, axis=1)
    table = pd.DataFrame(
        {
            "date": pd.date_range("2020-01-05", periods=60, freq="W").repeat(20),
            "race_id": np.arange(60).repeat(20),
            "horse": order.ravel(),
            "position": np.tile(np.arange(1, 21), 60),
            "my_elo": (1500 + 150 * strength).ravel(),
            "years": 22.5 - 2 * (order.ravel() % 4),
            "bf": (np.exp(strength).sum(axis=1, keepdims=True) / np.exp(strength)).ravel(),
        }
    )
    prices = PriceFinder(history_of(table))
    assert list(filter(prices.holds_odds, ["my_elo", "years", "bf"])) == ["bf"]


def test_heights_with_a_few_in_centimetres_are_no_book():
    rng = np.random.default_rng(0)
    table = league()[SIDES]
    heights = rng.normal(1.85, 0.05, (len(table), 2))
    heights[rng.random(heights.shape) < 0.01] *= 100
    table[["home_height", "away_height"]] = heights
    assert on_card(table) == {"height"}


@pytest.mark.parametrize("name", ["final_price", "decimal_odds", "bsp"])
def test_the_name_of_a_price_is_refused_and_kept_off_cards(name):
    runs = races()
    runs[name] = np.random.default_rng(0).normal(size=len(runs))
    assert name not in on_card(runs)
    with pytest.raises(InputError, match="tells the result or the odds"):
        rolling_ratings(runs, ratings=[name])


@pytest.mark.parametrize("name", ["sale_price", "my_log_odds", "spread_open", "moneyline2"])
def test_a_name_that_only_mentions_a_price_may_be_a_rating_but_is_kept_off_cards(name):
    runs = races()
    runs[name] = np.random.default_rng(0).normal(size=len(runs))
    assert name not in on_card(runs)
    assert rolling_ratings(runs, ratings=[name])[name].notna().any()
