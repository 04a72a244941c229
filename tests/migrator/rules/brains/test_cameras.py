import pytest

from migrator.mlagents.components import BEHAVIOR, CAMERA, RENDER_TEXTURE
from migrator.unity.prefabs.hierarchy import nested_id
from tests.migrator.rules.brains.old_projects import (
    AGENT,
    CAMERAS,
    EYE,
    NONE,
    SCRIPT,
    add_brain,
    agent_object,
    messages,
    old_agent,
    read,
    upgrade,
    values_in,
)
from tests.projects import behaviour, camera, game_object, instance, stripped, transform

OWN_EYE = f"{{fileID: {EYE}}}"
TEXTURE = f"{{fileID: 8400000, guid: {'e' * 32}, type: 2}}"


def eyes(project, path):
    cameras = [values.follow("m_Camera") for values in values_in(project, path, CAMERA)]
    return [one and (one.prefab.asset.path, one.document.file_id) for one in cameras]


def test_cameras_then_textures_take_the_resolutions_in_order(project):
    brain = add_brain(project, "B", resolutions=[(20, 10, 0), (30, 15, 1), (40, 25, 1)])
    project.add("A.prefab", agent_object(old_agent(brain, [OWN_EYE, NONE], [TEXTURE])))
    upgrade(project)
    assert read(
        project, "A.prefab", CAMERA, "m_SensorName", "m_Width", "m_Height", "m_Grayscale", "m_RuntimeCameraEnable"
    ) == [
        ("CameraSensor_00", "20", "10", "0", "1"),
        ("CameraSensor_01", "30", "15", "1", "0"),
    ]
    assert f"m_RenderTexture: {TEXTURE}\n  m_SensorName: RenderTextureSensor_00\n  m_Grayscale: 1\n" in project.text(
        "A.prefab"
    )


def test_the_names_of_many_sensors_sort_in_their_order(project):
    brain = add_brain(project, "B", resolutions=[(width, 9, 0) for width in range(1, 13)])
    project.add("A.prefab", agent_object(old_agent(brain, [OWN_EYE] * 12)))
    upgrade(project)
    by_name = sorted(read(project, "A.prefab", CAMERA, "m_SensorName", "m_Width"))
    assert [int(width) for _, width in by_name] == list(range(1, 13))


def test_a_camera_without_a_resolution_is_reported(project):
    project.add("A.prefab", agent_object(old_agent(add_brain(project, "B"), [OWN_EYE])))
    [message] = messages(upgrade(project), "no-successor")
    assert OWN_EYE in message
    assert eyes(project, "A.prefab") == []


@pytest.mark.parametrize(
    ("statement", "resolutions", "severity"),
    [
        ("agent.GiveBrain(other);", 2, "warning"),
        ("agent.brain = other;", 2, "warning"),
        ("if (isLate) brain = other;", 2, "warning"),
        ("agent.GiveBrain(other);", 1, "note"),
        ("// agent.GiveBrain(other);", 2, "note"),
        ("var brain = agent.brain == other;", 2, "note"),
    ],
)
def test_a_camera_that_a_brain_from_a_script_would_see_gets_a_warning(project, statement, resolutions, severity):
    add_brain(project, "Seeing", resolutions=[(20, 10, 0), (64, 32, 1)][:resolutions])
    brain = add_brain(project, "B", resolutions=[(20, 10, 0)])
    project.add("A.prefab", agent_object(old_agent(brain, [OWN_EYE, OWN_EYE])))
    project.add_script("Coach", "UnityEngine.MonoBehaviour", f"void Start() {{\n{statement}\n}}")
    [finding] = [found for found in upgrade(project).findings if found.code == "no-successor"]
    assert finding.severity == severity
    assert ("with Seeing (20x10, 64x32 grayscale)." in finding.message) == (severity == "warning")


def test_an_override_of_a_camera_that_equals_the_prefab_stays_an_override(project):
    brain = add_brain(project, "B", resolutions=[(20, 10, 0)])
    project.add("A.prefab", agent_object(old_agent(brain, textures=[TEXTURE])))
    path = "agentParameters.agentRenderTextures.Array.data[0]"
    project.add("S.unity", instance(7, "A.prefab", [(AGENT, path, TEXTURE)]) + instance(64, "A.prefab"))
    upgrade(project)
    project.add("A.prefab", agent_object(old_agent(brain, textures=[TEXTURE.replace("e" * 32, "d" * 32)])))
    upgrade(project)
    assert read(project, "S.unity", RENDER_TEXTURE, "m_RenderTexture.guid") == ["e" * 32, "d" * 32]


def test_a_scene_fills_an_empty_entry_and_gives_the_resolution(project):
    project.add("A.prefab", agent_object(old_agent(cameras=[NONE])))
    brain = add_brain(project, "B", resolutions=[(20, 10, 1)])
    overrides = [(AGENT, "brain", brain), (AGENT, f"{CAMERAS}.Array.data[0]", "{fileID: 5}")]
    project.add("S.unity", instance(7, "A.prefab", overrides) + game_object(4, [5]) + camera(5, 4))
    upgrade(project)
    assert eyes(project, "S.unity") == [("Assets/S.unity", 5)]
    assert read(project, "S.unity", CAMERA, "m_Width", "m_Grayscale", "m_RuntimeCameraEnable") == [("20", "1", "1")]


def test_a_scene_that_resizes_the_lists_adds_and_removes_sensors(project):
    brain = add_brain(project, "B", resolutions=[(20, 10, 0), (30, 15, 0)])
    project.add("A.prefab", agent_object(old_agent(brain, [OWN_EYE])))
    project.add("More.unity", instance(7, "A.prefab", [(AGENT, f"{CAMERAS}.Array.size", 2)]))
    textures = "agentParameters.agentRenderTextures.Array"
    swapped = [
        (AGENT, f"{CAMERAS}.Array.size", 0),
        (AGENT, f"{textures}.data[0]", TEXTURE),
        (AGENT, f"{textures}.size", 1),
    ]
    project.add("Swapped.unity", instance(7, "A.prefab", swapped))
    upgrade(project)
    assert read(project, "More.unity", CAMERA, "m_Width") == ["20", "30"]
    assert eyes(project, "More.unity") == [("Assets/A.prefab", EYE)] * 2
    assert stripped(nested_id(7, EYE), "Camera", 7, "A.prefab", EYE).replace("type: 3", "") in project.text(
        "More.unity"
    ).replace(",\n    type", ", type").replace("type: 3", "")
    assert eyes(project, "Swapped.unity") == []
    assert read(project, "Swapped.unity", RENDER_TEXTURE, "m_RenderTexture.fileID") == ["8400000"]


def test_a_camera_that_an_instance_disables_stays_disabled(project):
    project.add("A.prefab", agent_object(old_agent(add_brain(project, "B", resolutions=[(20, 10, 0)]), [OWN_EYE])))
    project.add("S.unity", instance(7, "A.prefab", [(EYE, "m_Enabled", 0)]) + instance(64, "A.prefab"))
    upgrade(project)
    assert read(project, "S.unity", CAMERA, "m_RuntimeCameraEnable") == ["0", "1"]


def test_an_agent_does_not_start_to_see_through_an_agent_below_it(project):
    brain = add_brain(project, "B", resolutions=[(20, 10, 0)])
    child = game_object(1, [2, 3]) + transform(2, 1, 1001) + behaviour(3, 1, SCRIPT, old_agent(brain, [OWN_EYE]))
    project.add("A.prefab", agent_object(old_agent(brain)) + child)
    upgrade(project)
    assert read(project, "A.prefab", BEHAVIOR, "m_UseChildSensors") == ["0", "1"]
