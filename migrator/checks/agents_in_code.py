"""Notes where a script creates an agent or gives it a model, since no prefab or scene shows such an agent."""

from collections.abc import Iterator

from migrator.csharp.expressions import added_types, call_of
from migrator.csharp.uses import Uses
from migrator.findings import Finding, Location, note
from migrator.project.context import Context
from migrator.project.sdk_copy import own_scripts
from migrator.results import Plan

_SETTERS = ("SetModel", "GiveModel")
_AGENT_PARTS = ("Agent", "BehaviorParameters")
_HELP = "Try each such model with `migrate-model check MODEL --agent PREFAB`."


def check_agents_in_code(context: Context, _plan: Plan) -> Iterator[Finding]:
    if not context.options.validate:
        return
    files, selection = context.files, context.selection
    named = [path for path in files.with_suffix(".cs") if selection.is_whole_project or path in selection.named]
    likely = [path for path in named if not context.is_left_out(path) and files.fact(path, _may_create_agent)]
    if not likely:
        return
    uses = Uses(context.script_types.scripts)
    for path in own_scripts(files, likely):
        for name in uses.scripts.script(path).identifiers("AddComponent", *_SETTERS):
            call, where = call_of(name), Location(path, name.line)
            if call and name.name in _SETTERS and uses.is_member_of(name, ["Agent"]):
                message = "This script gives an agent a model while the game runs. That pairing was not checked."
                yield note("agent-from-code", where, message, _HELP, name.name)
            elif call and any(uses.is_a(uses.type_named(added), _AGENT_PARTS) for added in added_types(call)):
                message = "This script creates an agent while the game runs. That agent was not checked."
                yield note("agent-from-code", where, message, "Make it a prefab to have it checked.", name.name)


def _may_create_agent(source: bytes) -> bool:
    return b"AddComponent" in source or any(name.encode() in source for name in _SETTERS)
