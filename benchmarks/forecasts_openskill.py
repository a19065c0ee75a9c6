"""OpenSkill as a forecaster of races, for forecasts.py."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from openskill.models import BradleyTerryFull, PlackettLuce

from hodgerank.contests.groups import Groups
from hodgerank.market.walk_forward import Sample, book_dates, fold_starts, rows_before

MODELS = (PlackettLuce, BradleyTerryFull)
DRIFTS = (25 / 300, 0.5, 1.5)  # `tau`, from OpenSkill's default up
ROLES = ("competitor", "jockey", "trainer")


def skills(
    entries: pd.DataFrame, model: PlackettLuce | BradleyTerryFull, team: Sequence[str]
) -> pd.DataFrame:
    """The mean and deviation of each team member's skill, as they stood before the entry's day."""
    known = defaultdict(model.rating)
    names = entries[list(team)].astype(str).itertuples(index=False)
    members = [list(zip(team, row, strict=True)) for row in names]
    places = entries["place"].tolist()
    contests = Groups.of(entries["contest"])
    bounds = pd.DataFrame({"start": contests.start, "stop": contests.start + contests.size})

    before = []
    for _, day in bounds.groupby(entries["date"].to_numpy()[contests.start]):
        for entry in members[day["start"].min() : day["stop"].max()]:
            row = []
            for member in entry:
                row += [known[member].mu, known[member].sigma]
            before.append(row)
        for start, stop in day.itertuples(index=False):
            if stop - start < 2:
                continue
            field = members[start:stop]
            teams = [[known[member] for member in entry] for entry in field]
            updated = model.rate(teams, ranks=places[start:stop])
            for entry, ratings in zip(field, updated, strict=True):
                known.update(zip(entry, ratings, strict=True))
    columns = [f"{role}_{part}" for role in team for part in ("mu", "sigma")]
    return pd.DataFrame(before, entries.index, columns)


def openskill_strength(
    entries: pd.DataFrame, train: pd.DataFrame, holdout: pd.DataFrame
) -> tuple[np.ndarray, str]:
    """Return log chances by a logit on the skills, walking forward, and the settings chosen."""
    whole_team = tuple(role for role in ROLES if role in entries)
    teams = dict.fromkeys([ROLES[:1], whole_team])
    cuts = [*rows_before(train["date"], fold_starts(book_dates(train))), len(train)]
    known_in_training = entries[entries["date"] <= train["date"].max()]

    def validated(choice: tuple[type, float, Sequence[str]]) -> float:
        model, tau, team = choice
        rated = skills(known_in_training, model(tau=tau), team)
        return Sample(train, rated.loc[train.index]).logliks(list(rated), cuts[1:]).sum()

    model, tau, team = max(product(MODELS, DRIFTS, teams), key=validated)
    rated = skills(entries, model(tau=tau), team)
    both = pd.concat([train, holdout])
    strength = Sample(both, rated.loc[both.index]).forecast(list(rated), [*cuts, len(both)])
    chosen = f"{model.__name__}, tau {tau:.2f}, {' + '.join(team)}"
    return np.append(np.full(cuts[0], np.nan), strength), chosen
