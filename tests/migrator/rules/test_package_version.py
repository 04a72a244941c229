import json

import pytest

import migrator
from migrator.project.manifest import LOCK, MANIFEST
from tests.projects import UnityProject, codes, old_behavior, one_object

OLD_MANIFEST = """{
    "dependencies" : {
        "com.unity.barracuda": "1.3.1-preview",
        "com.unity.ml-agents":  "1.8.1-preview",
        "com.studio.café": "https://example.com/café.git",
        "com.unity.ml-agents.extensions": "file:../extensions"
    },
    "testables": ["com.unity.ml-agents"]
}"""
NEW_MANIFEST = """{
    "dependencies" : {
        "com.unity.ml-agents":  "4.0.0",
        "com.studio.café": "https://example.com/café.git"
    },
    "testables": ["com.unity.ml-agents"]
}"""


def lock_of(entries):
    return json.dumps({"dependencies": entries}, indent=2) + "\n"


def entry(version, depth=0, needs=None):
    return {"version": version, "depth": depth, "source": "registry", "dependencies": needs or {}}


OLD_LOCK = lock_of(
    {
        "com.unity.barracuda": entry("1.3.1-preview"),
        "com.unity.burst": entry("1.3.4", 1),
        "com.unity.ml-agents": entry("1.8.1-preview", needs={"com.unity.barracuda": "1.3.1-preview"}),
        "com.unity.ml-agents.extensions": entry("file:../extensions"),
    }
)
NEW_LOCK = lock_of(
    {
        "com.unity.burst": entry("1.3.4", 1),
        "com.unity.ml-agents": entry("4.0.0", needs={"com.unity.ai.inference": "2.2.1"}),
    }
)


def manifest_of(**entries):
    return json.dumps({"dependencies": {f"com.unity.{k.replace('_', '-')}": v for k, v in entries.items()}})


def upgrade(root, files, to="4.0.0"):
    project = UnityProject(root)
    for path, text in {"ProjectSettings/ProjectVersion.txt": "m_EditorVersion: 6000.0.40f1\n", **files}.items():
        project.write(path, text)
    return migrator.plan(root, migrator.Options(to=to))


def written(plan):
    return {write.path: write.after.decode() for write in plan.writes if write.path != "migrate-record.json"}


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_pin_moves_and_clashing_entries_go_with_the_formatting_kept(tmp_path, saved):
    plan = upgrade(tmp_path, {MANIFEST: saved(OLD_MANIFEST), LOCK: saved(OLD_LOCK)})
    assert written(plan) == {MANIFEST: saved(NEW_MANIFEST), LOCK: saved(NEW_LOCK)}
    assert [change.line for change in plan.changes if change.path == MANIFEST] == [3, 4, 6]
    assert plan.findings == []


@pytest.mark.parametrize(
    ("manifest", "lock", "left"),
    [(NEW_MANIFEST, NEW_LOCK, {}), (NEW_MANIFEST, OLD_LOCK, {LOCK: NEW_LOCK})],
)
def test_a_second_run_finishes_what_the_first_left(tmp_path, manifest, lock, left):
    assert written(upgrade(tmp_path, {MANIFEST: manifest, LOCK: lock})) == left


def test_an_asset_that_is_held_back_holds_the_package_back(tmp_path):
    plan = upgrade(tmp_path, {MANIFEST: OLD_MANIFEST, "Assets/A.prefab": one_object(old_behavior()) + "<<<<<<< HEAD\n"})
    assert (plan.is_blocked, codes(plan)) == (True, ["merge-conflict", "package-held-back"])


@pytest.mark.parametrize(("pinned", "to"), [("3.0.0", "2.0.1"), ("4.0.9", "4.0.9"), ("2.0.1", "2.0.1")])
def test_a_version_is_never_lowered(tmp_path, pinned, to):
    plan = upgrade(tmp_path, {MANIFEST: manifest_of(ml_agents=pinned)}, to=to)
    assert plan.writes == []
    assert set(codes(plan)) <= {"older-target", "unlisted-release", "no-agents", "release-fault"}


@pytest.mark.parametrize(("engine", "kept"), [("1.0.4", {}), ("3.0.0", {"barracuda": "3.0.0"})])
def test_a_direct_entry_of_the_engine_goes_only_when_it_is_too_old(tmp_path, engine, kept):
    plan = upgrade(tmp_path, {MANIFEST: manifest_of(ml_agents="1.0.8", barracuda=engine)}, to="2.0.1")
    assert written(plan) == {MANIFEST: manifest_of(ml_agents="2.0.1", **kept)}


@pytest.mark.parametrize("broken", ['{\n"dependencies": {\n<<<<<<< HEAD\n', "[]", "[" * 100_000])
@pytest.mark.parametrize("path", [MANIFEST, LOCK])
def test_broken_json_is_a_finding_and_neither_file_changes(tmp_path, path, broken):
    plan = upgrade(tmp_path, {MANIFEST: OLD_MANIFEST, LOCK: OLD_LOCK, path: broken})
    assert plan.is_blocked
    assert [finding.path for finding in plan.findings if finding.code == "manifest-unreadable"] == [path]
    assert not {"malformed-asset", "merge-conflict"} & {finding.code for finding in plan.findings}


@pytest.mark.parametrize("source", ["file:../sdk", "https://me:secret@example.com/sdk.git#release_3"])
def test_a_package_from_elsewhere_is_replaced_and_named(tmp_path, source):
    plan = upgrade(tmp_path, {MANIFEST: manifest_of(ml_agents=source, barracuda="1.0.4")})
    assert written(plan) == {MANIFEST: manifest_of(ml_agents="4.0.0")}
    assert codes(plan) == ["package-replaced"]
    assert "/sdk" in plan.findings[0].message
    assert "secret" not in repr([plan.findings, plan.changes])


def test_an_embedded_package_is_retired(tmp_path):
    files = {MANIFEST: manifest_of(ml_agents="2.0.1"), "Packages/sdk/package.json": '{"name": "com.unity.ml-agents"}'}
    writes = upgrade(tmp_path, files).writes
    assert [write.path for write in writes] == [
        MANIFEST,
        "migrate-record.json",
        "ML-Agents-retired/Packages/sdk/package.json",
    ]


def test_a_local_package_that_is_already_at_the_target_needs_nothing(tmp_path):
    description = '{"name": "com.unity.ml-agents", "version": "4.0.0"}'
    assert (
        upgrade(tmp_path, {MANIFEST: manifest_of(ml_agents="file:../sdk"), "sdk/package.json": description}).findings
        == []
    )


@pytest.mark.parametrize(
    ("editor", "found"), [("2019.3.15f1", ["editor-too-old"]), ("2019.4.0f1", []), ("", ["editor-unknown"])]
)
def test_the_editor_is_held_to_the_targets_minimum(tmp_path, editor, found):
    files = {
        MANIFEST: manifest_of(ml_agents="2.0.1"),
        "ProjectSettings/ProjectVersion.txt": f"m_EditorVersion: {editor}",
    }
    assert codes(upgrade(tmp_path, files, to="2.0.1")) == found


def test_what_tensorflow_left_behind_is_reported(tmp_path):
    files = {
        MANIFEST: NEW_MANIFEST,
        "ProjectSettings/ProjectSettings.asset": "scriptingDefineSymbols:\n  1: A;ENABLE_TENSORFLOW\n  4: B\n",
        "Assets/Plugins/iOS/libtensorflow-core.a": "",
        "Assets/Plugins/TensorFlowSharp.dll": "",
        "Assets/Plugins/TensorFlowSharp.dll.meta": "",
        "Assets/Old~/TensorFlowSharp.dll": "",
    }
    assert [(finding.path, finding.line) for finding in upgrade(tmp_path, files).findings] == [
        ("Assets/Plugins/TensorFlowSharp.dll", 1),
        ("Assets/Plugins/iOS/libtensorflow-core.a", 1),
        ("ProjectSettings/ProjectSettings.asset", 2),
    ]


JSON_NET = "com.unity.nuget.newtonsoft-json"


@pytest.mark.parametrize(
    ("to", "locked", "file", "expected"),
    [
        ("4.0.0", "2.0.0", "Save.cs", "3.2.1"),
        ("4.0.0", "3.2.2", "Save.cs", "3.2.2"),
        ("4.0.0", "2.0.0", "Notes.txt", None),
        ("4.0.0", "2.0.0", "Save.cs Plugins/Newtonsoft.Json.dll", None),
        ("4.1.0", "2.0.0", "Save.cs", None),
        ("2.0.1", "2.0.0", "Save.cs", None),
    ],
)
def test_json_net_that_only_version_control_brought_is_added(tmp_path, to, locked, file, expected):
    project = UnityProject(tmp_path)
    project.add_json(MANIFEST, {"dependencies": {"com.unity.collab-proxy": "1.15.7", "com.unity.ml-agents": "1.0.8"}})
    project.write(LOCK, lock_of({"com.unity.collab-proxy": entry("1.15.7", needs={JSON_NET: locked})}))
    for name in file.split():
        project.add(name, "using Newtonsoft.Json;\nclass Save { }\n")
    project.migrate(to=to)
    entries = json.loads((project.root / MANIFEST).read_text())["dependencies"]
    assert (entries["com.unity.ml-agents"], entries.get(JSON_NET)) == (to, expected)
    assert not project.plan(to=to).writes
