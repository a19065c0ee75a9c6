"""Measure `hodgerank.rank` on real races and essays, on many ratings, and on many groups.

    python benchmarks/panels.py [essays] [races] [ratings] [groups]

`races` needs choix, from the `bench` extra. Times are CPU seconds.
"""

import argparse
import logging
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pandas as pd
from job import peak_megabytes
from votes import DATA, simulate, timed

import hodgerank

RACE = {"voter": "raceId", "item": "driverId", "place": "place"}
ALPHAS = 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3


def essays() -> None:
    adaptive = pd.read_csv(DATA / "pairs/essays-adaptive.csv")
    at_random = pd.read_csv(DATA / "pairs/essays-random.csv")
    columns = {"winner": "candidate_chosen", "loser": "candidate_not_chosen"}
    chance = hodgerank.predict_pairs(adaptive, at_random, **columns)["chance"]
    print(f"Adaptive judgements forecast random ones with log loss {-np.log(chance).mean():.4f}")


def orders(results: pd.DataFrame) -> list[list[int]]:
    in_order = results.sort_values("place")
    return in_order.groupby("raceId")["driverId"].agg(list).tolist()


def race_loss(scores: pd.Series, results: pd.DataFrame) -> float:
    """Return the Plackett-Luce log loss of the races, among the drivers that have a score."""
    loss = 0.0
    for order in orders(results[results["driverId"].isin(scores.index)]):
        backwards = scores[order].to_numpy()[::-1]
        loss += np.sum(np.logaddexp.accumulate(backwards) - backwards)
    return loss


def races() -> None:
    import choix

    results = pd.read_csv(DATA / "contests/formula-one.csv")
    results["place"] = pd.to_numeric(results["positionText"], errors="coerce")
    results = results.dropna(subset="place")
    race, ids = results["raceId"].factorize()
    fold = np.random.default_rng(0).permutation(len(ids))[race] % 5
    splits = {
        "five folds": [fold == number for number in range(5)],
        "2020 to 2023": [results["date"] >= "2020"],
    }
    for name, held_out in splits.items():
        losses = pd.Series(0.0, ["hodgerank", "with decay", *ALPHAS])
        for is_test in held_out:
            train, test = results[~is_test], results[is_test]
            scores = hodgerank.rank(train, **RACE).set_index("item")["score"]
            losses["hodgerank"] += race_loss(scores, test)
            scores = hodgerank.rank(train, decay_days=365, **RACE).set_index("item")["score"]
            losses["with decay"] += race_loss(scores, test)
            codes, drivers = train["driverId"].factorize()
            rankings = orders(train.assign(driverId=codes))
            for alpha in ALPHAS:
                scores = choix.ilsr_rankings(len(drivers), rankings, alpha, tol=1e-4)
                losses.at[alpha] += race_loss(pd.Series(scores, drivers), test)
        losses /= results["raceId"][np.any(held_out, axis=0)].nunique()
        peer = losses[list(ALPHAS)]
        print(
            f"Log loss of a race, {name}: {losses['hodgerank']:.3f}, or "
            f"{losses['with decay']:.3f} with a decay of 365 days; "
            f"choix {peer.min():.3f}, at alpha {peer.idxmin()}"
        )
    codes, drivers = results["driverId"].factorize()
    rankings = orders(results.assign(driverId=codes))
    ours = timed(lambda: hodgerank.rank(results, prior=1, **RACE), 5)
    estimated = timed(lambda: hodgerank.rank(results, **RACE), 3)
    theirs = timed(lambda: choix.ilsr_rankings(len(drivers), rankings, 0.01), 3)
    print(f"Seconds: {ours:.3f} at a fixed prior, {estimated:.3f} by default; choix {theirs:.3f}")


def rank_ratings(rows: int, items: int) -> str:
    random = np.random.default_rng(0)
    truth = random.normal(0, 0.5, items)
    popularity = 1 / (np.arange(items) + 30)
    film = random.choice(items, rows, p=popularity / popularity.sum())
    user = random.integers(rows // 100, size=rows)
    level = random.normal(3, 0.5, rows // 100)
    stars = truth[film] + level[user] + random.normal(size=rows)
    frame = pd.DataFrame({"user": user, "film": film, "stars": stars})
    tables = []
    columns = {"voter": "user", "item": "film", "rating": "stars"}
    seconds = timed(lambda: tables.append(hodgerank.rank(frame, **columns)))
    table = tables[0]
    true = truth[table["item"]] - truth[table["item"]].mean()
    covered = np.mean((table["score_low"] < true) & (true < table["score_high"]))
    return f"{seconds:.2f} s, {peak_megabytes() / 1e3:.2f} GB; coverage {covered:.1%}"


def ratings() -> None:
    for rows, items in (100_000, 1_700), (10_000_000, 20_000):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            figures = fresh.submit(rank_ratings, rows, items).result()
        print(f"{rows:,} ratings of {items:,} items: {figures}")


def groups() -> None:
    parts = [simulate(seed, 1000, 20)[0].assign(topic=seed) for seed in range(200)]
    votes = pd.concat(parts, ignore_index=True)
    seconds = timed(lambda: hodgerank.rank(votes, by="topic"))
    print(f"200 groups of 1,000 items and 10,000 votes: {seconds:.1f} s")


def main() -> None:
    parts = {part.__name__: part for part in (essays, races, ratings, groups)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    logging.disable(logging.WARNING)
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
