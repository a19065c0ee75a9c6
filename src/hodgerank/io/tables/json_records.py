"""Read JSON records: an array of objects, or JSON Lines with an object on each line."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import tidy
from hodgerank.io.tables.header import Header, Request
from hodgerank.io.tables.options import TableOptions
from hodgerank.io.tables.size import check_rows
from hodgerank.io.tables.table import Table
from hodgerank.io.tables.typed import Values
from hodgerank.io.text import MAX_LINE, text_blocks

_RECORD_START = re.compile(r"[^\s,\[\]]|\Z")


def read_json(path: Path, request: Request) -> Table:
    """Read each key as a column. Rows are numbered from 1.

    A nested object's keys follow its own, as in `answer.tokens`. Lists are left out.
    """
    records = list(_records(path, request.options))
    keys = list(dict.fromkeys(key for record in records for key in record))
    header = request.find_header(path, [Header([tidy(key) for key in keys])])
    columns = []
    for index, name in request.wanted(header).items():
        key = keys[index]
        values = pd.Series([record.get(key) for record in records], dtype=object)
        columns.append((name, Values(values, request.options)))
    rows = np.arange(len(records)) + 1
    return Table(path, request.options, columns, rows, header, pd.Index(rows))


def _flatten(record: dict[str, Any], prefix: str, flat: dict[str, Any]) -> None:
    for key, value in record.items():
        if isinstance(value, dict):
            _flatten(value, f"{prefix}{key}.", flat)
        elif not isinstance(value, list):
            flat[prefix + key] = value


def _records(path: Path, options: TableOptions) -> Iterator[dict[str, Any]]:
    """Decode one object at a time, since a whole array is often written on one long line."""
    decode = json.JSONDecoder().raw_decode
    text = ""
    row = 1
    for block in text_blocks(path, options.encoding, max_line=None):
        text += block
        end = 0
        while True:
            start = next(_RECORD_START.finditer(text, end)).start()
            flat: dict[str, Any] = {}
            try:
                record, end = decode(text, start)
                _flatten(record, "", flat)
            except (ValueError, RecursionError, AttributeError):
                break  # the rest of it may be in the next block
            if not flat:
                break
            check_rows(row, path, options.MAX_ROWS)
            yield flat
            row += 1
        text = text[start:]
        if len(text) > MAX_LINE:
            raise InputError(
                f"{path}, row {row} is no JSON object within {MAX_LINE:,} characters, which is the "
                "limit"
            )
    if text:
        raise InputError(
            f"{path}, row {row} is not a JSON object of text and numbers. It begins {text[:60]!r}"
        )
