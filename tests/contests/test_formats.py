"""The samples of real formats: their counts, and a race of each against its raw rows."""

import csv
import shutil
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

from hodgerank.config import load_config
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.paths import result_files
from hodgerank.contests.reading.pipeline import read_card, read_results
from hodgerank.contests.usable import count_left_out, usable_contests
from hodgerank.errors import InputError
from hodgerank.ratings.factors import checked_numbers
from hodgerank.study.source import source_parameters

NATIVE = ["date", "contest_id", "competitor", "position", "won"]
NATIVE += ["margin", "weight", "distance", "odds"]


@pytest.fixture
def formats(shared):
    return shared / "data" / "racing" / "formats"


def test_a_sources_result_column_is_kept_only_for_after_race(formats):
    files = [formats / "rpscrape-2025-flat.csv"]
    options = load_config({"after_race": ["RPR", "time"]}).group(ReadOptions)
    assert {"rpr", "time", "secs"}.isdisjoint(read_results(files).rows)
    results = read_results(files, options)
    history = results.history
    assert {"rpr", "time", "secs"} & {*results.rows} == {"rpr", "time"}
    assert np.isfinite(checked_numbers(history, "rpr", "after_race")).any()
    assert 363.87 in checked_numbers(history, "time", "after_race").round(2)  # written 6:3.87


def raw_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [{name.lower(): text for name, text in row.items()} for row in csv.DictReader(file)]


def save(path, rows):
    pl.DataFrame(rows).write_csv(path)
    return path


@pytest.mark.parametrize(
    ("name", "runs", "races", "modelled", "cases"),
    [
        ("rpscrape-2020.csv", 201, 19, 19, {"books under 100%": 10}),
        ("rpscrape-2022-ids.csv", 37, 3, 3, {}),
        ("rpscrape-2025-flat.csv", 141, 20, 20, {"non-finishers": 10}),
        ("rpscrape-2025-jumps.csv", 101, 14, 14, {"non-finishers": 8}),
        (
            "raceform-2015.csv",
            *(200, 29, 17),
            {
                "non-finishers": 1,
                "incomplete races, with fewer rows than `ran`": 63,
                "races with no winner": 26,
            },
        ),
        (
            "hkracing",
            612,
            50,
            50,
            {"margins of 999, which stands for none": 3, "finishers with no margin": 3},
        ),
    ],
)
def test_each_sample_has_its_counts_and_no_column_that_tells_the_result(
    formats, name, runs, races, modelled, cases
):
    results = read_results([formats / name])
    assert (len(results.rows), results.rows["contest_id"].nunique()) == (runs, races)
    assert usable_contests(results.history).sum() == modelled
    assert sum(count_left_out(results.history).values()) == races - modelled
    assert {
        row.what: row.entries for row in results.counts.itertuples() if row.status != "read"
    } == cases
    further = set(results.rows) - set(NATIVE)
    assert {"draw", "going", "jockey_id" if name == "hkracing" else "jockey"} <= further
    assert not further & {
        "pos",
        "btn",
        "time",
        "secs",
        "rpr",
        "ts",
        "sp",
        "dec",
        "result",
        "time1",
        "place_odds",
    }


def stones(text):
    return np.dot([14, 1], list(map(int, text.split("-"))))


def price(text):
    return float(Fraction(text.replace("Evens", "1").rstrip("FJ")) + 1)


def assert_race(race, rows, day, metres, **columns):
    assert (race["date"] == day).all()
    np.testing.assert_allclose(race["distance"], metres)
    for name, read in columns.items():
        assert race[name].tolist() == pytest.approx([read(row) for row in rows], nan_ok=True), name
    assert race["won"].tolist() == [position == "1" for position in race["position"]]
    assert race["won"].sum() == 1


@pytest.mark.parametrize(
    ("name", "off", "race_id", "runners", "metres"),
    [
        (
            "rpscrape-2020.csv",
            "1:00",
            "20200603-kempton-aw-1300",
            10,
            1006,
        ),  # third and fourth have one `ovr_btn`
        ("rpscrape-2022-ids.csv", "5:50", "811542", 10, 1400),
        ("rpscrape-2025-flat.csv", "6:45", "20250511-newcastle-aw-1845", 13, 1207),
        ("rpscrape-2025-jumps.csv", "2:00", "20250513-worcester-1400", 10, 4023),
        ("raceform-2015.csv", "1:30", "622949", 8, 1609.344),
    ],
)
def test_a_racing_post_race_from_its_raw_rows(formats, name, off, race_id, runners, metres):
    rows = [row for row in raw_rows(formats / name) if row["off"] == off]
    assert len(rows) == runners
    assert_race(
        read_results([formats / name]).rows.query("contest_id == @race_id"),
        rows,
        rows[0]["date"],
        metres,
        competitor=lambda row: row["horse"],
        position=lambda row: row["pos"],
        margin=lambda row: float(row["ovr_btn"].replace("-", "nan")),
        weight=lambda row: stones(row["wgt"]) if "wgt" in row else int(row["lbs"]),
        odds=lambda row: float(row["dec"]) if "dec" in row else price(row["sp"]),
        trainer=lambda row: row["trainer"],
    )


def test_a_hong_kong_race_from_its_raw_rows(formats):
    assert_race(
        read_results([formats / "hkracing"]).rows.query("contest_id == '0'"),
        [row for row in raw_rows(formats / "hkracing" / "runs.csv") if row["race_id"] == "0"],
        "1997-06-02",
        1400,
        competitor=lambda row: row["horse_id"],
        position=lambda row: row["result"],
        margin=lambda row: float(row["lengths_behind"].replace("999.0", "nan")),
        weight=lambda row: int(row["actual_weight"]),
        odds=lambda row: float(row["win_odds"]),
        venue=lambda row: "ST",
    )


def test_all_formats_together_and_again_count_each_race_once(formats, tmp_path):
    shutil.copytree(formats, tmp_path / "again")
    once, twice = read_results([formats]), read_results([formats, tmp_path / "again"])
    assert (len(once.rows), once.rows["contest_id"].nunique()) == (1292, 135)
    pd.testing.assert_frame_equal(once.rows, twice.rows)


def test_one_race_in_two_formats_counts_once_unless_they_disagree(formats, tmp_path):
    original = formats / "rpscrape-2020.csv"
    kept = ["date", "pos", "ovr_btn", "horse", "wgt", "dist", "sp"]
    rows = [
        {name: row[name] for name in kept} | {"race_id": row["off"] + row["course"]}
        for row in raw_rows(original)
    ]
    both = read_results([original, save(tmp_path / "other.csv", rows)])
    pd.testing.assert_frame_equal(both.rows, read_results([original]).rows)
    rows[1]["ovr_btn"] = "1.5"
    with pytest.raises(
        InputError,
        match=r"2020\.csv, line 3 has beaten_lengths 1\.25; .*other\.csv, line 3 has .* 1\.5",
    ):
        read_results([original, save(tmp_path / "other.csv", rows)])


def test_copies_that_lack_runners_complete_each_other(formats, tmp_path):
    rows = raw_rows(formats / "rpscrape-2022-ids.csv")
    results = read_results(
        [save(tmp_path / "a.csv", rows[:16]), save(tmp_path / "b.csv", rows[13:])]
    )
    pd.testing.assert_frame_equal(
        results.rows, read_results([formats / "rpscrape-2022-ids.csv"]).rows
    )


@pytest.mark.parametrize("name", ["raceform-2015.csv", "rpscrape-2025-jumps.csv"])
def test_parquet_a_workbook_and_a_european_csv_give_the_same(formats, tmp_path, name):
    frame = pd.read_csv(formats / name, parse_dates=["date"], na_values="-")
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_csv(tmp_path / "t.csv.gz", sep=";", decimal=",", date_format="%d.%m.%Y")
    pl.read_csv(formats / name, try_parse_dates=True, infer_schema_length=None).write_parquet(
        tmp_path / "t.parquet"
    )
    expected = read_results([formats / name]).rows
    for path in tmp_path.iterdir():
        pd.testing.assert_frame_equal(read_results([path]).rows, expected, obj=path.name)


@pytest.mark.parametrize("name", ["raceform-2015.csv", "rpscrape-2020.csv"])
def test_a_card_in_the_same_format_has_the_same_runners(formats, name):
    runs = read_results([formats / name]).rows
    unrun = (
        pd.read_csv(formats / name)
        .rename(columns=str.lower)
        .drop(columns=["pos", "ovr_btn", "btn"])
    )
    for given in [formats / name, unrun]:
        card = read_card(given).rows
        known = runs.columns.drop(["position", "won", "margin"])
        pd.testing.assert_frame_equal(card[known], runs[known])
        assert card["margin"].isna().all()
        assert not card["won"].any()


def test_a_fault_in_either_hong_kong_file_is_named_and_changes_the_studys_source(formats, tmp_path):
    def source(options=None):
        files = result_files([tmp_path])
        options = options or ReadOptions()
        return source_parameters(files, options, read_results(files, options))["source"]

    shutil.copyfile(formats / "hkracing" / "runs.csv", tmp_path / "runs.csv")
    races = raw_rows(formats / "hkracing" / "races.csv")
    save(tmp_path / "races.csv", races)
    sources = {
        source(),
        source(ReadOptions(columns={"odds": "place_odds"})),
        source(ReadOptions(trust="odds")),
    }
    save(tmp_path / "races.csv", [race | {"going": "SOFT"} for race in races])
    assert len(sources | {source()}) == 4

    save(tmp_path / "races.csv", [races[0], races[1] | {"distance": "far"}, *races[2:]])
    with pytest.raises(InputError, match=r"races\.csv, line 3, column distance: 'far'"):
        source()
    save(tmp_path / "races.csv", races[1:])
    with pytest.raises(
        InputError, match=r"runs\.csv, line 2, column race_id: '0' is not in .*races\.csv"
    ):
        source()
    with pytest.raises(InputError, match=r"no column date.*give their folder"):
        read_results([tmp_path / "runs.csv"])
