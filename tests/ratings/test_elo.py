from datetime import date
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess, ridden_races
from histories import contest_days, history_of

from hodgerank import predict
from hodgerank.ratings.rated import rate_here
from hodgerank.ratings.registry import make_raters


def elo(history, days, k):
    raters = make_raters(["elo"], {"elo_k": k})
    return rate_here(history, days, raters)["elo"].entries["elo"]


def plain_elo(history, k):
    """One game at a time, with each day's changes made when it ends."""
    ratings = {}
    before = []
    for _, day in history.by_entry().groupby("date"):
        before += [ratings.get(name, np.nan) for name in day["competitor"]]
        known = {name: ratings.setdefault(name, 1500) for name in day["competitor"]}
        for _, contest in day.groupby("contest"):
            places = dict(zip(contest["competitor"], contest["place"].fillna(99), strict=True))
            for own, rival in permutations(places, 2):
                result = (1 + np.sign(places[rival] - places[own])) / 2
                expected = 1 / (1 + 10 ** ((known[rival] - known[own]) / 400))
                ratings[own] += k * (result - expected) / (len(contest) - 1)
    return pd.Series(before)


def test_it_equals_elo_played_game_by_game():
    history = history_of(ridden_races()[:1500])
    chosen = history.between(date(2020, 1, 10), date(2020, 2, 1))
    found = elo(history, contest_days(chosen), k=40)
    np.testing.assert_allclose(found, plain_elo(history, 40)[chosen.entries.index])
    assert np.nanstd(found) > 5


def test_a_wide_margin_counts_for_more_and_a_home_win_raises_what_is_expected_at_home():
    matches = pd.DataFrame(
        {
            "date": ["2024-01-01", "2024-01-02", "2024-01-03"],
            "home": ["A", "C", "A"],
            "away": ["B", "D", "C"],
            "home_score": [3, 1, 0],
            "away_score": [0, 0, 1],
        }
    )
    history = history_of(matches)
    found = elo(history, [date(2024, 1, 3)], k=10)
    found.index = history.entries["competitor"][found.index]

    # The usual margin is 1 on the first day, and (1 + 1 + 3) / 3 on the second.
    first_surprise = np.log2(1 + 3) * 0.5
    home_advantage = 2 * first_surprise
    second_surprise = np.log2(1 + 3 / 5) * (1 - 1 / (1 + 10 ** (-home_advantage / 400)))
    assert found["A"] == pytest.approx(1500 + 10 * first_surprise)
    assert found["C"] == pytest.approx(1500 + 10 * second_surprise)


def test_the_study_the_search_and_predict_all_take_it(tmp_path):
    runs = ridden_races()
    settings = {"ratings": ["elo"], "factors": [], "search": {"elo_k": [1000, 60]}}
    study = InProcess(tmp_path, runs, **settings).run()
    search = study.table("search").sort_values("validation_r2")
    assert search["chosen"].tolist() == [False, True]
    assert 0 < search["validation_r2"].iloc[0] < search["validation_r2"].iloc[1]
    found = predict(study.settings, runs[runs["date"] == "2020-07-08"], "elo")
    expected = found[["race_id", "horse"]].merge(study.table("ratings"))
    assert found["rating"].tolist() == pytest.approx(expected["elo"].tolist(), nan_ok=True)
