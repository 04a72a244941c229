"""An instance that overrides what decides its sensors or actions must not get those of a plain one beside it."""

import pytest

from migrator.mlagents import components
from tests.migrator.agents.walkers import SIZE, Walkers, rays, walker
from tests.projects import behaviour, game_object, guid, instance, transform

BODY = "--- !u!171741748 &{0}\nArticulationBody:\n  m_GameObject: {{fileID: {1}}}\n{2}"
JOINT = "  m_ArticulationJointType: 3\n  m_SwingY: 2\n  m_SwingZ: 2\n  m_Twist: 2\n"


def with_child(*scripted, **fields):
    """The child's components have the IDs from 22 on."""
    ids = range(22, 22 + len(scripted))
    own = "".join(behaviour(file_id, 20, *pair) for file_id, pair in zip(ids, scripted, strict=True))
    return walker(**fields) + game_object(20, [21, *ids], "Child") + transform(21, 20, 2) + own


def with_joint():
    """The child has a sensor (22) and the root body (23), and its own child a ball joint (32)."""
    settings = "RootBody: {fileID: 23}\nSettings:\n  UseJointPositionsAndAngles: 1\nsensorName: Arm"
    root = (
        game_object(20, [21, 22, 23])
        + transform(21, 20, 2)
        + behaviour(22, 20, components.ARTICULATION_BODY.guid, settings)
    )
    limb = game_object(30, [31, 32]) + transform(31, 30, 21) + BODY.format(32, 30, JOINT)
    return walker() + root + BODY.format(23, 20, "") + limb


BOARD = guid("Board.cs"), "Rows: 4\nColumns: 5\nNumCellTypes: 3\nNumSpecialTypes: 1"
PREFABS = {
    "rays": with_child(rays()),
    "camera": with_child((components.CAMERA.guid, "")),
    "render texture": with_child((components.RENDER_TEXTURE.guid, "")),
    "buffer": with_child((components.BUFFER.guid, "m_ObservableSize: 2\nm_MaxNumObservables: 3")),
    "vector": with_child((components.VECTOR.guid, "m_ObservationSize: 2")),
    "grid": with_child((components.GRID.guid, "m_DetectableTags:\n- wall")),
    "old grid": with_child((components.EXTENSIONS_GRID.guid, "ChannelDepth: 02000000")),
    "board": with_child((components.MATCH3_SENSOR.guid, ""), (components.MATCH3_ACTUATOR.guid, ""), BOARD),
    "joint": with_joint(),
    "observable": walker(agent=(guid("Seer.cs"), "hasUpgradedFromAgentParameters: 1\nMaxStep: 0")),
}
OVERRIDES = [
    ("rays", 10, SIZE, 9),
    ("rays", 10, "m_BrainParameters.m_ActionSpec.m_NumContinuousActions", 3),
    ("rays", 10, "m_UseChildSensors", 0),
    ("rays", 10, "m_useChildSensors", 0),
    ("board", 10, "m_UseChildActuators", 0),
    ("observable", 10, "m_ObservableAttributeHandling", 2),
    ("rays", 22, "m_SensorName", "Whiskers"),
    ("rays", 22, "m_RaysPerDirection", 1),
    ("rays", 22, "raysPerDirection", 1),
    ("rays", 22, "m_DetectableTags.Array.size", 1),
    ("rays", 22, "m_ObservationStacks", 2),
    ("camera", 22, "m_Width", 20),
    ("camera", 22, "m_Height", 20),
    ("camera", 22, "m_Grayscale", 1),
    ("render texture", 22, "m_RenderTexture", f"{{fileID: 8400000, guid: {guid('Gone.renderTexture')}, type: 2}}"),
    ("buffer", 22, "m_ObservableSize", 5),
    ("buffer", 22, "m_MaxNumObservables", 5),
    ("vector", 22, "m_ObservationSize", 5),
    ("grid", 22, "m_GridSize.x", 5),
    ("old grid", 22, "GridNumSideX", 5),
    ("old grid", 22, "GridNumSideZ", 5),
    ("old grid", 22, "gridDepthType", 1),
    ("board", 22, "ObservationType", 1),
    ("board", 23, "ActuatorName", "Swaps"),
    ("board", 24, "Rows", 6),
    ("board", 24, "Columns", 6),
    ("board", 24, "NumCellTypes", 6),
    ("board", 24, "NumSpecialTypes", 6),
    ("joint", 22, "Settings.UseJointForces", 1),
    ("joint", 22, "RootBody", "{fileID: 0}"),
    ("joint", 32, "m_ArticulationJointType", 0),
    ("joint", 32, "m_SwingY", 0),
    ("joint", 32, "m_SwingZ", 0),
    ("joint", 32, "m_Twist", 0),
]


def shapes_in_scene(project, *instances):
    project.add("Arena.unity", "".join(instances))
    agents = [agent for agent in project.check("Arena.unity").agents if agent.path == "Assets/Arena.unity"]
    return [
        (
            [(sensor.name, sensor.shape) for sensor in agent.shape.sensors],
            [(actuator.name, actuator.actions) for actuator in agent.shape.actuators],
        )
        for agent in agents
    ]


@pytest.mark.parametrize(("prefab", "target", "path", "value"), OVERRIDES)
def test_an_override_reshapes_its_own_instance_and_no_other(tmp_path, prefab, target, path, value):
    project = Walkers(tmp_path, "1.9.1")
    project.add_script("Board", "Unity.MLAgents.Extensions.Match3.AbstractBoard")
    project.add_script("Seer", "Unity.MLAgents.Agent", "[Observable] float speed;")
    project.add("Walker.prefab", PREFABS[prefab])
    overridden = instance(200, "Walker.prefab", [(target, path, value)])
    (alone,) = shapes_in_scene(project, overridden)
    first, second, third = shapes_in_scene(
        project, instance(100, "Walker.prefab"), overridden, instance(300, "Walker.prefab")
    )
    assert first == third != second == alone
