"""Follows the help of a finding to the letter, and sees that this cures it without causing another fault.

A `Case` is made of steps, each a function of the `Game`. The paths in steps are relative to Assets.
"""

import itertools
import json
import os
import re
import shlex
import shutil
from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from migrator import Finding
from migrator.commands import migrate, migrate_model
from migrator.project.manifest import EDITOR_VERSION, MANIFEST, PACKAGE
from tests.migrator.agents.walkers import AN_AGENT, Walkers, walker
from tests.migrator.rules.brains.old_projects import add_brain, agent_object, old_agent
from tests.projects import model_reference

PROGRAMS = {"migrate": migrate.main, "migrate-model": migrate_model.main}
UNITY_6 = "6000.0.60f1"
PREFAB, SCENE, POLICY, SETTINGS = "Walker.prefab", "Arena.unity", "Policy.onnx", "../migrate.toml"
ITS_MODEL, NO_MODEL = model_reference(POLICY), "{fileID: 0}"
UPGRADE = "--to 4.1.0"
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"
SDK = "ML-Agents/Scripts"
ACADEMY = 'namespace MLAgents { abstract class Academy { const string k_ApiVersion = "API-10"; } }'
PREVIEW = f"{UPGRADE} --dry-run"


class Game(Walkers):
    """A project and its user, who remembers the last commit and the finding that they are dealing with."""

    def __init__(self, root, monkeypatch):
        super().__init__(root, installed=None)
        self.monkeypatch, self.committed, self.finding = monkeypatch, {}, None

    def do(self, steps):
        for step in steps if isinstance(steps, list) else [steps]:
            step(self)

    def run(self, words):
        """Runs `migrate` on the project with these options, or a whole command. Returns its findings and agents."""
        command = shlex.split(words if words.startswith("migrate") else f"migrate '{self.root.name}' {words}")
        program = PROGRAMS[command[0]]
        backend = [] if "--backend" in command else ["--backend", "cpu"]
        done = CliRunner().invoke(program, [*command[1:], *backend, "--format", "json"], catch_exceptions=False)
        assert done.stdout, done.output
        report = json.loads(done.stdout)
        findings = [{key: value for key, value in found.items() if key != "project"} for found in report["findings"]]
        return [Finding(**found) for found in findings], report["agents"]

    def findings(self, words, code):
        return [found for found in self.run(words)[0] if found.code == code]


def walker_game(game):
    """One agent that fits its model, on ML-Agents 2.0.1."""
    game.do(install("2.0.1"))
    game.add(PREFAB, walker(model=game.policy((8,))))


def brain_game(game):
    """One agent with a brain, on a copy of ML-Agents 0.10. Unity 6 has not saved anything yet."""
    game.do([write(f"../{EDITOR_VERSION}", f"m_EditorVersion: {UNITY_6}\n"), add(f"{SDK}/Academy.cs", ACADEMY)])
    game.add("Walker.cs", "using MLAgents;\npublic class Walker : Agent\n{\n}\n")
    game.add(PREFAB, agent_object(old_agent(add_brain(game, "Mind"))))


@dataclass
class Case:
    code: str
    cause: object
    said: str
    """The words of the help that the cure follows."""
    cure: object
    run: str = "--check"
    """The command that reports the finding. It is run again after the cure."""
    start: object = walker_game
    beside: tuple = ()
    """The other errors and warnings that the cause may give. One cause should give few."""
    left: tuple = ()
    """The warnings that may stay after the cure."""
    outcome: object = None
    """Tells whether the cure has worked, for a finding that only one run reports, cured or not."""


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: f"{case.code}: {case.said}")


def follows(code):
    """Marks a test that follows the help of a finding, where a `Case` cannot."""

    def mark(test):
        test.code = code
        return test

    return mark


def follow(case, game):
    game.do([case.start, commit])
    game.do(case.cause)
    findings, _ = game.run(case.run)
    game.finding = next((found for found in findings if found.code == case.code and case.said in found.help), None)
    assert game.finding, [(found.code, found.help) for found in findings]
    assert_no_faults(findings, but=(case.code, *case.beside, *case.left))
    if not (case.outcome or "--check" in case.run or "--dry-run" in case.run):
        assert game.findings(case.run, case.code), "The finding goes without a cure, so the case needs an outcome."
    game.do(case.cure)
    findings, _ = game.run(case.run.replace("--dry-run", ""))
    assert_no_faults(findings, but=case.left)
    assert game.finding not in findings, "The finding is still there."
    findings, agents = game.run("--check --strict")
    assert_no_faults(findings, but=case.left)
    assert {agent["status"] for agent in agents} <= {"ok", "no-model"}, agents
    assert not case.outcome or case.outcome(game), "The cure has not had its outcome."


def assert_no_faults(findings, but=()):
    faults = [found for found in findings if found.severity != "note" and found.code not in but]
    assert not faults, [f"{found.code}: {found.message}" for found in faults]


def add(path, content, meta=""):
    return lambda game: game.add(path, content, meta)


def write(path, content):
    return lambda game: game.write(f"Assets/{path}", content)


def settings(text):
    return write(SETTINGS, f"{text}\n")


def ignoring(code):
    return settings(f'ignore = [{{ code = "{code}" }}]')


def script(name, base="MonoBehaviour", body=""):
    return lambda game: game.add_script(name, base, body)


def edit(path, old, new):
    def step(game):
        assert old in game.text(path), game.text(path)
        game.write(f"Assets/{path}", game.text(path).replace(old, new))

    return step


def delete(*paths):
    """Deletes files or folders, each with its .meta."""

    def step(game):
        for file in (game.assets / path for path in paths):
            if file.is_dir() and not file.is_symlink():
                shutil.rmtree(file)
            else:
                file.unlink()
            file.with_name(f"{file.name}.meta").unlink(missing_ok=True)

    return step


def install(release, editor=UNITY_6, **others):
    def step(game):
        game.add_json(MANIFEST, {"dependencies": {PACKAGE: release, **others}})
        game.write(EDITOR_VERSION, f"m_EditorVersion: {editor}\n")

    return step


def agent(*extras, **fields):
    return add(PREFAB, walker(*extras, **fields))


def scripted_agent(body, *extras, **fields):
    def step(game):
        runner = game.add_script("Runner", body=f"{body} void Update() {{ RequestDecision(); }}"), AN_AGENT[1]
        game.add(PREFAB, walker(*extras, agent=runner, **fields))

    return step


def export(*inputs, **options):
    """Writes a sound model over the agent's, as training or exporting again does."""
    return lambda game: game.policy(*inputs or [(8,)], **options)


def model(name, path=None):
    return lambda game: game.add_model(name, path)


def commit(game):
    game.committed = game.snapshot()


def restore(*paths):
    """Takes files and their .meta files from the last commit."""

    def step(game):
        for path in (os.path.normpath(f"Assets/{path}").replace(os.sep, "/") for path in paths):
            game.write(path, game.committed[path])
            if f"{path}.meta" in game.committed:
                game.write(f"{path}.meta", game.committed[f"{path}.meta"])

    return step


def run(words):
    return lambda game: game.run(words)


def its_command(**placeholders):
    """Runs the first command in the help as it stands, apart from these words in capitals."""

    def step(game):
        typed = re.search(r"`(migrate[- ].*?)`", game.finding.help)[1]
        type_command([placeholders.get(word, word) for word in shlex.split(typed.replace("\\", "/"))])

    return step


def type_command(command):
    done = CliRunner().invoke(PROGRAMS[command[0]], command[1:])
    assert done.exit_code == 0, done.output


def paste(game):
    """Adds the lines below the help to migrate.toml, with names that sort before the agent's own vector."""
    names, file = (f'"A{number}"' for number in itertools.count()), game.root / "migrate.toml"
    lines = re.sub('"NAME"', lambda _: next(names), game.finding.help.partition("\n")[2])
    game.settings(f"{file.read_text() if file.exists() else ''}\n{lines}\n")


def holds(path, text):
    return lambda game: text in game.text(path)
