"""Write the report, its figures and its tables."""

from hodgerank.contests.results import load_results
from hodgerank.io.stored_tables import Tables, load_tables
from hodgerank.study.layout import Layout, market_prefix
from hodgerank.study.leftovers import current_benchmarks
from hodgerank.study.report.page import make_report
from hodgerank.study.stages.gather import from_tables
from hodgerank.study.tables import write_report
from hodgerank.study.usage import core_hours
from hodgerank.workflow.job import Job
from hodgerank.workflow.jobs._files import finish, is_simulated, load_plan


def run(job: Job) -> None:
    layout = Layout(job.input("history.h5").parent)
    results = load_results(job.input("history.h5"))
    ratings = load_tables(job.input("ratings.h5"), "ratings")
    settings = job.settings()
    report = make_report(
        results.history,
        results.counts,
        from_tables(ratings),
        load_tables(job.input("standings.h5"), "standings"),
        {market: _load_market(layout, market) for market in settings["markets"]},
        load_tables(job.input("search.h5"), "search") if job.has("search.h5") else None,
        settings,
        is_simulated(job),
        core_hours=core_hours(current_benchmarks(layout, load_plan(job))),
    )
    finish(job, write_report(*report, layout.outdir), results.sport)


def _load_market(layout: Layout, market: str) -> tuple[Tables, Tables]:
    prefix = market_prefix(market)
    fit = load_tables(layout.stored("fit", prefix), "fit")
    bets = load_tables(layout.stored("bet", prefix), "bets")
    return fit, bets
