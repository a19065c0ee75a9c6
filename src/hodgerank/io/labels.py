"""Fold users' names for comparison, and shorten them for display."""

import re
import unicodedata
from collections.abc import Sequence

# Accents, apostrophes, and the points and hyphens that are not part of a number.
_PUNCTUATION = [r"[\u0300-\u036f'`\u2018\u2019]", r"\.(?!\d)", r"-(?<=[a-z]-)(?=[a-z])"]


def fold_names(names: Sequence[str], *, loosely: bool = False) -> list[str]:
    """Return a key for each name, which is equal for names that differ only in case, width or a final full stop.

    `loosely` also ignores spacing, accents, punctuation and the zeros that a spreadsheet adds to a number or drops.

    >>> fold_names(["AYR", "Ayr.", "St. Ives"]), fold_names(["O'Hara Óg", "007", "7.0", "0"], loosely=True)
    (['ayr', 'ayr', 'st. ives'], ['oharaog', '7', '7', '0'])
    """
    # Folding one string is ten times quicker than folding each name. A name from a table has no line break.
    text = unicodedata.normalize("NFKD", "\n".join(["", *names, ""])).casefold()
    if loosely:
        for pattern in _PUNCTUATION:
            text = re.sub(pattern, "", text)
        text = re.sub(r"\n0+(?=\d)", "\n", text.replace(" ", "").replace(".0\n", "\n"))
    return text.replace(".\n", "\n").split("\n")[1:-1]


def short_name(item: object, most: int) -> str:
    """Return a name on one line of at most `most` characters, without the control characters that SVG forbids.

    >>> short_name("Golden\\x01\\n Sixty", 20), short_name("Golden Sixty", 7)
    ('Golden Sixty', 'Golden…')
    """
    name = " ".join("".join(letter if letter.isprintable() else " " for letter in str(item)).split())
    return name if len(name) <= most else name[: most - 1] + "…"
