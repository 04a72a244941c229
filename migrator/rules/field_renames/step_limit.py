"""0.14 moved the step limit from `agentParameters.maxStep` to the agent, and 0.16 named it `MaxStep`."""

from migrator.findings import warning
from migrator.mlagents.components import AGENT
from migrator.mlagents.on_deserialize import STEP_FLAG, step_limit_key, takes_nested_limit
from migrator.planning.component_edit import ComponentEdit
from migrator.project.context import Context
from migrator.rules.field_renames.fields import RULE
from migrator.unity.asset import Document
from migrator.unity.values import Block, as_block, as_int

NESTED_PATH = "agentParameters.maxStep"


def shadows_limit(context: Context, document: Document) -> bool:
    """Whether the agent's one `MaxStep` is the user's own, from before the package took that name."""
    keys = list(document.script_fields)
    is_foreign = "MaxStep" in keys and keys[keys.index("MaxStep") - 1] != STEP_FLAG
    return is_foreign and "MaxStep" in context.script_types.own_fields(document.script)


def apply(component: ComponentEdit) -> None:
    if shadows_limit(component.context, component.document):
        message = "The agent's script has a MaxStep of its own, which Unity would take for the step limit."
        remedy = "Rename that field in the script, in this file and in its overrides, then run again."
        component.edit.findings.append(warning("field-conflict", component.at("MaxStep"), message, remedy))
        return
    fields = component.fields
    key, is_nested = step_limit_key(fields), takes_nested_limit(fields)
    if key == "maxStep":
        fields.rename(key, "MaxStep")
        component.changed(RULE, "Renamed maxStep to MaxStep", key)
    if "agentParameters" not in fields:
        component.insert(fields, AGENT, AGENT["agentParameters"], Block(maxStep="0"))
        component.changed(RULE, "Added agentParameters with its default")
    if fields.get(STEP_FLAG) != "1":
        fields.pop(STEP_FLAG, None)
        component.insert(fields, AGENT, AGENT[STEP_FLAG], "1")
        component.changed(RULE, "Marked the step limit as upgraded", "agentParameters")
    if key is None:
        component.insert(fields, AGENT, AGENT["MaxStep"], "0")
    if is_nested:
        fields["MaxStep"] = str(as_int(as_block(fields["agentParameters"]).get("maxStep", "0")))
        component.edit.dead_override_paths.add(NESTED_PATH)
        component.changed(RULE, f"Moved the step limit from {NESTED_PATH} to MaxStep", "agentParameters", "maxStep")
    elif key is None:
        component.changed(RULE, "Added MaxStep with its default")
