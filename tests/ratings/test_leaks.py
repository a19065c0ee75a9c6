import re
from collections import defaultdict
from datetime import date
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
import yaml
from biased_markets import Market
from form_cases import as_history, history
from histories import history_of

from hodgerank.config import load_config
from hodgerank.contests.history import History
from hodgerank.errors import InputError
from hodgerank.ratings.leaks import (
    check_columns,
    check_contest_column,
    check_factors,
    strongest_column,
)

RUNS = history()
TRAIN = (date(2020, 1, 1), date(2020, 3, 31))
ALWAYS = (date.min, date.max)
NOISE = np.random.default_rng(0).normal(size=len(RUNS))
PLACE = RUNS["position"].astype(int)
OFFSET = RUNS["race_id"].factorize()[0] * 37 % 100
RESULTS = """
RPR ts time secs Prize won position pos result ovr_btn btn beaten_lengths lengths_behind odds SP dec
win_odds place_odds finish_time sec_time3 time2 position_sec1 behind_sec4 win_dividend1 comment
jockey*rpr sec1_time section_time_2 split_1 last_400m running_position_1 finish_time_secs
official_time Pla. rank closing_draw_odds
"""
KNOWN_BEFORE = "or official_rating off off_time race_time post_position last_run last_position"


def check(runs, *factors):
    check_factors(as_history(runs), factors, TRAIN)


def with_columns(results, **columns):
    entries = results.entries.assign(**columns)
    return History(results.contests, entries, results.outcomes, results.sport)


def refusal(results, column, dates=ALWAYS):
    """The reason for which a column is refused, or an empty text."""
    try:
        check_columns(with_columns(results, extra=column), ["extra"], dates, "ratings")
    except InputError as error:
        return str(error)
    return ""


@pytest.mark.parametrize("name", RESULTS.split())
def test_result_columns_are_refused_by_name(name):
    with pytest.raises(InputError, match="tells the result or the odds"):
        check(RUNS, name)


@pytest.mark.parametrize(
    "column",
    [
        OFFSET - RUNS["beaten_lengths"] + 3 * NOISE,  # comparable only within a race
        OFFSET + RUNS["beaten_lengths"],
        PLACE.map({1: "gold", 2: "silver", 3: "bronze"}).fillna("none"),
        pd.Series([f"note {row}" for row in RUNS.index]).where(PLACE <= 2),
        PLACE.where(RUNS["date"] < "2020-01-15"),
    ],
    ids=["higher is better", "lower is better", "words", "given or not", "in a few races"],
)
def test_a_result_under_another_name_is_refused(column):
    with pytest.raises(InputError, match="`extra`, which tells the"):
        check(RUNS.assign(extra=column.astype(str)), "jockey", "extra*course")


def test_a_result_split_over_two_crossed_columns_is_refused():
    coin = NOISE > 0
    with pytest.raises(InputError, match=r"`a\*b`, which tells the"):
        check(RUNS.assign(a=coin, b=coin ^ (PLACE == 1)), "a*b")


@pytest.mark.parametrize("blank", [np.nan, "-"])
def test_a_column_that_only_finishers_have_is_refused(blank):
    stopped = PLACE == 8
    runs = RUNS.assign(position=RUNS["position"].mask(stopped, "PU"))
    runs["clock"] = [f"1:{row}" for row in RUNS.index]
    check(runs, "clock", "jockey", "horse")
    with pytest.raises(InputError, match="`clock`, which tells the runners that did not finish"):
        check(runs.assign(clock=runs["clock"].mask(stopped, blank)), "clock")


def test_a_summary_of_the_whole_career_is_refused_but_true_ability_is_not():
    random = np.random.default_rng(0)
    horse = RUNS["horse"].factorize()[0]
    ability = random.normal(0, 0.3, horse.max() + 1)[horse]
    performance = pd.Series(ability + random.gumbel(size=len(RUNS)))
    place = performance.groupby(RUNS["race_id"]).rank(ascending=False)
    runs = RUNS.assign(position=place.astype(int).astype(str), won=1.0 * (place == 1))
    check(runs.assign(ability=ability), "ability")

    mean_place = place.groupby(horse).transform("mean").round(2)
    wins = runs["won"].groupby(horse).transform("sum")
    for career in (mean_place, wins):
        with pytest.raises(InputError, match="`career`, which is a mean or total of all a horse's"):
            check(runs.assign(career=career), "career")


def test_the_odds_under_another_name_are_refused():
    with pytest.raises(InputError, match="as the race's own odds do"):
        check(RUNS.assign(chance=1 / RUNS["odds"]), "chance")


@pytest.mark.parametrize("days", [1, 3, 40])
def test_honest_columns_pass(days):
    columns = {
        "tip": np.log(RUNS["odds"]) + NOISE / 2,
        "serial": NOISE.astype(str),
        "empty": np.nan,
        "timeform_note": "a",
    }
    check(RUNS.assign(**columns).head(48 * days), "jockey", "horse", "draw*course", *columns)


def test_the_names_of_a_cards_columns_pass():
    names = KNOWN_BEFORE.split()
    check(RUNS.assign(**dict.fromkeys(names, "a")), *names)


def test_a_name_that_yaml_takes_for_false_is_explained():
    with pytest.raises(InputError, match='needs quotes around a name such as "off"'):
        load_config(yaml.safe_load("factors: [jockey, off]"))


def test_only_the_training_dates_are_judged():
    results = as_history(RUNS.assign(extra=PLACE.where(RUNS["date"] > "2020-03-31")))
    check_factors(results, ["extra"], TRAIN)
    check_factors(results, ["extra"], (date.min, date(2019, 1, 1)))
    with pytest.raises(InputError, match="`extra`, which tells the"):
        check_factors(results, ["extra"], (TRAIN[0], date.max))


def points(results):
    place = results.entries["place"]
    return pd.Series(np.select([place == 1, place <= 3, place <= 6], [3, 1, 0], -1))


def after(results, gains):
    """Each competitor's running total, with today's gain in it."""
    return gains.groupby(results.entries["competitor"], observed=True).cumsum()


def elo_after(results):
    rating = defaultdict(float)
    saved = []
    for _, contest in results.entries.groupby("contest"):
        before = np.array([rating[name] for name in contest["competitor"]])
        expected = (1 / (1 + 10 ** ((before - before[:, None]) / 400))).mean(axis=1)
        scored = (len(contest) + 0.5 - contest["place"]) / len(contest)
        updated = before + 30 * (scored - expected)
        saved.extend(updated)
        rating.update(zip(contest["competitor"], updated, strict=True))
    return pd.Series(saved)


LONG_RUNS = history(days=100)
LONG = as_history(LONG_RUNS)
LONG_NOISE = np.random.default_rng(1).normal(size=len(LONG_RUNS))
TOTAL = after(LONG, points(LONG))
SAVED = {
    "points": TOTAL + 3 * LONG_NOISE,
    "negative and scaled": -100 * (TOTAL + 3 * LONG_NOISE),
    "wins": after(LONG, LONG_RUNS["won"]) + LONG_NOISE / 2,
    "prize money": after(LONG, np.exp(2 * points(LONG))),
    "elo": elo_after(LONG) + 10 * LONG_NOISE,
    "grades": pd.cut(TOTAL, 26, labels=list(ascii_lowercase)).astype(str),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_rating_saved_after_its_race_is_refused_and_passes_as_it_stood_before(name):
    assert "`ratings` names `extra`, which was saved after its race" in refusal(LONG, SAVED[name])
    assert refusal(LONG, SAVED[name].groupby(LONG_RUNS["horse"]).shift()) == ""


def without_odds(results):
    outcomes = results.outcomes.assign(odds=np.nan)
    return History(results.contests, results.entries, outcomes, results.sport)


@pytest.mark.parametrize("name", SAVED)
def test_a_rating_saved_after_its_race_is_refused_without_odds_too(name):
    results = without_odds(LONG)
    assert re.search("saved after its race|gives the result", refusal(results, SAVED[name]))
    assert refusal(results, SAVED[name].groupby(LONG_RUNS["horse"]).shift()) == ""


@pytest.mark.parametrize("kind", ["racing", "no draws", "common draws"])
@pytest.mark.parametrize("error", [0, 0.5])
def test_without_odds_a_rating_that_follows_the_news_passes(kind, error):
    """Its change goes with today's result and not with the last one, as a leak's does."""
    market = Market(kind, None, 0, contests=4000)
    random = np.random.default_rng(0)
    field = market.kind.field
    news = pd.Series(random.normal(0, 0.15, market.competitor.size))
    strength = news.groupby(market.competitor.ravel()).cumsum().to_numpy()
    market.truth[:, :field] = strength.reshape(-1, field)
    rating = strength + error * random.normal(size=len(strength))
    assert refusal(without_odds(market.history(1)), rating) == ""


def test_a_postgame_rating_of_matches_without_odds_is_refused(shared):
    results = history_of([shared / "cases/postgame-rating.csv"])
    train = (date(2022, 2, 15), date(2022, 7, 15))
    with pytest.raises(InputError, match=r"saved after its match: its change .* follows today's"):
        check_columns(results, ["postgame_rating"], train, "ratings")
    before = results.entries.groupby("competitor")["postgame_rating"].shift()
    assert refusal(results, before, train) == ""


def test_a_column_that_is_missing_or_changes_with_the_result_is_refused():
    some_beaten = (LONG.entries["place"] > 6) & (LONG_NOISE > 0)
    assert "by whether it is missing" in refusal(LONG, LONG_RUNS["weight_lb"].mask(some_beaten))
    switches = after(LONG, 1 * some_beaten) + pd.factorize(LONG_RUNS["horse"])[0]
    gear = (switches % 2).map({0: "x", 1: "y"})
    assert "whether it has changed since the last run" in refusal(LONG, gear)


@pytest.mark.parametrize("races", [30, 150, 600])
def test_a_real_edge_is_seldom_refused(races):
    results = LONG.select(LONG.contests.index < races)
    won = results.entries["won"]
    random = np.random.default_rng(races)
    for _ in range(30):
        assert refusal(results, random.normal(size=len(won)) + 0.35 * won) == ""


def test_the_strongest_column_is_the_one_with_the_edge():
    edge = LONG_NOISE + 0.6 * LONG_RUNS["won"]
    forecast = np.log(LONG_RUNS["odds"]) + LONG_NOISE[::-1] / 3
    results = with_columns(LONG, edge=edge, forecast=forecast)
    assert strongest_column(results, ["jockey", "forecast", "edge", "draw"], ALWAYS) == "edge"


def test_a_column_of_whole_races_may_not_tell_the_upsets_or_the_dead_heats():
    race = LONG.entries["contest"]
    is_tied = np.random.default_rng(0).random(len(LONG.contests)) < 0.1
    first_two = is_tied[race] & (LONG.entries["place"] <= 2)
    results = as_history(LONG_RUNS.assign(won=LONG_RUNS["won"].mask(first_two, 0.5)))
    winners_odds = LONG_RUNS["odds"].groupby(race).first()

    check_contest_column(results, pd.Categorical(results.contests["course"]), "course", "only")
    with pytest.raises(InputError, match="`only` names `x`, which tells how well the winner was"):
        check_contest_column(results, pd.Categorical(winners_odds.round()), "x", "only")
    with pytest.raises(InputError, match="`x`, which tells which races were drawn or tied"):
        check_contest_column(results, pd.Categorical(is_tied), "x", "only")


@pytest.mark.parametrize(
    ("name", "train", "honest", "leaks"),
    [
        (
            "hong-kong",
            (date(2021, 1, 1), date(2022, 12, 31)),
            "draw jockey trainer body_weight gear race_class",
            "early_position turn_position first_section_s last_section_s time_s",
        ),
        (
            "britain-ireland",
            (date(2024, 7, 1), date(2024, 12, 31)),
            "draw jockey trainer official_rating headgear age",
            "rpr topspeed",
        ),
    ],
)
def test_real_columns_are_told_apart_without_their_names(shared, name, train, honest, leaks):
    results = history_of([shared / f"data/racing/{name}-full.csv.gz"])
    noise = np.random.default_rng(0).normal(size=len(results.entries))
    total = after(results, points(results))
    made = {
        "earlier": total - points(results) + 3 * noise,
        "edge": noise + 0.35 * results.entries["won"],
    }
    check_columns(with_columns(results, **made), [*honest.split(), *made], train, "ratings")

    # Without odds, even the market's own opinion is an honest column.
    made["opinion"] = -np.log(results.outcomes["odds"].to_numpy())
    unpriced = without_odds(with_columns(results, **made))
    check_columns(unpriced, [*honest.split(), "weight", *made], train, "ratings")

    # Where all finish, an empty cell cannot give a column away.
    finishers = results.entries.groupby("contest")["place"].count()
    all_finished = results.select(finishers == results.sizes)
    for leak in leaks.split():
        assert refusal(results, results.column(leak), train), leak
        assert refusal(all_finished, all_finished.column(leak), train), leak

    with pytest.raises(InputError, match="`factors` names `extra`, which was saved after its race"):
        check_factors(with_columns(results, extra=total + 3 * noise), ["extra"], train)


def test_real_cards_pass_and_a_renamed_rpr_does_not(shared, tmp_path):
    text = (shared / "data/racing/formats/raceform-2015.csv").read_text()
    (tmp_path / "races.csv").write_text(text.replace(",rpr,", ",merit,", 1))
    results = history_of([tmp_path / "races.csv"])
    check_factors(results, ("jockey", "trainer", "draw", "or", "age", "sire", "num"), ALWAYS)
    with pytest.raises(InputError, match="`merit`, which tells the"):
        check_factors(results, ["merit"], ALWAYS)
