"""`only`, `segments`, and the prices that settle and judge bets, from the results file to the report."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess

from hodgerank.contests.reading import ReadOptions, read_card, read_results
from hodgerank.contests.simulator import simulate
from hodgerank.errors import InputError
from hodgerank.study.in_memory import read_output

pytestmark = pytest.mark.xdist_group("selection and prices")

LONG = "a_very_long_name_for_a_rating_of_the_users_own_rank"
SETTINGS = {
    "ratings": ["elo", "runs", LONG],
    "models": [f"odds+elo+{LONG}"],
    "factors": [],
    "segments": ["Track"],
}
SETTINGS |= {"train": ["2020-01-20", "2020-05-31"], "holdout": ["2020-06-01", "2020-12-31"]}
PRICES = {"columns": {"paid_odds": "BSP", "closing_odds": "Last"}}


@pytest.fixture(scope="module")
def runs():
    runs, random = (
        simulate(seed=3, first_day=date(2020, 1, 1), years=0.9, horses=400, runs_a_year=20),
        np.random.default_rng(1),
    )
    runs = runs.astype({"race_id": str, "horse": str, "position": str})
    race, noise = pd.factorize(runs["race_id"])[0], random.normal(size=(4, len(runs)))
    favourite_won = (runs["position"] == "1") & (
        runs["odds"] == runs.groupby("race_id")["odds"].transform("min")
    )
    return runs.assign(
        handicap=np.minimum(race % 4, 1),
        track=np.array(["<b>Turf", "=Dirt", None])[race % 3],
        sprint=np.where(race % 4, "no", "yes"),
        late=runs["date"] > "2020-07-01",
        upset=~favourite_won.groupby(race).transform("any"),
        jockey=np.where(noise[0] > 0, "J 1", "J 2"),
        draw=np.where(race % 4, np.nan, noise[0]),
        runs=noise[0],
        BSP=(1 + (runs["odds"] - 1) * np.exp(0.1 * noise[1])).round(2).mask(noise[1] > 1),
        Last=(1 + (runs["odds"] - 1) * np.exp(0.1 * noise[2])).round(2).mask(noise[2] > 2),
        **{LONG: noise[3]},
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory, runs):
    return InProcess(
        tmp_path_factory.mktemp("study"), runs, **SETTINGS, **PRICES, only={"handicap": True}
    ).run("report")


def test_only_restricts_the_models_and_not_the_ratings(study, runs, tmp_path):
    holdout = runs[runs["date"] >= "2020-06-01"]
    assert set(study.table("predictions")["race_id"]) == set(
        holdout["race_id"][holdout["handicap"] == 1]
    )
    everything = study.copy(tmp_path, only=None)
    assert not any(everything.pending().values())
    assert everything.run("fit").table("ratings").equals(study.table("ratings"))
    assert (
        everything.table("models")["train_races"] > 1.3 * study.table("models")["train_races"]
    ).all()


def test_a_search_is_scored_on_the_chosen_races(study, tmp_path):
    searched = study.copy(tmp_path, search={"elo_k": [10, 30]}).run("search")
    races = searched.table("search")["validation_races"][0]
    assert (
        searched.copy(tmp_path / "all", only=None)
        .run("search")
        .table("search")["validation_races"][0]
        > 1.2 * races
    )


def test_the_segments_add_up_to_the_whole(study):
    segments, models = study.table("segments"), study.table("models").set_index("model")
    assert segments.query("segment == 'track'")["level"].unique().tolist() == [
        "(empty)",
        "<b>Turf",
        "'=Dirt",
    ]
    assert "=Dirt" in set(read_output(study.plan.original("segments.csv"))["level"])
    betting = study.table("betting").set_index(["strategy", "model"])
    for name, parts in segments.groupby("segment"):
        total = parts.groupby("model").sum(numeric_only=True)
        assert total["profit"].to_dict() == pytest.approx(betting.loc["kelly", "profit"].to_dict())
        assert total["flat_bets"].to_dict() == betting.loc["flat", "bets"].to_dict()
        if name != "track":
            assert total["delta_r2"].to_dict() == pytest.approx(models["delta_r2"].to_dict())


def test_a_segments_gain_is_that_of_its_races(study, runs):
    rows = study.table("predictions")
    rows = rows[rows["race_id"].isin(runs["race_id"][runs["track"] == "<b>Turf"])]
    loglik = (rows["won"] * np.log(rows["probability"])).groupby(rows["model"]).sum()
    gain = (loglik["elo"] - loglik["odds"]) / np.log(
        rows.query("model == 'elo'").groupby("race_id").size()
    ).sum()
    assert study.table("segments").query("model == 'elo' and level == '<b>Turf'")[
        "delta_r2"
    ].item() == pytest.approx(gain)


def test_the_other_prices_change_no_forecast_and_no_choice_of_bet(study, runs, tmp_path):
    plain, priced = (
        InProcess(tmp_path, runs, **SETTINGS, only={"handicap": 1}).run(),
        study.table("predictions"),
    )
    assert plain.table("models").equals(study.table("models"))
    first_race = priced["race_id"] == priced["race_id"][0]
    assert plain.table("predictions")["stake"][first_race].equals(priced["stake"][first_race])
    both = priced.merge(runs, on=["race_id", "horse"], suffixes=("", "_given"))
    for shown, given in {"paid_odds": "BSP", "closing_odds": "Last", "odds": "odds_given"}.items():
        np.testing.assert_allclose(both[shown], both[given])
    assert both["date"].equals(both["date_given"].dt.strftime("%Y-%m-%d"))
    profit = priced["stake"] * (priced["won"] * priced["paid_odds"].fillna(priced["odds"]) - 1)
    kelly = study.table("betting").query("strategy == 'kelly'").set_index("model")
    assert profit.groupby(priced["model"]).sum().to_dict() == pytest.approx(
        kelly["profit"].to_dict()
    )


def test_the_report_shows_the_new_figures_and_keeps_text_as_text(study):
    page = study.plan.original("report.html").read_text(encoding="utf-8")
    for words in [
        "Closing-line value",
        "track: &lt;b&gt;Turf",
        "Chances of a place",
        "a null result here says little",
        "4 models tried",
    ]:
        assert words in page
    assert f'{LONG}</th><td class="text">odds+elo</td>' in page


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"only": {"handycap": 1}},
            "`only` names `handycap`, which is not a column.*did you mean `handicap`",
        ),
        (
            {"only": {"track": ["=dirt", "sand"]}},
            "asks for 'sand' in `track`, which no race has: its commonest",
        ),
        ({"only": {"handicap": 1, "sprint": True}}, "`only` leaves no race: none meets all"),
        ({"only": {"late": True}}, "`only` leaves no race in `train`"),
        ({"only": {"jockey": "J 1"}}, "`only` names `jockey`, which differs within race"),
        ({"only": {"position": 1}}, "`only` names `position`, which tells a race's result"),
        (
            {"only": {"upset": True}},
            "`only` names `upset`, which tells how well the winner was backed",
        ),
        ({"only": ["handicap"]}, "`only` should hold columns with their values"),
        ({"only": {"handicap": {"over": 1}}}, "`only` should give `handicap` a word or a number"),
        ({"segments": ["going"]}, "`segments` names `going`, which is not a column"),
        ({"segments": ["jockey"]}, "`segments` names `jockey`, which differs within race"),
        ({"segments": ["upset"]}, "`segments` names `upset`, which tells how well"),
        ({"segments": ["race_id"]}, "the limit is 200"),
        ({"ratings": ["closing_odds"]}, "`ratings` names `closing_odds`, which tells"),
        (
            {"ratings": ["draw"]},
            "`ratings` names `draw`, but no race of `train` has two runners that differ",
        ),
        (
            {"after_race": ["track"]},
            "`segments` names `track`, which `after_race` says is not known",
        ),
        (
            {"ratings": ["form"], "after_race": ["Closing odds"]},
            "`after_race` names `closing_odds`, which only",
        ),
        (
            {"ratings": ["form"], "search": {"after_race": [[], ["closing_odds"]]}},
            "names `closing_odds`, which only",
        ),
        (
            {"ratings": ["form"], "search": {"after_race": [[], ["track"]]}},
            "`track`, which `after_race` says",
        ),
        ({"ratings": ["last"]}, "`ratings` names `last`, which is not a column"),
        (
            {"ratings": ["form"], "factors": ["paid_odds"]},
            "`factors` names `paid_odds`, which tells",
        ),
    ],
)
def test_bad_input_is_refused_when_planning(study, settings, message):
    with pytest.raises(InputError, match=message):
        InProcess(study.folder, **study.settings | {"models": []} | settings).planned()


def read_prices(folder, cells, **columns):
    rows = [f"2020-01-01,1,H{n},{n},{n - 1},126,1600,3.5,{cell}" for n, cell in enumerate(cells, 1)]
    header = "date,race_id,horse,position,beaten_lengths,weight_lb,distance_m,odds,Price"
    (path := folder / "races.csv").write_text("\n".join([header, *rows]))
    return read_results([path], ReadOptions(columns=columns)).runs


@pytest.mark.parametrize("field", ["paid_odds", "closing_odds"])
def test_the_prices_are_read_in_every_spelling(tmp_path, field):
    for key, cells in {
        field: ["EvensF", "3/1", "", "0"],
        f"{field}_to_one": ["1", "3", "", "-"],
        field.replace("odds", "probability"): ["0.5", "0.25", "", "0"],
    }.items():
        runs = read_prices(tmp_path, cells, **{key: "Price"})
        np.testing.assert_allclose(runs[field], [2, 4, np.nan, np.nan])
        assert "price" not in runs
    assert {field, "price"}.isdisjoint(
        read_card(tmp_path / "races.csv", ReadOptions(columns={key: "Price"}))
    )
    with pytest.raises(InputError, match="line 3, column Price"):
        read_prices(tmp_path, ["2", "soon", "3"], **{field: "Price"})
    with pytest.raises(InputError, match=f"{field} look to be probabilities.*{key}: Price"):
        read_prices(tmp_path, ["0.5", "0.3", "0.3"], **{field: "Price"})
