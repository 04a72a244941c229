import pytest

from migrator.mlagents.components import (
    COUNTING_GRID,
    EXTENSIONS_GRID,
    GRID,
)
from tests.migrator.rules.brains.old_projects import messages, read, upgrade
from tests.projects import (
    behaviour,
    codes,
    instance,
    one_object,
)

OLD_GRID = (
    "Name: Near\nCellScaleX: 2\nCellScaleZ: 3\nGridNumSideX: 20\nGridNumSideZ: 10\nCellScaleY: 0.5\nRotateToAgent: 0\n"
    "ChannelDepth: 06000000\nDetectableObjects:\n- food\nObserveMask:\n  serializedVersion: 2\n  m_Bits: 307\n"
    "gridDepthType: 1\nrootReference: {fileID: 1}\nChannelOffsets: \nCompressionType: 0"
)


@pytest.mark.parametrize("layout", [EXTENSIONS_GRID, COUNTING_GRID], ids=lambda layout: layout.name)
def test_the_settings_move_to_the_new_component(project, layout):
    project.add("A.prefab", one_object((layout.guid, OLD_GRID)))
    [message] = messages(upgrade(project, to="2.0.1"), "no-successor")
    assert f"{layout.name} with ChannelDepth [6] and gridDepthType 1" in message
    assert project.text("A.prefab").endswith(
        behaviour(
            10,
            1,
            GRID.guid,
            "m_SensorName: Near\nm_CellScale: {x: 2, y: 0.5, z: 3}\nm_GridSize: {x: 20, y: 1, z: 10}\n"
            "m_RotateWithAgent: 0\nm_AgentGameObject: {fileID: 1}\nm_DetectableTags:\n- food\nm_ColliderMask:\n"
            "  serializedVersion: 2\n  m_Bits: 307\nm_MaxColliderBufferSize: 500\nm_InitialColliderBufferSize: 4\n"
            "m_DebugColors: []\nm_GizmoYOffset: 0\nm_ShowGizmos: 0\nm_CompressionType: 0\nm_ObservationStacks: 1",
        )
    )


def test_overrides_move_with_it_even_if_only_the_prefab_is_named(project):
    project.add("A.prefab", one_object((EXTENSIONS_GRID.guid, OLD_GRID)))
    overrides = {"GridNumSideZ": 30, "DetectableObjects.Array.data[0]": "wall", "ObserveMask.m_Bits": 1}
    project.add("S.unity", instance(64, "A.prefab", [(10, *pair) for pair in overrides.items()]))
    plan = upgrade(project, "A.prefab")
    assert [write.path for write in plan.writes] == ["Assets/A.prefab", "Assets/S.unity"]
    assert read(project, "S.unity", GRID, "m_GridSize.z", "m_DetectableTags", "m_ColliderMask.m_Bits") == [
        ("30", ["wall"], "1")
    ]


@pytest.mark.parametrize("options", [{"to": "1.9.1"}, {"skip": ["grid-sensor"]}])
def test_it_stays_before_2_0_or_when_skipped(project, options):
    project.add("A.prefab", one_object((EXTENSIONS_GRID.guid, OLD_GRID)))
    upgrade(project, **options)
    assert read(project, "A.prefab", EXTENSIONS_GRID, "GridNumSideX") == ["20"]


def test_a_subclass_is_reported_and_keeps_its_script(project):
    script = project.add_script("FoodGrid", "GridSensor")
    project.add("A.prefab", one_object((script, OLD_GRID)))
    assert "grid-subclass" in codes(upgrade(project))
    assert script in project.text("A.prefab")
    assert "GridNumSideX: 20" in project.text("A.prefab")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("path", "is_held"), [("Name", True), ("CompressionType", True), ("m_Name", False)])
def test_an_override_in_a_file_that_cannot_be_written_holds_it_back(project, path, is_held, newline):
    project.add("A.prefab", one_object((EXTENSIONS_GRID.guid, OLD_GRID)))
    project.add("S.unity", instance(64, "A.prefab", [(10, path, 1)]).replace("\n", newline))
    project.add("Lighting.asset", b"\0\0\0\0m_Name\0m_CompressionType\0")
    (project.root / "migrate.toml").write_text('exclude = ["Assets/S.unity"]')
    assert ("held-back" in codes(project.plan(to="4.0.0"))) == is_held
