"""Plausibility checks of a horse race's margins, weights and distances."""

import numpy as np
import pandas as pd

from hodgerank.contests.reading.audit import DROPPED, Audit, Mistake
from hodgerank.contests.reading.interface import Outcome
from hodgerank.errors import InputError

NO_MARGIN = 999
LONGEST_MARGIN = 500  # lengths; the last in a long steeplechase may be nearly 300 behind
LIGHTEST_LB, HEAVIEST_LB = 80, 230  # top weights run from about 110 lb to 180, or 50 kg to 80
SHORTEST_M = 50
MAX_DISTANCE_RATIO = 1.25  # within a race; some handicaps start horses from different marks
UNADJUSTED = "the race's margins get no allowance for weight"


def screen_margins(audit: Audit, unplaced: np.ndarray) -> np.ndarray:
    """Return the margins without typing slips. A file's usual margin for the unplaced, such as 99, becomes 0."""
    margin = audit["beaten_lengths"].copy()
    audit.note(
        f"margins of {NO_MARGIN}, which stands for none", margin == NO_MARGIN, "not compared"
    )
    margin[margin == NO_MARGIN] = np.nan
    slips = (margin > LONGEST_MARGIN) & ("beaten_lengths" not in audit.trusted)
    audit.warn(f"margins over {LONGEST_MARGIN} lengths", slips, DROPPED)
    margin[slips] = np.nan
    rows = np.flatnonzero(unplaced & (margin > 0))
    given, file = pd.Series(margin[rows]), audit["_file"][rows]
    alike = given.groupby([file, given]).transform("size")
    margin[rows[(given >= 50) & (alike >= 3) & (2 * alike > np.bincount(file)[file])]] = 0
    return margin


def _check_margins(audit: Audit, place: np.ndarray, margin: np.ndarray) -> None:
    """Refuse margins to the horse in front that are given as margins to the winner, and the reverse."""
    timed = np.flatnonzero((place > 0) & ~np.isnan(margin))
    timed = timed[np.argsort(audit.contest[timed] * 10_000 + place[timed], kind="stable")]
    behind_another = (np.diff(audit.contest[timed]) == 0) & (np.diff(place[timed]) > 0)
    rows, gaps = timed[1:][behind_another], np.diff(margin[timed])[behind_another]
    after_second = (
        place[timed[:-1]][behind_another] > 1
    )  # the second's margin is the same in either sense
    symptom = "margins smaller than that of the horse in front"
    fix = "If the margins are to the horse in front, not to the winner, set `columns: {lengths_behind_previous: NAME}`"
    mistake = Mistake("beaten_lengths", symptom, fix, share=0.2, least=3)
    audit.refuse_if_common(mistake, rows[after_second & (gaps < 0)], rows[after_second])
    audit.warn(symptom, np.bincount(rows[gaps < 0], minlength=len(margin)) > 0)

    if (added := audit.read_as("lengths_behind_previous")).any():
        unplaced = (audit["_outcome"] == Outcome.DISQUALIFIED) & added
        treatment = "they are not compared, and the margins of those that finished behind them may be too short"
        audit.warn("disqualified horses among margins to the horse in front", unplaced, treatment)
        race = audit.contest[rows]
        shrinks = (
            np.bincount(race[1:], (np.diff(race) == 0) & (np.diff(gaps) < -1e-6), len(audit.starts))
            > 0
        )
        judged = (np.bincount(race, minlength=len(audit.starts)) >= 5) & added[audit.starts]
        symptom = "races in which each margin to the horse in front is larger than the last"
        fix = "If the margins are to the winner already, set `columns: {beaten_lengths: NAME}`"
        mistake = Mistake("beaten_lengths", symptom, fix, share=0.9, least=5)
        audit.refuse_if_common(mistake, audit.starts[judged & ~shrinks], audit.starts[judged])


def check(audit: Audit, place: np.ndarray, margin: np.ndarray) -> dict[str, np.ndarray]:
    """Run the checks, and return the weights and distances. Zero is missing; a distance given once serves its race."""
    if "_plain_odds" in audit.rows:
        audit.warn(
            "plain numbers among fractional odds", audit["_plain_odds"] == 1, "read as decimal odds"
        )
    _check_margins(audit, place, margin)
    weight, distance = (
        np.where(audit[name] > 0, audit[name], np.nan) for name in ["weight_lb", "distance_m"]
    )
    heaviest, lightest = (extreme.reduceat(weight, audit.starts) for extreme in (np.fmax, np.fmin))
    longest, shortest = (extreme.reduceat(distance, audit.starts) for extreme in (np.fmax, np.fmin))
    for race in np.flatnonzero(longest > MAX_DISTANCE_RATIO * shortest)[:1]:
        rows = np.flatnonzero((audit.contest == race) & (distance > 0))
        row = rows[np.abs(np.log(distance[rows] / distance[rows[0]])).argmax()]
        raise InputError(
            f"{audit.where(row, 'distance_m')}: race {audit.rows['race_id'][row]!r} is over {distance[row]:g} m here "
            f"and {distance[rows[0]]:g} m in an earlier row; a cell is missing or wrong, or two races share an id"
        )

    kilograms = "If the weights are kilograms, set `columns: {weight_kg: NAME}`; write stones and pounds as 9-7"
    own_weight = "It should be the weight carried, not the horse's own, and `weight_kg` is for kilograms only"
    furlongs = "If the distances are furlongs, set `columns: {distance_furlongs: NAME}`; for miles, `distance_miles`"
    for field, given, suspect, symptom, fix in [
        (
            "weight_lb",
            heaviest,
            heaviest < LIGHTEST_LB,
            f"races with every weight under {LIGHTEST_LB} lb",
            kilograms,
        ),
        (
            "weight_lb",
            heaviest,
            lightest > HEAVIEST_LB,
            f"races with every weight over {HEAVIEST_LB} lb",
            own_weight,
        ),
        ("distance_m", longest, longest < SHORTEST_M, f"races under {SHORTEST_M} metres", furlongs),
    ]:
        audit.refuse_if_common(
            Mistake(field, symptom, fix, share=0.1), audit.starts[suspect], audit.starts[given > 0]
        )
        audit.warn(symptom, suspect[audit.contest])

    # A slip such as 1260 or 9.7 beside sound weights would be worth tens or hundreds of lengths.
    stray = (weight < LIGHTEST_LB) | (weight > HEAVIEST_LB)
    stray &= audit.any_in_contest(~stray & (weight > 0)) & ("weight_lb" not in audit.trusted)
    audit.warn("weights that no horse carries", stray, "the weight is dropped")
    weight[stray] = np.nan
    weighed = audit.has("weight_lb") and audit.has("beaten_lengths")
    audit.warn("races with no distance", np.isnan(longest)[audit.contest] & weighed, UNADJUSTED)
    audit.warn("races with more than one distance", (longest > shortest)[audit.contest])
    audit.warn(
        "compared runners with no weight",
        np.isnan(weight) & ~np.isnan(margin) & weighed,
        UNADJUSTED,
    )
    return {
        "weight_lb": weight,
        "distance_m": np.where(np.isnan(distance), longest[audit.contest], distance),
    }
