"""Rate everyone as of the day after the last result."""

from hodgerank.study.settings import RatingChoice
from hodgerank.study.stages.standings import standings
from hodgerank.workflow.job import Job
from hodgerank.workflow.jobs._files import finish, load_history


def run(job: Job) -> None:
    history = load_history(job)
    finish(job, standings(history, RatingChoice(**job.settings())), history.sport)
