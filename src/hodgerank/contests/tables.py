"""Write the study's tables, so that simulated figures cannot be mistaken for real ones."""

from pathlib import Path

import pandas as pd

from hodgerank.contests.sport import RACING, Sport
from hodgerank.io.tables import write_csv


def write_table(table: pd.DataFrame, path: Path, simulated: bool, sport: Sport = RACING) -> None:
    """Write a CSV table in the sport's words, with a column `data` that says `simulated` if its history was."""
    table = table.rename(columns=sport.column)
    write_csv(table.assign(data="simulated") if simulated else table, path)
