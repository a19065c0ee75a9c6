"""OpenSkill, as a study's function."""

from collections.abc import Sequence
from itertools import groupby

import pandas as pd
from openskill import models

# What earlier calls have learnt, so that a call reads only the new rows.
skills = {}
rows_learnt = 0


def rate(
    past: pd.DataFrame,
    card: pd.DataFrame,
    tau: float,
    team: Sequence[str] = ("competitor",),
    model: str = "PlackettLuce",
) -> pd.DataFrame:
    """Give the mean and deviation of each team member's skill. `rating` is the sum of the means."""
    global rows_learnt
    system = getattr(models, model)(tau=tau)
    newcomer = system.rating()
    new = past.iloc[rows_learnt:]
    rows_learnt = len(past)

    places = new["place"].fillna(len(past))  # non-finishers tie for last
    entries = zip(new["contest"], members(new, team), places, strict=True)
    for _, contest in groupby(entries, lambda entry: entry[0]):
        _, field, ranks = zip(*contest, strict=True)
        if len(field) > 1:
            teams = [[skills.get(name) or system.rating() for name in entry] for entry in field]
            for entry, updated in zip(field, system.rate(teams, ranks=list(ranks)), strict=True):
                skills.update(zip(entry, updated, strict=True))

    rows = []
    for entry in members(card, team):
        own = [skills.get(name, newcomer) for name in entry]
        means = [skill.mu for skill in own]
        rows.append([sum(means), *means, *(skill.sigma for skill in own)])
    names = [f"{role}_{part}" for part in ("mu", "sigma") for role in team]
    return pd.DataFrame(rows, card.index, ["rating", *names])


def members(entries: pd.DataFrame, team: Sequence[str]) -> list[tuple[str, ...]]:
    """Name the members of each entry's team, such as its horse and its jockey."""
    by_role = [[f"{role} {name}" for name in entries[role]] for role in team]
    return list(zip(*by_role, strict=True))
