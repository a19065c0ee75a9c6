"""The chance of being first by Gibbs sampling over orders, with parallel tempering.

Strong evidence splits the likely orders into groups that no single move connects. So each run keeps a ladder of
orders under ever weaker evidence, which trade places. Runs start at random and are independent: their spread gives
the standard error, and shows it when they have not mixed.
"""

import math

import numpy as np

from hodgerank.consensus.insertion import move, score
from hodgerank.consensus.subsets import NEGLIGIBLE
from hodgerank.jit.decorator import compiled
from hodgerank.progress import tracked

RUNS = 16
MAX_RUNGS = 24
MIN_SWEEPS, MAX_SWEEPS = 100, 4000
WORK = 4e8
"""The pairs looked at by default, which is a few seconds' work."""


def sample_first(evidence: np.ndarray, seed: int, sweeps: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The chances and their standard errors. A sweep redraws every item's place; the first half are discarded."""
    size = len(evidence)
    span = max(2 * np.abs(evidence).max(), 1.0)  # on the last rung no pair has log odds above a half
    affordable = int(np.clip(3 * WORK / (RUNS * MIN_SWEEPS * size**2), 4, MAX_RUNGS))
    rungs = min(1 + math.ceil(math.log(span) * math.sqrt(size) / 3), affordable)
    strengths = np.geomspace(1, 1 / span, rungs)
    sweeps = sweeps or int(np.clip(WORK / (RUNS * rungs * size**2), MIN_SWEEPS, MAX_SWEEPS))
    randoms = tracked(np.random.default_rng(seed).spawn(RUNS), "Sampling orders")
    runs = np.array([_run(evidence, strengths, sweeps, random) for random in randoms])
    return runs.mean(axis=0), runs.std(axis=0, ddof=1) / math.sqrt(RUNS)


def _run(evidence: np.ndarray, strengths: np.ndarray, sweeps: int, random: np.random.Generator) -> np.ndarray:
    size = len(evidence)
    orders = random.permuted(np.tile(np.arange(size), (len(strengths), 1)), axis=1)
    firsts, discarded = np.zeros(size), np.zeros(size)
    for sweep in range(sweeps):
        warming = min(1.0, 4 * (sweep + 1) / sweeps)  # cooling slowly finds the likely orders sooner than a quench
        now = np.maximum(strengths[-1], np.minimum(strengths, strengths[-1] ** (1 - warming)))
        draws = random.random((len(strengths), size + 1))
        _sweep(evidence, orders, now, draws, sweep % 2, firsts if 2 * sweep >= sweeps else discarded)
    return firsts / firsts.sum()


@compiled
def _sweep(
    evidence: np.ndarray, orders: np.ndarray, strengths: np.ndarray, draws: np.ndarray, parity: int, firsts: np.ndarray
) -> None:
    size = len(evidence)
    weights = np.empty(size)
    for rung in range(len(orders)):
        for item in range(size):
            first = _redraw(evidence[item], orders[rung], item, strengths[rung], draws[rung, item], weights)
            if rung == 0:
                firsts[item] += first
    for rung in range(parity, len(orders) - 1, 2):
        lead = (score(evidence, orders[rung + 1]) - score(evidence, orders[rung])) / 2
        if np.log(draws[rung, size]) < (strengths[rung] - strengths[rung + 1]) * lead:
            for place in range(size):
                orders[rung, place], orders[rung + 1, place] = orders[rung + 1, place], orders[rung, place]


@compiled
def _redraw(row: np.ndarray, order: np.ndarray, item: int, strength: float, draw: float, weights: np.ndarray) -> float:
    """Draw `item`'s place given the order of the rest. Returns its chance of first: less noisy than a count."""
    source, passed, level, largest = 0, 0, 0.0, 0.0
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
