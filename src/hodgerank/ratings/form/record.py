"""All that `form` reads, as arrays: every entry's card, and the results of the past contests."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from hodgerank.contests.groups import Groups
from hodgerank.ratings.factors import is_continuous
from hodgerank.ratings.form.entries import Factor, SortedEntries
from hodgerank.ratings.form.names import HOME
from hodgerank.ratings.form.order_of_play import order_within_days

# Each flow's weight against the ridge. The market and the handicapper are less noisy than a result.
# Any other flow has a weight of 1.
FLOW_WEIGHTS = {"market": 4.0, "market_line": 4.0, "weight": 4.0}


class Cards(NamedTuple):
    """What is known of each entry before its contest."""

    row: np.ndarray  # its position in `History.entries`
    day: np.ndarray  # since 1970
    contest: np.ndarray
    competitor: np.ndarray
    field: np.ndarray  # the size of the contest
    weight: np.ndarray
    log_distance: np.ndarray
    level: np.ndarray  # entries by factors; -1 where missing
    value: np.ndarray  # entries by factors; NaN where the level is not a number

    def take(self, chosen: np.ndarray | slice) -> Self:
        return type(self)(*(column[chosen] for column in self))


class Record:
    """Every entry's card, and the contests that have a result.

    Args:
        entries: The entries of a history.
        factors: Their factors.
        flows: Measures of each entry, centred in its contest, and NaN in a contest that lacks one.
            The first two are those of the margins and of the places.

    Attributes:
        cards: Those of all the entries.
        is_past: Whether each of `cards` is in a contest that has a result.
        past: Those cards. `contests`, `won`, `finished` and `flow` describe the same entries.
        flow: Past entries by `flow_names`.
        shown: The flow whose scores users see: that of the margins, or else of the places.
    """

    def __init__(
        self, entries: SortedEntries, factors: Sequence[Factor], flows: Mapping[str, np.ndarray]
    ) -> None:
        self.factors = factors
        self.cards = _cards(entries, factors)

        self.is_past = entries.contests.spread(entries.has_result)
        self.past = self.cards.take(self.is_past)
        self.contests = Groups.of_sizes(entries.contests.size[entries.has_result])
        self.won = entries.numbers("won")[self.is_past]
        self.finished = entries.finished[self.is_past]

        self.flow_names = list(flows)
        self.flow_weights = [FLOW_WEIGHTS.get(name, 1.0) for name in flows]
        self.flow = np.column_stack([values[self.is_past] for values in flows.values()])
        has_margins = not np.isnan(self.flow[:, 0]).all()
        self.shown = 0 if has_margins else 1

        # A player's ranking or a driver's car holds much of the strength, so the score alone would
        # mislead.
        self._in_rating = []
        if entries.history.sport.factors_in_rating:
            self._in_rating = [
                number
                for number, factor in enumerate(factors)
                if factor.name != HOME and not factor.is_crossed
            ]

        # For each factor that may be a measurement: its distinct values, and which each entry has.
        self._distinct_values = {
            number: np.unique(self.past.value[:, number], return_inverse=True)
            for number, factor in enumerate(factors)
            if not factor.banded
        }

        keys = _key(self.past.competitor, self.past.day)
        in_day = []
        if entries.history.sport.two_sided:  # a history lists a day's matches by their names
            past = self.past
            in_day = order_within_days(past.competitor, past.day, self.won, self.flow, past.value)
        self._by_competitor = np.lexsort([*in_day, keys])
        self._keys = keys[self._by_competitor]

    def cards_on(self, days: np.ndarray) -> Cards:
        """Return the cards of some days, in ascending order."""
        start, stop = np.searchsorted(self.cards.day, [days[0], days[-1] + 1])
        between = self.cards.take(slice(start, stop))
        return between.take(np.isin(between.day, days))

    def ratings(self, scores: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """Add to each score the effects that count in a rating, given `Window.look_up`'s arrays."""
        return scores + effects[:, self._in_rating].sum(axis=1)

    def continuous(self, entries: slice) -> np.ndarray:
        """Flag each factor that is a measurement, with no levels, to judge by some past entries."""
        found = np.zeros(len(self.factors), bool)
        for factor, (values, codes) in self._distinct_values.items():
            if len(values) > 1:
                counts = np.bincount(codes[entries], minlength=len(values))
                seen = (counts > 0) & ~np.isnan(values)
                found[factor] = is_continuous(values[seen], counts[seen])
        return found

    def earlier_entries(
        self, cards: Cards, window_days: int, most: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find the past entries of each card's competitor, in the window before the card's day.

        Returns:
            Their rows in `past`, card by card with the latest first, and how many each card has,
            which is no more than `most`.
        """
        start = np.searchsorted(self._keys, _key(cards.competitor, cards.day - window_days))
        stop = np.searchsorted(self._keys, _key(cards.competitor, cards.day))
        counts = np.clip(stop - start, 0, most)
        of_card = Groups.of_sizes(counts)
        steps_back = np.arange(counts.sum()) - of_card.spread(of_card.start)
        return self._by_competitor[of_card.spread(stop - 1) - steps_back], counts


def _cards(entries: SortedEntries, factors: Sequence[Factor]) -> Cards:
    shape = len(entries.order), len(factors)
    level = np.empty(shape, np.int32)
    value = np.empty(shape)
    for number, factor in enumerate(factors):
        level[:, number] = factor.level
        value[:, number] = factor.value

    contests = entries.contests
    days = entries.history.contests["date"].to_numpy("datetime64[D]").astype(np.int64)
    return Cards(
        row=entries.order,
        day=contests.spread(days),
        contest=contests.numbers(),
        competitor=entries.competitor,
        field=contests.spread(contests.size),
        weight=entries.numbers("weight"),
        log_distance=np.log(entries.numbers("distance")),
        level=level,
        value=value,
    )


def _key(competitor: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Return numbers that sort by competitor, and then by day."""
    return competitor * 2**32 + day
