"""Rewrites the code that hands brains to agents so that it hands them models, and marks what SetModel does besides."""

import json
from collections.abc import Iterator
from typing import Any

from migrator.agents.assembly import HEURISTIC_ONLY, AgentConfig
from migrator.csharp.calls import parameter_for
from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    as_operand,
    call_of,
    is_assigned,
    member_access,
    operator_of,
    receiver_of,
    string_literal,
    value_of,
    variable_given,
    without_brackets,
)
from migrator.csharp.flow import function_around, statement_of
from migrator.csharp.syntax import Node
from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.api import MODEL_BRAINS, MODEL_TYPES
from migrator.project.api_uses import SDK_WORDS
from migrator.rules.csharp_api.agent_code import INITIALIZE, OBSERVE, RESET, callback_around
from migrator.rules.csharp_api.old_settings import brain_field
from migrator.rules.csharp_api.own_methods import BEHAVIOR
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite
from migrator.wording import listed

_WITHOUT_ENDING = f"Set {BEHAVIOR}.Model instead."
_DECLARING = ("variable_declaration", "parameter", "property_declaration", "method_declaration", "foreach_statement")
_AROUND_A_TYPE = ("qualified_name", "array_type", "type_argument_list", "generic_name")


def retype_brains(rewrite: Rewrite) -> None:
    """Lets a script's Brain variables hold models, if it does no more than store, compare and hand out its brains."""
    uses = rewrite.uses
    # A script that never names ML-Agents may mean a library's Brain.
    for script in (script for script in rewrite.scripts if not uses.words(script.path).isdisjoint(SDK_WORDS)):
        types = list(filter(uses.is_sdk_type, script.identifiers(*MODEL_BRAINS)))
        holders = [next(node for node in name.ancestors() if node.kind not in _AROUND_A_TYPE) for name in types]
        if all(holder.kind in _DECLARING or _creates_collection(holder) for holder in holders) and not any(
            _needs_a_brain(rewrite, variable) for holder in holders for variable in _variables_of(holder)
        ):
            for name in types:
                rewrite.replace(access_of(name), "NNModel")


def _creates_collection(holder: Node) -> bool:
    is_generic = holder.kind == "object_creation_expression" and holder.part("type").kind == "generic_name"
    return is_generic or holder.kind == "array_creation_expression"


def _variables_of(holder: Node) -> list[Node]:
    if holder.kind == "variable_declaration":
        return holder.children("variable_declarator")
    return [holder] if holder.kind in _DECLARING else []


def _needs_a_brain(rewrite: Rewrite, variable: Node) -> bool:
    """Tells whether any script takes from the variable a member that a model lacks, or gives it a new brain."""
    if variable.kind == "foreach_statement":
        names = rewrite.uses.of_local(variable)
    else:
        names = rewrite.calls.references(variable)
    values = [value_of(variable), *(access_of(name).parent.field("right") for name in names if is_assigned(name))]
    if any(
        name.name in MODEL_BRAINS
        for value in values
        if value and not _creates_collection(value)
        for name in value.descendants("identifier")
    ):
        return True
    for value in (call_of(name) or access_of(name) for name in names):
        while value.parent.kind == "element_access_expression" and value.parent.field("expression") == value:
            value = value.parent
        taken = member_access(value)
        if taken and taken.name != "name" and rewrite.uses.is_a(rewrite.uses.type_of(value), MODEL_BRAINS):
            return True
    return False


def hand_out_models(rewrite: Rewrite) -> None:
    """Replaces `GiveBrain`, and an agent's `brain` where it meets a variable that now holds a model."""
    for name, call in rewrite.calls_of(AGENT, "GiveBrain"):
        for model in filter(lambda argument: _is_model(rewrite, argument), arguments_of(call)[:1]):
            rewrite.replace(name, "SetModel")
            rewrite.edit(call).wrap(model, f"{_behavior_name(rewrite, name, model)}, ")
    for name in rewrite.members(AGENT, "brain"):
        access = access_of(name)
        around = access.parent
        if is_assigned(name) and _is_model(rewrite, model := around.part("right")) and statement_of(around):
            edit = rewrite.edit(name, "Replaced the assignment of a brain with SetModel")
            edit.splice(name.start, model.start, f"SetModel({_behavior_name(rewrite, name, model)}, ")
            edit.wrap(model, "", ")")
        elif not is_assigned(name) and any(_is_model(rewrite, other) for other in _counterparts(access)):
            rewrite.replace(name, f"{BEHAVIOR}.Model")


def _counterparts(value: Node) -> list[Node]:
    """Returns what a value is compared with, or the variable that gets it."""
    if operator_of(value.parent) in ("==", "!="):
        return [side for side in value.parent.children() if side != value]
    variable = variable_given(value)
    return [value.parent if value.parent.kind == "variable_declarator" else variable] if variable else []


def _is_model(rewrite: Rewrite, value: Node) -> bool:
    return rewrite.uses.is_a(rewrite.uses.type_of(value), MODEL_TYPES)


def _behavior_name(rewrite: Rewrite, name: Node, model: Node) -> str:
    """Returns the code for the name that the trainer knew the brain by, and marks what a model cannot bring along."""
    brains = _brains_in(rewrite, model)
    reaching = [brain for source in _sources_of(rewrite, model) for brain in _brains_in(rewrite, source)]
    for text in (*_without_model(reaching), *_differences(rewrite, name, brains)):
        rewrite.to_review(name, text)
    names = {brain["name"] for brain in brains}
    if len(names) == 1:
        return string_literal(names.pop())
    text = "A brain also gave the agent its name for the trainer, and its sizes. Pass that name here, and check that"
    rewrite.to_review(name, f"{text} the agent's Behavior Parameters fit each model.")
    receiver = receiver_of(access_of(name))
    if receiver is None or receiver.kind in ("this", "base"):
        return f"{BEHAVIOR}.BehaviorName"
    # An expression with a call in it must not run twice.
    return f"{as_operand(model)}.name" if "(" in receiver.text else f"{receiver.text}.{BEHAVIOR}.BehaviorName"


def _brains_in(rewrite: Rewrite, value: Node) -> list[dict[str, Any]]:
    """Returns the brains that prefabs and scenes had saved in the field which this expression reads."""
    name = (value.field("expression") if value.kind == "element_access_expression" else None) or value
    fields = rewrite.uses.declarations(name.part("name")) if name.name else []
    saved = (rewrite.settings(rewrite.uses.class_around(field), brain_field(field.name)) for field in fields[:1])
    return [] if rewrite.uses.local(name.part("name")) else [json.loads(text) for texts in saved for text in texts]


def _sources_of(rewrite: Rewrite, value: Node) -> list[Node]:
    """Returns the value, and those that it can come from through parameters, local variables and `?:`."""
    sources = [value]
    for source in map(without_brackets, sources):
        local = rewrite.uses.local(source) if source.kind == "identifier" else None
        earlier = source.children()[1:] if source.kind == "conditional_expression" else []
        if local and local.kind == "parameter":
            method = local.parent.parent
            calls = filter(None, map(call_of, rewrite.calls.starts(method)))
            earlier = [one for call in calls for one in arguments_of(call) if parameter_for(method, one) == local]
        elif local and local.kind == "variable_declarator":
            assigned = (use.parent.field("right") for use in rewrite.uses.of_local(local) if is_assigned(use))
            earlier = list(filter(None, (value_of(local), *assigned)))
        sources += [one for one in earlier if one not in sources]
    return sources


def _without_model(brains: list[dict[str, Any]]) -> Iterator[str]:
    for name, decision in sorted({(brain["name"], brain["decision"]) for brain in brains if "decision" in brain}):
        yield (
            f"For the brain {name}, the script {decision} chose the actions. This now passes no model, so the agent's "
            f"Heuristic runs instead. Call {decision}.Decide there."
        )
    if names := sorted({brain["name"] for brain in brains if not brain["has_model"] and "decision" not in brain}):
        yield (
            f"{listed(names)} had no model, so this passes none. Give the field one, or set the agent's "
            "Behavior Type to Default, which trains or else calls Heuristic."
        )


def _differences(rewrite: Rewrite, name: Node, brains: list[dict[str, Any]]) -> Iterator[str]:
    configs = [saved.config for saved in rewrite.saved.agents_of(rewrite.uses.owner_of(name))]
    have_models = bool(brains) and all(brain["has_model"] for brain in brains)
    if have_models and any(config.behavior_type == HEURISTIC_ONLY for config in configs):
        yield "An agent whose Behavior Type is Heuristic Only ignores its model. Set the type to Default here too."
    own = {(_vector_size(config), *config.listed_actions[:1]) for config in configs}
    for brain in brains:
        if own - {(brain["observations"], Actions(brain["continuous"], tuple(brain["branches"])))}:
            yield (
                f"{brain['name']} also gave the agent its sizes, which SetModel does not. Some Behavior Parameters of "
                "this agent have other sizes than that brain, so copy the brain's into them."
            )


def _vector_size(config: AgentConfig) -> int:
    sensors = config.presumed_shape.sensors if config.presumed_shape else ()
    return sum(sensor.shape[0] for sensor in sensors if sensor.is_vector_observation and sensor.shape)


def mark_model_changes(rewrite: Rewrite) -> None:
    """Marks each change of model that now ends an episode under way, or that throws."""
    for name, _ in rewrite.calls_of(AGENT, "SetModel", "GiveModel"):
        if callback_around(rewrite, name, INITIALIZE):
            if rewrite.release.since("1.4"):
                text = f"SetModel now throws within Initialize, where the agent has no sensors yet. {_WITHOUT_ENDING}"
                rewrite.mark_change("1.4", name, text)
        elif name.name == "SetModel" and not rewrite.comes_from_before(name, "0.11"):
            continue
        elif callback_around(rewrite, name, OBSERVE):
            rewrite.to_review(name, f"SetModel calls CollectObservations, which can be running here. {_WITHOUT_ENDING}")
        elif not _is_being_set_up(rewrite, name):
            text = (
                "SetModel also ends the episode without a reset, zeroes its reward and drops a request for a decision."
            )
            rewrite.to_review(name, f"{text} To change only the model, set {BEHAVIOR}.Model.")


def _is_being_set_up(rewrite: Rewrite, name: Node) -> bool:
    """Tells whether the agent has no episode under way: it has just been created, started or reset."""
    function = function_around(name)
    earlier = (other for other in function.descendants("identifier") if other.start < name.start) if function else ()
    if receiver_of(access_of(name)) and any(other.name in ("Instantiate", "AddComponent") for other in earlier):
        return True
    setting_up = ("Awake", "OnEnable", "Start", "InitializeAcademy", *RESET)
    return all(entry.name in setting_up for entry in rewrite.calls.entries(name))
