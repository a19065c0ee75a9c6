"""Read pairwise results from a file or a DataFrame."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables import Table, TableOptions, read_table
from hodgerank.io.tables.endings import remark_columns
from hodgerank.io.tables.header import MissingColumns, column_key
from hodgerank.io.tables.winners import find_tie_column, read_flags
from hodgerank.pairwise.readers.context import Context, read_context
from hodgerank.pairwise.readers.labels import note_unused, number_items
from hodgerank.pairwise.readers.layouts import Layout, PairsOptions, possible_layouts
from hodgerank.pairwise.readers.outcomes import (
    read_outcomes,
    refuse_sides_as_items,
    with_remarks,
)
from hodgerank.progress import progress

log = logging.getLogger(__name__)

PairsSource: TypeAlias = pd.DataFrame | str | PathLike[str]

NAME_THE_COLUMNS = (
    "Name the two items' columns with `names` and the result's with `scores`, `margin`, `outcome`, "
    "`wins` or `winner`; or, if one column lists the winners and another the losers, use `winner` "
    "and `loser`"
)


@dataclass(frozen=True)
class Pairs:
    """One comparison in each row. The arrays may be read-only views of the caller's frame."""

    items: pd.Index
    """The sorted labels, including those of items whose rows all weigh nothing."""
    a: np.ndarray
    """An int32 index into `items`, as is `b`."""
    b: np.ndarray
    margin: np.ndarray
    """How much `a` beat `b` by. A bare vote is 1, and a draw is 0."""
    weight: np.ndarray
    """Positive floats."""
    date: np.ndarray | None = None
    """In datetime64[s], at midnight."""
    reliability: np.ndarray | None = None
    """The chance that the row's source is right: above 0.5 and below 1."""
    votes: bool = True
    """Whether the source says only who won."""
    names: Sequence[tuple[str, str]] = (("a", "b"),)
    """The columns that may name the items of fixtures, the best first."""
    row: np.ndarray | None = None
    """Each row's line in a file, or its position in a DataFrame, from 1."""
    covariates: dict[str, np.ndarray] = field(default_factory=dict)
    labels: dict[str, pd.Categorical] = field(default_factory=dict)
    """Each row's group and clusters, as `read_context` gives them."""

    def take(self, rows: np.ndarray) -> "Pairs":
        """Return some of the rows, with all of the items."""
        taken: dict[str, Any] = {}
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                taken[name] = value[rows]
            elif isinstance(value, dict):
                taken[name] = {key: column[rows] for key, column in value.items()}
        return replace(self, **taken)

    def with_items(self, kept: np.ndarray) -> "Pairs":
        """Keep the items for which `kept` is true, and number them again. Rows name no others."""
        if kept.all():
            return self
        numbers = np.cumsum(kept, dtype=np.int32) - 1
        return replace(self, items=self.items[kept], a=numbers[self.a], b=numbers[self.b])

    def named(self) -> np.ndarray:
        """Return whether each item is in some row."""
        named = np.zeros(len(self.items), bool)
        named[self.a] = True
        named[self.b] = True
        return named


def read_pairs(
    source: PairsSource,
    *,
    with_dates: bool = False,
    with_reliability: bool = False,
    context: Context | None = None,
    **options: Unpack[PairsOptions],
) -> Pairs:
    """Read and check comparisons.

    Args:
        source: A file or a DataFrame, with a row for each comparison.
        with_dates: Whether to read the date column, if there is one.
        with_reliability: Whether to read the reliability column, if there is one.
        context: Further columns to read.
        **options: The columns to read; see `PairsOptions`.

    Returns:
        The comparisons that have a result and a positive weight.

    >>> games = pd.DataFrame({"a": ["NA", "7"], "b": ["007", "NA"], "x": [3, 0], "y": [1, 1]})
    >>> pairs = read_pairs(games, scores=("x", "y"))
    >>> list(pairs.items), pairs.a.tolist(), pairs.b.tolist(), pairs.margin.tolist()
    (['007', '7', 'NA'], [2, 1], [0, 2], [2.0, -1.0])
    """
    table, layout = _find_layout(source, options)

    def optional(role: str) -> str | None:
        """Return the column that was named for a role, or else one with the role's name."""
        name = options.get(role, role if role in table else None)
        return None if name is None else str(name)

    if layout.kind == "vote" and "margin" in table:
        layout = layout._replace(kind="margin", result=("margin",))
    votes = layout.kind not in ("margin", "scores")
    weight = optional("weight")
    date = optional("date") if with_dates else None
    reliability = optional("reliability") if with_reliability else None
    tie = find_tie_column(table) if layout.kind in ("vote", "winner", "outcome") else None
    numbers = layout.result if layout.kind in ("margin", "scores", "wins") else ()
    table = table.with_number_columns(*numbers, *filter(None, [weight, reliability]))
    if layout.winner_first:
        refuse_sides_as_items(table, *layout.sides)

    items, (a, b) = number_items(table, *layout.sides)
    margin = _margins(table, layout)
    if tie:
        margin = np.where(read_flags(table, tie), 0.0, margin)
    covariates, labels, used = read_context(table, context or Context())
    used += [*layout.sides, *layout.result, *filter(None, [weight, date, reliability, tie])]
    remarks = remark_columns(table, used)
    margin = with_remarks(table, remarks, margin, layout)
    if layout.winner_first:
        _refuse_one_sided(covariates)
    pairs = Pairs(
        items,
        a,
        b,
        margin,
        read_counts(table, weight, "weight") if weight else np.broadcast_to(1.0, len(table)),
        date=table.dates(date) if date else None,
        reliability=_reliabilities(table, reliability) if reliability else None,
        votes=votes,
        names=_fixture_columns(layout),
        row=table.lines,
        covariates=covariates,
        labels=labels,
    )
    note_unused(table, [*used, *remarks])
    pairs = _without_empty_rows(pairs, table, layout)
    if layout.kind == "wins":
        pairs = _split_wins(pairs, table, layout)
    return with_weight(pairs, table.path)


def read_fixtures(
    source: PairsSource,
    names: Sequence[tuple[str, str]],
    context: Context,
    options: TableOptions | None,
) -> Pairs:
    """Read pairs that have no result yet, from the first of `names` that is there."""
    table = read_table(source, *names, options=options)
    first, second = next(sides for sides in names if all(name in table for name in sides))
    items, (a, b) = number_items(table, first, second)
    table.refuse(a == b, second, "is compared with itself")
    covariates, labels, _ = read_context(table, context._replace(cluster=()))
    margin = np.full(len(a), np.nan)
    return Pairs(items, a, b, margin, np.ones(len(a)), covariates=covariates, labels=labels)


def read_with_progress(
    source: PairsSource, layouts: list[tuple[str, ...]], options: TableOptions | None
) -> Table:
    """Read a table that has all the columns of one of the layouts."""
    if isinstance(source, pd.DataFrame):
        return read_table(source, *layouts, options=options)
    with progress(f"Reading {Path(source).name}"):
        return read_table(source, *layouts, options=options)


def read_counts(table: Table, column: str, what: str, *, required: bool = True) -> np.ndarray:
    counts = table.numbers(column, required=required)
    table.refuse(counts < 0, column, f"is a negative {what}")
    return counts


def with_weight(pairs: Pairs, origin: Path) -> Pairs:
    """Leave out the rows that weigh nothing, but keep their items."""
    has_weight = pairs.weight > 0
    if not has_weight.any():
        raise InputError(f"{origin} has no row with a result and a weight above zero")
    return pairs if has_weight.all() else pairs.take(has_weight)


def _find_layout(source: PairsSource, options: PairsOptions) -> tuple[Table, Layout]:
    layouts = possible_layouts(options)
    try:
        needs = [layout.needs for layout in layouts]
        table = read_with_progress(source, needs, options.get("table"))
    except MissingColumns as error:
        if error.found < 0:
            raise
        raise MissingColumns(f"{error}. {NAME_THE_COLUMNS}", error.found) from None
    fitting = (layout for layout in layouts if all(name in table for name in layout.needs))
    return table, next(fitting)


def _fixture_columns(layout: Layout) -> list[tuple[str, str]]:
    if layout.winner_first:  # fixtures may have these two columns as well, still empty
        return [("a", "b"), layout.sides]
    return [layout.sides, ("a", "b")]


def _reliabilities(table: Table, column: str) -> np.ndarray:
    chance = table.numbers(column)
    problem = "is not a reliability, above 0.5 and below 1"
    table.refuse((chance <= 0.5) | (chance >= 1), column, problem)
    return chance


def _refuse_one_sided(covariates: dict[str, np.ndarray]) -> None:
    """With the winner listed first, a covariate of one sign would explain every result."""
    for name, values in covariates.items():
        if values.any() and not values.min() < 0 < values.max():
            raise InputError(
                f"the winner is listed first, so {name} would always favour one side: give the "
                "items as names with a result, or give a covariate that is the winner's value less "
                "the loser's"
            )


def _margins(table: Table, layout: Layout) -> np.ndarray:
    """Return each row's margin, which is NaN for a fixture with no result."""
    if layout.kind in ("vote", "wins"):
        return np.broadcast_to(1.0, len(table))
    column = layout.result[0]
    if layout.kind in ("outcome", "winner"):
        return read_outcomes(table, column, layout.sides, flags=layout.kind == "outcome")
    margins = _score_difference(table, layout) if layout.kind == "scores" else table.numbers(column)
    if layout.winner_first:
        table.refuse(margins < 0, column, "puts the winner behind the loser")
    elif layout.kind == "margin":
        _check_not_outcomes(table, column, margins)
    return margins


def _score_difference(table: Table, layout: Layout) -> np.ndarray:
    first, second = layout.result
    ours = table.numbers(first, required=False)
    theirs = table.numbers(second, required=False)
    problem = "gives no score, though the other side has one"
    table.refuse(np.isnan(ours) & ~np.isnan(theirs), first, problem)
    table.refuse(np.isnan(theirs) & ~np.isnan(ours), second, problem)
    with np.errstate(over="ignore"):
        margins = ours - theirs
    table.refuse(np.isinf(margins), first, "is too far from the other score")
    return margins


def _check_not_outcomes(table: Table, column: str, margins: np.ndarray) -> None:
    """Margins of only 0, 0.5 and 1 are likely to be outcomes, unless they are headed `margin`."""
    if margins.min() != 0 or margins.max() != 1 or (2 * margins % 1).any():
        return
    doubt = (
        "is a draw, so the second item never wins. If 0 means that it won, give the column as "
        "outcome"
    )
    if column_key(column) != "margin":
        table.refuse(margins == 0, column, f"{doubt}. Otherwise give the items as winner and loser")
    log.warning(f"{table.path}: a margin of 0 {doubt}.")


def _without_empty_rows(pairs: Pairs, table: Table, layout: Layout) -> Pairs:
    """Leave out the rows with no result, and those of an item against itself."""
    unplayed = np.isnan(pairs.margin)
    alone = pairs.a == pairs.b
    if layout.winner_first and alone.mean() > 0.1 and len(np.unique(pairs.a[alone])) > 1:
        problem = (
            "is compared with itself, as are many others. If it is not the loser, give both items "
            "as names"
        )
        table.refuse(alone, layout.sides[1], problem)
    if not (unplayed.any() or alone.any()):
        return pairs
    for rows, reason in (unplayed, "have no result"), (alone, "compare an item with itself"):
        if rows.any():
            share = f"{rows.sum():,} of {len(rows):,}"
            log.warning(f"{table.where(rows.argmax())}: left out {share} rows, which {reason}")
    return pairs.take(~unplayed & ~alone).with_items(pairs.take(~alone).named())


def _split_wins(pairs: Pairs, table: Table, layout: Layout) -> Pairs:
    """Make each row two: the first item's wins, and the second's."""
    assert pairs.row is not None
    kept = np.searchsorted(table.lines, pairs.row)
    wins = [read_counts(table, column, "count of wins")[kept] for column in layout.result]
    twice = pairs.take(np.repeat(np.arange(len(kept)), 2))
    margin = np.tile([1.0, -1.0], len(kept))
    return replace(twice, margin=margin, weight=twice.weight * np.column_stack(wins).ravel())
