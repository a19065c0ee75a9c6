"""Collect what the stages gave for one market: its models, verdicts and bets."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import pandas as pd

from hodgerank.contests.history import Dates, History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.names import WIN, shown_name
from hodgerank.contests.sport import Sport
from hodgerank.io.stored_tables import Tables
from hodgerank.market.gains import gain_needed
from hodgerank.market.names import ODDS, baseline_of, beside_odds
from hodgerank.market.verdicts import ADDS, LARGEST_PUBLISHED_GAIN, LEAK
from hodgerank.ratings.leaks import strongest_column
from hodgerank.ratings.registry import lead_rating, rating_behind
from hodgerank.study.layout import market_prefix
from hodgerank.study.report.formats import number
from hodgerank.study.stages.gather import StudyRatings


@dataclass(frozen=True)
class MarketContents:
    """All that the report shows of one market. The templates know it as `market`."""

    name: str
    sport: Sport
    study: dict[str, Any]  # the parameters of the fit and of the bets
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

    @property
    def is_win(self) -> bool:
        return self.name == WIN

    @property
    def has_lines(self) -> bool:
        return MARKETS[self.name].SETS_LINES

    @property
    def prefix(self) -> str:
        """What goes before the names of its files."""
        return market_prefix(self.name)

    @property
    def outcome(self) -> str:
        """The word for what a model gives a chance to."""
        return self.sport.entrant if self.is_win and not self.sport.draws else "outcome"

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
        """Whether the thesis's figures, of its sport and market, can stand beside these."""
        return self.is_win and self.priced and self.sport.thesis

    @property
    def lead(self) -> str | None:
        """The rating to show where there is room for one. A market may have none to test."""
        ratings = self.study["ratings"]
        return lead_rating(ratings) if ratings else None

    @property
    def featured(self) -> list[str]:
        """The models to show where there is no room for all: the baseline, and the lead's."""
        if self.lead is None or self.lead == self.baseline:
            return [self.baseline]
        if self.priced:
            return self.with_model([self.baseline, beside_odds(self.lead), self.lead])
        return [self.baseline, self.lead]

    def with_model(self, names: list[str]) -> list[str]:
        """Keep those of some names that are models of this market."""
        return [name for name in names if name in self.study["models"]]

    @cached_property
    def tested(self) -> pd.DataFrame:
        """The comparison of each model of several terms with the model that lacks its last."""
        return self.comparisons[self.comparisons["question"] == ADDS]

    @property
    def tries(self) -> int:
        """The number of chances that the verdicts allow luck: as many in each market as here."""
        return len(self.tested) * len(self.study["markets"])

    @property
    def gain_needed(self) -> float:
        """The true gain that the holdout would show four times in five."""
        model = self.models.iloc[0]
        uncertainty = model["holdout_loglik"] / (model["r2"] - 1)
        holdout_days = self.periods["days"].iloc[-1]
        return gain_needed(uncertainty, holdout_days)


def gather_market(
    name: str, fit: Tables, bets: Tables, history: History, ratings: StudyRatings
) -> MarketContents:
    """Arrange what `fit_models` and `place_bets` gave for the market of that name."""
    study = bets.parameters | fit.parameters
    scored_dates = fit.tables["holdout"]["date"]
    comparisons = fit.tables["verdicts"].set_index(["model", "baseline"], drop=False)
    first, last = map(date.fromisoformat, study["holdout"])
    return MarketContents(
        name=name,
        sport=history.sport,
        study=study,
        periods=fit.tables["periods"],
        scored=(scored_dates.min(), scored_dates.max()),
        models=fit.tables["models"],
        comparisons=comparisons,
        leaks=_leak_warnings(name, comparisons, history, ratings, (first, last)),
        coefficients=fit.tables["coefficients"],
        residuals=fit.tables["residuals"],
        places=fit.tables["places"],
        betting=bets.tables["betting"],
        bank=bets.tables["bank"],
        segments=bets.tables["segments"],
    )


def _leak_warnings(
    market: str, comparisons: pd.DataFrame, history: History, ratings: StudyRatings, holdout: Dates
) -> list[str]:
    """Warn once of each rating that is likely a leak, and name the likeliest column to blame."""
    leaks = comparisons[comparisons["verdict"] == LEAK].drop_duplicates("term")
    warnings = []
    for rating, gain in zip(leaks["term"], leaks["delta_r2"], strict=True):
        columns = ratings.card_columns.get(rating_behind(rating), [])
        column = _likeliest_cause(history, columns, holdout)
        warning = history.sport.say(
            "The {rating} rating's gain of {gain}{where} is likely a leak, since the largest "
            "published is {largest}: check that {suspect} was known before each {contest}.",
            rating=rating,
            gain=number(gain, ".3f"),
            where="" if market == WIN else f" in the {market} market",
            largest=LARGEST_PUBLISHED_GAIN,
            suspect=f"the column “{column}”" if column else "all that it uses",
        )
        warnings.append(warning)
    return warnings


def _likeliest_cause(history: History, columns: list[str], holdout: Dates) -> str | None:
    """Name the one of a rating's columns that gains most beside the odds on the holdout."""
    if not columns:
        return None
    column = strongest_column(history, columns, holdout)
    return shown_name(column, history.sport)
