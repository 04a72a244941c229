"""What a report says of Unity's examples that stay in a project, but that the team does not use."""

import pytest
from click.testing import CliRunner

from migrator.commands.migrate import main
from migrator.mlagents.components import CAMERA
from tests.migrator.agents.walkers import Walkers, walker
from tests.migrator.unity_6 import TO, found
from tests.projects import model_reference

EXAMPLES = "ML-Agents/Examples"
SETTINGS = f"{EXAMPLES}/PushBlock/Scripts/PushBlockSettings.cs"
DUNGEON = f"{EXAMPLES}/DungeonEscape/Scripts/DungeonEscapeEnvController.cs"
BALL = f"{EXAMPLES}/3DBall/Scripts/Ball3DAgent.cs"
EYE = "m_Camera: {fileID: 0}\nm_SensorName: Eye\nm_Width: 84\nm_Height: 84\nm_Grayscale: 0"
LOST = model_reference("Lost.onnx")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The agent of PushBlock has lost its model, and DungeonEscape needs a script of PushBlock."""
    monkeypatch.setattr("migrator.project.examples.is_unchanged", lambda _, path: not path.endswith(made.edited))
    made = Walkers(tmp_path)
    made.edited = ()
    made.add("Walker.prefab", walker(model=made.policy((8,))))
    made.add(f"{EXAMPLES}/PushBlock/Prefabs/PushBlockArea.prefab", walker(model=LOST))
    made.add(SETTINGS, "public class PushBlockSettings { }\n")
    made.add(DUNGEON, "public class DungeonEscapeEnvController { PushBlockSettings settings; }\n")
    made.add(BALL, "namespace Samples { public class Ball3DAgent { } }\n")
    return made


def advice(project):
    """Returns the upgrade's one step about the examples, whose advice on deleting the finding's help must share."""
    plan = project.plan(to=TO, validate=True, backends=("cpu",))
    (step,) = (step.text for step in plan.steps if "example" in step.text)
    (finding,) = found(plan, "example-fails")
    assert step.partition("You can delete")[2] == finding.help.partition("You can delete")[2]
    return step


def test_the_whole_folder_can_go_if_the_team_uses_none_of_it(project):
    assert advice(project).endswith(f"You can delete the folder Assets/{EXAMPLES}, since nothing of yours uses it.")


@pytest.mark.parametrize(
    ("path", "text"), [("Game.cs", "class Game { Samples.Ball3DAgent ball; }"), (f"{EXAMPLES}/Ours.txt", "Notes")]
)
def test_an_example_is_named_together_with_those_that_need_it(project, path, text):
    project.add(path, text)
    assert "delete the example PushBlock, but only together with the example DungeonEscape," in advice(project)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Game.cs", "class Game { PushBlockSettings settings; }"),
        ("Game.cs", "class Game { DungeonEscapeEnvController dungeon; }"),
        (f"{EXAMPLES}/DungeonEscape/Ours.txt", "Notes"),
    ],
)
def test_an_example_that_a_remaining_file_needs_is_not_named(project, path, text):
    project.add(path, text)
    assert "delete" not in advice(project)


def test_a_model_that_the_upgrade_converts_keeps_its_example(project):
    model = project.add_model("continuous.nn", f"{EXAMPLES}/3DBall/TFModels/3DBall.nn")
    project.add("Other.prefab", walker(model=model))
    assert "delete the example PushBlock" in advice(project)


def test_a_using_that_would_stop_compiling_is_named(project):
    project.add("Game.cs", "using Samples;\nclass Game { }\n")
    project.add("Menu.cs", "// using Samples;\nclass Menu { }\n")
    assert advice(project).endswith("Then remove `using Samples;` from Assets/Game.cs.")
    project.add("Own.cs", "namespace Samples.Own { class Own { } }\n")
    assert "using" not in advice(project)


def test_a_file_that_the_team_may_have_changed_is_named(project):
    project.edited = BALL
    assert advice(project).endswith("differs from Unity's version: Ball3DAgent.cs.")


@pytest.mark.parametrize("option", ["--dry-run", "--status"])
def test_the_teams_own_work_comes_first(project, option):
    project.add(f"{EXAMPLES}/3DBall/Prefabs/3DBall.prefab", walker((CAMERA.guid, EYE)))
    to = ["--to", TO] if option == "--dry-run" else []
    output = CliRunner().invoke(main, [str(project.root), option, *to, "--backend", "cpu"]).output
    assert "1 ok; in Unity's unused examples, " in " ".join(output.split())
    assert "warning[camera-missing]" not in output
    plan = project.plan(to=TO, validate=True, backends=("cpu",))
    warned = {one.code for one in plan.findings if one.severity == "warning" and EXAMPLES in one.path}
    assert len(warned) > 1
    assert [set(step.codes) for step in plan.steps if warned.intersection(step.codes)] == [warned]
