"""Looks, in an upgrade, for what the TensorFlowSharp plugin of the first releases leaves behind."""

import re
from collections.abc import Iterator
from pathlib import Path

from migrator.findings import Finding, Location, warning
from migrator.project.context import Context
from migrator.results import Plan
from migrator.unity.files.listing import unreadable
from migrator.unity.files.project_files import Project

_DEFINE = re.compile(rb"\bENABLE_TENSORFLOW\b")
_DEFINED_IN = ("ProjectSettings/ProjectSettings.asset", "Assets/csc.rsp", "Assets/mcs.rsp")
_PLUGIN = re.compile(
    r"Assets/(?:[^/]+/)*?(?i:TensorFlowSharp[\w.]*\.dll|(?:lib)?tensorflow(?:_framework|-core)?\.(?:dll|so|a|dylib|bundle))"
    r"(?=/|$)"
)


def check_tensorflow_plugin(context: Context, _plan: Plan) -> list[Finding]:
    if not context.is_upgrade:
        return []
    root, retired = context.files.project.root, context.files.moved_away
    defines = [finding for path in _DEFINED_IN for finding in _defines(root, path)]
    plugins = [
        warning(
            "tensorflow-leftover",
            Location(path),
            "This belongs to the TensorFlowSharp plugin, which ML-Agents no longer uses. It is why an iOS build "
            "fails to load libtensorflow.",
            "Delete the plugin once the project's .bytes models are converted, unless your own code calls it.",
        )
        for path in _plugin_files(context.files.project)
        if path not in retired and f"{path}.meta" not in retired
    ]
    return defines + plugins


def _plugin_files(project: Project) -> list[str]:
    """Returns the plugin's files. One for macOS is a folder, which stands for the files in it."""
    return sorted({found[0] for path in project.files if (found := _PLUGIN.match(path))})


def _defines(root: Path, path: str) -> Iterator[Finding]:
    try:
        lines = (root / path).read_bytes().split(b"\n")
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as failure:
        yield unreadable(path, failure)
        return
    message = "ENABLE_TENSORFLOW is still defined. It switched on the TensorFlowSharp plugin, which is no longer used."
    place = "this line" if path.endswith(".rsp") else "Project Settings > Player > Scripting Define Symbols"
    for number, line in enumerate(lines, 1):
        if _DEFINE.search(line):
            yield warning("tensorflow-leftover", Location(path, number), message, f"Remove it from {place}.")
