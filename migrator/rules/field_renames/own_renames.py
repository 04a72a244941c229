"""Renames fields of the user's own scripts, as `[FormerlySerializedAs]` on an agent or migrate.toml says."""

from migrator.mlagents.components import AGENT
from migrator.mlagents.on_deserialize import step_limit_key
from migrator.planning.component_edit import ComponentEdit
from migrator.project.context import Context
from migrator.unity.text.asset import Document


def listed_renames(context: Context, script: str) -> dict[str, str]:
    """Returns the renames that migrate.toml lists for a script.

    Unity knows nothing of these, so overrides must be renamed together with their source.
    """
    listed = context.settings.renames
    if not listed:
        return {}
    classes = context.script_types.own_classes(script)
    return {old: new for own_class in classes for old, new in listed.get(own_class.name, {}).items()}


def renames_of(context: Context, document: Document) -> dict[str, str]:
    """Returns the new names by the old ones."""
    return _declared_renames(context, document) | listed_renames(context, document.script)


def _declared_renames(context: Context, document: Document) -> dict[str, str]:
    """Returns the renames in an agent's `[FormerlySerializedAs]`, except of names that a field has today."""
    script_types = context.script_types
    if not script_types.scripts.former_names or script_types.layout_of(document) is not AGENT:
        return {}
    classes = script_types.own_classes(document.script)
    declared = {old: new for own_class in classes for old, new in own_class.former_names.items()}
    if not declared:
        return {}
    in_use = {*script_types.own_fields(document.script), *(known.name for known in AGENT.fields)}
    return {old: new for old, new in declared.items() if old not in (*in_use, step_limit_key(document.script_fields))}


def rename_fields(component: ComponentEdit) -> None:
    context, document = component.context, component.document
    for old, new in renames_of(context, document).items():
        if old not in document.script_fields or new in component.fields:
            continue
        component.fields.rename(old, new)
        if is_listed := old in listed_renames(context, document.script):
            component.edit.dead_override_paths.add(old)
        source = "migrate.toml lists" if is_listed else "the agent's script declares"
        component.describe_change(f"Renamed {old} to {new}, as {source}", old)
