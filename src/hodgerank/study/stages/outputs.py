"""Writing the study's tables, so that simulated figures cannot be taken for real ones."""

from pathlib import Path

import pandas as pd

from hodgerank.io.tables import write_csv


def write_table(table: pd.DataFrame, path: Path, simulated: bool) -> None:
    """Write a CSV table. One made from a simulated history says so on every row."""
    write_csv(table.assign(data="simulated") if simulated else table, path)
