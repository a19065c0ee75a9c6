"""Detect the layout of a table of ballots or scores, and read it."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hodgerank.errors import InputError
from hodgerank.io.labels import listed
from hodgerank.io.tables import Table
from hodgerank.io.tables.options import advise
from hodgerank.pairwise.readers.ballots.columns import (
    ITEM,
    METADATA,
    NUMBER,
    SUMMARY,
    choice_number,
    is_named,
    number_columns,
    rank_columns,
    select,
    share_names,
    without_question,
)
from hodgerank.pairwise.readers.ballots.rankings import Ballots, check_items
from hodgerank.pairwise.readers.ballots.scores import orient, read_numbers, to_places
from hodgerank.pairwise.readers.ballots.surveys import (
    doubt_about_ranks,
    drop_captions,
    read_choices,
    read_ranks,
)
from hodgerank.pairwise.readers.pairs import read_counts

log = logging.getLogger(__name__)

LAYOUTS = {
    "ranks": "a row is a voter, a column is an item, and 1 is best",
    "ratings": "a row is a voter, a column is an item, and higher is better",
    "choices": "a row is a voter, and its cells name the first choice, the second and so on",
    "scores": "a row is an item, and a column is a benchmark or judge",
}
_IF_PAIRS = (
    "If a row is one comparison of two items, set `names` and its result, or `winner` and `loser`, "
    "instead"
)
_COUNTS = ("weight", "count", "voters", "frequency", "freq")
_SUMMARY_ROW = re.compile(r"((grand )?totals?|sum|average|avg|mean|median):?", re.I)
_IN_ORDER_OF_MERIT = re.compile(r"rank|pref|(st|nd)\W?choice|\]", re.I)


def table_ballots(
    table: Table,
    layout: str | None,
    *,
    columns: Sequence[str] | None = None,
    weight: str | None = None,
    lower_is_better: Sequence[str] = (),
    higher_is_better: Sequence[str] = (),
) -> Ballots | None:
    """Read the table in one of `LAYOUTS`. With none given, detect it or return None."""
    table, captions = drop_captions(_drop_summaries(table))
    count = _count_column(table, weight)
    names = [name for name in table if name != count]
    answers = [name for name in names if not is_named(METADATA, name)]
    names = select(names, columns, "columns") if columns else answers
    layout = layout or _detect_layout(table, names, chosen=bool(columns))
    if layout is None:
        return None

    directions = {"lower_is_better": lower_is_better, "higher_is_better": higher_is_better}
    of_other_layouts = {"weight": weight} if layout == "scores" else directions
    for option, given in of_other_layouts.items():
        if given:
            raise InputError(f"{option} has no effect on {table.path}, where {LAYOUTS[layout]}")
    if not columns:
        names = _default_columns(table, names, layout)
    if len(names) < (1 if layout == "scores" else 2):
        raise InputError(
            f"{table.path} has too few columns of {layout}: set `columns`, from {listed([*table])}"
        )

    if layout == "scores":
        ballots = _read_scores(table, names, lower_is_better, higher_is_better)
        used = [*names, _label_column(table)]
    else:
        counts = read_counts(table, count, "weight") if count else np.ones(len(table))
        ballots = _read_voters(table, layout, names, captions, counts)
        used = [*names, count]
    if not ballots.counts @ ballots.lengths:
        raise InputError(
            f"{table.path} has no ballot that ranks an item and has a weight above zero"
        )
    unused = listed([name for name in table if name not in used])
    note = f" Columns not used: {unused}." if unused else ""
    log.info(f"{table.path}: read as {layout}: {LAYOUTS[layout]}.{note}")
    return ballots


def _count_column(table: Table, weight: str | None) -> str | None:
    """Return the column that says how many voters cast each row, as the table spells it."""
    wanted = [weight] if weight else [name for name in _COUNTS if name in table]
    return select(list(table), wanted[:1], "weight")[0] if wanted else None


def _drop_summaries(table: Table) -> Table:
    """Drop rows of totals or averages. The table reader keeps those that have no empty cell."""
    first, *rest = table.cells.values()
    is_summary = first.where(_SUMMARY_ROW.fullmatch)
    is_summary[0] = False
    if not is_summary.any():
        return table
    for cells in rest:
        is_summary &= cells.where(lambda text: not text or NUMBER.fullmatch(text))
    for row in np.flatnonzero(is_summary):
        log.warning(f"{table.where(row)} is left out, as a summary of the other rows.")
    return table.take(~is_summary)


def _default_columns(table: Table, names: list[str], layout: str) -> list[str]:
    """Return those of `names` that look like the columns of a layout."""
    if layout == "choices":
        return [name for name in names if choice_number(name) is not None]
    if layout == "ranks":
        return rank_columns(table.cells, names)
    names = [name for name in names if not is_named(SUMMARY, name)]
    if layout == "scores":
        names = [name for name in names if not is_named(ITEM, name)]
    return number_columns(table.cells, names)


def _detect_layout(table: Table, names: list[str], chosen: bool) -> str | None:
    """Apply the three rules for choices, scores and ranks, in that order.

    Args:
        table: The table.
        names: The columns that may hold ballots.
        chosen: Whether the user picked them.

    Returns:
        The layout, or None if the table seems to hold something else, such as pairs.

    Raises:
        InputError: If it has columns of numbers that no rule settles.
    """
    found = {layout: _default_columns(table, names, layout) for layout in LAYOUTS}
    has_numbers = found["ranks"] or found["ratings"]
    if _holds_choices(table, found["choices"]) or (chosen and not has_numbers):
        return "choices"
    label = _label_column(table)
    if label and found["ratings"] and set(found["ratings"]) <= set(table[label].texts):
        return None  # a matrix of wins
    like_pairs = not chosen and _is_like_pairs(table, names)
    varied = [name for name in found["scores"] if len(table[name].texts) > 1]
    if label and is_named(ITEM, label) and not like_pairs and len(varied) > (0 if chosen else 1):
        return "scores"

    reason = ""
    if len(found["ranks"]) > (2 if like_pairs else 1):  # two such columns may be a match's goals
        doubt = doubt_about_ranks(table, found["ranks"])
        if doubt is None and (not chosen or found["ranks"] == names):
            return "ranks"
        reason = f", since {doubt}" if doubt else ""
    possible = [layout for layout in LAYOUTS if len(found[layout]) > 1]
    if like_pairs or not possible or not (label or chosen or found["ranks"]):
        return None
    formats = advise("format", [f"{layout} ({LAYOUTS[layout]})" for layout in possible])
    numbers = listed(found["ratings"] or found["ranks"])
    raise InputError(
        f"{table.path} can be read in more than one way{reason}: {formats}. To use only some of "
        f"{numbers}, set `columns`. {_IF_PAIRS}. For a row for each voter and item, set `voter` "
        "and `item`"
    )


def _holds_choices(table: Table, choices: list[str]) -> bool:
    """Return whether the columns that are headed like choices hold a ranking of names."""
    # The two sides of a pair may be headed `first` and `second`, or `choice1` and `choice2`.
    fewest = 2 if all(map(_IN_ORDER_OF_MERIT.search, choices)) else 3
    if len(choices) < fewest or number_columns(table.cells, choices):
        return False
    others = [name for name in table if name not in choices]
    return not share_names(table.cells, choices, others)  # as one that picks a winner would


def _is_like_pairs(table: Table, names: list[str]) -> bool:
    has_result = any(name in table for name in ("winner", "loser", "margin"))
    return has_result or share_names(table.cells, names, names)


def _label_column(table: Table) -> str | None:
    """Return the column that names the rows: one like `model`, or the first of distinct text."""
    for name in table:
        if is_named(ITEM, name):
            return name
    columns = table.cells
    for name, cells in columns.items():
        if len(cells.texts) == len(table) and not number_columns(columns, [name]):
            return name
    return None


def _read_voters(
    table: Table, layout: str, names: list[str], captions: dict[str, str], counts: np.ndarray
) -> Ballots:
    """Return a ballot for each row."""
    if layout == "choices":
        return read_choices(table, names, counts)
    labels = without_question([captions.get(name) or name for name in names])
    if len(set(labels)) < len(labels):
        labels = names
    if layout == "ranks":
        return Ballots.from_places(labels, read_ranks(table, names), counts)
    return Ballots.from_places(labels, to_places(read_numbers(table, names)), counts)


def _read_scores(
    table: Table, names: list[str], lower: Sequence[str], higher: Sequence[str]
) -> Ballots:
    """Return a ballot for each column. A missing score is no loss, so it is unseen."""
    label = _label_column(table)
    if label is None:
        raise InputError(f"{table.path} has no column that names each item once: head one `item`")
    check_items(len(table), table.path)
    items = table.text(label)
    table.refuse(np.bincount(items.codes)[items.codes] > 1, label, "is on another line too")
    scores = read_numbers(table, [name for name in names if name != label])
    scores = orient(scores, lower, higher, table.path)
    missing = int(scores.isna().sum().sum())
    if missing:
        verb = "is" if missing == 1 else "are"
        log.info(f"{table.path}: {missing:,} of {scores.size:,} scores {verb} missing.")
    ballots = Ballots.from_places(list(items), to_places(scores.T), np.ones(scores.shape[1]))
    return replace(ballots, unranked="unseen")
