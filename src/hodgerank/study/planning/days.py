"""The days that a rater must rate, each with the fingerprint by which stored ratings are recognised."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from hodgerank.errors import InputError
from hodgerank.io.fingerprints import fingerprint
from hodgerank.ratings.calendar import Calendar
from hodgerank.study.plan import Period
from hodgerank.study.raters import PlannedRater


class RaceDay(NamedTuple):
    day: date
    fingerprint: str
    pairs: int  # its cost, as in `DayInputs`
    harmonic: bool = False  # whether its harmonic share is wanted
    rater: str = ""


def race_days(
    calendar: Calendar, periods: Sequence[Period], rater: PlannedRater, version: str
) -> list[RaceDay]:
    """Describe the race days inside the periods, for one rater."""
    key = rater.key
    return [
        RaceDay(day, fingerprint(version, key, day, inputs.digest), inputs.pairs, rater=key)
        for day, inputs in zip(
            calendar.days.tolist(), rater.create().day_inputs(calendar), strict=True
        )
        if any(first <= day <= last for first, last in periods)
    ]


def with_harmonic_shares(days: list[RaceDay], chosen: Sequence[date]) -> list[RaceDay]:
    """Give the chosen days fingerprints of their own, so that only they are rated again."""
    for stray in set(chosen) - {day.day for day in days}:
        nearest = min((day.day for day in days), key=lambda day: abs(day - stray))
        raise InputError(
            f"`harmonic_days` lists {stray}, which is no race day of the study: the nearest is {nearest}"
        )
    return [
        day._replace(fingerprint=fingerprint(day.fingerprint, "harmonic"), harmonic=True)
        if day.day in chosen
        else day
        for day in days
    ]
