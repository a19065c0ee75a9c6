"""What kind of table a file's name stands for."""

from pathlib import Path

TEXT = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
PARQUET = (".parquet", ".pq")
WORKBOOK = (".xlsx", ".xlsm", ".xls")
SUFFIXES = (*TEXT, *PARQUET, *WORKBOOK)
FOREIGN = (".zip", ".7z", ".tar.gz", ".bz2", ".xz", ".db", ".sqlite", ".ods", ".xlsb", ".numbers", ".feather", ".pdf")


def is_kind(path: Path, suffixes: tuple[str, ...]) -> bool:
    return path.name.lower().endswith(suffixes)
