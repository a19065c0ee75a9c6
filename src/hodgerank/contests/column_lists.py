"""The types of the settings that name columns of the results."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from hodgerank.io.tables.header import snake_case

ColumnName = Annotated[str, AfterValidator(snake_case)]  # as the results' own columns are named


def _as_list(value: object) -> object:
    names = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(name, bool) for name in names):
        raise ValueError(
            'needs quotes around a name such as "off" or "no", which YAML takes for false'
        )
    if value is None:
        return ()
    return [value] if isinstance(value, str) else value


ONE_OR_MORE = BeforeValidator(_as_list)  # lets a list of names be given as one name, or as null

# Reading keeps the columns that this setting names, and `form` rates by them.
AfterRaceColumns = Annotated[
    tuple[str, ...],
    Field(
        max_length=16,
        description="Columns of numbers that are known only after the race, "
        "such as `[rpr, time_s]`. `form` uses those of earlier days alone.",
    ),
    ONE_OR_MORE,
]
