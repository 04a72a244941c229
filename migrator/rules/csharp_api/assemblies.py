"""Updates the references of assembly definitions, by name or by GUID, as each file has them."""

import json
import re
from itertools import pairwise

from migrator.mlagents.api import ASSEMBLY_GUID, ENGINE_NAMESPACES, assembly_references, moved_assembly
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.project.json_text import JsonText
from migrator.project.sdk_copy import own_scripts, sdk_academies, sdk_files
from migrator.project.unreadable_scripts import is_text
from migrator.unity.files.assemblies import REFERENCES, Assemblies, references_in_assembly
from migrator.unity.suffixes import has_suffix


def update_assemblies(planner: Planner) -> None:
    context = planner.context
    paths = own_scripts(context.files, context.files.with_suffix(".asmdef"))
    if not paths:
        return
    needs = _Needs(context)
    for path in paths:
        if planner.may_write(path) and not context.is_left_out(path) and is_text(context.files, path):
            source = context.files.read(path)
            old = [reference.name for reference in references_in_assembly(source)]
            new = needs.references(path, old)
            if new != old and (content := _with_references(source, new)):
                listed = REFERENCES.search(source)
                line = source.count(b"\n", 0, listed.start() if listed else 0) + 1
                changes = [(line, f"Removed the reference {name}") for name in old if name not in new]
                changes += [(line, f"Added the reference {name}") for name in new if name not in old]
                planner.edit_file(path, content, changes)


class _Needs:
    """Works out which assemblies the team's own have to refer to in the target release."""

    def __init__(self, context: Context) -> None:
        files = self._files = context.files
        self._release, self._assemblies = context.target.release, Assemblies(files)
        copied = (path for path in sdk_files(files) if has_suffix(path, ".asmdef") and "Barracuda" not in path)
        self._retired = {f"GUID:{files.project.guid_of(path)}": f"GUID:{ASSEMBLY_GUID}" for path in copied}
        academies = [] if context.skips("sdk-copy") else sdk_academies(files)
        self._holding_copy = set(map(self._assemblies.of, academies))

    def references(self, definition: str, old: list[str]) -> list[str]:
        """Returns the new references of the `.asmdef` at this path."""
        moved = [moved_assembly(name, self._release) or self._retired.get(name, name) for name in old]
        new = [name for index, name in enumerate(moved) if name == old[index] or name not in (*old, *moved[:index])]
        of_agents, of_engine = assembly_references(self._release)
        if self._loses_the_copy(definition, old):
            _add_reference(new, *of_agents)
        if (new != old or not set(of_agents).isdisjoint(new)) and self._names_engine(definition):
            _add_reference(new, *of_engine)
        return new

    def _loses_the_copy(self, definition: str, references: list[str]) -> bool:
        """Tells whether the assembly has ML-Agents through a copy that is retired: its own, or one it refers to."""
        by_guid = filter(None, (self._files.path_of(name.removeprefix("GUID:")) for name in references))
        return not self._holding_copy.isdisjoint([*references, *map(self._assemblies.of, (definition, *by_guid))])

    def _names_engine(self, definition: str) -> bool:
        namespace = re.compile(rb"\b%s\b" % ENGINE_NAMESPACES[self._release.engine].encode())
        scripts = (path for path in self._assemblies.scripts_of(definition) if is_text(self._files, path))
        return any(namespace.search(self._files.read(path)) for path in scripts)


def _add_reference(references: list[str], by_name: str, by_guid: str) -> None:
    """Adds a reference unless it is there, in the form that the first one has."""
    if by_name not in references and by_guid not in references:
        references.append(by_guid if references and references[0].startswith("GUID:") else by_name)


def _with_references(source: bytes, names: list[str]) -> bytes | None:
    """Returns the file with these references, in the layout that the old list had, or None if it is not JSON."""
    old = references_in_assembly(source)
    if not old:
        return _with_first_references(source, names)
    before = source[: old[0].start]
    first_gap = b"," + (before[len(before.rstrip()) :] or b" ")
    gaps = [source[one.end : other.start] for one, other in pairwise(old)]
    gaps += [gaps[-1] if gaps else first_gap] * len(names)
    listed = b"".join(gap + f'"{name}"'.encode() for gap, name in zip([b"", *gaps], names, strict=False))
    return before + listed + source[old[-1].end :]


def _with_first_references(source: bytes, names: list[str]) -> bytes | None:
    if empty := REFERENCES.search(source):
        return source[: empty.start(1)] + json.dumps(names)[1:-1].encode() + source[empty.end(1) :]
    try:
        definition = JsonText(source)
    except ValueError:  # Unity cannot read it either, and says so.
        return None
    definition.add("references", value=names)
    return definition.to_bytes()
