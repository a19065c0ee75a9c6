"""Refuse unreadable cells where they are common, and count them where they are rare."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from hodgerank.contests.formats.audit import Audit
from hodgerank.contests.formats.fields import SettingNeeded, hint, key_of
from hodgerank.contests.formats.source import SourceFile, Unreadable
from hodgerank.errors import InputError

MOST_OF_ALL_ROWS = 0.01
MOST_OF_ONE_FILE = 0.1
ALWAYS_ALLOWED_IN_ONE_FILE = 2


def refuse_unreadable(sources: Sequence[SourceFile], rows: int) -> None:
    """Refuse a field with too many unreadable cells, in one file or in the `rows` of all."""
    for field, by_file in _by_field(sources).items():
        texts = _all_texts(by_file.values())
        worst = max(by_file.values(), key=lambda cells: cells.texts.total() / cells.rows)
        allowed_in_file = max(ALWAYS_ALLOWED_IN_ONE_FILE, MOST_OF_ONE_FILE * worst.rows)
        if texts.total() > MOST_OF_ALL_ROWS * rows or worst.texts.total() > allowed_in_file:
            problem = f"{worst.error}. Unreadable, with their counts: {_with_counts(texts, 100)}"
            if field == "date":
                raise InputError(f"{problem}. A date needs its year, month and day")
            problem += (
                ". If they are codes, say what they stand for under "
                f"`values: {{{key_of(field)}: ...}}`"
            )
            settings = ["values"]
            fields = sources[next(iter(by_file))].fields
            if field.endswith("_score") and "winner" in fields:
                scores = [each for each in fields if each.endswith("_score")]
                problem += f". To go by the winners alone, set {hint(dict.fromkeys(scores))}"
                settings.append("columns")
            raise SettingNeeded(problem, settings)


def count_unreadable(audit: Audit) -> None:
    """Count the entries in whose rows a cell was taken as missing."""
    entries = audit.entries
    for field, by_file in _by_field(entries.sources).items():
        odd_places = [_places(file, cells.lines) for file, cells in by_file.items()]
        audit.warn(
            "unreadable values of {key}",
            np.isin(_places(entries.file, entries.line), np.concatenate(odd_places)),
            "taken as missing: {texts}",
            key=key_of(field),
            texts=_with_counts(_all_texts(by_file.values()), 10),
        )


def _places(file: int | np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Make one number of a file and a line."""
    return (np.asarray(file, np.int64) << 32) + lines.astype(np.int64)


def _by_field(sources: Sequence[SourceFile]) -> dict[str, dict[int, Unreadable]]:
    """Return the unreadable cells by field, and then by the number of their file."""
    found: dict[str, dict[int, Unreadable]] = {}
    for file, source in enumerate(sources):
        for field, cells in source.unreadable.items():
            found.setdefault(field, {})[file] = cells
    return found


def _all_texts(columns: Iterable[Unreadable]) -> Counter[str]:
    return sum((cells.texts for cells in columns), Counter[str]())


def _with_counts(texts: Counter[str], most: int) -> str:
    """List texts with their counts, the commonest first."""
    shown = ", ".join(f"{text[:30]!r} ({count:,})" for text, count in texts.most_common(most))
    if len(texts) > most:
        return f"{shown} and {len(texts) - most:,} more"
    return shown
