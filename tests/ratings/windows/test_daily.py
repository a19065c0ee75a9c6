import subprocess
import sys
from datetime import date
from unittest.mock import Mock

import numpy as np
import pandas as pd
import plain
import pytest
from histories import assert_same_ratings, contest_days, history_of, races, rated_entries, store
from numpy.testing import assert_allclose

from hodgerank.contests.simulator import simulate
from hodgerank.numerics.laplacian import product, scores, system
from hodgerank.numerics.solvers import open_solver
from hodgerank.ratings.calendar import Calendar
from hodgerank.ratings.interface import RatingJob
from hodgerank.ratings.windows import WindowRater
from hodgerank.ratings.windows.parameters import RatingParameters, WindowSettings

TODAY = pd.Timestamp("2024-01-01")
ALL = ("hodge", "local", "global")


def ago(days):
    return TODAY - pd.to_timedelta(days, "D")


def names(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


def assert_exact(history, days, solver, checked=None, **settings):
    rated, summaries = rated_entries(history, days, solver, **settings)
    parameters = RatingParameters(**settings)
    for day in checked or days:
        competitors, weights, flows = plain.window(history, day, parameters)
        card = rated[rated.date == pd.Timestamp(day)]
        exact = plain.ratings(
            weights, flows, parameters.floor, parameters.passes, parameters.ratings
        )
        for name, values in exact.items():
            expected = pd.Series(values, competitors).reindex(card.competitor)
            assert_allclose(card[name], expected, rtol=0, atol=5e-5, err_msg=f"{name} on {day}")
            assert ((card.component < 0) == expected.isna().to_numpy()).all()

        met = (weights > 0).astype(float)
        counts = summaries.loc[day, ["vertices", "edges", "triangles"]].tolist()
        assert counts == [met.any(axis=1).sum(), met.sum() / 2, (met @ met * met).sum() / 6]


@pytest.mark.parametrize("ratings", [("hodge", "local", "unweighted"), ALL])
def test_each_day_equals_the_plain_method(solver, tmp_path, ratings):
    rng = np.random.default_rng(0)
    frame = races(rng, ago(rng.integers(0, 500, 200)), names("h", 90), "r", field=4)
    frame.loc[(frame.position == 4) & (rng.random(len(frame)) < 0.3), "beaten_lengths"] = np.nan
    history = store(frame, tmp_path)
    days = contest_days(history)
    assert_exact(
        history,
        days,
        solver,
        days[::7],
        ratings=ratings,
        window_days=200,
        decay_days=50,
        floor=0.5,
        passes=2,
    )


@pytest.mark.parametrize("count", [1, 20])
def test_floors_that_are_solved_together_equal_each_alone(solver, tmp_path, count):
    rng = np.random.default_rng(0)
    history = store(races(rng, ago(rng.integers(0, 100, 100)), names("h", 60), "r"), tmp_path)
    job = RatingJob(history, contest_days(history)[-count:], solver)
    ratings = (*ALL, "unweighted")
    raters = [WindowRater(ratings, WindowSettings(floor=floor)) for floor in (2, 0.1, 30)]
    together = WindowRater.rate_variants(raters, job)
    for rater, found in zip(raters, together, strict=True):
        alone = rater.rate(job)
        assert_same_ratings(pd.DataFrame(found.entries), pd.DataFrame(alone.entries), within=2e-5)


@pytest.mark.parametrize("decay_days", [12, 60])
def test_large_fields_applied_as_cliques_are_rated_exactly(
    solver, tmp_path, monkeypatch, decay_days
):
    rng = np.random.default_rng(0)
    monkeypatch.setattr(product, "MAX_PAIRS_PER_EDGE", 100)  # these horses meet again and again
    kernels = {}
    for name in ("_add_clique_product", "_add_pair_product"):
        kernels[name] = Mock(wraps=getattr(product, name))
        monkeypatch.setattr(product, name, kernels[name])
    main = names("main", 300)
    group = names("group", 14)
    frame = pd.concat(
        [
            races(rng, ago(rng.integers(1, 1130, 100)), main, "m", field=12),
            races(rng, [ago(1070)], [*main[:9], group[0]], "link", field=99),
            races(rng, ago([30, 40]), group, "g", field=99),
            races(rng, ago([5, 6]), main, "alone", field=2).assign(beaten_lengths=[0, np.nan] * 2),
            races(rng, ago(np.arange(1, 20)), main, "late", field=9),
            races(rng, [TODAY], main[:30] + group, "card", field=99),
        ]
    )
    history = store(frame, tmp_path)
    days = contest_days(history)[-20:]
    assert_exact(history, days, solver, days[3::8], decay_days=decay_days)
    assert all(kernel.called for kernel in kernels.values())


def test_a_chebyshev_range_that_is_too_narrow_is_widened(solver, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    frame = races(rng, ago(rng.integers(0, 300, 300)), names("h", 400), "r", field=3).assign(
        odds=2.5
    )
    history = store(frame, tmp_path)
    days = contest_days(history)[-16:]

    def iterations():
        return rated_entries(history, days, solver)[1]["iterations"].iloc[0]

    usual = iterations()
    monkeypatch.setattr(system, "CHEBYSHEV", [1.5 * step for step in system.CHEBYSHEV])
    assert_exact(history, days, solver, days[::5])
    assert iterations() < 1.5 * usual
    monkeypatch.setattr(scores, "MAX_WIDENINGS", 0)
    assert iterations() > 3 * usual


def test_a_window_holds_the_races_aged_one_day_to_window_days(solver):
    rng = np.random.default_rng(0)
    past = [races(rng, [ago(age)], names(f"aged{age}-", 2), f"r{age}-") for age in (11, 10, 1, 0)]
    card = races(rng, [TODAY], [f"aged{age}-0" for age in (11, 10, 1)], "today")
    history = history_of(pd.concat([*past, card]))
    rated, _ = rated_entries(history, [TODAY.date()], solver, window_days=10)
    assert set(rated.dropna().competitor) == {"aged10-0", "aged1-0"}


def test_the_cost_of_a_day_is_the_pairs_with_margins_in_its_window():
    frame = races(np.random.default_rng(0), ago([12, 5, 1, 0]), names("h", 9), "r", field=4)
    frame.loc[(frame.race_id == "r1") & (frame.position == 4), "beaten_lengths"] = np.nan
    frame.loc[(frame.race_id == "r2") & (frame.position > 1), "beaten_lengths"] = np.nan
    history = history_of(frame)
    rater = WindowRater(["hodge"], WindowSettings(window_days=11))
    assert rater.daily_pairs(Calendar(history)).tolist() == [0, 6, 9, 3]
    assert rater.counted_entries(history).sum() == 4 + 3 + 0 + 4


def test_a_stored_history_is_rated_without_pandas(tmp_path):
    history = store(races(np.random.default_rng(0), ago([2, 1, 0]), names("h", 6), "r"), tmp_path)
    program = """
import sys
from datetime import date
from unittest.mock import Mock
from pathlib import Path
from hodgerank.contests.stored_history import StoredHistory
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.ratings.interface import RatingJob
from hodgerank.ratings.registry import make_raters
path = Path(sys.argv[1])
(rater,) = make_raters(["hodge"], {"keep_complexes": True})
rater.rate(RatingJob(StoredHistory(path), [date(2024, 1, 1)], ScipySolver(), path.parent))
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, history.path], check=True, timeout=300)
    assert (tmp_path / "complexes/2024-01-01.h5").exists()


@pytest.mark.parametrize("decay_days", [12, 30, 60, 180, 1000])
@pytest.mark.parametrize("hanging_races", [1, 6, 60])
def test_races_that_hang_on_one_old_run_are_rated_exactly(
    solver, tmp_path, decay_days, hanging_races
):
    rng = np.random.default_rng(hanging_races)
    main = names("main", 120)
    group = names("group", 5 + hanging_races // 2)
    subgroup = names("sub", 4)
    frame = pd.concat(
        [
            races(rng, ago(rng.integers(21, 1070, 250)), main, "m"),
            races(rng, [ago(1070)], [*main[:3], group[0]], "link"),
            races(rng, [ago(30)], group, "whole", field=99),
            races(rng, ago(rng.integers(21, 60, hanging_races - 1)), group, "g"),
            races(rng, [ago(700)], [group[1], subgroup[0]], "sublink"),
            races(rng, [ago(25)], subgroup, "s"),
            races(rng, ago(np.arange(1, 20)), main, "late"),
            races(rng, [TODAY], main[:30] + group + subgroup, "card", field=99),
        ]
    )
    history = store(frame, tmp_path)
    days = contest_days(history)[-20:]
    assert_exact(history, days, solver, days[-1:], decay_days=decay_days)
    assert_exact(history, days[-1:], solver, decay_days=decay_days, ratings=ALL)


def test_rounding_does_not_add_up_along_a_chain_of_match_races(solver, tmp_path):
    rng = np.random.default_rng(0)
    chain = names("h", 60)
    matches = races(rng, ago(np.arange(2, 61)), ["winner", "loser"], "r")
    matches = matches.assign(horse=np.repeat(chain, 2)[1:-1], beaten_lengths=[0, 300.1] * 59)
    history = store(pd.concat([matches, races(rng, [TODAY], chain, "card", field=99)]), tmp_path)
    assert_exact(history, contest_days(history)[-2:], solver)


@pytest.fixture(scope="module")
def thousand_days():
    return simulate(seed=1, years=3.5, horses=400, days_a_week=7)


def test_nothing_on_or_after_a_day_informs_its_ratings(solver, thousand_days):
    day = date(2022, 6, 15)
    rng = np.random.default_rng(0)
    later = pd.to_datetime(thousand_days.date) >= pd.Timestamp(day)
    changed = thousand_days.copy()
    for column in ("beaten_lengths", "distance_m"):
        changed.loc[later, column] *= 2
    changed.loc[later, "weight_lb"] += rng.integers(20, size=later.sum())
    by_race = changed[later].groupby("race_id", observed=True)
    for column in ("horse", "odds"):
        changed.loc[later, column] = by_race[column].transform(rng.permutation)
    days = pd.date_range("2022-06-10", "2022-06-30").date.tolist()

    def rate(frame):
        rated, _ = rated_entries(history_of(frame), days, solver, ratings=ALL)
        return rated.set_index(["date", "competitor"]).sort_index()

    before = rate(thousand_days)
    after = rate(changed)
    assert_same_ratings(
        after.loc[: pd.Timestamp(day)], before.loc[: pd.Timestamp(day)], within=2e-5
    )
    assert (after.hodge - before.hodge).abs().max() > 1


def test_ratings_do_not_depend_on_batching_over_a_thousand_days(petsc, tmp_path, thousand_days):
    history = store(thousand_days, tmp_path)
    days = contest_days(history)[-1000:]
    with open_solver("petsc") as solver:
        whole, summaries = rated_entries(history, days, solver)
        for step in (3, 37, 150):  # other lanes, then few days to a stretch, then each day alone
            some, their_summaries = rated_entries(history, days[::step], solver)
            assert_same_ratings(some, whole[whole.date.isin(some.date)].reset_index(drop=True))
            columns = ["vertices", "edges", "triangles", "components", "cyclicity"]
            assert_same_ratings(
                their_summaries[columns], summaries.loc[days[::step], columns], within=1e-6
            )


@pytest.mark.parametrize("data", ["hong-kong", "britain-ireland"])
def test_real_ratings_equal_the_reference(petsc, shared, data):
    history = history_of([shared / f"data/racing/{data}.csv.gz"])
    reference = shared / f"reference/expected/{data}-ratings.csv"
    expected = pd.read_csv(reference, dtype={"race_id": str, "horse": str})
    expected = expected.rename(columns={"race_id": "contest_id", "horse": "competitor"})
    listed = history.select(history.contests["contest_id"].isin(expected.contest_id))
    with open_solver("petsc") as solver:
        rated, _ = rated_entries(history, contest_days(listed), solver)
    found = expected[["contest_id", "competitor"]].merge(rated)
    assert_same_ratings(found[expected.columns], expected)
