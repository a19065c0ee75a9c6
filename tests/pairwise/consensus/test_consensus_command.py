import gzip
import json

import numpy as np
import pytest
from voting import FIGURE_1, balanced_wins

from hodgerank.cli import main

pytestmark = pytest.mark.xdist_group("consensus")


@pytest.fixture
def consensus(tmp_path, capsys, caplog):
    def run(text, *options, name="votes.csv"):
        (tmp_path / name).write_text(text)
        status = main(["consensus", str(tmp_path / name), *map(str, options)])
        out, err = capsys.readouterr()
        return status, out, caplog.text + err

    return run


VOTES = FIGURE_1.to_csv(index=False)


def test_the_ranking_is_csv_and_the_proof_a_note(consensus):
    status, out, notes = consensus(VOTES)
    assert (status, out) == (0, "item,rank\nA,1\nB,2\nC,3\n")
    assert "23 of 33" in notes and "Proved optimal, and unique" in notes


@pytest.mark.parametrize(
    ("rule", "ranking", "agreements"),
    [
        ("kemeny", "ABC", 23),
        ("borda", "BAC", 20),
        ("condorcet", "ABC", 23),
        ("posterior", "ABC", 23),
    ],
)
def test_json(consensus, rule, ranking, agreements):
    result = json.loads(consensus(VOTES, "--rule", rule, "--json")[1])
    expected = {
        "ranking": [*ranking],
        "agreements": agreements,
        "upper_bound": 23,
        "optimal": agreements == 23,
    }
    assert {key: result[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "unpack"), [("out.json", bytes), ("out.json.gz", gzip.decompress)]
)
def test_json_to_a_file(consensus, tmp_path, name, unpack):
    assert consensus("2\n0 1\n3 0\n", "--json", "-o", tmp_path / name, name="matrix")[:2] == (0, "")
    assert json.loads(unpack((tmp_path / name).read_bytes()))["ranking"] == [2, 1]


@pytest.mark.parametrize(
    ("rule", "rows", "note"),
    [
        ("kemeny", "A,B,1 B,C,1 C,A,1", "not unique"),
        ("borda", "A,B,1 B,C,1", "not all compared equally often"),
        ("condorcet", "A,B,1 B,C,2 C,A,2 A,D,2 D,B,2", "came back to an earlier state"),
    ],
)
def test_doubts_are_noted(consensus, rule, rows, note):
    assert note in consensus("\n".join(["winner,loser,weight", *rows.split()]), "--rule", rule)[2]


def test_at_the_time_limit_it_gives_the_gap(consensus):
    wins = balanced_wins(np.random.default_rng(0), 80, 1)
    text = "80\n" + " ".join(map(str, wins.ravel()))
    status, out, notes = consensus(text, "--json", "--time-limit", 0.1, name="matrix")
    result = json.loads(out)
    assert (status, result["optimal"], result["unique"], len(set(result["ranking"]))) == (
        0,
        False,
        None,
        80,
    )
    assert (
        result["gap"] == result["upper_bound"] - result["agreements"] > 0 and "Not proved" in notes
    )


def test_columns_are_picked_by_option_and_formulas_stay_text(consensus):
    out = consensus(
        "home,away,h,a\nNA,=1+1,0,2\n", "--names", "home", "away", "--scores", "h", "a"
    )[1]
    assert out == "item,rank\n'=1+1,1\nNA,2\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--time-limit", "nan"], "--time-limit"),
        (["--accuracy", "0.7"], "--rule posterior"),
        (["--seed", "1"], "--seed has an effect only"),
        (["--rule", "borda", "--time-limit", "5"], "--rule kemeny or posterior"),
    ],
)
def test_bad_options(consensus, options, message):
    status, out, notes = consensus(VOTES, *options)
    assert (status, out) == (1, "") and message in notes


def test_ballots_that_leave_items_out_need_the_option(consensus):
    ballots = "count,Rank1,Rank2\n8,A,\n2,B,A\n1,C,B\n"
    status, out, notes = consensus(ballots)
    assert (status, out) == (1, "") and "--unranked" in notes
    assert consensus(ballots, "--unranked", "last")[:2] == (0, "item,rank\nA,1\nB,2\nC,3\n")


def test_a_table_of_scores(consensus):
    scores = "model,f1,error,ms\nA,0.5,7,1\nB,0.7,2,9\n"
    assert (
        consensus(scores, "--columns", "f1", "error", "--lower-is-better", "error")[1]
        == "item,rank\nB,1\nA,2\n"
    )


def test_the_input_is_not_overwritten(consensus, tmp_path):
    assert consensus(VOTES, "-o", tmp_path / "votes.csv")[0] == 1
    assert (tmp_path / "votes.csv").read_text() == VOTES
