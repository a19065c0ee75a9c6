"""Group the many inputs of `form` into the few causes that a reader knows."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from hodgerank.market.features import centred_rating
from hodgerank.market.names import AT_HOME, IS_DRAW
from hodgerank.market.races import Races
from hodgerank.ratings.form.parameters import FEATURE, OF_DRAW, OF_MATCH

# The first pattern that an input's name matches gives its cause.
CAUSES = {
    r"^\w*after\.(\w+?)_(long|short|flow|surprise|value|figure|race_figure|missing)$": r"past_\1",
    r"^home[.=]": AT_HOME,
    r"^(.+?)[.=]": r"\1",  # a factor
    r"draw": IS_DRAW,
    r"distance": "distance",
    r"weight": "weight",
    r"rest|load|stale": "rest",
    r"field": "field_size",
    r"^(runs|evidence|newcomer|second_run|doubt$)": "experience",
    r"market": "past_odds",
}
# These inputs of a match are a side's lead, in its score plus its factors' effects, times a weight or its own size.
FROM_LEAD = rf"^{re.escape(FEATURE + OF_MATCH)}(stale|doubted|wide)_(.+)"
FACTOR_EFFECT = rf"^{re.escape(FEATURE)}(.+)\.margin_long$"


def by_cause(parts_of: Callable[[pd.DataFrame], pd.DataFrame], rows: pd.DataFrame) -> pd.DataFrame:
    """Sum the inputs' parts of each runner's strength, which `parts_of` gives, into a column for each cause."""
    parts, credited = parts_of(rows), []
    for factor, without in _without_factors(rows):
        earlier, parts = parts, parts_of(without)
        credited.append((earlier - parts).sum(axis=1).rename(cause_of(f"{factor}.")))
    return pd.concat([parts.rename(columns=cause_of), *credited], axis=1).T.groupby(level=0).sum().T


def _without_factors(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Take each factor in turn, `home` first, out of the inputs that a match's lead enters, and yield the rows."""
    races, inputs = (
        Races.of(rows),
        rows.columns.str.extract(FROM_LEAD).set_axis(rows.columns).dropna(),
    )
    factors = sorted(
        rows.columns.str.extract(FACTOR_EFFECT)[0].dropna(), key=lambda factor: factor != "home"
    )

    def lead(kind: str, lane: str, kept: list[str]) -> np.ndarray:
        strength = (
            rows[[FEATURE + lane, *(f"{FEATURE}{factor}.{lane}" for factor in kept)]]
            .to_numpy(float)
            .sum(axis=1)
        )
        ahead = centred_rating(strength, races)
        return ahead * np.abs(ahead) if kind == "wide" else ahead

    for done, factor in enumerate(factors if len(inputs) else [], 1):
        changed = {}
        for name, kind, lane in inputs.itertuples():
            if (
                f"{FEATURE}{factor}.{lane}" not in rows
            ):  # some effects are kept only for the long decay
                lane = lane.replace("_short", "_long")
            whole, rest = lead(kind, lane, factors), lead(kind, lane, factors[done:])
            lost = np.divide(whole - rest, whole, out=np.zeros(len(rows)), where=whole != 0)
            changed[name] = rows[name] - lost * rows[f"{FEATURE}{OF_MATCH}{kind}_{lane}"]
        yield factor, rows.assign(**changed)


def cause_of(name: str) -> str:
    """Name the cause to which an input belongs.

    >>> [cause_of(name) for name in ["mean jockey.margin_long", "last_after.rpr_flow", "home.after.shots_long"]]
    ['jockey', 'past_rpr', 'at home']
    """
    if name.startswith(OF_DRAW):
        return IS_DRAW
    name = re.sub(r"^(mean|spread) ", "", name).removeprefix(OF_MATCH)
    found = (
        match.expand(cause)
        for pattern, cause in CAUSES.items()
        if (match := re.search(pattern, name))
    )
    return next(found, "past_results")
