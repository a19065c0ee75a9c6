"""Pack everyone's standings and past ratings for the page's search box, which is lookup.js."""

import base64
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hodgerank.study.report.competitors import Competitors
from hodgerank.study.report.trends import LONGEST_BREAK, STRETCHES
from hodgerank.study.tables import INTERVALS

STEPS = 2**16 - 2  # a packed number has 16 bits, and 0 stands for none


class LookupData(NamedTuple):
    """What lookup.js reads.

    Attributes:
        rows: JSON that is safe in a script element, with a row for each competitor, the best first.
            A row has its name, its id if that differs, the length of its history, its rank, its
            group, its numbers of entries in all and in the window, the day of the last, the ends
            of the intervals of its rating and of its rank, and its ratings now.
        histories: The `packed` days, and then each rating, of all competitors' histories, end to
            end in the same order.
        layout: How to show them: the `day` of the standings, the `decimals` of each rating, whether
            there are `severalGroups`, and the `longestBreak` and the `stretches` of a line.
    """

    rows: str
    histories: list[dict[str, Any]]
    layout: dict[str, Any]


def lookup_data(competitors: Competitors) -> LookupData:
    codes, rated_ids = pd.factorize(competitors.histories["competitor"])
    ids = pd.Index(competitors.standings["id"])
    owner = ids.get_indexer(rated_ids.astype(str))[codes]
    rows = _rows(competitors, history_sizes=np.bincount(owner, minlength=len(ids)))

    days = _day_numbers(competitors.histories["date"])
    order = np.lexsort([days, owner])
    histories = [packed(days[order])]
    for name in competitors.ratings:
        scores = competitors.histories[name].to_numpy(float)
        histories.append(packed(scores[order]))

    layout = {
        "day": int(np.datetime64(competitors.date, "D").astype(int)),
        "decimals": list(competitors.decimals.values()),
        "severalGroups": competitors.several_groups,
        "longestBreak": LONGEST_BREAK.days,
        "stretches": STRETCHES,
    }
    return LookupData(rows, histories, layout)


def _rows(competitors: Competitors, history_sizes: np.ndarray) -> str:
    standings = competitors.standings
    decimals = competitors.decimals
    columns = [
        standings["name"],
        standings["id"].where(standings["name"] != standings["id"], ""),
        pd.Series(history_sizes),
        standings["rank"].astype("Int64"),
        standings["group"].astype("Int64") if competitors.several_groups else pd.Series(),
        standings["career"],
        standings["entries"].astype("Int64"),
        pd.Series(_day_numbers(standings["last_run"])).astype("Int64"),
    ]
    columns += [standings[name].round(decimals[competitors.lead]) for name in INTERVALS]
    columns += [standings[f"now {name}"].round(places) for name, places in decimals.items()]
    table = pd.concat(columns, axis=1, ignore_index=True)
    text = table.to_json(orient="values", force_ascii=False)
    return text.replace("<", r"\u003c")


def _day_numbers(dates: pd.Series) -> np.ndarray:
    """Count the days since 1970, with NaN for no date."""
    elapsed = dates - pd.Timestamp(0).as_unit("s")
    return (elapsed / pd.Timedelta(days=1)).to_numpy(float)


def packed(values: np.ndarray) -> dict[str, Any]:
    """Round numbers to 16 bits, in base 64. The code `n` stands for `low + (n - 1) * step`.

    >>> packed(np.array([5, np.nan, 5 + STEPS]))
    {'low': 5.0, 'step': 1.0, 'codes': 'AQAAAP//'}
    """
    is_known = np.isfinite(values)
    known = values[is_known] if is_known.any() else np.zeros(1)
    low = float(known.min())
    high = float(known.max())
    step = (high - low) / STEPS or 1.0
    steps_up = np.round((values - low) / step)
    codes = np.where(is_known, steps_up + 1, 0).astype("<u2")
    return {"low": low, "step": step, "codes": base64.b64encode(codes.tobytes()).decode()}
