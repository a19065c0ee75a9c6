"""Plan a study of some results, and refuse one that cannot work."""

import logging
from datetime import date

import numpy as np

from hodgerank.config import Config
from hodgerank.contests.formats.audit import DOUBTED, LEFT_OUT
from hodgerank.contests.history import History
from hodgerank.contests.names import WIN
from hodgerank.contests.results import Results
from hodgerank.study.grid import candidate_configs, judging_models, read_options
from hodgerank.study.layout import Layout
from hodgerank.study.plan import Cost, Plan
from hodgerank.study.planning import checks
from hodgerank.study.planning.batching import harmonic_cost
from hodgerank.study.planning.defaults import with_cards_checked, with_dates_and_defaults
from hodgerank.study.planning.periods import check_folds, check_periods
from hodgerank.study.planning.schedule import Schedule
from hodgerank.study.planning.trial_calls import load_trial_calls, make_trial_calls
from hodgerank.study.selection import check_selection, modelled
from hodgerank.words import counted

log = logging.getLogger(__name__)

FEW_ROWS = 3  # that may be left out for one reason without a warning


def settled_config(history: History, config: Config) -> Config:
    """Fill in the sport's defaults and the dates, and check `only` and `segments`."""
    check_selection(history, config, read_options(config).after_race)
    config = with_dates_and_defaults(config, history)
    return with_cards_checked(config, history, config.periods[0])


def plan_study(results: Results, config: Config, layout: Layout | None = None) -> Plan:
    """Check the settings against the results, and list the study's batches and trials.

    Args:
        results: The results.
        config: The settings as the user gave them.
        layout: Where an earlier run may have left the times of its trial calls.

    Raises:
        InputError: If the study cannot be run on these results.
    """
    history = results.history
    checks.check_draws(results, config)
    config = settled_config(history, config)
    candidates = candidate_configs(config)
    judges = judging_models(config)
    _check(history, config, candidates)

    known = load_trial_calls(layout.trial_calls) if layout else {}
    trial_calls = make_trial_calls(history, candidates, known)
    schedule = Schedule(history, candidates, judges, trial_calls)
    harmonic_digests, harmonic_costs = _harmonic_days(schedule, candidates)
    plan = Plan(
        config=config.model_dump(mode="json", exclude_unset=True),
        digest=schedule.digests.until(date.max),
        studied_digest=schedule.digests.until(config.periods[1][1]),
        entries=len(history.during(*config.periods).entries),
        batches=schedule.batches,
        batch_costs=schedule.costs,
        trial_calls=trial_calls,
        harmonic_digests=harmonic_digests,
        harmonic_costs=harmonic_costs,
        trials=schedule.trials,
        candidates=schedule.candidates,
    )

    _warn_of_counts(results)
    log.info("Train %s to %s, holdout %s to %s.", *config.periods[0], *config.periods[1])
    if config.search:
        tried = counted(len(candidates), "candidate")
        log.info("Search: %s, judged by %s.", tried, ", ".join(judges))
    days = {day for batch in plan.batches.values() for day in batch.days}
    log.info(
        "Rating all %s takes %s.", counted(len(days), "day"), counted(len(plan.batches), "job")
    )
    return plan


def _check(history: History, config: Config, candidates: list[Config]) -> None:
    train, holdout = config.periods
    chosen = modelled(history, config.only, config.baseline)
    checks.check_markets(history, config)
    for market in set(config.markets) - {WIN}:
        check_periods(chosen, train, holdout, market)
    if config.search or config.forecasters(WIN):
        check_folds(chosen, train)
    for rater in config.raters:
        rater.check_modelled(chosen.between(*train), "train")
        rater.check_modelled(chosen.between(*holdout), "holdout")
    checks.check_raters(history, candidates)
    checks.check_windows(history, config)
    checks.warn_of_idle_settings(history, config)


def _harmonic_days(
    schedule: Schedule, candidates: list[Config]
) -> tuple[dict[date, str], dict[date, Cost]]:
    """Return the digest and the cost of each of `harmonic_days`, whichever candidate wins."""
    days = candidates[0].harmonic_days
    if not days:
        return {}, {}
    raters = [each for config in candidates for each in config.raters if each.SOLVES_WINDOWS]
    longest = max(raters, key=lambda rater: rater.window_days)
    pairs = longest.daily_pairs(schedule.calendar)
    positions = np.searchsorted(schedule.calendar.days, np.array(days, "datetime64[D]"))
    digests = {day: schedule.digests_for(longest).until(day) for day in days}
    costs = {day: harmonic_cost(pairs[at]) for day, at in zip(days, positions, strict=True)}
    return digests, costs


def _warn_of_counts(results: Results) -> None:
    counts = results.counts
    say = results.sport.say
    for row in counts.itertuples():
        where = say("({contests}: {n}; first in {example})", n=row.contests, example=row.example)
        if row.status == DOUBTED:
            log.warning(f"Warning: {row.what} {where}.")
        rows = row.contests if results.sport.two_sided else row.entries
        if row.status == LEFT_OUT and rows > FEW_ROWS:
            log.warning(f"Warning: left out {row.what} {where}: {row.treatment}.")
