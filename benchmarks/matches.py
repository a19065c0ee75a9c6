"""The studies of tennis, football and Formula One beside their peers: docs/results.md.

    python benchmarks/matches.py [CONFIG ...] [--peers NAME ...]

Each study is run afresh and timed. A peer is a function as any user would write it, and a study's
`search` tunes it inside the training dates. Its ratings then meet the same logit as the study's
own, on the same contests, and its chances are scored as they stand. Needs the `bench` extra.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank import run_study
from hodgerank.config import load_config, read_settings
from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.names import WIN
from hodgerank.contests.usable import usable_outcomes
from hodgerank.market.bootstrap import estimate_ratios
from hodgerank.market.features import centred_in_groups
from hodgerank.market.gains import book_logliks
from hodgerank.market.logit import log_softmax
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
ROOT = Path(__file__).parents[1]

ELO_KS = [15, 25, 40, 60, 90, 140]
# A search uses only the latest training contests, and refits a slow peer less often, to save time.
SEARCHED_CONTESTS = 5000
SLOW_EVERY_DAYS, SLOW_EVERY_DAYS_IN_SEARCH = 7, 56
SEARCH_HOLDOUT = timedelta(90)  # a study needs one, so the search's is the end of the training

Scored = tuple[pd.Series, str]  # each holdout contest's log-likelihood, and the settings chosen


class Peer(NamedTuple):
    file: str  # in which its function is `rate`
    grid: dict[str, list]
    parameters: dict[str, object] | None = None
    is_slow: bool = False

    def entry(self, every_days: int, **chosen: object) -> dict[str, object]:
        """Return its entry of `functions`. A quick peer is called every day."""
        return {
            "function": f"{ROOT / self.file}:rate",
            "parameters": (self.parameters or {}) | chosen,
            "every_days": every_days if self.is_slow else 1,
        }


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
        contests = [self.history.entries["contest"][rated.index].to_numpy()]
        columns = MARKET.terms(self.history, self.outcomes)
        for name, values in rated.items():
            centred = pd.Series(centred_in_groups(values.to_numpy(), contests), rated.index)
            columns[name] = MARKET.feature(centred, self.history, self.outcomes)
        return Sample(self.outcomes, pd.DataFrame(columns, self.outcomes.index))

    def holdout_logliks(self, sample: Sample, names: list[str]) -> pd.Series:
        return pd.Series(sample.logliks(names, [self.trained, len(self.outcomes)]), self.contests)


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


def tuned_elo(trial: Trial) -> Scored:
    """Choose the K whose logit fits the training dates best, and score only that."""
    tried = []
    for elo_k in ELO_KS:
        rated = elo(trial, elo_k)
        sample = trial.sample(rated)
        tried.append((sample.fit(list(rated), trial.trained).loglik, elo_k, sample))
    _, elo_k, sample = max(tried, key=lambda each: each[0])
    return trial.holdout_logliks(sample, list(rated)), f"elo_k {elo_k}"


def searched(trial: Trial, peer: Peer) -> dict[str, object]:
    """Return the parameters that a study's search chooses, inside the training dates."""
    dates = book_dates(trial.outcomes.iloc[: trial.trained]).dt.date
    first, last = dates.tail(SEARCHED_CONTESTS).iloc[[0, -1]]
    study = run_study(
        trial.config.results,
        train=[first, last - SEARCH_HOLDOUT],
        holdout=[last - SEARCH_HOLDOUT + timedelta(1), last],
        ratings=["peer"],
        functions={"peer": peer.entry(SLOW_EVERY_DAYS_IN_SEARCH)},
        search={f"peer.{key}": values for key, values in peer.grid.items()},
    )
    table = study.search.rename(columns=lambda name: name.removeprefix("peer."))
    print(table[[*peer.grid, "validation_r2"]].to_string(), file=sys.stderr)
    return table.loc[table["chosen"], list(peer.grid)].to_dict("records")[0]


def tuned(trial: Trial, peer: Peer) -> Scored:
    """Score the winner of a peer's search on the holdout."""
    chosen = searched(trial, peer)
    notes = ", ".join(f"{key} {value}" for key, value in chosen.items())
    functions = {"peer": peer.entry(SLOW_EVERY_DAYS, **chosen)}
    if not peer.is_slow:
        rated = trial.rate(trial.history, "peer", functions=functions)["peer"].entries
        if len(rated.columns) > 1:  # the further columns are the rating's parts
            rated = rated.drop(columns="peer")
        return trial.holdout_logliks(trial.sample(rated), list(rated)), notes

    # The slow peers give chances, which need no fit and so no training days.
    holdout = trial.outcomes.iloc[trial.trained :]
    days = sorted(set(holdout["date"].dt.date))
    rated = rate_here(trial.history, days, make_raters(["peer"], {"functions": functions}))
    strength = feature_table(trial.history, holdout, rated, ["peer"], MARKET)["peer"].fillna(0)
    books = Groups.of(holdout["book"])
    logliks = books.sum(holdout["won"].to_numpy() * log_softmax(strength.to_numpy(), books))
    return pd.Series(logliks, trial.contests), notes


def function_peers(history: History) -> dict[str, Peer]:
    """List the peers that suit a sport, with the values to try."""
    taus = {"tau": [0.1, 0.25, 0.6, 1.5]}
    peers = {"OpenSkill": Peer("benchmarks/peers/open_skill.py", taus)}
    if "constructorid" in history.columns:
        team = {"team": ["competitor", "constructorid"]}
        peers["OpenSkill with the car"] = Peer("benchmarks/peers/open_skill.py", taus, team)
    if not history.sport.two_sided:
        return peers

    steps = {"k": [0.2, 0.35, 0.5], "score_weight": [0, 0.1, 0.25]}
    peers["Elo on past odds"] = Peer("benchmarks/peers/elo_on_odds.py", steps)
    if not history.sport.draws:
        drifts = {"variance": [0.2, 0.5], "years_to_change": [2, 6, 18]}
        peers["kickscore"] = Peer("examples/kick.py", drifts, {"margin": 0}, is_slow=True)
        return peers

    drifts = {"variance": [0.3, 1], "years_to_change": [20, 80]}
    # Divisions are linked only by promotion, which takes more years and iterations to tell.
    thorough = {"years": 5, "iterations": 30}
    decays = {"decay": [0.0005, 0.001, 0.002, 0.004], "years": [2, 5]}
    peers["kickscore"] = Peer("examples/kick.py", drifts, thorough, is_slow=True)
    peers["pi-ratings"] = Peer("benchmarks/peers/pi_ratings.py", {"alpha": [0.04, 0.08, 0.15]})
    peers["Dixon-Coles"] = Peer("examples/dixon_coles.py", decays, is_slow=True)
    return peers


def peers(trial: Trial) -> Iterator[tuple[str, Callable[[], Scored]]]:
    yield "form, results alone", partial(form_on_results, trial)
    yield "tuned Elo", partial(tuned_elo, trial)
    for name, peer in function_peers(trial.history).items():
        yield name, partial(tuned, trial, peer)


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


def print_scores(study: FinishedStudy, wanted: Sequence[str] | None) -> None:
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
    for name, peer in peers(trial):
        if wanted is not None and name not in wanted:
            continue
        started = time.process_time()
        logliks, settings = peer()
        notes = f"{settings}; {time.process_time() - started:.0f} s of CPU"
        show(name, logliks.loc[trial.contests].to_numpy(), notes)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("configs", type=Path, nargs="*", default=EXAMPLES)
    parser.add_argument("--peers", nargs="*", help="only these, such as kickscore")
    arguments = parser.parse_args()
    for path in arguments.configs:
        print_scores(timed_study(path), arguments.peers)


if __name__ == "__main__":
    main()
