import pytest

from tests.projects import UnityProject, instance, old_behavior, one_object

FLAT = "default:\n    trainer: ppo\n    max_steps: 5.0e4\n    summary_freq: 1000\nWalker:\n    max_steps: 2.0e4\n"
MULTIPLY = "Multiply by the number of agents that train at once."


@pytest.mark.parametrize(
    ("release", "agents", "advice"),
    [
        ("0.13.0", 3, f"{MULTIPLY} For the 3 in your scene, write max_steps: 60000 and summary_freq: 3000."),
        pytest.param("0.13.0", 0, MULTIPLY, id="a script creates the agents"),
        ("0.13.0", 1, None),
        ("0.14.1-preview", 3, None),
    ],
)
def test_counts_of_the_scenes_steps_are_reported_where_several_agents_add_up(tmp_path, release, agents, advice):
    project = UnityProject(tmp_path, release)
    project.add("Walker.prefab", one_object(old_behavior()))
    if agents:
        project.add("Arena.unity", "".join(instance(64 << number, "Walker.prefab") for number in range(agents)))
    project.write("config/trainer_config.yaml", FLAT)
    findings = [found for found in project.migrate(to="4.0.0").findings if "steps of the scene" in found.message]
    assert [found.help for found in findings] == ([advice] if advice else [])


def test_the_scene_with_the_most_agents_gives_the_factor(tmp_path):
    project = UnityProject(tmp_path, "0.13.0")
    project.add("Walker.prefab", one_object(old_behavior()))
    for scene, agents in {"Alone": 1, "Arena": 3, "Showcase": 1}.items():
        project.add(f"{scene}.unity", "".join(instance(64 << number, "Walker.prefab") for number in range(agents)))
    project.write("config/trainer_config.yaml", FLAT)
    (found,) = (found for found in project.plan(to="4.0.0").findings if "steps of the scene" in found.message)
    assert "For the 3 in your scene" in found.help


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ("summary_freq: 10", [f"{MULTIPLY} For the 2 in your scene, write summary_freq: 20."]),
        ("summary_freq: 10, max_steps: .inf", [MULTIPLY]),
        ("num_epoch: 3", []),
    ],
)
def test_only_the_counts_that_the_file_gives_are_reported(tmp_path, keys, advice):
    project = UnityProject(tmp_path, "0.13.0")
    project.add("Walker.prefab", one_object(old_behavior()))
    project.add("Arena.unity", instance(64, "Walker.prefab") + instance(128, "Walker.prefab"))
    other = "Runner: {trainer: ppo, time_horizon: 8, max_steps: 5}"
    project.write("a.yaml", f"Walker: {{trainer: ppo, time_horizon: 8, {keys}}}\n{other}\n")
    findings = project.plan(to="4.0.0").findings
    assert [found.help for found in findings if "steps of the scene" in found.message] == advice


def test_agents_that_only_a_prefab_has_are_not_counted_as_a_scenes(tmp_path):
    project = UnityProject(tmp_path, "0.13.0")
    project.add("Walker.prefab", one_object(old_behavior()))
    project.add("Area.prefab", instance(64, "Walker.prefab") + instance(128, "Walker.prefab"))
    project.write("a.yaml", FLAT)
    (found,) = (found for found in project.plan(to="4.0.0").findings if "steps of the scene" in found.message)
    assert (found.help, found.line, found.subject) == (MULTIPLY, 6, "Walker.max_steps")
