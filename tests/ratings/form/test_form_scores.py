"""The least-squares scores. Run as a script, this file is an MPI job."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

sys.path.insert(0, str(Path(__file__).parents[2]))
from form_cases import FIELD, PARAMETERS, assert_close, history, rate

from hodgerank.numerics.solvers import open_solver
from hodgerank.ratings.form import design
from hodgerank.ratings.form.parameters import FormParameters


def faulty_history():
    runs = history()
    stopped = runs.index[FIELD - 1 :: 5 * FIELD]
    runs.loc[stopped, ["position", "beaten_lengths"]] = "PU", np.nan
    runs.loc[3 :: 7 * FIELD, "odds"] = np.nan
    runs.loc[2 :: 9 * FIELD, "weight_lb"] = np.nan
    return runs.assign(split=np.random.default_rng(0).normal(24, 1, len(runs)))


def flow_and_weight(past, flow):
    """A flow, as docs/method.md defines it, and its weight against the ridge."""
    race = past["race_id"]
    furthest = past["beaten_lengths"].groupby(race).transform("max")
    margin = -np.log1p(past["beaten_lengths"].fillna(furthest) / 4)
    margin_variance = margin.groupby(race).transform("var", ddof=0)
    place = past["position"].replace("PU", str(FIELD)).astype(float)
    split_deviation = past["split"].groupby(race).transform("std", ddof=0)
    flows = {
        "margin": (margin / np.sqrt(margin_variance + 0.02), 1),
        "place": (-np.log(place), 1),
        "market": (-np.log(past["odds"]), 4),
        "weight": (past["weight_lb"] / 10, 4),
        "after.split": (past["split"] / split_deviation, 1),
    }
    return flows[flow]


def dense_scores(past, day, parameters, flow, decay_days):
    """The definition in docs/method.md, written out: the scores, and each run's residual."""
    race = past["race_id"]
    levels = past[["horse", "jockey"]].assign(stall=past["draw"] + past["course"])
    terms = pd.get_dummies(levels, dtype=float)
    values, flow_weight = flow_and_weight(past, flow)
    x = terms - terms.groupby(race).transform("mean")
    y = values - values.groupby(race).transform("mean")

    complete = values.notna().groupby(race).transform("all")
    age = (day - past["date"]).dt.days
    weight = flow_weight * complete * np.exp(-age / decay_days)
    weighted = x.T.to_numpy() * weight.to_numpy()
    is_horse = terms.columns.str.startswith("horse")
    ridge = np.where(is_horse, parameters.ridge, parameters.factor_ridge)
    matrix = weighted @ x.to_numpy() + np.diag(ridge)
    scores = np.linalg.solve(matrix, weighted @ y.fillna(0).to_numpy())
    return pd.Series(scores, terms.columns), (y - x @ scores).where(complete, 0)


@pytest.mark.parametrize(("days", "merging"), [(1, 1000), (5, 1000), (16, 2)])
@pytest.mark.parametrize(
    "ridges", [{"after_race": ("split",)}, {"ridge": 0.01, "factor_ridge": 0.01}]
)
def test_every_score_is_that_of_a_dense_solve(solver, ridges, days, merging, monkeypatch):
    monkeypatch.setattr("hodgerank.ratings.form.design.ENTRIES_PER_COMBINATION", merging)
    runs = faulty_history()
    parameters = PARAMETERS.model_copy(update=ridges)
    day = runs["date"].max()
    today = runs[runs["date"] == day]
    rated = rate(runs, runs["date"].unique()[-days:], parameters, solver).loc[today.index]
    past = runs[(day - runs["date"]).dt.days.between(1, 60)]
    further = [f"after.{name}" for name in parameters.after_race]
    for flow in ["margin", "place", "market", "weight", *further]:
        for decay, decay_days in {"short": 30, "long": 360}.items():
            exact, residual = dense_scores(past, day, parameters, flow, decay_days)
            expected = exact.reindex("horse_" + today["horse"], fill_value=0)
            np.testing.assert_allclose(rated[f"{flow}_{decay}"], expected, rtol=0, atol=1e-4)
        last = residual.groupby(past["horse"]).last().reindex(today["horse"], fill_value=0)
        np.testing.assert_allclose(rated[f"last_{flow}_residual"], last, rtol=0, atol=1e-4)
        if flow != "weight":
            expected = exact["jockey_" + today["jockey"]]
            np.testing.assert_allclose(rated[f"jockey.{flow}_long"], expected, rtol=0, atol=1e-4)
    assert rated["form"].astype("float32").equals(rated["margin_long"])


def test_a_preconditioner_that_is_cut_short_changes_no_score(solver, monkeypatch):
    runs = faulty_history()
    expected = rate(runs, [runs["date"].max()], solver=solver)
    monkeypatch.setattr("hodgerank.ratings.form.preconditioner.MOST_STEPS", 3)
    assert_close(rate(runs, [runs["date"].max()], solver=solver), expected)


def test_the_jockeys_planted_skill_is_found():
    runs = history()
    rated = rate(runs, [runs["date"].max()], FormParameters(factors=("jockey",)))
    skill = runs.loc[rated.index, "jockey"].str[1:].astype(int)
    assert skill.corr(rated["jockey.margin_long"]) > 0.9


def last_days(solver):
    runs = faulty_history()
    return rate(runs, runs["date"].unique()[[0, 1, -2, -1]], solver=solver)


def test_two_ranks_agree_with_one(petsc, tmp_path):
    job = subprocess.run(
        ["mpiexec", "-n", "2", sys.executable, __file__, tmp_path],
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert job.returncode == 0, job.stderr
    with open_solver("scipy") as solver:
        alone = last_days(solver)
    for rank in range(2):
        assert_close(pd.read_pickle(tmp_path / f"{rank}.pickle"), alone)


if __name__ == "__main__":
    # So the ranks merge terms, and the single process does not.
    design.ENTRIES_PER_COMBINATION = 2
    with open_solver("petsc", ranks=2) as ranks:
        last_days(ranks).to_pickle(Path(sys.argv[1], f"{ranks.rank}.pickle"))
