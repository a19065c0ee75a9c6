"""Write CSV in which a user's text stays text when a spreadsheet opens it."""

import os
import re
import sys
from pathlib import Path

import pandas as pd

from hodgerank.io.atomic import written_aside

# Text that already looks guarded is guarded again, so that `unguard` always gives the original back.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def guard(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run.

    >>> guard("=1+1"), guard("Arkle"), guard(-1)
    ("'=1+1", 'Arkle', -1)
    """
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def write_csv(frame: pd.DataFrame, path: Path | None, float_format: str | None = None) -> None:
    """Write a frame without its index.

    Args:
        frame: The table.
        path: The file, which is written atomically and gzipped if it ends in .gz. None means standard output.
        float_format: A format such as `%.6g`. By default floats keep every digit.
    """
    safe = frame.rename(columns=guard)
    for name in safe.columns:
        if safe[name].dtype.kind not in "biufmM":
            guarded = {text: guard(text) for text in safe[name].unique() if guard(text) is not text}
            if guarded:
                cells = safe[name].astype(object)
                safe[name] = cells.map(guarded).where(cells.isin(guarded), cells)
    layout = {"index": False, "lineterminator": "\n", "float_format": float_format}
    if path is None or (path.exists() and os.path.samestat(path.stat(), os.fstat(1))):
        sys.stdout.flush()
        safe.to_csv(sys.stdout.buffer, **layout)  # UTF-8 whatever the locale
        sys.stdout.buffer.flush()
    else:
        with written_aside(path) as scratch, scratch.open("wb") as file:
            # With no name or time in the gzip header, equal tables give equal bytes.
            gzip = {"method": "gzip", "compresslevel": 3, "mtime": 0, "filename": ""}
            safe.to_csv(file, compression=gzip if path.suffix.lower() == ".gz" else None, **layout)
