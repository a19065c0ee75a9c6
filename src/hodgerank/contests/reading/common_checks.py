"""The checks that results get in every format."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import Audit
from hodgerank.contests.formats.entries import Entries, Status
from hodgerank.io.labels import fold_names, lookalike_groups

LONE_DAYS = 180  # a day this far from all others gets a warning
MAX_WORDS = 200_000  # a column with more holds comments, not the levels of a factor
LONGEST_CODE = 2  # the letter case of so short a text may have a meaning

# What the counts call the entries of each status that is left out, and why they are.
REASONS = {
    Status.NO_RESULT: ("{contests} with no result", "taken as not played"),
    Status.WALKOVER: ("walkovers", "they were not played"),
    Status.WITHDRAWN: ("withdrawn {competitors}", "they took no part"),
    Status.VOID: ("void {contests}", "the {contest} has no result"),
    Status.VACANT: ("rows with no name and no result", "they took no part"),
    Status.UNDATED: ("{contests} with no date", "a guessed date could leak a result"),
    Status.NAMELESS: ("{contests} without two different names", "they compare nobody"),
    Status.REPEATED: (
        "rows repeated exactly",
        "the row counts once; to keep them all, add a column that tells them apart",
    ),
    Status.SECOND_ENTRY: ("further entries of a {competitor}", "the best in the {contest} counts"),
    Status.COPY: ("copies of a {contest} in an earlier file", "the {contest} counts once"),
}


def leave_out(audit: Audit, status: Status) -> None:
    """Leave out the entries of one status. One void entry makes its whole contest void."""
    chosen = audit.entries.status == status
    if status == Status.VOID and chosen.any():
        chosen = audit.any_in_contest(chosen)
    what, treatment = REASONS[status]
    audit.leave_out(what, chosen, treatment)


def check_dates(audit: Audit) -> None:
    """Warn of a day far from all others: a mistyped year may move the default holdout."""
    dates = audit.entries["date"]
    days = np.unique(dates[audit.contests.start])
    is_long_gap = np.diff(days) > np.timedelta64(LONE_DAYS, "D")
    long_gaps_are_usual = 2 * is_long_gap.sum() >= len(is_long_gap)
    if long_gaps_are_usual:
        return
    is_lone = np.append(True, is_long_gap) & np.append(is_long_gap, True)
    audit.warn(
        "{contest} days over {days} days from any other",
        np.isin(dates, days[is_lone]),
        "used as given; the year may be mistyped",
        days=LONE_DAYS,
    )


def check_names(audit: Audit) -> None:
    """Warn of names that look like one competitor's. They are not merged: A1 and a1 may be ids."""
    names = audit.entries["competitor"]
    alike = [code for group in lookalike_groups(names.categories.tolist()) for code in group]
    audit.warn(
        "names that differ only in case, accents, punctuation or zeros",
        np.isin(names.codes, alike),
        "kept as different {competitors}; `values: {{horse: {{Old: New}}}}` merges two",
    )


def unify_case(audit: Audit, exempt: Collection[str]) -> None:
    """Give `GOOD` and `good.` their commonest spelling, in any column of text but the `exempt`."""
    entries = audit.entries
    changed = np.zeros(len(entries), dtype=bool)
    for name, column in entries.columns.items():
        if name in exempt or not isinstance(column, pd.Categorical):
            continue
        unified = _in_commonest_case(column, entries)
        if unified is not column:
            changed |= unified.codes != column.codes
            entries[name] = unified
    what = "further columns' words in another letter case"
    audit.note(what, changed, "given the commonest spelling")


def _in_commonest_case(text: pd.Categorical, entries: Entries) -> pd.Categorical:
    if len(text.categories) > MAX_WORDS:
        return text
    words = text.categories.tolist()
    pairs = zip(words, fold_names(words), strict=True)
    keys = [folded if len(word) > LONGEST_CODE else word for word, folded in pairs]
    if len(set(keys)) == len(keys):
        return text
    precedence = pd.Series(entries.precedence(text.codes, len(keys)))
    commonest = precedence.groupby(np.array(keys)).transform("idxmin")
    return pd.Categorical.from_codes(np.append(commonest, -1)[text.codes], dtype=text.dtype)
