import pytest

from tests.migrator.agents.walkers import Walkers


@pytest.fixture
def project(tmp_path):
    return Walkers(tmp_path)
