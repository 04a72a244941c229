"""Tests what each kind of run does with the journal that a killed run has left."""

import hashlib
import itertools
import json
import sys

import pytest

from migrator import FileWrite, MigrateError, Plan, apply
from migrator.writing import history
from migrator.writing.recovery import recover, require_finished, unfinished_run
from migrator.writing.transaction import JOURNAL, remove_leftovers
from migrator.writing.undo import undo
from tests.migrator.faults import fault_at, seen_by_unity, snapshot

SCENE = "Assets/Arena.unity"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "Game/Assets").mkdir(parents=True)
    (tmp_path / "Game" / SCENE).write_bytes(b"old")
    return tmp_path / "Game"


def kill_when(is_far_enough, root, *others, first=(), **fields):
    """Writes the other files and then the scene, and is killed at the first moment at which the condition holds."""
    for path in others:
        (root / path).write_bytes(b"old")
    writes = [*first, *(FileWrite(path, b"old", b"new") for path in (*others, SCENE))]
    plan = Plan(root, "4.1.0", writes=writes, **fields)
    for step in itertools.count():
        with fault_at(step, root.parent, "kill") as struck:
            apply(plan)
        assert struck
        if is_far_enough():
            return
        recover(root, is_upgrade=True, force=False)
        remove_leftovers(root)


def leave_journal(root, **fields):
    (root / JOURNAL).write_text(json.dumps({"version": 1, "run": "1", "kind": "update", "steps": [], **fields}))


@pytest.mark.parametrize("name", ["trainer.yaml", "trainer.yml", "TRAINER.YAML"])
def test_a_trainer_file_beside_the_project_is_rolled_back_too(root, name):
    beside = root.parent / name
    kill_when(lambda: beside.read_bytes() == b"new", root, f"../{name}", is_upgrade=True, outer_folders=("..",))
    (undone,) = undo([root])
    assert (undone.restored, undone.written_at, undone.earlier_runs) == ((f"../{name}",), None, 0)
    assert snapshot(root.parent) == {name: b"old", f"Game/{SCENE}": b"old"}


@pytest.mark.parametrize(
    ("kind", "is_upgrade", "is_rolled_back"),
    [
        ("update", False, True),
        ("upgrade", False, False),
        ("undo", False, False),
        ("upgrade", True, True),
        ("undo", True, True),
    ],
)
def test_only_an_upgrade_rolls_back_an_upgrade_or_an_undo(root, kind, is_upgrade, is_rolled_back):
    leave_journal(root, kind=kind)
    assert recover(root, is_upgrade, force=False) == is_rolled_back
    assert (root / JOURNAL).exists() != is_rolled_back
    assert recover(root, is_upgrade, force=False) is False


@pytest.mark.parametrize(
    ("kind", "name", "help"),
    [
        ("upgrade", "An upgrade", "Run the upgrade again with --to"),
        ("update", "A run of migrate", "Run the interrupted command again"),
        ("undo", "An undo", "--undo` again"),
    ],
)
def test_an_unfinished_run_is_named_with_the_way_to_finish_it(root, kind, name, help):
    leave_journal(root, kind=kind)
    found = unfinished_run(root)
    assert (found.severity, found.message.startswith(name), help in found.help) == ("error", True, True)
    with pytest.raises(MigrateError, match=name):
        require_finished(root)


def test_a_plan_is_not_written_over_an_unfinished_run(root):
    leave_journal(root)
    applied = apply(Plan(root, "4.1.0", writes=[FileWrite(SCENE, b"old", b"new")]))
    assert ([found.code for found in applied.findings], applied.failed) == (["write-interrupted"], True)
    assert (root / SCENE).read_bytes() == b"old"


def test_a_run_with_nothing_to_write_still_deletes_the_copies_that_a_kill_left(root):
    kill_when(lambda: len(snapshot(root)) > 2, root)
    assert (unfinished_run(root), seen_by_unity(snapshot(root))) == (None, {SCENE: b"old"})
    apply(Plan(root, "4.1.0"))
    assert snapshot(root) == {SCENE: b"old"}


def test_a_damaged_copy_of_the_old_content_is_never_restored(root):
    kill_when(lambda: (root / SCENE).read_bytes() == b"new", root)
    (copy,) = (root / "Assets").glob(".*old*")
    copy.write_bytes(b"o")
    with pytest.raises(MigrateError, match=SCENE):
        undo([root])
    assert recover(root, is_upgrade=True, force=True)
    assert snapshot(root) == {SCENE: b"new"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"version": 2}, "later release"),
        ({"steps": [{"path": SCENE}]}, "damaged"),
        ({"run": "1/2"}, "damaged"),
        ({"steps": [{"path": "../notes.txt", "before": None, "after": None}]}, "damaged"),
        ({"steps": [{"path": SCENE, "before": None, "after": None, "moved_from": "../notes.yaml"}]}, "damaged"),
    ],
)
def test_a_journal_that_this_release_cannot_have_written_is_refused_and_kept(root, fields, cause):
    leave_journal(root, **fields)
    files = snapshot(root)
    with pytest.raises(MigrateError, match=cause):
        recover(root, is_upgrade=True, force=True)
    assert snapshot(root) == files


SDK, RETIRED = "Assets/SDK/Agent.cs", "Retired/Agent.cs"


def kill_after_a_move(root):
    (root / SDK).parent.mkdir()
    (root / SDK).write_bytes(b"class Agent {}")
    before = snapshot(root)
    move = FileWrite(RETIRED, None, b"class Agent {}", (), SDK)
    kill_when(lambda: (root / RETIRED).exists(), root, first=[move], is_upgrade=True)
    return before


def test_a_moved_file_is_rolled_back_under_its_old_name(root):
    before = kill_after_a_move(root)
    (undone,) = undo([root])
    assert (undone.restored, snapshot(root), (root / "Retired").exists()) == ((SDK,), before, False)


def test_a_moved_file_that_version_control_has_restored_loses_its_retired_copy(root):
    before = kill_after_a_move(root)
    (root / SDK).write_bytes(b"class Agent {}")
    undo([root])
    assert snapshot(root) == before


def test_a_new_file_in_the_place_of_a_moved_one_is_never_overwritten(root):
    kill_after_a_move(root)
    (root / SDK).write_bytes(b"a person's work")
    with pytest.raises(MigrateError, match=f"changed since:\n  {RETIRED}\nRestore them"):
        recover(root, is_upgrade=True, force=False)
    assert recover(root, is_upgrade=True, force=True)
    assert snapshot(root) == {SCENE: b"old", SDK: b"a person's work", RETIRED: b"class Agent {}"}


def test_a_file_that_the_killed_run_had_not_reached_may_have_changed(root):
    kill_when(lambda: (root / "Assets/First").read_bytes() == b"new", root, "Assets/First")
    (root / SCENE).write_bytes(b"a person's work")
    assert recover(root, is_upgrade=False, force=False)
    assert snapshot(root) == {"Assets/First": b"old", SCENE: b"a person's work"}


def test_a_file_that_was_restored_by_hand_needs_no_rolling_back(root):
    kill_when(lambda: (root / SCENE).read_bytes() == b"new", root)
    (root / SCENE).write_bytes(b"old")
    (undone,) = undo([root])
    assert (undone.restored, snapshot(root)) == ((), {SCENE: b"old"})


def test_undoing_a_killed_run_leaves_the_finished_one_before_it(root):
    apply(Plan(root, "4.1.0", writes=[FileWrite("Assets/Earlier", None, b"new")]))
    kill_when(lambda: (root / SCENE).read_bytes() == b"new", root, "Assets/B", "Assets/A")
    (undone,) = undo([root])
    assert (undone.restored, undone.earlier_runs) == (("Assets/A", SCENE, "Assets/B"), 1)
    assert (root / "Assets/Earlier").exists()


def test_a_run_that_was_killed_in_its_second_project_is_undone_in_the_first_too(root):
    first = root.with_name("First")
    first.mkdir()
    apply(Plan(first, "4.1.0", writes=[FileWrite("Added", None, b"new")]))
    leave_journal(root, run=history.records_of(first.resolve())[0].run_id)
    assert {undone.root.name for undone in undo([first, root])} == {"First", "Game"}
    assert snapshot(first) == {}


@pytest.mark.parametrize(("is_upgrade", "kind"), [(True, "upgrade"), (False, "update")])
def test_the_journal_keeps_its_format(root, is_upgrade, kind):
    kill_when((root / JOURNAL).exists, root, is_upgrade=is_upgrade)
    journal = json.loads((root / JOURNAL).read_text())
    old, new = (hashlib.sha256(content).hexdigest() for content in (b"old", b"new"))
    steps = [{"path": SCENE, "before": old, "after": new, "moved_from": None}]
    assert journal == {"version": 1, "run": journal["run"], "kind": kind, "steps": steps}


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"version": 1, "run": 1, "steps": []}', "[" * 100_000], ids=len)
def test_a_journal_that_is_not_one_gives_a_clear_error(root, text):
    (root / JOURNAL).write_text(text)
    with pytest.raises(MigrateError, match="damaged"):
        unfinished_run(root)


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
@pytest.mark.parametrize("moved_from", [None, SCENE])
def test_a_journal_cannot_leave_the_project_through_a_link(root, moved_from):
    (root / "Assets/Out").symlink_to(root.parent)
    inside = {"path": SCENE, "before": None, "after": None}
    leave_journal(root, steps=[inside, {**inside, "path": "Assets/Out/notes.txt", "moved_from": moved_from}])
    with pytest.raises(MigrateError, match="damaged"):
        undo([root])


def test_an_undo_deletes_the_copies_that_a_kill_left(root):
    kill_when(lambda: len(snapshot(root)) > 2, root)
    with pytest.raises(MigrateError, match="nothing to undo"):
        undo([root])
    assert snapshot(root) == {SCENE: b"old"}
