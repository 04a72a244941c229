"""Carries each agent's Reset On Done into the field that its class has been given for it."""

from functools import partial

from migrator.mlagents.api import RESETS_FIELD
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.saved_value import keys_of, value_at
from migrator.unity.text.search import Search

_OLD_PATH = "agentParameters.resetOnDone"
_ANY_VALUE, _IS_OFF = Search(b"resetOnDone"), Search(b" resetOnDone: 0")


def carry_reset_on_done(planner: Planner) -> None:
    context, before = planner.context, planner.original_context
    if context.has_been_before("0.14"):
        paths = context.rewritable - planner.failed.keys()
        planner.edit_assets((path for path in paths if before.files.fact(path, _has_value)), partial(_edit, before))


def _has_value(content: bytes) -> bool:
    return _ANY_VALUE.search(content) is not None


def _edit(before: Context, context: Context, edit: AssetEdit) -> None:
    """An earlier rule has removed the old values, so they are read from the file as it was `before`."""
    old_file, message = LoadedPrefab(before.files, before.files.asset(edit.asset.path)), f"Set {RESETS_FIELD}"
    for old, _ in old_file.asset.matching(_IS_OFF):
        agent = edit.prefab.find(old.file_id) if value_at(old.fields, keys_of(_OLD_PATH)) == "0" else None
        if agent and _has_field(context, old.script) and RESETS_FIELD not in agent.document.fields:
            edit.fields_of(agent.document)[RESETS_FIELD] = "0"
            edit.describe_change(agent.document.location(), f"{message} to the agent's Reset On Done")
    for instance in edit.prefab.instances:
        old_overrides = old_file.index.instances[instance.file_id].overrides
        for override in (override for override in old_overrides if override.path == _OLD_PATH):
            source_id = override.target.file_id
            agent = edit.prefab.find_in(instance, source_id)
            is_set = any(other.path == RESETS_FIELD for other in instance.overrides_of(source_id))
            if agent and _has_field(context, agent.document.script) and not is_set:
                edit.add_override(instance, source_id, RESETS_FIELD, override.value)
                edit.describe_change(instance.document.location(), f"{message} to the instance's Reset On Done")


def _has_field(context: Context, script: str) -> bool:
    own = context.classes.of_script(script)
    return own is not None and RESETS_FIELD in own.fields
