"""Tells which assembly Unity compiles a script into, and reads the references of an assembly definition."""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.suffixes import has_suffix

REFERENCES = re.compile(rb'"references"\s*:\s*\[([^\]]*)\]')
_PREDEFINED = "Assembly-CSharp"
_COMPILED_FIRST = ("Assets/Plugins/", "Assets/Standard Assets/", "Assets/Pro Standard Assets/")
_ASSEMBLY = re.compile(rb'"(?:name|reference)"\s*:\s*"([^"]*)"')
_NESTED_OBJECT = re.compile(rb"\[[^\]]*\]")


class Assemblies:
    """The assemblies of one project. A folder joins one with an `.asmdef`, which defines it, or with an `.asmref`."""

    def __init__(self, files: PlannedFiles) -> None:
        self._files = files

    def of(self, script: str) -> str:
        """Returns the name of the assembly that the script at this path belongs to."""
        if nearest := self._nearest_file(script):
            return self._named_by(nearest)
        name = f"{_PREDEFINED}-Editor" if "/editor/" in script.lower() else _PREDEFINED
        return f"{name}-firstpass" if script.startswith(_COMPILED_FIRST) else name

    def definition_of(self, script: str) -> str | None:
        """Returns the `.asmdef` of the script's assembly, or None if the project has none for it."""
        nearest = self._nearest_file(script)
        if nearest and has_suffix(nearest, ".asmref"):
            return self._definitions.get(self._named_by(nearest))
        return nearest

    def scripts_of(self, definition: str) -> list[str]:
        """Returns the scripts of the assembly that this `.asmdef` defines."""
        return self._scripts.get(definition, [])

    def is_own(self, name: str) -> bool:
        """Tells whether an assembly of this name is compiled from the project's own scripts."""
        return is_predefined(name) or name in self._names

    def _nearest_file(self, script: str) -> str | None:
        """Returns the `.asmdef` or `.asmref` in the script's folder, or else in the nearest one above it."""
        folder = script
        while folder := folder.rpartition("/")[0]:
            if folder in self._by_folder:
                return self._by_folder[folder]
        return None

    @cached_property
    def _by_folder(self) -> dict[str, str]:
        return {path.rpartition("/")[0]: path for path in self._files.with_suffix(".asmdef", ".asmref")}

    @cached_property
    def _names(self) -> set[str]:
        return set(map(self._named_by, self._by_folder.values()))

    @cached_property
    def _definitions(self) -> dict[str, str]:
        return {self._named_by(path): path for path in self._files.with_suffix(".asmdef")}

    @cached_property
    def _scripts(self) -> dict[str | None, list[str]]:
        scripts = defaultdict(list)
        for path in self._files.with_suffix(".cs"):
            scripts[self.definition_of(path)].append(path)
        return scripts

    def _named_by(self, path: str) -> str:
        name = self._files.fact(path, _assembly_in)
        definition = self._files.path_of(name.removeprefix("GUID:")) if name.startswith("GUID:") else None
        return self._files.fact(definition, _assembly_in) if definition else name


def is_predefined(assembly: str) -> bool:
    """Tells whether it is one of the assemblies for the scripts that have no assembly definition."""
    return assembly.startswith(_PREDEFINED)


def _assembly_in(definition: bytes) -> str:
    """Returns the assembly that an `.asmdef` defines, or that an `.asmref` refers to."""
    found = _ASSEMBLY.search(_NESTED_OBJECT.sub(b"", definition))  # Each of the version defines has a name too.
    return found[1].decode(errors="replace") if found else ""


class AssemblyReference(NamedTuple):
    name: str
    """An assembly's name, or `GUID:` and the GUID of its definition."""
    start: int
    end: int
    """The range from `start` to `end` includes the quotes."""


def references_in_assembly(source: bytes) -> list[AssemblyReference]:
    listed = REFERENCES.search(source)
    if not listed:
        return []
    quoted = re.compile(rb'"([^"]*)"').finditer(source, *listed.span(1))
    return [AssemblyReference(found[1].decode(errors="replace"), *found.span()) for found in quoted]
