import pytest

from tests.migrator.advice.following import Game


@pytest.fixture
def game(tmp_path, monkeypatch, own_git_settings):
    """An empty project in the current folder, with a name that a command has to quote."""
    monkeypatch.chdir(tmp_path)
    return Game(tmp_path / "My Game", monkeypatch)
