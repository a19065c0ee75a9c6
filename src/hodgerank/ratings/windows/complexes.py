"""One window's whole complex: building it, storing it, and rating it from that file alone.

docs/storage.md describes the file.
"""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from pathlib import Path

import h5py
import numpy as np
from pydantic import ValidationError

from hodgerank.contests.history import History
from hodgerank.contests.names import result_name
from hodgerank.errors import InputError
from hodgerank.io import hdf5
from hodgerank.numerics.laplacian.reweighting import rate_complex
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.numerics.topology.complex import Complex, tails_of
from hodgerank.progress import tracked
from hodgerank.ratings.interface import COMPONENT
from hodgerank.ratings.windows.contest_edges import ContestEdges, day_number
from hodgerank.ratings.windows.parameters import TOLERANCE, RatingParameters, Weighting

KIND = "complex"


def window_complex(history: History, day: date, weighting: Weighting) -> tuple[np.ndarray, Complex]:
    """Build the complex of a day's window.

    Returns:
        The competitor at each vertex, as ascending positions in `history.competitors`, and the
        complex. Only those with an edge have a vertex.
    """
    span = history.span(day - timedelta(weighting.window_days), day - timedelta(1))
    pairs = ContestEdges(span, day_number(day), weighting.decay_days, ScipySolver())
    edges, weight, flow = pairs.update(range(0), range(len(span.day)))
    ends = pairs.competitors[np.stack([tails_of(pairs.starts)[edges], pairs.heads[edges]])]

    has_edge = np.bincount(ends.ravel()) > 0
    competitors = np.flatnonzero(has_edge)
    vertex_of = np.cumsum(has_edge) - 1
    tails, heads = vertex_of[ends]
    return competitors, Complex.from_comparisons(len(competitors), tails, heads, flow, weight)


def write_complexes(
    history: History, days: Sequence[date], parameters: RatingParameters, folder: Path
) -> None:
    """Store each day's complex in `folder`, in a file that is named for the day."""
    names = history.competitors
    for day in tracked(days, "Storing windows"):
        competitors, whole = window_complex(history, day, parameters)
        write_complex(folder / f"{day}.h5", day, names[competitors], whole, parameters)


def write_complex(
    path: Path, day: date, names: np.ndarray, whole: Complex, parameters: RatingParameters
) -> None:
    """Store one day's complex, with the name of each of its vertices."""
    with hdf5.create(path, KIND, parameters.model_dump(mode="json")) as file:
        file.attrs["date"] = day.isoformat()
        file.create_dataset("vertices", data=names, dtype=h5py.string_dtype())
        file["edges"] = np.column_stack([whole.tails, whole.heads]).astype(np.int32)
        file["weights"] = whole.weight
        file["flows"] = whole.flow


def read_complex(path: Path) -> tuple[np.ndarray, Complex, RatingParameters]:
    """Read the vertices' names, the complex and the parameters. Users may have edited the file."""
    with hdf5.read(path, KIND) as file:
        try:
            names = file["vertices"].asstr()[:]
            edges = file["edges"][:]
            weights = file["weights"][:]
            flows = file["flows"][:]
            parameters = RatingParameters(**hdf5.parameters(file))
        except (KeyError, TypeError, ValidationError) as error:
            raise InputError(f"{path} is not a whole complex: {error}") from error
    _check_edges(path, len(names), edges, weights, flows)
    whole = Complex.from_comparisons(len(names), edges[:, 0], edges[:, 1], flows, weights)
    return names, whole, parameters


def _check_edges(
    path: Path, vertices: int, edges: np.ndarray, weights: np.ndarray, flows: np.ndarray
) -> None:
    shapes_agree = edges.shape == (*weights.shape, 2) and flows.shape == (len(edges),)
    if edges.dtype.kind not in "iu" or not shapes_agree:
        raise InputError(
            f"{path}: `edges` needs two integer columns, and a row for each of the `weights` and "
            "`flows`"
        )

    is_loop = edges[:, 0] == edges[:, 1]
    is_outside = ((edges < 0) | (edges >= vertices)).any(axis=1)
    faults = {
        "`edges` does not hold two different vertices": is_loop | is_outside,
        "`weights` is negative or not finite": ~(np.isfinite(weights) & (weights >= 0)),
        "`flows` is not finite": ~np.isfinite(flows),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"{path}, row {rows.argmax()}: {fault}")


def solve_complex(
    path: Path, solver: Solver, rate: Callable = rate_complex
) -> dict[str, np.ndarray]:
    """Rate a stored complex, by `rate_complex` or its like. All MPI ranks call this together.

    Returns:
        The columns `horse`, `component` and each rating that the file names.
    """
    names, whole, parameters = read_complex(path)
    ratings = rate(
        whole,
        parameters.ratings,
        solver,
        floor=parameters.floor,
        passes=parameters.passes,
        tolerance=TOLERANCE,
    )
    component = ratings.components(0, np.arange(len(names)))
    rated = component >= 0
    columns = {result_name("competitor"): names[rated], COMPONENT: component[rated]}
    for name, scores in ratings.scores.items():
        columns[name] = scores[rated, 0]
    return columns
