"""`python -m hodgerank`, by which the workflow runs the command in its own interpreter."""

from hodgerank.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
