"""Collect what the stages gave, for the page and its figures."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from hodgerank.contests.history import Dates, History
from hodgerank.contests.names import shown_name
from hodgerank.contests.sport import Sport
from hodgerank.io.stored_tables import Tables
from hodgerank.market.gains import gain_needed
from hodgerank.market.names import ODDS, baseline_of, beside_odds
from hodgerank.market.verdicts import ADDS, LARGEST_PUBLISHED_GAIN, LEAK
from hodgerank.ratings.leaks import strongest_column
from hodgerank.ratings.registry import rating_behind
from hodgerank.study.report.competitors import Competitors, gather_competitors
from hodgerank.study.report.coverage import period_table
from hodgerank.study.report.formats import number
from hodgerank.study.stages.gather import StudyRatings


class Search(NamedTuple):
    settings: list[str]  # those that were varied
    models: list[str]  # whose mean validation R² chose the winner
    dates: list[str]  # the first and the last day of validation
    candidates: pd.DataFrame  # the winner first, then from best to worst


@dataclass(frozen=True)
class Contents:
    """All that the report shows. The templates know each field and property by its name."""

    study: dict[str, Any]  # the parameters of the fit and of the bets
    sport: Sport
    simulated: bool
    counts: pd.DataFrame
    dates: pd.Series  # of each contest of the history
    coverage: pd.DataFrame  # the table of `periods.csv`
    periods: pd.DataFrame  # the fit's counts for the training dates and the holdout
    scored: tuple[pd.Timestamp, pd.Timestamp]  # the first and the last day that the holdout scored
    models: pd.DataFrame
    comparisons: pd.DataFrame  # as `verdicts.judged` gives them, indexed by model and baseline
    leaks: list[str]  # a warning for each gain that is too large to believe
    coefficients: pd.DataFrame
    residuals: pd.DataFrame
    places: pd.DataFrame
    betting: pd.DataFrame
    bank: pd.DataFrame
    segments: pd.DataFrame
    windows: pd.DataFrame  # empty if no window was solved
    competitors: Competitors
    search: Search | None

    @property
    def lead(self) -> str:
        """The rating that is shown where there is room for only one."""
        return self.competitors.ratings[0]

    @property
    def baseline(self) -> str:
        """The model over which gains are measured."""
        return baseline_of(self.study["models"])

    @property
    def priced(self) -> bool:
        """Whether the models have odds, so that there are bets."""
        return self.baseline == ODDS

    @property
    def like_thesis(self) -> bool:
        """Whether the thesis's figures, of its sport with odds, can stand beside the study's."""
        return self.priced and self.sport.thesis

    @property
    def featured(self) -> list[str]:
        """The models to show where there is no room for all: the baseline, and the lead's."""
        if self.priced:
            return [self.baseline, beside_odds(self.lead), self.lead]
        if self.lead == self.baseline:
            return [self.baseline]
        return [self.baseline, self.lead]

    @cached_property
    def tested(self) -> pd.DataFrame:
        """The comparison of each model of several terms with the model that lacks its last."""
        return self.comparisons[self.comparisons["question"] == ADDS]

    @property
    def gain_needed(self) -> float:
        """The true gain that the holdout would show four times in five."""
        model = self.models.iloc[0]
        uncertainty = model["holdout_loglik"] / (model["r2"] - 1)
        holdout_days = self.periods["days"].iloc[-1]
        return gain_needed(uncertainty, holdout_days)


def gather_contents(
    history: History,
    counts: pd.DataFrame,
    ratings: StudyRatings,
    standings: Tables,
    fit: Tables,
    bets: Tables,
    search: Tables | None,
    simulated: bool,
) -> Contents:
    """Arrange what the stages gave. `make_report` describes the arguments."""
    study = bets.parameters | fit.parameters
    periods = fit.tables["periods"]
    dates = history.contests["date"]
    scored_dates = fit.tables["holdout"]["date"]

    comparisons = fit.tables["verdicts"].set_index(["model", "baseline"], drop=False)
    first, last = map(date.fromisoformat, study["holdout"])
    leaks = _leak_warnings(comparisons, history, ratings, (first, last))

    return Contents(
        study=study,
        sport=history.sport,
        simulated=simulated,
        counts=counts,
        dates=dates,
        coverage=period_table(dates, study, periods),
        periods=periods,
        scored=(scored_dates.min(), scored_dates.max()),
        models=fit.tables["models"],
        comparisons=comparisons,
        leaks=leaks,
        coefficients=fit.tables["coefficients"],
        residuals=fit.tables["residuals"],
        places=fit.tables["places"],
        betting=bets.tables["betting"],
        bank=bets.tables["bank"],
        segments=bets.tables["segments"],
        windows=ratings.windows,
        competitors=gather_competitors(history, ratings, standings),
        search=None if search is None else _best_first(search),
    )


def _leak_warnings(
    comparisons: pd.DataFrame, history: History, ratings: StudyRatings, holdout: Dates
) -> list[str]:
    """Warn once of each rating that is likely a leak."""
    leaks = comparisons[comparisons["verdict"] == LEAK].drop_duplicates("term")
    warnings = []
    for rating, gain in zip(leaks["term"], leaks["delta_r2"], strict=True):
        columns = ratings.card_columns.get(rating_behind(rating), [])
        suspect = _likeliest_cause(history, columns, holdout)
        warnings.append(_leak_warning(rating, gain, suspect, history.sport))
    return warnings


def _leak_warning(rating: str, gain: float, column: str | None, sport: Sport) -> str:
    """Say that a rating's gain is too large to believe, and name the likeliest column to blame."""
    suspect = f"the column “{column}”" if column else "all that it uses"
    return sport.say(
        "The {rating} rating's gain of {gain} is likely a leak, since the largest published is "
        "{largest}: check that {suspect} was known before each {contest}.",
        rating=rating,
        gain=number(gain, ".3f"),
        largest=LARGEST_PUBLISHED_GAIN,
        suspect=suspect,
    )


def _likeliest_cause(history: History, columns: list[str], holdout: Dates) -> str | None:
    """Name the one of a rating's columns that gains most beside the odds on the holdout."""
    if not columns:
        return None
    column = strongest_column(history, columns, holdout)
    return shown_name(column, history.sport)


def _best_first(search: Tables) -> Search:
    candidates = search.tables["search"].sort_values(
        ["chosen", "validation_r2"], ascending=False, kind="stable"
    )
    parameters = search.parameters
    return Search(parameters["keys"], parameters["models"], parameters["validation"], candidates)
