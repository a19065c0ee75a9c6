import csv
import gzip
import io
import random

import numpy as np
import pytest

from hodgerank.errors import InputError
from hodgerank.io import text as text_files
from hodgerank.io.tables import TableOptions, delimited, read_table
from hodgerank.io.tables.cells import tidy

CLEAN = "day,full_name,score\n2021-04-13,Zoë Ball,1.5\n2021-04-03,NA,\n"
CLEAN += "2021-04-03,007,-2\n2021-04-03,7,1200\n"
COLUMNS = ["day", "full_name", "score"]


@pytest.fixture(params=["whole", "in blocks"])
def load(tmp_path, monkeypatch, request):
    def in_lines(blocks):
        """The header must be in the first block."""
        head, *rest = "".join(blocks).split(",1.5\n", 1) if request.param == "in blocks" else blocks
        return iter([head + ",1.5\n", *rest[0].splitlines(True)] if rest else [head])

    monkeypatch.setattr(
        delimited, "text_blocks", lambda *args: in_lines([*text_files.text_blocks(*args)] or [""])
    )

    def read(content, name="t.csv", layout=COLUMNS, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, layout, options=TableOptions(**options))

    return read


def assert_clean(table):
    assert list(table.dates("day").astype("datetime64[D]").astype(str)) == [
        "2021-04-13",
        *["2021-04-03"] * 3,
    ]
    assert list(table.text("full_name")) == ["Zoë Ball", "NA", "007", "7"]
    np.testing.assert_array_equal(table.numbers("score", required=False), [1.5, np.nan, -2, 1200])


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "mark and quotes": "\ufeff"
    + "".join('"' + row.replace(",", '","') + '"\n' for row in CLEAN.splitlines()),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "header in words": CLEAN.replace("day,full_name,score", " DAY ,Full Name,Score"),
    "header on two lines": CLEAN.replace("full_name", '"full\nname"'),
    "titles": 'sep=,\n"Scores, by day\n\n,,\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,\n"),
    "empty columns": "".join(f",{row},,\n" for row in CLEAN.splitlines()),
    "header repeated": CLEAN.replace(",1.5\n", ",1.5\nday,full_name,score\n"),
    "missing mark": CLEAN.replace("NA,", "NA,#N/A"),
    "pasted text": CLEAN.replace("Zoë Ball", "Zoe\u0308\xa0 Ball\u200b").replace("-2", "\u22122"),
    "formatted empty rows below": CLEAN + "\n" * 30 + ",,\n" * 500,
    "units, totals and a note": CLEAN.replace("score\n", "score\n,,(points)\n")
    + "Total,,1199.5\n\nSource: ours\n",
    "a null byte in a further column": CLEAN.replace("score", "score,note").replace(
        "1.5", "1.5,a\0b"
    ),
    "full-width digits": CLEAN.replace("1.5", "\uff11\uff0e\uff15"),
    "further cell left off": CLEAN.replace("score", "score,note").replace("1.5", "1.5,late"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_ordinary_form_reads_like_the_clean_file(load, form):
    assert_clean(load(SAVED_AS[form]))


def test_gzip_and_named_encodings(load):
    assert_clean(load(gzip.compress(CLEAN.encode()), "t.CSV.GZ"))
    for encoding in ["cp1252", "utf-16"]:
        assert_clean(load(CLEAN.encode(encoding), encoding=encoding))
        with pytest.raises(InputError, match=r"t\.csv.* is not utf-8 text.*set encoding"):
            assert_clean(load(CLEAN.encode(encoding)))
    with pytest.raises(InputError, match=r"t\.csv\.gz cannot be read"):
        load(gzip.compress(CLEAN.encode())[:-12], "t.csv.gz")


def test_any_one_layout_will_do(tmp_path):
    (tmp_path / "t.csv").write_text("A;B;Margin\nx;y;1\n")
    table = read_table(tmp_path / "t.csv", ["winner", "loser"], ["a", "b", "margin"])
    assert "margin" in table
    assert "winner" not in table


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("day,full_name,score\n,,\n", "no rows"),
        ("Title\nday;name;score\n", "line 2: no column full_name among day, name, score"),
        ("1,2,3\n", "no header that names the columns day, full_name, score"),
        (
            "day,full_name,Day,score\n2021-04-03,a,1,2\n",
            "two different columns are named day and Day",
        ),
        (CLEAN.replace("1.5", "1,5"), "line 2 has more cells"),
        (CLEAN + "2021-04-03,a,1\n" * 200 + "2021-04-03,a,1,2,3,4\n", "line 206 has more cells"),
        (CLEAN.replace("007,", ""), "line 4 has 2 of the header's 3 cells"),
        (CLEAN[:-6], "line 5 has 2 of"),
        (CLEAN.replace("NA", '"NA'), "line 3: a double quote"),
        (CLEAN.replace("NA", '"NA').replace("007", '007"'), "line 3: a double quote"),
        (CLEAN.replace("1200", '"1200'), "line 5: a double quote"),
        (CLEAN.replace("NA", '"NA') + "x" * 200_000, "line 3: a double quote"),
        (CLEAN.replace("NA", 'N"A'), "line 3: a double quote is in the middle of a cell"),
        (CLEAN.replace("NA", ' "NA"'), "line 3: a double quote is in the middle"),
        (CLEAN.replace("NA", '"N"A'), "line 3: a double quote is in the middle"),
        (CLEAN.replace("007", '="007"'), "line 4: a double quote is in the middle"),
        (CLEAN.replace("007", " "), "line 4, column full_name: the cell is empty"),
        (CLEAN.replace("-2", "inf"), "line 4, column score: 'inf' is not a number"),
        (CLEAN.replace("-2", "1e999"), "'1e999' is not a number"),
        (
            CLEAN.replace("-2", '"2,5"').replace("1200", "1.25"),
            "line 4, column score: '2,5' .* like the rest",
        ),
        (CLEAN.replace("04-13", "02-30"), "line 2, column day: '2021-02-30' is not a date"),
        (
            "Title\n\n" + CLEAN.replace("Zoë Ball,1.5", '"Zoë\nBall",1.5\n').replace("-2", "x"),
            "line 8, c",
        ),
    ],
    ids=lambda value: value[-25:],
)
def test_bad_files_are_refused_with_the_place(load, content, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        assert_clean(load(content))


def days(load, *texts, **options):
    table = load("day\n" + "".join(f'"{text}"\n' for text in texts), layout=["day"], **options)
    return list(table.dates("day").astype("datetime64[D]").astype(str))


def test_date_spellings(load):
    spellings = "2021-09-03|2021/9/3|20210903|44442|3 Sept 2021|03-Sep-21|"
    spellings += "September 3rd, 2021|Fri 3 Sep 2021|03SEP2021"
    with_time = ["2021-09-03T23:30:00-05:00", "2021-09-03 00:00:00"]
    assert set(days(load, *spellings.split("|"), *with_time)) == {"2021-09-03"}
    assert days(load, "03.09.2021", "3.9.95") == ["2021-09-03", "1995-09-03"]


def test_the_order_of_day_and_month_is_settled_by_the_file_or_the_setting(load):
    assert days(load, "03/04/2021", "13/04/2021")[0] == "2021-04-03"
    assert days(load, "3/4/21", "4/13/21 1:00 PM")[0] == "2021-03-04"
    assert days(load, "03/04/2021", date_order="month-first") == ["2021-03-04"]
    assert days(load, "21-04-13", date_order="year-first") == ["2021-04-13"]
    for ambiguous in ["03/04/2021", "21-04-13"]:
        with pytest.raises(InputError, match=r"line 2, column day.*more than one way.*date_order"):
            days(load, ambiguous)
    with pytest.raises(InputError, match=r"line 4.*like the rest of the column \(day-first\)"):
        days(load, "13/04/2021", "14/04/2021", "04/15/2021")
    with pytest.raises(InputError, match="with date_order set to month-first"):
        days(load, "13/04/2021", date_order="month-first")


def test_the_decimal_mark_is_settled_by_the_file_or_the_setting(load):
    def first(content, **options):
        return (
            load(content, layout=["a", "b"], **options)
            .with_number_columns("a", "b")
            .numbers("a")[0]
        )

    assert first("a;b\n1.200;2,5\n") == 1200
    assert first("a;b\n1.200;2.5\n") == 1.2
    assert first("a,b\n1.200,2\n") == 1.2
    assert first("a;b\n1 200,5;2\n") == 1200.5
    assert first("a;b\n1,200;2\n", decimal_mark="comma") == 1.2
    for ambiguous in ["a;b\n1,200;2\n", "a;b\n1.200;2\n", 'a,b\n"1,200",2\n']:
        with pytest.raises(InputError, match=r"line 2, column a.*decimal_mark"):
            first(ambiguous)


@pytest.mark.parametrize("converted", ["2021-03-04", "44259"])
def test_dates_that_a_spreadsheet_half_converted_are_refused(load, converted):
    with pytest.raises(InputError, match=r"line 2, column day: .* day and month swapped"):
        load(f"day\n{converted}\n17/04/2021\n", layout=["day"], date_order="day-first").dates("day")
    for sound in ["2021-03-14", "03/04/2021"]:
        assert (
            len(load(f"day\n{converted}\n17/04/2021\n{sound}\n", layout=["day"]).dates("day")) == 3
        )


@pytest.mark.parametrize("name", ["archive.zip", "raceform.db", "t.ods"])
def test_another_kind_of_file_is_not_blamed_on_its_encoding(load, name):
    with pytest.raises(InputError, match="unpack it, or export"):
        load(b"PK\xff", name)


def test_an_unwanted_column_does_not_hide_a_footer(tmp_path):
    (tmp_path / "t.csv").write_text("a,spare,b\n1,2,3\nSource: ours,page 2,\n")
    assert len(read_table(tmp_path / "t.csv", ["a", "b"], unwanted=lambda names: ["spare"])) == 1


def test_an_item_named_total_is_not_a_footer(load):
    assert list(load("a,b,x\nu,v,\nw,v,\nTotal,Shell,\n", layout=["a", "b"]).text("a")) == [
        "u",
        "w",
        "Total",
    ]


def test_labels_have_one_spelling_for_a_number_and_leave_codes_alone(load):
    table = load("draw;code;mixed\n3,0;007;3.0\n2,5;7;a\n–;7;–\n", layout=["draw"])
    assert list(table.labels("draw").astype(object)) == ["3", "2.5", np.nan]
    assert list(table.labels("code")) == ["007", "7", "7"]
    assert list(table.labels("mixed")) == ["3.0", "a", "–"]


def test_cells_and_line_numbers_agree_with_the_standard_library(tmp_path, monkeypatch):
    path = tmp_path / "t.csv"
    rng = random.Random(0)
    cells = ["x", "é", "", " y ", "#", '"u,v"', '""', '"p\nq"', '"a""b"', '"\r\n\n"']
    endings = ["", "", ",,", ', ,""', "\n"]
    for _ in range(150):
        monkeypatch.setattr(text_files, "BLOCK_CHARACTERS", rng.choice([1, 9, 1000]))
        rows = ["a,b,c"]
        for _ in range(4):
            row = ",".join(["k", *rng.choices(cells, k=rng.choice([1, 2]))])
            rows.append(row + rng.choice(endings))
        content = rng.choice(["\n", "\r\n", "\r"]).join(rows) + rng.choice(["", "\n"])
        path.write_bytes(content.encode())

        lines, expected = rows_by_the_standard_library(content)
        table = read_table(path, ["a", "b"])
        columns = [table[name].spread() for name in "abc"]
        assert list(zip(*columns, strict=True)) == expected, content
        assert table.lines.tolist() == lines, content


def rows_by_the_standard_library(content):
    """Return the line and the first three cells of each row that starts with k."""
    reader = csv.reader(io.StringIO(content, newline=""))
    lines = []
    rows = []
    line = 1
    for row in reader:
        if row[:1] == ["k"]:
            lines.append(line)
            rows.append(tuple(map(tidy, [*row, ""][:3])))
        line = reader.line_num + 1
    return lines, rows


def test_a_long_file_of_one_column_keeps_its_line_numbers(load):
    assert load("day\n\n\nx\n\ny\n\n", layout=["day"]).lines.tolist() == [4, 6]


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
def test_too_many_rows_are_refused_before_they_are_parsed(load, monkeypatch, name):
    pack = gzip.compress if name.endswith(".gz") else bytes
    monkeypatch.setattr(TableOptions, "MAX_ROWS", 4)
    assert_clean(load(pack(CLEAN.encode()), name))
    with pytest.raises(InputError, match="over 4 rows"):
        load(pack(("not,the,header\n" + "1,2,3\n" * 5).encode()), name)
