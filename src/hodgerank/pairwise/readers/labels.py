"""Read the columns that name items, voters and groups."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.labels import lookalike_groups
from hodgerank.io.tables import Table, cells
from hodgerank.io.tables.header import FRAME, column_key
from hodgerank.io.tables.typed import cell_text

log = logging.getLogger(__name__)


def number_items(table: Table, *columns: str) -> tuple[pd.Index, list[np.ndarray]]:
    """Return the sorted items of some columns, and each column as int32 indices into them."""
    read = [table.names(column) for column in columns]
    labels = [names for _, names in read]
    is_text = [names.inferred_type == "string" for names in labels]
    if any(is_text) and not all(is_text):  # pandas read 7 as a number in only one of the columns
        labels = [names.map(lambda name: cell_text(name, table.options)) for names in labels]

    # Only the distinct labels are merged and sorted, since there may be millions of rows.
    starts = np.cumsum([0] + [len(names) for names in labels])
    used = np.zeros(starts[-1], bool)
    for (codes, _), start in zip(read, starts, strict=False):
        used[start:][codes] = True
    merged, distinct = labels[0].append(labels[1:])[used].factorize()
    order = sorting_order(distinct)
    numbers = np.zeros(len(used), np.int32)
    numbers[used] = np.argsort(order)[merged]
    items = distinct[order].rename("item")
    if any(is_text):
        items = items.astype(str)
    if table.path != FRAME:  # it would add a tenth to the time of ranking a categorical frame
        note_lookalikes(items, table.path)
    return items, [numbers[start:][codes] for (codes, _), start in zip(read, starts, strict=False)]


def read_groups(table: Table, column: str) -> pd.Categorical:
    """Return a column of labels, with sorted categories."""
    codes, names = table.names(column)
    order = sorting_order(names)
    return pd.Categorical.from_codes(np.argsort(order)[codes], names[order])


def note_lookalikes(items: pd.Index, origin: Path) -> None:
    """Warn of names that may be one item typed in two ways.

    They are not merged, since codes can differ only in case.
    """
    groups = lookalike_groups(items.tolist())
    if not groups:
        return
    one, other = items[groups[0][:2]]
    again = sum(map(len, groups)) - len(groups)
    log.warning(
        f"{origin}: {one!r} and {other!r} look alike, but count as two items "
        f"(such names: {again:,}). If they are one, spell them the same."
    )


def note_unused(table: Table, used: list[str]) -> None:
    """Name the columns that were not read, since one of counts or draws would matter."""
    keys = {column_key(name) for name in used}
    unused = [name for name in table if column_key(name) not in keys]
    if unused:
        log.info(f"{table.path}: columns not used: {', '.join(unused)}.")


def sorting_order(labels: pd.Index) -> np.ndarray:
    """Return the order that sorts distinct labels: by value, or by text if their types differ."""
    if labels.dtype.kind != "O":
        return labels.argsort()
    keys = labels.tolist()
    if labels.inferred_type not in ("string", "integer"):
        keys = [str(label) for label in keys]
        twice = pd.Index(keys).duplicated()
        if twice.any():
            item = keys[twice.argmax()]
            raise InputError(f"item {item} is given both as text and as a number: use one type")
    return cells.sorting_order(keys)
