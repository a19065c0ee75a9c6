"""Read tables as people and spreadsheets save them, and write CSV that is safe to open.

Names are imported on first use, so that `tables.options` loads without pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hodgerank.io.tables.cells import Cells
    from hodgerank.io.tables.options import TableOptions
    from hodgerank.io.tables.reading import read_table
    from hodgerank.io.tables.table import Table
    from hodgerank.io.tables.writing import write_csv

__all__ = ["Cells", "Table", "TableOptions", "read_table", "write_csv"]
_MODULES = {
    "Cells": "cells",
    "Table": "table",
    "TableOptions": "options",
    "read_table": "reading",
    "write_csv": "writing",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
