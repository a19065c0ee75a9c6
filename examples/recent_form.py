"""A rating that needs only pandas, for any sport: the share of rivals beaten, lately."""

import pandas as pd


def rate(past: pd.DataFrame, card: pd.DataFrame, half_life: float = 180, prior: float = 2):
    """Average each competitor's results, with half the weight every `half_life` days.

    Everyone starts with `prior` average results, so that one good day does not top the list.
    """
    field = past.groupby("contest")["place"]
    size = field.transform("size")
    beaten = size - field.rank(na_option="bottom")
    result = (beaten / (size - 1) - 0.5).fillna(0)

    age = (past["date"].max() - past["date"]).dt.days
    weight = 0.5 ** (age / half_life)
    table = pd.DataFrame({"total": weight * result, "weight": weight})
    sums = table.groupby(past["competitor"]).sum()
    return card["competitor"].map(sums["total"] / (sums["weight"] + prior))
