"""Marks the calls of the old `Done` whose timing cannot be kept, where other code depends on that timing."""

import re
from collections.abc import Iterable

from migrator.csharp.effects import written
from migrator.csharp.expressions import access_of, call_of, is_own_member, is_written, names_in, receiver_of
from migrator.csharp.flow import LOOPS, function_around, statement_of, work_after
from migrator.csharp.syntax import Node, as_text
from migrator.csharp.uses import Type
from migrator.rules.csharp_api.agent_code import (
    ACT,
    ENDINGS,
    INITIALIZE,
    OBSERVE,
    RESET,
    REWARDS,
    UPDATES,
    agent_calls_in,
    agents_meant_by,
    callback_around,
    callbacks_of,
)
from migrator.rules.csharp_api.own_methods import INSTANCE
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

ENDS_AT_ONCE = (
    "EndEpisode resets the agent at once, while Done waited for the end of the step. Code that runs after this line "
    "now belongs to the next episode, so end the episode last."
)
_AS_HANDLER = (
    "EndEpisode resets the agent at once, while Done waited for the end of the step. The event's other handlers, and "
    "the code after the call that raises it, now run in the next episode. End the episode after them."
)
_FORBIDDING = {
    OBSERVE: "This can run while the agent observes, and EndEpisode then calls that method again. Move it.",
    RESET: "This can run while an episode begins, and EndEpisode then calls that method again. Move it.",
    INITIALIZE: "This can run in Initialize, where EndEpisode throws because the agent has no sensors yet. Move it.",
}
_ON_ANOTHER_THREAD = (
    "This runs on another thread. Done only raised a flag, but EndEpisode observes and resets the agent at once, and "
    "Unity refuses that off the main thread. Set a field here, and end the episode in OnActionReceived."
)
_THREADS = re.compile(
    r"\.(?:Elapsed|DataReceived)\s*\+=|\bnew\s+(?:[\w.]*\.)?(?:Thread|TimerCallback)\b|\bThreading\.Timer\s*\("
    r"|\b(?:Task\.Run|Factory\.StartNew|QueueUserWorkItem)\b"
)
_REPEATING = (*ACT, *UPDATES, "OnCollisionStay", "OnCollisionStay2D", "OnTriggerStay", "OnTriggerStay2D")


def old_done_names(rewrite: Rewrite) -> list[Node]:
    return [name for name in rewrite.members(AGENT, "Done") if rewrite.comes_from_before(name, "0.14")]


def forbidding_callback(rewrite: Rewrite, name: Node) -> str | None:
    """Returns the comment for a call that can run on another thread, or in a callback in which no episode may end."""
    handovers = filter(rewrite.calls.is_handed_over, rewrite.calls.ways_to(name))
    if any(map(_starts_on_another_thread, handovers)):
        return _ON_ANOTHER_THREAD
    return next((text for names, text in _FORBIDDING.items() if callback_around(rewrite, name, names)), None)


def _starts_on_another_thread(function: Node) -> bool:
    """Tells whether this lambda or method is given to a thread, a task, or one of .NET's timers."""
    statement = next((node for node in function.ancestors() if node.kind.endswith(("_statement", "_clause"))), function)
    before = as_text(function.script.source[statement.start : function.start])
    return _THREADS.search(before) is not None


def without_logs(code: Iterable[Node]) -> list[Node]:
    """Returns the code without the statements that only log a fixed text."""
    return [part for part in code if not names_in(part) <= {"Debug", "Log", "LogWarning", "print"}]


def mark_callers(rewrite: Rewrite, name: Node, has_moved: bool = False) -> None:
    """Marks `Done`, or a method that calls it, if code that runs after it concerns the agent.

    With `has_moved`, the call has been moved below the rest of its own function.
    """
    calls = rewrite.calls
    later = without_logs(calls.code_after(name))
    skipped = set(work_after(name)) if has_moved else set()
    # The same method on another agent follows, as in `red.Lose(); blue.Lose();`.
    later = [part for part in later if part not in skipped and not _is_same_call_on_another(name, part)]
    handed_over = (way for way in calls.ways_to(name) if calls.is_handed_over(way))
    # The upgrade itself made AcademyStep and AcademyReset handlers of the Academy's events.
    handovers = [calls.handover(way) for way in handed_over if not way.parent.text.startswith(f"{INSTANCE}.")]
    is_untraced = not all(handover.is_traced for handover in handovers)
    is_own = is_own_member(name) and not handovers
    if is_untraced or (later and is_own) or _concerns_agent(rewrite, name, later):
        subject = "" if name.name == "Done" else f"{name.name} can end the episode. "
        is_handler = is_untraced or any(start.kind == "identifier" for one in handovers for start in one.starts)
        rewrite.to_review(name, subject + (_AS_HANDLER if is_handler else ENDS_AT_ONCE))


def _is_same_call_on_another(name: Node, statement: Node) -> bool:
    call = statement.child("invocation_expression") if statement.kind == "expression_statement" else None
    function = call.part("function") if call else None
    return function is not None and function.name == name.name and function.text != access_of(name).text


def _concerns_agent(rewrite: Rewrite, name: Node, later: list[Node]) -> bool:
    """Tells whether the code uses the object that this name is taken from, gives a reward, or meets the reset."""
    receiver = receiver_of(access_of(name))
    # The next round of a loop usually has another agent.
    loops = [part for part in later if part.kind in LOOPS and part.contains(name)]
    in_line = [part for part in later if part not in loops]
    if receiver and any(node.text == receiver.text for part in in_line for node in part.descendants(receiver.kind)):
        return True
    for reward in agent_calls_in(rewrite, REWARDS, *later):
        rewarded = receiver_of(access_of(reward))
        is_next_rounds = receiver and rewarded and rewarded.text == receiver.text
        if not (is_next_rounds and any(loop.contains(reward) for loop in loops)):
            return True
    return _meets_reset(rewrite, agents_meant_by(rewrite, name), in_line, loops)


def _meets_reset(rewrite: Rewrite, agents: list[Type], code: list[Node], loops: list[Node]) -> bool:
    """Tells whether the code and the agents' reset use the same field, and one of them writes it.

    In a loop over agents, each has its own fields, so only those of other classes count.
    """
    if not code and not loops:
        return False
    in_reset = rewrite.effects.of(*(method for agent in agents for method in callbacks_of(rewrite, agent, RESET)))
    in_loops = rewrite.effects.of(*loops)
    uses = rewrite.effects.of(*code)
    uses += (use for use in in_loops if not rewrite.uses.is_a(rewrite.uses.class_around(use.field), AGENT))
    shared = {use.field for use in uses} & {use.field for use in in_reset}
    return not shared.isdisjoint(written([*uses, *in_reset]))


def mark_saved_listeners(rewrite: Rewrite) -> None:
    """Marks the UnityEvents of prefabs and scenes that end an episode while something else is still to run.

    Where a UnityEvent calls `Done` itself and has more listeners, the rule `script-values` warns on the asset.
    """
    uses, calls = rewrite.uses, rewrite.calls
    ending = {caller: name for name in old_done_names(rewrite) for caller in calls.callers(name)}
    if not rewrite.crosses("0.14") or rewrite.has_package_of_unknown_version:
        return
    # A UnityEvent has the new name already if its script comes late, from an older branch.
    for call, targets, holders in rewrite.saved.calls_of({*ENDINGS, *(method.name for method in ending)}):
        methods = uses.members(targets[0], call.method) if targets else []
        done = next((ending[method] for method in methods if method in ending), None)
        is_agents_own = call.method in ENDINGS and targets and uses.is_a(targets[0], AGENT) and not methods
        if done is None and not is_agents_own:
            continue
        if done and not call.is_last:
            rewrite.to_review(done, f"The UnityEvent {call.event} calls {call.method}. {_AS_HANDLER}")
        events = uses.members(holders[0], call.event) if holders else []
        for raising in (raising for event in events for raising in calls.raisings(event)):
            later = without_logs(calls.code_after(raising))
            if agent_calls_in(rewrite, REWARDS, *later) or _meets_reset(rewrite, targets[:1], later, []):
                rewrite.mark_change("0.14", raising, f"A listener of {call.event} ends the episode. {ENDS_AT_ONCE}")


def mark_waiting_for_decision(rewrite: Rewrite) -> None:
    """Marks what went on between `Done` and the next decision, where those were several steps apart."""
    for name in old_done_names(rewrite):
        agents = agents_meant_by(rewrite, name)
        period = max(
            (one.decision_period or 1 for agent in agents for one in rewrite.saved.agents_of(agent)), default=1
        )
        if period == 1:
            continue
        start = f"After Done the agent went on until its next decision, for up to {period} steps"
        if repeated := _repeated_with(rewrite, name):
            text = f"{start}, so `{repeated.name}` here could take effect that often. Now it does once."
            rewrite.to_review(name, f"{text} Scale it if the game or the training relied on that.")


def _repeated_with(rewrite: Rewrite, name: Node) -> Node | None:
    """Returns a reward or a count that adds up beside this call, if their block runs on every step."""
    call = call_of(name)
    statement = statement_of(call) if call else None
    if statement is None or statement.parent.kind not in ("block", "switch_section"):
        return None
    if not any(entry.name in _REPEATING for entry in rewrite.calls.entries(name)):
        return None
    beside = [other for other in statement.parent.children("expression_statement") if other != statement]
    counts = (use.name for use in rewrite.effects.of(*beside) if use.kind == "change")
    rewards = agent_calls_in(rewrite, ["AddReward"], *beside)
    return next(iter(rewards), None) or next((count for count in counts if is_written(access_of(count))), None)


def mark_withdrawn_requests(rewrite: Rewrite) -> None:
    """Marks the end of an episode that can withdraw the request of an agent which decides on demand."""
    calls = rewrite.calls
    for name in old_done_names(rewrite):
        agents = agents_meant_by(rewrite, name)
        saved = [one for agent in agents for one in rewrite.saved.agents_of(agent)]
        if saved and all(one.decision_period for one in saved):
            continue
        resets = [method for agent in agents for method in callbacks_of(rewrite, agent, RESET)]
        if agent_calls_in(rewrite, ["RequestDecision"], *resets, *calls.code_after(name)):
            continue
        requests = agent_calls_in(rewrite, ["RequestDecision"], *calls.entries(name))
        ways = calls.ways_to(name)
        if any(_comes_before(calls.ways_to(request), ways) for request in requests):
            text = "EndEpisode withdraws a request for a decision, while Done let it stand. Call RequestDecision"
            rewrite.to_review(name, f"{text} after this line, or an agent that decides on demand may wait for ever.")


def _comes_before(ways: list[Node], other_ways: list[Node]) -> bool:
    """Tells whether some function leads first to the one place, and then to the other."""
    pairs = ((way, other) for way in ways for other in other_ways if function_around(way) == function_around(other))
    return any(later.contains(other) for way, other in pairs for later in work_after(way))
