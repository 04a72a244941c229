"""Follows the help of the findings about the editor, the packages and what else an opened project meets."""

from migrator.mlagents.components import GRID, INPUT_ACTUATOR
from tests.migrator.advice.following import (
    SCENE,
    UNITY_6,
    UPGRADE,
    Case,
    add,
    agent,
    delete,
    each,
    edit,
    follow,
    holds,
    install,
    its_command,
    restore,
    script,
    write,
)
from tests.projects import game_object

MANIFEST, EDITOR = "../Packages/manifest.json", "../ProjectSettings/ProjectVersion.txt"
EXTENSIONS = "com.unity.ml-agents.extensions"
IMPORTER = '[ScriptedImporter(1, "onnx")] class Importer : ScriptedImporter { }\n'
FONT = 'void Start() { Resources.GetBuiltinResource<Font>("Arial.ttf"); }'
GUI_TEXT = "--- !u!132 &5\nGUIText:\n  m_Text: Score\n"
on_2, on_4 = install("2.0.1", "2022.3.20f1"), install("4.1.0")


def with_package(name, version, release="2.0.1", editor=UNITY_6):
    return install(release, editor, **{name: version})


def without_line(name, version):
    return edit(MANIFEST, f',\n    "{name}": "{version}"', "")


CASES = [
    Case("release-fault", install("4.0.3"), "--to 4.1.0", its_command()),
    Case("editor-too-new", install("3.0.0", "6000.1.12f1"), "--to 4.1.0", its_command()),
    Case("editor-too-old", install("4.1.0", "2022.3.20f1"), "Open the project in Unity 6000.0", on_4),
    Case("editor-unknown", delete(EDITOR), "Open the project in Unity 6000.0", restore(EDITOR), UPGRADE),
    Case("two-engines", with_package("com.unity.sentis", "2.1.0"), "Remove", without_line("com.unity.sentis", "2.1.0")),
    Case(
        "two-engines",
        add("Importer.cs", IMPORTER),
        "overrideExts",
        edit("Importer.cs", '"onnx"', 'null, new[] { "onnx" }'),
    ),
    Case(
        "module-removed",
        with_package("com.unity.modules.vr", "1.0.0", "4.1.0", "6000.5.0f1"),
        "Remove this line",
        without_line("com.unity.modules.vr", "1.0.0"),
    ),
    Case("duplicate-library", add("Google.Protobuf.dll", "code"), "Delete this copy", delete("Google.Protobuf.dll")),
    Case(
        "package-guid-taken",
        [write("Grid.cs", ""), write("Grid.cs.meta", f"fileFormatVersion: 2\nguid: {GRID.guid}\n")],
        "out of Assets",
        delete("Grid.cs"),
    ),
    Case(
        "input-system-missing",
        agent((INPUT_ACTUATOR.guid, "")),
        "com.unity.inputsystem",
        with_package("com.unity.inputsystem", "1.7.0"),
    ),
    Case(
        "package-unusable",
        with_package("com.studio.tools", "file:../../gone"),
        "remove the entry",
        without_line("com.studio.tools", "file:../../gone"),
        UPGRADE,
    ),
    Case(
        "package-manual-step",
        with_package(EXTENSIONS, "0.3.1-preview", "1.9.1", "2022.3.20f1"),
        "Set this entry to",
        lambda game: game.do(edit(MANIFEST, "0.3.1-preview", game.finding.help.split('"')[1])),
        "--to 2.1.0-exp.1",
        outcome=holds(MANIFEST, f"?path={EXTENSIONS}#release_18"),
    ),
    Case(
        "tensorflow-leftover",
        write("csc.rsp", "-define:ENABLE_TENSORFLOW\n"),
        "Remove it from this line",
        write("csc.rsp", ""),
        UPGRADE,
    ),
    Case(
        "tensorflow-leftover",
        add("TensorFlowSharp.dll", "code"),
        "Delete the plugin",
        delete("TensorFlowSharp.dll"),
        UPGRADE,
    ),
    Case(
        "plays-differently",
        script("Label", body=FONT),
        "LegacyRuntime.ttf",
        edit("Label.cs", "Arial", "LegacyRuntime"),
        UPGRADE,
    ),
    Case(
        "plays-differently",
        [on_2, add(SCENE, game_object(1, []) + GUI_TEXT)],
        "on a canvas",
        [edit(SCENE, GUI_TEXT, ""), write(EDITOR, f"m_EditorVersion: {UNITY_6}\n")],
        UPGRADE,
        beside=("editor-too-old",),
    ),
]


@each(CASES)
def test_the_help_cures_the_finding(case, game):
    follow(case, game)
