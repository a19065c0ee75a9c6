"""Load what the stages stored, for the page and its figures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from hodgerank.contests.history import read_counts, read_runs, read_sport
from hodgerank.contests.sport import Sport
from hodgerank.io.stored_tables import load_tables
from hodgerank.market.gains import gain_needed
from hodgerank.market.names import ODDS, baseline_of, tested_pairs
from hodgerank.ratings.leaks import strongest_column
from hodgerank.ratings.registry import lead_rating, make_raters
from hodgerank.report.findings import LEAK, judged, leak_warning, likely_leaks
from hodgerank.report.horses import Leaders, leading_horses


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
    periods: pd.DataFrame
    models: pd.DataFrame
    comparisons: pd.DataFrame  # with the verdicts of `findings.judged`
    leaks: list[str]  # a warning for each gain that is too large to believe
    coefficients: pd.DataFrame
    residuals: pd.DataFrame
    betting: pd.DataFrame
    bank: pd.DataFrame
    segments: pd.DataFrame
    places: pd.DataFrame
    windows: pd.DataFrame
    leaders: Leaders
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
    def tested(self) -> pd.DataFrame:
        """The comparison of each model of several terms with the model that lacks its last."""
        return self.comparisons.loc[tested_pairs(self.study["models"])]

    @property
    def gain_needed(self) -> float:
        """The true gain that the holdout would show four times in five."""
        model = self.models.iloc[0]
        return gain_needed(model["holdout_loglik"] / (model["r2"] - 1), self.periods["days"].iloc[-1])


def read_contents(
    history: Path, ratings: Path, fit: Path, bets: Path, search: Path | None, config: Mapping[str, Any]
) -> Contents:
    """Read the stages' files. `config` holds the settings of the ratings."""
    study, fitted = load_tables(fit, "fit", "models", "coefficients", "comparisons", "periods", "residuals", "places")
    terms, placed = load_tables(bets, "bets", "betting", "bank", "segments")
    _, rated = load_tables(ratings, "ratings", "ratings", "windows")
    lead = lead_rating(study["ratings"])
    comparisons = judged(fitted.pop("comparisons"), study["models"], fitted["periods"])
    if not study["simulated"]:
        comparisons.loc[likely_leaks(comparisons), "verdict"] = LEAK
    return Contents(
        study=terms | study,
        sport=read_sport(history),
        lead=lead,
        counts=read_counts(history),
        comparisons=comparisons,
        leaks=list(leak_warnings(comparisons, study, history, config)),
        windows=rated["windows"],
        leaders=leading_horses(rated["ratings"], study["ratings"], lead, pd.Timestamp(study["holdout"][0])),
        search=read_search(search) if search else None,
        **fitted,
        **placed,
    )


def leak_warnings(
    comparisons: pd.DataFrame, study: Mapping[str, Any], history: Path, config: Mapping[str, Any]
) -> Iterator[str]:
    """Warn of each likely leak, naming the rating's column that gains most beside the odds on the holdout."""
    for gain in comparisons[comparisons["verdict"] == LEAK].drop_duplicates("term").itertuples():
        runs, (rater,) = read_runs(history), make_raters([gain.term], config)
        columns = rater.card_columns(runs)
        column = strongest_column(runs, columns, study["holdout"]) if columns else None
        yield leak_warning(gain.term, gain.delta_r2, column)


def read_search(path: Path) -> Search:
    search, tables = load_tables(path, "search", "search")
    candidates = tables["search"].sort_values(["chosen", "validation_r2"], ascending=False, kind="stable")
    return Search(search["keys"], search["models"], search["validation"], candidates)
