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
