"""One group of comparisons, with the model that suits it and that model's fit."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.comparisons import ComparisonOptions
from hodgerank.pairwise.hodge.model.cycles import Misfit
from hodgerank.pairwise.hodge.model.fitting import Fit
from hodgerank.pairwise.hodge.model.likelihood import Likelihood
from hodgerank.pairwise.hodge.model.selection import fit_model

LOG_ODDS_TOLERANCE = 1e-8


class TooFewResults(InputError):
    """The results leave nothing to fit a model to."""


class ModelOptions(ComparisonOptions, total=False):
    """How to read and model comparisons. `rank` describes each option."""

    model: Literal["logit", "probit", "linear"] | None
    prior: float | None
    shrink_to: Literal["mean", "opponents", "both"] | None
    counts: bool
    covariate: str | Sequence[str | tuple[str, str]] | None
    relative: bool
    home: bool
    neutral: str | None
    cluster: str | Sequence[str] | None
    by: str | None


class Group(ABC):
    """The comparisons of one value of `by`, or all of them."""

    options: ModelOptions
    label: Hashable = None
    """The value of `by`."""
    items: pd.Index
    """The items that have a comparison."""
    unrated: pd.Index
    """The others."""
    by_name: np.ndarray
    """The order that sorts the items. Those of a long, thin graph are numbered along it."""
    fixture_columns: Sequence[tuple[str, str]] = (("a", "b"),)
    """The columns that may name the items of fixtures, the best first."""

    @property
    @abstractmethod
    def model(self) -> Likelihood: ...

    @property
    @abstractmethod
    def model_name(self) -> str: ...

    @property
    @abstractmethod
    def tolerance(self) -> float:
        """The solver's goal for the error in a score."""

    @property
    @abstractmethod
    def comparisons(self) -> np.ndarray:
        """How many results each item has."""

    @abstractmethod
    def misfit(self) -> Misfit:
        """Return how well the fit describes the results."""

    @property
    def exact_scores(self) -> np.ndarray | None:
        """The scores of a linear model with no noise, which needs no prior; or None."""
        return None

    @property
    def weight_unit(self) -> float:
        """The mean weight of one comparison."""
        return 1.0

    @property
    def covariate_scales(self) -> dict[str, float]:
        """What each covariate was divided by, under its name."""
        return {}

    @cached_property
    def fit(self) -> Fit:
        return self._fit(self.model)

    def _fit(self, model: Likelihood) -> Fit:
        prior = self.options.get("prior")
        if prior == 0 and not model.has_maximum():
            raise InputError(
                "some items won or lost every vote against the rest, so prior must be above 0"
            )
        strength = None if prior is None else prior / self.weight_unit
        return fit_model(model, strength, self.options.get("shrink_to"), self.tolerance)
