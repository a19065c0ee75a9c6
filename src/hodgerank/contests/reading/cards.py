"""What sets a card apart from results: how it marks a non-runner, and what is worth saying of it."""

import logging
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.reading.columns import Source
from hodgerank.contests.reading.positions import is_non_runner
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key

log = logging.getLogger(__name__)

EXPECTED = ["races with no winner", "runners with no position", "runners with no odds", "races with no distance"]
_WORD = re.compile(r"non[- ]?(?:runner|starter)|scratched|withdrawn", re.I)
_MARK = re.compile(rf"n/?r|scr|{_WORD.pattern}", re.I)
_AFTER_A_NAME = re.compile(rf".+(?:[(\[](?:{_MARK.pattern})[)\]]| - (?:{_MARK.pattern}))", re.I)
# Elsewhere NR may be a rating's "not rated", or a trainer's initials.
_MARKED_IN = re.compile(
    r"(horse|runner|program|card|saddle|cloth|saddlecloth|tab)?(no|num|number)|#|draw|stall|barrier"
    r"|(jockey|rider)(name)?|status|notes?"
)


def marked_non_runners(table: Table, source: Source) -> np.ndarray:
    """With no position to mark them in, people use the odds, the number, the jockey, the name or a further column."""
    marked = table[source.column("horse")].where(_AFTER_A_NAME.fullmatch)
    if "odds" in source.fields:
        marked |= table[source.column("odds")].where(is_non_runner)
    for name, cells in table.cells.items():
        if column_key(name) != column_key(source.column("horse")):
            marked |= cells.where((_MARK if _MARKED_IN.fullmatch(column_key(name)) else _WORD).fullmatch)
    for name, cells in table.cells.items():
        if (doubtful := cells.where(_MARK.fullmatch) & ~marked).any():
            log.warning(
                f"{table.path}, line {table.lines[doubtful.argmax()]}, column {name}: the horse is taken to run, "
                f"though the cell is {cells.texts[cells.codes[doubtful.argmax()]]!r}. If it does not, remove its row."
            )
    return marked


def tell_non_runners(horses: pd.Categorical, races: pd.Categorical) -> None:
    if len(horses):
        named = ", ".join(f"{horse} in race {race}" for horse, race in zip(horses, races, strict=True))
        log.warning(f"Left out as non-runners: {named}.")


def tell_reading(sources: Sequence[Source], counts: pd.DataFrame) -> None:
    for way in filter(None, dict.fromkeys(source.renamed() for source in sources)):
        log.info(f"In the card: {way}.")
    for doubt in counts[(counts["status"] == "doubted") & ~counts["what"].isin(EXPECTED)].itertuples():
        log.warning(f"Doubted in the card: {doubt.what} (races: {doubt.races}; first in {doubt.example}).")
