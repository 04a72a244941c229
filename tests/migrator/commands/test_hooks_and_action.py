"""The published hooks under real pre-commit and git, and the action's script under bash, without an install."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.migrator.faults import snapshot
from tests.projects import FIXTURES, MODEL, PREFAB, SCENE, guid, walker_project

REPOSITORY = Path(__file__).parents[3]
HOOKS = {hook["id"]: hook for hook in YAML(typ="safe").load(REPOSITORY / ".pre-commit-hooks.yaml")}
ACTION = YAML(typ="safe").load(REPOSITORY / "action.yml")
SCRIPTS = Path(sysconfig.get_path("scripts"))
GAME, OTHER = "games/My Game", "games/Other"


@pytest.fixture
def run(tmp_path):
    """Runs a command in a new git repository, out of reach of the user's own configuration."""
    folder = tmp_path / "repository"
    folder.mkdir()
    environment = {
        **{name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
        **{f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "PRE_COMMIT_HOME": str(tmp_path / "pre-commit"),
        "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
    }

    def command(*words, **variables):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(words, cwd=folder, env=environment | variables, encoding="utf-8", **streams)

    command.folder = folder
    command("git", "init")
    return command


def install(run, hook_id, **overrides):
    hook = {**HOOKS[hook_id], "language": "system", "verbose": True, **overrides}
    (run.folder / ".pre-commit-config.yaml").write_text(json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]}))
    assert run(sys.executable, "-m", "pre_commit", "install").returncode == 0


def commit(run, *options):
    run("git", "add", "--all")
    return run("git", "commit", "--quiet", "--message", "change", *options)


def test_pre_commit_accepts_the_manifest(run):
    done = run(sys.executable, "-m", "pre_commit", "validate-manifest", REPOSITORY / ".pre-commit-hooks.yaml")
    assert (done.returncode, done.stdout) == (0, "")


def test_the_fixing_hook_migrates_each_project_and_then_lets_the_commit_through_quietly(run):
    roots = [walker_project(run.folder / name) for name in (GAME, OTHER)]
    (run.folder / "Tool.cs").write_text("// in no Unity project")
    install(run, "migrate")
    first = commit(run)
    assert first.returncode == 1
    assert all(words in first.stdout for words in ("files were modified by this hook", GAME, OTHER))
    assert all(b"m_ActionSpec" in snapshot(root)[path] for root in roots for path in (PREFAB, SCENE))
    second = commit(run)
    assert second.returncode == 0
    assert [line for line in second.stdout.splitlines()[1:] if line and not line.startswith("- ")] == []


def test_the_checking_hook_stops_the_commit_and_writes_nothing(run):
    root = walker_project(run.folder / GAME)
    before = snapshot(root)
    install(run, "migrate-check")
    done = commit(run)
    assert (done.returncode, snapshot(root)) == (1, before)
    assert "2 files would change" in done.stdout


@pytest.mark.parametrize(
    ("removal", "code"),
    [
        ((MODEL,), "model-missing"),
        ((f"{MODEL}.meta",), "model-missing"),
        ((MODEL, f"{MODEL}.meta"), "model-missing"),
        (("--cached", MODEL), "model-not-staged"),
        (("--cached", f"{MODEL}.meta"), "model-not-staged"),
    ],
)
def test_a_commit_that_loses_a_model_is_stopped(run, removal, code):
    walker_project(run.folder / GAME, model="continuous.onnx")
    run("migrate", GAME, "--no-validate")
    commit(run)
    install(run, "migrate-check")
    run("git", "-C", GAME, "rm", *removal)
    done = run("git", "commit", "--quiet", "--message", "change")
    assert (done.returncode, code in done.stdout) == (1, True)


def replace_in(file, old, new):
    file.write_bytes(file.read_bytes().replace(old, new))


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda root: shutil.copy(FIXTURES / "models/discrete.onnx", root / MODEL), "action-mismatch"),
        (lambda root: replace_in(root / f"{MODEL}.meta", guid("Walker.onnx").encode(), b"e" * 32), "model-missing"),
        (lambda root: replace_in(root / PREFAB, b"ObservationSize: 8", b"ObservationSize: 9"), "observation-mismatch"),
        (lambda root: (root / "migrate.toml").write_text('to = "4.0.0"\nexlude = []'), "Did you mean 'exclude'?"),
    ],
    ids=["model", "meta", "base prefab", "settings"],
)
def test_a_commit_is_stopped_by_what_it_breaks_in_files_that_it_does_not_touch(run, change, code):
    root = walker_project(run.folder / GAME, model="continuous.onnx")
    install(run, "migrate-check", args=["--backend", "cpu"])
    assert run(SCRIPTS / "migrate", "--no-validate", root).returncode == 0
    commit(run, "--no-verify")
    change(root)
    done = commit(run)
    assert done.returncode == 1
    assert code in done.stdout
    assert SCENE in done.stdout or "migrate.toml" in done.stdout


def test_the_action_puts_no_expression_into_a_script():
    scripts = [step["run"] for step in ACTION["runs"]["steps"] if "run" in step]
    assert scripts
    assert not any("${{" in script for script in scripts)


@pytest.mark.skipif(sys.platform == "win32", reason="needs bash and symbolic links")
def test_the_action_annotates_and_leaves_the_work_tree_clean(run, tmp_path):
    odd = "games/$(echo x) *"
    for name in (GAME, odd, OTHER):
        walker_project(run.folder / name)
    commit(run)
    (tmp_path / "migrate-venv").mkdir()
    (tmp_path / "migrate-venv/bin").symlink_to(SCRIPTS)
    step = next(step for step in ACTION["runs"]["steps"] if step.get("name") == "Check")
    inputs = {name: entry["default"] for name, entry in ACTION["inputs"].items()}
    inputs |= {"paths": f"{GAME}\n{odd}\n", "options": "--skip field-renames\n--strict", "html": f"{tmp_path}/a b.html"}
    values = {f"${{{{ inputs.{name} }}}}": value for name, value in inputs.items()}
    variables = {name: values[value] for name, value in step["env"].items() if value in values}

    done = run("bash", "-eo", "pipefail", "-c", step["run"], RUNNER_TEMP=str(tmp_path), RUNNER_OS="Linux", **variables)
    assert done.returncode == 1
    assert all(f"::error file={name}/{PREFAB},line=" in done.stdout for name in (GAME, odd))
    assert OTHER not in done.stdout
    assert "field-renames" not in done.stdout
    assert (tmp_path / "a b.html").exists()
    assert run("git", "status", "--porcelain", "--ignored").stdout == ""


@pytest.mark.parametrize("options", [(), ("--no-commit",)], ids=["at once", "concluded later"])
def test_a_merge_in_a_linked_worktree_is_stopped_by_a_file_that_only_the_branch_changed(run, options):
    root = walker_project(run.folder / GAME, model="continuous.onnx")
    run("migrate", GAME, "--no-validate")
    install(run, "migrate-check", args=["--backend", "cpu"])
    run(sys.executable, "-m", "pre_commit", "install", "--hook-type", "pre-merge-commit")
    commit(run, "--no-verify")
    run("git", "worktree", "add", "../linked")
    replace_in(root / PREFAB, b"ObservationSize: 8", b"ObservationSize: 9")
    commit(run, "--no-verify")
    done = run("git", "-C", "../linked", "merge", "--no-ff", *options, run("git", "rev-parse", "HEAD").stdout.strip())
    if options:
        done = run("git", "-C", "../linked", "commit", "--message", "merge")
    assert (done.returncode, "observation-mismatch" in done.stdout) == (1, True)
