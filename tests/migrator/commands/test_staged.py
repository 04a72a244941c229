"""With --staged, a run sees what the commit holds, however Git came by it."""

import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from migrator.commands.migrate import main
from migrator.project.staged_selection import HOOK_FILES
from tests.migrator.agents.walkers import AN_AGENT, SIZE, Walkers, walker
from tests.projects import UnityProject, guid, instance, one_object

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs Git")

PREFAB = "Game/Assets/Walker.prefab"
OLD_SCRIPT = "using Unity.MLAgents;\nclass Old : Agent { public override void OnActionReceived(float[] a) { } }\n"


def git(*words):
    subprocess.run(["git", *map(str, words)], check=True, capture_output=True)


def commit():
    git("add", "--all")
    git("commit", "--message", "Work")


@pytest.fixture
def project(tmp_path, monkeypatch, own_git_settings):
    made = Walkers(tmp_path / "repository/Game")
    made.write("ProjectSettings/ProjectVersion.txt", "m_EditorVersion: 2022.3.20f1\n")
    made.add("Walker.prefab", walker(model=made.policy((8,))))
    monkeypatch.chdir(made.root.parent)
    git("init", "--initial-branch", "main")
    commit()
    return made


def failures(*paths):
    """Returns the codes of the errors that stop the commit."""
    done = CliRunner().invoke(main, ["--check", "--quiet", "--staged", "--backend", "cpu", *map(str, paths)])
    codes = {line.partition("error[")[2].partition("]")[0] for line in done.output.splitlines() if "error[" in line}
    assert done.exit_code == bool(codes), done.output
    return codes


def use_new_model(project):
    """Gives the prefab a new model, and stages only the prefab."""
    project.add("Walker.prefab", walker(model=project.policy((8,), name="New.onnx")))
    git("-C", project.root, "add", "Assets/Walker.prefab")


def test_the_hooks_take_the_same_files_as_a_run_without_a_path():
    hooks = YAML(typ="safe").load(Path(__file__).parents[3] / ".pre-commit-hooks.yaml")
    assert {hook["files"] for hook in hooks} == {HOOK_FILES.pattern}


def test_without_a_path_the_staged_files_are_checked(project):
    assert failures() == set()
    use_new_model(project)
    assert failures() == {"model-not-staged"}
    git("add", "--all")
    assert failures() == set()


@pytest.mark.parametrize("name", ["New.onnx", "New.onnx.meta"])
def test_a_file_that_is_only_announced_to_git_is_not_staged(project, name):
    use_new_model(project)
    git("add", "--", ".", f":!*/{name}")
    git("add", "--intent-to-add", f"Game/Assets/{name}")
    assert failures(PREFAB) == failures() == {"model-not-staged"}


def test_in_a_merge_all_that_it_brings_is_checked_unless_a_folder_is_named(project):
    other = Walkers(project.root.with_name("Other"))
    git("checkout", "-b", "mate")
    project.add("Old.cs", OLD_SCRIPT)
    commit()
    git("checkout", "main")
    git("merge", "--no-ff", "--no-commit", "mate")
    assert failures() == failures(PREFAB) == {"api-removed"}
    assert failures(other.root) == set()


@pytest.mark.parametrize("start", ["at its top", "in the project, as a hook", "in the main worktree"])
def test_a_linked_worktree_has_an_index_of_its_own(project, tmp_path, monkeypatch, start):
    git("worktree", "add", tmp_path / "linked")
    own = project.root.parent / ".git/worktrees/linked"
    project.root = tmp_path / "linked/Game"
    project.assets = project.root / "Assets"
    use_new_model(project)
    if start == "at its top":
        monkeypatch.chdir(project.root.parent)
    elif start == "in the project, as a hook":
        monkeypatch.chdir(project.root)
        monkeypatch.setenv("GIT_DIR", str(own))
        monkeypatch.setenv("GIT_INDEX_FILE", str(own / "index"))
    assert failures(project.root) == failures(project.assets / "Walker.prefab") == {"model-not-staged"}
    assert failures() == (set() if start == "in the main worktree" else {"model-not-staged"})


def test_the_index_that_git_names_for_this_commit_counts(project, tmp_path, monkeypatch):
    """`git commit PATH` leaves out the other staged files by giving the hook an index of its own."""
    use_new_model(project)
    shutil.copy(".git/index", tmp_path / "next-index")
    git("add", "--all")
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "next-index"))
    assert failures(PREFAB) == {"model-not-staged"}


def test_a_repository_may_hold_only_the_assets(project, monkeypatch):
    Path(".git").rename(project.assets / ".git")
    monkeypatch.chdir(project.assets)
    commit()
    project.add("Walker.prefab", walker(model=project.policy((8,), name="New.onnx")))
    git("add", "Walker.prefab")
    assert failures() == {"model-not-staged"}


@pytest.mark.parametrize(
    ("path", "faulty"),
    [("Walker.prefab", walker(observations=9)), ("Policy.onnx", "no model"), ("Bot.cs", OLD_SCRIPT)],
    ids=["prefab", "model", "script"],
)
def test_a_fix_that_is_not_staged_does_not_pass_the_commit(project, path, faulty):
    project.add_script("Bot")
    commit()
    sound = (project.assets / path).read_bytes()
    project.write(f"Assets/{path}", faulty)
    git("add", "--all")
    project.write(f"Assets/{path}", sound)
    assert failures() == {"staged-file-differs"}
    git("add", "--all")
    assert failures() == set()


def test_part_of_a_script_that_has_nothing_to_do_with_agents_may_be_staged(project):
    project.add_script("Menu", "MonoBehaviour")
    git("add", "--all")
    project.add_script("Menu", "MonoBehaviour", "int page;")
    assert failures() == set()


def in_scene(project, source="Walker.prefab", overrides=()):
    """Puts an instance of a prefab into a scene, and stages only the scene."""
    project.add("Arena.unity", instance(50, source, overrides))
    git("add", "Game/Assets/Arena.unity", "Game/Assets/Arena.unity.meta")


@pytest.fixture
def scripted(project):
    """The committed prefab has the script Bot, which derives from Body."""
    project.add_script("Body")
    project.add(
        "Walker.prefab", walker(agent=(project.add_script("Bot", "Body"), AN_AGENT[1]), model=project.policy((8,)))
    )
    commit()
    return project


@pytest.mark.parametrize("name", ["Walker.prefab", "Walker.prefab.meta", "Bot.cs", "Bot.cs.meta", "Body.cs"])
def test_what_a_staged_scene_needs_must_be_in_the_commit(scripted, name):
    git("rm", "--cached", f"Game/Assets/{name}")
    git("commit", "--message", "Forget")
    in_scene(scripted)
    assert failures() == failures("Game/Assets/Arena.unity") == {"file-not-staged"}
    git("add", "--intent-to-add", f"Game/Assets/{name}")
    assert failures() == {"file-not-staged"}
    git("add", "--all")
    assert failures() == set()


def test_a_prefab_that_git_ignores_is_left_out_on_purpose(project):
    project.add("Store/Tree.prefab", one_object())
    in_scene(project, "Store/Tree.prefab")
    assert failures() == {"file-not-staged"}
    project.write(".gitignore", "Store/\n")
    assert failures() == set()


@pytest.mark.parametrize("name", ["Walker.prefab", "Bot.cs", "Body.cs", "Policy.onnx"])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_what_a_staged_scene_needs_must_be_on_disk_as_in_the_commit(scripted, name, is_deleted):
    in_scene(scripted)
    file = scripted.assets / name
    if is_deleted:
        file.unlink()
        Path(f"{file}.meta").unlink()
    else:
        file.write_bytes(file.read_bytes() + b"\n")
    assert "staged-file-differs" in failures()


def test_a_scene_that_uses_a_staged_prefab_only_in_the_commit_is_not_passed_over(project):
    in_scene(project, overrides=[(10, SIZE, 8)])
    commit()
    project.add("Arena.unity", one_object())
    project.add("Walker.prefab", walker(observations=9, model=project.policy((9,))))
    git("add", "--", ".", ":!*/Arena.unity")
    assert failures() == {"staged-file-differs"}


def test_unstaged_work_that_the_commit_has_nothing_to_do_with_stops_nothing(project):
    menu = project.add_script("Menu", "MonoBehaviour")
    project.add("Title.unity", one_object((menu, "")))
    commit()
    project.add("Walker.prefab", walker(observations=9))
    project.add("Title.unity", one_object((menu, "page: 2"), (project.add_script("Draft", "MonoBehaviour"), "")))
    project.add_script("Menu", "MonoBehaviour", "int page;")
    git("add", "Game/Assets/Menu.cs")
    assert failures() == set()


@pytest.mark.parametrize("is_tracked", [False, True])
def test_settings_that_are_not_staged_hide_no_fault(project, is_tracked):
    if is_tracked:
        project.settings("")
        commit()
    in_scene(project, overrides=[(10, SIZE, 9)])
    project.settings('ignore = [{ code = "observation-mismatch" }]')
    assert failures() == {"staged-file-differs" if is_tracked else "file-not-staged"}


@pytest.mark.parametrize("names", [["Bot.cs", "Bot.cs.meta"], ["Bot.cs"], ["Bot.cs.meta"], ["Body.cs", "Body.cs.meta"]])
def test_a_script_that_is_in_use_cannot_be_deleted(scripted, names):
    git("-C", scripted.assets, "rm", *names)
    assert failures() == failures(scripted.root) == {"deleted-file-in-use"}
    git("-C", scripted.assets, "rm", "--ignore-unmatch", "Walker.prefab*", "Bot.cs*")
    assert failures() == set()


def test_a_script_may_move_with_its_meta_if_the_commit_holds_both(scripted):
    (scripted.assets / "Code").mkdir()
    for name in ("Bot.cs", "Bot.cs.meta"):
        (scripted.assets / name).rename(scripted.assets / "Code" / name)
    git("add", "--update")
    assert failures() == {"file-not-staged"}
    git("add", "--all")
    assert failures() == set()


def test_a_script_that_leaves_with_a_change_of_the_manifest_may_be_in_a_package_now(scripted):
    git("-C", scripted.assets, "rm", "Bot.cs", "Bot.cs.meta")
    packages = {"com.unity.ml-agents": "2.0.1", "com.example.bots": "1.0.0"}
    scripted.add_json("Packages/manifest.json", {"dependencies": packages})
    git("add", "--all")
    assert failures() == set()


@pytest.fixture
def plain(project):
    """A committed project without ML-Agents, whose scene has a prefab with the script Chest."""
    shutil.rmtree(project.root)
    made = UnityProject(project.root)
    made.add("Chest.prefab", one_object((made.add_script("Chest", "MonoBehaviour", "public int gold;"), "gold: 3")))
    in_scene(made, "Chest.prefab")
    commit()
    return made


@pytest.mark.parametrize("name", ["Chest.cs", "Chest.prefab"])
def test_any_unity_project_is_kept_from_deleting_a_used_file_or_changing_its_guid(plain, name):
    plain.write(f"Assets/{name}.meta", f"guid: {'1' * 32}\n")
    git("add", "--all")
    assert failures() == {"deleted-file-in-use"}
    git("-C", plain.assets, "rm", "--force", f"{name}*")
    assert failures() == {"deleted-file-in-use"}


def test_a_rename_that_is_applied_only_on_disk_does_not_pass(plain):
    plain.add_script("Chest", "MonoBehaviour", "public int coins;")
    plain.write("migrate.toml", '[renames.Chest]\ngold = "coins"\n')
    git("add", "--all")
    plain.migrate()
    assert failures() == {"staged-file-differs"}
    git("add", "--all")
    assert failures() == set()


@pytest.mark.parametrize("holder", ["Chest.prefab", "Room.prefab", "Open.playable"])
@pytest.mark.parametrize("is_in_lfs", [False, True])
def test_a_staged_rename_needs_each_file_with_its_values(plain, holder, is_in_lfs):
    plain.add("Loot.cs", "[System.Serializable] public class Loot { public int gems; }\n")
    room = plain.add_script("Room", "MonoBehaviour", "public Loot loot;")
    plain.add(holder, one_object((room, "loot:\n  gems: 3")))
    plain.write("migrate.toml", '[renames.Loot]\ngems = "jewels"\n')
    saved = plain.text(holder)
    if is_in_lfs:
        plain.write(f"Assets/{holder}", "version https://git-lfs.github.com/spec/v1\n")
    commit()
    plain.write(f"Assets/{holder}", saved)
    plain.add("Loot.cs", plain.text("Loot.cs").replace("gems", "jewels"))
    git("add", "Game/Assets/Loot.cs")
    plain.migrate()
    assert failures() == {"staged-file-differs"}
    git("add", "--all")
    assert failures() == set()


def test_conflict_markers_that_are_removed_only_on_disk_do_not_pass(plain):
    sound = plain.text("Chest.cs")
    plain.write("Assets/Chest.cs", f"<<<<<<< ours\n{sound}=======\n>>>>>>> theirs\n")
    git("add", "--all")
    plain.write("Assets/Chest.cs", sound)
    assert failures() == {"staged-file-differs"}


def test_with_nothing_staged_the_files_on_disk_are_checked(project):
    project.add("Walker.prefab", project.text("Walker.prefab") + "\n")
    assert failures(PREFAB) == set()


def test_a_script_may_be_deleted_if_the_same_run_moves_its_objects_to_another(plain):
    plain.add_script("Vault", "MonoBehaviour", "public int gold;")
    plain.write("migrate.toml", f'[replace]\nguid_{guid("Chest.cs")} = "Vault"\n')
    git("-C", plain.assets, "rm", "Chest.cs*")
    git("add", "--all")
    assert CliRunner().invoke(main, ["--quiet", "--staged"]).exit_code == 0
    assert failures() == {"staged-file-differs", "deleted-file-in-use"}
    git("add", "--all")
    assert failures() == set()


def test_what_an_upgrade_has_retired_does_not_stop_its_commit(plain):
    retired = plain.root / "ML-Agents-retired/Assets"
    retired.mkdir(parents=True)
    git("-C", plain.assets, "mv", "Chest.cs", "Chest.cs.meta", retired)
    assert failures() == set()
