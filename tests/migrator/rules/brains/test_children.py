"""The search below an old agent passes over objects without ML-Agents components, and must miss none that has one."""

import pytest

from migrator.mlagents.components import BEHAVIOR, RAY_3D
from tests.migrator.agents.walkers import child
from tests.migrator.rules.brains.old_projects import (
    SCRIPT,
    add_brain,
    agent_object,
    messages,
    old_agent,
    read,
    upgrade,
)
from tests.projects import behaviour, instance, stripped

PLACES = ["a grandchild", "a nested prefab", "a child that the scene adds", "a component that the scene adds"]


def add_scene(project, place, component, brain="{fileID: 0}"):
    """The agent is scaled, and has a child with a child. Only the scene's first instance gets what the scene adds."""
    agent = agent_object(old_agent(brain)).replace("  m_Father", "  m_LocalScale: {x: 2, y: 2, z: 2}\n  m_Father")
    project.add("Part.prefab", child(1, 0) + child(10, 2, component))
    below = child(20, 1001) + child(30, 21, *[component] * (place == PLACES[0]))
    project.add("A.prefab", agent + below + instance(4096, "Part.prefab", parent=31) * (place == PLACES[1]))
    added = {
        PLACES[2]: stripped(900, "Transform", 64, "A.prefab", 31) + child(910, 900, component),
        PLACES[3]: stripped(900, "GameObject", 64, "A.prefab", 30) + behaviour(910, 900, *component),
    }
    scaled = [(1001, "m_LocalScale.x", 3)]
    project.add("S.unity", instance(64, "A.prefab", scaled) + instance(128, "A.prefab", scaled) + added.get(place, ""))


@pytest.mark.parametrize("place", PLACES)
def test_a_ray_sensor_is_found(project, place):
    add_scene(project, place, (RAY_3D.guid, "rayLength: 20"))
    scales = [message for message in messages(upgrade(project), "no-successor") if "{x: 3" in message]
    is_in_prefab = place in PLACES[:2]
    assert read(project, "S.unity", BEHAVIOR, "m_UseChildSensors") == ["0", "0" if is_in_prefab else "1"]
    assert len(scales) == 1 + is_in_prefab


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("script", [SCRIPT, "f" * 32, "none"])
def test_another_agent_that_gets_a_camera_sensor_is_found_even_without_its_script(project, place, script):
    brain = add_brain(project, "Eyes", resolutions=[(20, 20, 0)])
    add_scene(project, place, (script, old_agent(brain, ["{fileID: 1020}"])), brain)
    for path in ("Part.prefab", "A.prefab", "S.unity"):
        project.add(path, project.text(path).replace("{fileID: 11500000, guid: none, type: 3}", "{fileID: 0}"))
    upgrade(project)
    assert read(project, "S.unity", BEHAVIOR, "m_UseChildSensors")[0] == "0"


@pytest.mark.parametrize("place", PLACES)
def test_a_plain_script_is_no_sensor(project, place):
    add_scene(project, place, (project.add_script("Hat", "MonoBehaviour"), "size: 1"))
    assert not messages(upgrade(project), "no-successor")
    assert read(project, "S.unity", BEHAVIOR, "m_UseChildSensors") == ["1", "1"]
