"""Share days among jobs, by their estimated cost."""

import math
from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Literal

from hodgerank.study.plan import Batch

if TYPE_CHECKING:
    from hodgerank.study.planning.days import RaceDay

# Rough costs on one core. They only shape the batches and the requests.
START_SECONDS = 1.2
WINDOW_SECONDS = 0.002
PAIR_SECONDS = 50e-9
PAIR_BYTES = 300
HARMONIC_SECONDS, HARMONIC_BYTES = 150e-6, 600  # a pair, where the split takes its slow way

LONGEST_JOB_SECONDS = 600  # bounds the work that one fault loses
FEWEST_JOBS = 4  # even a short study uses a few free cores ...
FEWEST_DAYS = 32  # ... unless a job would have next to nothing to do


def window_seconds(day: "RaceDay") -> float:
    return WINDOW_SECONDS + (PAIR_SECONDS + HARMONIC_SECONDS * day.harmonic) * day.pairs


def batch_of(days: Sequence["RaceDay"]) -> Batch:
    raters = dict.fromkeys(day.rater for day in days)
    return Batch(
        fingerprints={
            rater: {day.day: day.fingerprint for day in days if day.rater == rater}
            for rater in raters
        },
        largest_window=max(
            day.pairs * (HARMONIC_BYTES // PAIR_BYTES if day.harmonic else 1) for day in days
        ),
        seconds=sum(map(window_seconds, days)),
    )


def job_count(days: Sequence["RaceDay"], slots: int) -> int:
    """Choose as many jobs as can run at once, while start-up stays under a tenth of each."""
    seconds = sum(map(window_seconds, days))
    worthwhile = max(
        int(seconds / (9 * START_SECONDS)), min(FEWEST_JOBS, len(days) // FEWEST_DAYS), 1
    )
    waves = math.ceil(seconds / (slots * LONGEST_JOB_SECONDS))
    return min(worthwhile, slots * waves)


def split_days(
    days: Sequence["RaceDay"], windows_per_job: int | Literal["auto"], slots: int
) -> list[Batch]:
    """Cut the days into runs of consecutive dates: of the given length, or of equal cost. A date is never split."""
    dates = [list(variants) for _, variants in groupby(sorted(days), key=lambda day: day.day)]
    if not dates:
        return []
    if windows_per_job == "auto":
        costs = [sum(map(window_seconds, variants)) for variants in dates]
        share = sum(costs) / job_count(days, slots)
        jobs = [
            int((end - cost / 2) / share)
            for end, cost in zip(accumulate(costs), costs, strict=True)
        ]
    else:
        jobs = [number // windows_per_job for number in range(len(dates))]
    runs = groupby(zip(jobs, dates, strict=True), key=lambda pair: pair[0])
    return [batch_of([day for _, variants in run for day in variants]) for _, run in runs]
