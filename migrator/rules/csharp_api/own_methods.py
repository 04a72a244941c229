"""Turns the overrides of removed callbacks into methods of the team's own, and adds code to Unity's messages."""

from collections.abc import Mapping

from migrator.csharp.edits import Lines
from migrator.csharp.expressions import body_of, call_of, is_base_call
from migrator.csharp.flow import returns_in, statement_of
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Type
from migrator.rules.csharp_api.agent_code import methods_of
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

INSTANCE = "Academy.Instance"
BEHAVIOR = "GetComponent<BehaviorParameters>()"


def method_lines(head: str, body: Lines) -> list[str]:
    return [head, "{", *(line and f"\t{line}" for line in body), "}"]


def joined(*members: Lines) -> list[str]:
    """Returns the lines of these members, with an empty line between any two."""
    return [line for member in members if member for line in ("", *member)][1:]


def first_overrides(rewrite: Rewrite, owners: tuple[str, ...], *names: str) -> list[Node]:
    """Returns the overrides of these methods that have no other override above them in the project."""
    uses = rewrite.uses
    return [
        method
        for method in rewrite.overrides(owners, *names)
        if all(other.parent == method.parent for other in uses.members(uses.class_around(method), method.name))
    ]


def does_nothing(method: Node) -> bool:
    """Tells whether the method holds at most comments and a call of the one that it overrides."""
    body = body_of(method)
    if body is None or body.kind != "block":
        return False
    return all("".join(statement.text.split()) == f"base.{method.name}();" for statement in body.children())


def is_alone(rewrite: Rewrite, method: Node) -> bool:
    """Tells whether nothing overrides the method, and no other code refers to it."""
    is_own_call = (method.contains(name) and is_base_call(name, method) for name in rewrite.calls.references(method))
    return len(rewrite.calls.family(method)) == 1 and all(is_own_call)


def remove_if_empty(rewrite: Rewrite, method: Node) -> bool:
    """Removes a method that does nothing, that nothing uses and that has no comment. Returns whether it did."""
    has_comment = any(method.descendants("comment")) or rewrite.edit(method).comments_above(method)
    if has_comment or not does_nothing(method) or not is_alone(rewrite, method):
        return False
    rewrite.edit(method, f"Removed the empty {method.name}").remove(method)
    return True


def stop_overriding(rewrite: Rewrite, method: Node, is_private: bool = False) -> None:
    """Makes an override a method of its own, which is virtual if the team's subclasses override it."""
    edit = rewrite.edit(method, f"Stopped overriding {method.name}, which ML-Agents no longer has")
    base_calls = (call_of(name) for name in method.descendants("identifier") if is_base_call(name, method))
    for statement in filter(None, map(statement_of, filter(None, base_calls))):
        edit.remove(statement)
    for modifier in method.children("modifier"):
        if modifier.text == "override" and len(rewrite.calls.family(method)) > 1:
            edit.replace(modifier, "virtual")
        elif modifier.text in ("override", "sealed") or is_private:
            edit.remove(modifier)


def subscriptions(handlers: Mapping[str, str]) -> dict[str, list[str]]:
    """Returns the lines for OnEnable and OnDisable that connect these handlers, by the Academy's event."""
    removals = [f"\t{INSTANCE}.{event} -= {handler};" for event, handler in handlers.items()]
    return {
        "OnEnable": [f"{INSTANCE}.{event} += {handler};" for event, handler in handlers.items()],
        "OnDisable": ["if (Academy.IsInitialized)", *(removals if len(removals) == 1 else ["{", *removals, "}"])],
    }


def add_to_messages(rewrite: Rewrite, own: Type, lines_by_message: Mapping[str, Lines], at_end: bool = False) -> Lines:
    """Puts lines into the class's methods for Unity's messages. Returns the methods that it lacks, to be added."""
    uses, missing = rewrite.uses, []
    for message, lines in lines_by_message.items():
        method = next(iter(methods_of(rewrite, own, message)), None)
        body = body_of(method) if method and uses.class_around(method) == own else None
        if body and at_end and not returns_in(body):
            rewrite.edit(body).insert_last(body, lines)
        elif body:
            rewrite.edit(body).insert_first(body, lines)
        elif method or (uses.is_a(own, AGENT) and message in ("OnEnable", "OnDisable")):
            # Unity calls only the nearest method of that name, so this one has to call the inherited one.
            access = _make_virtual(rewrite, method) if method else "protected"
            missing.append(method_lines(f"{access} override void {message}()", [f"base.{message}();", *lines]))
        else:
            missing.append(method_lines(f"void {message}()", lines))
    return joined(*missing)


def _make_virtual(rewrite: Rewrite, method: Node) -> str:
    """Lets subclasses override a method, and returns the access that they must give it."""
    access, returns = "public" if "public" in method.modifiers else "protected", method.part("returns")
    if method.modifiers.isdisjoint(("virtual", "override")) and not rewrite.edit(method).touches(returns):
        start = (method.child("modifier") or returns).start
        edit = rewrite.edit(method, f"Made {method.name} virtual")
        edit.splice(start, returns.end, f"{access} virtual {returns.text}")
    return access
