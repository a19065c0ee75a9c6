"""Give a study's tables to its user, under the user's names for the columns, and read them back."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from hodgerank.contests.names import in_any_sport, table_name
from hodgerank.contests.sport import Sport
from hodgerank.io.atomic import written_aside
from hodgerank.io.stored_tables import Tables, store_tables
from hodgerank.io.tables import write_csv
from hodgerank.io.tables.writing import unguard

# These columns are text, even where they look like numbers.
NAMES = in_any_sport("contest_id", "competitor", "ruin_contest_id", "position")
DATES = ("date", "ruin_date", "first_date", "last_date", "last_run")
INTERVALS = ["rating_low", "rating_high", "rank_low", "rank_high"]  # of the standings
FURTHER_NAMES = {"segments": {"level"}, "standings": {"id", "name"}}
ONLY_FOR_USERS = {"ratings", "predictions"}  # large tables that no later stage reads


def for_user(table: pd.DataFrame, name: str, sport: Sport, simulated: bool) -> pd.DataFrame:
    """Rename the columns of the table `name`, and mark figures that were simulated."""
    table = table.rename(columns=partial(table_name, sport=sport, table=name))
    table = table.loc[:, ~table.columns.duplicated()]  # a rating may be called `runs`
    return table.assign(data="simulated") if simulated else table


def write_outputs(result: Tables, paths: Sequence[Path], sport: Sport, simulated: bool) -> None:
    """Write each table that a CSV path names, and what later stages may read to an HDF5 path."""
    for path in paths:
        if path.suffix == ".csv":
            write_csv(for_user(result.tables[path.stem], path.stem, sport, simulated), path)
        else:
            names = [name for name in result.tables if name not in ONLY_FOR_USERS]
            tables = {name: _without_unused_text(result.tables[name]) for name in names}
            store_tables(path, path.stem, Tables(result.parameters, tables))


def _without_unused_text(table: pd.DataFrame) -> pd.DataFrame:
    """Drop unused categories: a column of a few rows may list every name in the history."""
    texts = table.select_dtypes("category")
    return table.assign(**{name: texts[name].cat.remove_unused_categories() for name in texts})


def write_report(
    files: Mapping[str, bytes], tables: dict[str, pd.DataFrame], summary: list[str], outdir: Path
) -> Tables:
    """Write the page and the figures of a `Report`, and return the rest for `write_outputs`."""
    for name, content in files.items():
        with written_aside(outdir / name) as scratch:
            scratch.write_bytes(content)
    return Tables({"summary": summary}, tables)


def read_table(path: Path) -> pd.DataFrame:
    """Read one of a study's CSV files, with its names as they were given and its dates as dates."""
    names = NAMES | FURTHER_NAMES.get(path.stem, set())
    table = pd.read_csv(
        path, dtype=dict.fromkeys(names, str), keep_default_na=False, na_values=[""]
    )
    for name, column in table.items():
        if name in DATES:
            table[name] = pd.to_datetime(column)
        elif name in names:
            guarded = [text for text in column.dropna().unique() if text.startswith("'")]
            table[name] = column.replace({text: unguard(text) for text in guarded})
    return table
