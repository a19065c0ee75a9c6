"""`python -m hodgerank`, by which the workflow runs the command in its own interpreter."""

import sys

from hodgerank.workflow.forking.client import run_in_fork

if __name__ == "__main__":
    status = run_in_fork() if sys.argv[1:2] == ["stage"] else None
    if status is None:
        from hodgerank.cli import main

        status = main()
    raise SystemExit(status)
