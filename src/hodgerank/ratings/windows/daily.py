"""Rate the window of each race day.

Consecutive days form a segment, whose edges and triangles are found once and then updated from day to day. Its days are
solved in batches, with a SIMD lane for each day.
"""

import itertools
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from hodgerank.contests.history import Span, read_span
from hodgerank.errors import ConvergenceError
from hodgerank.numerics.laplacian.daily_updates import EvolvingComplex
from hodgerank.numerics.laplacian.reweighting import Ratings, rate_batch
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.windows.parameters import TOLERANCE, RatingParameters
from hodgerank.ratings.windows.race_edges import EPOCH, RaceEdges

LANES = 16
SEGMENT = (
    1 / 8
)  # of a window, at most: each solve also passes over the vertices of the segment's other days


@dataclass(frozen=True)
class RatedDay:
    runners: dict[str, np.ndarray]
    """`component` (-1 if unrated) and each rating (NaN if unrated), for the day's rows of the history in order."""
    summary: dict[str, float]
    """The days of one batch have the same `iterations`, and share its `seconds` equally."""


def rate_days(
    history: Path, days: Sequence[date], variants: Sequence[RatingParameters], solver: Solver
) -> Iterator[list[RatedDay]]:
    """Rate each day's runners from the window before it. All MPI ranks call this together.

    Args:
        history: The stored results.
        days: Race days in ascending order.
        variants: The ratings to solve for, and their settings. They may differ only in `floor`.
        solver: The open solver.

    Yields:
        For each day, the result of each variant.
    """
    remaining = list(days)
    while remaining:
        count = sum(
            (day - remaining[0]).days <= SEGMENT * variants[0].window_days for day in remaining
        )
        if LANES < count < len(remaining):
            count -= count % LANES  # a part-filled batch costs as much as a full one
        yield from _rate_segment(history, remaining[:count], variants, solver)
        remaining = remaining[count:]


def _rate_segment(
    history: Path, days: list[date], variants: Sequence[RatingParameters], solver: Solver
) -> Iterator[list[RatedDay]]:
    clock, parameters = time.perf_counter(), min(variants, key=lambda each: each.floor)
    span = read_span(history, days[0] - timedelta(parameters.window_days), days[-1])
    numbers = [(day - EPOCH).days for day in days]
    windows = [_races(span, number - parameters.window_days, number) for number in numbers]
    edges = RaceEdges(span, numbers[-1], parameters.decay_days, solver)
    lanes, precision = _lanes_and_precision(span, edges, len(days), parameters)
    cards = (_races(span, number, number + 1) for number in numbers)
    runners = [
        edges.vertex_of[span.horse[span.start[card.start] : span.start[card.stop]]]
        for card in cards
    ]
    del span

    evolving = EvolvingComplex(
        edges.starts, edges.heads, edges.update(range(0), windows[0]), precision, solver
    )
    steps = list(itertools.pairwise([windows[0], *windows]))
    for batch in (slice(start, start + lanes) for start in range(0, len(days), lanes)):
        graph, circulation, triangles = evolving.advance(
            [edges.update(*step) for step in steps[batch]], lanes
        )
        padded = windows[batch] + windows[-1:] * (batch.stop - len(days))
        wanted = np.setdiff1d(np.concatenate(runners[batch]), -1)
        try:
            rated = rate_batch(
                replace(graph, cliques=edges.cliques(padded, precision)),
                parameters.ratings,
                solver,
                circulation=circulation,
                floors=[each.floor for each in variants],
                passes=parameters.passes,
                tolerance=TOLERANCE,
                wanted=wanted,
            )
        except ConvergenceError as error:
            raise ConvergenceError(f"window {', '.join(map(str, days[batch]))}: {error}") from error
        seconds = (time.perf_counter() - clock) / len(triangles) / len(variants)
        for lane, vertex in enumerate(runners[batch]):
            component = rated[0].components(lane, edges.horses)
            row = np.where(vertex >= 0, np.searchsorted(wanted, vertex), -1)
            components = {"component": _at(component, vertex, -1)}
            yield [
                RatedDay(
                    components
                    | {
                        name: _at(scores[:, lane], row, np.nan)
                        for name, scores in ratings.scores.items()
                    },
                    _summary(ratings, lane, component, triangles[lane], seconds),
                )
                for ratings in rated
            ]
        del graph, circulation, rated  # before the next batch's are built
        clock = time.perf_counter()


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


def _at(values: np.ndarray, vertex: np.ndarray, missing: float) -> np.ndarray:
    """Return `values[vertex]`, with `missing` where the vertex is -1."""
    found = np.full(len(vertex), missing, values.dtype)
    found[vertex >= 0] = values[vertex[vertex >= 0]]
    return found


def _races(span: Span, first_day: int, stop_day: int) -> range:
    return range(*np.searchsorted(span.day, [first_day, stop_day]))


def _lanes_and_precision(
    span: Span, edges: RaceEdges, days: int, parameters: RatingParameters
) -> tuple[int, type]:
    """Choose the batch size, and single precision for the weights where it is safe, since that allows more lanes.

    Rounding the weights moves a score by about 6e-8 of the residuals.
    """
    spread = np.fmax.reduceat(span.performance, span.start[:-1]) - np.fmin.reduceat(
        span.performance, span.start[:-1]
    )
    single = (
        "global" not in parameters.ratings  # it needs a finer solve first
        and np.fmax.reduce(spread, initial=0) < 500
        and parameters.window_days / parameters.decay_days - math.log(min(parameters.floor, 1)) < 25
    )
    dense = edges.starts[-1] > 100 * len(
        edges.horses
    )  # few iterations, so more lanes would only cost memory
    lanes = 1 if days == 1 else LANES if single and not dense else 4
    return lanes, np.float32 if single else np.float64
