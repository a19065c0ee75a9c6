"""Fit one market's models, and score them on the holdout."""

from threadpoolctl import threadpool_limits

from hodgerank.io.stored_tables import load_tables
from hodgerank.study.settings import FitSettings
from hodgerank.study.stages.fit import fit_models
from hodgerank.study.stages.gather import from_tables
from hodgerank.workflow.job import Job
from hodgerank.workflow.jobs._files import finish, load_history


def run(job: Job) -> None:
    history = load_history(job)
    ratings = from_tables(load_tables(job.input("ratings.h5"), "ratings", without="ratings"))
    settings = FitSettings.taken_from(job.settings())
    win_fit = load_tables(job.input("fit.h5"), "fit") if job.has("fit.h5") else None
    with threadpool_limits(job.cores):  # a fork inherits the server's one thread
        fit = fit_models(history, ratings.rated, settings, job.params["market"], win_fit)

    _, chosen = job.search_result()
    origin = {"settings": job.params["settings"], "digest": job.params["digest"], "winner": chosen}
    fit.parameters["origin"] = origin
    finish(job, fit, history.sport)
