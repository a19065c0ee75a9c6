"""OpenSkill as a forecaster of races, for forecasts.py."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from openskill.models import BradleyTerryFull, PlackettLuce

from hodgerank.market.races import Races
from hodgerank.market.walk_forward import Sample, fold_starts, rows_before

MODELS = (PlackettLuce, BradleyTerryFull)
DRIFTS = (25 / 300, 0.5, 1.5)  # `tau`, from OpenSkill's default up


def skills(
    runs: pd.DataFrame, model: PlackettLuce | BradleyTerryFull, team: Sequence[str]
) -> pd.DataFrame:
    """The mean and deviation of each team member's skill, as they stood before the day of the run."""
    known = defaultdict(model.rating)
    members = list(
        zip(*([(role, name) for name in runs[role].astype(str)] for role in team), strict=True)
    )
    places, races, before = runs["place"].tolist(), Races.of(runs), []
    for _, day in pd.DataFrame({"start": races.start, "stop": races.start + races.size}).groupby(
        runs["date"].to_numpy()[races.start]
    ):
        for runner in members[day["start"].min() : day["stop"].max()]:
            before.append(
                [value for member in runner for value in (known[member].mu, known[member].sigma)]
            )
        for start, stop in day.itertuples(index=False):
            if stop - start < 2:
                continue
            teams = [[known[member] for member in runner] for runner in members[start:stop]]
            for runner, rated in zip(
                members[start:stop], model.rate(teams, ranks=places[start:stop]), strict=True
            ):
                known.update(zip(runner, rated, strict=True))
    return pd.DataFrame(
        before, runs.index, [f"{role} {part}" for role in team for part in ("mu", "sigma")]
    )


def openskill_strength(
    runs: pd.DataFrame, train: pd.DataFrame, holdout: pd.DataFrame
) -> tuple[np.ndarray, str]:
    """Log chances from a logit on the skills, walking forward from the first fold; and the settings chosen."""
    teams = dict.fromkeys(
        [("horse",), tuple(role for role in ("horse", "jockey", "trainer") if role in runs)]
    )
    cuts = [*rows_before(train, fold_starts(train)), len(train)]

    def sample(rated: pd.DataFrame, *periods: pd.DataFrame) -> Sample:
        return Sample([period.join(rated) for period in periods], list(rated))

    def validated(choice: tuple[type, float, Sequence[str]]) -> float:
        model, tau, team = choice
        rated = skills(runs[runs["date"] <= train["date"].max()], model(tau=tau), team)
        return sample(rated, train).logliks(list(rated), cuts[1:]).sum()

    model, tau, team = max(product(MODELS, DRIFTS, teams), key=validated)
    rated = skills(runs, model(tau=tau), team)
    strength = sample(rated, train, holdout).forecast(
        list(rated), [*cuts, len(train) + len(holdout)]
    )
    return np.r_[
        np.full(cuts[0], np.nan), strength
    ], f"{model.__name__}, tau {tau:.2f}, {' + '.join(team)}"
