"""Compiling the kernels, and their cache."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fixtures.make_models import FOLDER
from runtime.backends.burst.kernels import library
from runtime.backends.burst.kernels.library import build_key, cached_code
from runtime.backends.burst.kernels.machine import Machine, host
from runtime.cache_folder import cache_folder

ROOT = Path(__file__).parents[3]
KEY, CODE = b"key", b"machine code"
DECIDE = """
import sys, runtime, runtime.bench as bench
for file in sys.argv[1:]:
    worker = runtime.create_worker(runtime.load(file), "burst")
    print(*(value.sum() for value in worker.run(bench.sample_feed(worker.graph, 9)).values()))
print("compiled" if "numba" in sys.modules else "cached")
"""


def decide(cache, *files, **variables):
    command = [sys.executable, "-c", DECIDE, *(FOLDER / file for file in files)]
    environment = os.environ | {"MIGRATE_CACHE_DIR": str(cache), **variables}
    return subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split(
        "\n"
    )


def test_one_compilation_serves_every_later_model_whatever_numba_is_set_to(tmp_path):
    settings = {"NUMBA_OPT": "0", "NUMBA_DISABLE_JIT": "1", "NUMBA_CACHE_DIR": str(tmp_path / "numba")}
    cold = decide(tmp_path, "continuous.onnx", **settings)
    warm = decide(tmp_path, "continuous.onnx", "camera.nn", "recurrent.onnx", "discrete_06.bytes")
    assert (cold[-2], warm[-2]) == ("compiled", "cached")
    assert warm[0] == cold[0]
    assert [file.parent for file in tmp_path.rglob("*") if file.is_file()] == [tmp_path / "kernels"]


def test_the_cache_is_in_the_user_s_folder_unless_it_is_moved(monkeypatch, tmp_path):
    monkeypatch.setenv("MIGRATE_CACHE_DIR", str(tmp_path))
    assert cache_folder() == tmp_path
    monkeypatch.delenv("MIGRATE_CACHE_DIR")
    assert "mlagents-migrate" in cache_folder().parts


def test_a_sound_file_is_used(tmp_path):
    cached_code(tmp_path, KEY, lambda: CODE)
    assert cached_code(tmp_path, KEY, lambda: b"compiled again") == CODE


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-1], lambda data: data.replace(b"code", b"c0de")]
)
def test_a_damaged_file_is_replaced(tmp_path, damage):
    cached_code(tmp_path, KEY, lambda: CODE)
    (file,) = tmp_path.iterdir()
    sound = file.read_bytes()
    file.write_bytes(damage(sound))
    assert cached_code(tmp_path, KEY, lambda: CODE) == CODE
    assert file.read_bytes() == sound


def test_code_made_for_another_key_is_not_used_under_this_one_s_name(tmp_path):
    cached_code(tmp_path / "ours", KEY, lambda: CODE)
    cached_code(tmp_path / "theirs", b"other", lambda: b"other code")
    next((tmp_path / "theirs").iterdir()).replace(next((tmp_path / "ours").iterdir()))
    assert cached_code(tmp_path / "ours", KEY, lambda: CODE) == CODE


def test_the_key_follows_every_source_file_and_the_processor(tmp_path, monkeypatch):
    sources = shutil.copytree(Path(library.__file__).parent, tmp_path / "kernels")
    keys = [build_key(sources)]
    for file in sources.glob("*.py"):
        file.write_bytes(file.read_bytes() + b"\n")
        keys.append(build_key(sources))
    monkeypatch.setattr(library, "host", lambda: Machine(host().triple, host().processor, "+other"))
    keys.append(build_key(sources))
    assert len(set(keys)) == len(keys) > 5


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    assert cached_code(tmp_path / "file" / "kernels", KEY, lambda: CODE) == CODE

    cached_code(tmp_path / "kernels", KEY, lambda: CODE)
    (entry,) = (tmp_path / "kernels").iterdir()
    entry.unlink()
    entry.mkdir()
    assert cached_code(tmp_path / "kernels", KEY, lambda: CODE) == CODE
    assert list((tmp_path / "kernels").iterdir()) == [entry]


def test_writers_that_race_leave_one_whole_file(tmp_path):
    code = CODE * 100_000
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: cached_code(tmp_path, KEY, lambda: code), range(32))) == {code}
    assert len(list(tmp_path.iterdir())) == 1
    assert cached_code(tmp_path, KEY, lambda: b"compiled again") == code
