"""Counts of wins: in two columns, or in a labelled matrix."""

import io

import pandas as pd
import pytest

from hodgerank import InputError, rank, read_tally
from hodgerank.cli import main

COUNTS = """\
player1,player2,win1,win2
Ash,Birch,9,1
Ash,Cedar,520,480
Birch,Cedar,1,9
Ash,Elm,4,0
Cedar,Elm,60,40
"""
MATRIX = """\
,Ash,Birch,Cedar,Elm
Ash,0,6,0,0
Birch,0,0,30,25
Cedar,0,2,0,9
Elm,0,1,3,0
"""
COUNT_COLUMNS = {"names": ("player1", "player2"), "wins": ("win1", "win2")}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "wins.csv"
        path.write_text(text)
        return path

    return save


def test_each_win_is_a_vote(saved):
    counts = pd.read_csv(io.StringIO(COUNTS))
    rows = []
    for first, second, won, lost in counts.itertuples(index=False):
        rows += [(first, second)] * won + [(second, first)] * lost
    table = rank(saved(COUNTS), **COUNT_COLUMNS)
    assert table["comparisons"].sum() == 2 * 1124
    pd.testing.assert_frame_equal(table, rank(pd.DataFrame(rows, columns=["winner", "loser"])))


def test_the_command_reads_counts(saved, capsys):
    options = ["--names", "player1", "player2", "--wins", "win1", "win2"]
    assert main(["rank", str(saved(COUNTS)), *options]) == 0
    assert pd.read_csv(io.StringIO(capsys.readouterr().out))["comparisons"].sum() == 2 * 1124


def test_in_a_matrix_the_row_beat_the_column(saved):
    assert rank(saved(MATRIX), format="matrix")["item"].tolist() == ["Ash", "Birch", "Cedar", "Elm"]
    wins = read_tally(saved(MATRIX), format="matrix").to_frame()
    assert (wins.loc["Birch", "Cedar"], wins.loc["Cedar", "Birch"]) == (30, 2)


def test_a_matrix_may_be_written_in_several_ways(saved):
    expected = rank(saved(MATRIX), format="matrix")
    frame = pd.read_csv(io.StringIO(MATRIX), index_col=0)
    texts = [
        MATRIX.replace(",0", ","),
        MATRIX.replace("Ash,0", "Ash,-"),
        "winner" + MATRIX,
        frame[::-1].to_csv(sep=";"),
    ]
    for text in texts:
        table = rank(saved(text), format="matrix")
        pd.testing.assert_frame_equal(table, expected)
    pd.testing.assert_frame_equal(rank(frame, format="matrix"), expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (COUNTS.replace("4,0", "4,-1"), COUNT_COLUMNS, "line 5, column win2: '-1' is a negative"),
        (MATRIX.replace("30", "-30"), {"format": "matrix"}, "line 3, column Cedar: '-30' is a neg"),
        (MATRIX.replace("Elm,0", "Oak,0"), {"format": "matrix"}, "column Elm of the matrix has no"),
        (MATRIX.replace("Elm,0", "Ash,0"), {"format": "matrix"}, "line 5.* on an earlier line"),
        (MATRIX, {"format": "matrix", "home": True}, "home has no effect on a matrix"),
    ],
)
def test_refusals(saved, text, options, message):
    with pytest.raises(InputError, match=message):
        rank(saved(text), **options)
