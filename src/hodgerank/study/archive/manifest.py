"""The archive's manifest: its checksums, versions, seeds and environment."""

from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from hodgerank.errors import InputError
from hodgerank.settings import Settings
from hodgerank.study.archive.lock import Lock

MANIFEST = "manifest.json"


class Manifest(Settings):
    format: Literal[1] = 1
    hodgerank: str
    created: str
    solver: str
    seeds: dict[str, int]
    sha256: dict[str, str]  # of every other file, and of the inputs even if they were left out
    environment: Lock
    requirements: tuple[str, ...] = ()  # the packages that the user's functions import

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / MANIFEST).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"{folder} is not an unpacked archive: it has no {MANIFEST}") from None
        except ValidationError as error:
            complaint = f"{folder / MANIFEST} is damaged, or was written by a newer version"
            raise InputError(complaint) from error
