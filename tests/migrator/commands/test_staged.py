"""With --staged, a run sees what the commit holds, however Git came by it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from migrator.commands.migrate import main
from migrator.project.staged_selection import HOOK_FILES
from tests.migrator.agents.walkers import Walkers, walker

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs Git")

PREFAB = "Game/Assets/Walker.prefab"
OLD_SCRIPT = "using Unity.MLAgents;\nclass Old : Agent { public override void OnActionReceived(float[] a) { } }\n"


def git(*words):
    subprocess.run(["git", *map(str, words)], check=True, capture_output=True)


def commit():
    git("add", "--all")
    git("commit", "--message", "Work")


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.setenv(f"GIT_{name}", "test")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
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
