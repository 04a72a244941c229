import json

import pytest

from migrator.writing.undo import undo_all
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


def test_the_sdk_moves_only_after_the_assets_are_written(project):
    paths = [write.path for write in project.plan(to="4.0.0").writes]
    assert (paths[0], paths[-1]) == ("Assets/Bot.prefab", "Packages/manifest.json")


def test_undo_brings_the_sdk_back(project):
    before = project.snapshot()
    project.migrate(to="4.0.0")
    undo_all([project.root])
    assert project.snapshot() == before


def test_without_the_rule_the_package_is_not_added(project):
    assert "package-manual-step" in codes(project.migrate(to="4.0.0", skip=("sdk-copy",)))
    assert "Packages/manifest.json" not in project.snapshot()


@pytest.mark.parametrize(("user", "said"), [("", "Nothing of yours"), ("Ball3DDecision rule;", "Assets/Game.cs uses")])
def test_what_is_left_in_the_examples_is_one_error(project, user, said):
    project.add(
        "ML-Agents/Examples/3DBall/Ball3DDecision.cs", "using MLAgents; class Ball3DDecision : Decision { Brain b; }"
    )
    project.add("Game.cs", f"class Game {{ {user} }}")
    (error,) = (finding for finding in project.plan(to="4.0.0").findings if finding.severity == "error")
    assert (error.code, said in error.message) == ("examples-broken", True)
