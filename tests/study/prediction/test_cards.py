"""Which names on a card are those of the results, and what is said of the rest."""

from datetime import date

import pandas as pd
import pytest

from hodgerank.contests.reading import POOL
from hodgerank.errors import InputError
from hodgerank.study.prediction.card import (
    check_races,
    report_last_result,
    report_unknown_horses,
    warn_of_new_levels,
)
from hodgerank.study.prediction.card_names import spelled_as_in


def horses(*names):
    return pd.DataFrame({"horse": pd.Categorical(names)})


@pytest.mark.parametrize(
    ("results", "card", "read"),
    [
        (["Óg O'Hara", "St. Just-Now"], ["OG OHARA", "st just now"], ["Óg O'Hara", "St. Just-Now"]),
        (["Ash (GB)", "Elm (IRE)"], ["Ash", "Elm"], ["Ash (GB)", "Elm (IRE)"]),
        (["Ash (GB)", "Ash (IRE)", "Elm (IRE)"], ["Ash", "elm(ire)"], ["Ash (GB)", "Elm (IRE)"]),
        (["Ash", "Elm (IRE)"], ["Ash (GB)"], ["Ash"]),
        (["7", "012"], ["07", "12"], ["7", "012"]),
        (["Ash (IRE)"], ["Ash", "Elm (IRE)"], None),
        (["Ash", "Elm (IRE)"], ["Ash (IRE)"], None),
        (["Ash (GB)"], ["Ash (FR)"], None),
        (["15", "1", "4yo", "ハル"], ["1.5", "-1", "4yo+", "バル"], None),
    ],
)
def test_names_match_only_where_they_can_mean_nothing_else(results, card, read):
    assert spelled_as_in(horses(*results), horses(*card), ["horse"])["horse"].tolist() == (
        read or card
    )


def test_a_name_that_fits_two_horses_is_refused_unless_one_has_not_run_lately():
    results = horses("Ash (FR)", "Ash (GB)")
    with pytest.raises(InputError, match=r"Ash may be Ash \(FR\) or Ash \(GB\)"):
        spelled_as_in(results, horses("Ash"), ["horse"])
    assert spelled_as_in(results[1:], horses("Ash"), ["horse"])["horse"].item() == "Ash (GB)"


@pytest.mark.parametrize("country", ["SC", "Costa Rica"])
def test_a_name_that_fits_clubs_in_two_countries_is_refused_however_long_their_names(country):
    results = horses("Rangers (Chile)", f"Rangers ({country})", "Arsenal").assign(
        **{POOL: ["Chile", country, "E"]}
    )
    with pytest.raises(
        InputError, match=rf"Rangers may be Rangers \(Chile\) or Rangers \({country}\)"
    ):
        spelled_as_in(results, horses("Rangers"), ["horse"])
    read = spelled_as_in(
        results, horses("rangers (chile)", "Arsenal (Chile)", "Arsenal (E)"), ["horse"]
    )
    assert read["horse"].tolist() == ["Rangers (Chile)", "Arsenal (Chile)", "Arsenal"]


def test_a_name_that_the_results_hold_is_never_taken_for_another():
    assert (
        spelled_as_in(horses("Ash (FR)", "Ash")[:1], horses("Ash"), ["horse"])["horse"].item()
        == "Ash"
    )


def test_a_factors_column_may_be_spelled_otherwise():
    recent, card = pd.DataFrame({"race_class": [1]}), pd.DataFrame({"raceclass": [1]})
    assert spelled_as_in(recent, card, ["race_class"]).equals(recent)


def test_an_unknown_horses_namesake_is_named(caplog):
    report_unknown_horses(["Ash (FR)"], 8, horses("Ash (GB)")["horse"])
    assert "Ash (FR) (the results have Ash (GB))" in caplog.text


def test_a_new_distance_in_a_factor_is_named(caplog):
    warn_of_new_levels(
        pd.DataFrame({"distance_m": [1200.0]}),
        pd.DataFrame({"distance_m": [1207.0]}),
        ["distance_m"],
    )
    assert "`distance_m`: 1207." in caplog.text


def test_a_race_not_yet_run_is_no_result():
    runs = pd.DataFrame({"date": pd.to_datetime(["2020-01-01", "2020-03-01"]), "won": [1.0, 0.0]})
    assert report_last_result(runs, pd.Timestamp("2020-03-02")) == date(2020, 1, 1)


def test_a_course_typed_in_two_ways_is_one_course():
    card = pd.DataFrame(
        {"race_id": "r", "course": pd.Categorical(["ST", "st.", None]), "odds": 2.5}
    )
    check_races(card)
    with pytest.raises(InputError, match="more than one `course`"):
        check_races(card.assign(course=["ST", "HV", "ST"]))
