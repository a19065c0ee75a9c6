"""rpscrape's race cards: a JSON object of regions, then courses, then times, then races with their `runners`."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.text import text_blocks

# The names that rpscrape's results give the same things. A card's `rpr` and `ts` are forecasts, and keep theirs.
_AS_IN_RESULTS = {"off_time": "off", "race_type": "type", "distance": "dist", "distance_y": "dist_y", "number": "num"}
_AS_IN_RESULTS |= {"race_class": "class", "ofr": "or", "headgear": "hg", "sex_code": "sex"}
_PROSE = ["comment", "spotlight"]


def card_rows(path: Path, encoding: str) -> pd.DataFrame | None:
    """Return a row for each runner, under the names of rpscrape's results, or None for any other JSON."""
    if not re.match(r'\s*(\{\s*"[^"]*"\s*:\s*){3}\{', next(text_blocks(path, encoding, max_line=None), "")):
        return None
    try:
        regions = json.loads("".join(text_blocks(path, encoding, max_line=None)))
        races = [race for courses in regions.values() for times in courses.values() for race in times.values()]
        return pd.DataFrame([_row(race, runner) for race in races for runner in race["runners"]], dtype=object)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as rpscrape's race cards: {error!r}") from None


def _row(race: dict[str, Any], runner: dict[str, Any]) -> dict[str, Any]:
    flat = {key: value for key, value in (runner | race).items() if not isinstance(value, list | dict)}
    row = {key: value for key, value in flat.items() if key not in [*_AS_IN_RESULTS, *_PROSE, "name"]}
    row |= {_AS_IN_RESULTS[key]: value for key, value in flat.items() if key in _AS_IN_RESULTS}
    if isinstance(row.get("class"), int):
        row["class"] = f"Class {row['class']}"
    return row | {
        "horse": f"{runner['name']} ({runner['region']})" if runner.get("region") else runner["name"],
        "jockey": re.sub(r" ?\(\d+\)$", "", runner.get("jockey") or ""),
        "pos": "NR" if runner.get("non_runner") or runner.get("reserve") else "",
        "sex_rest": race.get("sex_rest"),
    }
