"""Sources' own codes, odd rows and cells, and patterns."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hodgerank.config import load_config
from hodgerank.contests.reading import ReadOptions, read_results, result_files
from hodgerank.contests.simulator import simulate
from hodgerank.errors import InputError
from hodgerank.study.planning.planner import plan_study

CASES = Path(__file__).parent / "cases"
MARGIN = {"columns": {"beaten_lengths": "margin"}}
JAPANESE = {
    "columns": {"lengths_behind_previous": "margin"},
    "values": {"beaten_lengths": {"クビ": "nk"}, "position": {"中": "DNF", "取": "NR"}},
}
NAN = np.nan


@pytest.fixture(scope="module")
def clean():
    return simulate(years=0.3).astype(str).replace("nan", "")


@pytest.fixture
def read(tmp_path):
    def from_frames(*frames, **options):
        for number, frame in enumerate(frames):
            frame.to_csv(tmp_path / f"{number}.csv", index=False)
        return read_results([tmp_path], ReadOptions(**options))

    return from_frames


@pytest.mark.parametrize(
    ("name", "options", "positions", "margins", "counted"),
    [
        ("negative-margin", {}, "1 2 3", [0.1, 0, 1.6], "negative margins"),
        ("demoted-winner", MARGIN, "1 2 3", [0.5, 0, 2], "negative margins"),
        ("tailed-off", MARGIN, "1 2 3", [0, 0.05, NAN], "finishers with no margin"),
        ("code-as-margin", MARGIN, "1 2 DNF", [0, 0.5, NAN], "non-finishers"),
        ("vacant-trap", MARGIN, "1 2", [0, 0.5], "rows with no name and no result"),
        ("chinese-codes", {}, "1 2 3 3 5", [0, 0.3, 1.5, 1.5, NAN], "rows repeated exactly"),
        ("japanese-codes", JAPANESE, "1 2 3 DNF", [0, 0.3, 2.8, NAN], "withdrawn horses"),
    ],
)
def test_each_source_gets_its_reading(name, options, positions, margins, counted):
    results = read_results([CASES / f"{name}.csv"], ReadOptions(**options))
    assert " ".join(results.runs["position"]) == positions
    np.testing.assert_allclose(results.runs["beaten_lengths"], margins)
    assert results.counts.set_index("what").loc[counted, "runs"] == 1


def test_the_hong_kong_collections_other_columns_and_non_runners(read):
    rows = pd.read_csv(CASES / "chinese-codes.csv", dtype=str).assign(course="", finish_time="1:09.48", distance_m="")
    rows.loc[6, "place"], rows.loc[1, "lbw"] = "", "+短馬頭位"
    runs = read(rows).runs
    assert runs["race_id"].tolist() == ["20240107-沙田-1"] * 5
    assert runs["beaten_lengths"][:2].tolist() == [0.1, 0]
    assert "finish_time" not in runs


def test_a_plus_on_every_margin_means_behind_and_a_minus_is_refused(read, clean):
    given = clean["beaten_lengths"].fillna("")
    plus, minus = (clean.assign(beaten_lengths=given.mask(given != "", sign + given)) for sign in "+-")
    pd.testing.assert_frame_equal(read(plus).runs, read(clean).runs)
    with pytest.raises(InputError, match="column beaten_lengths: negative margins"):
        read(minus)


def test_a_negative_code_does_not_put_a_horse_ahead_of_the_winner(read, clean):
    coded = clean.assign(beaten_lengths=clean["beaten_lengths"].mask(clean.index == 3, "-999"))
    assert np.isnan(read(coded).runs["beaten_lengths"][3])


@pytest.mark.parametrize("column", ["position", "beaten_lengths", "weight_lb", "odds"])
def test_rare_odd_cells_are_missing_and_common_ones_are_all_listed(read, clean, column):
    odd = clean.copy()
    odd.loc[[1, 2], column] = ["{what}?", "contest 7"]
    results, expected = read(odd), read(clean).runs
    assert all(pd.isna(value) or value == "" for value in results.runs[column][[1, 2]])
    pd.testing.assert_frame_equal(results.runs[3:], expected[3:], check_categorical=False, check_dtype=False)
    count = results.counts.set_index("what").loc[f"unreadable values of {column}"]
    assert count["treatment"] == "taken as missing: '{what}?' (1), 'contest 7' (1)"
    assert "line 3" in count["example"]
    odd.loc[100:129, column] = "x?"
    with pytest.raises(
        InputError, match=rf"line 3, column {column}: .*'x\?' \(30\), '.what.\?' \(1\), 'contest 7' \(1\)"
    ):
        read(odd)


def test_odd_cells_are_judged_over_all_the_files_and_in_each(read, clean):
    first = clean["race_id"] == clean["race_id"][0]
    assert len(read(clean[first].assign(odds=["x?", *clean["odds"][first][1:]]), clean[~first]).runs) == len(clean)
    with pytest.raises(InputError, match=r"0\.csv, line 2, column odds"):
        read(clean[first].assign(odds="x?"), clean[~first])


def test_repeated_rows_count_once_in_one_file_or_two(read, clean):
    expected, twice = read(clean).runs, pd.concat([clean, clean[:50]])
    pd.testing.assert_frame_equal(read(twice).runs, expected)
    pd.testing.assert_frame_equal(read(clean, twice).runs, expected)


def test_values_take_numbers_and_null_and_refuse_what_yaml_has_misread(read, clean):
    coded = clean.replace({"position": {"PU": "40.0"}}).assign(odds=["7777", *clean["odds"][1:]])
    runs = read(coded, values={"position": {40: "PU"}, "odds": {7777: None}}).runs
    assert runs["position"].tolist() == clean["position"].tolist()
    assert np.flatnonzero(runs["odds"].isna()).tolist() == [0]
    for values, message in [({"position": {False: "NR"}}, "quotes"), ({"Fin": {}}, "has no key Fin")]:
        with pytest.raises(InputError, match=message):
            load_config({"values": values})


def test_a_pattern_stands_for_the_tables_that_it_matches(tmp_path):
    for name in ["b/results_2.csv", "a/results_1.csv", "a/dividends_1.csv", "a/results_1.txt", "[x].csv"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for pattern in ["*/results_*", "**/results_?.csv"]:
        assert [file.name for file in result_files([tmp_path / pattern])] == ["results_1.csv", "results_2.csv"]
    assert result_files([tmp_path / "[x].csv"]) == [tmp_path / "[x].csv"]
    with pytest.raises(InputError, match=r"c\*: no such file"):
        result_files([tmp_path / "c*"])


def test_a_study_does_not_write_over_a_file_that_a_pattern_matches(tmp_path, clean):
    clean.to_csv(tmp_path / "ratings.csv", index=False)
    with pytest.raises(InputError, match=r"ratings\.csv.*choose another `outdir`"):
        plan_study(load_config({"results": tmp_path / "*.csv", "outdir": tmp_path}), 1)
