"""Find the names in tennis-data's files that are one player's."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.formats.entries import Entries

# Within so many days, a ranking seldom changes by a greater factor.
RANKING_DAYS = 70
RANKING_RATIO = 1.25


class Name(NamedTuple):
    surnames: tuple[str, ...]
    initials: str

    @classmethod
    def of(cls, text: str) -> "Name":
        plain = text.replace(". ", ".").lower().replace(".", "")
        *surnames, initials = re.split(r"[ -]", plain)
        return cls(tuple(surnames), initials)

    def extends(self, shorter: "Name") -> bool:
        """Say whether this is the other name with more surnames or more initials."""
        has_surnames = self.surnames[: len(shorter.surnames)] == shorter.surnames
        return self != shorter and has_surnames and self.initials.startswith(shorter.initials)


def with_initials_marked(name: str) -> str:
    """Mark where the initials start, so that `Li Na` is not `Lin A.`."""
    surname, _, initials = name.replace(". ", ".").replace("-", "").rpartition(" ")
    return f"{surname}|{initials}"


def merged(entries: Entries) -> pd.Categorical:
    """Merge `Bautista R.` and `Bautista Agut R.`, if their rankings agree where they alternate.

    The known entries decide for all their own days. A later day is decided by the days up to it.
    """
    players = entries["competitor"]
    names = [Name.of(text) for text in players.categories]
    alike = defaultdict(list)
    for code, name in enumerate(names):
        alike[name.surnames[:1], name.initials[:1]].append(code)

    dates = entries["date"]
    ranked = pd.DataFrame({"date": dates, "player": players.codes, "rank": entries["world_rank"]})
    ranked = ranked[ranked["rank"] > 0].sort_values(["date", "rank"])
    rows_of = ranked.groupby("player").indices
    last_known = np.fmax.reduce(dates[entries.is_known])
    judged_on = np.maximum(dates, last_known)
    precedence = entries.precedence(players.codes, len(names))

    codes = players.codes.copy()
    for group in alike.values():
        if len(group) == 1:
            continue
        rows = np.flatnonzero(np.isin(players.codes, group))
        # For each name of the group, the name that it goes by on the day of each of the rows.
        goes_by = np.repeat(np.array(group)[:, None], len(rows), axis=1)
        for short in group:
            longer = [code for code in group if names[code].extends(names[short])]
            agree = []
            for code in longer:
                both = sorted([*rows_of.get(short, []), *rows_of.get(code, [])])
                agree.append(_rankings_agree(ranked.take(both), judged_on[rows]))
            has_one_match = np.sum(agree, axis=0) == 1
            for code, agrees in zip(longer, agree, strict=True):
                one, other = goes_by[[group.index(short), group.index(code)]]
                kept = np.where(precedence[one] < precedence[other], one, other)
                is_either = (goes_by == one) | (goes_by == other)
                goes_by = np.where(is_either & agrees & has_one_match, kept, goes_by)
        own = np.searchsorted(group, players.codes[rows])
        codes[rows] = goes_by[own, np.arange(len(rows))]
    return pd.Categorical.from_codes(codes, dtype=players.dtype)


def _rankings_agree(rows: pd.DataFrame, days: np.ndarray) -> np.ndarray:
    """Say for some days whether two names' rows up to then, in time order, look like one player's.

    On one day their rankings must be equal.
    """
    gap = rows["date"].diff().dt.days
    change = np.log(rows["rank"]).diff().abs()
    allowed = np.where(gap > 0, np.log(RANKING_RATIO), 0)
    is_switch = (rows["player"].diff() != 0) & (gap <= RANKING_DAYS)
    switches = rows["date"][is_switch].to_numpy()
    conflicts = rows["date"][is_switch & (change > allowed)].to_numpy()
    has_switched = np.searchsorted(switches, days, "right") > 0
    return has_switched & (np.searchsorted(conflicts, days, "right") == 0)
