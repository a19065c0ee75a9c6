"""The one reader of pairwise results, from a file or a DataFrame."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypedDict, Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.frame_table import FrameTable
from hodgerank.io.tables import Table, TableOptions, cells, read_table
from hodgerank.io.tables.header import Layout, MissingColumns, column_key
from hodgerank.progress import progress

log = logging.getLogger(__name__)

PairsSource: TypeAlias = pd.DataFrame | str | PathLike[str]


class PairsOptions(TypedDict, total=False):
    """Which column holds what. With none given, the columns are `a, b, margin` or `winner, loser`."""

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
    """A row a comparison. Never write to the arrays: they may be views of the caller's frame, or of one constant."""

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
    """Read and check comparisons. Dates and reliabilities are read only if asked for, and are None if absent.

    >>> games = pd.DataFrame({"home": ["NA", "7"], "away": ["007", "NA"], "for": [3, 0], "against": [1, 1]})
    >>> pairs = read_pairs(games, names=("home", "away"), scores=("for", "against"))
    >>> list(pairs.items), pairs.a.tolist(), pairs.b.tolist(), pairs.margin.tolist()
    (['007', '7', 'NA'], [2, 1], [0, 2], [2.0, -1.0])
    """
    layouts = _layouts(options)
    needs = [(layout.first, layout.second, *layout.outcome) for layout in layouts]
    table: Table | FrameTable
    if isinstance(source, pd.DataFrame):
        table, origin = FrameTable(source), "the table"
        table.require(*needs)
    else:
        table, origin = _read_file(Path(source), needs, options.get("table")), str(source)
    layout = next(layout for layout, need in zip(layouts, needs, strict=True) if all(name in table for name in need))
    used = [layout.first, layout.second, *layout.outcome]

    def optional(role: str) -> str | None:
        if (name := options.get(role, role if role in table else None)) is None:
            return None
        used.append(str(name))
        return str(name)

    items, a, b = _number_items(table, layout)
    table.refuse(a == b, layout.second, "is compared with itself")
    if isinstance(table, Table):
        _note_lookalikes(items, origin)
    rows = {"a": a, "b": b, "margin": _margins(table, layout, optional("margin")), "weight": _ones(table)}
    if column := optional("weight"):
        rows["weight"] = table.numbers(column)
        table.refuse(rows["weight"] < 0, column, "is a negative weight")
    if with_dates and (column := optional("date")):
        rows["date"] = table.dates(column)
    if with_reliability and (column := optional("reliability")):
        chance = rows["reliability"] = table.numbers(column)
        table.refuse((chance <= 0.5) | (chance >= 1), column, "is not a reliability, above 0.5 and below 1")
    if isinstance(table, Table):
        _note_unused(table, used)
    return Pairs(items, **_rows_that_count(rows, origin))


def _read_file(path: Path, needs: Sequence[Layout], options: TableOptions | None) -> Table:
    try:
        with progress(f"Reading {path.name}"):
            return read_table(path, *needs, options=options)
    except MissingColumns as error:
        if error.found < 0:
            raise
        raise InputError(
            f"{error}. Name the file's own with --winner and --loser, or with --names and --scores or --margin"
        ) from None


def _note_unused(table: Table, used: list[str]) -> None:
    """A column of counts, scores or draws that is passed over changes the answer."""
    if unused := [name for name in table.cells if column_key(name) not in map(column_key, used)]:
        log.info(f"{table.path}: columns not used: {', '.join(unused)}. See --weight, --margin and --scores.")


def _layouts(options: PairsOptions) -> list[_Layout]:
    if unknown := options.keys() - PairsOptions.__annotations__.keys():
        raise TypeError(f"unknown option {', '.join(sorted(unknown))}")
    for name, columns in [("names", options.get("names")), ("scores", options.get("scores"))]:
        if columns is not None and (isinstance(columns, str) or len(columns) != 2 or columns[0] == columns[1]):
            raise InputError(f"{name} must be two different columns")
    if "scores" in options and "margin" in options:
        raise InputError("give scores or a margin, not both")
    winner, loser = options.get("winner", "winner"), options.get("loser", "loser")
    votes = _Layout(winner, loser, tuple(options.get("scores", ())), winner_first=True)
    first, second = options.get("names", ("a", "b"))
    margins = _Layout(first, second, tuple(options.get("scores", [options.get("margin", "margin")])))
    if "winner" in options or "loser" in options:
        if "names" in options:
            raise InputError("give names, or a winner and a loser, not both")
        return [votes]
    return [margins] if "names" in options else [margins, votes]


def _ones(table: Table | FrameTable) -> np.ndarray:
    return np.broadcast_to(1.0, len(table))


def _names(table: Table | FrameTable, column: str) -> tuple[np.ndarray, pd.Index]:
    if isinstance(table, FrameTable):
        return table.names(column)
    names = table.text(column)
    return names.codes, names.categories


def _number_items(table: Table | FrameTable, layout: _Layout) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """Number the items of both columns in sorted order. Only the distinct labels are merged and sorted."""
    (codes_a, labels_a), (codes_b, labels_b) = _names(table, layout.first), _names(table, layout.second)
    used = np.zeros(len(labels_a) + len(labels_b), bool)
    used[codes_a] = used[len(labels_a) :][codes_b] = True
    merged, labels = labels_a.append(labels_b)[used].factorize()
    order = sorting_order(labels)
    numbers = np.zeros(len(used), np.int32)
    numbers[used] = np.argsort(order)[merged]
    return labels[order].rename("item"), numbers[codes_a], numbers[len(labels_a) :][codes_b]


def _note_lookalikes(items: pd.Index, origin: str) -> None:
    """They may be one item typed two ways, or codes that really differ, so they are not merged."""
    keys = items.str.normalize("NFKC").str.casefold().str.rstrip(".")
    if (again := keys.duplicated()).any():
        one, other = items[keys == keys[again.argmax()]][:2]
        log.warning(
            f"{origin}: {one!r} and {other!r} look alike, but count as two items (such names: {again.sum():,}). "
            "If they are one, spell them the same."
        )


def sorting_order(labels: pd.Index) -> np.ndarray:
    """The order that sorts distinct labels: by value, or by their text where they are of mixed types."""
    if labels.dtype.kind != "O":
        return labels.argsort()
    keys = labels.tolist()
    if labels.inferred_type not in ("string", "integer"):
        keys = [str(label) for label in keys]
        if (twice := pd.Index(keys).duplicated()).any():
            raise InputError(f"item {keys[twice.argmax()]} is given both as text and as a number: use one type")
    return cells.sorting_order(keys)


def _margins(table: Table | FrameTable, layout: _Layout, margin: str | None) -> np.ndarray:
    """NaN for a fixture with neither score."""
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


def _rows_that_count(rows: dict[str, np.ndarray], origin: str) -> dict[str, np.ndarray]:
    unplayed = np.isnan(rows["margin"])
    if unplayed.any():
        log.warning(f"{origin}: left out {unplayed.sum():,} of {len(unplayed):,} rows, which have neither score")
    keep = ~unplayed & (rows["weight"] > 0)
    if not keep.any():
        raise InputError(f"{origin} has no row with a result and a weight above zero")
    return rows if keep.all() else {name: values[keep] for name, values in rows.items()}
