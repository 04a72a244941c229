"""Replaces the members of Agent that did not simply get a new name."""

from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    as_operand,
    called_name,
    is_written,
    member_taken,
    needs_brackets,
    operator_of,
    parameters_of,
    receiver_of,
    with_brackets,
)
from migrator.csharp.flow import statement_of
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite
from migrator.rules.csharp_api.step_counts import keep_step_count

_SUCCESSORS = {
    "maxStep": "MaxStep",
    "numberOfActionsBetweenDecisions": "GetComponent<DecisionRequester>().DecisionPeriod",
}
_REQUESTER = "GetComponent<DecisionRequester>()"
_WITHOUT_EFFECT = ("ToString", "Format", "Join", "Concat", "ToJson", "ToArray", "ToList", "Select", "nameof")


def replace_agent_parameters(rewrite: Rewrite) -> None:
    for name in rewrite.members(AGENT, "agentParameters"):
        access = access_of(name)
        old, receiver = member_taken(access), receiver_of(access)
        if old == "maxStep" and rewrite.uses.is_hidden(name, "MaxStep"):
            rewrite.replace(access.parent, f"((Agent){as_operand(receiver) if receiver else 'this'}).MaxStep")
        elif new := _SUCCESSORS.get(old):
            edit = rewrite.edit(name, f"Replaced agentParameters.{old} with {new}")
            edit.splice(name.start, access.parent.end, new)
            agents = rewrite.saved.agents_of(rewrite.uses.owner_of(name))
            if old != "maxStep" and any(agent.decision_period is None for agent in agents):
                rewrite.to_review(name, "An agent that decides on demand has no Decision Requester. Test for null.")
        elif old == "onDemandDecision":
            _replace_on_demand(rewrite, access.parent, access.text.removesuffix(name.text))


def _replace_on_demand(rewrite: Rewrite, setting: Node, agent: str) -> None:
    """Rewrites `onDemandDecision`, which now means that there is no Decision Requester. `agent` ends in its dot."""
    requester, around = f"{agent}{_REQUESTER}", with_brackets(setting).parent
    if not is_written(setting):
        test, node = (
            (" != null", around)
            if around.text.startswith("!") and around.kind == "prefix_unary_expression"
            else (" == null", setting)
        )
        rewrite.replace(node, f"({requester}{test})" if needs_brackets(node, "==") else requester + test)
    elif (statement := statement_of(around)) and operator_of(around) == "=" and "(" not in agent:
        removing = f"{'' if rewrite.is_unity_object(setting) else 'UnityEngine.Object.'}Destroy({requester});"
        adding = [f"if ({requester} == null)", f"\t{agent}gameObject.AddComponent<DecisionRequester>();"]
        value = around.part("right").text
        either = [f"if ({value})", f"\t{removing}", f"else {adding[0]}", adding[1]]
        edit = rewrite.edit(setting, "Replaced onDemandDecision with the Decision Requester's presence")
        edit.replace_statement(statement, {"true": [removing], "false": adding}.get(value, either))
        if value != "true":
            rewrite.to_review(statement, "A new Decision Requester decides every 5 steps. Give it the agent's period.")


def use_step_count(rewrite: Rewrite) -> None:
    for name, call in rewrite.calls_of(AGENT, "GetStepCount"):
        rewrite.edit(name, "Replaced GetStepCount() with StepCount").splice(name.start, call.end, "StepCount")
        keep_step_count(rewrite, call, "StepCount")


def use_cumulative_reward(rewrite: Rewrite) -> None:
    for name in rewrite.members(AGENT, "GetReward"):
        rewrite.replace(name, "GetCumulativeReward")
        rewrite.to_review(name, "GetReward gave the reward since the last decision. This gives the whole episode's.")


def drop_text_observations(rewrite: Rewrite) -> None:
    """Removes `SetTextObs`, since no model read the text. A call that makes the text stays, as it may do more."""
    for _, call in rewrite.calls_of(AGENT, "SetTextObs"):
        statement, text = statement_of(call), next(iter(arguments_of(call)), call)
        inner = (called_name(one).name for one in call.part("arguments").descendants("invocation_expression"))
        has_effect = any(name not in _WITHOUT_EFFECT for name in inner) or any(
            map(is_written, text.descendants("identifier"))
        )
        if statement is None or any(statement.descendants("comment")):
            continue
        edit = rewrite.edit(call, "Removed a text observation, which no model read")
        if not has_effect:
            edit.remove(statement)
        else:
            edit.replace(call, text.text if text.kind == "invocation_expression" else f"_ = {text.text}")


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
