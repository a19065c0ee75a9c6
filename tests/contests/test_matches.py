"""Tables with a row for each match: tennis-data, football-data and any other."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_card, read_results
from hodgerank.contests.results import load_results, store_results
from hodgerank.contests.sport import FOOTBALL, TENNIS
from hodgerank.contests.usable import usable_contests
from hodgerank.errors import InputError

NAN = np.nan
ROUNDS = ["1st Round", "Quarterfinals", "Semifinals", "The Final"]
MAIN = "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,HS,AS,B365H,B365D,B365A,"
MAIN += "PSH,PSD,PSA,B365>2.5,B365<2.5,PSCH,PSCD,PSCA,\n"
PRICES = "2,3.4,3.8,2.1,3.5,3.9,1.9,1.9,2.2,3.4,3.7,"
RESULT = ["position", "won", "margin", "score", "sets"]


def tournament(first_day=date(2021, 3, 24), seed=0, tour="ATP"):
    """Play a knock-out of 16, a round a day."""
    random = np.random.default_rng(seed)
    letters = random.permutation(list("ABCDEFGHIJKLMNOP"))
    players = [f"{letter}son {letter}." for letter in letters]
    rows = []
    for number, name in enumerate(ROUNDS):
        event = [1, "Ayr", "Ayr Open", first_day + timedelta(number), "Hard", name, 3]
        for winner, loser in zip(players[::2], players[1::2], strict=True):
            chance = random.uniform(0.2, 0.8)
            odds = []
            for book in (1.03, 1.07):
                odds += [round(1 / (chance * book), 2), round(1 / ((1 - chance) * book), 2)]
            ranks = [ord(winner[0]), ord(loser[0])]
            games = [6, 3, 7, 6, NAN, NAN]
            rows.append([*event, winner, loser, *ranks, *games, "Completed", *odds])
        players = players[::2]
    columns = [tour, "Location", "Tournament", "Date", "Surface", "Round", "Best of"]
    columns += ["Winner", "Loser", "WRank", "LRank", "W1", "L1", "W2", "L2", "W3", "L3"]
    columns += ["Comment", "PSW", "PSL", "B365W", "B365L"]
    return pd.DataFrame(rows, columns=columns).astype(object)


@pytest.fixture
def read(tmp_path_factory):
    def from_files(*files, card=False, **options):
        folder = tmp_path_factory.mktemp("results")
        for number, file in enumerate(files):
            path = folder / str(number) / "file.csv"
            path.parent.mkdir()
            text = file.to_csv(index=False) if isinstance(file, pd.DataFrame) else file
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        if card:
            return read_card(folder, ReadOptions(**options)).rows
        return read_results([folder], ReadOptions(**options))

    return from_files


def counted(results, status=None):
    counts = (
        results.counts if status is None else results.counts[results.counts["status"] == status]
    )
    return dict(zip(counts["what"], counts["contests"], strict=True))


def with_sides_swapped(matches):
    pairs = {"Winner": "Loser", "WRank": "LRank", "PSW": "PSL", "B365W": "B365L"}
    return matches.rename(columns=pairs | {b: a for a, b in pairs.items()})


def test_a_workbook_is_read_and_its_sport_is_stored(tmp_path):
    matches = tournament()
    matches.to_excel(tmp_path / "2021.xlsx", index=False)
    results, final = read_results([tmp_path]), matches.iloc[-1]
    sides = results.rows.tail(2).set_index("competitor").loc[[final["Winner"], final["Loser"]]]
    assert sides[["won", "margin", "score", "sets", "odds", "world_rank"]].to_numpy().tolist() == [
        [1, 0, 13, 2, final["PSW"], final["WRank"]],
        [0, 4, 9, 0, final["PSL"], final["LRank"]],
    ]
    assert not counted(results, "doubted")
    store_results(results, tmp_path / "history.h5", {})
    assert load_results(tmp_path / "history.h5").sport == TENNIS


def test_nothing_but_the_result_depends_on_which_side_won(read):
    matches = tournament().assign(winner_seed=1)
    matches.loc[0, "PSL"], matches.loc[1, "LRank"], matches.loc[2, "PSW"] = NAN, "NR", 0
    matches.loc[8, "Winner"] = matches["Winner"][8].upper().replace(".", "")
    runs, other = read(matches).rows, read(with_sides_swapped(matches)[::-1]).rows
    pd.testing.assert_frame_equal(runs.drop(columns=RESULT), other.drop(columns=RESULT))
    assert (runs["won"] + other["won"] == 1).all()
    assert runs["odds"].isna().sum() == 4
    assert runs["competitor"].nunique() == 16
    assert not runs.filter(like="seed").columns.size


@pytest.mark.parametrize(
    ("row", "day"),
    [
        (14, date(2021, 1, 2)),
        (14, date(2021, 3, 25)),
        (14, date(2020, 3, 27)),
        (0, date(2021, 5, 24)),
        (14, ""),
    ],
)
def test_a_match_that_cannot_have_been_played_on_its_date_is_left_out(read, row, day):
    matches = tournament()
    expected = read(matches.drop(row)).rows
    matches.loc[row, "Date"] = day
    results = read(matches)
    pd.testing.assert_frame_equal(results.rows, expected, check_categorical=False)
    assert list(counted(results, "left out").values()) == [1]


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_of_several_years_loses_only_its_misdated_match(read, order):
    years = pd.concat(
        [tournament(date(year, 10, 4), year) for year in (2019, 2020, 2021)], ignore_index=True
    )
    years.loc[29, "Date"] = date(2020, 2, 20)
    assert counted(read(years[::order]), "left out") == {
        "matches dated when they cannot have been played": 1
    }


def test_two_tournaments_may_share_a_name(read):
    weeks = pd.concat([tournament(), tournament(date(2021, 3, 31), seed=1).assign(ATP=2)])
    assert not counted(read(weeks), "left out")


def test_a_spreadsheets_own_dates_and_numbers_are_read(read):
    matches = tournament().assign(WPts=1234, LPts=987)
    saved = matches.assign(
        Date=[f"{day:%m/%d/%Y}" for day in matches["Date"]], WPts="1.234"
    ).infer_objects()
    pd.testing.assert_frame_equal(
        read(saved.to_csv(sep=";", decimal=",", index=False)).rows, read(matches).rows
    )


def test_rounds_may_share_a_date_and_two_players_may_meet_twice_on_it(read):
    matches = tournament().assign(Date=date(2001, 3, 5))
    results = read(
        pd.concat([matches, matches.tail(1).assign(Round="Round Robin"), matches.head(1)])
    )
    assert results.rows["contest_id"].nunique() == 16
    assert counted(results, "left out") == {"rows repeated exactly": 1}
    assert not counted(results, "doubted")


@pytest.mark.parametrize(
    ("comment", "games", "margin", "modelled"),
    [
        ("Completed", [0, 6, 7, 6, 7, 6], 0.5, True),
        ("Compleed", [6, 0, 6, 1, NAN, NAN], 11, True),
        ("Sched", [6, 0, 6, 1, NAN, NAN], 11, True),
        ("Completed", [6, 0, NAN, NAN, NAN, NAN], NAN, True),
        *(
            (word, [2, 6, 1, 0, NAN, NAN], NAN, False)
            for word in ["Retired", "Rrtired", "retied", "Awarded", "??"]
        ),
        *((word, [NAN] * 6, None, False) for word in ["Walkover", "Walkoer", "Cancelled", "Sched"]),
    ],
)
def test_a_comment_says_whether_a_match_was_completed(read, comment, games, margin, modelled):
    matches = tournament()
    matches.loc[14, ["Comment", "W1", "L1", "W2", "L2", "W3", "L3"]] = [comment, *games]
    results = read(matches)
    runs = results.rows
    assert usable_contests(results.history).sum() == 14 + modelled
    loser = runs[(runs["round"] == "The Final") & (runs["won"] == 0)]
    np.testing.assert_array_equal(loser["margin"], [] if margin is None else [margin])


def test_spellings_of_one_player_are_merged_and_different_players_are_not(read):
    same = [
        ["Del Potro J.M.", "Del Potro J. M.", "del Potro J-M"],
        ["O Connell C.", "O'Connell C."],
    ]
    different = ["Pliskova Ka.", "Pliskova Kr.", "Li Na", "Lin A.", "King D.", "King-Turner D."]
    matches = tournament().head(11).assign(Round="1st Round", Loser="Ash A.")
    matches["Winner"], matches["WRank"] = [*same[0], *same[1], *different], range(1, 12)
    assert read(matches).rows["competitor"].nunique() == 9
    assert (
        read(matches, values={"horse": {"King D.": "King-Turner D."}}).rows["competitor"].nunique()
        == 8
    )
    tours = read(tournament(), tournament(tour="WTA")).rows["competitor"]
    assert {"Ason A. (ATP)", "Ason A. (WTA)"} <= set(tours)


@pytest.mark.parametrize(
    ("rank", "week", "players"), [(52, 1, 2), (50, 0, 2), (52, 0, 3), (300, 1, 3), (52, 30, 3)]
)
def test_a_longer_name_is_the_same_player_only_if_the_rankings_agree(read, rank, week, players):
    first = tournament().head(1).assign(Winner="Ash A.", WRank=50, Loser="Oak O.")
    second = first.assign(
        Winner="Ash-Elm A.B.",
        WRank=rank,
        Tournament="Next",
        Date=first["Date"][0] + timedelta(7 * week),
    )
    assert read(pd.concat([first, second])).rows["competitor"].nunique() == players


@pytest.mark.parametrize(
    "prices", [(0, 2), (0.97, 30), (1.58, 1.58), (19, 1.9), (4.4, 1.27), ("2.,3", 2)]
)
def test_a_mistyped_or_swapped_price_leaves_its_match_unpriced(read, prices):
    matches = tournament()
    matches.loc[14, ["PSW", "PSL", "B365W", "B365L"]] = [*prices, 1.25, 3.75]
    results = read(matches)
    assert results.rows["odds"].isna().tolist() == [False] * 28 + [True] * 2
    assert counted(results, "doubted") == {"matches with a mistyped price": 1}


def test_another_bookmaker_serves_where_the_chosen_one_is_lacking(read):
    first, second = tournament(), tournament(date(2022, 3, 24))
    chosen = read(first, second, bookmaker="B365").rows["odds"]
    assert sorted(chosen[:30]) == sorted([*first["B365W"], *first["B365L"]])
    for files in [
        (first, second.drop(columns=["PSW", "PSL"])),
        [pd.concat([first, second.assign(PSW="", PSL="")])],
    ]:
        results = read(*files)
        assert results.rows["odds"].tolist() == [*read(first).rows["odds"], *chosen[30:]]
        assert counted(results, "doubted") == {
            "matches with the odds of B365, for lack of those of PS": 15
        }
    with pytest.raises(InputError, match="no file has the columns XYW, XYL"):
        read(first, bookmaker="XY")


def test_football_as_downloaded(read):
    rows = f"E0,03/04/13,Reggina,Reggiana,1,3,9,8,{PRICES}\n,,,,,,\n"
    rows += f"E0,04/04/13,Ash,Birch,,,,,{PRICES}\n"
    rows += f"EC,05/04/2013,King\u2019s Lynn,Ash,2,2,,,{PRICES}\n"
    later = f"\ufeff{MAIN}EC,06/04/13,Birch,Kings Lynn,0,1,1,1,{PRICES}\n"
    later += f"E0,03/04/13,Reggina,Reggiana,1,3,9,8,{PRICES}\n"
    results = read(
        (MAIN + rows).encode("cp1252"), later, "Div,Date,HomeTeam,AwayTeam\nE0,01/05/13,Ash,Elm\n"
    )
    runs = results.rows
    assert results.sport == FOOTBALL
    assert runs["competitor"].tolist() == [
        "Reggina",
        "Reggiana",
        "King's Lynn",
        "Ash",
        "Birch",
        "King's Lynn",
    ]
    assert runs["date"][0] == pd.Timestamp("2013-04-03")
    numbers = [
        "won",
        "margin",
        "home",
        "shots",
        "odds",
        "draw_odds",
        "closing_odds",
        "closing_draw_odds",
    ]
    assert runs[numbers][:2].to_numpy().tolist() == [
        [0, 2, 1, 9, 2.1, 3.5, 2.2, 3.4],
        [1, 0, 0, 8, 3.9, 3.5, 3.7, 3.4],
    ]
    assert runs[["position", "won"]][2:4].to_numpy().tolist() == [["1", 0.5]] * 2
    assert counted(results, "left out") == {
        "matches with no result": 2,
        "copies of a match in an earlier file": 1,
    }
    with pytest.raises(
        InputError, match=r"two copies of match .* differ in result: .*line 2; .*line 3"
    ):
        read(MAIN + rows, later.replace("1,3,9", "1,2,9"))
    with pytest.raises(InputError, match="different sports"):
        read(later, tournament())


@pytest.mark.parametrize("odds", ["PH,PD,PA", "PSCH,PSCD,PSCA"])
def test_the_extra_leagues_and_the_oldest_layout(read, odds):
    extra = f"Country,League,Season,Date,Time,Home,Away,HG,AG,Res,{odds},AvgCH,AvgCD,AvgCA\n"
    extra += "Peru,Primera,2020,01/02/2020,18:00,Ash,Birch,1,0,H,2.1,3.5,3.9,2,3.4,3.8\n"
    old = "Div,Date,HT,AT,FTHG,FTAG,FTR,GBH,GBD,GBA\nG1,02/01/99,Ash,Cedar,0,2,A,1.5,3.5,6\n"
    runs = read(extra, old).rows
    assert runs["competitor"].tolist() == ["Ash (G)", "Cedar", "Ash (Peru)", "Birch"]
    assert runs["date"].astype(str).tolist()[::2] == ["1999-01-02", "2020-02-01"]
    assert runs["odds"].tolist() == [1.5, 6, 2.1, 3.9]
    assert runs["division"].tolist()[::2] == ["G1", "Peru Primera"]


def test_any_other_table_through_columns(read):
    table = "Day,Hosts,Guests,For,Against,One,Two,Away Rank,Home Rank,Cup,N\n"
    table += "2024-01-06,Oak,Ash,3,1,1/2,2.6,7,8,a,no\n2024-01-07,Oak,Ash,1,1,1.9,1.9,7,8,b,TRUE\n"
    columns = {
        "date": "Day",
        "home": "Hosts",
        "away": "Guests",
        "home_score": "For",
        "away_score": "Against",
    }
    results = read(
        table, columns=columns | {"home_odds": "One", "away_odds": "Two", "neutral": "N"}
    )
    assert results.rows[
        ["competitor", "won", "home", "odds", "rank", "cup"]
    ].to_numpy().tolist() == [
        ["Oak", 1, 1, 1.5, "8", "a"],
        ["Ash", 0, 0, 2.6, "7", "a"],
        ["Ash", 0.5, 0, 1.9, "7", "b"],
        ["Oak", 0.5, 0, 1.9, "8", "b"],
    ]
    assert not results.sport.draws
    without_odds = read(table, columns=columns)
    assert without_odds.sport.draws
    assert not counted(without_odds, "doubted")
    with pytest.raises(InputError, match="give home_score and away_score, or winner"):
        read(table, columns={"date": "Day", "home": "Hosts", "away": "Guests"})


@pytest.mark.parametrize(
    "table",
    [
        "date,winner,loser\n2024-01-06,Oak,Ash\n",
        "date,player 1,player 2,winner\n2024-01-06,Oak,Ash,Oak\n",
        "date,team1,team2,score1,score2\n2024-01-06,Ash,Oak,0,2\n",
    ],
)
def test_tables_with_no_home_side(read, table):
    runs = read(table).rows
    assert runs[["contest_id", "competitor", "won"]].to_numpy().tolist() == [
        ["20240106-ash-v-oak", "Ash", 0],
        ["20240106-ash-v-oak", "Oak", 1],
    ]
    assert "home" not in runs


def test_winners_given_as_the_home_side_and_odds_without_the_draw_are_refused(read):
    table = pd.DataFrame(
        {"date": pd.date_range("2024-01-01", periods=60), "home": "A", "away": "B", "away_score": 1}
    )
    with pytest.raises(InputError, match="the same side wins nearly every match"):
        read(table.assign(home_score=2))
    with pytest.raises(InputError, match="draw_odds"):
        read(table.assign(home_score=[0, 1, 2] * 20, home_odds=2.5, away_odds=2.9))


def test_fixtures_are_read_in_the_layouts_of_results(read):
    football = read("Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG,PSH,PSD,PSA,AvgH,AvgD,AvgA\n"
                    "E0,03/04/2025,15:00,Oak,Ash,,,,,,2,3.4,3.8\n", card=True)  # fmt: skip
    assert football[["competitor", "home", "odds", "draw_odds", "won"]].to_numpy().tolist() == [
        ["Oak", 1, 2, 3.4, 0],
        ["Ash", 0, 3.8, 3.4, 0],
    ]
    matches = tournament().head(8)
    tennis = read(matches.drop(columns=["W1", "L1", "W2", "L2", "W3", "L3", "Comment"]), card=True)
    pd.testing.assert_frame_equal(tennis, read(with_sides_swapped(matches), card=True))
    assert not {"score", "sets"} & set(tennis)


@pytest.mark.parametrize(
    ("folder", "holdout", "matches"),
    [("tennis-atp", "2022-01-01", 5135), ("football-england", "2022-07-01", 4071)],
)
def test_the_publishers_files(shared, folder, holdout, matches):
    results = read_results([shared / "data/contests" / folder])
    runs = results.rows
    in_holdout = results.history.contests["date"] >= holdout
    assert usable_contests(results.history)[in_holdout].sum() == matches
    assert "20170102-federer-r-v-nadal-r" not in set(runs["contest_id"])
    assert "home" in runs or 0.48 < runs["won"][::2].mean() < 0.52


@pytest.mark.parametrize("sides", [("Victor", "Beaten"), ("player1", "player2")])
def test_columns_named_after_a_sides_own_belong_to_that_side(read, sides):
    table = "date,{0},{1},{0}_seed,{1}_seed,{0} Age\n2024-01-06,Oak,Ash,1,2,30\n".format(*sides)
    runs = read(table, columns={"winner": sides[0], "loser": sides[1]}).rows
    assert runs["seed"].tolist() == ["2", "1"]
    assert not runs.filter(like="age").size


@pytest.mark.parametrize("bookmaker", ["B365", "b365"])
def test_a_swapped_price_is_found_however_its_bookmaker_is_written(read, bookmaker):
    matches = tournament()
    matches.loc[14, ["PSW", "PSL", "B365W", "B365L"]] = [1.3, 3.9, 3.75, 1.25]
    assert counted(read(matches, bookmaker=bookmaker), "doubted") == {
        "matches with a mistyped price": 1
    }


@pytest.mark.parametrize("result", [{"home_score": 1, "away_score": 0}, {"winner": [7, 8, None]}])
def test_numbered_teams_keep_their_names_beside_an_empty_cell(read, result):
    # pandas writes 7.0 for 7 in just the column that has an empty cell.
    sides = {"home": [7, 8, None], "away": [8, 7, 7], **result}
    results = read(pd.DataFrame({"date": pd.date_range("2021-03-01", periods=3), **sides}))
    assert results.rows["competitor"].tolist() == ["7", "8", "8", "7"]


def test_a_column_may_be_a_count_in_one_file_and_the_users_own_in_another(read):
    start = "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG"
    files = (
        f"{start},HS,AS\nE0,13/04/13,Ash,Elm,1,0,9,8\n",
        f"{start},home_shots,away_shots\nE0,14/04/13,Elm,Ash,1,0,7,6\n",
    )
    assert read(*files).rows["shots"].astype(float).tolist() == [9, 8, 7, 6]


def test_a_repeated_match_is_told_from_a_rematch_in_any_order(read):
    first = "2024-01-06,Oak,Ash,2,0\n"
    rematch = "2024-01-06,Ash,Oak,3,1\n"
    first_turned = "2024-01-06,Ash,Oak,0,2\n"
    results = read("date,team1,team2,score1,score2\n" + first + rematch + first_turned + rematch)
    assert results.rows[["contest_id", "competitor", "score"]].to_numpy().tolist() == [
        ["20240106-ash-v-oak", "Ash", 0],
        ["20240106-ash-v-oak", "Oak", 2],
        ["20240106-ash-v-oak-2", "Ash", 3],
        ["20240106-ash-v-oak-2", "Oak", 1],
    ]
    assert counted(results, "left out") == {"rows repeated exactly": 2}


def test_a_fixture_gives_way_to_its_result_in_any_order_of_files(read):
    header = "date,home,away,home_score,away_score\n"
    played = header + "2024-01-06,Oak,Ash,2,0\n"
    to_play = header + "2024-01-06,Oak,Ash,,\n"
    for files in [(played, to_play), (to_play, played)]:
        results = read(*files)
        assert results.rows["won"].tolist() == [1, 0]
        assert counted(results, "left out") == {"matches with no result": 1}


def test_the_users_own_words_are_not_put_into_the_sports(read, caplog):
    table = "date,Home horse,away,home_score,away_score\n2024-01-06,A horse {race},Title Race,1,1\n"
    columns = {"home": "Home horse"}
    example = read(table, columns=columns).counts.set_index("what").loc["draws", "example"]
    assert example.startswith("file.csv, line 2: A horse {race} in match ")
    caplog.set_level("INFO")
    read(table, card=True, columns=columns)
    assert "In the card: home from Home horse." in caplog.messages


def test_a_further_column_keeps_apart_from_the_general_one_of_its_name(read):
    rows = read("date,winner,loser,margin,place\n2024-01-06,Oak,Ash,wide,Ayr\n").rows
    assert rows["margin"].isna().all()
    assert rows.loc[0, ["own margin", "own place"]].tolist() == ["wide", "Ayr"]


def test_a_sides_weight_is_a_further_column_and_no_handicap(read):
    table = "date,winner,loser,winner_weight_lb,loser_weight_lb\n2024-01-06,Oak,Ash,150,160\n"
    entries = read(table).history.entries
    assert entries["weight"].tolist() == ["160", "150"]
    np.testing.assert_allclose(entries["performance"], [-np.log(2), 0])


def test_a_cards_doubts_are_warnings_but_for_what_it_lacks(read, caplog):
    card = "date,race_id,horse,odds\n2024-01-06,r,Oak,0.5\n2024-01-06,r,Ash,\n2024-01-06,r,Elm,2\n"
    read(card, card=True)
    assert [record.message for record in caplog.records if record.levelname == "WARNING"] == [
        "In the card: odds under 1, which are not decimal odds "
        "(races: 1; first in file.csv, line 2: Oak in race r)."
    ]
