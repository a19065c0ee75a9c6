"""Real MPI jobs. Run as a script, this file is the job."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2]))
from histories import assert_same_ratings, contest_days, rated_entries, store

from hodgerank.contests.simulator import simulate
from hodgerank.contests.stored_history import StoredHistory
from hodgerank.errors import InputError
from hodgerank.numerics.laplacian import product
from hodgerank.numerics.solvers import open_solver
from hodgerank.ratings.windows import daily as windows

# The second has hanging clusters, and is solved in double precision.
STUDIES = [(1000, {}), (12, {"decay_days": 15, "ratings": ("hodge", "local", "global")})]


def rate(history, solver):
    """The ratings of each study, and how many edges this rank held in each solve."""
    held = []
    rate_batch = windows.rate_batch

    def counting(graph, *args, **settings):
        held.append(sum(len(edges.heads) for edges in graph.blocks))
        return rate_batch(graph, *args, **settings)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(windows, "rate_batch", counting)
        rated = [
            rated_entries(history, contest_days(history)[-days:], solver, **each)
            for days, each in STUDIES
        ]
        patch.setattr(product, "MAX_PAIRS_PER_EDGE", 1000)  # as where few pairs meet twice
        rated.append(rated_entries(history, contest_days(history)[-40:], solver))
    tables = []
    for entries, days in rated:
        tables += [entries, days[["edges", "triangles"]]]
    return tables, held


def mpiexec(ranks, *arguments):
    command = ["mpiexec", "-n", str(ranks), sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)


@pytest.mark.slow
def test_two_ranks_share_the_matrix_and_agree_with_one_over_a_thousand_days(petsc, tmp_path):
    history = store(simulate(seed=2, years=4, horses=400, days_a_week=7), tmp_path)
    with open_solver("petsc") as solver:
        alone, held_alone = rate(history, solver)
    job = mpiexec(2, __file__, history.path)
    assert job.returncode == 0, job.stderr
    first, held_first = pickle.loads(history.path.with_suffix(".0").read_bytes())
    second, held_second = pickle.loads(history.path.with_suffix(".1").read_bytes())
    for found, expected in zip(first + second, alone * 2, strict=True):
        assert_same_ratings(found, expected)
    assert [one + other for one, other in zip(held_first, held_second, strict=True)] == held_alone
    assert 0.4 < sum(held_first) / sum(held_alone) < 0.6


def test_collectives_on_vectors_of_several_pieces(petsc):
    program = """
import numpy as np
from hodgerank.numerics.solvers import open_solver
with open_solver(ranks=3) as solver:
    every = np.random.default_rng(0).integers(99, size=(3, 3 * 300_001)).astype(float)
    assert (solver.sum(every[solver.rank].copy()) == every.sum(axis=0)).all()
    assert (solver.max(every[solver.rank].copy()) == every.max(axis=0)).all()
    own_part = solver.local_part(every.sum(axis=0))
    assert (solver.reduce_scatter(every[solver.rank].copy()) == own_part).all()
"""
    job = mpiexec(3, "-c", program)
    assert job.returncode == 0, job.stderr


def test_one_failing_rank_ends_the_job(petsc):
    program = """
import numpy as np
from hodgerank.numerics.solvers import open_solver
with open_solver() as solver:
    assert solver.rank == 0, "only rank 1 fails"
    solver.sum(np.ones(1))
"""
    job = mpiexec(2, "-c", program)
    assert job.returncode != 0
    assert "error on rank 1: only rank 1 fails" in job.stderr


def test_a_closed_pipe_is_an_ordinary_error_once_petsc_is_loaded(petsc):
    program = """
import os
from hodgerank.numerics.solvers import open_solver
with open_solver():
    reading, writing = os.pipe()
    os.close(reading)
    os.write(writing, b"lost")
"""
    job = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=600, check=False
    )
    assert job.stderr.endswith("BrokenPipeError: [Errno 32] Broken pipe\n")


def test_petsc_is_the_default_and_a_wrong_size_is_refused(petsc):
    with open_solver() as solver:
        assert solver.name == "petsc"
    with pytest.raises(InputError, match="communicator has 1"), open_solver(ranks=2):
        pass
    with pytest.raises(InputError, match="need PETSc"), open_solver("scipy", ranks=2):
        pass


if __name__ == "__main__":
    with open_solver("petsc", ranks=2) as solver:
        path = Path(sys.argv[1])
        answer = rate(StoredHistory(path), solver)
        path.with_suffix(f".{solver.rank}").write_bytes(pickle.dumps(answer))
