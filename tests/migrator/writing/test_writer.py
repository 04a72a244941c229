import errno
import itertools
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from migrator.findings import MigrateError
from migrator.results import FileWrite, Plan
from migrator.writing import disk, writer
from migrator.writing.undo import undo
from migrator.writing.writer import Applied, apply
from tests.migrator.faults import fail_to_replace, snapshot

SCENE, BASE, MODEL = "Assets/Scenes/Arena.unity", "Assets/Base.prefab", "Assets/Modèle.onnx"
WRITES = [
    FileWrite(MODEL, None, b"\0model"),
    FileWrite(SCENE, b"old scene\r\n", b"new scene\r\n"),
    FileWrite(BASE, b"old base", b"new base"),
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


@pytest.mark.parametrize("path", [SCENE, MODEL])
def test_a_file_that_was_saved_or_appeared_meanwhile_stops_every_write(tmp_path, path):
    plan = project(tmp_path)
    (tmp_path / path).write_bytes(b"a person's work")
    applied = apply(plan)
    assert (applied.failed, applied.written, faults(applied)) == (True, (), {path: "file-changed"})
    assert snapshot(tmp_path) == {**BEFORE, path: b"a person's work"}


def test_a_file_that_is_saved_between_two_swaps_rolls_the_others_back(tmp_path, monkeypatch):
    real = Path.replace

    def saving_meanwhile(staged, target):
        if target.suffix == ".unity":
            (tmp_path / BASE).write_bytes(b"a person's work")
        return real(staged, target)

    monkeypatch.setattr(Path, "replace", saving_meanwhile)
    assert faults(apply(project(tmp_path))) == {BASE: "file-changed"}
    assert snapshot(tmp_path) == {**BEFORE, BASE: b"a person's work"}


def test_a_read_only_file_stops_every_write(tmp_path):
    plan = project(tmp_path)
    (tmp_path / SCENE).chmod(0o444)
    assert faults(apply(plan)) == {SCENE: "read-only"}
    assert snapshot(tmp_path) == BEFORE
    (tmp_path / SCENE).chmod(0o644)
    assert not apply(plan).failed
    assert snapshot(tmp_path) == AFTER


@pytest.mark.parametrize("file_number", range(1, 7))
def test_a_full_disk_writes_nothing(tmp_path, monkeypatch, file_number):
    fail_on_call(monkeypatch, os, "fsync", file_number, OSError(errno.ENOSPC, "No space left on device"))
    applied = apply(project(tmp_path))
    assert (applied.failed, applied.written) == (True, ())
    assert "No space left" in applied.findings[0].message
    assert snapshot(tmp_path) == BEFORE


def test_runs_at_once_all_succeed(tmp_path):
    plan = project(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        assert not any(applied.failed for applied in pool.map(apply, [plan] * 4))
    assert snapshot(tmp_path) == AFTER


def test_a_run_gives_up_on_one_that_keeps_the_lock(tmp_path, monkeypatch):
    plan = project(tmp_path)
    with disk.write_lock(), ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(disk, "LOCK_WAIT_SECONDS", 0)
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
    assert faults(apply(plan)) == {SCENE: "outside-project"}
    assert snapshot(tmp_path / "shared") == {"Arena.unity": BEFORE[SCENE]}


@posix_only
def test_a_link_that_loops_is_a_finding(tmp_path):
    plan = project(tmp_path)
    (tmp_path / BASE).unlink()
    (tmp_path / BASE).symlink_to("Base.prefab")
    assert faults(apply(plan)) == {BASE: "write-failed"}


def test_the_warning_about_an_open_editor_comes_before_the_first_write(tmp_path):
    plan = project(tmp_path)
    open_the_editor(tmp_path)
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


def test_projects_leave_no_file_of_their_own_in_the_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    for name in ("first", "second"):
        apply(project(tmp_path / name))
    assert len(list((tmp_path / "temp").iterdir())) <= 1


MOVE = FileWrite("Retired/Base.prefab", None, BEFORE[BASE], (), BASE)


@pytest.mark.parametrize(
    ("meanwhile", "code"),
    [
        pytest.param(lambda root: (root / BASE).unlink(), "file-changed", id="it is deleted"),
        pytest.param(lambda root: (root / MOVE.path).write_bytes(b"mine"), "file-changed", id="its place is taken"),
        pytest.param(lambda root: (root / BASE).chmod(0o444), "read-only", id="it is read-only"),
    ],
)
def test_a_file_that_cannot_move_is_named_by_its_old_path(tmp_path, meanwhile, code):
    plan = replace(project(tmp_path), writes=[WRITES[1], MOVE])
    (tmp_path / "Retired").mkdir()
    meanwhile(tmp_path)
    files = snapshot(tmp_path)
    assert (faults(apply(plan)), snapshot(tmp_path)) == ({BASE: code}, files)


def test_a_file_that_is_deleted_just_before_it_moves_rolls_the_others_back(tmp_path):
    plan = replace(project(tmp_path), writes=[WRITES[1], MOVE], saved_since=lambda: (tmp_path / BASE).unlink())
    assert (faults(apply(plan)), snapshot(tmp_path)) == ({BASE: "file-changed"}, {SCENE: BEFORE[SCENE]})


@posix_only
def test_a_link_to_a_read_only_file_can_move(tmp_path):
    plan = replace(project(tmp_path), writes=[FileWrite("Retired/Link", None, b"", (), "Assets/Link")])
    (tmp_path / "Assets/Link").symlink_to(tmp_path / BASE)
    (tmp_path / BASE).chmod(0o444)
    assert not apply(plan).failed
    assert (tmp_path / "Retired/Link").readlink() == tmp_path / BASE


def test_a_move_removes_the_folders_that_it_empties_but_never_assets(tmp_path):
    moves = [FileWrite(f"Retired/{path}", None, content, (), path) for path, content in BEFORE.items()]
    assert not apply(replace(project(tmp_path), writes=moves)).failed
    assert list((tmp_path / "Assets").iterdir()) == []


def test_a_file_that_the_plan_only_read_stops_every_write_if_it_was_saved_since(tmp_path, records):
    applied = apply(replace(project(tmp_path), saved_since=lambda: ["Assets/Other.unity"]))
    assert (faults(applied), snapshot(tmp_path)) == ({"Assets/Other.unity": "file-changed"}, BEFORE)
    assert list(records.glob("*")) == []


def test_a_folder_that_cannot_be_written_stops_every_write(tmp_path, monkeypatch):
    plan, access = project(tmp_path), os.access
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "Scenes" and access(path, mode))
    assert (faults(apply(plan)), snapshot(tmp_path)) == ({SCENE: "read-only"}, BEFORE)


@pytest.mark.parametrize(
    ("number", "help"), [(errno.ENOSPC, "disk space"), (errno.EDQUOT, "disk space"), (errno.EACCES, "holds it open")]
)
def test_a_failed_write_gives_the_help_for_its_cause(tmp_path, monkeypatch, number, help):
    fail_on_call(monkeypatch, os, "fsync", 2, OSError(number, os.strerror(number)))
    (finding,) = apply(project(tmp_path)).findings
    assert (finding.path, finding.code, help in finding.help) == (MODEL, "write-failed", True)


def test_a_preview_with_nothing_to_write_is_not_refused(tmp_path):
    assert apply(replace(project(tmp_path), writes=[], is_preview=True)) == Applied()


@pytest.mark.skipif(sys.platform == "win32" or os.getuid() != 0, reason="only root can give a file away")
def test_the_owner_is_kept(tmp_path):
    plan = project(tmp_path)
    os.chown(tmp_path / BASE, 1234, 5678)
    apply(plan)
    assert ((tmp_path / BASE).stat().st_uid, (tmp_path / BASE).stat().st_gid) == (1234, 5678)


def test_a_file_that_another_run_has_written_already_is_no_obstacle(tmp_path):
    plan = project(tmp_path)
    (tmp_path / SCENE).write_bytes(AFTER[SCENE])
    assert (apply(plan).failed, snapshot(tmp_path)) == (False, AFTER)


def test_nothing_is_written_of_a_blocked_plan(tmp_path):
    assert (apply(replace(project(tmp_path), is_blocked=True)).failed, snapshot(tmp_path)) == (True, BEFORE)


@posix_only
def test_a_file_that_is_rolled_back_keeps_its_mode(tmp_path, monkeypatch):
    plan = project(tmp_path)
    (tmp_path / SCENE).chmod(0o750)
    fail_to_replace(monkeypatch, tmp_path / BASE)
    assert (faults(apply(plan)), snapshot(tmp_path)) == ({BASE: "write-failed"}, BEFORE)
    assert (tmp_path / SCENE).stat().st_mode & 0o777 == 0o750


def test_a_move_out_of_a_folder_that_cannot_be_written_is_refused(tmp_path, monkeypatch):
    plan, access = replace(project(tmp_path), writes=[FileWrite("Retired/Arena", None, b"", (), SCENE)]), os.access
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "Scenes" and access(path, mode))
    assert (faults(apply(plan)), snapshot(tmp_path)) == ({SCENE: "read-only"}, BEFORE)


def open_the_editor(root):
    (root / "Temp").mkdir()
    (root / "Temp/UnityLockfile").touch()


def test_a_warning_that_the_settings_make_an_error_stops_every_write(tmp_path):
    plan = replace(project(tmp_path), error_codes=frozenset({"editor-open"}))
    open_the_editor(tmp_path)
    applied = apply(plan)
    assert [(found.code, found.severity) for found in applied.findings] == [("editor-open", "error")]
    assert (applied.failed, (tmp_path / SCENE).read_bytes()) == (True, BEFORE[SCENE])


def test_every_reason_not_to_write_is_given_at_once(tmp_path):
    plan = project(tmp_path)
    open_the_editor(tmp_path)
    (tmp_path / SCENE).chmod(0o444)
    (tmp_path / BASE).write_bytes(b"a person's work")
    assert faults(apply(plan)) == {"Temp/UnityLockfile": "editor-open", SCENE: "read-only", BASE: "file-changed"}


def test_an_open_editor_is_no_concern_of_a_run_that_only_tidies_up(tmp_path):
    plan = replace(project(tmp_path), writes=[])
    open_the_editor(tmp_path)
    (tmp_path / ".migrate-journal.tmp").write_bytes(b'{"vers')
    assert apply(plan) == Applied()
    assert not (tmp_path / ".migrate-journal.tmp").exists()


def test_a_read_only_file_that_is_right_already_is_no_obstacle(tmp_path):
    plan = project(tmp_path)
    (tmp_path / SCENE).write_bytes(AFTER[SCENE])
    (tmp_path / SCENE).chmod(0o444)
    assert (apply(plan).failed, snapshot(tmp_path)) == (False, AFTER)


@pytest.mark.parametrize("right", [os.W_OK, os.X_OK])
@pytest.mark.parametrize("moved_from", [None, BASE])
def test_a_new_folder_needs_one_above_it_that_can_be_written(tmp_path, monkeypatch, right, moved_from):
    write = FileWrite("Assets/Scenes/New/Deep/File", None, BEFORE[BASE], (), moved_from)
    plan = replace(project(tmp_path), writes=[write])
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "Scenes" or not mode & right)
    (found,) = apply(plan).findings
    assert (found.code, "folder Scenes" in found.message, snapshot(tmp_path)) == ("read-only", True, BEFORE)


def test_a_file_that_only_its_owner_may_write_is_read_only_for_others(tmp_path, monkeypatch):
    plan = project(tmp_path)
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "Base.prefab" or not mode & os.W_OK)
    assert (faults(apply(plan)), snapshot(tmp_path)) == ({BASE: "read-only"}, BEFORE)


@pytest.mark.parametrize(("outer_folders", "is_written"), [((), False), (("../other",), False), (("../config",), True)])
def test_a_file_beside_the_project_is_written_only_in_a_folder_that_was_named(tmp_path, outer_folders, is_written):
    writes = [FileWrite("../config/bot.yaml", None, b"new"), *WRITES]
    applied = apply(replace(project(tmp_path / "Game"), writes=writes, outer_folders=outer_folders))
    assert faults(applied) == ({} if is_written else {"../config/bot.yaml": "outside-project"})
    assert (tmp_path / "config/bot.yaml").exists() == is_written


@posix_only
def test_a_project_that_is_reached_through_a_link_is_written_and_undone(tmp_path):
    plan = project(tmp_path / "Game")
    (tmp_path / "Link").symlink_to("Game")
    assert not apply(replace(plan, root=tmp_path / "Link")).failed
    assert snapshot(tmp_path / "Game") == AFTER
    undo([tmp_path / "Link"])
    assert snapshot(tmp_path / "Game") == BEFORE


@posix_only
@pytest.mark.parametrize("fails", [False, True], ids=["undone", "rolled back"])
def test_a_link_is_still_a_link_after_its_file_has_come_back(tmp_path, monkeypatch, fails):
    plan = project(tmp_path)
    (tmp_path / SCENE).rename(tmp_path / "Assets/Real.unity")
    (tmp_path / SCENE).symlink_to("../Real.unity")
    if fails:
        fail_to_replace(monkeypatch, tmp_path / BASE)
    if not apply(plan).failed:
        undo([tmp_path])
    assert (tmp_path / SCENE).is_symlink()
    assert snapshot(tmp_path) == {**BEFORE, "Assets/Real.unity": BEFORE[SCENE]}


def test_a_run_that_cannot_roll_back_says_so_and_keeps_its_undo_record(tmp_path, monkeypatch, records):
    plan, swap = project(tmp_path), Path.replace

    def fail_from_the_last_file_on(source, destination):
        if destination == tmp_path / BASE or "old" in source.name:
            raise OSError(errno.EIO, "Input/output error")
        return swap(source, destination)

    monkeypatch.setattr(Path, "replace", fail_from_the_last_file_on)
    assert faults(apply(plan)) == {BASE: "write-failed", ".migrate-journal.json": "write-interrupted"}
    assert len(list(records.iterdir())) == 1


def test_a_run_that_was_rolled_back_leaves_no_record_and_no_new_folder(tmp_path, monkeypatch, records):
    plan = replace(project(tmp_path), writes=[FileWrite("New/Deep/File", None, b"new"), *WRITES])
    fail_to_replace(monkeypatch, tmp_path / BASE)
    assert not apply(plan).can_be_undone
    assert ([folder.name for folder in tmp_path.iterdir()], list(records.iterdir())) == (["Assets"], [])


def test_a_file_can_become_empty(tmp_path):
    assert not apply(replace(project(tmp_path), writes=[FileWrite(BASE, BEFORE[BASE], b"")])).failed
    assert snapshot(tmp_path) == {**BEFORE, BASE: b""}


def test_a_mount_that_refuses_to_change_modes_and_owners_can_be_written(tmp_path, monkeypatch):
    def refuse(*_arguments, **_options):
        raise OSError(errno.EPERM, "Operation not permitted")

    plan = project(tmp_path)
    monkeypatch.setattr(Path, "chmod", refuse)
    monkeypatch.setattr(os, "chown", refuse, raising=False)
    assert (apply(plan).failed, snapshot(tmp_path)) == (False, AFTER)


def test_a_new_file_never_replaces_one_that_exists(tmp_path):
    project(tmp_path)
    with pytest.raises(FileExistsError):
        disk.write_new_file(tmp_path / BASE, b"new")
    assert snapshot(tmp_path) == BEFORE


def test_all_of_a_file_is_on_disk_before_it_takes_the_old_ones_place(tmp_path, monkeypatch):
    sizes = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: sizes.append(os.fstat(descriptor).st_size))
    apply(replace(project(tmp_path), writes=[FileWrite(BASE, BEFORE[BASE], b"new")]))
    journal, old, new, undo_record = sizes
    assert (journal > 0, old, new, undo_record > 0) == (True, len(BEFORE[BASE]), 3, True)
