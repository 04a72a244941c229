"""A rule sees each component, however many equal ones came before it."""

from migrator import pipeline
from migrator.planning.rule import Rule
from tests.projects import UnityProject, behavior, instance, old_behavior, one_object


def test_a_rule_can_tell_equal_components_apart(tmp_path, monkeypatch):
    def edit(component):
        if component.document.fields["m_Enabled"] == "1":
            component.fields["TeamId"] = "1"

    project = UnityProject(tmp_path, "2.0.1")
    project.add("Off.prefab", one_object(behavior()).replace("m_Enabled: 1", "m_Enabled: 0"))
    project.add("On.prefab", one_object(behavior()))
    monkeypatch.setattr(pipeline, "RULES", [Rule("field-renames", component=edit)])
    assert [write.path for write in project.plan().writes] == ["Assets/On.prefab"]


def test_the_overrides_of_a_later_equal_component_are_translated_too(tmp_path):
    project = UnityProject(tmp_path, "2.0.1")
    for name in ("First.prefab", "Second.prefab"):
        project.add(name, one_object(old_behavior()))
    project.add(
        "Arena.unity", instance(7, "Second.prefab", [(10, "m_BrainParameters.vectorActionSize.Array.data[0]", 5)])
    )
    project.migrate("First.prefab", "Second.prefab")
    assert "m_ActionSpec.m_NumContinuousActions\n      value: 5" in project.text("Arena.unity")
