"""A component that equals an earlier one gets that one's edit without the rules running again. That may not show."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrator.mlagents.components import AGENT, CAMERA
from migrator.planning import asset_pass
from tests.projects import (
    HEADER,
    UnityProject,
    behavior,
    behaviour,
    camera,
    game_object,
    instance,
    old_behavior,
    transform,
)

COMPONENTS = [
    old_behavior(),
    old_behavior(sizes=(3, 2), space=0),
    behavior(device=3),  # The rules report a finding on this one.
    (AGENT.guid, "agentParameters:\n  maxStep: 7\n  resetOnDone: 1"),  # An earlier pass changes this one's file.
    (AGENT.guid, "maxStep: 100"),
    (CAMERA.guid, "camera: {fileID: 5}\nsensorName: Eye\nwidth: 20\nheight: 20\ngrayscale: 0"),
]
files = st.tuples(
    st.lists(st.tuples(st.sampled_from(COMPONENTS), st.booleans()), min_size=1, max_size=3),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([0, 1]),
)


def prefab(components, newline, is_camera_enabled):
    text = HEADER + game_object(1, [2, 5, *range(10, 10 + len(components))]) + transform(2, 1)
    for file_id, (component, has_all_editor_fields) in enumerate(components, 10):
        written = behaviour(file_id, 1, *component)
        text += written if has_all_editor_fields else written.replace("  m_ObjectHideFlags: 0\n", "")
    return (text + camera(5, 1, is_camera_enabled)).replace("\n", newline).encode()


def outcome(project):
    plan = project.plan(to="4.0.0", saved_with="0.13.0")
    return [(write.path, write.after, write.needs) for write in plan.writes], plan.changes, plan.findings


@settings(max_examples=40)
@given(st.lists(files, min_size=2, max_size=5))
def test_each_component_is_edited_as_if_it_were_the_only_one(tmp_path_factory, contents):
    project = UnityProject(tmp_path_factory.mktemp("project"))
    for number, content in enumerate(contents):
        project.add(f"Part{number}.prefab", prefab(*content))
    quickly = outcome(project)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(asset_pass, "_MOST_OUTCOMES", 0)
        assert outcome(project) == quickly


def test_the_overrides_of_a_later_equal_component_are_translated_too(tmp_path):
    project = UnityProject(tmp_path, "2.0.1")
    for name in ("First.prefab", "Second.prefab"):
        project.add(name, prefab([(old_behavior(), True)], "\n", 1))
    project.add(
        "Arena.unity", instance(7, "Second.prefab", [(10, "m_BrainParameters.vectorActionSize.Array.data[0]", 5)])
    )
    project.migrate("First.prefab", "Second.prefab")
    assert "m_ActionSpec.m_NumContinuousActions\n      value: 5" in project.text("Arena.unity")
