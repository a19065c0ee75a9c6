from datetime import date

import numpy as np
import pandas as pd
import pytest
import yaml
from form_cases import history

from hodgerank.config import load_config
from hodgerank.contests.reading import read_results
from hodgerank.errors import InputError
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.leaks import check_factors

RUNS = history()
TRAIN = (date(2020, 1, 1), date(2020, 3, 31))
NOISE = np.random.default_rng(0).normal(size=len(RUNS))
PLACE = RUNS["position"].astype(int)
RESULTS = """RPR ts time secs Prize won position pos result ovr_btn btn beaten_lengths lengths_behind odds SP dec
win_odds place_odds finish_time sec_time3 time2 position_sec1 behind_sec4 win_dividend1 comment jockey*rpr
sec1_time section_time_2 split_1 last_400m running_position_1 finish_time_secs official_time Pla."""
OFFSET = RUNS["race_id"].factorize()[0] * 37 % 100


def check(runs, *factors):
    check_factors(runs, FormParameters(factors=factors), TRAIN)


@pytest.mark.parametrize("name", RESULTS.split())
def test_result_columns_are_refused_by_name(name):
    with pytest.raises(InputError, match="tells a race's result or its odds"):
        check(RUNS, name)


@pytest.mark.parametrize(
    "column",
    [
        OFFSET - RUNS["beaten_lengths"] + 3 * NOISE,  # a speed figure, comparable only within a race
        OFFSET + RUNS["beaten_lengths"],
        PLACE.map({1: "gold", 2: "silver", 3: "bronze"}).fillna("none"),
        pd.Series([f"note {row}" for row in RUNS.index]).where(PLACE <= 2),
        PLACE.where(RUNS["date"] < "2020-01-15"),
    ],
    ids=["higher is better", "lower is better", "words", "given or not", "in a few races"],
)
def test_a_result_under_another_name_is_refused(column):
    with pytest.raises(InputError, match=r"`extra`, which alone picks the training races' winners"):
        check(RUNS.assign(extra=column.astype(str).astype("category")), "jockey", "extra*course")


def test_a_result_split_over_two_crossed_columns_is_refused():
    with pytest.raises(InputError, match=r"`a\*b`, which alone picks"):
        check(RUNS.assign(a=NOISE > 0, b=(NOISE > 0) ^ (PLACE == 1)), "a*b")


@pytest.mark.parametrize("blank", [np.nan, "-"])
def test_a_column_that_only_finishers_have_is_refused(blank):
    stopped = PLACE == 8
    runs = RUNS.assign(position=RUNS["position"].mask(stopped, "PU"), clock=[f"1:{row}" for row in RUNS.index])
    check(runs, "clock", "jockey", "horse")
    with pytest.raises(InputError, match="`clock`, which tells the runners that did not finish"):
        check(runs.assign(clock=runs["clock"].mask(stopped, blank)), "clock")


def test_the_odds_under_another_name_are_refused():
    with pytest.raises(InputError, match="as the race's own odds do"):
        check(RUNS.assign(chance=1 / RUNS["odds"]), "chance")


@pytest.mark.parametrize("days", [1, 3, 40])
def test_honest_columns_pass(days):
    runs = RUNS.assign(tip=np.log(RUNS["odds"]) + NOISE / 2, serial=NOISE.astype(str), empty=np.nan, timeform_note="a")
    check(runs.head(48 * days), "jockey", "horse", "draw*course", "tip", "serial", "empty", "timeform_note")


def test_the_names_of_a_cards_columns_pass():
    names = ["or", "official_rating", "off", "off_time", "race_time", "post_position", "last_run", "last_position"]
    check(RUNS.assign(**dict.fromkeys(names, "a")), *names)


def test_a_name_that_yaml_takes_for_false_is_explained():
    with pytest.raises(InputError, match='needs quotes around a name such as "off"'):
        load_config(yaml.safe_load("factors: [jockey, off]"))


def test_only_the_training_dates_are_judged():
    runs = RUNS.assign(extra=PLACE.where(RUNS["date"] > "2020-03-31"))
    check(runs, "extra")
    with pytest.raises(InputError, match="`extra`, which alone picks"):
        check_factors(runs, FormParameters(factors="extra"), (TRAIN[0], date.max))


def test_real_cards_pass_and_a_renamed_rpr_does_not(shared, tmp_path):
    renamed = tmp_path / "races.csv"
    renamed.write_text((shared / "data/racing/formats/raceform-2015.csv").read_text().replace(",rpr,", ",merit,", 1))
    runs, always = read_results([renamed]).runs, (date(2000, 1, 1), date(2030, 1, 1))
    check_factors(runs, FormParameters(factors=("jockey", "trainer", "draw", "or", "age", "sire", "num")), always)
    with pytest.raises(InputError, match="`merit`, which alone picks"):
        check_factors(runs, FormParameters(factors="merit"), always)
