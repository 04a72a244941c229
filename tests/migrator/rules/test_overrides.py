import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from migrator.mlagents.components import BEHAVIOR, BUFFER, RAY_3D
from migrator.mlagents.on_deserialize import actions_of
from migrator.mlagents.releases import RELEASES
from migrator.project.components import ComponentValues
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.project_files import Project
from migrator.unity.prefabs.hierarchy import LoadedPrefab, nested_id
from tests.projects import HEADER, UnityProject, behavior, codes, guid, instance, old_behavior, one_object

OLD_SIZES, OLD_SPACE = "m_BrainParameters.vectorActionSize.Array", "m_BrainParameters.vectorActionSpaceType"
BRANCHES = "m_BrainParameters.m_ActionSpec.BranchSizes.Array"
CONTINUOUS = "m_BrainParameters.m_ActionSpec.m_NumContinuousActions"
OLD_AGENT = (guid("Walker.cs"), "agentParameters:\n  maxStep: 100")
NEW_AGENT = (guid("Walker.cs"), "agentParameters:\n  maxStep: 100\nhasUpgradedFromAgentParameters: 1\nMaxStep: 100")


@pytest.fixture
def project(tmp_path):
    project = UnityProject(tmp_path, "2.0.1")
    project.add_script("Walker")
    return project


def add_scene(project, component, overrides):
    project.add("Base.prefab", one_object(component))
    project.add("Level.unity", instance(7, "Base.prefab", [(10, *pair) for pair in overrides.items()]))


def scope(project, path):
    view = PlannedFiles(Project(project.root, use_cache=False))
    return LoadedPrefab(view, view.asset(f"Assets/{path}"))


def overrides_in(project, path="Level.unity", under=""):
    (only,) = scope(project, path).instances
    return {one.path: one.value for one in only.overrides if one.path.startswith(under)}


def actions_in(project, path, file_id):
    values = ComponentValues(scope(project, path).find(file_id), BEHAVIOR, RELEASES[-1])
    return actions_of(values.get("m_BrainParameters"))


@pytest.mark.parametrize(
    ("base", "old", "new"),
    [
        (old_behavior([2], 1), {f"{OLD_SIZES}.data[0]": 5}, {CONTINUOUS: "5"}),
        (old_behavior([3, 2], 0), {f"{OLD_SIZES}.data[1]": 4}, {f"{BRANCHES}.data[1]": "4"}),
        (old_behavior([3, 2], 0), {f"{OLD_SIZES}.data[1]": 2}, {f"{BRANCHES}.data[1]": "2"}),
        (old_behavior([3, 2], 0), {f"{OLD_SIZES}.size": 1}, {f"{BRANCHES}.size": "1"}),
        (old_behavior([3, 2], 0), {f"{OLD_SIZES}.size": 3}, {f"{BRANCHES}.size": "3", f"{BRANCHES}.data[2]": "2"}),
        (
            old_behavior([3], 0),
            {f"{OLD_SIZES}.data[1]": 7, f"{OLD_SIZES}.size": 2},
            {f"{BRANCHES}.size": "2", f"{BRANCHES}.data[1]": "7"},
        ),
        (old_behavior([3, 2], 0), {OLD_SPACE: 1}, {CONTINUOUS: "3", f"{BRANCHES}.size": "0"}),
        (old_behavior([4], 1), {OLD_SPACE: 0}, {CONTINUOUS: "0", f"{BRANCHES}.size": "1", f"{BRANCHES}.data[0]": "4"}),
        (old_behavior([3], 0), {f"{OLD_SIZES}.data[4]": 9}, {}),
    ],
    ids=[
        "continuous",
        "branch",
        "pinned",
        "shrunk",
        "grown",
        "size last",
        "to continuous",
        "to discrete",
        "out of range",
    ],
)
def test_action_overrides_are_translated_against_the_inherited_values(project, base, old, new):
    add_scene(project, base, old)
    assert not project.migrate().findings
    assert overrides_in(project, under="m_BrainParameters.m_ActionSpec") == new
    again = project.plan()
    assert not again.writes
    assert not again.findings


sizes = st.integers(1, 5)
old_overrides = st.fixed_dictionaries(
    {},
    optional={OLD_SPACE: st.integers(0, 1), f"{OLD_SIZES}.size": st.integers(1, 3)}
    | {f"{OLD_SIZES}.data[{index}]": sizes for index in range(3)},
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(sizes, min_size=1, max_size=3),
    st.integers(0, 1),
    st.lists(old_overrides, min_size=3, max_size=3),
    st.sets(st.integers(0, 3)),
)
def test_every_level_keeps_its_actions_whichever_files_come_late(tmp_path_factory, base, space, levels, late):
    project = UnityProject(tmp_path_factory.mktemp("project"), "1.0.8")
    files, ids = ["Base.prefab", "One.prefab", "Two.prefab", "Level.unity"], [10]
    project.add(files[0], one_object(old_behavior(base, space)))
    for depth, overrides in enumerate(levels):
        project.add(
            files[depth + 1], instance(64 << depth, files[depth], [(ids[-1], *pair) for pair in overrides.items()])
        )
        ids.append(nested_id(64 << depth, ids[-1]))
    before = [actions_in(project, *pair) for pair in zip(files, ids, strict=True)]
    old = {files[number]: project.text(files[number]) for number in late}
    project.migrate(to="2.0.1")
    upgraded = project.snapshot()
    assert [actions_in(project, *pair) for pair in zip(files, ids, strict=True)] == before
    for name, text in old.items():
        project.add(name, text)
    project.migrate(to="2.0.1")
    assert project.snapshot() == upgraded


def test_upgrading_a_source_alone_translates_its_dependents_and_no_more(project):
    project.add("Base.prefab", one_object(old_behavior()))
    project.add(
        "Level.unity", one_object(old_behavior()) + instance(7, "Base.prefab", [(10, f"{OLD_SIZES}.data[0]", 5)])
    )
    project.add("Other.unity", instance(7, "Base.prefab", [(10, "m_BrainParameters.vectorObservationSize", 5)]))
    assert [write.path for write in project.migrate("Base.prefab").writes] == [
        "Assets/Base.prefab",
        "Assets/Level.unity",
    ]
    assert overrides_in(project)[CONTINUOUS] == "5"
    assert project.text("Level.unity").startswith(HEADER + one_object(old_behavior()))


def test_nothing_is_translated_while_the_source_stays_old(project):
    add_scene(project, old_behavior(), {f"{OLD_SIZES}.data[0]": 5})
    project.migrate("Level.unity")
    assert overrides_in(project) == {"m_BrainParameters.VectorActionSize.Array.data[0]": "5"}
    project.migrate("Base.prefab")
    assert overrides_in(project)[CONTINUOUS] == "5"


@pytest.mark.parametrize(
    ("base", "path"),
    [
        (behavior(2), "m_BrainParameters.VectorActionSize.Array.data[0]"),
        (NEW_AGENT, "agentParameters.maxStep"),
        ((BUFFER.guid, "m_SensorName: B\nm_ObservableSize: 1\nm_MaxNumObservables: 1"), "ObservableSize"),
    ],
)
def test_an_override_that_died_long_ago_is_reported_and_not_revived(project, base, path):
    add_scene(project, base, {path: 5})
    plan = project.plan()
    assert not plan.writes
    assert [(one.code, one.path, one.line) for one in plan.findings] == [("dead-override", "Assets/Level.unity", 11)]


@pytest.mark.parametrize(
    ("base", "old", "new"),
    [
        (old_behavior(), f"{OLD_SIZES}.data[0]", CONTINUOUS),
        (old_behavior(), "m_BrainParameters.vectorObservationSize", "m_BrainParameters.VectorObservationSize"),
        (OLD_AGENT, "agentParameters.maxStep", "MaxStep"),
    ],
)
@pytest.mark.parametrize(("old_value", "found"), [(6, []), (5, ["override-conflict"])])
def test_the_new_path_wins(project, base, old, new, old_value, found):
    add_scene(project, base, {new: 6, old: old_value})
    assert codes(project.migrate()) == found
    assert overrides_in(project)[new] == "6"
    assert project.text("Level.unity").count(f"propertyPath: {new}\n") == 1


def test_the_step_limit_is_translated(project):
    add_scene(project, OLD_AGENT, {"agentParameters.maxStep": 0})
    project.migrate()
    assert overrides_in(project) == {"MaxStep": "0"}


def test_renamed_paths_and_devices_follow(project):
    project.add("Base.prefab", one_object((RAY_3D.guid, "sensorName: Rays"), old_behavior()))
    before = [(10, "detectableTags.Array.data[0]", "wall"), (11, "m_InferenceDevice", 0), (2, "width", 1)]
    after = [(10, "m_DetectableTags.Array.data[0]", "wall"), (11, "m_InferenceDevice", 2), (2, "width", 1)]
    project.add("Level.unity", instance(7, "Base.prefab", before))
    project.migrate("Level.unity", to="2.0.1")
    assert project.text("Level.unity") == HEADER + instance(7, "Base.prefab", after)


def test_a_forgotten_rename_moves_with_its_source(project):
    add_scene(project, (BUFFER.guid, "ObservableSize: 1\nMaxNumObservables: 1"), {"ObservableSize": 5})
    assert not project.plan("Level.unity").writes
    project.migrate("Base.prefab")
    assert overrides_in(project) == {"m_ObservableSize": "5"}


def test_an_override_of_a_users_field_is_never_touched(project):
    add_scene(
        project, (project.add_script("Stairs", "MonoBehaviour"), "maxStep: 1\nwidth: 2"), {"maxStep": 2, "width": 3}
    )
    assert not project.plan().writes


@pytest.mark.parametrize("obstacle", ["conflict", "excluded", "malformed"])
def test_a_source_is_held_back_when_its_dependent_cannot_be_written(project, obstacle):
    add_scene(project, old_behavior(), {f"{OLD_SIZES}.data[0]": 5})
    project.add("Fine.unity", project.text("Level.unity").replace("vectorAction", "VectorAction"))
    project.add("Unrelated.prefab", one_object(old_behavior()))
    if obstacle == "excluded":
        (project.root / "migrate.toml").write_text('exclude = ["Assets/Level.unity"]\n')
    else:
        damage = "<<<<<<< ours\n" if obstacle == "conflict" else "  broken: [\n"
        project.add("Level.unity", project.text("Level.unity") + damage)
    assert {found.path for found in project.plan(to="2.0.1").obstacles} >= {"Assets/Level.unity"}
    plan = project.plan()
    assert [write.path for write in plan.writes] == ["Assets/Unrelated.prefab"]
    assert [(one.path, one.severity) for one in plan.findings if one.code == "held-back"] == [
        ("Assets/Base.prefab", "error")
    ]


def test_a_broken_dependent_without_such_overrides_holds_nothing_back(project):
    add_scene(project, old_behavior(), {"m_BehaviorName": "Other"})
    project.add("Level.unity", project.text("Level.unity") + "<<<<<<< ours\n")
    assert [write.path for write in project.plan().writes] == ["Assets/Base.prefab"]


def test_the_prefab_format_before_2018_3(project):
    add_scene(project, OLD_AGENT, {"agentParameters.maxStep": 7})
    old_format = (
        project.text("Level.unity").replace("PrefabInstance:", "Prefab:").replace("m_SourcePrefab", "m_ParentPrefab")
    )
    project.add("Level.unity", old_format.replace("type: 3", "type: 2"))
    project.migrate()
    assert (
        f"{{fileID: 10, guid: {guid('Base.prefab')}, type: 2}}\n      propertyPath: MaxStep\n      value: 7\n"
        in project.text("Level.unity")
    )


def test_quoted_paths_and_negative_ids(project):
    project.add("Base.prefab", one_object(old_behavior([3], 0)).replace("10}", "-10}").replace("&10", "&-10"))
    project.add("Level.unity", instance(7, "Base.prefab", [(-10, f"'{OLD_SIZES}.data[0]'", 5)]))
    project.migrate()
    assert f"propertyPath: '{BRANCHES}.data[0]'\n      value: 5\n" in project.text("Level.unity")


@pytest.mark.parametrize(
    "damage",
    [
        ("Middle.prefab", lambda text: text + "<<<<<<< ours\n"),
        ("Middle.prefab", lambda text: "version https://git-lfs.github.com/spec/v1\n"),
        ("Middle.prefab", lambda text: "\0\0\0\x09binary"),
        ("Middle.prefab.meta", lambda text: text[:30]),
        ("Base.prefab.meta", lambda text: text[:30]),
    ],
    ids=["conflict", "LFS pointer", "binary", "variant's meta", "source's meta"],
)
def test_a_source_is_held_back_while_the_way_to_an_override_is_broken(project, damage):
    project.add("Base.prefab", one_object(old_behavior()))
    project.add("Middle.prefab", instance(64, "Base.prefab"))
    project.add("Level.unity", instance(7, "Middle.prefab", [(nested_id(64, 10), f"{OLD_SIZES}.data[0]", 5)]))
    project.add("Agent.prefab", one_object(OLD_AGENT))
    file, whole = project.assets / damage[0], project.text(damage[0])
    file.write_bytes(damage[1](whole).encode())
    plan = project.migrate()
    is_unknown = "git-lfs" in damage[1](whole) or "binary" in damage[1](whole)
    held = ["Assets/Agent.prefab"] * is_unknown + ["Assets/Base.prefab"]
    assert [finding.path for finding in plan.findings if finding.code == "held-back"] == held
    assert ("MaxStep: 100" in project.text("Agent.prefab")) != is_unknown
    file.write_bytes(whole.encode())
    assert not project.migrate().findings
    assert overrides_in(project)[CONTINUOUS] == "5"


def test_an_override_of_a_subclass_field_with_an_old_package_name_stays(project):
    script = project.add_script("Eye", "CameraSensorComponent", "public int width;")
    add_scene(project, (script, "m_Width: 84\nwidth: 2"), {"width": 3, "height": 4})
    project.migrate()
    assert overrides_in(project) == {"width": "3", "m_Height": "4"}


def test_of_two_former_names_the_later_override_gets_the_new_name(project):
    body = '[FormerlySerializedAs("pace"), FormerlySerializedAs("tempo")] public int speed;'
    add_scene(project, (project.add_script("Dog", body=body), NEW_AGENT[1]), {"pace": 1, "tempo": 2})
    assert codes(project.migrate()) == ["override-conflict"]
    assert project.text("Level.unity") == HEADER + instance(7, "Base.prefab", [(10, "pace", 1), (10, "speed", 2)])


def test_each_of_many_nested_instances_gets_its_own_translation(project):
    ids = [1024, -2048, 3072]
    project.add("Base.prefab", one_object(OLD_AGENT))
    project.add("Area.prefab", "".join(instance(file_id, "Base.prefab") for file_id in ids))
    old = [(nested_id(file_id, 10), "agentParameters.maxStep", abs(file_id)) for file_id in ids]
    project.add("Level.unity", instance(7, "Area.prefab", old))
    project.migrate()
    level = scope(project, "Level.unity")
    agents = [level.inner(level.instances[0]).find(target) for target, *_ in old]
    assert [(one.prefab.instance.file_id, one.fields["MaxStep"]) for one in agents] == [(n, str(abs(n))) for n in ids]


@pytest.mark.parametrize(
    ("content", "found"),
    [
        (f"\0\0\0\x09{OLD_SIZES}.size", ["held-back", "binary-asset"]),
        ("version https://git-lfs.github.com/spec/v1\n", ["held-back", "lfs-pointer"]),
    ],
    ids=["binary", "LFS pointer"],
)
def test_a_run_on_a_source_alone_reports_a_scene_that_cannot_be_searched(project, content, found):
    project.add("Base.prefab", one_object(old_behavior()))
    project.add("Level.unity", content)
    assert codes(project.plan("Base.prefab")) == found
