"""The likelihood of rankings: each place is a choice among the items not yet placed.

An item is chosen in proportion to its worth, the exponential of its score (Luce 1959, Plackett
1975). A tier holds the items that share a place. Their order is unknown, and is averaged over by
Efron's (1977) approximation. The last tier makes no choice.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.linalg import blas, lapack

from hodgerank.pairwise.hodge.model.components import strong_components
from hodgerank.pairwise.hodge.model.likelihood import Curvature
from hodgerank.pairwise.hodge.model.links import LOGIT
from hodgerank.pairwise.hodge.model.panel import Panel, PanelLikelihood, VoterLaplacian

# To average over errors in the scores, each row gives one copy of a ranking its errors. Those of
# neighbours are uncorrelated. Stretching four copies, against a fifth with no error, gives the
# errors nearly normal tails, as in the unscented transform.
PATTERNS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1], [0, 0, 0]])
STRETCH = 2.5
ERRORS = np.sqrt(STRETCH) * PATTERNS
SHARES = np.append(np.full(4, 1 / 4 / STRETCH), 1 - 1 / STRETCH)
NEGLIGIBLE_VARIANCE = 0.01


@dataclass(frozen=True)
class Tiers:
    """The tiers of rankings whose entries are in order of place."""

    panel: Panel
    of_entry: np.ndarray
    starts: np.ndarray
    is_last: np.ndarray
    gone: np.ndarray
    """For each entry, the share of its tier that was chosen before it."""

    @classmethod
    def of(cls, panel: Panel, places: np.ndarray) -> "Tiers":
        opens = np.append(True, np.diff(places) != 0)
        opens[panel.starts[:-1]] = True
        of_entry = np.cumsum(opens) - 1
        starts = np.flatnonzero(opens)
        is_last = np.zeros(len(starts), bool)
        is_last[of_entry[panel.starts[1:] - 1]] = True
        within = np.arange(len(places)) - starts[of_entry]
        return cls(panel, of_entry, starts, is_last, within / np.bincount(of_entry)[of_entry])

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_entry, values)

    def best_from_here(self, scores: np.ndarray) -> np.ndarray:
        """Return the highest of the entries' scores in each tier and the later ones."""
        rankings_before = np.cumsum(self.is_last) - self.is_last
        offset = rankings_before * (np.ptp(scores) + 1)  # keeps the rankings apart
        backwards = (scores - offset[self.of_entry])[::-1]
        return np.maximum.accumulate(backwards)[::-1][self.starts] + offset


class Choices(Curvature):
    """The chances at each entry's choice, and the curvature that they give.

    Worths are relative to the best item left at their tier, so that they cannot overflow.
    """

    def __init__(self, tiers: Tiers, scores: np.ndarray, weight: np.ndarray) -> None:
        self.components = tiers.panel.components
        self._tiers = tiers
        self._scores = scores
        best = tiers.best_from_here(scores)
        self._best = best[tiers.of_entry]
        self._worth = np.exp(scores - self._best)
        self._carry = np.exp(np.where(tiers.is_last[:-1], -np.inf, np.diff(best)))
        self._band = _running_sum_band(self._carry)
        self._left = self._worth_left(self._worth)
        self._weight = weight * ~tiers.is_last[tiers.of_entry]
        self._expected = self._share_out(self._weight)
        self.residuals = self._weight - self._expected
        self.slope = tiers.panel.by_item(self.residuals)
        with_itself = self._worth**2 * self._overlap[0][tiers.of_entry]
        self._information = (self._expected - with_itself).clip(min=0)
        self.diagonal = tiers.panel.by_item(self._information)

    @property
    def size(self) -> int:
        return len(self._scores)

    def _worth_left(self, values: np.ndarray) -> np.ndarray:
        """Sum values, on the scale of the worths, over the items left at each choice."""
        tiers = self._tiers
        in_tier = tiers.total(values)
        from_here = blas.dtbsv(1, self._band, in_tier, diag=True)
        return from_here[tiers.of_entry] - tiers.gone * in_tier[tiers.of_entry]

    def _mean_left(self, values: np.ndarray) -> np.ndarray:
        """Average the entries' values by their chances at each choice."""
        return self._worth_left(self._worth * values) / self._left

    def _share_out(self, values: np.ndarray) -> np.ndarray:
        """Share each choice's value among the entries by their chances."""
        tiers = self._tiers
        per_worth = values / self._left
        so_far = blas.dtbsv(1, self._band, tiers.total(per_worth), trans=True, diag=True)
        return self._worth * (so_far - tiers.total(tiers.gone * per_worth))[tiers.of_entry]

    @cached_property
    def _overlap(self) -> tuple[np.ndarray, np.ndarray]:
        """What multiplies two worths to give a pair's weight: within a tier, and beyond it."""
        tiers = self._tiers
        each = self._weight / self._left**2
        band = _running_sum_band(self._carry**2)
        so_far = blas.dtbsv(1, band, tiers.total(each), trans=True, diag=True)
        within = so_far - tiers.total(tiers.gone * (2 - tiers.gone) * each)
        beyond = so_far - tiers.total(tiers.gone * each)
        return within, beyond

    def times(self, vector: np.ndarray) -> np.ndarray:
        return self.times_columns(vector[:, None])[:, 0]

    def times_columns(self, columns: np.ndarray) -> np.ndarray:
        expected, worths, overlaps = self._factors
        return expected[:, None] * columns - worths.T @ overlaps.times(worths @ columns)

    @cached_property
    def _factors(self) -> tuple[np.ndarray, sp.csr_array, "_Overlaps"]:
        """The curvature is a diagonal, less the overlaps between the tiers' sums of worths."""
        tiers = self._tiers
        panel = tiers.panel
        starts = np.append(tiers.starts, self.size)
        worths = sp.csr_array((self._worth, panel.item, starts), (len(tiers.starts), panel.items))
        return panel.by_item(self._expected), worths, _Overlaps(*self._overlap, self._carry)

    def dense(self) -> np.ndarray:
        panel, tier = self._tiers.panel, self._tiers.of_entry
        within, beyond = (self._worth * overlap[tier] for overlap in self._overlap)
        after = panel.spread(panel.starts[1:]) - np.arange(self.size) - 1
        row_starts = panel.item.astype(np.intp) * panel.items
        weights = np.zeros(panel.items**2)
        first = np.arange(self.size)
        for gap in range(1, panel.lengths.max()):
            first = first[after[first] >= gap]
            second = first + gap
            weight = np.where(tier[first] == tier[second], within[first], beyond[first])
            weight *= np.exp(self._scores[second] - self._best[first])
            np.add.at(weights, row_starts[first] + panel.item[second], weight)
        pairs = weights.reshape(panel.items, panel.items)
        pairs = pairs + pairs.T
        return np.diag(pairs.sum(axis=1)) - pairs

    @cached_property
    def _nearly_the_same(self) -> Curvature:
        panel = self._tiers.panel
        return VoterLaplacian(panel, self._information / (1 - 1 / panel.spread(panel.lengths)))

    def draw(self, random: np.random.Generator) -> np.ndarray:
        """Draw from a simpler Laplacian with about the same diagonal."""
        return self._nearly_the_same.draw(random)

    def largest_change(self, step: np.ndarray) -> float:
        values = step[self._tiers.panel.item]
        change = (values - self._mean_left(values))[self._weight > 0]
        return 2 * float(np.abs(change).max())  # between two equals, the mean moves half as far


class _Overlaps:
    """The symmetric matrix of the tiers' overlaps, which is never formed.

    Its diagonal is `within`. To the right of that, a row has its value of `beyond`, times each
    `carry` on the way. With `beyond` on the diagonal too, it is the inverse of a tridiagonal matrix
    whose factors are known, so that a product takes one call to LAPACK.
    """

    def __init__(self, within: np.ndarray, beyond: np.ndarray, carry: np.ndarray) -> None:
        self._excess = (within - beyond)[:, None]
        added = beyond - np.append(0, carry**2 * beyond[:-1])
        # LAPACK sweeps forwards first, so it is given the tiers from the last.
        self._pivots = 1 / added[::-1].clip(min=1e-300)
        self._multipliers = -carry[::-1]

    def times(self, columns: np.ndarray) -> np.ndarray:
        backwards, _ = lapack.dpttrs(self._pivots, self._multipliers, columns[::-1])
        return self._excess * columns + backwards[::-1]


def _running_sum_band(carry: np.ndarray) -> np.ndarray:
    """Return the bidiagonal matrix whose solve adds to each value `carry` times the next sum."""
    band = np.ones((2, len(carry) + 1), order="F")
    band[0, 1:] = -carry
    return band


class PlackettLuce(PanelLikelihood):
    """Each voter's entries are in order of place, and have at least two tiers."""

    link = LOGIT

    @cached_property
    def _tiers(self) -> Tiers:
        return Tiers.of(self.panel, self.values)

    @cached_property
    def _copies(self) -> tuple[Tiers, np.ndarray]:
        """The rankings repeated for each row of `ERRORS`, and each entry's value from that row."""
        panel = self.panel
        copies, period = ERRORS.shape
        starts = np.append(0, np.cumsum(np.tile(panel.lengths, copies)))
        repeated = Panel(panel.items, starts, np.tile(panel.item, copies))
        position = np.arange(len(panel.item)) - panel.spread(panel.starts[:-1])
        tiers = Tiers.of(repeated, np.tile(self.values, copies))
        return tiers, ERRORS[:, position % period].ravel()

    def expand(
        self, unknowns: np.ndarray, variances: np.ndarray | None = None
    ) -> tuple[np.ndarray, Curvature]:
        if variances is None or variances.mean() < NEGLIGIBLE_VARIANCE:
            choices = Choices(self._tiers, unknowns[self.panel.item], self.weight)
        else:
            tiers, errors = self._copies
            item = tiers.panel.item
            scores = unknowns[item] + errors * np.sqrt(variances)[item]
            choices = Choices(tiers, scores, np.outer(SHARES, self.weight).ravel())
        return choices.slope, choices

    def residuals(self, unknowns: np.ndarray) -> np.ndarray:
        return Choices(self._tiers, unknowns[self.panel.item], self.weight).residuals

    def has_maximum(self) -> bool:
        """Follow arrows from each item to its tier, and on to the items that it beat or tied."""
        tiers, item = self._tiers, self.panel.item
        node = self.items + tiers.of_entry
        chooses = ~tiers.is_last[tiers.of_entry]
        is_beaten = ~np.append(True, tiers.is_last)[tiers.of_entry]
        tails = np.concatenate([item[chooses], node[chooses], node[is_beaten] - 1])
        heads = np.concatenate([node[chooses], item[chooses], item[is_beaten]])
        groups = strong_components(node[-1] + 1, tails, heads)[: self.items]
        return len(np.unique(groups)) == self.components.count
