"""The settings for reading results and cards. This module does not import pandas."""

import unicodedata
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from hodgerank.contests.column_lists import ONE_OR_MORE, AfterRaceColumns
from hodgerank.contests.formats.fields import (
    FIELD_OF,
    FIELDS_OF_LINES,
    MEASURES,
    POOL,
    PRICES,
    SettingNeeded,
    key_of,
)
from hodgerank.contests.sport import SPORT_OF_SETTING, DrawRule
from hodgerank.io.tables.options import TableOptions

__all__ = ["POOL", "ReadOptions", "SettingNeeded"]

_TRUSTABLE = tuple(key_of(field) for field in (*MEASURES, *PRICES, *FIELDS_OF_LINES))
_REQUIRED = tuple(key_of(field) for field in ("date", "competitor", "position"))
_NOT_TEXT = bool | list | dict  # what YAML may make of a value that was meant as text


class ReadOptions(TableOptions):
    MAX_ROWS: ClassVar[int] = 20_000_000

    sport: Literal[*tuple(SPORT_OF_SETTING)] | None = Field(  # type: ignore[valid-type]
        default=None,
        description="Whose words and [defaults](other-sports.md#4-tune-it) to use. Unset: those of "
        "the files' source, or else `racing` or `matches`, by the table's layout.",
    )
    columns: dict[str, str | None] | None = Field(
        default=None,
        description="The file's name for each column that goes by another, such as "
        "`{horse: Name, weight_kg: Weight}`; `null` for one that it lacks. "
        "[Input](input.md#any-other-table) lists the keys.",
    )
    values: dict[str, dict[str, str]] | None = Field(
        default=None,
        description="What the file's own codes stand for, by the keys of `columns`, such as "
        "`{position: {40: DNF}}`; `null` for no value.",
    )
    bookmaker: str | None = Field(
        default=None,
        pattern=r"^[\w&]+$",
        description="Whose odds to take from "
        "[tennis-data and football-data files](input.md#matches), "
        "by the start of their columns' names, such as `B365`. Unset: Pinnacle's, `PS`, but "
        "in football from 23 July 2025 the market's average, `Avg`.",
    )
    offered_by: str | None = Field(
        default=None,
        pattern=r"^[\w&]+$",
        description="In the same files, whose prices [choose and pay the bets]"
        "(markets.md#bet-at-another-bookmakers-prices), such as `Max` for the best on offer, while "
        "the models see `bookmaker`'s. Unset: `bookmaker`'s.",
    )
    draws: DrawRule | None = Field(
        default=None,
        description="How [a drawn match](models.md#draws) counts: as a third outcome, as void, so "
        "that stakes come back, or as a dead heat. Unset: from the odds and the training dates.",
    )
    trust: Annotated[tuple[Literal[*_TRUSTABLE], ...], ONE_OR_MORE] = Field(  # type: ignore[valid-type]
        default=(),
        description="Columns to take as given, though they look to be in the wrong unit.",
    )
    after_race: AfterRaceColumns = ()

    def known_until(self) -> date:
        """Return the last day of the results from which anything may be inferred."""
        return date.max

    def overlaid(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return these settings with `changes`, unchecked.

        In `columns`, only the fields that `changes` names are replaced.

        >>> mine = ReadOptions(columns={"horse": "Name", "weight_kg": "Kg"})
        >>> mine.overlaid({"columns": {"weight_lb": "Lb"}})["columns"]
        {'horse': 'Name', 'weight_lb': 'Lb'}
        """
        given = changes.get("columns") or {}
        replaced = {FIELD_OF.get(key) for key in given}
        before = self.columns or {}
        kept = {key: name for key, name in before.items() if FIELD_OF[key] not in replaced}
        return {**self.model_dump(), **changes, "columns": kept | given}

    @field_validator("values", mode="before")
    @classmethod
    def _codes_as_text(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        values = {}
        for written, codes in given.items():
            if not _are_pairs_of_text(codes):
                raise ValueError(
                    f"should give {written} pairs such as {{40: DNF}}, "
                    "with quotes round a word such as No"
                )
            values[_key(written)] = {_text(code): _text(meaning) for code, meaning in codes.items()}
        return values or None

    @field_validator("columns", mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        columns: dict[str, str | None] = {}
        for written, name in given.items():
            key = _key(written)
            rivals = [other for other in columns if FIELD_OF[other] == FIELD_OF[key]]
            if rivals:
                raise ValueError(f"gives both {rivals[0]} and {key}: choose one")
            columns[key] = _column_name(key, name)
        return dict(sorted(columns.items())) or None


class StudyReadOptions(ReadOptions):
    """The settings for reading a study's results, with the last day of its training."""

    trained_until: date = Field(default=date.max, exclude=True)

    def known_until(self) -> date:
        return self.trained_until


def _key(written: object) -> str:
    key = str(written).strip().lower()
    if key == "false":  # as YAML reads a bare `off`
        return "off"
    if key == "margin":  # as it is called in matches
        return key_of(key)
    if key not in FIELD_OF:
        raise ValueError(
            f"has no key {written}: the file's name goes on the right of {', '.join(FIELD_OF)}"
        )
    return key


def _column_name(key: str, name: object) -> str | None:
    if name is None:
        if key in _REQUIRED:
            raise ValueError(f"needs a column for {key}")
        return None
    if isinstance(name, _NOT_TEXT) or not str(name).strip():
        raise ValueError(
            f"should give {key} one column's name, in quotes if it is a word such as No or Off"
        )
    return str(name)


def _are_pairs_of_text(codes: object) -> bool:
    if not isinstance(codes, dict):
        return False
    return not any(isinstance(part, _NOT_TEXT) for part in [*codes, *codes.values()])


def _text(value: object) -> str:
    return "" if value is None else unicodedata.normalize("NFC", str(value).strip())
