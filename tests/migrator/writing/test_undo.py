import hashlib
import json
import os
import sys
import time
import zipfile

import platformdirs
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from migrator import FileWrite, MigrateError, Plan, apply
from migrator.writing import history
from migrator.writing.undo import undo
from migrator.writing.writer import apply_all
from tests.migrator.faults import fail_to_replace, seen_by_unity, snapshot
from tests.migrator.games import UPGRADE, migrate, old_game
from tests.projects import PREFAB, SCENE, UnityProject, old_behavior, one_object

SDK, RETIRED, MANIFEST = "Assets/SDK/Agent.cs", "ML-Agents-retired/Assets/SDK/Agent.cs", "Packages/manifest.json"
BEFORE = {SCENE: b"old scene\r\n", PREFAB: b"\xef\xbb\xbfold prefab", SDK: b"class Agent {}"}
WRITES = [
    (SCENE, BEFORE[SCENE], b"new scene\r\n"),
    (PREFAB, BEFORE[PREFAB], b"new prefab"),
    (MANIFEST, None, b"{}"),
    (RETIRED, None, BEFORE[SDK], (), SDK),
]


def planned(root, before=BEFORE, writes=WRITES, **fields):
    root.mkdir(parents=True, exist_ok=True)
    for path, content in before.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)
    return Plan(root, "4.1.0", writes=[FileWrite(*write) for write in writes], **fields)


@pytest.fixture
def root(tmp_path):
    assert apply(planned(tmp_path / "Spiel ä", is_upgrade=True)).can_be_undone
    return tmp_path / "Spiel ä"


def test_edits_new_files_moves_and_folders_are_all_taken_back(root):
    (undone,) = undo([root])
    assert (set(undone.restored), undone.removed) == (set(BEFORE), (MANIFEST,))
    assert snapshot(root) == BEFORE
    assert [folder.name for folder in root.iterdir()] == ["Assets"]
    with pytest.raises(MigrateError, match="nothing to undo"):
        undo([root])


def test_each_undo_goes_one_run_further_back(root):
    states = [BEFORE]
    for number in range(3):
        states.append(snapshot(root))
        apply(Plan(root, "4.1.0", writes=[FileWrite(SCENE, states[-1][SCENE], b"scene %d" % number)]))
    while states:
        (undone,) = undo([root])
        assert (snapshot(root), undone.earlier_runs) == (states.pop(), len(states))


@pytest.mark.parametrize("path", [SCENE, MANIFEST, RETIRED, SDK])
def test_later_work_refuses_the_whole_undo(root, path):
    (root / path).parent.mkdir(exist_ok=True)
    (root / path).write_bytes(b"a person's work")
    files = snapshot(root)
    with pytest.raises(MigrateError, match=f"1 file .* changed.*\n  {path}\n"):
        undo([root])
    assert snapshot(root) == files


def test_a_file_that_was_deleted_or_is_read_only_is_named(root):
    (root / SCENE).chmod(0o444)
    with pytest.raises(MigrateError, match=f"read-only:\n  {SCENE}"):
        undo([root])
    (root / PREFAB).unlink()
    with pytest.raises(MigrateError, match=PREFAB):
        undo([root])


def test_files_that_the_run_did_not_write_or_that_are_back_already_do_not_matter(root):
    (root / SCENE).write_bytes(BEFORE[SCENE])
    (root / "Packages/packages-lock.json").write_bytes(b"Unity's")
    undo([root])
    assert snapshot(root) == {**BEFORE, "Packages/packages-lock.json": b"Unity's"}


def test_a_run_that_writes_nothing_is_no_part_of_the_history(root):
    apply(Plan(root, "4.1.0"))
    assert apply(Plan(root, "4.1.0", writes=[FileWrite(SCENE, b"another scene", b"new")])).failed
    undo([root])
    assert snapshot(root) == BEFORE


def test_only_the_projects_that_the_last_run_wrote_are_taken_back(root, tmp_path):
    others = [tmp_path / "a", tmp_path / "b"]
    apply_all([Plan(root, "4.1.0"), *map(planned, others)])
    assert [undone.root for undone in undo([root, *others])] == [other.resolve() for other in others]
    assert snapshot(root) != BEFORE


def test_one_changed_project_refuses_the_undo_of_all(tmp_path):
    roots = [tmp_path / "first", tmp_path / "other"]
    apply_all(list(map(planned, roots)))
    (roots[1] / SCENE).write_bytes(b"a person's work")
    files = snapshot(roots[0])
    with pytest.raises(MigrateError, match="other"):
        undo(roots)
    assert snapshot(roots[0]) == files


@pytest.mark.parametrize("user", ["Copy.prefab", "Copy.preset"])
def test_a_converted_model_that_later_work_uses_stays(tmp_path, user):
    game = old_game(tmp_path)
    before = game.snapshot()
    migrate(game, *UPGRADE)
    game.add(user, game.text("Roller.prefab"))
    assert f"Assets/{user}" in migrate(game, "--undo").output
    added = {f"Assets/{name}{meta}" for name in (user, "Roller.onnx") for meta in ("", ".meta")}
    assert {path: text for path, text in game.snapshot().items() if path not in added} == before
    assert added <= game.snapshot().keys()


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_a_retired_package_comes_back_with_its_old_assets_and_its_links(tmp_path):
    project, package = UnityProject(tmp_path, "2.0.1"), "Packages/com.unity.ml-agents.extensions"
    project.add_json(f"{package}/package.json", {"name": "com.unity.ml-agents.extensions"})
    project.write(f"{package}/Test.prefab", one_object(old_behavior()))
    links = {"Docs~": "../../ProjectSettings", "notes.md": "../manifest.json", "gone.md": "nowhere"}
    for name, target in links.items():
        (tmp_path / package / name).symlink_to(target)
    before = project.snapshot()
    migrate(project, *UPGRADE)
    assert not (tmp_path / package).exists()
    assert project.snapshot()[f"ML-Agents-retired/{package}/Test.prefab"] == before[f"{package}/Test.prefab"]
    undo([tmp_path])
    assert project.snapshot() == before
    assert {name: str((tmp_path / package / name).readlink()) for name in links} == links


@pytest.mark.parametrize("cause", ["no folder", "too large"])
@pytest.mark.parametrize("fields", [{}, {"is_upgrade": True}, {"is_upgrade": True, "is_forced": True}])
def test_without_a_record_an_upgrade_starts_only_if_forced(tmp_path, monkeypatch, cause, fields):
    plan, warned = planned(tmp_path / "project", **fields), []
    if cause == "no folder":
        monkeypatch.setenv("MIGRATE_STATE_DIR", str(plan.root / SCENE))
    else:
        monkeypatch.setattr(history, "MAX_BYTES", 10)
    applied = apply(plan, lambda finding: warned.append((finding.code, seen_by_unity(snapshot(plan.root)))))
    assert ([found.code for found in applied.findings], applied.can_be_undone) == (["no-undo"], False)
    if plan.is_upgrade and not plan.is_forced:
        assert (plan.exit_status("write", applied), snapshot(plan.root)) == (2, BEFORE)
    else:
        assert (applied.failed, warned) == (False, [("no-undo", BEFORE)])


def test_the_oldest_updates_make_room_before_any_upgrade(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MAX_RECORDS", 3)
    for name in "AbCde":
        apply(planned(tmp_path / name, is_upgrade=name.isupper()))
    assert [name for name in "AbCde" if history.records_of((tmp_path / name).resolve())] == ["A", "C", "e"]


def test_records_make_room_by_their_size_but_the_last_run_keeps_its_own(tmp_path, monkeypatch, records):
    apply(planned(tmp_path / "first", is_upgrade=True))
    monkeypatch.setattr(history, "MAX_BYTES", next(records.iterdir()).stat().st_size * 3 // 2)
    apply(planned(tmp_path / "other"))
    assert [name for name in ("first", "other") if history.records_of((tmp_path / name).resolve())] == ["other"]


def test_a_clock_that_was_set_back_does_not_change_the_order_of_runs(root, monkeypatch):
    upgraded = snapshot(root)
    monkeypatch.setattr(time, "time_ns", lambda: 1)
    apply(Plan(root, "4.1.0", writes=[FileWrite(SCENE, upgraded[SCENE], b"newer")]))
    undo([root])
    assert snapshot(root) == upgraded


def test_a_file_that_was_moved_back_by_hand_does_not_matter(root):
    (root / SDK).parent.mkdir()
    (root / RETIRED).rename(root / SDK)
    undo([root])
    assert snapshot(root) == BEFORE


def test_a_moved_file_that_was_deleted_refuses_the_undo(root):
    (root / RETIRED).unlink()
    with pytest.raises(MigrateError, match=RETIRED):
        undo([root])


def test_a_damaged_or_later_record_restores_nothing(root, records):
    (record,), files = records.iterdir(), snapshot(root)
    record.write_bytes(record.read_bytes()[:100])
    with pytest.raises(MigrateError, match="damaged"):
        undo([root])
    with zipfile.ZipFile(record, "w") as archive:
        archive.writestr("run.json", json.dumps({"version": 2}))
    with pytest.raises(MigrateError, match="later release"):
        undo([root])
    assert snapshot(root) == files


@pytest.mark.parametrize("suffix", ["zip", "unfinished.zip"])
def test_a_record_of_0_2_0_is_undone_after_the_later_runs(tmp_path, records, suffix):
    """That release edited a file before it retired it, and may not have reached its last step."""

    def sha(content):
        return hashlib.sha256(content).hexdigest()

    root = planned(tmp_path / "project", {SCENE: b"new", PREFAB: BEFORE[PREFAB], RETIRED: b"edited"}).root.resolve()
    steps = [
        (SCENE, sha(BEFORE[SCENE]), sha(b"new"), None),
        (SDK, sha(BEFORE[SDK]), sha(b"edited"), None),
        (RETIRED, None, sha(BEFORE[SDK]), SDK),
        (PREFAB, sha(BEFORE[PREFAB]), sha(b"never written"), None),
    ]
    files = [dict(zip(("path", "before", "after", "moved_from"), step, strict=True)) for step in steps]
    records.mkdir(parents=True)
    with zipfile.ZipFile(records / f"{sha(os.fsencode(os.path.normcase(root)))[:16]}.{suffix}", "w") as archive:
        for content in BEFORE.values():
            archive.writestr(sha(content), content)
        archive.writestr(
            "run.json", json.dumps({"version": 1, "written_at": "2026-11-01T10:00:00+00:00", "files": files})
        )
    apply(Plan(root, "4.1.0", writes=[FileWrite(SCENE, b"new", b"newer")]))
    undo([root])
    undo([root])
    assert snapshot(root) == BEFORE


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from("abcd"), st.tuples(st.none() | st.binary(max_size=2), st.binary(max_size=2))))
def test_any_run_is_undone_byte_for_byte(tmp_path_factory, contents):
    before = {f"Assets/{name}": old for name, (old, _) in contents.items() if old is not None} | {"Kept": b""}
    writes = [(f"Assets/{name}", *pair) for name, pair in contents.items()]
    plan = planned(tmp_path_factory.mktemp("project"), before, writes)
    if apply(plan).can_be_undone:
        undo([plan.root])
    assert snapshot(plan.root) == before


def test_a_moved_file_that_version_control_has_restored_loses_its_retired_copy(root):
    (root / SDK).parent.mkdir()
    (root / SDK).write_bytes(BEFORE[SDK])
    undo([root])
    assert snapshot(root) == BEFORE


def test_a_moved_file_that_now_equals_another_file_of_the_run_still_counts_as_changed(root):
    (root / RETIRED).write_bytes(b"new prefab")
    with pytest.raises(MigrateError, match=RETIRED):
        undo([root])


def test_a_converted_model_that_no_later_work_uses_is_deleted(tmp_path):
    game = old_game(tmp_path)
    game.add("Other.prefab", one_object())
    before = game.snapshot()
    migrate(game, *UPGRADE)
    (undone,) = undo([game.root])
    assert (undone.kept_models, game.snapshot()) == ({}, before)


def test_a_folder_beside_the_project_stays_when_the_undo_empties_it(tmp_path):
    (tmp_path / "config").mkdir()
    plan = planned(tmp_path / "Game", writes=[("../config/lessons.yaml", None, b"new")], outer_folders=("..",))
    assert apply(plan).written
    undo([plan.root])
    assert list((tmp_path / "config").iterdir()) == []


def test_the_result_names_the_files_in_order_and_the_time_of_the_run(root):
    (undone,) = undo([root])
    assert undone.restored == tuple(sorted(BEFORE))
    assert abs(undone.written_at.timestamp() - time.time()) < 600


def test_every_changed_file_is_named_once_and_in_order(root):
    for path in (PREFAB, SCENE):
        (root / path).write_bytes(b"a person's work")
    with pytest.raises(MigrateError, match=f"2 files .*:\n  {SCENE}\n  {PREFAB}\nPut them back"):
        undo([root])


def test_an_undo_that_fails_names_the_file_and_can_be_repeated(root, monkeypatch):
    files = snapshot(root)
    with monkeypatch.context() as patch:
        fail_to_replace(patch, root / SCENE)
        with pytest.raises(MigrateError, match=r"Arena\.unity could not be restored: Input/output error"):
            undo([root])
    assert snapshot(root) == files
    undo([root])
    assert snapshot(root) == BEFORE


def test_an_added_file_that_is_read_only_is_not_deleted(root):
    (root / MANIFEST).chmod(0o444)
    with pytest.raises(MigrateError, match=f"read-only:\n  {MANIFEST}"):
        undo([root])


def test_a_project_is_not_undone_with_the_record_of_another(root, tmp_path):
    with pytest.raises(MigrateError, match="nothing to undo"):
        undo([planned(tmp_path / "other/Spiel ä").root])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_only_the_user_can_read_the_records(root, records):
    assert records.stat().st_mode & 0o777 == 0o700


def test_the_records_are_in_the_users_state_folder_unless_another_is_chosen(monkeypatch):
    monkeypatch.setenv("MIGRATE_STATE_DIR", "")
    assert history.records_folder() == platformdirs.user_state_path("mlagents-migrate", appauthor=False) / "undo"


def test_a_record_keeps_its_format_and_holds_equal_contents_once_and_compressed(tmp_path, records):
    old = b"old" * 1000
    plan = planned(tmp_path / "Game", {"A": old, "B": old}, [("A", old, b"new"), ("B", old, b"new")])
    apply(plan)
    (record,) = records.iterdir()
    before, after = (hashlib.sha256(content).hexdigest() for content in (old, b"new"))
    with zipfile.ZipFile(record) as archive:
        assert archive.namelist() == [before, "run.json"]
        run = json.loads(archive.read("run.json"))
    files = [{"path": path, "before": before, "after": after, "moved_from": None} for path in "AB"]
    assert run == {"version": 1, "project": str(plan.root.resolve()), "written_at": run["written_at"], "files": files}
    assert record.stat().st_size < len(old)


@pytest.mark.parametrize(
    "run", [{"version": 1}, {"version": 1, "files": [{}]}, {"version": 1, "files": [], "written_at": ""}]
)
def test_a_record_with_a_part_missing_is_called_damaged(root, records, run):
    with zipfile.ZipFile(next(records.iterdir()), "w") as archive:
        archive.writestr("run.json", json.dumps(run))
    with pytest.raises(MigrateError, match="damaged"):
        undo([root])


def test_a_record_that_is_too_large_leaves_nothing_behind_and_costs_no_other(root, tmp_path, records, monkeypatch):
    kept = list(records.iterdir())
    monkeypatch.setattr(history, "MAX_BYTES", 10)
    assert apply(planned(tmp_path / "other", is_upgrade=True)).failed
    assert list(records.iterdir()) == kept


def test_only_as_many_records_go_as_the_size_demands(tmp_path, monkeypatch, records):
    apply(planned(tmp_path / "a"))
    monkeypatch.setattr(history, "MAX_BYTES", next(records.iterdir()).stat().st_size * 5 // 2)
    for name in "bcd":
        apply(planned(tmp_path / name))
    assert [name for name in "abcd" if history.records_of((tmp_path / name).resolve())] == ["c", "d"]


def test_records_of_0_2_0_count_as_upgrades_in_the_order_of_their_dates(tmp_path, monkeypatch, records):
    records.mkdir(parents=True)
    for name, date in {f"{'a' * 16}.zip": 2000, f"{'b' * 16}.zip": 1000, "notes.zip": 10}.items():
        (records / name).touch()
        os.utime(records / name, (date, date))
    monkeypatch.setattr(history, "MAX_RECORDS", 3)
    for name, is_upgrade in {"update": False, "first": True, "second": True}.items():
        apply(planned(tmp_path / name, is_upgrade=is_upgrade))
    assert not history.records_of((tmp_path / "update").resolve())
    assert {file.name for file in records.iterdir() if "upgrade" not in file.name} == {f"{'a' * 16}.zip", "notes.zip"}


@pytest.mark.parametrize("user", ["Later.unity", "Later.prefab", "Later.asset"])
@pytest.mark.parametrize(("added", "stays"), [("Assets/Bot.onnx", True), ("Assets/Bot.mat", False)])
def test_of_the_added_files_that_later_work_uses_only_a_model_stays(tmp_path, user, added, stays):
    project, meta = UnityProject(tmp_path, "2.0.1"), f"fileFormatVersion: 2\nguid: {'a' * 32}\n".encode()
    apply(Plan(tmp_path, "4.1.0", writes=[FileWrite(added, None, b"new"), FileWrite(f"{added}.meta", None, meta)]))
    project.add(user, one_object(old_behavior(model=f"{{fileID: 1, guid: {'a' * 32}, type: 3}}")))
    (undone,) = undo([tmp_path])
    assert undone.kept_models == ({added: [f"Assets/{user}"]} if stays else {})
    assert undone.removed == (() if stays else (added, f"{added}.meta"))
