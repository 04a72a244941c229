"""Tells which assembly Unity compiles a script into, and reads the references of an assembly definition."""

import re
from functools import cached_property
from typing import NamedTuple

from migrator.unity.files.planned_files import PlannedFiles

REFERENCES = re.compile(rb'"references"\s*:\s*\[([^\]]*)\]')
_PREDEFINED = "Assembly-CSharp"
_COMPILED_FIRST = ("Assets/Plugins/", "Assets/Standard Assets/", "Assets/Pro Standard Assets/")
_ASSEMBLY = re.compile(rb'"(?:name|reference)"\s*:\s*"([^"]*)"')
_NESTED_OBJECT = re.compile(rb"\[[^\]]*\]")


class Assemblies:
    def __init__(self, files: PlannedFiles) -> None:
        self._files = files

    def of(self, script: str) -> str:
        """Returns the name of the assembly that the script at this path belongs to."""
        folder = script
        while folder := folder.rpartition("/")[0]:
            if folder in self._by_folder:
                return self._by_folder[folder]
        name = f"{_PREDEFINED}-Editor" if "/editor/" in script.lower() else _PREDEFINED
        return f"{name}-firstpass" if script.startswith(_COMPILED_FIRST) else name

    def is_own(self, name: str) -> bool:
        """Tells whether an assembly of this name is compiled from the project's own scripts."""
        return is_predefined(name) or name in self._by_folder.values()

    @cached_property
    def _by_folder(self) -> dict[str, str]:
        return {path.rpartition("/")[0]: self._named_by(path) for path in self._files.with_suffix(".asmdef", ".asmref")}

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
