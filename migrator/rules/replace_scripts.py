"""The rule `replace-scripts` moves components and ScriptableObjects to the scripts that migrate.toml names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from migrator.findings import Finding, Location, error, warning
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.renames.entries import Entries
from migrator.renames.obstacles import obstacles
from migrator.renames.rename import RenameTable
from migrator.renames.replacements import Replacement, replacements
from migrator.renames.survey import Survey
from migrator.renames.value_files import value_files
from migrator.serialization.follow import Follower
from migrator.serialization.places import Group, Place
from migrator.serialization.reader import Reader, identifier_span
from migrator.serialization.saved_class import (
    ASSET_BASES,
    COMPONENT_BASES,
    SavedClass,
    can_load,
    type_text,
)
from migrator.serialization.spelling import read_name
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import MONO_BEHAVIOUR, SCRIPT_FILE_ID, Asset, Document
from migrator.unity.text.splices import Splice
from migrator.unity.text.values import shown_briefly

_SCRIPT_KEY = re.compile(
    rb"(?:\n  m_Script|m_ManagedTypePPtr|\sscript|propertyPath: m_Script\s+value:\s+objectReference): \Z"
)
_LONGEST_SCRIPT_KEY = 80


class _Link(NamedTuple):
    """One reference to the old script."""

    where: Location
    splices: list[Splice]
    is_component: bool | None
    """Whether the object with the script is on a GameObject. It is None if no object has the script here."""


def replace_scripts(planner: Planner) -> None:
    context = planner.context
    found = list(replacements(context))
    if context.selection.covers_scripts:
        planner.report(*(item for item in found if isinstance(item, Finding)))
    wanted = {item.old_guid: item for item in found if isinstance(item, Replacement)}
    if not wanted:
        return
    table = RenameTable(Entries(context).renames)
    moved = {guid: replacement.new for guid, replacement in wanted.items()}
    survey = Survey(context, Reader(context.files, Follower(context.classes, table.field_for), moved=moved))
    paths = value_files(context)
    users = [path for path in paths if not wanted.keys().isdisjoint(context.files.guids_in(path))]
    instances = context.files.project.dependents(users, paths)
    survey.search(sorted({*users, *instances}))
    survey.search_for_unreadable(paths)
    readable = sorted(set(users) - {file.path for file in survey.unreadable})
    splices = defaultdict[str, list[Splice]](list)
    for replacement in wanted.values():
        links = [link for path in readable for link in _links(context, path, replacement)]
        is_held, findings = _check(context, survey, replacement, links)
        planner.report(*findings)
        if not is_held and (writable := [link for link in links if planner.may_write(link.where.path)]):
            planner.report(*_values_without_field(context, survey, table, replacement))
            planner.report(*_fields_of_old_type(context, replacement))
            for link in writable:
                splices[link.where.path] += link.splices
    planner.splice_files(splices, lambda asset: splices[asset.path])


def _links(context: Context, path: str, replacement: Replacement) -> Iterator[_Link]:
    """Yields the references by which an object, a preset or a curve has the old script.

    A field can also refer to the script's file. Such a reference moves only once that file is gone.
    """
    asset, message = Asset(path, context.files.read(path)), f"Moved {replacement.name} to {replacement.new.name}"
    is_gone = not context.classes.scripts.path_of(replacement.old_guid)
    pattern = rb"\{fileID: %d,\s+guid: (%s)" % (SCRIPT_FILE_ID, replacement.old_guid.encode())
    for found in re.finditer(pattern, asset.content):
        key = _SCRIPT_KEY.search(asset.content, max(found.start() - _LONGEST_SCRIPT_KEY, 0), found.start())
        document = None if asset.path.endswith(".meta") else asset.document_at(found.start())
        in_behaviour = document is not None and document.class_id == MONO_BEHAVIOUR
        is_own_script = in_behaviour and key is not None and key[0].startswith(b"\n  m_Script")
        splices = [Splice(*found.span(1), replacement.new_guid.encode(), message)]
        where = Location(asset.path, asset.line_at(found.start()))
        if document and is_own_script:
            splices += _new_identifier(document, replacement.new)
            yield _Link(where, splices, None if document.is_stripped else bool(document.owner_id))
        elif is_gone or (key and not in_behaviour):
            yield _Link(where, splices, None)


def _new_identifier(document: Document, new: SavedClass) -> Iterator[Splice]:
    """Names the new class in `m_EditorClassIdentifier`, where the editor has named the old one."""
    span = identifier_span(document)
    old = read_name(document.asset.content[slice(*span)]) if span else ""
    separated = f":{new.full_name}" if "::" in old else f"{new.namespace}:{new.name}"
    if span and old and old != f"{new.assembly}:{separated}":
        yield Splice(*span, f"{new.assembly}:{separated}".encode())


def _check(
    context: Context, survey: Survey, replacement: Replacement, links: list[_Link]
) -> tuple[bool, list[Finding]]:
    """Tells whether the replacement must be held back, and returns the findings about that."""
    name, new = replacement.name, replacement.new
    kinds = {link.is_component for link in links}
    cause = ""
    if True in kinds and new.outside_base in ASSET_BASES:
        cause = f"it is a component, and {new.name} is a ScriptableObject"
    elif False in kinds and new.outside_base in COMPONENT_BASES:
        cause = f"it is a ScriptableObject, and {new.name} is a component"
    elif has_suffix(context.files.path_of(replacement.old_guid) or "", ".dll"):
        cause = "that is the GUID of a DLL, which does not say which of its classes is meant"
    if cause:
        message = f"{name} was not replaced, because {cause}."
        return True, [error("rename-refused", replacement.where, message, "Correct the entry, or remove it.", name)]
    unreadable = (file for file in survey.unreadable if file.may_hold(new, replacement.old_guid.__eq__))
    places = [(link.where, False) for link in links]
    return obstacles(context, f"move {name} to {new.name}", name, places, unreadable)


def _values_without_field(
    context: Context, survey: Survey, table: RenameTable, replacement: Replacement
) -> Iterator[Finding]:
    old = context.classes.of_script(replacement.old_guid)
    groups: Iterator[Group] = (group for in_file in survey.groups.values() for group in in_file)
    for place in (place for group in groups if group.script == replacement.old_guid for place in group.places):
        is_kept = place.kind == "default reference" or context.settings.excludes(place.where.path)
        if not is_kept and (cause := _why_no_field(place, old, replacement.new, table)):
            value = "a curve" if place.kind == "curve" else shown_briefly(place.value)
            message = f"{cause}. Unity will drop the value of {place.path}, which is {value}."
            help = f"To keep it, give {replacement.new.name} such a field or an entry in [renames] before Unity saves."
            yield warning("value-without-field", place.where, message, help, f"{replacement.name}.{place.path}")


def _fields_of_old_type(context: Context, replacement: Replacement) -> Iterator[Finding]:
    """Reports the fields that can refer to an object with the old script, but not to one with the new script."""
    classes, new = context.classes, replacement.new
    old = classes.of_script(replacement.old_guid)
    if old is None:
        return
    for left in (ancestor for ancestor in old.lineage if ancestor not in new.lineage):
        for saved in classes.fields_of_type(left):
            if saved.member and saved.owner != old and not context.is_left_out(saved.path):
                field = f"{saved.owner.name}.{saved.member['name']}"
                message = (
                    f"{field} has the type {type_text(saved.type)}, so Unity will drop its references to the objects "
                    f"that move from {old.name} to {new.name}."
                )
                help = f"If it refers to any, change its type to {new.name} or a base class of that before Unity saves."
                yield warning("field-of-old-type", Location(saved.path, saved.member["line"]), message, help, field)


def _why_no_field(place: Place, old: SavedClass | None, new: SavedClass, table: RenameTable) -> str:
    """Returns why the new script cannot take a value. It is empty if it can, or if the old one could not either."""
    for key, owner, _ in place.steps:
        if owner is None:
            continue
        saved, before = table.field_for(owner, key), old.field_for(key) if old and owner == new else None
        # A key that the old script lacks is a leftover, or belongs to a base class from a package that both share.
        is_judged = old is not None and (old.is_complete or old.outside_base == new.outside_base)
        if old and is_judged and owner == new and not before and not table.of(old, key):
            return ""
        if saved is None:
            base = "" if owner.is_complete else f", unless its base class {owner.outside_base} has"
            return f"{owner.name} has no field {key}{base}"
        if before and not can_load(saved.type, before.type):
            return f"{new.name}.{saved.key} has the type {type_text(saved.type)}, not {type_text(before.type)}"
    return ""
