import base64
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from form_studies import ridden_races

from hodgerank.config import load_config
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.ratings.rated import rate_here
from hodgerank.study.report.competitors import gather_competitors, with_ratings_apart
from hodgerank.study.report.lookup import lookup_data
from hodgerank.study.settings import RatingChoice
from hodgerank.study.stages.gather import StudyRatings
from hodgerank.study.stages.standings import standings

pytestmark = pytest.mark.xdist_group("report")


def test_standings_of_other_components_are_blanked():
    component = pd.array([0, 1, None], "Int64")
    table = pd.DataFrame({"component": component, "hodge": [1, 2, np.nan], "form": [1.0, 2, 3]})
    shown = with_ratings_apart(table, ["hodge", "form"], by_component=["hodge"])
    assert shown["now hodge"].fillna(0).tolist() == [1, 0, 0]
    assert shown["now form"].tolist() == [1, 2, 3]


def test_past_scores_of_other_components_are_blanked(bare_stages):
    ((kind, rated),) = bare_stages.ratings.rated.items()
    component = np.arange(len(rated.entries)) % 3
    divided = rated._replace(entries=rated.entries.assign(component=component))
    ratings = bare_stages.ratings._replace(rated={kind: divided})
    competitors = gather_competitors(bare_stages.history, ratings, bare_stages.standings)
    assert competitors.histories["local"].isna().tolist() == (component > 0).tolist()


def test_a_rating_named_like_a_column_of_the_standings_does_not_show_that_column():
    table = pd.DataFrame({"rank": [1], "elo": [1600]})
    shown = with_ratings_apart(table, ["rank", "elo"], by_component=[])
    assert shown[["rank", "now rank", "now elo"]].fillna(0).to_numpy().tolist() == [[1, 0, 1600]]


def unpacked(column):
    codes = np.frombuffer(base64.b64decode(column["codes"]), "<u2")
    return column["low"] + (codes - 1.0) * column["step"]


def test_the_search_box_gets_every_history(contents):
    data = lookup_data(contents.competitors)
    assert "<" not in data.rows

    ids = []
    for name, own_id, length, *_ in json.loads(data.rows):
        ids += [own_id or name] * length
    days = unpacked(data.histories[0]).round().astype("datetime64[D]")
    found = pd.Series(unpacked(data.histories[1]), [ids, days]).sort_index()

    histories = contents.competitors.histories.astype({"competitor": str})
    expected = histories.set_index(["competitor", "date"])["hodge"].sort_index()
    assert found.index.tolist() == expected.index.tolist()
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-3)


def test_everyone_in_the_results_is_listed_with_all_their_entries(bare_stages):
    competitors = gather_competitors(
        bare_stages.history, bare_stages.ratings, bare_stages.standings
    )
    listed = competitors.standings.set_index("id")
    runs = bare_stages.history.entries["competitor"].astype(str).value_counts()
    assert listed["career"].to_dict() == runs.to_dict()
    assert (listed["entries"] < listed["career"]).any()
    assert len(listed) > len(bare_stages.standings.tables["standings"])


@pytest.mark.parametrize(
    ("names", "only_ids"),
    [(["830", "1"], True), (["S246", "G180"], True), (["Schalke 04", "1860"], False)],
)
def test_ids_are_told_from_names(contents, names, only_ids):
    competitors = replace(contents.competitors, standings=pd.DataFrame({"name": names}))
    assert competitors.only_ids == only_ids


def test_a_debutants_placeholder_is_no_rating():
    history = read_results(ridden_races()).history
    settings = load_config({"ratings": ["form"], "factors": ["jockey"]}).group(RatingChoice)
    days = history.contests["date"].dt.date.unique()[10:]
    rated = rate_here(history, list(days), settings.raters)
    ratings = StudyRatings(rated, pd.DataFrame(), {"form": ["jockey"]})
    competitors = gather_competitors(history, ratings, standings(history, settings))

    is_placeholder = rated["form"].entries["form"] == 0
    assert is_placeholder.any()
    assert competitors.histories["form"].isna().tolist() == is_placeholder.tolist()
    assert len(competitors.others["jockey"]) == len(competitors.top) == 10
