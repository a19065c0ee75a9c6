"""From `form`'s features and its chances of a win, the distribution of a match's two scores."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pydantic import BaseModel

from hodgerank.contests.scorelines import Scorelines, final_scores, has_scores
from hodgerank.contests.sport import DEAD_HEAT, Sport
from hodgerank.ratings.forecaster import RatedMatches
from hodgerank.ratings.form.fit.matches import ridge_for
from hodgerank.ratings.form.fit.model import FLAT, FURTHEST
from hodgerank.ratings.form.fit.shape import Expected, Shape, fit_shape, possible_scores
from hodgerank.ratings.form.names import OF_DRAW, OF_TOTAL, USUAL_TOTAL
from hodgerank.ratings.form.parameters import ForecastParameters
from hodgerank.ratings.form.totals import implied_totals

FEWEST_MATCHES = 10
SHAPE_MATCHES = 5000  # the shape is fitted on no more than the latest so many
MOST_SCORES = 500  # that a side could make; the time grows as the square
FREAK = 12.0  # standard deviations; a score further from the mean is left out
CELLS = 2**22  # the most chances that are held at once


class ScoreModel(BaseModel):
    """Stored by `model_dump_json` and read by `model_validate_json`."""

    # The expected total: the usual total plus a linear fit, kept within limits.
    inputs: dict[str, tuple[float, float, float]]  # each one's mean, deviation and coefficient
    intercept: float
    mean_total: float  # stands for the usual total where there are no earlier results
    total_limits: tuple[float, float]
    # The `Shape`.
    lowest_score: int = 0
    log_weights: list[list[float]] = []

    def expected(self, data: RatedMatches) -> Expected:
        """Return what the shape is tilted to."""
        mean, deviation, coefficient = np.reshape(list(self.inputs.values()), (-1, 3)).T
        inputs = _inputs(data)
        x = _standardised(inputs[list(self.inputs)].to_numpy(), mean, deviation)
        usual = inputs[USUAL_TOTAL].fillna(self.mean_total).to_numpy()
        total = np.clip(usual + self.intercept + x @ coefficient, *self.total_limits)
        first, _, second = data.chances.T
        return Expected(np.log(first / second), total)

    def forecast(self, data: RatedMatches) -> Iterator[Scorelines]:
        """Yield the distributions of the matches, a few at a time."""
        scores = self.lowest_score + np.arange(len(self.log_weights))
        shape = Shape(scores, np.array(self.log_weights))
        tilts = shape.tilts(self.expected(data))
        at_once = CELLS // len(scores) ** 2
        for start in range(0, len(tilts), at_once):
            rows = slice(start, start + at_once)
            chances = _agreeing(shape.chances(tilts[rows]), data.chances[rows], data.history.sport)
            yield Scorelines(scores, chances)


def fit_scores(data: RatedMatches, parameters: ForecastParameters) -> ScoreModel | None:
    """Fit on matches in time order. Return None if too few have scores that count something."""
    if not has_scores(data.history):
        return None
    results = final_scores(data.history)
    usable = _are_usable(results)
    results = results[usable]
    if len(results) < FEWEST_MATCHES or len(possible_scores(results)) > MOST_SCORES:
        return None

    implied = implied_totals(data.history)[usable]
    model = _fit_total(_inputs(data)[usable], results.sum(axis=1), implied, parameters.market_share)
    latest = np.flatnonzero(usable)[-SHAPE_MATCHES:]
    log_odds, total = model.expected(data)
    expected = Expected(log_odds[latest], total[latest])
    shape = fit_shape(possible_scores(results), results[-SHAPE_MATCHES:], expected)
    model.lowest_score = int(shape.scores[0])
    model.log_weights = shape.log_weights.tolist()
    return model


def _are_usable(results: np.ndarray) -> np.ndarray:
    """Flag the matches whose scores are counts, unless most are not. Leave out a freak score."""
    is_known = ~np.isnan(results[:, 0])
    are_counts = ((results >= 0) & (results % 1 == 0)).all(axis=1)
    if are_counts.sum() <= 0.9 * is_known.sum():
        return np.zeros(len(results), bool)
    counts = results[are_counts]
    return are_counts & (results <= counts.mean() + FREAK * counts.std()).all(axis=1)


def _inputs(data: RatedMatches) -> pd.DataFrame:
    """Return each match's sums, and what bears on a draw: uneven sides tend to score more."""
    names = data.rated.columns[data.rated.columns.str.startswith((OF_TOTAL, OF_DRAW))]
    of_sides = data.rated[names].to_numpy(float)
    return pd.DataFrame((of_sides[::2] + of_sides[1::2]) / 2, columns=names)


def _standardised(inputs: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """A missing value counts as average."""
    return np.nan_to_num(np.clip((inputs - mean) / deviation, -FURTHEST, FURTHEST))


def _fit_total(
    inputs: pd.DataFrame, totals: np.ndarray, implied: np.ndarray, market_share: float
) -> ScoreModel:
    """Fit by ridge regression. Totals are noisy, so what their prices implied counts too."""
    is_priced = ~np.isnan(implied)
    target = totals - inputs[USUAL_TOTAL].fillna(totals.mean()).to_numpy()
    if is_priced.any():
        # The results alone set the level, since a line is nearer the median than the mean.
        errors = (implied - totals)[is_priced]
        target[is_priced] += market_share * (errors - errors.mean())

    inputs = inputs.drop(columns=USUAL_TOTAL)
    inputs = inputs.loc[:, inputs.std() > FLAT]
    mean, deviation = inputs.mean().to_numpy(), inputs.std().to_numpy()
    x = _standardised(inputs.to_numpy(), mean, deviation)
    ridge = ridge_for(market_share * is_priced.mean())
    curvature = x.T @ x + ridge * np.eye(x.shape[1])
    coefficient = np.linalg.solve(curvature, x.T @ (target - target.mean()))
    return ScoreModel(
        inputs=dict(zip(inputs, zip(mean, deviation, coefficient, strict=True), strict=True)),
        intercept=target.mean(),
        mean_total=totals.mean(),
        total_limits=(max(totals.min(), totals.mean() / 4, 0.01), max(totals.max(), 0.01)),
    )


def _agreeing(chances: np.ndarray, of_results: np.ndarray, sport: Sport) -> np.ndarray:
    """Scale the scores that win, draw and lose, so that they have the chances of those results.

    Where the draw is no outcome of its own, it keeps its chance.
    """
    size = chances.shape[1]
    result = 1 - np.sign(np.subtract.outer(np.arange(size), np.arange(size)))
    own = chances.reshape(len(chances), -1) @ np.eye(3)[result.ravel()]
    wanted = of_results
    if not sport.draws:
        level = own[:, 1]
        if sport.draw_rule == DEAD_HEAT:  # each side's chance holds half of the draw's
            level = np.minimum(level, of_results[:, [0, 2]].min(axis=1))
            wanted = of_results - level[:, None] / 2
        else:
            wanted = of_results * (1 - level[:, None])
        wanted[:, 1] = level
    return chances * (wanted / own)[:, result]
