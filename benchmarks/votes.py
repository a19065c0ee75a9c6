"""Measure `hodgerank.rank` on votes: accuracy, calibration and speed, beside choix, evalica and
arena-rank.

    python benchmarks/votes.py [order] [loss] [coverage] [cycles] [asking] [arena] [million]

`loss` and `arena` need the `bench` extra, and `arena` also needs arena-rank, which pins its own
NumPy. All the parts take about ten minutes. Times are CPU seconds, and every simulation is seeded.
"""

import argparse
import logging
import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import numpy as np
import pandas as pd
from job import peak_megabytes
from scipy.special import expit, xlogy
from scipy.stats import kendalltau
from vote_cases import SCHEDULES, covered, population_scores, schedule, simulate

import hodgerank

DATA = Path(os.environ.get("HODGERANK_SHARED", Path(__file__).parents[2] / "shared")) / "data"


def timed(work: Callable[[], Any], repeats: int = 1) -> float:
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        seconds.append(time.process_time() - started)
    return float(np.median(seconds))


def tau(table: pd.DataFrame, truth: np.ndarray) -> float:
    return kendalltau(table["score"], truth[table["item"]]).statistic


def rated_schedule(seed: int, items: int, games: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Pair neighbours by their running Elo ratings in each round, as a game server does."""
    random, rounds = np.random.default_rng(seed), []
    truth, rating = random.normal(size=items), np.zeros(items)
    for _ in range(games):
        a, b = np.argsort(rating + 0.15 * random.normal(size=items)).reshape(-1, 2).T
        won = (random.random(len(a)) < expit(truth[a] - truth[b])) * 1.0
        change = 0.2 * (won - expit(rating[a] - rating[b]))
        rating[a], rating[b] = rating[a] + change, rating[b] - change
        rounds.append(pd.DataFrame({"a": a, "b": b, "outcome": won}))
    return pd.concat(rounds), truth


def order() -> None:
    print(
        "Kendall's tau on 100 items, 30 runs: default | ridge Bradley-Terry at the best of 0.01, "
        "0.1, 1 | plain"
    )
    settings: list[dict[str, Any]] = [
        {},
        {"prior": 0.01},
        {"prior": 0.1},
        {"prior": 1},
        {"plain": True},
    ]
    for kind in [*SCHEDULES, "loose matchmaking", "neighbours", "rated"]:
        for games in 12, 50, 200:
            runs = [
                rated_schedule(s, 100, games) if kind == "rated" else simulate(s, 100, games, kind)
                for s in range(30)
            ]
            ours, *ridge, plain = (
                np.mean([tau(hodgerank.rank(v, **given), t) for v, t in runs]) for given in settings
            )
            print(f"  {kind:18}{games:4} games: {ours:.3f} | {max(ridge):.3f} | {plain:.3f}")


def real_votes() -> Iterator[tuple[str, list[pd.DataFrame]]]:
    llm = pd.read_csv(DATA / "pairs/llm-votes.csv")
    outcome = llm["winner"].map({"left": 1, "tie": 0.5, "right": 0})
    yield "llm-votes", [pd.DataFrame({"a": llm["left"], "b": llm["right"], "outcome": outcome})]
    videos = pd.read_csv(DATA / "pairs/video-quality.csv").groupby("reference")
    yield (
        "videos",
        [pd.DataFrame({"a": v["winner"], "b": v["loser"], "outcome": 1.0}) for _, v in videos],
    )
    years = [
        pd.read_excel(DATA / f"contests/tennis-atp/{year}.xlsx", engine="calamine")
        for year in range(2015, 2018)
    ]
    yield (
        "ATP",
        [
            pd.DataFrame(
                {"a": y["Winner"].str.strip(), "b": y["Loser"].str.strip(), "outcome": 1.0}
            )
            for y in years
        ],
    )


def peer_chances(train: pd.DataFrame, test: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    import choix
    import evalica

    codes, items = pd.concat([train["a"], train["b"]]).factorize()
    a, b = items.get_indexer(test["a"]), items.get_indexer(test["b"])
    wins = np.zeros((len(items), len(items)))
    np.add.at(wins, tuple(codes.reshape(2, -1)), train["outcome"])
    np.add.at(wins, tuple(codes.reshape(2, -1)[::-1]), 1 - train["outcome"])
    times = (
        2 if (wins % 1).any() else 1
    )  # choix has no ties, so a tie is one win each and a win is two
    listed = np.repeat(np.argwhere(wins), (times * wins[wins > 0]).astype(int), axis=0).tolist()
    for alpha in (0.1, 0.3, 1, 2) if len(items) > 16 else ():  # it takes minutes on the videos
        scores = choix.opt_pairwise(len(items), listed, alpha=alpha * times, tol=1e-3)
        yield f"choix opt_pairwise {alpha}", expit(scores[a] - scores[b])
    for alpha in 0.003, 0.01, 0.03, 0.1, 0.3:
        scores = choix.ilsr_pairwise_dense(wins, alpha=alpha, max_iter=1000, tol=1e-5)
        yield f"choix ilsr {alpha}", expit(scores[a] - scores[b])
    winners = (
        train["outcome"]
        .map({1: evalica.Winner.X, 0.5: evalica.Winner.Draw, 0: evalica.Winner.Y})
        .tolist()
    )
    strengths = (
        evalica.bradley_terry(train["a"], train["b"], winners).scores.reindex(items).to_numpy()
        + 1e-12
    )
    yield "evalica bradley_terry", strengths[a] / (strengths[a] + strengths[b])
    for k in 4, 16, 32, 48:
        points = evalica.elo(train["a"], train["b"], winners, k=k).scores.reindex(items).to_numpy()
        yield f"evalica elo {k}", expit((points[a] - points[b]) * np.log(10) / 400)


def loss() -> None:
    print(
        "Log loss on a held-out fifth of the votes. Each peer gets the setting that is best on "
        "the held-out votes."
    )
    for name, tables in real_votes():
        losses: dict[str, list[float]] = {}
        for votes in tables:
            folds = np.random.default_rng(0).permutation(len(votes)) % 5
            for fold in range(1 if name == "ATP" else 5):
                train, test = votes[folds != fold], votes[folds == fold]
                ours = hodgerank.predict_pairs(train, test)["chance"].to_numpy()
                test, ours = test[~np.isnan(ours)], ours[~np.isnan(ours)]
                for method, chance in [("hodgerank", ours), *peer_chances(train, test)]:
                    won, chance = test["outcome"].to_numpy(), chance.clip(1e-6, 1 - 1e-6)
                    losses.setdefault(method, []).extend(
                        -xlogy(won, chance) - xlogy(1 - won, 1 - chance)
                    )
        mean = pd.DataFrame(losses).mean()
        best = [mean.filter(like=peer).idxmin() for peer in ("hodgerank", "choix", "evalica")]
        print(f"  {name:10}", " | ".join(f"{method}: {mean[method]:.5f}" for method in best))


def coverage() -> None:
    print("Coverage of 95% intervals for scores and ranks")
    cases: list[tuple[dict[str, Any], dict[str, Any]]] = [
        *(
            ({"kind": kind, "games": games}, {})
            for kind in [*SCHEDULES, "rated"]
            for games in (12, 200)
        ),
        *(({"items": 8, "games": games}, {}) for games in (12, 200)),
        *(({"games": games, "ties": 0.4}, {}) for games in (12, 200)),
        *(({"games": games, "margins": True}, {}) for games in (12, 200)),
        ({"games": 200, "voters": 30, "taste": 1}, {}),
        *(
            ({"games": games, "voters": voters, "taste": 1}, {"cluster": "voter"})
            for games, voters in CLUSTERS
        ),
        *(({"games": games, "items": 3000}, {}) for games in (12, 200)),
        ({"games": 12, "items": 3000, "kind": "matchmaking"}, {}),
        (
            {"games": 200, "items": 3000, "voters": 30, "taste": 1, "margins": True},
            {"cluster": "voter"},
        ),
        *(({"games": games}, {"bootstrap": 200}) for games in (12, 200)),
    ]
    for data, options in cases:
        shares = []
        for seed in range(
            1 if data.get("items") == 3000 else 20 if "bootstrap" in options else 200
        ):
            votes, truth = (
                rated_schedule(seed, 50, data["games"])
                if data.get("kind") == "rated"
                else simulate(seed, **data)
            )
            truth = (
                population_scores(truth, 1) if "taste" in data and "margins" not in data else truth
            )
            shares.append(covered(hodgerank.rank(votes, **options), truth))
        print("  {:.1%} {:.1%}".format(*np.mean(shares, axis=0)), data, options or "")


CLUSTERS = [(12, 30), (200, 10), (200, 30), (200, 300)]


def cycles() -> None:
    print(
        "Share of 500 runs with p <= 0.05 where there are no cycles, and of 25 runs with cycles "
        "of size 1"
    )
    cases: list[tuple[dict[str, Any], dict[str, Any]]] = [
        *(({"kind": kind, "games": games}, {}) for kind in SCHEDULES[:3] for games in (12, 200)),
        ({"kind": "baselines", "games": 200}, {}),
        ({"items": 3, "games": 100}, {}),
        ({"items": 8, "games": 12}, {}),
        ({"items": 16, "games": 480}, {}),
        ({"items": 30, "kind": "round robin"}, {}),
        ({"items": 16, "games": 100, "ties": 0.4}, {}),
        ({"items": 16, "games": 100, "margins": True}, {}),
        ({"items": 30, "kind": "round robin", "margins": True}, {}),
        ({"items": 16, "games": 200, "voters": 20, "taste": 1}, {"cluster": "voter"}),
    ]
    for data, options in cases:
        size, power = (
            np.mean(
                [
                    hodgerank.rank(simulate(s, cycles=c, **data)[0], **options).attrs["cycles_p"]
                    <= 0.05
                    for s in seeds
                ]
            )
            for c, seeds in [(0, range(500)), (1, range(25))]
        )
        print(f"  {size:.1%} {power:4.0%}", data, options or "")


def asking(items: int = 50, batch: int = 25, budget: int = 2000, runs: int = 20) -> None:
    print(
        f"Mean tau on {items} items in {runs} runs, asking {batch} pairs at a time after 100 "
        "random ones"
    )
    curves = np.zeros((2, (budget - 100) // batch + 1))
    for seed in range(runs):
        for suggested in 0, 1:
            (votes, truth), random = (
                simulate(seed, items, 200 // items),
                np.random.default_rng([seed, 1]),
            )
            for step in range(curves.shape[1]):
                curves[suggested, step] += tau(hodgerank.rank(votes), truth) / runs
                pairs = (
                    hodgerank.next_pairs(votes, batch)[["a", "b"]].to_numpy().T
                    if suggested
                    else None
                )
                a, b = schedule("uniform", truth, batch, random) if pairs is None else pairs
                won = (random.random(batch) < expit(truth[a] - truth[b])) * 1.0
                votes = pd.concat([votes, pd.DataFrame({"a": a, "b": b, "outcome": won})])
    for spent in budget // 4, budget // 2, budget:
        goal = curves[0, (spent - 100) // batch]
        reached = np.flatnonzero(curves[1] >= goal)
        needed = 100 + batch * reached[0] if len(reached) else "more"
        print(f"  tau {goal:.3f}: {spent} random pairs, or {needed} suggested")


def arena() -> None:
    import evalica
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    votes = simulate(0, 150, 20_000, "unequal", ties=0.3)[0]
    names = np.array([f"model-{number}" for number in range(150)])
    winner = votes["outcome"].map({1: "model_a", 0.5: "tie", 0: "model_b"})
    battles = pd.DataFrame(
        {"model_a": names[votes["a"]], "model_b": names[votes["b"]], "winner": winner}
    )
    sides = {"model_a": evalica.Winner.X, "tie": evalica.Winner.Draw, "model_b": evalica.Winner.Y}

    def columns() -> tuple[list[Any], ...]:
        return (
            battles["model_a"].tolist(),
            battles["model_b"].tolist(),
            battles["winner"].map(sides).tolist(),
        )

    def arena_rank() -> None:
        BradleyTerry(n_competitors=150).compute_ratings_and_cis(PairDataset.from_pandas(battles))

    print(f"{len(battles):,} votes on 150 named items, from a DataFrame; the median of five runs")
    ours = timed(lambda: hodgerank.rank(battles), 5)
    for name, seconds in [
        ("hodgerank, with intervals and the cycle test", ours),
        ("arena-rank, with intervals, once compiled", timed(arena_rank, 5)),
        ("evalica, with no intervals", timed(lambda: evalica.bradley_terry(*columns()), 5)),
        (
            "evalica, 10 bootstrap replicates",
            timed(
                lambda: evalica.bootstrap(
                    evalica.bradley_terry, *columns(), n_resamples=10, bootstrap_method="percentile"
                )
            ),
        ),
    ]:
        print(f"  {seconds:6.2f} s, {seconds / ours:5.1f} times: {name}")
    hodgerank.rank(battles.head(1000), plain=True, bootstrap=40)
    for plain in False, True:
        seconds = timed(lambda plain=plain: hodgerank.rank(battles, bootstrap=1000, plain=plain))
        print(f"  {seconds:6.2f} s: hodgerank, 1,000 bootstrap replicates, {plain=}")


def rank_a_million(margins: bool) -> str:
    votes, truth = simulate(0, 1_000_000, 20, margins=margins)
    started = time.process_time()
    table = hodgerank.rank(votes)
    seconds, peak = time.process_time() - started, peak_megabytes() / 1e3
    return "{:.1f} s, {:.2f} GB with the frame; coverage {:.1%} and {:.1%}".format(
        seconds, peak, *covered(table, truth)
    )


def million() -> None:
    for margins in False, True:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            print(
                f"10 million {'margins' if margins else 'votes'}, a million items:",
                fresh.submit(rank_a_million, margins).result(),
            )


def main() -> None:
    parts = {
        part.__name__: part for part in (order, loss, coverage, cycles, asking, arena, million)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(parts)} (default: all)"
    )
    logging.disable(logging.WARNING)
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
