import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from migrator.mlagents import components
from migrator.mlagents.components import BEHAVIOR, BUFFER, CAMERA, RAY_3D, RECORDER, REQUESTER, VECTOR
from migrator.mlagents.layouts import defaults
from migrator.mlagents.releases import RELEASES
from migrator.unity.files.project_files import Project
from migrator.unity.text.yaml_write import Style, write_new
from tests.projects import UnityProject, behavior, codes, guid, ints, old_behavior, one_object

AGENT = guid("Walker.cs")


@pytest.fixture
def project(tmp_path):
    project = UnityProject(tmp_path)
    project.add_script("Walker")
    return project


def changes_to(project, before, after, **options):
    project.add("A.prefab", one_object((before[0], before[1])))
    plan = project.migrate("A.prefab", **options)
    assert project.text("A.prefab").endswith(one_object(after))
    assert not project.plan("A.prefab", **options).writes
    return plan


def stays(project, component, **options):
    project.add("A.prefab", one_object(component))
    plan = project.plan("A.prefab", **options)
    assert not plan.writes
    return plan


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (old_behavior([2], space=1), behavior(2)),
        (old_behavior([3, 2], space=0), behavior(0, [3, 2])),
        (old_behavior([], space=0), behavior(0)),
    ],
)
def test_brain_parameters_become_an_action_spec(project, old, new):
    changes_to(project, old, new, to="1.8.0")


def test_a_spec_that_is_there_is_the_truth(project):
    script, fields = behavior(4)
    stays(project, (script, fields.replace(f"VectorActionSize: {ints(4)}", f"VectorActionSize: {ints(9)}")), to="1.8.0")


def test_old_fields_that_are_missing_come_from_the_spec(project):
    script, fields = behavior(4)
    lines = [line for line in fields.split("\n") if "VectorActionS" not in line and "hasUpgraded" not in line]
    changes_to(project, (script, "\n".join(lines)), behavior(4), to="1.8.0")


@pytest.mark.parametrize(
    ("rule", "absent", "present"),
    [
        ("action-spec", "m_ActionSpec", "VectorActionSize"),
        ("inference-device", "m_InferenceDevice: 2", "m_ActionSpec"),
        ("field-renames", "VectorActionSize", "m_NumContinuousActions: 2"),
    ],
)
def test_a_skipped_rule_leaves_its_part_alone(project, rule, absent, present):
    project.add("A.prefab", one_object(old_behavior()))
    project.migrate(to="1.8.0", skip=(rule,))
    assert absent not in project.text("A.prefab")
    assert present in project.text("A.prefab")


@pytest.mark.parametrize(
    ("installed", "options", "before", "after", "warned"),
    [
        ("1.6.0-preview", {}, 0, 0, False),
        ("1.7.2-preview", {}, 0, 2, False),
        ("1.9.1-preview", {}, 1, 1, False),
        ("2.0.1", {}, 0, 0, False),
        ("2.0.1", {"to": "2.0.1"}, 0, 2, False),
        ("2.0.1", {}, 3, 3, False),
        ("2.0.1", {"to": "3.0.0"}, 3, 2, False),
        ("3.0.0", {"saved_with": "2.0.1"}, 3, 2, False),
        ("3.0.0", {"saved_with": "3.0.0"}, 3, 3, False),
        ("3.0.0", {}, 3, 3, True),
        (None, {"to": "3.0.0-exp.1"}, 3, 3, True),
        (None, {"to": "4.0.0"}, 3, 2, False),
        ("2.0.1", {"to": "4.1.0"}, 1, 2, False),
        ("2.0.1", {"to": "3.0.0-exp.1"}, 1, 1, False),
    ],
)
def test_inference_device(tmp_path, installed, options, before, after, warned):
    project = UnityProject(tmp_path, installed)
    project.add("A.prefab", one_object(behavior(device=before)))
    plan = project.migrate(**options)
    assert f"m_InferenceDevice: {after}\n" in project.text("A.prefab")
    assert ("ambiguous-device" in codes(plan)) == warned


@pytest.mark.parametrize(("options", "changes", "warnings"), [({"saved_with": "2.0.1"}, 2, 0), ({}, 0, 2)])
def test_each_of_two_equal_components_gets_its_change_or_its_finding(tmp_path, options, changes, warnings):
    project = UnityProject(tmp_path, "3.0.0")
    for name in ("A.prefab", "B.prefab"):
        project.add(name, one_object(behavior(device=3)))
    plan = project.plan(**options)
    assert sum(change.rule == "inference-device" for change in plan.changes) == changes
    assert sum(finding.code == "ambiguous-device" for finding in plan.findings) == warnings


def test_the_heuristic_checkbox_becomes_the_behavior_type(project):
    script, fields = old_behavior()
    changes_to(
        project, (script, fields.replace("m_BehaviorType: 0", "m_UseHeuristic: 1")), behavior(behavior_type=1), to="1.8"
    )


def test_the_buffer_sensor_keeps_its_sizes(project):
    before = (BUFFER.guid, "ObservableSize: 4\nMaxNumObservables: 4")
    stays(project, before, to="1.8.1")
    changes_to(
        project,
        before,
        (BUFFER.guid, "m_SensorName: BufferSensor\nm_ObservableSize: 4\nm_MaxNumObservables: 4"),
        to="1.9",
    )


def test_the_recorder_gets_its_new_script(project):
    after = "Record: 1\nNumStepsToRecord: 0\nDemonstrationName: Run\nDemonstrationDirectory: "
    changes_to(project, (RECORDER.former_guid, "record: 1\ndemonstrationName: Run"), (RECORDER.guid, after), to="2.0.1")


def test_a_removed_value_is_reported(project):
    before = (REQUESTER.guid, "DecisionPeriod: 3\nRepeatAction: 0\noffsetStep: 1")
    after = (REQUESTER.guid, "DecisionPeriod: 3\nDecisionStep: 0\nTakeActionsBetweenDecisions: 0")
    (finding,) = changes_to(project, before, after, to="3.0.0").findings
    assert (finding.code, finding.line) == ("no-successor", 24)
    assert "offsetStep was 1" in finding.message


def test_unknown_and_newer_keys_are_kept(project):
    stays(
        project,
        (REQUESTER.guid, "DecisionPeriod: 3\nmine: 1\nDecisionStep: 2\nTakeActionsBetweenDecisions: 0"),
        to="1.0.0",
    )


def test_a_field_of_a_later_line_is_not_added(project):
    stays(project, (VECTOR.guid, "m_SensorName: V\nm_ObservationSize: 2\nm_ObservationType: 0"), to="2.0.1")


def test_both_spellings_with_different_values_are_reported(project):
    component = (REQUESTER.guid, "DecisionPeriod: 3\nRepeatAction: 0\nTakeActionsBetweenDecisions: 1")
    assert codes(stays(project, component, to="2.0.1")) == ["field-conflict"]


def test_a_subclass_inherits_the_layout(project):
    script = project.add_script("Timer", "DecisionRequester")
    before, after = (
        "DecisionPeriod: 3\nRepeatAction: 0\njitter: 1",
        "DecisionPeriod: 3\nTakeActionsBetweenDecisions: 0\njitter: 1",
    )
    changes_to(project, (script, before), (script, after), to="2.0.1")


def test_a_users_own_fields_are_never_touched(project):
    script = project.add_script("Stairs", "MonoBehaviour")
    stays(project, (script, "maxStep: 3\nwidth: 2\nsensorName: x\nagentParameters:\n  maxStep: 1"), to="4.0.0")


def upgraded(nested, limit, rest=""):
    return f"agentParameters:\n  maxStep: {nested}\nhasUpgradedFromAgentParameters: 1\nMaxStep: {limit}\n{rest}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("agentParameters:\n  maxStep: 500", upgraded(500, 500)),
        ("agentParameters:\n  maxStep: 500\nhasUpgradedFromAgentParameters: 0\nmaxStep: 0", upgraded(500, 500)),
        ("agentParameters:\n  maxStep: 500\nhasUpgradedFromAgentParameters: 1\nmaxStep: 0", upgraded(500, 0)),
        ("maxStep: 70", upgraded(0, 70)),
        ("agentParameters:\n  maxStep: 500\nmaxStep: 0.3", upgraded(500, 500, "maxStep: 0.3")),
    ],
    ids=["nested", "flag not set", "flag set", "no block", "the user's own maxStep"],
)
def test_the_step_limit(project, before, after):
    changes_to(project, (AGENT, before), (AGENT, after), to="1.0.0")


def test_an_agent_whose_script_is_out_of_reach_is_told_by_its_block(project):
    changes_to(project, ("f" * 32, "agentParameters:\n  maxStep: 5"), ("f" * 32, upgraded(5, 5)), to="1.0.0")
    stays(project, ("f" * 32, "maxStep: 5"), to="1.0.0")


def test_renames_that_an_agent_declares(project):
    body = '[FormerlySerializedAs("pace")] float speed; [FormerlySerializedAs("size")] float width; public float size;'
    project.add_script("Animal", body=body)
    script = project.add_script("Dog", "Animal")
    changes_to(
        project, (script, upgraded(0, 0, "pace: 2\nsize: 3")), (script, upgraded(0, 0, "speed: 2\nsize: 3")), to="1.0.0"
    )


@pytest.mark.parametrize(
    ("body", "before", "after"),
    [
        ('[SerializeField, FormerlySerializedAs("pace")] int m_Pace; public int pace => m_Pace;', "pace", "m_Pace"),
        (
            '[field: SerializeField, FormerlySerializedAs("pace")] int Pace { get; set; }',
            "pace",
            "<Pace>k__BackingField",
        ),
        ('[FormerlySerializedAs("<Pace>k__BackingField")] public int pace;', "<Pace>k__BackingField", "pace"),
        ('[NonSerialized, FormerlySerializedAs("pace")] public int speed;', "pace", "pace"),
    ],
    ids=["a property has the old name", "to a property", "from a property", "not serialized"],
)
def test_a_declared_rename_ends_on_the_key_that_unity_writes(project, body, before, after):
    script = project.add_script("Dog", body=body)
    changes_to(project, (script, upgraded(0, 0, f"{before}: 2")), (script, upgraded(0, 0, f"{after}: 2")), to="1.0.0")


def test_a_declared_rename_does_not_take_the_packages_step_limit(project):
    script = project.add_script("Dog", body='[FormerlySerializedAs("maxStep")] public int patience;')
    changes_to(project, (script, upgraded(0, 70).replace("MaxStep", "maxStep")), (script, upgraded(0, 70)), to="1.0.0")


def test_an_agents_own_field_named_as_the_step_limit_is_reported_and_kept(project):
    script = project.add_script("Dog", body="public int MaxStep;")
    component = (script, "agentParameters:\n  maxStep: 500\nMaxStep: 0")
    assert codes(changes_to(project, component, component, to="1.0.0")) == ["field-conflict"]


def test_a_subclass_field_with_the_name_of_a_removed_one_is_kept(project):
    script = project.add_script("Screen", "RenderTextureSensorComponent", "public int width;")
    fields = "m_RenderTexture: {fileID: 0}\nm_SensorName: S\n%sm_ObservationStacks: 1\nm_Compression: 1\nwidth: 7"
    changes_to(project, (script, fields % ""), (script, fields % "m_Grayscale: 0\n"), to="2.0.1")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("agentParameters:\n  maxStep: 5\nbody: 1\nbody: 2", upgraded(5, 5, "body: 1\nbody: 2")),
        (upgraded(0, 5, "maxStep: 2").replace("MaxStep", "maxStep"), upgraded(0, 5, "maxStep: 2")),
    ],
)
def test_a_key_that_a_class_and_its_base_both_write(project, before, after):
    changes_to(project, (AGENT, before), (AGENT, after), to="1.0.0")


def test_a_component_without_a_script_is_no_script_with_a_broken_meta(project):
    (project.assets / "Walker.cs.meta").write_text("fileFormatVersion: 2\n")
    assert Project(project.root, use_cache=False).path_of("") is None


RESAVED = [BEHAVIOR, CAMERA, RAY_3D, REQUESTER, BUFFER, components.MATCH3_ACTUATOR, components.RENDER_TEXTURE]


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(RESAVED),
    st.lists(st.sampled_from([one for one in RELEASES if one.since("0.11")]), min_size=3, max_size=3),
)
def test_upgrading_in_two_steps_gives_the_same_bytes_as_in_one(project, layout, releases):
    start, middle, end = sorted(releases)
    if not middle.since("1.0"):
        middle, end = RELEASES[-2], RELEASES[-1]
    fields = {key: "84" if value is None else value for key, value in defaults(layout, start).items()}
    component = (layout.guid, textwrap.dedent(write_new(fields, Style())))
    project.add("Stepwise.prefab", one_object(component))
    project.add("Direct.prefab", one_object(component))
    project.migrate("Stepwise.prefab", to=middle.name)
    project.migrate("Stepwise.prefab", "Direct.prefab", to=end.name)
    assert project.text("Stepwise.prefab") == project.text("Direct.prefab")
    assert not project.plan("Direct.prefab", to=end.name).writes
