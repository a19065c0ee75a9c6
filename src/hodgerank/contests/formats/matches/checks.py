"""Check the matches of all the files: twins, unfinished ones, missing odds and the draws."""

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import NOT_MODELLED, Audit
from hodgerank.contests.formats.entries import Status
from hodgerank.contests.formats.fields import SIDE_FIELDS, SettingNeeded, hint
from hodgerank.contests.formats.keys import day_numbers, repeats
from hodgerank.contests.formats.matches.fixtures import TIME
from hodgerank.contests.formats.matches.prices import MISTYPED, MISTYPED_AT_CLOSE

# A warning needs this share of the matches to have a twin, and at least so many matches.
MOST_TWINS = 0.8
FEWEST_TWINS = 20
SAMPLE_OF_ENTRIES = 20_000  # which shows quickly that most results have no twins

# A count of draws is in doubt if it is this far from the odds' own, in both ways.
STANDARD_ERRORS = 4.0
RATIO = 1.25

_FIELDS_OF_ODDS = ("odds", *(f"{outcome}_odds" for outcome in (*SIDE_FIELDS, "draw")))


def check_twins(audit: Audit) -> None:
    """Warn if nearly every match has one twin, as when each side has a row of its own."""
    entries = audit.entries
    names = entries.codes("competitor")
    appearance = day_numbers(entries["date"]) * len(entries) + names
    is_possible = repeats(appearance[:SAMPLE_OF_ENTRIES]).mean() >= MOST_TWINS / 2
    if len(audit.contests) < FEWEST_TWINS or not is_possible:
        return
    opponent = audit.in_contest(np.add, names) - names
    rows = pd.DataFrame({"appearance": appearance, "opponent": opponent, "won": entries["won"]})
    rows["score"] = entries.columns.get("score", 0)
    rows[TIME] = entries.evidence.get(TIME, 0)
    has_twin = rows.groupby(list(rows), dropna=False).transform("size").to_numpy() == 2
    if has_twin.mean() > MOST_TWINS:
        audit.warn(
            "{contests} that seem to be listed twice, once for each side",
            has_twin,
            "each counts twice, unless `columns` gives the sides as team and opponent",
        )


def count_unfinished(audit: Audit) -> None:
    """Count the matches that have no margin, and add `completed` if some match was not."""
    entries = audit.entries
    unfinished = entries.status == Status.CUT_SHORT
    treatment = "rated, with no margin, but not modelled or bet on"
    audit.note("retirements and other unfinished {contests}", unfinished, treatment)
    if audit.has("margin"):
        no_score = np.isnan(entries["margin"]) & ~unfinished
        audit.warn("completed {contests} without a whole score", no_score, "they have no margin")
    if unfinished.any():
        entries["completed"] = 1.0 - unfinished


def count_unpriced(audit: Audit) -> None:
    """Count the matches that lack odds, and refuse odds of which many look mistyped."""
    entries = audit.entries
    if "odds" not in entries:
        entries["odds"] = np.full(len(entries), np.nan)
    mistyped = entries.evidence.get(MISTYPED, np.zeros(len(entries))) == 1
    matches = audit.contests.any(mistyped).sum()
    if matches > max(2, len(audit.contests) / 4):
        row = mistyped.argmax()
        source = entries.source(row)
        keys = [key for field, (key, _) in source.fields.items() if field in _FIELDS_OF_ODDS]
        problem = (
            f"{source.path}, line {entries.line[row]}: {matches:,} matches have odds that make no "
            "book near 100%. They should be decimal, fractional or American odds, and those of "
            "any draw need draw_odds under `columns`"
        )
        if keys:
            problem += f". To do without them, set {hint(dict.fromkeys(keys))}"
        raise SettingNeeded(problem)
    audit.warn("{contests} with a mistyped price", mistyped, NOT_MODELLED)
    if MISTYPED_AT_CLOSE in entries.evidence:
        at_close = entries.evidence[MISTYPED_AT_CLOSE] == 1
        audit.warn("{contests} with a mistyped closing price", at_close, "they have none")
    if audit.has("odds"):
        unpriced = np.isnan(entries["odds"]) & ~mistyped
        audit.warn_of_missing("{contests} with no odds", unpriced, NOT_MODELLED)
        audit.count_modelled()


def check_draw_prices(audit: Audit) -> None:
    """Warn if the price of a draw and the scores seem to be of different periods of play."""
    entries = audit.entries
    if "draw_odds" not in entries or entries.is_card:
        return
    draw = 1 / entries["draw_odds"]
    chance = draw / (draw + audit.in_contest(np.add, 1 / entries["odds"]))
    priced = ~np.isnan(chance)
    first_sides = audit.contests.start[priced[audit.contests.start]]
    chance = chance[first_sides]

    drawn = np.count_nonzero(entries["won"][first_sides] == 0.5)
    expected = chance.sum()
    error = np.sqrt(chance @ (1 - chance))
    is_close = expected / RATIO <= drawn <= expected * RATIO
    if is_close or abs(drawn - expected) <= STANDARD_ERRORS * error:
        return
    audit.warn(
        "the draws do not fit their price: {drawn:,} {contests} were drawn, where the odds expect "
        "{expected:,.0f}. If only one of the scores and the odds includes extra time, every return "
        "on bets is false",
        priced,
        "the models allow for it, but bets are settled by the scores as given",
        drawn=drawn,
        expected=expected,
    )
