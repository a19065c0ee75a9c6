"""Read the ids of competitors and contests, and make ids for the contests that have none."""

import re

import numpy as np
import pandas as pd

from hodgerank.contests.reading.interface import SourceFile
from hodgerank.io.tables import Cells, Table
from hodgerank.io.tables.header import snake_case

NO_NAME = "(no name)"
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+[1-9]\d")
_WHOLE = re.compile(r"\d+[.,]0")


def read_ids(table: Table, column: str, required: bool = True) -> Cells:
    """Read names or ids, undoing a spreadsheet's 7.0 for 7 and a word processor's curled apostrophe."""
    cells = table[column]
    if "E+" in cells.joined:
        problem = "is an id that a spreadsheet has rounded: export the column as text"
        table.refuse(cells.where(_ROUNDED.fullmatch), column, problem)
    if all(_WHOLE.fullmatch(text) or text in (NO_NAME, "") for text in cells.texts):
        cells = cells.map(lambda text: text if text == NO_NAME else text[:-2])
    elif "\u2019" in cells.joined:
        cells = cells.map(lambda text: text.replace("\u2019", "'"))
    if required:
        table.refuse_empty(cells.is_blank(), column)
    return cells


def make_race_ids(
    table: Table, source: SourceFile, day: np.ndarray, off: pd.Categorical | None
) -> Cells:
    """Make ids such as 20200603-kempton-aw-1300, whether the course is written `Kempton (AW)` or `kempton-aw`."""
    parts = []
    if "course" in source.fields:
        course = table.text(source.column("course"))
        parts.append(Cells(course.codes, np.array([*map(slug, course.categories)])))
    if "race_number" in source.fields or off is None:
        column, label = source.column("race_number"), table.labels(source.column("race_number"))
    else:
        column, label = source.column("off"), off
    table.refuse(
        label.isna(), column, "gives no value, and one is needed where there is no race_id"
    )
    parts.append(Cells(label.codes, np.array([text.replace(":", "") for text in label.categories])))

    contest = pd.factorize(day)[0]
    for part in parts:
        contest = pd.factorize(contest * len(part.texts) + part.codes)[0]
    first = np.unique(contest, return_index=True)[1]
    texts = [compact_dates(day[first]), *(part.texts[part.codes[first]].tolist() for part in parts)]
    ids = map("-".join, zip(*texts, strict=True))
    return Cells.of(list(ids)).take(contest)


def slug(name: str) -> str:
    return snake_case(name).replace("_", "-")


def compact_dates(dates: np.ndarray) -> np.ndarray:
    """Write each date like 20200603."""
    days, codes = np.unique(dates.astype("datetime64[D]"), return_inverse=True)
    return np.strings.replace(days.astype(str), "-", "").astype(object)[codes]
