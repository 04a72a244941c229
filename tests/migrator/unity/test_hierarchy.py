from dataclasses import replace

import pytest

from migrator.mlagents.components import BEHAVIOR
from migrator.mlagents.layouts import Field
from migrator.mlagents.releases import RELEASES
from migrator.project.components import ComponentValues
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.project_files import Project
from migrator.unity.prefabs.hierarchy import MAX_PREFAB_DEPTH, LoadedPrefab, nested_id
from migrator.unity.text.asset import AssetError
from tests.projects import UnityProject, behaviour, game_object, instance, stripped, transform

SCRIPT = "0123456789abcdef0123456789abcdef"


@pytest.fixture
def project(tmp_path):
    """Body.prefab: Body (1, 2) with the script -10, and below it Arm (20, 21), then Hand (30, 31)."""
    project = UnityProject(tmp_path)
    script = behaviour(-10, 1, SCRIPT, "speed: 1\ntarget: {fileID: 20}\nsizes: 0100000002000000")
    project.add("Body.prefab", node(1, "Body") + script + node(20, "Arm", 2) + node(30, "Hand", 21))
    project.add("Robot.fbx", b"mesh")
    return project


def node(file_id, name, father=0):
    return game_object(file_id, [file_id + 1], name) + transform(file_id + 1, file_id, father)


def opened(project, text, path="Arena.unity"):
    project.add(path, text)
    view = PlannedFiles(Project(project.root, use_cache=False))
    return LoadedPrefab(view, view.asset(f"Assets/{path}"))


def names(objects):
    return [one.name for one in objects]


def test_outer_overrides_win_and_ids_nest(project):
    project.add("Variant.prefab", instance(100, "Body.prefab", [(-10, "speed", 2), (1, "m_Name", "Variant")]))
    in_variant = nested_id(100, -10)
    scene = opened(project, instance(7, "Variant.prefab", [(in_variant, "speed", 3)]))
    script = scene.find(nested_id(7, in_variant))
    assert [file_id for _, file_id in script.ids] == [-10, in_variant, nested_id(7, in_variant)]
    assert (script.fields["speed"], script.game_object.name) == ("3", "Variant")
    assert script.set_at("speed").path == "Assets/Arena.unity"
    assert script.set_at("target").path == "Assets/Body.prefab"


def test_an_array_is_sized_before_its_items_are_set(project):
    overrides = [(-10, "sizes.Array.data[2]", 9), (-10, "sizes.Array.size", 4)]
    scene = opened(project, instance(7, "Body.prefab", overrides))
    assert scene.find_in(scene.instances[0], -10).fields["sizes"] == ["1", "2", "9", "2"]


def test_a_reference_is_followed_in_the_file_that_sets_it(project):
    pointing = instance(8, "Body.prefab", [(-10, "target", "{fileID: 20}")])
    scene = opened(project, instance(7, "Body.prefab") + pointing + node(20, "Goal"))
    layout = replace(BEHAVIOR, fields=(Field("target"),))
    values = [ComponentValues(scene.find_in(placed, -10), layout, RELEASES[-1]) for placed in scene.instances]
    assert names(component.follow("target") for component in values) == ["Arm", "Goal"]


def test_parents_and_children_cross_files(project):
    mounted = stripped(70, "Transform", 7, "Body.prefab", 31) + node(80, "Tool", 70)
    scene = opened(project, node(1, "Area") + instance(7, "Body.prefab", parent=2) + mounted)
    assert names(scene.find(1).descendants()) == ["Area", "Body", "Arm", "Hand", "Tool"]
    assert names(scene.find(80).ancestors()) == ["Hand", "Arm", "Body", "Area"]


def test_children_come_in_the_order_that_their_parent_lists(project):
    listed = "  m_Children:\n  - {fileID: 31}\n  - {fileID: 21}\n"
    scene = opened(project, node(1, "Area") + listed + node(20, "Second", 2) + node(30, "First", 2))
    assert names(scene.find(1).children) == ["First", "Second"]


def test_removing_a_game_object_removes_what_is_below(project):
    removal = instance(7, "Body.prefab", removed=[20]).replace("m_RemovedComponents", "m_RemovedGameObjects")
    scene = opened(project, removal)
    assert names(scene.roots()[0].descendants()) == ["Body"]
    assert [scene.find_in(scene.instances[0], one).is_removed for one in (-10, 20, 31)] == [False, True, True]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, ["Area", "Robot", "Tool"]),
        ({"overrides": [(nested_id(100, 400), "m_IsActive", 0)]}, ["Area"]),
        ({"removed": [nested_id(100, 400)]}, ["Area"]),
    ],
)
def test_a_3d_model_is_one_opaque_object(project, change, expected):
    model = instance(100, "Robot.fbx", [(400, "m_Name", "Robot")], parent=2)
    project.add(
        "Area.prefab", node(1, "Area") + model + stripped(70, "Transform", 100, "Robot.fbx", 401) + node(80, "Tool", 70)
    )
    (root,) = opened(project, instance(7, "Area.prefab", **change)).roots()
    assert names(root.descendants()) == expected


def test_sources_that_cannot_be_looked_into(project):
    project.add("Binary.prefab", b"\0\0\0\0binary")
    sources = ["Robot.fbx", "Gone.prefab", "Binary.prefab", "Self.prefab"]
    scope = opened(project, "".join(instance(7 + n, source) for n, source in enumerate(sources)), "Self.prefab")
    problems = [problem and problem.code for problem in map(scope.problem, scope.instances)]
    assert problems == [None, "prefab-missing", "binary-asset", "prefab-cycle"]


def test_transforms_in_a_circle_end(project):
    scene = opened(project, node(1, "A", 21) + node(20, "B", 2))
    assert (names(scene.find(1).descendants()), names(scene.find(1).ancestors())) == (["A", "B"], ["B"])


def test_nesting_has_a_limit(project):
    for level in range(MAX_PREFAB_DEPTH):
        project.add(f"{level}.prefab", instance(7, f"{level - 1}.prefab" if level else "Body.prefab"))
    with pytest.raises(AssetError, match="deep"):
        list(opened(project, instance(7, f"{MAX_PREFAB_DEPTH - 1}.prefab")).walk())
