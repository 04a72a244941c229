import pytest

from tests.migrator.agents.walkers import SIZE, Walkers, graded, walker
from tests.projects import instance

ACTIONS = "m_BrainParameters.m_ActionSpec.m_NumContinuousActions"


@pytest.fixture
def project(tmp_path):
    project = Walkers(tmp_path)
    project.add("Walker.prefab", walker())
    return project


def reported(project, *overrides):
    project.add("Arena.unity", instance(7, "Walker.prefab", overrides) + instance(8, "Walker.prefab"))
    return [finding for finding in project.check().findings if finding.code == "behavior-sizes-differ"]


@pytest.mark.parametrize(("path", "said"), [(SIZE, "observations of 9, and"), (ACTIONS, "9 continuous actions, and")])
def test_the_instance_that_differs_is_reported_at_its_override(project, path, said):
    (finding,) = reported(project, (10, path, 9), (10, "TeamId", 1))
    assert (finding.severity, finding.path) == ("warning", "Assets/Arena.unity")
    assert finding.line == project.line("Arena.unity", path) and said in finding.message


@pytest.mark.parametrize("other", [(10, "m_BehaviorName", "Goalie"), (10, "m_BehaviorType", 1), (1, "m_IsActive", 0)])
def test_an_agent_that_does_not_train_with_the_others_may_differ(project, other):
    assert reported(project, (10, SIZE, 9), other) == []


def test_agents_of_different_files_may_differ(project):
    project.add("Runner.prefab", walker(observations=9))
    assert reported(project) == []


def test_a_script_may_give_them_different_names(project):
    project.add_script("Namer", "MonoBehaviour", "void Awake() { parameters.BehaviorName = name; }")
    assert reported(project, (10, SIZE, 9)) == []


def test_equal_sensors_of_unknown_size_do_not_hide_the_difference(project):
    project.add("Walker.prefab", walker((project.add_script("Radar", "SensorComponent"), "")))
    assert len(reported(project, (10, SIZE, 9))) == 1


def test_an_agent_that_does_not_fit_its_model_gets_only_that_error(project):
    project.add("Walker.prefab", walker(model=project.policy((8,))))
    reported(project, (10, SIZE, 9))
    assert graded(project.check()) == {"observation-mismatch": "error"}
