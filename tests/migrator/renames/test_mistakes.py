"""A wrong entry, or a file that cannot be read or written, loses no value and is reported."""

import pytest

from tests.migrator.games import migrate
from tests.migrator.renames.chests import CHEST, GOLD_TO_COINS, LOOT_TO_COINS, binary_asset, clip, found
from tests.projects import HEADER, codes, guid, instance, one_object

POINTER = "version https://git-lfs.github.com/spec/v1\n"
RENAMED = ("gold", "coins")


def test_a_mistyped_name_is_refused_with_the_near_one(project):
    plan = project.code().saved().settings('# Loot\n[renames.Chest]\ngold = "cions"').changes_only()
    (finding,) = plan.findings
    assert (finding.code, finding.severity, finding.path, finding.line) == (
        "rename-refused",
        "error",
        "migrate.toml",
        3,
    )
    assert "Did you mean 'coins'?" in finding.help


@pytest.mark.parametrize(
    "member",
    [
        "int coins;",
        "public static int coins;",
        "[NonSerialized] public int coins;",
        "[SerializeField] public int coins { get; set; }",
    ],
)
def test_a_name_that_unity_does_not_serialize_is_refused(project, member):
    (finding,) = project.code(member).saved().settings().changes_only().findings
    assert finding.help.startswith("Unity does not save coins.")


def test_an_old_entry_whose_field_is_gone_fails_nothing(project):
    plan = project.code("public int size;").saved("size: 1").settings().changes_only()
    assert found(plan) == [("rename-refused", "warning")]


def test_an_entry_whose_old_name_is_a_field_again_changes_nothing(project):
    plan = project.code("public int coins, gold;").saved("gold: 7", "gold").settings().changes_only()
    assert found(plan) == [("rename-outdated", "warning")]


def test_a_subclass_keeps_its_own_field_of_the_old_name(project):
    safe = project.add_script("Safe", "Chest", "public int gold;")
    project.code().saved().settings().add("Safe.prefab", one_object((safe, "gold: 8")))
    assert codes(project.changes_only(("gold: 7", "coins: 7"))) == ["rename-uncertain"]


@pytest.mark.parametrize(
    ("member", "entries"),
    [
        ("public int coins;", 'gold = "cash"\ncash = "coins"'),
        ('[FormerlySerializedAs("cash")] public int coins;', 'gold = "cash"'),
    ],
)
def test_an_entry_follows_a_later_rename_of_its_field(project, member, entries):
    plan = project.code(member).saved("gold: 7", "gold").settings(f"[renames.Chest]\n{entries}").changes_only(RENAMED)
    assert found(plan) == []


def test_names_that_shift_from_field_to_field_are_refused_and_move_one_at_a_time(project):
    project.code("public int cash, coins;").saved("gold: 7\ncash: 8", "gold")
    plan = project.settings('[renames.Chest]\ngold = "cash"\ncash = "coins"').changes_only()
    assert found(plan) == [("rename-refused", "error"), ("rename-outdated", "warning")]
    assert "take one at a time: rename cash and run" in plan.findings[0].help
    project.code("public int gold, coins;").settings('[renames.Chest]\ncash = "coins"').changes_only(("cash", "coins"))
    project.code("public int cash, coins;").settings('[renames.Chest]\ngold = "cash"').changes_only(("gold", "cash"))


@pytest.mark.parametrize("size", [7, 2])
def test_an_entry_that_names_another_field_gives_it_no_override_and_no_curve(project, size):
    project.code("public int coins, size;").saved(f"gold: 7\nsize: {size}", "gold")
    project.settings('[renames.Chest]\ngold = "size"').add("Open.anim", clip(CHEST, "gold"))
    plan = project.changes_only()
    assert found(plan) == [("rename-refused", "error")]
    assert "Assets/Chest.prefab:23 has values for both gold and size" in plan.findings[0].message


@pytest.mark.parametrize(
    ("member", "entry", "before", "after"),
    [
        ("[field: SerializeField] int Gold { get; set; }", 'Gold = "Gold"', "Gold", "<Gold>k__BackingField"),
        ("public int coins;", 'Gold = "coins"', "<Gold>k__BackingField", "coins"),
        ("public int Gold;", '"<Gold>k__BackingField" = "Gold"', "<Gold>k__BackingField", "Gold"),
    ],
)
def test_an_auto_property_goes_by_its_own_name(project, member, entry, before, after):
    project.code(member).saved(f"{before}: 7", before).settings(f"[renames.Chest]\n{entry}")
    assert found(project.changes_only((before, after))) == []


def test_two_entries_that_lead_two_fields_to_one_move_no_override(project):
    project.code().saved("gold: 7\nsilver: 8", "silver").settings(f'{GOLD_TO_COINS}silver = "coins"')
    assert ("rename-refused", "error") in found(project.changes_only())


def test_a_table_that_fits_two_classes_needs_a_namespace(project):
    classes = "".join(f"namespace {name} {{ class Loot {{ public int coins; }} }}" for name in "AB")
    project.code("public A.Loot a; public B.Loot b;", classes).saved("a:\n  gold: 7\nb:\n  gold: 8")
    assert found(project.settings(LOOT_TO_COINS).changes_only()) == [("rename-refused", "error")]
    assert found(project.settings('[renames.A.Loot]\ngold = "coins"').changes_only(("gold: 7", "coins: 7"))) == []


def test_a_table_without_a_class_is_reported_with_the_near_name(project):
    project.code("", "class Loot { }").settings('[renames.Lot]\ngold = "coins"')
    (finding,) = project.changes_only().findings
    assert (finding.code, finding.help[:20]) == ("unused-setting", "Did you mean 'Loot'?")


def test_a_value_under_both_names_keeps_both(project):
    project.code().saved("gold: 7\ncoins: 8").settings()
    project.add("Hall.unity", instance(7, "Chest.prefab", [(10, "gold", 1), (10, "coins", 2)]))
    assert codes(project.changes_only()) == ["field-conflict", "override-conflict"]


def test_an_old_override_that_the_new_one_repeats_is_removed(project):
    project.code().saved("coins: 8", "gold", "coins").settings()
    assert codes(project.run()) == []
    assert project.text("Hall.unity") == HEADER + instance(7, "Chest.prefab", [(10, "coins", 9)])


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("Yard.unity", POINTER),
        ("Open.anim", POINTER),
        ("Yard.unity", binary_asset(guid("Chest.prefab"))),
        ("Yard.unity", instance(7, "Chest.prefab", [(10, "gold", 1)]) + "<<<<<<< HEAD\n=======\n>>>>>>> other\n"),
        ("Yard.unity", instance(7, "Chest.prefab")[:-90]),
        ("Other.prefab", one_object((CHEST, "gold: [7"))),
    ],
    ids=["LFS pointer", "clip in LFS", "binary", "merge conflict", "cut off", "not YAML"],
)
def test_a_file_that_may_hold_the_value_and_cannot_be_read_holds_the_rename_back(project, path, content):
    project.code().saved().settings().add(path, content)
    plan = project.changes_only()
    (finding,) = (finding for finding in plan.findings if finding.code == "rename-held-back")
    assert (finding.severity, finding.path) == ("error", f"Assets/{path}")
    project.settings(f'exclude = ["{path}"]\n{GOLD_TO_COINS}').run()
    assert "coins: 7" in project.text("Chest.prefab")


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("Terrain.asset", binary_asset(guid("Chest.prefab"))),
        ("Font.asset", POINTER),
        ("Yard.unity", binary_asset("a" * 32)),
        ("Yard.unity", instance(7, "Chest.prefab") + "<<<<<<< HEAD\n=======\n>>>>>>> other\n"),
    ],
)
def test_an_unreadable_file_that_cannot_hold_the_value_is_no_obstacle(project, path, content):
    project.code().saved().settings().add(path, content)
    assert "rename-held-back" not in codes(project.changes_only(RENAMED))


def test_a_binary_file_is_reported_even_if_no_other_has_the_value(project):
    project.code().settings().add("Yard.unity", binary_asset(CHEST))
    assert found(project.changes_only()) == [("rename-held-back", "warning")]


def test_one_rename_that_waits_does_not_stop_another(project):
    bank = project.add_script("Bank", "MonoBehaviour", "public int total;")
    project.code().saved().settings(f'{GOLD_TO_COINS}[renames.Bank]\nsum = "total"')
    project.add("Bank.prefab", one_object((bank, "sum: 1")))
    project.add("Yard.unity", binary_asset(CHEST))
    project.changes_only(("sum", "total"))


def test_an_excluded_override_holds_the_rename_back_and_an_excluded_component_does_not(project):
    project.code().saved("gold: 7", "gold").add("Old.prefab", one_object((CHEST, "gold: 8")))
    plan = project.settings(f'exclude = ["Hall.unity"]\n{GOLD_TO_COINS}').changes_only()
    assert found(plan) == [("rename-held-back", "error")]
    project.settings(f'exclude = ["Old.prefab"]\n{GOLD_TO_COINS}')
    plan = project.changes_only(("gold: 7", "coins: 7"), ("Path: gold", "Path: coins"))
    assert found(plan) == [("rename-left-out", "warning")]


def test_a_file_behind_a_link_holds_the_rename_back(project, tmp_path):
    (tmp_path / "Shared").mkdir()
    (tmp_path / "Shared/Other.prefab").write_text(HEADER + one_object((CHEST, "gold: 8")))
    (project.assets / "Shared").symlink_to(tmp_path / "Shared", target_is_directory=True)
    assert ("rename-held-back", "error") in found(project.code().saved().settings().changes_only())


def test_a_read_only_file_stops_all_writes(project):
    before = project.code().saved("gold: 7", "gold").settings().snapshot()
    (project.assets / "Hall.unity").chmod(0o444)
    done = migrate(project)
    assert (done.exit_code, project.snapshot()) == (2, before)
    assert "read-only" in done.stdout


def test_old_keys_without_an_entry_make_no_noise(project):
    assert found(project.code().saved("gold: 7\ncoins: 1", "gold", "silver.x").changes_only()) == []
