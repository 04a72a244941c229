"""With --staged, a commit is stopped if it evidently renames a field and would lose its saved values."""

import shutil
import subprocess

import pytest
from click.testing import CliRunner

from migrator.commands.migrate import main
from migrator.report.text.hook import MOST_LINES
from tests.migrator.renames.chests import CHEST, GOLD_TO_COINS, LOOT, binary_asset, clip

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs Git")

BEFORE, RENAMED = "public int gold; public float size;", "public int coins; public float size;"
USE = " void Open() { Give(%s * 2); }"


@pytest.fixture(autouse=True)
def repository(project, monkeypatch):
    """The project lies in a folder of the repository, as it often does."""
    monkeypatch.chdir(project.root.parent)
    git("init")


def git(*words):
    subprocess.run(
        ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *words], check=True, capture_output=True
    )


def commit():
    git("add", ".")
    git("commit", "-m", "Work")


def hook(*words, stage=True):
    if stage:
        git("add", ".")
    return CliRunner().invoke(main, ["--check", "--quiet", "--staged", *words])


def stops(project, before, after, saved="gold: 7\nsize: 2", others=""):
    project.code(before, others).saved(saved)
    commit()
    project.code(after, others)
    done = hook()
    assert done.exit_code == ("rename-loses-values" in done.stdout), done.output
    return bool(done.exit_code)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (BEFORE, RENAMED),
        (BEFORE, "public float size; [SerializeField] long m_Gold;"),
        (BEFORE, "[field: SerializeField] public int Gold { get; set; } public float size;"),
        (BEFORE, "public int coins; public string title; public float size;"),
        (BEFORE + USE % "gold", "public float size; public int keys, coins;" + USE % "coins"),
        ('[FormerlySerializedAs("gold")] public int coins;', "public int coins;"),
        (BEFORE, '[FormerlySerializedAs("glod")] public int coins; public float size;'),
        ('[FormerlySerializedAs("gold")] public int coins;', "public int cash;"),
        ("public int gold = 7;", "public int coins;"),
    ],
    ids=[
        *("in place", "respelled", "to a property", "beside a new field", "same uses", "attribute gone", "mistyped"),
        *("again, with the attribute gone", "initial value gone"),
    ],
)
def test_a_rename_is_stopped(project, before, after):
    assert stops(project, before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (BEFORE, "public float size;"),
        (BEFORE, f"{BEFORE} public int keys;"),
        (BEFORE, "public float size; public int keys;"),
        (BEFORE, "public string title; public float size;"),
        (BEFORE, "public float size; public int gold;"),
        (BEFORE, f'[FormerlySerializedAs("gold")] {RENAMED}'),
        (BEFORE + USE % "gold", "public int keys; public float size; bool IsLocked() => keys > 0;"),
    ],
    ids=["deleted", "added", "deleted and added", "another type", "moved", "attribute", "other uses"],
)
def test_any_other_change_passes(project, before, after):
    assert not stops(project, before, after)


def test_a_name_with_another_meaning_is_no_rename(project):
    assert not stops(project, "public int waitSeconds;", "public int waitFrames;", "waitSeconds: 7")


@pytest.mark.parametrize(
    ("declaration", "saved", "is_lost"),
    [
        ("int %s;", "0", False),
        ("float %s = 0.1f;", "0.1", False),
        ("float %s = 0.1f;", "0", True),
        ("bool %s = true;", "1", False),
        ('string %s = "a b";', "a b", False),
        ("Color %s = new Color(1, 0.5f, 0);", "{r: 1, g: 0.5, b: 0, a: 1}", False),
        ("Transform %s;", "{fileID: 0}", False),
        ("Transform %s;", "{fileID: 2}", True),
        ("List<Transform> %s = new List<Transform>();", "[]", False),
        ("Kind %s = Kind.Big;", "6", False),
        ("Kind %s = Kind.Big;", "5", True),
    ],
)
def test_only_a_value_that_someone_set_counts(project, declaration, saved, is_lost):
    before, after = (f"public {declaration % name}" for name in ("gold", "coins"))
    assert stops(project, before, after, f"gold: {saved}", "enum Kind { Small = 5, Big }") == is_lost


@pytest.mark.parametrize("paste", ["attribute", "entry"])
def test_the_hook_counts_the_values_and_either_of_its_lines_mends_the_commit(project, paste):
    project.code(BEFORE).saved("gold: 7", "gold").add("Open.anim", clip(CHEST, "gold"))
    commit()
    project.code(RENAMED)
    lines = hook("Game/Assets/Chest.cs").stdout.splitlines()
    assert "3 saved values in 3 files: Assets/Chest.prefab (1), Assets/Hall.unity (1) and Assets/Open.anim" in lines[0]
    assert len(lines) <= MOST_LINES
    if paste == "attribute":
        project.code(lines[3] + RENAMED)
    else:
        project.settings("\n".join(lines[4:6])).run()
        assert "coins: 7" in project.text("Chest.prefab")
    assert hook().exit_code == 0


def test_a_table_that_the_settings_have_is_not_offered_again(project):
    project.settings('[renames.Chest]\nwidth = "size"\n')
    stops(project, BEFORE, RENAMED)
    assert "add the entry to [renames.Chest] in migrate.toml" in hook().stdout
    assert "\n    [renames.Chest]" not in hook().stdout


def test_the_entry_for_a_name_that_comes_back_takes_the_place_of_the_earlier_one(project):
    project.settings(GOLD_TO_COINS)
    stops(project, RENAMED, BEFORE, "coins: 7")
    assert "in migrate.toml, in place of the one for gold." in hook().stdout


def test_a_deleted_attribute_is_not_called_a_rename(project):
    stops(project, '[FormerlySerializedAs("gold")] public int coins;', "public int coins;")
    assert 'deletes [FormerlySerializedAs("gold")] from Chest.coins, which loses 1 saved value' in hook().stdout


@pytest.mark.parametrize(("script", "is_stopped"), [(CHEST, True), ("a" * 32, False)])
def test_a_binary_scene_with_the_script_stops_a_rename_until_it_has_the_attribute(project, script, is_stopped):
    project.code(BEFORE).add("Yard.unity", binary_asset(script))
    commit()
    project.code(RENAMED)
    assert ("and may lose values in Assets/Yard.unity, which cannot be read" in hook().stdout) == is_stopped
    project.code(f'[FormerlySerializedAs("gold")] {RENAMED}')
    assert hook().exit_code == 0


@pytest.mark.parametrize(
    ("attribute", "settings"), [('[FormerlySerializedAs("gold")]', ""), ("", GOLD_TO_COINS)], ids=["attribute", "entry"]
)
def test_an_attribute_or_an_entry_that_comes_after_unity_has_saved_brings_no_value_back(project, attribute, settings):
    project.code(BEFORE).saved()
    commit()
    project.code(attribute + RENAMED).saved("coins: 0").settings(settings)
    output = hook().stdout
    assert "dropped the values in Assets/Chest.prefab, so restore them" in output
    assert "Put the attribute" not in output
    project.saved("coins: 7")
    assert hook().exit_code == 0


def test_an_entry_that_is_not_applied_yet_is_a_pending_change(project):
    stops(project, BEFORE, RENAMED)
    project.settings(GOLD_TO_COINS)
    assert hook().stdout.startswith("To change: Game/Assets/Chest.prefab.")


@pytest.mark.parametrize(("resaved", "is_lost"), [("coins: 0", True), ("coins: 7", False), ("coins: 8", False)])
def test_a_value_that_unity_has_dropped_already_counts_and_one_that_was_set_again_does_not(project, resaved, is_lost):
    project.code(BEFORE).saved()
    commit()
    project.code(RENAMED).saved(resaved)
    assert ("restore them from the last commit" in hook().stdout) == is_lost


@pytest.mark.parametrize(("resaved", "is_lost"), [("gold: 9", False), ("coins: 9", False), ("coins: 7", True)])
def test_an_override_is_lost_unless_the_instance_gets_the_same_value_anyway(project, resaved, is_lost):
    project.code("public int gold = 9;").saved("gold: 9", "gold")
    commit()
    project.code("public int coins = 9;").saved(resaved, "gold")
    assert hook().exit_code == is_lost


def test_the_staged_script_counts_and_not_the_one_on_disk(project):
    stops(project, BEFORE, RENAMED)
    project.code(f'[FormerlySerializedAs("gold")] {RENAMED}')
    assert hook(stage=False).exit_code == 1


def test_a_field_of_a_serializable_class_is_followed_into_a_moved_script(project):
    filler = "// Loot lies in chests.\n" * 20
    project.add("Loot.cs", filler + LOOT.replace("coins", "gold"))
    project.code("public Loot[] all;").saved("all:\n- gold: 7\n- gold: 8")
    commit()
    for name in ("Loot.cs", "Loot.cs.meta"):
        (project.assets / name).unlink()
    project.add("Items/Loot.cs", filler + LOOT)
    assert "renames Loot.gold to coins, which loses 2 saved values in 1 file" in hook().stdout


@pytest.mark.parametrize(("base", "is_stopped"), [(": MonoBehaviour", True), ("", False)])
def test_a_field_is_renamed_along_with_its_type_only_if_that_stays_the_same_kind_of_class(project, base, is_stopped):
    project.add("Lid.cs", "class Lid : MonoBehaviour { }")
    project.code("public Lid lid;").saved("lid: {fileID: 2}")
    commit()
    project.add("Lid.cs", f"class Cover {base} {{ }}")
    project.code("public Cover cover;")
    assert hook().exit_code == is_stopped


def test_a_field_that_moves_to_a_base_class_is_not_renamed(project):
    project.code(BEFORE).saved()
    commit()
    project.code(RENAMED, "class Box : MonoBehaviour { public int gold; }", "Box")
    assert hook().exit_code == 0


@pytest.mark.parametrize(("name", "is_stopped"), [("m_Gold", True), ("keys", False)])
def test_a_field_that_moves_to_a_base_class_is_known_by_its_name_in_another_spelling(project, name, is_stopped):
    project.code("public int gold;", "class Box : MonoBehaviour { }", "Box").saved()
    commit()
    project.code("", f"class Box : MonoBehaviour {{ public int {name}; }}", "Box")
    assert hook().exit_code == is_stopped


def test_the_full_report_does_not_offer_the_baseline_as_a_way_out(project):
    stops(project, BEFORE, RENAMED)
    output = CliRunner().invoke(main, ["--check", "--staged"]).stdout
    assert "rename-loses-values" in output
    assert "baseline" not in output


def test_the_first_commit_passes(project):
    project.code(BEFORE).saved()
    assert (hook().exit_code, hook().stdout) == (0, "")
