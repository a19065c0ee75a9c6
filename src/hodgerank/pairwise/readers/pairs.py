"""Read pairwise results from a file or a DataFrame."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypedDict, Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.io.tables import Table, TableOptions, cells, read_table
from hodgerank.io.tables.header import FRAME, MissingColumns, column_key
from hodgerank.io.tables.spellings import FLAGS
from hodgerank.io.tables.typed import cell_text
from hodgerank.pairwise.readers.outcomes import (
    BATTLES,
    find_tie_flags,
    read_outcomes,
    refuse_sides_as_items,
)
from hodgerank.progress import progress

log = logging.getLogger(__name__)

PairsSource: TypeAlias = pd.DataFrame | str | PathLike[str]


class PairsOptions(TypedDict, total=False):
    """The columns to read. With none given, the columns are `a, b, margin`, `winner, loser`, or those of battles."""

    winner: str
    loser: str
    names: tuple[
        str, str
    ]  # the two items of a row, in no order of merit; some other column must give the result
    scores: tuple[str, str]
    margin: str  # how much the first item beat the second by
    outcome: str  # 1 if the first item won, 0 if the second did, and 0.5 for a tie
    weight: str
    date: str
    reliability: str
    table: TableOptions  # a file's encoding, decimal mark, date order and sheet


class Context(NamedTuple):
    """Further columns, which describe a comparison but not its result."""

    covariate: Sequence[
        str | tuple[str, str]
    ] = ()  # advantages of the first item: a column, or two to subtract
    home: bool = (
        False  # whether to add the covariate `home`: 1, or 0 where the column `neutral` is true
    )
    neutral: str | None = None
    cluster: str | None = None
    by: str | None = None


@dataclass(frozen=True)
class Pairs:
    """One comparison in each row. The arrays are read-only, since they may be views of the caller's frame."""

    items: pd.Index  # the sorted labels, including those of items whose rows all weigh nothing
    a: np.ndarray  # int32 index into `items`
    b: np.ndarray
    margin: np.ndarray  # float64: how much a beat b by. A bare vote is 1 and a draw is 0
    weight: np.ndarray  # float64, positive
    date: np.ndarray | None = None  # datetime64[s], at midnight
    reliability: np.ndarray | None = (
        None  # float64 in (0.5, 1): the chance that the row's source is right
    )
    votes: bool = True  # whether the source says only who won
    names: Sequence[tuple[str, str]] = (
        ("a", "b"),
    )  # the columns that may name the items of fixtures, the best first
    row: np.ndarray | None = (
        None  # each row's line in a file, or its position in a DataFrame, from 1
    )
    covariates: dict[str, np.ndarray] = field(default_factory=dict)
    labels: dict[str, pd.Categorical] = field(
        default_factory=dict
    )  # each row's `cluster` and `by`, if asked for

    def take(self, rows: np.ndarray) -> "Pairs":
        """Return some of the rows, with all of the items."""
        fields = vars(self).items()
        arrays = {name: value[rows] for name, value in fields if isinstance(value, np.ndarray)}
        groups = {
            name: {key: value[key][rows] for key in value}
            for name, value in fields
            if isinstance(value, dict)
        }
        return replace(self, **arrays, **groups)  # type: ignore[arg-type]


class _Layout(NamedTuple):
    first: str
    second: str
    kind: str  # margin, scores, outcome, winner, or vote where the first item is the winner
    result: tuple[str, ...]
    winner_first: bool = False

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns that every row must reach. A fixture's row may end before its scores."""
        return self.first, self.second, *(() if self.kind == "scores" else self.result)


_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?([.,]\d+)?")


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

    >>> games = pd.DataFrame({"home": ["NA", "7"], "away": ["007", "NA"], "for": [3, 0], "against": [1, 1]})
    >>> pairs = read_pairs(games, names=("home", "away"), scores=("for", "against"))
    >>> list(pairs.items), pairs.a.tolist(), pairs.b.tolist(), pairs.margin.tolist()
    (['007', '7', 'NA'], [2, 1], [0, 2], [2.0, -1.0])
    """
    layouts, context = _layouts(options), context or Context()
    table = _read_table(source, [layout.needs for layout in layouts], options.get("table"))
    layout = next(layout for layout in layouts if all(name in table for name in layout.needs))

    def optional(role: str, wanted: bool = True) -> str | None:
        name = options.get(role, role if role in table else None)
        return str(name) if wanted and name is not None else None

    if margin := optional("margin", layout.kind == "vote"):
        layout = layout._replace(kind="margin", result=(margin,))
    weight, date = optional("weight"), optional("date", with_dates)
    reliability, votes = (
        optional("reliability", with_reliability),
        layout.kind not in ("margin", "scores"),
    )
    table = table.with_number_columns(
        *(() if votes else layout.result), *filter(None, [weight, reliability])
    )
    if layout.winner_first:
        refuse_sides_as_items(table, layout.first, layout.second)

    items, a, b = _number_items(table, layout.first, layout.second)
    rows = {
        "margin": _margins(table, layout),
        "weight": np.broadcast_to(1.0, len(table)),
        "row": table.lines,
    }
    ties = find_tie_flags(table) if layout.kind == "outcome" else {}
    for tied in ties.values():
        rows["margin"] = np.where(tied & (rows["margin"] < 0), 0.0, rows["margin"])
    if weight:
        rows["weight"] = table.numbers(weight)
        table.refuse(rows["weight"] < 0, weight, "is a negative weight")
    if date:
        rows["date"] = _dates(table, date)
    if reliability:
        chance = rows["reliability"] = table.numbers(reliability)
        table.refuse(
            (chance <= 0.5) | (chance >= 1),
            reliability,
            "is not a reliability, above 0.5 and below 1",
        )
    covariates, labels, used = _read_context(table, context)
    used += [*ties, layout.first, layout.second, *layout.result, *table.number_columns, date or ""]
    if layout.winner_first:
        _refuse_one_sided(covariates)
    if unused := [name for name in table if column_key(name) not in map(column_key, used)]:
        log.info(
            f"{table.path}: columns not used: {', '.join(unused)}."
        )  # one of counts or draws would matter
    names = [*dict.fromkeys([(layout.first, layout.second), BATTLES[0]])][
        :: -1 if layout.winner_first else 1
    ]
    pairs = Pairs(
        items, a, b, votes=votes, names=names, covariates=covariates, labels=labels, **rows
    )
    return _rows_that_count(pairs, table, layout)


def read_fixtures(
    source: PairsSource,
    names: Sequence[tuple[str, str]],
    context: Context,
    options: TableOptions | None,
) -> Pairs:
    """Read pairs that have no result yet, from the first of `names` that is there. Their margins are NaN."""
    table = read_table(source, *names, options=options)
    first, second = next(sides for sides in names if all(name in table for name in sides))
    items, a, b = _number_items(table, first, second)
    table.refuse(a == b, second, "is compared with itself")
    covariates, labels, _ = _read_context(table, context._replace(cluster=None))
    return Pairs(
        items, a, b, np.full(len(a), np.nan), np.ones(len(a)), covariates=covariates, labels=labels
    )


def _read_table(
    source: PairsSource, needs: list[tuple[str, ...]], options: TableOptions | None
) -> Table:
    if isinstance(source, pd.DataFrame):
        return read_table(source, *needs, options=options)
    try:
        with progress(f"Reading {Path(source).name}"):
            return read_table(source, *needs, options=options)
    except MissingColumns as error:
        if error.found < 0:
            raise
        raise MissingColumns(
            f"{error}. Name the two items' columns with `names` and the result's with `scores`, `margin`, `outcome` "
            "or `winner`; or, if one column lists the winners and another the losers, use `winner` and `loser`",
            error.found,
        ) from None


def _dates(table: Table, column: str) -> np.ndarray:
    """Read dates, or Unix times from 2001 on in seconds or milliseconds, as arenas and JSON writers give them."""
    if not _UNIX_TIME.fullmatch(table.take(np.arange(len(table)) == 0)[column].at(0)):
        return table.dates(column)
    seconds = table.parse(
        column, lambda text: int(text[:10]) if _UNIX_TIME.fullmatch(text) else None, "a Unix time"
    )
    return (seconds // 86_400 * 86_400).astype("datetime64[s]")


def _layouts(options: PairsOptions) -> list[_Layout]:
    if unknown := options.keys() - PairsOptions.__annotations__.keys():
        raise TypeError(f"unknown option {', '.join(sorted(unknown))}")
    for name, columns in [("names", options.get("names")), ("scores", options.get("scores"))]:
        if columns is not None and (
            isinstance(columns, str) or len(columns) != 2 or columns[0] == columns[1]
        ):
            raise InputError(f"{name} must be two different columns")
    if len(given := [role for role in ("scores", "margin", "outcome") if role in options]) > 1:
        raise InputError(f"give {given[0]} or {given[1]}, not both")
    # A DataFrame's columns may be numbered.
    column = {
        role: str(options.get(role, role)) for role in ("winner", "loser", "margin", "outcome")
    }
    scores = tuple(map(str, options.get("scores", ())))
    results: dict[str, tuple[str, ...]] = {role: (name,) for role, name in column.items()} | {
        "scores": scores
    }
    vote = _Layout(
        column["winner"], column["loser"], "scores" if scores else "vote", scores, winner_first=True
    )
    if "loser" in options or ("winner" in options and given):
        if "names" in options or "outcome" in options:
            raise InputError("give names with a result, or a winner and a loser, not both")
        return [vote]
    kinds: Sequence[str] = given or (
        ["winner"] if "winner" in options else ["margin", "outcome", "winner"]
    )
    first, second = map(str, options.get("names", BATTLES[0]))
    layouts = [_Layout(first, second, kind, results[kind]) for kind in kinds]
    if "names" not in options:
        layouts += [_Layout(*sides, kinds[-1], results[kinds[-1]]) for sides in BATTLES[1:]]
    if not given and not options.keys() & {
        "names",
        "winner",
    }:  # the arena's own export has a flag for each result
        layouts.append(_Layout(*BATTLES[1], "outcome", ("winner_model_a",)))
    if "names" not in options and "outcome" not in options:
        layouts.insert(int(kinds[0] == "margin"), vote)
    return layouts


def _read_context(
    table: Table, context: Context
) -> tuple[dict[str, np.ndarray], dict[str, pd.Categorical], list[str]]:
    """Return the covariates, the labels, and the columns that they came from."""
    covariates, labels, used = {}, {}, []
    if context.home:
        covariates["home"] = np.ones(len(table))
        if neutral := context.neutral or ("neutral" if "neutral" in table else None):
            flags = table.parse(
                neutral, lambda text: FLAGS.get(text.lower()), "true or false", required=False
            )
            covariates["home"] -= np.nan_to_num(flags)
            used.append(neutral)
    for given in context.covariate:
        columns = [str(name) for name in (given if isinstance(given, tuple | list) else [given])]
        if len(columns) not in (1, 2) or (name := " - ".join(columns)) in covariates:
            raise InputError(
                f"each covariate must be one column or two, and be given once, not {given!r}"
            )
        first, *second = map(
            table.with_number_columns(*table.number_columns, *columns).numbers, columns
        )
        covariates[name] = first - sum(second)
        used += columns
    for role, column in ("cluster", context.cluster), ("by", context.by):
        if column is not None:
            codes, names = table.names(str(column))
            order = sorting_order(names)
            labels[role] = pd.Categorical.from_codes(np.argsort(order)[codes], names[order])
            used.append(str(column))
    return covariates, labels, used


def _refuse_one_sided(covariates: dict[str, np.ndarray]) -> None:
    """With the winner listed first, a covariate that never changes sign would explain every result."""
    for name, values in covariates.items():
        if values.any() and not values.min() < 0 < values.max():
            raise InputError(
                f"the winner is listed first, so {name} would always favour one side: give the items as names with "
                "a result, or give a covariate that is the winner's value less the loser's"
            )


def _number_items(table: Table, first: str, second: str) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """Number the items of both columns in sorted order. Only the distinct labels are merged and sorted."""
    (codes_a, labels_a), (codes_b, labels_b) = table.names(first), table.names(second)
    is_text = [labels.inferred_type == "string" for labels in (labels_a, labels_b)]
    if any(is_text) and not all(
        is_text
    ):  # pandas reads 7 as a number in one column and as text in the other
        labels_a, labels_b = (
            side.map(lambda label: cell_text(label, table.options)) for side in (labels_a, labels_b)
        )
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
            raise InputError(
                f"item {keys[twice.argmax()]} is given both as text and as a number: use one type"
            )
    return cells.sorting_order(keys)


def _margins(table: Table, layout: _Layout) -> np.ndarray:
    """Return each row's margin, which is NaN for a fixture with no result."""
    if layout.kind == "vote":
        return np.broadcast_to(1.0, len(table))
    column = layout.result[0]
    if layout.kind in ("outcome", "winner"):
        return read_outcomes(
            table, column, (layout.first, layout.second), flags=layout.kind == "outcome"
        )
    if layout.kind == "scores":
        ours, theirs = (table.numbers(name, required=False) for name in layout.result)
        for name, this, other in zip(layout.result, (ours, theirs), (theirs, ours), strict=True):
            table.refuse(
                np.isnan(this) & ~np.isnan(other),
                name,
                "gives no score, though the other side has one",
            )
        with np.errstate(over="ignore"):
            margins = ours - theirs
        table.refuse(np.isinf(margins), column, "is too far from the other score")
    else:
        margins = table.numbers(column)
    if layout.winner_first:
        table.refuse(margins < 0, column, "puts the winner behind the loser")
    elif (
        layout.kind == "margin"
        and margins.min() == 0
        and margins.max() == 1
        and (2 * margins % 1 == 0).all()
    ):
        doubt = "is a draw, so the second item never wins. If 0 means that it won, give the column as outcome"
        if column_key(column) != "margin":
            table.refuse(
                margins == 0, column, f"{doubt}. Otherwise give the items as winner and loser"
            )
        log.warning(f"{table.path}: a margin of 0 {doubt}.")
    return margins


def _rows_that_count(pairs: Pairs, table: Table, layout: _Layout) -> Pairs:
    unplayed, alone = np.isnan(pairs.margin), pairs.a == pairs.b
    if layout.winner_first and alone.mean() > 0.1 and len(np.unique(pairs.a[alone])) > 1:
        problem = "is compared with itself, as are many others. If it is not the loser, give both items as names"
        table.refuse(alone, layout.second, problem)
    for rows, reason in (unplayed, "have no result"), (alone, "compare an item with itself"):
        if rows.any():
            log.warning(
                f"{table.where(rows.argmax())}: left out {rows.sum():,} of {len(rows):,} rows, which {reason}"
            )
    keep = ~unplayed & ~alone & (pairs.weight > 0)
    if not keep.any():
        raise InputError(f"{table.path} has no row with a result and a weight above zero")
    if keep.all():
        return pairs
    named = np.bincount(np.append(pairs.a[~alone], pairs.b[~alone]), minlength=len(pairs.items)) > 0
    return with_items(pairs.take(keep), named)


def with_items(pairs: Pairs, kept: np.ndarray) -> Pairs:
    """Drop the items for which `kept` is false, and number the rest again. No row may name a dropped item."""
    if kept.all():
        return pairs
    numbers = np.cumsum(kept, dtype=np.int32) - 1
    return replace(pairs, items=pairs.items[kept], a=numbers[pairs.a], b=numbers[pairs.b])
