"""The rules on how a column differs between the entries of a contest.

Each returns its reason for refusing the column, in the sport's words, or None. The limits are
correlations. Beyond the odds, honest columns in Hong Kong and Britain stay under 0.06, and an edge
of Benter's size is near 0.1.
"""

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.contests.numbers import numbers
from hodgerank.ratings.leaks.features import CHANGE, CHANGED, LEVEL, MISSING, VALUE, Features
from hodgerank.ratings.leaks.names import USE_LATER

SAME_AS_ODDS = 0.99
SAME_AS_CAREER = 0.995  # true ability stays under this, since results are noisy
FEWEST_CAREERS = 50

OVERLOOKED_ABILITY = 0.6  # a market that overlooked jockeys altogether would leave 0.4
HONEST_LIMITS = {VALUE: 0.3, CHANGE: 0.3, MISSING: 0.2, CHANGED: 0.2, LEVEL: OVERLOOKED_ABILITY}
LIMIT_WITHOUT_ODDS = 0.9  # with no odds to allow for, a starting grid has 0.7
LASTING = 0.7  # ability has at least this share of today's correlation with the previous result

FOLLOWS_RESULT = 0.04
FOLLOWS_WITHOUT_ODDS = 0.1
# The change's correlation with the previous result, as a multiple of that with today's: a tip that
# lapses has less than the first, and a rating from before the contest has more than the second.
LAPSES = -0.5
LAGS = 0.6

HABIT = 0.15  # between a competitor's consecutive entries, which a random stall lacks
LEADS_AND_FADES = 0.025
ORDERS_LOSERS = 0.06
NUMBERED_SHARE = 0.8  # of a column's values that equal their own rank, if it numbers the entrants


def first_fault(column: Features, are_chances: bool = False) -> str | None:
    """Apply the rules that the sample allows. Most need odds, to tell a leak from ability.

    A good forecast agrees with the odds, so that is not held against one.
    """
    if not column.sample.priced:
        return _is_result(column) or _saved_afterwards(column)
    return (
        (None if are_chances else _copies_odds(column))
        or _leads_and_fades(column)
        or _saved_afterwards(column)
        or _tells_result(column)
        or _orders_losers(column)
    )


def sums_up_career(history: History, column: str) -> str | None:
    """Find a column that is fixed for each competitor, and ranks them as their whole careers do."""
    entries = history.entries
    competitor = entries["competitor"].array.codes
    values = pd.Series(numbers(history.column(column))).groupby(competitor)
    careers_seen = (values.count() > 1).sum()
    if careers_seen < FEWEST_CAREERS or (values.min() < values.max()).any():
        return None

    place = entries["place"]
    results = entries[["won", "margin", "place"]].assign(first=place == 1, placed=place <= 3)
    by_competitor = results.groupby(competitor)
    careers = pd.concat([by_competitor.mean(), by_competitor.sum().add_suffix(" in all")], axis=1)
    careers["column"] = values.first()
    correlations = careers.corr("spearman", FEWEST_CAREERS)["column"].drop("column")
    if not (correlations.abs() > SAME_AS_CAREER).any():
        return None
    return history.sport.say(
        "is a mean or total of all a {competitor}'s results, later ones included. "
        "Compute it for each {entry} from earlier days alone"
    )


def _copies_odds(column: Features) -> str | None:
    sample = column.sample
    if not sample.correlation(column.rank, sample.favour).exceeds(SAME_AS_ODDS):
        return None
    return _say(column, "ranks the {entrants} as the {contest}'s own odds do: leave it out")


def _saved_afterwards(column: Features) -> str | None:
    """Find a rating that takes in today's result and keeps it.

    The change in an honest rating follows the previous result. The change in a tip with a real edge
    follows today's, but goes as strongly against the previous one, since that tip has lapsed. A
    leak does neither.

    Without odds, any news of a competitor changes an honest rating in step with today's result. So
    the column's own value stands in for the odds: beyond it, such a change tells little, or points
    the other way, since the earlier value was evidence too.
    """
    sample = column.sample
    results = [sample.place, sample.won]
    earlier = [sample.correlation(column.change, sample.previous(result)) for result in results]
    if not sample.priced:
        results = [sample.unexplained(result, column.values) for result in results]
    todays = [sample.correlation(column.change, result) for result in results]
    strongest = int(np.argmax([abs(each.r) for each in todays]))
    today = todays[strongest]
    previous = earlier[strongest]
    if not today.exceeds(FOLLOWS_RESULT if sample.priced else FOLLOWS_WITHOUT_ODDS):
        return None

    two_errors = 2 / abs(today.z)
    may_lapse = previous.r / today.r <= LAPSES + two_errors
    lags = any(each.r / today.r >= LAGS for each in earlier)
    value = sample.correlation(column.values[:, 0], sample.place)
    opposes_value = not sample.priced and value.exceeds(FOLLOWS_RESULT) and value.r * today.r < 0
    if may_lapse or lags or opposes_value:
        return None
    template = (
        "was saved after its {contest}: its change since a {competitor}'s last {entry} follows "
        "today's result (correlation {today:.2f} beyond {known}) and not the last {entry}'s "
        "({previous:.2f}). Use its value from before the {contest}, or {advice}"
    )
    known = "the odds" if sample.priced else "its value"
    return _say(column, template, today=today.r, previous=previous.r, known=known)


def _tells_result(column: Features) -> str | None:
    """Find a feature that follows a result far more closely than any real edge does."""
    sample = column.sample
    results = {
        "winners": sample.won,
        "finishing order": sample.place,
        "{entrants} that did not finish": sample.stopped,
    }
    found = []
    for told, result in results.items():
        correlations = column.correlations(result)
        limits = dict(HONEST_LIMITS)

        # Ability that the market overlooks goes with the previous result about as well as today's.
        today = correlations[VALUE]
        previous = sample.correlation(column.rank, sample.previous(result))
        if previous.r * today.r > LASTING * today.r**2:
            limits[VALUE] = OVERLOOKED_ABILITY

        for feature, correlation in correlations.items():
            if correlation.surely_exceeds(limits[feature]):
                found.append((abs(correlation.r), told, feature))
    if not found:
        return None

    r, told, feature = max(found)
    template = (
        "tells the {told} by {feature} (correlation {r:.2f} beyond the odds, where a large real "
        "edge has 0.1). It must come from the result: {advice}"
    )
    return _say(column, template, told=_say(column, told), feature=_say(column, feature), r=r)


def _is_result(column: Features) -> str | None:
    for result in (column.sample.won, column.sample.place):
        correlations = column.correlations(result).values()
        if any(each.exceeds(LIMIT_WITHOUT_ODDS) for each in correlations):
            return _say(column, "all but gives the result, so it must come from it: {advice}")
    return None


def _leads_and_fades(column: Features) -> str | None:
    """Find early leaders. They beat their odds by less than a real edge may, but also come last."""
    sample = column.sample
    won = sample.correlation(column.rank, sample.won)
    last = sample.correlation(column.rank, sample.last)
    follows_both = won.exceeds(LEADS_AND_FADES, z=3) and last.exceeds(LEADS_AND_FADES, z=3)
    if not (follows_both and won.r * last.r > 0 and _is_habit(column)):
        return None
    return _say(
        column,
        "looks like an early position or sectional time: the {entrants} that it favours both win "
        "and come last more often than their odds allow. If so, {advice}",
    )


def _orders_losers(column: Features) -> str | None:
    """Find a later position. It numbers the entrants from 1, as stalls do, but is a habit."""
    sample = column.sample
    with_losers = sample.correlation(column.rank, sample.losers_place)
    if not (with_losers.exceeds(ORDERS_LOSERS) and _is_habit(column)):
        return None
    is_own_rank = sample.contests.ranks(column.number, "min") == column.number
    if is_own_rank[~np.isnan(column.number)].mean() <= NUMBERED_SHARE:
        return None
    return _say(
        column,
        "looks like a position during the {contest}: it numbers the {entrants} from 1, and tells "
        "their finishing order beyond the odds. If so, {advice}; if it is a ranking made before "
        "the {contest}, give the scores behind it",
    )


def _is_habit(column: Features) -> bool:
    """Say whether a competitor's rank recurs from one entry to the next, as a style does."""
    sample = column.sample
    return sample.correlation(column.rank, sample.previous(column.rank)).r > HABIT


def _say(column: Features, template: str, **values: object) -> str:
    return column.sample.history.sport.say(template, advice=USE_LATER, **values)
