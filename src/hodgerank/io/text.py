"""Read a text file, gzipped or not, in blocks of bounded size or as numbered lines."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, TypeAlias

from hodgerank.errors import InputError
from hodgerank.io.tables.kinds import SUFFIXES, is_kind

Lines: TypeAlias = list[tuple[int, str]]
BLOCK_CHARACTERS = 4 << 20
MAX_LINE = 10_000_000
MAX_CHARACTERS = 200_000_000  # in a file that is read whole, once unpacked
BYTE_ORDER_MARK = "\ufeff"
UNDECODED = "\uffff"  # a noncharacter, since U+FFFD occurs in valid files
codecs.register_error("hodgerank", lambda error: (UNDECODED, error.end))


def text_blocks(path: Path, encoding: str, max_line: int | None = MAX_LINE) -> Iterator[str]:
    """Yield a file's text in blocks, with every kind of line end made a line feed.

    Args:
        path: The file, which is unpacked if its name ends in .gz. It may be a pipe.
        encoding: Its encoding. Bytes that do not fit it become `UNDECODED`.
        max_line: The limit on the characters in a line. Each block ends with a line feed, unless
            this is None.

    Raises:
        InputError: If the file cannot be read, or a line passes the limit.
    """
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding, errors="hodgerank") as stream:
            for block in iter(partial(stream.read, BLOCK_CHARACTERS), ""):
                if max_line:
                    block = _to_end_of_line(block, stream, max_line, path)
                yield block.removeprefix(BYTE_ORDER_MARK)
    except UnicodeError:
        raise InputError(f"{path} {wrong_encoding(encoding)}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _to_end_of_line(block: str, stream: IO[str], max_line: int, path: Path) -> str:
    block += stream.readline(max_line + 1)
    if not block.endswith("\n"):
        block += "\n"
    start_of_last_line = block.rfind("\n", 0, -1) + 1
    if len(block) - 1 - start_of_last_line > max_line:
        raise InputError(f"{path} has a line of over {max_line:,} characters, which is the limit")
    return block


def wrong_encoding(encoding: str) -> str:
    """Return the end of a message about bytes that cannot be decoded."""
    return (
        f'is not {encoding} text: save the file as "CSV UTF-8", '
        "or set encoding to its own, such as cp1252 or utf-16"
    )


def read_lines(path: Path, encoding: str) -> Lines:
    """Return the lines that are not blank, stripped and each with its number."""
    blocks = []
    size = 0
    for block in text_blocks(path, encoding, 10 * MAX_LINE):  # a matrix may be on one line
        size += len(block)
        if size > MAX_CHARACTERS:
            raise InputError(f"{path} holds over {MAX_CHARACTERS:,} characters, which is the limit")
        blocks.append(block)
    text = "".join(blocks)
    if UNDECODED in text:
        raise InputError(f"{path} is not {encoding} text: save it as UTF-8, or set encoding")
    lines = _numbered(text)
    if not lines:
        raise InputError(f"{path} is empty")
    return lines


def start_of(path: Path, encoding: str) -> Lines:
    """Return a file's first lines, to detect its format by.

    Give none for a table, or for a pipe, which can be read only once.
    """
    if is_kind(path, SUFFIXES) or not path.is_file():
        return []
    return _numbered(next(text_blocks(path, encoding, max_line=None), "")[:100_000])


def _numbered(text: str) -> Lines:
    lines = map(str.strip, text.split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line]
