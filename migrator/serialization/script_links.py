"""Lists the scripts and the classes that a file's objects name, without parsing the file."""

import re
from collections.abc import Iterator
from typing import TypedDict

from migrator.serialization.follow import type_in_registry
from migrator.serialization.type_names import SavedType, type_in_identifier, type_in_override
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.text.asset import Asset
from migrator.unity.text.search import Search, following
from migrator.unity.text.yaml_parse import ParseError, parse

_SCRIPT = re.compile(rb"\{fileID: 11500000,\s+guid: (\w{32})(?:[^}]*\}\s+m_Name:.*\s+m_EditorClassIdentifier:(.*))?")
_REGISTRY_TYPE = Search(b" type: {class: ", rb"[^}]*\}")
_OVERRIDDEN_TYPE = Search(b"managedReferences[", rb"-?\d+\]'?\s+value: (.+(?:\n {8}.*)*)")


class _Links(TypedDict):
    scripts: dict[str, str]
    """The `m_EditorClassIdentifier` for each script's GUID."""
    managed: dict[str, int]
    """The YAML text of each managed reference's class, with the first line that has it."""


def linked_scripts(files: PlannedFiles, path: str) -> dict[str, SavedType | None]:
    """Returns the GUID of each script that a file's objects have, with the class that they name, if any does."""
    return {guid: type_in_identifier(named) for guid, named in files.fact(path, _links_in)["scripts"].items()}


def managed_types(files: PlannedFiles, path: str) -> Iterator[tuple[int, SavedType]]:
    """Yields each class that a file's managed references have, with the first line that names it."""
    for written, line in files.fact(path, _links_in)["managed"].items():
        try:
            value = parse(f"value: {written}")["value"]
        except ParseError:  # The damaged object is reported by whatever has to read it.
            continue
        if saved := type_in_override(value) if isinstance(value, str) else type_in_registry(value):
            yield line, saved


def _links_in(content: bytes) -> _Links:
    scripts: dict[str, str] = {}
    for guid, named in sorted(_SCRIPT.findall(b"\n".join(set(following(b"\n  m_Script: ", _SCRIPT, content, 0))))):
        script = guid.decode().lower()
        scripts[script] = scripts.get(script) or named.decode(errors="replace").strip("'\"\r ")
    starts: dict[bytes, int] = {}
    for found in _REGISTRY_TYPE.finditer(content):
        starts.setdefault(found[0].removeprefix(b" type: "), found.start())
    for found in _OVERRIDDEN_TYPE.finditer(content):
        starts.setdefault(found[1], found.start(1))
    line_at = Asset("", content).line_at
    managed = {text.decode(errors="replace"): line_at(start) for text, start in starts.items()}
    return _Links(scripts=scripts, managed=managed)
