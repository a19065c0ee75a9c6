"""The stage that compares the search's candidates and names the winner."""

import json
import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.io.stored_tables import Tables
from hodgerank.market.bootstrap import estimate_ratios
from hodgerank.market.gains import r2_of
from hodgerank.market.names import UNIFORM
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.study.grid import described

log = logging.getLogger(__name__)

TIE = 1e-6  # in R²: the solver's own error may be this large, so the candidate listed first wins


def choose_settings(
    candidates: Sequence[Mapping[str, Any]],
    logliks: Sequence[Sequence[pd.DataFrame]],
    bootstrap: BootstrapParameters,
) -> Tables:
    """Choose the candidate whose models have the best mean R² in validation.

    Args:
        candidates: Each candidate's values of the searched settings, as JSON holds them.
        logliks: For each candidate, its results of `score_trial`. All score the same books.
        bootstrap: The settings of the intervals.

    Returns:
        The table `search`, which docs/outputs.md describes. The parameters are `keys` (the searched
        settings), `models` (those that judge), `winner` (its settings), `candidate` (its number,
        from 1), `validation` (the first and last day scored), `seed` and `bootstrap`.
    """
    joined = [_side_by_side(trials) for trials in logliks]
    r2 = pd.DataFrame([r2_of(table) for table in joined])
    scores = r2.mean(axis=1).to_numpy()
    winner = int(np.argmax(scores >= scores.max() - TIE))

    days = joined[0]["date"]
    by_book = np.array([table[r2.columns].mean(axis=1) for table in joined])
    uncertainty = np.broadcast_to(-joined[0][UNIFORM].to_numpy(), by_book.shape)
    behind = estimate_ratios(days.to_numpy(), by_book - by_book[winner], uncertainty, bootstrap)

    table = pd.DataFrame([_as_cells(settings) for settings in candidates])
    table = table.astype({key: str for key in table if table[key].dtype == object})  # mixed types
    table.insert(0, "candidate", table.index + 1)
    table["validation_contests"] = len(days)
    table["validation_r2"] = scores
    table["behind"] = scores - scores[winner]
    table["behind_low"] = behind.low
    table["behind_high"] = behind.high
    table = table.join(r2.add_prefix("r2_"))
    table["chosen"] = table.index == winner

    settings = dict(candidates[winner])
    log.info("The search chose %s: validation R² %.5f.", described(settings), scores[winner])
    parameters = {
        "keys": list(settings),
        "models": list(r2.columns),
        "winner": settings,
        "candidate": winner + 1,
        "validation": [f"{days.min():%Y-%m-%d}", f"{days.max():%Y-%m-%d}"],
        "seed": bootstrap.seed,
        "bootstrap": bootstrap.bootstrap,
    }
    return Tables(parameters, {"search": table})


def _side_by_side(trials: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join a candidate's trials, which have the same `date` and `uniform`."""
    table = pd.concat(trials, axis=1)
    return table.loc[:, ~table.columns.duplicated()]


def _as_cells(settings: Mapping[str, object]) -> dict[str, object]:
    cells = dict(settings)
    for key, value in settings.items():
        if isinstance(value, list):
            cells[key] = f"[{', '.join(map(str, value))}]"
        elif isinstance(value, dict | None):  # as a function's parameter may be
            cells[key] = json.dumps(value, ensure_ascii=False)
    return cells
