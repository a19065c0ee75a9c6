"""Tell the kind of a table from its file's name."""

from pathlib import Path

TEXT = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
PARQUET = (".parquet", ".pq")
WORKBOOK = (".xlsx", ".xlsm", ".xls")
JSON = (".json", ".jsonl", ".ndjson", ".json.gz", ".jsonl.gz", ".ndjson.gz")
SUFFIXES = (*TEXT, *PARQUET, *WORKBOOK)  # those read from a folder, where JSON is usually metadata
_ARCHIVES = (".zip", ".7z", ".tar.gz", ".bz2", ".xz", ".zst")
_GAME_RECORDS = (".pgn", ".pgn.gz", ".sgf", ".trf")
_DATA_SETS = (".rds", ".rda", ".rdata", ".dta", ".sav", ".pkl", ".h5", ".feather", ".db", ".sqlite")
_DOCUMENTS = (".ods", ".xlsb", ".numbers", ".pdf", ".docx", ".html", ".htm", ".xml")
FOREIGN = (*_ARCHIVES, *_GAME_RECORDS, *_DATA_SETS, *_DOCUMENTS)


def is_kind(path: Path, suffixes: tuple[str, ...]) -> bool:
    return path.name.lower().endswith(suffixes)
