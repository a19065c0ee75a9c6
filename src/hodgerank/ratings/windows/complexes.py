"""One window's whole complex: building it, storing it as in docs/storage.md, and rating it from that file alone."""

from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

import h5py
import numpy as np
from pydantic import ValidationError

from hodgerank.contests.history import read_span
from hodgerank.errors import InputError
from hodgerank.io import hdf5
from hodgerank.numerics.laplacian.reweighting import rate_complex
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.numerics.topology.complex import Complex, tails_of
from hodgerank.ratings.windows.parameters import TOLERANCE, RatingParameters
from hodgerank.ratings.windows.race_edges import EPOCH, RaceEdges

KIND = "complex"


def window_complex(
    history: Path, day: date, parameters: RatingParameters
) -> tuple[np.ndarray, Complex]:
    """Return the horses that have an edge in the day's window, in ascending order, and its complex on them."""
    span = read_span(history, day - timedelta(parameters.window_days), day - timedelta(1))
    pairs = RaceEdges(span, (day - EPOCH).days, parameters.decay_days, ScipySolver())
    edges, weight, flow = pairs.update(range(0), range(len(span.day)))
    ends = pairs.horses[np.stack([tails_of(pairs.starts)[edges], pairs.heads[edges]])]
    present = np.bincount(ends.ravel()) > 0
    a, b = (np.cumsum(present) - 1)[ends]
    return np.flatnonzero(present), Complex.from_comparisons(int(present.sum()), a, b, flow, weight)


def write_complex(
    path: Path, day: date, horses: np.ndarray, whole: Complex, parameters: RatingParameters
) -> None:
    with hdf5.create(path, KIND, parameters.model_dump(mode="json")) as file:
        file.attrs["date"] = day.isoformat()
        file.create_dataset("vertices", data=horses, dtype=h5py.string_dtype())
        file["edges"] = np.column_stack([whole.tails, whole.heads]).astype(np.int32)
        file["weights"] = whole.weight
        file["flows"] = whole.flow


def read_complex(path: Path) -> tuple[np.ndarray, Complex, RatingParameters]:
    """Read and check the horses' names, the complex and the parameters. Users may have edited the file."""
    with hdf5.read(path, KIND) as file:
        try:
            horses = file["vertices"].asstr()[:]
            edges, weights, flows = (file[name][:] for name in ("edges", "weights", "flows"))
            parameters = RatingParameters(**hdf5.parameters(file))
        except (KeyError, TypeError, ValidationError) as error:
            raise InputError(f"{path} is not a whole complex: {error}") from error
    if (
        edges.dtype.kind not in "iu"
        or edges.shape != (*weights.shape, 2)
        or flows.shape != (len(edges),)
    ):
        raise InputError(
            f"{path}: `edges` needs two integer columns, and a row for each of the `weights` and `flows`"
        )
    faults = {
        "`edges` does not hold two different vertices": (edges[:, 0] == edges[:, 1])
        | ((edges < 0) | (edges >= len(horses))).any(axis=1),
        "`weights` is negative or not finite": ~(np.isfinite(weights) & (weights >= 0)),
        "`flows` is not finite": ~np.isfinite(flows),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"{path}, row {rows.argmax()}: {fault}")
    return (
        horses,
        Complex.from_comparisons(len(horses), edges[:, 0], edges[:, 1], flows, weights),
        parameters,
    )


def solve_complex(
    path: Path, solver: Solver, rate: Callable = rate_complex
) -> dict[str, np.ndarray]:
    """Return the columns `horse`, `component` and each rating that the file names. All MPI ranks call this."""
    horses, whole, parameters = read_complex(path)
    ratings = rate(
        whole,
        parameters.ratings,
        solver,
        floor=parameters.floor,
        passes=parameters.passes,
        tolerance=TOLERANCE,
    )
    columns = {"horse": horses, "component": ratings.components(0, np.arange(len(horses)))}
    columns |= {name: scores[:, 0] for name, scores in ratings.scores.items()}
    return {name: values[columns["component"] >= 0] for name, values in columns.items()}
