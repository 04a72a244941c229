"""Gives an agent class its own `Done`, where scripts ask `IsDone` or the agent stopped in place of a reset.

Both need the time between `Done` and the next step, which ML-Agents no longer has.
"""

from collections import defaultdict

from migrator.csharp.expressions import access_of, free_name, receiver_of
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Type
from migrator.rules.csharp_api.agent_code import UPDATES, agent_classes, first_own_class, is_same_game, methods_of
from migrator.rules.csharp_api.old_settings import RESET_ON_DONE
from migrator.rules.csharp_api.own_methods import (
    add_to_messages,
    does_nothing,
    first_overrides,
    joined,
    method_lines,
    remove_if_empty,
    stop_overriding,
    subscriptions,
)
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_ON_DONE = "AgentOnDone"
_ON_DEMAND = (
    "An agent that decides on demand loses a request that it made between Done and the end of its episode. Call "
    "RequestDecision in OnEpisodeBegin if it needs one."
)


def add_own_done(rewrite: Rewrite) -> None:
    if not rewrite.crosses("0.14"):
        return
    uses, by_class = rewrite.uses, defaultdict[Type | None, list[Node]](list)
    roots = [agent for agent in agent_classes(rewrite) if first_own_class(rewrite, agent, AGENT) == agent]
    for name in rewrite.members(AGENT, "Done", "IsDone"):
        by_class[first_own_class(rewrite, uses.owner_of(name), AGENT)].append(name)
    on_plain_agents, flagged = by_class.pop(None, []), []
    for root in roots:
        declaration = uses.declaration_of(root)
        plain = [name for name in on_plain_agents if is_same_game(name, declaration)]
        is_only = bool(plain) and sum(is_same_game(uses.declaration_of(other), declaration) for other in roots) == 1
        is_asked = any(name.name == "IsDone" for name in (*by_class[root], *(plain if is_only else ())))
        can_end = bool(by_class[root] or plain) or _has_step_limit(rewrite, root)
        stops = can_end and rewrite.settings(root, RESET_ON_DONE) == ["0"]
        if (is_asked or stops) and _can_have_flag(rewrite, root):
            _add_flag(rewrite, root, is_asked, stops)
            flagged.append(root)
            for name in plain:
                _redirect(rewrite, name, root, is_only)


def _can_have_flag(rewrite: Rewrite, agent: Type) -> bool:
    declaration = rewrite.uses.declaration_of(agent)
    is_taken = any(rewrite.uses.members(agent, name) for name in ("Done", "IsDone"))
    return not is_taken and rewrite.may_write(declaration) and rewrite.comes_from_before(declaration, "0.14")


def _has_step_limit(rewrite: Rewrite, agent: Type) -> bool:
    return any(saved.max_step > 0 for saved in rewrite.saved.agents_of(agent))


def _redirect(rewrite: Rewrite, name: Node, agent: Type, is_only_class: bool) -> None:
    """Lets a use on a plain Agent reach the class's own method, or marks it if the agent may have another class."""
    receiver = receiver_of(access_of(name))
    if is_only_class and receiver and agent.declared:
        edit = rewrite.edit(name, f"Called {name.name} of {agent.name}")
        edit.wrap_operand(receiver, f"(({agent.declared.full_name})", ")")
    elif name.name == "Done":
        text = f"If this agent is a {agent.name}, call that class's own Done. EndEpisode would reset it at once."
        rewrite.to_review(name, text)


def _add_flag(rewrite: Rewrite, agent: Type, is_asked: bool, stops: bool) -> None:
    declaration = rewrite.uses.declaration_of(agent)
    flag, handler = free_name(declaration, "isDone"), free_name(declaration, "StopIfDone" if stops else "ResetIfDone")
    purpose = "Stops the agent before its next step, without a reset."
    if not stops:
        purpose = "Ends the episode before the next decision. EndEpisode would end it at once."
    members = [[f"bool {flag};"], [f"// {purpose}", f"public void Done() => {flag} = true;"]]
    if is_asked:
        members.append([f"public bool IsDone() => {flag};"])
    family = [agent, *rewrite.uses.subclasses(agent)]
    has_on_done = not all(does_nothing(one) for own in family for one in methods_of(rewrite, own, _ON_DONE))
    if stops and has_on_done and not methods_of(rewrite, agent, _ON_DONE):
        members.append([f"public override void {_ON_DONE}() {{ }}"])
    body = _stopping(rewrite, agent, flag, has_on_done) if stops else _resetting(rewrite, agent, flag)
    messages = add_to_messages(rewrite, agent, subscriptions({"AgentPreStep": handler}))
    edit = rewrite.edit(declaration, "Gave the agent a Done of its own, which waits for the next step")
    edit.append_members(declaration, joined(*members, messages, method_lines(f"void {handler}(int academyStep)", body)))
    updates = [method for own in family for method in methods_of(rewrite, own, *UPDATES)]
    if stops:
        for method in updates:
            text = f"An agent that is done is now disabled, so {method.name} stops too. It used to go on."
            rewrite.to_review(method, f"{text} Move what has to go on to another component.")
    elif any(saved.decision_period is None for saved in rewrite.saved.agents_of(agent)):
        requests = (name for name, _ in rewrite.calls_of(AGENT, "RequestDecision"))
        if any(rewrite.uses.owner_of(name) in (*family, Type("Agent")) for name in requests):
            rewrite.to_review(declaration, _ON_DEMAND)


def _stopping(rewrite: Rewrite, agent: Type, flag: str, has_on_done: bool) -> list[str]:
    lines, condition = [f"{flag} = false;", "enabled = false;"], flag
    if has_on_done:
        lines.append(f"{_ON_DONE}();")
    if _has_step_limit(rewrite, agent):
        # At the limit itself, ML-Agents would reset the agent.
        condition += " || (MaxStep > 0 && StepCount + 1 >= MaxStep)"
    return method_lines(f"if ({condition})", lines)


def _resetting(rewrite: Rewrite, agent: Type, flag: str) -> list[str]:
    """Returns the code that ends the episode on the step of the next decision.

    EndEpisode withdraws the Decision Requester's request if that came first, which it cannot from 2.3 on.
    """
    periods = {saved.decision_period for saved in rewrite.saved.agents_of(agent)}
    lines, condition = ["EndEpisode();", f"{flag} = false;"], flag
    if periods and None not in periods:
        if periods != {1}:
            condition += " && academyStep % GetComponent<DecisionRequester>().DecisionPeriod == 0"
        if periods != {1} or not rewrite.release.since("2.3"):
            lines.append("RequestDecision();")
    return method_lines(f"if ({condition})", lines)


def keep_on_done(rewrite: Rewrite) -> None:
    """Makes AgentOnDone a method of the team's own. It ran only where Reset On Done was off."""
    for method in first_overrides(rewrite, AGENT, _ON_DONE):
        if not remove_if_empty(rewrite, method):
            stop_overriding(rewrite, method)
    for agent in agent_classes(rewrite) if rewrite.crosses("0.14") else ():
        declaration = rewrite.uses.declaration_of(agent)
        if first_own_class(rewrite, agent, AGENT) == agent and len(rewrite.settings(agent, RESET_ON_DONE)) > 1:
            text = (
                "Some of these agents had Reset On Done off: they stopped when their episode ended, and AgentOnDone "
                "ran. Now all are reset. For those, set `enabled` to false and call AgentOnDone in place of EndEpisode."
            )
            rewrite.mark_change("0.14", declaration, text)
