"""What a history is taken to have: draws, margins and a home side.

Each is settled by the results of the training dates and earlier, so that no later row can change
a fit or an earlier forecast.
"""

from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np

from hodgerank.contests.formats.audit import NOT_MODELLED, Audit
from hodgerank.contests.formats.entries import are_until
from hodgerank.contests.results import Results
from hodgerank.contests.sport import DEAD_HEAT, OUTCOME, VOID, DrawRule, Sport
from hodgerank.errors import InputError

Columns = Mapping[str, Any]  # each has a value for every entry

_TREATMENTS = {
    OUTCOME: "an outcome of their own",
    VOID: "rated, but not fitted or scored; stakes come back",
    DEAD_HEAT: "the sides share the win",
}
# The columns that change how every contest is rated, and what the counts call them.
_OF_ALL_OR_NONE = {"margin": "a margin", "home": "a home side"}


def has_values(columns: Columns, name: str, chosen: np.ndarray) -> bool:
    """Say whether any of the `chosen` entries has a number in a column."""
    return name in columns and not np.isnan(np.asarray(columns[name])[chosen]).all()


def inferred_draws(columns: Columns, known: np.ndarray) -> DrawRule:
    """Return the rule that the odds of the `known` entries imply, or else their results."""
    if has_values(columns, "draw_odds", known):
        return OUTCOME
    if has_values(columns, "odds", known):
        return VOID
    is_level = np.asarray(columns["won"]) == 0.5
    return OUTCOME if is_level[known].any() else VOID


def settle_draws(audit: Audit, sport: Sport, given: DrawRule | None) -> Sport:
    """Return the sport with its rule for draws, which is the `given` one if there is one."""
    entries = audit.entries
    if not sport.two_sided:
        if given not in (None, DEAD_HEAT) and not entries.is_card:
            template = "`draws` is {rule}, but a tie in a {contest} is a dead heat: leave it unset"
            raise InputError(sport.say(template, rule=given))
        return sport

    rule = given or inferred_draws(entries.columns, entries.is_known)
    audit.note("draws", entries["won"] == 0.5, _TREATMENTS[rule])
    prices_draw = ~np.isnan(entries.columns.get("draw_odds", np.nan))
    misfits = ~np.isnan(entries["odds"]) & (prices_draw != (rule == OUTCOME))
    if not entries.is_card:  # a card takes the rule of its study
        what = "{contests} whose odds price {draw}, though `draws` is {rule}"
        draw = "no draw" if rule == OUTCOME else "the draw"
        audit.warn(what, misfits, NOT_MODELLED, draw=draw, rule=rule)
    return sport.model_copy(update={"draw_rule": rule})


def drop_late_columns(audit: Audit) -> None:
    """Do without the margins, or the home sides, if only the days after training have any."""
    entries = audit.entries
    for name in _late_columns(entries.columns, entries.is_known):
        audit.warn(
            "{contests} with {thing}, which none has until the training ends",
            ~np.isnan(entries[name]),
            "it is not used",
            thing=_OF_ALL_OR_NONE[name],
        )
        entries[name] = np.full(len(entries), np.nan)
        if name == "home":
            del entries.columns[name]


def may_rest_on_later_days(results: Results, last: date) -> bool:
    """Say whether the days up to `last` alone might have settled anything that moves a figure."""
    columns = dict(results.rows.items())
    known = are_until(columns["date"].to_numpy(), last)
    return results.sport.two_sided or bool(_late_columns(columns, known))


def _late_columns(columns: Columns, known: np.ndarray) -> list[str]:
    given_later = [name for name in _OF_ALL_OR_NONE if has_values(columns, name, ~known)]
    return [name for name in given_later if not has_values(columns, name, known)]
