"""Keeps the timing of `Done()`. Before 0.14 it only raised a flag, while `EndEpisode()` resets the agent at once."""

from collections import defaultdict
from collections.abc import Iterable

from migrator.csharp.expressions import access_of, body_of, free_name, is_own_member, is_written, receiver_of
from migrator.csharp.flow import JUMPS, function_around, is_void, later_siblings, returns_in, statement_of, work_after
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_REWARDS = ("AddReward", "SetReward")
_NOT_REENTRANT = ("CollectObservations", "AgentReset")
_ENDS_AT_ONCE = (
    "EndEpisode resets the agent at once, while Done waited for the end of the step. Code that runs after this line "
    "now belongs to the next episode."
)


def end_after_the_step(rewrite: Rewrite) -> None:
    """The calls keep their name here, and are renamed with all the others."""
    if rewrite.comes_from_before("1.0") and not rewrite.comes_from_before("0.14"):
        return
    by_class = defaultdict[Node | None, list[Node]](list)
    for name, call in rewrite.calls_of(AGENT, "Done"):
        method = call.enclosing("method_declaration")
        callers = {caller.name for caller in rewrite.calls.callers(method)} if method else set()
        if callback := next((callback for callback in _NOT_REENTRANT if callback in callers), None):
            where = "while the agent observes" if callback == "CollectObservations" else "while an episode begins"
            rewrite.to_review(call, f"This can run {where}, and EndEpisode then calls that method again. Move it.")
        elif is_own_member(name):
            by_class[method and method.parent].append(call)
        elif not _move_down(rewrite, call) and _rewards_in(rewrite, work_after(call)):
            rewrite.to_review(call, _ENDS_AT_ONCE)
    for calls in by_class.values():
        _OwnCalls(rewrite, calls).rewrite()


def _rewards_in(rewrite: Rewrite, statements: Iterable[Node]) -> bool:
    code = (node for statement in statements for node in (statement, *rewrite.calls.reached_from(statement)))
    return any(name.name in _REWARDS for node in code for name in node.descendants("identifier"))


def _work_after(node: Node) -> list[Node]:
    return [later for later in work_after(node) if not later.text.startswith(("Debug.Log", "print("))]


def _move_down(rewrite: Rewrite, call: Node) -> bool:
    """Moves the call to the end of its block, if all that can follow it stands there."""
    statement = statement_of(call)
    if statement is None:
        return False
    later, work = later_siblings(statement), _work_after(statement)
    jump = later.pop() if later and later[-1].kind in JUMPS else None
    work = [other for other in work if not "".join(other.text.split()).endswith(".Done();")]
    if (
        not work
        or not set(work) <= set(later)
        or any(other.kind in JUMPS or any(other.descendants(*JUMPS)) for other in later)
    ):
        return False
    function = call.field("function") or call
    used = {name.name for name in (receiver_of(function) or call).descendants("identifier")} | {
        function.text.split(".")[0]
    }
    names = [name for other in later for name in other.descendants("identifier")]
    is_repeated = any(name.name == "Done" and access_of(name).text == function.text for name in names)
    is_changed = any(name.name in used and is_written(name) for name in names)
    if is_repeated or is_changed or statement.script.has_directive(statement.start, statement.parent.end):
        return False
    edit = rewrite.edit(call, "Moved the end of the episode below the rest of the step")
    if jump:
        edit.insert_before(jump, edit.take(statement))
    else:
        edit.insert_last(statement.parent, edit.take(statement))
    return True


class _OwnCalls:
    """These are the calls with which one class ends its own episodes."""

    def __init__(self, rewrite: Rewrite, calls: list[Node]) -> None:
        self._rewrite, self._calls = rewrite, calls
        self._members = (calls[0].enclosing("method_declaration") or calls[0]).parent

    def rewrite(self) -> None:
        for group, methods in self._groups():
            references = [name for method in methods for name in self._rewrite.calls.references(method)]
            inside = [name for name in references if self._members.contains(name)]
            goes_on_in_caller = any(map(_work_after, inside))
            late = [call for call in group if goes_on_in_caller or _work_after(call)]
            is_simple = not goes_on_in_caller and len(late) == 1
            is_kept = not late or (is_simple and _move_down(self._rewrite, late[0]))
            if not is_kept and not self._use_flag(group, methods, references):
                for call in late:
                    self._rewrite.to_review(call, _ENDS_AT_ONCE)
            for name in set(references) - set(inside):
                later = (other for other in work_after(name) if name.name not in other.text)
                if _rewards_in(self._rewrite, later):
                    self._rewrite.to_review(name, f"{name.name} can end the episode. {_ENDS_AT_ONCE}")

    def _groups(self) -> list[tuple[list[Node], set[Node]]]:
        """Returns the calls that can meet in one step, with the class's methods that lead to them."""
        groups: list[tuple[list[Node], set[Node]]] = []
        for call in self._calls:
            method = call.enclosing("method_declaration")
            callers = self._rewrite.calls.callers(method) if method else set()
            calls, methods = [call], {caller for caller in callers if caller.parent == self._members}
            for group in [group for group in groups if group[1] & methods]:
                groups.remove(group)
                calls, methods = group[0] + calls, group[1] | methods
            groups.append((calls, methods))
        return groups

    def _use_flag(self, calls: list[Node], methods: set[Node], references: list[Node]) -> bool:
        """Lets the calls raise a flag, and ends the episode where the outermost methods return."""
        rewrite = self._rewrite
        inside = [name for name in references if self._members.contains(name) and access_of(name).text[:5] != "base."]
        helpers = {method for method in methods if any(name.name == method.name for name in inside)}
        outermost = sorted(methods - helpers, key=lambda method: method.start)
        is_shared = any(name.name == helper.name for name in set(references) - set(inside) for helper in helpers)
        runs_later = any(function_around(node) not in methods for node in (*calls, *inside))
        statements = [statement for call in calls if (statement := statement_of(call))]
        bodies = [body for method in outermost if (body := body_of(method)) and body.kind == "block"]
        is_plain = all(map(is_void, outermost)) and not any(any(one.descendants("yield_statement")) for one in methods)
        if is_shared or runs_later or not is_plain or len(statements) < len(calls) or not outermost:
            return False
        if len(bodies) < len(outermost) or any(map(rewrite.calls.is_callback, helpers)):
            return False
        flag = free_name(self._members, "episodeIsOver")
        edit = rewrite.edit(calls[0], f"Ended the episode after the rest of the step, through {flag}")
        for statement in statements:
            edit.replace(statement, f"{flag} = true;")
        ending = [f"if ({flag})", "\tDone();"]
        if helpers:
            edit.insert_before(min(methods, key=lambda method: method.start), [f"bool {flag};", ""])
            ending = [f"if ({flag})", "{", f"\t{flag} = false;", "\tDone();", "}"]
        for body in bodies:
            if not helpers:
                edit.insert_first(body, [f"var {flag} = false;"])
            raised = [node for node in (*calls, *inside) if body.contains(node)]
            loops_or_first = min((later.start for node in raised for later in (node, *work_after(node))), default=0)
            for leaving in (leaving for leaving in returns_in(body) if leaving.start > loops_or_first):
                edit.replace_statement(leaving, [*ending, leaving.source])
            if body.children()[-1].kind != "return_statement":
                edit.insert_last(body, ending)
        return True
