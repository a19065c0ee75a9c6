"""Load a config's finished study, and refuse one that ran with other settings or results."""

from contextlib import suppress
from importlib.metadata import version
from typing import NamedTuple

import pandas as pd

from hodgerank.config import Config, ModelOptions, load_config
from hodgerank.contests.history import read_runs, read_sport
from hodgerank.contests.reading import read_results, result_files
from hodgerank.contests.sport import Sport
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import load_tables
from hodgerank.ratings.registry import RatingSettings
from hodgerank.study.plan import Layout, Plan
from hodgerank.study.planning.defaults import with_defaults
from hodgerank.study.planning.periods import study_periods
from hodgerank.study.selection import modelled_runs
from hodgerank.study.planning.source import digest_until, source_fingerprint
from hodgerank.study.grid import read_options
from hodgerank.study.stored_history import history_parameters
from hodgerank.study.workspace import stored_plans

FORECASTS_DEPEND_ON = [
    "train",
    "holdout",
    "ratings",
    *RatingSettings.model_fields,
    *ModelOptions.model_fields,
]
AGAIN = "run the study again, which redoes only what changed"


class FinishedStudy(NamedTuple):
    config: Config  # with its dates filled in, and the winner of its search
    runs: pd.DataFrame
    tables: dict[str, pd.DataFrame]  # of the fit
    simulated: bool
    sport: Sport


def finished_study(config: Config) -> FinishedStudy:
    """Load the results and the fit of the config's study. This writes nothing, so `outdir` may be read-only.

    Results that were added after the holdout are read from their files, since they change no fit.
    """
    layout = Layout(outdir=config.outdir)
    if not layout.history.exists():
        raise InputError(
            f"there is no study in {layout.outdir}: run it first, from the same folder as this command"
        )
    files = result_files(config.results) if config.results else []
    options, stored = read_options(config), history_parameters(layout.history)
    if stored.get("files") and not files:
        raise InputError(
            f"`results` is unset, but the study in {layout.outdir} had results: set them as it ran with"
        )
    if stored.get("version") != version("hodgerank"):
        raise InputError(
            f"the study in {layout.outdir} is stale: another version of hodgerank ran it; {AGAIN}"
        )
    runs, sport = read_runs(layout.history), read_sport(layout.history)
    if stored["source"] != source_fingerprint(files, options, stored["version"]):
        studied, runs = runs, read_results(files, options).runs if files else runs
        if (
            not config.holdout
            or len({digest_until(each, config.holdout[1]) for each in (studied, runs)}) > 1
        ):
            raise InputError(
                f"the study in {layout.outdir} is stale: the results have changed since it ran, and not only after a "
                f"`holdout` that the config sets; {AGAIN}"
            )
    config = with_defaults(config, runs, sport)
    train, holdout = study_periods(
        modelled_runs(runs, config.only, config.baseline), config.train, config.holdout
    )
    config = config.model_copy(update={"train": train, "holdout": holdout})

    plans = readable_plans(layout)
    if not plans and stored_plans(layout):
        raise InputError(
            f"the study in {layout.outdir} was planned by another version of hodgerank: {AGAIN}"
        )
    plans = [plan for plan in plans if plan.source == stored["source"]]
    current = [plan for plan in plans if not changed_keys(plan, config)]
    if plans and not current:
        changed = ", ".join(f"`{key}`" for key in changed_keys(plans[0], config))
        raise InputError(
            f"the study in {layout.outdir} is stale: it ran with another {changed}; {AGAIN}"
        )
    fitted = [
        plan
        for plan in current
        if all(path.exists() for path in (*plan.search_files, *plan.outputs("fit")))
    ]
    if not fitted:
        raise InputError(
            f"the study in {layout.outdir} is unfinished: its models are not fitted; run it to the end"
        )

    plan = fitted[0].settled()
    names = [
        "models",
        "fits",
        "first_stage",
        "limits",
        "periods",
        "holdout",
        "probabilities",
        "discounts",
    ]
    parameters, tables = load_tables(plan.original("fit.h5"), "fit", *names)
    config = load_config(config.model_dump(mode="json") | plan.candidates[0].settings)
    return FinishedStudy(config, runs, tables, parameters["simulated"], sport)


def readable_plans(layout: Layout) -> list[Plan]:
    """Load the stored plans, newest first, and point them at this `outdir`, which may have been moved since."""
    plans = []
    for path in sorted(stored_plans(layout), key=lambda path: -path.stat().st_mtime_ns):
        with suppress(InputError):
            plans.append(Plan.load(path).model_copy(update={"outdir": layout.outdir}))
    return plans


def changed_keys(plan: Plan, config: Config) -> list[str]:
    ran_with = load_config(plan.config)
    return [key for key in FORECASTS_DEPEND_ON if getattr(ran_with, key) != getattr(config, key)]
