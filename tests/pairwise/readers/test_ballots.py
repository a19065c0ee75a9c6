from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hodgerank import InputError, Tally, borda, kemeny, read_tally
from hodgerank.pairwise.readers.ballots import Ballots, read_pairs_or_ballots
from hodgerank.pairwise.readers.ballots.reading import find_ballots
from hodgerank.pairwise.readers.pairs import Pairs

CASES = Path(__file__).parent / "ballot_cases"
TREES = ["Ash", "Birch", "Cedar"]
WINS = [[0, 2, 3], [1, 0, 2], [0, 1, 0]]  # of Ash Birch Cedar, Birch Ash Cedar, and Ash Cedar Birch


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_text(text.replace(" / ", "\n") + "\n")
        return tmp_path / name

    return save


def wins(source, **options):
    frame = read_tally(source, **options).to_frame()
    return list(frame.index), frame.to_numpy().tolist()


@pytest.mark.parametrize("name", ["ballots-by-candidate.csv", "ballots-by-choice.csv"])
def test_a_survey_needs_no_options_as_a_file_or_a_frame(name):
    assert wins(CASES / name) == wins(pd.read_csv(CASES / name)) == (TREES, WINS)
    assert wins(pd.read_csv(CASES / name, index_col=0)) == (TREES, WINS)
    assert kemeny(CASES / name).ranking == TREES


@pytest.mark.parametrize("name", ["votes.soc", "votes.txt"])
def test_preflibs_old_format(saved, name):
    assert wins(saved((CASES / "old-preflib.soc").read_text(), name)) == (
        TREES,
        [[0, 3, 5], [2, 0, 5], [0, 0, 0]],
    )
    tied = saved("3 / 1,Ash  / 2,Birch, silver / 3,Cedar / 3,3,2 / 2,3,{1,2} / 1,2", name)
    assert wins(tied, unranked="last") == (
        ["Ash", "Birch, silver", "Cedar"],
        [[0, 0, 0], [1, 0, 1], [2, 2, 0]],
    )


@pytest.mark.parametrize(
    "text",
    [
        "Ash,Birch,Cedar / 1,2,3 / 2,1,3 / 1,3,2",
        "id,Ash,Birch,Cedar / x,1e+00,2e+00,3e+00 / y,2,1,3 / z,1,3,2 / Total,4,6,8",
        "id,Cedar,Birch,Ash,age / 1,3,2,1,30 / 2,3,1,2,2 / 3,2,3,1,3",
        ",Ash,Birch,Cedar / 0,1.0,2.0,3.0 / 1,2.0,1.0,3.0 / 2,1.0,3.0,2.0",
        "Tree poll, 2024 /  / Name;Ash;Birch;Cedar;Why / Jo;1;2;3;tall, green / Al;2;1;3; / "
        "Bo;1;3;2;",
        "Q [Ash],Q [Birch],Q [Cedar],Again?,Sure? / 1st,2nd,3rd,Yes,Yes"
        " / Second choice,First choice,Third choice,No,Yes / Rank 1,Rank 3,Rank 2,No,No",
        "Finished,Q1_1,Q1_2,Q1_3 / Finished,Rank - Ash,Rank - Birch,Rank - Cedar / "
        + ",".join(['"{""ImportId"":""QID1""}"'] * 4)
        + " / 1,1,2,3 / 1,2,1,3 / 1,1,3,2",
        "3rd choice,1st choice,2nd choice / Cedar,Ash,Birch / Cedar,Birch,Ash / Birch,Ash,Cedar",
        "first,second,third / Ash,Birch,Cedar / Birch,Ash,Cedar / Ash,Cedar,Birch",
        "Tree [1],Tree [2],Tree [3],Tree [4] / Ash,undervote,Birch,Cedar / Birch,Ash,Birch,Cedar "
        "/ Ash,Cedar,Birch",
        "Model,MMLU,GSM8K,Code,Average / Ash,71.5,50%,0.9,1 / Birch,70.25*,60%,0.1,2 / Cedar,9 ± "
        "1,8%,0.5,3",
        "method,Top-1,Error ↓,Recall / Ash,3,0.2,30 / Birch,2,0.1,10 / Cedar,0,0.3,20 / "
        "Mean,1.7,0.2,20",
    ],
)
def test_the_layouts_that_people_export(saved, text):
    assert wins(saved(text)) == (TREES, WINS)


def test_a_column_of_counts_and_ties(saved):
    path = saved("count,A,B,C / 4,1,2,2 / 2,2,,1 / 1,,1,2 / 0,3,2,1")
    assert wins(path)[1] == [[0, 4, 4], [0, 0, 1], [2, 0, 0]]
    assert wins(path, unranked="last")[1] == [[0, 6, 4], [1, 0, 1], [3, 2, 0]]


def test_names_that_differ_by_a_sign_stay_apart(saved):
    assert kemeny(saved("C,C++,C# / 3,1,2")).ranking == ["C++", "C#", "C"]


@pytest.mark.parametrize(
    ("text", "message", "options", "ranking"),
    [
        (
            "voter,A,B,C / x,5,4,1 / y,4,4,2",
            "ratings .a row is a voter",
            {"format": "ratings"},
            "ABC",
        ),
        (
            "voter,A,B,C / x,3,3,2 / y,3,2,1",
            "a rank is skipped in .*line 2",
            {"format": "ranks"},
            "CBA",
        ),
        ("A,B,C,keen / 1,2,3,1 / 1,2,3,2", "many rows have ties", {"columns": [*"ABC"]}, "ABC"),
        ("name,u,v / A,0.5,70 / B,0.7,80", "scores .a row is an item", {"format": "scores"}, "BA"),
        (
            "Rank1,Rank2,Rank3 / 2,3,1 / 2,3,1",
            "numbered like choices",
            {"format": "choices"},
            "231",
        ),
        (
            "Q1,Q2,Q3 / B,C,A / B,A,C / B,C,A",
            "set `format` and `columns`",
            {"columns": ["Q*"]},
            "BCA",
        ),
        ("x [1],x [2],y [1],y [2] / A,B,D,C", "several rankings", {"columns": ["y [*"]}, "DC"),
        (
            "model,f1,latency / A,0.5,70 / B,0.7,8",
            "latency .by its name",
            {"lower_is_better": ["latency"]},
            "BA",
        ),
        (
            "model,f1,Time QA / A,0.5,7 / B,0.7,8",
            "Time QA .by its name",
            {"higher_is_better": ["time qa"]},
            "BA",
        ),
        (
            "item,Jo,Al / A,2,3 / B,1,1 / C,3,2 / D,4,4",
            "Jo .it holds ranks",
            {"lower_is_better": ["*"]},
            "BACD",
        ),
        (
            "model,u,v,w,x / A,9,9,9,0 / B,8,8,8,2 / C,7,7,7,3 / D,6,6,6,4 / E,5,5,5,5",
            r"in x \(it runs against the others\)\.",
            {"lower_is_better": ["x"]},
            "ABCDE",
        ),
    ],
)
def test_an_unclear_table_stops_and_its_hint_leads_to_the_answer(
    saved, text, message, options, ranking
):
    with pytest.raises(InputError, match=message) as stop:
        kemeny(saved(text))
    assert next(iter(options)) in str(stop.value)
    assert kemeny(saved(text), **options).ranking == [*ranking]


@pytest.mark.parametrize(
    "text",
    [
        "winner,loser / A,B",
        "home,away,h,a / A,B,1,2 / B,C,2,1",
        "home,away,h,a,neutral / A,B,1,0,0 / B,C,2,1,1",
        "choice1,choice2,picked / A,B,2 / B,C,1",
        "first,second / A,B / B,C",
        "choice1,choice2,chosen / A,B,B / B,C,B",
        "p1,p2,rank1,rank2 / A,B,1,2 / B,C,2,1",
        "model,opponent,won,lost / A,B,7,3 / B,C,5,9",
        "model,A,B,C / A,0,1,2 / B,2,0,1 / C,1,2,0",
        "i,j,by / 10,20,3 / 20,30,-1",
    ],
)
def test_pairs_and_matrices_are_not_taken_for_ballots(saved, text):
    assert find_ballots(saved(text)) is None


def test_candidates_named_a_and_b_are_not_pairs(saved):
    assert isinstance(read_pairs_or_ballots(saved("a,b,c / 1,2,3")), Ballots)
    assert isinstance(read_pairs_or_ballots(saved("a,b,margin / 1,2,3")), Pairs)


def test_a_missing_score_is_no_loss(saved):
    path = saved("model,u,v,w / A,9,,n/a / B,5,7,7 / C,4,6,6")
    assert kemeny(path).ranking == [*"ABC"]
    assert kemeny(path, unranked="last").ranking == [*"BCA"]
    assert borda(pd.read_csv(path, index_col="model")).table.equals(borda(path).table)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("A,B,C / 1,2,3 / 1,x,2 / 3,2,1", {}, "line 3, column B: 'x' is not a rank"),
        ("A,B,C / 1,2,0 / 1,2,0 / 3,2,1", {}, "line 2, column C: '0' is not a rank"),
        ("A,B,C / 1,2,3 / 1,2 / 3,2,1", {}, "line 3 has 2 of the header's 3 cells"),
        ("A,B,C,count / 1,2,3,-1", {}, "line 2, column count: '-1' is a negative weight"),
        ("A,B,C,count / 1,2,3,0", {}, "no ballot that ranks an item"),
        ("model,u,v / A,5,7 / A,6,8", {}, "line 2, column model: 'A' is on another line too"),
        ("model,u,v / A,5,7 / B,oops,8 / C,6,9", {}, "line 3, column u: 'oops' is not a number"),
        ("model,u,v / A,5,7 / B,6,8", {"lower_is_better": ["w"]}, "'w' is not among u, v"),
        ("A,B,C / 1,2,3", {"lower_is_better": ["A"]}, "lower_is_better has no effect"),
        ("A,B,C / 1,2,3", {"unranked": "first"}, "unranked must be last or unseen"),
        ("A,B,C / 1,2,3", {"format": "ranks", "winner": "A"}, "winner has no effect on ballots"),
        ("winner,loser / A,B", {"unranked": "last"}, "unranked has no effect on pairs"),
    ],
)
def test_bad_input_is_refused_with_its_place(saved, text, options, message):
    with pytest.raises(InputError, match=message):
        read_tally(saved(text), **options)


@pytest.mark.parametrize("unranked", ["last", "unseen"])
def test_wins_pairs_and_design_effect_against_a_plain_count(unranked, monkeypatch):
    monkeypatch.setattr("hodgerank.pairwise.readers.ballots.rankings.PAIRS_PER_CHUNK", 20)
    random = np.random.default_rng(0)
    places, counts = (
        random.integers(4, size=(60, 5)) * (random.random((60, 5)) < 0.8),
        random.integers(4, size=60),
    )
    ballots = replace(Ballots.from_places(range(5), places, counts), unranked=unranked)
    filled = np.where(places > 0, places, 9 if unranked == "last" else np.nan)
    above = filled[:, :, None] < filled[:, None, :]
    assert (ballots.wins() == np.tensordot(counts, above, 1)).all()
    net = above.sum(axis=2) - above.sum(axis=1)
    assert ballots.design_effect() == pytest.approx(
        counts @ (net**2).sum(axis=1) / (2 * ballots.wins().sum())
    )

    pairs, ballot = ballots.to_pairs()
    assert (Tally.from_pairs(pairs).wins.toarray() == ballots.wins()).all() and (
        pairs.weight == counts[ballot]
    ).all()
    assert (above[ballot, pairs.a, pairs.b] == pairs.margin).all()
    tied = np.triu(places[:, :, None] == places[:, None, :], 1) & (places > 0)[:, None]
    assert np.count_nonzero(pairs.margin == 0) == tied[counts > 0].sum()


def test_too_many_comparisons_are_refused_before_they_are_listed():
    with pytest.raises(InputError, match="59,970,000 comparisons"):
        Ballots.from_lists([range(2000)] * 30).to_pairs()
