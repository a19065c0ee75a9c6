"""Rows that people put in a table and that are not data: units under the header, totals and notes at the foot."""

import re

from hodgerank.io.tables.cells import Cells
from hodgerank.io.tables.header import Header
from hodgerank.io.tables.spellings import number

LONGEST_FOOT = 10
_UNIT = re.compile(r"[(\[].*[)\]]|-|%|m|km|f|yds?|kg|lbs?|st|s|metres|meters|furlongs|lengths|decimal|points|pts", re.I)
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean):?", re.I)
_NOTE = re.compile(r"(sources?|notes?):.*|\(\d+ rows?( affected)?\)|```", re.I)


def asides(header: Header, columns: list[Cells]) -> list[int]:
    """Such rows, counting the header as 0. Each has an empty cell, so an item named Total is not one."""
    named = [cells for name, cells in zip(header.names, columns, strict=False) if name]
    rows = len(named[0].codes)

    def filled(row: int) -> list[str]:
        return [text for cells in named if (text := cells.texts[cells.codes[row]])]

    found = []
    for row in range(rows - 1, max(rows - 1 - LONGEST_FOOT, 1), -1):
        if texts := filled(row):
            if len(texts) == len(named) or not _is_foot(texts):
                break
            found.append(row)
    units = filled(1) if rows > 2 else []
    if units and all(map(_UNIT.fullmatch, units)) and not named[0].texts[named[0].codes[1]]:
        found.append(1)
    return found


def _is_foot(texts: list[str]) -> bool:
    if _TOTAL.fullmatch(texts[0]):
        return all(number(text, "point") is not None or number(text, "comma") is not None for text in texts[1:])
    return len(texts) == 1 and bool(_NOTE.fullmatch(texts[0]))
