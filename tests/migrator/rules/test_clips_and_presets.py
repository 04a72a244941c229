import pytest

from migrator.mlagents.components import BEHAVIOR
from tests.migrator.renames.chests import preset
from tests.projects import UnityProject, codes, guid


def clip(*functions):
    events = "".join(f"  - time: 1\n    functionName: {function}\n    data: \n" for function in functions)
    return f"--- !u!74 &7400000\nAnimationClip:\n  m_Name: Fall\n  m_Events:\n{events}"


@pytest.fixture
def project(tmp_path):
    project = UnityProject(tmp_path, "0.13.0")
    project.add_script("Bot", "MLAgents.Agent")
    return project


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_animation_event_follows_a_renamed_method(project, line_end):
    project.add("Fall.anim", clip("Done", "DoneFalling", "AgentReset"))
    old = project.text("Fall.anim").replace("\n", line_end)
    project.write("Assets/Fall.anim", old)
    project.migrate(to="4.0.0")
    new = old.replace(f"Done{line_end}", f"EndEpisode{line_end}").replace("AgentReset", "OnEpisodeBegin")
    assert project.text("Fall.anim") == new
    assert project.plan(to="4.0.0").writes == []


def test_an_event_in_the_clip_of_an_imported_model_follows_too(project):
    project.add("Bot.fbx", "mesh", "ModelImporter:\n  animations:\n    events:\n    - functionName: Done\n")
    project.write("Assets/Bot.fbx.meta", project.text("Bot.fbx.meta").replace("- func", "- time: 1\n      func"))
    project.migrate(to="4.0.0")
    assert "functionName: EndEpisode\n" in project.text("Bot.fbx.meta")


def test_an_event_that_may_mean_a_method_of_the_teams_stays_with_a_warning(project):
    project.add_script("Oven", "UnityEngine.MonoBehaviour", "void Done() { }")
    project.add("Fall.anim", clip("Done"))
    assert "animation-event" in codes(project.migrate(to="4.0.0"))
    assert "functionName: Done\n" in project.text("Fall.anim")


def test_an_event_stays_in_a_project_whose_agents_never_had_that_method(tmp_path):
    project = UnityProject(tmp_path, "2.0.1")
    project.add("Fall.anim", clip("Done"))
    assert "Assets/Fall.anim" not in [write.path for write in project.plan(to="4.0.0").writes]


def test_a_clip_from_an_older_branch_fails_the_check_and_catches_up(project):
    project.add("Fall.anim", clip("Done"))
    project.migrate(to="4.0.0")
    project.add("Fall.anim", clip("Done"))
    assert "needs-upgrade" in codes(project.plan())
    project.migrate(to="4.0.0")
    assert "functionName: EndEpisode\n" in project.text("Fall.anim")
    assert "needs-upgrade" not in codes(project.plan())


@pytest.mark.parametrize(
    ("script", "paths", "lost"),
    [
        (guid("Bot.cs"), ["agentParameters.onDemandDecision", "speed"], "agentParameters.onDemandDecision"),
        (guid("Bot.cs"), ["agentParameters.maxStep"], "agentParameters.maxStep"),
        (guid("Bot.cs"), ["agentParameters.maxStep", "maxStep"], None),
        (BEHAVIOR.guid, ["m_BrainParameters.vectorActionSize.Array.size"], "m_BrainParameters.VectorActionSize"),
        (BEHAVIOR.guid, ["m_BrainParameters.vectorObservationSize"], None),
    ],
)
def test_a_preset_is_reported_for_the_fields_that_have_no_new_name(project, script, paths, lost):
    project.add("Bot.preset", preset(script, dict.fromkeys(paths, 1)))
    messages = [found.message for found in project.migrate(to="4.0.0").findings if found.code == "preset-outdated"]
    assert messages == ([f"This preset sets {lost}, which ML-Agents 4.0.0 no longer reads."] if lost else [])
