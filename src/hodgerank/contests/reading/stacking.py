"""Put the entries of several files into one table."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.contests.formats.entries import Columns, Entries, FileEntries, are_until
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.numbers import numbers
from hodgerank.contests.sport import Sport
from hodgerank.io.tables import Cells


def stack(
    files: Sequence[FileEntries], sources: Sequence[SourceFile], sport: Sport, known_until: date
) -> Entries:
    """Concatenate the files' entries. Their columns are emptied, so that memory holds one table."""
    sizes = [len(file.status) for file in files]
    _keep_known_types(files, known_until)
    return Entries(
        columns=_stack_tables([file.columns for file in files], sizes),
        status=np.concatenate([file.status for file in files], dtype=np.int8),
        line=np.concatenate([file.line for file in files], dtype=np.int32),
        evidence=_stack_tables([file.evidence for file in files], sizes),
        file=np.repeat(np.arange(len(files), dtype=np.int32), sizes),
        sources=sources,
        sport=sport,
        known_until=known_until,
    )


def _keep_known_types(files: Sequence[FileEntries], known_until: date) -> None:
    """Read a later file's text as numbers, in a column that has only numbers in the known files."""
    known: list[Columns] = []
    later: list[Columns] = []
    for file in files:
        is_known = are_until(file.columns["date"], known_until).any()
        (known if is_known else later).append(file.columns)
    for columns in later:
        for name, part in columns.items():
            earlier = [each[name] for each in known if name in each]
            if earlier and _is_text(part) and not any(map(_is_text, earlier)):
                columns[name] = numbers(pd.Series(_as_cells(part, 0).categorical()))


def _stack_tables(tables: list[Columns], sizes: list[int]) -> Columns:
    """A column has missing values in the files that lack it, and is text if it is in any file."""
    names = [name for table in tables for name in table]
    columns: Columns = {}
    for name in dict.fromkeys(names):
        parts = [table.pop(name, None) for table in tables]
        if any(map(_is_text, parts)):
            columns[name] = _stack_text(parts, sizes)
        else:
            columns[name] = _stack_numbers(parts, sizes)
    return columns


def _is_text(part: Any) -> bool:
    if isinstance(part, np.ndarray):
        return part.dtype == object
    return part is not None


def _stack_numbers(parts: list[Any], sizes: list[int]) -> np.ndarray:
    if len(parts) == 1:
        return parts[0]
    pairs = zip(parts, sizes, strict=True)
    return np.concatenate([np.full(size, np.nan) if part is None else part for part, size in pairs])


def _stack_text(parts: list[Any], sizes: list[int]) -> pd.Categorical:
    """Concatenate text. pandas' `union_categoricals` is slower."""
    if len(parts) == 1:
        only = parts[0]
        return only if isinstance(only, pd.Categorical) else _as_cells(only, sizes[0]).categorical()
    files = [_as_cells(part, size) for part, size in zip(parts, sizes, strict=True)]
    renumbered, texts = pd.factorize(np.concatenate([cells.texts for cells in files]))
    ends = np.cumsum([len(cells.texts) for cells in files])
    codes = []
    for cells, new_numbers in zip(files, np.split(renumbered, ends[:-1]), strict=True):
        keeping_missing = np.append(new_numbers, -1).astype(np.int32)
        codes.append(keeping_missing[cells.codes])
    return Cells(np.concatenate(codes), texts).categorical()


def _as_cells(part: Any, size: int) -> Cells:
    """Encode one file's part of a column of text, with the code -1 for a missing value."""
    if part is None:
        return Cells(np.full(size, -1, np.int8), np.empty(0, object))
    if isinstance(part, Cells):
        return part
    if isinstance(part, pd.Categorical):
        return Cells(part.codes, np.asarray(part.categories, dtype=object))
    if part.dtype != object:
        return Cells.of(pd.Series(part, dtype="str"))
    return Cells.of(part)
