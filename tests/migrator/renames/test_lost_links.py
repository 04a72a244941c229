"""A whole check notices objects that have lost a class which the project still has."""

import pytest

from tests.migrator.renames.chests import CHEST, found, naming_class, registry
from tests.projects import instance, one_object

LOST = "a" * 32
SLIDE = "[Serializable] public class Slide { public float speed; }"


@pytest.mark.parametrize(
    ("identifier", "fields"),
    [("Assembly-CSharp::Chest", "a: 1"), ("Assembly-CSharp::Old.Chest", "a: 1"), ("", "a: 1\nb: 2\nc: 3")],
)
def test_a_script_with_a_new_guid_is_reported_with_an_entry_that_mends_it(project, identifier, fields):
    project.code("public int a, b, c;").add("Chest.prefab", naming_class(one_object((LOST, fields)), identifier))
    (finding,) = project.changes_only().findings
    assert (finding.code, finding.severity, finding.path) == ("script-guid-changed", "warning", "Assets/Chest.prefab")
    assert found(project.settings(finding.help.partition("\n")[2]).run()) == []
    assert CHEST in project.text("Chest.prefab")


@pytest.mark.parametrize(
    ("identifier", "fields"),
    [("Kit::Kit.Chest", "a: 1\nb: 2\nc: 3"), ("", "a: 1\nb: 2"), ("", "a: 1\nb: 2\nc: 3\nd: 4")],
)
def test_a_script_from_a_package_is_not_taken_for_the_teams(project, identifier, fields):
    project.code("public int a, b, c;").add("Chest.prefab", naming_class(one_object((LOST, fields)), identifier))
    assert found(project.changes_only()) == []


@pytest.mark.parametrize(
    ("path", "around"),
    [("Motion/Slide.cs", "%s"), ("Plugins/Slide.cs", "%s"), ("Slide.cs", "namespace Game { %s }")],
    ids=["assembly definition", "Plugins", "namespace"],
)
def test_a_moved_class_is_reported_with_an_attribute_that_mends_it(project, path, around):
    project.code("[SerializeReference] public object step;").saved(registry(("Slide", "speed: 7")))
    project.add("Motion/Motion.asmdef", '{"name": "Motion"}')
    project.add(path, around % SLIDE)
    (finding,) = project.changes_only().findings
    assert (finding.code, finding.severity) == ("reference-class-moved", "warning")
    assert "class: Slide" in project.text("Chest.prefab").splitlines()[finding.line - 1]
    project.add(path, around % (finding.help.partition("\n")[2] + SLIDE))
    assert found(project.changes_only()) == []


def test_a_moved_class_is_noticed_in_an_override(project):
    project.code("[SerializeReference] public object step;", SLIDE).saved("")
    project.add(
        "Hall.unity", instance(7, "Chest.prefab", [(10, "'managedReferences[5]'", "Assembly-CSharp Old.Slide")])
    )
    assert found(project.changes_only()) == [("reference-class-moved", "warning")]


def test_a_renamed_class_is_reported(project):
    project.code("", SLIDE.replace("Slide", "Glide")).saved(registry(("Slide", "speed: 7")))
    (finding,) = project.changes_only().findings
    project.code("", finding.help.partition("\n")[2] + SLIDE.replace("Slide", "Glide"))
    assert (finding.code, found(project.changes_only())) == ("reference-class-moved", [])


def test_a_class_in_place_a_null_reference_and_a_packages_class_are_not_reported(project):
    definition = project.add("Motion/Motion.asmdef", '{"name": "Motion"}')
    project.add_json("Assets/Extra/Motion.asmref", {"reference": f"GUID:{definition}"})
    project.add("Extra/Slide.cs", SLIDE)
    types = ["Slide, ns: , asm: Motion", ", ns: , asm: ", "Slide, ns: Kit, asm: Kit"]
    project.code().saved(registry(*((name, "speed: 7") for name in types)))
    assert found(project.changes_only()) == []


def test_a_script_is_recognised_however_its_fields_are_laid_out(project):
    project.code("public int a,b,\tc;").add("Chest.prefab", one_object(("a" * 32, "a: 1\nb: 2\nc: 3")))
    assert found(project.changes_only()) == [("script-guid-changed", "warning")]
