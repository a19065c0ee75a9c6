"""The base of every group of settings."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Immutable settings that refuse unknown keys and non-finite numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def taken_from(cls, config: Mapping[str, Any]) -> Self:
        """Take this group's keys out of a wider mapping. Those that it lacks get their defaults."""
        return cls(**{key: config[key] for key in cls.model_fields if key in config})
