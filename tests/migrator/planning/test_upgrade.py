"""An upgrade is written whole or not at all, and what misses it catches up through the record."""

import json
import re
import shutil
import subprocess

import pytest

import migrator
from tests.migrator.games import PREFAB, SCENE, SCRIPT, UPGRADE, migrate, old_game
from tests.projects import FIXTURES, UnityProject, codes

RECORD = "migrate-record.json"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
DAMAGES = {
    "conflict": lambda content: content + b"<<<<<<< ours\n=======\n>>>>>>> theirs\n",
    "pointer": lambda _content: LFS_POINTER,
    "UTF-16": lambda content: content.decode().encode("utf-16"),
    "read-only": lambda content: content,
}


@pytest.fixture
def game(tmp_path):
    return old_game(tmp_path / "Game")


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    game = old_game(tmp_path_factory.mktemp("upgraded"))
    assert migrate(game, *UPGRADE).exit_code == 0
    return game.snapshot()


def assets_of(files):
    return {path: content for path, content in files.items() if path != RECORD}


def findings(game, *words):
    return json.loads(migrate(game, *words, "--format", "json").stdout)["findings"]


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", [SCENE, PREFAB, SCRIPT])
def test_a_file_in_the_way_stops_the_upgrade_or_follows_a_forced_one(game, upgraded, name, damage):
    file = game.assets / name
    whole = file.read_bytes()
    file.write_bytes(damaged := DAMAGES[damage](whole))
    file.chmod(0o444 if damage == "read-only" else 0o644)
    before, result = game.snapshot(), migrate(game, *UPGRADE)
    assert (result.exit_code, game.snapshot()) == (2 if damage == "read-only" else 1, before)
    assert f"Assets/{name}" in result.stdout
    assert "--undo" not in result.stdout
    assert migrate(game, *UPGRADE, "--dry-run").stdout == ""

    assert migrate(game, *UPGRADE, "--force").exit_code == 1
    assert (file.read_bytes(), b"4.1.0" in game.snapshot()["Packages/manifest.json"]) == (damaged, True)
    file.chmod(0o644)
    file.write_bytes(whole)
    assert ("needs-upgrade", f"Assets/{name}") in [(found.code, found.path) for found in game.plan().findings]

    assert migrate(game, *UPGRADE).exit_code == 0
    assert game.plan().exit_status("check") == 0
    if name == PREFAB and damage != "read-only":  # Meanwhile no file showed which kind of actions the script gets.
        assert game.snapshot()[f"Assets/{SCENE}"] == upgraded[f"Assets/{SCENE}"]
    elif name == SCENE and damage != "read-only":  # Nor did any show the reset parameter.
        assert game.snapshot()[f"Assets/{SCENE}"] == upgraded[f"Assets/{SCENE}"]
        assert "TODO(migrate): No saved value" in game.text(SCRIPT)
    else:
        assert assets_of(game.snapshot()) == assets_of(upgraded)


def test_a_class_that_a_syntax_error_hides_stops_the_upgrade(game):
    text = "using MLAgents;\nclass Crab : Agent\n{\n    public override void AgentReset() { }\n"
    game.add(
        "Crab.cs", text + '    void Jot() { using (var pad = new Pad()) {pad.Write("x")} }\n    void Rest() { }\n}\n'
    )
    assert ("script-unreadable", 2) in [(found.code, found.line) for found in game.plan(to="4.1.0").obstacles]


def test_an_unreadable_script_without_a_word_of_ml_agents_stops_nothing(game):
    game.add("Clock.cs", "class Clock { }".encode("utf-16"))
    assert "script-unreadable" in codes(game.migrate(to="4.1.0"))


def test_neither_the_baseline_nor_the_settings_hide_an_upgrade_that_was_not_made(game):
    game.add("Level.unity", LFS_POINTER)
    migrate(game, "--write-baseline")
    game.write("migrate.toml", 'ignore = [{ code = "package-held-back" }, { path = "Assets" }]')
    assert {"lfs-pointer", "package-held-back"} <= {found["code"] for found in findings(game, *UPGRADE)}


def test_force_cannot_do_without_the_manifest(game):
    game.write("Packages/manifest.json", "{,}")
    before = game.snapshot()
    assert (migrate(game, *UPGRADE, "--force").exit_code, game.snapshot()) == (1, before)


def test_the_record_keeps_the_values_without_a_successor(game):
    game.write(f"Assets/{PREFAB}", game.text(PREFAB).replace("resetOnDone: 1", "resetOnDone: 0"))
    shown = migrate(game, *UPGRADE).stdout
    (upgrade,) = json.loads(game.snapshot()[RECORD])["upgrades"]
    assert (upgrade["from_release"], upgrade["to_release"]) == ("0.10.0", "4.1.0")
    assert ["resetOnDone was 0" in value["message"] for value in upgrade["values_without_successor"]] == [True]
    assert f"1 value without a successor, in {RECORD}" in shown
    assert game.plan(to="4.1.0").writes == []


def test_two_machines_write_the_same_record(game, upgraded):
    for name in (SCENE, PREFAB, SCRIPT):
        game.write(f"Assets/{name}", game.text(name).replace("\n", "\r\n"))
    migrate(game, *UPGRADE)
    assert game.snapshot()[RECORD] == upgraded[RECORD]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"version": 2}', "later release"),
        ('{"version": 1, "upgrades": [{"to_release": "4.1.0"}]}', "incomplete"),
        ('{"version": 1, "upgrades": [{"from_release": null, "to_release": 4}]}', "wrong kind of value"),
        ('{"version": 1, "upgrades": [{"from_release": "old", "to_release": "4.1.0"}]}', "not an ML-Agents release"),
        ("{\n<<<<<<< ours\n=======\n", "merge-conflict markers"),
    ],
)
def test_a_record_that_cannot_be_read_is_a_clear_error(game, text, said):
    game.write(RECORD, text)
    with pytest.raises(migrator.MigrateError, match=f"{RECORD}.*{said}"):
        game.plan()


@pytest.mark.parametrize("name", [SCENE, PREFAB, SCRIPT, "BaseAgent.cs"])
@pytest.mark.parametrize("stops", [[], ["1.8.0"], ["2.0.1", "3.0.0"]])
def test_a_file_from_an_older_branch_gets_what_it_would_have_got(game, upgraded, name, stops):
    old = game.text(name) + ("// Edited on the branch.\n" if name.endswith(".cs") else "")
    for version in (*stops, "4.1.0"):
        game.migrate(to=version)
    wanted = game.text(name)
    # Unity drops the Academy's values when it saves the scene.
    game.write(f"Assets/{SCENE}", game.text(SCENE).partition("  resetParameters:")[0])
    game.write(f"Assets/{name}", old)
    assert migrate(game, "--no-validate").exit_code == 1
    assert game.text(name) == old
    assert any("--to 4.1.0`" in found["help"] for found in findings(game, "--check") if found["path"].endswith(name))
    game.migrate(to="4.1.0")
    assert game.text(name).removesuffix("// Edited on the branch.\n") in (wanted, upgraded[f"Assets/{name}"].decode())
    assert game.plan().exit_status("check") == 0


def test_a_new_scene_from_an_older_branch_keeps_its_overrides_although_the_prefab_has_moved(game, upgraded):
    old = game.text(SCENE)
    game.migrate(to="4.1.0")
    for meta in ("", ".meta"):
        (game.assets / f"{PREFAB}{meta}").rename(game.assets / f"Moved.prefab{meta}")
    game.add("Night.unity", old)
    assert "needs-upgrade" in codes(game.plan("Night.unity"))
    game.migrate(to="4.1.0")
    assert game.text("Night.unity").encode() == upgraded[f"Assets/{SCENE}"]


def test_an_override_that_was_reverted_after_the_upgrade_stays_reverted(game):
    game.migrate(to="4.1.0")
    game.write(
        f"Assets/{SCENE}",
        re.sub(r"    - target:[^}]*}\s+propertyPath: (MaxStep|Deci.*)\n.*\n.*\n", "", game.text(SCENE)),
    )
    assert "250" not in game.text(SCENE)
    assert (game.plan().exit_status("check"), game.plan(to="4.1.0").writes) == (0, [])


def test_a_merge_that_keeps_an_old_value_beside_its_successor_is_told_of_both(game):
    (old,) = re.findall(r"    - target:.*\n.*numberOfActionsBetweenDecisions\n.*\n.*\n", game.text(SCENE))
    game.migrate(to="4.1.0")
    start = "    m_Modifications:\n"
    game.write(f"Assets/{SCENE}", (start + old.replace("value: 2", "value: 7")).join(game.text(SCENE).rsplit(start, 1)))
    nested = "    maxStep: 1000\n"
    game.write(
        f"Assets/{PREFAB}", game.text(PREFAB).replace(nested, f"{nested}    numberOfActionsBetweenDecisions: 9\n")
    )
    messages = [found.message for found in game.migrate(to="4.1.0").findings if found.code == "leftover-value"]
    assert [re.findall(r"\d+", message) for message in messages] == [["7", "2"], ["9", "4"]]
    assert game.plan().exit_status("check") == 0


def test_old_lines_that_a_merge_puts_into_an_upgraded_script_are_rewritten(game):
    game.migrate(to="4.1.0")
    call = "        AddPosition(sensor, transform);\n"
    helper = "    protected override void AddPosition(Transform place)\n    {\n        AddVectorObs(1f);\n    }\n}\n"
    text = game.text(SCRIPT).replace(call, f"{call}        AddPosition(transform.parent);\n")
    game.write(f"Assets/{SCRIPT}", text.removesuffix("}\n") + helper)
    assert codes(game.plan()).count("api-removed") == 2
    game.migrate(to="4.1.0")
    for line in (
        "AddPosition(sensor, transform.parent);",
        "(VectorSensor sensor, Transform place)",
        "sensor.AddObservation(1f);",
    ):
        assert line in game.text(SCRIPT)


def test_without_a_record_the_scripts_tell_where_they_come_from(game, upgraded):
    game.migrate(to="4.1.0", skip=("csharp-api",))
    (game.root / RECORD).unlink()
    game.migrate(to="4.1.0")
    assert assets_of(game.snapshot()) == assets_of(upgraded)


@pytest.mark.parametrize(
    ("other", "wanted"),
    [("", "Visual(20, 30, 3)"), ("NNModel model;", "TODO(migrate)"), ("same file", "Visual(height: 20, width: 30")],
)
def test_the_channel_comes_first_in_a_script_that_shows_an_older_release(tmp_path, other, wanted):
    project, usings = UnityProject(tmp_path, "4.0.0"), "using Unity.MLAgents.Sensors;\n"
    engine = "using Unity.Barracuda;\n"
    body = "class Map\n{\n    object Spec() => ObservationSpec.Visual(20, 30, 3);\n}\n"
    project.add("Map.cs", (engine if other == "same file" else "") + usings + body)
    project.add("Other.cs", f"{engine}class Other {{ {other} }}" if "NNModel" in other else "class Other { }")
    project.migrate(to="4.0.0")
    assert wanted in project.text("Map.cs")
    assert ("TODO" in project.text("Map.cs")) == ("TODO" in wanted)


def test_new_code_in_a_script_that_a_merge_gave_an_old_line_is_not_turned(tmp_path):
    project = UnityProject(tmp_path, "2.0.1")
    project.migrate(to="4.1.0")
    members = "    Unity.Barracuda.NNModel model;\n    object Spec() => ObservationSpec.Visual(3, 20, 30);\n"
    project.add("Map.cs", f"using Unity.MLAgents.Sensors;\nclass Map\n{{\n{members}}}\n")
    assert "api-changed" in codes(project.migrate(to="4.1.0"))
    assert "Visual(3, 20, 30)" in project.text("Map.cs")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (SCENE, "value: 2.5", "value: 7"),
        ("RollerLearning.asset", "vectorObservationSize: 8", "vectorObservationSize: 7"),
    ],
)
def test_an_edit_to_what_the_upgrade_only_read_fails_the_check_until_it_is_dealt_with(game, name, old, new):
    game.migrate(to="4.1.0")
    game.write(f"Assets/{name}", game.text(name).replace(old, new))
    (found,) = (found for found in game.plan().findings if found.severity == "error")
    assert (found.code, old in found.message, new in found.message) == ("edited-after-upgrade", True, True)
    assert "edited-after-upgrade" in codes(game.migrate(to="4.1.0"))
    assert (game.plan().exit_status("check"), game.plan(to="4.1.0").writes) == (0, [])


def test_a_late_prefab_finds_the_conversion_of_an_original_that_was_deleted(game, upgraded):
    old = game.text(PREFAB)
    game.migrate(to="4.1.0")
    for name in ("Roller.nn", "Roller.nn.meta"):
        (game.assets / name).unlink()
    game.write(f"Assets/{PREFAB}", old)
    game.migrate(to="4.1.0")
    assert game.text(PREFAB).encode() == upgraded[f"Assets/{PREFAB}"]


def test_an_original_that_changed_is_converted_again_into_the_same_file(game):
    game.migrate(to="4.1.0")
    before, original = game.snapshot(), game.assets / "Roller.nn"
    original.write_bytes(LFS_POINTER)
    assert "conversion-outdated" not in codes(game.plan())
    original.write_bytes(before["Assets/Roller.nn"][:-400] + bytes(400))
    assert "conversion-outdated" in codes(game.plan("Roller.nn"))
    game.migrate(to="4.1.0")
    assert {path for path, text in game.snapshot().items() if before.get(path) != text} == {
        "Assets/Roller.nn",
        "Assets/Roller.onnx",
        RECORD,
    }
    assert (game.plan(validate=True).exit_status("check"), game.plan(to="4.1.0").writes) == (0, [])


def test_a_model_that_the_team_put_in_place_of_a_converted_one_is_not_overwritten(game):
    game.migrate(to="4.1.0")
    own = (FIXTURES / "models/continuous.onnx").read_bytes()
    game.write("Assets/Roller.onnx", own)
    game.write("Assets/Roller.nn", game.snapshot()["Assets/Roller.nn"][:-400] + bytes(400))
    assert "conversion-outdated" not in codes(game.migrate(to="4.1.0"))
    assert game.snapshot()["Assets/Roller.onnx"] == own


@pytest.fixture
def git(game):
    """The branch `feature` changes an override and adds a scene and an observation. Then `main` is upgraded."""
    if not shutil.which("git"):
        pytest.skip("needs Git")

    def git(*words, check=True):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "core.autocrlf=false"]
        return subprocess.run(["git", *identity, *words], cwd=game.root, check=check, capture_output=True, text=True)

    def commit(message):
        git("add", "-A")
        git("commit", "-m", message)

    git("init", "-b", "main")
    commit("Start")
    git("switch", "-c", "feature")
    game.add("Night.unity", game.text(SCENE))
    game.write(f"Assets/{SCENE}", game.text(SCENE).replace("value: 250", "value: 300"))
    game.write(
        f"Assets/{SCRIPT}", game.text(SCRIPT).replace("AddPosition(transform);", "AddPosition(transform.parent);")
    )
    commit("Work on the branch")
    git("switch", "main")
    migrate(game, *UPGRADE)
    commit("Upgrade")
    git("tag", "upgrade")
    game.write(f"Assets/{PREFAB}", game.text(PREFAB).replace("MaxStep: 1000", "MaxStep: 1200"))
    commit("Work after the upgrade")
    git.commit = commit
    return git


def assert_has_the_work_of_both(game):
    assert re.findall(r"(?:MaxStep|DecisionPeriod)\s+value: (\d+)", game.text(SCENE) + game.text("Night.unity")) == [
        "300",
        "2",
        "250",
        "2",
    ]
    assert "MaxStep: 1200" in game.text(PREFAB)
    assert "AddPosition(sensor, transform.parent);" in game.text(SCRIPT)
    assert migrate(game, "--check").exit_code == 0


def test_the_recipe_for_an_open_branch_merges_without_a_conflict(game, git):
    git("switch", "feature")
    git("merge", "upgrade~1")
    migrate(game, *UPGRADE)
    git.commit("Upgrade the branch")
    git("merge", "-s", "ours", "upgrade")
    git("merge", "main")
    assert_has_the_work_of_both(game)


def test_the_record_of_a_second_branch_is_joined_with_that_of_the_first(game, git):
    for branch in ("First", "Second"):
        git("switch", "-c", branch, "upgrade~1")
        game.add(f"{branch}.prefab", game.text(PREFAB).replace("resetOnDone: 1", "resetOnDone: 0"))
        migrate(game, *UPGRADE)
        git.commit("Upgrade the branch")
        git("merge", "-s", "ours", "upgrade")
        if git("merge", "main", check=False).returncode:
            assert "--to 4.1.0`, which joins both sides" in migrate(game, "--check").output
            assert migrate(game, *UPGRADE).exit_code == 0
            git.commit("Merge main")
        git("branch", "-f", "main")
    (upgrade,) = json.loads(game.snapshot()[RECORD])["upgrades"]
    assert sorted(value["path"] for value in upgrade["values_without_successor"]) == [
        "Assets/First.prefab",
        "Assets/Second.prefab",
    ]


def test_undo_follows_a_checkout_of_the_old_files(game, git):
    git("switch", "feature")
    before = game.snapshot().keys()
    migrate(game, *UPGRADE)
    git("checkout", ".")
    assert migrate(game, "--undo").exit_code == 0
    assert {path for path in game.snapshot().keys() - before if not path.startswith(".git/")} == set()


def test_a_branch_that_is_merged_as_it_is_catches_up(game, git):
    git("merge", "feature", check=False)
    git("checkout", "--theirs", "--", *git("diff", "--name-only", "--diff-filter=U").stdout.split())
    assert migrate(game, "--check").exit_code == 1
    migrate(game, *UPGRADE)
    assert_has_the_work_of_both(game)
