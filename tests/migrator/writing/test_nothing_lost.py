"""After each fault, running the command again gives the same bytes as an undisturbed run."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from migrator.commands.migrate import main
from migrator.unity.text import draft
from tests.migrator.faults import snapshot
from tests.projects import PREFAB, SCENE, UnityProject, codes, old_behavior, one_object, walker_project


def migrate(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--no-validate"])


def start(root):
    program = "from migrator.commands.migrate import main; main()"
    command = [sys.executable, "-c", program, root.resolve(), "--no-validate"]
    return subprocess.Popen(command, cwd=Path(__file__).parents[3], stdout=subprocess.DEVNULL)


@pytest.fixture
def root(tmp_path):
    return walker_project(tmp_path / "project")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    root = walker_project(tmp_path_factory.mktemp("undisturbed"))
    assert migrate(root).exit_code == 0
    files = snapshot(root)
    assert b"m_ActionSpec.m_NumContinuousActions\n      value: 5" in files[SCENE]
    assert b"MaxStep\n      value: 250" in files[SCENE]
    return files


def test_a_full_disk(root, undisturbed, monkeypatch):
    def no_room(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = snapshot(root)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", no_room)
        result = migrate(root)
    assert (result.exit_code, snapshot(root)) == (2, before)
    assert "Free some disk space" in result.stdout
    migrate(root)
    assert snapshot(root) == undisturbed


@pytest.mark.parametrize("locked", [SCENE, PREFAB])
def test_a_read_only_file(root, undisturbed, locked):
    before = snapshot(root)
    (root / locked).chmod(0o444)
    assert migrate(root / PREFAB).exit_code == 2
    assert snapshot(root)[PREFAB] == before[PREFAB]
    (root / locked).chmod(0o644)
    assert migrate(root).exit_code == 0
    assert snapshot(root) == undisturbed


def test_two_runs_at_once(root, undisturbed):
    assert 0 in [run.wait() for run in [start(root), start(root)]]
    assert snapshot(root) == undisturbed


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_links_that_loop_or_leave_the_project(root, undisturbed, tmp_path):
    outside = walker_project(tmp_path / "outside")
    for file in [outside / SCENE, *outside.rglob("*.meta")]:
        file.unlink()
    before = snapshot(outside)
    links = {"Loop": ".", "Self.prefab": "Self.prefab", "Shared": outside / "Assets", "Far.prefab": outside / PREFAB}
    for name, target in links.items():
        (root / "Assets" / name).symlink_to(target)
    assert "Assets/Far.prefab" in migrate(root).stdout
    for name in links:
        (root / "Assets" / name).unlink()
    assert (snapshot(root), snapshot(outside)) == (undisturbed, before)


def test_an_open_editor_is_warned_of(root):
    (root / "Temp").mkdir()
    (root / "Temp/UnityLockfile").touch()
    assert "Unity editor" not in migrate(root, "--check").stderr
    assert "Unity editor seems to have this project open" in migrate(root, "--format", "json").stderr


def test_an_edit_that_reads_back_differently_is_never_written(tmp_path, monkeypatch):
    project = UnityProject(tmp_path, "2.0.1")
    project.add("Walker.prefab", one_object(old_behavior()))
    write_changed = draft.write_changed
    monkeypatch.setattr(draft, "write_changed", lambda *args: write_changed(*args).replace("TeamId: 0", "TeamId: 1"))
    plan = project.plan()
    assert (plan.writes, codes(plan)) == ([], ["unproved-edit"])
