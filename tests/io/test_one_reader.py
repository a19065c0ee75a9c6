"""Every source is read by the same rules, and a column that is not used has no effect."""

import json

import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import hodgerank
from hodgerank import InputError
from hodgerank.contests.reading.pipeline import read_card, read_results
from hodgerank.pairwise.readers.pairs import read_pairs

NAMES = [
    ["Ayr", "Ayr ", " Bath", "Bath", "Zoë", "Zoe\u0308", "St  Ives", "St Ives", "'=x", "A, B", "7"],
    [*"1237"],
]
RACE = "date,race_id,horse,position,beaten_lengths,weight_lb,distance_m,odds,{}\n"
RUNS = "2024-05-04,1,Ash,1,0,126,1600,1.500,{}\n2024-05-04,1,Elm,2,1.250,126,1600,2.125,{}\n"


@st.composite
def games(draw):
    names = st.sampled_from(draw(st.sampled_from(NAMES)))
    margins = st.sampled_from(["1", "-2", "1.250", " 3 ", "0.5", "1e1", "\u22121"])
    dates = st.sampled_from(
        draw(st.sampled_from([["2021-03-04", "2021/4/13"], ["13/04/2021"], ["20210304"]]))
    )
    notes = st.sampled_from(["", "6,4", "x", "04/13/2021"])
    row = st.tuples(names, names, margins, dates, notes)
    rows = draw(
        st.lists(
            row | row | st.sampled_from([("",) * 5, ("a", "b", "margin", "date", "note")]),
            max_size=6,
        )
    )
    return [
        ("1", "2", "1", draw(dates), ""),
        *rows,
        *draw(st.sampled_from([[], [("Total", "", "4", "", "")]])),
    ]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(games())
def test_a_path_and_its_dataframe_give_one_ranking(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "games.csv"
    pd.DataFrame(rows, columns=["a", "b", "margin", "date", "note"]).to_csv(path, index=False)

    def outcome(source):
        try:
            table = hodgerank.rank(source, decay_days=100)
        except InputError as error:
            return str(error).rpartition("' ")[2]
        items = [str(item).removesuffix(".0") for item in table["item"]]
        return dict(zip(items, table["score"].round(6), strict=True))

    expected = outcome(path)
    assert expected == outcome(pd.read_csv(path))
    assume(expected != "is compared with itself")
    assert isinstance(expected, dict)


@pytest.fixture(params=["file", "frame"])
def source(request, tmp_path):
    def write(text):
        path = tmp_path / "t.csv"
        path.write_text(text)
        return path if request.param == "file" else pd.read_csv(path, dtype=str)

    return write


def test_an_unused_column_does_not_settle_the_decimal_mark_of_pairs(source):
    games = 'a,b,margin,score\nAyr,Bath,1.250,"6,4"\nBath,Cork,2.125,"6,3"\n'
    assert read_pairs(source(games)).margin.tolist() == [1.25, 2.125]
    assert read_pairs(source(games), weight="score").margin.tolist() == [1250, 2125]
    with pytest.raises(InputError, match="decimal_mark"):
        read_pairs(source('a,b,margin,version\nAyr,Bath,"1,250",2.5\n'))


def test_an_unused_column_does_not_settle_the_decimal_mark_of_results(tmp_path):
    (tmp_path / "t.csv").write_text(
        RACE.format("draw_pair,index") + RUNS.format('"6,4",1.125', '"6,3",2.250')
    )
    runs = read_results([tmp_path / "t.csv"]).rows
    assert runs[["margin", "odds", "index"]].to_numpy().tolist() == [
        [0, 1.5, "1.125"],
        [1.25, 2.125, "2.25"],
    ]


def test_an_unused_column_does_not_settle_the_decimal_mark_of_a_card(source):
    card = RACE.format("note") + RUNS.format('"6,4"', '"6,3"').replace(",1.250", ',"1,5"')
    assert read_card(source(card)).rows["odds"].tolist() == [1.5, 2.125]


def test_an_unused_column_does_not_settle_the_order_of_dates(source):
    with pytest.raises(InputError, match="date_order"):
        read_pairs(
            source("winner,loser,date,updated\nAyr,Bath,03/04/2021,04/13/2021\n"), with_dates=True
        )


@pytest.mark.parametrize(
    ("names", "first", "second"),
    [
        ("B365>2.5,B365<2.5", "1.8,2", "1.6,2.3"),
        ("x,X", "1,2", "3,4"),
        ("x,x", "1,2", "3,4"),
        ("x,é", "8é,1", ",2"),
    ],
)
def test_an_unused_column_never_stops_a_file(tmp_path, names, first, second):
    path = tmp_path / "t.csv"
    path.write_text(
        f"winner,loser,{names}\nAyr,Bath,{first}\nBath,Cork,{second}\n", encoding="cp1252"
    )
    assert list(read_pairs(path).items) == ["Ayr", "Bath", "Cork"]
    if names.startswith("x"):
        with pytest.raises(
            InputError, match=r"two different columns|line 2, column x: '8\?' is not utf-8"
        ):
            read_pairs(path, weight="x")
    else:
        assert read_pairs(path, weight="B365<2.5").weight.tolist() == [2, 2.3]
    path.write_text(RACE.format(names) + RUNS.format(first, second), encoding="cp1252")
    runs = read_results([path]).rows
    assert (runs["competitor"].tolist(), "x" in runs) == (["Ash", "Elm"], False)


RECORDS = [
    {"winner": "Zoë", "loser": 7, "margin": 1.125, "turns": [{"text": "}\n"}]},
    {"loser": "Zoë", "winner": "7", "margin": 2, "judge": None},
]


@pytest.mark.parametrize("block", [7, 1000])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", json.dumps(RECORDS)),
        ("t.json", "\ufeff" + json.dumps(RECORDS, indent=2)),
        ("t.jsonl", "\r\n\r\n".join(map(json.dumps, RECORDS))),
    ],
)
def test_json_records_are_rows(tmp_path, monkeypatch, block, name, text):
    monkeypatch.setattr("hodgerank.io.text.BLOCK_CHARACTERS", block)
    (tmp_path / name).write_text(text, encoding="utf-8")
    pairs = read_pairs(tmp_path / name)
    assert (list(pairs.items[pairs.a]), pairs.margin.tolist()) == (["Zoë", "7"], [1.125, 2])


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"winner": "x"}', "row 2, column loser: the cell is empty"),
        ('{"winner": "x", "los', "row 2 is not a JSON object"),
        ('["x", "y"]', "row 2 is not a JSON object"),
        ('{"data": []}', "row 2 is not a JSON object"),
        ('{"a":' * 100_000, "row 2 is not a JSON object"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json_is_refused_with_its_row(tmp_path, second, message):
    (tmp_path / "t.jsonl").write_text('{"winner": "x", "loser": "y"}\n\n' + second)
    with pytest.raises(InputError, match=message):
        read_pairs(tmp_path / "t.jsonl")
