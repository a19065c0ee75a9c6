"""Racing Post results and cards, as the rpscrape tool saves them."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.formats.fields import Choice
from hodgerank.contests.formats.races.native import HOUR, Native
from hodgerank.errors import InputError
from hodgerank.io.tables import Cells, Table
from hodgerank.io.text import text_blocks

# The results' names for the same things. A card's `rpr` and `ts` are forecasts, and keep theirs.
_AS_IN_RESULTS = {
    "off_time": "off",
    "race_type": "type",
    "distance": "dist",
    "distance_y": "dist_y",
    "number": "num",
    "race_class": "class",
    "ofr": "or",
    "headgear": "hg",
    "sex_code": "sex",
}
_NOT_COPIED = {*_AS_IN_RESULTS, "comment", "spotlight", "name"}
_THREE_LEVELS_DEEP = re.compile(r'\s*(\{\s*"[^"]*"\s*:\s*){3}\{')
_PADDED_HOUR = re.compile(r"0\d:\d\d")


class Rpscrape(Native):
    signatures: Sequence[Sequence[str]] = [
        ("ovr_btn",),
        ("region", "sex_rest"),
        ("rating_band", "sex_rest"),
    ]
    aliases = {
        "position": ["pos"],
        "beaten_lengths": ["ovr_btn"],
        "weight_lb": ["lbs"],
        "odds": ["dec"],
        "distance_m": ["dist_m"],
        "distance_yards": ["dist_y"],
        "distance_furlongs": ["dist_f"],
    }
    after_contest = (
        r"btn|time|secs|rpr|ts|prize|comment|sp|dec|bsp|(morning)?wap|(pre|ip)(min|max|vol)"
    )

    def unpack_card(self, path: Path, encoding: str) -> pd.DataFrame | None:
        """Read a JSON object of regions, then courses, then times, then races with `runners`."""
        start = next(text_blocks(path, encoding, max_line=None), "")
        if not _THREE_LEVELS_DEEP.match(start):
            return None
        try:
            regions = json.loads("".join(text_blocks(path, encoding, max_line=None)))
            return pd.DataFrame(list(_card_rows(regions)), dtype=object)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{path} cannot be read as rpscrape's race cards: {error!r}") from None

    def translate(self, table: Table, fields: dict[str, Choice]) -> Table:
        """Rename the `Name` of old versions, which is the race's."""
        return super().translate(table, fields).renamed({"name": "race_name"})

    def on_12_hour_clock(
        self, table: Table, cells: Cells, times: np.ndarray, dates: np.ndarray
    ) -> np.ndarray | bool:
        """Decide for each day: old versions write 3:10 for 15:10, and new ones 03:10 for 03:10."""
        region = table["region"] if "region" in table else Cells.blank(len(table))
        on_24_hour_clock = (times < HOUR) | (times >= 13 * HOUR)
        padded = cells.where(_PADDED_HOUR.fullmatch)
        if on_24_hour_clock.any():  # a spreadsheet makes 03:10:00 of either spelling
            padded |= cells.where(lambda text: text.startswith("0")) & ~region.is_blank()
        is_british_or_irish = region.where(lambda text: text.upper() in ("GB", "IRE"))
        too_early = is_british_or_irish & (times < 10 * HOUR)

        signs = pd.DataFrame({"24": on_24_hour_clock, "padded": padded, "early": too_early})
        in_day = signs.groupby(dates).transform("any")
        return (~in_day["24"] & (in_day["early"] | ~in_day["padded"])).to_numpy()


def _card_rows(regions: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for courses in regions.values():
        for times in courses.values():
            for race in times.values():
                for runner in race["runners"]:
                    yield _card_row(race, runner)


def _card_row(race: dict[str, Any], runner: dict[str, Any]) -> dict[str, Any]:
    both = runner | race
    flat = {key: value for key, value in both.items() if not isinstance(value, list | dict)}
    row = {key: value for key, value in flat.items() if key not in _NOT_COPIED}
    row |= {_AS_IN_RESULTS[key]: value for key, value in flat.items() if key in _AS_IN_RESULTS}
    if isinstance(row.get("class"), int):
        row["class"] = f"Class {row['class']}"
    row["horse"] = runner["name"]
    if runner.get("region"):
        row["horse"] = f"{runner['name']} ({runner['region']})"
    row["jockey"] = re.sub(r" ?\(\d+\)$", "", runner.get("jockey") or "")  # without the claim
    row["pos"] = "NR" if runner.get("non_runner") or runner.get("reserve") else ""
    row["sex_rest"] = race.get("sex_rest")
    return row
