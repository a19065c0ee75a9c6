"""Hash inputs, so that stored work can be recognised."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path


def fingerprint(*parts: object) -> str:
    """Return sixteen hexadecimal digits that change whenever one of the parts does."""
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def checksum(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def files_fingerprint(files: Sequence[Path], *parts: object) -> str:
    """Return a `fingerprint` of the files' names and contents, and of any further parts."""
    return fingerprint([(file.name, checksum(file)) for file in files], *parts)
