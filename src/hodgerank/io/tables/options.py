"""Settings for reading an ambiguous file."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field, field_validator

from hodgerank.settings import Settings


def advise(name: str, values: Sequence[str]) -> str:
    """Return the advice that ends a message about an ambiguous file."""
    return f"set {name} to {' or '.join(values)}"


class TableOptions(Settings):
    """How to read a file whose text, dates, numbers or sheet cannot be told from the file."""

    MAX_ROWS: ClassVar[int] = 200_000_000

    date_order: Literal["day-first", "month-first", "year-first"] | None = Field(
        default=None,
        description="How to read a date such as 03/04/2021. "
        "Unset: the file's other dates must settle it.",
    )
    decimal_mark: Literal["point", "comma"] | None = Field(
        default=None,
        description="How to read a number such as 1,200. "
        "Unset: the columns that are read as numbers must settle it.",
    )
    encoding: str = Field(
        default="utf-8", description="The files' text encoding, such as `cp1252` or `utf-16`."
    )
    sheet: str | None = Field(
        default=None,
        coerce_numbers_to_str=True,
        description="The sheet to read in a workbook that has several. "
        "Unset: the one that has the columns.",
    )

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is not a text encoding") from None
        return encoding
