"""The native results format: a row a runner, in decimal lengths, pounds, metres and odds."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.racing.results.positions import Outcome, read_position
from hodgerank.tables import Table, TableOptions, read_table
from hodgerank.tables.spellings import seconds_of_day
from hodgerank.tables.table import Cells, column_key

MEASURES = ["beaten_lengths", "weight_lb", "distance_m", "odds"]
COLUMNS = ["date", "race_id", "horse", "position", *MEASURES]
YEARS = (1700, 2200)
HOUR = 3600


def read_native(path: Path, options: TableOptions | None, *, card: bool = False) -> pd.DataFrame:
    """The file's rows: `COLUMNS`, its further columns as text, and each row's `_outcome` and `_line`."""
    table = read_table(path, COLUMNS[:3] if card else COLUMNS, options=options)
    blank = Cells(np.zeros(len(table), dtype=np.int8), np.array([""], dtype=object))
    table.cells.update({name: blank for name in COLUMNS if name not in table})
    rows: dict[str, Any] = {"date": table.dates("date"), "race_id": table.text("race_id"), "horse": table.text("horse")}
    year = rows["date"].astype("datetime64[Y]").astype(int) + 1970
    table.refuse((year < YEARS[0]) | (year > YEARS[1]), "date", f"is not in the years {YEARS[0]} to {YEARS[1]}")
    for name in ["race_id", "horse"]:
        rounded = table[name].where(re.compile(r"\d[.,]\d{1,5}E\+[1-9]\d").fullmatch)
        table.refuse(rounded, name, "is an id that a spreadsheet has rounded: export the column as text")
    rows["position"], outcome = _positions(table)

    # Files put anything in the measures of a horse that did not run.
    ran = outcome < Outcome.WITHDRAWN
    runners = table.take(ran)
    for name in MEASURES:
        values = runners.numbers(name, required=False)
        runners.refuse(values < 0, name, "is negative")
        rows[name] = np.full(len(table), np.nan)
        rows[name][ran] = values
    unplaced_with_margin = (outcome == Outcome.UNKNOWN_CODE) & ~np.isnan(rows["beaten_lengths"])
    table.refuse(unplaced_with_margin, "position", "is not a place or a known code, yet the horse has a margin")

    if "off" in table:
        rows["off"] = _off_times(table)
    taken = {*map(column_key, rows), "won"}  # `won` is worked out from the positions
    for name in table.cells:
        if column_key(name) not in taken:
            rows[re.sub(r"[\W_]+", "_", name.lower()).strip("_") or name] = table.text(name, required=False)
    return pd.DataFrame({**rows, "_outcome": outcome, "_line": table.lines}, copy=False)


def _positions(table: Table) -> tuple[pd.Categorical, np.ndarray]:
    cells = table["position"]
    table.refuse(~cells.where(read_position), "position", "is not a place, or a code such as PU, F, DSQ or NR")
    plain, outcomes = zip(*filter(None, map(read_position, cells.texts)), strict=True)
    return pd.Categorical(plain).take(cells.codes), np.array(outcomes, dtype=np.int8)[cells.codes]


def _off_times(table: Table) -> pd.Categorical:
    """Times on the 24-hour clock, which sort as text."""
    codes, seconds = pd.factorize(table.parse("off", seconds_of_day, "a time of day", required=False))
    # Race cards print 1:30 for half past one in the afternoon, and nobody races before eight in the morning.
    says_am_or_pm = any("m" in text.lower() for text in table["off"].texts)
    if len(seconds) and not says_am_or_pm and HOUR <= seconds.min() < 8 * HOUR and seconds.max() < 13 * HOUR:
        seconds = np.where(seconds < 10 * HOUR, seconds + 12 * HOUR, seconds)
    clock = [f"{s // HOUR:02}:{s // 60 % 60:02}:{s % 60:02}".removesuffix(":00") for s in seconds.astype(int)]
    return pd.Categorical(pd.Index(clock, dtype=str)).take(codes, allow_fill=True)
