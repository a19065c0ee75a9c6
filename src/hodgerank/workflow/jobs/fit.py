"""Fit one market's models, and score them on the holdout."""

from threadpoolctl import threadpool_limits

from hodgerank.io.stored_tables import load_tables
from hodgerank.study.settings import FitSettings
from hodgerank.study.stages.fit import fit_models
from hodgerank.study.stages.gather import joined_ratings
from hodgerank.workflow.job import Job
from hodgerank.workflow.jobs._files import finish, load_batches, load_history


def run(job: Job) -> None:
    history = load_history(job)
    settings = FitSettings.taken_from(job.settings())
    rated = joined_ratings(history, settings.periods, load_batches(job, settings.raters))
    win_fit = load_tables(job.input("fit.h5"), "fit") if job.has("fit.h5") else None
    with threadpool_limits(job.cores):  # a fork inherits the server's one thread
        fit = fit_models(history, rated, settings, job.params["market"], win_fit)

    _, chosen = job.search_result()
    origin = {"settings": job.params["settings"], "digest": job.params["digest"], "winner": chosen}
    fit.parameters["origin"] = origin
    finish(job, fit, history.sport)
