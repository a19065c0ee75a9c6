from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from hodgerank.cli import main
from hodgerank.errors import InputError
from hodgerank.io.tables import TableOptions, read_table

ROWS = [
    ["day", "name", "score"],
    [datetime(2021, 4, 3), "NA", 1.125],
    [datetime(2021, 4, 4, 15), 7, None],
]


def workbook(path, merged=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
        if merged:
            sheet.merge_cells(merged)
    book.save(path)
    return path


def assert_read(table):
    assert table.dates("day").tolist() == [datetime(2021, 4, 3), datetime(2021, 4, 4)]
    assert list(table.text("name")) == ["NA", "7"]
    np.testing.assert_array_equal(table.numbers("score", required=False), [1.125, np.nan])


@pytest.mark.parametrize("mark", [None, "comma"])
def test_a_sheet_is_found_among_others_under_its_title(tmp_path, mark):
    rows = [
        [],
        ["Scores"],
        *(
            [None, *row, note, "see above"]
            for row, note in zip(ROWS, ["x", "2,5", "1,5"], strict=True)
        ),
    ]
    rows[2].pop()
    path = workbook(tmp_path / "t.XLSX", Notes=[["Read me"]], Blank=[], Data=rows)
    table = read_table(path, ROWS[0], options=TableOptions(decimal_mark=mark))
    assert_read(table)
    assert table.lines.tolist() == [4, 5]


def test_two_sheets_with_the_columns_need_the_setting(tmp_path):
    path = workbook(tmp_path / "t.xlsx", **{"2020": ROWS[:2], "2021": ROWS})
    with pytest.raises(InputError, match=r"on 2 sheets: set sheet to 2020 or 2021"):
        read_table(path, ["name"])
    with pytest.raises(InputError, match=r"no sheet .* 2020 or 2021"):
        read_table(path, ["name"], options=TableOptions(sheet="2019"))
    assert_read(read_table(path, ["name"], options=TableOptions(sheet=2021)))


def test_an_empty_first_sheet_does_not_hide_what_the_next_one_lacks(tmp_path):
    with pytest.raises(InputError, match="It begins 'day, name, score'"):
        read_table(workbook(tmp_path / "t.xlsx", Sheet1=[], Data=ROWS), ["winner", "loser"])


def test_a_time_formatted_as_a_duration_reads_as_on_the_clock(tmp_path):
    table = read_table(
        workbook(tmp_path / "t.xlsx", Data=[["off"], [timedelta(hours=13, minutes=5)]]), ["off"]
    )
    assert list(table.text("off")) == ["13:05:00"]


def test_a_merged_cell_serves_each_of_its_rows(tmp_path):
    table = read_table(workbook(tmp_path / "t.xlsx", "A2:A3", Data=ROWS), ["day"])
    assert table.dates("day").tolist() == [datetime(2021, 4, 3)] * 2


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {
            "day": pl.Series([datetime(2021, 4, 3, 1), datetime(2021, 4, 4)]).dt.replace_time_zone(
                "Asia/Hong_Kong"
            )
        },
        {
            "name": pl.Series(["NA", "7"], dtype=pl.Categorical),
            "score": pl.Series([1.125, np.nan], dtype=pl.Float32),
        },
        {
            "score": [Decimal("1.125"), None],
            "^.*$": [[1], [2]],
            "*": [None, None],
            "flag": [True, False],
        },
    ],
)
def test_parquet_of_any_types(tmp_path, columns):
    plain = {
        "day": [date(2021, 4, 3), date(2021, 4, 4)],
        "name": ["NA", "7"],
        "score": [1.125, None],
    }
    pl.DataFrame(plain | columns).write_parquet(tmp_path / "[t].parquet")
    assert_read(read_table(tmp_path / "[t].parquet", ROWS[0]))


def test_a_frame_reads_like_a_file():
    assert_read(read_table(pd.DataFrame(ROWS[1:], columns=ROWS[0]), ROWS[0]))


def test_parquet_without_rows_or_with_too_many(tmp_path, monkeypatch):
    monkeypatch.setattr(TableOptions, "MAX_ROWS", 2)
    for rows, message in [(0, "no rows"), (3, "over 2 rows")]:
        pl.DataFrame({"a": np.arange(rows)}).write_parquet(tmp_path / "t.parquet")
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / "t.parquet", ["a"])


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_missing_or_damaged_file_is_named(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}: no such file"):
        read_table(tmp_path / name, ["a"])
    for content in ["", "a,b\n1,2\n" * 9]:
        (tmp_path / name).write_text(content)
        with pytest.raises(InputError, match=f"{name} cannot be read"):
            read_table(tmp_path / name, ["a"])


def test_pairs_give_one_answer_from_every_kind_of_file(tmp_path, capsys):
    games = {"winner": ["=1+1", "=1+1", "<b>&"], "loser": ["<b>&", "NA", "NA"]}
    pl.DataFrame(games).write_csv(tmp_path / "games.csv")
    pl.DataFrame(games).write_parquet(tmp_path / "games.parquet")
    workbook(tmp_path / "games.xlsx", Games=[list(games), *zip(*games.values(), strict=True)])
    answers = set()
    for kind in ["csv", "parquet", "xlsx"]:
        assert main(["consensus", str(tmp_path / f"games.{kind}"), "--rule", "borda"]) == 0
        answers.add(capsys.readouterr().out)
    (answer,) = answers
    (tmp_path / "out.csv").write_text(answer)
    assert "'=1+1" in answer
    assert list(read_table(tmp_path / "out.csv", ["item"]).text("item")) == ["=1+1", "<b>&", "NA"]
