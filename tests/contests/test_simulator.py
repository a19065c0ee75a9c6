import numpy as np
import pandas as pd
import pytest

from hodgerank.cli import main
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.simulator import is_simulated, simulate
from hodgerank.errors import InputError


def test_the_seed_decides_the_history():
    pd.testing.assert_frame_equal(simulate(1, years=0.2), simulate(1, years=0.2))
    assert not simulate(1, years=0.2).equals(simulate(2, years=0.2))


@pytest.mark.parametrize(
    ("options", "noted"),
    [
        ([], {"dead heats for first", "non-finishers"}),
        (["--horses", "20", "--years", "0.01"], set()),
    ],
)
def test_the_command_writes_a_history_with_nothing_to_doubt(tmp_path, options, noted):
    assert main(["simulate", *options, "-o", str(tmp_path / "s.csv.gz")]) == 0
    results = read_results([tmp_path / "s.csv.gz"])
    assert set(results.counts.query("status != 'read'")["what"]) == noted
    assert is_simulated(results.history)


@pytest.mark.parametrize("column", ["horse", "race_id"])
def test_one_other_name_makes_a_history_the_users_own(column):
    runs = simulate(years=0.1)
    runs[column] = runs[column].cat.rename_categories({runs[column][0]: "Mine"})
    assert not is_simulated(read_results(runs).history)


def test_horses_have_careers_and_lasting_ability_which_the_market_prices():
    results = read_results(simulate())
    runs = results.rows
    careers = runs.groupby("competitor", observed=True)["date"].agg(["min", "max"])
    assert (careers["min"] > "2023").sum() > 100
    assert (careers["max"] < "2021").sum() > 100

    def race_total(column):
        return column.groupby(runs["contest_id"], observed=True).transform("sum")

    performance = results.history.entries["performance"]
    form = performance - race_total(performance) / race_total(performance.notna())
    assert form.corr(form.groupby(runs["competitor"], observed=True).shift()) > 0.1

    book = race_total(1 / runs["odds"])
    assert book.between(1.05, 1.25).all()
    chance = 1 / runs["odds"] / book
    fancied = chance > 0.25
    np.testing.assert_allclose(
        (runs["position"] == "1")[fancied].mean(), chance[fancied].mean(), atol=0.04
    )


@pytest.mark.parametrize(
    "options", [{"seed": -1}, {"years": np.nan}, {"days_a_week": 8}, {"horses": 1_000_000}]
)
def test_impossible_or_huge_simulations_are_refused(options):
    with pytest.raises(InputError, match=r"must be from|the limit"):
        simulate(**options)
