import json
import sys

import pytest

from migrator.project.selection import paths_by_project
from migrator.writing.undo import undo
from tests.projects import UnityProject, codes, old_behavior, one_object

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


@pytest.mark.parametrize(("user", "said"), [("", "Nothing of yours"), ("Ball3DDecision rule;", "Assets/Game.cs uses")])
def test_what_is_left_in_the_examples_is_one_error(project, user, said):
    project.add(
        "ML-Agents/Examples/3DBall/Ball3DDecision.cs",
        "using MLAgents; class Ball3DDecision : Decision { CoreBrain b; }",
    )
    project.add("Game.cs", f"class Game {{ {user} }}")
    (error,) = (finding for finding in project.plan(to="4.0.0").findings if finding.severity == "error")
    assert (error.code, said in error.message) == ("examples-broken", True)
