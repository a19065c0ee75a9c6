"""Options shared by the commands that read or write a table."""

import argparse
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hodgerank.errors import InputError

if TYPE_CHECKING:
    from hodgerank.io.tables.options import TableOptions


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="write the table here, not to standard output",
    )


def add_table_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for a file that is ambiguous")
    group.add_argument(
        "--date-order",
        choices=["day-first", "month-first", "year-first"],
        help="how to read 03/04/21",
    )
    group.add_argument("--decimal-mark", choices=["point", "comma"], help="how to read 1,200")
    group.add_argument("--encoding", help="such as cp1252 or utf-16 (default: utf-8)")
    group.add_argument("--sheet", help="the one to read in a workbook")


def given_options(args: argparse.Namespace, names: Collection[str]) -> dict[str, Any]:
    values = {name: getattr(args, name, None) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def table_options(args: argparse.Namespace) -> "TableOptions":
    from hodgerank.io.tables.options import TableOptions

    try:
        return TableOptions(**given_options(args, TableOptions.model_fields))
    except ValueError:
        raise InputError(f"--encoding: {args.encoding!r} is not a text encoding") from None


def with_flags(message: str, keywords: Collection[str] = ()) -> str:
    """Add the command-line option to the library's advice about an ambiguous file.

    >>> with_flags("set date_order to day-first")
    'set date_order (--date-order) to day-first'
    >>> with_flags("set `names` or `other`", keywords=["names"])
    'set --names or `other`'
    """
    for keyword in keywords:
        message = message.replace(f"`{keyword}`", as_flag(keyword))
    advice = r"(?<=set )(?:date_order|decimal_mark|encoding|sheet|format|unranked)(?= to )"
    return re.sub(advice, lambda name: f"{name[0]} ({as_flag(name[0])})", message)


def as_flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def add_results_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        type=_mapping,
        metavar="KEY=NAME",
        help="the file's name for a column, as under `columns` in a config; KEY= if it has none",
    )
    parser.add_argument(
        "--trust", action="append", metavar="KEY", help="take a column that looks wrong as given"
    )
    add_table_options(parser)


def _mapping(text: str) -> tuple[str, str | None]:
    key, equals, name = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} should be KEY=NAME, such as horse=Name")
    return key.strip().lower(), name or None


def results_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options that were given, under their config keys."""
    options = table_options(args).model_dump(exclude_unset=True)
    if args.column:
        options["columns"] = dict(args.column)
    if args.trust:
        options["trust"] = args.trust
    return options


def refuse_overwriting(output: Path | None, *inputs: Path) -> None:
    if not output or not output.is_file():
        return
    if any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input; give the output another name")
