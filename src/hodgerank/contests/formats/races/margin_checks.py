"""Check the margins of races, so that each is the distance behind the winner, or NaN."""

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import MARGIN_DROPPED, Audit, Mistake
from hodgerank.contests.formats.entries import Status

_NEGATIVE = Mistake(
    "margin",
    "negative margins",
    "A margin is the distance behind the winner. If a number is a code, say so under `values`",
    share=0.1,
    least=3,
    settings=("values",),
)


def checked_margins(
    audit: Audit, margin: np.ndarray, place: np.ndarray, beyond: np.ndarray
) -> np.ndarray:
    """Return the margins behind the winner, NaN for an entrant who is not compared.

    Args:
        audit: The entries.
        margin: Their margins so far, which are changed in place.
        place: Their places, or NaN.
        beyond: A mask of the places that are beyond the size of their field.
    """
    stopped = _drop_non_finishers(audit, margin, place, beyond)
    has_negative = _check_negative(audit, margin)
    _check_winners_and_zeros(audit, margin, place)

    lacking = (place > 0) & np.isnan(margin) & ~stopped & audit.has("margin")
    audit.warn_of_missing("finishers with no margin", lacking, "not compared")
    audit.warn("winners with a margin", (place == 1) & (margin > 0))
    level = (place > 2) & (margin == 0) & (audit.in_contest(np.fmax, margin) == 0)
    audit.warn("{contests} in which every margin is 0", audit.any_in_contest(level))
    if has_negative:
        return margin - np.fmin(audit.in_contest(np.fmin, margin), 0)
    return margin


def _drop_non_finishers(
    audit: Audit, margin: np.ndarray, place: np.ndarray, beyond: np.ndarray
) -> np.ndarray:
    """Drop the margins of the entrants that did not finish, and return a mask of them."""
    entries = audit.entries
    given = ~np.isnan(margin)
    no_position = entries.status == Status.NOT_GIVEN
    unknown_code = entries.status == Status.UNKNOWN_CODE
    stopped = (entries.status == Status.DID_NOT_FINISH) | (unknown_code & given)
    unplaced = beyond | no_position
    if unplaced.any():  # one who finished out of the places is behind all who are placed
        of_placed = np.where((place > 0) & ~beyond & given, margin, 0)
        stopped |= unplaced & (margin <= audit.in_contest(np.fmax, of_placed))

    audit.note("non-finishers", stopped, "they lose, and are not compared")
    treatment = "they lose, and are compared if they have a margin"
    audit.note("disqualified {competitors}", entries.status == Status.DISQUALIFIED, treatment)
    audit.warn("unknown position codes", unknown_code, "read as non-finishers")
    treatment = "they lose, and keep any margin they have"
    audit.warn_of_missing("{entrants} with no position", no_position & ~stopped, treatment)
    audit.warn("non-finishers with a margin", stopped & given, MARGIN_DROPPED)
    margin[stopped] = np.nan

    coded = stopped & beyond
    if coded.any():  # the ratings would take 99 for a place
        entries["position"] = pd.Categorical(np.where(coded, "DNF", entries["position"]))
    return stopped


def _check_negative(audit: Audit, margin: np.ndarray) -> bool:
    """Drop the negative margins that cannot be a demoted entrant's, and say if there were any."""
    negative = margin < 0
    if not negative.any():
        return False
    audit.refuse_if_common(_NEGATIVE, np.flatnonzero(negative), np.flatnonzero(~np.isnan(margin)))
    treatment = "margins count from the demoted {competitor}; -1 or less is dropped"
    audit.warn(_NEGATIVE.symptom, negative, treatment)
    margin[margin <= -1] = np.nan
    return True


def _check_winners_and_zeros(audit: Audit, margin: np.ndarray, place: np.ndarray) -> None:
    """A winner's margin is 0, unless another entrant finished first and was demoted."""
    is_winner = place == 1
    beaten_by_zero = (margin == 0) & ~is_winner
    given = ~np.isnan(margin)
    blank_winner = is_winner & ~given & audit.any_in_contest(given)
    blank_winner &= ~audit.any_in_contest(beaten_by_zero)
    audit.note("winners with an empty margin", blank_winner, "read as 0")
    margin[blank_winner] = 0

    won_by = _winning_margins(audit, margin, place)
    audit.note("winners with the margin that they won by", won_by, "read as 0")
    margin[won_by] = 0

    beaten_by_zero &= audit.any_in_contest((margin == 0) & is_winner)
    if beaten_by_zero.any():
        first_place_behind = audit.in_contest(np.fmin, np.where(margin > 0, place, np.nan))
        disqualified = audit.entries.status == Status.DISQUALIFIED
        impossible = beaten_by_zero & (disqualified | (place > first_place_behind))
        audit.warn("beaten {entrants} with a margin of 0", impossible, MARGIN_DROPPED)
        margin[impossible] = np.nan


def _winning_margins(audit: Audit, margin: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Find the winners that have the second's margin, in files where most do.

    A rare one was promoted.
    """
    winners = np.flatnonzero((place == 1) & ~np.isnan(margin))
    by_race = np.fmin.reduceat(np.where(place == 2, margin, np.nan), audit.contests.start)
    of_second = by_race[audit.contest[winners]]
    is_same = (margin[winners] == of_second) & (of_second > 0)
    file = audit.entries.file[winners]
    is_usual = 2 * np.bincount(file, is_same) > np.bincount(file, of_second > 0)
    won_by = np.zeros(len(margin), dtype=bool)
    won_by[winners[is_same & is_usual[file]]] = True
    return won_by
