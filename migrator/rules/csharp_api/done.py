"""Keeps the timing of `Done()`. Before 0.14 it only raised a flag, while `EndEpisode()` resets the agent at once."""

from collections import defaultdict
from dataclasses import dataclass, field

from migrator.csharp.expressions import (
    body_of,
    call_of,
    free_name,
    is_base_call,
    is_own_member,
    is_written,
    names_in,
)
from migrator.csharp.flow import (
    JUMPS,
    follows_a_wait,
    function_around,
    is_void,
    later_siblings,
    only_calls,
    returns_in,
    statement_of,
    work_after,
)
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.agent_code import agent_calls_in
from migrator.rules.csharp_api.done_marks import (
    ENDS_AT_ONCE,
    forbidding_callback,
    mark_callers,
    old_done_names,
    without_logs,
)
from migrator.rules.csharp_api.rewrite import Rewrite

_FLAG = "episodeIsOver"
_ENDS_TWICE = (
    "This step can end the episode in another place too. A second Done did nothing, but each EndEpisode resets the "
    "agent at once. End the episode once, after the rest of the step."
)


@dataclass
class _Step:
    """The calls of an agent's own Done that can meet in one step, with its methods that lead to them."""

    calls: list[Node] = field(default_factory=list)
    methods: set[Node] = field(default_factory=set)
    inside: list[Node] = field(default_factory=list)
    """The names by which those methods call each other, on the same agent."""
    outside: dict[Node, Node] = field(default_factory=dict)
    """Each other name that calls one of them or makes it a handler, with that method."""

    @property
    def outermost(self) -> list[Node]:
        called = {name.name for name in self.inside}
        return sorted((method for method in self.methods if method.name not in called), key=lambda one: one.start)

    def leading_to_done(self, code: Node) -> list[Node]:
        """Returns the calls in this code that are Done, or that lead to it."""
        return [node for node in (*self.calls, *self.inside) if code.contains(node)]


def end_after_the_step(rewrite: Rewrite) -> None:
    """Makes each call of `Done` happen after the rest of its step, or marks it. A later step renames it."""
    own_calls = defaultdict[Node, list[Node]](list)
    for name in old_done_names(rewrite):
        call, method = call_of(name), function_around(name)
        if when := forbidding_callback(rewrite, name):
            rewrite.to_review(name, when)
        elif call and is_own_member(name) and method and method.kind == "method_declaration":
            own_calls[method.parent].append(call)
        else:
            mark_callers(rewrite, name, has_moved=call is not None and _move_down(rewrite, call))
    for class_body, calls in own_calls.items():
        for step in _group_into_steps(rewrite, calls):
            _keep_for_own_step(rewrite, class_body, step)


def _keep_for_own_step(rewrite: Rewrite, class_body: Node, step: _Step) -> None:
    """Keeps the timing of an agent's own calls by moving one down or with a flag, or marks them for review."""
    if rewrite.follows_an_upgrade and _ends_episode_already(rewrite, step):
        _join_earlier_ending(rewrite, step)
        return
    caller_continues = any(map(_rest_of_step, step.inside))
    early = [call for call in step.calls if caller_continues or _rest_of_step(call)]
    is_kept = not early or (len(early) == 1 and not caller_continues and _move_down(rewrite, early[0]))
    if not is_kept and _can_use_flag(rewrite, step):
        _use_flag(rewrite, step, rewrite.new_member(class_body, _FLAG) if step.inside else free_name(class_body, _FLAG))
    elif not is_kept:
        for call in early:
            rewrite.to_review(call, ENDS_AT_ONCE)
        return
    for name in step.outside:
        mark_callers(rewrite, name)


def _ends_episode_already(rewrite: Rewrite, step: _Step) -> bool:
    """Tells whether a merge has put these calls into a step that an earlier upgrade gave an EndEpisode."""
    return any(map(is_own_member, agent_calls_in(rewrite, ["EndEpisode"], *step.outermost)))


def _join_earlier_ending(rewrite: Rewrite, step: _Step) -> None:
    """Lets the calls raise the flag that the earlier upgrade added, or else marks them."""
    flags = {_flag_looked_at_last(step, method) for method in step.outermost}
    flag = flags.pop() if len(flags) == 1 and _can_use_flag(rewrite, step) else None
    for call in step.calls:
        if flag and (statement := statement_of(call)):
            rewrite.edit(call, f"Ended the episode after the rest of the step, through {flag}").replace(
                statement, f"{flag} = true;"
            )
        else:
            rewrite.to_review(call, _ENDS_TWICE)


def _flag_looked_at_last(step: _Step, method: Node) -> str | None:
    """Returns the flag that the method looks at after all of the step's calls, if each of them can raise it."""
    body, raising = method.child("block"), step.leading_to_done(method)
    if body is None or not raising:
        return None
    last_call = max(node.start for node in raising)
    # A helper cannot raise a flag that is a local variable of its caller.
    out_of_reach = {one.name for one in method.descendants("variable_declarator")} if step.inside else set()
    for test in body.children("if_statement"):
        flag = test.part("condition")
        is_flag = flag.kind == "identifier" and flag.text.startswith(_FLAG) and flag.text not in out_of_reach
        if is_flag and test.start > last_call:
            leaves_before = any(leaving.start < test.start for leaving in _returns_after(raising, body))
            return None if leaves_before else flag.text
    return None


def _returns_after(calls: list[Node], body: Node) -> list[Node]:
    """Returns the return statements that may run after one of these calls, as an earlier one in a loop does too."""
    first = min(later.start for call in calls for later in (call, *work_after(call)))
    return [leaving for leaving in returns_in(body) if leaving.start > first]


def _group_into_steps(rewrite: Rewrite, calls: list[Node]) -> list[_Step]:
    steps: list[_Step] = []
    for call in calls:
        step = _step_around(rewrite, call)
        for other in [other for other in steps if other.methods & step.methods]:
            steps.remove(other)
            inside = list(dict.fromkeys(other.inside + step.inside))
            step = _Step(other.calls + step.calls, other.methods | step.methods, inside, other.outside | step.outside)
        steps.append(step)
    return steps


def _step_around(rewrite: Rewrite, call: Node) -> _Step:
    step, pending, followed = _Step([call]), [call], set[Node]()
    while pending:
        if (method := function_around(place := pending.pop())) is None or method in followed:
            continue
        step.methods.add(method)
        # Once a coroutine has waited, the code that started it has long finished.
        if follows_a_wait(place):
            continue
        followed.add(method)
        for name in rewrite.calls.starts(method):
            caller = function_around(name)
            is_of_class = caller is not None and caller.kind == "method_declaration" and caller.parent == method.parent
            if caller and is_of_class and call_of(name) and is_own_member(name) and not is_base_call(name, caller):
                step.inside.append(name)
                pending.append(name)
            else:
                step.outside[name] = method
    return step


def _rest_of_step(node: Node) -> list[Node]:
    """Returns what can run after the node and belonged to the old episode.

    A request for a decision did not: it was for the next one, and EndEpisode would withdraw it.
    """
    return [later for later in without_logs(work_after(node)) if not only_calls(later, "RequestDecision")]


def _move_down(rewrite: Rewrite, call: Node) -> bool:
    """Moves the call to the end of its block, if all that can follow it stands there."""
    statement = statement_of(call)
    if statement is None or statement.script.has_directive(statement.start, statement.parent.end):
        return False
    later = later_siblings(statement)
    stays_last = later.pop() if later and later[-1].kind in JUMPS else None
    while later and only_calls(later[-1], "RequestDecision"):
        stays_last = later.pop()
    work = [other for other in _rest_of_step(statement) if not only_calls(other, "Done")]
    leaves_early = any(other.kind in JUMPS or any(other.descendants(*JUMPS)) for other in later)
    if not work or not set(work) <= set(later) or leaves_early or _repeats_or_retargets(call, later):
        return False
    if rewrite.has_package_of_unknown_version:
        return False
    edit = rewrite.edit(call, "Moved the end of the episode below the rest of the step")
    if stays_last:
        edit.insert_before(stays_last, edit.take(statement))
    else:
        edit.insert_last(statement.parent, edit.take(statement))
    return True


def _repeats_or_retargets(call: Node, statements: list[Node]) -> bool:
    """Tells whether the statements make the same call again, or change which agent it means."""
    names = [name for statement in statements for name in statement.descendants("identifier")]
    is_repeated = any((other := call_of(name)) and other.text == call.text for name in names)
    return is_repeated or any(name.name in names_in(call) and is_written(name) for name in names)


def _can_use_flag(rewrite: Rewrite, step: _Step) -> bool:
    """Tells whether a flag can be checked on every way out of the step.

    For that, only the agent itself may call its helpers, never a teammate or an event, and no code may run later.
    """
    outermost = step.outermost
    helpers = step.methods - set(outermost)
    return (
        bool(outermost)
        and not rewrite.has_package_of_unknown_version
        and all(is_void(method) and method.child("block") for method in outermost)
        and all(map(statement_of, step.calls))
        and not any(any(method.descendants("yield_statement", "await_expression")) for method in step.methods)
        and not any(map(rewrite.calls.is_callback, helpers))
        and not any(map(rewrite.calls.may_be_called_unseen, helpers))
        and helpers.isdisjoint(step.outside.values())
        and not any(rewrite.is_called_by_name(helper) for helper in helpers)
    )


def _use_flag(rewrite: Rewrite, step: _Step, flag: str) -> None:
    """Lets the calls raise a flag, and ends the episode where the outermost methods return."""
    first = min(step.methods, key=lambda method: method.start)
    is_field = bool(step.inside)
    edit = rewrite.edit(step.calls[0], f"Ended the episode after the rest of the step, through {flag}")
    for statement in filter(None, map(statement_of, step.calls)):
        edit.replace(statement, f"{flag} = true;")
    if is_field:
        ending = [f"if ({flag})", "{", f"\t{flag} = false;", "\tDone();", "}"]
        edit.insert_before(first, [f"bool {flag};", ""])
    else:
        ending = [f"if ({flag})", "\tDone();"]
    for body in filter(None, map(body_of, step.outermost)):
        if not is_field:
            edit.insert_first(body, [f"var {flag} = false;"])
        for leaving in _returns_after(step.leading_to_done(body), body):
            edit.replace_statement(leaving, [*ending, leaving.text])
        last = body.children()[-1]
        if only_calls(last, "RequestDecision"):
            edit.insert_before(last, ending)
        elif last.kind != "return_statement":
            edit.insert_last(body, ending)
