"""Compute daily ratings alone, with no models, odds or periods."""

from datetime import date
from functools import partial
from typing import Any

import pandas as pd

from hodgerank.config import load_config
from hodgerank.contests.history import Dates, History
from hodgerank.contests.names import table_name
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.errors import InputError
from hodgerank.io.tables.spellings import given_day
from hodgerank.ratings.interface import Rater
from hodgerank.ratings.rated import rate_here
from hodgerank.study.arguments import ResultsSource, plain
from hodgerank.study.planning.defaults import with_cards_checked, with_defaults
from hodgerank.study.settings import RatingChoice
from hodgerank.study.stages.gather import ratings_table

# No file is written, so no complex can be kept.
KEYS = {*RatingChoice.model_fields, *ReadOptions.model_fields} - {"keep_complexes"}


def rolling_ratings(
    results: ResultsSource,
    *,
    start: date | str | None = None,
    end: date | str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Rate every run from the results of earlier days, as a study does.

    Args:
        results: A DataFrame with the columns of a results file, or the path of a file or folder,
            or a list of paths.
        start: The first day to rate. By default, the first of the results.
        end: The last day to rate. By default, the last.
        **settings: `ratings`, the settings of those ratings, and the settings for reading, as in a
            config. An entry of `functions` may hold the function itself.

    Returns:
        A row for each run, as in `ratings.csv`: `date`, `race_id`, `horse`, `component` for
        HodgeRank's ratings, and a column for each rating, which is NaN until the horse has one.

    Raises:
        InputError: If the results or a setting cannot be used.
    """
    settings = plain(settings)
    given = load_config(settings)
    unused = sorted(settings.keys() - KEYS)
    if unused:
        raise InputError(
            f"`{unused[0]}` has no effect on ratings: leave it out, or use `run_study`"
        )

    history = _read(results, given.group(ReadOptions))
    config = with_defaults(given, history)
    if "ratings" in settings:  # a study without odds would add `elo`, as its baseline
        ratings = tuple(dict.fromkeys([*given.ratings, *given.forecasts]))
        config = config.model_copy(update={"ratings": ratings})

    period = _period(history, start, end)
    # A short period would be too little to show that a column leaks.
    raters = with_cards_checked(config, history, (date.min, period[1])).raters
    for rater in raters:
        _check_evidence(rater, history)
        rater.check(history, [period])

    days = history.during(period).contests["date"].drop_duplicates().dt.date.tolist()
    table = ratings_table(history, rate_here(history, days, raters), config.ratings)
    table = table.astype({"contest_id": str, "competitor": str})
    return table.rename(columns=partial(table_name, sport=history.sport, table="ratings"))


def _read(results: ResultsSource, options: ReadOptions) -> History:
    if isinstance(results, pd.DataFrame):
        return read_results(results, options).history
    paths = load_config({"results": results}).results
    return read_results(paths or (), options).history


def _period(history: History, start: date | str | None, end: date | str | None) -> Dates:
    """Return the first and last day to rate, between which there must be a contest."""
    first = history.contests["date"].min().date()
    last = history.contests["date"].max().date()
    start = given_day(start or first, "`start`")
    end = given_day(end or last, "`end`")
    if history.between(start, end).contests.empty:
        template = "no {contest} is from {start} to {end}: the results run from {first} to {last}"
        raise InputError(history.sport.say(template, start=start, end=end, first=first, last=last))
    return start, end


def _check_evidence(rater: Rater, history: History) -> None:
    if not rater.counted_entries(history).any():
        sport = history.sport
        raise InputError(
            sport.say(
                "{ratings} can rate nobody: no {contest} has {evidence}",
                ratings=" and ".join(rater.ratings),
                evidence=sport.say(rater.evidence_needed()),
            )
        )
