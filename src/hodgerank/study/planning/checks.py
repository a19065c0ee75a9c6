"""Refuse settings that the results cannot serve, and warn of those that would do nothing."""

import logging
import math
from collections.abc import Sequence
from datetime import date

import pandas as pd

from hodgerank.config import Config
from hodgerank.contests.history import Dates, History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.markets.interface import ODDS, has_offered_odds
from hodgerank.contests.names import WIN, result_name
from hodgerank.contests.results import Results
from hodgerank.contests.sport import OUTCOME
from hodgerank.contests.usable import has_odds
from hodgerank.errors import InputError
from hodgerank.market.names import ELO
from hodgerank.ratings.calendar import Calendar
from hodgerank.ratings.interface import Rater
from hodgerank.ratings.registry import RATINGS, rater_of, settings_of
from hodgerank.study.planning.defaults import idle_settings
from hodgerank.words import counted

log = logging.getLogger(__name__)


def check_markets(history: History, config: Config) -> None:
    """Refuse a market that the results do not price, and an `offered_by` who offers nothing."""
    for market in config.markets:
        if market not in MARKETS:
            raise InputError(f"`markets` lists {market}, but the markets are {', '.join(MARKETS)}")
        if market != WIN:
            _check_priced(history, config, market)
        in_holdout = history.during(config.periods[1]).market(market)
        if config.offered_by and not has_offered_odds(in_holdout):
            raise InputError(
                f"`offered_by` is {config.offered_by}, but the holdout has no price of theirs in "
                f"the market `{market}`. It takes a code of football-data or tennis-data files, "
                "such as Max; in other tables, give home_offered_odds and so on under `columns`"
            )


def _check_priced(history: History, config: Config, market: str) -> None:
    start = f"`markets` lists {market}, but"
    if not has_odds(history, market):
        raise InputError(
            f"{start} the results do not price it. It needs {MARKETS[market].NEEDS}: give their "
            "names under `columns`, or take it out of `markets`"
        )
    priced = history.market(market).dropna(subset=ODDS)
    dates = history.contests["date"].loc[priced["contest"]]
    for name, period in zip(("train", "holdout"), config.periods, strict=True):
        if not has_odds(history.during(period), market):
            raise InputError(
                f"{start} the results do not price it in `{name}` ({period[0]} to {period[1]}): "
                f"its prices run from {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}"
            )


def check_draws(results: Results, config: Config) -> None:
    """Refuse a setting of `draws` that is not the bet for which the odds were offered."""
    if config.draws is None or config.baseline == ELO or has_odds(results.history):
        return
    if results.rows["odds"].notna().any():
        priced = "no draw" if config.draws == OUTCOME else "the draw as a third outcome"
        raise InputError(
            f"`draws` is {config.draws}, but the odds price {priced}: leave `draws` unset, or set "
            "`baseline: elo` to do without the odds"
        )


def check_raters(history: History, candidates: Sequence[Config]) -> None:
    """Let each rater of each candidate refuse the results."""
    config = candidates[0]
    raters = [rater for candidate in candidates for rater in candidate.raters]
    on_card = {name for rater in raters for name in rater.card_columns(history)}
    afterwards = {name for rater in raters for name in rater.result_columns(history)}
    if on_card & afterwards:
        name = result_name(min(on_card & afterwards))
        raise InputError(
            f"`after_race` names `{name}`, which is also read from the card: take it out of "
            f"`factors` and `ratings` if it is known only after the {history.sport.contest}, and "
            "else out of `after_race`"
        )

    # Refits train on the holdout too, and would learn a leak that starts only there.
    fitted_on = config.periods if config.refit_days else config.periods[:1]
    by_columns = {}
    for rater in raters:
        columns = (*rater.card_columns(history), *rater.result_columns(history))
        by_columns[rater.KIND, columns] = rater
    for rater in by_columns.values():
        rater.check(history, fitted_on)

    calendar = Calendar(history)
    by_window = {(rater.KIND, rater.window_days): rater for rater in raters}
    for rater in by_window.values():
        _check_evidence(calendar, rater, config.periods[0])


def _check_evidence(calendar: Calendar, rater: Rater, train: Dates) -> None:
    daily = calendar.daily_sums(rater.counted_entries(calendar.history))
    evidence = calendar.window_sums(daily, rater.window_days)
    first, last = train
    if evidence[(calendar.days >= first) & (calendar.days <= last)].any():
        return
    has_window = rater.window_days < math.inf
    span = (
        f"in the {counted(rater.window_days, 'day')} before each" if has_window else "before each"
    )
    sport = calendar.history.sport
    raise InputError(
        f"no day of `train` ({first} to {last}) can be rated by {' or '.join(rater.ratings)}: "
        f"{span}, no {sport.contest} has {sport.say(rater.evidence_needed())}"
    )


def check_windows(history: History, config: Config) -> None:
    """Check the settings that ask for more of HodgeRank's windows than their ratings."""
    solves_windows = any(rater.SOLVES_WINDOWS for rater in config.raters)
    for key in ("keep_complexes", "harmonic_days"):
        if getattr(config, key) and not solves_windows:
            raise InputError(f"`{key}` is set, but no window is solved: add hodge to `ratings`")
    days: set[date] = set(
        history.during(*config.periods).contests["date"].drop_duplicates().dt.date
    )
    for wanted in config.harmonic_days or ():
        if wanted not in days:
            _, nearest = min((abs(day - wanted), day) for day in days)
            raise InputError(
                f"`harmonic_days` lists {wanted}, which is no {history.sport.contest} day of the "
                f"study: the nearest is {nearest}"
            )


def warn_of_idle_settings(history: History, config: Config) -> None:
    """Warn of a rating's column or setting that the study will not look at."""
    for name in config.ratings:
        if name in RATINGS and name in history.columns and f"own_{name}" not in config.ratings:
            values = history.column(name).dropna().astype(str)
            if pd.to_numeric(values, errors="coerce").notna().all():
                log.warning(
                    "`%s` is the built-in rating. "
                    "To test the results' column of that name, list `own_%s` under `ratings`.",
                    name,
                    name,
                )

    for name in config.functions:
        if name not in config.ratings:
            log.warning("The function `%s` is not used unless `ratings` lists it.", name)

    idle = idle_settings(config.ratings, config)
    raters = set(map(rater_of, config.ratings))
    changed = config.model_dump(include=idle, exclude_defaults=True)
    for key in changed:
        users = [name for name in RATINGS if key in settings_of(name)]
        if users and rater_of(users[0]) not in raters:
            log.warning("`%s` changes nothing unless `ratings` lists %s.", key, " or ".join(users))
