from datetime import date
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess, ridden_races

from hodgerank import predict
from hodgerank.contests.history import write_history
from hodgerank.contests.reading import read_results
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.ratings.interface import RatingJob
from hodgerank.ratings.registry import make_raters


def plain_elo(runs, k):
    """One game at a time, with each day's changes made when it ends."""
    ratings, before = {}, []
    for _, day in runs.groupby("date"):
        before += [ratings.get(horse, np.nan) for horse in day["horse"]]
        known = {horse: ratings.setdefault(horse, 1500) for horse in day["horse"]}
        for _, race in day.groupby("race_id", observed=True):
            places = pd.to_numeric(race["position"].astype(str), errors="coerce").fillna(99)
            for (horse, place), (rival, other) in permutations(
                zip(race["horse"], places, strict=True), 2
            ):
                result = 1 if place < other else 0.5 if place == other else 0
                ratings[horse] += (
                    k
                    * (result - 1 / (1 + 10 ** ((known[rival] - known[horse]) / 400)))
                    / (len(race) - 1)
                )
    return np.array(before)


def test_it_equals_elo_played_game_by_game(tmp_path):
    ridden_races()[:1500].to_csv(tmp_path / "races.csv", index=False)
    results = read_results([tmp_path / "races.csv"])
    write_history(results, tmp_path / "history.h5", {})
    chosen = results.runs["date"].dt.date.between(date(2020, 1, 10), date(2020, 2, 1))
    job = RatingJob(
        tmp_path / "history.h5", sorted(set(results.runs["date"][chosen].dt.date)), ScipySolver()
    )
    found = make_raters(["elo"], {"elo_k": 40})[0].rate(job).runners["elo"]
    np.testing.assert_allclose(found, plain_elo(results.runs, 40)[chosen])
    assert np.nanstd(found) > 5


def test_the_study_the_search_and_predict_all_take_it(tmp_path):
    runs = ridden_races()
    study = InProcess(
        tmp_path, runs, ratings=["elo"], factors=[], search={"elo_k": [1000, 60]}
    ).run("fit")
    search = study.table("search").sort_values("validation_r2")
    assert search["chosen"].tolist() == [False, True]
    assert 0 < search["validation_r2"].iloc[0] < search["validation_r2"].iloc[1]
    found = predict(study.settings, runs[runs["date"] == "2020-07-08"], "elo")
    expected = found[["race_id", "horse"]].merge(study.table("ratings"))
    assert found["rating"].tolist() == pytest.approx(expected["elo"].tolist(), nan_ok=True)
