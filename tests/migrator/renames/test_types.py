"""A rename follows the C# types, and leaves every field of the same name in another class."""

import pytest

from tests.migrator.renames.chests import LOOT, LOOT_TO_COINS, found, naming_class, registry
from tests.projects import behaviour, guid, instance, one_object

PRICE = "[Serializable] public class Price { public int gold; }\n"
MOVED = ("gold: 7", "coins: 7")


@pytest.mark.parametrize(
    ("members", "others", "saved", "path"),
    [
        ("public Loot[] all;", "", "all:\n- gold: 7\n- gold: 7", "all.Array.data[1].gold"),
        ("public System.Collections.Generic.List<Loot> all;", "", "all:\n- gold: 7", "all.Array.data[0].gold"),
        ("public Rich top;", "class Rich : Loot, IThing {}", "top:\n  gold: 7", "top.gold"),
        (
            "public Box<Loot> top;",
            "class Box<T> { public T[] all; }",
            "top:\n  all:\n  - gold: 7",
            "top.all.Array.data[0].gold",
        ),
        (
            "public Box top;",
            "class Box<T> { public T one; } class Box : Box<Loot> {}",
            "top:\n  one:\n    gold: 7",
            "top.one.gold",
        ),
        (
            "public Box<Loot>.Lid top;",
            "class Box<T> { public struct Lid { public T one; } }",
            "top:\n  one:\n    gold: 7",
            "top.one.gold",
        ),
        ("public Prize top;", "using Prize = Loot;", "top:\n  gold: 7", "top.gold"),
        ("public global::Loot? top;", "", "top:\n  gold: 7", "top.gold"),
        (
            "[field: SerializeField] Loot Top { get; set; }",
            "",
            "<Top>k__BackingField:\n  gold: 7",
            "<Top>k__BackingField.gold",
        ),
        ('[FormerlySerializedAs("first")] public Loot top;', "", "first:\n  gold: 7", "first.gold"),
        ("#if A\npublic Loot top;\n#else\npublic Loot top;\n#endif\n", "", "top:\n  gold: 7", "top.gold"),
    ],
)
def test_a_class_is_found_however_a_field_holds_it(project, members, others, saved, path):
    project.add("Loot.cs", LOOT)
    project.code(members, others).saved(saved, path).settings(LOOT_TO_COINS)
    assert found(project.changes_only(("gold", "coins"))) == []


def test_fields_come_from_generic_base_classes_and_all_partial_parts(project):
    project.add("Holder.cs", "namespace Kit { public abstract class Holder<T> : MonoBehaviour { public T held; } }")
    project.add("Chest.Base.cs", "using Kit; public partial class Chest : Holder<Loot> { }")
    project.add("Chest.cs", f"{LOOT} public partial class Chest : IOpenable {{ public Loot own; }}")
    project.saved("held:\n  gold: 7\nown:\n  gold: 7", "held.gold").settings(LOOT_TO_COINS)
    project.changes_only(("gold", "coins"))


def test_a_table_covers_the_subclasses_of_its_class_and_no_base_class(project):
    project.add("Box.cs", "public class Box : MonoBehaviour { public int coins; }")
    project.add("Safe.cs", "public class Safe : Chest { }")
    project.code("", base="Box").saved().settings()
    project.add("Others.prefab", one_object((guid("Safe.cs"), "gold: 7"), (guid("Box.cs"), "gold: 8")))
    project.changes_only(MOVED)


@pytest.mark.parametrize(
    "chest",
    [
        "using Shop; namespace Game { class Chest : MonoBehaviour { public Loot top; public Shop.Loot cost; } }",
        "namespace Game.Deep { class Chest : MonoBehaviour { public Loot top; public Shop.Loot cost; } }",
        "using Game; class Chest : MonoBehaviour { class Loot { public int gold; } "
        "public Game.Loot top; public Loot cost; }",
        "using Game; class Box : MonoBehaviour { public class Loot { public int gold; } } "
        "class Chest : Box { public Game.Loot top; public Loot cost; }",
        "using Loot = Shop.Loot; using Game; class Chest : MonoBehaviour { public Game.Loot top; public Loot cost; }",
    ],
    ids=["own namespace first", "outer namespace", "nested class", "inherited nested class", "alias"],
)
def test_a_name_means_the_class_that_it_means_in_c_sharp(project, chest):
    project.add("Loot.cs", f"namespace Game {{ {LOOT} }} namespace Shop {{ class Loot {{ public int gold; }} }}")
    project.add("Chest.cs", chest)
    project.saved("top:\n  gold: 7\ncost:\n  gold: 8", "top.gold", "cost.gold").settings(LOOT_TO_COINS)
    assert found(project.changes_only(MOVED, ("top.gold", "top.coins"))) == []


def test_each_assembly_has_its_own_class_of_a_name(project):
    project.add("Kit/Kit.asmdef", '{"versionDefines": [{"name": "x"}], "name": "Kit"}')
    shop = project.add("Kit/Shop.cs", "class Loot { public int gold; } class Shop : MonoBehaviour { public Loot top; }")
    project.add("Shop.prefab", one_object((shop, "top:\n  gold: 8")))
    project.code("public Loot top;", LOOT).saved("top:\n  gold: 7").settings(LOOT_TO_COINS).changes_only(MOVED)


def test_text_that_looks_like_a_key_stays(project):
    saved = "note: 'first\n\n  gold: 1'\nwords:\n- gold\ngold: 7\nold:\n  gold: 2"
    project.code("public string note; public string[] words; public int coins;").saved(saved).settings()
    assert found(project.changes_only(MOVED)) == []


def test_a_field_may_have_a_name_that_the_header_of_every_file_has(project):
    project.code("public string label;").saved("tag: a").settings('[renames.Chest]\ntag = "label"')
    assert found(project.changes_only(("tag: a", "label: a"))) == []


def test_the_keys_that_unity_writes_for_every_component_stay(project):
    project.code('[FormerlySerializedAs("m_Name")] public string title;').saved("title: a", "m_Name")
    project.changes_only(former_names=True)


def test_a_field_with_the_name_of_a_transforms_takes_only_its_own_overrides(project):
    project.code("public Vector3 hinge;").saved("m_LocalPosition: {x: 0, y: 0, z: 0}")
    project.add("Hall.unity", instance(7, "Chest.prefab", [(2, "m_LocalPosition.x", 1), (10, "m_LocalPosition.y", 5)]))
    project.settings('[renames.Chest]\nm_LocalPosition = "hinge"')
    project.changes_only(("m_LocalPosition:", "hinge:"), ("m_LocalPosition.y", "hinge.y"))


def test_an_object_and_a_field_inside_it_are_renamed_together(project):
    project.code("public Loot top;", LOOT).saved("first:\n  gold: 7", "first.gold")
    project.settings(f'{LOOT_TO_COINS}[renames.Chest]\nfirst = "top"').changes_only(("gold", "coins"), ("first", "top"))


@pytest.mark.parametrize(
    ("name", "others", "fields"),
    [
        ("Rich", "class Rich : Loot {}", "gold: 7"),
        (
            "Outer/Inner, ns: Game, asm: Assembly-CSharp",
            "namespace Game { class Outer { class Inner : Loot {} } }",
            "gold: 7",
        ),
        (
            "'Box`1[[Loot, Assembly-CSharp]]', ns: , asm: Assembly-CSharp",
            "class Box<T> { public T one; }",
            "one:\n  gold: 7",
        ),
        ("Old, ns: Was, asm: Kit", '[MovedFrom(true, "Was", "Kit", "Old")] class Rich : Loot {}', "gold: 7"),
    ],
    ids=["subclass", "nested", "generic", "moved"],
)
def test_a_managed_reference_goes_by_its_saved_class(project, name, others, fields):
    project.code("[SerializeReference] public object[] all;", LOOT + PRICE + others)
    saved = "all:\n- rid: 1000\n- rid: 1001\n" + registry((name, fields), ("Price", "gold: 8"))
    project.saved(saved, "managedReferences[1001].gold").settings(LOOT_TO_COINS)
    assert found(project.changes_only(MOVED)) == []


def test_an_override_that_makes_a_managed_reference_gives_it_its_class(project):
    project.code("[SerializeReference] public object top;", LOOT + PRICE).settings(LOOT_TO_COINS)
    project.saved("top:\n  rid: 1000\n" + registry(("Price", "gold: 8")))
    made = [(10, "top", 5), (10, "'managedReferences[5]'", "Assembly-CSharp Loot")]
    project.add("Variant.prefab", instance(64, "Chest.prefab", [*made, (10, "'managedReferences[5].gold'", 1)]))
    project.add("Hall.unity", instance(7, "Variant.prefab", [(64 ^ 10, "managedReferences[5].gold", 2)]))
    project.changes_only(("[5].gold", "[5].coins"))


def test_managed_references_from_before_unity_2021_are_followed_through_their_field(project):
    loot = "[Serializable] public class Loot { public int number; }"
    project.code("[SerializeReference] public Loot top, other;", loot + "class Tag { public int id; }")
    saved = "top:\n  id: 0\nother:\n  id: 1\n" + registry(("Loot", "id: 7"), ("Tag", "id: 8"), version=1)
    project.saved(saved, "top.id", "other.id").settings('[renames.Loot]\nid = "number"')
    project.changes_only(("id: 7\n", "number: 7\n"), ("top.id", "top.number"))


def test_a_packages_component_can_hold_the_teams_class_by_reference(project):
    project.add("Loot.cs", LOOT)
    project.add("Table.asset", behaviour(1, 0, "a" * 32, "m_Item:\n  rid: 1000\n" + registry(("Loot", "gold: 7"))))
    project.settings(LOOT_TO_COINS).changes_only(MOVED)


def test_a_scriptable_object_without_a_script_of_its_own_goes_by_its_saved_name(project):
    project.add("All.cs", "namespace Game { class Loot : ScriptableObject { public int coins; } }")
    text = behaviour(1, 0, "x", "gold: 7").replace("{fileID: 11500000, guid: x, type: 3}", "{fileID: 0}")
    project.add("Loot.asset", naming_class(text, "Assembly-CSharp:Game:Loot"))
    project.settings(LOOT_TO_COINS).changes_only(MOVED)


@pytest.mark.parametrize(
    ("members", "others", "saved", "cause"),
    [
        ("public Kit.Prize top;", "", "top:\n  gold: 7", "the type Prize is not known"),
        ("public Map<int, Loot> top;", "", "top:\n  values:\n  - gold: 7", "the type Map<int, Loot> is not known"),
        ("#if A\npublic Loot top;\n#else\npublic Price top;\n#endif\n", PRICE, "top:\n  gold: 7", "is not known"),
        ("", "", registry(("Loot, ns: , asm: Kit", "gold: 7")), "Kit has no script with the class Loot"),
    ],
    ids=["a package's type", "inside a package's type", "two declarations", "another assembly"],
)
def test_a_value_whose_type_cannot_be_told_stays_and_is_reported(project, members, others, saved, cause):
    plan = project.code(members, LOOT + others).saved(saved).settings(LOOT_TO_COINS).changes_only()
    (finding,) = (finding for finding in plan.findings if finding.code == "rename-uncertain")
    assert (finding.severity, finding.path) == ("warning", "Assets/Chest.prefab")
    assert cause in finding.message


def test_an_override_inside_a_packages_collection_of_the_class_is_reported(project):
    project.code("public Map<int, Loot> top;", LOOT).saved("top:\n  values: []", "top.values.Array.data[0].gold")
    assert found(project.settings(LOOT_TO_COINS).changes_only()) == [("rename-uncertain", "warning")]


def test_a_missing_script_is_only_reported_if_its_keys_resemble_the_class(project):
    project.code("public int coins, size;").settings()
    project.add("Lost.prefab", one_object(("a" * 32, "gold: 7\nsize: 1")))
    project.add("Text.prefab", one_object(("b" * 32, "m_Text: a\nm_Font: b\ngold: 7\nm_Size: 1")))
    assert [(one.code, one.path) for one in project.changes_only().findings] == [
        ("rename-uncertain", "Assets/Lost.prefab")
    ]


def test_an_override_of_a_missing_prefab_is_reported_and_one_of_a_deleted_component_is_not(project):
    project.code().saved("coins: 7").settings()
    project.add("Hall.unity", instance(7, "Chest.prefab", [(99, "gold", 1)]))
    project.add("Yard.unity", instance(7, "Gone.prefab", [(10, "gold", 1)]))
    assert [(one.code, one.path) for one in project.changes_only().findings] == [
        ("rename-uncertain", "Assets/Yard.unity")
    ]


def test_classes_that_derive_from_each_other_or_hold_themselves_do_no_harm(project):
    others = "class A : B.C { } class B : A { } class Node<T> { public Node<Node<T>>[] next; public Loot top; }"
    project.code("public A a; public Node<int> node;", LOOT + others)
    project.saved("a:\n  b: 1\nnode:\n  next:\n  - top:\n      gold: 7").settings(LOOT_TO_COINS).changes_only(MOVED)
