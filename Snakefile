# The racing study: results -> history -> a solve for each daily window -> models -> bets -> report.
#
# The study is planned while this file is read: which days are still to be rated, and in which jobs. So
# `snakemake -n` shows the real jobs before anything is built. See docs/workflow.md.

import shlex
import sys
from pathlib import Path

from hodgerank.cli._workflow import Run, inherited_plan

if workflow.is_main_process:
    config_files = [Path(workflow.basedir, "config.yaml"), *workflow.overwrite_configfiles]
    study = Run(config_files, config, workflow.resource_settings.cores, workflow.resource_settings.nodes)
    plan = study.plan
else:
    plan = inherited_plan()

PLAN_FILE = str(plan.file)
HODGERANK = shlex.join([sys.executable, "-P", "-m", "hodgerank"])


rule all:
    input:
        # Snakemake would not remake a missing file between two that exist, so every one is asked for.
        plan.rating_files,
        [plan.trial_file(trial) for trial in plan.trials],
        [plan.outputs(stage) for stage in plan.stages],
        plan.published,


include: "workflow/rules/rate.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/gather.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/bet.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/publish.smk"
include: "workflow/rules/archive.smk"


onstart:
    study.begin(on_cluster=workflow.non_local_exec)
    # Cluster jobs read the plan, not the config, which Snakemake would pass through their shells badly quoted.
    workflow.config_settings.config_args = None
    workflow.config_settings.configfiles = []


onsuccess:
    study.finish()


onerror:
    study.name_earlier_files()
