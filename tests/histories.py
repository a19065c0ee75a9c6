"""Small histories for the tests of ratings."""

import numpy as np
import pandas as pd

from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.results import store_results
from hodgerank.contests.stored_history import StoredHistory
from hodgerank.ratings.interface import RatingJob
from hodgerank.ratings.windows import WindowRater
from hodgerank.ratings.windows.parameters import WindowSettings


def history_of(source):
    """Read a DataFrame of results, or a list of paths."""
    return read_results(source, ReadOptions()).history


def store(frame, folder):
    """Read a DataFrame of results, and give its history from a file, as a job has it."""
    store_results(read_results(frame, ReadOptions()), folder / "history.h5", {})
    return StoredHistory(folder / "history.h5")


def races(rng, dates, horses, prefix, field=6):
    """Native results of a race on each date among some of `horses`.

    They lack a distance, so the margins are the performances.
    """
    rows = []
    for number, day in enumerate(dates):
        runners = rng.choice(horses, min(field, len(horses)), replace=False)
        gaps = rng.exponential(3, len(runners) - 1).round(1) + 0.1
        margins = np.append(0, gaps.cumsum())
        for place, (horse, margin) in enumerate(zip(runners, margins, strict=True), 1):
            rows.append((day, f"{prefix}{number}", horse, place, margin))
    frame = pd.DataFrame(rows, columns=["date", "race_id", "horse", "position", "beaten_lengths"])
    return frame.assign(weight_lb=np.nan, distance_m=np.nan, odds=5.0)


def contest_days(history):
    return sorted(set(history.contests["date"].dt.date))


def rated_entries(history, days, solver, ratings=("hodge", "local"), **settings):
    """The entries of `days` with their HodgeRank ratings, and the windows' summaries."""
    rater = WindowRater(ratings, WindowSettings(**settings))
    rated = rater.rate(RatingJob(history, days, solver))
    entries = history.on_days(days).by_entry(["date", "contest_id", "competitor"])
    entries = entries.astype({"contest_id": str, "competitor": str}).reset_index(drop=True)
    return entries.assign(**rated.entries), pd.DataFrame(rated.days, index=days)


def assert_same_ratings(found, expected, within=1e-4):
    pd.testing.assert_frame_equal(found, expected, check_exact=False, rtol=0, atol=within)
