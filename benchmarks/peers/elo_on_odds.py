"""ELO-Odds (Wunderlich and Memmert, 2018) on the scale of log odds, as a study's function."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

NEWCOMER_STEP = 0.8
HOME_STEP = 0.004


class Learnt:
    """What earlier calls have learnt, so that a call reads only the new rows."""

    rows = 0
    rating: defaultdict[str, float] = defaultdict(float)  # noqa: RUF012
    played: Counter[str] = Counter()  # noqa: RUF012
    home_advantage = 0.0
    squared_leads = 1.0  # summed over the matches


def rate(past: pd.DataFrame, card: pd.DataFrame, k: float, score_weight: float) -> pd.Series:
    """Move each rating a share `k` of the way to the match's log odds, and by its score.

    The odds are those at the close, if known. A newcomer's first steps are larger.
    """
    new = past.iloc[Learnt.rows :]
    odds = new.get("closing_odds", new["odds"]).fillna(new["odds"])
    names = new["competitor"].to_numpy().reshape(-1, 2)
    leads = [lead(-np.log(odds)), np.nan_to_num(lead(new["score"])), lead(new["home"])]
    for (first, second), log_odds, score, home in zip(names, *leads, strict=True):
        Learnt.rows += 2
        Learnt.squared_leads += score**2
        usual_lead = (2 * Learnt.squared_leads / Learnt.rows) ** 0.5
        target = log_odds + score_weight * score / usual_lead
        expected = Learnt.rating[first] - Learnt.rating[second] + Learnt.home_advantage * home
        miss = 0.0 if np.isnan(target) else target - expected
        for name, change in ((first, miss), (second, -miss)):
            Learnt.rating[name] += change * max(k, NEWCOMER_STEP / (1 + Learnt.played[name]))
            Learnt.played[name] += 1
        Learnt.home_advantage += HOME_STEP * miss * home
    return card["competitor"].map(Learnt.rating)


def lead(values: pd.Series) -> np.ndarray:
    """Return each match's first side's value less the second's."""
    return values.to_numpy()[::2] - values.to_numpy()[1::2]
