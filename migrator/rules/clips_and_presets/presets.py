"""Renames the properties in presets of ML-Agents' components. A preset silently skips a property that is gone."""

import re

from migrator.findings import Location, warning
from migrator.mlagents.components import AGENT, BEHAVIOR
from migrator.mlagents.layouts import Layout, is_in, name_in
from migrator.mlagents.on_deserialize import SIZES, SPACE, SPEC
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.wording import listed

_SCRIPT = re.compile(rb"m_ManagedTypePPtr: \{fileID: -?\d+,\s+guid: (\w{32})")
_PROPERTY = re.compile(rb"(?m)^ +propertyPath: '?([\w.\[\]]+)")
_OLD_LIMIT = "agentParameters.maxStep"


def rename_preset_properties(planner: Planner) -> None:
    context = planner.context
    for path in context.files.with_suffix(".preset"):
        script = context.files.fact(path, _script_of)
        layout = context.script_types.layout_of_script(script) if script else None
        if layout and planner.may_write(path) and not context.is_left_out(path):
            _upgrade(planner, path, script, layout)


def _script_of(preset: bytes) -> str:
    found = _SCRIPT.search(preset)
    return found[1].decode().lower() if found else ""


def _upgrade(planner: Planner, path: str, script: str, layout: Layout) -> None:
    context = planner.context
    content, own = context.files.read(path), context.script_types.own_fields(script)
    properties = {found[1].decode(): found for found in _PROPERTY.finditer(content)}
    pieces, position, changes, lost = [], 0, [], dict[str, int]()
    for old, found in properties.items():
        if old.partition(".")[0] in own:
            continue
        new, line = _new_path(context, layout, old, set(properties)), content.count(b"\n", 0, found.start()) + 1
        if new != old and new not in properties:
            pieces += [content[position : found.start(1)], new.encode()]
            position = found.end(1)
            changes.append((line, f"Renamed {old} to {new} in a preset"))
        if _has_lost_its_effect(context, layout, old, set(properties)):
            lost.setdefault(new.partition(".Array")[0], line)
    if changes:
        planner.edit_file(path, b"".join([*pieces, content[position:]]), changes)
    if lost:
        message = f"This preset sets {listed(lost)}, which ML-Agents {context.target.release} no longer reads."
        help = "Set up one component in the Inspector as you want it, and save the preset again from there."
        planner.report(warning("preset-outdated", Location(path, min(lost.values())), message, help))


def _new_path(context: Context, layout: Layout, old: str, paths: set[str]) -> str:
    limit = AGENT["MaxStep"]
    if layout is AGENT and old == _OLD_LIMIT and paths.isdisjoint(limit.names):
        return name_in(limit, context.target.release)
    return layout.path_in(context.target.release, old)


def _has_lost_its_effect(context: Context, layout: Layout, path: str, paths: set[str]) -> bool:
    release = context.target.release
    if layout is AGENT:
        return path == "brain" or (path.startswith("agentParameters.") and path != _OLD_LIMIT)
    fields = [known for _, known in layout.fields_along(path) if known]
    if layout is BEHAVIOR and any(known.name in (SIZES, SPACE) for known in fields):
        return release.since("1.7") and not any(SPEC in other for other in paths)
    return any(known.removed_in and not is_in(known, release) for known in fields)
