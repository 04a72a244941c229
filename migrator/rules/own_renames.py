"""Renames in the user's own scripts: an agent's `[FormerlySerializedAs]`, and those that migrate.toml lists."""

from migrator.context import Context
from migrator.mlagents.components import AGENT
from migrator.rules.field_renames import RULE
from migrator.rules.rewrite import Rewrite
from migrator.unity.asset import Document


def listed_renames(context: Context, script: str) -> dict[str, str]:
    """Unity knows nothing of these, so overrides must move with their source."""
    listed = context.settings.renames
    classes = context.identity.own_classes(script) if listed else ()
    return {old: new for one in classes for old, new in listed.get(one.name, {}).items()}


def renames_of(context: Context, document: Document) -> dict[str, str]:
    """New names by old ones."""
    is_agent = context.identity.layout_of(document) is AGENT
    classes = context.identity.own_classes(document.script) if is_agent else ()
    declared = {old: new for one in classes for old, new in one.former_names.items()}
    if declared:
        in_use = {member["name"] for one in classes for member in one.members} | {one.name for one in AGENT.fields}
        declared = {old: new for old, new in declared.items() if old not in in_use}
    return declared | listed_renames(context, document.script)


def apply(context: Context, rewrite: Rewrite, document: Document) -> None:
    for old, new in renames_of(context, document).items():
        if (
            old in document.script_fields
            and old in (fields := rewrite.edit_script_fields(document))
            and new not in fields
        ):
            fields.rename(old, new)
            is_listed = old in listed_renames(context, document.script)
            rewrite.retires.update([old] if is_listed else [])
            source = "migrate.toml lists" if is_listed else "the agent's script declares"
            rewrite.changed(RULE, document.location(old), f"Renamed {old} to {new}, as {source}")
