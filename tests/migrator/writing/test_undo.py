import itertools
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from migrator import FileWrite, MigrateError, Plan, apply
from migrator.writing import undo_record
from migrator.writing.undo import undo, undo_all
from migrator.writing.writer import apply_all
from tests.migrator.faults import KILLED, seen_by_unity, snapshot
from tests.projects import PREFAB, SCENE

SDK, RETIRED, MANIFEST = "Assets/SDK/Agent.cs", "ML-Agents-retired/Assets/SDK/Agent.cs", "Packages/manifest.json"
BEFORE = {SCENE: b"old scene\r\n", PREFAB: b"\xef\xbb\xbfold prefab", SDK: b"class Agent {}"}
WRITES = [
    (SCENE, BEFORE[SCENE], b"new scene\r\n"),
    (PREFAB, BEFORE[PREFAB], b"new prefab", (SCENE,)),
    (MANIFEST, None, b"{}"),
    (RETIRED, None, BEFORE[SDK], (), SDK),
]


@pytest.fixture(autouse=True)
def records(tmp_path, monkeypatch):
    monkeypatch.setenv("MIGRATE_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state/undo"


def planned(root, before=BEFORE, writes=WRITES):
    root.mkdir(exist_ok=True)
    for path, content in before.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)
    return Plan(root, "4.1.0", writes=[FileWrite(*write) for write in writes])


@pytest.fixture
def root(tmp_path):
    assert apply(planned(tmp_path / "Spiel ä")).can_be_undone
    return tmp_path / "Spiel ä"


def test_edits_new_files_moves_and_folders_are_all_taken_back(root):
    undone = undo(root)
    assert (set(undone.restored), undone.removed) == (set(BEFORE), (MANIFEST,))
    assert snapshot(root) == BEFORE
    assert [folder.name for folder in root.iterdir()] == ["Assets"]
    with pytest.raises(MigrateError, match="nothing to undo"):
        undo(root)


@pytest.mark.parametrize("path", [SCENE, MANIFEST, RETIRED, SDK])
def test_later_work_refuses_the_whole_undo(root, path):
    (root / path).parent.mkdir(exist_ok=True)
    (root / path).write_bytes(b"a person's work")
    files = snapshot(root)
    with pytest.raises(MigrateError, match=f"1 file .* changed.*\n  {path}\n"):
        undo(root)
    assert snapshot(root) == files


def test_a_file_that_was_deleted_or_is_read_only_is_named(root):
    (root / SCENE).chmod(0o444)
    with pytest.raises(MigrateError, match=f"read-only:\n  {SCENE}"):
        undo(root)
    (root / PREFAB).unlink()
    with pytest.raises(MigrateError, match=PREFAB):
        undo(root)


def test_files_that_the_run_did_not_write_or_that_are_back_already_do_not_matter(root):
    (root / SCENE).write_bytes(BEFORE[SCENE])
    (root / "Packages/packages-lock.json").write_bytes(b"Unity's")
    undo(root)
    assert snapshot(root) == {**BEFORE, "Packages/packages-lock.json": b"Unity's"}


def test_a_run_that_writes_nothing_keeps_the_record(root):
    apply(Plan(root, "4.1.0"))
    assert apply(Plan(root, "4.1.0", writes=[FileWrite(SCENE, b"another scene", b"new")])).failed
    undo(root)
    assert snapshot(root) == BEFORE


def test_one_changed_project_refuses_the_undo_of_all(root, tmp_path):
    apply(planned(tmp_path / "other"))
    (tmp_path / "other" / SCENE).write_bytes(b"a person's work")
    files = snapshot(root)
    with pytest.raises(MigrateError, match="other"):
        undo_all([root, tmp_path / "other"])
    assert snapshot(root) == files


def is_killed(step, root, call):
    program = (
        "import sys; from pathlib import Path; from migrator import FileWrite, Plan, apply;"
        "from migrator.writing.undo import undo; from tests.migrator.faults import die_at;"
        f"root = Path(sys.argv[1]); plan = Plan(root, '4.1.0', writes=[FileWrite(*write) for write in {WRITES!a}]);"
        f"die_at({step}, root); {call}"
    )
    status = subprocess.run([sys.executable, "-c", program, root.resolve()], cwd=Path(__file__).parents[3]).returncode
    assert status in (0, KILLED)
    return status == KILLED


def test_a_killed_run_is_undone_alone_or_with_the_run_that_finished_it(tmp_path):
    partly_written = 0
    for step in itertools.count(3):
        plan = planned(tmp_path / str(step))
        if not is_killed(step, plan.root, "apply(plan)"):
            break
        if seen_by_unity(snapshot(plan.root)) != BEFORE:
            partly_written += 1
            if partly_written % 2:
                assert not apply(plan).failed
            undo(plan.root)
            assert snapshot(plan.root) == BEFORE
    assert partly_written >= 3


@pytest.mark.parametrize("step", [1, 3, 5])
def test_a_killed_undo_is_finished_by_the_next(root, step):
    assert is_killed(step, root, "undo(root)")
    undo(root)
    assert snapshot(root) == BEFORE


def test_ctrl_c_leaves_an_outcome_to_report_and_a_run_to_undo(tmp_path, monkeypatch):
    plan, replace = planned(tmp_path / "project"), Path.replace

    def interrupt_at_the_prefab(staged, target):
        if target.suffix == ".prefab":
            raise KeyboardInterrupt
        return replace(staged, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupt_at_the_prefab)
        (applied,) = apply_all([plan])
    assert (applied.written, applied.failed, applied.findings[0].code) == ((SCENE,), True, "write-interrupted")
    assert undo(plan.root).restored == (SCENE,)
    assert snapshot(plan.root) == BEFORE


@pytest.mark.parametrize("cause", ["no folder", "too large"])
def test_a_run_that_cannot_keep_a_record_says_so_first(tmp_path, monkeypatch, cause):
    plan, warned = planned(tmp_path / "project"), []
    if cause == "no folder":
        monkeypatch.setenv("MIGRATE_STATE_DIR", str(plan.root / SCENE))
    else:
        monkeypatch.setattr(undo_record, "MAX_BYTES", 10)
    applied = apply(plan, lambda finding: warned.append((finding.code, seen_by_unity(snapshot(plan.root)))))
    assert (applied.failed, applied.can_be_undone, warned) == (False, False, [("no-undo", BEFORE)])


def test_the_oldest_records_make_room(tmp_path, monkeypatch, records):
    monkeypatch.setattr(undo_record, "MAX_RECORDS", 2)
    for name in "abc":
        apply(planned(tmp_path / name))
        for file in records.iterdir():
            os.utime(file, (0, file.stat().st_mtime - 10))
    assert [undone.root.name for undone in undo_all([tmp_path / name for name in "abc"])] == ["b", "c"]


def test_a_damaged_or_later_record_restores_nothing(root, records):
    (record,), files = records.iterdir(), snapshot(root)
    record.write_bytes(record.read_bytes()[:100])
    with pytest.raises(MigrateError, match="damaged"):
        undo(root)
    with zipfile.ZipFile(record, "w") as archive:
        archive.writestr("run.json", json.dumps({"version": 2}))
    with pytest.raises(MigrateError, match="later release"):
        undo(root)
    assert snapshot(root) == files


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from("abcd"), st.tuples(st.none() | st.binary(max_size=2), st.binary(max_size=2))))
def test_any_run_is_undone_byte_for_byte(tmp_path_factory, contents):
    before = {f"Assets/{name}": old for name, (old, _) in contents.items() if old is not None} | {"Kept": b""}
    writes = [(f"Assets/{name}", *pair) for name, pair in contents.items()]
    plan = planned(tmp_path_factory.mktemp("project"), before, writes)
    if apply(plan).can_be_undone:
        undo(plan.root)
    assert snapshot(plan.root) == before
