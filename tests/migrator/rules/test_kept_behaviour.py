import pytest

from migrator.mlagents.components import (
    BEHAVIOR,
    CAMERA,
    RAY_3D,
    REPLICATOR,
)
from migrator.unity.prefabs.hierarchy import nested_id
from tests.migrator.rules.brains.old_projects import read, upgrade
from tests.projects import (
    UnityProject,
    behaviour,
    camera,
    codes,
    game_object,
    instance,
    one_object,
    stripped,
    transform,
)

SENSOR = (CAMERA.guid, "camera: {fileID: 5}\nsensorName: Eye\nwidth: 20\nheight: 20\ngrayscale: 0")
BEHAVIOR_0_12 = (BEHAVIOR.guid, "m_BrainParameters:\n  vectorObservationSize: 4\nm_BehaviorName: Walker")


@pytest.mark.parametrize("named", ["", "A.prefab"])
def test_each_instance_keeps_the_state_of_its_sensors_camera(tmp_path, named):
    project = UnityProject(tmp_path, "2.0.1")
    project.add("A.prefab", one_object(SENSOR) + camera(5, 1))
    project.add("V.prefab", instance(32, "A.prefab", [(5, "m_Enabled", 0)]))
    project.add(
        "S.unity",
        instance(64, "A.prefab")
        + instance(128, "A.prefab", [(10, "camera", "{fileID: 900}")])
        + instance(256, "V.prefab")
        + instance(512, "V.prefab", [(nested_id(32, 5), "m_Enabled", 1)])
        + game_object(901, [900])
        + camera(900, 901, enabled=0),
    )
    plan = upgrade(project, named)
    assert read(project, "S.unity", CAMERA, "m_RuntimeCameraEnable") == ["1", "0", "0", "1"]
    assert [write.path for write in plan.writes if write.path.startswith("Assets")] == [
        "Assets/A.prefab",
        "Assets/S.unity",
        "Assets/V.prefab",
    ]


def test_a_project_that_already_runs_with_the_default_keeps_it(tmp_path):
    project = UnityProject(tmp_path, "3.0.0")
    project.add("A.prefab", one_object(SENSOR) + camera(5, 1))
    project.add("S.unity", instance(64, "A.prefab", [(5, "m_Enabled", 0)]))
    assert "changed-default" in codes(project.migrate())
    assert read(project, "A.prefab", CAMERA, "m_RuntimeCameraEnable") == ["0"]
    assert "m_RuntimeCameraEnable" not in project.text("S.unity")


def test_a_child_sensor_that_an_instance_adds_still_does_not_count(tmp_path):
    project = UnityProject(tmp_path)
    project.add("A.prefab", one_object(BEHAVIOR_0_12))
    child = game_object(901, [902, 903]) + transform(902, 901, 900) + behaviour(903, 901, RAY_3D.guid)
    project.add(
        "S.unity",
        instance(64, "A.prefab") + instance(128, "A.prefab") + stripped(900, "Transform", 128, "A.prefab", 2) + child,
    )
    upgrade(project)
    assert read(project, "S.unity", BEHAVIOR, "m_UseChildSensors") == ["1", "0"]


def test_areas_still_replicate_in_the_editor(tmp_path):
    project = UnityProject(tmp_path, "2.2.1-exp.1")
    project.add("A.prefab", one_object((REPLICATOR.guid, "numAreas: 4")))
    upgrade(project)
    assert read(project, "A.prefab", REPLICATOR, "buildOnly") == ["0"]


@pytest.mark.parametrize(("release", "scale", "count"), [("0.13.0", 3, 1), ("0.13.0", 1, 0), ("0.14.1-preview", 3, 0)])
def test_rays_below_a_scale_are_reported_if_they_did_not_grow_with_it(tmp_path, release, scale, count):
    project = UnityProject(tmp_path, release)
    agent = one_object(BEHAVIOR_0_12, (RAY_3D.guid, "rayLength: 20"))
    project.add("A.prefab", agent.replace("  m_Father", f"  m_LocalScale: {{x: {scale}, y: 1, z: 1}}\n  m_Father"))
    assert sum("hangs below the scale" in found.message for found in upgrade(project).findings) == count
