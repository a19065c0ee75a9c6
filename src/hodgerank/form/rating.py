"""The ratings and features of each day's runners."""

from collections.abc import Iterable
from datetime import date

import numpy as np
import pandas as pd

from hodgerank.form.parameters import FormParameters
from hodgerank.form.record import FLOWS, make_record
from hodgerank.form.system import LANES, Problem, solve_ridge
from hodgerank.solvers.seam import Solver

EVIDENCE = ("form_runs", "form_evidence", "form_days_since")


def rate_form(runs: pd.DataFrame, days: Iterable[date], parameters: FormParameters, solver: Solver) -> pd.DataFrame:
    """A row for each runner of `days`, in the order and on the index of `runs`. Collective."""
    record = make_record(runs.reset_index(drop=True), parameters)
    start = np.append(record.races.start, len(runs))
    sizes = record.level.max(axis=0) + 2
    unknowns = (record.level + 1 + np.cumsum(sizes) - sizes).astype(np.uint32)
    ridge = np.repeat([parameters.ridge] + [parameters.factor_ridge] * (len(sizes) - 1), sizes)
    decays = np.repeat([parameters.form_decay_days, parameters.form_decay_days / 4], len(FLOWS))
    flow, known = np.tile(record.flow, 2), np.tile(record.known, 2)
    tables = []
    for day in np.unique(np.array(list(days), "datetime64[D]")).astype(int):
        low, high, end = np.searchsorted(record.day, [day - parameters.form_window_days, day, day + 1])
        age = day - record.day[low:high]
        weight = np.exp(-age[:, None] / decays) * known[low:high]
        scores = solve_ridge(Problem(start[low : high + 1], unknowns, weight, flow, ridge), solver)
        today = unknowns[start[high] : start[end]]
        fit = scores[today].sum(axis=1)
        past, ages = unknowns[start[low] : start[high], 0], np.repeat(age, record.races.size[low:high])
        ran = np.repeat(known[low:high, 1], record.races.size[low:high])
        last = np.full(sizes[0], np.nan)
        last[past[ran]] = ages[ran]
        table = {"form": fit[:, 0]} | {f"form_{lane}": fit[:, lane] for lane in range(1, LANES)}
        table["form_runs"] = np.bincount(past, ran, sizes[0])[today[:, 0]]
        table["form_evidence"] = np.bincount(past, ran * np.exp(-ages / decays[0]), sizes[0])[today[:, 0]]
        table["form_days_since"] = last[today[:, 0]]
        tables.append(pd.DataFrame(table, record.runs.index[start[high] : start[end]]))
    rated = pd.concat(tables).sort_index()
    return rated.set_axis(runs.index[rated.index])
