"""Refuse a column that cannot have been known before the contest.

A column is judged by its name, by whether it holds odds, and by how its values follow the part of
the results that the odds do not explain. A real edge follows that too, so the rules look for marks
that only a leak leaves. docs/models.md states them.
"""

from hodgerank.ratings.leaks.checks import (
    check_columns,
    check_contest_column,
    check_factors,
    strongest_column,
    telling_columns,
)
from hodgerank.ratings.leaks.names import check_names

__all__ = [
    "check_columns",
    "check_contest_column",
    "check_factors",
    "check_names",
    "strongest_column",
    "telling_columns",
]
