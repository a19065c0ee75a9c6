"""A group of votes or margins between two items."""

import logging
from dataclasses import replace
from functools import cached_property

import numpy as np

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.comparisons import weigh
from hodgerank.pairwise.hodge.fitted import (
    LOG_ODDS_TOLERANCE,
    Group,
    ModelOptions,
    TooFewResults,
)
from hodgerank.pairwise.hodge.model.banded import narrow_order
from hodgerank.pairwise.hodge.model.cycles import Misfit, assess_fit
from hodgerank.pairwise.hodge.model.design import Design
from hodgerank.pairwise.hodge.model.fitting import Fit
from hodgerank.pairwise.hodge.model.links import LINEAR, LINKS
from hodgerank.pairwise.hodge.model.margins import with_uneven_noise
from hodgerank.pairwise.hodge.model.paired import Clusters, Paired
from hodgerank.pairwise.hodge.model.rows import group_rows
from hodgerank.pairwise.readers.ballots import Ballots
from hodgerank.pairwise.readers.context import CLUSTER_ROLES
from hodgerank.pairwise.readers.pairs import Pairs

log = logging.getLogger(__name__)

MAX_VOTES = 1e12  # in one row


class PairGroup(Group):
    def __init__(self, pairs: Pairs, options: ModelOptions, only_signs: bool) -> None:
        """`only_signs` is whether every margin in the whole source is 1, 0 or -1."""
        self.options = options
        self.only_signs = only_signs
        self.fixture_columns = pairs.names
        named = pairs.named()
        self.unrated = pairs.items[~named]
        pairs = pairs.with_items(named)
        self.by_name = np.arange(len(pairs.items), dtype=np.int32)
        order = narrow_order(len(pairs.items), pairs.a, pairs.b)
        if order is not None:
            number = self.by_name
            number[order] = number.copy()
            pairs = replace(pairs, items=pairs.items[order], a=number[pairs.a], b=number[pairs.b])
        self.items = pairs.items
        self.data = weigh(pairs, options.get("decay_days"))
        self.clusterings: tuple[Clusters, ...] = ()
        for role in CLUSTER_ROLES:
            if role in pairs.labels:
                of_row, sample = group_rows(pairs.labels[role].codes.astype(np.int64))
                self.clusterings += (Clusters(of_row, np.ones(len(sample))),)
        self._share: np.ndarray | None = None

    @classmethod
    def of_ballots(cls, ballots: Ballots, decay: np.ndarray, options: ModelOptions) -> "PairGroup":
        """List each ballot's pairs, clustered by voter. `decay` has a factor for each ballot."""
        pairs, ballot = ballots.to_pairs()
        pairs = replace(pairs, weight=pairs.weight * decay[ballot])
        group = cls(pairs, options | {"decay_days": None}, only_signs=True)
        of_row, sample = group_rows(ballot)
        group.clusterings = (Clusters(of_row, np.maximum(ballots.counts[ballot[sample]], 1)),)
        # Against the prior, a ranking of n items counts as n - 1 votes and not as all its pairs.
        votes = np.maximum(ballots.lengths - 1, 1)[ballot]
        group._share = votes / np.bincount(ballot)[ballot]
        return group

    def count(self, counts: bool) -> np.ndarray:
        """Return how many comparisons each row stands for, given whether weights are counts."""
        pairs = self.data.pairs
        return pairs.weight if counts else np.broadcast_to(1.0, len(pairs.a))

    def count_by_item(self, count: np.ndarray) -> np.ndarray:
        pairs = self.data.pairs
        weights = None if count.min() == count.max() == 1 else count
        as_a = np.bincount(pairs.a, weights, len(pairs.items))
        return as_a + np.bincount(pairs.b, weights, len(pairs.items))

    @property
    def comparisons(self) -> np.ndarray:
        return self.count_by_item(self.model.count)

    @cached_property
    def _margin_model(self) -> Paired:
        pairs = self.data.pairs
        count = self.count(bool(self.options.get("counts")) or pairs.votes)
        weight = self.data.weight * (self.data.unit / _mean_weight(pairs, count))
        return self._model("linear", pairs.margin, weight, count)

    @cached_property
    def exact_scores(self) -> np.ndarray | None:
        model = self.options.get("model")
        is_linear = model == "linear" or (model is None and not self.data.pairs.votes)
        if is_linear and not self.options.get("prior"):
            return self._margin_model.design.exact_scores(self.data.tolerance)
        return None

    @cached_property
    def model_name(self) -> str:
        given = self.options.get("model")
        if given:
            return given
        return "logit" if self.only_signs and self.exact_scores is None else "linear"

    @cached_property
    def model(self) -> Paired:
        if self.model_name == "linear":
            return self._margin_model
        pairs = self.data.pairs
        heaviest = pairs.weight.max()
        if heaviest > MAX_VOTES:
            raise InputError(
                f"a weight counts votes, so it can be at most {MAX_VOTES:g}, not {heaviest:g}"
            )
        if heaviest < 1:
            log.warning(
                "A weight counts votes, and every row has less than one. If they are shares, scale "
                "them up."
            )
        weight = pairs.weight if pairs.date is None else pairs.weight * self.data.decay
        return self._model(self.model_name, np.sign(pairs.margin) / 2, weight, pairs.weight)

    def _model(
        self, name: str, result: np.ndarray, weight: np.ndarray, count: np.ndarray
    ) -> Paired:
        pairs = self.data.pairs
        if self._share is not None:
            weight = weight * self._share
        covariates = covariate_matrix(pairs)
        design = Design.merge(len(pairs.items), pairs.a, pairs.b, result, weight, covariates)
        return Paired(design, LINKS[name], count, self.data.decay, self.clusterings)

    @cached_property
    def fit(self) -> Fit:
        if self.exact_scores is not None:
            raise TooFewResults(
                "a ranking explains these margins exactly, so their noise cannot be estimated"
            )
        model = self.model
        if model.link is not LINEAR:
            return self._fit(model)
        if len(model.count) <= model.effects:
            raise TooFewResults("there must be more margins than covariates")
        fit = self._fit(model)
        if self.only_signs or self.options.get("prior") is not None:
            return fit
        reweighted = with_uneven_noise(fit, model)
        return self._fit(reweighted) if reweighted else fit

    @property
    def fitted_model(self) -> Paired:
        """The model as it was fitted, in which mismatches may have less weight."""
        assert isinstance(self.fit.model, Paired)
        return self.fit.model

    def misfit(self) -> Misfit:
        return assess_fit(self.fit, self.fitted_model.tallied)

    @property
    def tolerance(self) -> float:
        return self.data.tolerance if self.model_name == "linear" else LOG_ODDS_TOLERANCE

    @property
    def weight_unit(self) -> float:
        return _mean_weight(self.data.pairs, self.model.count)

    @property
    def covariate_scales(self) -> dict[str, float]:
        return dict(zip(self.data.pairs.covariates, self.model.design.scale, strict=True))


def _mean_weight(pairs: Pairs, count: np.ndarray) -> float:
    return float(pairs.weight.mean() / count.mean())


def covariate_matrix(pairs: Pairs) -> np.ndarray:
    """Return the covariates with shape (rows, covariates)."""
    return np.column_stack([np.empty((len(pairs.a), 0)), *pairs.covariates.values()])
