"""Find the names in tennis-data's files that are one player's."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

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


def merged(players: pd.Categorical, dates: np.ndarray, ranks: np.ndarray) -> pd.Categorical:
    """Merge `Bautista R.` and `Bautista Agut R.`, if their rankings agree where they alternate."""
    names = [Name.of(text) for text in players.categories]
    alike = defaultdict(list)
    for code, name in enumerate(names):
        alike[name.surnames[:1], name.initials[:1]].append(code)

    ranked = pd.DataFrame({"date": dates, "player": players.codes, "rank": ranks})
    ranked = ranked[ranked["rank"] > 0].sort_values("date", kind="stable")
    rows_of = ranked.groupby("player").indices

    def are_one_player(first: int, second: int) -> bool:
        rows = sorted([*rows_of.get(first, []), *rows_of.get(second, [])])
        return _rankings_agree(ranked.take(rows))

    uses = np.bincount(players.codes[players.codes >= 0], minlength=len(names))
    new_codes = np.append(np.arange(len(names)), -1)
    for group in alike.values():
        for short in group:
            longer = [code for code in group if names[code].extends(names[short])]
            same = [code for code in longer if are_one_player(short, code)]
            if len(same) == 1:
                pair = new_codes[[short, *same]]
                new_codes[np.isin(new_codes, pair)] = pair[uses[pair].argmax()]
    return pd.Categorical.from_codes(new_codes[players.codes], dtype=players.dtype)


def _rankings_agree(rows: pd.DataFrame) -> bool:
    """Say whether two names' rows, in time order, look like one player's.

    On one day their rankings must be equal.
    """
    days = rows["date"].diff().dt.days
    change = np.log(rows["rank"]).diff().abs()
    allowed = np.where(days > 0, np.log(RANKING_RATIO), 0)
    is_switch = (rows["player"].diff() != 0) & (days <= RANKING_DAYS)
    return bool(is_switch.any() and (change <= allowed)[is_switch].all())
