"""Racing's spellings, the `columns` mapping, and the mistakes that would ruin a study."""

import numpy as np
import pandas as pd
import pytest

from hodgerank import run_study
from hodgerank.cli import main
from hodgerank.config import load_config
from hodgerank.contests.formats import racing_spellings as spellings
from hodgerank.contests.names import general_name
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_card, read_results
from hodgerank.contests.simulator import simulate
from hodgerank.contests.sport import RACING
from hodgerank.errors import InputError
from hodgerank.io.tables import write_csv

HEADER = "date,race_id,horse,position,beaten_lengths,weight_lb,distance_m,odds"
MEASURES = ["margin", "weight", "distance", "odds"]
FURLONG = 201.168


@pytest.fixture
def read(tmp_path):
    def from_rows(*rows, header=HEADER, **options):
        (tmp_path / "t.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
        return read_results([tmp_path / "t.csv"], ReadOptions(**options))

    return from_rows


@pytest.mark.parametrize(
    ("reader", "cases"),
    [
        (
            "lengths",
            {
                "nse": 0.05,
                "sh": 0.1,
                "hd": 0.2,
                "a neck": 0.3,
                "¾": 0.75,
                "12 ½": 12.5,
                "1 1/4": 1.25,
            },
        ),
        ("lengths", {"1/2": 0.5, "1,5 l": 1.5, "ml": np.nan, "1/0": None, "nkk": None, "²": None}),
        (
            "pounds",
            {"10-0": 140, "8–13": 125, "9-07": 133, "57,5 kg": 126.766, "9-": None, "9.7": None},
        ),
        (
            "metres",
            {
                "2m½f": 16.5 * FURLONG,
                "1m": 8 * FURLONG,
                "7.5f": 7.5 * FURLONG,
                "1200m": 1200,
                "440y": 402.336,
            },
        ),
        (
            "metres",
            {"1m 2f 110yds": 10.5 * FURLONG, "1.600m": None, "16m": None, "1600": None, "": None},
        ),
        (
            "decimal_odds",
            {
                "evs": 2,
                "100/30": 13 / 3,
                "4/1j": 5,
                "9/2 jf": 5.5,
                "5-2": 3.5,
                "1/5c": 1.2,
                "5/0": None,
            },
        ),
    ],
)
def test_spellings(reader, cases):
    for text, value in cases.items():
        expected = None if value is None else pytest.approx(value, rel=1e-5, nan_ok=True)
        assert getattr(spellings, reader)(text) == expected, text


def test_a_race_in_racings_own_words(read):
    results = read(
        "2021-04-03,r,Arkle (IRE),1,,9-7,2m4½f,Evens",
        "2021-04-03,r,Arkle (GB),2=,1¼,9-0,2m4½f,11/4F",
        "2021-04-03,r,It\u2019s Me,2=,dht,8st 13lb,2m4½f,5/2",
        "2021-04-03,r,D,4,dist,126,2m4½f,21",
        "2021-04-03,r,E,NR,,9-0,2m4½f,NR",
        "2021-04-03,s,F,w/o,w.o.,9-0,1m2f,",
    )
    assert results.rows["competitor"].tolist() == ["Arkle (IRE)", "Arkle (GB)", "It's Me", "D", "F"]
    far = 20.5 * FURLONG
    expected = [[0, 133, far, 2], [1.25, 126, far, 3.75], [1.25, 125, far, 3.5], [30, 126, far, 21]]
    np.testing.assert_allclose(
        results.rows[MEASURES], [*expected, [np.nan, 126, 10 * FURLONG, np.nan]]
    )
    assert results.rows["won"].tolist() == [1, 0, 0, 0, 1]
    assert {"races with one runner", "plain numbers among fractional odds"} <= set(
        results.counts["what"]
    )


@pytest.mark.parametrize(
    "cells", ["09-Jul,1600,2", "126,1600,05-Feb", "126,1600,2027-02-05", "126,1600,46423"]
)
def test_what_a_spreadsheet_made_a_date_is_refused(read, cells):
    with pytest.raises(InputError, match=r"line 2, column .* is a date"):
        read(f"2021-04-03,r,A,1,0,{cells}")


def test_a_mapping_names_columns_and_their_units(read):
    columns = {
        "date": "Day",
        "course": "Track",
        "race_number": "Race ID",
        "horse": "Name",
        "position": "Fin",
    }
    units = {
        "lengths_behind_previous": "Mgn",
        "weight_kg": "Wt",
        "distance_furlongs": "Trip",
        "odds_to_one": "SP",
    }
    runs = read(
        "3 Apr 2021,Ayr,1,C,3,1½,9-0,8,9/2,9,TURF",
        "3 Apr 2021,Ayr,1,A,1,nk,50,8,0.5,9,turf",
        "3 Apr 2021,Ayr,1,B,2,nk,60,8,3,9,turf",
        "3 Apr 2021,York,1,D,1,,50,6,1,9,turf",
        header="Day,Track,Race ID,Name,Fin,Mgn,Wt,Trip,SP,odds,Track Surface",
        columns=columns | units,
    ).rows
    assert runs["contest_id"].tolist() == ["20210403-ayr-1"] * 3 + ["20210403-york-1"]
    expected = [[1.8, 126, 1609.344, 5.5], [0, 110.231, 1609.344, 1.5], [0.3, 132.277, 1609.344, 4]]
    np.testing.assert_allclose(runs[MEASURES][:3], expected, rtol=1e-5)
    assert runs["track"].tolist() == ["Ayr"] * 3 + ["York"]
    assert set(runs["track_surface"]) == {"turf"}


def test_a_mapping_can_say_that_a_column_is_absent_but_not_name_a_wrong_one(read):
    row, header = "2021-04-03,r,A,1,0,1600,2", HEADER.replace("weight_lb,", "")
    assert read(row, header=header).rows["weight"].isna().all()
    with pytest.raises(
        InputError, match=r"no column weight_lb, though Wgt Carried may hold it.* `columns`"
    ):
        read(f"{row},126", header=f"{header},Wgt Carried")
    assert read(row, header=header, columns={"weight_lb": None}).rows["weight"].isna().all()
    with pytest.raises(InputError, match="no column bps, which `columns` gives for odds"):
        read(row, header=header, columns={"weight_lb": None, "odds": "bps"})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Runner": "horse"}, "has no key Runner: the file's name goes on the right"),
        ({"weight_lb": "a", "weight_kg": "b"}, "gives both weight_lb and weight_kg"),
        ({"horse": None}, "needs a column for horse"),
        ({"race_number": False}, "in quotes"),
    ],
)
def test_a_bad_mapping_is_refused_with_the_config(columns, message):
    with pytest.raises(InputError, match=f"`columns` .*{message}"):
        load_config({"columns": columns})


def test_check_takes_the_mapping_from_a_config_or_its_options(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(
        HEADER.replace("horse", "Nag") + "\n2021-04-03,r,=1+1,1,0,55,1600,2\n"
    )
    (tmp_path / "mine.yaml").write_text("results: t.csv\ncolumns:\n  horse: Nag\n")
    assert main(["check", "mine.yaml"]) == 1
    assert "kilograms" in capsys.readouterr().err
    assert main(["check", "--config", "mine.yaml", "t.csv", "--column", "weight_kg=weight_lb"]) == 0
    assert "t.csv, line 2: =1+1 in race r" in capsys.readouterr().out
    assert main(["check", "t.csv", "--column", "horse=Nag", "--trust", "weight_lb"]) == 0
    assert "doubted,races with every weight under 80 lb,1,1" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("weight", "ways"),
    [
        ("55", "use --column KEY=NAME, or KEY= for null; use --trust KEY"),
        ("1100", "use --trust KEY"),
        ("heavy", "`values` needs --config FILE"),
    ],
)
def test_check_says_how_to_give_the_settings_that_an_error_suggests(tmp_path, capsys, weight, ways):
    rows = [f"2021-04-03,r,H{place},{place},{place - 1},{weight},1600,9" for place in range(1, 9)]
    (tmp_path / "t.csv").write_text("\n".join([HEADER, *rows]))
    assert main(["check", str(tmp_path / "t.csv")]) == 1
    assert capsys.readouterr().err.endswith(f". On the command line, {ways}\n")


def test_notes_beside_the_results_are_passed_over(read, tmp_path, caplog):
    read("2021-04-03,r,A,1,0,126,1600,2")
    pd.DataFrame({"date": ["today"], "note": ["hello"]}).to_excel(tmp_path / "notes.xlsx")
    assert len(read_results([tmp_path]).rows) == 1
    assert "notes.xlsx" in caplog.text


def test_a_name_that_a_spreadsheet_would_run_is_read_back(tmp_path):
    names = ["=1+1", "<b>&", "'=1+1", "-", "@home"]
    write_csv(
        pd.DataFrame({"date": "2021-04-03", "race_id": "+1", "horse": names}), tmp_path / "card.csv"
    )
    assert "'+1,'=1+1" in (tmp_path / "card.csv").read_text()
    assert read_card(tmp_path / "card.csv").rows["competitor"].tolist() == names


@pytest.fixture(scope="module")
def clean():
    return simulate(years=0.5)


def to_horse_in_front(runs):
    margins = runs["beaten_lengths"].sort_values(kind="stable")
    return margins.groupby(runs["race_id"], observed=True).diff().fillna(margins * 0).round(6)


MISTAKES = {
    "lengths_behind_previous": ("beaten_lengths", to_horse_in_front),
    "weight_kg": ("weight_lb", lambda runs: runs["weight_lb"] * 0.45359237),
    "distance_furlongs": ("distance_m", lambda runs: runs["distance_m"] / FURLONG),
    "odds_to_one": ("odds", lambda runs: runs["odds"] - 1),
}


@pytest.mark.parametrize("role", MISTAKES)
def test_a_ruinous_mistake_stops_the_study_and_the_advice_mends_it(clean, tmp_path, role):
    column, spoil = MISTAKES[role]
    right, wrong = tmp_path / "right.csv", tmp_path / "wrong.csv"
    write_csv(clean, right)
    write_csv(clean.assign(**{column: spoil(clean)}), wrong)
    with pytest.raises(
        InputError, match=rf"wrong\.csv, line \d+, column {column}: .*{{{role}: {column}}}"
    ):
        run_study(wrong)
    mended = read_results([wrong], ReadOptions(columns={role: column}))
    pd.testing.assert_frame_equal(mended.rows, read_results([right]).rows)
    assert "doubted" in set(read_results([wrong], ReadOptions(trust=[column])).counts["status"])


@pytest.mark.parametrize("role", MISTAKES)
def test_a_mistake_in_one_month_of_real_results_is_found(shared, tmp_path, role):
    column, spoil = MISTAKES[role]
    runs = pd.read_csv(
        shared / "data" / "racing" / "hong-kong.csv.gz", nrows=20_000, usecols=range(8)
    )
    write_csv(
        runs.assign(**{column: runs[column].mask(runs["date"].str[:7] == "2017-03", spoil(runs))}),
        tmp_path / "t.csv",
    )
    with pytest.raises(InputError, match=rf"in race '201703.*{role}"):
        read_results([tmp_path / "t.csv"])


@pytest.mark.parametrize(
    ("role", "message"),
    [("lengths_behind_previous", "to the winner already"), ("weight_kg", "230")],
)
def test_the_advice_is_refused_for_a_file_that_was_right(clean, tmp_path, role, message):
    """Margins to the winner grow down the field, which margins to the horse in front do not."""
    write_csv(clean, tmp_path / "t.csv")
    with pytest.raises(InputError, match=message):
        read_results([tmp_path / "t.csv"], ReadOptions(columns={role: MISTAKES[role][0]}))


def test_raceform_with_a_reused_id_and_both_clocks(read):
    runs = read(
        "2021-04-03,7,Ayr,9:10,A,1,0,9-0,1m,F",
        "2021-04-03,8,Ayr,12:30,B,1,0,9-0,1m,2/1",
        "2025-12-03,7,Sha Tin (HK),09:10,C,1,0,9-0,1m,2/1",
        "2025-12-03,9,Ayr,13:30,D,1,0,9-0,1m,2/1",
        header="date,race_id,course,off,horse,pos,ovr_btn,wgt,dist,sp",
    ).rows
    assert (
        " ".join(runs["contest_id"])
        == "20210403-ayr-1230 20210403-ayr-2110 20251203-sha-tin-hk-0910 20251203-ayr-1330"
    )


@pytest.mark.parametrize(
    ("role", "odds"), [("odds", [3.5, 2.1, 4]), ("odds_to_one", [4.5, 3.1, 5])]
)
def test_a_favourites_mark_leaves_a_number_in_its_columns_unit(read, role, odds):
    rows = [
        f"2021-04-03,r,{n},{n},{n - 1},126,1600,{price}"
        for n, price in enumerate(["3.5F", "*2.10", "4"], 1)
    ]
    assert read(*rows, columns={role: "odds"}).rows["odds"].tolist() == pytest.approx(odds)


def test_a_non_runner_may_be_marked_among_the_odds(read, tmp_path):
    rows = ["2021-04-03,r,A,1,0,126,1600,2/1", "2021-04-03,r,B,,,126,1600,N/R"]
    assert read(*rows).rows["competitor"].tolist() == ["A"]
    with pytest.raises(InputError, match="line 3, column odds"):
        read(rows[0], rows[1].replace(",,", ",2,1", 1))
    (tmp_path / "card.csv").write_text(
        "date,race_id,horse,sp\n2021-04-03,r,A,Scr\n2021-04-03,r,B,SP\n"
    )
    assert read_card(tmp_path / "card.csv").rows["competitor"].tolist() == ["B"]


@pytest.mark.parametrize(
    ("column", "mark", "runs"),
    [
        ("odds", "NR", False),
        ("position", "WD", False),
        ("horse", "A (NR)", False),
        ("No.", "NR", False),
        ("runner_number", "NR", False),
        ("Jockey Name", "SCR", False),
        ("jockey", "NON-RUNNER", False),
        ("remark", "Scratched", False),
        ("rating", "NR", True),
        ("horse", "Withdrawn", True),
    ],
)
def test_a_cards_non_runner_is_left_out_and_named(caplog, column, mark, runs):
    card = pd.DataFrame({"date": "2021-04-03", "race_id": "r", "horse": [*"ABC"], "odds": "2/1"})
    card.loc[0, column] = mark
    assert read_card(card).rows["competitor"].tolist() == card["horse"].tolist()[not runs :]
    assert (f"Left out as non-runners: {card['horse'][0]} in race r." in caplog.text) != runs
    assert (f"column {column}: the horse is taken to run" in caplog.text) == runs


@pytest.mark.parametrize(
    ("column", "row", "what"),
    [
        ("weight_lb", "3,2,1260", "weights that no horse carries"),
        ("weight_lb", "3,2,9.7", "weights that no horse carries"),
        ("beaten_lengths", "3,9999,126", "margins over 500 lengths"),
    ],
)
def test_an_impossible_value_is_dropped_unless_trusted(read, column, row, what):
    rows = [
        "2021-04-03,r,A,1,0,126,1600,3",
        "2021-04-03,r,B,2,1,126,1600,3",
        f"2021-04-03,r,C,{row},1600,3",
    ]
    results = read(*rows)
    field = general_name(column, RACING)
    assert results.rows[field].isna().tolist() == [False, False, True]
    assert results.counts.set_index("what").loc[what, "example"] == "t.csv, line 4: C in race r"
    assert read(*rows, trust=column).rows[field].notna().all()


@pytest.mark.parametrize(
    ("what", "change"),
    [
        (
            "places beyond the number of runners",
            lambda runs: runs.assign(position=runs["position"].replace("5", "99")),
        ),
        ("races in which every margin is 0", lambda runs: runs.assign(beaten_lengths=0)),
        ("horses with one run, as nearly all have", lambda runs: runs.assign(horse=runs.index)),
    ],
)
def test_results_that_read_well_and_rate_badly_are_doubted(read, what, change):
    runs = simulate(seed=1, years=0.6, horses=300).astype({"position": str})
    for table, doubted in [(runs, False), (change(runs), True)]:
        header, *rows = table.to_csv(index=False).splitlines()
        assert (what in read(*rows, header=header).counts["what"].tolist()) == doubted


@pytest.mark.parametrize(
    "off",
    [
        "2.3",
        "14.3",
        '"14,30"',
        "14:30 GMT",
        "2:30 GMT",
        "2021-04-03T14:30Z",
        "2021-04-03 14:29:59.997000",
    ],
)
def test_a_time_as_a_spreadsheet_or_a_feed_leaves_it(read, off):
    assert read(f"2021-04-03,r,A,1,0,126,1600,2,{off}", header=f"{HEADER},off").rows[
        "off"
    ].tolist() == ["14:30"]


def test_a_number_sign_or_a_percent_sign_makes_another_column(read):
    runs = read("2021-04-03,r,A,1,0,126,1600,2,7,50", header=f"{HEADER},Horse #,Odds %").rows
    assert runs.loc[0, ["competitor", "horse_no", "odds", "odds_pct"]].tolist() == [
        "A",
        "7",
        2,
        "50",
    ]
    with pytest.raises(InputError, match="no column horse among"):
        read("2021-04-03,r,7,1,0,126,1600,2,A", header=HEADER.replace("horse", "Horse #") + ",Name")


def test_headings_that_are_all_unknown_get_the_advice_too(read):
    with pytest.raises(InputError, match="under `columns`"):
        read("2021-04-03,A", header="Datum,Pferd")


@pytest.mark.parametrize(("given", "read_as"), [([2, 1, 0], [0, 0, 0]), ([2, 0, 0], [2, 0, 0])])
def test_a_winners_margin_is_the_one_it_won_by_where_that_is_the_files_way(read, given, read_as):
    rows = [
        f"2021-04-03,r{race},h{race}{place},{place},{margin},126,1600,1.9"
        for race, margins in enumerate(zip(given, [2, 1, 0], strict=True))
        for place, margin in enumerate(margins, 1)
    ]
    assert read(*rows).rows["margin"][::2].tolist() == read_as


def test_a_dead_heater_with_an_empty_margin_is_level(read):
    runs = read("2021-04-03,r,A,1,,126,1600,2", "2021-04-03,r,B,1,dht,126,1600,2").rows
    assert runs["margin"].tolist() == [0, 0]


def test_two_races_under_one_id_are_doubted_and_a_dead_heat_is_not(read):
    for places, doubted in [("1122", True), ("1134", False)]:
        counts = read(
            *(f"2021-04-03,r,h{n},{place},,126,1600,3" for n, place in enumerate(places))
        ).counts
        assert ("races with two winners and a second" in set(counts["what"])) == doubted


def test_a_gap_that_cannot_be_placed_is_doubted(read):
    rows = [
        "2021-04-03,r,A,1,,126,1600,2",
        "2021-04-03,r,B,DSQ,5,126,1600,2",
        "2021-04-03,r,C,2,1,126,1600,2",
    ]
    counts = read(*rows, columns={"lengths_behind_previous": "beaten_lengths"}).counts.set_index(
        "what"
    )
    assert (
        "line 3: B"
        in counts.loc["disqualified horses among margins to the horse in front", "example"]
    )


def save_race(path, race="r", horses="ABC", day="2021-04-03", odds=2.5):
    path.parent.mkdir(exist_ok=True)
    rows = [
        f"{day},{race},{horse},{place + 1},{place},126,1600,{odds}"
        for place, horse in enumerate(horses)
    ]
    path.write_text("\n".join([HEADER, *rows]))


def test_one_race_under_two_sources_ids_counts_once_but_a_heat_and_its_final_do_not(tmp_path):
    save_race(tmp_path / "a.csv")
    save_race(tmp_path / "b.csv", "812")
    assert read_results([tmp_path]).rows["contest_id"].tolist() == ["r"] * 3
    save_race(tmp_path / "b.csv", "812", odds=2.75)
    with pytest.raises(InputError, match=r"disagree .*a\.csv.*b\.csv"):
        read_results([tmp_path])
    save_race(tmp_path / "b.csv", "812", "BCA")
    assert len(read_results([tmp_path]).rows) == 6


def test_a_day_with_no_racing_does_not_stop_a_folder(tmp_path, caplog):
    save_race(tmp_path / "a.csv", horses="")
    save_race(tmp_path / "b.csv", horses="")
    with pytest.raises(InputError, match="no rows"):
        read_results([tmp_path])
    save_race(tmp_path / "c.csv")
    caplog.clear()
    assert len(read_results([tmp_path]).rows) == 3
    assert "b.csv has no rows" in caplog.text


def test_a_linked_folder_is_read_once(tmp_path):
    save_race(tmp_path / "data" / "a.csv")
    save_race(tmp_path / "elsewhere" / "b.csv", "s", day="2022-04-03")
    (tmp_path / "data" / "2022").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "back").symlink_to(tmp_path / "data")
    assert read_results([tmp_path / "data"]).counts["entries"][0] == 6


def test_high_books_alone_are_doubted_and_not_refused(read):
    rows = [
        f"2021-04-03,r{race},h{race}{place},{place},{place - 1},126,1600,2"
        for race in range(4)
        for place in [1, 2, 3]
    ]
    counts = read(*rows).counts.set_index("what")
    assert counts.loc[
        "races whose odds look to be without the stake", ["status", "contests"]
    ].tolist() == ["doubted", 4]


def test_a_mistyped_year_is_doubted(read):
    days = ["2021-04-03", "2021-04-10", "2021-04-17", "2021-04-24", "2012-04-24"]
    rows = [
        f"{day},{day},{horse},{place},{place - 1},126,1600,1.9"
        for day in days
        for place, horse in enumerate("AB", 1)
    ]
    doubt = "race days over 180 days from any other"
    assert "line 10: A" in read(*rows).counts.set_index("what").loc[doubt, "example"]
    assert doubt not in read(*rows[:-2]).counts["what"].tolist()


def test_results_have_a_lower_limit_than_other_tables(read, monkeypatch):
    monkeypatch.setattr(ReadOptions, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="over 1 rows"):
        read("2021-04-03,r,A,1,0,126,1600,2", "2021-04-03,r,B,2,1,126,1600,2")
