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
from hodgerank.io.tables.size import check_rows
from hodgerank.io.tables.table import Table
from hodgerank.io.tables.typed import Values
from hodgerank.io.text import MAX_LINE, text_blocks

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_EXPECTED = "expected a JSON object for each row"


def read_json(path: Path, request: Request) -> Table:
    """Read each key as a column, leaving out nested values. A record's line is the one on which it starts."""
    lines, records = [], []
    for line, record in _records(path, request.options.encoding):
        lines.append(line)
        records.append({key: value for key, value in record.items() if not isinstance(value, list | dict)})
        check_rows(len(lines), path, request.options.MAX_ROWS)
        if not records[-1]:
            raise InputError(f"{path}, line {line}: {_EXPECTED}, with text and numbers as its values")
    keys = list(dict.fromkeys(key for record in records for key in record))
    header = request.find_header(path, [Header(list(map(tidy, keys)))])
    columns = [
        (name, Values(pd.Series([record.get(keys[index]) for record in records], dtype=object), request.options))
        for index, name in request.wanted(header).items()
    ]
    return Table(path, request.options, columns, np.array(lines), header)


def _records(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Decode one object at a time, since a whole array is often written on one line of any length."""
    text, line, decode = "", 1, json.JSONDecoder().raw_decode
    for block in text_blocks(path, encoding, max_line=None):
        text, done = text + block, 0
        while (start := _BETWEEN_RECORDS.match(text, done).end()) < len(text):  # type: ignore[union-attr]
            try:
                record, end = decode(text, start)
            except (ValueError, RecursionError):  # the rest of it may be in the next block
                break
            if not isinstance(record, dict):
                break
            yield line + text.count("\n", done, start), record
            line, done = line + text.count("\n", done, end), end
        text, line = text[start:], line + text.count("\n", done, start)
        if len(text) > MAX_LINE:
            break
    if text:
        raise InputError(f"{path}, line {line}: {_EXPECTED}, of up to {MAX_LINE:,} characters, which is the limit")
