"""Gives the property paths of overrides the names that their fields have in the target."""

from migrator.mlagents.components import AGENT
from migrator.mlagents.layouts import Layout
from migrator.mlagents.on_deserialize import owns_max_step
from migrator.planning.component_edit import OverrideEdit
from migrator.unity.prefabs.instances import Override


def rename_paths(overridden: OverrideEdit) -> None:
    layout = overridden.layout
    if layout is None:
        return
    by_path = {override.path: override for override in overridden.own}
    # Of two overrides that get the same path, the later one is in effect, so it is renamed first.
    for override in reversed(overridden.own):
        if new_path := _new_path(overridden, override, layout):
            _rename(overridden, override, new_path, by_path.get(new_path))
            by_path.setdefault(new_path, override)


def is_users_field(overridden: OverrideEdit, layout: Layout, key: str) -> bool:
    """Tells whether a key that the package once used names a field of the user's subclass."""
    document = overridden.component.document
    if layout is AGENT and key == "maxStep" and key in document.script_fields:
        return owns_max_step(document.script_fields)
    return key in overridden.context.script_types.own_fields(document.script)


def _new_path(overridden: OverrideEdit, override: Override, layout: Layout) -> str | None:
    new_path = layout.path_in(overridden.context.target.release, override.path)
    if new_path == override.path or is_users_field(overridden, layout, override.key):
        return None
    known = layout[override.key]
    if not known.lacks_formerly_serialized_as:
        return new_path if overridden.is_rewritable else None
    values = overridden.values(layout)
    if not values.is_dead(override):
        return new_path if _moves_with_source(overridden, override) else None
    if override.value != values.get(known.name):
        overridden.report_dead(override, override.value, values.get(known.name))
    return None


def _moves_with_source(overridden: OverrideEdit, override: Override) -> bool:
    """Tells whether to rename the override now. Unity does not follow this rename, so it goes with its source."""
    is_source_old = override.key in overridden.component.document.script_fields
    return overridden.source_is_rewritable if is_source_old else overridden.is_rewritable


def _rename(overridden: OverrideEdit, override: Override, new_path: str, newer: Override | None) -> None:
    edit = overridden.edit
    old_name, new_name = override.path.partition(".Array")[0], new_path.partition(".Array")[0]
    if newer is None:
        edit.entry_of(override)["propertyPath"] = new_path
        edit.describe_change(override.location(), f"Renamed an override of {old_name} to {new_name}")
        return
    edit.remove_override(override)
    edit.describe_change(override.location(), f"Removed an override of {old_name} that stood beside its successor")
    if (override.value, override.reference) != (newer.value, newer.reference):
        overridden.report_conflict(override, _value_text(override), new_path, _value_text(newer))


def _value_text(override: Override) -> str:
    reference = override.reference
    if reference:
        return f"object {reference.file_id} {reference.guid}".strip()
    return override.value or "nothing"
