"""Compare the tables of two runs of a study, allowing for ratings that differ by up to 1e-4."""

from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.contests.names import in_any_sport
from hodgerank.errors import InputError
from hodgerank.words import counted

NOT_COMPARED = {"seconds", "iterations", "node", "ranks", "solver"}  # these depend on the machine
NAMES = {"date", "id", "name", "model", "baseline", "lr_baseline", "feature", "strategy", "data"}
# Not `level`, which is also a bank in bank.csv.
NAMES |= in_any_sport("contest_id", "competitor", "segment", "position")
COUNTS = {"component", "components", "vertices", "edges", "triangles", "bin", "places", "group"}
COUNTS |= in_any_sport("entrants", "contests")
COUNTS |= {f"{period}_races" for period in ("train", "holdout", "validation")}
FROM_THE_INPUT = {"odds", "offered_odds", "paid_odds", "closing_odds", "won", "returned"}
FROM_THE_INPUT |= {"line", "closing_line"}


def differences(expected_file: Path, found_file: Path) -> list[str]:
    """Return a line for each column that differs between two CSV files.

    Args:
        expected_file: The archived table, whose name sets the tolerances.
        found_file: The new one. It may have further columns and strategies, as a later version's.
    """
    expected = read_cells(expected_file)
    found = read_cells(found_file)
    if "strategy" in expected and "strategy" in found:
        known = found["strategy"].isin(expected["strategy"])
        found = found[known].reset_index(drop=True)
    if not set(expected.columns) <= set(found.columns):
        return [f"the columns are {' '.join(found.columns)}, not {' '.join(expected.columns)}"]
    if len(expected) != len(found):
        return [f"it has {counted(len(found), 'row')}, not {len(expected)}"]
    if expected_file.name == "standings.csv":
        expected = without_ranks(expected)
        found = without_ranks(found)

    problems = []
    for column in expected.columns:
        unequal = (expected[column] != found[column]).to_numpy()
        if unequal.any() and column not in NAMES | COUNTS:
            gap = np.abs(numbers(expected[column]) - numbers(found[column]))
            allowed = tolerance(expected_file.name, column, expected)
            close = np.isfinite(gap) & (gap <= allowed)
            unequal = unequal & ~close
        if unequal.any():
            row = unequal.argmax()
            problems.append(
                f"{column} in {unequal.sum()} of {counted(len(unequal), 'row')}, "
                f"first in row {row + 2}: "
                f"{found[column][row] or 'empty'}, not {expected[column][row] or 'empty'}"
            )
    return problems


def without_ranks(standings: pd.DataFrame) -> pd.DataFrame:
    """Two competitors with almost equal ratings may swap ranks, and so rows."""
    ranks = standings.columns.intersection(["rank", "rank_low", "rank_high"])
    return standings.drop(columns=ranks).sort_values(["kind", "id"], ignore_index=True)


def tolerance(table: str, column: str, expected: pd.DataFrame) -> float | np.ndarray:
    """Return the absolute difference allowed in a column: one number, or one for each row."""
    size = np.abs(numbers(expected[column]))
    if table == "standings.csv" and column in ("rating_low", "rating_high"):
        # The intervals' own solves stop early, as their random draws are far less exact.
        width = numbers(expected["rating_high"]) - numbers(expected["rating_low"])
        return 0.05 * width + 1e-4
    if table in ("ratings.csv", "standings.csv"):
        return 1e-4
    if (table, column) == ("segments.csv", "level") or column in FROM_THE_INPUT:
        return 0
    if "r2" in column.split("_") or column.startswith(("behind", "detectable")):
        return 1e-5
    if column == "delta_loglik":
        # A difference may be near zero, so it is judged by the largest in its table.
        return 1e-5 * np.nanmax(size)
    if column.endswith("loglik") or column == "aic":
        return 1e-5 * size
    if column == "holdout_p":  # a count of draws, of which some lie at the edge
        return 0.01
    if table in ("betting.csv", "bank.csv", "segments.csv"):
        return np.maximum(0.01 * size, 1e-4)
    if column == "stake":
        # It passes through zero as the edge does, so a small one is judged by the usual size.
        return 0.01 * np.maximum(size, np.nanmean(size))
    if column in ("win_rate", "place_rate", "residual"):
        # Two outcomes with almost equal forecasts may swap bins.
        in_bin = expected.filter(in_any_sport("entrants")).iloc[:, 0]
        return 1 / numbers(in_bin) + 1e-4
    return np.maximum(1e-3 * size, 1e-4)


def read_cells(path: Path) -> pd.DataFrame:
    try:
        return pd.read_csv(path, dtype=object, na_filter=False, usecols=is_compared)
    except ValueError as error:
        raise InputError(f"{path} cannot be read as a table: {error}") from None


def is_compared(column: str) -> bool:
    return column not in NOT_COMPARED


def numbers(cells: pd.Series) -> np.ndarray:
    return pd.to_numeric(cells, errors="coerce").to_numpy(float)
