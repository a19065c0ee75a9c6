"""Simulate one market's bets on the holdout."""

from hodgerank.contests.markets import MARKETS
from hodgerank.io.stored_tables import load_tables
from hodgerank.study.layout import Layout, market_prefix
from hodgerank.study.settings import BetSettings
from hodgerank.study.stages.bet import place_bets
from hodgerank.workflow.job import Job
from hodgerank.workflow.jobs._files import finish, load_history


def run(job: Job) -> None:
    history = load_history(job)
    layout = Layout(job.input("history.h5").parent)
    fits = {}
    for name in MARKETS:
        path = layout.stored("fit", market_prefix(name))
        if path in job.inputs:
            fits[name] = load_tables(path, "fit")
    market = job.params["market"]
    bets = place_bets(history, fits[market], BetSettings(**job.params["settings"]), market, fits)
    finish(job, bets, history.sport)
