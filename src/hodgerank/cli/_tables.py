"""The options that every command which reads or writes a table shares."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from hodgerank.errors import InputError

if TYPE_CHECKING:
    from hodgerank.tables.options import TableOptions


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write the table here, not to standard output"
    )


def add_table_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for a file that is ambiguous")
    group.add_argument("--date-order", choices=["day-first", "month-first", "year-first"], help="how to read 03/04/21")
    group.add_argument("--decimal-mark", choices=["point", "comma"], help="how to read 1,200")
    group.add_argument("--encoding", help="such as cp1252 or utf-16 (default: utf-8)")
    group.add_argument("--sheet", help="the one to read in a workbook")


def table_options(args: argparse.Namespace) -> "TableOptions":
    from hodgerank.tables.options import TableOptions

    given = {name: value for name in TableOptions.model_fields if (value := getattr(args, name)) is not None}
    try:
        return TableOptions(**given)
    except ValueError:
        raise InputError(f"--encoding: {args.encoding!r} is not a text encoding") from None


def refuse_overwriting(output: Path | None, *inputs: Path) -> None:
    if output and output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input; give the output another name")
