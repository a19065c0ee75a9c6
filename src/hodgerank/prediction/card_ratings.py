"""The ratings of a card's runners, and the evidence behind them. Each day is rated from the results before it."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.sport import Sport
from hodgerank.ratings.in_memory import rate_runs
from hodgerank.ratings.interface import Rater

EVIDENCE = ["runs", "evidence", "days_since_run"]


def by_day(card: pd.DataFrame, function: Callable[[pd.Timestamp, pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """Call `function` with each day and its runners, and join the tables that it returns on the card's index."""
    return pd.concat([function(day, today).set_axis(today.index) for day, today in card.groupby("date")]).sort_index()


def rate_card(recent: pd.DataFrame, card: pd.DataFrame, raters: Sequence[Rater], sport: Sport) -> pd.DataFrame:
    """Rate the card as the study rates any day, from a history to which it is added as races without results.

    Returns:
        The card on its own index, with the columns of the history and those of each rater.
    """
    history = with_card(recent, card).sort_values("date", kind="stable")
    rows = rate_runs(history, sorted(set(card["date"].dt.date)), raters, sport)
    return rows[rows.index >= len(recent)].set_axis(card.index)


def with_card(runs: pd.DataFrame, card: pd.DataFrame) -> pd.DataFrame:
    """Append the card to the runs, in their columns. Races are numbered anew, since a card may reuse an id."""
    past, coming = (pd.factorize(part["race_id"])[0] for part in (runs, card))
    columns: dict[str, object] = {"race_id": pd.Categorical(np.append(past, coming + len(past)))}
    for name in runs.columns.drop("race_id"):
        new = card[name] if name in card else pd.Series(np.nan, card.index)
        if runs[name].dtype == "category":
            known = runs[name].cat.categories
            kind = pd.CategoricalDtype(known.append(pd.Index(new.dropna().unique().tolist()).difference(known)))
            columns[name] = pd.concat([runs[name].astype(kind), new.astype(object).astype(kind)], ignore_index=True)
        else:
            columns[name] = np.append(runs[name], new)
    return pd.DataFrame(columns)[list(runs.columns)]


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
