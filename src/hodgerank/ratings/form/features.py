"""The features of `form`: each runner's scores, its card, and how its latest runs compare with them."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.form.record import Cards, Record
from hodgerank.ratings.form.window import Window

Features = Iterator[tuple[str, np.ndarray]]

LATEST = 20  # runs of each horse that are looked at one by one
RUN_DECAY = 0.7  # in a recent average, each run counts this much of the one after it
FIRST_RUN = 0.3  # a recent average is drawn to zero with the weight of this many runs
SIMILAR_DISTANCE = 0.1  # a difference in the log of the distance
UNUSED_EFFECTS = r"weight_.*|after\..*_short"  # scores of factors that tell nothing
LONG_REST = 60  # days
OPINIONS = ("margin", "market")  # the flows in which leanings and bests are sought


class Careers:
    """The latest runs of some runners: arrays of runners by runs, the latest first, and NaN where there is none."""

    def __init__(
        self, record: Record, window: Window, cards: Cards, parameters: FormParameters
    ) -> None:
        self._runs = record.latest_runs(
            cards.horse, cards.day - parameters.form_window_days, cards.day - 1, LATEST
        )
        self._ran = self._runs >= 0
        self.age = cards.day[:, None] - self.of(record.past.day)
        self.flow = dict(zip(record.flows, np.moveaxis(self.of(record.flow), 2, 0), strict=True))
        surprises = self._laid_out(
            window.surprises(self._runs[self._ran], cards.day.repeat(self._ran.sum(axis=1)))
        )
        self.surprise = {
            name: np.where(np.isnan(flow), np.nan, surprises[:, :, lane])
            for lane, (name, flow) in enumerate(self.flow.items())
        }
        self.by_age = np.exp(-self.age / parameters.form_decay_days)

    def of(self, values: np.ndarray) -> np.ndarray:
        """Arrange a value for each run of the record's `past` as an array of runners by runs."""
        return self._laid_out(values[self._runs[self._ran]])

    def _laid_out(self, values: np.ndarray) -> np.ndarray:
        table = np.full(self._runs.shape + values.shape[1:], np.nan)
        table[self._ran] = values
        return table

    def recent(self, values: np.ndarray) -> np.ndarray:
        return shrunk_mean(values, RUN_DECAY ** np.arange(LATEST), FIRST_RUN)

    def lasting(self, values: np.ndarray, relevance: np.ndarray | float = 1.0) -> np.ndarray:
        return shrunk_mean(values, self.by_age * relevance, 1.0)


def shrunk_mean(values: np.ndarray, weights: np.ndarray, prior: float) -> np.ndarray:
    """Return each row's weighted mean, without its NaNs, drawn to zero by the weight `prior`."""
    products = values * weights
    return np.nansum(products, axis=1) / (
        np.where(np.isnan(products), 0, weights).sum(axis=1) + prior
    )


def score_features(lanes: Sequence[str], scores: np.ndarray, evidence: np.ndarray) -> Features:
    yield from zip(lanes, scores.T, strict=True)
    yield from zip(("runs", "evidence_long", "evidence_short"), np.log1p(evidence).T, strict=True)
    yield "newcomer", evidence[:, 0] == 0
    yield "second_run", evidence[:, 0] == 1


def career_features(record: Record, careers: Careers) -> Features:
    yield "rest", np.log(careers.age[:, 0])
    yield "rest_before", np.log1p(careers.age[:, 1] - careers.age[:, 0])
    yield "long_rest", careers.age[:, 0] > LONG_REST
    yield "long_rest_before", careers.age[:, 1] - careers.age[:, 0] > LONG_REST
    for name in record.flows:
        for kind, values in {
            "flow": careers.flow[name],
            "surprise": careers.surprise[name],
        }.items():
            yield f"last_{name}_{kind}", np.nan_to_num(values[:, 0])
            yield f"recent_{name}_{kind}", careers.recent(values)
    for name in OPINIONS:
        yield f"best_{name}", np.nan_to_num(np.fmax.reduce(careers.surprise[name], axis=1))
        yield (
            f"best_recent_{name}",
            np.nan_to_num(np.fmax.reduce(careers.surprise[name][:, :3], axis=1)),
        )
    for name, values in {
        "won": careers.of(record.won),
        "stopped": 1 - careers.of(record.finished),
    }.items():
        yield f"last_{name}", np.nan_to_num(values[:, 0])
        yield f"often_{name}", careers.lasting(values)


def card_features(record: Record, careers: Careers, cards: Cards) -> Features:
    yield "weight", cards.weight
    yield "weight_change", cards.weight - careers.of(record.past.weight)[:, 0]
    yield "field", np.log(cards.field)
    smaller = np.log(careers.of(record.past.field) / cards.field[:, None])
    yield "last_field", smaller[:, 0]
    yield "recent_field", careers.recent(smaller)
    yield "distance", cards.log_distance
    further = cards.log_distance[:, None] - careers.of(record.past.log_distance)
    yield "distance_change", further[:, 0]
    yield "recent_distance_change", careers.recent(further)
    yield "distance_novelty", careers.recent(np.abs(further))
    similar = np.exp(-((further / SIMILAR_DISTANCE) ** 2))
    for name in OPINIONS:
        yield f"distance_leaning_{name}", careers.lasting(careers.surprise[name], similar)


def factor_features(
    record: Record, careers: Careers, cards: Cards, lanes: Sequence[str], effects: np.ndarray
) -> Features:
    levels, values = careers.of(record.past.level), careers.of(record.past.value)
    for at, factor in enumerate(record.factors):
        for lane, name in enumerate(lanes):
            if not re.fullmatch(UNUSED_EFFECTS, name):
                yield f"{factor}.{name}", effects[:, at, lane]
        other = np.minimum(np.abs(levels[:, :, at] - cards.level[:, at, None]), 1)
        for name in OPINIONS:
            yield f"{factor}.leaning_{name}", careers.lasting(careers.surprise[name], 1 - other)
        yield f"{factor}.changed", np.nan_to_num(other[:, 0])
        yield f"{factor}.novelty", careers.lasting(other)
        yield f"{factor}.value", cards.value[:, at]
        yield f"{factor}.value_change", cards.value[:, at] - values[:, 0, at]
        yield (
            f"{factor}.recent_value_change",
            careers.recent(cards.value[:, at, None] - values[:, :, at]),
        )
        yield (
            f"{factor}.below_highest",
            np.fmax.reduce(values[:, :, at], axis=1) - cards.value[:, at],
        )
        yield f"{factor}.missing", cards.level[:, at] < 0
