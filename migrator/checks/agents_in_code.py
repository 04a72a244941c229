"""Looks at the scripts that create an agent or give it a model, since no prefab or scene shows such an agent."""

from collections.abc import Iterator
from dataclasses import replace

from migrator.agents.assembly import AgentConfig, AssembledAgent
from migrator.agents.behavior_search import find_agents
from migrator.checks.trial import judged_with
from migrator.csharp.expressions import (
    added_types,
    arguments_of,
    call_of,
    has_named_argument,
    is_assigned,
    is_own_member,
)
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Uses
from migrator.findings import Finding, Location, note
from migrator.project.context import Context
from migrator.project.sdk_copy import own_scripts
from migrator.results import ModelResult, Plan
from migrator.unity.text.asset import AssetError
from migrator.unity.text.values import BadValueError, references_in
from migrator.wording import model_command

_SETTERS = ("SetModel", "GiveModel")
_AGENT_PARTS = ("Agent", "BehaviorParameters")
_MISFITS = ("observation-mismatch", "action-mismatch")


def check_agents_in_code(context: Context, plan: Plan) -> Iterator[Finding]:
    if not context.options.validate:
        return
    files, selection = context.files, context.selection
    named = [path for path in files.with_suffix(".cs") if selection.checks(path)]
    likely = [path for path in named if not context.is_left_out(path) and files.fact(path, _may_create_agent)]
    if not likely:
        return
    uses = Uses(context.script_types.team_scripts)
    for path in own_scripts(files, likely):
        for name in uses.scripts.script(path).identifiers("AddComponent", *_SETTERS):
            call, where = call_of(name), Location(path, name.line)
            if call and name.name in _SETTERS and uses.is_member_of(name, ["Agent"]):
                yield from _given_models(context, plan, uses, name, call)
            elif call and any(uses.is_a(uses.type_named(added), _AGENT_PARTS) for added in added_types(call)):
                message = "This script creates an agent while the game runs. That agent was not checked."
                yield note("agent-from-code", where, message, "Make it a prefab to have it checked.", name.name)


def _given_models(context: Context, plan: Plan, uses: Uses, name: Node, call: Node) -> Iterator[Finding]:
    """Checks the models that an agent gives itself from one of its own fields, and notes any other such call."""
    where, field = Location(name.script.path, name.line), _field_with_models(uses, name, call)
    pairs = list(_agents_and_models(context, plan, name.script.path, field)) if field else []
    if not pairs or not all(model and model.facts for _, model in pairs):
        message = "This script gives an agent a model while the game runs. That pairing was not checked."
        command = model_command("check", "MODEL", "--agent", context.files.project.root, "--behavior", "NAME")
        yield note("agent-from-code", where, message, f"Try each such model with `{command}`.", name.name)
    for agent, model in pairs:
        if model is None:
            continue
        (result,) = judged_with(context, [agent], model)
        for misfit in (found for found in result.findings if found.code in _MISFITS):
            message = f"{where} gives this agent the model in its field {field}. {misfit.message}"
            yield replace(misfit, severity="warning", message=message, subject=f"{result.file_id} {field}")


def _field_with_models(uses: Uses, name: Node, call: Node) -> str | None:
    """Returns the `easy` of `SetModel("Jump", easy)` or `SetModel("Jump", easy[level])`, if no code replaces it."""
    arguments = arguments_of(call)
    if not is_own_member(name) or len(arguments) < 2 or has_named_argument(call):
        return None
    given = arguments[1].part("expression") if arguments[1].kind == "element_access_expression" else arguments[1]
    field = given.part("name")
    if field.kind != "identifier" or not is_own_member(field) or uses.local(field):
        return None
    return None if any(map(is_assigned, uses.scripts.identifiers(field.name))) else field.name


def _agents_and_models(
    context: Context, plan: Plan, script: str, field: str
) -> Iterator[tuple[AssembledAgent, ModelResult | None]]:
    """Yields each agent with that script, once with each model in its field. An unchecked model is None."""
    files, types, models = context.files, context.script_types, {model.path: model for model in plan.models}
    holders = files.project.dependents(types.scripts.heirs([script]), context.selection.checked)
    seen = set[tuple[str, AgentConfig, str]]()
    for agent in find_agents(context, holders).agents:
        guid, owner = agent.config.agent_script, agent.component.game_object
        if not (guid and owner and any(own.path == script for own in types.own_classes(guid))):
            continue
        component = next(component for component in owner.components if component.document.script == guid)
        try:
            references = [reference for _, reference in references_in(component.fields.get(field, ""))]
        except (AssetError, BadValueError):
            yield agent, None
            continue
        for reference in references:
            if reference and (key := (agent.where.path, agent.config, reference.guid)) not in seen:
                seen.add(key)
                yield agent, models.get(files.path_of(reference.guid) or "")


def _may_create_agent(source: bytes) -> bool:
    return b"AddComponent" in source or any(name.encode() in source for name in _SETTERS)
