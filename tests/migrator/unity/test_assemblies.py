"""Tests that a folder with an `.asmref` counts as part of the assembly that it names, wherever that matters."""

import json

import pytest

from tests.migrator.unity_6 import TO, found, script
from tests.projects import UnityProject, guid

SHELF = "using Unity.Barracuda;\nclass Shelf { NNModel model; }\n"


@pytest.fixture(params=["Game", f"GUID:{guid('Game/Game.asmdef')}"])
def project(tmp_path, request):
    """The folder Extra joins the assembly Game, and Game/Tools leaves it for another."""
    project = UnityProject(tmp_path, "2.0.1")
    project.add("Game/Game.asmdef", '{"name": "Game", "references": ["Unity.ML-Agents"]}')
    project.add("Extra/Game.asmref", json.dumps({"reference": request.param}))
    project.add("Tools/Tools.asmdef", '{"name": "Tools"}')
    project.add("Game/Tools/Tools.asmref", '{"reference": "Tools"}')
    return project


@pytest.mark.parametrize(("folder", "added"), [("Extra", ["Unity.InferenceEngine"]), ("Game/Tools", [])])
def test_the_assembly_that_compiles_a_script_gets_the_engine_for_it(project, folder, added):
    project.add(f"{folder}/Shelf.cs", SHELF)
    project.migrate(to=TO)
    assert json.loads(project.text("Game/Game.asmdef"))["references"] == ["Unity.ML-Agents", *added]


@pytest.mark.parametrize(("folder", "severities"), [("Extra", []), ("Game/Tools", ["error"])])
def test_a_script_has_the_define_constraints_of_its_assembly(project, folder, severities):
    project.add("Game/Game.asmdef", '{"name": "Game", "defineConstraints": ["!UNITY_2019_1_OR_NEWER"]}')
    project.add(f"{folder}/Score.cs", script("GUIText caption;"))
    assert [finding.severity for finding in found(project.plan(to=TO), "unity-api-removed")] == severities
