"""Files that read without an error and would give wrong ratings, odds or times."""

import resource
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_card, read_results
from hodgerank.contests.simulator import simulate
from hodgerank.errors import InputError

HEADER = "date,race_id,horse,position,beaten_lengths,weight_lb,distance_m,odds"
NAN = np.nan


@pytest.fixture
def read(tmp_path):
    def from_rows(rows, header=HEADER, **options):
        if isinstance(rows, pd.DataFrame):
            header, *rows = rows.to_csv(index=False).splitlines()
        (tmp_path / "t.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
        return read_results([tmp_path / "t.csv"], ReadOptions(**options))

    return from_rows


@pytest.fixture(scope="module")
def clean():
    return simulate(years=0.3).astype({"position": str})


def race(results):
    return [f"2024-01-06,r,h{n},{result},154,3200,3.5" for n, result in enumerate(results.split())]


@pytest.mark.parametrize(
    ("results", "margins"),
    [
        ("1,0 2,5 3,20 0,0", [0, 5, 20, NAN]),
        ("1,0 2,5 3,20 ,0", [0, 5, 20, NAN]),
        ("1, 2,5 3,20 0,0", [0, 5, 20, NAN]),
        ("1,0 2,5 3,20 0,20", [0, 5, 20, NAN]),
        ("1,0 2,5 3,20 99,0", [0, 5, 20, NAN]),
        ("1,0 2,5 3,20 40,20", [0, 5, 20, NAN]),
        ("1,0 2,5 3,0 4,0", [0, 5, NAN, NAN]),
        ("1,0 2,5 3,20 DSQ,0", [0, 5, 20, NAN]),
        ("1,0 2,5 3,20 XX,0", [0, 5, 20, NAN]),
        ("1,0 0,0", [0, NAN]),
    ],
)
def test_a_non_finisher_is_not_compared_whatever_margin_it_was_given(read, results, margins):
    np.testing.assert_array_equal(read(race(results)).rows["margin"], margins)


@pytest.mark.parametrize(
    "results",
    [
        "1,0 2,5 0,7 0,9",
        "1,0.1 2,1 3,0",
        "1,0 2,0 3,0 4,1",
        "1,1 2,2 DSQ,0",
        "1,0 DSQ,2 2,5",
        "1,0 7,9 12,20",
    ],
)
def test_unplaced_demoted_and_level_finishers_keep_their_margins(read, results):
    margins = [float(result.split(",")[1]) for result in results.split()]
    assert read(race(results)).rows["margin"].tolist() == margins


@pytest.mark.parametrize(
    ("position", "margin"), [("0", 0), ("", 0), ("99", 0), ("0", 99), ("40", 99.9)]
)
def test_a_files_code_for_non_finishers_gives_the_margins_of_the_clean_file(
    read, clean, position, margin
):
    coded = read(clean.replace({"position": {"PU": position}}).fillna({"beaten_lengths": margin}))
    np.testing.assert_array_equal(coded.rows["margin"], clean["beaten_lengths"])
    assert (coded.rows["position"].str.isdigit() == (clean["position"] != "PU")).all()
    assert (
        coded.counts.set_index("what").loc["non-finishers", "entries"]
        == (clean["position"] == "PU").sum()
        > 0
    )


@pytest.mark.parametrize("key", ["odds", "odds_to_one"])
@pytest.mark.parametrize("scale", [1, 100])
def test_probabilities_given_as_odds_are_refused_with_the_key_that_reads_them(
    read, clean, key, scale
):
    chances = clean.assign(price=scale / clean["odds"]).drop(columns="odds")
    with pytest.raises(InputError, match=r"line \d+, column price: .*\{probability: price\}"):
        read(chances, columns={key: "price"})


def test_probabilities_are_read_as_odds(read, clean):
    chances = clean.assign(odds=(1 / clean["odds"]).mask(clean.index == 0, 0))
    odds = read(chances, columns={"probability": "odds"}).rows["odds"]
    np.testing.assert_allclose(odds, [NAN, *clean["odds"][1:]])
    with pytest.raises(InputError, match=r"line 2, column odds: .* is not a probability"):
        read(clean, columns={"probability": "odds"})


@pytest.mark.parametrize(
    ("races", "times"),
    [
        ("1,AUS,03:10", "03:10"),
        ("1,,03:10 1,,11:00", "03:10 11:00"),
        ("1,GB,3:10 2,HK,03:10 3,GB,14:00", "15:10 03:10 14:00"),
        ("1,HK,03:10:00 2,GB,14:00:00", "03:10 14:00"),
        ("1,GB,12:30 1,GB,1:05 1,FR,9:10", "12:30 13:05 21:10"),
        (
            "1,GB,12:30 1,GB,01:05 1,FR,02:10",
            "12:30 13:05 14:10",
        ),  # a spreadsheet has added the zeros
        ("1,,01:05:00 2,,14:00:00", "13:05 14:00"),
    ],
)
def test_rpscrapes_two_clocks(read, races, times):
    rows = [f"2025-12-0{cells},Course,h{n},1,0,126,1600,2" for n, cells in enumerate(races.split())]
    runs = read(rows, "date,region,off,course,horse,pos,ovr_btn,lbs,dist_m,dec").rows
    assert " ".join(runs["off"]) == times


def test_an_rpscrape_card_has_the_clock_of_its_results():
    card = {
        "date": "2025-12-03",
        "region": "HK",
        "course": "Sha Tin",
        "off": "05:00",
        "sex_rest": "",
        "horse": ["A"],
    }
    assert read_card(pd.DataFrame(card)).rows["off"].tolist() == ["05:00"]


def field(runners):
    return [f"2024-01-06,r,h{n},{n + 1},{1.5 * n},126,1600,{runners}" for n in range(runners)]


def test_a_field_of_hundreds_is_read(read):
    assert len(read(field(500)).rows) == 500


@pytest.mark.parametrize("call", ["read_results([path])", "read_card(path)"])
def test_a_race_of_30000_is_refused_under_a_memory_cap(tmp_path, call):
    (tmp_path / "t.csv").write_text("\n".join([HEADER, *field(30_000)]))
    code = "import pathlib; from hodgerank.contests.reading.pipeline import *; "
    code += f"path = pathlib.Path('t.csv'); {call}"
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert "t.csv, line 2, column race_id: race 'r' has over 500 runners, the limit" in done.stderr


def test_copies_that_complete_each_other_cannot_pass_the_limit(tmp_path):
    rows = [f"{row},800" for row in field(800)]
    for name, part in [("a.csv", rows[:400]), ("b.csv", rows[400:])]:
        (tmp_path / name).write_text("\n".join([f"{HEADER},ran", *part]))
    with pytest.raises(InputError, match="over 500 runners"):
        read_results([tmp_path])


def test_a_race_with_an_impossible_book_is_counted(read, clean):
    placeholders = clean.assign(
        odds=clean["odds"].mask(clean["race_id"] == clean["race_id"][0], 1.0)
    )
    counts = read(placeholders).counts.set_index("what")
    assert counts.loc[
        "races whose book no market could have offered", ["status", "contests"]
    ].tolist() == ["doubted", 1]
