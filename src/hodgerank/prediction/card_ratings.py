"""The ratings of a card's runners, and the evidence behind them, each day from the results before it."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from hodgerank.contests.history import write_history
from hodgerank.contests.reading import Results
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.windows.parameters import RatingParameters
from hodgerank.solvers.interface import Solver

EVIDENCE = ["runs", "evidence", "days_since_run"]
OF_THE_WINDOWS = ["date", "race_id", "horse", "position", "won", "beaten_lengths", "weight_lb", "distance_m", "odds"]


def by_day(card: pd.DataFrame, rate: Callable[[pd.Timestamp, pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """`rate` gives a row for each runner of one day."""
    return pd.concat([rate(day, today).set_axis(today.index) for day, today in card.groupby("date")]).sort_index()


def with_card(runs: pd.DataFrame, card: pd.DataFrame) -> pd.DataFrame:
    """One history, in the columns of `runs`. Races are numbered anew, since a card may reuse an id."""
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


def window_ratings(
    runs: pd.DataFrame, card: pd.DataFrame, parameters: RatingParameters, solver: Solver
) -> pd.DataFrame:
    """A column a rating. A runner with no margin is in no window, so all days can share one history."""
    from hodgerank.ratings.windows.daily import rate_days

    oldest = card["date"].min() - pd.Timedelta(days=parameters.window_days)
    past = runs.loc[runs["date"].between(oldest, card["date"].max(), inclusive="left"), OF_THE_WINDOWS]
    history = with_card(past, card).sort_values("date", kind="stable")
    days = sorted(set(card["date"].dt.date))
    with TemporaryDirectory() as folder:
        write_history(Results(history.reset_index(drop=True), pd.DataFrame()), path := Path(folder, "history.h5"), {})
        rated = pd.concat([pd.DataFrame(day.runners) for day in rate_days(path, days, parameters, solver)])
    on_card = history.index[history["date"].isin(card["date"])] >= len(past)
    return rated.loc[on_card, list(parameters.ratings)].set_axis(card.index)


def window_evidence(runs: pd.DataFrame, card: pd.DataFrame, parameters: RatingParameters) -> pd.DataFrame:
    """Of each horse's runs in the window in which it was compared with another."""
    timed = runs[runs["beaten_lengths"].notna()]
    own = timed[timed["race_id"].duplicated(keep=False) & timed["horse"].isin(card["horse"])]

    def evidence(day: pd.Timestamp, today: pd.DataFrame) -> pd.DataFrame:
        age = (day - own["date"]).dt.days
        inside = pd.DataFrame({"age": age, "weight": np.exp(-age.clip(0) / parameters.decay_days)})
        horses = inside[age.between(1, parameters.window_days)].groupby(own["horse"].astype(str))
        table = pd.concat([horses.size(), horses["weight"].sum(), horses["age"].min()], axis=1, keys=EVIDENCE)
        return table.reindex(today["horse"].astype(str)).fillna({"runs": 0, "evidence": 0})

    return by_day(card, evidence)


def form_features(runs: pd.DataFrame, card: pd.DataFrame, parameters: FormParameters, solver: Solver) -> pd.DataFrame:
    """Days that follow the same results are rated in one call, since a race with no winner is no evidence."""
    from hodgerank.ratings.form.rating import rate_form

    return pd.concat(
        rate_form(with_card(runs.iloc[:known], part), set(part["date"].dt.date), parameters, solver).set_axis(
            part.index
        )
        for known, part in card.groupby(runs["date"].searchsorted(card["date"]))
    )
