"""Join the batches into the tables of ratings and of windows."""

from datetime import date

from hodgerank.io.stored_tables import load_tables
from hodgerank.study.settings import Periods, RatingChoice
from hodgerank.study.stages.gather import as_tables, gather_ratings
from hodgerank.workflow.job import Job
from hodgerank.workflow.jobs._files import finish, load_batches, load_history


def run(job: Job) -> None:
    history = load_history(job)
    choice = RatingChoice.taken_from(job.settings())
    periods = Periods.taken_from(job.settings()).periods
    batches = load_batches(job, choice.raters)

    harmonic = {}
    for path in job.inputs:
        if path.parent.name == "harmonic":
            day = date.fromisoformat(path.stem)
            harmonic[day] = load_tables(path, "harmonic").parameters["share"]

    ratings = gather_ratings(history, periods, batches, harmonic)
    finish(job, as_tables(history, ratings, choice.ratings), history.sport)
