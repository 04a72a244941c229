"""A project without ML-Agents hears nothing of it."""

import json
import re

import pytest

from tests.migrator.games import migrate
from tests.projects import old_behavior, one_object


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--check"],
        ["--check", "-q"],
        ["--dry-run", "-v"],
        ["--status"],
        ["--to", "latest"],
        ["--check", "--format", "github"],
        ["--check", "--format", "junit"],
    ],
    ids=" ".join,
)
def test_no_report_speaks_of_releases_agents_or_trainers(project, words):
    project.code(others="class Agent { } class Scout : Agent { }").saved().settings()
    project.add_json("Packages/manifest.json", {"dependencies": {}})
    done = migrate(project, *words)
    assert done.exit_code == ("--check" in words)
    assert "Chest.prefab" in done.output or "--status" in words
    assert not re.search(r"(?i)release|agent|train|model|target|1\.8", done.output.replace(str(project.root), ""))


def test_the_json_report_has_no_target(project):
    report = json.loads(migrate(project.code().saved(), "--check", "--format", "json").stdout)
    assert (report["target"], report["projects"][0]["target"], report["findings"]) == (None, None, [])


def test_a_damaged_file_is_still_reported(project):
    project.add("Hall.unity", one_object() + "<<<<<<< HEAD\n>>>>>>> other\n")
    assert [finding.code for finding in project.plan().findings] == ["merge-conflict"]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("Assets/Bot.cs", "using Unity.MLAgents;"),
        ("Assets/Bot.prefab", one_object(old_behavior())),
        ("Assets/Bot.prefab", one_object(("a" * 32, "agentParameters:\n  maxStep: 0"))),
        ("Packages/manifest.json", "<<<<<<< HEAD"),
    ],
)
def test_any_sign_of_ml_agents_gives_the_project_a_target(project, path, content):
    project.write(path, content)
    assert project.plan().target


def test_a_field_that_only_resembles_one_of_ml_agents_gives_no_target(project):
    project.add("Land.prefab", one_object(("a" * 32, "terrainParameters:\n  height: 1\nagentParameters:\n  radius: 1")))
    assert not project.plan().target


def test_a_rename_needs_no_target_where_a_plugin_only_mentions_ml_agents(project):
    project.code().saved().settings().add("Plugin.cs", "#if ML\nusing Unity.MLAgents;\n#endif\n")
    project.changes_only(("gold", "coins"))
