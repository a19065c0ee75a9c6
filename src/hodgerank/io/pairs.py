"""Read pairwise results from a file or a DataFrame."""

import logging
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypedDict, Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.io.tables import Table, TableOptions, cells, read_table
from hodgerank.io.tables.header import FRAME, MissingColumns, column_key
from hodgerank.io.tables.typed import cell_text
from hodgerank.progress import progress

log = logging.getLogger(__name__)

PairsSource: TypeAlias = pd.DataFrame | str | PathLike[str]


class PairsOptions(TypedDict, total=False):
    """The columns to read. With none given, the columns are `a, b, margin` or `winner, loser`."""

    winner: str
    loser: str
    names: tuple[str, str]
    """The two items of a row, in no order of merit. It needs `scores` or a margin."""
    scores: tuple[str, str]
    margin: str
    """How much the first item beat the second by."""
    weight: str
    date: str
    reliability: str
    table: TableOptions
    """A file's encoding, decimal mark, date order and sheet."""


@dataclass(frozen=True)
class Pairs:
    """One comparison in each row. The arrays are read-only, since they may be views of the caller's frame."""

    items: pd.Index
    """The labels, sorted. An item whose rows all weigh nothing is here, though in no row."""
    a: np.ndarray
    """int32 index into `items`."""
    b: np.ndarray
    margin: np.ndarray
    """float64: how much a beat b by. A bare vote is 1 and a draw is 0."""
    weight: np.ndarray
    """float64, positive."""
    date: np.ndarray | None = None
    """datetime64[s], at midnight."""
    reliability: np.ndarray | None = None
    """float64 in (0.5, 1): the chance that the row's source is right."""


class _Layout(NamedTuple):
    first: str
    second: str
    outcome: tuple[str, ...]  # a margin, two scores or nothing
    winner_first: bool = False


def read_pairs(
    source: PairsSource, *, with_dates: bool = False, with_reliability: bool = False, **options: Unpack[PairsOptions]
) -> Pairs:
    """Read and check comparisons.

    Args:
        source: A file or a DataFrame, with a row for each comparison.
        with_dates: Whether to read the date column, if there is one.
        with_reliability: Whether to read the reliability column, if there is one.
        **options: The columns to read; see `PairsOptions`.

    Returns:
        The comparisons that have a result and a positive weight.

    >>> games = pd.DataFrame({"home": ["NA", "7"], "away": ["007", "NA"], "for": [3, 0], "against": [1, 1]})
    >>> pairs = read_pairs(games, names=("home", "away"), scores=("for", "against"))
    >>> list(pairs.items), pairs.a.tolist(), pairs.b.tolist(), pairs.margin.tolist()
    (['007', '7', 'NA'], [2, 1], [0, 2], [2.0, -1.0])
    """
    layouts = _layouts(options)
    needs = [(layout.first, layout.second, *layout.outcome) for layout in layouts]
    table = _read_table(source, needs, options.get("table"))
    layout = next(layout for layout, need in zip(layouts, needs, strict=True) if all(name in table for name in need))

    def optional(role: str, wanted: bool = True) -> str | None:
        name = options.get(role, role if role in table else None)
        return str(name) if wanted and name is not None else None

    margin, weight = optional("margin", not layout.outcome), optional("weight")
    date, reliability = optional("date", with_dates), optional("reliability", with_reliability)
    table = table.with_number_columns(*layout.outcome, *filter(None, [margin, weight, reliability]))

    items, a, b = _number_items(table, layout)
    table.refuse(a == b, layout.second, "is compared with itself")
    rows = {"a": a, "b": b, "margin": _margins(table, layout, margin), "weight": _ones(table)}
    if weight:
        rows["weight"] = table.numbers(weight)
        table.refuse(rows["weight"] < 0, weight, "is a negative weight")
    if date:
        rows["date"] = table.dates(date)
    if reliability:
        chance = rows["reliability"] = table.numbers(reliability)
        table.refuse((chance <= 0.5) | (chance >= 1), reliability, "is not a reliability, above 0.5 and below 1")
    _note_unused(table, [layout.first, layout.second, *table.number_columns, date or ""])
    return Pairs(items, **_rows_that_count(rows, table.path))


def _read_table(source: PairsSource, needs: list[tuple[str, ...]], options: TableOptions | None) -> Table:
    if isinstance(source, pd.DataFrame):
        return read_table(source, *needs, options=options)
    try:
        with progress(f"Reading {Path(source).name}"):
            return read_table(Path(source), *needs, options=options)
    except MissingColumns as error:
        if error.found < 0:
            raise
        raise MissingColumns(
            f"{error}. Name the file's own with --winner and --loser, or with --names and --scores or --margin",
            error.found,
        ) from None


def _note_unused(table: Table, used: list[str]) -> None:
    """Name the unused columns, since a column of counts, scores or draws would change the answer."""
    if unused := [name for name in table if column_key(name) not in map(column_key, used)]:
        log.info(f"{table.path}: columns not used: {', '.join(unused)}. See --weight, --margin and --scores.")


def _layouts(options: PairsOptions) -> list[_Layout]:
    if unknown := options.keys() - PairsOptions.__annotations__.keys():
        raise TypeError(f"unknown option {', '.join(sorted(unknown))}")
    for name, columns in [("names", options.get("names")), ("scores", options.get("scores"))]:
        if columns is not None and (isinstance(columns, str) or len(columns) != 2 or columns[0] == columns[1]):
            raise InputError(f"{name} must be two different columns")
    if "scores" in options and "margin" in options:
        raise InputError("give scores or a margin, not both")
    # A DataFrame's columns may be numbered.
    winner, loser = str(options.get("winner", "winner")), str(options.get("loser", "loser"))
    first, second = map(str, options.get("names", ("a", "b")))
    scores = tuple(map(str, options.get("scores", ())))
    votes = _Layout(winner, loser, scores, winner_first=True)
    margins = _Layout(first, second, scores or (str(options.get("margin", "margin")),))
    if "winner" in options or "loser" in options:
        if "names" in options:
            raise InputError("give names, or a winner and a loser, not both")
        return [votes]
    return [margins] if "names" in options else [margins, votes]


def _ones(table: Table) -> np.ndarray:
    return np.broadcast_to(1.0, len(table))


def _number_items(table: Table, layout: _Layout) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """Number the items of both columns in sorted order. Only the distinct labels are merged and sorted."""
    (codes_a, labels_a), (codes_b, labels_b) = table.names(layout.first), table.names(layout.second)
    is_text = [labels.inferred_type == "string" for labels in (labels_a, labels_b)]
    if any(is_text) and not all(is_text):  # pandas reads 7 as a number in one column and as text in the other
        labels_a, labels_b = (side.map(lambda label: cell_text(label, table.options)) for side in (labels_a, labels_b))
    used = np.zeros(len(labels_a) + len(labels_b), bool)
    used[codes_a] = used[len(labels_a) :][codes_b] = True
    merged, labels = labels_a.append(labels_b)[used].factorize()
    order = sorting_order(labels)
    numbers = np.zeros(len(used), np.int32)
    numbers[used] = np.argsort(order)[merged]
    items = labels[order].rename("item")
    if any(is_text):
        items = items.astype(str)
    if table.path != FRAME:  # it would add a tenth to the time of ranking a categorical frame
        note_lookalikes(items, table.path)
    return items, numbers[codes_a], numbers[len(labels_a) :][codes_b]


def note_lookalikes(items: pd.Index, origin: Path) -> None:
    """Warn of names that may be one item typed in two ways. They are not merged, since codes can differ in case."""
    folded = fold_names(items.tolist())
    if len(set(folded)) < len(folded):
        keys = pd.Index(folded)
        again = keys.duplicated()
        one, other = items[keys == keys[again.argmax()]][:2]
        log.warning(
            f"{origin}: {one!r} and {other!r} look alike, but count as two items (such names: {again.sum():,}). "
            "If they are one, spell them the same."
        )


def sorting_order(labels: pd.Index) -> np.ndarray:
    """Return the order that sorts distinct labels: by value, or by their text if they are of mixed types."""
    if labels.dtype.kind != "O":
        return labels.argsort()
    keys = labels.tolist()
    if labels.inferred_type not in ("string", "integer"):
        keys = [str(label) for label in keys]
        if (twice := pd.Index(keys).duplicated()).any():
            raise InputError(f"item {keys[twice.argmax()]} is given both as text and as a number: use one type")
    return cells.sorting_order(keys)


def _margins(table: Table, layout: _Layout, margin: str | None) -> np.ndarray:
    """Return each row's margin, which is NaN for a fixture with neither score."""
    if len(layout.outcome) == 1:
        return table.numbers(layout.outcome[0])
    if layout.outcome:
        ours, theirs = (table.numbers(column, required=False) for column in layout.outcome)
        for column, this, other in zip(layout.outcome, (ours, theirs), (theirs, ours), strict=True):
            table.refuse(np.isnan(this) & ~np.isnan(other), column, "gives no score, though the other side has one")
        with np.errstate(over="ignore"):
            margins, margin = ours - theirs, layout.outcome[0]
        table.refuse(np.isinf(margins), margin, "is too far from the other score")
    elif margin:
        margins = table.numbers(margin)
    else:
        return _ones(table)
    if layout.winner_first:
        table.refuse(margins < 0, margin, "puts the winner behind the loser")
    return margins


def _rows_that_count(rows: dict[str, np.ndarray], origin: Path) -> dict[str, np.ndarray]:
    unplayed = np.isnan(rows["margin"])
    if unplayed.any():
        log.warning(f"{origin}: left out {unplayed.sum():,} of {len(unplayed):,} rows, which have neither score")
    keep = ~unplayed & (rows["weight"] > 0)
    if not keep.any():
        raise InputError(f"{origin} has no row with a result and a weight above zero")
    return rows if keep.all() else {name: values[keep] for name, values in rows.items()}
