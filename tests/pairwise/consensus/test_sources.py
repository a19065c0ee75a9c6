import gzip

import numpy as np
import pandas as pd
import pytest
from voting import FIGURE_1

from hodgerank import InputError, TableOptions, Tally, kemeny, read_tally

HEADER = (
    "# NUMBER ALTERNATIVES: 3\n# NUMBER VOTERS: 7\n# ALTERNATIVE NAME 1: A\n# ALTERNATIVE NAME 2: "
    "B: 2\n"
)
HEADER += "# ALTERNATIVE NAME 3: NA\n"
BALLOTS = HEADER + "4: 1,{2,3}\n2: 3, 1\n1: 2,{},3\n"
WINS = [[0, 4, 4], [0, 0, 1], [2, 0, 0]]


def read(folder, name, text, **options):
    data = text.encode()
    (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return read_tally(folder / name, **options).to_frame()


@pytest.mark.parametrize("name", ["votes.toi", "VOTES.TOI.gz", "votes.txt"])
@pytest.mark.parametrize("text", [BALLOTS, "\ufeff" + BALLOTS.replace("\n", " \r\n\r\n")])
def test_tied_and_unranked_pairs_of_a_ballot_count_for_nothing(tmp_path, name, text):
    wins = read(tmp_path, name, text)
    assert (list(wins.index), wins.to_numpy().tolist()) == (["A", "B: 2", "NA"], WINS)


def test_alternatives_of_one_name_stay_apart(tmp_path):
    assert list(read(tmp_path, "votes.toi", BALLOTS.replace("B: 2", "A")).index) == [
        "A (1)",
        "A (2)",
        "NA",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "3\n9 4 4\n0 9 1\n2 0 9\n",
        "A TITLE, 1975\r\n 3\r\n0 4 4 0\r\n0\t1 2 0 0",
        "3\n-1 4 4\n0 0 1.0\n2e0 0 0\n",
    ],
)
def test_a_lolib_matrix_without_its_diagonal(tmp_path, text):
    wins = read(tmp_path, "matrix", text)
    assert (list(wins.index), wins.to_numpy().tolist()) == ([1, 2, 3], WINS)


@pytest.mark.parametrize("text", ["winner,loser\n1,2\n", "2024\nwinner,loser\n1,2\n"])
def test_pairs_are_told_from_a_matrix(tmp_path, text):
    assert read(tmp_path, "votes.txt", text).loc["1", "2"] == 1


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m", "", "m is empty"),
        ("m", "2\n0 1\n1", "has 3 entries, where a matrix of 2 items has 4"),
        ("m", "2\n0 1\n\n1 x", "line 4, column 2: 'x' is not a count"),
        ("m", "2\n0 -1\n1 0", "line 2, column 2: '-1' is not a count"),
        ("m", "2\n0 1\nnan 0", "line 3, column 1: 'nan' is not a count"),
        ("m", "2\n0 1e300\n1 0", "scale them down"),
        ("m", "1000000\n0 1", "at most 2,000 items"),
        ("v.soc", "\n", "v.soc is empty"),
        ("v.soc", "1: 1,2\n", "no line '# NUMBER ALTERNATIVES"),
        ("v.soc", "3\n1,A\n", "ends before it has named 3"),
        ("v.soc", "2\n1,A\n1,B\n1,1,1\n", "line 3: '1,B' is not a new alternative"),
        ("v.soc", "2\n1,A\n2,B\n3,1,2,4\n", "line 4: .* is not 'voters,"),
        ("v.soc", "2\n1,A\n2,B\n5,5,2\n3,1,2\n", "has 3 voters, but its header says 5"),
        ("v.soc", "# NUMBER ALTERNATIVES: 999999999\n", "at most 2,000 items"),
        ("v.soc", HEADER, "has no ballots"),
        ("v.soc", HEADER + "4: 1,2,3\n", "has 4 voters, but its header says 7"),
        ("v.soc", HEADER + "7: 1,2,4\n", "line 6: there is no alternative 4"),
        ("v.soc", HEADER + "7: 1,2,1\n", "line 6 ranks an item twice"),
        ("v.soc", HEADER + "7: 1 2,3\n", "line 6: '7: 1 2,3' is not a ballot"),
        ("v.toc", HEADER + "7: 1,{2,3\n", "line 6: .* is not a ballot"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


def test_column_options_are_not_silently_ignored(tmp_path):
    with pytest.raises(InputError, match=r"weight has no effect on .*a PrefLib file"):
        read(tmp_path, "votes.toi", BALLOTS, weight="w")


@pytest.mark.parametrize(
    ("source", "option"),
    [
        (FIGURE_1, {"date": "day"}),
        (FIGURE_1, {"format": "lolib"}),
        (read_tally(FIGURE_1), {"format": "pairs"}),
        (read_tally(FIGURE_1), {"table": TableOptions(encoding="cp1252")}),
    ],
)
def test_an_option_with_no_effect_is_an_error(source, option):
    with pytest.raises(InputError, match=next(iter(option))):
        kemeny(source, **option)


def test_a_matrix_is_aligned_by_its_labels():
    matrix = pd.DataFrame(WINS, index=[*"ABC"], columns=[*"ABC"]).loc[[*"CAB"], [*"BCA"]]
    assert Tally.from_matrix(matrix).to_frame().to_numpy().tolist() == WINS
    assert Tally.from_matrix(np.array(WINS)).to_frame().to_numpy().tolist() == WINS
    with pytest.raises(InputError, match="same items"):
        Tally.from_matrix(matrix.rename(index={"A": "D"}))
    with pytest.raises(InputError, match="row A, column B: nan"):
        Tally.from_matrix(matrix.replace(4, np.nan))


@pytest.mark.parametrize("tie", [set, list])
def test_ballots_in_memory(tie):
    ballots = [["A", tie("BC")], ["C", "A"], ["B", "C"]]
    assert Tally.from_ballots(ballots, [4, 2, 1]).to_frame().to_numpy().tolist() == WINS
    with pytest.raises(InputError, match="count of zero or more"):
        Tally.from_ballots(ballots, [4, -2, 1])


@pytest.mark.parametrize(
    ("ballots", "message"),
    [
        (pd.DataFrame({"first": ["A"], "second": ["B"]}), "list of items"),
        (pd.DataFrame([["A", "B"]]), "list of items"),
        (["Ayr", "Bath"], "list of items"),
        ([{"A": 2, "B": 1}], "list of items"),
        ([{"A", "B"}], "list of items"),
        ([["A", "B"], ["B", None]], "ballot 2 has a missing item"),
        ([["A", np.nan]], "missing item"),
    ],
)
def test_what_is_not_a_ranking_is_not_read_as_one(ballots, message):
    with pytest.raises(InputError, match=message):
        Tally.from_ballots(ballots)


def test_a_small_gzip_is_not_unpacked_without_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("hodgerank.io.text.MAX_CHARACTERS", 1_000, raising=False)
    (path := tmp_path / "matrix.gz").write_bytes(gzip.compress(b"2\n" + b"0 1\n" * 1_000))
    with pytest.raises(InputError, match="over 1,000 characters"):
        read_tally(path)
