"""The features that every sport has: the scores, and how the latest entries compare with them."""

import re
from collections.abc import Iterator

import numpy as np

from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form.careers import Careers, highest, last
from hodgerank.ratings.form.window import Window, Windows

Features = Iterator[tuple[str, np.ndarray]]  # each name, with a value for each card

LONG_REST = 60  # days
MAIN_FLOWS = ("margin", "market")  # those in which affinities and bests are sought
UNUSED_EFFECTS = r"weight_.*|after\..*_short"  # scores of factors that tell nothing


class Batch:
    """The cards of one of `Windows.batches`, with all that their features are made from.

    Attributes:
        scores: The competitors' scores, as cards by `score_names`.
        effects: Those of their factors, as cards by factors by `score_names`.
    """

    def __init__(self, windows: Windows, days: np.ndarray, solver: Solver) -> None:
        self.days = days
        self.solver = solver
        self.record = windows.record
        self.score_names = list(windows.scores)
        self.window = Window(windows, days, solver)
        self.cards = windows.record.cards_on(days)
        self.scores, self.effects = self.window.look_up(self.cards)
        self.careers = Careers(windows, self.window, self.cards)


def score_features(batch: Batch) -> Features:
    """Yield the competitors' scores, and how much evidence is behind them."""
    yield from zip(batch.score_names, batch.scores.T, strict=True)
    count, long_count, short_count = batch.window.evidence(batch.cards).T
    yield "entries", np.log1p(count)
    yield "evidence_long", np.log1p(long_count)
    yield "evidence_short", np.log1p(short_count)
    yield "newcomer", count == 0
    yield "second_entry", count == 1


def career_features(batch: Batch) -> Features:
    """Yield the competitors' rests and latest results."""
    careers = batch.careers
    rest = careers.age[:, 0]
    rest_before = careers.age[:, 1] - rest
    yield "rest", np.log(rest)
    yield "rest_before", np.log1p(rest_before)
    yield "long_rest", rest > LONG_REST
    yield "long_rest_before", rest_before > LONG_REST

    for name in batch.record.flow_names:
        yield f"last_{name}_flow", last(careers.flow[name])
        yield f"recent_{name}_flow", careers.recent(careers.flow[name])
        yield f"last_{name}_residual", last(careers.residual[name])
        yield f"recent_{name}_residual", careers.recent(careers.residual[name])

    for name in MAIN_FLOWS:
        residual = careers.residual[name]
        yield f"best_{name}", np.nan_to_num(highest(residual))
        yield f"best_recent_{name}", np.nan_to_num(highest(residual[:, :3]))

    won = careers.of(batch.record.won)
    yield "last_won", last(won)
    yield "often_won", careers.lasting(won)
    stopped = 1 - careers.of(batch.record.finished)
    yield "last_stopped", last(stopped)
    yield "often_stopped", careers.lasting(stopped)


def factor_features(batch: Batch) -> Features:
    """Yield each factor's effects, and how the card's level compares with the earlier ones."""
    careers = batch.careers
    earlier_levels = careers.of(batch.record.past.level)
    earlier_values = careers.of(batch.record.past.value)
    for number, factor in enumerate(batch.record.factors):
        name = factor.name
        for score, effect in zip(batch.score_names, batch.effects[:, number].T, strict=True):
            if not re.fullmatch(UNUSED_EFFECTS, score):
                yield f"{name}.{score}", effect

        level = batch.cards.level[:, number]
        differs = np.minimum(np.abs(earlier_levels[:, :, number] - level[:, None]), 1)
        for flow in MAIN_FLOWS:
            yield f"{name}.affinity_{flow}", careers.lasting(careers.residual[flow], 1 - differs)
        yield f"{name}.changed", last(differs)
        yield f"{name}.novelty", careers.lasting(differs)

        value = batch.cards.value[:, number]
        earlier = earlier_values[:, :, number]
        change = value[:, None] - earlier
        yield f"{name}.value", value
        yield f"{name}.value_change", change[:, 0]
        yield f"{name}.recent_value_change", careers.recent(change)
        yield f"{name}.below_highest", highest(earlier) - value
        yield f"{name}.missing", level < 0
