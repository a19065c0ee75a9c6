import pytest
from form_studies import InProcess, ridden_races


@pytest.fixture(scope="session")
def refitted(tmp_path_factory):
    """A finished study with every way for results to reach a forecast: a search, `form`, ranks and refits."""
    folder = tmp_path_factory.mktemp("refitted")
    search = {"decay_days": [15, 180], "ridge": [300, 0.5]}
    return InProcess(folder, ridden_races(), search=search, ranked="hodge", refit_days=21).run()
