"""Sources' own codes, odd rows and cells, and patterns."""

import json
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hodgerank import run_study
from hodgerank.cli import main
from hodgerank.config import load_config, read_settings
from hodgerank.contests.names import general_name
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.paths import result_files
from hodgerank.contests.reading.pipeline import read_card, read_results
from hodgerank.contests.simulator import simulate
from hodgerank.contests.sport import RACING
from hodgerank.errors import InputError

CASES = Path(__file__).parent / "cases"
JAPANESE = {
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
        ("demoted-winner", {}, "1 2 3", [0.5, 0, 2], "negative margins"),
        ("tailed-off", {}, "1 2 3", [0, 0.05, NAN], "finishers with no margin"),
        ("code-as-margin", {}, "1 2 DNF", [0, 0.5, NAN], "non-finishers"),
        ("vacant-trap", {}, "1 2", [0, 0.5], "rows with no name and no result"),
        ("chinese-codes", {}, "1 2 3 3 5", [0, 0.3, 1.5, 1.5, NAN], "rows repeated exactly"),
        ("japanese-codes", JAPANESE, "1 2 3 DNF", [0, 0.3, 2.8, NAN], "withdrawn horses"),
    ],
)
def test_each_source_gets_its_reading(name, options, positions, margins, counted):
    results = read_results([CASES / f"{name}.csv"], ReadOptions(**options))
    assert " ".join(results.rows["position"]) == positions
    np.testing.assert_allclose(results.rows["margin"], margins)
    assert results.counts.set_index("what").loc[counted, "entries"] == 1


def test_the_hong_kong_collections_other_columns_and_non_runners(read):
    rows = pd.read_csv(CASES / "chinese-codes.csv", dtype=str).assign(
        course="", finish_time="1:09.48", distance_m=""
    )
    rows.loc[6, "place"], rows.loc[1, "lbw"] = "", "+短馬頭位"
    runs = read(rows).rows
    assert runs["contest_id"].tolist() == ["20240107-沙田-1"] * 5
    assert runs["margin"][:2].tolist() == [0.1, 0]
    assert "finish_time" not in runs


def test_a_plus_on_every_margin_means_behind_and_a_minus_is_refused(read, clean):
    given = clean["beaten_lengths"].fillna("")
    plus, minus = (
        clean.assign(beaten_lengths=given.mask(given != "", sign + given)) for sign in "+-"
    )
    pd.testing.assert_frame_equal(read(plus).rows, read(clean).rows)
    with pytest.raises(InputError, match="column beaten_lengths: negative margins"):
        read(minus)


def test_a_negative_code_does_not_put_a_horse_ahead_of_the_winner(read, clean):
    coded = clean.assign(beaten_lengths=clean["beaten_lengths"].mask(clean.index == 3, "-999"))
    assert np.isnan(read(coded).rows["margin"][3])


@pytest.mark.parametrize("column", ["position", "beaten_lengths", "weight_lb", "odds"])
def test_rare_odd_cells_are_missing_and_common_ones_are_all_listed(read, clean, column):
    odd = clean.copy()
    odd.loc[[1, 2], column] = ["{what}?", "contest 7"]
    results = read(odd)
    expected = read(clean).rows
    values = results.rows[general_name(column, RACING)]
    assert all(pd.isna(value) or value == "" for value in values[[1, 2]])
    pd.testing.assert_frame_equal(
        results.rows[3:], expected[3:], check_categorical=False, check_dtype=False
    )
    count = results.counts.set_index("what").loc[f"unreadable values of {column}"]
    assert count["treatment"] == "taken as missing: '{what}?' (1), 'contest 7' (1)"
    assert "line 3" in count["example"]
    odd.loc[100:129, column] = "x?"
    with pytest.raises(
        InputError,
        match=rf"line 3, column {column}: .*'x\?' \(30\), '.what.\?' \(1\), 'contest 7' \(1\)",
    ):
        read(odd)


def test_odd_cells_are_judged_over_all_the_files_and_in_each(read, clean):
    first = clean["race_id"] == clean["race_id"][0]
    assert len(
        read(clean[first].assign(odds=["x?", *clean["odds"][first][1:]]), clean[~first]).rows
    ) == len(clean)
    with pytest.raises(InputError, match=r"0\.csv, line 2, column odds"):
        read(clean[first].assign(odds="x?"), clean[~first])


def test_repeated_rows_count_once_in_one_file_or_two(read, clean):
    expected, twice = read(clean).rows, pd.concat([clean, clean[:50]])
    pd.testing.assert_frame_equal(read(twice).rows, expected)
    pd.testing.assert_frame_equal(read(clean, twice).rows, expected)


def test_values_take_numbers_and_null_and_refuse_what_yaml_has_misread(read, clean):
    coded = clean.replace({"position": {"PU": "40.0"}}).assign(odds=["7777", *clean["odds"][1:]])
    runs = read(coded, values={"position": {40: "PU"}, "odds": {7777: None}}).rows
    assert runs["position"].tolist() == clean["position"].tolist()
    assert np.flatnonzero(runs["odds"].isna()).tolist() == [0]
    for values, message in [
        ({"position": {False: "NR"}}, "quotes"),
        ({"Fin": {}}, "has no key Fin"),
    ]:
        with pytest.raises(InputError, match=message):
            load_config({"values": values})


def test_a_pattern_stands_for_the_tables_that_it_matches(tmp_path):
    for name in [
        "b/results_2.csv",
        "a/results_1.csv",
        "a/dividends_1.csv",
        "a/results_1.txt",
        "[x].csv",
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for pattern in ["*/results_*", "**/results_?.csv"]:
        assert [file.name for file in result_files([tmp_path / pattern])] == [
            "results_1.csv",
            "results_2.csv",
        ]
    assert result_files([tmp_path / "[x].csv"]) == [tmp_path / "[x].csv"]
    with pytest.raises(InputError, match=r"c\*: no such file"):
        result_files([tmp_path / "c*"])


def test_a_study_does_not_write_over_a_file_that_a_pattern_matches(tmp_path, clean):
    clean.to_csv(tmp_path / "ratings.csv", index=False)
    with pytest.raises(InputError, match=r"ratings\.csv.*choose another `outdir`"):
        run_study(tmp_path / "*.csv", outdir=tmp_path)


def test_the_hong_kong_collections_whole_folder(tmp_path):
    (tmp_path / "results_2024-01-07.csv").write_bytes((CASES / "chinese-codes.csv").read_bytes())
    for name in ["dividends_2024-01-07", "sectional_times_2024-01-07", "2024_fixtures"]:
        (tmp_path / f"{name}.csv").write_text(
            "date,venue,race_no\n2024-01-07,沙田,1\n", encoding="utf-8"
        )
    assert len(read_results([tmp_path]).rows) == 5


def test_winners_alone_leave_the_others_level_and_not_as_non_finishers(read):
    results = read_results([CASES / "winner-only.csv"])
    assert results.rows["position"].tolist() == [*"12222222"] * 2
    assert set(results.counts.query("status != 'read'")["what"]) == {"books under 100%"}
    plain = results.rows[["date", "contest_id", "competitor", "won"]]
    plain = plain.rename(columns={"contest_id": "race_id", "competitor": "horse"})
    for frame in [plain, plain.rename(columns={"won": "position"})]:
        assert read(frame).rows["position"].tolist() == results.rows["position"].tolist()
        assert set(read(frame).counts["status"]) == {"read"}


def test_places_alone_are_read_with_no_warning(read, clean):
    assert "doubted" not in set(
        read(clean[["date", "race_id", "horse", "position"]]).counts["status"]
    )
    grand_prix = {
        "date": "2021-03-28",
        "raceId": 7,
        "driverId": range(7),
        "positionText": [*"12RNEFW"],
    }
    results = read(pd.DataFrame(grand_prix | {"position": ["1", "2", *[r"\N"] * 5], "points": 1}))
    assert dict(results.counts.query("status != 'read'")[["what", "entries"]].to_numpy()) == {
        "withdrawn drivers": 2,
        "non-finishers": 2,
        "disqualified drivers": 1,
    }
    assert "points" not in results.rows


def test_a_display_name_is_kept_beside_the_id(read, clean):
    runs = read(clean.assign(Nag=clean["horse"].str.upper()), columns={"name": "Nag"}).rows
    assert runs["name"].tolist() == clean["horse"].str.upper().tolist()
    assert "nag" not in runs


@pytest.mark.parametrize(
    "names", [b"name,x", b"winner,loser", b"home,away", b"a,a", b"\xff,won", b"neutral,first"]
)
def test_unused_columns_stop_no_file(tmp_path, names):
    head, *rows = (CASES / "negative-margin.csv").read_bytes().splitlines()
    (tmp_path / "a.csv").write_bytes(
        b"\n".join([head + b"," + names, *(row + b",caf\xe9,?!" for row in rows)])
    )
    assert read_results([tmp_path]).rows["position"].tolist() == ["1", "2", "3"]


def config_of(tmp_path, text):
    (tmp_path / "a.yaml").write_text(text)
    return load_config(read_settings(tmp_path / "a.yaml"))


@pytest.mark.parametrize(
    "text",
    [
        "columns: {off: Off}",
        "columns: {race_number: No}",
        "values: {position: {No: DNF}}",
        "values: {position: {40: Off}}",
        "after_race: [Off]",
    ],
)
def test_a_name_that_yaml_takes_for_a_boolean_needs_quotes(tmp_path, text):
    with pytest.raises(InputError, match="quotes"):
        config_of(tmp_path, text)


def test_the_key_off_needs_no_quotes(tmp_path):
    config = config_of(tmp_path, "columns: {off: 'Off', race_number: 'No'}")
    assert config.columns == {"off": "Off", "race_number": "No"}


def test_a_named_index_is_read_as_columns(clean):
    expected = read_results(clean).rows
    for frame in [clean.set_index(["date", "race_id"]), clean.set_index("date", drop=False)]:
        pd.testing.assert_frame_equal(read_results(frame).rows, expected)


@pytest.mark.parametrize(
    ("settings", "refusal"),
    [
        ({}, None),
        ({"train": None, "holdout": None}, "too short"),
        ({"holdout": ["2030-01-01", "2030-02-01"]}, "holds no race"),
        ({"ratings": ["form"], "factors": ["colour"]}, "colour"),
        ({"outdir": "a.csv"}, "is a file"),
    ],
)
def test_check_refuses_what_the_study_would_and_writes_nothing(
    tmp_path, monkeypatch, capsys, clean, settings, refusal
):
    monkeypatch.chdir(tmp_path)
    clean.to_csv("a.csv", index=False)
    days = sorted(set(clean["date"]))
    settings = {
        "results": "a.csv",
        "train": [days[3], days[-5]],
        "holdout": [days[-4], days[-1]],
    } | settings
    Path("a.yaml").write_text(json.dumps(settings))
    assert main(["check", "a.yaml"]) == bool(refusal)
    printed = capsys.readouterr()
    assert "rows in the files" in printed.out
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "a.yaml"]
    if refusal:
        with pytest.raises(InputError, match=refusal) as error:
            run_study(**settings)
        with_relative_paths = str(error.value).replace(f"{tmp_path}/", "")
        assert with_relative_paths in printed.err


def test_a_card_takes_a_date_unless_it_has_another():
    day = date(2025, 5, 13)
    card = pd.DataFrame({"course": "Ayr", "off": "2:30", "horse": ["Ash", "Elm"]})
    assert set(read_card(card, day=day).rows["contest_id"]) == {"20250513-ayr-1430"}
    fixtures = pd.DataFrame({"Div": ["E0"], "HomeTeam": "Ash", "AwayTeam": "Elm"})
    assert set(read_card(fixtures, day=day).rows["contest_id"]) == {"20250513-ash-v-elm"}
    with pytest.raises(InputError, match="Give the card's date"):
        read_card(card)
    with pytest.raises(InputError, match="'2025-05-14' is not 2025-05-13"):
        read_card(card.assign(date="2025-05-14"), day=day)


@pytest.mark.parametrize(
    ("race", "absent"),
    [
        ({"off_time": "2:30", "race_class": "Class 4", "type": "Flat"}, {"jockey": "Non Runner"}),
        (
            {"off_time": "14:30", "race_class": 4, "race_type": "Flat", "distance_y": 1760},
            {"non_runner": True},
        ),
    ],
)
def test_rpscrapes_json_cards_old_and_new(tmp_path, race, absent):
    runner = {
        "region": "IRE",
        "lbs": 130,
        "ofr": 70,
        "jockey": "Rider 1(3)",
        "stats": {"a": {}},
        "quotes": [],
    }
    runners = [
        runner | {"name": "Ash"},
        runner | {"name": "Elm", "region": "GB"},
        runner | {"name": "Oak"} | absent,
    ]
    race = race | {
        "race_id": 9,
        "date": "2025-05-13",
        "course": "Ayr",
        "region": "GB",
        "distance": "1m",
    }
    (tmp_path / "a.json").write_text(
        json.dumps({"GB": {"Ayr": {race["off_time"]: race | {"runners": runners}}}})
    )
    card = read_card(tmp_path / "a.json").rows
    assert card["competitor"].tolist() == ["Ash (IRE)", "Elm (GB)"]
    columns = ["off", "weight", "or", "jockey", "class", "type", "region"]
    assert card[columns].iloc[0].tolist() == [
        "14:30",
        130,
        "70",
        "Rider 1",
        "Class 4",
        "Flat",
        "GB",
    ]
    assert card["distance"][0] == pytest.approx(1609.344)


def test_betfairs_daily_price_files_keep_no_later_price(read):
    columns = ["EVENT_ID", "EVENT_DT", "SELECTION_ID", "SELECTION_NAME", "WIN_LOSE", "BSP", "IPMIN"]
    rows = [
        [5, "03-04-2021 13:05", 7, "Ash", 0, 2.1, 1.5],
        [5, "03-04-2021 13:05", 8, "Elm", 1, 1.9, 1.01],
    ]
    runs = read(pd.DataFrame(rows, columns=columns)).rows
    assert runs.dropna(axis=1).iloc[1].tolist() == [
        pd.Timestamp("2021-04-03"),
        "5",
        "8",
        "1",
        1,
        1.9,
        "Elm",
    ]
