"""Read a labelled square table that counts the wins of each row's item over each column's."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables import Table, TableOptions, read_table
from hodgerank.io.tables.non_data_rows import is_total
from hodgerank.pairwise.readers.ballots.columns import guess_header
from hodgerank.pairwise.readers.labels import number_items
from hodgerank.pairwise.readers.pairs import Pairs, PairsSource, read_counts, with_weight


def read_matrix(source: PairsSource, options: TableOptions | None) -> Pairs:
    """Read the rows' labels from the first column, or from a square DataFrame's index.

    The diagonal is ignored, and an empty cell is no wins.
    """
    if isinstance(source, pd.DataFrame) and len(source) == len(source.columns):
        source = source.reset_index(allow_duplicates=True)
    table = read_table(source, options=options, guess_header=guess_header)
    table = _without_totals(table)
    # Each column is read alone, since labels such as `a` and `A` would count as one name.
    labels, *counts = (replace(table, columns=[column]) for column in table.columns)
    heading, *headings = (name for name, _ in table.columns)
    items, (item_of_row,) = number_items(labels, heading)
    names = pd.Index(labels[heading].spread())
    labels.refuse(names.duplicated(), heading, "is on an earlier line too")
    rows = names.get_indexer(headings)
    if (rows < 0).any():
        stray = headings[rows.argmin()]
        raise InputError(f"{table.path}: column {stray} of the matrix has no row of that name")
    columns_of_row = np.bincount(rows, minlength=len(names))
    labels.refuse(columns_of_row != 1, heading, "must head exactly one column of the matrix")

    wins = np.zeros((len(names), len(names)))
    for row, name, column in zip(rows, headings, counts, strict=True):
        others = np.arange(len(names)) != row
        wins[others, row] = read_counts(column.take(others), name, "count of wins", required=False)
    winner, loser = np.nonzero(wins > 0)
    a = item_of_row[winner]
    b = item_of_row[loser]
    pairs = Pairs(items, a, b, np.ones(len(a)), wins[winner, loser], row=table.lines[winner])
    return with_weight(pairs, table.path)


def _without_totals(table: Table) -> Table:
    """Drop a last row or column that is headed as the total of the others."""
    (_, labels), *counts = table.columns
    if len(table) and is_total(labels.at(len(table) - 1)):
        table = table.take(np.arange(len(table)) < len(table) - 1)
    if counts and is_total(counts[-1][0]):
        table = replace(table, columns=table.columns[:-1])
    return table
