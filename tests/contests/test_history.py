import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import pytest

from hodgerank.contests.reading.pipeline import read_results
from hodgerank.contests.results import load_results, store_results
from hodgerank.contests.stored_history import StoredHistory

RESULTS = """date,race_id,horse,position,beaten_lengths,weight_lb,distance_m,odds,going
1970-01-02,a,Zoë,1,0,120,1000,2,soft
1970-01-02,a,Bob,2,1,126,1000,2,soft
1970-01-04,b,Bob,1,0,,,2,
1970-01-04,b,Cy,2,3,,,2,
1970-01-04,b,Al,NR,,,,,
1970-01-04,b,Zoë,PU,,,,2,
1970-01-06,c,Cy,1,0,,,2,firm
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    (folder / "races.csv").write_text(RESULTS, encoding="utf-8")
    results = read_results([folder / "races.csv"])
    store_results(results, folder / "history.h5", {})
    return results, folder / "history.h5"


def test_rows_and_counts_come_back(stored):
    results, path = stored
    loaded = load_results(path)
    pd.testing.assert_frame_equal(loaded.rows, results.rows)
    pd.testing.assert_frame_equal(loaded.counts, results.counts)
    assert list(StoredHistory(path).competitors) == ["Bob", "Cy", "Zoë"]


@pytest.mark.parametrize("in_memory", [False, True])
@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        (1, 4, ([1, 3], [0, 2, 5], [2, 0, 0, 1, 2], [40, 41, 0, -3, np.nan])),
        (4, 6, ([3, 5], [0, 3, 4], [0, 1, 2, 1], [0, -3, np.nan, 0])),
        (3, 3, ([], [0], [], [])),
        (7, 9, ([], [0], [], [])),
        (6, 1, ([], [0], [], [])),
    ],
)
def test_a_span_holds_its_days_inclusive(stored, in_memory, first, last, expected):
    results, path = stored
    history = results.history if in_memory else StoredHistory(path)
    span = history.span(date(1970, 1, first), date(1970, 1, last))
    assert [array.dtype for array in span] == [np.int32, np.int64, np.int32, np.float64]
    for array, values in zip(span, expected, strict=True):
        np.testing.assert_array_equal(array, values)


@pytest.mark.parametrize("module", ["stored_history", "reading.options", "reading.paths"])
def test_a_rating_job_need_not_load_pandas(module):
    code = f"import sys, hodgerank.contests.{module}; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
