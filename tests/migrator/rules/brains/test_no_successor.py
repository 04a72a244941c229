import pytest

from migrator.mlagents.components import (
    RAY_3D,
)
from tests.migrator.rules.brains.old_projects import (
    PLAYER,
    add_brain,
    agent_object,
    brain_component,
    messages,
    old_agent,
    upgrade,
)
from tests.projects import (
    instance,
    one_object,
)

KEY_MAP = "discretePlayerActions:\n- key: 119\n  branchIndex: 0\n  value: 1"
ACADEMY = (
    "maxSteps: 25\ntrainingConfiguration:\n  timeScale: 20\n"
    "resetParameters:\n  resetParameters:\n  - key: mass\n    value: 3"
)


def test_old_objects_are_reported_by_the_upgrade_and_not_after_it(project):
    add_brain(project, "Keys", KEY_MAP, PLAYER)
    academy = project.add_script("MyAcademy", "Academy")
    project.add(
        "S.unity", agent_object(old_agent(reset=0), (academy, ACADEMY), ("bb172294dbbcc408286b156a2c4b553c", ""))
    )
    said = " ".join(messages(upgrade(project, to="2.0.1"), "no-successor"))
    for old in ("{key: 119, branchIndex: 0, value: 1}", "maxSteps: 25", "timeScale: 20", "{key: mass, value: 3}"):
        assert old in said
    assert "resetOnDone was 0" in said
    assert "RayPerception3D" in said
    project.add_json("Packages/manifest.json", {"dependencies": {"com.unity.ml-agents": "2.0.1"}})
    assert [(found.code, found.path) for found in project.plan().findings] == [("api-changed", "Assets/Walker.cs")]


def test_an_agents_key_map_is_reported_when_only_its_prefab_is_named(project):
    project.add("A.prefab", agent_object(old_agent(add_brain(project, "Keys", KEY_MAP, PLAYER))))
    [message] = messages(upgrade(project, "A.prefab"), "no-successor")
    assert "key: 119" in message


def test_extra_placeholders_are_reported(project):
    graph = f"{{fileID: 4900000, guid: {project.add('Graph.bytes', b'graph')}, type: 3}}"
    core = "ActionPlaceholderName: move\ngraphPlaceholders:\n- name: epsilon\n  maxValue: 0\n"
    project.add("S.unity", agent_object(old_agent("{fileID: 50}")) + brain_component(50, "B", 3, graph, core))
    [message] = messages(upgrade(project), "no-successor")
    assert message.endswith(": graphPlaceholders: [{name: epsilon, maxValue: 0}].")


def test_a_ray_sensor_is_reported_where_it_is_scaled(project):
    unscaled = agent_object(old_agent(), (RAY_3D.guid, "rayLength: 20"))
    project.add("A.prefab", unscaled.replace("  m_Father", "  m_LocalScale: {x: 1, y: 1, z: 1}\n  m_Father"))
    project.add("S.unity", instance(7, "A.prefab", [(1001, "m_LocalScale.z", 2)]) + instance(64, "A.prefab"))
    [finding] = [one for one in upgrade(project).findings if one.code == "no-successor"]
    assert finding.path == "Assets/S.unity"
    assert "{x: 1, y: 1, z: 2}" in finding.message


@pytest.mark.parametrize(("to", "expected"), [("1.9.1", []), ("2.0.1", ["Rows: 9; Columns: 8."])])
def test_board_sizes_that_the_subclass_lacks_are_reported_from_2_0(project, to, expected):
    board = project.add_script("Board", "AbstractBoard", "public int NumCellTypes;")
    project.add("A.prefab", one_object((board, "Rows: 9\nColumns: 8\nNumCellTypes: 6")))
    assert [one.partition("They were ")[2] for one in messages(upgrade(project, to=to), "no-successor")] == expected
