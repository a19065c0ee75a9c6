"""The setting `functions`, and the keys such as `kick.drift` by which a search names parameters.

The config imports this module, so it does not import pandas.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from hodgerank.contests.column_lists import ColumnName
from hodgerank.io.tables.header import snake_case
from hodgerank.ratings.functions.code import reference_to
from hodgerank.settings import Settings

EXPONENT = re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+")
PLANNED = {"checksum", "withheld"}  # the fields that a study fills in for itself


class Function(Settings):
    """One entry of `functions`."""

    function: str = Field(description="`file.py:name` or `package.module:name`.")
    parameters: dict[str, JsonValue] = Field({}, description="Its keyword arguments.")
    every_days: int = Field(1, ge=1, le=36_500, description="The days that one call rates.")
    checksum: SkipJsonSchema[str] = ""  # of its code, when the study began
    withheld: SkipJsonSchema[tuple[str, ...]] = ()  # further columns that a card does not get

    @model_validator(mode="before")
    @classmethod
    def accept_function_alone(cls, given: Any) -> Any:
        if isinstance(given, str) or callable(given):
            return {"function": given}
        if isinstance(given, Mapping):
            unknown = [key for key in given if key not in cls.model_fields]
            if unknown or "function" not in given:
                raise ValueError(
                    "should give each name a `function`, and at most `parameters` and `every_days`"
                )
        return given

    @field_validator("function", mode="before")
    @classmethod
    def check_reference(cls, given: Any) -> Any:
        if callable(given):
            return reference_to(given)
        place, _, name = str(given).rpartition(":")
        if not place or not name.isidentifier():
            raise ValueError("should name a function as file.py:rate or package.module:rate")
        return given

    @field_validator("parameters", mode="before")
    @classmethod
    def read_exponents(cls, given: Any) -> Any:
        """YAML takes 1e-3 for text."""
        if given is None:
            return {}
        if not isinstance(given, Mapping):
            return given
        parameters = dict(given)
        for key, value in given.items():
            if isinstance(value, str) and EXPONENT.fullmatch(value):
                parameters[key] = float(value)
        return parameters


class Functions(Settings):
    functions: dict[ColumnName, Function] = Field(
        {},
        description="[Your own ratings as Python functions](own-rating.md#a-function), by the "
        "names that `ratings` gives them, such as "
        "`{kick: {function: mine.py:rate, parameters: {drift: 0.1}, every_days: 7}}`.",
    )


def without_folders(
    functions: Mapping[str, Function], exclude: set[str] | None = None
) -> dict[str, dict[str, Any]]:
    """Return the entries as JSON holds them, less some fields, with only their files' names."""
    entries = {}
    for name, entry in functions.items():
        file = {"function": Path(entry.function).name}
        entries[name] = entry.model_dump(mode="json", exclude=exclude) | file
    return entries


def parameter_named(key: str) -> tuple[str, str] | None:
    """Split a key of `search` into a function's name and its parameter, if it has them.

    >>> parameter_named("Kick.drift"), parameter_named("decay_days")
    (('kick', 'drift'), None)
    """
    name, dot, parameter = key.partition(".")
    return (snake_case(name), parameter) if dot else None


def with_searched(settings: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Lay some values of the searched keys over settings, which are as JSON holds them."""
    changed = dict(settings)
    for key, value in chosen.items():
        named = parameter_named(key)
        if not named:
            changed[key] = value
            continue
        name, parameter = named
        entry = changed["functions"][name]
        parameters = entry.get("parameters", {}) | {parameter: value}
        changed["functions"] = changed["functions"] | {name: entry | {"parameters": parameters}}
    return changed


def searched_value(settings: Mapping[str, Any], key: str) -> Any:
    """Return the value that `with_searched` would replace."""
    named = parameter_named(key)
    if not named:
        return settings[key]
    name, parameter = named
    return settings["functions"][name]["parameters"][parameter]
