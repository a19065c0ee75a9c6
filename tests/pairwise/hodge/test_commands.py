import io

import pandas as pd
import pytest
from hodge_cases import EXAMPLE_8, random_games

import hodgerank
from hodgerank.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command on a file with the given text. Gives the status, the output and the errors."""
    monkeypatch.chdir(tmp_path)

    def run(command, text, *options):
        (tmp_path / "pairs.csv").write_text(text)
        return main([command, "pairs.csv", *options]), *capsys.readouterr()

    return run


def test_names_stay_text_and_scores_show_no_noise(run):
    status, out, _ = run("rank", "winner,loser\nNA,007\n007,7\n=1+1,x\n", "--plain")
    assert status == 0
    assert out.split()[1:] == [
        "NA,1,1,0,1",
        "007,0,2,0,2",
        "7,-1,3,0,1",
        "'=1+1,0.5,1,1,1",
        "x,-0.5,2,1,1",
    ]


@pytest.mark.parametrize(
    ("options", "function", "keywords"),
    [
        (
            "rank --reweight global --floor 0.2 --passes 2",
            "rank",
            {"reweight": "global", "floor": 0.2, "passes": 2},
        ),
        (
            "rank --bootstrap 40 --seed 3 --level 0.5",
            "rank",
            {"bootstrap": 40, "seed": 3, "level": 0.5},
        ),
        (
            "rank --model logit --elo --home --cluster v",
            "rank",
            {"model": "logit", "elo": True, "home": True, "cluster": "v"},
        ),
        (
            "rank --covariate x --covariate-pair a x --by v",
            "rank",
            {"covariate": ["x", ("a", "x")], "by": "v"},
        ),
        ("rank --cluster v --cluster a", "rank", {"cluster": ["v", "a"]}),
        (
            "rank --model probit --jod --reference 2 --covariate-pair a x --relative",
            "rank",
            {
                "model": "probit",
                "jod": True,
                "reference": 2,
                "covariate": [("a", "x")],
                "relative": True,
            },
        ),
        ("rank --prior 2 --shrink-to both", "rank", {"prior": 2, "shrink_to": "both"}),
        ("rank --predict pairs.csv", "predict_pairs", {"fixtures": "pairs.csv"}),
        ("rank --next-pairs 3", "next_pairs", {"top": 3}),
        ("rank --outlying-votes 3", "outlying_votes", {"top": 3}),
        ("rank --outlying-voters 3 --cluster v", "outlying_voters", {"top": 3, "cluster": "v"}),
        ("decompose --cycles all --walks", "decompose", {"cycles": "all", "walks": True}),
        ("decompose --worst-pairs 2", "inconsistent_pairs", {"top": 2}),
        ("decompose --worst-triangles 2", "inconsistent_triangles", {"top": 2}),
    ],
)
def test_a_command_gives_its_functions_table(run, options, function, keywords):
    games = random_games(0, 6, 30).assign(
        date=pd.date_range("2020-01-01", periods=30), v=[0, 1] * 15, x=range(30)
    )
    games.index += 2  # the lines of the file
    command, *options = options.split()
    out = run(command, games.to_csv(index=False), *options, "--decay-days", "20")[1]
    expected = getattr(hodgerank, function)(games, decay_days=20, **keywords)
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(out)).astype(float), expected.astype(float), atol=1e-4
    )


@pytest.mark.parametrize("command", ["rank", "decompose"])
@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("winner,loser\nA,B\nC,C\nB,B\n", [], "itself"),
        ("winner,loser,weight\nA,B,-1\n", [], "negative"),
        ("winner,loser,weight\nA,B,inf\n", [], "weight"),
        ("winner,loser,weight\nA,B,nan\n", [], "weight"),
        ("", [], "empty"),
        ("winner,loser\nA,B\n", ["-o", "pairs.csv"], "is an input"),
        ("winner,loser\nA,B\n", ["--plot", "picture.doc"], ".png"),
    ],
)
def test_bad_input_gets_one_line(run, command, text, options, message):
    status, out, error = run(command, text, *options)
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert message in error


def test_an_option_that_would_do_nothing_is_refused(run):
    assert (
        "floor has no effect without reweight"
        in run("rank", "winner,loser\nA,B\n", "--floor", "2")[2]
    )
    assert (
        "--elo is for the ranking"
        in run("rank", "winner,loser\nA,B\n", "--elo", "--next-pairs", "1")[2]
    )


def test_the_notes_claim_a_cycle_only_where_there_is_one(run):
    circle = "winner,loser,weight\nrock,scissors,10\nscissors,paper,10\npaper,rock,10\n"
    notes = run("rank", circle)[2]
    assert "fits poorly (p < 0.001)" in notes
    assert "cycle: " in notes and "rock > scissors" in notes
    ordered = "winner,loser,weight\nA,B,90\nB,A,10\nB,C,90\nC,B,10\nA,C,88\nC,A,12\n"
    assert (
        "fits poorly (p < 0.001), but no clear majorities form a cycle" in run("rank", ordered)[2]
    )
    perfect = "".join(f"{a},{b}\n" for b in range(16) for a in range(b))
    assert (
        "No sign that one score for each item fits poorly"
        in run("rank", "winner,loser\n" + perfect)[2]
    )


@pytest.mark.parametrize("command", ["rank", "decompose"])
def test_pictures_show_names_as_text(run, tmp_path, command):
    text = "winner,loser\n$\\bad{$,<b>\n<b>,C\nC,$\\bad{$\n"
    assert run(command, text, "--plot", "picture.svg")[0] == 0
    picture = (tmp_path / "picture.svg").read_text()
    assert "$\\bad{$" in picture and "<b>" not in picture


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("command", ["rank", "decompose"])
def test_letters_that_no_font_has_get_one_plain_line(run, tmp_path, command):
    status, _, errors = run(
        command,
        "winner,loser\n金鎗六十,\U00013000金\n\U00013000金,C\nC,金鎗六十\n",
        "--plot",
        "picture.png",
    )
    assert status == 0
    assert errors.count("No installed font") == 1
    assert "Glyph" not in errors


def test_pictures_hold_the_tables_values():
    table = hodgerank.rank(EXAMPLE_8, bootstrap=40)
    (axes,) = hodgerank.plot_ranking(table, top=3).axes
    assert axes.lines[0].get_xdata().tolist() == table["score"].head(3).tolist()
    flow, _, curl, _ = hodgerank.plot_decomposition(hodgerank.decompose(EXAMPLE_8.head(5))).axes
    assert [text.get_text() for text in curl.texts].count("0.333") == 3
    top = flow.texts[0]
    assert top.get_text() == "0" and flow.texts[5].xy == (
        0,
        1,
    )  # the first arrow points to its winner, at the top
    with pytest.raises(hodgerank.InputError, match="up to 30 items"):
        hodgerank.plot_decomposition(hodgerank.decompose(random_games(0, 31, 40)))


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("Ash,Birch,Cedar\n1,,\n2,1,\n1,3,2\n", ["--unranked"]),
        (
            "home,away,x,y\nAyr,Bath,2,1\nBath,Ayr,1,2\n",
            ["--names", "--scores", "--loser", "--format", "--columns"],
        ),
        (
            "won,lost,x,y\nA,B,3,4\nC,D,5,1\nE,B,7,2\n",
            ["--format", "--columns", "--names", "--winner", "--loser"],
        ),
        ("model,x,latency\nA,80.1,300\nB,70.5,100\n", ["--lower-is-better", "--higher-is-better"]),
    ],
)
def test_the_command_names_flags_and_the_library_keywords(run, text, flags):
    status, _, errors = run("rank", text)
    assert status == 1 and all(flag in errors for flag in flags)
    with pytest.raises(hodgerank.InputError) as error:
        hodgerank.rank("pairs.csv")
    assert "--" not in str(error.value)


TOPICS = (
    "a,b,margin,voter,topic\nA,B,3,u,x\nB,C,1,v,x\nA,C,2,u,x\nA,B,1,v,x\nC,A,1,w,x\nA,B,2,u,tiny\n"
)


@pytest.mark.parametrize(
    "options", [["--model", "logit"], ["--bootstrap", "40"], ["--plain", "--bootstrap", "40"]]
)
def test_a_group_with_one_voter_gets_scores_but_no_intervals(run, options):
    text = TOPICS + "A,B,1,u,tiny\nB,C,1,u,tiny\nC,A,1,u,tiny\n"
    status, out, errors = run("rank", text, "--by", "topic", "--cluster", "voter", *options)
    table = pd.read_csv(io.StringIO(out))
    assert status == 0 and table["score"].notna().all() and "tiny: No sign" not in errors
    assert table["score_low"].isna().tolist() == [True] * 3 + [False] * 3


@pytest.mark.parametrize("options", [["--home"], ["--next-pairs", "1"], ["--outlying-votes", "1"]])
def test_a_group_too_small_to_fit_does_not_stop_the_others(run, caplog, options):
    status, out, errors = run("rank", TOPICS, "--by", "topic", *options)
    assert status == 0 and set(pd.read_csv(io.StringIO(out))["topic"]) == {"x"}
    assert "topic tiny is left out" in errors + caplog.text
    assert run("rank", "a,b,margin,topic\nA,B,2,tiny\n", "--by", "topic", *options)[0] == 1


def test_an_empty_neutral_flag_means_home_ground(run):
    games = "a,b,outcome,neutral\nA,B,1,{0}\nB,A,1,{0}\nA,B,0,Y\n"
    assert run("rank", games.format(""), "--home") == run("rank", games.format("N"), "--home")


def test_votes_given_as_margins_get_one_model_in_every_group(run):
    status, out, _ = run(
        "rank", "a,b,margin,g\nA,B,1,x\nB,C,1,x\nA,C,-1,x\nA,B,1,y\n", "--by", "g", "--elo"
    )
    assert status == 0 and pd.read_csv(io.StringIO(out))["score_low"].notna().all()


def test_fixtures_may_have_the_columns_of_winners_and_losers_and_float_labels():
    votes = pd.DataFrame({"winner": [1, 2, 1], "loser": [2, 3, 3]})
    expected = hodgerank.predict_pairs(votes, votes.set_axis(["a", "b"], axis=1))["chance"].tolist()
    assert min(expected) > 0.5
    for fixtures in (
        votes,
        votes.astype(float),
        votes.set_axis(["a", "b"], axis=1).assign(winner=None, loser=None),
    ):
        assert hodgerank.predict_pairs(votes, fixtures)["chance"].tolist() == expected
