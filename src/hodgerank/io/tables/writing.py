"""Write CSV in which a user's text stays text when a spreadsheet opens it."""

import gzip
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.io.atomic import written_aside

# Text that already looks guarded is guarded again, so that `unguard` always restores it.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
ROWS_AT_ONCE = 50_000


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
        path: The file, which is written atomically and gzipped if it ends in .gz. None means
            standard output.
        float_format: A format such as `%.6g`. By default floats keep every digit.
    """
    blocks = _csv_blocks(frame, float_format)
    if path is None or (path.exists() and os.path.samestat(path.stat(), os.fstat(1))):
        sys.stdout.flush()
        sys.stdout.buffer.writelines(blocks)  # UTF-8 whatever the locale
        sys.stdout.buffer.flush()
        return
    with written_aside(path) as scratch, scratch.open("wb") as file:
        if path.suffix.lower() == ".gz":
            # With no name or time in the gzip header, equal tables give equal bytes.
            with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
                packed.writelines(blocks)
        else:
            file.writelines(blocks)


def _csv_blocks(frame: pd.DataFrame, float_format: str | None) -> Iterator[bytes]:
    """Yield the text of `to_csv` two or three times as fast, by formatting each value only once."""
    yield (",".join(map(_cell, frame.columns)) + "\n").encode()
    columns = [_encoded(column, float_format) for _, column in frame.items()]
    if len(columns) == 1:  # readers skip an empty line
        texts, _ = columns[0]
        texts[texts == ""] = '""'
    for start in range(0, len(frame), ROWS_AT_ONCE):
        cells = [texts[codes[start : start + ROWS_AT_ONCE]].tolist() for texts, codes in columns]
        rows = map(",".join, zip(*cells, strict=True))
        yield ("\n".join(rows) + "\n").encode()


def _encoded(column: pd.Series, float_format: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Return a column's distinct cells, of which the last is empty, and each row's index."""
    if column.dtype == object:  # text first, since 1, 1.0 and True would count as one value
        codes, texts = pd.factorize(column.map(_cell, na_action="ignore"))
    else:
        codes, values = pd.factorize(column)
        texts = _cells(values, float_format)
    return np.array([*texts, ""], object), codes


def _cells(values: pd.Index, float_format: str | None) -> list[str]:
    if isinstance(values, pd.CategoricalIndex):
        values = values.categories[values.codes]
    if values.dtype == float or (float_format and values.dtype.kind == "f"):
        numbers = (values + 0.0).tolist()  # with no negative zero
        if float_format:
            return [float_format % number for number in numbers]
        return list(map(repr, numbers))
    if values.dtype.kind in "biuf":
        return values.to_numpy().astype(str).tolist()
    if values.dtype.kind in "mM":
        return values.astype(str).tolist()
    return list(map(_cell, values.tolist()))


def _cell(value: object) -> str:
    text = str(guard(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
