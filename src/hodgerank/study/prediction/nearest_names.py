"""Find the known names that are most like an unknown one, whatever the order of its words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from hodgerank.io.labels import fold_names

MOST_SHOWN = 3
LEAST_LIKENESS = 0.3
NEARLY_AS_ALIKE = 0.8  # as a share of the likeness of the nearest
_ACCENT = re.compile(r"[\u0300-\u036f]")
_WORD = re.compile(r"\w+")


def nearest_names(names: Sequence[str], known: Iterable[str]) -> dict[str, list[str]]:
    """List the nearest `known` names to each name, the nearest first. A number has none.

    Likeness is Dice's coefficient of the names' runs of three letters.

    >>> nearest_names(["Jannik Sinner", "Zed"], ["Sinner J.", "Isner J.", "Alcaraz C."])
    {'Jannik Sinner': ['Sinner J.'], 'Zed': []}
    """
    known = sorted(name for name in known if not name.isdecimal())
    known_trigrams = _trigrams(known)
    holders = defaultdict(list)
    for number, trigrams in enumerate(known_trigrams):
        for trigram in trigrams:
            holders[trigram].append(number)

    nearest = {}
    for name, trigrams in zip(names, _trigrams(names), strict=True):
        shared: Counter[int] = Counter()
        for trigram in trigrams:
            shared.update(holders[trigram])
        likeness = {
            known[number]: 2 * count / (len(trigrams) + len(known_trigrams[number]))
            for number, count in shared.items()
        }
        likeness.pop(name, None)
        least = max(LEAST_LIKENESS, NEARLY_AS_ALIKE * max(likeness.values(), default=0))
        alike = sorted(other for other in likeness if likeness[other] >= least)
        nearest[name] = sorted(alike, key=likeness.__getitem__, reverse=True)[:MOST_SHOWN]
    return nearest


def _trigrams(names: Sequence[str]) -> list[set[str]]:
    """Split each name's words into runs of three. Padding lets an initial match its whole word."""
    found = []
    for name in fold_names(names):
        trigrams: set[str] = set()
        for word in _WORD.findall(_ACCENT.sub("", name)):
            padded = f"  {word} "
            trigrams.update(padded[start : start + 3] for start in range(len(word) + 1))
        found.append(trigrams)
    return found
