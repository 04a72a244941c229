import pytest

from tests.migrator.rules.brains.old_projects import old_project


@pytest.fixture
def project(tmp_path):
    return old_project(tmp_path / "Game")
