import pytest

from tests.migrator.renames.chests import Chests


@pytest.fixture
def project(tmp_path):
    return Chests(tmp_path / "Game")
