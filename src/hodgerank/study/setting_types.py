"""The types of settings whose values need reading: paths, dates and the names of models."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from hodgerank.contests.history import Dates
from hodgerank.io.tables.header import snake_case


def _as_path(value: object) -> Path:
    if not isinstance(value, str | Path) or not str(value).strip():
        raise ValueError(
            "should be a path (write ./ before one that looks like a number or a date)"
        )
    try:
        return Path(value).expanduser()
    except RuntimeError:
        raise ValueError("starts with the home folder of an unknown user") from None


def _as_period(value: Any) -> Dates:
    try:
        first, last = (date.fromisoformat(str(day)) for day in value)
    except (TypeError, ValueError):
        raise ValueError(
            "should be two dates of the calendar, such as [2019-01-01, 2022-12-31]"
        ) from None
    if first > last:
        raise ValueError("ends before it starts")
    return first, last


def _as_day(value: object) -> date:
    try:
        return date.fromisoformat(str(value))
    except ValueError:
        raise ValueError(
            "should be dates of the calendar, such as [2023-01-01, 2023-06-04]"
        ) from None


def as_lists(mapping: object, expected: str) -> dict[Any, Sequence[Any]]:
    """Give each key of a mapping a list, where it has one value. `expected` is for the error."""
    if not isinstance(mapping, dict | None):
        raise ValueError(f"should hold {expected}")
    lists: dict[Any, Sequence[Any]] = {}
    for key, values in (mapping or {}).items():
        lists[key] = values if isinstance(values, list | tuple) else [values]
    return lists


def _as_model(name: str) -> str:
    return "+".join(snake_case(term.strip()) for term in name.split("+"))


ModelName = Annotated[str, AfterValidator(_as_model)]
UserPath = Annotated[Path, BeforeValidator(_as_path)]
Period = Annotated[Dates, BeforeValidator(_as_period)]
Day = Annotated[date, BeforeValidator(_as_day)]
