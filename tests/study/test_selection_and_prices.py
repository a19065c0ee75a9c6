"""`only`, `segments`, and the prices that settle and judge bets, from the results to the report."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess

from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_card, read_results
from hodgerank.contests.simulator import simulate
from hodgerank.errors import InputError
from hodgerank.study.tables import read_table

pytestmark = pytest.mark.xdist_group("selection and prices")

LONG = "a_very_long_name_for_a_rating_of_the_users_own_rank"
SETTINGS = {
    "ratings": ["elo", "runs", LONG],
    "models": [f"odds+elo+{LONG}"],
    "factors": [],
    "segments": ["Track"],
    "train": ["2020-01-20", "2020-05-31"],
    "holdout": ["2020-06-01", "2020-12-31"],
}
PRICES = {"paid_odds": "BSP", "closing_odds": "Last"}


def drifted(odds, noise):
    return (1 + (odds - 1) * np.exp(0.1 * noise)).round(2)


@pytest.fixture(scope="module")
def runs():
    runs = simulate(seed=3, first_day=date(2020, 1, 1), years=0.9, horses=400, runs_a_year=20)
    runs = runs.astype({"race_id": str, "horse": str, "position": str})
    contest = pd.factorize(runs["race_id"])[0]
    noise = np.random.default_rng(1).normal(size=(4, len(runs)))
    is_favourite = runs["odds"] == runs.groupby("race_id")["odds"].transform("min")
    favourite_won = is_favourite & (runs["position"] == "1")
    return runs.assign(
        handicap=np.minimum(contest % 4, 1),
        track=np.array(["<b>Turf", "=Dirt", None])[contest % 3],
        sprint=np.where(contest % 4, "no", "yes"),
        late=runs["date"] > "2020-07-01",
        upset=~favourite_won.groupby(contest).transform("any"),
        jockey=np.where(noise[0] > 0, "J 1", "J 2"),
        draw=np.where(contest % 4, np.nan, noise[0]),
        runs=noise[0],
        BSP=drifted(runs["odds"], noise[1]).mask(noise[1] > 1),
        Last=drifted(runs["odds"], noise[2]).mask(noise[2] > 2),
        **{LONG: noise[3]},
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory, runs):
    folder = tmp_path_factory.mktemp("study")
    return InProcess(folder, runs, **SETTINGS, columns=PRICES, only={"handicap": True}).run()


def test_only_restricts_the_models_and_not_the_ratings(study, runs, tmp_path):
    chosen = runs[(runs["date"] >= "2020-06-01") & (runs["handicap"] == 1)]
    assert set(study.table("predictions")["race_id"]) == set(chosen["race_id"])
    everything = study.copy(tmp_path, only=None)
    batches = everything.batches()
    everything.run()
    assert batches and everything.rated_since(batches) == []
    assert everything.table("ratings").equals(study.table("ratings"))
    trained_on = study.table("models")["train_races"]
    assert (everything.table("models")["train_races"] > 1.3 * trained_on).all()


def test_a_search_is_scored_on_the_chosen_contests(study, tmp_path):
    chosen = study.copy(tmp_path / "chosen", search={"elo_k": [10, 30]}).run()
    everything = chosen.copy(tmp_path / "all", only=None).run()
    scored = chosen.table("search")["validation_races"][0]
    assert everything.table("search")["validation_races"][0] > 1.2 * scored


def test_the_segments_add_up_to_the_whole(study):
    segments = study.table("segments")
    tracks = segments.query("segment == 'track'")["level"]
    assert tracks.unique().tolist() == ["(empty)", "<b>Turf", "'=Dirt"]
    assert "=Dirt" in set(read_table(study.layout.outdir / "segments.csv")["level"])

    gains = study.table("models").set_index("model")["delta_r2"]
    betting = study.table("betting").set_index(["strategy", "model"])
    for name, parts in segments.groupby("segment"):
        total = parts.groupby("model").sum(numeric_only=True)
        assert total["profit"].to_dict() == pytest.approx(betting.loc["kelly", "profit"].to_dict())
        assert total["flat_bets"].to_dict() == betting.loc["flat", "bets"].to_dict()
        if name != "track":
            assert total["delta_r2"].to_dict() == pytest.approx(gains.to_dict())


def test_a_segments_gain_is_that_of_its_contests(study, runs):
    rows = study.table("predictions")
    rows = rows[rows["race_id"].isin(runs["race_id"][runs["track"] == "<b>Turf"])]
    loglik = (rows["won"] * np.log(rows["probability"])).groupby(rows["model"]).sum()
    sizes = rows.query("model == 'elo'").groupby("race_id").size()
    gain = (loglik["elo"] - loglik["odds"]) / np.log(sizes).sum()
    segment = study.table("segments").query("model == 'elo' and level == '<b>Turf'")
    assert segment["delta_r2"].item() == pytest.approx(gain)


def test_the_other_prices_change_no_forecast_and_no_choice_of_bet(study, runs, tmp_path):
    plain = InProcess(tmp_path, runs, **SETTINGS, only={"handicap": 1}).run()
    priced = study.table("predictions")
    assert plain.table("models").equals(study.table("models"))
    is_first = priced["race_id"] == priced["race_id"][0]
    assert plain.table("predictions")["stake"][is_first].equals(priced["stake"][is_first])

    both = priced.merge(runs, on=["race_id", "horse"], suffixes=("", "_given"))
    for shown, given in (PRICES | {"odds": "odds_given"}).items():
        np.testing.assert_allclose(both[shown], both[given])
    assert both["date"].equals(both["date_given"].dt.strftime("%Y-%m-%d"))

    paid = priced["paid_odds"].fillna(priced["odds"])
    profit = priced["stake"] * (priced["won"] * paid - 1)
    kelly = study.table("betting").query("strategy == 'kelly'").set_index("model")
    by_model = profit.groupby(priced["model"]).sum()
    assert by_model.to_dict() == pytest.approx(kelly["profit"].to_dict())


def test_the_report_shows_the_new_figures_and_keeps_text_as_text(study):
    page = study.layout.report.read_text(encoding="utf-8")
    for words in [
        "Closing-line value",
        "track: &lt;b&gt;Turf",
        "Chances of a place",
        "a null result here says little",
        "4 models tried",
    ]:
        assert words in page
    assert f'{LONG}</th>\n<td class="text">odds+elo</td>' in page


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
        ({"only": {"position": 1}}, "`only` names `position`, which tells the result or the odds"),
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
def test_bad_input_is_refused_when_planning(study, settings, message, tmp_path):
    refused = InProcess(tmp_path, **study.settings | {"models": []} | settings)
    refused.settings["results"] = study.settings["results"]
    with pytest.raises(InputError, match=message):
        refused.run()
    assert not refused.batches()


def read_prices(folder, cells, **columns):
    lines = ["date,race_id,horse,position,beaten_lengths,weight_lb,distance_m,odds,Price"]
    for place, cell in enumerate(cells, 1):
        lines.append(f"2020-01-01,1,H{place},{place},{place - 1},126,1600,3.5,{cell}")
    path = folder / "races.csv"
    path.write_text("\n".join(lines))
    return read_results([path], ReadOptions(columns=columns)).rows


@pytest.mark.parametrize("field", ["paid_odds", "closing_odds"])
def test_the_prices_are_read_in_every_spelling(tmp_path, field):
    as_probability = field.replace("odds", "probability")
    spellings = {
        field: ["EvensF", "3/1", "", "0"],
        f"{field}_to_one": ["1", "3", "", "-"],
        as_probability: ["0.5", "0.25", "", "0"],
    }
    for key, cells in spellings.items():
        rows = read_prices(tmp_path, cells, **{key: "Price"})
        np.testing.assert_allclose(rows[field], [2, 4, np.nan, np.nan])
        assert "price" not in rows
    card = read_card(tmp_path / "races.csv", ReadOptions(columns={as_probability: "Price"}))
    assert {field, "price"}.isdisjoint(card.rows)

    with pytest.raises(InputError, match="line 3, column Price"):
        read_prices(tmp_path, ["2", "soon", "3"], **{field: "Price"})
    message = f"{field} look to be probabilities.*{as_probability}: Price"
    with pytest.raises(InputError, match=message):
        read_prices(tmp_path, ["0.5", "0.3", "0.3"], **{field: "Price"})
