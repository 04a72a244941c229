"""Keeps the timing of `Done()`. Before 0.14 it only raised a flag, while `EndEpisode()` resets the agent at once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from migrator.csharp.expressions import (
    access_of,
    body_of,
    call_of,
    called_name,
    free_name,
    is_base_call,
    is_own_member,
    is_written,
    member_around,
    names_in,
    receiver_of,
)
from migrator.csharp.flow import (
    JUMPS,
    LOOPS,
    function_around,
    is_void,
    later_siblings,
    returns_in,
    statement_of,
    work_after,
)
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_REWARDS = {"AddReward", "SetReward"}
_CALLED_BY_END_EPISODE = {"CollectObservations": "while the agent observes", "AgentReset": "while an episode begins"}
_ENDS_AT_ONCE = (
    "EndEpisode resets the agent at once, while Done waited for the end of the step. Code that runs after this line "
    "now belongs to the next episode."
)


@dataclass
class _Step:
    """The calls of Done that can meet in one step of an agent, with its methods that lead to them."""

    calls: list[Node]
    methods: set[Node]


def end_after_the_step(rewrite: Rewrite) -> None:
    """Makes each call of `Done` happen after the rest of its step. A later step renames it to `EndEpisode`."""
    own_calls = defaultdict[Node, list[Node]](list)
    for name, call in rewrite.calls_of(AGENT, "Done"):
        if not rewrite.comes_from_before(call, "0.14"):
            continue
        member = member_around(call)
        callers = {caller.name for caller in rewrite.calls.callers(member)}
        if when := next((when for callback, when in _CALLED_BY_END_EPISODE.items() if callback in callers), None):
            rewrite.to_review(call, f"This can run {when}, and EndEpisode then calls that method again. Move it.")
        elif is_own_member(name):
            own_calls[member.parent].append(call)
        else:
            _keep_for_another_agent(rewrite, name, call)
    for class_body, calls in own_calls.items():
        for step in _group_into_steps(rewrite, class_body, calls):
            _keep_for_own_step(rewrite, class_body, step)


def _keep_for_another_agent(rewrite: Rewrite, name: Node, call: Node) -> None:
    """Keeps the timing of a call on another agent, or marks it for review."""
    later = [] if _move_down(rewrite, call) else _rest_of_step(call)
    for reference in _references_to(rewrite, rewrite.calls.callers(member_around(call))):
        later += _rest_of_step(reference)
    if _concerns_agent(rewrite, name, later):
        rewrite.to_review(call, _ENDS_AT_ONCE)


def _keep_for_own_step(rewrite: Rewrite, class_body: Node, step: _Step) -> None:
    """Keeps the timing of an agent's own calls by moving one down or with a flag, or marks them for review."""
    references = _references_to(rewrite, step.methods)
    inside = [name for name in references if class_body.contains(name) and not is_base_call(name, member_around(name))]
    outside = [name for name in references if not class_body.contains(name)]
    caller_continues = any(map(_rest_of_step, inside))
    early = [call for call in step.calls if caller_continues or _rest_of_step(call)]
    is_kept = not early or (len(early) == 1 and not caller_continues and _move_down(rewrite, early[0]))
    if not is_kept and _can_use_flag(rewrite, step, inside, outside):
        flag = rewrite.new_member(class_body, "episodeIsOver") if inside else free_name(class_body, "episodeIsOver")
        _use_flag(rewrite, step, inside, flag)
    elif not is_kept:
        for call in early:
            rewrite.to_review(call, _ENDS_AT_ONCE)
    for name in outside:
        later = [statement for statement in _rest_of_step(name) if name.name not in names_in(statement)]
        if (later and is_own_member(name)) or _concerns_agent(rewrite, name, later):
            rewrite.to_review(name, f"{name.name} can end the episode. {_ENDS_AT_ONCE}")


def _group_into_steps(rewrite: Rewrite, class_body: Node, calls: list[Node]) -> list[_Step]:
    steps: list[_Step] = []
    for call in calls:
        callers = rewrite.calls.callers(member_around(call))
        step = _Step([call], {caller for caller in callers if caller.parent == class_body})
        for other in [other for other in steps if other.methods & step.methods]:
            steps.remove(other)
            step = _Step(other.calls + step.calls, other.methods | step.methods)
        steps.append(step)
    return steps


def _references_to(rewrite: Rewrite, methods: Iterable[Node]) -> list[Node]:
    return list(dict.fromkeys(name for method in methods for name in rewrite.calls.references(method)))


def _rest_of_step(node: Node) -> list[Node]:
    """Returns what can run after the node, without the statements that only log a fixed text."""
    return [later for later in work_after(node) if not names_in(later) <= {"Debug", "Log", "LogWarning", "print"}]


def _concerns_agent(rewrite: Rewrite, name: Node, statements: list[Node]) -> bool:
    """Tells whether the statements give a reward, or use the object from which this name is taken."""
    receiver = receiver_of(access_of(name))
    # The next round of a loop usually has another agent.
    in_line = [statement for statement in statements if statement.kind not in LOOPS]
    if receiver and any(node.text == receiver.text for one in in_line for node in one.descendants(receiver.kind)):
        return True
    code = (node for statement in statements for node in (statement, *rewrite.calls.reached_from(statement)))
    return any(names_in(node) & _REWARDS for node in code)


def _move_down(rewrite: Rewrite, call: Node) -> bool:
    """Moves the call to the end of its block, if all that can follow it stands there."""
    statement = statement_of(call)
    if statement is None or statement.script.has_directive(statement.start, statement.parent.end):
        return False
    later = later_siblings(statement)
    last_jump = later.pop() if later and later[-1].kind in JUMPS else None
    work = [other for other in _rest_of_step(statement) if not _only_calls_done(other)]
    leaves_early = any(other.kind in JUMPS or any(other.descendants(*JUMPS)) for other in later)
    if not work or not set(work) <= set(later) or leaves_early or _repeats_or_retargets(call, later):
        return False
    edit = rewrite.edit(call, "Moved the end of the episode below the rest of the step")
    if last_jump:
        edit.insert_before(last_jump, edit.take(statement))
    else:
        edit.insert_last(statement.parent, edit.take(statement))
    return True


def _only_calls_done(statement: Node) -> bool:
    call = statement.child("invocation_expression") if statement.kind == "expression_statement" else None
    return call is not None and called_name(call).name == "Done"


def _repeats_or_retargets(call: Node, statements: list[Node]) -> bool:
    """Tells whether the statements make the same call again, or change which agent it means."""
    names = [name for statement in statements for name in statement.descendants("identifier")]
    is_repeated = any((other := call_of(name)) and other.text == call.text for name in names)
    return is_repeated or any(name.name in names_in(call) and is_written(name) for name in names)


def _outermost(step: _Step, inside: list[Node]) -> list[Node]:
    """Returns those of the step's methods that none of the others calls."""
    called = {name.name for name in inside}
    return sorted((method for method in step.methods if method.name not in called), key=lambda method: method.start)


def _can_use_flag(rewrite: Rewrite, step: _Step, inside: list[Node], outside: list[Node]) -> bool:
    """Tells whether a flag can be checked on every way out of the step.

    For that, nothing else may call one of its helpers, and none of its code may run later.
    """
    outermost = _outermost(step, inside)
    helpers = step.methods - set(outermost)
    return (
        bool(outermost)
        and all(is_void(method) and method.child("block") for method in outermost)
        and all(map(statement_of, step.calls))
        and all(function_around(node) in step.methods for node in (*step.calls, *inside))
        and not any(any(method.descendants("yield_statement")) for method in step.methods)
        and not any(map(rewrite.calls.is_callback, helpers))
        and {name.name for name in outside}.isdisjoint(helper.name for helper in helpers)
    )


def _use_flag(rewrite: Rewrite, step: _Step, inside: list[Node], flag: str) -> None:
    """Lets the calls raise a flag, and ends the episode where the outermost methods return."""
    first = min(step.methods, key=lambda method: method.start)
    is_field = bool(inside)
    edit = rewrite.edit(step.calls[0], f"Ended the episode after the rest of the step, through {flag}")
    for statement in filter(None, map(statement_of, step.calls)):
        edit.replace(statement, f"{flag} = true;")
    if is_field:
        ending = [f"if ({flag})", "{", f"\t{flag} = false;", "\tDone();", "}"]
        edit.insert_before(first, [f"bool {flag};", ""])
    else:
        ending = [f"if ({flag})", "\tDone();"]
    for body in filter(None, map(body_of, _outermost(step, inside))):
        if not is_field:
            edit.insert_first(body, [f"var {flag} = false;"])
        raising = [node for node in (*step.calls, *inside) if body.contains(node)]
        may_be_raised_from = min(later.start for node in raising for later in (node, *work_after(node)))
        for leaving in returns_in(body):
            if leaving.start > may_be_raised_from:
                edit.replace_statement(leaving, [*ending, leaving.text])
        if body.children()[-1].kind != "return_statement":
            edit.insert_last(body, ending)
