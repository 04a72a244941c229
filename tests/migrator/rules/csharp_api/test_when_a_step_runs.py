"""Tries `since`, `since_editor` and `words` of a step, with a step that renames `velocity`."""

import pytest

from migrator.rules.csharp_api import steps
from migrator.rules.csharp_api.step import Step
from tests.migrator.rules.csharp_api.upgrading import project_with

SCRIPTS = {
    "Bot.cs": "using Unity.MLAgents;\nclass Bot : Agent { float velocity; }\n",
    "Ball.cs": "class Ball { Rigidbody body; float velocity; }\n",
    "Cart.cs": "class Cart { WheelCollider wheel; float velocity; }\n",
    "Wind.cs": "class Wind { float velocity; }\n",
}


def rename_velocity(rewrite):
    for name in rewrite.named("velocity"):
        rewrite.replace(name, "speed")


@pytest.fixture
def project(tmp_path):
    return project_with(tmp_path, SCRIPTS, "1.0.8", None)


@pytest.fixture
def changed_by(project, monkeypatch):
    def upgrade(*listed, to="2.0.1"):
        monkeypatch.setattr(steps, "STEPS", listed)
        project.migrate(to=to)
        changed = [path for path, text in SCRIPTS.items() if project.text(path) != text]
        assert [project.text(path) for path in changed] == [
            SCRIPTS[path].replace("velocity", "speed") for path in changed
        ]
        return changed

    return upgrade


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ((), ["Bot.cs"]),
        (("Rigidbody",), ["Ball.cs"]),
        (("Rigidbody", "WheelCollider"), ["Ball.cs", "Cart.cs"]),
        (("Camera",), []),
    ],
)
def test_a_step_sees_the_scripts_with_one_of_its_words_or_else_those_that_use_ml_agents(changed_by, words, changed):
    assert changed_by(Step("speed", rename_velocity, words=words)) == changed


def test_the_words_of_one_step_do_not_hold_for_the_next(changed_by):
    looking = Step("look", lambda _rewrite: None, words=("Rigidbody",))
    assert changed_by(looking, Step("speed", rename_velocity)) == ["Bot.cs"]


def test_a_word_does_not_reach_a_script_that_is_excluded(project, changed_by):
    project.write("migrate.toml", 'exclude = ["Ball.cs"]')
    assert changed_by(Step("speed", rename_velocity, words=("Rigidbody", "WheelCollider"))) == ["Cart.cs"]


@pytest.mark.parametrize(("to", "changed"), [("1.9.1", []), ("2.0.0-exp.1", ["Bot.cs"]), ("4.0.0", ["Bot.cs"])])
def test_a_step_runs_from_its_release_on(changed_by, to, changed):
    assert changed_by(Step("speed", rename_velocity, since="2.0"), to=to) == changed


@pytest.mark.parametrize(
    ("to", "editor", "changed"),
    [
        pytest.param("4.0.0", "2019.4.40f1", ["Bot.cs"], id="the target needs such an editor"),
        pytest.param("4.0.0", None, ["Bot.cs"], id="the target needs one, and the project names none"),
        pytest.param("2.0.1", "6000.0.23f1", ["Bot.cs"], id="the project has such an editor"),
        pytest.param("3.0.0", "2023.2.20f1", [], id="both are older"),
        pytest.param("3.0.0", None, [], id="the target is older, and the project names no editor"),
    ],
)
def test_a_step_runs_from_its_editor_on(project, changed_by, to, editor, changed):
    if editor:
        project.write("ProjectSettings/ProjectVersion.txt", f"m_EditorVersion: {editor}\n")
    assert changed_by(Step("speed", rename_velocity, since_editor="6000.0"), to=to) == changed


def test_a_new_editor_does_not_run_a_step_of_a_later_release(project, changed_by):
    project.write("ProjectSettings/ProjectVersion.txt", "m_EditorVersion: 6000.0.23f1\n")
    assert changed_by(Step("speed", rename_velocity, since="3.0", since_editor="6000.0")) == []
