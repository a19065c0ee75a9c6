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

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")


def read_json(path: Path, request: Request) -> Table:
    """Read each key as a column, leaving out nested values. Rows are numbered from 1."""
    records = list(_records(path, request.options))
    keys = list(dict.fromkeys(key for record in records for key in record))
    header = request.find_header(path, [Header(list(map(tidy, keys)))])
    columns = [
        (
            name,
            Values(
                pd.Series([record.get(keys[index]) for record in records], dtype=object),
                request.options,
            ),
        )
        for index, name in request.wanted(header).items()
    ]
    rows = np.arange(len(records)) + 1
    return Table(path, request.options, columns, rows, header, pd.Index(rows))


def _records(path: Path, options: TableOptions) -> Iterator[dict[str, Any]]:
    """Decode one object at a time, since a whole array is often written on one line of any length."""
    text, row, decode = "", 1, json.JSONDecoder().raw_decode
    for block in text_blocks(path, options.encoding, max_line=None):
        text, end = text + block, 0
        while (start := _BETWEEN_RECORDS.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            try:
                record, end = decode(text, start)
                flat = {
                    key: value
                    for key, value in record.items()
                    if not isinstance(value, list | dict)
                }
            except (
                ValueError,
                RecursionError,
                AttributeError,
            ):  # the rest of it may be in the next block
                break
            if not flat:
                break
            check_rows(row, path, options.MAX_ROWS)
            yield flat
            row += 1
        if len(text := text[start:]) > MAX_LINE:
            raise InputError(
                f"{path}, row {row} is no JSON object within {MAX_LINE:,} characters, which is the limit"
            )
    if text:
        raise InputError(
            f"{path}, row {row} is not a JSON object of text and numbers. It begins {text[:60]!r}"
        )
