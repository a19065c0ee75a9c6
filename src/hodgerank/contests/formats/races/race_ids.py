"""Make ids for the races that have none, match them across files, and order them."""

import re

import numpy as np
import pandas as pd

from hodgerank.contests.formats.entries import Entries
from hodgerank.contests.formats.ids import compact_dates, slug
from hodgerank.contests.formats.keys import day_numbers, first_rows, repeats
from hodgerank.contests.formats.source import SourceFile
from hodgerank.io.tables import Cells, Table
from hodgerank.io.tables.cells import sorting_order, without_unused

_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)


def make_ids(
    table: Table, source: SourceFile, dates: np.ndarray, off: pd.Categorical | None
) -> Cells:
    """Make ids such as 20200603-kempton-aw-1300, for a course `Kempton (AW)` or `kempton-aw`."""
    parts = []
    if "course" in source.fields:
        course = table.text(source.column("course"))
        parts.append(Cells(course.codes, np.array([slug(name) for name in course.categories])))
    if "contest_number" in source.fields or off is None:
        column = source.column("contest_number")
        label = table.labels(column)
    else:
        column = source.column("off")
        label = off
    problem = "gives no value, and one is needed where there is no race_id"
    table.refuse(label.isna(), column, problem)
    parts.append(Cells(label.codes, np.array([text.replace(":", "") for text in label.categories])))

    race, _ = pd.factorize(dates)
    for part in parts:
        race, _ = pd.factorize(race * len(part.texts) + part.codes)
    _, first = np.unique(race, return_index=True)
    texts = [part.texts[part.codes[first]].tolist() for part in parts]
    ids = ["-".join(words) for words in zip(compact_dates(dates[first]), *texts, strict=True)]
    return Cells.of(ids).take(race)


def shared_ids(entries: Entries) -> pd.Categorical:
    """Give a race the id of one in an earlier file that has its day and most of its competitors.

    Where both files give ids, the places must agree too: the two may be a heat and its final.
    """
    ids = entries["contest_id"]
    if not _files_overlap(entries):
        return ids
    appearances = day_numbers(entries["date"]) * len(entries) + entries["competitor"].codes
    if not repeats(appearances).any():
        return ids

    race = entries.codes("contest_id")
    file = entries.file
    first = first_rows(appearances)
    position = entries["position"].codes
    has_made_ids = np.array(["contest_id" not in source.fields for source in entries.sources])
    alike = has_made_ids[file] | has_made_ids[file[first]] | (position == position[first])
    again = np.flatnonzero((race != race[first]) & (file != file[first]) & alike)
    if not len(again):
        return ids

    listing = first_rows(race * len(entries.sources) + file)
    size = np.bincount(listing)
    pairs = [listing[again], listing[first[again]]]
    (later, earlier), in_common = np.unique(pairs, axis=1, return_counts=True)
    is_same = 2 * in_common > np.minimum(size[later], size[earlier])
    renamed = np.arange(len(ids.categories))
    for copy, original in zip(race[later[is_same]], race[earlier[is_same]], strict=True):
        renamed[copy] = renamed[original]
    return without_unused(pd.Categorical.from_codes(renamed[race], dtype=ids.dtype))


def _files_overlap(entries: Entries) -> bool:
    """Say whether the periods of any two files have a day in common."""
    files = np.arange(len(entries.sources), dtype=entries.file.dtype)
    starts = entries.file.searchsorted(files)
    dates = entries["date"].view(np.int64)
    first_days = np.sort(np.minimum.reduceat(dates, starts))
    last_days = np.sort(np.maximum.reduceat(dates, starts))
    return bool((first_days[1:] <= last_days[:-1]).any())


def natural_ranks(ids: pd.Categorical) -> np.ndarray:
    """Rank ids with their digits read as numbers, so that R2 comes before R10."""
    joined = "\n".join(ids.categories.tolist())
    patterns = set(joined.translate(_DIGITS_TO_ZERO).split("\n"))
    if len(patterns) == 1:  # then the order of their text is right
        return ids.codes
    parts = re.split(r"([0-9]+)", joined)
    parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
    padded = "".join(parts).split("\n")
    return np.argsort(sorting_order(padded))[ids.codes]
