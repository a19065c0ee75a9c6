"""Columns of text in which each distinct text is stored, tidied and parsed once."""

import operator
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hodgerank.io.tables.writing import unguard

TEXTS_AT_ONCE = 256
_PLAIN_DECIMALS = re.compile(r"(?:(?:-?[0-9]{1,15}+(?:\.[0-9]++)?+)?+\n)*+")


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as its distinct texts and each row's index into them."""

    codes: np.ndarray
    texts: np.ndarray

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.codes, self.texts))

    @classmethod
    def of(cls, texts: Sequence[str] | np.ndarray) -> "Cells":
        """Encode a text for each row. None or NaN gets the code -1, for `categorical` alone."""
        return cls.compact(*pd.factorize(np.asarray(texts, dtype=object)))

    @classmethod
    def compact(cls, codes: np.ndarray, texts: np.ndarray) -> "Cells":
        """Store the codes in the smallest signed type that holds them."""
        return cls(codes.astype(np.min_scalar_type(-len(texts) - 1)), texts)

    @classmethod
    def blank(cls, rows: int) -> "Cells":
        return cls(np.zeros(rows, dtype=np.int8), np.array([""], dtype=object))

    @property
    def cells(self) -> "Cells":
        """This column itself, so that it can stand where `Values` may."""
        return self

    @cached_property
    def joined(self) -> str:
        """The distinct texts, a line each. One search of this spares a call for each text."""
        return "\n".join([*self.texts.tolist(), ""])

    @cached_property
    def are_plain_decimals(self) -> bool:
        """Whether every text is blank or like -12.5."""
        return bool(_PLAIN_DECIMALS.fullmatch(self.joined))

    def at(self, row: int | np.integer) -> str:
        return self.texts[self.codes[row]]

    def spread(self) -> np.ndarray:
        """Return the text of each row."""
        return self.texts[self.codes]

    def take(self, rows: np.ndarray | slice) -> "Cells":
        """Return some rows, without the texts that they do not use."""
        codes = self.codes[rows]
        used = np.zeros(len(self.texts), dtype=bool)
        used[codes] = True
        if used.all():
            return Cells(codes, self.texts)
        renumbered = np.cumsum(used, dtype=codes.dtype) - 1
        return Cells(renumbered[codes], self.texts[used])

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        """Return whether each row's text passes the test."""
        return np.array([bool(test(text)) for text in self.texts], dtype=bool)[self.codes]

    def equals(self, text: str) -> np.ndarray:
        found = np.flatnonzero(self.texts == text)
        return self.codes == int(found[0]) if len(found) else np.zeros(len(self.codes), dtype=bool)

    def is_blank(self) -> np.ndarray:
        return self.equals("")

    def respelled(self, texts: Sequence[str] | np.ndarray) -> "Cells":
        """Replace each distinct text, and merge those that become equal."""
        merged, distinct = Cells.of(texts)
        return Cells(merged[self.codes], distinct)

    def map(self, change: Callable[[str], str]) -> "Cells":
        """Change each distinct text, and merge those that become equal."""
        return self.respelled([change(text) for text in self.texts])

    def categorical(self, missing: str | None = None) -> pd.Categorical:
        """Return the text with sorted categories, and no value for `missing` or the code -1."""
        order = sorting_order(self.texts)
        named = order if missing is None else order[self.texts[order] != missing]
        rank = np.full(len(self.texts) + 1, -1, dtype=self.codes.dtype)
        rank[named] = np.arange(len(named))
        names = pd.Index(self.texts[named], dtype=str)
        # This also tells pandas that they are distinct, which spares it a hash table.
        assert names.is_monotonic_increasing
        return pd.Categorical.from_codes(rank[self.codes], names)

    def tidied(self) -> "Cells":
        """Apply `tidy` to each text, and merge those that become equal."""
        texts = self.texts.tolist()
        changed = False
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            some = texts[start : start + TEXTS_AT_ONCE]
            if not _all_tidy(some):
                tidied = list(map(tidy, some))
                texts[start : start + TEXTS_AT_ONCE] = tidied
                changed |= tidied != some
        return self.respelled(texts) if changed else self


def sorting_order(texts: Sequence[str] | np.ndarray) -> np.ndarray:
    """Return the order that sorts the texts, several times faster than NumPy or pandas."""
    keys = texts.tolist() if isinstance(texts, np.ndarray) else texts
    if all(map(operator.lt, keys, keys[1:])):  # large files are read in sorted order
        return np.arange(len(keys))
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.intp)


def without_unused(text: pd.Categorical) -> pd.Categorical:
    """Remove unused categories. pandas' own method takes seconds on millions of rows."""
    used = np.zeros(len(text.categories) + 1, dtype=bool)
    used[text.codes] = True
    if used[:-1].all():
        return text
    renumbered = np.append(np.cumsum(used[:-1]) - 1, -1).astype(text.codes.dtype)
    return pd.Categorical.from_codes(renumbered[text.codes], text.categories[used[:-1]])


def tidy(text: str) -> str:
    """Normalise spacing and accents (NFC), and remove the apostrophe that guards a formula."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.replace("\ufeff", "").replace("\u200b", ""))
    text = " ".join(text.split())
    return unguard(text)


def _all_tidy(texts: list[str]) -> bool:
    """Return True only if `tidy` would change no text. This is ten times quicker than it."""
    joined = f"|{'|'.join(texts)}|"
    marked = any(mark in joined for mark in ["  ", "| ", " |", "|'"])
    return not marked and joined.isprintable() and unicodedata.is_normalized("NFC", joined)
