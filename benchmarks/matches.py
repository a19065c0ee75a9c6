"""The studies of tennis, football and Formula One beside their peers: docs/results.md.

    python benchmarks/matches.py [CONFIG ...] [--refit-days 7]

Each study is run afresh and timed. A peer that gives ratings is tuned on the training dates, and
meets the same logit as the study's own, on the same contests. Dixon-Coles and kickscore give
chances, and are refitted through the holdout. Needs the `bench` extra.
"""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from forecasts_openskill import skills
from matches_peers import dixon_coles, elo_on_odds, kick_score, match_table, pi_ratings
from openskill.models import PlackettLuce

from hodgerank import run_study
from hodgerank.config import load_config, read_settings
from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.markets.win import WIN
from hodgerank.contests.usable import usable_outcomes
from hodgerank.market.bootstrap import estimate_ratios
from hodgerank.market.gains import book_logliks
from hodgerank.market.names import UNIFORM
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.walk_forward import Sample, book_dates, fold_starts
from hodgerank.ratings.rated import Ratings, rate_here
from hodgerank.ratings.registry import make_raters
from hodgerank.study.model_inputs import feature_table, walk_forward, with_dates
from hodgerank.study.prediction.finished_study import FinishedStudy, finished_study

EXAMPLES = [Path(f"examples/{name}.yaml") for name in ("tennis", "football", "formula-one")]
NOT_RESULTS = {"world_rank", "world_points", "grid"}
MARKET = MARKETS[WIN]

Scored = tuple[pd.Series, str]  # each holdout contest's log-likelihood, and the settings chosen


class Trial:
    """The outcomes that a study trained and scored on, on which other ratings can be tried."""

    def __init__(self, study: FinishedStudy) -> None:
        self.config = study.config
        self.history = study.history.between(date.min, study.config.holdout[1])
        train = usable_outcomes(self.history.during(self.config.train))
        holdout = usable_outcomes(self.history.during(self.config.holdout))
        self.trained = len(train)
        self.outcomes = with_dates(self.history, pd.concat([train, holdout]))
        self.contests = holdout["contest"].unique()

    def rate(self, history: History, name: str, **settings: object) -> Ratings:
        """Rate the study's days of a changed history, or with other settings."""
        dates = history.during(*self.config.periods).contests["date"]
        raters = make_raters([name], dict(self.config) | settings)
        return rate_here(history, sorted(set(dates.dt.date)), raters)

    def sample(self, rated: pd.DataFrame) -> Sample:
        """Make the sample of some ratings of the entries."""
        columns = {name: MARKET.feature(rated[name], self.history, self.outcomes) for name in rated}
        columns |= MARKET.terms(self.history, self.outcomes)
        return Sample(self.outcomes, pd.DataFrame(columns, self.outcomes.index))

    def holdout_logliks(self, sample: Sample, names: list[str]) -> pd.Series:
        return pd.Series(sample.logliks(names, [self.trained, len(self.outcomes)]), self.contests)

    def tuned(self, rate: Callable[..., pd.DataFrame], **grid: Iterable) -> Scored:
        """Choose the settings whose logit fits the training dates best, and score only those."""
        tried = []
        for values in product(*grid.values()):
            settings = dict(zip(grid, values, strict=True))
            rated = rate(**settings)
            names = list(rated)
            sample = self.sample(rated)
            tried.append((sample.fit(names, self.trained).loglik, settings, sample))
        _, settings, sample = max(tried, key=lambda each: each[0])
        chosen = ", ".join(f"{key} {value}" for key, value in settings.items())
        return self.holdout_logliks(sample, names), chosen


def form_on_results(trial: Trial) -> Scored:
    """Rate and fit `form` with no odds of any contest, no rankings and no starting grid."""
    no_odds = dict.fromkeys(trial.history.outcomes.filter(like="odds"), np.nan)
    history = History(
        trial.history.contests,
        trial.history.entries,
        trial.history.outcomes.assign(**no_odds),
        trial.history.sport,
    )
    outcomes = trial.outcomes.assign(**no_odds)
    factors = [name for name in trial.config.factors if name not in NOT_RESULTS]
    rated = trial.rate(history, "form", factors=factors)

    train = outcomes.iloc[: trial.trained]
    starts = [*fold_starts(book_dates(train)), train["date"].max().date() + timedelta(1)]
    forecasters = trial.config.model_copy(update={"factors": factors}).forecasters(WIN)
    forecasts, _ = walk_forward(forecasters, history, outcomes, rated, starts)
    features = feature_table(history, outcomes, rated, ["form"], MARKET, forecasts)
    sample = Sample(outcomes, features, ["form"])
    return trial.holdout_logliks(sample, ["form"]), f"factors {factors}"


def elo(trial: Trial, elo_k: float) -> pd.DataFrame:
    """Return Elo's ratings. A tennis player gets a second one, on the day's surface."""
    history = trial.history
    rated = trial.rate(history, "elo", elo_k=elo_k)["elo"].entries
    if "surface" not in history.columns:
        return rated
    names = history.column("competitor").astype(str) + history.column("surface").astype(str)
    entries = history.entries.assign(competitor=names.astype("category"))
    on_surface = History(history.contests, entries, history.outcomes, history.sport)
    second = trial.rate(on_surface, "elo", elo_k=elo_k)["elo"].entries
    return rated.assign(surface_elo=second["elo"])


def openskill(trial: Trial, team: tuple[str, ...], tau: float) -> pd.DataFrame:
    entries = trial.history.by_entry().fillna({"place": 99})
    return skills(entries, PlackettLuce(tau=tau), team)


def peers(trial: Trial, every: int) -> Iterator[tuple[str, Callable[[], Scored]]]:
    history = trial.history
    yield "form, results alone", partial(form_on_results, trial)
    yield "tuned Elo", partial(trial.tuned, partial(elo, trial), elo_k=[15, 25, 40, 60, 90, 140])

    teams = [("competitor",)]
    if "constructorid" in history.columns:
        teams.append(("competitor", "constructorid"))
    for team in teams:
        rate = partial(openskill, trial, team)
        yield f"OpenSkill {team}", partial(trial.tuned, rate, tau=[0.1, 0.25, 0.6, 1.5])
    if not history.sport.two_sided:
        return

    matches = match_table(history)
    first = trial.config.holdout[0]
    draws = history.sport.draws
    refits = f"refitted every {every} days"
    grid = {"k": [0.2, 0.3, 0.4, 0.5], "score_weight": [0, 0.1, 0.2, 0.4]}
    yield "Elo on past odds", partial(trial.tuned, partial(elo_on_odds, matches), **grid)
    yield "kickscore", lambda: (kick_score(matches, first, every, draws), refits)
    if draws:
        rate = partial(pi_ratings, matches)
        yield "pi-ratings", partial(trial.tuned, rate, alpha=[0.04, 0.08, 0.15, 0.25])
        yield "Dixon-Coles", lambda: (dixon_coles(matches, first, every), refits)


def timed_study(path: Path) -> FinishedStudy:
    settings = read_settings(path)
    settings.pop("outdir", None)
    started = time.perf_counter()
    started_cpu = time.process_time()
    study = run_study(**settings)
    seconds = time.perf_counter() - started
    cpu = time.process_time() - started_cpu
    print(f"\n{path}: the study took {seconds:.0f} s, and {cpu:.0f} s of CPU\n")
    return finished_study(load_config(study.settings))


def print_scores(study: FinishedStudy, every: int) -> None:
    holdout = study.fit.tables["holdout"]
    books = Groups.of(holdout["book"])
    own = book_logliks(holdout, study.fit.tables["probabilities"])

    def show(name: str, logliks: np.ndarray, notes: str = "") -> None:
        behind = (own["form"].to_numpy() - logliks)[None]
        days = own["date"].to_numpy()
        gap = estimate_ratios(days, behind, np.ones_like(behind), BootstrapParameters())
        interval = f"{gap.estimate[0]:+.4f} ({gap.low[0]:+.4f} to {gap.high[0]:+.4f})"
        r2 = 1 + logliks.sum() / np.log(books.size).sum()
        print(f"| {name} | {-logliks.mean():.4f} | {r2:.4f} | {interval} | {notes} |", flush=True)

    print(f"| {len(books):,} contests | log loss | R² | log loss less form's | notes |")
    print("|---|---|---|---|---|")
    for name in own.columns.drop(["date", UNIFORM]):
        show(name, own[name].to_numpy())
    trial = Trial(study)
    for name, peer in peers(trial, every):
        started = time.process_time()
        logliks, settings = peer()
        notes = f"{settings}; {time.process_time() - started:.0f} s of CPU"
        show(name, logliks.loc[trial.contests].to_numpy(), notes)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("configs", type=Path, nargs="*", default=EXAMPLES)
    parser.add_argument(
        "--refit-days", type=int, default=7, help="how often the slow peers are fitted again"
    )
    arguments = parser.parse_args()
    for path in arguments.configs:
        print_scores(timed_study(path), arguments.refit_days)


if __name__ == "__main__":
    main()
