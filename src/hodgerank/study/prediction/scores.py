"""Forecast the two scores of a card's matches, and what follows from their distribution."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.scorelines import Scorelines, is_low_scoring
from hodgerank.market.line_chances import even_threshold
from hodgerank.ratings.forecaster import Forecaster
from hodgerank.study.model_inputs import latest_fit
from hodgerank.study.prediction.card import Card
from hodgerank.study.prediction.card_ratings import RatedCard, forecasters_of
from hodgerank.study.prediction.finished_study import FinishedStudy
from hodgerank.study.scores import EXPECTED, WinFits, forecasts, rated_matches, summary

LIKELIEST = 3  # scores that are listed
OF_FIRST_SIDE = ["expected_margin", "fair_handicap"]  # the second side's are their negatives


class CardScores(NamedTuple):
    """Each has a row for each match of a card, in its order."""

    summaries: pd.DataFrame  # like the fit's `score_summaries`
    shown: pd.DataFrame  # the columns that users get

    def by_outcome(self, card: Card) -> pd.DataFrame:
        """Give each outcome its match's figures. Only a side has a margin and a handicap."""
        match = card.history.contests.index.get_indexer(card.outcomes["contest"])
        table = self.shown.take(match).set_axis(card.outcomes.index)
        position = card.history.entries.index.get_indexer(card.outcomes["entry"])
        sign = np.where(position < 0, np.nan, 1 - 2 * (position % 2))
        table[OF_FIRST_SIDE] = table[OF_FIRST_SIDE].mul(sign, axis=0) + 0.0  # no minus zero
        return table


def scorer_of(study: FinishedStudy) -> Forecaster | None:
    """Return the study's forecaster of the scores, if it has one."""
    ratings = study.fit.tables["score_fits"]["rating"].unique().tolist()
    return next(iter(forecasters_of(study, ratings)), None)


def forecast_scores(study: FinishedStudy, scorer: Forecaster, card: RatedCard) -> CardScores:
    """Apply to each match the latest fit of the scores that has no hindsight."""
    tables = study.fit.tables
    win_fits = WinFits(tables["first_stage"], tables["fits"])
    data = rated_matches(scorer, card.history, card.rated, card.trust, win_fits)
    fits = tables["score_fits"]
    fit_number = latest_fit(fits["before"].to_numpy(), card.history.contests["date"])
    is_low = is_low_scoring(study.history)

    summaries, shown = [], []
    for number, fitted in enumerate(fits["model"]):
        for part, scorelines in forecasts(scorer, fitted, data.select(fit_number == number)):
            summaries.append(summary(part, scorelines))
            shown.append(summaries[-1][EXPECTED].assign(**_further_figures(scorelines, is_low)))

    contests = card.history.contests.index
    stacked = pd.concat(summaries).reindex(contests).assign(rating=scorer.RATING)
    return CardScores(stacked.reset_index(names="contest"), pd.concat(shown).reindex(contests))


def _further_figures(scorelines: Scorelines, is_low: bool) -> dict[str, object]:
    """Return the fair lines, and in a low-scoring sport what else is commonly bet on."""
    figures: dict[str, object] = {
        "fair_handicap": -even_threshold(scorelines.margins(), in_quarters=is_low),
        "fair_total": even_threshold(scorelines.totals(), in_quarters=is_low),
    }
    if is_low:
        scoring = scorelines.scores > 0
        figures["both_score"] = scorelines.chances[:, scoring][:, :, scoring].sum(axis=(1, 2))
        figures["likeliest_scores"] = [
            _likeliest(scorelines.scores, chances) for chances in scorelines.chances
        ]
    return figures


def _likeliest(scores: np.ndarray, chances: np.ndarray) -> str:
    """List one match's likeliest scores.

    >>> _likeliest(np.array([0, 1]), np.array([[0.1, 0.2], [0.3, 0.4]]))
    '1-1 (40%); 1-0 (30%); 0-1 (20%)'
    """
    cells = np.argsort(-chances, axis=None)[:LIKELIEST]
    pairs = zip(*np.unravel_index(cells, chances.shape), strict=True)
    return "; ".join(f"{scores[a]}-{scores[b]} ({chances[a, b]:.0%})" for a, b in pairs)
