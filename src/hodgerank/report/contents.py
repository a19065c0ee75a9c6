"""What the stages stored, as the page and its figures need it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from hodgerank.contests.history import read_counts
from hodgerank.io.stored_tables import load_tables
from hodgerank.ratings.registry import lead_rating
from hodgerank.report.findings import judged
from hodgerank.report.horses import Leaders, leading_horses


class Search(NamedTuple):
    settings: list[str]  # that were varied
    models: list[str]  # whose mean validation R² chose the winner
    dates: list[str]
    candidates: pd.DataFrame  # the winner first, then from best to worst


@dataclass(frozen=True)
class Contents:
    study: dict[str, Any]  # the parameters of the fit and of the bets
    lead: str  # the rating that is shown where there is room for only one
    counts: pd.DataFrame
    periods: pd.DataFrame
    models: pd.DataFrame
    comparisons: pd.DataFrame  # `judged`
    coefficients: pd.DataFrame
    residuals: pd.DataFrame
    betting: pd.DataFrame
    bank: pd.DataFrame
    windows: pd.DataFrame
    leaders: Leaders
    search: Search | None


def read_contents(history: Path, ratings: Path, fit: Path, bets: Path, search: Path | None) -> Contents:
    study, fitted = load_tables(fit, "fit", "models", "coefficients", "comparisons", "periods", "residuals")
    terms, placed = load_tables(bets, "bets", "betting", "bank")
    _, rated = load_tables(ratings, "ratings", "ratings", "windows")
    lead = lead_rating(study["ratings"])
    return Contents(
        study=terms | study,
        lead=lead,
        counts=read_counts(history),
        comparisons=judged(fitted.pop("comparisons"), study["ratings"], fitted["periods"]),
        windows=rated["windows"],
        leaders=leading_horses(rated["ratings"], study["ratings"], lead, pd.Timestamp(study["holdout"][0])),
        search=read_search(search) if search else None,
        **fitted,
        **placed,
    )


def read_search(path: Path) -> Search:
    search, tables = load_tables(path, "search", "search")
    candidates = tables["search"].sort_values(["chosen", "validation_r2"], ascending=False, kind="stable")
    return Search(search["keys"], search["models"], search["validation"], candidates)
