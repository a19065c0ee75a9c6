import io

import pandas as pd
import pytest

from hodgerank import InputError
from hodgerank.pairwise.readers.pairs import read_pairs


@pytest.fixture(params=["file", "frame"])
def read(request, tmp_path):
    def read(text, **options):
        (path := tmp_path / "pairs.csv").write_text(text)
        return read_pairs(
            path if request.param == "file" else pd.read_csv(io.StringIO(text)), **options
        )

    return read


@pytest.mark.parametrize(
    ("header", "results", "options"),
    [
        ("model_a,model_b,winner", "model_a|tie (bothbad)|model_b", {}),
        ("left,right,winner", "Left|tie|RIGHT", {}),
        ("a,b,winner", "Ash|draw|Ash", {}),
        ("a,b,winner", "1|Tied|2", {}),
        ("model_a,model_b,winner_model_a,winner_model_b,winner_tie", "1,0,0|0,0,1|0,1,0", {}),
        ("a,b,a_won,draw", "true,false|false,true|false,false", {"outcome": "a_won"}),
        ("a,b,outcome,tie", "1,f|0,t|0,f", {}),
        ("a,b,outcome,is_draw", "1,N|0,Y|0,N", {}),
        ("a,b,outcome,draw", "1,3.4|0.5,3.1|0,2.9", {}),
        ("a,b,outcome", "1|0.5|0", {}),
        ("a,b,outcome", "1.0|0.50|0.0", {}),
        ("x,y,chose", "TRUE|tie|FALSE", {"names": ("x", "y"), "outcome": "chose"}),
        (
            "White,Black,Result",
            "1-0|1/2-1/2|0-1",
            {"names": ("White", "Black"), "outcome": "Result"},
        ),
        ("Home,Away,FTR", "H|D|A", {"names": ("Home", "Away"), "winner": "FTR"}),
        ("right_id,left_id,winner", "right|both_bad|left", {"names": ("right_id", "left_id")}),
    ],
)
def test_a_win_a_tie_and_a_loss(read, header, results, options):
    rows = map(
        ",".join, zip(["Ash,Birch", "Birch,Cedar", "Cedar,Ash"], results.split("|"), strict=True)
    )
    pairs = read("\n".join([header, *rows]), **options)
    assert (pairs.items.tolist(), pairs.margin.tolist(), pairs.votes) == (
        ["Ash", "Birch", "Cedar"],
        [1, 0, -1],
        True,
    )


def test_items_named_like_sides_or_ties_win_by_name(read):
    assert read("a,b,winner\nA,B,A\nB,A,A\nA,B,B\nD,A,D").margin.tolist() == [1, -1, -1, 1]
    assert read("a,b,winner\nA,C,A\nC,B,A\nA,C,B").margin.tolist() == [1, 1, -1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "left,right,winner\nx,z,left\nx,z,left\nx,z,rigth",
            {},
            "column winner: 'rigth' is not one of",
        ),
        ("a,b,winner\nTiernan,z,Tiernan\nTiernan,z,Tiernen", {}, "'Tiernen' is not one of"),
        ("a,b,winner\nx,z,1\nx,z,0", {}, "give the column as outcome"),
        ("a,b,outcome\nx,z,1\nx,z,2", {}, "'2' is not .* 1, 0.5 or 0"),
        ("a,b,chose\nx,z,1\nx,z,0", {"margin": "chose"}, "give the column as outcome"),
        ("model_a,model_b,winner\nx,z,tie\nx,z,model_b", {"loser": "model_b"}, "names a column"),
        ("left,right,winner\nx,z,right", {"winner": "left", "loser": "right"}, "names a column"),
        ("left,right,winner\nx,z,left\nx,z,tie", {"loser": "right"}, "names a column"),
        ("one,two,winner\nx,z,z\nz,x,x\nx,z,x", {"loser": "two"}, "give both items as names"),
    ],
)
def test_what_would_rank_nonsense_is_refused(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("text", "options", "note"),
    [
        (
            "winner,loser\nAsh,Birch\nUnknown,Unknown\nBirch,Cedar",
            {},
            "compare an item with itself",
        ),
        (
            "a,b,x,y\nAsh,Birch,2,1\nBirch,Cedar,4,0\nCedar,Ash",
            {"scores": ("x", "y")},
            "have no result",
        ),
        ("a,b,winner\nAsh,Birch,a\nBirch,Cedar,b\nCedar,Ash,", {}, "have no result"),
    ],
)
def test_a_row_that_compares_nothing_is_left_out(read, caplog, text, options, note):
    pairs = read(text, **options)
    assert (pairs.items.tolist(), len(pairs.a)) == (["Ash", "Birch", "Cedar"], 2)
    assert f"left out 1 of 3 rows, which {note}" in caplog.text


@pytest.mark.parametrize(
    "times", [("1716249600.25", "1716422399"), ("1716249600250", "1716422399000")]
)
def test_unix_times_are_dates(read, times):
    pairs = read(
        "winner,loser,tstamp\nx,z,{}\nz,x,{}".format(*times), date="tstamp", with_dates=True
    )
    assert pairs.date.astype(str).tolist() == ["2024-05-21T00:00:00", "2024-05-22T00:00:00"]


def test_a_flag_of_draws_counts_beside_a_winner_and_a_loser(read):
    pairs = read("winner,loser,Draw\nAsh,Birch,TRUE\nAsh,Birch,TRUE\nBirch,Ash,FALSE")
    assert pairs.margin.tolist() == [0, 0, 1]
