"""What a study adds to each call of a user's function: docs/performance.md.

    python benchmarks/functions.py RESULTS

The function does nothing. It is timed on the results, and on a history of four copies of them.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.contests.building import build_history
from hodgerank.contests.history import History
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.results import Results
from hodgerank.ratings.rated import rate_here
from hodgerank.ratings.registry import make_raters


def repeated(results: Results, copies: int) -> History:
    """Return the results several times over, one after the other."""
    rows = results.rows
    span = rows["date"].max() - rows["date"].min() + pd.Timedelta(days=1)
    ids = rows["contest_id"].astype(str)
    parts = [
        rows.assign(date=rows["date"] + number * span, contest_id=ids + f"/{number}")
        for number in range(copies)
    ]
    return build_history(pd.concat(parts).astype({"contest_id": "category"}), results.sport)


def print_overhead(history: History) -> None:
    called = []

    def idle(past: pd.DataFrame, card: pd.DataFrame) -> pd.Series:
        called.append(time.process_time())
        return card["home"]

    days = history.contests["date"].drop_duplicates().dt.date.tolist()
    started = time.process_time()
    rate_here(history, days, make_raters(["idle"], {"functions": {"idle": idle}}))
    total = time.process_time() - started
    gaps = 1000 * np.diff(called[:-1])  # the last call only tests that nothing is remembered
    print(
        f"| {len(history.entries):,} | {len(called):,} | {called[0] - started:.2f} s "
        f"| {gaps[:100].mean():.1f} ms | {gaps[-100:].mean():.1f} ms "
        f"| {1000 * total / len(called):.1f} ms |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path)
    results = read_results([parser.parse_args().results])
    print(
        "| entries | calls | CPU before the first | first 100 calls | last 100 | in all, a call |"
    )
    print("|---|---|---|---|---|---|")
    for copies in (1, 4):
        print_overhead(repeated(results, copies))


if __name__ == "__main__":
    main()
