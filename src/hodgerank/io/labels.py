"""Fold users' names for comparison, and shorten them for display."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import accumulate

MOST_LISTED = 50
# Accents, apostrophes, and the points and hyphens that are not part of a number.
_PUNCTUATION = [r"[\u0300-\u036f'`\u2018\u2019]", r"\.(?!\d)", r"-(?<=[a-z]-)(?=[a-z])"]


def fold_names(names: Sequence[str], *, loosely: bool = False) -> list[str]:
    """Return keys that are equal for names that differ only in case, width or a final full stop.

    `loosely` also ignores spacing, accents, punctuation and the zeros that a spreadsheet adds to a
    number or drops.

    >>> fold_names(["AYR", "Ayr.", "St. Ives"])
    ['ayr', 'ayr', 'st. ives']
    >>> fold_names(["O'Hara Óg", "007", "7.0", "0"], loosely=True)
    ['oharaog', '7', '7', '0']
    """
    # Folding one string is ten times quicker than folding each name, which has no line break.
    text = unicodedata.normalize("NFKD", "\n".join(["", *names, ""])).casefold()
    if loosely:
        for pattern in _PUNCTUATION:
            text = re.sub(pattern, "", text)
        text = text.replace(" ", "").replace(".0\n", "\n")
        text = re.sub(r"\n0+(?=\d)", "\n", text)
    return text.replace(".\n", "\n").split("\n")[1:-1]


def lookalike_groups(names: Sequence[str]) -> list[list[int]]:
    """List the positions of each group of names that may be one name, typed in several ways.

    >>> lookalike_groups(["Ashby", "Elm", "ASHBY", "Ashby."])
    [[0, 2, 3]]
    """
    keys = fold_names(names, loosely=True)
    if len(set(keys)) == len(keys):
        return []
    groups = defaultdict(list)
    for position, key in enumerate(keys):
        groups[key].append(position)
    return [group for group in groups.values() if len(group) > 1]


def short_name(item: object, most: int, end: int = 0) -> str:
    """Return a name on one line, at most `most` letters wide.

    It has none of the control characters that SVG forbids. A Chinese character is two letters wide.
    A name that is cut keeps its last `end` letters.

    >>> short_name("Golden\\x01\\n Sixty", 20), short_name("Golden Sixty", 7)
    ('Golden Sixty', 'Golden…')
    >>> short_name("金鎗六十號", 7, end=2)
    '金鎗…號'
    """
    printable = "".join(letter if letter.isprintable() else " " for letter in str(item))
    name = " ".join(printable.split())
    widths = [2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in name]
    if sum(widths) <= most:
        return name
    head = sum(width < most - end for width in accumulate(widths))
    tail = sum(width <= end for width in accumulate(reversed(widths)))
    return f"{name[:head]}…{name[len(name) - tail :]}"


def listed(names: Collection[str]) -> str:
    """Join names for a message, and count those that are too many to show."""
    shown = ", ".join(list(names)[:MOST_LISTED])
    if len(names) > MOST_LISTED:
        return f"{shown} and {len(names) - MOST_LISTED:,} more"
    return shown
