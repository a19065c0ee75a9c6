"""Small racing histories for the tests of windows."""

import numpy as np
import pandas as pd

from hodgerank.contests.history import read_runs, write_history
from hodgerank.contests.reading import read_results
from hodgerank.ratings.windows.daily import rate_days
from hodgerank.ratings.windows.parameters import RatingParameters


def store(frame, folder, name="history"):
    """Write native results and their history; give the history's path."""
    frame.to_csv(folder / f"{name}.csv", index=False)
    write_history(read_results([folder / f"{name}.csv"]), folder / f"{name}.h5", {})
    return folder / f"{name}.h5"


def races(rng, dates, horses, prefix, field=6):
    """A race on each date among some of `horses`. They lack a distance, so the margins are the performances."""
    rows = []
    for number, day in enumerate(dates):
        runners = rng.choice(horses, min(field, len(horses)), replace=False)
        margins = np.r_[0, rng.exponential(3, len(runners) - 1).round(1) + 0.1].cumsum()
        rows += [
            (day, f"{prefix}{number}", *run)
            for run in zip(runners, range(1, 99), margins, strict=False)
        ]
    frame = pd.DataFrame(rows, columns=["date", "race_id", "horse", "position", "beaten_lengths"])
    return frame.assign(weight_lb=np.nan, distance_m=np.nan, odds=5.0)


def race_days(history):
    return sorted(set(read_runs(history).date.dt.date))


def rated_runs(history, days, solver, **parameters):
    """The runs of `days` with their ratings, and the windows' summaries."""
    runs = read_runs(history).astype({"race_id": str, "horse": str})
    runs = runs.loc[runs.date.isin(pd.to_datetime(days)), ["date", "race_id", "horse"]].reset_index(
        drop=True
    )
    rated = [day for (day,) in rate_days(history, days, [RatingParameters(**parameters)], solver)]
    columns = {
        name: np.concatenate([day.runners[name] for day in rated]) for name in rated[0].runners
    }
    return runs.assign(**columns), pd.DataFrame([day.summary for day in rated], index=days)


def assert_same_ratings(found, expected, within=1e-4):
    pd.testing.assert_frame_equal(found, expected, check_exact=False, rtol=0, atol=within)
