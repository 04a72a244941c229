import pytest

import migrator
from migrator.mlagents.example_digests import digest_for, shipped_digests
from migrator.pipeline import plan_baseline
from migrator.writing.undo import undo
from tests.migrator.agents.walkers import Walkers, walker
from tests.migrator.games import old_game
from tests.migrator.unity_6 import TO, found
from tests.projects import (
    UnityProject,
    behaviour,
    codes,
    game_object,
    guid,
    instance,
    model_reference,
    one_object,
)

EXAMPLES = "ML-Agents/Examples"
DECISION, BALL_AGENT = f"{EXAMPLES}/3DBall/Scripts/Ball3DDecision.cs", f"{EXAMPLES}/3DBall/Scripts/Ball3DAgent.cs"
PREFAB, SCENE = f"{EXAMPLES}/3DBall/Prefabs/Game.prefab", f"{EXAMPLES}/3DBall/Scenes/3DBall.unity"
MATERIAL = f"{EXAMPLES}/3DBall/Materials/Text.mat"
AREA, HALLWAY = f"{EXAMPLES}/SharedAssets/Scripts/Area.cs", f"{EXAMPLES}/Hallway/Scripts/HallwayAgent.cs"
MODEL = f"{EXAMPLES}/3DBall/TFModels/3DBall.onnx"
BALL = {DECISION, BALL_AGENT, PREFAB, SCENE, MATERIAL}
POINTER = "version https://git-lfs.github.com/spec/v1\n"
BROKEN = "using MLAgents;\npublic class %s { BroadcastHub hub; }\n"


@pytest.fixture
def shipped(monkeypatch):
    """Stands in for the digests of Unity's files, of which these tests have none. Call it with what Unity shipped."""
    digests = set()
    monkeypatch.setattr("migrator.project.example_versions.shipped_digests", lambda: digests)
    return lambda project, *paths: digests.update(
        digest_for(path)((project.assets / path).read_bytes()) for path in paths
    )


@pytest.fixture
def project(tmp_path, shipped):
    """The example 3DBall is broken, and Hallway is sound."""
    project = old_game(tmp_path)
    decision = project.add(DECISION, BROKEN % "Ball3DDecision")
    project.add(BALL_AGENT, "using MLAgents;\npublic class Ball3DAgent : Agent { Area area; }\n")
    project.add(PREFAB, one_object((decision, "")))
    project.add(SCENE, instance(1, PREFAB))
    project.add(MATERIAL, "--- !u!21 &2100000\nMaterial:\n  m_Name: Text\n")
    project.add(AREA, "public class Area { }\n")
    project.add(HALLWAY, "using MLAgents;\npublic class HallwayAgent : Agent { }\n")
    project.write(f"Assets/{EXAMPLES}/3DBall.meta", "guid: 00000000000000000000000000000abc\n")
    shipped(project, DECISION, BALL_AGENT, SCENE, AREA, HALLWAY)
    return project


def retired(plan):
    moved = (write.moved_from for write in plan.writes if write.moved_from)
    return {path.removeprefix("Assets/") for path in moved if EXAMPLES in path and not path.endswith(".meta")}


def test_a_broken_example_moves_unchanged_and_a_sound_one_is_upgraded(project):
    before = project.snapshot()
    plan = project.migrate(to=TO)
    after = project.snapshot()
    assert (retired(plan), plan.exit_status("write")) == (BALL, 0)
    assert all(after[f"ML-Agents-retired/{path}"] == before[path] for path in before if "3DBall" in path)
    assert not any(path.startswith("Assets") and "3DBall" in path for path in after)
    assert "using Unity.MLAgents;" in project.text(HALLWAY)
    assert b"3DBall" not in after["migrate-record.json"]
    assert project.plan(to=TO).writes == []
    undo([project.root])
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Assets/Game.cs", "class Game { Ball3DDecision rule; }"),
        ("Assets/Game.cs", "class Game { public Ball3DDecision Ball3DDecision; }"),
        ("Assets/Level.unity", instance(1, PREFAB)),
        ("Assets/Tuning.asset", behaviour(1, 0, "0" * 32, f"prefab: {{fileID: 1, guid: {guid(PREFAB)}, type: 3}}")),
        ("ProjectSettings/EditorBuildSettings.asset", f"  m_Scenes:\n  - enabled: 1\n    guid: {guid(SCENE)}\n"),
        (f"Assets/{EXAMPLES}/3DBall/Scenes/Mine.unity", instance(1, PREFAB)),
        (f"Assets/{EXAMPLES}/3DBall/Prefabs/Mine.prefab", instance(1, PREFAB)),
        (f"Assets/{EXAMPLES}/3DBall/Scripts/Mine.cs", "class Mine { Ball3DDecision rule; }"),
        (f"Assets/{SCENE}", instance(1, PREFAB) + instance(2, "Own.prefab")),
        ("ProjectSettings/EditorBuildSettings.asset", f"  m_Scenes:\n  - enabled: 1\n    path: Assets/{SCENE}\n"),
        ("Assets/Editor/Build.cs", f'class Build {{ string[] scenes = {{ "Assets/{SCENE}" }}; }}'),
        ("Assets/Group.asset", behaviour(1, 0, "0" * 32, f"m_SerializeEntries:\n- m_GUID: {guid(PREFAB)}")),
        ("Assets/Spawner.prefab", one_object(("0" * 32, f"ball:\n  m_AssetGUID: {guid(PREFAB)}"))),
    ],
)
def test_what_the_team_reaches_stays_and_is_reported(project, path, text):
    project.add("Own.prefab", one_object())
    project.write(path, text)
    plan = project.plan(to=TO)
    (finding,) = found(plan, "examples-broken")
    assert (retired(plan), f"{path} uses Ball3DDecision.cs" in finding.message) == (set(), True)


@pytest.mark.parametrize("content", [POINTER, b"\0" * 64], ids=["pointer", "damaged"])
@pytest.mark.parametrize("name", ["Level.unity", "Tuning.asset", "Menu.controller", "Intro.playable"])
def test_nothing_leaves_while_a_file_that_may_use_it_cannot_be_read(project, name, content):
    project.write(f"Assets/{name}", content)
    plan = project.plan(to=TO)
    (finding,) = found(plan, "examples-broken")
    assert (retired(plan), f"Assets/{name} cannot be read" in finding.message) == (set(), True)


def test_a_file_that_cannot_be_opened_may_use_anything(project, monkeypatch):
    project.add("Tuning.asset", behaviour(1, 0, "0" * 32, "note: " + "x" * 10_000))
    monkeypatch.setattr("migrator.unity.files.project_files.MAX_ASSET_BYTES", 10_000)
    assert retired(project.plan(to=TO)) == set()


def test_unreadable_baked_data_and_terrain_keep_nothing(project):
    project.add("Level/LightingData.asset", POINTER)
    project.add("Hills.asset", POINTER, "NativeFormatImporter:\n  mainObjectFileID: 15600000\n")
    project.write("ProjectSettings/XRSettings.asset", '{"m_SettingKeys": []}')
    assert retired(project.plan(to=TO)) == BALL


def test_an_unreadable_material_keeps_only_artwork(project):
    project.add("Wall.mat", POINTER)
    assert retired(project.plan(to=TO)) == BALL - {MATERIAL}


@pytest.mark.parametrize(
    "text",
    [
        "class Game { } // Ball3DDecision",
        "class Game { const int Ball3DDecision = 2; int Twice() => Abs(Ball3DDecision) * Ball3DDecision; }",
        "namespace Own { class Ball3DDecision { } class Game { Ball3DDecision rule; } }",
    ],
)
def test_a_mere_mention_reaches_nothing(project, text):
    project.add("Game.cs", text)
    assert retired(project.plan(to=TO)) == BALL


KICK = "using UnityEngine;\nclass Kick { GUIText score; }"


def test_a_broken_script_of_an_unknown_name_that_nothing_uses_is_named_when_it_leaves(project):
    kick = f"{EXAMPLES}/3DBall/Kick.cs"
    project.add(kick, KICK)
    plan = project.plan(to=TO)
    warned = [finding.path for finding in found(plan, "example-retired") if finding.severity == "warning"]
    assert (retired(plan), f"Assets/{kick}" in warned) == ({*BALL, kick}, True)


@pytest.mark.parametrize(("folder", "is_used"), [(f"{EXAMPLES}/Hallway", True), ("Examples/Soccer", False)])
def test_a_broken_script_of_the_teams_stays_even_in_an_examples_folder(project, folder, is_used):
    kick = project.add(f"{folder}/Kick.cs", KICK)
    if is_used:
        project.add(f"{EXAMPLES}/Hallway/Prefabs/SymbolFinderArea.prefab", one_object((kick, "")))
    plan = project.migrate(to=TO)
    errors = [(finding.code, finding.path) for finding in plan.findings if finding.severity == "error"]
    assert (retired(plan), errors) == (BALL, [("unity-api-removed", f"Assets/{folder}/Kick.cs")])


def test_baked_lighting_does_not_keep_its_scene(project):
    baked = f"{EXAMPLES}/3DBall/Scenes/3DBall/LightingData.asset"
    project.add(baked, f"--- !u!1120 &1\nLightingDataAsset:\n  m_Scene: {{fileID: 1, guid: {guid(SCENE)}, type: 3}}\n")
    assert retired(project.plan(to=TO)) == {*BALL, baked}


def test_the_parts_of_a_broken_example_that_others_use_stay(project):
    project.add("Game.cs", "class Game : Ball3DAgent { }")
    hall = game_object(1, []) + f"  m_Icon: {{fileID: 2100000, guid: {guid(MATERIAL)}, type: 2}}\n"
    project.add(f"{EXAMPLES}/Hallway/Scenes/Hallway.unity", hall)
    project.add(f"{EXAMPLES}/3DBall/Notes.txt", "Ours")
    plan = project.migrate(to=TO)
    assert retired(plan) == {DECISION, PREFAB, SCENE}
    assert "using Unity.MLAgents;" in project.text(BALL_AGENT)


def test_a_broken_shared_script_takes_only_its_users_along(project, shipped):
    flying = f"{EXAMPLES}/SharedAssets/Scripts/FlyCamera.cs"
    project.add(flying, "using UnityEngine;\nstatic class FlyCamera { static void Fly(this int a) { GUIText b; } }")
    project.add(HALLWAY, "class HallwayAgent { void Go() { 1.Fly(); } }")
    shipped(project, flying, HALLWAY)
    assert retired(project.plan(to=TO)) == {*BALL, flying, HALLWAY}


@pytest.mark.parametrize("damage", ["<<<<<<< ours\n=======\n>>>>>>> theirs\n", ""])
def test_an_example_that_would_stop_the_upgrade_is_retired(project, shipped, damage):
    hall = f"{EXAMPLES}/Hallway/Scenes/Hallway.unity"
    old_agent = f"brain: {{fileID: 11400000, guid: {guid('Lost.asset')}, type: 2}}\n"
    old_agent += "agentParameters:\n  maxStep: 5\n  onDemandDecision: 0"
    project.add(hall, one_object((guid(HALLWAY), old_agent)) + damage)
    shipped(project, hall)
    assert project.plan(to=TO, skip=("unused-examples",)).is_blocked
    assert retired(project.migrate(to=TO)) == {*BALL, hall, HALLWAY}


def test_an_excluded_file_keeps_what_it_needs(project):
    project.write("migrate.toml", 'exclude = ["3DBall.unity"]')
    assert retired(project.plan(to=TO)) == set()


@pytest.mark.parametrize("text", [BROKEN % "Ball3DDecision", "using MLAgents;\nclass Ball3DDecision : Agent { }\n"])
def test_a_check_names_the_command_for_an_example_from_an_older_branch(project, shipped, text):
    project.migrate(to=TO)
    project.add(DECISION, text)
    shipped(project, DECISION)
    errors = [finding for finding in project.plan().findings if finding.severity == "error"]
    assert errors
    assert all(f"--to {TO}`" in finding.help for finding in errors)
    project.migrate(to=TO)
    assert not {"api-removed", "examples-broken"} & set(codes(project.plan()))


@pytest.mark.parametrize("edited", [DECISION, BALL_AGENT, SCENE, MODEL])
def test_an_example_stays_whole_once_the_team_has_changed_a_file_of_it(project, shipped, edited):
    project.add(MODEL, b"Unity's")
    shipped(project, MODEL)
    assert retired(project.plan(to=TO)) == {*BALL, MODEL}
    project.add(
        edited, project.text(edited).replace("{", "{ /* Ours */", 1) if edited.endswith(".cs") else instance(2, PREFAB)
    )
    plan = project.plan(to=TO)
    (finding,) = found(plan, "examples-broken")
    assert (retired(plan), "not retired" in finding.message) == (set(), True)
    project.migrate(to=TO)
    assert "--to" not in found(project.plan(), "examples-broken")[0].help


@pytest.mark.parametrize("is_edited", [False, True])
def test_what_an_earlier_upgrade_rewrote_is_no_change_of_the_teams(project, is_edited):
    project.add("Game.cs", "class Game { Ball3DDecision rule; }")
    assert retired(project.migrate(to=TO)) == set()
    project.add("Game.cs", "class Game { }")
    if is_edited:
        project.add(BALL_AGENT, f"// Ours\n{project.text(BALL_AGENT)}")
    assert retired(project.plan(to=TO)) == (set() if is_edited else BALL)


def test_other_line_ends_and_a_byte_order_mark_are_no_change(project):
    project.add(DECISION, "\ufeff" + project.text(DECISION).replace("\n", "\r\n"))
    assert retired(project.plan(to=TO)) == BALL


def test_a_changed_shared_script_stays_and_keeps_no_example(project):
    project.add(AREA, "public class Area { int ours; }\n")
    assert retired(project.plan(to=TO)) == BALL


def test_the_table_holds_digests():
    assert {len(digest) for digest in shipped_digests()} == {len(digest_for(SCENE)(b""))}
    assert digest_for(MODEL)(b"") == "e69de29bb2"  # Git's name for an empty file


def test_a_script_that_was_broken_before_the_upgrade_is_not_unitys_and_stays(tmp_path):
    project = UnityProject(tmp_path, "2.0.1")
    project.add(f"{EXAMPLES}/SharedAssets/Scripts/SensorBase.cs", "class SensorBase : ISensor { }\n")
    plan = project.plan(to=TO)
    assert (retired(plan), [finding.existed_before for finding in found(plan, "examples-broken")]) == (set(), [True])


def test_the_places_that_an_upgrade_breaks_are_counted_apart_from_the_old_ones(tmp_path):
    project = UnityProject(tmp_path, "2.0.1")
    project.add(BALL_AGENT, "class Ball3DAgent : Unity.MLAgents.Agent { Unity.MLAgents.BroadcastHub hub; }\n")
    migrator.apply(plan_baseline(project.root, ["."], migrator.Options()))
    project.add(HALLWAY, "using UnityEngine;\nclass HallwayAgent { GUIText score; }\n")
    (finding,) = found(project.plan(to=TO), "examples-broken")
    assert (finding.existed_before, "(Hallway)" in finding.message) == (False, True)
    (project.root / "migrate-baseline.json").unlink()
    summaries = found(project.plan(to=TO), "examples-broken")
    assert {one.existed_before: "(3DBall)" in one.message for one in summaries} == {True: True, False: False}


@pytest.mark.parametrize("fault", ["model-missing", "observation-mismatch"])
@pytest.mark.parametrize(
    ("level", "strict", "status"),
    [(walker(), False, 0), (walker(), True, 1), (instance(1, PREFAB), False, 1), (game_object(1, []), False, 1)],
    ids=["unused", "strict", "used", "the only agent"],
)
def test_an_upgrade_and_the_next_check_agree_on_an_examples_model(tmp_path, fault, level, strict, status):
    project = Walkers(tmp_path)
    model = model_reference(MODEL) if fault == "model-missing" else project.policy((9,), name=MODEL)
    project.add(PREFAB, walker(model=model))
    project.add("Level.unity", level)
    upgrade = project.migrate(to=TO, validate=True, backends=("cpu",), strict=strict)
    check = project.check(strict=strict)
    assert (retired(upgrade), upgrade.exit_status("write"), check.exit_status("check")) == (set(), status, status)
    is_apart = level == walker()
    assert [finding.existed_before for finding in found(upgrade, "example-fails")] == ([True] if is_apart else [])
    for plan in (upgrade, check):
        (agent,) = (agent for agent in plan.agents if agent.path.endswith(PREFAB))
        assert (agent.status == "failed", agent.hidden_errors) == ((False, (fault,)) if is_apart else (True, ()))
    assert project.check(PREFAB).exit_status("check") == 1
