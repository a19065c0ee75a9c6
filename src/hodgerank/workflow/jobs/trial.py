"""Score one trial of the search."""

from hodgerank.io.stored_tables import Tables, store_tables
from hodgerank.study.plan import Trial
from hodgerank.study.settings import FitSettings
from hodgerank.study.stages.gather import trial_ratings
from hodgerank.study.stages.trial import score_trial
from hodgerank.workflow.job import Job
from hodgerank.workflow.jobs._files import load_history, load_parts, load_plan


def run(job: Job) -> None:
    history = load_history(job)
    trial = Trial(**job.params["trial"])
    settings = FitSettings(**trial.settings)
    batches = load_parts(job, load_plan(job), trial.parts)
    rated = trial_ratings(history, settings, trial.models, batches)
    logliks = score_trial(history, rated, settings, trial.models)
    store_tables(job.outputs[0], "trial", Tables(trial.settings, {"logliks": logliks}))
    job.record_usage()
