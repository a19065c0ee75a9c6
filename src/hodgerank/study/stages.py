"""Running the stages that follow the ratings, each on the files that the plan names."""

from typing import cast

from hodgerank.config import load_config
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.study.plan import Period, Plan, shown_settings
from hodgerank.study.workspace import record_checksums


def run_stage(plan: Plan, stage: str) -> None:
    {"gather": gather, "fit": fit, "bet": bet, "report": report}[stage](plan)
    record_checksums(plan, stage)


def gather(plan: Plan) -> None:
    from hodgerank.study.gather import gather_ratings

    gather_ratings(plan)


def fit(plan: Plan) -> None:
    from hodgerank.study.fit import fit_models

    config = load_config(plan.config)
    fit_models(
        plan.history,
        plan.original("ratings.h5"),
        plan.folder("fit"),
        names=config.ratings,
        train=cast(Period, config.train),
        holdout=cast(Period, config.holdout),
        bootstrap=config.group(BootstrapParameters),
    )


def bet(plan: Plan) -> None:
    from hodgerank.study.bet import place_bets

    config = load_config(plan.config)
    staking, bootstrap = config.group(StakingParameters), config.group(BootstrapParameters)
    place_bets(plan.original("fit.h5"), plan.folder("bet"), staking=staking, bootstrap=bootstrap)


def report(plan: Plan) -> None:
    from hodgerank.report import write_report

    write_report(
        plan.original("report.html"),
        history=plan.history,
        ratings=plan.original("ratings.h5"),
        fit=plan.original("fit.h5"),
        bets=plan.original("bets.h5"),
        config=shown_settings(plan.config),
    )
