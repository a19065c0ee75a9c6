"""The rater that stands for one entry of `functions`.

The config imports every rater and must load quickly, so the modules that need pandas are imported
inside the methods.
"""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, ClassVar, Self

from hodgerank.contests.history import History
from hodgerank.contests.names import TABLE_NAMES, in_any_sport
from hodgerank.errors import InputError
from hodgerank.ratings.functions.code import is_given, refuse_given
from hodgerank.ratings.functions.settings import Function
from hodgerank.ratings.interface import (
    COMPONENT,
    PROBABILITY,
    RatedDays,
    Rater,
    RatingJob,
)

if TYPE_CHECKING:
    import pandas as pd

    from hodgerank.ratings.functions.calls import Caller
    from hodgerank.ratings.functions.frames import Frames

# The study's tables use these names, so such a further column gets its rating's name in front.
TAKEN = {
    *(COMPONENT, "data", "kind", "name", "rank", "last_run", "group", "id"),
    *TABLE_NAMES,
    *in_any_sport(*TABLE_NAMES),
}


class FunctionRater(Rater[Function]):
    """Computes one rating, whose name is also its kind."""

    RATINGS: ClassVar = {}
    SETTINGS = Function
    NAMED_IN = "functions"
    THREAD_SAFE = False

    def __init__(self, ratings: Sequence[str], settings: Function) -> None:
        super().__init__(ratings, settings)
        (self.KIND,) = ratings

    @classmethod
    def create(cls, ratings: Sequence[str], config: Mapping[str, Any]) -> list[Self]:
        return [cls([name], Function.model_validate(config["functions"][name])) for name in ratings]

    @classmethod
    def describe(cls, rating: str) -> str:
        return "a function of your own, which saw only the card and earlier days' results"

    @property
    def every_days(self) -> int:
        return self.settings.every_days

    @property
    def is_repeatable(self) -> bool:
        return not is_given(self.settings.function)

    @classmethod
    def settings_of(cls, rating: str) -> set[str]:
        return {cls.NAMED_IN, "after_race"}

    def time_trial(self, history: History, days: Sequence[date]) -> float | None:
        """Rate the first days, which have the least past, and then time the last."""
        from hodgerank.ratings.functions.daily import rate_days, stretches

        # One that was given itself cannot be loaded afresh, so it could remember the last day.
        if not self.is_repeatable:
            return None
        call, frames = self._prepare(history)
        first_days = self._first_of_several(frames, days)
        if first_days:  # this also takes the time of imports and compiling
            first_answer = rate_days(call, frames, first_days, self.every_days)

        *_, last_days = stretches(days, self.every_days).values()
        started = time.perf_counter()
        started_cpu = time.process_time()
        rate_days(call, frames, last_days, self.every_days)
        seconds = max(time.perf_counter() - started, time.process_time() - started_cpu)
        if first_days:
            self._check_forgets(history, first_days, first_answer)
        return seconds

    def rate(self, job: RatingJob) -> RatedDays:
        from hodgerank.ratings.functions.daily import rate_days

        if job.solver.rank > 0:
            return RatedDays({})
        call, frames = self._prepare(job.history)
        answers = rate_days(call, frames, job.days, self.every_days)
        first_days = [] if self.is_repeatable else self._first_of_several(frames, job.days)
        if first_days:
            first_answer = answers.loc[sorted(frames.rows_on(first_days))]
            self._check_forgets(job.history, first_days, first_answer)
        chances = {name: answers[name].to_numpy() for name in answers if name == PROBABILITY}
        return RatedDays(self._named(answers), chances)

    def optional_columns(self, history: History) -> list[str]:
        return [name for name in history.further_columns if name not in self.settings.withheld]

    def standings(self, history: History, day: date) -> dict[str, pd.DataFrame]:
        from hodgerank.ratings.functions.standings import rate_everyone

        call, frames = self._prepare(history)
        answers = rate_everyone(call, frames, history, day)
        return {"competitor": self._named(answers)}

    def _prepare(self, history: History) -> tuple[Caller, Frames]:
        from hodgerank.ratings.functions.calls import Caller
        from hodgerank.ratings.functions.frames import Frames

        call = Caller(self.KIND, self.settings, history.sport)
        return call, Frames(history, self.settings.withheld)

    def _first_of_several(self, frames: Frames, days: Sequence[date]) -> list[date]:
        """Return the days of the first call, or none if there is no later call."""
        from hodgerank.ratings.functions.daily import stretches

        by_start = stretches(days, self.every_days)
        called = [own for start, own in by_start.items() if frames.has_past(start)]
        return called[0] if len(called) > 1 else []

    def _check_forgets(self, history: History, days: Sequence[date], answer: pd.DataFrame) -> None:
        """Refuse a function whose answer for some days has changed, since it rated later ones."""
        from hodgerank.ratings.functions.daily import rate_days
        from hodgerank.ratings.functions.look_ahead import has_changed

        def ask_afresh() -> pd.DataFrame:
            call, frames = self._prepare(history)
            return rate_days(call, frames, days, self.every_days)

        if not has_changed(answer, ask_afresh):
            return
        fault = (
            f"it rates {days[0]} differently once it has seen later results, so it would look "
            "ahead. It may remember earlier calls only in the variables of a file that `functions` "
            "names, which is run afresh whenever the days go back. Delete any model that it saved"
        )
        refuse_given(self.settings.function, fault)
        raise InputError(f"the function `{self.KIND}` cannot be used: {fault}")

    def _named(self, answers: pd.DataFrame) -> pd.DataFrame:
        """Give the rating its name. A function that gives only chances has those for its rating."""
        from hodgerank.ratings.functions.calls import RATING

        main = RATING if RATING in answers else PROBABILITY
        table = answers.reindex(columns=[main]).set_axis([self.KIND], axis=1)
        for name, values in answers.drop(columns=main, errors="ignore").items():
            is_taken = name in TAKEN or name == self.KIND
            is_text = values.dtype != float
            column = f"{self.KIND}_{name}" if is_taken else name
            table[column] = values.fillna("").astype(str) if is_text else values
        return table
