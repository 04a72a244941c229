"""Moves an agent's step limit, which left `agentParameters.maxStep` in ML-Agents 0.14 and became `MaxStep` in 0.16."""

from migrator.findings import warning
from migrator.mlagents.components import AGENT
from migrator.mlagents.layouts import is_in, name_in
from migrator.mlagents.on_deserialize import STEP_FLAG, step_limit_key, takes_nested_limit
from migrator.planning.component_edit import ComponentEdit, OverrideEdit
from migrator.project.context import Context
from migrator.rules.field_renames.overrides import is_users_field
from migrator.unity.text.asset import Document
from migrator.unity.text.values import Block, as_block, as_int

_PARAMETERS = "agentParameters"
_NESTED_PATH = f"{_PARAMETERS}.maxStep"


def move_limit(component: ComponentEdit) -> bool:
    """Moves the step limit to the target's field. Returns False if the agent has to stay as it is."""
    if _shadows_limit(component.context, component.document):
        message = "The agent's script has a MaxStep of its own, which Unity would take for the step limit."
        help = "Rename that field in the script, in this file and in its overrides, then run again."
        component.edit.findings.append(warning("field-conflict", component.location_of("MaxStep"), message, help))
        return False
    fields, release = component.fields, component.release
    key, name = step_limit_key(fields), name_in(AGENT["MaxStep"], release)
    is_nested = takes_nested_limit(fields)
    if key == "maxStep":
        fields.rename(key, name)
        component.describe_change(f"Renamed maxStep to {name}", key)
    if _PARAMETERS not in fields and is_in(AGENT[_PARAMETERS], release):
        component.insert(fields, AGENT, AGENT[_PARAMETERS], Block(maxStep="0"))
        component.describe_change("Added agentParameters with its default")
    if fields.get(STEP_FLAG) != "1" and is_in(AGENT[STEP_FLAG], release):
        fields.pop(STEP_FLAG, None)
        component.insert(fields, AGENT, AGENT[STEP_FLAG], "1")
        component.describe_change("Marked the step limit as upgraded", _PARAMETERS)
    if key is None:
        component.insert(fields, AGENT, AGENT["MaxStep"], "0")
    if is_nested:
        fields[step_limit_key(fields) or name] = str(as_int(as_block(fields.get(_PARAMETERS)).get("maxStep", "0")))
        component.edit.dead_override_paths.add(_NESTED_PATH)
        component.describe_change(f"Moved the step limit from {_NESTED_PATH} to {name}", _PARAMETERS, "maxStep")
    elif key is None:
        component.describe_change(f"Added {name} with its default")
    return True


def translate_override(overridden: OverrideEdit) -> None:
    old = next((override for override in reversed(overridden.own) if override.path == _NESTED_PATH), None)
    document, limit = overridden.component.document, AGENT["MaxStep"]
    if old is None or _shadows_limit(overridden.context, document):
        return
    name = name_in(limit, overridden.context.target.release)
    paths = [path for path in reversed(limit.names) if path != "maxStep" or not is_users_field(overridden, AGENT, path)]
    new = next((override for path in paths for override in reversed(overridden.own) if override.path == path), None)
    is_source_moving = takes_nested_limit(document.script_fields) and overridden.source_is_rewritable
    if new:
        if new.value != old.value:
            overridden.report_conflict(old, old.value, name, new.value)
    elif not takes_nested_limit(document.script_fields):
        in_effect = overridden.values(AGENT).get(limit.name)
        if in_effect != old.value:
            overridden.report_dead(old, old.value, in_effect)
    elif is_source_moving:
        overridden.edit.add_override(overridden.instance, overridden.source_id, name, old.value)
    if is_source_moving:
        for override in overridden.own:
            if override.path == _NESTED_PATH:
                overridden.edit.remove_override(override)
        overridden.edit.describe_change(old.location(), f"Replaced an override of {_NESTED_PATH} with one of {name}")


def _shadows_limit(context: Context, document: Document) -> bool:
    """Tells whether the agent's one `MaxStep` is the user's own, from before the package took that name."""
    keys = list(document.script_fields)
    is_foreign = "MaxStep" in keys and keys[keys.index("MaxStep") - 1] != STEP_FLAG
    return is_foreign and "MaxStep" in context.script_types.own_fields(document.script)
