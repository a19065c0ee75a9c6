"""Walk-forward validation: fitting on earlier races and forecasting later ones."""

from collections.abc import Collection, Sequence
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd

from hodgerank.market.features import race_features
from hodgerank.market.logit import Logit, fit_logit
from hodgerank.market.names import (
    CORRECTION,
    IS_DRAW,
    MARKET,
    TERMS,
    UNIFORM,
    Models,
    columns_of,
    with_corrections,
)
from hodgerank.market.races import Races

FEWEST_RACES = 20  # in which a feature varies, for a fold to fit it
FOLD_SHARES = (0.25, 0.4, 0.55, 0.7, 0.85)  # of the training races, that come before each fold


def fold_starts(train: pd.DataFrame) -> list[date]:
    """Return the first day of each fold of the training races. A few race days give fewer folds."""
    days = train["date"].to_numpy("datetime64[D]")[Races.of(train).start]
    starts = np.unique(days[(len(days) * np.array(FOLD_SHARES)).astype(int)])
    return starts[starts > days[0]].tolist()


def validation_starts(train: pd.DataFrame) -> list[date]:
    """Return the starts of the scored folds. The first fold only gives a second stage forecasts to fit on."""
    return fold_starts(train)[1:]


def rows_before(runs: pd.DataFrame, days: Sequence[date]) -> list[int]:
    """Count the runs before each day. `runs` is in the order run."""
    return np.searchsorted(
        runs["date"].to_numpy("datetime64[D]"), np.array(days, "datetime64[D]")
    ).tolist()


class Sample:
    """The usable races of consecutive periods, on any stretch of whose rows a model can be fitted or scored.

    A rating among `forecasts` is itself a fitted model's forecast, made out of sample. So the first races lack it
    (NaN), and a model that uses it is fitted on the others.
    """

    def __init__(
        self,
        periods: Sequence[pd.DataFrame],
        ratings: Sequence[str],
        forecasts: Collection[str] = (),
    ):
        self.races = Races.of_sizes(np.concatenate([Races.of(period).size for period in periods]))
        columns = ["won", "odds", *TERMS, *with_corrections(ratings, periods[0])]
        runs = pd.concat([period.filter(columns) for period in periods], ignore_index=True)
        self.won, self.features = runs["won"].to_numpy(), race_features(runs, self.races, ratings)
        self._first_rows = {
            name: int(runs[name].notna().argmax()) for name in ratings if name in forecasts
        }
        self._fits: dict[tuple[object, ...], Logit] = {}

    def first_row(self, features: Sequence[str]) -> int:
        """Return the first row that has all the features."""
        return max((self._first_rows.get(name, 0) for name in features), default=0)

    def races_in(self, start: int, stop: int) -> Races:
        """Return the races of the rows from `start` to `stop`."""
        return Races.of_sizes(
            self.races.size[slice(*np.searchsorted(self.races.start, [start, stop]))]
        )

    def fit(
        self,
        features: Sequence[str],
        stop: int,
        start: int | None = None,
        fixed: Sequence[str] = (),
    ) -> Logit:
        """Fit a model on the rows from `start` to `stop`. By default it starts at the first row with its features."""
        start = self.first_row(features) if start is None else start
        if (key := (start, stop, tuple(fixed), *features)) not in self._fits:
            known, won = self.known(features, start, stop), self.won[start:stop]
            known = known.drop(
                columns=[term for term in TERMS if term in known and not known[term].any()]
            )
            if (
                IS_DRAW in known and not won @ known[IS_DRAW]
            ):  # half a draw keeps its chance above zero
                won = np.r_[won[:2] / 2, 0.5, won[3:]]
            self._fits[key] = fit_logit(known, won, self.races_in(start, stop), fixed)
        return self._fits[key]

    def forecaster(self, features: Sequence[str], stop: int) -> Logit:
        """Fit the model that forecasts the rows from `stop` on.

        A correction to the odds is already shrunk, so its coefficient is held at 1. It is freed only to be tested.
        """
        columns = columns_of(features, self.features)
        return self.fit(
            features, stop, fixed=[name for name in features if name + CORRECTION in columns]
        )

    def known(self, features: Sequence[str], start: int, stop: int) -> pd.DataFrame:
        """Return a model's features, under their own names, for the rows from `start` to `stop`.

        Any `TERMS` come first, unless the model starts from the odds or a forecast, which allow for them already.
        """
        plain = features and features[0] not in (MARKET, *self._first_rows)
        names = [*(term for term in TERMS if plain and term in self.features), *features]
        return self.features.iloc[start:stop][columns_of(names, self.features)].set_axis(
            names, axis=1
        )

    def log_chances(
        self, features: Sequence[str], fitted_until: int, start: int, stop: int
    ) -> np.ndarray:
        """Return the log chances of the rows from `start` to `stop`, by the fit on the rows before `fitted_until`."""
        known, races = self.known(features, start, stop), self.races_in(start, stop)
        return self.forecaster(features, fitted_until).log_probabilities(known, races)

    def forecast(self, features: Sequence[str], cuts: Sequence[int]) -> np.ndarray:
        """Return the log chances of the rows from the first cut to the last, each by the fit at the cut before it."""
        return np.concatenate(
            [self.log_chances(features, a, a, b) for a, b in pairwise(cuts) if a < b]
        )

    def logliks(self, features: Sequence[str], cuts: Sequence[int]) -> np.ndarray:
        """Return the log-likelihood of each race under `forecast`. A fold omits a feature with too few values."""
        folds = [
            self.forecast(self._fittable(features, cut[0]), cut)
            for cut in pairwise(cuts)
            if cut[0] < cut[1]
        ]
        return self.races_in(cuts[0], cuts[-1]).sum(
            self.won[cuts[0] : cuts[-1]] * np.concatenate(folds)
        )

    def _fittable(self, features: Sequence[str], stop: int) -> list[str]:
        """List the features that tell runners apart in enough races before `stop` to be fitted."""
        races, known = (
            self.races_in(start := self.first_row(features), stop),
            self.known(features, start, stop),
        )
        enough = min(FEWEST_RACES, len(races) / 2)
        return [
            name
            for name in features
            if np.count_nonzero(races.sum(known[name].to_numpy() != 0)) >= enough
        ]


def validate(sample: Sample, train: pd.DataFrame, models: Models) -> pd.DataFrame:
    """Walk forward inside `train`, which `sample` starts with. Return a table like that of `race_logliks`."""
    cuts = [*rows_before(train, validation_starts(train)), len(train)]
    days = train["date"].to_numpy()[cuts[0] + sample.races_in(cuts[0], cuts[-1]).start]
    logliks = {
        model: sample.logliks(features, cuts)
        for model, features in [*models.items(), (UNIFORM, [])]
    }
    return pd.DataFrame({"date": days} | logliks)
