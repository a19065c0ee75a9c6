"""The stage that compares the search's candidates and names the winner."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.tables import write_table
from hodgerank.io.stored_tables import store_tables
from hodgerank.market.bootstrap import estimate_ratios
from hodgerank.market.gains import r2_of
from hodgerank.market.names import UNIFORM
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.study.plan import Candidate, Layout, Plan
from hodgerank.study.grid import described
from hodgerank.study.search.trials import read_trial
from hodgerank.study.stored_history import holds_simulated

log = logging.getLogger(__name__)

TIE = 1e-6  # in R²: the solver's own error may be this large, so the candidate listed first wins


def candidate_logliks(layout: Layout, candidates: Sequence[Candidate]) -> list[pd.DataFrame]:
    """Return a table for each candidate, with its trials side by side. All trials score the same races."""
    trials = {
        name: read_trial(layout.trial_file(name))
        for name in {n for each in candidates for n in each.trials}
    }
    return [
        pd.DataFrame(
            {column: trials[name][column] for name in candidate.trials for column in trials[name]}
        )
        for candidate in candidates
    ]


def winner_of(logliks: Sequence[pd.DataFrame]) -> int:
    scores = np.array([r2_of(candidate).mean() for candidate in logliks])
    return int(np.argmax(scores >= scores.max() - TIE))


def choose_settings(plan: Plan, bootstrap: BootstrapParameters) -> None:
    """Write `search.h5` and `search.csv`."""
    logliks = candidate_logliks(plan, plan.candidates)
    winner, r2 = winner_of(logliks), pd.DataFrame(map(r2_of, logliks))
    days, uniform = logliks[0]["date"], logliks[0][UNIFORM].to_numpy()
    by_race = np.array([candidate[r2.columns].mean(axis=1) for candidate in logliks])

    table = pd.DataFrame([as_cells(candidate.settings) for candidate in plan.candidates])
    table.insert(0, "candidate", table.index + 1)
    table["validation_races"] = len(days)
    table["validation_r2"] = r2.mean(axis=1)
    table["behind"] = table["validation_r2"] - table["validation_r2"][winner]
    behind = estimate_ratios(
        days.to_numpy(),
        by_race - by_race[winner],
        np.broadcast_to(-uniform, by_race.shape),
        bootstrap,
    )
    table["behind_low"], table["behind_high"] = behind.low, behind.high
    table = table.join(r2.add_prefix("r2_")).assign(chosen=table.index == winner)

    settings = plan.candidates[winner].settings
    parameters = {
        "keys": list(settings),
        "models": list(r2.columns),
        "winner": settings,
        "candidate": winner + 1,
        "validation": [f"{day:%Y-%m-%d}" for day in (days.min(), days.max())],
    }
    store_tables(
        plan.original("search.h5"), "search", parameters | bootstrap.model_dump(), {"search": table}
    )
    write_table(table, plan.original("search.csv"), holds_simulated(plan.history))
    log.info(
        "The search chose %s: validation R² %.5f.",
        described(settings),
        table["validation_r2"][winner],
    )


def as_cells(settings: Mapping[str, object]) -> dict[str, object]:
    return {
        key: f"[{', '.join(map(str, value))}]" if isinstance(value, list) else value
        for key, value in settings.items()
    }
