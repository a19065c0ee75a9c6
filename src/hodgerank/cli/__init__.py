"""The `hodgerank` command: the only part of the package that prints or exits.

Each public module here is a subcommand. Its docstring is the help, `add_arguments(parser)` declares
the options and `run(args)` does the work. `run` imports what it needs itself, so that `--help`
loads no numerical library.
"""

import argparse
import atexit
import gc
import importlib
import pkgutil
import signal
import sys
from collections.abc import Sequence

from hodgerank.cli._display import show_notes_and_progress
from hodgerank.cli._interrupts import INTERRUPTED, interruptible
from hodgerank.cli._tables import with_flags
from hodgerank.errors import HodgerankError

BROKEN_PIPE = 128 + signal.SIGPIPE  # the status by which a shell knows that the reader left
EXAMPLES = """\
examples:
  hodgerank init mine.yaml     # a study's config, to edit
  hodgerank study mine.yaml    # run it, and write results/report.html
  hodgerank rank games.csv     # rank any pairwise results
  hodgerank rank --help        # each command has options and examples of its own
"""


class ShowVersion(argparse.Action):
    """Looks the version up only when asked. argparse's own action would slow every command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(parser.prog, version("hodgerank"))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hodgerank",
        description="Rank things from pairwise results, and say how far to trust the ranking.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for _, name, _ in pkgutil.iter_modules(__path__):
        if name.startswith("_"):
            continue
        module = importlib.import_module(f"{__name__}.{name}")
        manual = module.__doc__ or ""
        command = commands.add_parser(
            name,
            help=manual.partition("\n")[0],
            description=manual,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # The libraries make many objects that are never garbage. Searching them as they load, and again
    # at exit, would take a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    args = None
    try:
        with interruptible():
            args = build_parser().parse_args(argv)
            show_notes_and_progress()
            return args.run(args) or 0
    except BrokenPipeError:
        return BROKEN_PIPE
    except (HodgerankError, OSError) as error:
        keywords = getattr(args, "keywords", ())
        print(f"hodgerank: error: {with_flags(str(error), keywords)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("hodgerank: interrupted", file=sys.stderr)
        return INTERRUPTED
