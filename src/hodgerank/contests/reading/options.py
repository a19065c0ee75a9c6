"""The settings for reading results and cards, and the columns that can be named in them."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator

from hodgerank.errors import InputError
from hodgerank.io.tables.options import TableOptions

# Each field, the roles in which a column can give it, and the other names that a role has in the known formats.
ROLES: dict[str, dict[str, tuple[str, ...]]] = {
    "date": {"date": ()},
    "race_id": {"race_id": ()},
    "horse": {"horse": ("horse_id",)},
    "position": {"position": ("pos", "result", "position_no")},
    "beaten_lengths": {"beaten_lengths": ("ovr_btn", "lengths_behind"), "lengths_behind_previous": ()},
    "weight_lb": {"weight_lb": ("lbs", "wgt", "actual_weight"), "weight_kg": ()},
    "distance_m": {
        "distance_m": ("dist_m", "dist", "distance"),
        "distance_yards": ("dist_y",),
        "distance_furlongs": ("dist_f",),
        "distance_miles": (),
    },
    "odds": {"odds": ("dec", "sp", "win_odds"), "odds_to_one": (), "probability": ()},
    "off": {"off": ()},
    "race_number": {"race_number": ("race_no",)},
    "course": {"course": ("venue",)},
    "ran": {"ran": ()},
}
FIELD_OF = {role: field for field, roles in ROLES.items() for role in roles}
COLUMNS = list(ROLES)[:8]
MEASURES = COLUMNS[4:]


class SettingNeeded(InputError):
    """A refusal whose advice, to change `columns` or `trust`, is worded for a config and not for a card."""


class ReadOptions(TableOptions):
    MAX_ROWS: ClassVar[int] = 20_000_000

    columns: dict[str, str | None] | None = Field(
        default=None,
        description="The file's name for each column that goes by another, such as `{horse: Name, weight_kg: Weight}`; "
        "`null` for one that it lacks. [Input](input.md#any-other-table) lists the keys.",
    )
    trust: tuple[Literal["beaten_lengths", "weight_lb", "distance_m", "odds"], ...] = Field(
        default=(), description="Columns to take as given, though they look to be in the wrong unit."
    )

    def overlaid(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """These settings with `changes`, not yet checked. Of `columns`, only the fields that it names are replaced.

        >>> mine = ReadOptions(columns={"horse": "Name", "weight_kg": "Kg"})
        >>> mine.overlaid({"columns": {"weight_lb": "Lb"}})["columns"]
        {'horse': 'Name', 'weight_lb': 'Lb'}
        """
        given = changes.get("columns") or {}
        replaced = {FIELD_OF.get(role) for role in given}
        kept = {role: name for role, name in (self.columns or {}).items() if FIELD_OF[role] not in replaced}
        return {**self.model_dump(), **changes, "columns": kept | given}

    @field_validator("trust", mode="before")
    @classmethod
    def _one_or_more(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value or ()

    @field_validator("columns", mode="before")
    @classmethod
    def _known_roles(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        columns: dict[str, str | None] = {}
        for key, name in given.items():
            role = str(key).strip().lower().replace("false", "off")  # YAML reads a bare `off` as false
            if role not in FIELD_OF:
                raise ValueError(f"has no key {key}: the file's name goes on the right of one of {', '.join(FIELD_OF)}")
            if rival := next((other for other in columns if FIELD_OF[other] == FIELD_OF[role]), None):
                raise ValueError(f"gives both {rival} and {role}: choose one")
            if name is None and role in ("date", "horse", "position"):
                raise ValueError(f"needs a column for {role}")
            if name is False and role == "off":
                name = "off"
            if isinstance(name, bool | list | dict) or not str(name).strip():
                raise ValueError(f"should give {role} one column's name, in quotes if it is a word such as No")
            columns[role] = name if name is None else str(name)
        return dict(sorted(columns.items())) or None
