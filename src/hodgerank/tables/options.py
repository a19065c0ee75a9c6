"""The settings that say what a file cannot say for itself."""

from typing import Literal

from pydantic import Field, field_validator

from hodgerank.settings import Settings


class TableOptions(Settings):
    date_order: Literal["day-first", "month-first", "year-first"] | None = Field(
        default=None, description="How to read a date such as 03/04/2021. Unset: the file's other dates must settle it."
    )
    decimal_mark: Literal["point", "comma"] | None = Field(
        default=None, description="How to read a number such as 1,200. Unset: the file's other numbers must settle it."
    )
    encoding: str = Field(default="utf-8", description="The files' text encoding, such as `cp1252` or `utf-16`.")

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is not a text encoding") from None
        return encoding
