"""Choose and fit the model for one group of comparisons."""

import logging
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.comparisons import Comparisons
from hodgerank.pairwise.hodge.model.design import Design
from hodgerank.pairwise.hodge.model.empirical_bayes import fit_model, mismatch_factors
from hodgerank.pairwise.hodge.model.fitting import Clusters, Fit, Model
from hodgerank.pairwise.hodge.model.links import LINEAR, LINKS
from hodgerank.pairwise.readers.ballots import SourceOptions
from hodgerank.pairwise.readers.pairs import Pairs

log = logging.getLogger(__name__)

MAX_VOTES = 1e12  # in one row


class TooFewResults(InputError):
    """The results leave no noise to fit a model to."""


class ModelOptions(SourceOptions, total=False):
    """How to read and model comparisons. `rank` describes each option."""

    model: Literal["logit", "probit", "linear"] | None
    prior: float | None
    shrink_to: Literal["mean", "opponents", "both"] | None
    decay_days: float | None
    counts: bool
    covariate: str | Sequence[str | tuple[str, str]] | None
    home: bool
    neutral: str | None
    cluster: str | None
    by: str | None


@dataclass(frozen=True)
class Group:
    """The comparisons of one value of `by`, or all of them. Every item is in some row."""

    data: Comparisons
    options: ModelOptions
    clusters: Clusters | None
    label: Hashable
    unrated: pd.Index
    """The items whose rows all weigh nothing."""
    only_signs: bool
    """Whether every margin in the source is 1, 0 or -1."""
    by_name: np.ndarray
    """The order that sorts the items. Those of a long, thin graph are numbered along it, and not by name."""

    @cached_property
    def _margin_model(self) -> Model:
        pairs, count = (
            self.data.pairs,
            self.count(bool(self.options.get("counts")) or self.data.pairs.votes),
        )
        return self._model(
            "linear",
            pairs.margin,
            self.data.weight * (self.data.unit / self.weight_unit(count)),
            count,
        )

    @cached_property
    def exact_scores(self) -> np.ndarray | None:
        """The scores of a linear model with no noise, which needs no prior; or None."""
        is_linear = self.options.get("model") == "linear" or not (
            self.options.get("model") or self.data.pairs.votes
        )
        if is_linear and not self.options.get("prior"):
            return self._margin_model.design.exact_scores(self.data.tolerance)
        return None

    @cached_property
    def model_name(self) -> str:
        return self.options.get("model") or (
            "logit" if self.only_signs and self.exact_scores is None else "linear"
        )

    @cached_property
    def model(self) -> Model:
        if self.model_name == "linear":
            return self._margin_model
        pairs = self.data.pairs
        if pairs.weight.max() > MAX_VOTES:
            raise InputError(
                f"a weight counts votes, so it can be at most {MAX_VOTES:g}, not {pairs.weight.max():g}"
            )
        if pairs.weight.max() < 1:
            log.warning(
                "A weight counts votes, and every row has less than one. If they are shares, scale them up."
            )
        weight = pairs.weight if pairs.date is None else pairs.weight * self.data.decay
        return self._model(self.model_name, np.sign(pairs.margin) / 2, weight, pairs.weight)

    @cached_property
    def fit(self) -> Fit:
        if self.exact_scores is not None:
            raise TooFewResults(
                "a ranking explains these margins exactly, so their noise cannot be estimated"
            )
        model, prior = self.model, self.options.get("prior")
        design, is_linear = model.design, model.link is LINEAR
        if is_linear and len(model.count) <= len(design.scale):
            raise TooFewResults("there must be more margins than covariates")
        if prior == 0 and not is_linear and design.strong_components().max() >= len(design.sizes):
            raise InputError(
                "some items won or lost every vote against the rest, so prior must be above 0"
            )
        strength = prior and prior / self.weight_unit(model.count)
        solve = partial(
            fit_model,
            strength=strength,
            shrink_to=self.options.get("shrink_to"),
            tolerance=self.tolerance,
        )
        fit = solve(model)
        if (
            is_linear
            and not self.only_signs
            and prior is None
            and (factors := mismatch_factors(fit)) is not None
        ):
            fit = solve(
                replace(model, design=replace(design, row_weight=design.row_weight * factors))
            )
        return fit

    @property
    def tolerance(self) -> float:
        """The solver's goal for the error in a score."""
        return self.data.tolerance if self.model_name == "linear" else 1e-8

    def count(self, counts: bool) -> np.ndarray:
        """Return how many comparisons each row stands for, given whether the weights are counts."""
        return self.data.pairs.weight if counts else np.broadcast_to(1.0, len(self.data.pairs.a))

    def weight_unit(self, count: np.ndarray) -> float:
        """Return the mean weight of one comparison."""
        return float(self.data.pairs.weight.mean() / count.mean())

    def _model(self, name: str, result: np.ndarray, weight: np.ndarray, count: np.ndarray) -> Model:
        pairs = self.data.pairs
        design = Design.merge(
            len(pairs.items), pairs.a, pairs.b, result, weight, covariate_matrix(pairs)
        )
        return Model(design, LINKS[name], count, self.data.decay, self.clusters)


def covariate_matrix(pairs: Pairs) -> np.ndarray:
    """Return the covariates with shape (rows, covariates)."""
    return np.column_stack([np.empty((len(pairs.a), 0)), *pairs.covariates.values()])
