"""Put a competitor's matches of one day in an order that no name, and no order of rows, changes."""

import numpy as np
import pandas as pd

DECIMALS = 9  # sums in another order differ in later digits


def order_within_days(
    competitor: np.ndarray, day: np.ndarray, won: np.ndarray, flow: np.ndarray, value: np.ndarray
) -> list[np.ndarray]:
    """Return keys for `np.lexsort`, given the entries of past matches, in adjacent pairs.

    A defeat comes last, as in a knock-out. Equal results are ordered by the rivals' records up to
    that day, and then by both sides' factors. `flow` has a column for each flow, and `value` one
    for each factor.
    """
    flow = np.nan_to_num(flow)
    entries = pd.DataFrame({"count": 1, "won": won, "flow": flow.sum(axis=1)})
    by_day = entries.groupby([competitor, day])
    records = by_day.sum().groupby(level=0).cumsum().round(DECIMALS).to_numpy()
    rival = np.arange(len(won)) ^ 1
    rivals_record = records[by_day.ngroup().to_numpy()[rival]]
    return [*value[rival].T, *value.T, *rivals_record.T, *flow.T.round(DECIMALS), -won]
