"""Lists the scripts and the classes that a file's objects name, without parsing the file."""

import re
from collections.abc import Iterator

from migrator.serialization.follow import type_in_registry
from migrator.serialization.type_names import SavedType, type_in_identifier, type_in_override
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.text.asset import Asset
from migrator.unity.text.search import Search, following
from migrator.unity.text.yaml_parse import ParseError, parse

_SCRIPT = re.compile(
    rb"\{fileID: 11500000,\s+guid: (\w{32}),\s+type: 3\}\s+m_Name:.*\s+m_EditorClassIdentifier:[ \t]*+(.*)|"
    rb"\{fileID: 11500000,\s+guid: (\w{32})"
)
_REGISTRY_TYPE = Search(b" type: {class: ", rb"[^}]*\}")
_OVERRIDDEN_TYPE = Search(b"managedReferences[", rb"-?\d+\]'?\s+value: (.+(?:\n {8}.*)*)")


def linked_scripts(files: PlannedFiles, path: str) -> dict[str, SavedType | None]:
    """Returns the GUID of each script that a file's objects have, with the class that they name, if any does."""
    return {guid: type_in_identifier(named) for guid, named in files.fact(path, _identifiers).items()}


def managed_types(files: PlannedFiles, path: str) -> Iterator[tuple[int, SavedType]]:
    """Yields each class that a file's managed references have, with the first line that names it."""
    for written, line in files.fact(path, _managed_types).items():
        try:
            value = parse(written)["value"]
        except ParseError:  # The damaged object is reported by whatever has to read it.
            continue
        if saved := type_in_override(value) if isinstance(value, str) else type_in_registry(value):
            yield line, saved


def _identifiers(content: bytes) -> dict[str, str]:
    identifiers: dict[str, str] = {}
    for found in sorted(set(following(b"\n  m_Script: ", _SCRIPT, content, group=0))):
        guid, named, alone = _SCRIPT.findall(found)[0]
        script = (guid or alone).decode().lower()
        identifiers[script] = identifiers.get(script) or named.decode(errors="replace").strip("'\"\r ")
    return identifiers


def _managed_types(content: bytes) -> dict[str, int]:
    starts: dict[bytes, int] = {}
    for found in _REGISTRY_TYPE.finditer(content):
        starts.setdefault(found[0].removeprefix(b" type: "), found.start())
    for found in _OVERRIDDEN_TYPE.finditer(content):
        starts.setdefault(found[1], found.start(1))
    asset = Asset("", content)
    return {f"value: {text.decode(errors='replace')}": asset.line_at(start) for text, start in starts.items()}
