"""Follows the help of the findings about files that cannot be read or written."""

import errno
import os
import stat
import sys

import pytest

import migrator
from migrator.unity.files import project_files
from migrator.writing.transaction import JOURNAL
from tests.migrator.advice.following import (
    ITS_MODEL,
    POINTER,
    POLICY,
    PREFAB,
    SCENE,
    SETTINGS,
    UPGRADE,
    Case,
    add,
    assert_no_faults,
    commit,
    delete,
    each,
    edit,
    follow,
    follows,
    holds,
    ignoring,
    install,
    its_command,
    restore,
    run,
    settings,
    type_command,
    walker_game,
    write,
)
from tests.migrator.agents.walkers import AN_AGENT, walker
from tests.migrator.faults import fault_at
from tests.migrator.renames.chests import binary_asset
from tests.projects import HEADER, guid, instance, old_behavior, one_object, transform

CONFLICT = "<<<<<<< HEAD\n  TeamId: 0\n=======\n  TeamId: 1\n>>>>>>> other\n"
OLD_WALKER = one_object(old_behavior(model=ITS_MODEL), AN_AGENT)
OLD_SIZE = "m_BrainParameters.vectorActionSize.Array.data[0]"
FLOW_STYLE = "    vectorActionSpaceType: 1\n", "    ? vectorActionSpaceType\n    : 1\n"
HELPER = "../Packages/tools/Helper.prefab"
old_form = [install("2.0.1"), add(PREFAB, OLD_WALKER), add(SCENE, instance(7, PREFAB, [(10, OLD_SIZE, 2)])), commit]
in_conflict = edit(PREFAB, "  TeamId: 0\n", CONFLICT)
resolve = edit(PREFAB, CONFLICT, "  TeamId: 0\n")


def mode(path, bits):
    return lambda game: (game.assets / path).chmod(bits)


def link(path, target):
    def step(game):
        if sys.platform == "win32":
            pytest.skip("needs symbolic links")
        (game.assets / path).symlink_to(game.assets / target)

    return step


def state_folder(path):
    return lambda game: game.monkeypatch.setenv("MIGRATE_STATE_DIR", str(game.assets / path))


def write_baseline(game):
    type_command(["migrate", game.root.name, "--write-baseline"])


def refusing(path):
    """Lets the system refuse to open a file. File modes cannot do that for an administrator."""

    def guarded(file, *arguments, **options):
        if path and os.fspath(file).endswith(path):
            raise PermissionError(errno.EACCES, "Permission denied")
        return open(file, *arguments, **options)  # noqa: PTH123

    return lambda game: game.monkeypatch.setattr(project_files, "open", guarded, raising=False)


def killed_upgrade(game):
    for step in range(100):
        with fault_at(step, game.root, "kill"):
            migrator.apply(game.plan(to="4.1.0"))
        if (game.root / JOURNAL).exists():
            return


shared_scene = [lambda game: (game.assets / SCENE).rename(game.root.parent / SCENE), link(SCENE, f"../../{SCENE}")]
copy_of_scene = [delete(SCENE), restore(SCENE)]
too_large = [
    add(SCENE, instance(7, PREFAB) + "".join(transform(number, 0) for number in range(100, 200))),
    lambda game: game.monkeypatch.setattr(project_files, "MAX_ASSET_BYTES", 5000),
]

CASES = [
    Case("merge-conflict", in_conflict, "Resolve the conflict", resolve),
    Case("truncated-asset", write(PREFAB, walker()[:400]), "Restore it from version control", restore(PREFAB)),
    Case("malformed-asset", edit(PREFAB, HEADER, "---\n"), "Restore it from version control", restore(PREFAB)),
    Case("malformed-asset", edit(PREFAB, "\n", "\r"), "LF or CRLF", edit(PREFAB, "\r", "\r\n")),
    Case("malformed-asset", edit(PREFAB, "nSize: 8", "nSize: many"), "Correct it", edit(PREFAB, "many", "8")),
    Case("malformed-asset", write(f"{PREFAB}.meta", "fileFormatVersion: 2\n"), "Restore it", restore(PREFAB)),
    Case("reformatted-asset", edit(PREFAB, "{fileID", "{ fileID"), "Restore it", restore(PREFAB)),
    Case(
        "duplicate-file-id",
        edit(PREFAB, transform(2, 1), transform(2, 1) * 2),
        "Delete the object that is the copy",
        edit(PREFAB, transform(2, 1) * 2, transform(2, 1)),
    ),
    Case("binary-asset", add(SCENE, binary_asset(guid(PREFAB))), "Force Text", add(SCENE, instance(7, PREFAB))),
    Case(
        "binary-asset",
        [*old_form, write(SCENE, binary_asset(guid(PREFAB)))],
        "in the editor that it has now",
        restore(SCENE),
        run=UPGRADE,
        beside=("package-held-back",),
    ),
    Case("lfs-pointer", write(PREFAB, POINTER), "git lfs pull", restore(PREFAB)),
    Case("unreadable-file", refusing(PREFAB), "Check its permissions", refusing(None), beside=("no-agents",)),
    Case(
        "unproved-edit",
        [*old_form, edit(PREFAB, *FLOW_STYLE)],
        "Save the file once in Unity",
        restore(PREFAB),
        "",
        beside=("held-back",),
    ),
    Case("too-large", too_large, "`exclude` in migrate.toml", settings(f'exclude = ["Assets/{SCENE}"]')),
    Case(
        "duplicate-guid",
        [
            lambda game, end=end: game.write(f"Assets/Walker 1.prefab{end}", game.text(PREFAB + end))
            for end in ("", ".meta")
        ],
        "Delete the .meta",
        delete("Walker 1.prefab.meta"),
    ),
    Case("prefab-missing", add(SCENE, instance(7, "Gone.prefab")), "Restore the prefab", add("Gone.prefab", walker())),
    Case("prefab-missing", add(SCENE, instance(7, "Gone.prefab")), "under `ignore`", ignoring("prefab-missing")),
    Case(
        "prefab-cycle",
        add(PREFAB, walker() + instance(7, PREFAB)),
        "Remove one instance",
        edit(PREFAB, instance(7, PREFAB), ""),
    ),
    Case("symbolic-link", link("Shared", "Nowhere"), "remove the link", delete("Shared")),
    Case("symbolic-link", [*old_form, run(""), commit, *shared_scene], "copy", copy_of_scene),
    Case(
        "held-back",
        [*old_form, *shared_scene],
        "Replace the link with a copy",
        copy_of_scene,
        run="",
        beside=("symbolic-link",),
    ),
    Case("held-back", [*old_form, settings(f'exclude = ["{SCENE}"]')], "Stop excluding", settings(""), run=""),
    Case(
        "held-back",
        [*old_form, delete(f"{PREFAB}.meta")],
        "Restore",
        restore(PREFAB),
        run="",
        beside=("prefab-missing",),
    ),
    Case(
        "held-back",
        [*old_form, write(SCENE, POINTER)],
        "Make that readable",
        restore(SCENE),
        run="",
        beside=("lfs-pointer",),
    ),
    Case(
        "package-held-back",
        [*old_form, in_conflict],
        "the error on Assets/Walker.prefab",
        resolve,
        UPGRADE,
        beside=("merge-conflict",),
    ),
    Case(
        "needs-upgrade",
        [*old_form, in_conflict, run(f"{UPGRADE} --force")],
        "Repair it",
        [resolve, its_command()],
        beside=("merge-conflict",),
    ),
    Case(
        "manifest-unreadable",
        [install("2.0.1"), commit, write("../Packages/manifest.json", "{,")],
        "Repair it",
        restore("../Packages/manifest.json"),
        UPGRADE,
        beside=("package-held-back",),
    ),
    Case(
        "manifest-unreadable",
        write("../Packages/packages-lock.json", "{,"),
        "delete it",
        delete("../Packages/packages-lock.json"),
        UPGRADE,
        beside=("package-held-back",),
    ),
    Case("read-only", [*old_form, mode(PREFAB, stat.S_IREAD)], "make it writable", mode(PREFAB, 0o644), run=""),
    Case(
        "outside-project",
        [
            *old_form,
            lambda game: (game.root / "Packages").rename(game.root.parent / "Packages"),
            link("../Packages", "../../Packages"),
        ],
        "replace the link with a copy",
        [delete("../Packages"), restore("../Packages/manifest.json")],
        UPGRADE,
        beside=("package-held-back",),
    ),
    Case("no-undo", state_folder(PREFAB), "set MIGRATE_STATE_DIR", state_folder("../../state"), UPGRADE),
    Case("write-interrupted", [*old_form, killed_upgrade], "--undo", its_command()),
    Case("write-interrupted", [*old_form, killed_upgrade], "upgrade again with --to", run(UPGRADE)),
    Case(
        "editor-open",
        [*old_form, write("../Temp/UnityLockfile", "")],
        "close the editor",
        delete("../Temp"),
        run="",
        outcome=holds(PREFAB, "m_ActionSpec"),
    ),
    Case(
        "baseline-outdated",
        [delete(POLICY), write_baseline, restore(POLICY)],
        "--write-baseline",
        write_baseline,
    ),
    Case(
        "unused-setting",
        settings("[scripts.Decisionrequester]"),
        "Correct the entry",
        edit(SETTINGS, "requester", "Requester"),
    ),
    Case("older-target", settings('to = "1.8.0"'), "set it to 2.0.1", edit(SETTINGS, "1.8.0", "2.0.1")),
]


@each(CASES)
def test_the_help_cures_the_finding(case, game):
    follow(case, game)


@follows("not-upgraded")
def test_the_command_in_the_help_upgrades_an_embedded_package(game):
    game.do([walker_game, add(HELPER, OLD_WALKER)])
    (game.finding,) = game.findings(f"migrate 'My Game/Assets' {UPGRADE}", "not-upgraded")
    game.do(its_command())
    assert_no_faults(game.run("--check --strict")[0])
    assert "m_ActionSpec" in game.text(HELPER)


def assert_next_upgrade_goes_through(game, findings, code):
    assert [
        (found.code, found.help.endswith("then run again.")) for found in findings if found.severity == "error"
    ] == [(code, True)]
    assert_no_faults(game.run(UPGRADE)[0] + game.run("--check --strict")[0])
    assert "m_ActionSpec" in game.text(PREFAB)


@follows("write-failed")
def test_running_again_cures_a_failed_write(game):
    game.do([walker_game, *old_form])
    with fault_at(0, game.assets, "outage"):
        findings, _ = game.run(UPGRADE)
    assert_next_upgrade_goes_through(game, findings, "write-failed")


@follows("file-changed")
def test_running_again_keeps_what_unity_saved_during_a_run(game):
    game.do([walker_game, *old_form])
    plan = game.plan(to="4.1.0")
    game.do(edit(PREFAB, "TeamId: 0", "TeamId: 1"))
    assert_next_upgrade_goes_through(game, migrator.apply(plan).findings, "file-changed")
    assert "TeamId: 1" in game.text(PREFAB)
