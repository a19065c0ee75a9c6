"""Walk-forward validation: fitting on earlier books and forecasting later ones."""

from collections.abc import Collection, Sequence
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.markets.interface import standing_shares
from hodgerank.market.features import book_features
from hodgerank.market.logit import Logit, adds_nothing, fit_logit, unexplained_squares
from hodgerank.market.names import BLEND, CORRECTION, MARKET, UNIFORM, Models, columns_of, terms_in

FEWEST_BOOKS = 20  # in which a feature varies, for a fold to fit it
LARGEST_ODDS_SE = 0.5  # on lines, the odds' coefficient is fitted only if it would be this exact
FOLD_SHARES = (0.25, 0.4, 0.55, 0.7, 0.85)  # of the training books, that come before each fold


def book_dates(outcomes: pd.DataFrame) -> pd.Series:
    """Return the date of each book, given its outcomes with `book` and `date`."""
    return outcomes["date"].iloc[Groups.of(outcomes["book"]).start]


def fold_starts(dates_by_book: pd.Series) -> list[date]:
    """Return the first day of each fold of the training books. A few days give fewer folds."""
    days = dates_by_book.to_numpy("datetime64[D]")
    first_books = (len(days) * np.array(FOLD_SHARES)).astype(int)
    starts = np.unique(days[first_books])
    return starts[starts > days[0]].tolist()


def validation_starts(dates_by_book: pd.Series) -> list[date]:
    """Return the starts of the scored folds. The first fold only gives forecasts to fit on."""
    return fold_starts(dates_by_book)[1:]


def rows_before(dates: pd.Series, days: Sequence[date]) -> list[int]:
    """Count the `dates`, which are in ascending order, that come before each day."""
    wanted = np.array(days, "datetime64[D]")
    return np.searchsorted(dates.to_numpy("datetime64[D]"), wanted).tolist()


class Sample:
    """Usable books in time order, on any stretch of whose rows a model can be fitted or scored.

    A model and its baseline must differ by a rating alone. So every model has the market's terms,
    even one with no features, and both are fitted on the same books.

    Args:
        outcomes: The books' outcomes, with `date`, `contest`, `book`, `won` and `odds`.
        features: The same rows, with a column for each rating, correction and term.
        forecasts: The ratings that are themselves forecasts, made out of sample. The first books
            lack them (NaN). Beside the odds, those books simply get no correction. Without the
            odds, they cannot be fitted on.
        same_start: Whether all models without the odds then skip those books, and not only those
            that use a forecast.
        on_lines: Whether the market `SETS_LINES`.
    """

    def __init__(
        self,
        outcomes: pd.DataFrame,
        features: pd.DataFrame,
        forecasts: Collection[str] = (),
        same_start: bool = True,
        on_lines: bool = False,
    ) -> None:
        self.outcomes = outcomes
        self.books = Groups.of(outcomes["book"])
        self.won = outcomes["won"].to_numpy() * standing_shares(outcomes)
        self.features = book_features(outcomes, features)
        self._terms = terms_in(features.columns)
        self._same_start = same_start
        self._on_lines = on_lines
        self._first_rows = {name: int(features[name].notna().argmax()) for name in forecasts}
        self._fits: dict[tuple[object, ...], Logit] = {}

    def terms(self, features: Sequence[str]) -> list[str]:
        """List the market's terms that a model has."""
        return [] if self._on_lines and MARKET not in features else self._terms

    def first_row(self, features: Sequence[str]) -> int:
        """Return the first row on which a model is fitted."""
        if MARKET in features:
            return 0
        needed = self._first_rows if self._same_start else features
        return max((self._first_rows.get(name, 0) for name in needed), default=0)

    def books_in(self, start: int, stop: int) -> Groups:
        """Return the books of the rows from `start` to `stop`."""
        first, end = np.searchsorted(self.books.start, [start, stop])
        return Groups.of_sizes(self.books.size[first:end])

    def uniform_logliks(self, start: int, stop: int) -> np.ndarray:
        """Return the log-likelihood of each of those books, if its outcomes are equally likely."""
        books = self.books_in(start, stop)
        return -np.log(books.size) * books.sum(self.won[start:stop])

    def count_contests(self, start: int, stop: int) -> int:
        """Count the contests of the rows from `start` to `stop`."""
        return self.outcomes["contest"].iloc[start:stop].nunique()

    def known(self, features: Sequence[str], start: int, stop: int) -> pd.DataFrame:
        """Return a model's features, under their own names, for the rows from `start` to `stop`."""
        names = [*self.terms(features), *features]
        rows = self.features.iloc[start:stop]
        return rows[columns_of(names, self.features)].set_axis(names, axis=1)

    def fit(
        self,
        features: Sequence[str],
        stop: int,
        start: int | None = None,
        fixed: Sequence[str] = (),
    ) -> Logit:
        """Fit a model on the rows from `start` (by default its `first_row`) to `stop`."""
        if start is None:
            start = self.first_row(features)
        key = (start, stop, tuple(fixed), *features)
        if key not in self._fits:
            self._fits[key] = self._new_fit(features, start, stop, fixed)
        return self._fits[key]

    def forecasting_fit(self, features: Sequence[str], stop: int) -> Logit:
        """Fit the model that forecasts the rows from `stop` on.

        A correction to the odds is already shrunk, so its coefficient is held at 1. It is freed
        only to be tested. So is that of a user's chances, which alone are scored as they stand.
        A forecast has allowed for the market's terms, and fitting them again would only add noise.
        So they are left out of a model that starts with one, as they are of its baseline.
        """
        is_given = self._stands_as_given(features)
        starts_with_forecast = any(name in self._first_rows for name in features[:1])
        if is_given or (starts_with_forecast and MARKET not in features):
            start = self.first_row(features)
            own = self.features[list(features)].iloc[start:stop]
            fixed = features if is_given else ()
            return fit_logit(own, self.won[start:stop], self.books_in(start, stop), fixed)
        columns = columns_of(features, self.features)
        corrections = [name for name in features if name + CORRECTION in columns]
        return self.fit(features, stop, fixed=corrections)

    def log_chances(
        self, features: Sequence[str], fitted_until: int, start: int, stop: int
    ) -> np.ndarray:
        """Forecast the rows from `start` to `stop`, by the fit on those before `fitted_until`."""
        fit = self.forecasting_fit(features, fitted_until)
        return fit.log_probabilities(self.known(features, start, stop), self.books_in(start, stop))

    def forecast(self, features: Sequence[str], cuts: Sequence[int]) -> np.ndarray:
        """Return the log chances of the rows between the cuts, each by the fit at the last cut."""
        parts = [self.log_chances(features, start, start, stop) for start, stop in stretches(cuts)]
        return np.concatenate(parts)

    def logliks(self, features: Sequence[str], cuts: Sequence[int]) -> np.ndarray:
        """Return each book's log-likelihood under `forecast`, less any feature that is too rare."""
        folds = []
        for start, stop in stretches(cuts):
            is_given = self._stands_as_given(features)
            fittable = features if is_given else self._fittable(features, start)
            folds.append(self.log_chances(fittable, start, start, stop))
        won = self.won[cuts[0] : cuts[-1]]
        return self.books_in(cuts[0], cuts[-1]).sum(won * np.concatenate(folds))

    def _stands_as_given(self, features: Sequence[str]) -> bool:
        return len(features) == 1 and features[0] + BLEND in self.features

    def _new_fit(
        self, features: Sequence[str], start: int, stop: int, fixed: Sequence[str]
    ) -> Logit:
        known = self.known(features, start, stop)
        books = self.books_in(start, stop)
        won = self.won[start:stop]
        settled = [MARKET] if MARKET in features else []
        for term in self.terms(features):
            # No outcome may have the term, or odds that never change may say the same.
            if adds_nothing(known[[*settled, term]], books):
                known = known.drop(columns=term)
                continue
            settled.append(term)
            applies = known[term].to_numpy() != 0
            if not won[applies].any():
                won = _with_half_a_win(won, books, int(applies.argmax()))
        if self._on_lines and MARKET in features and _odds_hardly_vary(known, books):
            fixed = [*fixed, MARKET]
        return fit_logit(known, won, books, fixed)

    def _fittable(self, features: Sequence[str], stop: int) -> list[str]:
        """List the features that tell outcomes apart in enough books before `stop` to be fitted."""
        start = self.first_row(features)
        books = self.books_in(start, stop)
        known = self.known(features, start, stop)
        enough = min(FEWEST_BOOKS, len(books) / 2)
        fittable = []
        for name in features:
            varies = books.any(known[name].to_numpy() != 0)
            if varies.sum() >= enough:
                fittable.append(name)
        return fittable


def stretches(cuts: Sequence[int]) -> list[tuple[int, int]]:
    """List the start and the stop of the rows between each cut and the next, if there are any."""
    return [(start, stop) for start, stop in pairwise(cuts) if start < stop]


def _odds_hardly_vary(known: pd.DataFrame, books: Groups) -> bool:
    """Say whether books of two even chances are too alike to fit the odds' coefficient on.

    It looks at no rating and no result, so it says the same for a model and its baseline.
    """
    squares, _ = unexplained_squares(known[[*terms_in(known.columns), MARKET]], books)
    information = squares / 2  # Fisher's, where each outcome has a chance of a half
    return information * LARGEST_ODDS_SE**2 < 1


def _with_half_a_win(won: np.ndarray, books: Groups, row: int) -> np.ndarray:
    """Give one outcome half of its book's win.

    A term whose outcomes never won has no finite coefficient. This keeps their chance above zero.
    """
    book = books.numbers()
    shared = np.where(book == book[row], won / 2, won)
    shared[row] += 0.5
    return shared


def validation_cuts(sample: Sample, trained: int) -> list[int]:
    """Return the first row of each scored fold in the first `trained` rows, and then their end."""
    train = sample.outcomes.iloc[:trained]
    starts = validation_starts(book_dates(train))
    return [*rows_before(train["date"], starts), trained]


def validate(sample: Sample, cuts: Sequence[int], models: Models) -> pd.DataFrame:
    """Walk forward over the `validation_cuts`, and return a table like that of `book_logliks`."""
    scored = sample.outcomes.iloc[cuts[0] : cuts[-1]]
    logliks = {"date": book_dates(scored).to_numpy()}
    for model, features in models.items():
        logliks[model] = sample.logliks(features, cuts)
    logliks[UNIFORM] = sample.uniform_logliks(cuts[0], cuts[-1])
    return pd.DataFrame(logliks)
