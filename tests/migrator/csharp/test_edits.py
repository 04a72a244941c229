"""An edit is refused if it would damage the script, whichever step made it."""

import pytest

from migrator.csharp.edits import LineMap, ScriptEdit, UnsafeEditError
from migrator.csharp.syntax import Script
from migrator.rules.csharp_api import steps
from migrator.rules.csharp_api.step import Step
from tests.migrator.rules.csharp_api.upgrading import project_with

SOURCE = """using Unity.MLAgents;
class Bot : Agent
{
    void Go()
    {
        Move(1 /* metres */, "http://home"); // forward
        Turn(); // forward
    }
}
"""


def edited(*replacements):
    edit = ScriptEdit(Script("Bot.cs", SOURCE.encode()))
    for old, new in replacements:
        edit.splice(SOURCE.index(old), SOURCE.index(old) + len(old), new)
    return edit.result().decode()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param("1 /* metres */", "/* metres */ 2", id="a comment moves"),
        pytest.param('"http://home"', "null", id="a string only looks like a comment"),
        pytest.param("Turn();", "Turn(); /* left */", id="a comment is added"),
    ],
)
def test_an_edit_that_keeps_every_comment_is_made(old, new):
    assert edited((old, new)) == SOURCE.replace(old, new)


@pytest.mark.parametrize(
    "replacements",
    [
        pytest.param([("1 /* metres */", "2")], id="it loses a block comment"),
        pytest.param([("Turn(); // forward", "Turn();")], id="it loses one of two equal comments"),
        pytest.param([("/* metres */", "/* feet */")], id="it changes a comment"),
        pytest.param([("Turn()", "Turn(")], id="the script no longer parses"),
        pytest.param([("Turn()", "Spin()"), ("Turn", "Roll")], id="two edits overlap"),
    ],
)
def test_an_edit_is_refused_if(replacements):
    with pytest.raises(UnsafeEditError):
        edited(*replacements)


def test_an_upgrade_reports_a_refused_edit_and_leaves_the_script(tmp_path, monkeypatch):
    def drop_arguments(rewrite):
        for name in rewrite.named("Move"):
            rewrite.replace(name.parent, "Move()")

    monkeypatch.setattr(steps, "STEPS", [Step("drop-arguments", drop_arguments)])
    project = project_with(tmp_path, SOURCE, "2.0.1", None)
    findings = project.migrate(to="4.0.0").findings
    assert [(found.code, found.line) for found in findings if found.path == "Assets/Bot.cs"] == [("unproved-edit", 6)]
    assert project.text("Bot.cs") == SOURCE


def test_a_rewritten_line_is_traced_past_the_comments_and_blocks_added_around_it():
    earlier = b"void F(float[] a)\n{\n  a[0] = Best();\n  Log(a[0]);\n  a[1] = Best();\n  Done();\n}\n"
    later = (
        b"// TODO\n// more\nvoid F(in Buffers b)\n{\n  var a = b.All;\n  // TODO\n  a[0] = (int)Best();\n"
        b"  Log((float)a[0]);\n  // TODO\n  a[1] = (int)Best();\n  if (isOver)\n    Done();\n}\n"
    )
    assert [LineMap(earlier, later).earlier_line(line) for line in (3, 7, 8, 10, 12)] == [1, 3, 4, 5, 6]
