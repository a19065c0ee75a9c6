from datetime import date

import pytest
from report_cases import report_on, stage_files, store_search

from hodgerank.study.report.contents import read_contents


@pytest.fixture(scope="session")
def full(tmp_path_factory):
    """The folder of a simulated study with a search and an ablation."""
    folder = tmp_path_factory.mktemp("full")
    store_search(folder)
    return report_on(folder, ["hodge", "local", "global", "hodge_rank"], simulated=True)


@pytest.fixture(scope="session")
def bare(tmp_path_factory):
    """The folder of a study that passes for real: one rating, one race day in the holdout, and no bet."""
    holdout = (date(2020, 7, 1), date(2020, 7, 2))
    return report_on(
        tmp_path_factory.mktemp("bare"), ["local"], simulated=False, holdout=holdout, min_book=9
    )


@pytest.fixture(scope="session")
def contents(full):
    return read_contents(**stage_files(full), config={})
