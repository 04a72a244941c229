import json
import sys

import pytest

from migrator.mlagents.api import ASSEMBLY_GUID
from migrator.mlagents.sdk_files import ACADEMY_GUID
from migrator.project.selection import paths_by_project
from migrator.writing.undo import undo
from tests.projects import UnityProject, behaviour, codes, old_behavior, one_object

SDK = "ML-Agents/Scripts"


@pytest.fixture
def project(tmp_path):
    project = UnityProject(tmp_path)
    project.add(
        f"{SDK}/Academy.cs", 'namespace MLAgents { abstract class Academy { string k_ApiVersion = "API-13"; } }'
    )
    project.add(f"{SDK}/Agent.cs", "namespace MLAgents { class Agent {} }")
    project.add(f"{SDK}/Monitor.cs", "namespace MLAgents { class Monitor {} }")
    project.add(f"{SDK}/Scoreboard.cs", "class Scoreboard {}")
    project.add("Bot.prefab", one_object(old_behavior()))
    return project


def test_the_sdk_moves_with_its_metas_and_the_teams_files_stay(project):
    before = project.snapshot()
    project.migrate(to="4.0.0")
    after = project.snapshot()
    moved = {path for path in before if path not in after}
    assert moved == {
        f"Assets/{SDK}/{name}.cs{meta}" for name in ("Academy", "Agent", "Monitor") for meta in ("", ".meta")
    }
    assert all(after[f"ML-Agents-retired/{path}"] == before[path] for path in moved)
    assert project.plan(to="4.0.0").writes == []


def test_a_new_manifest_keeps_the_built_in_modules(project):
    project.migrate(to="4.0.0")
    entries = json.loads(project.snapshot()["Packages/manifest.json"])["dependencies"]
    assert (entries["com.unity.ml-agents"], entries["com.unity.modules.physics"]) == ("4.0.0", "1.0.0")


def test_monitor_stays_where_a_script_uses_it(project):
    project.add("Hud.cs", 'using MLAgents; class Hud { void Show() { Monitor.Log("a", 1f); } }')
    assert "api-removed" not in codes(project.migrate(to="4.0.0"))
    assert (project.assets / SDK / "Monitor.cs").exists()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (f"{SDK}/Timer.cs", "class Timer {}"),
        (f"{SDK}/Utilities.cs", "namespace MLAgents { class Helpers {} }"),
        ("ML-Agents/Editor/Builder.cs", "class Builder {}"),
        ("Game/Monitor.cs", "namespace MLAgents.Tv { class Monitor {} }"),
        ("Network/ProtoBuffer/Google.Protobuf.dll", "library"),
    ],
)
def test_a_namesake_of_one_of_the_sdks_files_stays(project, path, text):
    project.add(path, text)
    project.migrate(to="4.0.0")
    assert project.text(path) == text


def test_a_file_with_one_of_the_sdks_guids_moves_wherever_it_lies(project):
    project.write("Assets/Tools/Clock.cs", "class Clock {}")
    project.write("Assets/Tools/Clock.cs.meta", "guid: d268f7dfcc74c47939e1fc520adb8d81\n")
    project.migrate(to="4.0.0")
    assert "ML-Agents-retired/Assets/Tools/Clock.cs" in project.snapshot()


def test_barracudas_plugin_scripts_move_even_with_new_guids(project):
    path = "ML-Agents/Plugins/Barracuda.Core/Barracuda/Plugins/OSX/MacBLAS.cs"
    project.add(path, "#if UNITY_EDITOR_OSX\nusing Barracuda;\nclass MacBLAS : BLASPlugin {}\n#endif\n")
    project.migrate(to="4.0.0")
    assert f"ML-Agents-retired/Assets/{path}" in project.snapshot()


@pytest.mark.parametrize("namespace", ["Town", "MLAgents.Town", "MLAgents"])
def test_a_games_own_academy_is_no_copy_of_the_sdk(tmp_path, namespace):
    project = UnityProject(tmp_path, "2.0.1")
    project.add("Scripts/Academy.cs", f"namespace {namespace} {{ public abstract class Academy {{}} }}")
    assert not any(write.moved_from for write in project.plan(to="4.0.0").writes)


@pytest.mark.parametrize("obstacle", ["read-only", "excluded"])
def test_a_copy_that_cannot_move_stops_the_upgrade_and_stays_whole_if_forced(project, obstacle):
    agent = project.assets / SDK / "Agent.cs"
    agent.chmod(0o444 if obstacle == "read-only" else 0o644)
    settings = project.write("migrate.toml", 'exclude = ["Agent.cs"]' if obstacle == "excluded" else "")
    assert project.plan(to="4.0.0").is_blocked
    project.migrate(to="4.0.0", force=True)
    assert not (project.root / "ML-Agents-retired").exists()
    assert "needs-upgrade" in codes(project.plan())
    agent.chmod(0o644)
    settings.unlink()
    project.migrate(to="4.0.0")
    assert not agent.exists()
    assert "needs-upgrade" not in codes(project.plan())


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_nothing_is_moved_out_of_a_linked_folder(project, tmp_path_factory):
    shared = tmp_path_factory.mktemp("shared")
    (shared / "Grpc.Core.dll").write_text("library")
    (project.assets / "ML-Agents/Plugins").symlink_to(shared)
    assert "package-manual-step" in codes(project.migrate(to="4.0.0"))
    assert (shared / "Grpc.Core.dll").exists()


def test_the_retired_copy_is_not_taken_for_a_project(project):
    (project.root / "ProjectSettings").rmdir()
    project.migrate(to="4.0.0")
    assert list(paths_by_project([project.root])) == [project.root.resolve()]


def test_undo_brings_the_sdk_back(project):
    before = project.snapshot()
    project.migrate(to="4.0.0")
    undo([project.root])
    assert project.snapshot() == before


def test_without_the_rule_the_package_is_not_added(project):
    assert "package-manual-step" in codes(project.migrate(to="4.0.0", skip=("sdk-copy",)))
    assert "Packages/manifest.json" not in project.snapshot()


def moved(project, **options):
    return {
        write.moved_from.removeprefix("Assets/")
        for write in project.plan(to="4.0.0", **options).writes
        if write.moved_from
    }


def test_nothing_with_a_guid_of_the_package_stays(project):
    project.write("Assets/Editor/UnityColors.colors", "colors")
    project.write("Assets/Editor/UnityColors.colors.meta", "guid: b20b0226063034686a6cf92ade284285\n")
    assert {"Editor/UnityColors.colors", "Editor/UnityColors.colors.meta"} <= moved(project)


@pytest.mark.parametrize(("inspected", "moves"), [("Agent", True), ("Crab", False)])
def test_the_sdks_inspector_moves_from_the_teams_editor_folder(project, inspected, moves):
    project.add(
        "Editor/AgentEditor.cs", f"using MLAgents; [CustomEditor(typeof({inspected}))] class AgentEditor : Editor {{}}"
    )
    assert ("Editor/AgentEditor.cs" in moved(project)) == moves


def test_the_inspector_of_a_namesake_of_the_teams_stays(project):
    project.add("Zombies/Brain.cs", "class Brain {}")
    project.add("Zombies/Editor/BrainEditor.cs", "[CustomEditor(typeof(Brain))] class BrainEditor : Editor {}")
    assert not any(path.startswith("Zombies") for path in moved(project))


def test_tests_move_with_their_assembly(project):
    project.add("ML-Agents/Tests/Runtime/Unity.ML-Agents.Runtime.Tests.asmdef", '{"name": "Tests"}')
    project.add("ML-Agents/Tests/Runtime/Smoke.cs", "using NUnit.Framework; class Smoke {}")
    project.add("Tests/Own.cs", "using NUnit.Framework; class Own {}")
    assert {path for path in moved(project) if "Tests" in path and path.endswith(".cs")} == {
        "ML-Agents/Tests/Runtime/Smoke.cs"
    }


@pytest.mark.parametrize("references", ["", ', "references": [ ]', ', "references": ["Other"]'])
def test_the_assemblies_that_had_the_copy_get_the_package(project, references):
    game = project.add("Game.asmdef", f'{{"name": "Game"{references}}}')
    project.add("Tools/Tools.asmdef", f'{{"name": "Tools", "references": ["GUID:{game}"]}}')
    project.add("Other/Other.asmdef", '{"name": "Other"}')
    project.migrate(to="4.0.0")
    assert json.loads(project.text("Game.asmdef"))["references"][-1] == "Unity.ML-Agents"
    assert json.loads(project.text("Tools/Tools.asmdef"))["references"][-1] == f"GUID:{ASSEMBLY_GUID}"
    assert project.text("Other/Other.asmdef") == '{"name": "Other"}'
    assert project.plan(to="4.0.0").writes == []


def lost(plan):
    return sorted((finding.line, finding.subject) for finding in plan.findings if finding.code == "api-removed")


def test_what_the_team_added_to_its_copy_is_reported_for_as_long_as_it_is_used(project):
    added = "public int team; protected virtual void Tidy() {} public void AddReward(float a) {} int secret;"
    project.add(f"{SDK}/Agent.cs", f"namespace MLAgents {{ class Agent {{ {added} }} enum Side {{ Red }} }}")
    members = [
        "protected override void Tidy() { AddReward(1); }",
        "int Go(Agent other) => other.team;",
        "Side side;",
        "int secret; int Own(int team) => team + secret;",
    ]
    project.add("Crab.cs", "using MLAgents; class Crab : Agent {\n" + "\n".join(members) + "}")
    project.add("Shirt.cs", "class Shirt { int team; void Tidy() { team++; } }")
    assert lost(project.plan(to="4.0.0")) == [(2, "Tidy"), (3, "team"), (4, "Side")]
    project.migrate(to="4.0.0")
    assert [subject for _, subject in lost(project.plan())] == ["Tidy", "team", "Side"]


def test_a_part_that_the_team_added_to_a_class_of_its_copy_moves_with_the_copy(project):
    project.add("Teams.cs", "namespace MLAgents { partial class Agent { public int team; } }")
    project.add("Crab.cs", "using MLAgents; partial class Crab : Agent { int Go() => team; }")
    assert moved(project) & {"Teams.cs", "Crab.cs"} == {"Teams.cs"}
    assert lost(project.plan(to="4.0.0")) == [(1, "team")]


def test_a_copy_without_a_namespace_is_too_old_to_pass(tmp_path):
    project = UnityProject(tmp_path)
    project.write(f"Assets/{SDK}/Academy.cs", "public abstract class Academy {}")
    project.write(f"Assets/{SDK}/Academy.cs.meta", f"guid: {ACADEMY_GUID}\n")
    project.add(f"{SDK}/Brain.cs", "public class Brain {}")
    project.add("Switch.cs", "class Switch { Brain brain; }")
    plan = project.plan(to="4.0.0")
    assert f"{SDK}/Brain.cs" in moved(project)
    assert lost(plan) == [(1, "Brain")]
    assert [finding.severity for finding in plan.findings if finding.code == "project-too-old"] == ["error"]


def test_a_brain_asset_that_loses_its_script_is_reported(project):
    script = project.add(f"{SDK}/LearningBrain.cs", "namespace MLAgents { class LearningBrain {} }")
    project.add("Learning.asset", behaviour(11400000, 0, script))
    assert "brain-asset-left" in codes(project.migrate(to="4.0.0"))
    assert (project.assets / "Learning.asset").exists()


@pytest.mark.parametrize(("members", "is_listed"), [("", False), ("bool on = XRSettings.enabled;", True)])
def test_a_new_manifest_has_the_vr_module_only_if_a_script_needs_it(project, members, is_listed):
    project.add("Headset.cs", f"class Headset {{ {members} }}")
    project.migrate(to="4.0.0")
    assert (b"modules.vr" in project.snapshot()["Packages/manifest.json"]) == is_listed


def test_a_private_namesake_does_not_stand_in_for_a_member_of_the_copy(project):
    project.add(f"{SDK}/Agent.cs", "namespace MLAgents { class Agent { public int team; } }")
    project.add("Crab.cs", "using MLAgents; class Crab : Agent { int team; int Go() => team; }")
    project.add("Judge.cs", "class Judge {\nint Go(Crab crab) => crab.team; }")
    assert lost(project.plan(to="4.0.0")) == [(2, "team")]


@pytest.mark.parametrize(
    ("member", "name"),
    [("BCTeacherHelper helper;", "BCTeacherHelper"), ("object a = Utilities.CumSum(b);", "Utilities")],
)
def test_a_helper_of_the_sdk_that_the_package_lacks_is_reported(project, member, name):
    project.add("Crab.cs", f"using MLAgents; class Crab : Agent {{\n{member} }}")
    assert lost(project.plan(to="4.0.0")) == [(2, name)]
