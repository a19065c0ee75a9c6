"""Draws and prices as they are read, and that no later row changes how an earlier one is."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from hodgerank.contests.reading.options import ReadOptions, StudyReadOptions
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.simulator import simulate
from hodgerank.errors import InputError

NAN = np.nan
TRAINED = date(2021, 1, 20)
TWO_WAY = {"home_odds": 1.8, "away_odds": 2.1}
THREE_WAY = {"home_odds": 2.2, "draw_odds": 3.4, "away_odds": 3.4}


def matches(count=40, first="2021-01-01", **columns):
    """One a day, which the sides win in turn."""
    table = pd.DataFrame({"date": pd.date_range(first, periods=count), "home": "Ash"})
    table = table.assign(away="Elm", home_score=np.resize([2, 0], count), away_score=1)
    return table.assign(**columns)


def football(count=40, first="2021-01-01", **books):
    names = {"home": "HomeTeam", "away": "AwayTeam", "home_score": "FTHG", "away_score": "FTAG"}
    table = matches(count, first, Div="E0").rename(columns=names)
    for code, home_odds in books.items():
        table[[f"{code}H", f"{code}D", f"{code}A"]] = home_odds, 3.4, 3.4
    return table


def tennis(winners, ranks, first):
    dates = pd.date_range(first, periods=len(winners))
    table = pd.DataFrame({"Date": dates, "Winner": winners, "WRank": ranks})
    return table.assign(Loser="Oak O.", LRank=9)


def read(table, **options):
    return read_results(table, StudyReadOptions(trained_until=TRAINED, **options))


def doubts(results):
    return results.counts.query("status == 'doubted'")["what"].tolist()


@pytest.mark.parametrize(
    ("odds", "drawn", "rule"),
    [
        (THREE_WAY, [], "outcome"),
        (TWO_WAY, [3], "void"),
        ({}, [3], "outcome"),
        ({}, [30], "void"),
    ],
)
def test_the_rule_for_draws_follows_from_the_odds_and_the_training_dates(odds, drawn, rule):
    table = matches(**odds)
    table.loc[drawn, "home_score"] = 1
    assert read(table).sport.draw_rule == rule
    assert read(table, draws="dead_heat").sport.draw_rule == "dead_heat"


def test_odds_that_price_the_draw_are_never_settled_as_if_they_did_not():
    table = pd.concat([matches(30, **TWO_WAY), matches(10, "2021-03-01", **THREE_WAY)])
    outcomes = read(matches(**THREE_WAY), draws="void").history.outcomes
    assert outcomes["odds"].isna().all()
    results = read(table)
    assert results.history.outcomes["odds"].notna().tolist() == [True] * 60 + [False] * 20
    assert doubts(results) == ["matches whose odds price the draw, though `draws` is void"]


def test_a_race_has_only_dead_heats():
    with pytest.raises(InputError, match="a tie in a race is a dead heat"):
        read(simulate(0, years=0.1), draws="void")


def with_odds_of(table, home_odds):
    return table.assign(home_odds=home_odds, away_odds=home_odds)


# Each has some results, and later ones that once changed how those were read.
LATER_ROWS = {
    "a draw": (matches(), matches(1, "2021-03-01", home_score=1)),
    "a price of the draw": (matches(**TWO_WAY), matches(2, "2021-03-01", **THREE_WAY)),
    "the usual book": (
        with_odds_of(matches(), np.resize([1.87] * 9 + [2.04], 40)),
        with_odds_of(matches(50, "2021-03-01"), 1.75),
    ),
    "margins": (
        matches(winner="H").drop(columns=["home_score", "away_score"]),
        matches(2, "2021-03-01"),
    ),
    "a home side": (
        matches().rename(columns=lambda name: name.replace("home", "first")).rename(
            columns=lambda name: name.replace("away", "second")
        ),
        matches(2, "2021-03-01"),
    ),
    "a name in capitals": (matches(), matches(2, "2021-03-01", home="ASH")),
    "a spelling": (football(), football(90, "2021-03-01").assign(HomeTeam="ASH")),
    "a namesake": (football(), football(2, "2021-03-01").assign(Div="SC0")),
    "a word's case": (matches(cup="Shield"), matches(90, "2021-03-01", cup="SHIELD")),
    "a column's type": (
        football().assign(HS=3, AS=4),
        football(2, "2021-03-01").assign(home_shots="5", away_shots="-"),
    ),
    "a longer name": (
        tennis(["Ash A."] * 9 + ["Ash-Elm A.B."] * 20, 50, "2021-01-01"),
        tennis(["Ash A."], 300, "2021-03-01"),
    ),
}  # fmt: skip


@pytest.mark.parametrize("change", LATER_ROWS)
def test_a_later_file_changes_nothing_in_the_earlier_contests(tmp_path, change):
    files = [tmp_path / "early.csv", tmp_path / "late.csv"]
    for table, file in zip(LATER_ROWS[change], files, strict=True):
        table.to_csv(file, index=False)
    assert_same_start(read(files).history, read(files[:1]).history)


def assert_same_start(longer, history):
    assert longer.sport == history.sport
    found = longer.between(date.min, history.contests["date"].max().date())
    pairs = [(found.by_entry(), history.by_entry()), (found.outcomes, history.outcomes)]
    for table, expected in pairs:
        table = table[expected.columns]
        pd.testing.assert_frame_equal(table, expected, check_categorical=False)


@pytest.mark.parametrize("change", ["the usual book", "a longer name"])
def test_nor_do_later_rows_of_the_same_file(change):
    early, late = LATER_ROWS[change]
    assert_same_start(read(pd.concat([early, late])).history, read(early).history)


def test_earlier_days_alone_decide_whether_another_bookmaker_stands_in():
    table = football(31, PS=2.2, Avg=2.1)
    table.loc[8, "PSH"] = NAN
    table.loc[12:, "PSH"] = NAN
    odds = read(table).rows["odds"][::2].to_numpy()
    np.testing.assert_array_equal(odds[:10], read(table[:10]).rows["odds"][::2])
    assert np.isnan(odds[8])
    assert (odds[15:] == 2.1).all()


def test_from_the_day_that_pinnacles_odds_are_disowned_the_average_serves():
    table = football(4, "2025-07-21", PS=2.2, Avg=2.1, PSC=2.3, AvgC=2.15)
    results = read_results(table)
    assert results.rows["odds"][::2].tolist() == [2.2, 2.2, 2.1, 2.1]
    assert results.rows["closing_odds"][::2].tolist() == [2.3, 2.3, 2.15, 2.15]
    assert not doubts(results)
    assert (read_results(table, ReadOptions(bookmaker="PS")).rows["odds"][::2] == 2.2).all()

    closing_only = read_results(football(4, "2025-07-21", PSC=2.3, AvgC=2.15))
    assert closing_only.rows["odds"][::2].tolist() == [2.3, 2.3, 2.15, 2.15]
    alone = read_results(football(4, "2025-07-21", PS=2.2))
    assert doubts(alone) == ["matches with the odds of PS, for lack of those of Avg"]


@pytest.mark.parametrize("kind", ["paid_odds", "closing_odds"])
def test_a_price_for_one_outcome_alone_is_used(kind):
    prices = {f"home_{kind}": [2.1, NAN, NAN, 0], f"draw_{kind}": [NAN, 3.3, 0, NAN]}
    results = read(matches(4, **THREE_WAY, **prices))
    found = results.history.outcomes[kind]
    assert found.dropna().to_dict() == {0: 2.1, 5: 3.3}
    assert len(doubts(results)) == 2


@pytest.mark.parametrize("stake", [2, 10, 100])
def test_dividends_are_refused_as_the_wrong_unit(stake):
    runs = simulate(0, years=0.1)
    runs["odds"] = runs["odds"].clip(upper=100)
    dividends = (stake * runs["odds"]).where(runs["position"].astype(str) == "1")
    tables = [
        runs.assign(paid_odds=dividends),
        runs.assign(closing_odds=stake * runs["odds"]),
        runs.assign(odds=stake * runs["odds"]),
        matches(**TWO_WAY, home_paid_odds=stake * 1.8),
    ]
    for table in tables:
        with pytest.raises(InputError, match="look to be dividends"):
            read_results(table)
    trusted = read_results(tables[0], ReadOptions(trust=["paid_odds"]))
    assert trusted.rows["paid_odds"].max() == dividends.max()


def test_an_exchanges_longer_prices_are_no_dividends():
    runs = simulate(0, years=0.1)
    results = read_results(runs.assign(paid_odds=runs["odds"] ** 1.2))
    assert results.rows["paid_odds"].notna().all()
