"""Fitting and betting, from a history and its ratings to the tables."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from market_cases import given_ratings, history_of, listed_books

from hodgerank.config import load_config
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.markets.interface import Market
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.simulator import simulate
from hodgerank.contests.sport import TENNIS
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import load_tables, store_tables
from hodgerank.ratings.registry import rater_of
from hodgerank.study.settings import BetSettings, FitSettings
from hodgerank.study.stages.bet import place_bets
from hodgerank.study.stages.fit import fit_models
from hodgerank.study.tables import write_outputs

TRAIN = (date(2020, 1, 1), date(2020, 8, 31))
HOLDOUT = (date(2020, 9, 1), date(2020, 12, 31))
FIT_TABLES = ["models", "coefficients", "comparisons", "residuals", "places"]
BET_TABLES = ["predictions", "betting", "bank", "segments"]

pytestmark = pytest.mark.xdist_group("market stages")


def run_stages(history, ratings, market="win", **settings):
    """Fit and bet, given the values of one rater's ratings."""
    defaults = {"ratings": list(ratings), "train": TRAIN, "holdout": HOLDOUT, "bootstrap": 200}
    config = load_config(defaults | settings)
    rated = {rater_of(config.ratings[0]).KIND: given_ratings(history, **ratings)}
    fit = fit_models(history, rated, config.group(FitSettings), market)
    return fit, place_bets(history, fit, config.group(BetSettings), market)


def write_tables(stages, folder, sport, simulated):
    for result, names in zip(stages, (FIT_TABLES, BET_TABLES), strict=True):
        write_outputs(result, [folder / f"{name}.csv" for name in names], sport, simulated)


@pytest.fixture(scope="module")
def history():
    results = simulate(first_day=TRAIN[0], years=1, horses=200)
    competitors = results["horse"].astype(str)
    odd_names = dict(zip(competitors.unique()[-2:], ["<b>&", "=1+1"], strict=True))
    return read_results(results.assign(horse=competitors.replace(odd_names))).history


@pytest.fixture(scope="module")
def stages(history):
    noise = np.random.default_rng(0).normal(size=(3, len(history.entries)))
    return run_stages(history, dict(zip(["global", "local", "hodge"], noise, strict=True)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, history, stages):
    folder = tmp_path_factory.mktemp("simulated")
    write_tables(stages, folder, history.sport, simulated=True)
    return folder


def test_every_output_of_a_simulated_study_says_so(folder):
    for name in FIT_TABLES + BET_TABLES:
        assert set(pd.read_csv(folder / f"{name}.csv")["data"]) == {"simulated"}


def test_a_real_study_is_not_labelled(history, tmp_path):
    noise = np.random.default_rng(0).normal(size=len(history.entries))
    stages = run_stages(history, {"local": noise}, holdout=(date(2020, 9, 1), date(2020, 9, 7)))
    write_tables(stages, tmp_path, history.sport, simulated=False)
    assert "data" not in pd.read_csv(tmp_path / "models.csv")


def test_the_results_are_the_same_after_storing(stages, tmp_path):
    for result in stages:
        store_tables(tmp_path / "stage.h5", "stage", result)
        loaded = load_tables(tmp_path / "stage.h5", "stage")
        assert loaded.parameters == result.parameters
        for name, table in result.tables.items():
            assert loaded.tables[name].to_csv() == table.to_csv()


def test_each_rating_is_fitted_alone_and_beside_the_odds(stages):
    tables = stages[0].tables
    beside_odds = ["odds+hodge", "odds+local", "odds+global"]
    assert tables["models"]["model"].tolist() == ["odds", *beside_odds, "hodge", "local", "global"]
    assert (
        len(tables["comparisons"].query("model == 'odds+local' and baseline == 'odds+hodge'")) == 1
    )


def test_predictions_sum_to_one_and_to_what_was_staked(stages):
    tables = stages[1].tables
    predictions = tables["predictions"]
    totals = predictions.groupby(["model", "contest_id"])["probability"].sum()
    assert totals.to_numpy() == pytest.approx(1)
    kelly = tables["betting"].query("strategy == 'kelly'").set_index("model")
    staked = predictions.groupby("model")["stake"].sum()
    assert staked.to_dict() == pytest.approx(kelly["staked"].to_dict())


def test_names_stay_text(folder):
    assert {"<b>&", "'=1+1"} <= set(pd.read_csv(folder / "predictions.csv")["horse"])


def test_the_manual_names_every_column(folder):
    manual = (Path(__file__).parents[3] / "docs/outputs.md").read_text(encoding="utf-8")
    for name in FIT_TABLES + BET_TABLES:
        section = manual.split(f"## {name}.csv")[1].split("\n## ")[0]
        columns = pd.read_csv(folder / f"{name}.csv", nrows=0).columns.drop("data")
        if name == "bank":
            columns = columns.str.replace(r"^(kelly|flat)_.*", r"\1_MODEL", regex=True)
        assert [column for column in columns if f"`{column}`" not in section] == []


def test_a_period_without_a_usable_book_is_refused(history):
    with pytest.raises(
        InputError, match="`holdout` holds no race that a model of the market `win`"
    ):
        run_stages(history, {"hodge": 0.0}, holdout=(date(2030, 1, 1), date(2030, 12, 31)))


def test_the_british_odds_row(shared):
    history = read_results([shared / "data/racing/britain-ireland.csv.gz"]).history
    fit, bets = run_stages(
        history,
        {"hodge": history.column("weight")},
        train=(date(2023, 7, 1), date(2024, 12, 31)),
        holdout=(date(2025, 1, 1), date(2025, 12, 31)),
    )
    reference = shared / "reference/expected/britain-ireland-study-by-component.csv"
    expected = pd.read_csv(reference, index_col="model").loc["odds"]
    expected = expected.rename(lambda name: name.replace("races", "contests"))

    coefficient = fit.tables["coefficients"].iloc[0]
    coefficient = coefficient.rename({"estimate": "last_coefficient", "se": "last_se"})
    found = pd.concat([fit.tables["models"].iloc[0], bets.tables["betting"].iloc[0], coefficient])
    assert found[expected.index].to_dict() == pytest.approx(expected.to_dict(), abs=1e-5)


class Totals(Market):
    """Over and under two lines, at odds of 1.8 and 2. A loser gets a tenth of its stake back."""

    NAME = "totals"

    def price_columns(self, sport):
        return []

    def outcomes(self, rows, sport):
        outcomes = []
        for contest, total in rows.groupby("contest")["score"].sum().items():
            for number, line in enumerate([1.5, 3.5]):
                book = 2 * contest + number
                outcomes.append((contest, book, "over", line, float(total > line)))
                outcomes.append((contest, book, "under", line, float(total < line)))
        table = pd.DataFrame(outcomes, columns=["contest", "book", "selection", "line", "won"])
        return table.assign(entry=-1, odds=np.where(table["selection"] == "over", 1.8, 2.0))

    def feature(self, values, history, outcomes):
        """A mismatch favours the over."""
        gap = values.abs().groupby(history.entries["contest"]).sum()
        return (
            gap.loc[outcomes["contest"]].to_numpy() * (outcomes["selection"] == "over").to_numpy()
        )

    def terms(self, history, outcomes):
        return {"is over": (outcomes["selection"] == "over").to_numpy(float)}

    def returns(self, outcomes, odds):
        return np.where(outcomes["won"] == 1, odds, 0.1)


def test_a_market_with_two_books_a_contest_and_no_entries(monkeypatch):
    monkeypatch.setitem(MARKETS, Totals.NAME, Totals())
    # Mismatches go over 3 lines in 4, and even matches over 1 in 4. The rating is called `line`.
    scores = [4, 0, 2, 0, 2, 0, 1, 0] * 20
    ratings = [1, 0, 1, 0, 5, 5, 5, 5] * 20
    sides = listed_books(*[([2, 2], [1, 0])] * 80).assign(score=np.array(scores, float))
    fit, bets = run_stages(
        history_of(sides, TENNIS),
        {"line": ratings},
        Totals.NAME,
        train=(date(2020, 1, 1), date(2020, 2, 9)),
        holdout=(date(2020, 2, 10), date(2020, 12, 31)),
    )

    estimates = fit.tables["coefficients"].query("model == 'line'").set_index("feature")["estimate"]
    assert estimates.to_dict() == pytest.approx({"is over": -np.log(3), "line": 2 * np.log(3)})
    model = fit.tables["models"].set_index("model").loc["line"]
    assert model[["train_contests", "holdout_contests"]].tolist() == [40, 40]
    assert model["log_loss"] == pytest.approx(-0.75 * np.log(0.75) - 0.25 * np.log(0.25))
    assert fit.tables["places"].empty

    first = bets.tables["predictions"].query("model == 'line'").head(4)
    assert first["competitor"].tolist() == ["over", "under", "over", "under"]
    assert first["line"].tolist() == [1.5, 1.5, 3.5, 3.5]
    assert first["probability"].tolist() == pytest.approx([0.75, 0.25, 0.75, 0.25])
    stake = 1000 * (0.75 - 0.25 / 0.8) / 4  # half of Kelly's, shared between the two books
    assert first["stake"].tolist() == pytest.approx([stake, 0, stake, 0])

    bank = bets.tables["bank"]
    assert len(bank) == 40
    assert bank["kelly_line"][0] == pytest.approx(1000 + 2 * 0.8 * stake)
    flat = bets.tables["betting"].query("model == 'line' and strategy == 'flat'").iloc[0]
    assert flat[["contests_bet", "bets", "bets_won"]].tolist() == [40, 80, 60]
    assert flat["profit"] == pytest.approx(30 * 0.8 + 30 * 1.0 - 20 * 0.9)
    year = bets.tables["segments"].query("model == 'line' and segment == 'year'").iloc[0]
    assert year[["contests", "flat_profit"]].tolist() == pytest.approx([40, flat["profit"]])
