import pytest
from studies import Study


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The tiny study, run once with nothing in its way. Tests that change it work on a copy."""
    study = Study.tiny(tmp_path_factory.mktemp("undisturbed"))
    study.run()
    return study


@pytest.fixture
def finished(undisturbed, tmp_path):
    return undisturbed.copy(tmp_path)


@pytest.fixture
def fresh(tmp_path):
    return Study.tiny(tmp_path)
