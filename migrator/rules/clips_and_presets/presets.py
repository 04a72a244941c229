"""Reports the properties in presets of ML-Agents' components that have no effect any more.

Unity skips those without a word. The rule `field-renames` has renamed all that only got a new name.
"""

import re
from collections.abc import Collection

from migrator.findings import Location, warning
from migrator.mlagents.components import AGENT, BEHAVIOR
from migrator.mlagents.layouts import Layout, is_in
from migrator.mlagents.on_deserialize import SIZES, SPACE, SPEC
from migrator.mlagents.releases import Release
from migrator.planning.planner import Planner
from migrator.wording import listed

_SCRIPT = re.compile(rb"m_ManagedTypePPtr: \{fileID: -?\d+,\s+guid: (\w{32})")
_PROPERTY = re.compile(rb"(?m)^ +propertyPath: '?([\w.\[\]]+)")
_OLD_LIMIT = "agentParameters.maxStep"


def report_presets(planner: Planner) -> None:
    context = planner.context
    for path in context.files.with_suffix(".preset"):
        script = context.files.fact(path, _script_of)
        layout = context.script_types.layout_of_script(script) if script else None
        if layout and not context.is_left_out(path):
            _report(planner, path, script, layout)


def _script_of(preset: bytes) -> str:
    found = _SCRIPT.search(preset)
    return found[1].decode().lower() if found else ""


def _report(planner: Planner, path: str, script: str, layout: Layout) -> None:
    context, release = planner.context, planner.context.target.release
    content, own = context.files.read(path), context.script_types.own_fields(script)
    offsets = {found[1].decode(): found.start() for found in _PROPERTY.finditer(content)}
    lost = [
        name
        for name in offsets
        if name.partition(".")[0] not in own and _has_lost_its_effect(release, layout, name, offsets)
    ]
    if lost:
        fields = dict.fromkeys(name.partition(".Array")[0] for name in lost)
        where = Location(path, content.count(b"\n", 0, offsets[lost[0]]) + 1)
        message = f"This preset sets {listed(fields)}, which ML-Agents {release} no longer reads."
        help = "Set up one component in the Inspector as you want it, and save the preset again from there."
        planner.report(warning("preset-outdated", where, message, help))


def _has_lost_its_effect(release: Release, layout: Layout, path: str, paths: Collection[str]) -> bool:
    if layout is AGENT and path == _OLD_LIMIT:
        return not any(name in paths for name in AGENT["MaxStep"].names)
    if layout is AGENT:
        return path == "brain" or path.startswith("agentParameters.")
    fields = [known for _, known in layout.fields_along(path) if known]
    if layout is BEHAVIOR and any(known.name in (SIZES, SPACE) for known in fields):
        return release.since("1.7") and not any(SPEC in other for other in paths)
    return any(known.removed_in and not is_in(known, release) for known in fields)
