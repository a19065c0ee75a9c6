"""Columns of text, held so that each distinct text is stored, tidied and read once."""

import operator
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.io.tables.writing import unguard

TEXTS_AT_ONCE = 256
_PLAIN_DECIMALS = re.compile(r"(?:(?:-?[0-9]{1,15}+(?:\.[0-9]++)?+)?+\n)*+")


class Cells(NamedTuple):
    """A column as its distinct texts and each row's index into them."""

    codes: np.ndarray
    texts: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str] | np.ndarray) -> "Cells":
        """From a text for each row."""
        return cls.compact(*pd.factorize(np.asarray(texts, dtype=object)))

    @classmethod
    def compact(cls, codes: np.ndarray, texts: np.ndarray) -> "Cells":
        return cls(codes.astype(np.min_scalar_type(-len(texts) - 1)), texts)

    @classmethod
    def blank(cls, rows: int) -> "Cells":
        return cls(np.zeros(rows, dtype=np.int8), np.array([""], dtype=object))

    @classmethod
    def joined(cls, pieces: Sequence["Cells"]) -> "Cells":
        if len(pieces) == 1:
            return pieces[0]
        merged, texts = cls.of(np.concatenate([piece.texts for piece in pieces]))
        renumberings = np.split(merged, np.cumsum([len(piece.texts) for piece in pieces[:-1]]))
        return cls(np.concatenate([new[piece.codes] for new, piece in zip(renumberings, pieces, strict=True)]), texts)

    def take(self, rows: np.ndarray) -> "Cells":
        codes = self.codes[rows]
        used = np.zeros(len(self.texts), dtype=bool)
        used[codes] = True
        return Cells((np.cumsum(used, dtype=codes.dtype) - 1)[codes], self.texts[used])

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        """For each row, whether its text passes."""
        return np.array([bool(test(text)) for text in self.texts], dtype=bool)[self.codes]

    def is_blank(self) -> np.ndarray:
        blank = np.flatnonzero(self.texts == "")
        return self.codes == (blank[0] if len(blank) else -1)

    def are_plain_decimals(self) -> bool:
        """Or blank. Most columns of numbers are, and one search spares a call for each text."""
        return bool(_PLAIN_DECIMALS.fullmatch("\n".join([*self.texts.tolist(), ""])))

    def respelled(self, texts: Sequence[str] | np.ndarray) -> "Cells":
        """With a new text for each distinct one. Those that become equal are merged."""
        merged, distinct = Cells.of(texts)
        return Cells(merged[self.codes], distinct)

    def tidied(self) -> "Cells":
        texts = self.texts.tolist()
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            some = slice(start, start + TEXTS_AT_ONCE)
            if not _all_tidy(texts[some]):
                texts[some] = map(tidy, texts[some])
        return self if texts == self.texts.tolist() else self.respelled(texts)


def sorting_order(texts: Sequence[str] | np.ndarray) -> np.ndarray:
    """Several times faster than NumPy or pandas on text."""
    keys = texts.tolist() if isinstance(texts, np.ndarray) else texts
    if all(map(operator.lt, keys, keys[1:])):  # as the readers of large files leave them
        return np.arange(len(keys))
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.intp)


def categorical(codes: np.ndarray, sorted_texts: np.ndarray) -> pd.Categorical:
    names = pd.Index(sorted_texts, dtype=str)
    assert names.is_monotonic_increasing  # which also tells pandas that they are distinct, sparing it a hash table
    return pd.Categorical.from_codes(codes, names)


def tidy(text: str) -> str:
    """The text as it looks: one space between words, none around them, and one spelling of each accent."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.replace("\ufeff", "").replace("\u200b", ""))
    text = " ".join(text.split())
    if not text.startswith(("=", "'")):
        return text
    if text.startswith('="') and text.endswith('"') and text[2:-1].isdigit():  # how exports keep leading zeros
        return text[2:-1]
    return unguard(text)


def _all_tidy(texts: list[str]) -> bool:
    """Whether `tidy` is sure to change none of them: ten times quicker than calling it on each."""
    joined = f"|{'|'.join(texts)}|"
    marked = any(mark in joined for mark in ["  ", "| ", " |", "|=", "|'"])
    return not marked and joined.isprintable() and unicodedata.is_normalized("NFC", joined)
