"""The settings for reading results and cards."""

import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from hodgerank.contests.column_lists import ONE_OR_MORE, AfterRaceColumns
from hodgerank.contests.formats import FIELD_OF, MEASURES, PRICES
from hodgerank.errors import InputError
from hodgerank.io.tables.options import TableOptions

PINNACLE = "PS"
POOL = "country or tour"  # a column of some matches; its spaces keep it from any user's


class SettingNeeded(InputError):
    """An input error that a change of `columns` or `trust` would fix."""


class ReadOptions(TableOptions):
    MAX_ROWS: ClassVar[int] = 20_000_000

    columns: dict[str, str | None] | None = Field(
        default=None,
        description="The file's name for each column that goes by another, such as `{horse: Name, weight_kg: Weight}`; "
        "`null` for one that it lacks. [Input](input.md#any-other-table) lists the keys.",
    )
    values: dict[str, dict[str, str]] | None = Field(
        default=None,
        description="What the file's own codes stand for, by the keys of `columns`, such as `{position: {40: DNF}}`; "
        "`null` for no value.",
    )
    bookmaker: str = Field(
        default=PINNACLE,
        pattern=r"^[\w&]+$",
        description="Whose odds to take from [tennis-data and football-data files](input.md#matches), "
        "by the start of their columns' names, such as `B365`. `PS` is Pinnacle.",
    )
    trust: Annotated[tuple[Literal[*MEASURES, *PRICES], ...], ONE_OR_MORE] = Field(  # type: ignore[valid-type]
        default=(),
        description="Columns to take as given, though they look to be in the wrong unit.",
    )
    after_race: AfterRaceColumns = ()

    def overlaid(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return these settings with `changes`, unchecked. In `columns`, only the fields that it names are replaced.

        >>> mine = ReadOptions(columns={"horse": "Name", "weight_kg": "Kg"})
        >>> mine.overlaid({"columns": {"weight_lb": "Lb"}})["columns"]
        {'horse': 'Name', 'weight_lb': 'Lb'}
        """
        given = changes.get("columns") or {}
        replaced = {FIELD_OF.get(key) for key in given}
        kept = {
            key: name for key, name in (self.columns or {}).items() if FIELD_OF[key] not in replaced
        }
        return {**self.model_dump(), **changes, "columns": kept | given}

    @field_validator("values", mode="before")
    @classmethod
    def _codes_as_text(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        values = {}
        for written, codes in given.items():
            if not isinstance(codes, dict) or any(
                isinstance(x, bool | list | dict) for x in [*codes, *codes.values()]
            ):
                advice = "with quotes round a word such as No"
                raise ValueError(f"should give {written} pairs such as {{40: DNF}}, {advice}")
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
            if rival := next(
                (other for other in columns if FIELD_OF[other] == FIELD_OF[key]), None
            ):
                raise ValueError(f"gives both {rival} and {key}: choose one")
            if name is None and key in ("date", "horse", "position"):
                raise ValueError(f"needs a column for {key}")
            if name is False and key == "off":
                name = "off"
            if isinstance(name, bool | list | dict) or not str(name).strip():
                raise ValueError(
                    f"should give {key} one column's name, in quotes if it is a word such as No"
                )
            columns[key] = name if name is None else str(name)
        return dict(sorted(columns.items())) or None


def _key(written: object) -> str:
    key = str(written).strip().lower().replace("false", "off")  # YAML reads a bare `off` as false
    if key not in FIELD_OF:
        raise ValueError(
            f"has no key {written}: the file's name goes on the right of {', '.join(FIELD_OF)}"
        )
    return key


def _text(value: object) -> str:
    return "" if value is None else unicodedata.normalize("NFC", str(value).strip())
