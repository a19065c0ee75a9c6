"""The checks that races and matches share, and the table in which both end."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.reading.audit import Audit
from hodgerank.contests.reading.interface import KEYS, Format, SourceFile, Unreadable
from hodgerank.contests.groups import Groups
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.sport import Sport
from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.io.tables.cells import without_unused

LONE_DAYS = 180  # a day this far from all others gets a warning
MAX_WORDS = 200_000  # a column with more holds comments, not the levels of a factor


def runs_table(columns: Mapping[str, Any], format: Format) -> pd.DataFrame:
    """Return all but the working columns, with the standard ones in front, and without unused categories."""
    first = [*KEYS, "position", "won", *format.measures]
    runs = pd.DataFrame(
        {name: columns[name] for name in [*first, *columns] if not name.startswith("_")}, copy=False
    )
    for name in runs.select_dtypes("category"):
        runs[name] = without_unused(runs[name].array)
    return runs


def refuse_unreadable(sources: Sequence[SourceFile], rows: int) -> None:
    """Refuse a field's unreadable cells if they are over a hundredth of all rows, or a tenth of one file's."""
    for field, files, texts in _unreadable(sources):
        worst = max(files.values(), key=lambda file: file.texts.total() / file.rows)
        if texts.total() > rows / 100 or worst.texts.total() > max(2, worst.rows / 10):
            advice = f"If they are codes, say what they stand for under `values: {{{field}: ...}}`"
            raise InputError(
                f"{worst.error}. Unreadable, with their counts: {_with_counts(texts, 100)}. {advice}"
            )


def count_unreadable(audit: Audit) -> None:
    """Count the rows in which a cell was taken as missing."""
    for field, files, texts in _unreadable(audit.sources):
        places = np.concatenate(
            [(file << 32) + odd.lines.astype(np.int64) for file, odd in files.items()]
        )
        rows = np.isin((audit["_file"].astype(np.int64) << 32) + audit["_line"], places)
        audit.warn(
            f"unreadable values of {field}", rows, "taken as missing: {}", _with_counts(texts, 10)
        )


def _unreadable(
    sources: Sequence[SourceFile],
) -> Iterator[tuple[str, dict[int, Unreadable], Counter[str]]]:
    """Yield each field that has unreadable cells, with those cells by file, and the count of each text."""
    for field in dict.fromkeys(field for source in sources for field in source.unreadable):
        files = {
            file: source.unreadable[field]
            for file, source in enumerate(sources)
            if field in source.unreadable
        }
        yield field, files, sum((odd.texts for odd in files.values()), Counter[str]())


def _with_counts(texts: Counter[str], most: int) -> str:
    """List texts with their counts, the commonest first."""
    shown = ", ".join(f"{text[:30]!r} ({count:,})" for text, count in texts.most_common(most))
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def check_dates(audit: Audit) -> None:
    """Warn of a day far from all others: a mistyped year may move the default holdout."""
    days = np.unique(audit["date"][audit.starts])
    gaps = np.diff(days) > np.timedelta64(LONE_DAYS, "D")
    lone = days[np.r_[True, gaps] & np.r_[gaps, True]] if 2 * gaps.sum() < len(gaps) else days[:0]
    treatment = "used as given; the year may be mistyped"
    audit.warn(
        f"contest days over {LONE_DAYS} days from any other",
        np.isin(audit["date"], lone),
        treatment,
    )


def unify_case(audit: Audit) -> None:
    """Give a further column's `GOOD` and `good.` the commonest spelling. Codes such as `b` and `B` stay apart."""
    changed = np.zeros(len(audit.rows), dtype=bool)
    for name in audit.rows.select_dtypes("category").columns.difference(
        [*audit.format.columns, "name"]
    ):
        text = audit.rows[name].array
        words = text.categories.tolist() if len(text.categories) <= MAX_WORDS else []
        keys = [
            key if word[2:] else word for word, key in zip(words, fold_names(words), strict=True)
        ]
        if len(set(keys)) < len(keys):
            uses = pd.Series(np.bincount(text.codes[text.codes >= 0], minlength=len(keys)))
            commonest = np.append(uses.groupby(np.array(keys)).transform("idxmax"), -1)[text.codes]
            changed |= commonest != text.codes
            audit.rows[name] = without_unused(
                pd.Categorical.from_codes(commonest, dtype=text.dtype)
            )
    audit.note(
        "further columns' words in another letter case", changed, "given the commonest spelling"
    )


class Checked(NamedTuple):
    runs: pd.DataFrame
    counts: pd.DataFrame
    sources: Sequence[SourceFile]
    sport: Sport


def usable_runs(runs: pd.DataFrame) -> np.ndarray:
    groups = Groups.of(runs["race_id"])
    odds = runs["odds"].to_numpy(float)
    fails = (groups.size < 2) | (groups.sum(runs["won"].to_numpy()) == 0)
    if not np.isnan(odds).all():
        fails |= groups.any(~(odds >= 1)) | MARKETS["win"].impossible_books(odds, groups)
    if "completed" in runs:
        fails |= groups.any(runs["completed"].to_numpy() == 0)
    if "ran" in runs:
        fails |= groups.size < groups.max(runs["ran"].to_numpy())
    return groups.spread(~fails)
