"""[replace] moves objects to another script, and names the values that find no field there."""

import pytest

from tests.migrator.renames.chests import CHEST, Chests, clip, found, naming_class, preset
from tests.projects import behaviour, guid, one_object

VAULT, LOST = guid("Vault.cs"), "a" * 32
TO_VAULT = '[replace]\nChest = "Vault"\n'


def with_vault(project, members="public int gold;", base="MonoBehaviour"):
    project.add_script("Vault", base, members)
    return project.code("public int gold;").settings(TO_VAULT)


def moves(*others):
    return (f"11500000, guid: {CHEST}", f"11500000, guid: {VAULT}"), *others


def test_components_presets_and_curves_move_and_subclasses_stay(project):
    with_vault(project).saved("gold: 7", "gold").add("Open.anim", clip(CHEST, "gold"))
    project.add("Rich.preset", preset(CHEST, {"gold": 1}))
    project.add("Safe.prefab", one_object((project.add_script("Safe", "Chest"), "gold: 1")))
    assert found(project.changes_only(*moves())) == []


def test_the_class_that_an_object_names_changes_with_its_script(project):
    with_vault(project).add("Chest.prefab", naming_class(one_object((CHEST, "gold: 7")), "Assembly-CSharp::Chest"))
    project.changes_only(*moves(("::Chest", "::Vault")))


def test_a_field_that_refers_to_the_old_script_follows_only_once_that_is_gone(project):
    field = f"script: {{fileID: 11500000, guid: {CHEST}, type: 3}}"
    with_vault(project).add("Tool.asset", behaviour(1, 0, LOST, field))
    project.changes_only()
    for name in ("Chest.cs", "Chest.cs.meta"):
        (project.assets / name).unlink()
    project.settings(f'[replace]\nguid_{CHEST} = "Vault"').changes_only(*moves())


def test_a_deleted_script_is_known_by_the_class_that_its_objects_name(project):
    project.add_script("Vault", "MonoBehaviour", "public int gold;")
    project.add("Chest.prefab", naming_class(one_object((CHEST, "gold: 7")), "Assembly-CSharp::Chest"))
    project.add("Other.prefab", naming_class(one_object((LOST, "gold: 7")), "Some.Package::Chest"))
    project.settings(TO_VAULT).changes_only(*moves(("Assembly-CSharp::Chest", "Assembly-CSharp::Vault")))


@pytest.mark.parametrize("table", ["Chest", "Vault"])
def test_values_are_renamed_on_the_way(project, table):
    with_vault(project, "public int coins;").saved("gold: 7", "gold")
    project.settings(f'{TO_VAULT}[renames.{table}]\ngold = "coins"')
    assert found(project.changes_only(*moves(("gold", "coins")))) == []


def test_a_mistyped_name_on_the_way_is_an_error_although_the_old_script_keeps_its_field(project):
    with_vault(project, "public int coins;").saved().settings(f'{TO_VAULT}[renames.Chest]\ngold = "cions"')
    (refusal,) = (finding for finding in project.changes_only(*moves()).findings if finding.severity == "error")
    assert "Did you mean 'coins'?" in refusal.help


@pytest.mark.parametrize(
    ("member", "base", "is_reported"),
    [
        ("public Chest prize;", "MonoBehaviour", True),
        ("public List<Chest> prize;", "MonoBehaviour", True),
        ("public Chest prize;", "Chest", False),
        ("Chest prize; public MonoBehaviour other;", "MonoBehaviour", False),
    ],
)
def test_a_field_that_can_no_longer_refer_to_the_moved_components_is_reported(project, member, base, is_reported):
    with_vault(project, base=base).saved().add_script("Quest", "MonoBehaviour", member)
    findings = [(one.code, one.path, one.line) for one in project.changes_only(*moves()).findings]
    assert findings == ([("field-of-old-type", "Assets/Quest.cs", 3)] if is_reported else [])


def test_each_value_without_a_field_is_named_and_stays_in_the_file(project):
    with_vault(project, "public string size; public Price top;").add("Price.cs", "class Price { public int a; }")
    project.code("public int gold, size; public Loot top;", "class Loot { public int a, b; }")
    project.saved("gold: 7\nsize: 2\ntop:\n  a: 1\n  b: 3\nlongGone: 4", "gold")
    assert [finding.message for finding in project.changes_only(*moves()).findings] == [
        "Vault has no field gold. Unity will drop the value of gold, which is 7.",
        "Vault.size has the type string, not int. Unity will drop the value of size, which is 2.",
        "Price has no field b. Unity will drop the value of b, which is 3.",
        "Vault has no field gold. Unity will drop the value of gold, which is 9.",
    ]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("class Valut : MonoBehaviour {}", "Did you mean 'Valut'?"),
        ("abstract class Vault : MonoBehaviour {}", "is abstract"),
        ("class Vault : ScriptableObject {}", "is a ScriptableObject"),
        ("[Serializable] class Vault {}", "MonoBehaviour or a ScriptableObject"),
    ],
)
def test_a_script_that_cannot_take_the_components_is_refused(project, code, cause):
    project.code().saved().settings(TO_VAULT).add("Vault.cs", code)
    (finding,) = project.changes_only().findings
    assert (finding.code, finding.severity, finding.line) == ("rename-refused", "error", 2)
    assert cause in f"{finding.message} {finding.help}"


def test_a_file_that_cannot_be_read_holds_the_move_back(project):
    with_vault(project).saved().add("Other.prefab", one_object((CHEST, "gold: 1")) + "<<<<<<< HEAD\n>>>>>>> other\n")
    assert ("rename-held-back", "error") in found(project.changes_only())


def test_a_component_that_becomes_an_agent_gets_its_fields_in_the_same_run(tmp_path):
    project = with_vault(Chests(tmp_path, "2.0.1"), base="Unity.MLAgents.Agent").saved()
    project.run(validate=False)
    assert "MaxStep: 0" in project.text("Chest.prefab")
