"""Read and check the results, store them, and plan the study."""

from hodgerank.config import load_config
from hodgerank.contests.results import store_results
from hodgerank.io.atomic import written_aside
from hodgerank.study.grid import read_options
from hodgerank.study.layout import Layout
from hodgerank.study.planning.planner import plan_study
from hodgerank.study.planning.trial_calls import store_trial_calls
from hodgerank.study.source import read_for_study, source_parameters
from hodgerank.workflow.claim import mark_outdir
from hodgerank.workflow.job import Job


def run(job: Job) -> None:
    claim, _reminder, *files = job.inputs
    history_file, plan_file = job.outputs
    layout = Layout(history_file.parent)
    mark_outdir(layout, claim)  # as a module, the study has no `onstart`

    config = load_config(job.params["settings"])
    options = read_options(config)
    results = read_for_study(files, config)
    plan = plan_study(results, config, layout).model_copy(update={"source": job.params["source"]})

    store_results(results, history_file, source_parameters(files, options, results))
    store_trial_calls(layout.trial_calls, plan.trial_calls)
    with written_aside(plan_file) as scratch:
        scratch.write_text(plan.model_dump_json(), encoding="utf-8")
    job.record_usage()
