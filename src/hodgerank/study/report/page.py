"""The stage that makes the report: the page, its figures, three tables and a short summary."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from hodgerank.contests.history import History
from hodgerank.contests.names import WIN
from hodgerank.io.stored_tables import Tables
from hodgerank.study.report import findings
from hodgerank.study.report.contents import MarketStages, gather_contents
from hodgerank.study.report.figures import draw_figures
from hodgerank.study.report.names import PAGE
from hodgerank.study.report.template import fill_page
from hodgerank.study.stages.gather import StudyRatings

log = logging.getLogger(__name__)


class Report(NamedTuple):
    """What `make_report` gives."""

    files: dict[str, bytes]  # by path in outdir, such as "report.html" and "figures/gains.svg"
    tables: dict[str, pd.DataFrame]  # `periods`, `counts` and `scores`, with general column names
    summary: list[str]  # the answer, as lines for the terminal


def make_report(
    history: History,
    counts: pd.DataFrame,
    ratings: StudyRatings,
    standings: Tables,
    markets: MarketStages,
    search: Tables | None,
    config: Mapping[str, Any],
    simulated: bool,
    *,
    core_hours: float | None = None,
) -> Report:
    """Describe a finished study, and log a warning for each gain that is likely a leak.

    Args:
        history: All the results, whether or not the models used them.
        counts: What reading them counted; see `Results`.
        ratings: What `gather_ratings` gave. Its features are not needed.
        standings: What the stage of that name gave.
        markets: What `fit_models` and `place_bets` gave for each market, `win` among them.
        search: What `choose_settings` gave, if there was a search.
        config: The settings. They are shown as they are, so they should name no folder.
        simulated: Whether the history is simulated, which the page and each figure then say.
        core_hours: What the study's jobs used, if that is known.
    """
    contents = gather_contents(history, counts, ratings, standings, markets, search, simulated)
    for market in contents.markets:
        for warning in market.leaks:
            log.warning("%s", warning)

    figures = draw_figures(contents)
    pictures = {stem: figure.svg for stem, figure in figures.items()}
    files = {PAGE: fill_page(contents, pictures, config, core_hours).encode()}
    for stem, figure in figures.items():
        files[f"{stem}.svg"] = figure.svg
        files[f"{stem}.pdf"] = figure.pdf

    tables = {"periods": contents.coverage, "counts": counts.drop(columns="example")}
    win_fit, _ = markets[WIN]
    tables["scores"] = win_fit.tables["scores"]
    return Report(files, tables, findings.summary(contents))
