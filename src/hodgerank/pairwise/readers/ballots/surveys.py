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
from hodgerank.pairwise.readers.pairs import note_lookalikes

log = logging.getLogger(__name__)


def drop_captions(table: Table) -> tuple[Table, dict[str, str]]:
    """Drop the rows of questions and import codes that Qualtrics puts under the header. Return each question too."""
    if len(table) < 3 or not table.columns[0][1].at(1).startswith('{"ImportId"'):
        return table, {}
    return table.take(np.arange(len(table)) > 1), {
        name: column.at(0) for name, column in table.columns
    }


def read_ranks(table: Table, names: Sequence[str]) -> np.ndarray:
    """Return the ranks, of shape (voters, candidates), with zero for an empty cell."""
    columns = []
    for name in names:
        codes, texts = table[name]
        ranks = np.array(
            [0 if is_empty(text) else rank_in(text) or -1 for text in texts], np.int16
        )[codes]
        table.refuse(
            ranks < 0,
            name,
            "is not a rank from 1 up (leave the cell empty if the item is not ranked)",
        )
        columns.append(ranks)
    return np.column_stack(columns)


def doubt_about_ranks(table: Table, names: Sequence[str]) -> str | None:
    """Say why the columns may hold something other than ranks, such as ratings or another question's answers."""
    ranks = np.sort(read_ranks(table, names), axis=1)
    steps, position = np.diff(ranks, axis=1, prepend=0), (ranks > 0).cumsum(axis=1)
    if (
        skips := ((steps > 1) & (ranks != position)).any(axis=1)
    ).any():  # both 1, 1, 2 and 1, 1, 3 are rankings
        return f"a rank is skipped in {table.where(skips.argmax())}"
    tied = ((steps == 0) & (ranks > 0)).any(axis=1)
    return "many rows have ties" if 2 * tied.sum() >= np.count_nonzero(ranks.any(axis=1)) else None


def read_choices(table: Table, names: Sequence[str], counts: np.ndarray) -> Ballots:
    """Read columns of names, in the order of their numbers if they have any, and otherwise as given."""
    numbers = [number for name in names if (number := choice_number(name)) is not None]
    if len(numbers) == len(names):
        if len(set(numbers)) < len(numbers):
            twice = [
                name
                for name, number in zip(names, numbers, strict=True)
                if numbers.count(number) > 1
            ]
            raise InputError(
                f"{table.path} has several rankings ({', '.join(twice[:4])}): set columns to those of one"
            )
        names = [names[index] for index in np.argsort(numbers)]
    marks = pd.concat(
        [pd.Series(table.labels(name)).astype(object) for name in names],
        keys=range(1, len(names) + 1),
    )
    marks = marks.dropna()
    # None and NA could be candidates, so only marks without letters and the words of election files are blanks.
    blanks = [
        text for text in marks.unique() if is_empty(text) and text.lower() not in ("none", "na")
    ]
    codes, labels = pd.factorize(marks := marks[~marks.isin(blanks)])
    check_items(len(labels), table.path)
    note_lookalikes(labels, table.path)
    places, rows = (marks.index.get_level_values(level).to_numpy() for level in (0, 1))
    if (again := pd.Index(rows * len(labels) + codes).duplicated()).any():
        log.warning(
            f"{table.where(rows[again].min())}: an item is ranked twice, and only its highest place "
            f"counts (such ballots: {len(set(rows[again])):,})."
        )
    matrix = sparse.csr_array(
        (places[~again], (rows[~again], codes[~again])), shape=(len(table), len(labels))
    )
    return Ballots.from_places(list(labels), matrix, counts)
