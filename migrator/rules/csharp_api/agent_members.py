"""Replaces the members of Agent that did not simply get a new name."""

from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    is_declared_here,
    member_taken,
    parameters_of,
)
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.academy_class import does_nothing
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_PARAMETERS = {
    "maxStep": "maxStep",
    "numberOfActionsBetweenDecisions": "GetComponent<DecisionRequester>().DecisionPeriod",
}
_WITHIN_A_STEP = ("AgentAction", "CollectObservations", "Heuristic")


def replace_members(rewrite: Rewrite) -> None:
    for name in rewrite.members(AGENT, "agentParameters"):
        access = access_of(name)
        if new := _PARAMETERS.get(member_taken(access)):
            new = "MaxStep" if new == "maxStep" and not rewrite.uses.is_hidden(name, "MaxStep") else new
            edit = rewrite.edit(name, f"Replaced agentParameters.{member_taken(access)} with {new}")
            if new == "maxStep":
                edit.replace(
                    access.parent, f"((Agent){access.source.removesuffix('agentParameters')[:-1] or 'this'}).MaxStep"
                )
            else:
                edit.splice(name.start, access.parent.end, new)
    for name, call in rewrite.calls_of(AGENT, "GetStepCount"):
        _use_step_count(rewrite, name, call)
    for name in rewrite.members(AGENT, "GetReward"):
        rewrite.replace(name, "GetCumulativeReward")
        rewrite.to_review(
            name, "GetReward gave the reward since the last decision. This gives that of the whole episode."
        )
    for method in rewrite.overrides(AGENT, "AgentOnDone"):
        if does_nothing(method) and all(map(method.contains, rewrite.calls.references(method))):
            rewrite.edit(method, "Removed the empty AgentOnDone").remove(method)
    for name in rewrite.named("OnMessageReceived"):
        if is_declared_here(name) and rewrite.uses.is_member_of(name, ["SideChannel"]):
            for modifier in (modifier for modifier in name.parent.children("modifier") if modifier.text == "public"):
                rewrite.replace(modifier, "protected")


def _use_step_count(rewrite: Rewrite, name: Node, call: Node) -> None:
    """Before 0.14 the count rose after the action. Now it rises before the observations."""
    method = call.enclosing("method_declaration")
    entries = rewrite.calls.entries(method) if method and rewrite.comes_from_before("0.14") else set()
    within = [entry.name in _WITHIN_A_STEP for entry in entries]
    is_one_ahead = bool(within) and all(within)
    edit = rewrite.edit(name, f"Replaced GetStepCount() with StepCount{' - 1' * is_one_ahead}")
    edit.splice(name.start, call.end, "StepCount")
    if is_one_ahead:
        stands_alone = call.parent.kind in (
            "argument",
            "variable_declarator",
            "assignment_expression",
            "parenthesized_expression",
        )
        edit.wrap(call, *(("", " - 1") if stands_alone else ("(", " - 1)")))
    elif any(within):
        rewrite.to_review(call, "While the agent observes or acts, StepCount is one more than GetStepCount was.")


def drop_text_actions(rewrite: Rewrite) -> None:
    """Text and custom actions were further parameters of AgentAction."""
    passed_on = []
    for name, call in rewrite.calls_of(AGENT, "AgentAction"):
        first, *others = arguments_of(call) or [call]
        if others:
            rewrite.edit(name, "Dropped the text action").splice(first.end, others[-1].end, "")
            passed_on += others
    for method in rewrite.overrides(AGENT, "AgentAction"):
        first, *others = parameters_of(method) or [method]
        if others:
            rewrite.edit(method, "Dropped the text action").splice(first.end, others[-1].end, "")
        for use in (use for parameter in others for use in rewrite.uses.of_local(parameter) if use not in passed_on):
            rewrite.to_fix(use, f"{use.name} is gone, because there are no text or custom actions. Use a side channel.")
