"""Handicaps and totals are read as their publishers mean them, and settle as a bookmaker's do."""

import io

import numpy as np
import pandas as pd
import pytest

from hodgerank.contests.markets import MARKETS
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_card, read_results
from hodgerank.errors import InputError

MATCH = {"date": "2024-01-06", "home": "Elm", "away": "Ash", "home_score": 2, "away_score": 1}
FOOTBALL = (
    "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,PSH,PSD,PSA,MaxH,MaxD,MaxA,P>2.5,P<2.5,Max>2.5,Max<2.5,"
    "AHh,PAHH,PAHA,MaxAHH,MaxAHA,PSCH,PSCD,PSCA,MaxCH,MaxCD,MaxCA,PC>2.5,PC<2.5,AHCh,PCAHH,PCAHA\n"
    "E0,06/01/2024,Elm,Ash,2,1,1.7,3.9,5.2,1.75,4,5.5,1.8,2.1,1.85,2.15,"
    "-0.75,1.9,2.02,1.95,2.05,1.6,4.1,6,1.65,4.2,6.4,1.7,2.25,-1,2.06,1.86\n"
)
OLD_FOOTBALL = (
    "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,PSH,PSD,PSA,BbMx>2.5,BbAv>2.5,BbMx<2.5,BbAv<2.5,"
    "BbAH,BbAHh,BbMxAHH,BbAvAHH,BbMxAHA,BbAvAHA,B365AHH,B365AHA,B365AH\n"
    "E0,06/01/13,Elm,Ash,2,1,1.7,3.9,5.2,1.85,1.75,2.15,2.05,"
    "23,-0.75,1.95,1.85,2.05,2,2.2,1.7,-1\n"
)
NFL = (
    "game_id,gameday,away_team,away_score,home_team,home_score,total,away_moneyline,home_moneyline,"
    "spread_line,away_spread_odds,home_spread_odds,total_line,under_odds,over_odds\n"
    "a,2024-01-06,ASH,20,ELM,23,43,136,-150,3,101,-125,40.5,-110,100\n"
)


def history(table, **options):
    if isinstance(table, str):
        table = pd.read_csv(io.StringIO(table), dtype=str)
    return read_results(pd.DataFrame(table), ReadOptions(**options)).history


def listed(outcomes, *columns):
    return outcomes[list(columns)].to_numpy().tolist()


def season(sign=1, matches=60, **columns):
    """Matches that the home side, which gives a start, wins four times in five."""
    days = pd.date_range("2024-01-01", periods=matches)
    scores = np.where(np.arange(matches) % 5, 3, 0)
    played = MATCH | {"date": days, "home_score": scores, "handicap": -sign * 1.25}
    return played | {"home_handicap_odds": 1.9, "away_handicap_odds": 2.0} | columns


@pytest.mark.parametrize(
    ("line", "lead", "home_gets", "away_gets"),
    [
        (0, 0, 10, 10),
        (0, 1, 20, 0),
        (-0.25, 0, 5, 15),
        (-0.25, 1, 20, 0),
        (0.25, 0, 15, 5),
        (0.25, -1, 0, 20),
        (-0.5, 0, 0, 20),
        (-0.75, 0, 0, 20),
        (-0.75, 1, 15, 5),
        (-0.75, 2, 20, 0),
        (-1, 1, 10, 10),
        (1.75, -2, 5, 15),
        (2.25, -2, 15, 5),
    ],
)
def test_ten_at_evens_on_a_handicap_returns_what_a_bookmaker_pays(line, lead, home_gets, away_gets):
    match = MATCH | {"home_score": 3 + lead, "away_score": 3, "start": line}
    outcomes = history([match], columns={"handicap": "start"}).market("handicap")
    assert listed(outcomes, "selection", "line") == [["Elm", line], ["Ash", -line]]
    assert (10 * MARKETS["handicap"].returns(outcomes, 2.0)).tolist() == [home_gets, away_gets]


@pytest.mark.parametrize(
    ("line", "over_gets", "under_gets"),
    [(2.25, 20, 0), (2.5, 20, 0), (2.75, 15, 5), (3, 10, 10), (3.25, 5, 15), (3.5, 0, 20)],
)
def test_ten_at_evens_on_three_goals_returns_what_a_bookmaker_pays(line, over_gets, under_gets):
    outcomes = history([MATCH | {"total_line": line}]).market("total")
    assert listed(outcomes, "selection", "line") == [["over", line], ["under", line]]
    assert (10 * MARKETS["total"].returns(outcomes, 2.0)).tolist() == [over_gets, under_gets]


def test_football_data_gives_each_price_with_the_line_that_it_is_for():
    read = history(FOOTBALL, offered_by="Max")
    prices = ("line", "odds", "offered_odds", "closing_line", "closing_odds")
    assert listed(read.market("handicap"), *prices) == [
        [-0.75, 1.9, 1.95, -1, 2.06],
        [0.75, 2.02, 2.05, 1, 1.86],
    ]
    assert listed(read.market("total"), *prices) == [
        [2.5, 1.8, 1.85, 2.5, 1.7],
        [2.5, 2.1, 2.15, 2.5, 2.25],
    ]
    assert read.market("win")["offered_odds"].tolist() == [1.75, 5.5, 4]
    assert not [name for name in read.columns if "handicap" in name or "odds" in name]


def test_a_model_of_closing_odds_is_offered_no_earlier_price():
    read = history(FOOTBALL, bookmaker="PSC", offered_by="Max")
    assert read.market("win")["offered_odds"].tolist() == [1.65, 6.4, 4.2]
    assert listed(read.market("handicap"), "line", "odds") == [[-1, 2.06], [1, 1.86]]
    assert read.market("handicap")["offered_odds"].isna().all()


def test_older_football_files_give_averages_and_no_offer_at_another_line():
    read = history(OLD_FOOTBALL, offered_by="Max")
    prices = ("line", "odds", "offered_odds")
    assert listed(read.market("handicap"), *prices) == [[-0.75, 1.85, 1.95], [0.75, 2, 2.05]]
    assert listed(read.market("total"), *prices) == [[2.5, 1.75, 1.85], [2.5, 2.05, 2.15]]
    at_own_line = history(OLD_FOOTBALL, offered_by="B365").market("handicap")
    assert at_own_line["offered_odds"].isna().all()


def test_nflverse_gives_the_home_sides_lead_and_moneylines():
    read = history(NFL)
    columns = ("line", "odds", "won", "returned")
    assert listed(read.market("handicap"), *columns) == [[-3, 1.8, 0, 1], [3, 2.01, 0, 1]]
    assert listed(read.market("total"), *columns) == [[40.5, 2, 1, 0], [40.5, 21 / 11, 0, 0]]
    assert history(NFL.replace("total_line", "other")).market("total").empty


def test_a_line_follows_its_side_when_the_sides_are_put_in_order():
    text = "date,first,second,score,H,A,B,T,O,U\n2024-01-06,Elm,Ash,2-1,-1.5,2.5,1.55,2.5,1.8,2.1"
    columns = {"handicap": "H", "first_handicap_odds": "A", "second_handicap_odds": "B"}
    read = history(text, columns=columns | {"total": "T", "over_odds": "O", "under_odds": "U"})
    shown = ("selection", "line", "odds", "won")
    assert listed(read.market("handicap"), *shown) == [["Ash", 1.5, 1.55, 1], ["Elm", -1.5, 2.5, 0]]
    assert listed(read.market("total"), *shown) == [["over", 2.5, 1.8, 1], ["under", 2.5, 2.1, 0]]


def test_a_row_for_each_side_gives_each_its_own_handicap():
    read = history(
        "date,game_id,team,vh,score,handicap,handicap_odds\n"
        "2024-01-06,1,Ash,V,20,+3.5,-125\n2024-01-06,1,Elm,H,23,-3.5,+105\n"
    )
    shown = listed(read.market("handicap"), "selection", "line", "odds", "won")
    assert shown == [["Elm", -3.5, 2.05, 0], ["Ash", 3.5, 1.8, 1]]


def test_a_column_called_total_is_a_line_only_beside_prices_or_on_a_card():
    read = history([MATCH | {"total": 3}])
    assert read.market("total").empty
    assert "total" in read.columns

    asked = {"date": "2024-01-06", "home": "Elm", "away": "Ash", "total": 3, "handicap": "PK"}
    card = read_card(pd.DataFrame([asked])).history
    assert listed(card.market("total"), "line", "won", "returned") == [[3, 0, 0]] * 2
    assert card.market("handicap")["line"].tolist() == [0, 0]


def test_the_result_is_refused_as_a_line():
    played = season(over_odds=1.9, under_odds=1.9)
    with pytest.raises(InputError, match="column total: lines that equal the result"):
        history(played | {"total": played["home_score"] + 1})


@pytest.mark.parametrize("odds", [{}, {"home_odds": 1.25, "away_odds": 4.5}])
def test_handicaps_of_the_wrong_sign_are_refused_with_a_hint_that_works(odds):
    with pytest.raises(InputError, match=r"column handicap: .* a start.* away_handicap"):
        history(season(-1, **odds))
    mended = history(season(-1, **odds), columns={"away_handicap": "handicap"})
    pd.testing.assert_frame_equal(mended.outcomes, history(season(**odds)).outcomes)


def test_a_few_lines_that_cannot_be_right_are_dropped():
    lines = np.append([1.25, -1.3], np.full(58, -1.25))
    read = history(season(handicap=lines, home_odds=1.25, away_odds=4.5))
    assert read.market("handicap")["contest"].unique().tolist() == list(range(2, 60))


def test_a_line_whose_decimal_point_is_out_of_place_is_dropped():
    table = pd.DataFrame(season(total=2.5, over_odds=1.9, under_odds=1.9))
    table.loc[40, "total"] = 25
    table.loc[45, "total"] = 0.25
    table.loc[50, "handicap"] = -12.5
    read = history(table)
    assert set(read.market("total")["line"]) == {2.5}
    assert len(read.market("total")) == 2 * 58
    assert len(read.market("handicap")) == 2 * 59


def test_spreads_that_never_say_which_side_is_favoured_are_refused():
    is_away = np.arange(60) % 3 == 0
    odds = {"home_odds": np.where(is_away, 4, 1.3), "away_odds": np.where(is_away, 1.3, 4)}
    with pytest.raises(InputError, match="always the favourite's"):
        history(season(**odds))


def test_football_datas_handicap_is_read_without_prices_and_missed_with_a_warning():
    bare = pd.read_csv(io.StringIO(FOOTBALL)).filter(regex="^(?!.*AH[HA]$)")
    assert history(bare).market("handicap")["line"].tolist() == [-0.75, 0.75]
    unreadable = pd.read_csv(io.StringIO(FOOTBALL.replace("-0.75", "(0.75)")))
    counts = read_results(unreadable, ReadOptions()).counts
    assert counts["what"].str.contains("no line that can be read").any()
