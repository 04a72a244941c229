import os
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from migrator import Change, Finding
from migrator.explain import finding_codes, rule_names

# Kept between test runs, so that kernels compile once; never the user's own cache.
os.environ.setdefault("MIGRATE_CACHE_DIR", str(Path(tempfile.gettempdir()) / "mlagents-migrate-tests"))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def own_undo_history(tmp_path_factory):
    """Keeps the undo records apart from the user's, and from those of another test run, which would prune them."""
    os.environ["MIGRATE_STATE_DIR"] = str(tmp_path_factory.mktemp("state"))


def _is_made_up_by_a_test():
    frame = sys._getframe(2)
    while frame.f_globals["__name__"] in ("migrator.findings", "dataclasses"):
        frame = frame.f_back
    return not frame.f_globals["__name__"].startswith("migrator.")


@pytest.fixture(autouse=True, scope="session")
def refuse_unexplained_codes():
    """Fails any test in which the product makes a finding or a change with a code that explain/ does not have."""

    def checked(original, attribute, known):
        def init(self, *args, **kwargs):
            original(self, *args, **kwargs)
            code = getattr(self, attribute)
            assert code in known or _is_made_up_by_a_test(), f"explain/ has no {code!r}"

        return init

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Finding, "__init__", checked(Finding.__init__, "code", set(finding_codes())))
        patch.setattr(Change, "__init__", checked(Change.__init__, "rule", set(rule_names())))
        yield


@pytest.fixture
def own_git_settings(monkeypatch):
    """Keeps Git away from the user's own configuration, and from a repository whose hook runs the tests."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.setenv(f"GIT_{name}", "test")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
