"""OpenSkill as a forecaster of races, for forecasts.py."""

from collections.abc import Sequence
from datetime import date
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.market.walk_forward import Sample, book_dates, fold_starts, rows_before
from hodgerank.ratings.rated import rate_here
from hodgerank.ratings.registry import make_raters

FUNCTION = f"{Path(__file__).parent}/peers/open_skill.py:rate"
MODELS = ("PlackettLuce", "BradleyTerryFull")
DRIFTS = (25 / 300, 0.5, 1.5)  # `tau`, from OpenSkill's default up
ROLES = ("competitor", "jockey", "trainer")


def skills(
    history: History, entries: pd.DataFrame, model: str, tau: float, team: Sequence[str]
) -> pd.DataFrame:
    """Return the mean and deviation of each team member's skill, for some of the entries."""
    parameters = {"model": model, "tau": tau, "team": list(team)}
    config = {"functions": {"openskill": {"function": FUNCTION, "parameters": parameters}}}
    days: list[date] = sorted(set(entries["date"].dt.date))
    rated = rate_here(history, days, make_raters(["openskill"], config))["openskill"].entries
    return rated.drop(columns="openskill").loc[entries["entry"]].set_axis(entries.index)


def openskill_strength(
    history: History, train: pd.DataFrame, holdout: pd.DataFrame
) -> tuple[np.ndarray, str]:
    """Return log chances by a logit on the skills, walking forward, and the settings chosen."""
    whole_team = tuple(role for role in ROLES if role in history.columns)
    teams = dict.fromkeys([ROLES[:1], whole_team])
    cuts = [*rows_before(train["date"], fold_starts(book_dates(train))), len(train)]

    def validated(choice: tuple[str, float, Sequence[str]]) -> float:
        rated = skills(history, train, *choice)
        return Sample(train, rated).logliks(list(rated), cuts[1:]).sum()

    model, tau, team = max(product(MODELS, DRIFTS, teams), key=validated)
    both = pd.concat([train, holdout])
    rated = skills(history, both, model, tau, team)
    strength = Sample(both, rated).forecast(list(rated), [*cuts, len(both)])
    chosen = f"{model}, tau {tau:.2f}, {' + '.join(team)}"
    return np.append(np.full(cuts[0], np.nan), strength), chosen
