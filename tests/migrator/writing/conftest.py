import pytest


@pytest.fixture(autouse=True)
def records(tmp_path, monkeypatch):
    """Gives each test an undo history of its own, and returns its folder."""
    monkeypatch.setenv("MIGRATE_STATE_DIR", str(tmp_path.with_name(f"{tmp_path.name}-state")))
    return tmp_path.with_name(f"{tmp_path.name}-state") / "undo"
