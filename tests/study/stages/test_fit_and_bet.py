"""Fitting and betting, from files to files."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from market_cases import store_ratings

from hodgerank.config import load_config
from hodgerank.contests.history import write_history
from hodgerank.contests.reading import read_results
from hodgerank.contests.simulator import simulate
from hodgerank.errors import InputError
from hodgerank.io.tables import write_csv
from hodgerank.study.stages.bet import place_bets
from hodgerank.study.stages.fit import fit_models

TRAIN, HOLDOUT = (date(2020, 1, 1), date(2020, 8, 31)), (date(2020, 9, 1), date(2020, 12, 31))
TABLES = {
    "models",
    "coefficients",
    "comparisons",
    "residuals",
    "predictions",
    "betting",
    "bank",
    "segments",
    "places",
}

pytestmark = pytest.mark.xdist_group("market stages")


def run_stages(folder, names, train=TRAIN, holdout=HOLDOUT):
    files = {name: folder / f"{name}.h5" for name in ("history", "ratings", "fit")}
    config = load_config({"ratings": names, "train": train, "holdout": holdout, "bootstrap": 200})
    fit_models(files["history"], files["ratings"], folder, config)
    place_bets(files["history"], files["fit"], folder, config)


def prepare(folder, simulated):
    """A year of races with ratings that are noise."""
    races = simulate(first_day=TRAIN[0], years=1, horses=200)
    names = dict(zip(races["horse"].unique()[::-1], ["<b>&", "=1+1"], strict=False))
    write_csv(races.assign(horse=races["horse"].astype(str).replace(names)), folder / "races.csv")
    results = read_results([folder / "races.csv"])
    write_history(results, folder / "history.h5", {"simulated": simulated})
    runs = results.runs.sample(frac=1, random_state=0)
    noise = np.random.default_rng(0).normal(size=(3, len(runs)))
    store_ratings(
        folder / "ratings.h5", runs, **dict(zip(("hodge", "local", "global"), noise, strict=True))
    )
    return runs


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    prepare(folder, simulated=True)
    run_stages(folder, ["global", "local", "hodge"])
    return folder


def test_every_output_of_a_simulated_study_says_so(folder):
    assert {path.stem for path in folder.glob("*.csv")} == {*TABLES, "races"}
    for name in TABLES:
        assert set(pd.read_csv(folder / f"{name}.csv")["data"]) == {"simulated"}


def test_each_rating_is_fitted_alone_and_beside_the_odds(folder):
    ratings = ["hodge", "local", "global"]
    assert pd.read_csv(folder / "models.csv")["model"].tolist() == [
        "odds",
        *(f"odds+{r}" for r in ratings),
        *ratings,
    ]
    assert (
        len(
            pd.read_csv(folder / "comparisons.csv").query(
                "model == 'odds+local' and baseline == 'odds+hodge'"
            )
        )
        == 1
    )


def test_predictions_sum_to_one_and_to_what_was_staked(folder):
    predictions = pd.read_csv(folder / "predictions.csv")
    assert predictions.groupby(["model", "race_id"])[
        "probability"
    ].sum().to_numpy() == pytest.approx(1)
    staked = pd.read_csv(folder / "betting.csv", index_col="model").query("strategy == 'kelly'")[
        "staked"
    ]
    assert predictions.groupby("model")["stake"].sum().to_dict() == pytest.approx(staked.to_dict())


def test_names_stay_text(folder):
    assert {"<b>&", "'=1+1"} <= set(pd.read_csv(folder / "predictions.csv")["horse"])


def test_the_manual_names_every_column(folder):
    manual = (Path(__file__).parents[3] / "docs/outputs.md").read_text(encoding="utf-8")
    for name in TABLES:
        section = manual.split(f"## {name}.csv")[1].split("\n## ")[0]
        columns = pd.read_csv(folder / f"{name}.csv", nrows=0).columns.drop("data")
        if name == "bank":
            columns = columns.str.replace(r"^(kelly|flat)_.*", r"\1_MODEL", regex=True)
        assert [column for column in columns if f"`{column}`" not in section] == []


def test_a_real_study_is_not_labelled(tmp_path):
    prepare(tmp_path, simulated=False)
    run_stages(tmp_path, ["local"], holdout=(date(2020, 9, 1), date(2020, 9, 7)))
    assert "data" not in pd.read_csv(tmp_path / "models.csv")


def test_ratings_that_lack_a_runner_are_refused_before_anything_is_written(tmp_path):
    runs = prepare(tmp_path, simulated=False)
    store_ratings(tmp_path / "ratings.h5", runs[1:], hodge=1.0)
    with pytest.raises(InputError, match=r"ratings\.h5 does not hold one row for each runner"):
        run_stages(tmp_path, ["hodge"])
    assert not (tmp_path / "fit.h5").exists()


def test_the_british_odds_row(shared, tmp_path):
    results = read_results([shared / "data/racing/britain-ireland.csv.gz"])
    write_history(results, tmp_path / "history.h5", {})
    store_ratings(tmp_path / "ratings.h5", results.runs, hodge=results.runs["weight_lb"])
    dates = {
        "train": (date(2023, 7, 1), date(2024, 12, 31)),
        "holdout": (date(2025, 1, 1), date(2025, 12, 31)),
    }
    config = load_config({"ratings": "hodge", "bootstrap": 200} | dates)
    fit_models(tmp_path / "history.h5", tmp_path / "ratings.h5", tmp_path, config)
    place_bets(tmp_path / "history.h5", tmp_path / "fit.h5", tmp_path, config)

    expected = pd.read_csv(
        shared / "reference/expected/britain-ireland-study-by-component.csv", index_col="model"
    ).loc["odds"]
    model, term, kelly = (
        pd.read_csv(tmp_path / f"{name}.csv").iloc[0]
        for name in ("models", "coefficients", "betting")
    )
    found = pd.concat(
        [model, kelly, term.rename({"estimate": "last_coefficient", "se": "last_se"})]
    )
    assert found[expected.index].to_dict() == pytest.approx(expected.to_dict(), abs=1e-5)
