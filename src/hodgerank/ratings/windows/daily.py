"""Rating the window of each race day.

Days are taken a stretch at a time. A stretch lists its edges and finds its triangles once, then updates them from day
to day, and solves several days in step, a SIMD lane each.
"""

import functools
import itertools
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from hodgerank.contests.history import Span, read_horses, read_span
from hodgerank.errors import ConvergenceError
from hodgerank.laplacian.batched_graph import local_edges
from hodgerank.laplacian.daily_updates import EvolvingComplex, Snapshots
from hodgerank.laplacian.reweighting import Ratings, rate_batch
from hodgerank.ratings.windows.complexes import write_complex
from hodgerank.ratings.windows.parameters import TOLERANCE, RatingParameters
from hodgerank.ratings.windows.race_edges import RaceEdges
from hodgerank.solvers.interface import Solver

EPOCH = date(1970, 1, 1)
LANES = 16
STRETCH = 1 / 10  # of a window: each solve also passes over the stretch's other edges


@dataclass(frozen=True)
class RatedDay:
    day: date
    runners: dict[str, np.ndarray]
    """`component` (-1 if unrated) and each rating (NaN if unrated), for the day's rows of the history in order."""
    summary: dict[str, float]
    """Days that were solved in step have the same `iterations`, and share their `seconds` equally."""


def rate_days(
    history: Path, days: Sequence[date], parameters: RatingParameters, solver: Solver, complexes: Path | None = None
) -> Iterator[RatedDay]:
    """Rate each day's runners from the window before it. All MPI ranks call this together.

    Args:
        history: The stored results.
        days: Race days in ascending order.
        parameters: The ratings to solve for, and their settings.
        solver: The open solver.
        complexes: A folder into which each window's complex is written, if given.
    """
    remaining = list(days)
    while remaining:
        stretch = [day for day in remaining if (day - remaining[0]).days <= STRETCH * parameters.window_days]
        yield from _rate_stretch(history, stretch, parameters, solver, complexes)
        remaining = remaining[len(stretch) :]


def _rate_stretch(
    history: Path, days: list[date], parameters: RatingParameters, solver: Solver, complexes: Path | None
) -> Iterator[RatedDay]:
    clock = time.perf_counter()
    span = read_span(history, days[0] - timedelta(parameters.window_days), days[-1])
    numbers = {day: (day - EPOCH).days for day in days}
    windows = {day: _races(span, number - parameters.window_days, number) for day, number in numbers.items()}
    edges = RaceEdges(span, numbers[days[-1]], parameters.decay_days)
    if complexes is not None and solver.rank == 0:
        names = read_horses(history)
        for day in days:
            horses, whole = edges.complex(windows[day])
            whole.weight[:] *= math.exp((days[-1] - day).days / parameters.decay_days)
            write_complex(complexes / f"{day}.h5", day, names[horses], whole, parameters)

    lanes, precision = _lanes_and_precision(span, edges, len(days), parameters)
    change = functools.partial(edges.update, among=local_edges(edges.starts, solver)[1])
    evolving = EvolvingComplex(edges.starts, edges.heads, change(range(0), windows[days[0]]), precision, solver)
    changes = itertools.chain([None], itertools.starmap(change, itertools.pairwise(windows.values())))
    for block in (days[start : start + lanes] for start in range(0, len(days), lanes)):
        steps = evolving.advance(itertools.islice(changes, len(block)), lanes)
        ratings = _rate_block(block, steps, parameters, solver)
        seconds = (time.perf_counter() - clock) / len(block)
        for lane, day in enumerate(block):
            card = _races(span, numbers[day], numbers[day] + 1)
            vertex = edges.vertex_of[span.horse[span.start[card.start] : span.start[card.stop]]]
            component = ratings.components(lane, edges.horses)
            runners = {"component": _at(component, vertex, -1)}
            runners |= {name: _at(scores[:, lane], vertex, np.nan) for name, scores in ratings.scores.items()}
            summary = {
                "vertices": int(np.count_nonzero(component >= 0)),
                "edges": int(ratings.edges[lane]),
                "triangles": steps.triangles[lane],
                "components": int(component.max(initial=-1)) + 1,
                "cyclicity": float(ratings.cyclicity[lane]),
                "iterations": ratings.iterations,
                "seconds": seconds,
            }
            yield RatedDay(day, runners, summary)
        del steps, ratings  # before the next block's are built
        clock = time.perf_counter()


def _at(values: np.ndarray, vertex: np.ndarray, missing: float) -> np.ndarray:
    found = np.full(len(vertex), missing, values.dtype)
    found[vertex >= 0] = values[vertex[vertex >= 0]]
    return found


def _races(span: Span, first_day: int, stop_day: int) -> range:
    return range(*np.searchsorted(span.day, [first_day, stop_day]))


def _lanes_and_precision(span: Span, edges: RaceEdges, days: int, parameters: RatingParameters) -> tuple[int, type]:
    """Weights in single precision allow more lanes. Rounding them moves a score by about 6e-8 of the residuals."""
    spread = np.fmax.reduceat(span.performance, span.start[:-1]) - np.fmin.reduceat(span.performance, span.start[:-1])
    single = (
        "global" not in parameters.ratings  # it needs a finer solve first
        and np.fmax.reduce(spread, initial=0) < 500
        and parameters.window_days / parameters.decay_days - math.log(min(parameters.floor, 1)) < 25
    )
    dense = len(edges.heads) > 100 * len(edges.horses)  # few iterations, so more lanes would only cost memory
    lanes = 1 if days == 1 else LANES if single and not dense else 4
    return lanes, np.float32 if single else np.float64


def _rate_block(block: list[date], steps: Snapshots, parameters: RatingParameters, solver: Solver) -> Ratings:
    try:
        return rate_batch(
            steps.graph,
            parameters.ratings,
            solver,
            circulation=steps.circulation,
            floor=parameters.floor,
            passes=parameters.passes,
            tolerance=TOLERANCE,
        )
    except ConvergenceError as error:
        raise ConvergenceError(f"window {', '.join(map(str, block))}: {error}") from error
