"""Planning a run: check the input, keep what still holds, and share the rest among jobs."""

import logging
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from hodgerank.config import Config
from hodgerank.contests.history import write_history
from hodgerank.contests.reading import Results, result_files
from hodgerank.errors import InputError
from hodgerank.io.atomic import written_aside
from hodgerank.io.fingerprints import fingerprint
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.races import dated
from hodgerank.numerics.solvers import check_solver
from hodgerank.ratings.registry import RATERS, RATINGS
from hodgerank.study.plan import Candidate, Layout, Plan, shown_settings
from hodgerank.study.planning.code import code_fingerprints
from hodgerank.study.planning.defaults import with_defaults
from hodgerank.study.planning.outdir import check_outdir
from hodgerank.study.planning.periods import check_folds, study_periods
from hodgerank.study.planning.schedule import Schedule
from hodgerank.study.planning.selection import check_selection, modelled_runs
from hodgerank.study.planning.source import Source, digest_until, load_source
from hodgerank.study.search.grid import (
    candidate_configs,
    judging_models,
    read_options,
    searched_settings,
)
from hodgerank.study.workspace import damaged_tables, damaged_trials, remove_other_stages

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlannedStudy:
    plan: Plan
    source: Source
    outdated: set[Path]  # files that exist but must be made again

    def store_plan(self) -> None:
        """Write the plan for the jobs. Planning itself changes nothing in `outdir`."""
        remove_other_stages(self.plan)
        with written_aside(self.plan.file) as scratch:
            scratch.write_text(self.plan.model_dump_json(indent=1), encoding="utf-8")

    def store_history(self) -> None:
        write_history(self.source.results, self.plan.history, self.source.parameters)

    def store(self) -> None:
        """Write all that the jobs read, for a caller that runs them without Snakemake."""
        self.store_plan()
        if not self.source.stored:
            self.store_history()


def plan_study(config: Config, slots: int, read: Results | None = None) -> PlannedStudy:
    """Plan for `slots` rating jobs at a time, and refuse what cannot work. `read` spares reading the results again."""
    layout, product, code = Layout(outdir=config.outdir), version("hodgerank"), code_fingerprints()
    check_solver(config.solver, config.ranks)
    options = read_options(config)  # a bad grid is refused before the results are read
    check_outdir(layout, config.results or (), bool(config.search))
    files = result_files(config.results) if config.results else []
    source = load_source(files, options, layout.history, product, code["read"], read)
    with source.results.sport.speaking():
        return plan_on(
            source,
            with_defaults(config, source.results.runs, source.results.sport),
            files,
            slots,
            code,
        )


def plan_on(
    source: Source, config: Config, files: list[Path], slots: int, code: dict[str, str]
) -> PlannedStudy:
    """Plan the study of results that have been read from `files`, with a config whose defaults are filled in."""
    layout, product = Layout(outdir=config.outdir), version("hodgerank")
    runs, candidates, judges = (
        source.results.runs,
        candidate_configs(config),
        judging_models(config),
    )
    check_selection(runs, config)
    modelled = modelled_runs(runs, config.only, config.baseline)
    train, holdout = study_periods(modelled, config.train, config.holdout)
    config = config.model_copy(update={"train": train, "holdout": holdout})
    if config.search or any(rater.FITS_FORECAST for rater in config.raters):
        check_folds(modelled, train)
    for rater in config.raters:
        rater.check_modelled(dated(modelled, train), "train")
        rater.check_modelled(dated(modelled, holdout), "holdout")
    check_raters(runs, config, candidates)

    schedule = Schedule(
        runs, config, (train, holdout), fingerprint(product, code["rate"]), code["search"]
    )
    for candidate in candidates:
        schedule.add_candidate(candidate, searched_settings(candidate), judges)
    outdated = damaged_trials(layout, schedule.trials)
    jobs = schedule.jobs(
        layout, schedule.candidates if outdated else finalists(layout, schedule), slots
    )
    plan = Plan(
        outdir=config.outdir,
        config=config.model_dump(mode="json"),
        results=files,
        source=source.parameters["source"],
        raters=schedule.raters,
        candidates=schedule.candidates,
        trials=schedule.trials,
        solver=config.solver,
        ranks=config.ranks,
        keep_complexes=config.keep_complexes,
        harmonic_days=config.harmonic_days or (),
        batches=dict(sorted((jobs.kept | jobs.new).items())),
        waiting=jobs.waiting,
        stages=stage_keys(config, source, schedule, code),
    )
    outdated |= damaged_tables(plan)
    if not source.stored and layout.history.exists():
        outdated.add(layout.history)

    if not files:
        log.info("`results` is unset, so the study runs on a SIMULATED history.")
    for count in source.results.counts.query("status == 'doubted'").itertuples():
        log.warning("Doubted: %s (races: %d; first in %s).", count.what, count.races, count.example)
    log.info("Train %s to %s, holdout %s to %s.", *train, *holdout)
    if config.search:
        log.info("Search: %d candidates, judged by %s.", len(candidates), ", ".join(judges))
    rated = sum(len(batch.days) for batch in jobs.kept.values())
    windows = sum(len(plan.costliest(name).days) for name in (*plan.batches, *plan.waiting))
    log.info(
        "Windows: %d, of which %d are rated. Jobs for the rest: %d.",
        windows,
        rated,
        len(jobs.new | jobs.waiting),
    )
    return PlannedStudy(plan, source, outdated)


def check_raters(runs: pd.DataFrame, config: Config, candidates: list[Config]) -> None:
    """Let each rater refuse the results, and warn of a rater's setting that no rating in use looks at."""
    # Refits train on the holdout's races too, and would learn a leak that starts only there.
    fitted_on = config.periods if config.refit_days else config.periods[:1]
    raters = [rater for candidate in candidates for rater in candidate.raters]
    on_card = {name for rater in raters for name in rater.card_columns(runs)}
    for name in (
        name for rater in raters for name in rater.result_columns(runs) if name in on_card
    ):
        raise InputError(
            f"`after_race` names `{name}`, which is also read from the card: take it out of `factors` and `ratings` "
            "if it is known only after the race, and else out of `after_race`"
        )
    for rater in {
        (rater.KIND, *rater.card_columns(runs), *rater.result_columns(runs)): rater
        for rater in raters
    }.values():
        rater.check(runs, fitted_on)
    for name in runs.columns.intersection([name for name in config.ratings if name in RATINGS]):
        if pd.to_numeric(runs[name].dropna().astype(str), errors="coerce").notna().all():
            log.warning(
                "`%s` is the built-in rating. To test the results' column of that name, rename it.",
                name,
            )
    for unused in set(RATERS) - {type(rater) for rater in raters}:
        for key in (
            ()
            if unused.DESCRIBES_WINDOWS
            else config.group(unused.SETTINGS).model_dump(exclude_defaults=True)
        ):
            log.warning(
                "`%s` changes nothing unless `ratings` lists %s.", key, " or ".join(unused.RATINGS)
            )


def finalists(layout: Layout, schedule: Schedule) -> list[Candidate]:
    """Return the candidates that may yet win: only one, where earlier runs have scored them all."""
    if not schedule.trials or not all(layout.trial_file(name).exists() for name in schedule.trials):
        return schedule.candidates
    from hodgerank.study.search.choose import candidate_logliks, winner_of

    return [schedule.candidates[winner_of(candidate_logliks(layout, schedule.candidates))]]


def stage_keys(
    config: Config, source: Source, schedule: Schedule, code: dict[str, str]
) -> dict[str, str]:
    """Return each stage's fingerprint, which covers its own settings and code, and the stage before."""
    candidates = [candidate.model_dump() for candidate in schedule.candidates]
    bootstrap = config.group(BootstrapParameters).model_dump()
    search = (
        {"search": fingerprint(candidates, source.parameters["simulated"], bootstrap)}
        if config.search
        else {}
    )
    # Results after the holdout change only the standings and the report.
    results = (
        digest_until(source.results.runs, config.periods[1][1]),
        source.parameters["simulated"],
    )
    gather = fingerprint(
        code["gather"], results, source.results.sport, schedule.days, candidates, config.ratings
    )
    fit_settings = [getattr(config, key) for rater in config.raters for key in rater.FIT_SETTINGS]
    models = config.model_features, config.refit_days, config.only, fit_settings
    fit = fingerprint(code["fit"], gather, config.train, config.holdout, models, bootstrap)
    bet = fingerprint(
        code["bet"], fit, config.group(StakingParameters).model_dump(), config.segments
    )
    standings = fingerprint(gather, source.parameters)
    report = fingerprint(
        code["report"], bet, standings, shown_settings(config.model_dump(mode="json"))
    )
    return search | {
        "gather": gather,
        "standings": standings,
        "fit": fit,
        "bet": bet,
        "report": report,
    }
