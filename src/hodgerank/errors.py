"""Failures that a user can act on. The command line prints them as one line, with no traceback."""


class HodgerankError(Exception):
    """Base of every expected failure."""


class InputError(HodgerankError, ValueError):
    """A file, table or setting cannot be used. The message says where and why."""


class ConvergenceError(HodgerankError, ArithmeticError):
    """A solve or a fit did not reach its accuracy."""
