"""Lets each episode begin with a decision, as it did before 0.14.

A reset used to wait for the agent's next decision. Now it comes at once and zeroes the actions, and the Decision
Requester has the agent act on those zeros until its period is over.
"""

from migrator.csharp.expressions import body_of, call_of, is_base_call, member_around
from migrator.csharp.flow import later_siblings, only_calls, statement_of
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Type
from migrator.rules.csharp_api.agent_code import (
    ACT,
    ENDINGS,
    RESET,
    agent_classes,
    callbacks_of,
    given_step_limit,
    is_in_examples,
)
from migrator.rules.csharp_api.old_settings import RESET_ON_DONE
from migrator.rules.csharp_api.own_methods import does_nothing, method_lines
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_REQUEST = "RequestDecision"
_CHANGE = "Let each episode begin with a decision"


def decide_after_reset(rewrite: Rewrite) -> None:
    if not rewrite.crosses("0.14"):
        return
    uses, resets = rewrite.uses, dict[Node, None]()
    endings = rewrite.members(AGENT, *ENDINGS, "EpisodeInterrupted")
    limited = given_step_limit(rewrite)
    ended = {(uses.owner_of(name), is_in_examples(name)) for name in endings if not _is_followed_by_request(name)}
    for agent in agent_classes(rewrite):
        declaration = uses.declaration_of(agent)
        is_ended = any(base in limited or (base, is_in_examples(declaration)) in ended for base in uses.ancestry(agent))
        if not _can_act_on_zeros(rewrite, agent, is_ended):
            continue
        if own := callbacks_of(rewrite, agent, RESET):
            resets[own[0]] = None
        elif rewrite.comes_from_before(declaration, "0.14"):
            method = method_lines(f"public override void {RESET[0]}()", _request(rewrite, agent))
            rewrite.edit(declaration, _CHANGE).append_members(declaration, method)
    for reset in resets:
        _add_request(rewrite, reset)


def _is_followed_by_request(name: Node) -> bool:
    call = call_of(name)
    statement = statement_of(call) if call else None
    return statement is not None and any(only_calls(later, _REQUEST) for later in later_siblings(statement))


def _can_act_on_zeros(rewrite: Rewrite, agent: Type, is_ended_by_scripts: bool) -> bool:
    """Tells whether an agent of exactly this class can be reset between two of its decisions."""
    if saved := rewrite.saved.agents_of(agent):
        saved = saved.difference(*map(rewrite.saved.agents_of, rewrite.uses.subclasses(agent)))
    periodic = [(one.decision_period, one.max_step) for one in saved if one.decision_period not in (None, 1)]
    if not periodic or rewrite.settings(agent, RESET_ON_DONE) == ["0"]:
        return False
    if all(map(does_nothing, callbacks_of(rewrite, agent, ACT))):
        return False
    is_limit_between = any(period and limit % period for period, limit in periodic)
    return is_ended_by_scripts or is_limit_between


def _add_request(rewrite: Rewrite, reset: Node) -> None:
    body = body_of(reset)
    if body is None or not rewrite.comes_from_before(reset, "0.14"):
        return
    if not any(only_calls(statement, _REQUEST) for statement in body.children()):
        is_called_by_hand = any(not is_base_call(name, member_around(name)) for name in rewrite.calls.references(reset))
        lines = _request(rewrite, rewrite.uses.class_around(reset), is_called_by_hand)
        rewrite.edit(reset, _CHANGE).insert_first(body, lines)


def _request(rewrite: Rewrite, agent: Type | None, is_called_by_hand: bool = False) -> list[str]:
    """Returns the request. It leaves out agents that decide on demand, and a script's own call during an episode."""
    conditions = ["StepCount == 0"] if is_called_by_hand else []
    if any(saved.decision_period is None for saved in rewrite.saved.agents_of(agent)):
        conditions.append("GetComponent<DecisionRequester>() != null")
    comment = "// Decide at once, or the agent would act on zeros until its next decision."
    return (
        [comment, f"if ({' && '.join(conditions)})", f"\t{_REQUEST}();"] if conditions else [comment, f"{_REQUEST}();"]
    )
