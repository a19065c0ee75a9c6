"""Racing Post results and cards, as the rpscrape tool saves them."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.formats.native import HOUR, Native
from hodgerank.contests.reading.interface import Choice
from hodgerank.errors import InputError
from hodgerank.io.tables import Cells, Table
from hodgerank.io.text import text_blocks

# The names that rpscrape's results give the same things. A card's `rpr` and `ts` are forecasts, and keep theirs.
_AS_IN_RESULTS = {
    "off_time": "off",
    "race_type": "type",
    "distance": "dist",
    "distance_y": "dist_y",
    "number": "num",
}
_AS_IN_RESULTS |= {"race_class": "class", "ofr": "or", "headgear": "hg", "sex_code": "sex"}
_PROSE = ["comment", "spotlight"]


class Rpscrape(Native):
    signatures: tuple[str, ...] = ("ovr_btn", "region sex_rest", "rating_band sex_rest")
    aliases = (
        "position=pos beaten_lengths=ovr_btn weight_lb=lbs odds=dec "
        "distance_m=dist_m distance_yards=dist_y distance_furlongs=dist_f"
    )
    after_contest = (
        r"btn|time|secs|rpr|ts|prize|comment|sp|dec|bsp|(morning)?wap|(pre|ip)(min|max|vol)"
    )

    def unpack_card(self, path: Path, encoding: str) -> pd.DataFrame | None:
        """Read a JSON object of regions, then courses, then times, then races with their `runners`."""
        if not re.match(
            r'\s*(\{\s*"[^"]*"\s*:\s*){3}\{', next(text_blocks(path, encoding, max_line=None), "")
        ):
            return None
        try:
            regions = json.loads("".join(text_blocks(path, encoding, max_line=None)))
            races = [
                race
                for courses in regions.values()
                for times in courses.values()
                for race in times.values()
            ]
            return pd.DataFrame(
                [_card_row(race, runner) for race in races for runner in race["runners"]],
                dtype=object,
            )
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{path} cannot be read as rpscrape's race cards: {error!r}") from None

    def translate(self, table: Table, fields: dict[str, Choice]) -> Table:
        """Rename the `Name` of old versions, which is the race's."""
        return super().translate(table, fields).renamed({"name": "race_name"})

    def on_12_hour_clock(
        self, table: Table, cells: Cells, times: np.ndarray, day: np.ndarray
    ) -> np.ndarray | bool:
        """Decide for each day: old versions write 3:10 for 15:10, and new ones 03:10 for the morning."""
        region = table["region"] if "region" in table else Cells.blank(len(table))
        certain = (times < HOUR) | (times >= 13 * HOUR)
        padded = cells.where(re.compile(r"0\d:\d\d").fullmatch)
        if certain.any():  # a spreadsheet makes 03:10:00 of either spelling
            padded |= cells.where(lambda text: text.startswith("0")) & ~region.is_blank()
        too_early = region.where(lambda text: text.upper() in ("GB", "IRE")) & (times < 10 * HOUR)
        by_day = pd.DataFrame(np.c_[certain, padded, too_early]).groupby(day).transform("any")
        certain, padded, too_early = by_day.to_numpy().T
        return ~certain & (too_early | ~padded)


def _card_row(race: dict[str, Any], runner: dict[str, Any]) -> dict[str, Any]:
    flat = {
        key: value for key, value in (runner | race).items() if not isinstance(value, list | dict)
    }
    row = {
        key: value for key, value in flat.items() if key not in [*_AS_IN_RESULTS, *_PROSE, "name"]
    }
    row |= {_AS_IN_RESULTS[key]: value for key, value in flat.items() if key in _AS_IN_RESULTS}
    if isinstance(row.get("class"), int):
        row["class"] = f"Class {row['class']}"
    return row | {
        "horse": f"{runner['name']} ({runner['region']})"
        if runner.get("region")
        else runner["name"],
        "jockey": re.sub(r" ?\(\d+\)$", "", runner.get("jockey") or ""),
        "pos": "NR" if runner.get("non_runner") or runner.get("reserve") else "",
        "sex_rest": race.get("sex_rest"),
    }
