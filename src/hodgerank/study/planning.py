"""Planning a run: check the input, keep what still holds, and share the rest among jobs."""

import logging
from dataclasses import dataclass
from importlib.metadata import version

from hodgerank.config import Config
from hodgerank.errors import InputError
from hodgerank.files import written_aside
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.racing.history import write_history
from hodgerank.racing.parameters import RatingParameters
from hodgerank.racing.results import ReadOptions, result_files
from hodgerank.solvers import petsc_installed
from hodgerank.study.outdir import check_outdir
from hodgerank.study.periods import study_periods
from hodgerank.study.plan import Layout, Plan, fingerprint, shown_settings
from hodgerank.study.race_days import race_days, with_harmonic_shares
from hodgerank.study.rating_jobs import kept_batches, new_batches
from hodgerank.study.source import Source, load_source
from hodgerank.study.workspace import discard_damaged_tables, remove_other_stages

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlannedStudy:
    plan: Plan
    source: Source

    def store(self) -> None:
        """Write what the jobs will read. Until now `outdir` was only looked at, but for deleting damaged tables."""
        remove_other_stages(self.plan)
        if not self.source.stored:
            write_history(self.source.results, self.plan.history, self.source.parameters)
        with written_aside(self.plan.file) as scratch:
            scratch.write_text(self.plan.model_dump_json(indent=1), encoding="utf-8")


def plan_study(config: Config, slots: int) -> PlannedStudy:
    """Plan for `slots` rating jobs at a time. Input or settings that cannot work are refused here."""
    layout, product = Layout(outdir=config.outdir), version("hodgerank")
    if (config.ranks > 1 or config.solver == "petsc") and not petsc_installed():
        raise InputError("`solver: petsc` and `ranks` above 1 need PETSc: use envs/run, or install hodgerank[mpi]")
    check_outdir(layout, config.results or ())
    files = result_files(config.results) if config.results else []
    source = load_source(files, config.group(ReadOptions), layout.history, product)
    train, holdout = study_periods(source.results.runs, config.train, config.holdout)
    config = config.model_copy(update={"train": train, "holdout": holdout})

    parameters = config.group(RatingParameters)
    days = race_days(source.results.runs, [train, holdout], parameters, product)
    if not any(day.pairs for day in days if day.day <= train[1]):
        raise InputError(
            f"no day of `train` ({train[0]} to {train[1]}) can be rated: in the {config.window_days} days before each "
            "(`window_days`), no race has two runners with `beaten_lengths`"
        )
    days = with_harmonic_shares(days, config.harmonic_days or ())
    kept = kept_batches(layout, days, config.keep_complexes)
    rated = {day for batch in kept.values() for day in batch.days}
    new = new_batches(layout, [day for day in days if day.day not in rated], config.windows_per_job, slots)
    plan = Plan(
        outdir=config.outdir,
        config=config.model_dump(mode="json"),
        results=files,
        source=source.parameters["source"],
        parameters=parameters,
        solver=config.solver,
        ranks=config.ranks,
        keep_complexes=config.keep_complexes,
        harmonic_days=config.harmonic_days or (),
        batches=dict(sorted((kept | new).items())),
        stages=stage_keys(config, fingerprint(source.parameters, days)),
    )
    discard_damaged_tables(plan)

    if not files:
        log.info("`results` is unset, so the study runs on a SIMULATED history.")
    for count in source.results.counts.query("status == 'doubted'").itertuples():
        log.warning("Doubted: %s (races: %d; first in %s).", count.what, count.races, count.example)
    log.info("Train %s to %s, holdout %s to %s.", *train, *holdout)
    log.info("Windows: %d, of which %d are rated. Jobs for the rest: %d.", len(days), len(rated), len(new))
    return PlannedStudy(plan, source)


def stage_keys(config: Config, inputs: str) -> dict[str, str]:
    """Each stage's fingerprint covers its own settings and the stage before."""
    gather = fingerprint(inputs, config.ratings)
    fit = fingerprint(gather, config.train, config.holdout, config.group(BootstrapParameters).model_dump())
    bet = fingerprint(fit, config.group(StakingParameters).model_dump())
    report = fingerprint(bet, shown_settings(config.model_dump(mode="json")))
    return {"gather": gather, "fit": fit, "bet": bet, "report": report}
