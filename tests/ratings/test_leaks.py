from collections import defaultdict
from datetime import date
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
import yaml
from form_cases import history

from hodgerank.config import load_config
from hodgerank.contests.reading import read_results
from hodgerank.errors import InputError
from hodgerank.ratings.factors import numbers
from hodgerank.ratings.leaks import check_columns, check_factors, strongest_column

RUNS = history()
TRAIN = (date(2020, 1, 1), date(2020, 3, 31))
NOISE = np.random.default_rng(0).normal(size=len(RUNS))
PLACE = RUNS["position"].astype(int)
RESULTS = """RPR ts time secs Prize won position pos result ovr_btn btn beaten_lengths lengths_behind odds SP dec
win_odds place_odds finish_time sec_time3 time2 position_sec1 behind_sec4 win_dividend1 comment jockey*rpr
sec1_time section_time_2 split_1 last_400m running_position_1 finish_time_secs official_time Pla."""
OFFSET = RUNS["race_id"].factorize()[0] * 37 % 100


def check(runs, *factors):
    check_factors(runs, factors, TRAIN)


@pytest.mark.parametrize("name", RESULTS.split())
def test_result_columns_are_refused_by_name(name):
    with pytest.raises(InputError, match="tells a race's result or its odds"):
        check(RUNS, name)


@pytest.mark.parametrize(
    "column",
    [
        OFFSET
        - RUNS["beaten_lengths"]
        + 3 * NOISE,  # a speed figure, comparable only within a race
        OFFSET + RUNS["beaten_lengths"],
        PLACE.map({1: "gold", 2: "silver", 3: "bronze"}).fillna("none"),
        pd.Series([f"note {row}" for row in RUNS.index]).where(PLACE <= 2),
        PLACE.where(RUNS["date"] < "2020-01-15"),
    ],
    ids=["higher is better", "lower is better", "words", "given or not", "in a few races"],
)
def test_a_result_under_another_name_is_refused(column):
    with pytest.raises(InputError, match="`extra`, which tells the"):
        check(RUNS.assign(extra=column.astype(str).astype("category")), "jockey", "extra*course")


def test_a_result_split_over_two_crossed_columns_is_refused():
    with pytest.raises(InputError, match=r"`a\*b`, which tells the"):
        check(RUNS.assign(a=NOISE > 0, b=(NOISE > 0) ^ (PLACE == 1)), "a*b")


@pytest.mark.parametrize("blank", [np.nan, "-"])
def test_a_column_that_only_finishers_have_is_refused(blank):
    stopped = PLACE == 8
    runs = RUNS.assign(
        position=RUNS["position"].mask(stopped, "PU"), clock=[f"1:{row}" for row in RUNS.index]
    )
    check(runs, "clock", "jockey", "horse")
    with pytest.raises(InputError, match="`clock`, which tells the runners that did not finish"):
        check(runs.assign(clock=runs["clock"].mask(stopped, blank)), "clock")


def test_a_summary_of_the_whole_career_is_refused_but_true_ability_is_not():
    random, horse = np.random.default_rng(0), RUNS["horse"].factorize()[0]
    ability = random.normal(0, 0.3, horse.max() + 1)[horse]
    place = (
        pd.Series(ability + random.gumbel(size=len(RUNS)))
        .groupby(RUNS["race_id"])
        .rank(ascending=False)
    )
    runs = RUNS.assign(
        position=place.astype(int).astype(str), won=1.0 * (place == 1), ability=ability
    )
    check(runs, "ability")
    for career in (
        place.groupby(horse).transform("mean").round(2),
        runs["won"].groupby(horse).transform("sum"),
    ):
        with pytest.raises(
            InputError, match="`career`, which is a mean or total of all a competitor's results"
        ):
            check(runs.assign(career=career), "career")


def test_the_odds_under_another_name_are_refused():
    with pytest.raises(InputError, match="as the race's own odds do"):
        check(RUNS.assign(chance=1 / RUNS["odds"]), "chance")


@pytest.mark.parametrize("days", [1, 3, 40])
def test_honest_columns_pass(days):
    runs = RUNS.assign(
        tip=np.log(RUNS["odds"]) + NOISE / 2,
        serial=NOISE.astype(str),
        empty=np.nan,
        timeform_note="a",
    )
    check(
        runs.head(48 * days),
        "jockey",
        "horse",
        "draw*course",
        "tip",
        "serial",
        "empty",
        "timeform_note",
    )


def test_the_names_of_a_cards_columns_pass():
    names = [
        "or",
        "official_rating",
        "off",
        "off_time",
        "race_time",
        "post_position",
        "last_run",
        "last_position",
    ]
    check(RUNS.assign(**dict.fromkeys(names, "a")), *names)


def test_a_name_that_yaml_takes_for_false_is_explained():
    with pytest.raises(InputError, match='needs quotes around a name such as "off"'):
        load_config(yaml.safe_load("factors: [jockey, off]"))


def test_only_the_training_dates_are_judged():
    runs = RUNS.assign(extra=PLACE.where(RUNS["date"] > "2020-03-31"))
    check(runs, "extra")
    with pytest.raises(InputError, match="`extra`, which tells the"):
        check_factors(runs, ["extra"], (TRAIN[0], date.max))


def points(runs):
    place = numbers(runs["position"])
    return pd.Series(np.select([place == 1, place <= 3, place <= 6], [3, 1, 0], -1), runs.index)


def after(runs, gains):
    return gains.groupby(runs["horse"], observed=True).cumsum()


def elo_after(runs):
    rating, saved = defaultdict(float), []
    for _, race in runs.groupby("race_id", sort=False):
        before = np.array([rating[horse] for horse in race["horse"]])
        expected = (1 / (1 + 10 ** ((before - before[:, None]) / 400))).mean(axis=1)
        saved.extend(
            before + 30 * ((len(race) + 0.5 - race["position"].astype(int)) / len(race) - expected)
        )
        rating.update(zip(race["horse"], saved[-len(race) :], strict=True))
    return pd.Series(saved)


def refusal(runs, column, dates=(date.min, date.max)):
    """The reason for which a column is refused, or an empty text."""
    try:
        check_columns(runs.assign(extra=column), ["extra"], dates, "ratings")
    except InputError as error:
        return str(error)
    return ""


LONG = history(days=100)
LONG_NOISE = np.random.default_rng(1).normal(size=len(LONG))
SAVED = {
    "points": after(LONG, points(LONG)) + 3 * LONG_NOISE,
    "negative and scaled": -100 * (after(LONG, points(LONG)) + 3 * LONG_NOISE),
    "wins": after(LONG, LONG["won"]) + LONG_NOISE / 2,
    "prize money": after(LONG, np.exp(2 * points(LONG))),
    "elo": elo_after(LONG) + 10 * LONG_NOISE,
    "grades": pd.cut(after(LONG, points(LONG)), 26, labels=list(ascii_lowercase)).astype(str),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_rating_saved_after_its_race_is_refused_and_passes_as_it_stood_before(name):
    assert "`ratings` names `extra`, which was saved after its race" in refusal(LONG, SAVED[name])
    assert refusal(LONG, SAVED[name].groupby(LONG["horse"]).shift()) == ""


def test_a_column_that_is_missing_or_changes_with_the_result_is_refused():
    beaten, coin = LONG["position"].astype(int) > 6, LONG_NOISE > 0
    assert "by whether it is missing" in refusal(LONG, LONG["weight_lb"].mask(beaten & coin))
    switches = after(LONG, 1 * (beaten & coin)) + pd.factorize(LONG["horse"])[0]
    assert "whether it has changed" in refusal(LONG, (switches % 2).map({0: "x", 1: "y"}))


@pytest.mark.parametrize("races", [30, 150, 600])
def test_a_real_edge_is_seldom_refused(races):
    runs, random = LONG.head(8 * races), np.random.default_rng(races)
    edges = [random.normal(size=len(runs)) + 0.35 * runs["won"] for _ in range(30)]
    assert [reason for edge in edges if (reason := refusal(runs, edge))] == []


def test_the_strongest_column_is_the_one_with_the_edge():
    runs = LONG.assign(
        edge=LONG_NOISE + 0.6 * LONG["won"], forecast=np.log(LONG["odds"]) + LONG_NOISE[::-1] / 3
    )
    assert (
        strongest_column(runs, ["jockey", "forecast", "edge", "draw"], (date.min, date.max))
        == "edge"
    )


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
    runs = read_results([shared / f"data/racing/{name}-full.csv.gz"]).runs
    noise, total = np.random.default_rng(0).normal(size=len(runs)), after(runs, points(runs))
    made = {"earlier": total - points(runs) + 3 * noise, "edge": noise + 0.35 * runs["won"]}
    check_columns(runs.assign(**made), [*honest.split(), *made], train, "ratings")
    assert [leak for leak in leaks.split() if not refusal(runs, runs[leak], train)] == []
    with pytest.raises(InputError, match="`factors` names `extra`, which was saved after its race"):
        check_factors(runs.assign(extra=total + 3 * noise), ["extra"], train)


def test_real_cards_pass_and_a_renamed_rpr_does_not(shared, tmp_path):
    renamed = tmp_path / "races.csv"
    renamed.write_text(
        (shared / "data/racing/formats/raceform-2015.csv")
        .read_text()
        .replace(",rpr,", ",merit,", 1)
    )
    runs, always = read_results([renamed]).runs, (date(2000, 1, 1), date(2030, 1, 1))
    check_factors(runs, ("jockey", "trainer", "draw", "or", "age", "sire", "num"), always)
    with pytest.raises(InputError, match="`merit`, which tells the"):
        check_factors(runs, ["merit"], always)
