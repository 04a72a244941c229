import os

import pytest

from tests.migrator.advice.following import Game


@pytest.fixture
def game(tmp_path, monkeypatch):
    """An empty project in the current folder, with a name that a command has to quote."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.setenv(f"GIT_{name}", "test")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.chdir(tmp_path)
    return Game(tmp_path / "My Game", monkeypatch)
