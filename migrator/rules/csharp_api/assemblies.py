"""Updates the references of assembly definitions, by name or by GUID, as each file has them."""

import json
import re
from itertools import pairwise
from pathlib import PurePosixPath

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
    for path in paths:
        if planner.may_write(path) and not context.is_left_out(path) and is_text(context.files, path):
            source = context.files.read(path)
            old = [reference.name for reference in references_in_assembly(source)]
            new = _new_references(context, path, old, paths)
            if new != old and (content := _with_references(source, new)):
                listed = REFERENCES.search(source)
                line = source.count(b"\n", 0, listed.start() if listed else 0) + 1
                changes = [(line, f"Removed the reference {name}") for name in old if name not in new]
                changes += [(line, f"Added the reference {name}") for name in new if name not in old]
                planner.edit_file(path, content, changes)


def _new_references(context: Context, path: str, old: list[str], assemblies: list[str]) -> list[str]:
    release, project = context.target.release, context.files.project
    copied = (own for own in sdk_files(context.files) if has_suffix(own, ".asmdef") and "Barracuda" not in own)
    retired = {f"GUID:{project.guid_of(own)}": f"GUID:{ASSEMBLY_GUID}" for own in copied}
    moved = [moved_assembly(name, release) or retired.get(name, name) for name in old]
    new = [name for index, name in enumerate(moved) if name == old[index] or name not in (*old, *moved[:index])]
    of_agents, of_engine = assembly_references(release)
    if set(of_agents).isdisjoint(new) and _loses_the_copy(context, path, old, assemblies):
        by_name, by_guid = of_agents
        new.append(by_guid if new and new[0].startswith("GUID:") else by_name)
    if new != old or not set(of_agents).isdisjoint(new):
        code = b"".join(context.files.read(script) for script in _scripts_of(context, path, assemblies))
        names_engine = re.search(rb"\b%s\b" % ENGINE_NAMESPACES[release.engine].encode(), code)
        if names_engine and set(of_engine).isdisjoint(new):
            by_name, by_guid = of_engine
            new.append(by_guid if new[0].startswith("GUID:") else by_name)
    return new


def _loses_the_copy(context: Context, path: str, references: list[str], assemblies: list[str]) -> bool:
    """Tells whether the assembly has ML-Agents through a copy that is retired: its own, or that of one it refers to."""
    files = context.files
    academies = [] if context.skips("sdk-copy") else sdk_academies(files)
    assembly_of = Assemblies(files).of
    holders = {assembly_of(academy) for academy in academies}
    reached = {files.path_of(name.removeprefix("GUID:")) or name for name in references}
    names = {assembly_of(name) if name in assemblies else name for name in (path, *reached)}
    return not holders.isdisjoint(names)


def _scripts_of(context: Context, assembly: str, assemblies: list[str]) -> list[str]:
    folder = f"{PurePosixPath(assembly).parent}/"
    inner = tuple(
        f"{PurePosixPath(other).parent}/" for other in assemblies if other.startswith(folder) and other != assembly
    )
    scripts = (
        path for path in context.files.with_suffix(".cs") if path.startswith(folder) and not path.startswith(inner)
    )
    return [path for path in scripts if is_text(context.files, path)]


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
