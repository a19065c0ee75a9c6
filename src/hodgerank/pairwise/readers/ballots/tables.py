"""Detect the layout of a table of ballots or scores, and read it."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hodgerank.errors import InputError
from hodgerank.io.tables import Table
from hodgerank.io.tables.options import advise
from hodgerank.pairwise.readers.ballots import columns as kinds
from hodgerank.pairwise.readers.ballots.columns import ITEM, METADATA, SUMMARY, is_named
from hodgerank.pairwise.readers.ballots.rankings import Ballots, check_items
from hodgerank.pairwise.readers.ballots.scores import orient, read_numbers, to_places
from hodgerank.pairwise.readers.ballots.surveys import (
    doubt_about_ranks,
    drop_captions,
    read_choices,
    read_ranks,
)

log = logging.getLogger(__name__)

LAYOUTS = {
    "ranks": "a row is a voter, a column is an item, and 1 is best",
    "ratings": "a row is a voter, a column is an item, and higher is better",
    "choices": "a row is a voter, and its cells name the first choice, the second and so on",
    "scores": "a row is an item, and a column is a benchmark or judge",
}
_IF_PAIRS = "If a row is one comparison of two items, set `names` and its result, or `winner` and `loser`, instead"
_COUNTS = ("weight", "count", "voters", "frequency", "freq")


def table_ballots(
    table: Table,
    layout: str | None,
    *,
    columns: Sequence[str] | None = None,
    weight: str | None = None,
    lower_is_better: Sequence[str] = (),
    higher_is_better: Sequence[str] = (),
) -> Ballots | None:
    """Read the table in one of `LAYOUTS`. With none given, detect it, and return None if it holds something else."""
    table, captions = drop_captions(_drop_summaries(table))
    count = weight or next((name for name in _COUNTS if name in table), None)
    counted = kinds.select(list(table), [count] if count else [], "weight")
    names = [name for name in table if name not in counted]
    names = (
        kinds.select(names, columns, "columns")
        if columns
        else [n for n in names if not is_named(METADATA, n)]
    )
    if not (layout := layout or _detect_layout(table, names, bool(columns))):
        return None
    directions = {"lower_is_better": lower_is_better, "higher_is_better": higher_is_better}
    foreign = {"weight": weight} if layout == "scores" else directions
    if unused := next(filter(foreign.get, foreign), ""):
        raise InputError(f"{unused} has no effect on {table.path}, where {LAYOUTS[layout]}")
    names = names if columns else _default_columns(table, names, layout)
    if len(names) < (1 if layout == "scores" else 2):
        raise InputError(
            f"{table.path} has too few columns of {layout}: set `columns`, from {kinds.listing([*table])}"
        )

    if layout == "scores":
        ballots, counted = _read_scores(table, names, lower_is_better, higher_is_better)
    else:
        counts = table.numbers(counted[0]) if counted else np.ones(len(table))
        if counted:
            table.refuse(counts < 0, counted[0], "is a negative weight")
        if layout == "choices":
            ballots = read_choices(table, names, counts)
        else:
            labels = kinds.without_question([captions.get(name) or name for name in names])
            places = (
                read_ranks(table, names)
                if layout == "ranks"
                else to_places(read_numbers(table, names))
            )
            ballots = Ballots.from_places(
                labels if len(set(labels)) == len(labels) else names, places, counts
            )
    if not ballots.counts @ ballots.lengths:
        raise InputError(
            f"{table.path} has no ballot that ranks an item and has a weight above zero"
        )
    unused = kinds.listing([name for name in table if name not in {*names, *counted}])
    log.info(
        f"{table.path}: read as {layout}: {LAYOUTS[layout]}.{f' Columns not used: {unused}.' * bool(unused)}"
    )
    return ballots


def _drop_summaries(table: Table) -> Table:
    """Drop rows of totals or averages. The table reader keeps those that have no empty cell."""
    first, *rest = table.cells.values()
    summary = first.where(
        re.compile(r"((grand )?totals?|sum|average|avg|mean|median):?", re.I).fullmatch
    )
    for cells in rest if summary.any() else []:
        summary &= cells.where(lambda text: not text or kinds.NUMBER.fullmatch(text))
    for row in np.flatnonzero(summary[1:]) + 1:
        log.warning(f"{table.where(row)} is left out, as a summary of the other rows.")
    return table.take(np.append(True, ~summary[1:]))


def _default_columns(table: Table, names: list[str], layout: str) -> list[str]:
    """Return those of `names` that look like the columns of a layout."""
    if layout == "choices":
        return [name for name in names if kinds.choice_number(name) is not None]
    if layout == "ranks":
        return kinds.rank_columns(table.cells, names)
    names = [name for name in names if not is_named(SUMMARY, name)]
    return kinds.number_columns(
        table.cells, [n for n in names if layout == "ratings" or not is_named(ITEM, n)]
    )


def _detect_layout(table: Table, names: list[str], chosen: bool) -> str | None:
    """Return the layout, or None if the table is not of ballots. Raise if it could be read in several ways.

    `names` are the columns that may hold ballots, and `chosen` is whether the user picked them.
    """
    found = {layout: _default_columns(table, names, layout) for layout in LAYOUTS}
    others = [name for name in table if name not in found["choices"]]
    numbered = bool(kinds.number_columns(table.cells, found["choices"]))
    if chosen and not found["ranks"] and not found["ratings"]:
        return "choices"
    # The sides of a pair may be headed first and second, or choice1 and choice2. Another column may pick among choices.
    ordered = all(
        re.search(r"rank|pref|(st|nd)\W?choice|\]", name, re.I) for name in found["choices"]
    )
    if not numbered and len(found["choices"]) > (1 if ordered else 2):
        return None if kinds.share_names(table.cells, found["choices"], others) else "choices"
    paired = not chosen and (
        any(name in table for name in ("winner", "loser", "margin"))
        or kinds.share_names(table.cells, names, names)
    )
    label = _label_column(table)
    if (
        label and found["ratings"] and {*table[label].texts} >= {*found["ratings"]}
    ):  # a matrix of wins
        return None
    varied = [name for name in found["scores"] if len(table[name].texts) > 1]
    if label and is_named(ITEM, label) and not paired and len(varied) > (0 if chosen else 1):
        return "scores"
    doubt = None
    if len(found["ranks"]) > (2 if paired else 1):
        try:
            doubt = (
                "its columns are numbered like choices"
                if numbered
                else doubt_about_ranks(table, found["ranks"])
            )
        except InputError as error:
            if paired:
                return None
            ranks = kinds.listing(found["ranks"])
            raise InputError(
                f"{error}. If {ranks} are not all ranks, set `format` or `columns`. {_IF_PAIRS}"
            ) from None
        if not doubt and (not chosen or found["ranks"] == names):
            return "ranks"
    possible = [
        layout for layout in LAYOUTS if len(found[layout]) > 1 and (layout != "scores" or label)
    ]
    if paired or not possible or not (label or chosen or numbered or len(found["ranks"]) > 2):
        return None
    raise InputError(
        f"{table.path} can be read in more than one way{f', since {doubt}' * bool(doubt)}: "
        f"{advise('format', [f'{layout} ({LAYOUTS[layout]})' for layout in possible])}. "
        f"To use only some of {kinds.listing(found['ratings'] or found['ranks'])}, set `columns`. {_IF_PAIRS}"
    )


def _label_column(table: Table) -> str | None:
    """Return the column that names the rows: one headed like `model`, or else the first of distinct text."""
    cells = table.cells
    distinct = (
        n
        for n in cells
        if len(cells[n].texts) == len(table) and not kinds.number_columns(cells, [n])
    )
    return next((name for name in table if is_named(ITEM, name)), None) or next(distinct, None)


def _read_scores(
    table: Table, names: list[str], lower: Sequence[str], higher: Sequence[str]
) -> tuple[Ballots, list[str]]:
    """Return a ballot per column, and the column of labels. A missing score is no loss, so it is unseen."""
    if not (label := _label_column(table)):
        raise InputError(f"{table.path} has no column that names each item once: head one `item`")
    check_items(len(table), table.path)
    items = table.text(label)
    table.refuse(np.bincount(items.codes)[items.codes] > 1, label, "is on another line too")
    scores = orient(
        read_numbers(table, [name for name in names if name != label]), lower, higher, table.path
    )
    if missing := int(scores.isna().sum().sum()):
        log.info(f"{table.path}: {missing:,} of {scores.size:,} scores are missing.")
    ballots = Ballots.from_places(list(items), to_places(scores.T), np.ones(scores.shape[1]))
    return replace(ballots, unranked="unseen"), [label]
