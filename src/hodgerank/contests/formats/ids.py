"""Read the names of competitors and the ids of contests, and write the parts of new ids."""

import re

import numpy as np

from hodgerank.io.tables import Cells, Table
from hodgerank.io.tables.header import snake_case

NO_NAME = "(no name)"
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+[1-9]\d")
_WHOLE = re.compile(r"\d+[.,]0")


def read_ids(table: Table, column: str, required: bool = True) -> Cells:
    """Read names or ids, undoing a spreadsheet's 7.0 for 7 and a curled apostrophe."""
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


def slug(name: str) -> str:
    return snake_case(name).replace("_", "-")


def compact_dates(dates: np.ndarray) -> np.ndarray:
    """Write each date like 20200603."""
    days, codes = np.unique(dates.astype("datetime64[D]"), return_inverse=True)
    texts = np.strings.replace(days.astype(str), "-", "")
    return texts.astype(object)[codes]
