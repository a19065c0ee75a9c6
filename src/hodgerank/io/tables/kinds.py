"""Tell the kind of a table from its file's name."""

from pathlib import Path

TEXT = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
PARQUET = (".parquet", ".pq")
WORKBOOK = (".xlsx", ".xlsm", ".xls")
JSON = (".json", ".jsonl", ".ndjson", ".json.gz", ".jsonl.gz", ".ndjson.gz")
SUFFIXES = (*TEXT, *PARQUET, *WORKBOOK)  # those read from a folder, where JSON is usually metadata
_ARCHIVES = (".zip", ".7z", ".tar.gz", ".bz2", ".xz")
FOREIGN = (*_ARCHIVES, ".db", ".sqlite", ".ods", ".xlsb", ".numbers", ".feather", ".pdf")


def is_kind(path: Path, suffixes: tuple[str, ...]) -> bool:
    return path.name.lower().endswith(suffixes)
