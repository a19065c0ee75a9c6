import numpy as np
import pandas as pd
import pytest

from hodgerank.cli import main
from hodgerank.contests.names import result_name
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.errors import InputError

HEADER = "date,race_id,horse,position,beaten_lengths,weight_lb,distance_m,odds"
FIRST = ["2021-04-03,r1,A,1,0,120,1600,1.5", "2021-04-03,r1,B,2,1.5,124,1600,2.5"]
SECOND = ["2021-04-04,r2,B,1,0,120,1000,1.5", "2021-04-04,r2,C,PU,,124,1000,2.5"]
NAN = np.nan


@pytest.fixture
def save(tmp_path):
    def write(rows, name="races.csv", header=HEADER):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join([header, *rows]) + "\n")
        return tmp_path / name

    return write


@pytest.fixture
def race(save):
    """Read one race from each runner's position, margin, weight, distance and odds."""
    return lambda *runners: read_results(
        [save([f"2021-04-03,r,h{n},{cells}" for n, cells in enumerate(runners)])]
    )


def counted(results):
    return {row.what: row.entries for row in results.counts.itertuples() if row.status != "read"}


def test_dead_heaters_share_the_win(race):
    results = race("1=,0,120,1600,3", "1st,0,120,1600,3", "3.0,2,120,1600,3")
    assert list(results.rows["won"]) == [0.5, 0.5, 0]
    assert list(results.rows["position"]) == ["1", "1", "3"]
    assert counted(results) == {"dead heats for first": 2}


def test_non_finishers_lose_with_no_margin_and_withdrawn_horses_are_not_runners(race):
    results = race(
        "1,0,120,1600,5",
        "pu,,120,1600,5",
        "F,0,120,1600,5",
        "NR,,,,SCR",
        "XX,,120,1600,5",
        ",,120,1600,5",
    )
    assert list(results.rows["competitor"]) == ["h0", "h1", "h2", "h4", "h5"]
    assert list(results.rows["won"]) == [1, 0, 0, 0, 0]
    assert list(np.isnan(results.history.entries["performance"])) == [False, True, True, True, True]
    assert counted(results) == {
        "withdrawn horses": 1,
        "non-finishers": 2,
        "non-finishers with a margin": 1,
        "unknown position codes": 1,
        "runners with no position": 1,
    }


def test_a_disqualified_horse_loses_but_keeps_its_margin(race):
    results = race("DSQ,0,120,2012,3", "1,0.5,120,2012,3", "DQ,,120,2012,3")
    assert list(results.rows["won"]) == [0, 1, 0]
    np.testing.assert_allclose(
        results.history.entries["performance"], [120 / 1.75, 120 / 1.75 - 0.5, NAN], rtol=1e-3
    )
    assert counted(results) == {"disqualified horses": 2, "winners with a margin": 1}


@pytest.mark.parametrize(
    ("runners", "column", "values", "what"),
    [
        ("1,-,120,1600,2 2,3,120,1600,2", "margin", [0, 3], "winners with an empty margin"),
        (
            "1,,120,1600,2 DSQ,0,120,1600,2 2,3,120,1600,2",
            "margin",
            [NAN, 0, 3],
            "finishers with no margin",
        ),
        (
            "3,1,120,1600,2 1,0,120,1600,2 2,3,120,1600,2",
            "margin",
            [1, 0, 3],
            "margins smaller",
        ),
        ("1,0,120,,2 2,3,120,0,2", "distance", [NAN, NAN], "races with no distance"),
        (
            "1,0,120,1600,2 2,3,120,1620,2",
            "distance",
            [1600, 1620],
            "races with more than one distance",
        ),
        ("1,0,0,1600,2 2,3,120,1600,2", "weight", [NAN, 120], "compared runners with no weight"),
        ("1,0,120,1600,1 2,3,120,1600,NA", "odds", [1, NAN], "runners with no odds"),
        ("1,0,120,1600,0.5 2,3,120,1600,2", "odds", [NAN, 2], "odds under 1"),
        ("1,0,120,1600,3 2,3,120,1600,3", "odds", [3, 3], "books under 100%"),
        ("2,1,120,1600,2 3,3,120,1600,2", "won", [0, 0], "races with no winner"),
        ("1,0,120,1600,2", "won", [1], "races with one runner"),
    ],
)
def test_faults_are_kept_and_counted(race, runners, column, values, what):
    results = race(*runners.split())
    np.testing.assert_array_equal(results.rows[column], values)
    assert results.counts["what"].str.startswith(what).sum() == 1


def test_a_distance_given_once_serves_the_race(race):
    assert list(race("1,0,120,1600,2", "2,3,120,,2").rows["distance"]) == [1600, 1600]


def test_void_races_are_left_out(save):
    results = read_results([save([*FIRST, SECOND[0], SECOND[1].replace("PU", "void")])])
    assert list(results.rows["contest_id"].cat.categories) == ["r1"]
    assert counted(results) == {"void races": 2}


def test_like_names_stay_apart_and_are_doubted(save):
    results = read_results(
        [save([f"2021-04-03,r,{name},1,0,120,1600,2" for name in ["NA", "007", "7"]])]
    )
    assert list(results.rows["competitor"]) == ["NA", "007", "7"]
    assert counted(results)["names that differ only in case, accents, punctuation or zeros"] == 2


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (["13:05", "9:30", "10:00"], ["09:30", "10:00", "13:05"]),
        (["1:05 pm", "9:30 AM", "12:10 PM"], ["09:30", "12:10", "13:05"]),
        (["1.05", "8.30", "12.10"], ["12:10", "13:05", "20:30"]),
        (["11:00", "9:30", "10:00:30"], ["09:30", "10:00:30", "11:00"]),
    ],
)
def test_races_run_in_the_order_of_their_times(save, times, expected):
    rows = [f"2021-04-03,r{n},h{n},1,0,120,1600,2,{time}" for n, time in enumerate(times)]
    assert list(read_results([save(rows, header=HEADER + ",Off")]).rows["off"]) == expected


def test_scattered_rows_are_gathered_by_date_then_id_in_the_files_order(save):
    keys = ["04,r1,A", "03,r10,Z", "03,r2,B", "03,r10,C", "04,r1,D"]
    runs = read_results([save([f"2021-04-{key},1,0,120,1600,2" for key in keys])]).rows
    assert "".join(runs["competitor"]) == "BZCAD"


def test_overlapping_files_count_a_race_once(save, tmp_path, caplog):
    whole = read_results([save(FIRST + SECOND)])
    first = save(FIRST, "all/a.csv")
    save([f"{row},J" for row in SECOND + FIRST[::-1]], "all/b.CSV", HEADER + ",Jockey Name")
    save(["junk"], "all/._a.csv", "junk")
    save(["junk"], "all/notes.txt", "junk")
    results = read_results([tmp_path / "all", first])
    pd.testing.assert_frame_equal(results.rows.drop(columns="jockey_name"), whole.rows)
    assert list(results.rows["jockey_name"].isna()) == [True, True, False, False]
    assert counted(results)["copies of a race in an earlier file"] == 2
    assert "notes.txt" in caplog.text


@pytest.mark.parametrize(
    ("copy", "message"),
    [
        (
            [FIRST[0], FIRST[1].replace("2.5", "3")],
            r"a\.csv, line 3 has odds 2\.5; .*b\.csv, line 3 has odds 3",
        ),
        (
            [FIRST[0], FIRST[1].replace(",2,", ",3,")],
            r"a\.csv, line 3 has position 2; .*b\.csv, line 3 has position 3",
        ),
        (FIRST[:1], r"'B': .*a\.csv, line 3 has it; .*b\.csv does not"),
        ([*FIRST, FIRST[1].replace("B", "C")], r"'C': .*a\.csv does not.*b\.csv, line 4"),
        (
            [row.replace("-03", "-05") for row in FIRST],
            r"b\.csv, line 2.*two dates.*a\.csv, line 2",
        ),
    ],
)
def test_copies_that_disagree_name_both_files(save, copy, message):
    with pytest.raises(InputError, match=message):
        read_results([save(FIRST, "a.csv"), save(copy, "b.csv")])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("B", "A", "line 3, column horse: 'A' is in race 'r1' twice, here and on line 2"),
        ("-03", "-04", "line 3, column date: race 'r1' is on two dates"),
        ("2021", "1021", "line 3, column date: .* is not in the years"),
        ("r1", "2.02104E+11", "line 3, column race_id: .* rounded"),
        (",2,", ",2nd?,", "line 3, column position"),
        (",2,", ",Z,", "line 3, column position: 'Z' is not a place"),
        ("124", "-124", "line 3, column weight_lb: '-124' is negative"),
        ("1600", "16", "line 3, column distance_m"),
        ("2.5", "two", "line 3, column odds: 'two' is not a number"),
    ],
)
def test_a_bad_row_is_one_error_with_its_place(save, capsys, old, new, message):
    path = save([FIRST[0], FIRST[1].replace(old, new)])
    with pytest.raises(InputError, match=rf"races\.csv, {message}"):
        read_results([path])
    assert main(["check", str(path)]) == 1
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)


def test_no_races_and_endless_races_are_refused(save, race, tmp_path):
    with pytest.raises(InputError, match="holds no file"):
        read_results([tmp_path])
    with pytest.raises(InputError, match=r"absent\.csv: no such file"):
        read_results([tmp_path / "absent.csv"])
    with pytest.raises(InputError, match="no horse ran"):
        race("NR,,,,")
    with pytest.raises(InputError, match="over 500 runners"):
        race(*["1,0,120,1600,2"] * 501)


def test_check_prints_counts_with_an_example_and_spares_its_input(save, capsys):
    path = str(save([row.replace("2021-04-04", "04/03/2021") for row in SECOND]))
    assert main(["check", path]) == 1
    assert "--date-order" in capsys.readouterr().err
    assert main(["check", path, "--date-order", "day-first"]) == 0
    assert "races.csv, line 3: C in race r2" in capsys.readouterr().out
    assert main(["check", path, "--date-order", "day-first", "-o", path]) == 1
    assert "is an input" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "train", "holdout", "faults"),
    [
        (
            "hong-kong",
            ("2019", "2022"),
            "2023",
            {"non-finishers": 144, "finishers with no margin": 31},
        ),
        (
            "britain-ireland",
            ("2023-07", "2024"),
            "2025",
            {"non-finishers": 19454, "runners with no odds": 5},
        ),
    ],
)
def test_real_results_keep_every_value_and_give_the_reference_race_counts(
    shared, name, train, holdout, faults
):
    path = shared / "data" / "racing" / f"{name}.csv.gz"
    results = read_results([path])
    assert faults.items() <= counted(results).items()

    plain = pd.read_csv(
        path,
        usecols=HEADER.split(",")[1:],
        dtype=dict.fromkeys(["race_id", "horse", "position"], str),
    )
    kept = (
        results.rows.rename(columns=result_name)[plain.columns]
        .astype(plain.dtypes)
        .sort_values("race_id", kind="stable", ignore_index=True)
    )
    pd.testing.assert_frame_equal(
        kept, plain.sort_values("race_id", kind="stable", ignore_index=True)
    )

    races = results.rows.groupby("contest_id", observed=True).agg(
        date=("date", "first"),
        runners=("won", "size"),
        priced=("odds", "count"),
        won=("won", "sum"),
    )
    usable = (
        races.query("runners > 1 and priced == runners and won > 0").set_index("date").sort_index()
    )
    expected = pd.read_csv(
        shared / "reference" / "expected" / f"{name}-study-by-component.csv"
    ).iloc[0]
    assert len(usable.loc[train[0] : train[1]]) == expected["train_races"]
    assert len(usable.loc[holdout]) == expected["holdout_races"]
