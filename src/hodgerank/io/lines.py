"""Read the lines of a text file that is not a table."""

from pathlib import Path
from typing import TypeAlias

from hodgerank.errors import InputError
from hodgerank.io.tables.kinds import SUFFIXES, is_kind
from hodgerank.io.text import MAX_LINE, UNDECODED, text_blocks

Lines: TypeAlias = list[tuple[int, str]]
MAX_CHARACTERS = 200_000_000  # once unpacked


def read_lines(path: Path, encoding: str) -> Lines:
    """Return the lines that are not blank, stripped and each with its number."""
    blocks, size = [], 0
    for block in text_blocks(path, encoding, 10 * MAX_LINE):  # a matrix may be on one line
        if (size := size + len(block)) > MAX_CHARACTERS:
            raise InputError(f"{path} holds over {MAX_CHARACTERS:,} characters, which is the limit")
        blocks.append(block)
    text = "".join(blocks)
    if UNDECODED in text:
        raise InputError(f"{path} is not {encoding} text: save it as UTF-8, or set encoding")
    if not (lines := _numbered(text)):
        raise InputError(f"{path} is empty")
    return lines


def start_of(path: Path, encoding: str) -> Lines:
    """Return a file's first lines, to detect its format by. Give none for a table, or a pipe, which is read once."""
    if is_kind(path, SUFFIXES) or not path.is_file():
        return []
    return _numbered(next(text_blocks(path, encoding, 10 * MAX_LINE), "")[:100_000])


def _numbered(text: str) -> Lines:
    return [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
