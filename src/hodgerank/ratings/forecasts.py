"""A user's own chances: the columns of the results that `forecasts` names.

The config imports every rater and must load quickly, so the modules that need pandas are imported
inside the methods.
"""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from hodgerank.contests.column_lists import ONE_OR_MORE, ColumnName
from hodgerank.contests.history import Dates, History
from hodgerank.errors import InputError
from hodgerank.ratings.interface import PROBABILITY, RatedDays, Rater, RatingJob
from hodgerank.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

LATEST_CONTESTS = 10  # a competitor's standing is its mean chance in so many


class Forecasts(Settings):
    forecasts: Annotated[tuple[ColumnName, ...], ONE_OR_MORE] = Field(
        (),
        max_length=16,
        description="Columns of [your own chances](own-rating.md#chances), which are scored as "
        "they stand and blended with the odds. For matches, `mine` names `home_mine`, "
        "`draw_mine` and `away_mine`.",
    )


class ChanceRater(Rater[Settings]):
    """Reads one entry of `forecasts`, whose name is also its kind."""

    RATINGS: ClassVar = {}
    NAMED_IN = "forecasts"

    def __init__(self, ratings: Sequence[str], settings: Settings) -> None:
        super().__init__(ratings, settings)
        (self.KIND,) = ratings

    @classmethod
    def create(cls, ratings: Sequence[str], config: Mapping[str, Any]) -> list[Self]:
        return [cls([name], Settings()) for name in ratings]

    @classmethod
    def describe(cls, rating: str) -> str:
        return "chances of your own, taken to be known before the {contest}; alone, as they stand"

    def rate(self, job: RatingJob) -> RatedDays:
        chances = self._chances(job.history.on_days(job.days))
        return RatedDays({self.KIND: chances}, {PROBABILITY: chances})

    def card_columns(self, history: History) -> list[str]:
        """List the column of the entries' chances, and then any of the draw's."""
        from hodgerank.ratings.factors import find_column

        columns = [find_column(history, self.KIND, "forecasts")]
        spellings = (f"draw_{self.KIND}", f"{self.KIND}_draw")
        draw = next((name for name in spellings if name in history.columns), None)
        if draw and history.sport.two_sided:
            columns.append(draw)
        elif history.sport.draws:
            raise InputError(
                f"`forecasts` names `{self.KIND}`, but there is no column `{spellings[0]}`: "
                "without the draw's, the chances do not sum to 1"
            )
        return columns

    def inputs(self, history: History) -> pd.DataFrame:
        return history.by_entry(self.card_columns(history))

    def check(self, history: History, periods: Sequence[Dates]) -> None:
        from hodgerank.ratings.leaks import check_columns

        for period in periods:
            self._chances(history.during(period))
            of_entries = self.card_columns(history)[:1]
            check_columns(history, of_entries, period, "forecasts", are_chances=True)

    def check_modelled(self, history: History, period: str) -> None:
        lacking = history.entries["contest"][np.isnan(self._chances(history))].nunique()
        values = {"name": self.KIND, "period": period, "count": lacking}
        if lacking == len(history.contests):
            template = (
                "`forecasts` names `{name}`, but no {contest} of `{period}` has all its chances: "
                "choose dates that have them, since the blend with the odds is fitted on `train`"
            )
            raise InputError(history.sport.say(template, **values))
        if lacking:
            template = (
                "`{name}` lacks a chance in {count:,} of the {contests} of `{period}`. Alone it "
                "gives those equal chances, and beside the odds the market's."
            )
            log.warning(history.sport.say(template, **values))

    def standings(self, history: History, day: date) -> dict[str, pd.DataFrame]:
        from hodgerank.contests.numbers import numbers

        chances = numbers(history.column(self.card_columns(history)[0]))
        table = history.entries[["competitor"]].astype(str).assign(chance=chances).dropna()
        latest = table.groupby("competitor").tail(LATEST_CONTESTS)
        return {"competitor": latest.groupby("competitor")["chance"].mean().to_frame(self.KIND)}

    def _chances(self, history: History) -> np.ndarray:
        from hodgerank.contests.groups import Groups
        from hodgerank.ratings.chances import checked_chances
        from hodgerank.ratings.factors import checked_numbers

        contests = Groups.of_sizes(history.sizes)
        columns = self.card_columns(history)
        own, *of_draw = [checked_numbers(history, column, "forecasts") for column in columns]
        draws = np.fmax.reduceat(of_draw[0], contests.start) if of_draw else None
        ids = history.contests["contest_id"].to_numpy()
        try:
            return checked_chances(own, contests, ids, history.sport, draws)
        except InputError as error:
            raise InputError(f"`forecasts` names `{self.KIND}`, which {error}") from None
