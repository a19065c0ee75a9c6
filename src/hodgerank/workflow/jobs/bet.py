"""Simulate one market's bets on the holdout."""

from hodgerank.io.stored_tables import load_tables
from hodgerank.study.settings import BetSettings
from hodgerank.study.stages.bet import place_bets
from hodgerank.workflow.job import Job
from hodgerank.workflow.jobs._files import finish, load_history


def run(job: Job) -> None:
    history = load_history(job)
    fit = load_tables(job.input("fit.h5"), "fit")
    bets = place_bets(history, fit, BetSettings(**job.params["settings"]), job.params["market"])
    finish(job, bets, history.sport)
