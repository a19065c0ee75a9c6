"""Rate one stored window.

Reads a complex that a study wrote with `keep_complexes: true`, and gives each horse's component and
ratings under the study's parameters. Scores of different components are not comparable.

To try one of PETSc's own solvers, on an assembled matrix, name it in PETSC_OPTIONS. Each option
takes the prefix -hodgerank_, as in "-hodgerank_ksp_type cg -hodgerank_pc_type hypre".

examples:
  hodgerank solve results/complexes/2023-12-03.h5
  mpiexec -n 4 hodgerank solve results/complexes/2023-12-03.h5 -o ratings.csv
"""

import argparse
from pathlib import Path
from typing import get_args

from hodgerank.cli._tables import add_output, refuse_overwriting
from hodgerank.numerics.solvers import SolverName, open_solver
from hodgerank.numerics.solvers.options import refuse_without_petsc
from hodgerank.progress import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("complex", type=Path, metavar="COMPLEX.h5")
    add_output(parser)
    parser.add_argument(
        "--solver",
        choices=get_args(SolverName),
        default="auto",
        help="auto is PETSc where installed",
    )


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from hodgerank.io.tables import write_csv
    from hodgerank.numerics.laplacian.assembled import rate_assembled
    from hodgerank.numerics.laplacian.reweighting import rate_complex
    from hodgerank.ratings.windows.complexes import solve_complex

    refuse_overwriting(args.output, args.complex)
    with open_solver(args.solver) as solver:
        if solver.name != "petsc":
            refuse_without_petsc()
        rate = rate_assembled if solver.needs_matrix() else rate_complex
        with progress("Solving"):
            columns = solve_complex(args.complex, solver, rate)
        if solver.rank == 0:
            write_csv(pd.DataFrame(columns).round(6), args.output)
