"""A rename reaches every kind of file that holds a value, and changes no other byte."""

from pathlib import Path

import pytest

from migrator.mlagents.components import BEHAVIOR, RAY_3D
from tests.migrator.games import migrate
from tests.migrator.renames.chests import CHEST, LOOT, LOOT_TO_COINS, Chests, binding, clip, found, preset
from tests.projects import HEADER, behaviour, codes, instance, one_object

RENAMED = ("gold", "coins")


def test_variants_and_nested_prefabs_are_followed_to_the_component(project):
    project.code().saved().settings()
    project.add("Variant.prefab", instance(64, "Chest.prefab", [(10, "gold", 1)]))
    project.add("Room.prefab", instance(128, "Variant.prefab", [(64 ^ 10, "gold", 2)]))
    project.add("Hall.unity", instance(7, "Room.prefab", [(128 ^ 64 ^ 10, "gold", 3)]))
    project.changes_only(RENAMED)


@pytest.mark.parametrize(
    ("path", "meta"),
    [
        ("Loot.asset", ""),
        ("Walk.controller", ""),
        ("Intro.playable", ""),
        ("Wood.mat", "NativeFormatImporter:\n  mainObjectFileID: 2100000\n"),
        ("Loot.table", "NativeFormatImporter:\n  mainObjectFileID: 11400000\n"),
    ],
)
def test_a_scriptable_object_is_found_in_any_of_unitys_own_files(project, path, meta):
    project.code(base="ScriptableObject").settings().add(path, behaviour(1, 0, CHEST, "gold: 7"), meta)
    project.changes_only(RENAMED)


def test_project_settings_are_renamed_and_those_in_json_are_no_obstacle(project):
    project.code(base="ScriptableObject").settings()
    project.write("ProjectSettings/Chest.asset", behaviour(1, 0, CHEST, "gold: 7"))
    project.write("ProjectSettings/XRSettings.asset", '{"m_SettingKeys": []}')
    assert found(project.changes_only(RENAMED)) == []


def test_a_preset_follows_with_its_excluded_properties(project):
    project.code("public Loot[] all;", LOOT).settings(LOOT_TO_COINS)
    values = {"all.Array.size": 1, "all.Array.data[0].gold": 7}
    project.add("Rich.preset", preset(CHEST, values, ["all.Array.data[0].gold"]))
    project.add("Other.preset", preset("a" * 32, {"gold": 1}))
    project.changes_only(("].gold", "].coins"))


def test_a_clip_follows_with_the_checksums_of_its_bindings(project):
    project.code("public Color coins;").settings().add("Open.anim", clip(CHEST, "gold.r", "gold.g"))
    project.add("Other.anim", clip(project.add_script("Bank", "MonoBehaviour", "public int gold;"), "gold"))
    pairs = [(f"gold.{part}", f"coins.{part}") for part in "rg"]
    project.changes_only(*pairs, *((binding(old), binding(new)) for old, new in pairs))


def test_a_timeline_names_a_behaviours_field_without_the_field_that_holds_it(project):
    loot = "[Serializable] public class Loot : PlayableBehaviour { public float coins; }"
    project.code("public Loot template;", loot, "PlayableAsset").settings(LOOT_TO_COINS)
    project.add("Intro.playable", clip(CHEST, "gold", path="") + behaviour(1, 0, CHEST, "template:\n  gold: 7"))
    project.changes_only(RENAMED, (binding("gold"), binding("coins")))


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("Open.anim", clip(CHEST, "managedReferences[5].gold")),
        ("Rich.preset", preset(CHEST, {"managedReferences[5].gold": 1})),
    ],
    ids=["clip", "preset"],
)
def test_a_managed_reference_whose_class_the_file_does_not_name_is_reported(project, path, content):
    project.code("[SerializeReference] public object top;", LOOT).settings(LOOT_TO_COINS)
    project.add(path, content)
    assert set(codes(project.changes_only())) == {"rename-uncertain"}


def test_a_scripts_default_references_follow(project):
    project.code("public Material coins;").settings()
    with Path(project.assets / "Chest.cs.meta").open("a") as meta:
        meta.write("MonoImporter:\n  defaultReferences:\n  - gold: {instanceID: 0}\n  executionOrder: 0\n")
    project.changes_only(RENAMED)


def test_the_settings_of_a_scripted_importer_follow(project):
    project.code(base="ScriptedImporter").settings()
    importer = f"ScriptedImporter:\n  userData: \n  script: {{fileID: 11500000, guid: {CHEST}, type: 3}}\n  gold: 7\n"
    project.add("Map.level", "anything", importer)
    project.changes_only(RENAMED)


def test_an_instance_that_swaps_the_script_goes_by_the_new_one(project):
    bank = project.add_script("Bank", "MonoBehaviour", "public int gold;")
    project.code().settings().add("Bank.prefab", one_object((bank, "gold: 1")))
    swap = (10, "m_Script", f"{{fileID: 11500000, guid: {CHEST}, type: 3}}")
    project.add("Hall.unity", instance(7, "Bank.prefab", [swap, (10, "gold", 9)]))
    project.changes_only(("Path: gold", "Path: coins"))


def test_line_endings_a_byte_order_mark_and_wide_letters_stay(project):
    project.code("public string title; public int coins;").saved("title: Schätze 宝\ngold: 7", "gold").settings()
    for path in ("Chest.prefab", "Hall.unity", "Chest.cs"):
        project.write(f"Assets/{path}", b"\xef\xbb\xbf" + project.text(path).replace("\n", "\r\n").encode())
    project.changes_only(RENAMED)


def test_a_name_that_is_not_ascii_is_escaped_as_unity_does(project):
    escaped = '"gr\\xF6\\xDFe"'
    project.code("public int größe;").saved("gold: 7", "gold").settings('[renames.Chest]\ngold = "größe"')
    project.changes_only(("gold", escaped))
    project.code("public int gold;").settings('[renames.Chest]\n"größe" = "gold"').changes_only((escaped, "gold"))


@pytest.mark.parametrize("named", ["Assets/Chest.cs", "Assets/Hall.unity", "Assets/Open.anim", "migrate.toml"])
def test_a_run_on_one_of_its_files_makes_the_whole_rename(project, named):
    project.code().saved("gold: 7", "gold").settings().add("Open.anim", clip(CHEST, "gold"))
    project.changes_only(RENAMED, (binding("gold"), binding("coins")), paths=[named])


def test_a_run_on_an_unrelated_file_makes_no_rename(project):
    project.code().saved().settings().add("Other.prefab", one_object())
    project.changes_only(paths=["Assets/Other.prefab"])


def test_a_dry_run_shows_the_rename_and_undo_takes_it_back(project):
    before = project.code().saved("gold: 7", "gold").settings().snapshot()
    assert "+  coins: 7" in migrate(project, "--dry-run").stdout
    assert (migrate(project, "--check").exit_code, project.snapshot()) == (1, before)
    assert (migrate(project).exit_code, migrate(project, "--check").exit_code) == (0, 0)
    assert (migrate(project, "--undo").exit_code, project.snapshot()) == (0, before)


def test_an_upgrade_renames_the_fields_of_ml_agents_in_presets_and_clips(tmp_path):
    project = Chests(tmp_path, "0.14.1-preview")
    project.add("Bot.preset", preset(BEHAVIOR.guid, {"m_BrainParameters.vectorObservationSize": 8, "m_TeamID": 1}))
    project.add("Look.anim", clip(RAY_3D.guid, "rayLength"))
    project.run(to="2.0.1")
    values = {"m_BrainParameters.VectorObservationSize": 8, "TeamId": 1}
    assert project.text("Bot.preset") == HEADER + preset(BEHAVIOR.guid, values)
    assert project.text("Look.anim") == HEADER + clip(RAY_3D.guid, "m_RayLength")


def test_an_entry_never_takes_a_field_of_an_ml_agents_base_class(tmp_path):
    project = Chests(tmp_path, "2.0.1").code("public int patience;", base="Agent")
    project.saved("agentParameters:\n  maxStep: 0\nhasUpgradedFromAgentParameters: 1\nMaxStep: 5\npatience: 1")
    project.settings('[renames.Chest]\nMaxStep = "patience"')
    assert "rename-outdated" in codes(project.changes_only(validate=False))
