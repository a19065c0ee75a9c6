"""Make one consistent history of the stacked entries: mark what is there twice, and order it."""

import numpy as np
import pandas as pd

from hodgerank.contests.formats.entries import (
    Copies,
    Entries,
    Status,
    is_entered,
    refuse_large_contests,
    took_part,
)
from hodgerank.contests.formats.fields import SettingNeeded, key_of
from hodgerank.contests.formats.interface import Format
from hodgerank.contests.formats.keys import first_rows, repeats
from hodgerank.errors import InputError
from hodgerank.io.tables import Cells


def merge(entries: Entries, format: Format) -> None:
    """Give repeated and copied entries that status, and put the contests in time order.

    Raises:
        InputError: If nobody took part, or the files contradict themselves or each other.
    """
    contest = entries.codes("contest_id")
    first_of_contest = first_rows(contest)
    _refuse_two_dates(entries, first_of_contest)
    if not took_part(entries.status).any():
        raise InputError(entries.sport.say(format.nothing_to_keep, path=entries.sources[0].path))

    in_later_file = entries.file != entries.file[first_of_contest]
    if in_later_file.any():
        _mark_repeats(entries, first_rows(contest * len(entries.sources) + entries.file))
        _mark_copies(entries, in_later_file, format)
    else:
        _mark_repeats(entries, first_of_contest)
    _order(entries, contest, first_of_contest, format)


def _refuse_two_dates(entries: Entries, first_of_contest: np.ndarray) -> None:
    dates = entries["date"]
    as_numbers = dates.view(np.int64)  # so that two missing dates are equal
    differs = as_numbers != as_numbers[first_of_contest]
    if not differs.any():
        return
    row = differs.argmax()
    earlier = first_of_contest[row]
    message = entries.sport.say(
        "{where}: {contest} {id!r} is on two dates, {here} here and {there} in {elsewhere}; "
        "each {contest} needs an id of its own. If it is the {contest}'s number on its day, "
        "give the column as {key} under `columns`",
        where=entries.where(row, "date"),
        id=entries["contest_id"][row],
        here=dates[row].astype("datetime64[D]"),
        there=dates[earlier].astype("datetime64[D]"),
        elsewhere=entries.where(earlier, "date"),
        key=key_of("contest_number"),
    )
    raise SettingNeeded(message)


def _mark_repeats(entries: Entries, listing: np.ndarray) -> None:
    """Mark an entry that its file has already given, and refuse it if the two rows differ.

    `listing` is a number that is the same for the entries of one contest in one file.
    """
    entered = np.flatnonzero(is_entered(entries.status))
    names = entries["competitor"]
    keys = listing[entered] * len(names.categories) + names.codes[entered]
    is_repeat = repeats(keys)
    if not is_repeat.any():
        return
    later = entered[is_repeat]
    earlier = entered[first_rows(keys)[is_repeat]]

    differs = entries.status[later] != entries.status[earlier]
    for column in entries.columns.values():
        values = column.codes if isinstance(column, pd.Categorical) else column
        both_missing = pd.isna(values[later]) & pd.isna(values[earlier])
        differs |= (values[later] != values[earlier]) & ~both_missing
    if differs.any():
        row = later[differs.argmax()]
        message = entries.sport.say(
            "{where}: {name!r} is in {contest} {id!r} twice, here and on line {line}, "
            "and the rows differ",
            where=entries.where(row, "competitor"),
            name=names[row],
            id=entries["contest_id"][row],
            line=entries.line[earlier[differs.argmax()]],
        )
        raise InputError(message)
    entries.status[later] = Status.REPEATED


def _mark_copies(entries: Entries, in_later_file: np.ndarray, format: Format) -> None:
    """Mark the entries that an earlier file has. A later file may supply those that it lacks."""
    contest = entries.codes("contest_id")
    rows = np.flatnonzero(np.isin(contest, contest[in_later_file]))
    counts = took_part(entries.status[rows])
    entry = contest[rows] * (len(entries) + 1) + entries.codes("competitor")[rows]
    original = first_rows(2 * entry + counts)
    format.refuse_different_copies(entries, Copies(rows, original))

    is_copy = in_later_file.copy()
    is_new = counts & (original == np.arange(len(rows)))
    is_copy[rows[is_new]] = False
    prior_reasons = format.left_out[: format.left_out.index(Status.COPY)]
    entries.status[is_copy & ~np.isin(entries.status, prior_reasons)] = Status.COPY

    ids = Cells(contest, np.asarray(entries["contest_id"].categories))
    refuse_large_contests(
        ids, took_part(entries.status), lambda row: entries.where(row, "contest_id"), entries.sport
    )


def _order(
    entries: Entries, contest: np.ndarray, first_of_contest: np.ndarray, format: Format
) -> None:
    """Order the contests by date, and then as the format says. Each keeps its entries' order."""
    rows = np.empty(contest.max() + 1, dtype=np.intp)
    rows[contest] = first_of_contest
    keys = [entries["date"][rows], *format.order_in_day(entries, rows)]
    rank = np.argsort(np.lexsort(keys[::-1]))
    order = np.argsort(rank[contest], kind="stable")
    if (np.diff(order) != 1).any():
        entries.keep(order)
