"""Which names on a card are those of the results, and what is said of the rest."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from hodgerank.contests.building import build_history
from hodgerank.contests.reading.options import POOL
from hodgerank.contests.sport import FOOTBALL, RACING
from hodgerank.errors import InputError
from hodgerank.study.prediction.card_checks import (
    check_contests,
    report_unknown,
    warn_of_new_levels,
)
from hodgerank.study.prediction.card_names import spelled_as_in
from hodgerank.study.prediction.evidence import report_last_result


def entries(*names):
    return pd.DataFrame({"competitor": pd.Categorical(names)})


def read_names(results, *names):
    """Return the names of a card as they are read beside those results."""
    card = spelled_as_in(results, entries(*names), ["competitor"], RACING)
    return card["competitor"].tolist()


def history_of(**columns):
    """Return three entries of one race without a result, but for the columns given."""
    usual = {
        "date": pd.Timestamp("2020-01-01"),
        "contest_id": "r",
        "competitor": ["Ash", "Elm", "Oak"],
        "position": None,
        "won": 0.0,
        "margin": np.nan,
        "odds": 2.5,
    }
    rows = pd.DataFrame(usual | columns)
    texts = rows.select_dtypes(exclude=["number", "datetime"])
    return build_history(rows.astype(dict.fromkeys(texts, "category")), RACING)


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
    assert read_names(entries(*results), *card) == (read or card)


def test_a_name_that_fits_two_horses_is_refused_unless_one_has_not_run_lately():
    results = entries("Ash (FR)", "Ash (GB)")
    with pytest.raises(InputError, match=r"`horse`, Ash may be Ash \(FR\) or Ash \(GB\)"):
        read_names(results, "Ash")
    assert read_names(results[1:], "Ash") == ["Ash (GB)"]


@pytest.mark.parametrize("country", ["SC", "Costa Rica"])
def test_a_name_that_fits_clubs_in_two_countries_is_refused_however_long_their_names(country):
    results = entries("Rangers (Chile)", f"Rangers ({country})", "Arsenal")
    results[POOL] = ["Chile", country, "E"]
    message = rf"Rangers may be Rangers \(Chile\) or Rangers \({country}\)"
    with pytest.raises(InputError, match=message):
        read_names(results, "Rangers")
    read = read_names(results, "rangers (chile)", "Arsenal (Chile)", "Arsenal (E)")
    assert read == ["Rangers (Chile)", "Arsenal (Chile)", "Arsenal"]


def test_a_name_that_the_results_hold_is_never_taken_for_another():
    recent = entries("Ash (FR)", "Ash")[:1]
    assert read_names(recent, "Ash") == ["Ash"]


def test_a_factors_column_may_be_spelled_otherwise():
    recent = pd.DataFrame({"race_class": [1]})
    card = pd.DataFrame({"raceclass": [1]})
    assert spelled_as_in(recent, card, ["race_class"], RACING).equals(recent)


def test_an_unknown_horses_namesake_is_named(caplog):
    report_unknown(["Ash (FR)"], 8, entries("Ash (GB)")["competitor"], RACING)
    assert "Ash (FR) (the results have Ash (GB))" in caplog.text


def test_a_message_has_the_sports_words_and_the_users_own_text():
    unknown = [f"Race horse {{{number}}}" for number in range(50)]
    with pytest.raises(InputError, match=r"card's 50 teams .* such as Race horse \{0\}, and"):
        report_unknown(unknown, 50, entries("Ajax")["competitor"], FOOTBALL)


def test_a_new_distance_in_a_factor_is_named(caplog):
    recent = pd.DataFrame({"distance": [1200.0]})
    card = pd.DataFrame({"distance": [1207.0]})
    warn_of_new_levels(recent, card, ["distance"])
    assert "`distance_m`: 1207." in caplog.text


def test_a_race_not_yet_run_is_no_result():
    days = pd.to_datetime(["2020-01-01", "2020-01-01", "2020-03-01"])
    history = history_of(date=days, contest_id=["a", "a", "b"], won=[1.0, 0.0, 0.0])
    assert report_last_result(history, pd.Timestamp("2020-03-02")) == date(2020, 1, 1)


def test_a_course_typed_in_two_ways_is_one_course():
    check_contests(history_of(course=["ST", "st.", None]))
    with pytest.raises(InputError, match="more than one `course`"):
        check_contests(history_of(course=["ST", "HV", "ST"]))
