"""Small studies with `form`, whose jobs come from the real workflow and run in this process."""

import logging
import os
import shlex
import shutil
from datetime import date
from unittest.mock import patch

import numpy as np
import pandas as pd
from snakemake.api import SnakemakeApi
from snakemake.logging import logger
from snakemake.settings.types import (
    ConfigSettings,
    OutputSettings,
    ResourceSettings,
    SharedFSUsage,
    StorageSettings,
)

from hodgerank.cli import build_parser
from hodgerank.config import load_config
from hodgerank.contests.simulator import simulate
from hodgerank.study.bundle import workflow_folder
from hodgerank.study.plan import STAGE_FILES
from hodgerank.study.planning.planner import plan_study
from hodgerank.study.workspace import remove_leftovers
from hodgerank.workflow.session import Session

SETTINGS = {
    "train": ["2020-03-01", "2020-06-14"],
    "holdout": ["2020-06-15", "2020-12-31"],
    "ratings": ["hodge", "local", "form"],
    "factors": ["jockey"],
    "solver": "scipy",
    "bootstrap": 200,
}


def ridden_races():
    """Seven months of about ten races a day, two days a week."""
    runs = simulate(seed=3, first_day=date(2020, 1, 1), years=0.58, horses=400, runs_a_year=20)
    jockeys = np.random.default_rng(0).integers(20, size=len(runs))
    return runs.astype({"race_id": str, "horse": str, "position": str}).assign(
        jockey=[f"J {n}" for n in jockeys]
    )


def dry_run(folder, settings):
    """Return the planned study, and the arguments of each `hodgerank stage` that Snakemake would run."""
    commands = []

    def collect(record):
        if getattr(record, "event", None) == "job_info" and " stage " in (record.shellcmd or ""):
            words = shlex.split(record.shellcmd)
            commands.append(words[words.index("stage") : words.index("2>&1")])
        return False

    folder.mkdir(exist_ok=True)
    package_log = logging.getLogger("hodgerank")
    with (
        patch.dict(os.environ),
        patch.multiple(package_log, propagate=True, handlers=[]),
        patch.object(logger, "filters", [collect]),
        SnakemakeApi(OutputSettings(dryrun=True)) as api,
    ):
        config, cores = ConfigSettings(config=settings), ResourceSettings(cores=1)
        storage = StorageSettings(
            shared_fs_usage=SharedFSUsage.all() - {SharedFSUsage.SOURCE_CACHE}
        )
        workflow = api.workflow(
            cores, config, storage, snakefile=workflow_folder() / "Snakefile", workdir=folder
        )
        workflow.dag().execute_workflow(executor="dryrun")
    return Session.current.study, commands


class InProcess:
    def __init__(self, folder, runs=None, **settings):
        self.folder = folder
        self.settings = (
            SETTINGS
            | settings
            | {"results": str(folder / "races.csv"), "outdir": str(folder / "results")}
        )
        if runs is not None:
            folder.mkdir(exist_ok=True)
            runs.to_csv(folder / "races.csv", index=False)

    def copy(self, folder, runs=None, **changes):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return InProcess(folder, runs, **self.settings | changes)

    def planned(self):
        return plan_study(load_config(self.settings), slots=1)

    def pending(self):
        """The days that a run would rate, by kind of rating: once for each time."""
        plan, days = self.planned().plan, {"windows": [], "form": []}
        for name in (*plan.batches, *plan.waiting):
            if not plan.batch_file(name).exists():
                batch = plan.costliest(name)
                days[plan.raters[min(batch.fingerprints)].kind] += map(str, batch.days)
        return {kind: sorted(found) for kind, found in days.items()}

    def run(self, last="bet"):
        """Run the jobs that a dry run of the Snakefile lists, in its order, as far as the stage `last`."""
        study, commands = dry_run(self.folder, self.settings)
        study.store()
        self.plan = study.plan
        later = list(STAGE_FILES)[list(STAGE_FILES).index(last) + 1 :]
        for job in map(build_parser().parse_args, commands):
            if job.stage not in later:
                job.run(job)
        remove_leftovers(self.plan)
        return self

    def settled(self):
        """The settings with the search's winner in place of the search."""
        return self.settings | self.plan.settled().candidates[0].settings | {"search": None}

    def table(self, name):
        return pd.read_csv(self.plan.original(f"{name}.csv"))

    def forecasts(self, day=""):
        """A column a model, for the races of the days whose dates start with `day`."""
        table = self.table("predictions").pivot(
            index=["race_id", "horse"], columns="model", values="probability"
        )
        return table[table.index.get_level_values("race_id").str.startswith(f"sim-{day}")]


def with_shuffled_results(runs, chosen, seed=0):
    """Within each chosen race, the positions and margins go to other runners."""
    runs, result = runs.copy(), ["position", "beaten_lengths"]
    shuffled = runs[chosen].sample(frac=1, random_state=seed).sort_values("race_id", kind="stable")
    runs.loc[chosen, result] = shuffled[result].set_axis(runs.index[chosen])
    return runs
