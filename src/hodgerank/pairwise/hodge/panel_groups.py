"""Groups of rankings and of ratings, in which one voter judges many items."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from hodgerank.pairwise.hodge.comparisons import check_largest, tolerance_for
from hodgerank.pairwise.hodge.fitted import (
    LOG_ODDS_TOLERANCE,
    Group,
    ModelOptions,
    TooFewResults,
)
from hodgerank.pairwise.hodge.model.cycles import Misfit, find_cycle
from hodgerank.pairwise.hodge.model.panel import Panel
from hodgerank.pairwise.hodge.model.plackett_luce import PlackettLuce
from hodgerank.pairwise.hodge.model.ratings import Ratings
from hodgerank.pairwise.readers.ballots import Ballots
from hodgerank.pairwise.readers.entries import Entries

MAX_ITEMS_FOR_MAJORITIES = 300
FALSE_CYCLES = 0.05  # the most often that a cycle is claimed where there is none


class _PanelGroup(Group):
    def _arrange(self, items: pd.Index, voter: np.ndarray, item: np.ndarray) -> Panel:
        """Number the items that have an entry. The entries must be in order of voter."""
        if not len(item):
            raise TooFewResults("no voter compares two items")
        named = np.bincount(item, minlength=len(items)) > 0
        self.items = items[named]
        self.unrated = items[~named]
        self.by_name = np.arange(len(self.items))
        number = np.cumsum(named) - 1
        lengths = np.bincount(voter)
        starts = np.append(0, np.cumsum(lengths[lengths > 0]))
        return Panel(len(self.items), starts, number[item])


class RankingGroup(_PanelGroup):
    def __init__(self, ballots: Ballots, decay: np.ndarray, options: ModelOptions) -> None:
        """`decay` has a factor for each ballot."""
        self.options = options
        self._ballots = ballots
        self._decay = decay
        entries = ballots.with_all_places().tocoo()
        order = np.argsort(entries.row * (np.int64(entries.data.max()) + 1) + entries.data)
        ballot = entries.row[order]
        place = entries.data[order]
        is_new_tier = (np.diff(ballot) == 0) & (np.diff(place) != 0)
        # A ballot says nothing unless it puts one item above another.
        is_used = np.zeros(len(ballots.counts), bool)
        is_used[ballot[1:][is_new_tier]] = True
        is_used &= ballots.counts > 0
        kept = is_used[ballot]

        panel = self._arrange(ballots.items, ballot[kept], entries.col[order][kept])
        self._model = PlackettLuce(panel, place[kept], ballots.counts[is_used], decay[is_used])
        listed = (ballots.counts * is_used) @ (ballots.places > 0)
        self._comparisons = listed[ballots.items.get_indexer(self.items)]

    @property
    def model(self) -> PlackettLuce:
        return self._model

    @property
    def model_name(self) -> str:
        return "plackett-luce"

    @property
    def tolerance(self) -> float:
        return LOG_ODDS_TOLERANCE

    @property
    def comparisons(self) -> np.ndarray:
        return self._comparisons

    def misfit(self) -> Misfit:
        """There is no test of fit, but there may be a cycle of clear majorities."""
        ballots = self._ballots
        if len(ballots.items) > MAX_ITEMS_FOR_MAJORITIES:
            return Misfit()
        rated = ballots.items.get_indexer(self.items)
        wins = replace(ballots, counts=ballots.counts * self._decay).wins()[np.ix_(rated, rated)]
        a, b = np.nonzero(np.triu(wins + wins.T))
        lead = (wins[a, b] - wins[b, a]) / np.sqrt(wins[a, b] + wins[b, a])
        clear = -ndtri(FALSE_CYCLES / 2 / len(a))  # with no test of fit first, by Bonferroni
        return Misfit(cycle=find_cycle(len(rated), a, b, lead, clear))


class RatingGroup(_PanelGroup):
    def __init__(self, entries: Entries, decay: np.ndarray, options: ModelOptions) -> None:
        """`decay` has a factor for each voter."""
        self.options = options
        is_used = np.bincount(entries.voter) > 1
        rows = np.flatnonzero(is_used[entries.voter])
        rows = rows[np.argsort(entries.voter[rows], kind="stable")]
        panel = self._arrange(entries.items, entries.voter[rows], entries.item[rows])
        if panel.components.count == panel.items:
            raise TooFewResults("no voter compares two items")
        self._largest = float(np.ptp(entries.value))
        check_largest(self._largest, "difference of ratings")
        self._model = Ratings(panel, entries.value[rows], np.ones(is_used.sum()), decay[is_used])

    @property
    def model(self) -> Ratings:
        return self._model

    @property
    def model_name(self) -> str:
        return "ratings"

    @property
    def tolerance(self) -> float:
        return tolerance_for(self._largest)

    @property
    def comparisons(self) -> np.ndarray:
        return np.bincount(self._model.panel.item)

    def misfit(self) -> Misfit:
        return Misfit()
