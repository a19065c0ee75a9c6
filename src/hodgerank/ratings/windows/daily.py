"""Rate the window of each day.

Consecutive days form a segment, whose edges and triangles are found once and then updated from day
to day. Its days are solved in batches, with a SIMD lane for each day.
"""

import itertools
import logging
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from hodgerank.contests.history import History, Span
from hodgerank.errors import ConvergenceError
from hodgerank.numerics.laplacian.daily_updates import EvolvingComplex
from hodgerank.numerics.laplacian.reweighting import Ratings, rate_batch
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.progress import tracked
from hodgerank.ratings.interface import COMPONENT, RatedDays, RatingJob
from hodgerank.ratings.windows.contest_edges import ContestEdges, day_number
from hodgerank.ratings.windows.parameters import TOLERANCE, RatingParameters

log = logging.getLogger(__name__)

LANES = 16
FEW_LANES = 4
# The longest segment, as a share of a window. Each solve passes over all its days' vertices.
SEGMENT = 1 / 8
DENSE = 100  # with more edges a vertex, a solve takes few iterations, and lanes only cost memory
# Rounding the weights to single precision moves a score by about 6e-8 of the residuals. It is safe
# below this spread of performances in one contest, and this log of the weights' range.
SINGLE_SPREAD = 500
SINGLE_LOG_RANGE = 25


class RatedDay(NamedTuple):
    """One day's result for one variant.

    Attributes:
        entries: `component` (-1 if unrated) and each rating (NaN if unrated), for each entry.
        summary: The day's row of `windows.csv`. The days of one batch have the same `iterations`,
            and share its `seconds` equally.
    """

    entries: dict[str, np.ndarray]
    summary: dict[str, float]


def rate_job(job: RatingJob, variants: Sequence[RatingParameters]) -> list[RatedDays]:
    """Return each variant's result of `rate_days` over all the job's days, showing progress."""
    solving = rate_days(job.history, job.days, variants, job.solver)
    solved = []
    try:
        for day in tracked(solving, "Rating days", total=len(job.days)):
            solved.append(day)
    except Exception:
        stopped_at = job.days[min(len(solved), len(job.days) - 1)]
        log.error("rank %d stopped at the window of %s", job.solver.rank, stopped_at)
        raise
    return [_joined(days) for days in zip(*solved, strict=True)]


def _joined(days: Sequence[RatedDay]) -> RatedDays:
    first = days[0]
    entries = {name: np.concatenate([day.entries[name] for day in days]) for name in first.entries}
    summaries = {name: np.array([day.summary[name] for day in days]) for name in first.summary}
    return RatedDays(entries, days=summaries)


def rate_days(
    history: History, days: Sequence[date], variants: Sequence[RatingParameters], solver: Solver
) -> Iterator[list[RatedDay]]:
    """Rate each day's entries from the window before it. All MPI ranks call this together.

    Args:
        history: The results. Only its `span` is used, so a stored one is never loaded whole.
        days: Days with contests, in ascending order.
        variants: The ratings to solve for, and their settings. They may differ only in `floor`.
        solver: The open solver.

    Yields:
        For each day, the result of each variant.
    """
    longest = SEGMENT * variants[0].window_days
    remaining = list(days)
    while remaining:
        count = sum((day - remaining[0]).days <= longest for day in remaining)
        if LANES < count < len(remaining):
            count -= count % LANES  # a part-filled batch costs as much as a full one
        yield from _rate_segment(history, remaining[:count], variants, solver)
        remaining = remaining[count:]


def _rate_segment(
    history: History, days: list[date], variants: Sequence[RatingParameters], solver: Solver
) -> Iterator[list[RatedDay]]:
    clock = time.perf_counter()
    parameters = min(variants, key=lambda variant: variant.floor)
    span = history.span(days[0] - timedelta(parameters.window_days), days[-1])
    numbers = [day_number(day) for day in days]
    edges = ContestEdges(span, numbers[-1], parameters.decay_days, solver)
    windows = [_contests(span, number - parameters.window_days, number) for number in numbers]
    cards = [edges.vertex_of[_entrants(span, number)] for number in numbers]
    precision = _precision(span, parameters)
    lanes = _lanes(edges, len(days), precision)
    del span

    evolving = EvolvingComplex(
        edges.starts, edges.heads, edges.update(range(0), windows[0]), precision, solver
    )
    steps = list(itertools.pairwise([windows[0], *windows]))
    for start in range(0, len(days), lanes):
        batch = slice(start, start + lanes)
        updates = [edges.update(old, new) for old, new in steps[batch]]
        graph, circulation, triangles = evolving.advance(updates, lanes)
        del updates

        spare_lanes = lanes - len(days[batch])
        lane_windows = windows[batch] + [windows[-1]] * spare_lanes
        wanted = np.setdiff1d(np.concatenate(cards[batch]), -1)
        try:
            rated = rate_batch(
                replace(graph, cliques=edges.cliques(lane_windows, precision)),
                parameters.ratings,
                solver,
                circulation=circulation,
                floors=[variant.floor for variant in variants],
                passes=parameters.passes,
                tolerance=TOLERANCE,
                wanted=wanted,
            )
        except ConvergenceError as error:
            listed = ", ".join(map(str, days[batch]))
            raise ConvergenceError(f"window {listed}: {error}") from error

        seconds = (time.perf_counter() - clock) / len(days[batch]) / len(variants)
        for lane, card in enumerate(cards[batch]):
            component = rated[0].components(lane, edges.competitors)
            yield [
                RatedDay(
                    _card_ratings(ratings, lane, component, card, wanted),
                    _summary(ratings, lane, component, triangles[lane], seconds),
                )
                for ratings in rated
            ]
        del graph, circulation, rated  # before the next batch's are built
        clock = time.perf_counter()


def _card_ratings(
    ratings: Ratings, lane: int, component: np.ndarray, card: np.ndarray, wanted: np.ndarray
) -> dict[str, np.ndarray]:
    """Look up a day's entries, whose vertices are `card`. The scores are those of `wanted`."""
    known = card >= 0
    rows = np.searchsorted(wanted, card[known])
    columns = {COMPONENT: np.full(len(card), -1, component.dtype)}
    columns[COMPONENT][known] = component[card[known]]
    for name, scores in ratings.scores.items():
        columns[name] = np.full(len(card), np.nan, scores.dtype)
        columns[name][known] = scores[rows, lane]
    return columns


def _summary(
    ratings: Ratings, lane: int, component: np.ndarray, triangles: int, seconds: float
) -> dict[str, float]:
    return {
        "vertices": int(np.count_nonzero(component >= 0)),
        "edges": int(ratings.edges[lane]),
        "triangles": triangles,
        "components": int(component.max(initial=-1)) + 1,
        "cyclicity": float(ratings.cyclicity[lane]),
        "iterations": ratings.iterations,
        "seconds": seconds,
    }


def _contests(span: Span, first_day: int, stop_day: int) -> range:
    first, stop = np.searchsorted(span.day, [first_day, stop_day])
    return range(first, stop)


def _entrants(span: Span, day: int) -> np.ndarray:
    contests = _contests(span, day, day + 1)
    return span.competitor[span.start[contests.start] : span.start[contests.stop]]


def _precision(span: Span, parameters: RatingParameters) -> type:
    """Choose single precision for the weights where it is safe, since that allows more lanes."""
    if "global" in parameters.ratings:  # it needs a finer solve first
        return np.float64
    best = np.fmax.reduceat(span.performance, span.start[:-1])
    worst = np.fmin.reduceat(span.performance, span.start[:-1])
    spread = np.fmax.reduce(best - worst, initial=0)
    log_range = parameters.window_days / parameters.decay_days - math.log(min(parameters.floor, 1))
    is_safe = spread < SINGLE_SPREAD and log_range < SINGLE_LOG_RANGE
    return np.float32 if is_safe else np.float64


def _lanes(edges: ContestEdges, days: int, precision: type) -> int:
    """Choose how many days to solve at once."""
    if days == 1:
        return 1
    is_dense = edges.starts[-1] > DENSE * len(edges.competitors)
    if is_dense or precision is np.float64:
        return FEW_LANES
    return LANES
