"""Checks the editor's version, and looks for what the TensorFlowSharp plugin leaves behind."""

import os
import re
from pathlib import Path

from migrator.findings import Finding, Location, note, warning
from migrator.mlagents.releases import Release, is_older
from migrator.planning.results import Plan
from migrator.project.context import Context

_VERSION_FILE = "ProjectSettings/ProjectVersion.txt"
_EDITOR_VERSION = re.compile(r"m_EditorVersion: *((\d{1,4}\.\d{1,4})\S*)")
_DEFINE = re.compile(r"\bENABLE_TENSORFLOW\b")
_DEFINED_IN = ("ProjectSettings/ProjectSettings.asset", "Assets/csc.rsp", "Assets/mcs.rsp")
_PLUGIN = re.compile(r"(TensorFlowSharp[\w.]*\.dll|(lib)?tensorflow(_framework|-core)?\.(dll|so|a|dylib|bundle))", re.I)


def check_editor(context: Context, _plan: Plan) -> list[Finding]:
    """Tells an upgrade whether the editor is new enough, and what is left of the TensorFlowSharp plugin."""
    if not context.is_upgrade:
        return []
    root = context.files.project.root
    return [*_editor_findings(root, context.target.release), *_tensorflow_findings(root)]


def _editor_findings(root: Path, target: Release) -> list[Finding]:
    where = Location(_VERSION_FILE)
    needs = f"ML-Agents {target} needs Unity {target.min_unity} or later"
    found = _EDITOR_VERSION.search(_text_of(root / _VERSION_FILE))
    if not found:
        message = f"{needs}, and the project's editor version cannot be read from this file."
        return [note("editor-unknown", where, message, "Check the version in Unity Hub.")]
    if not is_older(found[2], target.min_unity):
        return []
    message = f"{needs}; the project was last opened in {found[1]}."
    return [warning("editor-too-old", where, message, f"Install Unity {target.min_unity} or later for this project.")]


def _tensorflow_findings(root: Path) -> list[Finding]:
    defines = [
        warning(
            "tensorflow-leftover",
            Location(path, number),
            "ENABLE_TENSORFLOW is still defined. It switched on the TensorFlowSharp plugin, which is no longer used.",
            "Remove it from the scripting define symbols.",
        )
        for path in _DEFINED_IN
        for number, line in enumerate(_text_of(root / path).split("\n"), 1)
        if _DEFINE.search(line)
    ]
    plugins = [
        warning(
            "tensorflow-leftover",
            Location(path),
            "This belongs to the TensorFlowSharp plugin, which ML-Agents no longer uses. It is why an iOS build "
            "fails to load libtensorflow.",
            "Delete the plugin once the project's .bytes models are converted, unless your own code calls it.",
        )
        for path in _plugin_files(root)
    ]
    return defines + plugins


def _plugin_files(root: Path) -> list[str]:
    found = []
    for folder, folders, files in os.walk(root / "Assets"):
        folders[:] = [name for name in folders if not name.startswith(".") and not name.endswith("~")]
        found += [Path(folder, name) for name in (*folders, *files) if _PLUGIN.fullmatch(name)]
    return sorted(path.relative_to(root).as_posix() for path in found)


def _text_of(file: Path) -> str:
    try:
        return file.read_bytes().decode(errors="replace")
    except OSError:
        return ""
