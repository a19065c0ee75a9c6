"""Answer bad settings with one line, where Snakemake would print a traceback."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hodgerank.config import check_overrides, read_settings
from hodgerank.errors import HodgerankError


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except (HodgerankError, OSError) as error:
        sys.exit(f"hodgerank: error: {error}")


@one_line_errors()
def check_config_files() -> None:
    """Check the files given to --configfile. profiles/default calls this before they are opened."""
    parser = argparse.ArgumentParser("snakemake", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    parser.add_argument("--config", "-C", nargs="*", default=[])
    arguments, _ = parser.parse_known_args()
    check_overrides(arguments.config)
    for path in arguments.configfile:
        if not path.is_fifo():  # reading would leave Snakemake nothing
            read_settings(path)
