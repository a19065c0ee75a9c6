import csv

import pandas as pd
import pytest

from hodgerank.io.tables import read_table, write_csv

NAMES = [
    "=1+1",
    "+a",
    "-a",
    "@a",
    "'=1+1",
    "''-",
    "'Tis",
    '="7"x',
    "<b>&",
    'say "a, b"',
    "NA",
    "007",
    "7",
    "庖昔",
]


@pytest.mark.parametrize("dtype", [str, object, "category"])
@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
def test_names_come_back_as_written(tmp_path, dtype, name):
    names = [*NAMES, '="7"']
    write_csv(
        pd.DataFrame({"=name": pd.Series(names, dtype=dtype), "score": -0.1}), tmp_path / name
    )
    table = read_table(tmp_path / name, ["=name", "score"])
    assert list(table.text("=name")) == names
    assert set(table.numbers("score")) == {-0.1}


def test_no_text_starts_a_formula_and_numbers_stay_numbers(capsys):
    write_csv(pd.DataFrame({"=name": [*NAMES, " =a", "\t=a", None], "score": -1}), None)
    rows = list(csv.reader(capsys.readouterr().out.splitlines()))
    assert not [name for name, _ in rows if name.lstrip().startswith(tuple("=+-@"))]
    assert {score for _, score in rows[1:]} == {"-1"}
    assert rows[-1][0] == ""


@pytest.mark.parametrize("float_format", [None, "%.3g"])
def test_every_kind_of_column_is_written_as_pandas_would(capsys, monkeypatch, float_format):
    monkeypatch.setattr("hodgerank.io.tables.writing.ROWS_AT_ONCE", 3)
    days, numbers = (
        pd.to_datetime(["2020-01-02", None, "2021-03-04", "2020-01-02"]),
        [1e-5, None, 0.1 + 0.2, 1e22],
    )
    columns = {
        "day": days,
        "time": days + pd.Timedelta(minutes=1),
        "coded day": pd.Categorical(days),
        "a, b": numbers,
        "single": pd.Series(numbers, dtype="float32"),
        "count": pd.array([1, None, -3, 1], "Int64"),
        "flag": [True, False, True, True],
        "mixed": [1, 1.0, True, None],
        "text": ['a "b"', "c\nd", "", None],
    }
    table = pd.DataFrame(columns)
    for part in (table, table[:0], table[["text"]]):
        write_csv(part, None, float_format)
        assert capsys.readouterr().out == part.to_csv(index=False, float_format=float_format)


def test_equal_tables_give_equal_gzip_files(tmp_path):
    for name in ["a.csv.gz", "b.csv.gz"]:
        write_csv(pd.DataFrame({"name": NAMES}), tmp_path / name)
    assert (tmp_path / "a.csv.gz").read_bytes() == (tmp_path / "b.csv.gz").read_bytes()


def test_a_link_stays_a_link_and_its_target_is_written(tmp_path):
    (tmp_path / "target.csv").write_text("old")
    (tmp_path / "link.csv").symlink_to(tmp_path / "target.csv")
    write_csv(pd.DataFrame({"a": [1]}), tmp_path / "link.csv")
    assert (tmp_path / "link.csv").is_symlink()
    assert (tmp_path / "target.csv").read_text() == "a\n1\n"
