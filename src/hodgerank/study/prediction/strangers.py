"""Find a card's matches of which the results say too little: a side is unknown, or not linked."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hodgerank.contests.history import History
from hodgerank.io.labels import listed
from hodgerank.ratings.interface import Rater
from hodgerank.ratings.links import link_days
from hodgerank.study.prediction.card import Card
from hodgerank.study.prediction.card_ratings import RatedCard
from hodgerank.study.prediction.evidence import evidence

log = logging.getLogger(__name__)

UNKNOWN = "a side is unknown, with no recent result"
UNLINKED = "the sides are not linked by results of the last {days:,.0f} days, or only by one match"


class Strangers(NamedTuple):
    """Each has a value for each outcome of a card. None of these contests gets a stake."""

    unknown: np.ndarray
    unlinked: np.ndarray  # these get no chance of a model's own
    reason: np.ndarray  # None for any other contest


def find_strangers(
    recent: History, card: Card, rated: RatedCard, raters: Sequence[Rater]
) -> Strangers:
    """Flag such matches, and warn of them. In a larger field, a newcomer is usual, and no fault."""
    sport = recent.sport
    unknown = ~rated.trust.known.all(axis=1).to_numpy()
    if sport.two_sided:
        for rater in raters:
            entries = card.by_outcome(evidence(recent, rated.history, rater))["entries"]
            unknown |= card.whole_contests((entries == 0).to_numpy(bool, na_value=False))
    reason = np.where(unknown, UNKNOWN, np.array(None))
    if unknown.any():
        template = "No stake, as {reason}: {contest} {ids}."
        log.warning(sport.say(template, reason=UNKNOWN, ids=listed(card.contest_ids(unknown))))

    unlinked = (rated.trust.known & ~rated.trust.linked).any(axis=1).to_numpy()
    if unlinked.any():
        why = UNLINKED.format(days=min(link_days(rater) for rater in raters if rater.NEEDS_LINKS))
        reason[unlinked] = why
        template = (
            "No chance of the model's own and no stake, as {reason}: {contest} {ids}. "
            "Where there are odds, the chances are the market's."
        )
        log.warning(sport.say(template, reason=why, ids=listed(card.contest_ids(unlinked))))
    return Strangers(unknown, unlinked, reason)
