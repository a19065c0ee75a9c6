import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess, ridden_races

from hodgerank import predict


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The holdout ends a month before the results do. `J 7` rides more than a fair share of winners."""
    runs = ridden_races()
    runs["Called"] = runs["horse"].str.replace("Simulated", "Star")
    runs.loc[
        (runs["position"] == "1") & (np.random.default_rng(0).random(len(runs)) < 0.25), "jockey"
    ] = "J 7"
    settings = {"ratings": ["hodge", "elo", "form"], "holdout": ["2020-06-15", "2020-06-30"]}
    return InProcess(
        tmp_path_factory.mktemp("standings"), runs, columns={"name": "Called"}, **settings
    ).run()


def test_the_ratings_are_those_of_the_day_after_the_last_result(study):
    runs, table = ridden_races(), study.table("standings")
    assert list(table.columns[:8]) == [
        "kind",
        "name",
        "rank",
        "runs",
        "last_run",
        "hodge",
        "elo",
        "form",
    ]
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
