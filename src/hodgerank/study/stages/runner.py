"""Running a job of the study on the files that its plan names. Each imports only what it needs."""

from hodgerank.errors import InputError
from hodgerank.study.plan import Plan, shown_settings


def run_job(plan: Plan, stage: str, name: str = "") -> None:
    """Run one job in this process.

    Args:
        plan: The study's stored plan.
        stage: `rate`, `trial`, or one of the plan's stages.
        name: For `rate` and `trial`, the batch or trial.
    """
    if stage == "rate":
        from hodgerank.study.stages.rate import run_rating_job

        run_rating_job(plan, name)
    elif stage == "trial":
        from hodgerank.study.search.trials import score_trial

        score_trial(plan, name)
    else:
        run_stage(plan, stage)


def run_stage(plan: Plan, stage: str) -> None:
    from hodgerank.study.workspace import record_checksums

    if stage not in plan.stages:
        raise InputError(f"the plan has no {stage}")
    if stage == "search":
        search(plan)
    else:
        {"gather": gather, "standings": standings, "fit": fit, "bet": bet, "report": report}[stage](
            plan.settled()
        )
    record_checksums(plan, stage)


def search(plan: Plan) -> None:
    from hodgerank.config import load_config
    from hodgerank.market.parameters import BootstrapParameters
    from hodgerank.study.search.choose import choose_settings

    choose_settings(plan, load_config(plan.config).group(BootstrapParameters))


def gather(plan: Plan) -> None:
    from hodgerank.study.stages.gather import gather_ratings

    gather_ratings(plan)


def standings(plan: Plan) -> None:
    from hodgerank.config import load_config
    from hodgerank.study.stages.standings import write_standings

    write_standings(plan.history, plan.folder("standings"), load_config(plan.config))


def fit(plan: Plan) -> None:
    from hodgerank.config import load_config
    from hodgerank.contests.history import read_sport
    from hodgerank.study.stages.fit import fit_models

    with read_sport(plan.history).speaking():
        fit_models(
            plan.history, plan.original("ratings.h5"), plan.folder("fit"), load_config(plan.config)
        )


def bet(plan: Plan) -> None:
    from hodgerank.config import load_config
    from hodgerank.study.stages.bet import place_bets

    place_bets(plan.history, plan.original("fit.h5"), plan.folder("bet"), load_config(plan.config))


def report(plan: Plan) -> None:
    from hodgerank.study.report.page import write_report

    write_report(
        plan.original("report.html"),
        history=plan.history,
        ratings=plan.original("ratings.h5"),
        standings=plan.original("standings.h5"),
        fit=plan.original("fit.h5"),
        bets=plan.original("bets.h5"),
        search=plan.original("search.h5") if "search" in plan.stages else None,
        config=shown_settings(plan.config),
    )
