import pytest

from migrator.mlagents import components as c
from migrator.mlagents.agent_shape import Actions
from tests.migrator.agents.walkers import Walkers, child, graded, rays, sensors, walker
from tests.projects import guid, instance, ints

CAMERA = "m_SensorName: Eye\nm_Width: 24\nm_Height: 20\n"
GRID = "m_SensorName: Map\nm_GridSize: {x: 10, y: 1, z: 12}\nm_DetectableTags:\n- food\n- wall"
OLD_GRID = f"Name: Map\nGridNumSideX: 10\nGridNumSideZ: 12\nChannelDepth: {ints(3, 2)}\ngridDepthType: "
BOARD = "Rows: 9\nColumns: 8\nNumCellTypes: 6\nNumSpecialTypes: 2"


def body(file_id, owner, kind="Rigidbody", fields=""):
    return f"--- !u!54 &{file_id}\n{kind}:\n  m_GameObject: {{fileID: {owner}}}\n{fields}"


@pytest.mark.parametrize(
    ("release", "component", "expected"),
    [
        ("2.0.1", rays(), ("Rays", (35,))),
        ("2.0.1", rays(stacks=2, script=c.RAY_2D.guid), ("StackingSensor_size2_Rays", (70,))),
        ("2.0.1", (c.CAMERA.guid, CAMERA), ("Eye", (20, 24, 3))),
        (
            "2.0.1",
            (c.CAMERA.guid, CAMERA + "m_Grayscale: 1\nm_ObservationStacks: 4"),
            ("StackingSensor_size4_Eye", (20, 24, 4)),
        ),
        ("1.0.8", (c.CAMERA.guid, CAMERA + "m_ObservationStacks: 4"), ("Eye", (20, 24, 3))),
        ("2.0.1", (c.BUFFER.guid, "m_SensorName: Foes\nm_ObservableSize: 4\nm_MaxNumObservables: 6"), ("Foes", (6, 4))),
        ("1.8.0", (c.BUFFER.guid, "ObservableSize: 4\nMaxNumObservables: 6"), ("BufferSensor", (6, 4))),
        (
            "2.0.1",
            (c.VECTOR.guid, "m_SensorName: \nm_ObservationSize: 2\nm_ObservationType: 1"),
            ("VectorSensor_size2_GoalSignal", (2,)),
        ),
        ("2.0.1", (c.GRID.guid, GRID), ("Map-OneHot", (10, 12, 2))),
        ("1.8.0", (c.EXTENSIONS_GRID.guid, OLD_GRID + "0"), ("Map", (10, 12, 2))),
        ("1.8.0", (c.EXTENSIONS_GRID.guid, OLD_GRID + "1"), ("Map", (10, 12, 5))),
    ],
)
def test_name_and_shape(tmp_path, release, component, expected):
    project = Walkers(tmp_path, release)
    project.add("Walker.prefab", walker(component, observations=0))
    assert sensors(project.agent()) == [expected]


def test_a_render_texture_has_its_assets_size(project):
    texture = project.add("View.renderTexture", "--- !u!84 &8400000\nRenderTexture:\n  m_Width: 24\n  m_Height: 20\n")
    fields = f"m_RenderTexture: {{fileID: 8400000, guid: {texture}, type: 2}}"
    model = project.add_model("camera.onnx")
    project.add("Walker.prefab", walker((c.RENDER_TEXTURE.guid, fields), continuous=0, branches=(3, 2), model=model))
    assert (project.agent().status, sensors(project.agent())[0]) == ("ok", ("RenderTextureSensor", (20, 24, 3)))

    (project.assets / "View.renderTexture").unlink()
    assert project.agent().status == "unverified"
    assert "needs 20 x 24 x 3 as obs_0" in project.agent().findings[0].message


def test_stacking_moves_a_sensor_in_the_order(project):
    project.add("Walker.prefab", walker(rays("Aim", stacks=2), rays("rays")))
    assert [name for name, _ in sensors(project.agent())] == ["rays", "StackingSensor_size2_Aim", "VectorSensor_size8"]


def test_children_count_unless_inactive_or_switched_off(project):
    children = child(20, 2, rays("Near")) + child(30, 2, rays("Off"), active=0) + child(40, 31, rays("BelowOff"))
    project.add("Walker.prefab", walker(observations=0) + children.replace("m_Enabled: 1", "m_Enabled: 0"))
    assert sensors(project.agent()) == [("Near", (35,))]

    project.add("Walker.prefab", walker(observations=0, edits=[("ChildSensors: 1", "ChildSensors: 0")]) + children)
    assert sensors(project.agent()) == []


def test_a_sensor_is_found_below_children_that_have_none(project):
    project.add("Eye.prefab", child(20, 0) + child(30, 21, rays("Nested")))
    arm = child(20, 2) + child(30, 21) + child(40, 31, rays("Deep"))
    head = child(50, 2) + child(60, 51) + instance(7, "Eye.prefab", parent=61)
    project.add("Walker.prefab", walker(observations=0) + arm + head + child(70, 0, rays("Beside")))
    assert sensors(project.agent()) == [("Deep", (35,)), ("Nested", (35,))]


@pytest.mark.parametrize(
    ("fields", "size"),
    [
        ("RootBody: {fileID: 50}", 2 * 7),
        ("RootBody: {fileID: 50}\nVirtualRoot: {fileID: 1}", 3 * 7),
        ("RootBody: {fileID: 50}\nSettings:\n  UseModelSpaceRotations: 0\n  UseJointForces: 1", 2 * 3 + 6),
        ("RootBody: {fileID: 51}", 0),
    ],
)
def test_rigid_bodies(project, fields, size):
    limbs = child(20, 2) + child(30, 21) + body(50, 1) + body(51, 20) + body(52, 30) + body(53, 30, "HingeJoint")
    project.add("Walker.prefab", walker((c.RIGID_BODY.guid, f"{fields}\nsensorName: Body"), observations=0) + limbs)
    assert sensors(project.agent()) == [("Body", (size,))]


def test_articulation_bodies(project):
    joints = [(50, 1, 0), (51, 20, 1), (52, 30, 3)]
    fields = "  m_ArticulationJointType: {}\n  m_SwingY: 1\n  m_SwingZ: 2\n  m_Twist: 0\n"
    limbs = "".join(body(one, owner, "ArticulationBody", fields.format(kind)) for one, owner, kind in joints)
    sensor = "RootBody: {fileID: 50}\nSettings:\n  UseJointPositionsAndAngles: 1\n  UseJointForces: 1"
    text = walker((c.ARTICULATION_BODY.guid, sensor), observations=0) + child(20, 2) + child(30, 21) + limbs
    project.add("Walker.prefab", text)
    assert sensors(project.agent()) == [("ArticulationBodySensor:Agent", (3 * 7 + (1 + 1) + 2 * (2 + 1),))]


@pytest.mark.parametrize(
    ("release", "shape", "actions"), [("1.8.0", (9 * 8 * 9,), Actions(0, (127,))), ("2.0.1", None, Actions())]
)
def test_a_match3_board_has_known_sizes_only_before_2(tmp_path, release, shape, actions):
    project = Walkers(tmp_path, release)
    board = project.add_script("Board", "AbstractBoard"), BOARD
    parts = board, (c.MATCH3_SENSOR.guid, ""), (c.MATCH3_ACTUATOR.guid, "")
    project.add("Walker.prefab", walker(*parts, observations=0, continuous=0))
    agent = project.agent()
    assert ([sensor.shape for sensor in agent.shape.sensors], agent.shape.actions) == ([shape], actions)


def test_a_grid_of_two_layers_throws(project):
    project.add("Walker.prefab", walker((c.GRID.guid, GRID.replace("y: 1", "y: 2"))))
    assert graded(project.agent()) == {"sensor-invalid": "error"}


def test_a_vendored_copy_with_new_guids_is_the_same_sensor(project):
    source = "namespace Unity.MLAgents.Sensors { class RayPerceptionSensorComponent3D : SensorComponent {} }"
    script = project.add("RayPerceptionSensorComponent3D.cs", source)
    project.add("Walker.prefab", walker(rays(script=script), observations=0))
    assert sensors(project.agent()) == [("Rays", (35,))]


@pytest.mark.parametrize(
    ("size", "helps"),
    [
        ((24, 20), []),
        ((24, 64), ["It is 64 at Assets/View.renderTexture:6, so set that to 20"]),
        (None, ["assign one whose width is 24", "assign one whose height is 20"]),
    ],
)
def test_the_size_that_a_sensor_of_0_11_had_is_compared_with_its_render_texture(project, size, helps):
    if size:
        project.add(
            "View.renderTexture", "--- !u!84 &84\nRenderTexture:\n  m_Width: {}\n  m_Height: {}\n".format(*size)
        )
    fields = f"renderTexture: {{fileID: 84, guid: {guid('View.renderTexture')}, type: 2}}\nwidth: 24\nheight: 20"
    project.add("Walker.prefab", walker((c.RENDER_TEXTURE.guid, fields)))
    lost = [finding.help for finding in project.plan().findings if finding.code == "no-successor"]
    assert all(wanted in help for wanted, help in zip(helps, lost, strict=True))
