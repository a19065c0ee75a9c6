"""Check the limit on rows before time and memory go into reading them."""

import gzip
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from hodgerank.errors import InputError
from hodgerank.io.tables.kinds import JSON, PARQUET, WORKBOOK, is_kind

BLOCK_BYTES = 1 << 17
PACKED_BLOCK_BYTES = 1 << 20  # gzip reads ahead, which would distort an estimate from less


def check_rows(rows: float, where: object, limit: int) -> None:
    if rows > limit:
        raise InputError(f"{where}: over {limit:,} rows, which is the limit")


def check_files(paths: Sequence[Path], limit: int) -> None:
    """Refuse files that together pass the limit. They are counted only if they look large."""
    if sum(_rows(path, limit, estimate=True) for path in paths) <= limit / 2:
        return
    total = 0.0
    for path in paths:
        total += _rows(path, limit, estimate=False)
        where = path if path == paths[0] else f"{path} and the files before it"
        check_rows(total, where, limit)


def _rows(path: Path, limit: int, *, estimate: bool) -> float:
    """Count a file's rows up to the limit, or estimate them from its first block.

    Return 0 for a pipe, a workbook, JSON or a damaged file, which their readers check.
    """
    if not path.is_file() or is_kind(path, WORKBOOK + JSON):
        return 0
    rows = -1
    with suppress(InputError, OSError, EOFError, zlib.error), path.open("rb") as file:
        if is_kind(path, PARQUET):
            # Imported here, since a DataFrame or a workbook is read without polars.
            from hodgerank.io.tables.parquet import parquet_rows

            return parquet_rows(path)
        read_block = partial(file.read, BLOCK_BYTES)
        if is_kind(path, (".gz",)):
            read_block = partial(gzip.GzipFile(fileobj=file).read, PACKED_BLOCK_BYTES)
        for block in iter(read_block, b""):
            rows += int(np.count_nonzero(np.frombuffer(block, dtype=np.uint8) == ord("\n")))
            if estimate:
                return rows * path.stat().st_size / file.tell()
            if rows > limit:
                break
    return max(rows, 0)
