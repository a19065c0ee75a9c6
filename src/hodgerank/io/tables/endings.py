"""Read the words that say how a contest ended, and scores that are written in one cell."""

import re
from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.spellings import FLAGS
from hodgerank.io.tables.table import Table


class Ending(IntEnum):
    """Where two columns differ, the later of these holds."""

    PLAYED = 0
    DRAWN = 1
    CUT_SHORT = 2  # it was begun, and has a winner
    WALKOVER = 3
    NO_RESULT = 4


# The words, in lower case and with nothing but their letters.
WALKOVER_WORDS = "wo walkover walkedover"
WORDS = {
    Ending.DRAWN: "draw drawn tie tied",
    Ending.CUT_SHORT: "ret retd retired retirement def default defaulted disqualified awarded",
    Ending.WALKOVER: f"{WALKOVER_WORDS} forfeit forfeited ff",
    Ending.NO_RESULT: (
        "nocontest nc noresult abandoned abd abn playedandabandoned unfinished "
        "playedandunfinished cancelled canceled postponed pp scheduled notstarted inprogress void "
        "suspended pregame notplayed upcoming"
    ),
}
ENDINGS = {word: ending for ending, words in WORDS.items() for word in words.split()}
REMARK_COLUMNS = ("score", "result", "outcome", "status", "game_status", "match_status", "comment")
# The columns of flags that are remarks, with what false and true mean in each.
_FLAG_COLUMNS = {
    "completed": (Ending.CUT_SHORT, Ending.PLAYED),
    **{
        word: (Ending.PLAYED, ENDINGS[word])
        for word in ("retired", "walkover", "forfeit", "abandoned", "cancelled", "postponed")
    },
}

_CHESS_MARKS = {"*": Ending.NO_RESULT, "+/-": Ending.WALKOVER, "-/+": Ending.WALKOVER}
_LONGEST_REMARK = 80
_NOT_LETTERS = re.compile("[^a-z]+")
_AROUND_REMARK = re.compile(r"^(?:match|game|status)[ _]|(?<=[a-z])(?::| \(| - ).*")

_AMOUNT = r"(?:1/2|½|\d{1,4}(?:[.,]5|½)?)"
_PAIR = re.compile(rf"(\[?)({_AMOUNT}) ?[-–—:] ?({_AMOUNT})\]?")
_ASIDE = re.compile(r"\([^()]*\)|(?:a\.?e\.?t\.?|\d?ot|so)$")  # a tie-break, half time and so on
_CLOCK = re.compile(r"\d\d:\d\d")


def read_ending(text: str) -> Ending:
    """Read a remark, which may follow a score, or come before a reason.

    >>> [read_ending(text).name for text in ["W/O", "6-3 2-0 RET", "No Contest", "6-3 6-2"]]
    ['WALKOVER', 'CUT_SHORT', 'NO_RESULT', 'PLAYED']
    >>> {read_ending(text).name for text in ["Postponed: Rain", "STATUS_CANCELED"]}
    {'NO_RESULT'}
    """
    if len(text) > _LONGEST_REMARK:
        return Ending.PLAYED
    word = _NOT_LETTERS.sub("", _AROUND_REMARK.sub("", text.lower()))
    return _CHESS_MARKS.get(text) or ENDINGS.get(word, Ending.PLAYED)


def read_endings(table: Table, columns: Collection[str]) -> np.ndarray:
    """Return the `Ending` that some columns give each row."""
    endings = np.zeros(len(table), np.int8)
    for column in columns:
        codes, texts = table.unchecked(column)
        if_flag = _FLAG_COLUMNS.get(column_key(column))
        meanings = {word: if_flag[flag] for word, flag in FLAGS.items()} if if_flag else {}
        said = [meanings.get(text.lower()) or read_ending(text) for text in texts]
        endings = np.maximum(endings, np.array(said, np.int8)[codes])
    return endings


def remark_columns(table: Table, used: Collection[str]) -> list[str]:
    """List the table's columns of remarks, but for those `used` for something else."""
    of_text = set(map(column_key, REMARK_COLUMNS))
    taken = set(map(column_key, used))
    keys = {name: column_key(name) for name in table if column_key(name) not in taken}
    remarks = [name for name, key in keys.items() if key in of_text and table.holds_text(name)]
    return remarks + [name for name, key in keys.items() if key in _FLAG_COLUMNS]


class Score(NamedTuple):
    """Each side's points, or its games and sets."""

    first: float
    second: float
    first_sets: float = np.nan
    second_sets: float = np.nan


def read_score(text: str) -> Score | None:
    """Read two sides' scores, or those of each set. What is in round brackets is ignored.

    >>> read_score("30 - 8")[:2], read_score("½-½")[:2], read_score("2:1 (0:1)")[:2]
    ((30.0, 8.0), (0.5, 0.5), (2.0, 1.0))
    >>> tuple(read_score("7-6(4) 0-6 [10-8]"))
    (8.0, 12.0, 2, 1)
    """
    bare = _ASIDE.sub(" ", text.lower())
    if _NOT_LETTERS.sub("", bare) and read_ending(text) != Ending.CUT_SHORT:
        return None
    bare = re.sub(r"[a-z]+\.?", " ", bare)
    pairs = _PAIR.findall(bare)
    if not pairs or _PAIR.sub("", bare).strip(" ,;"):
        return None

    points = []
    for bracket, *amounts in pairs:
        first, second = map(_amount, amounts)
        if bracket:  # a tie-break in place of a set counts as one game
            first, second = float(first > second), float(second > first)
        points.append((first, second))
    if len(points) == 1:
        return Score(*points[0])
    return Score(
        first=sum(first for first, _ in points),
        second=sum(second for _, second in points),
        first_sets=sum(first > second for first, second in points),
        second_sets=sum(second > first for first, second in points),
    )


def read_scores(table: Table, column: str) -> np.ndarray:
    """Return a row with the parts of `Score` for each cell, which are NaN if it has no score."""
    codes, texts = table.unchecked(column)
    scores = [read_score(text) for text in texts]
    # Among scores such as 2-1, 15:30 is when a match will start.
    has_dashes = any(score and ":" not in text for text, score in zip(texts, scores, strict=True))
    values = np.full((len(texts), len(Score._fields)), np.nan)
    for index, score in enumerate(scores):
        if score and not (has_dashes and _CLOCK.fullmatch(texts[index])):
            values[index] = score
    return values[codes]


def _amount(text: str) -> float:
    return float(text.replace("1/2", ".5").replace("½", ".5").replace(",", "."))
