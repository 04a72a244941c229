import errno
import itertools
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from migrator.findings import MigrateError
from migrator.results import FileWrite, Plan
from migrator.writing import staging, writer
from migrator.writing.writer import Applied, apply
from tests.migrator.faults import KILLED, seen_by_unity, snapshot

SCENE, BASE, MODEL = "Assets/Scenes/Arena.unity", "Assets/Base.prefab", "Assets/Modèle.onnx"
WRITES = [
    FileWrite(MODEL, None, b"\0model"),
    FileWrite(SCENE, b"old scene\r\n", b"new scene\r\n", needs=(MODEL,)),
    FileWrite(BASE, b"old base", b"new base", needs=(SCENE,)),
]
BEFORE = {write.path: write.before for write in WRITES if write.before}
AFTER = {write.path: write.after for write in WRITES}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and permissions")


def project(root):
    for path, content in BEFORE.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)
    return Plan(root, "2.0.1", writes=list(WRITES))


def faults(applied):
    return {finding.path: finding.code for finding in applied.findings}


def fail_on_call(monkeypatch, owner, name, number, fault):
    real, calls = getattr(owner, name), itertools.count(1)

    def failing(*arguments):
        if next(calls) == number:
            raise fault
        return real(*arguments)

    monkeypatch.setattr(owner, name, failing)


def test_writes_every_file_and_nothing_else(tmp_path):
    assert apply(project(tmp_path)) == Applied((MODEL, SCENE, BASE))
    assert snapshot(tmp_path) == AFTER


def test_everything_is_staged_before_the_first_swap_and_swapped_in_order(tmp_path, monkeypatch):
    swaps, real = [], Path.replace

    def replace(staged, target):
        if target.is_relative_to(tmp_path):
            swaps.append((target.name, len(list(tmp_path.rglob(".*.tmp")))))
        return real(staged, target)

    monkeypatch.setattr(Path, "replace", replace)
    apply(project(tmp_path))
    assert swaps == [("Modèle.onnx", 3), ("Arena.unity", 2), ("Base.prefab", 1)]


@posix_only
def test_the_mode_is_kept(tmp_path):
    plan = project(tmp_path)
    (tmp_path / BASE).chmod(0o750)
    apply(plan)
    assert (tmp_path / BASE).stat().st_mode & 0o777 == 0o750


def test_a_preview_is_refused(tmp_path):
    plan = project(tmp_path)
    plan.is_preview = True
    with pytest.raises(MigrateError, match="--to"):
        apply(plan)
    assert snapshot(tmp_path) == BEFORE


def test_a_file_saved_meanwhile_is_left_alone_and_holds_back_its_source(tmp_path):
    plan = project(tmp_path)
    (tmp_path / SCENE).write_bytes(b"a person's work")
    applied = apply(plan)
    assert (applied.failed, applied.written) == (True, (MODEL,))
    assert faults(applied) == {SCENE: "file-changed", BASE: "held-back"}
    assert snapshot(tmp_path) == {**BEFORE, MODEL: AFTER[MODEL], SCENE: b"a person's work"}


def test_a_file_saved_between_staging_and_swapping_is_left_alone(tmp_path, monkeypatch):
    real = Path.replace

    def replace(staged, target):
        (tmp_path / BASE).write_bytes(b"a person's work")
        return real(staged, target)

    monkeypatch.setattr(Path, "replace", replace)
    assert faults(apply(project(tmp_path))) == {BASE: "file-changed"}
    assert snapshot(tmp_path) == {**AFTER, BASE: b"a person's work"}


def test_a_new_file_never_replaces_one_that_appeared(tmp_path):
    plan = project(tmp_path)
    (tmp_path / MODEL).write_bytes(b"theirs")
    assert faults(apply(plan)) == {MODEL: "file-changed", SCENE: "held-back", BASE: "held-back"}
    assert snapshot(tmp_path) == {**BEFORE, MODEL: b"theirs"}


def test_a_read_only_file_is_not_replaced(tmp_path):
    plan = project(tmp_path)
    (tmp_path / SCENE).chmod(0o444)
    assert faults(apply(plan)) == {SCENE: "read-only", BASE: "held-back"}
    assert snapshot(tmp_path) == {**BEFORE, MODEL: AFTER[MODEL]}
    (tmp_path / SCENE).chmod(0o644)
    assert not apply(plan).failed
    assert snapshot(tmp_path) == AFTER


@pytest.mark.parametrize("file_number", [1, 2, 3])
def test_a_full_disk_writes_nothing(tmp_path, monkeypatch, file_number):
    fail_on_call(monkeypatch, os, "fsync", file_number, OSError(errno.ENOSPC, "No space left on device"))
    applied = apply(project(tmp_path))
    assert (applied.failed, applied.written) == (True, ())
    assert "No space left" in applied.findings[0].message
    assert snapshot(tmp_path) == BEFORE


def test_a_file_that_another_program_holds_open_holds_back_its_source(tmp_path, monkeypatch):
    # The first call puts the record for --undo in place.
    fail_on_call(monkeypatch, Path, "replace", 3, PermissionError(errno.EACCES, "Access is denied"))
    assert faults(apply(project(tmp_path))) == {SCENE: "write-failed", BASE: "held-back"}
    assert snapshot(tmp_path) == {**BEFORE, MODEL: AFTER[MODEL]}


def test_an_interrupt_leaves_no_staged_file(tmp_path, monkeypatch):
    fail_on_call(monkeypatch, Path, "replace", 1, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        apply(project(tmp_path))
    assert snapshot(tmp_path) == BEFORE


def killed_at(step, root):
    writes = [(write.path, write.before, write.after, write.needs) for write in WRITES]
    program = (
        "from pathlib import Path; import sys; from tests.migrator.faults import die_at;"
        "from migrator import FileWrite, Plan, apply;"
        f"root = Path(sys.argv[1]); die_at({step}, root);"
        f"apply(Plan(root, '2.0.1', writes=[FileWrite(*write) for write in {writes!a}]))"
    )
    status = subprocess.run([sys.executable, "-c", program, root.resolve()], cwd=Path(__file__).parents[3]).returncode
    assert status in (0, KILLED)
    return status == KILLED


def test_after_a_kill_at_any_point_files_are_whole_and_the_next_run_finishes(tmp_path):
    whole_states = [BEFORE | {write.path: write.after for write in WRITES[:done]} for done in range(4)]
    reached = set()
    for step in itertools.count():
        root = tmp_path / str(step)
        plan = project(root)
        if not killed_at(step, root):
            break
        reached.add(whole_states.index(seen_by_unity(snapshot(root))))
        assert not apply(plan).failed
        assert snapshot(root) == AFTER
    assert reached == {0, 1, 2, 3}


def test_a_run_with_nothing_to_write_still_clears_what_a_killed_one_staged(tmp_path):
    project(tmp_path)
    assert killed_at(2, tmp_path)
    assert snapshot(tmp_path) != BEFORE
    apply(Plan(tmp_path, "2.0.1"))
    assert snapshot(tmp_path) == BEFORE


def test_runs_at_once_all_succeed(tmp_path):
    plan = project(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        assert not any(applied.failed for applied in pool.map(apply, [plan] * 4))
    assert snapshot(tmp_path) == AFTER


def test_a_run_gives_up_on_one_that_keeps_the_lock(tmp_path, monkeypatch):
    plan = project(tmp_path)
    with staging.only_writer(tmp_path.resolve()), ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(staging, "LOCK_WAIT_SECONDS", 0)
        assert "Another run" in str(pool.submit(apply, plan).exception())
    assert snapshot(tmp_path) == BEFORE


def test_no_place_for_the_lock_is_a_clear_error(tmp_path, monkeypatch):
    plan = project(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / BASE))
    with pytest.raises(MigrateError, match="TMPDIR"):
        apply(plan)
    assert snapshot(tmp_path) == BEFORE


@posix_only
def test_a_link_inside_the_project_stays_a_link(tmp_path):
    plan = project(tmp_path)
    (tmp_path / "Assets/Link.prefab").symlink_to("Base.prefab")
    plan.writes.insert(2, FileWrite("Assets/Link.prefab", BEFORE[BASE], AFTER[BASE]))
    assert not apply(plan).failed
    assert (tmp_path / "Assets/Link.prefab").is_symlink()
    assert snapshot(tmp_path) == {**AFTER, "Assets/Link.prefab": AFTER[BASE]}


@posix_only
def test_nothing_is_written_through_a_link_that_leaves_the_project(tmp_path):
    plan = project(tmp_path / "project")
    (plan.root / "Assets/Scenes").rename(tmp_path / "shared")
    (plan.root / "Assets/Scenes").symlink_to(tmp_path / "shared")
    assert faults(apply(plan)) == {SCENE: "outside-project", BASE: "held-back"}
    assert snapshot(tmp_path / "shared") == {"Arena.unity": BEFORE[SCENE]}


@posix_only
def test_a_link_that_loops_is_a_finding(tmp_path):
    plan = project(tmp_path)
    (tmp_path / BASE).unlink()
    (tmp_path / BASE).symlink_to("Base.prefab")
    assert faults(apply(plan)) == {BASE: "write-failed"}


def test_the_warning_about_an_open_editor_comes_before_the_first_write(tmp_path):
    plan = project(tmp_path)
    (tmp_path / "Temp").mkdir()
    (tmp_path / "Temp/UnityLockfile").touch()
    warned = []
    applied = apply(plan, lambda finding: warned.append((finding.code, snapshot(tmp_path / "Assets"))))
    assert warned == [("editor-open", {path.removeprefix("Assets/"): old for path, old in BEFORE.items()})]
    assert (applied.failed, faults(applied)) == (False, {"Temp/UnityLockfile": "editor-open"})


def test_a_preview_among_several_projects_is_refused_before_any_is_written(tmp_path):
    plans = [project(tmp_path / "new"), project(tmp_path / "old")]
    plans[1].is_preview = True
    with pytest.raises(MigrateError, match=r"migrate\.toml"):
        writer.apply_all(plans)
    assert snapshot(tmp_path / "new") == BEFORE
    plans[1].is_preview = False
    assert writer.apply_all(plans) == [Applied((MODEL, SCENE, BASE))] * 2


def test_a_run_with_another_lock_cannot_have_its_half_staged_file_swapped_in(tmp_path, monkeypatch):
    """As when one run is in a container. It stages while this one swaps, and is killed in mid-file."""
    plan, replace = project(tmp_path / "project"), Path.replace

    def half_stage(_content, _target, staged):
        staged.write_bytes(b"half")
        raise KeyboardInterrupt

    def meet_the_other_run(staged, target):
        with monkeypatch.context() as other, pytest.raises(KeyboardInterrupt):
            other.setattr(tempfile, "tempdir", str(tmp_path))
            other.setattr(writer, "stage", half_stage)
            other.setattr(staging, "_remove_staged", lambda _root: None)
            apply(plan)
        return replace(staged, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", meet_the_other_run)
        apply(plan)
    assert b"half" not in seen_by_unity(snapshot(plan.root)).values()
    assert not apply(plan).failed
    assert snapshot(plan.root) == AFTER


@posix_only
def test_users_do_not_share_a_lock_file(tmp_path, monkeypatch):
    own = staging._journal(tmp_path)
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    assert staging._journal(tmp_path) != own


def test_projects_leave_no_file_of_their_own_in_the_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    for name in ("first", "second"):
        apply(project(tmp_path / name))
    assert len(list((tmp_path / "temp").iterdir())) <= 1
