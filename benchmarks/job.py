"""One timed job of `windows.py`: rate some days with the product or with the baseline.

It has a process of its own, and imports only what its side needs, so that the peak of memory is
that side's. Start-up is left out on both sides by rating a little first, and so is the baseline's
listing of all pairs.
"""

import importlib
import pickle
import sys
import time
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np

RATINGS = ("hodge", "local")


class Measured(NamedTuple):
    seconds: float  # a window
    megabytes: float  # at the peak, on the largest rank
    ratings: dict[date, np.ndarray]  # a row an entry, in order of name


def peak_megabytes() -> float:
    # Not `getrusage`, which counts the parent's peak too.
    status = Path("/proc/self/status").read_text()
    kibibytes = int(status.partition("VmHWM:")[2].split()[0])
    return kibibytes * 1024 / 1e6


def product(path: Path, batches: list[list[date]], ranks: int) -> Measured | None:
    from hodgerank.contests.stored_history import StoredHistory
    from hodgerank.numerics.solvers import open_solver
    from hodgerank.ratings.windows.daily import rate_days
    from hodgerank.ratings.windows.parameters import RatingParameters

    history = StoredHistory(path)
    variants = [RatingParameters()]
    rated = {}
    with open_solver("petsc", ranks) as solver:
        list(rate_days(history, batches[0][:2], variants, solver))
        start = time.perf_counter()
        for batch in batches:
            for day, (each,) in zip(
                batch, rate_days(history, batch, variants, solver), strict=True
            ):
                rated[day] = each.entries
        own_seconds = (time.perf_counter() - start) / len(rated)
        seconds, megabytes = solver.max(np.array([own_seconds, peak_megabytes()]))

    ratings = {}
    for day, entries in rated.items():
        order = np.argsort(history.span(day, day).competitor, kind="stable")
        ratings[day] = np.column_stack([entries[name] for name in RATINGS])[order]
    return Measured(seconds, megabytes, ratings) if solver.rank == 0 else None


def traffic(path: Path, days: list[date], ranks: int) -> tuple[float, float] | None:
    """Return in megabytes the largest rank's peak, and what a rank sends in an iteration."""
    from mpi4py import MPI

    from hodgerank.contests.stored_history import StoredHistory
    from hodgerank.numerics.solvers.petsc import PetscSolver
    from hodgerank.ratings.windows.daily import rate_days
    from hodgerank.ratings.windows.parameters import RatingParameters

    others = (ranks - 1) / ranks
    sent = []
    iterations = []

    class Counted(MPI.Intracomm):
        """Counts the least that MPI must send. PETSc's own dot products add a few bytes."""

        def Sendrecv(self, values, *arguments, **options):
            sent.append(values.nbytes)
            super().Sendrecv(values, *arguments, **options)

        def Allgather(self, in_place, values):
            sent.append(others * values.nbytes)
            super().Allgather(in_place, values)

        def Allreduce(self, in_place, values, operation):
            sent.append(2 * others * values.nbytes)
            super().Allreduce(in_place, values, operation)

    class CountingSolver(PetscSolver):
        def solve(self, *arguments):
            self.world = Counted(MPI.COMM_WORLD)
            # PETSc takes only a plain communicator.
            solution, taken = PetscSolver().solve(*arguments)
            self.world = MPI.COMM_WORLD
            iterations.append(taken)
            return solution, taken

    solver = CountingSolver()
    list(rate_days(StoredHistory(path), days, [RatingParameters()], solver))
    figures = solver.max(np.array([peak_megabytes(), sum(sent) / sum(iterations) / 1e6]))
    return tuple(figures) if solver.rank == 0 else None


def baseline(script: Path, results: Path, days: list[date]) -> Measured:
    import pandas as pd

    sys.path.insert(0, str(script.parent))
    reference = importlib.import_module(script.stem)
    runs = pd.read_csv(
        results, parse_dates=["date"], dtype={"race_id": str, "horse": str, "position": str}
    )
    runs["day"] = (runs.date - runs.date.min()).dt.days
    runs["vertex"] = pd.factorize(runs.horse)[0].astype(np.int32)
    pairs = reference.meetings(runs)
    reference.meetings = lambda runs: pairs
    cards = {day: runs[runs.date == str(day)] for day in days}
    # This row tells `rate` how many competitors there are.
    widest = runs.iloc[[runs.vertex.argmax()]].assign(date=pd.NaT)

    def rate_day(day: date) -> np.ndarray:
        (card,) = reference.rate(
            pd.concat([cards[day], widest]), str(day), str(day), 1095, 180, 1.0
        )
        return card.sort_values("horse", kind="stable")[list(RATINGS)].to_numpy()

    rate_day(days[0])
    start = time.perf_counter()
    ratings = {day: rate_day(day) for day in days}
    return Measured((time.perf_counter() - start) / len(days), peak_megabytes(), ratings)


if __name__ == "__main__":
    request = Path(sys.argv[1])
    side, arguments = pickle.loads(request.read_bytes())
    sides = {"product": product, "traffic": traffic, "baseline": baseline}
    measured = sides[side](*arguments)
    if measured:
        request.with_suffix(".answer").write_bytes(pickle.dumps(tuple(measured)))
