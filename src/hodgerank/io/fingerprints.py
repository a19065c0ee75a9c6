"""Hash inputs, so that stored work can be recognised."""

import hashlib
import json


def fingerprint(*parts: object) -> str:
    """Return sixteen hexadecimal digits that change whenever one of the parts does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]
