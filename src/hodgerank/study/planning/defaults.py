"""Fill in the settings whose defaults depend on the sport, or on what its results hold."""

import pandas as pd

from hodgerank.config import Config, load_config
from hodgerank.contests.sport import WITH_FORECAST, Sport
from hodgerank.errors import InputError
from hodgerank.market.names import ELO, ODDS
from hodgerank.contests.usable import has_odds
from hodgerank.ratings.factors import CROSS, has_column
from hodgerank.ratings.registry import RATERS, rater_of


def with_defaults(config: Config, runs: pd.DataFrame, sport: Sport) -> Config:
    """Return the config with its `baseline` settled, and the sport's values for the settings that it leaves unset.

    A default `factors` or `after_race` keeps only the columns that the results have, and that the user has not named.

    Raises:
        InputError: If the config asks for odds that the results lack.
    """
    given, priced = config.model_dump(mode="json", exclude_unset=True), has_odds(runs)
    if config.baseline == ODDS and not priced:
        raise InputError(
            "`baseline` is odds, but the results have none: name their column under `columns`"
        )
    baseline = config.baseline or (ODDS if priced else ELO)
    thin = baseline == ELO or runs["beaten_lengths"].isna().all()
    defaults = ({"ratings": WITH_FORECAST} if thin else {}) | sport.defaults
    ratings = list((defaults | given).get("ratings", config.ratings))
    ratings += [ELO] * (baseline == ELO and ELO not in ratings)
    idle = [
        rater
        for rater in RATERS
        if not rater.DESCRIBES_WINDOWS and rater not in map(rater_of, ratings)
    ]
    defaults = {
        key: each
        for key, each in defaults.items()
        if not any(key in r.SETTINGS.model_fields for r in idle)
    }
    named = {*given.get("factors", ()), *given.get("after_race", ())}
    if sport.matches and "score" in (*given.get("factors", ()), *ratings):
        raise InputError(
            "`score` is part of a match's result, so it can be neither a rating nor a factor"
        )
    for key in defaults.keys() & {"factors", "after_race"}:
        present = (
            name
            for name in defaults[key]
            if all(has_column(runs, part) for part in name.split(CROSS))
        )
        defaults[key] = [name for name in present if name not in named]
    return load_config(defaults | given | {"baseline": baseline, "ratings": ratings})
