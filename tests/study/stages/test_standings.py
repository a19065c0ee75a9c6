import numpy as np
import pandas as pd
import pytest
from drifting import coverage, simulate
from form_studies import InProcess, ridden_races
from histories import history_of, races

from hodgerank import predict
from hodgerank.ratings.elo import EloRater
from hodgerank.ratings.interface import RatedDays
from hodgerank.study.settings import RatingChoice
from hodgerank.study.stages.standings import standings
from hodgerank.study.tables import INTERVALS


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The holdout ends a month before the results. `J 7` rides more than his share of winners."""
    runs = ridden_races()
    runs["Called"] = runs["horse"].str.replace("Simulated", "Star")
    a_quarter = np.random.default_rng(0).random(len(runs)) < 0.25
    runs.loc[(runs["position"] == "1") & a_quarter, "jockey"] = "J 7"
    settings = {
        "ratings": ["hodge", "elo", "form"],
        "holdout": ["2020-06-15", "2020-06-30"],
        "columns": {"name": "Called"},
    }
    return InProcess(tmp_path_factory.mktemp("standings"), runs, **settings).run()


def test_the_ratings_are_those_of_the_day_after_the_last_result(study):
    runs = ridden_races()
    table = study.table("standings")
    assert list(table.columns[:5]) == ["kind", "name", "rank", "runs", "last_run"]
    assert list(table.columns[5:11]) == ["hodge", "elo", "form", "component", "group", "id"]
    horses = table[table["kind"] == "horse"].set_index("id")
    assert horses["runs"].to_dict() == runs["horse"].value_counts().to_dict()
    assert horses["last_run"].max() == "2020-07-29"
    assert horses["name"].tolist() == horses.index.str.replace("Simulated", "Star").tolist()
    card = runs[runs["date"] == "2020-07-29"].assign(date="2020-07-30")
    for rating in ("hodge", "elo", "form"):
        found = predict(study.settings, card, rating)
        np.testing.assert_allclose(horses[rating][found["horse"]], found["rating"], atol=2e-4)


def test_each_kind_is_ranked_by_itself_and_thin_records_are_not(study):
    table = study.table("standings")
    assert table.groupby("kind", sort=False)["rank"].first().to_dict() == {"horse": 1, "jockey": 1}
    assert table[table["kind"] == "jockey"]["name"].iloc[0] == "J 7"
    assert table["rank"].isna().equals(table["runs"] < 5)
    for _, ranked in table.dropna(subset="rank").groupby("kind"):
        assert (pd.Series(ranked["form"]).diff().dropna() < 1e-4).all()


def two_countries():
    """Thirteen horses in the north and twelve in the south, which never meet."""
    rng = np.random.default_rng(0)
    dates = pd.date_range("2024-01-01", periods=30)
    north = races(rng, dates, [f"north {number}" for number in range(13)], "n")
    south = races(rng, dates, [f"south {number}" for number in range(12)], "s")
    return history_of(pd.concat([north, south]))


def test_groups_that_never_meet_are_ranked_apart():
    result = standings(two_countries(), RatingChoice(ratings=["elo", "hodge"]))
    assert result.parameters == {
        "date": "2024-01-31",
        "ranked_by": "hodge",
        "by_component": ["hodge"],
    }
    table = result.tables["standings"]
    assert table["group"].tolist() == [0] * 13 + [1] * 12
    assert table["rank"].tolist() == [*range(1, 14), *range(1, 13)]
    assert table["id"].str.startswith("north").equals(table["group"] == 0)


def test_a_raters_further_columns_are_kept_and_its_sd_gives_the_intervals(monkeypatch):
    rate = EloRater.rate

    def rate_with_sd(self, job):
        elo = rate(self, job).entries["elo"]
        return RatedDays({"elo": elo, "sd": elo / 100})

    monkeypatch.setattr(EloRater, "rate", rate_with_sd)
    table = standings(two_countries(), RatingChoice(ratings=["elo"])).tables["standings"]
    assert list(table.columns[5:]) == ["elo", "sd", "group", "id", *INTERVALS]
    np.testing.assert_allclose(table["sd"], table["elo"] / 100, equal_nan=False)
    np.testing.assert_allclose(table["rating_high"] - table["elo"], 1.96 * table["sd"], rtol=1e-4)
    assert (table["rank_high"] > table["rank_low"]).any()


def test_everyone_ranked_has_intervals_that_hold_its_rating_and_rank(study):
    ranked = study.table("standings").dropna(subset="rank")
    assert ranked["form"].between(ranked["rating_low"], ranked["rating_high"]).all()
    assert ranked["rank"].between(ranked["rank_low"], ranked["rank_high"]).all()


@pytest.mark.parametrize("field", [2, 8])
def test_the_intervals_cover_drifting_strengths(field):
    """So few histories give wide limits; benchmarks/intervals.py measures each kind closely."""
    ratings = ["hodge", "elo", "form"]
    covered = pd.concat([coverage(simulate(seed, field), ratings) for seed in range(4)])
    by_rating = covered.groupby("rating")[["value", "rank"]].mean().stack()
    assert by_rating.between(0.9, 0.99).all()
    assert covered.groupby("kind")["value"].mean().min() > 0.85


def test_the_intervals_do_not_depend_on_the_order_of_a_races_rows():
    runs = simulate(0, 8).results
    reordered = runs.sort_values(["race_id", "position"])
    one, other = (standings(history_of(each), RatingChoice()) for each in (runs, reordered))
    found = other.tables["standings"][INTERVALS]
    pd.testing.assert_frame_equal(found, one.tables["standings"][INTERVALS], atol=1e-3)


def test_a_single_race_gives_wide_intervals():
    runs = races(np.random.default_rng(0), pd.to_datetime(["2024-01-01"]), [*"ABCDEF"], "r")
    table = standings(history_of(runs), RatingChoice()).tables["standings"]
    assert (table["rating_high"] - table["rating_low"] > 2 * table["hodge"].std()).all()
