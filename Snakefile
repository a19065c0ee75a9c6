# The racing study: results -> history -> a solve for each daily window -> models -> bets -> report.
#
# The study is planned while this file is read: which days are still to be rated, and in which jobs. So
# `snakemake -n` shows the real jobs before anything is built. See docs/workflow.md.

from hodgerank.cli._display import show_notes_and_progress
from hodgerank.workflow.session import Session

show_notes_and_progress()
session = Session(workflow, config)
plan = session.plan

# Snakemake would not remake a missing file between two that exist, so every one is asked for.
STUDY_FILES = [
    plan.history,
    *plan.rating_files,
    *(plan.trial_file(trial) for trial in plan.trials),
    *(path for stage in plan.stages for path in plan.outputs(stage)),
    *plan.published,
]


rule all:
    input:
        study=STUDY_FILES,
        outdated=session.outdated(STUDY_FILES),


include: "workflow/rules/read.smk"
include: "workflow/rules/rate.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/gather.smk"
include: "workflow/rules/standings.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/bet.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/publish.smk"
include: "workflow/rules/archive.smk"


onstart:
    session.begin()


onsuccess:
    session.finish(succeeded=True)


onerror:
    session.finish(succeeded=False)
