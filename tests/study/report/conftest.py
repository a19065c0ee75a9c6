from datetime import date

import pytest
from report_cases import close_search, finished_stages

from hodgerank.study.report.contents import gather_contents


@pytest.fixture(scope="session")
def full_stages():
    """A simulated study with a search and a rank."""
    ratings = ["hodge", "local", "global"]
    return finished_stages(ratings, simulated=True, search=close_search(), ranked=["hodge"])


@pytest.fixture(scope="session")
def bare_stages():
    """A study that passes for real: one rating, one day in the holdout, and no bet."""
    holdout = (date(2020, 7, 1), date(2020, 7, 2))
    return finished_stages(["local"], simulated=False, holdout=holdout, min_book=9)


@pytest.fixture(scope="session")
def full(full_stages):
    return full_stages.report()


@pytest.fixture(scope="session")
def bare(bare_stages):
    return bare_stages.report()


@pytest.fixture(scope="session")
def contents(full_stages):
    return gather_contents(*full_stages)
