"""nflverse's schedule, Sackmann's tennis and the Ergast folder, as they are downloaded."""

import pandas as pd
import pytest

from hodgerank.config import load_config
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_card, read_results
from hodgerank.study.planning.planner import plan_study


def tennis(*tournaments):
    """Make a match for each first day, level and size of draw."""
    table = pd.DataFrame(tournaments, columns=["tourney_date", "tourney_level", "draw_size"])
    return table.assign(winner_name=list("ABCDEFG")[: len(table)], loser_name="Z", score="6-1 6-1")


def test_no_tournament_informs_one_that_starts_before_it_can_have_ended():
    table = tennis(
        (20240108, "A", 32),
        (20240115, "G", 128),
        (20240122, "C", 32),  # in the Grand Slam's second week
        (20240126, "A", 8),  # which may last until 4 February
        (20240202, "D", 4),
        (20240205, "A", 32),
    )
    rows = read_results(table).rows
    dates = rows["date"][rows["won"] == 1].dt.strftime("%m%d").tolist()
    assert dates == ["0108", "0115", "0115", "0115", "0115", "0205"]
    for count in range(1, len(table)):  # no later row moves an earlier one
        assert read_results(table.head(count)).rows["date"].equals(rows["date"].head(2 * count))
    assert read_card(table).rows["date"].nunique() == 6


def test_a_long_run_of_overlapping_tournaments_gets_a_warning():
    thursdays = pd.date_range("2024-01-04", periods=7, freq="7D")
    counts = read_results(tennis(*[(day, "A", 32) for day in thursdays])).counts
    assert counts["contests"][counts["status"] == "doubted"].tolist() == [1]


def test_namesakes_are_told_apart_by_their_ids():
    table = tennis((20240115, "A", 32), (20240108, "A", 32))
    rows = read_results(table.assign(winner_name="A", winner_id=[7, 8], loser_id=9)).rows
    assert rows["competitor"].tolist() == ["A", "Z", "A (7)", "Z"]


def test_sackmanns_files(shared):
    folder = shared / "data/contests/sackmann-atp"
    results = read_results([folder], ReadOptions(after_race=["ace"]))
    rows = results.rows
    assert results.sport.competitor == "player"
    assert len(rows) == 2 * (9918 - 64)
    assert 0.47 < rows["won"][::2].mean() < 0.53
    assert {"ace", "surface", "world_rank", "world_points"} <= set(rows)
    assert not {"minutes", "df", "w_df", "match_num"} & set(rows)
    final = rows[rows["contest_id"] == "20181231-daniil-medvedev-v-kei-nishikori"]
    numbers = final[["won", "margin", "sets", "world_rank"]].to_numpy().tolist()
    assert numbers == [[0, 3, 1, 16], [1, 0, 2, 9]]
    factors = plan_study(results, load_config({})).config["factors"]
    assert factors == ["player*surface", "world_rank", "world_points"]


@pytest.mark.parametrize("rams", ["LA", "LAR"])
def test_a_team_that_moved_is_one_team(rams):
    table = pd.DataFrame({"home_team": ["OAK", "STL", "LAC"], "away_team": ["SD", "LV", rams]})
    table = table.assign(game_id=[1, 2, 3], gameday="2016-09-11", home_score=3, away_score=0)
    assert set(read_results(table).rows["competitor"]) == {"LV", "LAC", rams}


def test_nflverses_schedule(shared):
    rows = read_results([shared / "data/contests/nfl.csv"]).rows
    assert (len(rows), rows["competitor"].nunique(), rows["home"].sum()) == (3812, 32, 1870)
    assert rows.loc[0, ["competitor", "won", "odds", "rest"]].tolist() == ["DEN", 1, 2.36, "7"]
    assert rows["odds"].isna().sum() == 2
    lines = rows.filter(regex="result|total|overtime|line|spread|_odds").loc[0].to_dict()
    assert lines == {"handicap line": 3, "total line": 40.5}


def test_the_ergast_folder(shared):
    results = read_results([shared / "data/contests/ergast"])
    rows = results.rows
    shown = ["name", "constructorid_name", "position", "race_name"]
    assert rows.loc[0, shown].tolist() == ["Jenson Button", "McLaren", "1", "Australian Grand Prix"]
    assert rows["contest_id"].nunique() == 243
    assert plan_study(results, load_config({})).config["holdout"][1] == "2023-11-26"
    assert not {"points", "laps", "time", "statusid"} & set(rows)


def test_a_driver_who_took_over_a_second_car_keeps_the_better_place(tmp_path):
    (tmp_path / "races.csv").write_text("raceId,date\n1,1956-01-22\n")
    results = "resultId,raceId,driverId,positionText\n1,1,7,R\n2,1,7,1\n3,1,8,2\n"
    (tmp_path / "results.csv").write_text(results)
    assert read_results([tmp_path]).rows["position"].tolist() == ["1", "2"]
