"""Check the chances that a user gives, in columns or by a function."""

from collections.abc import Sequence

import numpy as np

from hodgerank.contests.groups import Groups
from hodgerank.contests.sport import Sport
from hodgerank.errors import InputError

TOLERANCE = 0.05  # of a contest's total, which allows for rounding
LEAST_CHANCE = 1e-6  # a smaller one is scored as this, or one miss would cost infinitely much


def checked_chances(
    chances: np.ndarray,
    contests: Groups,
    ids: Sequence[str] | np.ndarray,
    sport: Sport,
    draws: np.ndarray | None = None,
) -> np.ndarray:
    """Scale each entry's chance of winning, so that a contest's sum to 1 with that of any draw.

    Args:
        chances: Of each entry. A contest that lacks one gets NaN throughout.
        contests: The entries of each contest.
        ids: The id of each contest, for an error.
        sport: The sport, which says whether a draw is an outcome.
        draws: Each contest's chance of a draw. By default, it is what the entries leave. Where
            a draw is no outcome, the entries share it out.

    Raises:
        InputError: With the end of a sentence about the chances.
    """
    total = contests.sum(chances)
    if draws is None and not sport.draws:
        draws = np.zeros(len(contests))
    elif draws is None:
        draws = np.maximum(1 - total, 0)
        known = draws[~np.isnan(draws)]
        if len(known) and (known < LEAST_CHANCE).all() and (total <= 1 + TOLERANCE).any():
            raise InputError("leaves the draw no chance: the two sides' should sum to less than 1")
    whole = total + draws

    is_negative = contests.any(chances < 0) | (draws < 0)
    if is_negative.any():
        template = "is below 0 in {contest} {id}"
        raise InputError(sport.say(template, id=ids[int(is_negative.argmax())]))
    is_wrong = np.abs(whole - 1) > TOLERANCE
    if is_wrong.any():
        first = int(is_wrong.argmax())
        template = "sums to {total:.3g} in {contest} {id}, where chances should sum to about 1"
        raise InputError(sport.say(template, total=whole[first], id=ids[first]))
    return chances / contests.spread(whole if sport.draws else total)
