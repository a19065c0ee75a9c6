"""A config's values as people type them: `Hodge, Local`, `0,5`, `31/12/2022`."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any, get_args, get_origin

from hodgerank.io.tables.spellings import calendar_day, number


def respelled(value: Any, annotation: Any) -> Any:
    """The value in the spelling that its type takes, where it can mean one thing only; else as it is.

    >>> respelled("0,5", float), respelled("1,095", int), respelled("1,095", float)
    (0.5, 1095.0, '1,095')
    """
    parts = list(_parts(annotation))
    if Path in parts or dict in parts:
        return value
    if tuple in parts and isinstance(value, str):
        value = re.split(r" (?:to|-|–) |,(?! \d{4}(?:$|,| to| [-–]))" if date in parts else ",", value)
    if isinstance(value, list) and date in parts:
        return _days(value)
    return [_one(each, parts) for each in value] if isinstance(value, list) else _one(value, parts)


def _parts(annotation: Any) -> Iterator[Any]:
    """Every type and literal word in an annotation."""
    yield get_origin(annotation) or annotation
    for inner in get_args(annotation):
        yield from _parts(inner)


def _one(value: Any, parts: list[Any]) -> Any:
    if not isinstance(value, str):
        return value
    if (word := re.sub(r"[ _]", "-", value.strip().lower())) in parts:
        return word
    if int in parts or float in parts:
        readings = {number(value.strip(), mark) for mark in ["point", "comma"]}
        fitting = [each for each in readings if each is not None and (float in parts or each.is_integer())]
        if len(fitting) == 1:
            return fitting[0]
    return value.strip() if tuple in parts else value


def _days(values: list[Any]) -> list[Any]:
    """One date that can be read in one order only settles the order of all."""
    readings = [
        [calendar_day(value.strip(), order) if isinstance(value, str) else value for value in values]
        for order in ["day-first", "month-first"]
    ]
    whole = [days for days in readings if None not in days]
    if whole and whole[0] != whole[-1]:
        day, other = next(pair for pair in zip(*whole, strict=True) if pair[0] != pair[1])
        raise ValueError(f"has a date that could be {day} or {other}: write it in that way, with the year first")
    return whole[0] if whole else values
