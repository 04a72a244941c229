"""The installed command on the fixture projects: upgrades, what a run imports, and caches in any state."""

import ast
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

import runtime
from migrator.commands.migrate import main
from runtime.cache_folder import cache_folder
from tests.migrator.faults import snapshot

PROJECTS = Path(__file__).parents[2] / "fixtures" / "projects"
HEAVY = {"numpy", "onnx", "numba", "llvmlite", "onnxruntime", "rich", "jinja2"}


def copy_of(name, folder):
    return shutil.copytree(PROJECTS / name, folder / name)


def migrate(*arguments, **variables):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from migrator.commands.migrate import run; run()",
        *arguments,
    ]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, encoding="utf-8")


def imported(run):
    lines = [line for line in run.stderr.splitlines() if line.startswith("import time:")]
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "migrator" in packages
    return packages


@pytest.mark.parametrize("target", ["1.8.0", "2.0.1", "4.0.0"])
@pytest.mark.parametrize("name", sorted(folder.name for folder in PROJECTS.iterdir() if folder.is_dir()))
def test_a_fixture_project_upgrades_with_every_agent_ok_and_then_stays_as_it_is(tmp_path, name, target):
    root = copy_of(name, tmp_path)
    before = snapshot(root)
    upgrade = migrate(root, "--to", target, "--strict", "--format", "json")
    report, after = json.loads(upgrade.stdout), snapshot(root)
    assert upgrade.returncode == 0
    assert {agent["status"] for agent in report["agents"]} == {"ok"}
    assert {model["backends"]["burst"]["status"] for model in report["models"]} == {"ok"}
    assert {file["path"] for file in report["files"]} == {path for path in after if after[path] != before.get(path)}
    again = CliRunner().invoke(main, [str(root), "--to", target, "--check", "--quiet"])
    assert (again.exit_code, again.output) == (0, "")


def test_a_run_that_executes_no_model_imports_nothing_heavy(tmp_path):
    root, folder = copy_of("Rollers", tmp_path), {"MIGRATE_CACHE_DIR": str(tmp_path / "cache")}
    check = (root, "--check", "--backend", "cpu")
    for arguments in (["--help"], ["--explain", "action-spec"], [root, "--no-validate"]):
        run = migrate(*arguments, **folder)
        assert (run.returncode, imported(run) & HEAVY) == (0, set())
    cold, warm = migrate(*check, **folder), migrate(*check, **folder)
    assert "numpy" in imported(cold)
    assert (warm.stdout, imported(warm) & HEAVY) == (cold.stdout, set())


def test_runtime_never_imports_migrator():
    modules = set()
    for file in Path(runtime.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module or "")
    packages = {module.partition(".")[0] for module in modules}
    assert "numpy" in packages
    assert "migrator" not in packages


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A project old enough to be indexed, and an empty cache."""
    monkeypatch.setenv("MIGRATE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(time, "time_ns", lambda now=time.time_ns: now() + 3600 * 10**9)
    return copy_of("Rollers", tmp_path)


def verdict(root, *options):
    """Names one prefab, so that the index has to say what depends on it."""
    arguments = [str(root / "Assets/Scout.prefab"), "--check", "--backend", "cpu", "--format", "json", *options]
    return json.loads(CliRunner().invoke(main, arguments).stdout)


def entries():
    return sorted(file for file in cache_folder().rglob("*") if file.is_file())


def replace_in(file, old, new):
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new))


def become_folder(file):
    """Stops reading and writing alike, also for root."""
    file.unlink()
    file.mkdir()


def test_no_cache_leaves_no_cache(root):
    assert verdict(root, "--no-cache")["agents"]
    assert entries() == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-1]),
        lambda file: file.write_bytes(file.read_bytes().replace(b"ok", b"no").replace(b"Scout", b"Scoot")),
        lambda file: file.write_bytes(entries()[-1].read_bytes()),
        lambda file: (file.chmod(0o444), file.parent.chmod(0o555)),
        become_folder,
    ],
    ids=["empty", "cut short", "altered", "another entry", "read-only", "out of reach"],
)
def test_a_damaged_cache_changes_no_result(root, damage):
    expected = verdict(root, "--no-cache")
    assert verdict(root) == expected
    assert len({file.parent for file in entries()}) > 1
    for file in entries():
        damage(file)
    assert verdict(root) == verdict(root) == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda assets: shutil.copy(PROJECTS.parent / "models/recurrent.onnx", assets / "Scout.onnx"),
        lambda assets: shutil.copy(assets / "Roller.nn.meta", assets / "Scout.onnx.meta"),
        lambda assets: (assets / "Scout.onnx").unlink(),
        lambda assets: shutil.copy(assets / "Arena.unity", assets / "Another.unity"),
        lambda assets: shutil.copy(assets / "Roller.prefab", assets / "Arena.unity"),
        lambda assets: replace_in(assets.parent / "Packages/manifest.json", b"1.7.2-preview", b"4.0.0"),
    ],
    ids=["model", "guid", "deleted model", "new user", "user no more", "release"],
)
def test_a_stale_cache_changes_no_result(root, change):
    old = verdict(root)
    change(root / "Assets")
    assert old != verdict(root) == verdict(root, "--no-cache")


def test_runs_that_share_a_cache_agree(root):
    arguments = (root, "--check", "--backend", "cpu", "--format", "json")
    with ThreadPoolExecutor(3) as pool:
        reports = [run.stdout for run in pool.map(lambda _: migrate(*arguments), range(3))]
    assert {*reports, migrate(*arguments).stdout} == {migrate(*arguments, "--no-cache").stdout}
    assert json.loads(reports[0])["agents"]
