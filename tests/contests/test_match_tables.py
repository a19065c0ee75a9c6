"""Any table of matches is read right, or refused with a hint that works."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from hodgerank import rank
from hodgerank.cli import main
from hodgerank.config import load_config
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_card, read_results
from hodgerank.contests.simulator import simulate
from hodgerank.contests.sport import MATCHES, MOTOR_RACING, TENNIS
from hodgerank.contests.usable import usable_contests
from hodgerank.errors import InputError
from hodgerank.pairwise.readers.pairs import read_pairs
from hodgerank.study.planning.planner import plan_study
from hodgerank.study.selection import check_selection

CASES = Path(__file__).parent / "cases"
DAY = "2024-01-06"


@pytest.fixture
def read(tmp_path):
    """Read one of the cases by its name, or else a file with this text."""

    def from_text(text, **options):
        path = CASES / f"{text}.csv" if "\n" not in text else tmp_path / "table.csv"
        if "\n" in text:
            path.write_text(text, encoding="utf-8")
        return read_results([path], ReadOptions(**options))

    return from_text


def outcomes(results):
    """Write each match as its winner or `draw`, and any margin."""
    found = []
    for _, sides in results.rows.groupby("contest_id", sort=False, observed=True):
        winner = [*sides["competitor"][sides["won"] == 1], "draw"][0]
        margin = sides["margin"].max()
        found.append(winner if np.isnan(margin) else f"{winner} {margin:g}")
    return found


def counted(results, status):
    counts = results.counts[results.counts["status"] == status]
    return dict(zip(counts["what"], counts["contests"], strict=True))


def refusal(read, text, **options):
    with pytest.raises(InputError) as error:
        read(text, **options)
    return str(error.value)


def followed(read, text, **options):
    """Read a table once with each setting of `columns` that its error suggests."""
    readings = []
    for setting in re.findall(r"`(columns: \{.*?\})`", refusal(read, text, **options)):
        columns = options.get("columns", {}) | yaml.safe_load(setting)["columns"]
        readings.append(read(text, **options | {"columns": columns}))
    return readings


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("goals-beside-score", ["Birchip 6", "Cedarvale 6", "draw 0", "Elmore 45"]),
        ("rematch", ["Ann", "Ann", "Ann", "Bob", "Ann", "Bob"]),
        ("margin-beside-winner", ["Ann 20", "Bob 1", "Ann 3"]),
        ("numbered-sides", ["Ash 1", "Cedar 17", "Ash 17", "Cedar 7"]),
        ("walkover", ["Cat Cedar", "Cat Cedar 9"]),
        ("value-under-no-name", ["Ashby 2", "draw 0", "Birchip 1", "Ashby 1"]),
        ("score-in-one-cell", ["Ash 22", "Elm 6", "draw 0"]),
        ("chess-results", ["Ash, A", "draw", "Ash, A", "Cedar, C", "Ash, A", "Birch, B"]),
        ("row-per-side", ["Birch 23", "Cedar 7"]),
    ],
)
def test_who_won_and_by_how_much(read, case, expected):
    assert outcomes(read(case)) == expected


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("hteam,ateam,hscore,ascore,hgoals,agoals", "Oak,Ash,80,86,13,12", "Ash 6"),
        ("team_home,score_home,score_away,team_away", "Oak,3,1,Ash", "Oak 2"),
        ("Visitor,Visitor PTS,Home,Home PTS", "Ash,99,Oak,90", "Ash 9"),
        ("home_team,away_team,home_team_goal,away_team_goal", "Oak,Ash,0,1", "Ash 1"),
        ("Winner,Loser,WScore,LScore", "Oak,Ash,70,60", "Oak 10"),
        ("Team 1,FT,Team 2", "Oak,1–4 (0-2),Ash", "Ash 3"),
        ("home,away,score", "Oak,Ash,(4) 1:1 (3)", "draw 0"),
        ("home,away,result", "Oak,Ash,3-2 OT", "Oak 1"),
        ("home,away,result", "Oak,Ash,A", "Ash"),
        ("home,away,winner", "Oak,Ash,X", "draw"),
        ("home,away,winner", "NC,Ash,NC", "NC"),
        ("home,away,margin", "Oak,Ash,-4", "Ash 4"),
        ("home,away,winner,margin", "Oak,Ash,Ash,4", "Ash 4"),
        ("home,away,home_score,away_score,result", "Oak,Ash,1,4,-3", "Ash 3"),
        ("home,away,home_score,away_score,winner", "Oak,Ash,,,Ash", "Ash"),
        ("team1,team2,winner,result,margin", "Oak,Ash,Ash,wickets,5 wickets", "Ash"),
        ("team1,team2,winner,result", "Oak,Ash,NA,tie", "draw"),
        ("RedFighter,BlueFighter,Winner", "Oak,Ash,Blue", "Ash"),
        ("Player_1,Player_2,Winner,Pts_1,Pts_2,Score", "Oak,Ash,Ash,900,5,6-0 6-7 6-7", "Ash 0.5"),
        ("winner,loser,Draw", "Oak,Ash,TRUE", "draw"),
        ("winner,loser,outcome", "Oak,Ash,tie", "draw"),
        ("winner,loser,status", "Oak,Ash,Retired", "Oak"),
        ("Visitor/Neutral,PTS,Home/Neutral,PTS", "Ash,99,Oak,90", "Ash 9"),
        ("Home,Away,G,G", "Oak,Ash,1,3", "Ash 2"),
        ("home,away,home_score,away_score,home_win", "Oak,Ash,1,1,0", "draw 0"),
        ("home,away,winner,retired", "Oak,Ash,Ash,1", "Ash"),
        ("home,away,winner,Draw", "Oak,Ash,Oak,3.4", "Oak"),
    ],
)
def test_layouts_that_need_no_settings(read, header, row, expected):
    assert outcomes(read(f"date,{header}\n{DAY},{row}\n")) == [expected]


def test_a_flag_beside_the_winner_makes_a_draw(read):
    table = pd.read_csv(CASES / "draw-flag-beside-winner.csv")
    dated = table.assign(date=pd.date_range(DAY, periods=6)).to_csv(index=False)
    assert outcomes(read(dated)) == ["draw"] * 4 + ["Birch"] * 2


@pytest.mark.parametrize(
    ("table", "columns", "readings"),
    [
        (
            "winner-against-score",
            ["winner", "home_score and away_score"],
            [["Bob", "Bob", "Ann"], ["draw 0", "Bob 3", "Cy 2"]],
        ),
        (
            f"date,home,away,Home Goals,Away Goals,Home Pts.,AwayPts\n{DAY},Oak,Ash,13,12,80,86\n",
            ["Home Goals", "Home Pts."],
            [["Oak 1"], ["Ash 6"]],
        ),
        (
            f"date,winner,loser,winner_score,loser_score\n{DAY},Oak,Ash,17,17\n",
            ["winner", "winner_score and loser_score"],
            [["Oak"], ["draw 0"]],
        ),
        (
            f"date,team1,team2,score1,score2,team1_win\n{DAY},Oak,Ash,31,25,False\n",
            ["team1_win", "score1 and score2"],
            [["Ash"], ["Oak 6"]],
        ),
        (
            f"date,home,away,home_score,away_score,winner\n{DAY},Oak,Ash,250/8,180/3,Ash\n",
            ["'250/8' is not a number"],
            [["Ash"]],
        ),
        (f"date,winner,loser,margin\n{DAY},Oak,Ash,0\n", ["margin"], [["Oak"], ["draw 0"]]),
        (
            f"date,home,away,winner,Result\n{DAY},Oak,Ash,Oak,A\n",
            ["winner", "Result"],
            [["Oak"], ["Ash"]],
        ),
        (
            f"date,home,away,Result,tie\n{DAY},Oak,Ash,2-1,yes\n",
            ["tie", "Result"],
            [["Oak 1"]],
        ),
        (
            f"date,game_id,team,goals,points\n{DAY},1,Oak,13,80\n{DAY},1,Ash,12,86\n",
            ["goals and points"],
            [["Oak 1"], ["Ash 6"]],
        ),
        (
            f"date,game_id,team,pts,WL\n{DAY},1,Oak,70,W\n{DAY},1,Ash,72,L\n",
            ["WL", "pts"],
            [["Oak"], ["Ash 2"]],
        ),
    ],
)
def test_columns_that_disagree_are_named_and_either_may_be_chosen(read, table, columns, readings):
    assert all(column in refusal(read, table) for column in columns)
    assert list(map(outcomes, followed(read, table))) == readings


def test_the_other_hints_read_the_file_right(read):
    days = pd.date_range(DAY, periods=60)
    table = pd.DataFrame({"date": days, "L": "Ash", "W": "Oak", "For": 1, "Against": 3})
    named = {"home": "L", "away": "W", "home_score": "For", "away_score": "Against"}
    [results] = followed(read, table.to_csv(index=False), columns=named)
    assert outcomes(results) == ["Oak 2"] * 60

    three_way = table.assign(For=[0, 4] * 30, home_odds=2.5, away_odds=2.9, Level=3.3)
    [results] = followed(read, three_way.to_csv(index=False), columns=named)
    assert results.rows["odds"].isna().all()
    results = read(three_way.to_csv(index=False), columns=named | {"draw_odds": "Level"})
    assert results.rows["odds"].notna().all()

    [results] = followed(read, f"date,player,opponent,result\n{DAY},Oak,Ash,L\n")
    assert outcomes(results) == ["Ash"]
    as_races = f"date,race_id,horse,position\n{DAY},1,Oak,2\n{DAY},1,Ash,1\n"
    [results] = followed(read, as_races, sport="tennis")
    assert (outcomes(results), results.sport.name) == (["Ash"], "tennis")


def test_unknown_words_for_the_winner_need_values(read):
    message = refusal(read, "corner-colours")
    assert "`values: {winner: ...}`, give each of 'Red', 'Blue' as first, second" in message
    assert "`columns" not in message
    [scored] = followed(read, f"date,home,away,winner,score\n{DAY},Oak,Ash,OAK FC,2-1\n")
    assert outcomes(scored) == ["Oak 1"]
    results = read("corner-colours", values={"winner": {"Red": "first", "Blue": "second"}})
    assert outcomes(results) == ["Al Ash", "Ed Elm", "Ed Elm"]
    assert counted(results, "left out") == {"matches with no result": 1}


def test_numbered_columns_are_each_sides(read, caplog):
    caplog.set_level("INFO")
    rows = read("numbered-sides").rows
    assert rows["elo"].tolist()[:2] == ["1550", "1480"]
    assert "home" not in rows
    assert "no home side is used" in caplog.text

    setting = yaml.safe_load(re.search(r"`(columns: .*)`", caplog.text)[1])
    rows = read("numbered-sides", **setting).rows
    assert rows["score"].tolist() == [21, 20, 27, 10, 17, 24, 13, 30]
    assert rows["home"].tolist() == [1, 0, 1, 0, 0, 0, 1, 0]
    swapped = read("numbered-sides", columns={"home": "team2", "away": "team1"}).rows
    assert swapped.loc[0, ["competitor", "score", "elo"]].tolist() == ["Birch", 20, "1480"]


def test_a_series_of_numbered_columns_is_no_pair(read):
    table = f"date,team1,team2,winner,q1,q2,q3,elo1_pre,elo2_pre,name\n{DAY},A,B,A,1,2,3,4,5,Cup\n"
    rows = read(table).rows
    assert rows[["q1", "q2", "elo_pre"]].to_numpy().tolist() == [["1", "2", "4"], ["1", "2", "5"]]
    assert "name" not in rows


def test_a_walkover_is_left_out_and_a_retirement_is_not_modelled(read):
    generic = (CASES / "walkover.csv").read_text().replace("tourney_date", "date")
    for results in (read("walkover"), read(generic)):
        assert counted(results, "left out") == {"walkovers": 1}
        modelled = np.array(outcomes(results))[usable_contests(results.history)]
        assert modelled.tolist() == ["Cat Cedar 9"]


def test_a_match_that_is_still_to_be_played_has_no_result(read):
    assert counted(read("score-in-one-cell"), "left out") == {"matches with no result": 1}
    table = f"date,home,away,score,status\n{DAY},A,B,2-1,Final\n{DAY},C,D,0-0,Postponed\n"
    assert outcomes(read(table)) == ["A 1"]
    assert "'15:30' is not a score" in refusal(read, table + f"{DAY},E,F,15:30,\n")


def test_the_odds_settle_the_decimal_mark_of_other_columns(read):
    points = read("thousands-in-own-column").rows["points_before"]
    assert points.tolist() == ["1250", "980", "990", "12400"]


def test_a_column_whose_decimal_mark_nothing_settles_is_not_guessed(read, caplog):
    table = f"date;winner;loser;prize;code\n{DAY};Oak;Ash;1.250;1.2.3\n"
    assert "prize" not in read(table).rows
    assert "set decimal_mark to point or comma. The column is left out" in caplog.text
    rows = read(table, decimal_mark="comma").rows
    assert rows.loc[0, ["prize", "code"]].tolist() == ["1250", "1.2.3"]
    assert read(table.replace(";", ",")).rows["prize"][0] == "1.25"


@pytest.mark.parametrize(
    ("column", "played", "unplayed"),
    [
        ("status", "Completed Early: Rain", "Postponed: Rain"),
        ("Game Status", "STATUS_FINAL", "STATUS_SCHEDULED"),
        ("completed", "TRUE", "FALSE"),
        ("forfeit", "0", "1"),
    ],
)
def test_a_game_that_was_not_played_is_no_goalless_draw(read, tmp_path, column, played, unplayed):
    header = f"date,home,away,home_score,away_score,{column}\n"
    assert outcomes(read(f"{header}{DAY},A,B,2,1,{played}\n{DAY},C,D,0,0,{unplayed}\n")) == ["A 1"]
    columns = {"names": ("home", "away"), "scores": ("home_score", "away_score")}
    assert read_pairs(tmp_path / "table.csv", **columns).margin.tolist() == [1]


def test_a_score_in_one_cell_may_give_the_winners_first(read):
    header = "date,player1,player2,winner,score\n"
    rows = [f"{DAY},A,B,A,6-1 6-2\n", f"{DAY},C,D,D,6-3 6-2\n", f"{DAY},E,F,F,6-0 6-0\n"]
    assert outcomes(read(header + "".join(rows))) == ["A 9", "D 7", "F 12"]
    assert "by winner, D won, but by score, C won" in refusal(read, header + "".join(rows[:2]))


def test_a_column_may_say_where_the_first_side_played(read):
    table = f"date,winner,loser,WLoc\n{DAY},A,B,A\n{DAY},D,C,N\n{DAY},F,E,H\n"
    rows = read(table).rows
    assert rows["competitor"].tolist() == list("BACDFE")
    assert rows["home"].tolist() == [1, 0, 0, 0, 1, 0]
    log = f"date,team,opponent,result,is_home\n{DAY},A,B,W,N\n{DAY},A,C,L,Y\n"
    [results] = followed(read, log)
    assert results.rows["competitor"][results.rows["home"] == 1].tolist() == ["A", "B"]


def test_a_winner_that_is_set_aside_is_no_further_column(read):
    assert "winner" not in read("winner-against-score", columns={"winner": None}).rows


def test_names_that_differ_by_case_are_kept_apart_with_a_warning(read):
    results = read("letter-case")
    assert results.rows["competitor"].nunique() == 5
    assert list(counted(results, "doubted")) == [
        "names that differ only in case, accents, punctuation or zeros"
    ]
    merged = read("letter-case", values={"horse": {"ASHBY": "Ashby", "Ashby.": "Ashby"}})
    assert merged.rows["competitor"].nunique() == 3


def test_an_error_quotes_the_users_own_words(read):
    config = load_config({"only": {"cup": "Title Race"}})
    with pytest.raises(InputError, match=r"'Title Race' in `cup`.*Title Race Cup"):
        check_selection(read("reworded-values").history, config, ())


def test_a_value_that_shifts_a_row_is_still_refused(read):
    table = (CASES / "value-under-no-name.csv").read_text().replace("2.5,", "2,5,")
    assert "line 2 has more cells" in refusal(read, table)


@pytest.mark.parametrize(
    ("names", "columns"),
    [
        ("home_moneyline,away_moneyline", None),
        ("home_odds,away_odds", None),
        ("ML home,ML away", None),
        ("One,Two", {"home_moneyline": "One", "away_moneyline": "Two"}),
    ],
)
def test_moneylines_and_neutral_ground(read, names, columns):
    table = (CASES / "moneylines.csv").read_text().replace("home_moneyline,away_moneyline", names)
    rows = read(table.replace(",100,", ",EVEN,").replace("136", "+136"), columns=columns).rows
    expected = [2.36, 1.667, 1.4, 3.1, 1.909, 1.909, 2, 1.833]
    np.testing.assert_allclose(rows["odds"], expected, atol=5e-4)
    assert rows["home"].tolist() == [1, 0, 1, 0, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("column", "cells"),
    [("Neutral Ground?", ["", "Y"]), ("is_neutral_site", ["False", "True"]), ("Site", ["H", "N"])],
)
def test_other_marks_of_neutral_ground(read, column, cells):
    table = f"date,home,away,score,{column}\n{DAY},A,B,2-1,{cells[0]}\n{DAY},C,D,0-0,{cells[1]}\n"
    assert read(table).rows["home"].tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("column", "factor", "shift"),
    [("weight_lb", 0.45359237, 0), ("distance_m", 1 / 201.168, 0), ("odds", 1, -1)],
)
def test_the_hints_for_races_work_too(read, column, factor, shift):
    races = simulate(years=1).head(2000)
    table = races.assign(**{column: races[column] * factor + shift}).to_csv(index=False)
    results = followed(read, table)[0]
    same = ["weight", "distance", "odds"]
    np.testing.assert_allclose(results.rows[same], read_results(races).rows[same])


def test_the_command_mentions_only_the_options_that_help(capsys):
    assert main(["check", str(CASES / "winner-against-score.csv")]) != 0
    message = capsys.readouterr().err
    assert "KEY= for null" in message
    assert "--trust" not in message
    assert main(["check", str(CASES / "winner-against-score.csv"), "--column", "winner="]) == 0


def test_games_of_one_day_go_by_their_times_in_any_order_and_any_files(read, tmp_path):
    header, *games = (CASES / "rematch.csv").read_text().splitlines(keepends=True)
    expected = read("rematch").rows
    pd.testing.assert_frame_equal(read(header + "".join(games[::-1])).rows, expected)
    typed = pd.read_csv(CASES / "rematch.csv", parse_dates=["date"])
    pd.testing.assert_frame_equal(read_results(typed).rows, expected)
    serial = (typed["date"] - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    pd.testing.assert_frame_equal(read_results(typed.assign(date=serial)).rows, expected)
    unix = (typed["date"] - pd.Timestamp(0)) // pd.Timedelta(milliseconds=1)
    pd.testing.assert_frame_equal(read(typed.assign(date=unix).to_csv(index=False)).rows, expected)

    files = [tmp_path / "early.csv", tmp_path / "late.csv"]
    files[0].write_text(header + "".join(games[:2]))
    files[1].write_text(header + "".join(games[1:]))
    pd.testing.assert_frame_equal(read_results(files).rows, expected)


def test_no_game_of_a_busy_server_is_taken_for_a_repeat():
    random = np.random.default_rng(0)
    sides = random.permuted(np.tile(list("ABCD"), (9000, 1)), axis=1)[:, :2]
    times = pd.date_range(DAY, periods=9000, freq="7min").astype(str)
    results = read_results(pd.DataFrame(sides, columns=["winner", "loser"]).assign(date=times))
    assert results.rows["contest_id"].nunique() == 9000
    assert set(results.counts["status"]) == {"read"}


def league(games=900):
    random = np.random.default_rng(0)
    sides = np.array([random.permutation(list("ABCDEF"))[:2] for _ in range(games)])
    table = pd.DataFrame(sides, columns=["team", "opponent"])
    table["date"] = pd.date_range("2021-01-01", periods=games)
    table[["for", "against"]] = random.poisson(2, (games, 2))
    return table


def test_a_study_warns_of_the_rows_that_it_leaves_out(caplog):
    table = league().set_axis(["home", "away", "date", "home_score", "away_score"], axis=1)
    plan_study(read_results(pd.concat([table, table.head(20)])), load_config({}))
    assert "Warning: left out rows repeated exactly (matches: 20; " in caplog.text


def test_a_row_for_each_side_gives_what_a_row_for_each_match_does(read):
    games = league(40).assign(game_id=range(40))
    turned = games.set_axis(["opponent", "team", "date", "against", "for", "game_id"], axis=1)
    sides = pd.concat([games.assign(venue="Home"), turned.assign(venue="Away")])
    sides = sides.sample(frac=1, random_state=0).rename(columns={"for": "GF"})
    names = {"home": "team", "away": "opponent", "home_score": "for", "away_score": "against"}
    expected = read_results(games, ReadOptions(columns=names)).rows
    same = ["contest_id", "competitor", "won", "margin", "home", "score"]
    for paired_by in (sides.drop(columns="game_id"), sides.drop(columns="opponent")):
        pd.testing.assert_frame_equal(read_results(paired_by).rows[same], expected[same])
    assert "has a row for each side, but 1 of its 79" in refusal(read, sides[1:].to_csv())

    twice = {"first": "team", "second": "opponent", "first_score": "GF", "second_score": "against"}
    assert read_results(sides, ReadOptions(columns=twice)).rows[same].equals(expected[same])
    unknown = sides.rename(columns={"venue": "kit"})
    doubts = counted(read_results(unknown, ReadOptions(columns=twice)), "doubted")
    assert doubts == {"matches that seem to be listed twice, once for each side": 80}


def test_adjacent_rows_pair_off_by_ground(read):
    rows = read("row-per-side").rows
    assert rows["competitor"].tolist() == ["Birch", "Ash", "Elm", "Cedar"]
    assert rows["home"].tolist() == [1, 0, 1, 0]
    np.testing.assert_allclose(rows["odds"], [1.8, 2.05, 1.625, 2.4])
    assert read_card(CASES / "row-per-side.csv").rows["odds"].equals(rows["odds"])
    table = (CASES / "row-per-side.csv").read_text()
    assert read(re.sub(",[VH],", ",N,", table)).rows["home"].sum() == 0
    coded = table.replace(",140", ",OFF")
    assert "`values: {odds: ...}`" in refusal(read, coded)
    assert read(coded, values={"odds": {"OFF": None}}).rows["odds"].count() == 2
    assert "do not pair off" in refusal(read, table.replace("502,H", "502,V"))


def test_dates_written_as_numbers(read):
    assert outcomes(read("date,winner,loser\n20240106.0,Oak,Ash\n")) == ["Oak"]
    assert "'1019' is not a date" in refusal(read, "date,winner,loser\n" + "1019,Oak,Ash\n" * 3)


def test_a_format_that_is_not_read_is_named():
    with pytest.raises(InputError, match="the format PGN is not read"):
        read_results([CASES / "games.pgn"])


def test_sport_sets_the_words_and_defaults(read):
    assert read("rematch").sport.name == MATCHES.name
    assert read("rematch", sport="tennis").sport.defaults == TENNIS.defaults
    games = f"date,winner,loser,winner_score,loser_score\n{DAY},Oak,Ash,14,18\n"
    assert "set `sport: tennis`" in refusal(read, games)
    assert outcomes(read(games, sport="tennis")) == ["Oak 0.5"]
    races = f"date,race_id,driver,position\n{DAY},1,Oak,1\n{DAY},1,Ash,2\n"
    assert read(races, sport="motor_racing").sport == MOTOR_RACING
    assert "is laid out as matches" in refusal(read, "rematch", sport="racing")


def test_rank_and_a_study_read_a_table_by_the_same_rules(read, caplog):
    pairs = read_pairs(CASES / "chess-results.csv", names=("White", "Black"), winner="Result")
    assert pairs.margin.tolist() == [1, 0, -1, -1, 1, 1]
    assert read_pairs(CASES / "draw-flag-beside-winner.csv").margin.tolist() == [0, 0, 0, 0, 1, 1]
    assert rank(CASES / "draw-flag-beside-winner.csv")["item"][0] == "Birch"

    pairs = read_pairs(CASES / "walkover.csv", winner="winner_name", loser="loser_name")
    assert pairs.items[pairs.a].tolist() == ["Cat Cedar", "Cat Cedar"]
    read_pairs(CASES / "letter-case.csv", winner="home", loser="away")
    assert "'ASHBY' and 'Ashby' look alike" in caplog.text


@pytest.mark.parametrize(
    ("column", "first", "second"), [("time", "13:00", "19:00"), ("game", 1, 2)]
)
def test_the_sides_of_two_meetings_on_one_day_are_paired_by_time_or_number(
    read, column, first, second
):
    rows = [
        f"{first},Ash,Elm,3",
        f"{second},Ash,Elm,1",
        f"{second},Elm,Ash,2",
        f"{first},Elm,Ash,0",
    ]
    text = f"date,{column},team,opponent,score\n" + "".join(f"2024-05-01,{row}\n" for row in rows)
    assert sorted(outcomes(read(text))) == ["Ash 3", "Elm 1"]


def test_a_row_for_each_side_gives_draws_and_margins_too(read):
    rows = ["1,Ash,Elm,1,0,7", "1,Elm,Ash,0,0,-7", "2,Ash,Elm,1,1,0", "2,Elm,Ash,0,1,0"]
    text = "date,team,opponent,won,draw,margin\n" + "".join(f"2024-05-0{row}\n" for row in rows)
    assert outcomes(read(text)) == ["Ash 7", "draw 0"]


def test_a_score_in_one_cell_follows_the_order_of_the_sides_columns(read):
    assert outcomes(read("date,visitor,home,score\n2024-05-01,Ash,Elm,3-1\n")) == ["Ash 2"]
    assert outcomes(read("date,home,visitor,score\n2024-05-01,Ash,Elm,3-1\n")) == ["Ash 2"]


@pytest.mark.parametrize(("column", "margin"), [("LBW", np.nan), ("Margin", 1.5)])
def test_a_racing_sources_name_for_margins_gives_none_in_matches(read, column, margin):
    rows = read(f"date,winner,loser,{column}\n{DAY},Ayr,Bath,1.5\n").rows
    np.testing.assert_equal(rows["margin"].iloc[1], margin)


def test_check_names_the_markets_with_lines_and_counts_one_match_as_one(tmp_path, capsys):
    path = tmp_path / "two.csv"
    path.write_text(
        "date,home,away,home_score,away_score,total,over_odds,under_odds,referee\n"
        "2024-01-06,Ayr,Bath,2,1,2.5,1.9,1.9,Cork\n"
        "2024-01-13,Bath,Ayr,2,1,2.5,1.9,1.9,Derby\n"
    )
    assert main(["check", str(path)]) == 0
    notes = capsys.readouterr().err
    assert "markets with lines: total\nfurther columns: referee, home, score\n" in notes
    assert "1 usable match on 1 day," in notes
