import pytest

from migrator.csharp.outline import outline
from migrator.project.script_types import ScriptTypes
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.project_files import Project
from tests.projects import UnityProject


def package_class(tmp_path, **sources):
    project = UnityProject(tmp_path)
    guids = [project.add(f"{name}.cs", source) for name, source in sources.items()]
    return ScriptTypes(PlannedFiles(Project(project.root, use_cache=False))).package_class(guids[0])


def test_a_view_with_changed_scripts_forgets_only_what_it_knew_of_those(tmp_path):
    first = PlannedFiles(Project(UnityProject(tmp_path).root, use_cache=False)).with_contents(
        {"Assets/Dog.cs": b"class Dog {}", "Assets/Cat.cs": b"class Cat {}"}
    )
    dog, cat = (first.fact(f"Assets/{name}.cs", outline) for name in ("Dog", "Cat"))
    second = first.with_contents({"Assets/Dog.cs": b"class Dog : Agent {}"})
    assert second.fact("Assets/Dog.cs", outline)[0]["base"] == "Agent"
    assert second.fact("Assets/Cat.cs", outline) is cat
    assert first.fact("Assets/Dog.cs", outline) is dog


def test_outline_sees_both_branches_of_a_conditional_and_nothing_in_comments():
    source = (
        "\ufeffnamespace Game.AI;\r\n// class Ghost : Agent {}\r\nclass Läufer : Base<int>, IThing {\r\n#if A\r\n"
        '[FormerlySerializedAs("a")] int one;\r\n#else\r\n'
        '[SerializeField, FormerlySerializedAs("b")] float two = 1;\r\n#endif\r\n}'
    )
    (found,) = outline(source.encode())
    assert (found["namespace"], found["name"], found["base"]) == ("Game.AI", "Läufer", "Base")
    assert [(one["name"], one["attributes"][-1]["arguments"]) for one in found["members"]] == [
        ("one", ['"a"']),
        ("two", ['"b"']),
    ]


@pytest.mark.parametrize(
    "sources",
    [
        {"Dog": "class Dog : Agent {}"},
        {"Dog": "class Dog : Unity.MLAgents.Agent {}", "Agent": "class Agent : MonoBehaviour {}"},
        {"Dog": "class Dog : Animal<Dog> {}", "Bases": "class Cage : MonoBehaviour {} class Animal<T> : Agent {}"},
        {"Dog": "partial class Dog {}", "DogBrain": "partial class Dog : Agent {}"},
        {
            "Dog": "using MLAgents; class Dog : Agent {}",
            "Agent": "namespace MLAgents { class Agent : MonoBehaviour {} }",
        },
        {"Dog": "class Dog : Agent {}", "Agent": "namespace Crowds { class Agent : MonoBehaviour {} }"},
        {"Dog": "class Dog : // note\n Agent {} class Leash : MonoBehaviour {}"},
        {"Dog": "class Dog : Animal {}", "Bases": "// a base class\nclass /* { */ Animal : Agent {}"},
    ],
    ids=["direct", "qualified", "generic base", "partial", "vendored", "namesake", "comment", "comment in a base"],
)
def test_agents_are_told_by_ancestry(tmp_path, sources):
    assert package_class(tmp_path, **sources) == "Agent"


@pytest.mark.parametrize(
    "sources",
    [
        {"Dog": "class Dog : MonoBehaviour {}"},
        {"Dog": "class Dog : Agent {}", "Agent": "class Agent : MonoBehaviour {}"},
        {"Dog": "using Crowds; class Dog : Agent {}", "Agent": "namespace Crowds { class Agent : MonoBehaviour {} }"},
        {"Dog": "class Dog : Cat {}", "Cat": "class Cat : Dog {}"},
    ],
    ids=["plain", "the user's own Agent", "imported namesake", "circular"],
)
def test_look_alikes_are_no_agents(tmp_path, sources):
    assert package_class(tmp_path, **sources) is None
