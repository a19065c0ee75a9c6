"""Load what the stages stored, for the page and its figures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from hodgerank.contests.history import read_counts, read_runs, read_span, read_sport
from hodgerank.contests.sport import Sport
from hodgerank.io.stored_tables import load_tables
from hodgerank.market.gains import gain_needed
from hodgerank.market.names import ODDS, baseline_of, beside_odds, tested_pairs
from hodgerank.ratings.registry import lead_rating, make_raters
from hodgerank.study.report.coverage import period_table
from hodgerank.study.report.horses import Competitors, best, comparable, with_ratings_apart
from hodgerank.study.report.verdicts import LEAK, judged, leak_warning, likely_leaks


class Search(NamedTuple):
    settings: list[str]  # those that were varied
    models: list[str]  # whose mean validation R² chose the winner
    dates: list[str]
    candidates: pd.DataFrame  # the winner first, then from best to worst


@dataclass(frozen=True)
class Contents:
    study: dict[str, Any]  # the parameters of the fit and of the bets
    sport: Sport
    lead: str  # the rating that is shown where there is room for only one
    counts: pd.DataFrame
    dates: pd.Series  # of each race of the history
    coverage: pd.DataFrame  # the table of `periods.csv`
    periods: pd.DataFrame  # the fit's counts for the training dates and the holdout
    scored: tuple[pd.Timestamp, pd.Timestamp]  # the first and the last race that the holdout scored
    models: pd.DataFrame
    comparisons: pd.DataFrame  # with the verdicts of `verdicts.judged`
    leaks: list[str]  # a warning for each gain that is too large to believe
    coefficients: pd.DataFrame
    residuals: pd.DataFrame
    betting: pd.DataFrame
    bank: pd.DataFrame
    segments: pd.DataFrame
    places: pd.DataFrame
    windows: pd.DataFrame
    competitors: Competitors
    search: Search | None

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
        """Whether the thesis's figures, of horse races with odds, can stand beside the study's."""
        return self.priced and self.sport.is_racing

    @property
    def featured(self) -> list[str]:
        """The models to show where there is no room for all: the baseline, and those of the lead rating."""
        return list(
            dict.fromkeys([self.baseline, *[beside_odds(self.lead)] * self.priced, self.lead])
        )

    @cached_property
    def tested(self) -> pd.DataFrame:
        """The comparison of each model of several terms with the model that lacks its last."""
        return self.comparisons.loc[tested_pairs(self.study["models"])]

    @property
    def gain_needed(self) -> float:
        """The true gain that the holdout would show four times in five."""
        model = self.models.iloc[0]
        return gain_needed(
            model["holdout_loglik"] / (model["r2"] - 1), self.periods["days"].iloc[-1]
        )


def read_contents(
    history: Path,
    ratings: Path,
    standings: Path,
    fit: Path,
    bets: Path,
    search: Path | None,
    config: Mapping[str, Any],
) -> Contents:
    """Read the `.h5` file of each of these names. `config` holds the settings of the ratings."""
    tables = ("models", "coefficients", "comparisons", "periods", "residuals", "places", "holdout")
    study, fitted = load_tables(fit, "fit", *tables, without=("race_id", "horse"))
    terms, placed = load_tables(bets, "bets", "betting", "bank", "segments", without=("race_id",))
    _, rated = load_tables(
        ratings, "ratings", "ratings", "unrated", "windows", without=("race_id",)
    )
    sport, lead, scored = (
        read_sport(history),
        lead_rating(study["ratings"]),
        fitted.pop("holdout")["date"],
    )
    dates = pd.Series(read_span(history, date.min, date.max).day.astype("datetime64[D]"))
    comparisons = judged(fitted.pop("comparisons"), study["models"], fitted["periods"])
    if not study["simulated"]:
        comparisons.loc[likely_leaks(comparisons), "verdict"] = LEAK
    return Contents(
        study=terms | study,
        sport=sport,
        lead=lead,
        counts=read_counts(history),
        dates=dates,
        coverage=period_table(dates, study, fitted["periods"]),
        scored=(scored.min(), scored.max()),
        comparisons=comparisons,
        leaks=list(leak_warnings(comparisons, study, history, config)),
        windows=rated["windows"],
        competitors=read_competitors(history, standings, rated, lead, sport),
        search=read_search(search) if search else None,
        **fitted,
        **placed,
    )


def read_competitors(
    history: Path, standings: Path, rated: Mapping[str, pd.DataFrame], lead: str, sport: Sport
) -> Competitors:
    parameters, tables = load_tables(standings, "standings", "standings")
    kind, unrated = sport.column("horse"), rated["unrated"]
    ratings = list(dict.fromkeys([lead, *unrated]))
    table = with_ratings_apart(tables["standings"], ratings)
    others = table[table["kind"] != kind]
    # A newcomer's `form` is a placeholder, which would be drawn as an average rating.
    histories = rated["ratings"].assign(
        **{name: rated["ratings"][name].mask(unrated[name]) for name in unrated}
    )
    named = read_runs(history, lambda column: column in ("horse", "name"))
    named = named.dropna().drop_duplicates("horse", keep="last") if "name" in named else named[:0]
    return Competitors(
        date=parameters["date"],
        ratings=ratings,
        standings=table[table["kind"] == kind],
        others={
            str(name): best(rows)
            for name, rows in others.groupby("kind", sort=False, observed=True)
        },
        histories=comparable(histories, ratings),
        names=dict(named.to_numpy().tolist()),
    )


def leak_warnings(
    comparisons: pd.DataFrame, study: Mapping[str, Any], history: Path, config: Mapping[str, Any]
) -> Iterator[str]:
    """Warn of each likely leak, naming the rating's column that gains most beside the odds on the holdout."""
    for gain in comparisons[comparisons["verdict"] == LEAK].drop_duplicates("term").itertuples():
        from hodgerank.ratings.leaks import strongest_column  # slow to load, and seldom needed

        runs, (rater,) = read_runs(history), make_raters([gain.term], config)
        columns = rater.card_columns(runs)
        column = strongest_column(runs, columns, study["holdout"]) if columns else None
        yield leak_warning(gain.term, gain.delta_r2, column)


def read_search(path: Path) -> Search:
    search, tables = load_tables(path, "search", "search")
    candidates = tables["search"].sort_values(
        ["chosen", "validation_r2"], ascending=False, kind="stable"
    )
    return Search(search["keys"], search["models"], search["validation"], candidates)
