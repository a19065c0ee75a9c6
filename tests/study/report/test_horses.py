import base64
import json

import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess, ridden_races

from hodgerank.study.report.contents import read_contents
from hodgerank.study.report.horses import comparable, search_data, with_ratings_apart


def test_scores_of_other_components_are_blanked():
    table = pd.DataFrame(
        {"component": pd.array([0, 1, None], "Int64"), "hodge": [1, 2, np.nan], "form": [1.0, 2, 3]}
    )
    shown = comparable(table, ["hodge", "form"])
    assert shown[["hodge", "form"]].fillna(0).to_numpy().tolist() == [[1, 1], [0, 2], [0, 3]]


def test_a_rating_named_like_a_column_of_the_standings_does_not_show_that_column():
    shown = with_ratings_apart(pd.DataFrame({"rank": [1], "elo": [1600]}), ["rank", "elo"])
    assert shown[["rank", "now rank", "now elo"]].fillna(0).to_numpy().tolist() == [[1, 0, 1600]]


@pytest.mark.xdist_group("report")
def test_the_search_box_gets_every_history(contents):
    rows, columns = search_data(contents.competitors)
    assert "<" not in rows
    rows, histories = json.loads(rows), contents.competitors.histories
    ids = np.repeat([row[1] or row[0] for row in rows], [row[2] for row in rows])
    days, hodge = (
        each["low"] + (np.frombuffer(base64.b64decode(each["codes"]), "<u2") - 1.0) * each["step"]
        for each in columns[:2]
    )
    found = pd.Series(hodge, [ids, days.round().astype("datetime64[D]")]).sort_index()
    expected = histories.astype({"horse": str}).set_index(["horse", "date"])["hodge"].sort_index()
    assert found.index.tolist() == expected.index.tolist()
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-3)


def test_a_debutants_placeholder_is_no_rating(tmp_path):
    plan = InProcess(tmp_path, ridden_races(), ratings=["form"], factors=["jockey"]).run().plan
    files = [plan.original(f"{name}.h5") for name in ("ratings", "standings", "fit", "bets")]
    competitors = read_contents(plan.history, *files, None, plan.config).competitors
    placeholder = pd.read_csv(plan.original("ratings.csv"))["form"] == 0
    assert placeholder.any()
    assert competitors.histories["form"].isna().equals(placeholder)
    assert len(competitors.others["jockey"]) == len(competitors.top) == 10
