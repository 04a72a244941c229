"""Reads how Unity compiles a project's scripts: the defined symbols, and which warnings are errors."""

import json
import re
from functools import partial

from migrator.csharp.conditions import Conditions, holds
from migrator.csharp.syntax import Node, Script
from migrator.findings import Location
from migrator.mlagents.editors import NEWEST_EDITOR, Editor
from migrator.unity.files.assemblies import Assemblies
from migrator.unity.files.planned_files import PlannedFiles

_PLAYER_SETTINGS = "ProjectSettings/ProjectSettings.asset"
_OLDEST_EDITOR = "2017.1"
_OPTIONS_FILE = "csc.rsp"
_NEVER_COMPILED = ("Assets/StreamingAssets/", "Assets/WebGLTemplates/")
_DESKTOP_DEFINES = re.compile(rb"scriptingDefineSymbols:\r?\n(?:    .*\n)*?    (?:1|Standalone): (.*(?:\n      .*)*)")
_OPTION = re.compile(r"(?i)(?<!\S)[-/](warnaserror[+-]?|nowarn|define|d)(?::(\S+))?(?!\S)")
_VERSION_SYMBOL = re.compile(r"UNITY_(\d|\d{4})(?:_(\d{1,2}))?(?:_(\d{1,3}))?(_OR_NEWER)?")
_DESKTOPS = ("WIN", "OSX", "LINUX")
_IN_EVERY_EDITOR = """
    UNITY_EDITOR UNITY_EDITOR_64 UNITY_64 UNITY_STANDALONE UNITY_ASSERTIONS DEBUG TRACE ENABLE_MONO CSHARP_7_3_OR_NEWER
    CSHARP_7_OR_LATER NET_STANDARD NET_STANDARD_2_0 NET_STANDARD_2_1 UNITY_INCLUDE_TESTS
"""


class CompilerOptions:
    def __init__(self, files: PlannedFiles) -> None:
        self._files, self._assemblies = files, Assemblies(files)
        self._conditions: dict[tuple[Script, str], list[Conditions]] = {}

    def is_compiled(self, node: Node, editor: str) -> bool | None:
        """Tells whether this editor compiles the node when it opens the project on Windows, macOS or Linux.

        Returns None for code that it passes over, but compiles for another platform or with other symbols.
        """
        script = node.script
        if script.path.startswith(_NEVER_COMPILED):
            return False
        if (script, editor) not in self._conditions:
            defined = {*_IN_EVERY_EDITOR.split(), *self._own_symbols(script.path)}
            on_desktops = [defined | {f"UNITY_EDITOR_{one}", f"UNITY_STANDALONE_{one}"} for one in _DESKTOPS]
            settings = [partial(_is_defined, Editor(editor), symbols) for symbols in (None, *on_desktops)]
            constraint = self._constraint_on(script.path)
            self._conditions[script, editor] = [
                Conditions(script.source, symbols, holds(constraint, symbols)) for symbols in settings
            ]
        anywhere, *desktops = (conditions.is_on(node.start) for conditions in self._conditions[script, editor])
        if any(desktops):
            return True
        return False if anywhere is False else None

    def may_be_switched_off(self, node: Node) -> bool:
        """Tells whether an editor may pass over the node, because of its version or of the project's symbols."""
        return not all(self.is_compiled(node, editor) for editor in (_OLDEST_EDITOR, NEWEST_EDITOR))

    def where_warning_is_error(self, script: str, number: int) -> Location | None:
        """Returns the line of the csc.rsp that makes this warning an error in the script, or None if it is not one."""
        path, found = self._options_file(script), None
        for line, option, values in self._options_in(path):
            is_named = str(number) in (value.upper().removeprefix("CS").lstrip("0") for value in values)
            if option == "nowarn" and is_named:
                return None
            if option.startswith("warnaserror") and (is_named or not values):
                found = None if option.endswith("-") else Location(path, line)
        return found

    def _own_symbols(self, script: str) -> list[str]:
        options = self._options_in(self._options_file(script))
        defined = (value for _, option, values in options if option in ("define", "d") for value in values)
        return [*self._files.fact(_PLAYER_SETTINGS, _desktop_symbols).split(), *defined]

    def _constraint_on(self, script: str) -> str:
        """Returns the condition under which the script's assembly is compiled, written as for an `#if`."""
        definition = self._assemblies.definition_of(script)
        return self._files.fact(definition, _constraint_in) if definition else "true"

    def _options_file(self, script: str) -> str:
        """Returns the csc.rsp beside the script's assembly definition, or else the one directly in Assets."""
        definition = self._assemblies.definition_of(script)
        own = definition and f"{definition.rpartition('/')[0]}/{_OPTIONS_FILE}"
        return own if own and self._files.exists(own) else f"Assets/{_OPTIONS_FILE}"

    def _options_in(self, path: str) -> list[tuple[int, str, list[str]]]:
        """Returns each option of a csc.rsp that matters here, with its line and its values."""
        lines = self._files.fact(path, _text).split("\n") if self._files.exists(path) else []
        return [
            (number, found[1].lower(), re.findall(r"\w+", found[2] or ""))
            for number, line in enumerate(lines, 1)
            for found in _OPTION.finditer(line.partition("#")[0])
        ]


def _is_defined(editor: Editor, defined: set[str] | None, symbol: str) -> bool | None:
    """Tells whether the editor defines a symbol. Without `defined`, only those for Unity's version are known."""
    if found := _VERSION_SYMBOL.fullmatch(symbol):
        version = ".".join(filter(None, found.groups()[:3]))
        return editor.since(version) if found[4] else f"{editor}.".startswith(f"{version}.")
    return None if defined is None else symbol in defined


def _constraint_in(definition: bytes) -> str:
    """Returns an `.asmdef`'s define constraints and platforms as one condition."""
    try:
        settings = json.loads(_text(definition))
        conditions = [f"({one})" for one in settings.get("defineConstraints") or () if one.strip()]
        included, excluded = settings.get("includePlatforms") or ["Editor"], settings.get("excludePlatforms") or []
        if "Editor" not in included or "Editor" in excluded:
            conditions.append("!UNITY_EDITOR")
    except (ValueError, AttributeError, TypeError):  # Unity cannot read it either, and says so.
        return "true"
    return " && ".join(conditions) or "true"


def _desktop_symbols(settings: bytes) -> str:
    found = _DESKTOP_DEFINES.search(settings)
    return b" ".join(re.findall(rb"\w+", found[1])).decode() if found else ""


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")
