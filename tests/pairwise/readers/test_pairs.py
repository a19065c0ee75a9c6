import io

import numpy as np
import pandas as pd
import pytest

from hodgerank import InputError
from hodgerank.pairwise.readers.pairs import read_pairs


@pytest.fixture(params=["file", "frame"])
def read(request, tmp_path):
    """Read rows given with spaces between them, as a file or as a frame of text."""

    def reader(rows, **options):
        text = rows.replace(" ", "\n")
        if request.param == "frame":
            return read_pairs(
                pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False), **options
            )
        (tmp_path / "pairs.csv").write_text(text)
        return read_pairs(tmp_path / "pairs.csv", **options)

    reader.second_row = "row 1" if request.param == "frame" else "pairs.csv, line 3"
    return reader


def listed(pairs):
    return list(
        zip(pairs.items[pairs.a], pairs.items[pairs.b], pairs.margin, pairs.weight, strict=True)
    )


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("loser,Winner y,x", {}, ("x", "y", 1, 1)),
        ("winner,loser,margin,weight x,y,3,0.5", {}, ("x", "y", 3, 0.5)),
        ("a,b,margin x,y,-2", {}, ("x", "y", -2, 1)),
        ("a,b,margin,winner,loser x,y,-2,y,x", {}, ("x", "y", -2, 1)),
        ("w,l,n x,y,4", {"winner": "w", "loser": "l", "weight": "n"}, ("x", "y", 1, 4)),
        ("p,q,by x,y,-2", {"names": ("p", "q"), "margin": "by"}, ("x", "y", -2, 1)),
        ("p,q,s,t x,y,1,4", {"names": ("p", "q"), "scores": ("s", "t")}, ("x", "y", -3, 1)),
        ("winner,loser,s,t x,y,4,1", {"scores": ("s", "t")}, ("x", "y", 3, 1)),
    ],
)
def test_the_forms(read, rows, options, expected):
    assert listed(read(rows, **options)) == [expected]


def test_names_are_not_read_as_numbers_or_as_missing(read):
    pairs = read("winner,loser NA,007 007,7")
    assert (list(pairs.items), list(pairs.a), list(pairs.b)) == (["007", "7", "NA"], [2, 0], [0, 1])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x,,1,1,2021-03-04,0.6", "column loser: .* is empty"),
        ("x,y,-1,1,2021-03-04,0.6", "column margin: '-1' puts the winner behind"),
        ("x,y,,1,2021-03-04,0.6", "column margin"),
        ("x,y,1,-1,2021-03-04,0.6", "column weight: '-1' is a negative weight"),
        ("x,y,1,inf,2021-03-04,0.6", "column weight: 'inf' is not a"),
        ("x,y,1,nan,2021-03-04,0.6", "column weight: 'nan'"),
        ("x,y,1,1,soon,0.6", "column date: 'soon' is not a date"),
        ("x,y,1,1,2021-03-04,0.5", "column reliability: '0.5' is not a reliability"),
        ("x,y,1,1,2021-03-04,1", "column reliability: '1' is not a reliability"),
    ],
)
def test_a_bad_cell_is_named(read, row, message):
    rows = f"winner,loser,margin,weight,date,reliability x,y,1,1,2021-03-04,0.6 {row}"
    with pytest.raises(InputError, match=f"{read.second_row}, {message}"):
        read(rows, with_dates=True, with_reliability=True)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("winner,loser", {}, "is empty|no rows"),
        ("home,away x,y", {}, "winner, loser"),
        ("home,away x,y", {"names": ("home", "away")}, "margin"),
        ("winner,loser x,y", {"weight": "n"}, r"no column n\b"),
        ("winner,loser,weight x,y,0", {}, "no row with a result and a weight"),
        ("a,b,s,t x,y,1,", {"scores": ("s", "t")}, "column t: .* gives no score"),
        ("a,b,s,t x,y,1,2", {"scores": ("s", "s")}, "two different columns"),
        ("a,b,s,t x,y,1,2", {"scores": ("s", "t"), "margin": "s"}, "not both"),
        ("a,b,s,t x,y,1e308,-1e308", {"scores": ("s", "t")}, "column s: .* too far"),
    ],
)
def test_an_unusable_table_is_refused(read, rows, options, message):
    with pytest.raises(InputError, match=message):
        read(rows, **options)


def test_an_empty_file(tmp_path):
    (tmp_path / "pairs.csv").touch()
    with pytest.raises(InputError, match=r"pairs\.csv is empty"):
        read_pairs(str(tmp_path / "pairs.csv"))


def test_a_misspelt_option_is_not_ignored(read):
    with pytest.raises(TypeError, match="weights"):
        read("winner,loser x,y", weights="n")


def test_weightless_rows_and_unplayed_fixtures_are_left_out_but_not_their_items(read, caplog):
    pairs = read("a,b,s,t,weight x,y,1,1,1 x,z,2,1,0 w,x,,,1", scores=("s", "t"))
    assert (listed(pairs), list(pairs.items)) == ([("x", "y", 0, 1)], [*"wxyz"])
    assert "left out 1 of 3 rows" in caplog.text


def test_dates_are_read_only_on_request(read):
    assert read("winner,loser,date x,y,soon").date is None
    assert read(
        "winner,loser,date x,y,2021-03-04T23:30:00-05:00", with_dates=True
    ).date == np.datetime64("2021-03-04")


def test_a_frames_dates_are_the_days_as_written():
    frame = pd.DataFrame(
        {"winner": [1], "loser": [2], "date": pd.to_datetime(["2021-03-04 23:30-05:00"])}
    )
    assert read_pairs(frame, with_dates=True).date == np.datetime64("2021-03-04")


@pytest.mark.parametrize("labels", [[2, 0, 3], [7, -4, 10**12], [2.5, 1.0, 7.0], ["m", "b", "z"]])
@pytest.mark.parametrize("kind", ["plain", "category", "object", "nullable"])
def test_a_frames_labels_keep_their_values_whatever_their_type(labels, kind):
    middle, least, most = labels
    frame = pd.DataFrame({"winner": [middle, most] * 3, "loser": [least, middle] * 3})
    frame = (
        frame.convert_dtypes()
        if kind == "nullable"
        else frame
        if kind == "plain"
        else frame.astype(kind)
    )
    pairs = read_pairs(frame)
    assert (list(pairs.items), list(pairs.a), list(pairs.b)) == (
        [least, middle, most],
        [1, 2] * 3,
        [0, 1] * 3,
    )
    assert pairs.a.dtype == pairs.b.dtype == np.int32


def test_unused_categories_are_not_items():
    names = pd.CategoricalDtype([*"zyx"])
    assert list(read_pairs(pd.DataFrame({"winner": ["z"], "loser": ["x"]}, dtype=names)).items) == [
        "x",
        "z",
    ]


def test_a_name_that_pandas_has_read_as_missing_is_refused():
    with pytest.raises(InputError, match=r"row 1, column loser: .* keep_default_na"):
        read_pairs(pd.DataFrame({"winner": [7, 8], "loser": ["x", None]}))


@pytest.mark.parametrize(
    "labels", [[(1, 2), (1, 3)], pd.to_datetime(["2021-01-01", "2021-01-02"]), [False, True]]
)
def test_a_frame_may_have_any_labels_and_numbered_columns(labels):
    frame = pd.DataFrame({0: labels, 1: labels[::-1], 2: [[], {}]})
    assert list(read_pairs(frame, winner=0, loser=1).items) == list(labels)


@pytest.mark.parametrize(
    ("name", "noted"), [("AYR", True), ("Ayr.", True), ("\uff21yr", True), ("Ayre", False)]
)
def test_names_that_look_alike_stay_apart_with_a_note(tmp_path, caplog, name, noted):
    (tmp_path / "votes.csv").write_text(f"winner,loser\nAyr,Bath\nBath,{name}\n", encoding="utf-8")
    assert set(read_pairs(tmp_path / "votes.csv").items) == {"Ayr", "Bath", name}
    assert (repr(name) in caplog.text) == noted


def test_a_files_unused_columns_are_named_and_unknown_ones_get_advice(tmp_path, caplog):
    (path := tmp_path / "votes.csv").write_text("Winner,Loser,Count\nA,B,9\n")
    with caplog.at_level("INFO"):
        read_pairs(path, weight="count")
        assert not caplog.text
        read_pairs(path)
    assert "columns not used: Count." in caplog.text
    path.write_text("Home,Away,Lead\nAyr,Bath,9\n")
    with pytest.raises(
        InputError, match="with `names` and the result's with `scores`, `margin`, `outcome`"
    ):
        read_pairs(path)
