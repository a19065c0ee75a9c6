"""Compute daily ratings alone, with no models, odds or periods."""

from datetime import date
from typing import Any

import pandas as pd

from hodgerank.config import load_config
from hodgerank.contests.reading import ReadOptions, read_results
from hodgerank.errors import InputError
from hodgerank.io.tables.spellings import given_day
from hodgerank.market.races import dated
from hodgerank.study.in_memory import ResultsSource, plain
from hodgerank.ratings.in_memory import rate_runs
from hodgerank.ratings.registry import RatingSettings
from hodgerank.study.planning.defaults import with_defaults

KEYS = {"ratings", *RatingSettings.model_fields, *ReadOptions.model_fields}


def rolling_ratings(
    results: ResultsSource,
    *,
    start: date | str | None = None,
    end: date | str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Rate every run from the results of earlier days, as a study does.

    Args:
        results: A DataFrame with the columns of a results file, or the path of a file or folder, or a list of paths.
        start: The first day to rate. By default, the first of the results.
        end: The last day to rate. By default, the last.
        **settings: `ratings`, the settings of those ratings, and the settings for reading, as in a config.

    Returns:
        A row for each run, as in `ratings.csv`: `date`, `race_id`, `horse`, `component` for HodgeRank's ratings, and
        a column for each rating, which is NaN where the horse has none yet.

    Raises:
        InputError: If the results or a setting cannot be used.
    """
    config = load_config(settings := plain(settings))
    for key in sorted(settings.keys() - KEYS):
        raise InputError(f"`{key}` has no effect on ratings: leave it out, or use `run_study`")
    source = (
        results
        if isinstance(results, pd.DataFrame)
        else load_config({"results": results}).results or ()
    )
    read = read_results(source, config.group(ReadOptions))
    runs = read.runs
    with read.sport.speaking():
        config = with_defaults(config, runs, read.sport)
        if "ratings" in settings:
            config = config.model_copy(update={"ratings": load_config(settings).ratings})
        first, last = runs["date"].min().date(), runs["date"].max().date()
        period = given_day(start or first, "`start`"), given_day(end or last, "`end`")
        if not (days := sorted(set(dated(runs, period)["date"].dt.date))):
            raise InputError(
                f"no race is from {period[0]} to {period[1]}: the results run from {first} to {last}"
            )
        for rater in config.raters:
            if not rater.counted_runs(runs).any():
                raise InputError(
                    f"{' and '.join(rater.ratings)} can rate nobody: no race has {rater.EVIDENCE_NEEDED}"
                )
            rater.check(runs, [period])

    rows = rate_runs(runs, days, config.raters, read.sport).reset_index(drop=True)
    components = {rater.COMPONENT for rater in config.raters if rater.COMPONENT}
    table = rows[["date", "race_id", "horse", *components, *config.ratings]].astype(
        {"race_id": str, "horse": str}
    )
    return table.assign(
        **{name: table[name].astype("Int64").mask(table[name] < 0) for name in components}
    )
