"""Snakemake as `hodgerank study` starts it: the same options, but a line a stage and no traceback at Ctrl-C."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout

from hodgerank.cli._display import show_notes_and_progress
from hodgerank.cli._interrupts import INTERRUPTED, interruptible
from hodgerank.cli._narrator import Narrator

# With any of these the user asks for Snakemake's own account.
OWN_ACCOUNT = ("dryrun", "printshellcmds", "verbose", "debug", "debug_dag", "logger", "touch", "lint", "report")


def run() -> int:
    from snakemake import cli
    from snakemake.logging import logger

    from hodgerank.cli._workflow import Run

    try:
        with redirect_stderr(io.StringIO()), redirect_stdout(io.StringIO()):  # it would name its profile's folder
            parser, options = cli.parse_args(None)
    except (SystemExit, Exception):
        return cli.main()  # which says aloud what is wrong, or gives its help
    if options.quiet is not None or any(getattr(options, name) for name in OWN_ACCOUNT):
        return cli.main()
    with Narrator(logger) as narrator:
        succeeded = cli.args_to_api(options, parser)
    if narrator.had_nothing_to_do and Run.current:
        Run.current.name_report()
    return 0 if succeeded else 1


if __name__ == "__main__":
    show_notes_and_progress()
    try:
        with interruptible():
            sys.exit(run())
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
