"""Compiling the kernels in a second process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import runtime
from runtime.backends import precompile

LOAD_KERNELS = """
import sys
from runtime.backends.precompile import compiling_ahead
with compiling_ahead():
    from runtime.backends.burst.kernels.library import library
    library()
print("compiled here" if "numba" in sys.modules else "taken from the cache")
"""


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("MIGRATE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_run_waits_for_the_kernels_and_never_imports_the_project_s_own_runtime_folder(cache, tmp_path):
    (tmp_path / "runtime").mkdir()
    (tmp_path / "runtime" / "__init__.py").write_text("raise SystemExit")
    environment = os.environ | {"PYTHONPATH": str(Path(runtime.__file__).parents[1])}
    command = [sys.executable, "-P", "-c", LOAD_KERNELS]
    output = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert output.stdout.strip() == "taken from the cache"


def test_the_process_does_not_outlive_a_run_that_fails(cache, monkeypatch):
    monkeypatch.setattr(precompile, "_PROGRAM", "import time; time.sleep(600)")
    started = []

    def failing_run():
        with precompile.compiling_ahead():
            started.extend(precompile._running)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        failing_run()
    assert [process.poll() is not None for process in started] == [True]


@pytest.mark.parametrize("file", ["cache", "cache/kernels/earlier.bin"], ids=["not a folder", "has kernels"])
def test_nothing_starts_where_it_could_not_help(cache, tmp_path, file):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).touch()
    with precompile.compiling_ahead():
        assert precompile._running == []
