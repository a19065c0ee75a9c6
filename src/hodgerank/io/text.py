"""Read a text file, gzipped or not, in blocks of bounded size."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from hodgerank.errors import InputError

BLOCK_CHARACTERS = 4 << 20
MAX_LINE = 10_000_000
UNDECODED = "\uffff"  # a noncharacter, since U+FFFD occurs in valid files
codecs.register_error("hodgerank", lambda error: (UNDECODED, error.end))


def text_blocks(path: Path, encoding: str, max_line: int | None = MAX_LINE) -> Iterator[str]:
    """Yield a file's text in blocks, with every kind of line end made a line feed.

    Args:
        path: The file, which is unpacked if its name ends in .gz. It may be a pipe.
        encoding: Its encoding. Bytes that do not fit it become `UNDECODED`.
        max_line: The limit on the characters in a line. Each block ends with a line feed, unless this is None.

    Raises:
        InputError: If the file cannot be read, or a line passes the limit.
    """
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding, errors="hodgerank") as stream:
            while block := stream.read(BLOCK_CHARACTERS):
                if max_line:
                    block += stream.readline(max_line + 1)
                    block += "" if block.endswith("\n") else "\n"
                    if len(block) - block.rfind("\n", 0, -1) - 2 > max_line:
                        raise InputError(f"{path} has a line of over {max_line:,} characters, which is the limit")
                yield block.removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"{path} {wrong_encoding(encoding)}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def wrong_encoding(encoding: str) -> str:
    """Return the end of a message about bytes that cannot be decoded."""
    return f'is not {encoding} text: save the file as "CSV UTF-8", or set encoding to its own, such as cp1252 or utf-16'
