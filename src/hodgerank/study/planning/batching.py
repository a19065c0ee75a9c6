"""Cut days into batches that stay as they are when later results are added."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from hodgerank.study.plan import Cost, TrialCall

# Rough costs on one core. They only shape the batches and the requests to a cluster.
WINDOW_SECONDS = 0.002
PAIR_SECONDS = 50e-9
PAIR_BYTES = 300
HARMONIC_SECONDS, HARMONIC_BYTES = 150e-6, 600  # for a pair, where the split takes its slow way

SHORTEST_JOB_SECONDS = 3  # in less, start-up would be much of the job
LONGEST_JOB_SECONDS = 600  # bounds the work that one fault loses


def window_cost(pairs: float) -> Cost:
    """Estimate the cost of rating a day, given its `Rater.daily_pairs`."""
    return Cost(seconds=WINDOW_SECONDS + PAIR_SECONDS * pairs, bytes=PAIR_BYTES * pairs)


def tried_cost(trial: TrialCall, entries: int) -> Cost:
    """Estimate the cost of a fit on a history of so many entries: at least that of its trial."""
    growth = max(1, entries / trial.entries)
    return Cost(seconds=growth * trial.cost.seconds, bytes=growth * trial.cost.bytes)


def batch_cost(costs: Sequence[Cost], variants: int = 1) -> Cost:
    """Add up the costs of a batch's fits."""
    seconds = sum(cost.seconds for cost in costs)
    return Cost(seconds=variants * seconds, bytes=max(cost.bytes for cost in costs))


def harmonic_cost(pairs: float) -> Cost:
    return Cost(seconds=HARMONIC_SECONDS * pairs, bytes=HARMONIC_BYTES * pairs)


def cut_days(
    days: Sequence[date],
    costs: Sequence[Cost],
    windows_per_job: int | Literal["auto"],
    months: int = 12,
) -> list[slice]:
    """Cut ascending days into batches. Where a batch starts never depends on a later day.

    With `auto`, a batch is a period of the calendar, of so many `months`. It takes in the next
    period if it would be too short to be worth a job, and ends early if it would be too long.
    """
    if windows_per_job != "auto":
        starts = list(range(0, len(days), windows_per_job))
    else:
        starts = []
        seconds = 0.0
        periods = [(day.year, (day.month - 1) // months) for day in days]
        for number, period in enumerate(periods):
            is_new = period != periods[number - 1]
            is_full = seconds >= (SHORTEST_JOB_SECONDS if is_new else LONGEST_JOB_SECONDS)
            if is_full or not starts:
                starts.append(number)
                seconds = 0.0
            seconds += costs[number].seconds
    stops = [*starts[1:], len(days)]
    return [slice(start, stop) for start, stop in zip(starts, stops, strict=False)]
