"""The likelihood of ratings: each is the item's score, plus the voter's own level, plus noise.

It is HodgeRank on each voter's differences (Jiang, Lim, Yao and Ye 2011), with each pair of a
voter's n items weighted by 1/n.
"""

from functools import cached_property

import numpy as np

from hodgerank.pairwise.hodge.model.likelihood import Curvature
from hodgerank.pairwise.hodge.model.links import LINEAR
from hodgerank.pairwise.hodge.model.panel import PanelLikelihood, VoterLaplacian


class Ratings(PanelLikelihood):
    link = LINEAR

    def _within_voters(self, values: np.ndarray) -> np.ndarray:
        """Subtract each voter's mean."""
        return values - self.panel.spread(self.panel.by_voter(values) / self.panel.lengths)

    @cached_property
    def _curvature(self) -> Curvature:
        return VoterLaplacian(self.panel, self.weight)

    @cached_property
    def _slope_at_zero(self) -> np.ndarray:
        return self.panel.by_item(self.residuals(np.zeros(self.items)))

    def residuals(self, unknowns: np.ndarray) -> np.ndarray:
        return self.weight * self._within_voters(self.values - unknowns[self.panel.item])

    def schedule(self) -> Curvature:
        return self._curvature

    def expand(
        self, unknowns: np.ndarray, variances: np.ndarray | None = None
    ) -> tuple[np.ndarray, Curvature]:
        return self._slope_at_zero - self._curvature.times(unknowns), self._curvature

    def dispersion(self, unknowns: np.ndarray, shrinkage: float) -> float:
        residual = self._within_voters(self.values - unknowns[self.panel.item])
        squares = self.panel.by_voter(residual**2) @ (self.counts * self.decay)
        return float((squares + shrinkage) / max(self.sample_size, 1) + 1e-300)
