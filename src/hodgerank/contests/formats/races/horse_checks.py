"""Plausibility checks of a horse race's margins, weights and distances."""

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import MARGIN_DROPPED, Audit, Mistake
from hodgerank.contests.formats.entries import Status
from hodgerank.errors import InputError

NO_MARGIN = 999
LONGEST_MARGIN = 500  # lengths; the last in a long steeplechase may be nearly 300 behind
SHORTEST_CODE = 50  # a margin that stands for "unplaced" is at least this
LIGHTEST_LB, HEAVIEST_LB = 80, 230  # top weights run from about 110 lb to 180, or 50 kg to 80
SHORTEST_M = 50
MAX_DISTANCE_RATIO = 1.25  # within a race; some handicaps start horses from different marks
UNADJUSTED = "the race's margins get no allowance for weight"

_TO_HORSE_IN_FRONT = Mistake(
    "margin",
    "margins smaller than that of the horse in front",
    "If the margins are to the horse in front, not to the winner, "
    "set `columns: {{lengths_behind_previous: {column}}}`",
    share=0.2,
    least=3,
)
_TO_WINNER = Mistake(
    "margin",
    "races in which each margin to the horse in front is larger than the last",
    "If the margins are to the winner already, set `columns: {{beaten_lengths: {column}}}`",
    share=0.9,
    least=5,
)
_KILOGRAMS = Mistake(
    "weight",
    "races with every weight under {limit} lb",
    "If the weights are kilograms, set `columns: {{weight_kg: {column}}}`; "
    "write stones and pounds as 9-7",
    share=0.1,
    values={"limit": LIGHTEST_LB},
)
_OWN_WEIGHT = Mistake(
    "weight",
    "races with every weight over {limit} lb",
    "It should be the weight carried, not the horse's own, and `weight_kg` is for kilograms only",
    share=0.1,
    values={"limit": HEAVIEST_LB},
    settings=(),
)
_FURLONGS = Mistake(
    "distance",
    "races under {limit} metres",
    "If the distances are furlongs, set `columns: {{distance_furlongs: {column}}}`; "
    "for miles, `distance_miles`",
    share=0.1,
    values={"limit": SHORTEST_M},
)


def screen_margins(audit: Audit, unplaced: np.ndarray) -> np.ndarray:
    """Return the margins without typing slips.

    A file's usual margin for the unplaced, such as 99, becomes 0.
    """
    margin = audit.entries["margin"].copy()
    is_none = margin == NO_MARGIN
    audit.note("margins of {code}, which stands for none", is_none, "not compared", code=NO_MARGIN)
    margin[is_none] = np.nan
    if "margin" not in audit.trusted:
        slips = margin > LONGEST_MARGIN
        audit.warn("margins over {limit} lengths", slips, MARGIN_DROPPED, limit=LONGEST_MARGIN)
        margin[slips] = np.nan

    rows = np.flatnonzero(unplaced & (margin > 0))
    given = pd.Series(margin[rows])
    file = audit.entries.file[rows]
    alike = given.groupby([file, given]).transform("size")
    is_usual = (alike >= 3) & (2 * alike > np.bincount(file)[file])
    margin[rows[is_usual & (given >= SHORTEST_CODE)]] = 0
    return margin


def check_sense_of_margins(audit: Audit, place: np.ndarray, margin: np.ndarray) -> None:
    """Refuse margins to the horse in front that are given as to the winner, and the reverse."""
    timed = np.flatnonzero((place > 0) & ~np.isnan(margin))
    timed = timed[np.argsort(audit.contest[timed] * 10_000 + place[timed], kind="stable")]
    is_behind = (np.diff(audit.contest[timed]) == 0) & (np.diff(place[timed]) > 0)
    rows = timed[1:][is_behind]
    in_front = timed[:-1][is_behind]
    gaps = margin[rows] - margin[in_front]

    can_tell = place[in_front] > 1  # the second's margin is the same in either sense
    audit.refuse_if_common(_TO_HORSE_IN_FRONT, rows[can_tell & (gaps < 0)], rows[can_tell])
    is_smaller = np.zeros(len(margin), dtype=bool)
    is_smaller[rows[gaps < 0]] = True
    audit.warn(_TO_HORSE_IN_FRONT.symptom, is_smaller)

    added_up = audit.read_as("lengths_behind_previous")
    if added_up.any():
        _check_added_margins(audit, added_up, audit.contest[rows], gaps)


def _check_added_margins(
    audit: Audit, added_up: np.ndarray, race: np.ndarray, gaps: np.ndarray
) -> None:
    """Check the margins that were added up, given each gap to the horse in front and its race."""
    audit.warn(
        "disqualified horses among margins to the horse in front",
        (audit.entries.status == Status.DISQUALIFIED) & added_up,
        "they are not compared, "
        "and the margins of those that finished behind them may be too short",
    )
    starts = audit.contests.start
    is_narrower = (np.diff(race) == 0) & (np.diff(gaps) < -1e-6)
    has_narrower = np.bincount(race[1:], is_narrower, len(starts)) > 0
    can_tell = (np.bincount(race, minlength=len(starts)) >= 5) & added_up[starts]
    audit.refuse_if_common(_TO_WINNER, starts[can_tell & ~has_narrower], starts[can_tell])


def check_weights_and_distances(audit: Audit, margin: np.ndarray) -> None:
    """Check and mend them. Zero is missing, and a distance given once serves its whole race."""
    entries = audit.entries
    races = audit.contests
    weight = np.where(entries["weight"] > 0, entries["weight"], np.nan)
    distance = np.where(entries["distance"] > 0, entries["distance"], np.nan)
    heaviest = np.fmax.reduceat(weight, races.start)
    lightest = np.fmin.reduceat(weight, races.start)
    longest = np.fmax.reduceat(distance, races.start)
    shortest = np.fmin.reduceat(distance, races.start)
    _refuse_two_distances(audit, distance, longest > MAX_DISTANCE_RATIO * shortest)
    _check_unit(audit, _KILOGRAMS, heaviest < LIGHTEST_LB, heaviest > 0)
    _check_unit(audit, _OWN_WEIGHT, lightest > HEAVIEST_LB, heaviest > 0)
    _check_unit(audit, _FURLONGS, longest < SHORTEST_M, longest > 0)

    # A slip such as 1260 or 9.7 beside sound weights would be worth tens or hundreds of lengths.
    if "weight" not in audit.trusted:
        stray = (weight < LIGHTEST_LB) | (weight > HEAVIEST_LB)
        stray &= audit.any_in_contest(~stray & (weight > 0))
        audit.warn("weights that no horse carries", stray, "the weight is dropped")
        weight[stray] = np.nan

    is_adjusted = audit.has("weight") and audit.has("margin")
    no_distance = races.spread(np.isnan(longest)) & is_adjusted
    audit.warn_of_missing("races with no distance", no_distance, UNADJUSTED)
    audit.warn("races with more than one distance", races.spread(longest > shortest))
    no_weight = np.isnan(weight) & ~np.isnan(margin) & is_adjusted
    audit.warn_of_missing("compared runners with no weight", no_weight, UNADJUSTED)
    entries["weight"] = weight
    entries["distance"] = np.where(np.isnan(distance), races.spread(longest), distance)


def _check_unit(audit: Audit, mistake: Mistake, suspect: np.ndarray, given: np.ndarray) -> None:
    """Refuse or warn of a wrong unit, given masks of the races that show it and that could."""
    races = audit.contests
    audit.refuse_if_common(mistake, races.start[suspect], races.start[given])
    audit.warn(mistake.symptom, races.spread(suspect), **mistake.values)


def _refuse_two_distances(audit: Audit, distance: np.ndarray, has_two: np.ndarray) -> None:
    if not has_two.any():
        return
    rows = np.flatnonzero((audit.contest == has_two.argmax()) & (distance > 0))
    first = distance[rows[0]]
    row = rows[np.abs(np.log(distance[rows] / first)).argmax()]
    raise InputError(
        f"{audit.entries.where(row, 'distance')}: race {audit.entries['contest_id'][row]!r} is "
        f"over {distance[row]:g} m here and {first:g} m in an earlier row; "
        "a cell is missing or wrong, or two races share an id"
    )
