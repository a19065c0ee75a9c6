"""The chance of being first by Gibbs sampling over orders, with parallel tempering.

Strong evidence splits the likely orders into groups that no single move connects. So each run keeps
replicas at rising temperatures, which exchange orders. Runs start at random and are independent:
their spread gives the standard error, and shows it when they have not mixed.
"""

import math

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.pairwise.consensus.insertion import move, score
from hodgerank.pairwise.consensus.subsets import NEGLIGIBLE
from hodgerank.progress import tracked

RUNS = 16
MAX_REPLICAS = 24
MIN_SWEEPS, MAX_SWEEPS = 100, 4000
WORK = 4e8
"""The default number of pair evaluations, which takes a few seconds."""


def sample_first(
    evidence: np.ndarray, seed: int, sweeps: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the chances and their standard errors.

    A sweep redraws each item's place; the first half are burn-in.
    """
    size = len(evidence)
    span = max(2 * np.abs(evidence).max(), 1.0)  # the hottest replica has no log odds above a half
    affordable = int(np.clip(3 * WORK / (RUNS * MIN_SWEEPS * size**2), 4, MAX_REPLICAS))
    replicas = min(1 + math.ceil(math.log(span) * math.sqrt(size) / 3), affordable)
    strengths = np.geomspace(1, 1 / span, replicas)
    sweeps = sweeps or int(np.clip(WORK / (RUNS * replicas * size**2), MIN_SWEEPS, MAX_SWEEPS))
    randoms = tracked(np.random.default_rng(seed).spawn(RUNS), "Sampling orders")
    runs = np.array([_run(evidence, strengths, sweeps, random) for random in randoms])
    return runs.mean(axis=0), runs.std(axis=0, ddof=1) / math.sqrt(RUNS)


def _run(
    evidence: np.ndarray, strengths: np.ndarray, sweeps: int, random: np.random.Generator
) -> np.ndarray:
    size = len(evidence)
    orders = random.permuted(np.tile(np.arange(size), (len(strengths), 1)), axis=1)
    firsts, burn_in = np.zeros(size), np.zeros(size)
    for sweep in range(sweeps):
        progress = min(1.0, 4 * (sweep + 1) / sweeps)  # annealing shortens the burn-in
        now = np.maximum(strengths[-1], np.minimum(strengths, strengths[-1] ** (1 - progress)))
        draws = random.random((len(strengths), size + 1))
        totals = firsts if 2 * sweep >= sweeps else burn_in
        _sweep(evidence, orders, now, draws, sweep % 2, totals)
    return firsts / firsts.sum()


@compiled
def _sweep(
    evidence: np.ndarray,
    orders: np.ndarray,
    strengths: np.ndarray,
    draws: np.ndarray,
    parity: int,
    firsts: np.ndarray,
) -> None:
    """Redraw each replica's order, and then let neighbouring replicas exchange theirs.

    The coldest replica adds each item's chance of being first to `firsts`.
    """
    size = len(evidence)
    weights = np.empty(size)
    for replica in range(len(orders)):
        for item in range(size):
            first = _redraw(
                evidence[item],
                orders[replica],
                item,
                strengths[replica],
                draws[replica, item],
                weights,
            )
            if replica == 0:
                firsts[item] += first
    for replica in range(parity, len(orders) - 1, 2):
        lead = (score(evidence, orders[replica + 1]) - score(evidence, orders[replica])) / 2
        if np.log(draws[replica, size]) < (strengths[replica] - strengths[replica + 1]) * lead:
            for place in range(size):
                orders[replica, place], orders[replica + 1, place] = (
                    orders[replica + 1, place],
                    orders[replica, place],
                )


@compiled
def _redraw(
    row: np.ndarray, order: np.ndarray, item: int, strength: float, draw: float, weights: np.ndarray
) -> float:
    """Draw `item`'s place given the order of the rest.

    Returns its chance of first: less noisy than a count.
    """
    source = passed = 0
    level = largest = 0.0
    weights[0] = 0.0
    for place in range(len(order)):
        if order[place] == item:
            source = place
        else:
            level -= strength * row[order[place]]
            passed += 1
            weights[passed] = level
            largest = max(largest, level)
    total = 0.0
    for place in range(len(order)):
        if weights[place] - largest > NEGLIGIBLE:
            total += np.exp(weights[place] - largest)
        weights[place] = total
    target = 0
    while target < len(order) - 1 and weights[target] <= draw * total:
        target += 1
    move(order, source, target)
    return weights[0] / total
