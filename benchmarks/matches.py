"""The studies of tennis, football and Formula One beside their peers, on the same contests: docs/results.md.

    python benchmarks/matches.py [CONFIG ...] [--refit-days 7]

Each study is run afresh and timed. A peer that gives ratings is tuned on the training dates, and meets the same logit
as the study's own. Dixon-Coles and kickscore give chances, and are refitted through the holdout. Needs the `bench`
extra.
"""

import argparse
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from forecasts_openskill import skills
from matches_peers import dixon_coles, elo_on_odds, kick_score, pi_ratings
from openskill.models import PlackettLuce

from hodgerank.config import load_config, read_settings
from hodgerank.contests.outcomes import outcome_table
from hodgerank.market.bootstrap import estimate_ratios
from hodgerank.market.gains import race_logliks
from hodgerank.market.names import UNIFORM
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.races import Races, dated
from hodgerank.contests.usable import usable_runs
from hodgerank.market.walk_forward import Sample, fold_starts
from hodgerank.study.prediction.finished_study import FinishedStudy, finished_study
from hodgerank.ratings.factors import numbers
from hodgerank.ratings.in_memory import rate_runs
from hodgerank.study.model_inputs import walk_forward, with_columns
from hodgerank.ratings.registry import make_raters

EXAMPLES = [Path(f"examples/{name}.yaml") for name in ("tennis", "football", "formula-one")]
NOT_RESULTS = {"world_rank", "world_points", "grid"}
Peer = Callable[
    [], tuple[pd.Series, str]
]  # gives each holdout contest's log-likelihood, and its chosen settings


def periods(study: FinishedStudy, rated: pd.DataFrame) -> list[pd.DataFrame]:
    """Return the outcomes that the study trained and scored on, with the columns of `rated`."""
    rows = with_columns(study.runs, rated)[usable_runs(study.runs)]
    return [outcome_table(dated(rows, period), study.sport) for period in study.config.periods]


def holdout_logliks(train: pd.DataFrame, holdout: pd.DataFrame, names: list[str]) -> pd.Series:
    logliks = Sample([train, holdout], names, ["form"]).logliks(
        names, [len(train), len(train) + len(holdout)]
    )
    return pd.Series(logliks, holdout["race_id"].astype(str).unique())


def tuned(
    study: FinishedStudy, rate: Callable[..., pd.DataFrame], **grid: Iterable
) -> tuple[pd.Series, str]:
    """Choose the settings whose logit fits the training dates best, and score only those on the holdout."""
    tried = []
    for values in product(*grid.values()):
        rated = rate(**(settings := dict(zip(grid, values, strict=True))))
        train, holdout = periods(study, rated)
        tried.append(
            (
                Sample([train], list(rated)).fit(list(rated), len(train)).loglik,
                settings,
                train,
                holdout,
            )
        )
    _, settings, train, holdout = max(tried, key=lambda each: each[0])
    return holdout_logliks(train, holdout, list(rated)), ", ".join(
        f"{key} {each}" for key, each in settings.items()
    )


def own_rating(
    study: FinishedStudy, runs: pd.DataFrame, name: str, **settings: object
) -> pd.DataFrame:
    days = sorted(
        set(dated(runs, (study.config.periods[0][0], study.config.periods[1][1]))["date"].dt.date)
    )
    rated = rate_runs(runs, days, make_raters([name], dict(study.config) | settings), study.sport)
    return rated.drop(columns=runs.columns)


def form_on_results(study: FinishedStudy) -> tuple[pd.Series, str]:
    """Rate and fit `form` with no odds of any contest, no rankings and no starting grid."""
    no_odds = dict.fromkeys(study.runs.filter(like="odds"), np.nan)
    settings = {"factors": [name for name in study.config.factors if name not in NOT_RESULTS]}
    train, holdout = periods(
        study, own_rating(study, study.runs.assign(**no_odds), "form", **settings)
    )
    rows = pd.concat([train, holdout], ignore_index=True).assign(**no_odds)
    starts = [*fold_starts(train), train["date"].max().date() + timedelta(1)]
    rows = walk_forward(rows, make_raters(["form"], dict(study.config) | settings), starts)[0]
    return holdout_logliks(
        rows[: len(train)], rows[len(train) :], ["form"]
    ), f"factors {settings['factors']}"


def peers(study: FinishedStudy, every: int) -> Iterator[tuple[str, Peer]]:
    runs, first = (
        study.runs[study.runs["date"] <= pd.Timestamp(study.config.holdout[1])],
        study.config.holdout[0],
    )
    placed = runs.assign(place=np.nan_to_num(numbers(runs["position"]), nan=99))
    teams = [("horse",), *[("horse", "constructorid")] * ("constructorid" in runs)]

    def openskill(tau: float, team: tuple[str, ...]) -> pd.DataFrame:
        return skills(placed, PlackettLuce(tau=tau), team)

    def elo(elo_k: float) -> pd.DataFrame:
        """Give a tennis player a second rating, on the day's surface."""
        rated = own_rating(study, runs, "elo", elo_k=elo_k)
        if "surface" in runs:
            on_surface = runs.assign(
                horse=pd.Categorical(runs["horse"].astype(str) + runs["surface"].astype(str))
            )
            rated["surface_elo"] = own_rating(study, on_surface, "elo", elo_k=elo_k)["elo"]
        return rated

    yield "form, results alone", partial(form_on_results, study)
    yield "tuned Elo", partial(tuned, study, elo, elo_k=[15, 25, 40, 60, 90, 140])
    for team in teams:
        yield (
            f"OpenSkill {team}",
            partial(tuned, study, partial(openskill, team=team), tau=[0.1, 0.25, 0.6, 1.5]),
        )
    if study.sport.matches:
        grid = {"k": [0.2, 0.3, 0.4, 0.5], "score_weight": [0, 0.1, 0.2, 0.4]}
        yield "Elo on past odds", partial(tuned, study, partial(elo_on_odds, runs), **grid)
        yield "kickscore", lambda: (kick_score(runs, first, every), f"refitted every {every} days")
    if study.sport.draws:
        yield (
            "pi-ratings",
            partial(tuned, study, partial(pi_ratings, runs), alpha=[0.04, 0.08, 0.15, 0.25]),
        )
        yield (
            "Dixon-Coles",
            lambda: (dixon_coles(runs, first, every), f"refitted every {every} days"),
        )


def run_study(config: Path, outdir: str) -> FinishedStudy:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, used = time.perf_counter(), cpu()
    command = [
        sys.executable,
        "-m",
        "hodgerank",
        "study",
        config,
        "--cores",
        "2",
        "--config",
        f"outdir={outdir}",
    ]
    subprocess.run(command, check=True)
    print(
        f"\n{config}: the study took {time.perf_counter() - started:.0f} s, and {cpu() - used:.0f} s of CPU\n"
    )
    return finished_study(load_config(read_settings(config) | {"outdir": outdir}))


def print_scores(study: FinishedStudy, every: int) -> None:
    holdout = study.tables["holdout"]
    races, contests = Races.of(holdout), holdout["race_id"].astype(str).unique()
    own = race_logliks(holdout, study.tables["probabilities"]).drop(columns=["date", UNIFORM])

    def show(name: str, logliks: np.ndarray, notes: str = "") -> None:
        days, behind = (
            holdout["date"].to_numpy()[races.start],
            (own["form"].to_numpy() - logliks)[None],
        )
        gap = estimate_ratios(days, behind, np.ones_like(behind), BootstrapParameters())
        print(
            f"| {name} | {-logliks.mean():.4f} | {1 + logliks.sum() / np.log(races.size).sum():.4f} "
            f"| {gap.estimate[0]:+.4f} ({gap.low[0]:+.4f} to {gap.high[0]:+.4f}) | {notes} |",
            flush=True,
        )

    print(
        f"| {len(races):,} contests | log loss | R² | log loss less form's | notes |\n|---|---|---|---|---|"
    )
    for name, logliks in own.items():
        show(name, logliks.to_numpy())
    for name, peer in peers(study, every):
        started = time.process_time()
        logliks, settings = peer()
        show(
            name,
            logliks[contests].to_numpy(),
            f"{settings}; {time.process_time() - started:.0f} s of CPU",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("configs", type=Path, nargs="*", default=EXAMPLES)
    parser.add_argument(
        "--refit-days", type=int, default=7, help="how often the slow peers are fitted again"
    )
    arguments = parser.parse_args()
    for path in arguments.configs:
        with TemporaryDirectory() as folder:
            print_scores(run_study(path, folder), arguments.refit_days)
