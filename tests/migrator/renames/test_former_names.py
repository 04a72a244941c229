"""--former-names applies the attributes, and says which of them can be deleted."""

import pytest

from tests.migrator.games import migrate
from tests.migrator.renames.chests import CHEST, binding, clip, found
from tests.projects import instance, one_object

COINS = '[FormerlySerializedAs("gold")] public int coins;'
UNUSED, NEEDED = ("former-name-unused", "note"), ("former-name-needed", "warning")


def test_the_attributes_are_left_to_unity_without_the_flag(project):
    assert found(project.code(COINS).saved("gold: 7", "gold").changes_only()) == []


@pytest.mark.parametrize(
    "member",
    [
        COINS,
        '[SerializeField, UnityEngine.Serialization.FormerlySerializedAsAttribute(oldName: @"gold")] int coins;',
        "[FormerlySerializedAs(nameof(gold))] public int coins; public int gold => coins;",
    ],
)
def test_an_attribute_is_applied_everywhere_and_can_then_go(project, member):
    project.code(member).saved("gold: 7", "gold").add("Open.anim", clip(CHEST, "gold"))
    plan = project.changes_only(("gold", "coins"), (binding("gold"), binding("coins")), former_names=True)
    assert found(plan) == [UNUSED]
    assert (plan.findings[0].path, plan.findings[0].line) == ("Assets/Chest.cs", 4)


def test_the_report_shows_each_attribute_that_can_go(project):
    project.code("\n".join(f'[FormerlySerializedAs("old{n}")] public int new{n};' for n in range(9)))
    assert migrate(project, "--former-names").stdout.count("can be deleted") == 9


def test_a_stale_override_beside_the_new_one_needs_no_attribute(project):
    project.code(COINS).saved("coins: 7")
    project.add("Hall.unity", instance(7, "Chest.prefab", [(10, "gold", 1), (10, "coins", 2)]))
    assert found(project.changes_only(former_names=True)) == [UNUSED]


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (f'{COINS} [FormerlySerializedAs("gold")] public int start;', "more than one field of Chest takes it"),
        (f"{COINS} public int gold;", "Chest also has a field named gold"),
    ],
)
def test_a_value_that_unity_gives_to_two_fields_keeps_its_name(project, members, cause):
    plan = project.code(members).saved().changes_only(former_names=True)
    assert set(found(plan)) == {NEEDED}
    assert cause in plan.findings[0].message


def test_two_former_names_with_different_values_both_stay(project):
    project.code(f'[FormerlySerializedAs("silver")] {COINS}').saved("gold: 7\nsilver: 8")
    assert found(project.changes_only(former_names=True)) == [NEEDED, NEEDED]


def test_an_unreadable_file_keeps_the_attribute_and_stops_nothing(project):
    project.code(COINS).saved().add("Yard.unity", "version https://git-lfs.github.com/spec/v1\n")
    plan = project.changes_only(("gold", "coins"), former_names=True)
    assert NEEDED in found(plan)
    assert UNUSED not in found(plan)


@pytest.mark.parametrize(("settings", "paths"), [('exclude = ["Old"]', []), ("", ["Assets/Chest.prefab"])])
def test_a_file_that_the_run_leaves_out_keeps_the_attribute(project, settings, paths):
    project.code(COINS).saved().settings(settings).add("Old/Chest.prefab", one_object((CHEST, "gold: 8")))
    plan = project.changes_only(("gold: 7", "coins: 7"), paths=paths, former_names=True)
    assert found(plan) == [NEEDED]
    assert "Assets/Old/Chest.prefab:" in plan.findings[0].message


def test_a_subclass_whose_script_cannot_be_read_keeps_the_attribute(project):
    safe = project.add("Safe.cs", "class Safe : Chest { public int a, b, c; }".encode("utf-16"))
    project.code(COINS).add("Safe.prefab", one_object((safe, "gold: 7\na: 1\nb: 1\nc: 1")))
    assert NEEDED in found(project.changes_only(former_names=True))
