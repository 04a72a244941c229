"""Replaces the members of Agent that did not simply get a new name."""

from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    as_operand,
    member_around,
    member_taken,
    parameters_of,
    receiver_of,
)
from migrator.rules.csharp_api.academy_class import does_nothing
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_SUCCESSORS = {
    "maxStep": "MaxStep",
    "numberOfActionsBetweenDecisions": "GetComponent<DecisionRequester>().DecisionPeriod",
}
_WITHIN_A_STEP = ("AgentAction", "CollectObservations", "Heuristic")
_NEEDS_NO_BRACKETS = ("argument", "variable_declarator", "assignment_expression", "parenthesized_expression")


def replace_agent_parameters(rewrite: Rewrite) -> None:
    for name in rewrite.members(AGENT, "agentParameters"):
        access = access_of(name)
        old, receiver = member_taken(access), receiver_of(access)
        if old == "maxStep" and rewrite.uses.is_hidden(name, "MaxStep"):
            rewrite.replace(access.parent, f"((Agent){as_operand(receiver) if receiver else 'this'}).MaxStep")
        elif new := _SUCCESSORS.get(old):
            edit = rewrite.edit(name, f"Replaced agentParameters.{old} with {new}")
            edit.splice(name.start, access.parent.end, new)


def use_step_count(rewrite: Rewrite) -> None:
    """Replaces `GetStepCount()` with `StepCount`, less one where the old count was one behind.

    Before 0.14 the count rose after the action. Now it rises before the observations.
    """
    for name, call in rewrite.calls_of(AGENT, "GetStepCount"):
        entries = rewrite.calls.entries(member_around(call)) if rewrite.comes_from_before(call, "0.14") else set()
        is_within_step = {entry.name in _WITHIN_A_STEP for entry in entries}
        edit = rewrite.edit(name, "Replaced GetStepCount() with StepCount")
        edit.splice(name.start, call.end, "StepCount")
        if is_within_step == {True} and call.parent.kind in _NEEDS_NO_BRACKETS:
            edit.wrap(call, "", " - 1")
        elif is_within_step == {True}:
            edit.wrap(call, "(", " - 1)")
        elif True in is_within_step:
            rewrite.to_review(call, "While the agent observes or acts, StepCount is one more than GetStepCount was.")


def use_cumulative_reward(rewrite: Rewrite) -> None:
    for name in rewrite.members(AGENT, "GetReward"):
        rewrite.replace(name, "GetCumulativeReward")
        rewrite.to_review(name, "GetReward gave the reward since the last decision. This gives the whole episode's.")


def remove_empty_on_done(rewrite: Rewrite) -> None:
    for method in rewrite.overrides(AGENT, "AgentOnDone"):
        if does_nothing(method) and all(map(method.contains, rewrite.calls.references(method))):
            rewrite.edit(method, "Removed the empty AgentOnDone").remove(method)


def drop_text_actions(rewrite: Rewrite) -> None:
    """Removes the text and custom actions, which were further parameters of `AgentAction`."""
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
