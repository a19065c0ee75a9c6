"""Read survey exports: a row per voter, and a column per candidate or per choice."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from hodgerank.errors import InputError
from hodgerank.io.tables import Table
from hodgerank.pairwise.readers.ballots.columns import choice_number, is_empty, rank_in
from hodgerank.pairwise.readers.ballots.rankings import Ballots, check_items
from hodgerank.pairwise.readers.labels import note_lookalikes

log = logging.getLogger(__name__)


def drop_captions(table: Table) -> tuple[Table, dict[str, str]]:
    """Drop the two rows that Qualtrics puts under the header. Return each question too."""
    _, first_column = table.columns[0]
    if len(table) < 3 or not first_column.at(1).startswith('{"ImportId"'):
        return table, {}
    questions = {name: column.at(0) for name, column in table.columns}
    return table.take(np.arange(len(table)) > 1), questions


def read_ranks(table: Table, names: Sequence[str]) -> np.ndarray:
    """Return the ranks, of shape (voters, candidates), with zero for an empty cell."""
    columns = []
    for name in names:
        codes, texts = table[name]
        ranks = np.array([_rank(text) for text in texts], np.int16)[codes]
        problem = "is not a rank from 1 up (leave the cell empty if the item is not ranked)"
        table.refuse(ranks < 0, name, problem)
        columns.append(ranks)
    return np.column_stack(columns)


def _rank(text: str) -> int:
    """Return 0 for an empty cell, and -1 for one that is not a rank."""
    if is_empty(text):
        return 0
    return rank_in(text) or -1


def doubt_about_ranks(table: Table, names: Sequence[str]) -> str | None:
    """Say why the columns may hold something other than ranks, such as ratings."""
    if any(choice_number(name) is not None for name in names):
        return "its columns are numbered like choices"
    try:
        ranks = np.sort(read_ranks(table, names), axis=1)
    except InputError as error:
        return str(error)
    steps = np.diff(ranks, axis=1, prepend=0)
    position = np.cumsum(ranks > 0, axis=1)
    skips = np.any((steps > 1) & (ranks != position), axis=1)  # 1, 1, 2 and 1, 1, 3 skip nothing
    if skips.any():
        return f"a rank is skipped in {table.where(skips.argmax())}"
    tied = np.any((steps == 0) & (ranks > 0), axis=1)
    if 2 * tied.sum() >= np.count_nonzero(ranks.any(axis=1)):
        return "many rows have ties"
    return None


def read_choices(table: Table, names: Sequence[str], counts: np.ndarray) -> Ballots:
    """Read columns of names, in the order of their numbers if they have any."""
    names = _in_order(table, names)
    columns = [pd.Series(table.labels(name)).astype(object) for name in names]
    marks = pd.concat(columns, keys=range(1, len(names) + 1)).dropna()
    # None and NA could be candidates, so they are not blanks here.
    blanks = [
        text for text in marks.unique() if is_empty(text) and text.lower() not in ("none", "na")
    ]
    marks = marks[~marks.isin(blanks)]
    codes, labels = pd.factorize(marks)
    check_items(len(labels), table.path)
    note_lookalikes(labels, table.path)
    places = marks.index.get_level_values(0).to_numpy()
    rows = marks.index.get_level_values(1).to_numpy()
    again = pd.Index(rows * len(labels) + codes).duplicated()
    if again.any():
        log.warning(
            f"{table.where(rows[again].min())}: an item is ranked twice, and only its highest "
            f"place counts (such ballots: {len(set(rows[again])):,})."
        )
    cells = rows[~again], codes[~again]
    matrix = sparse.csr_array((places[~again], cells), shape=(len(table), len(labels)))
    return Ballots.from_places(list(labels), matrix, counts)


def _in_order(table: Table, names: Sequence[str]) -> Sequence[str]:
    numbers = [choice_number(name) for name in names]
    if None in numbers:
        return names
    twice = [name for name, number in zip(names, numbers, strict=True) if numbers.count(number) > 1]
    if twice:
        raise InputError(
            f"{table.path} has several rankings ({', '.join(twice[:4])}): set columns to those of "
            "one"
        )
    return [names[index] for index in np.argsort(np.array(numbers))]
