"""The ratings of a card's runners, and the evidence behind them. Each day is rated from the results before it."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from hodgerank.ratings.interface import Rater

EVIDENCE = ["runs", "evidence", "days_since_run"]


def by_day(card: pd.DataFrame, function: Callable[[pd.Timestamp, pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """Call `function` with each day and its runners, and join the tables that it returns on the card's index."""
    return pd.concat([function(day, today).set_axis(today.index) for day, today in card.groupby("date")]).sort_index()


def evidence(recent: pd.DataFrame, card: pd.DataFrame, rater: Rater) -> pd.DataFrame:
    """Return each runner's number of runs that the rater counts, their weight after decay, and its days of rest."""
    own = recent[rater.counted_runs(recent) & recent["horse"].isin(card["horse"])]

    def on_day(day: pd.Timestamp, today: pd.DataFrame) -> pd.DataFrame:
        age = (day - own["date"]).dt.days
        inside = pd.DataFrame({"age": age, "weight": np.exp(-age.clip(0) / rater.decay_days)})
        horses = inside[age.between(1, rater.window_days)].groupby(own["horse"].astype(str))
        table = pd.concat([horses.size(), horses["weight"].sum(), horses["age"].min()], axis=1, keys=EVIDENCE)
        return table.reindex(today["horse"].astype(str)).fillna({"runs": 0, "evidence": 0})

    return by_day(card, on_day).astype({"runs": int, "days_since_run": "Int64"})
